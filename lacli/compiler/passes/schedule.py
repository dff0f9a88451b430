"""Instruction scheduling: orders a loop's body to hide the latency of its operations.

A processor's scheduler holds only about a hundred vector operations. In program order, one long
dependency chain fills it and leaves most execution units idle. This pass simulates the body on a
simple processor model, and fills each stall with independent operations.
"""

from collections import defaultdict
from heapq import heappop, heappush
from typing import NamedTuple

from lacli.compiler.aliasing import are_disjoint
from lacli.compiler.ir import REGIONS, Block, Node, Op, Storage
from lacli.compiler.passes.fuse import find_dependencies
from lacli.compiler.target import Target

_INSTRUCTIONS_PER_CYCLE = 2.5
# Chains whose lengths differ by fewer cycles keep their order, which reduces register pressure.
_HEIGHT_GRANULARITY = 20
_MAX_PERMUTED_COLUMNS = 32  # A wider matrix needs a gather.


class _Timing(NamedTuple):
    instruction_count: float
    latency: int  # in cycles


_FREE, _GATHER = _Timing(0, 0), _Timing(36, 30)
_LATENCIES = {Op.MULTIPLY: 3, Op.CONVERT: 7, Op.DIVIDE: 14, Op.SQRT: 20}
_LATENCIES |= dict.fromkeys([Op.LESS, Op.LESS_EQUAL, Op.EQUAL, Op.NOT_EQUAL], 4)


def schedule_loops(program: Block, varying: set[Node | Storage], target: Target) -> None:
    for node in list(program.walk()):
        if node.op is Op.REPEAT:
            counter, *body = node.body.nodes
            node.body.nodes = [
                counter,
                *_schedule_nodes(body, [_estimate_timing(n, varying) for n in body], target),
            ]


def _estimate_timing(node: Node, varying: set[Node | Storage]) -> _Timing:
    if node.op in REGIONS:
        return _FREE if node.op is Op.IF else _Timing(200, 0)
    if node not in varying or node.op in (Op.GET, Op.SET, Op.REINTERPRET):
        return _FREE
    if node.op is Op.LOOKUP:
        return _Timing(2, 6) if node.matrix.column_count <= _MAX_PERMUTED_COLUMNS else _GATHER
    if node.op in (Op.LOAD, Op.STORE):
        return _GATHER if node.inputs[0] in varying else _Timing(0.5, 5 * (node.op is Op.LOAD))
    registers = 1 + any(each.dtype.itemsize == 8 for each in (node, *node.inputs))
    return _Timing(registers * (1 + (node.op is Op.CONVERT)), _LATENCIES.get(node.op, 2))


def _schedule_nodes(nodes: list[Node], timings: list[_Timing], target: Target) -> list[Node]:
    """List scheduling: of the ready nodes, select the one with the longest critical path."""
    successors = _find_successors(nodes)
    heights, predecessor_counts = [0] * len(nodes), [0] * len(nodes)
    for n in reversed(range(len(nodes))):
        heights[n] = timings[n].latency + max(
            (heights[other] for other in successors[n]), default=0
        )
        for other in successors[n]:
            predecessor_counts[other] += 1
    # With few registers, issue operations early, so that fewer chains are live at once.
    lookahead = 0 if target.processor.register_count >= 32 else 10
    cycle, order = 0.0, []
    ready_cycles: dict[Node | Storage, float] = defaultdict(float)
    pending = [(0.0, n) for n in range(len(nodes)) if not predecessor_counts[n]]
    ready: list[tuple[bool, int, int]] = []

    def get_ready_cycle(node: Node) -> float:
        sources = [node.storage] if node.op is Op.GET else node.inputs
        return max((ready_cycles[source] for source in sources), default=0)

    while pending or ready:
        cycle = cycle if ready else max(cycle, pending[0][0] - lookahead)
        while pending and pending[0][0] - lookahead <= cycle:
            n = heappop(pending)[1]
            heappush(ready, (timings[n] != _FREE, -(heights[n] // _HEIGHT_GRANULARITY), n))
        n = heappop(ready)[2]
        node, (instruction_count, latency) = nodes[n], timings[n]
        result = node.storage if node.op is Op.SET else node
        ready_cycles[result] = (
            max(cycle if instruction_count else 0, get_ready_cycle(node)) + latency
        )
        cycle += instruction_count / _INSTRUCTIONS_PER_CYCLE
        order.append(node)
        for other in successors[n]:
            predecessor_counts[other] -= 1
            if not predecessor_counts[other]:
                heappush(
                    pending, (timings[other] != _FREE and get_ready_cycle(nodes[other]), other)
                )
    return order


def _find_successors(nodes: list[Node]) -> list[set[int]]:
    """Return, for each node, the indices of the nodes that must follow it."""
    indices = {node: n for n, node in enumerate(nodes)}
    successors: list[set[int]] = [set() for _ in nodes]
    accesses: dict[Storage, list[tuple[int, bool]]] = defaultdict(list)
    for n, node in enumerate(nodes):
        operands, reads, writes = find_dependencies(node)
        predecessors = [indices[source] for source in operands if source in indices]
        for storage in reads | writes:
            conflicts = (
                other for other, is_write in accesses[storage] if is_write or storage in writes
            )
            predecessors += [other for other in conflicts if not are_disjoint(node, nodes[other])]
            # A write of the whole storage follows all earlier accesses, so it replaces them.
            if storage in writes and node.op is not Op.STORE:
                accesses[storage].clear()
            accesses[storage].append((n, storage in writes))
        for other in predecessors:
            successors[other].add(n)
    return successors
