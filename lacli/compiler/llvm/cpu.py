"""Renders a program for the CPU. `start` and `advance` each loop over groups of lanes."""

from collections.abc import Hashable
from typing import NamedTuple, override

from lacli.compiler.aliasing import split_index
from lacli.compiler.ir import AddressSpace, Block, Node, Op, Storage
from lacli.compiler.llvm.function import Function, LlvmValue, format_module, make_literal, make_word
from lacli.compiler.llvm.renderer import Renderer
from lacli.compiler.llvm.simd_memory import SimdMemory
from lacli.compiler.llvm.simd_sums import SumAccumulator
from lacli.compiler.program import Program
from lacli.compiler.target import Parallelism, Target
from lacli.lanes.backend import BOOL

SCALAR_HEADER = "; scalar code, whose loops LLVM should vectorise\n"
UNOPTIMIZED_HEADER = "; code whose compile time exceeds its run time\n"


class CpuModule(NamedTuple):
    code: str
    argument_names: dict[str, list[str]]  # by function
    scratch_bytes: int


def render_cpu_module(program: Program, target: Target) -> CpuModule:
    lowered = program.lower(target)
    varying = lowered.find_varying_values(target)
    functions = [CpuFunction(name) for name in lowered._fields]
    for f, block in zip(functions, lowered, strict=True):
        lane_count = f.get_integer_argument("lane_count")
        with f.emit_counted_loop(make_word(0), lane_count, target.width) as first_lane:
            _CpuRenderer(f, target, varying, first_lane, program.curve_count).render_function(block)
    header = "" if target.is_optimized else UNOPTIMIZED_HEADER
    if target.parallelism is Parallelism.ELEMENTS:
        header = SCALAR_HEADER
    argument_names = {f.name: f.argument_names for f in functions}
    scratch_bytes = max(f.scratch_bytes for f in functions)
    return CpuModule(header + format_module(functions), argument_names, scratch_bytes)


class CpuFunction(Function):
    """Its one parameter points to an array of 64-bit words, which are its arguments."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.scratch_bytes = 0
        self._unpacking_lines: list[str] = []

    @override
    def format_definition(self) -> str:
        # The body is a second function, so that its parameters can be declared `noalias`.
        parameters = ", ".join(self._parameters.values())
        return "\n".join(
            [
                # On an unaligned stack, half the spilled vectors would straddle two cache lines.
                f"define internal void @{self.name}.body({parameters}) "
                "noinline nounwind alignstack(64) {",
                *self._entry_lines,
                *self._body_lines,
                f"ret void\n}}\ndefine void @{self.name}(ptr %arguments) nounwind {{",
                *self._unpacking_lines,
                f"call void @{self.name}.body({parameters})\nret void\n}}",
            ]
        )

    @override
    def _declare_argument(self, name: str, type_: str) -> str:
        if name not in self.argument_names:
            self.argument_names.append(name)
        index, lines = self.argument_names.index(name), self._unpacking_lines
        address = self.emit_named(f"getelementptr i64, ptr %arguments, i64 {index}", lines)
        return self.emit_named(f"load {type_}, ptr {address}", lines)

    def get_scratch(self, key: Hashable, byte_count: int) -> str:
        """Return memory that the caller allocates, because the stack is small on some systems."""
        if key not in self._parameters:
            base = self._declare_argument("scratch", "ptr")
            instruction = f"getelementptr i8, ptr {base}, i64 {self.scratch_bytes}"
            address = self.emit_named(instruction, self._unpacking_lines)
            self._parameters[key] = f"ptr noalias {address}"
            self.scratch_bytes += byte_count + -byte_count % 64 + 64
        return self._parameters[key].split()[-1]


def _find_packable_storages(function: Block, varying: set[Node | Storage]) -> set[Storage]:
    """Return the boolean scratch vectors whose every store writes one element in all lanes."""
    stores = [node for node in function.walk() if node.op is Op.STORE and node.dtype is BOOL]
    return {node.storage for node in stores if node.storage.space is AddressSpace.SCRATCH} - {
        node.storage
        for node in stores
        if node.inputs[0] in varying or node.inputs[2].attribute is not True
    }


class _CpuRenderer(Renderer):
    _f: CpuFunction

    def __init__(
        self,
        f: CpuFunction,
        target: Target,
        varying: set[Node | Storage],
        first_lane: LlvmValue,
        curve_count: int,
    ) -> None:
        super().__init__(f, target, varying)
        self._first_lane = first_lane
        self._memory = SimdMemory(f, target)
        self._packed_storages: set[Storage] = set()
        self._accumulators = []
        if f.name == "advance":
            size, sink = target.block_multiple, f.get_scratch("sink", 8)
            self._accumulators = [
                SumAccumulator(f, first_lane, range(start, start + size), curve_count, sink)
                for start in range(0, target.width, size)
            ]

    @override
    def render_function(self, function: Block) -> None:
        if (
            self._width and self._target.processor.has_permute
        ):  # only x86 converts masks to bits cheaply
            self._packed_storages = _find_packable_storages(function, self._varying)
        super().render_function(function)

    def _get_base_address(self, storage: Storage) -> str:
        f, dtype = self._f, storage.dtype
        if storage.space is AddressSpace.SCRATCH:
            return f.get_scratch(storage, storage.length * self._target.width * dtype.itemsize)
        stride = storage.length if storage.space is AddressSpace.TABLE else 1
        return f.offset(f.get_pointer_argument(storage.name), dtype, self._first_lane, stride)

    @override
    def _get_element_address(self, storage: Storage, index: LlvmValue) -> str:
        f, row, base = self._f, self._f.extend_to_word(index), self._get_base_address(storage)
        if storage.space is AddressSpace.ARRAY:
            return f.offset(
                base, storage.dtype, f.binary("mul", row, f.get_integer_argument("stride"))
            )
        return f.offset(base, storage.dtype, row, self._target.width)

    def _split_address(self, access: Node) -> tuple[str, LlvmValue]:
        """Move a constant offset to the base, so that a record's fields share one index vector."""
        index, offset = split_index(access.inputs[0])
        if not (index and index.bounds and index.bounds[0] >= 0 and offset >= 0):
            index, offset = access.inputs[0], 0
        base, row = self._get_base_address(access.storage), make_word(offset)
        return self._f.offset(base, access.dtype, row, self._width), self._get_value(index)

    @override
    def _render_load(self, node: Node, index: LlvmValue) -> LlvmValue:
        storage = node.storage
        if storage in self._packed_storages:
            return self._memory.load_packed(self._get_base_address(storage), index)
        if index.type.width:
            base, index = self._split_address(node)
            return self._memory.gather(base, storage.dtype, index, is_interleaved=True)
        address = self._get_element_address(storage, index)
        if storage.space is AddressSpace.ARRAY and self._width and self._target.is_optimized:
            self._memory.prefetch_next_lanes(address, storage.dtype)
        return self._f.load(address, self._get_type(storage))

    @override
    def _render_store(
        self, node: Node, index: LlvmValue, value: LlvmValue, mask: LlvmValue
    ) -> None:
        is_masked = node.inputs[2].attribute is not True and node.dtype is not BOOL
        if node.storage in self._packed_storages:
            self._memory.store_packed(self._get_base_address(node.storage), index, value)
        elif index.type.width:
            self._memory.scatter(*self._split_address(node), value, mask)
        elif is_masked and self._target.processor.has_fast_masked_store:
            self._memory.store_masked(self._get_element_address(node.storage, index), value, mask)
        else:
            super()._render_store(node, index, value, mask)

    @override
    def _render_lookup(self, node: Node, row: LlvmValue, column: LlvmValue) -> LlvmValue:
        f, (name, column_count) = self._f, node.matrix
        if row.type.width:
            row_start = f.binary("mul", row, make_literal(column_count, row.type))
            index = f.binary("add", row_start, f.splat(column, self._width))
            return self._memory.gather(f.get_pointer_argument(name), node.dtype, index)
        if column.type.width:
            address = self._get_row_address(node, row)
            return self._memory.look_up(address, node.dtype, column_count, column)
        return super()._render_lookup(node, row, column)

    @override
    def _render_record(self, sample_index: LlvmValue, column: LlvmValue, value: LlvmValue) -> None:
        for accumulator in self._accumulators:
            accumulator.add(sample_index, column, value)
