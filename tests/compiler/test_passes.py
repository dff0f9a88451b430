"""The optimisations of the passes, verified by counting operations and not by timing."""

import numpy as np
import pytest
from engines import ORIGINS, FunctionSpec, assert_same_bytes, create_engine_batches, run_on_engines

from lacli.compiler.ir import Op
from lacli.compiler.llvm.cpu import render_cpu_module
from lacli.compiler.model import infer_signature
from lacli.compiler.target import Processor, Target
from lacli.compiler.trace import trace_model
from lacli.engines.cpu.engine import widen_target
from lacli.lanes import (
    INT,
    REAL,
    Part,
    Random,
    StateArray,
    full,
    log,
    positions,
    repeat,
    require,
    when,
    where,
    zeros,
)
from lacli.lanes.random import compute_cutoffs, sample_from_probabilities, sample_index

LENGTH = 100


def start(model, origin):
    model.rng, model.p, model.total = Random(origin, 0), full(LENGTH, 1 / LENGTH), zeros()
    model.counts, model.steps = zeros(LENGTH, INT), zeros()


def trace_step(step, start=start, checks_enabled=False):
    return trace_model(
        FunctionSpec(start, step, checks_enabled), infer_signature({"origin": ORIGINS[:8]})
    )


def find_varying_values(program, target):
    return program.lower(target).find_varying_values(target)


def lower_step(step, checks_enabled=False, target=Target()):  # noqa: B008
    advance = trace_step(step, checks_enabled=checks_enabled).lower(target).advance
    (steps,) = (n for n in advance.nodes if n.op == Op.REPEAT and n.inputs[1].op == Op.ARGUMENT)
    return steps.body


def count_loops(step):
    return sum(node.op == Op.REPEAT for node in lower_step(step).nodes)


def test_a_linear_scheme_loops_over_its_actions_twice():
    def step(model):
        model.total += (model.p * positions(LENGTH)).sum()
        action = sample_from_probabilities(model.p, model.rng.draw())
        model.p += 0.1 * ((positions(LENGTH) == action) - model.p)
        model.total += model.p.max() + model.p.min()

    assert count_loops(step) == 2


def test_accessing_one_element_needs_no_loop():
    def step(model):
        action = model.rng.integer(LENGTH)
        model.counts += positions(LENGTH) == action
        for _ in when(action > 3, usual=True):
            model.p[action] += model.counts[action]
        model.p.sum()  # dead code

    assert count_loops(step) == 0


def test_a_generators_counter_is_scalar_unless_trials_draw_at_different_times():
    def is_counter_varying(condition):
        def step(model):
            model.steps += 1
            for _ in when(condition(model)):
                model.total += model.rng.uniform()

        varying = find_varying_values(trace_step(step), Target())
        return any(getattr(value, "name", "") == ".rng.counter" for value in varying)

    assert is_counter_varying(lambda model: model.total < 3)
    assert not is_counter_varying(lambda model: model.steps < 3)


def test_a_function_of_a_uniform_input_is_scalar():
    def start(model, origin):
        model.level = origin.astype(REAL)

    def step(model):
        model.level *= 0.5

    program = trace_step(step, start)
    assert find_varying_values(program, Target())
    assert not find_varying_values(program, Target(uniform_inputs=frozenset(["origin"])))


def test_cutoffs_that_a_loop_draws_from_are_computed_once():
    def step(model):
        cutoffs = compute_cutoffs(model.p)
        for _ in repeat(10):
            model.total += sample_index(cutoffs, model.rng.draw())
        model.p *= 0.99

    loops = [node for node in lower_step(step).nodes if node.op == Op.REPEAT]
    (sampling_loop,) = (loop for loop in loops if any(n.op == Op.REPEAT for n in loop.body.nodes))
    assert not any(
        (node.op, node.dtype) == (Op.MULTIPLY, REAL) for node in sampling_loop.body.walk()
    )


def test_an_index_that_cannot_be_out_of_range_is_not_checked():
    def count_checks(count):
        def step(model):
            model.total += model.p[model.rng.integer(count)]

        return len(trace_step(step, checks_enabled=True).metadata.checks)

    assert (count_checks(LENGTH), count_checks(LENGTH + 1)) == (0, 1)


def test_a_state_arrays_code_does_not_grow_with_its_length():
    def count_lines(count):
        def member(index):
            part = Part()
            part.p = full(3, index)
            return part

        def start(model, origin):
            model.team, model.votes = StateArray(count, member), zeros(count)

        def step(model):
            model.votes = model.team.map(lambda member, _, vote: member.p.sum() + vote, model.votes)

        return render_cpu_module(trace_step(step, start), Target()).code.count("\n")

    assert count_lines(20) == count_lines(1000)


@pytest.mark.parametrize("block", [8, 24])
def test_a_wide_vector_may_span_blocks(block):
    def start(model, origin):
        model.rng = Random(origin, 0)
        model.compute_curves = lambda: [model.rng.uniform()]

    partial_sums = [
        batch.record(3, False, np.array([0, 2]), block)
        for batch in create_engine_batches(
            start, lambda _: None, target=Target(width=16), origin=ORIGINS[:80]
        )
    ]
    assert len(partial_sums[0].origins) == 80 // block
    assert partial_sums[0].sums.size
    for arrays in zip(*partial_sums, strict=True):
        assert_same_bytes(*arrays)


def test_invariant_operations_are_hoisted_out_of_the_step_loop():
    def step(model):
        model.total += model.rng.uniform()
        model.total *= 1 / (model.steps + 3)

    assert Op.DIVIDE not in [node.op for node in lower_step(step).walk()]


def test_an_invariant_chance_needs_no_branch_for_tiny_probabilities():
    def count_branches(probability):
        def step(model):
            model.total += model.rng.chance(probability(model))

        return sum(node.op == Op.IF for node in lower_step(step).walk())

    assert count_branches(lambda model: model.steps) == 0
    assert count_branches(lambda model: model.total * 1e-3) == 1


def test_beta_needs_no_branch_for_small_shapes_if_the_bounds_exclude_them():
    def count_branches(get_shape, **options):
        def step(model):
            model.total += model.rng.beta(get_shape(model), 2, **options)

        return sum(node.op == Op.IF for node in lower_step(step).walk())

    expected = count_branches(lambda model: model.total, shapes_at_least_one=True)
    assert count_branches(lambda model: model.rng.integer(9) + 1) == expected
    assert count_branches(lambda model: model.total) == expected + 1


def test_a_loop_survives_when_its_only_work_was_in_a_rare_branch():
    def start(model, origin):
        model.asks, model.total = Random(origin, 0).chance(0.5), zeros()

    def step(model):
        for _ in when(model.asks, rare=True):
            model.total += 1

    state = run_on_engines(start, step, 7, origin=ORIGINS[:16])
    np.testing.assert_array_equal(state["total"], 7 * state["asks"])


def test_checks_need_a_branch_only_with_diagnostics():
    def step(model):
        model.total += model.rng.uniform()
        require(model.total < 5, "went too far")

    def count_branches(has_diagnostics):
        return sum(
            n.op == Op.IF
            for n in lower_step(step, True, Target(has_diagnostics=has_diagnostics)).walk()
        )

    assert (count_branches(False), count_branches(True)) == (0, 1)


def test_sum_and_cumsum_of_one_vector_share_their_additions():
    def count_additions(with_sum):
        def step(model):
            model.steps = model.p.sum() if with_sum else model.p[0]
            model.total = sample_from_probabilities(model.p, model.rng.draw()) * 1.0

        (loop,) = (node for node in lower_step(step).nodes if node.op == Op.REPEAT)
        return sum((node.op, node.dtype) == (Op.ADD, REAL) for node in loop.body.nodes)

    assert count_additions(with_sum=True) == count_additions(with_sum=False)


def test_only_a_latency_bound_step_doubles_the_vector_width():
    def get_width(length, breaks_ties=False):
        def start(model, origin):
            model.rng, model.p = Random(origin, 0), full(length, 0.5)

        def step(model):
            model.p = log(model.p + (model.rng.argmax(model.p) if breaks_ties else 2))

        return widen_target(
            Target(width=16, processor=Processor(512)), trace_step(step, start)
        ).width

    widths = [get_width(2), get_width(100), get_width(100, breaks_ties=True), get_width(1000)]
    assert widths == [32, 32, 16, 16]


@pytest.mark.parametrize("has_masks", [False, True])
def test_masked_reductions_and_subtractions_agree_with_numpy(has_masks):
    def start(model, origin):
        model.rng, model.results = Random(origin, 0), [zeros()] * 3 + [zeros(3)] * 2

    def step(model):
        x, mask = model.rng.normal(LENGTH), model.rng.uniform(LENGTH) < 0.01
        signed_zeros, flags = model.rng.normal(3) * 0.0, model.rng.uniform(3) < 0.5
        model.results = [
            where(mask, x, np.inf).min(),
            where(mask, x, -np.inf).max(),
            (mask * positions(LENGTH)).sum().astype(REAL),
            *(signed_zeros - where(flags, 1.0, zero) for zero in (0.0, -0.0)),
        ]

    target = Target(processor=Processor(has_masks=has_masks))
    state = run_on_engines(start, step, 1, target=target, origin=ORIGINS[:32])
    assert 0 < np.isinf(state["results.0"]).sum() < 32  # some masks are empty
