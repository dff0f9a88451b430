"""The passes, in the order in which they run."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lacli.compiler.ir import Block, Node, Storage
from lacli.compiler.passes.coalesce import coalesce_copies
from lacli.compiler.passes.dead_code import eliminate_dead_code
from lacli.compiler.passes.hoist import hoist_invariants
from lacli.compiler.passes.lower import lower_vectors
from lacli.compiler.passes.memory import allocate_vectors
from lacli.compiler.passes.schedule import schedule_loops
from lacli.compiler.passes.short_tables import expand_short_accesses
from lacli.compiler.passes.uniform import find_varying_values
from lacli.compiler.passes.unmask import unmask_scatters
from lacli.compiler.target import Parallelism, Target


class Functions(NamedTuple):
    start: Block  # builds the state of each trial
    advance: Block  # runs steps

    def find_varying_values(self, target: Target) -> set[Node | Storage]:
        return find_varying_values(self, target.uniform_inputs)


class Pass(NamedTuple):
    name: str
    run: Callable[[Functions, Target], Functions]


def _make_block_pass(transform: Callable[[Block], Block]) -> Pass:
    return Pass(transform.__name__, lambda functions, _: Functions(*map(transform, functions)))


def _lower(functions: Functions, target: Target) -> Functions:
    return Functions(*(lower_vectors(block, target) for block in functions))


def _eliminate_dead_state(functions: Functions, target: Target) -> Functions:
    """A replay with diagnostics shows all the state."""
    if not (target.keeps_unused_tables or target.has_diagnostics):
        eliminate_dead_code(functions.advance, removes_tables=True)
    return functions


def _optimize_accesses(functions: Functions, target: Target) -> Functions:
    if target.parallelism is not Parallelism.TRIALS:
        return functions
    if target.processor.has_masks:
        find_varying = partial(functions.find_varying_values, target)
        expand_short_accesses(functions.advance, find_varying, target.processor)
    else:
        unmask_scatters(functions.advance)
    return functions


def _schedule(functions: Functions, target: Target) -> Functions:
    # A GPU hides latency with other threads.
    if target.is_optimized and target.parallelism is not Parallelism.THREADS:
        varying = functions.find_varying_values(target)
        for block in functions:
            schedule_loops(block, varying, target)
    return functions


# These modify the traced program in place, once for all targets.
TARGET_INDEPENDENT_PASSES = (_make_block_pass(coalesce_copies), _make_block_pass(allocate_vectors))
# The first of these builds a new program, which the others modify.
TARGET_PASSES = (
    Pass("lower_vectors", _lower),
    _make_block_pass(eliminate_dead_code),
    Pass("eliminate_dead_state", _eliminate_dead_state),
    Pass("optimize_accesses", _optimize_accesses),
    _make_block_pass(hoist_invariants),
    _make_block_pass(eliminate_dead_code),
    Pass("schedule_loops", _schedule),
)


def run_passes(passes: tuple[Pass, ...], functions: Functions, target: Target) -> Functions:
    with np.errstate(all="ignore"):  # constant folding may overflow, as the program would
        for each in passes:
            functions = each.run(functions, target)
    return functions
