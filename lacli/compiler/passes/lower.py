"""Lowers vector operations to scalar ones: unrolled for a short vector, else in a loop."""

import math
from functools import partial, reduce
from itertools import batched

from lacli.compiler.builder import Builder
from lacli.compiler.ir import (
    EXTREMA,
    REGIONS,
    AddressSpace,
    Block,
    Branch,
    Node,
    Op,
    Reduction,
    Storage,
    find_operands,
)
from lacli.compiler.passes.fuse import fuse_loops, get_iteration_count, is_loop
from lacli.compiler.passes.memory import is_addressable
from lacli.compiler.passes.unroll import Unrolling, select_unrolling
from lacli.compiler.target import Parallelism, Target
from lacli.lanes.backend import INT, DType

_MAX_CHAIN_LENGTH = 4  # elements


def lower_vectors(program: Block, target: Target) -> Block:
    lowering = _Lowering(target)
    lowering.lower_block(program)
    return lowering.builder.block


def _get_identity_value(operation: Op, dtype: DType) -> float:
    """Return the initial value that leaves every bit of a reduction's result unchanged."""
    max_value = math.inf if dtype.kind == "f" else 2**31 - 1 if dtype is INT else 2**64 - 1
    min_value = -math.inf if dtype.kind == "f" else -(2**31) if dtype is INT else 0
    identities = {Op.ADD: -0.0, Op.MINIMUM: max_value, Op.MAXIMUM: min_value, Op.BITWISE_AND: 1}
    return identities.get(operation, 0)


class _Lowering:
    def __init__(self, target: Target) -> None:
        self.builder = Builder()
        self._is_scalar = target.parallelism is not Parallelism.TRIALS
        self._target = target
        self._is_in_loop = False  # Outside loops, compile time matters more than run time.
        self._scalars: dict[Node, Node] = {}
        self._elements: dict[tuple[Node, Node], Node] = {}  # by vector and index
        self._registers: dict[Storage, list[Storage]] = {}

    def lower_block(self, block: Block) -> None:
        split_sequential = self._target.parallelism is Parallelism.ELEMENTS
        for group in fuse_loops(block, split_sequential):
            if is_loop(group[0]):
                self._lower_loop(group)
            else:
                self._lower_statement(group[0])

    def _get_scalar(self, node: Node) -> Node:
        if node.op is Op.CONSTANT:
            return self.builder.constant(node.attribute, node.dtype)
        return self._scalars[node]

    def _make_indices(self, stop: int, start: int = 0) -> list[Node]:
        return [self.builder.integer(index) for index in range(start, stop)]

    def _lower_statement(self, node: Node) -> None:
        builder, op = self.builder, node.op
        if node.attribute is Branch.DIAGNOSTIC and not self._target.has_diagnostics:
            return
        if op is Op.IF and node.inputs[0].attribute is False:  # a constant condition
            return
        if op in REGIONS:
            attribute = self._get_registers(node.storage)[0] if op is Op.WHILE else node.attribute
            inputs = map(self._get_scalar, node.inputs)
            with builder.emit_region(op, *inputs, attribute=attribute) as region:
                if op is Op.REPEAT:
                    self._scalars[node.body.nodes[0]] = region.body.nodes[0]
                outer, self._is_in_loop = self._is_in_loop, self._is_in_loop or op is not Op.IF
                self.lower_block(node.body)
                self._is_in_loop = outer
        elif op is Op.GET and node.length:
            for index in self._make_indices(node.length):
                self._elements[node, index] = self._read_element(node.storage, index)
        elif op is Op.GET:
            self._scalars[node] = self._read_element(node.storage, builder.integer(0))
        elif op in (Op.SET, Op.RECORD):
            for index in self._make_indices(max(get_iteration_count(node), 1)):
                self._write_element(node, index)
        elif op is Op.STORE:
            builder.store(node.storage, *map(self._get_scalar, node.inputs))
        elif op is Op.CHECKED_STORE:
            index, element = map(self._get_scalar, node.inputs)
            last = builder.integer(node.storage.length - 1)
            clamped = builder.apply(Op.CLAMP, index, last)
            builder.store(node.storage, clamped, element, builder.apply(Op.IN_RANGE, index, last))
        elif op is not Op.COUNTER:
            self._scalars[node] = self._lower_scalar(node)

    def _lower_scalar(self, node: Node) -> Node:
        builder, op = self.builder, node.op
        if op is Op.EXTRACT:
            return self._lower_extract(node.inputs[0], self._get_scalar(node.inputs[1]))
        if op is Op.REDUCE:
            return self._unroll_reduction(node)
        if op is Op.LOAD:
            return builder.load(node.storage, self._get_scalar(node.inputs[0]))
        inputs = map(self._get_scalar, node.inputs)
        return builder.emit_value(op, node.dtype, 0, *inputs, attribute=node.attribute)

    def _combine(self, node: Node, a: Node, b: Node) -> Node:
        """Apply the operation of a REDUCE or CUMSUM `node`."""
        return self.builder.apply(node.reduction.op, a, b, attribute=node.reduction.nan_policy)

    def _get_identity(self, node: Node) -> Node:
        return self.builder.constant(_get_identity_value(node.reduction.op, node.dtype), node.dtype)

    def _unroll_reduction(self, node: Node) -> Node:
        """If the order cannot affect the result, several short chains reduce the latency."""
        (vector,) = node.inputs
        is_float_sum = (node.reduction.op, node.dtype.kind) == (Op.ADD, "f")
        chain_length = vector.length if is_float_sum else _MAX_CHAIN_LENGTH
        totals = [
            reduce(partial(self._accumulate, node), rest, self._lower_element(vector, first))
            for first, *rest in batched(
                self._make_indices(vector.length), chain_length, strict=False
            )
        ]
        return reduce(partial(self._combine, node), totals)

    def _accumulate(self, node: Node, total: Node, index: Node) -> Node:
        element, identity = self._lower_element(node.inputs[0], index), self._get_identity(node)
        is_simd_loop = node.inputs[0].is_long and not self._is_scalar
        if is_simd_loop and element.op is Op.WHERE and element.inputs[2] is identity:
            builder, (mask, term, _) = self.builder, element.inputs
            if self._target.processor.has_masks:  # This form compiles to one masked instruction.
                return builder.apply(Op.WHERE, mask, self._combine(node, total, term), total)
            if node.dtype.kind == "f" and node.reduction in map(Reduction, EXTREMA):
                # A NaN in the first operand is ignored, so a minimum and a maximum share this.
                term = builder.apply(Op.WHERE, mask, term, builder.constant(math.nan, node.dtype))
                return self._combine(node, term, total)
        return self._combine(node, total, element)

    def _lower_extract(self, vector: Node, index: Node) -> Node:
        builder = self.builder
        is_in_memory = any(source.is_view for source in (vector, *find_operands(vector)))
        is_direct = vector.is_long or index.is_uniform or not is_in_memory
        if index.op is Op.CONSTANT or (is_direct and is_addressable(vector)):
            return self._lower_element(vector, index)
        first, *candidates = self._make_indices(vector.length)
        element = self._lower_element(vector, first)
        for candidate in candidates:
            is_match = builder.apply(Op.EQUAL, candidate, index)
            value = self._lower_element(vector, candidate)
            element = builder.apply(Op.WHERE, is_match, value, element)
        return element

    # Storage

    def _get_registers(self, storage: Storage) -> list[Storage]:
        if storage not in self._registers:
            indices = range(max(storage.length, 1))
            self._registers[storage] = [Storage.create_variable(storage.dtype) for _ in indices]
        return self._registers[storage]

    def _read_element(self, storage: Storage, index: Node) -> Node:
        if storage.space is AddressSpace.REGISTERS:
            return self.builder.get(self._get_registers(storage)[index.integer])
        return self.builder.load(storage, index)

    def _write_element(self, statement: Node, index: Node) -> None:
        builder, element = self.builder, self._lower_element(statement.inputs[-1], index)
        if statement.op is Op.RECORD:
            sample_index, first = map(self._get_scalar, statement.inputs[:2])
            column = builder.apply(Op.ADD, first, index)
            builder.emit_statement(Op.RECORD, element.dtype, 0, sample_index, column, element)
        elif statement.storage.space is AddressSpace.REGISTERS:
            builder.set(self._get_registers(statement.storage)[index.integer], element)
        else:
            builder.store(statement.storage, index, element)

    # Loops

    def _lower_loop(self, group: list[Node]) -> None:
        builder, lengths = self.builder, list(map(get_iteration_count, group))
        scans = {s: None for node in group for s in find_operands(node) if s.op is Op.CUMSUM}
        reductions = [*scans, *(node for node in group if node.op is Op.REDUCE)]
        unrolling = select_unrolling(group, self._target) if self._is_in_loop else Unrolling()
        factor, accumulator_count = unrolling
        accumulators = [self._create_accumulators(reductions) for _ in range(accumulator_count)]
        stop = min(lengths) // factor * factor
        with builder.emit_counted_loop(builder.integer(0), builder.integer(stop), factor) as first:
            for offset in range(factor):
                index = builder.apply(Op.ADD, first, builder.integer(offset))
                self._lower_iteration(group, accumulators[offset % accumulator_count], index)
        for index in self._make_indices(max(lengths), start=stop):
            unfinished = [node for node in group if get_iteration_count(node) > index.integer]
            self._lower_iteration(unfinished, accumulators[0], index)
        for node in group:
            if node.op is Op.REDUCE:
                totals = [builder.get(each[node]) for each in accumulators]
                self._scalars[node] = reduce(partial(self._combine, node), totals)

    def _create_accumulators(self, reductions: list[Node]) -> dict[Node, Storage]:
        """A CUMSUM shares its accumulator with the sum of the same vector."""
        accumulators = {node: Storage.create_variable(node.dtype) for node in reductions}
        sums = [node for node in reductions if (node.op, node.reduction.op) == (Op.REDUCE, Op.ADD)]
        sum_accumulators = {node.inputs[0]: accumulators[node] for node in sums}
        for node in reductions:
            (vector,) = node.inputs
            if node.op is Op.CUMSUM:
                unsliced = vector.inputs[0] if vector.op is Op.SLICE else vector
                accumulators[node] = sum_accumulators.get(unsliced, accumulators[node])
            self.builder.set(accumulators[node], self._get_identity(node))
        return accumulators

    def _lower_iteration(
        self, group: list[Node], accumulators: dict[Node, Storage], index: Node
    ) -> None:
        builder, updated = self.builder, dict[Storage, Node]()
        for statement in group:
            for node in *find_operands(statement), statement:
                if total := accumulators.get(node):
                    if total not in updated:
                        updated[total] = self._accumulate(node, builder.get(total), index)
                        builder.set(total, updated[total])
                    self._elements[node, index] = updated[total]
            if statement.op is Op.REPEAT:
                self._scalars[statement.body.nodes[0]] = index
                self.lower_block(statement.body)
                expired = set(statement.body.walk())  # Their values differ in the next iteration.
                self._elements = {k: v for k, v in self._elements.items() if k[0] not in expired}
            elif statement.op is not Op.REDUCE:
                self._write_element(statement, index)

    # Elements

    def _lower_element(self, node: Node, index: Node) -> Node:
        """Use an explicit stack, as an expression may exceed Python's recursion limit."""
        pending = [(node, index)]
        while pending:
            if self._find_element(*pending[-1]) is not None:
                pending.pop()
                continue
            sources = self._get_sources(*pending[-1])
            missing = [source for source in sources if self._find_element(*source) is None]
            if missing:
                pending += reversed(missing)
            else:
                inputs = [self._find_element(*source) for source in sources]
                self._elements[pending[-1]] = self._emit_element(*pending[-1], inputs)  # type: ignore[arg-type]
        return self._find_element(node, index)  # type: ignore[return-value]

    def _find_element(self, node: Node, index: Node) -> Node | None:
        if not node.length:
            return self._get_scalar(node)
        element = self._elements.get((node, index))
        return element if element and element.block.is_open else None

    def _get_sources(self, vector: Node, index: Node) -> list[tuple[Node, Node]]:
        if vector.op is Op.STACK:
            return [(vector.inputs[index.integer], index)]
        sources = [(source, index) for source in vector.inputs]
        if vector.op is Op.CUMSUM and index.attribute:
            sources.insert(0, (vector, self.builder.integer(index.integer - 1)))
        return sources

    def _emit_element(self, vector: Node, index: Node, inputs: list[Node]) -> Node:
        builder, op = self.builder, vector.op
        if op is Op.GET:
            return builder.load(vector.storage, index)
        if op is Op.ARANGE:
            return index
        if op is Op.INSERT:
            old, insert_index, new = inputs
            return builder.apply(Op.WHERE, builder.apply(Op.EQUAL, index, insert_index), new, old)
        if op in (Op.BROADCAST, Op.SLICE, Op.STACK, Op.CUMSUM):
            return inputs[0] if len(inputs) == 1 else builder.apply(Op.ADD, *inputs)
        return builder.emit_value(op, vector.dtype, 0, *inputs, attribute=vector.attribute)
