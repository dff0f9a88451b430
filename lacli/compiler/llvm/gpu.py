"""Renders a program for a GPU, as kernels in which each thread runs one trial in scalar code."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, override

from lacli.compiler.ir import AddressSpace, Node, Storage
from lacli.compiler.llvm.function import Function, LlvmType, LlvmValue, format_module, make_word
from lacli.compiler.llvm.renderer import Renderer
from lacli.compiler.program import Program
from lacli.compiler.target import Target
from lacli.lanes.backend import INT, REAL, DType

_MAX_STACK_BYTES = 4096  # for each thread; the driver reserves this for every resident thread


class DeviceArray(NamedTuple):
    """An array in the state buffer, stored element-major so that a warp's accesses coalesce.

    Element i of lane n is at byte `offset * stride + (i * stride + n) * dtype.itemsize`.
    """

    offset: int
    dtype: DType
    length: int

    @property
    def end(self) -> int:
        return self.offset + self.dtype.itemsize * max(self.length, 1)


class GpuModule(NamedTuple):
    code: str
    argument_names: dict[str, list[str]]  # by kernel
    arrays: dict[Hashable, DeviceArray]  # by storage name, or by Storage for scratch memory

    @property
    def bytes_per_lane(self) -> int:
        return max((array.end for array in self.arrays.values()), default=0)


class Kernel(Function):
    """A function that runs once in each of `thread_count` threads."""

    @override
    def format_definition(self) -> str:
        parameters = ", ".join(self._parameters.values())
        header = f"define ptx_kernel void @{self.name}({parameters}) nounwind {{"
        return "\n".join([header, *self._entry_lines, *self._body_lines, "ret void\n}"])

    @override
    def _declare_argument(self, name: str, type_: str) -> str:
        self.argument_names.append(name)
        return f"%argument{len(self.argument_names)}"

    def load_index(self, argument_name: str, position: LlvmValue) -> LlvmValue:
        """Return an element of an array of 32-bit indices, as a word."""
        address = self.offset(self.get_pointer_argument(argument_name), INT, position)
        return self.extend_to_word(self.load(address, LlvmType(INT), is_invariant=True))

    @contextmanager
    def emit_thread_body(self) -> Iterator[LlvmValue]:
        """Yield the thread's index. Threads beyond `thread_count` skip the body."""
        thread, block, block_size = (
            self.extend_to_word(self.call(LlvmType(INT), f"nvvm.read.ptx.sreg.{register}.x"))
            for register in ("tid", "ctaid", "ntid")
        )
        index = self.binary("add", self.binary("mul", block, block_size), thread)
        count = self.get_integer_argument("thread_count")
        with self.emit_branch(lambda: self.binary("icmp ult", index, count), is_loop=False):
            yield index


def render_gpu_module(program: Program, target: Target) -> GpuModule:
    arrays: dict[Hashable, DeviceArray] = {}
    for name, dtype, column_count in program.signature:
        if not column_count:
            _append_array(arrays, name, dtype, 0)
    for name, (dtype, length) in program.variable_types.items():
        _append_array(arrays, f".{name}", dtype, length)
    for name, (dtype, length) in program.table_types.items():
        _append_array(arrays, name, dtype, length)
    lowered = program.lower(target)
    kernels = [Kernel(name) for name in lowered._fields]
    for kernel, block in zip(kernels, lowered, strict=True):
        with kernel.emit_thread_body() as thread:
            lane = _emit_lane_index(kernel, thread)
            _GpuRenderer(kernel, target, lane, arrays, program.curve_count).render_function(block)
    return GpuModule(format_module(kernels), {k.name: k.argument_names for k in kernels}, arrays)


def _emit_lane_index(f: Kernel, thread: LlvmValue) -> LlvmValue:
    """Thread n runs lane n, or `lanes[n]` if `has_lanes` is set."""
    lane = f.alloca(thread.type)
    f.store(lane, thread)
    has_lanes = f.binary("icmp ne", f.get_integer_argument("has_lanes"), make_word(0))
    with f.emit_branch(lambda: has_lanes, is_loop=False):
        f.store(lane, f.load_index("lanes", thread))
    return f.load(lane, thread.type)


def _append_array(
    arrays: dict[Hashable, DeviceArray], key: Hashable, dtype: DType, length: int
) -> None:
    offset = next(reversed(arrays.values())).end if arrays else 0
    arrays[key] = DeviceArray(offset, dtype, length)


class _GpuRenderer(Renderer):
    def __init__(
        self,
        kernel: Kernel,
        target: Target,
        lane: LlvmValue,
        arrays: dict[Hashable, DeviceArray],
        curve_count: int,
    ) -> None:
        super().__init__(kernel, target, varying=set())
        self._lane = lane
        self._arrays = arrays
        self._curve_count = curve_count
        self._stack_arrays: dict[Storage, str] = {}
        self._stack_bytes = 0
        self._stride_name = "stride"

    @override
    def _render_store(
        self, node: Node, index: LlvmValue, value: LlvmValue, mask: LlvmValue
    ) -> None:
        # With one argument for both, the address of each variable would stay in two registers
        # from its load before the steps to its store after them.
        self._stride_name = (
            "output_stride" if node.storage.space is AddressSpace.ARRAY else "stride"
        )
        super()._render_store(node, index, value, mask)
        self._stride_name = "stride"

    def _allocate_scratch(self, storage: Storage) -> None:
        byte_count = storage.length * storage.dtype.itemsize
        if self._stack_bytes + byte_count <= _MAX_STACK_BYTES:
            self._stack_bytes += byte_count
            self._stack_arrays[storage] = self._f.alloca(f"[{byte_count} x i8], align 8")
        else:
            _append_array(self._arrays, storage, storage.dtype, storage.length)

    def _get_lane_address(self, base: str, dtype: DType, row: LlvmValue) -> str:
        f = self._f
        row_start = f.binary("mul", row, f.get_integer_argument(self._stride_name))
        return f.offset(f.offset(base, dtype, self._lane), dtype, row_start)

    @override
    def _get_element_address(self, storage: Storage, index: LlvmValue) -> str:
        f, row = self._f, self._f.extend_to_word(index)
        key = storage if storage.space is AddressSpace.SCRATCH else storage.name
        if key not in self._arrays and storage not in self._stack_arrays:
            self._allocate_scratch(storage)
        if storage in self._stack_arrays:
            return f.offset(self._stack_arrays[storage], storage.dtype, row)
        state, stride = f.get_pointer_argument("state"), f.get_integer_argument(self._stride_name)
        base = f.emit_named(
            f"getelementptr [{self._arrays[key].offset} x i8], ptr {state}, {stride}"
        )
        return self._get_lane_address(base, storage.dtype, row)

    @override
    def _render_record(self, sample_index: LlvmValue, column: LlvmValue, value: LlvmValue) -> None:
        """Store the value by sample, curve and lane. A second kernel sums over the lanes."""
        f = self._f
        first_row = f.binary("mul", f.extend_to_word(sample_index), make_word(self._curve_count))
        row = f.binary("add", first_row, f.extend_to_word(column))
        f.store(self._get_lane_address(f.get_pointer_argument("samples"), REAL, row), value)
