"""Builds IR, with constant folding, simplification and common subexpression elimination."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from lacli.compiler.bounds import compute_bounds, fold_comparison
from lacli.compiler.ir import (
    COMPARISONS,
    CONSTANT_BLOCK,
    Attribute,
    Block,
    Node,
    Op,
    Reduction,
    Storage,
)
from lacli.errors import RuleError
from lacli.lanes.backend import BOOL, INT, MAX_UNROLLED_LENGTH, MIN_SCATTER_LENGTH, DType

_FOLDABLE_OPS = frozenset(
    {Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.MINIMUM, Op.MAXIMUM}
    | {Op.SQRT, Op.FLOOR, Op.ABSOLUTE}
    | {Op.BITWISE_AND, Op.BITWISE_OR, Op.BITWISE_XOR, Op.LEFT_SHIFT, Op.RIGHT_SHIFT}
    | COMPARISONS - {Op.IN_RANGE}
)
_OUT_OF_SCOPE_MESSAGE = (
    "a value is used outside the `when`, `repeat` or start() that made it. A Python variable "
    "cannot carry it out; keep it in an attribute of self, or of a class derived from Part"
)


class Builder:
    """Appends to `block`. As in LLVM's IRBuilder, some methods are named after operations."""

    def __init__(self) -> None:
        self.block = Block()
        self._nodes_by_key: dict[tuple[Any, ...], Node] = {}
        # The value that was last loaded or stored, by storage and index.
        self._cached_elements: dict[Storage, dict[Node, Node]] = {}

    def constant(self, value: Any, dtype: DType) -> Node:
        key = dtype, repr(value)  # `repr` distinguishes -0.0 from 0.0, and makes NaN equal itself.
        if key not in self._nodes_by_key:
            exact = np.array(value, dtype).item()
            node = Node(Op.CONSTANT, dtype, 0, (), exact, CONSTANT_BLOCK)
            node.bounds, node.is_uniform = compute_bounds(node), True
            self._nodes_by_key[key] = self._nodes_by_key.setdefault((dtype, repr(exact)), node)
        return self._nodes_by_key[key]

    def integer(self, value: int) -> Node:
        return self.constant(value, INT)

    def emit_value(
        self, op: Op, dtype: DType, length: int, *inputs: Node, attribute: Attribute = None
    ) -> Node:
        """Return a node for a pure operation, reusing an equivalent one that is in scope."""
        key = op, dtype, length, inputs, attribute
        node = self._nodes_by_key.get(key)
        if node is None or not node.block.is_open:
            node = self._simplify(op, dtype, length, inputs, attribute)
            if node is None:
                node = self.emit_statement(op, dtype, length, *inputs, attribute=attribute)
                node.is_uniform = all(source.is_uniform for source in inputs)
            elif length and not node.length:
                node = self.emit_value(Op.BROADCAST, dtype, length, node)
            self._nodes_by_key[key] = node
        return node

    def apply(
        self, op: Op, *inputs: Node, dtype: DType | None = None, attribute: Attribute = None
    ) -> Node:
        """Return a node for an elementwise operation."""
        dtype = dtype or (BOOL if op in COMPARISONS else inputs[-1].dtype)
        return self.emit_value(
            op, dtype, max(source.length for source in inputs), *inputs, attribute=attribute
        )

    def emit_statement(
        self, op: Op, dtype: DType, length: int, *inputs: Node, attribute: Attribute = None
    ) -> Node:
        """Append a node whose order in the program matters."""
        if not all(source.block.is_open for source in inputs):
            raise RuleError(_OUT_OF_SCOPE_MESSAGE)
        node = Node(op, dtype, length, inputs, attribute, self.block)
        node.bounds = compute_bounds(node)
        self.block.nodes.append(node)
        return node

    # Storage

    def get(self, storage: Storage) -> Node:
        return self.emit_statement(Op.GET, storage.dtype, storage.length, attribute=storage)

    def set(self, storage: Storage, value: Node) -> None:
        self._cached_elements.pop(storage, None)
        self.emit_statement(Op.SET, storage.dtype, 0, value, attribute=storage)

    def load(self, storage: Storage, index: Node) -> Node:
        cached = self._cached_elements.setdefault(storage, {})
        if index not in cached:
            cached[index] = self.emit_statement(Op.LOAD, storage.dtype, 0, index, attribute=storage)
        return cached[index]

    def store(self, storage: Storage, index: Node, value: Node, mask: Node | None = None) -> None:
        all_lanes = self.constant(True, BOOL)
        self.emit_statement(
            Op.STORE, storage.dtype, 0, index, value, mask or all_lanes, attribute=storage
        )
        self._cached_elements[storage] = {index: value} if mask in (None, all_lanes) else {}

    # Control flow

    @contextmanager
    def emit_region(self, op: Op, *inputs: Node, attribute: Attribute = None) -> Iterator[Node]:
        node = self.emit_statement(op, BOOL, 0, *inputs, attribute=attribute)
        node.body = self.block = Block()
        self._cached_elements = {}
        if op is Op.REPEAT:
            counter = self.emit_statement(Op.COUNTER, INT, 0)
            start, stop = (source.bounds or (0, 0) for source in inputs)
            counter.bounds, counter.is_uniform = (start[0], stop[1] - node.step), True
        yield node
        node.body.is_open, self.block, self._cached_elements = False, node.block, {}

    @contextmanager
    def emit_counted_loop(self, start: Node, stop: Node, step: int) -> Iterator[Node]:
        """Yield the counter of a REPEAT. `step` must divide `stop` - `start`."""
        with self.emit_region(Op.REPEAT, start, stop, attribute=step) as loop:
            yield loop.body.nodes[0]

    # Simplification. Every rule must preserve every bit of the result.

    def _simplify(
        self, op: Op, dtype: DType, length: int, inputs: tuple[Node, ...], attribute: Attribute
    ) -> Node | None:
        match op:
            case Op.EXTRACT:
                return self._simplify_extract(*inputs)
            case Op.INSERT:
                return self._simplify_insert(*inputs)
            case Op.WHERE:
                return self._simplify_where(*inputs)
        numbers = [source.attribute for source in inputs if source.op is Op.CONSTANT]
        if numbers and len(numbers) == len(inputs):
            arrays = [np.array(source.attribute, source.dtype) for source in inputs]
            if op in _FOLDABLE_OPS:
                return self.constant(getattr(np, op)(*arrays).item(), dtype)
            if op in (Op.CONVERT, Op.REINTERPRET):
                converted = arrays[0].astype(dtype) if op is Op.CONVERT else arrays[0].view(dtype)
                return self.constant(converted.item(), dtype)
        if op is Op.CONVERT and inputs[0].dtype is BOOL:
            return self.apply(Op.WHERE, inputs[0], self.constant(1, dtype), self.constant(0, dtype))
        if op in COMPARISONS and (outcome := fold_comparison(op, *inputs)) is not None:
            return self.constant(outcome, BOOL)
        if op is Op.CLAMP and fold_comparison(Op.IN_RANGE, *inputs):
            return inputs[0]
        if op is Op.REDUCE and dtype is BOOL and inputs[0].op is Op.BROADCAST:
            return inputs[0].inputs[0]
        if (
            op is Op.ADD
            and dtype is INT
            and length >= MIN_SCATTER_LENGTH
            and (insertion := self._simplify_one_hot_addition(*inputs))
        ):
            return insertion
        if op in _FOLDABLE_OPS and len(inputs) == 2:
            return self._remove_identity(op, dtype, *inputs)
        return None

    def _remove_identity(self, op: Op, dtype: DType, a: Node, b: Node) -> Node | None:
        for number, other in (a, b), (b, a):
            number = number.inputs[0] if number.op is Op.BROADCAST else number
            if number.op is not Op.CONSTANT:
                continue
            if dtype is BOOL and op in (Op.BITWISE_AND, Op.BITWISE_OR):
                return other if number.attribute == (op is Op.BITWISE_AND) else number
            if (op, number.attribute) == (Op.MULTIPLY, 1):
                return other
            if (op, number.attribute) == (Op.ADD, 0) and dtype.kind != "f":
                return other
        return None

    def _simplify_one_hot_addition(self, vector: Node, term: Node) -> Node | None:
        """Rewrite `vector + one_hot(i) * x` as an INSERT."""
        if term.op is not Op.WHERE or not vector.length:
            return None
        one_hot, amount, otherwise = term.inputs
        if (
            not (index := _match_one_hot(one_hot))
            or amount.length
            or otherwise is not self.integer(0)
        ):
            return None
        clamped = self.apply(Op.CLAMP, index, self.integer(vector.length - 1))
        element = self.apply(Op.ADD, self.emit_value(Op.EXTRACT, INT, 0, vector, clamped), amount)
        return self.emit_value(Op.INSERT, INT, vector.length, vector, index, element)

    def _simplify_where(self, condition: Node, if_true: Node, if_false: Node) -> Node | None:
        if condition.op is Op.CONSTANT or if_true is if_false:
            return if_true if if_true is if_false or condition.attribute else if_false
        if condition.op is Op.BITWISE_XOR and condition.inputs[1] is self.constant(True, BOOL):
            return self.apply(Op.WHERE, condition.inputs[0], if_false, if_true)
        if if_true.op is Op.WHERE and if_true.inputs[0] is condition:
            return self.apply(Op.WHERE, condition, if_true.inputs[1], if_false)
        # A scalar condition is applied to the two values of a vector, and not to each element.
        if not (condition.length or if_true.length) and has_scalar_arms(if_false):
            mask, *arms = if_false.inputs
            arms = [self.apply(Op.WHERE, condition, if_true, arm) for arm in arms]
            return self.apply(Op.WHERE, mask, *arms)
        # A masked INSERT into a long vector stays an INSERT, which needs no loop.
        if (
            not condition.length
            and if_true.is_long
            and if_true.op is Op.INSERT
            and _is_short_insert_chain(if_true)
        ):
            vector, index, element = if_true.inputs
            index = self.apply(Op.WHERE, condition, index, self.integer(-1))
            vector = self.apply(Op.WHERE, condition, vector, if_false)
            return self.emit_value(Op.INSERT, if_true.dtype, if_true.length, vector, index, element)
        return None

    def _simplify_extract(self, vector: Node, index: Node) -> Node | None:
        if vector.op is Op.BROADCAST:
            return vector.inputs[0]
        if vector.op is Op.INSERT and vector.inputs[1] is index:  # An EXTRACT's index is in range.
            return vector.inputs[2]
        if vector.op is Op.WHERE and _match_one_hot(vector.inputs[0]) is index:
            _, new, old = vector.inputs  # as after `vector[i] += x`
            if new.op is Op.ADD and new.inputs[0] is old and not new.inputs[1].length:
                return self.apply(
                    Op.ADD, self.emit_value(Op.EXTRACT, old.dtype, 0, old, index), new.inputs[1]
                )
        if index.op is not Op.CONSTANT:
            return None
        if vector.op is Op.STACK:
            return vector.inputs[index.integer]
        if vector.op is Op.CUMSUM and index.attribute == vector.length - 1:
            return self.emit_value(
                Op.REDUCE, vector.dtype, 0, vector.inputs[0], attribute=Reduction(Op.ADD)
            )
        source = vector
        while source.op is Op.INSERT and source.inputs[1].op is Op.CONSTANT:
            if source.inputs[1] is index:
                return source.inputs[2]
            source = source.inputs[0]
        return (
            None
            if source is vector
            else self.emit_value(Op.EXTRACT, vector.dtype, 0, source, index)
        )

    def _simplify_insert(self, vector: Node, index: Node, element: Node) -> Node | None:
        if (
            index.op is not Op.CONSTANT
            and vector.length < MIN_SCATTER_LENGTH
            and element.op is Op.ADD
        ):
            old, amount = element.inputs  # `vector[i] += x` needs no EXTRACT.
            if (
                old.op is Op.EXTRACT
                and old.inputs[0] is vector
                and _remove_clamp(old.inputs[1]) is index
            ):
                one_hot = self.apply(
                    Op.EQUAL, self.emit_value(Op.ARANGE, INT, vector.length), index
                )
                return self.apply(Op.WHERE, one_hot, self.apply(Op.ADD, vector, amount), vector)
        if index.op is not Op.CONSTANT or vector.length > MAX_UNROLLED_LENGTH:
            return None
        dtype = vector.dtype
        elements = [
            element if each is index else self.emit_value(Op.EXTRACT, dtype, 0, vector, each)
            for each in map(self.integer, range(vector.length))
        ]
        return self.emit_value(Op.STACK, dtype, vector.length, *elements)


def _match_one_hot(mask: Node) -> Node | None:
    """Return i if `mask` is `one_hot(i)`, or else None."""
    is_one_hot = (
        mask.op is Op.EQUAL and mask.inputs[0].op is Op.ARANGE and not mask.inputs[1].length
    )
    return mask.inputs[1] if is_one_hot else None


def has_scalar_arms(vector: Node) -> bool:
    return (
        vector.op is Op.WHERE and vector.length > 0 and not any(n.length for n in vector.inputs[1:])
    )


def _remove_clamp(index: Node) -> Node:
    return index.inputs[0] if index.op is Op.CLAMP else index


def _is_short_insert_chain(vector: Node, max_depth: int = 4) -> bool:
    return vector.op is not Op.INSERT or (
        max_depth > 0 and _is_short_insert_chain(vector.inputs[0], max_depth - 1)
    )
