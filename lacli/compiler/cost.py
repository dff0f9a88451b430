"""Static estimates of a program's cost. They select engines and batch sizes, never results."""

from typing import NamedTuple

from lacli.compiler.ir import REGIONS, Block, Branch, Node, Op
from lacli.lanes.backend import MAX_UNROLLED_LENGTH, WORD


class Cost(NamedTuple):
    operation_count: float  # in one step, counting an operation on a vector once
    element_count: float  # the scalars that one trial computes in one step
    code_size: int  # nodes once short vectors are unrolled, which determines the compile time
    has_conditional_draws: bool  # as in tie-breaking and rejection sampling
    start_operation_count: float  # before the first step; it grows with the agents and contexts


def estimate_cost(start: Block, advance: Block, while_iterations: int) -> Cost:
    step_loop = next((node for node in advance.nodes if node.op is Op.REPEAT), None)
    operation_count, element_count = (
        _count_work(step_loop.body, while_iterations) if step_loop else (1.0, 1.0)
    )
    sizes = map(_count_elements, (*start.walk(), *advance.walk()))
    code_size = sum(size if size <= MAX_UNROLLED_LENGTH else 2 for size in sizes)
    has_draws, (start_count, _) = _has_conditional_draws(advance), _count_work(start, 1)
    return Cost(operation_count, element_count, code_size, has_draws, start_count)


def _has_conditional_draws(block: Block) -> bool:
    regions = (n for n in block.walk() if n.op is Op.WHILE or n.attribute is Branch.UNLIKELY)
    return any(n.op is Op.SET and n.dtype is WORD for each in regions for n in each.body.walk())


def _count_elements(node: Node) -> int:
    return max(1, node.length, node.inputs[0].length if node.op in (Op.REDUCE, Op.SET) else 0)


def _estimate_iterations(region: Node, while_iterations: int) -> float:
    if region.op is Op.REPEAT:
        return region.inputs[1].integer - region.inputs[0].integer
    if region.op is Op.WHILE:
        return while_iterations
    return 0.5 if region.attribute is None else 0.01


def _count_work(block: Block, while_iterations: int) -> tuple[float, float]:
    operation_count = element_count = 0.0
    for node in block.nodes:
        if node.op in REGIONS:
            iterations = _estimate_iterations(node, while_iterations)
            operations, elements = _count_work(node.body, while_iterations)
            operation_count += iterations * operations
            element_count += iterations * elements
        elif node.op not in (Op.GET, Op.SET):
            operation_count += 1
            element_count += _count_elements(node)
    return operation_count, element_count
