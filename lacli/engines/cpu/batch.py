"""Calls a program's machine code on NumPy arrays."""

import ctypes
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import override

import numpy as np

from lacli.arrays import Array, Arrays
from lacli.compiler.llvm.cpu import CpuModule
from lacli.compiler.program import Program
from lacli.compiler.target import SLOT_COUNT
from lacli.engines.batch import HostBatch, PartialSums, StepRecorder
from lacli.engines.cpu import jit
from lacli.lanes.backend import INT, REAL, DType

_ROW_PADDING = 16  # lanes; rows a power of two apart would map to the same cache sets
_END_OF_SAMPLES = np.array([-1], INT)
_FIRST_STEP_ONLY = np.array([0, -1], INT)
# The arguments of `advance` that differ between calls. These values record no curve.
_DEFAULT_ARGUMENTS: Mapping[str, Array | int] = frozendict(
    step_count=0,
    with_outputs=0,
    sample_steps=_END_OF_SAMPLES,
    sample_count=0,
    block_size=1,
    origins=0,
    sums=0,
)


def _allocate_arrays(layouts: dict[str, tuple[tuple[int, ...], DType]]) -> Arrays:
    """Return zeroed arrays of the given shapes and dtypes, each aligned to a cache line.

    They share one allocation, which the allocator reuses where separate ones would be mapped
    again, and are staggered so that they do not map to the same cache sets.
    """
    sizes = [math.prod(shape) * dtype.itemsize for shape, dtype in layouts.values()]
    memory = np.empty(sum(sizes) + 128 * len(sizes) + 64, np.uint8)
    memory.fill(0)
    arrays, start = {}, -memory.ctypes.data % 64
    for (name, (shape, dtype)), size in zip(layouts.items(), sizes, strict=True):
        arrays[name] = memory[start : start + size].view(dtype).reshape(shape)
        start += size + -size % 64 + 64
    return arrays


class CpuBatch(HostBatch):
    def __init__(
        self, program: Program, module: CpuModule, width: int, inputs: Arrays, lane_count: int
    ) -> None:
        super().__init__(program, lane_count)
        self._module = module
        self._library = jit.load_library(module.code)
        stride = lane_count + _ROW_PADDING * (lane_count % (2 * _ROW_PADDING) == 0)
        padded = _allocate_arrays(
            {
                name: ((length, stride) if length else (lane_count,), dtype)
                for name, (dtype, length) in program.variable_types.items()
            }
        )
        self.variables = {name: array[..., :lane_count] for name, array in padded.items()}
        self._tables = _allocate_arrays(
            {
                name: ((lane_count // width, length, width), dtype)
                for name, (dtype, length) in program.table_types.items()
            }
        )
        inputs = inputs | program.builtin_matrices
        # This attribute keeps alive the arrays whose addresses are passed.
        self._buffers = {name: np.ascontiguousarray(array) for name, array in inputs.items()}
        self._buffers |= _allocate_arrays({"scratch": ((module.scratch_bytes // 8,), REAL)})
        words = _convert_to_words(
            {
                **_DEFAULT_ARGUMENTS,
                **self._buffers,
                **{f"rows of {name}": len(array) for name, array in inputs.items()},
                **{f".{name}": array for name, array in self.variables.items()},
                **self._tables,
                "stride": stride,
                "lane_count": lane_count,
            }
        )
        self._templates = {
            function: (ctypes.c_int64 * len(names))(*(words[name] for name in names))
            for function, names in module.argument_names.items()
        }
        self._library.start(self._pack_arguments("start"))

    @override
    def advance(self, step_count: int, with_outputs: bool = True) -> None:
        self.bind_advance(step_count, with_outputs)()

    @override
    def bind_advance(self, step_count: int, with_outputs: bool = True) -> Callable[[], None]:
        arguments = self._pack_arguments(
            "advance", step_count=step_count, with_outputs=with_outputs
        )
        return partial(self._library.advance, arguments)

    @override
    def record(
        self, step_count: int, with_outputs: bool, sample_steps: Array, block_size: int
    ) -> PartialSums:
        shape = (-(-self.lane_count // block_size), len(sample_steps), self._program.curve_count)
        origins = np.zeros(shape)
        sums = _allocate_arrays({"sums": ((*shape, 2, SLOT_COUNT), REAL)})["sums"]
        terminated_steps = np.concatenate([sample_steps, _END_OF_SAMPLES], dtype=INT)
        arguments = self._pack_arguments(
            "advance",
            step_count=step_count,
            with_outputs=with_outputs,
            sample_steps=terminated_steps,
            sample_count=len(sample_steps),
            block_size=block_size,
            origins=origins,
            sums=sums,
        )
        self._library.advance(arguments)
        block_count = self.lane_count // block_size
        return PartialSums.from_slots(origins[:block_count], sums[:block_count])

    @override
    def create_step_recorder(self, sample_count: int, block_size: int) -> StepRecorder:
        """Pack the arguments once, and only advance two pointers after each step."""
        shape = (sample_count, -(-self.lane_count // block_size), self._program.curve_count)
        origins = np.zeros(shape)
        sums = _allocate_arrays({"sums": ((*shape, 2, SLOT_COUNT), REAL)})["sums"]
        arguments = self._pack_arguments(
            "advance",
            step_count=1,
            with_outputs=False,
            sample_steps=_FIRST_STEP_ONLY,
            sample_count=1,
            block_size=block_size,
            origins=origins,
            sums=sums,
        )
        names, advance = self._module.argument_names["advance"], self._library.advance
        origins_index, origins_stride = names.index("origins"), origins[0].nbytes
        sums_index, sums_stride = names.index("sums"), sums[0].nbytes

        def record_step() -> None:
            advance(arguments)
            arguments[origins_index] += origins_stride
            arguments[sums_index] += sums_stride

        def collect_sums() -> PartialSums:
            blocks = slice(self.lane_count // block_size)
            return PartialSums.from_slots(
                origins.swapaxes(0, 1)[blocks], sums.swapaxes(0, 1)[blocks]
            )

        return StepRecorder(record_step, collect_sums)

    def _pack_arguments(self, function: str, **values: Array | int) -> ctypes.Array[ctypes.c_int64]:
        template, names = self._templates[function], self._module.argument_names[function]
        arguments = type(template).from_buffer_copy(template)
        for name, word in _convert_to_words(values | {"lane_count": self.lane_count}).items():
            if name in names:
                arguments[names.index(name)] = word
        return arguments


def _convert_to_words(values: Mapping[str, Array | int]) -> dict[str, int]:
    return {
        name: value.ctypes.data if isinstance(value, np.ndarray) else value
        for name, value in values.items()
    }
