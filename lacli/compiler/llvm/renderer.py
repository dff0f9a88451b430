"""Renders lowered IR as LLVM instructions. A subclass for each target supplies memory access."""

from abc import ABC, abstractmethod
from collections import Counter

from lacli.compiler.ir import EXTREMA, SHIFTS, Block, Branch, NanPolicy, Node, Op, Storage
from lacli.compiler.llvm import instructions
from lacli.compiler.llvm.function import Function, LlvmType, LlvmValue, make_literal
from lacli.compiler.target import Parallelism, Target
from lacli.lanes.backend import BOOL, INT, WORD


class Renderer(ABC):
    """The values in `varying` become SIMD vectors, and all others scalars."""

    def __init__(self, f: Function, target: Target, varying: set[Node | Storage]) -> None:
        self._f = f
        self._target = target
        self._width = target.width if target.parallelism is Parallelism.TRIALS else 0
        self._varying = varying if self._width else set()
        self._use_counts: Counter[Node] = Counter()
        self._values: dict[Node, LlvmValue] = {}
        self._vector_counters: dict[Node, LlvmValue] = {}  # loop counters, broadcast to all lanes
        self._variable_addresses: dict[Storage, str] = {}

    @abstractmethod
    def _get_element_address(self, storage: Storage, index: LlvmValue) -> str:
        """Return the address of the element at a scalar `index`, for the current lanes."""

    @abstractmethod
    def _render_record(self, sample_index: LlvmValue, column: LlvmValue, value: LlvmValue) -> None:
        """Record the value of the curve in `column`."""

    def render_function(self, function: Block) -> None:
        self._use_counts.update(source for node in function.walk() for source in node.inputs)
        self._render_block(function)

    def _render_block(self, block: Block) -> None:
        for node in block.nodes:
            if value := self._render_node(node):
                self._values[node] = value

    def _render_node(self, node: Node) -> LlvmValue | None:
        f = self._f
        match node.op:
            case Op.ARGUMENT:
                return f.cast("trunc", f.get_integer_argument(node.argument_name), LlvmType(INT))
            case Op.GET:
                return self._read_variable(node.storage)
            case Op.SET:
                value = self._get_value(node.inputs[0], self._get_type(node.storage).width)
                if self._is_wide_mask(node.storage):
                    value = f.cast("sext", value, value.type.with_dtype(INT))
                f.emit(f"store {value}, ptr {self._get_variable_address(node.storage)}")
            case Op.LOAD:
                return self._render_load(node, self._get_value(node.inputs[0]))
            case Op.STORE:
                value, mask = (self._get_value(each, self._width) for each in node.inputs[1:])
                self._render_store(node, self._get_value(node.inputs[0]), value, mask)
            case Op.LOOKUP:
                return self._render_lookup(node, *map(self._get_value, node.inputs))
            case Op.RECORD:
                sample_index, column = map(self._get_value, node.inputs[:2])
                value = self._get_value(node.inputs[2], self._width)
                self._render_record(sample_index, column, value)
            case Op.IF:
                mask, is_unlikely = self._get_value(node.inputs[0]), node.attribute in Branch
                with f.emit_branch(lambda: self._reduce_any(mask), False, is_unlikely):
                    self._render_block(node.body)
            case Op.WHILE:
                storage = node.storage
                with f.emit_branch(lambda: self._reduce_any(self._read_variable(storage)), True):
                    self._render_block(node.body)
            case Op.REPEAT:
                self._render_repeat(node)
            case Op.COUNTER:
                pass  # `_render_repeat` has given it a value
            case _:
                return self._render_elementwise(node)
        return None

    def _get_type(self, value: Node | Storage) -> LlvmType:
        return LlvmType(value.dtype, self._width if value in self._varying else 0)

    def _get_value(self, node: Node, width: int | None = None) -> LlvmValue:
        """Return the value of `node`, broadcast to `width` if that is given."""
        if width and node in self._vector_counters:
            return self._vector_counters[node]
        if node.op is Op.CONSTANT:
            value = make_literal(node.number, LlvmType(node.dtype))
        else:
            value = self._values[node]
        return value if width is None else self._f.splat(value, width)

    # Elementwise operations

    def _render_elementwise(self, node: Node) -> LlvmValue:
        f, type_ = self._f, self._get_type(node)
        operands = [self._get_value(source, type_.width) for source in node.inputs]
        if node.op is Op.ADD:
            self._derive_vector_counter(node, *node.inputs)
        if node.op is Op.CONVERT and type_.width and (shift := _match_high_half(node)):
            words = self._get_value(node.inputs[0].inputs[0])
            high = instructions.extract_halves(f, words, high=True)
            return f.binary("lshr", high, make_literal(shift - 32, type_))
        if node.op is Op.CONVERT:
            return instructions.emit_conversion(f, operands[0], node.dtype)
        has_masks = type_.width and self._target.processor.has_masks
        if has_masks and (parts := _match_masked_addition(node, self._use_counts)):
            base, mask, term = (self._get_value(each, type_.width) for each in parts)
            return f.select(mask, instructions.emit_operation(f, node.op, base, term), base)
        if not type_.width and _is_non_wrapping(node):  # LLVM can then fold it into an address
            return f.binary("add nuw nsw" if node.op is Op.ADD else "mul nuw nsw", *operands)
        if node.op is Op.REINTERPRET:
            return f.cast("bitcast", operands[0], type_)
        if node.op in EXTREMA:
            return self._render_extremum(node, *operands)
        if node.op in SHIFTS:
            min_count, max_count = node.inputs[1].bounds or (-1, 0)
            is_in_range = min_count >= 0 and max_count < 8 * node.dtype.itemsize
            return instructions.emit_shift(f, node.op, operands[0], operands[1], is_in_range)
        return instructions.emit_operation(f, node.op, *operands)

    def _render_extremum(self, node: Node, a: LlvmValue, b: LlvmValue) -> LlvmValue:
        f, (a_may_be_nan, b_may_be_nan) = self._f, (not source.bounds for source in node.inputs)
        propagates = node.attribute is NanPolicy.PROPAGATE
        if propagates and a_may_be_nan:
            pair = (a, b) if b_may_be_nan else (b, a)
            return instructions.emit_extremum(f, node.op, *pair, propagate_nan=b_may_be_nan)
        vectorizes_reductions = self._target.parallelism is Parallelism.ELEMENTS
        if vectorizes_reductions and node.dtype.kind == "f" and not propagates:
            return instructions.emit_reorderable_extremum(f, node.op, a, b)
        return instructions.emit_extremum(f, node.op, a, b, propagate_nan=False)

    # Storage

    def _is_wide_mask(self, variable: Storage) -> bool:
        """Without mask registers, LLVM would pack and unpack a boolean vector between blocks."""
        is_mask = variable.dtype is BOOL and variable in self._varying
        return is_mask and not self._target.processor.has_masks

    def _get_variable_type(self, variable: Storage) -> LlvmType:
        type_ = self._get_type(variable)
        return type_.with_dtype(INT) if self._is_wide_mask(variable) else type_

    def _get_variable_address(self, variable: Storage) -> str:
        if variable not in self._variable_addresses:
            self._variable_addresses[variable] = self._f.alloca(self._get_variable_type(variable))
        return self._variable_addresses[variable]

    def _read_variable(self, variable: Storage) -> LlvmValue:
        type_, address = self._get_variable_type(variable), self._get_variable_address(variable)
        value = self._f.emit_value(type_, f"load {type_}, ptr {address}")
        if self._is_wide_mask(variable):
            return self._f.binary("icmp slt", value, make_literal(0, type_))
        return value

    def _render_load(self, node: Node, index: LlvmValue) -> LlvmValue:
        storage = node.storage
        return self._f.load(self._get_element_address(storage, index), self._get_type(storage))

    def _render_store(
        self, node: Node, index: LlvmValue, value: LlvmValue, mask: LlvmValue
    ) -> None:
        f, address = self._f, self._get_element_address(node.storage, index)
        if node.inputs[2].attribute is not True:
            value = f.select(mask, value, f.load(address, value.type))
        f.store(address, value)

    def _get_row_address(self, lookup: Node, row: LlvmValue) -> str:
        f, (name, column_count) = self._f, lookup.matrix
        base = f.get_pointer_argument(name)
        return f.offset(base, lookup.dtype, f.extend_to_word(row), column_count)

    def _render_lookup(self, node: Node, row: LlvmValue, column: LlvmValue) -> LlvmValue:
        f = self._f
        address = f.offset(self._get_row_address(node, row), node.dtype, f.extend_to_word(column))
        return f.load(address, LlvmType(node.dtype), is_invariant=True)

    # Control flow

    def _reduce_any(self, mask: LlvmValue) -> LlvmValue:
        if not mask.type.width:
            return mask
        return self._f.call(LlvmType(BOOL), f"vector.reduce.or.{mask.type.suffix}", mask)

    def _render_repeat(self, node: Node) -> None:
        f, (start, stop), counter = self._f, map(self._get_value, node.inputs), node.body.nodes[0]
        # Incrementing a vector as well is cheaper than broadcasting the counter in each iteration.
        type_ = LlvmType(INT, self._width)
        address = f.alloca(type_)
        f.store(address, f.splat(start, type_.width))
        with f.emit_counted_loop(start, stop, node.step) as self._values[counter]:
            self._vector_counters[counter] = current = f.load(address, type_)
            self._render_block(node.body)
            f.store(address, f.binary("add", current, make_literal(node.step, type_)))

    def _derive_vector_counter(self, addition: Node, counter: Node, offset: Node) -> None:
        if counter in self._vector_counters and offset.op is Op.CONSTANT:
            base = self._vector_counters[counter]
            term = make_literal(offset.integer, base.type)
            self._vector_counters[addition] = self._f.binary("add", base, term)


def _match_high_half(conversion: Node) -> int:
    """Return the shift count if `conversion` takes an INT from a word's high half, or else 0."""
    (source,) = conversion.inputs
    if (source.op, source.dtype, conversion.dtype) != (Op.RIGHT_SHIFT, WORD, INT):
        return 0
    count = source.inputs[1]
    return count.integer if count.op is Op.CONSTANT and 32 <= count.integer < 64 else 0


def _is_non_wrapping(node: Node) -> bool:
    bounds = (each.bounds or (-1, 0) for each in (node, *node.inputs))
    return node.op in (Op.ADD, Op.MULTIPLY) and node.dtype is INT and min(bounds)[0] >= 0


def _match_masked_addition(node: Node, use_counts: Counter[Node]) -> tuple[Node, Node, Node] | None:
    """Return x, mask and y if `node` is x plus or minus `where(mask, y, 0)`."""
    # Adding 0.0 is no identity, as it changes -0.0.
    if node.op is not Op.SUBTRACT and (node.op, node.dtype) != (Op.ADD, INT):
        return None
    for base, term in [node.inputs, node.inputs[::-1]][: 1 + (node.op is Op.ADD)]:
        if term.op is Op.WHERE and use_counts[term] == 1:
            mask, value, otherwise = term.inputs
            if otherwise.op is Op.CONSTANT and repr(otherwise.number) in ("0", "0.0"):
                return base, mask, value
    return None
