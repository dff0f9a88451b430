"""Runs small programs in the lane language on each engine, which must agree bit for bit."""

from typing import Any, NamedTuple

import numpy as np

from lacli.compiler.model import FAILED_CHECK, FAILED_STEP, UNKNOWN_CHECK, Model, infer_signature
from lacli.compiler.passes.pipeline import (
    TARGET_INDEPENDENT_PASSES,
    TARGET_PASSES,
    Functions,
    run_passes,
)
from lacli.compiler.program import Program
from lacli.compiler.trace import trace_model
from lacli.compiler.verifier import verify_function
from lacli.engines.cpu.engine import select_host_target
from lacli.engines.selection import CPU_ENGINE, NUMPY_ENGINE

ORIGINS = np.random.default_rng(7).integers(2**64, size=40_000, dtype=np.uint64)


class FunctionSpec(NamedTuple):
    """`start(model, **inputs)` builds the state, and `step(model)` advances it."""

    start: Any
    step: Any
    checks_enabled: bool
    is_single_trial: bool = False

    def build(self, inputs):
        step = self.step

        class FunctionModel(Model):
            def advance(self):
                step(self)

        model = FunctionModel()
        self.start(model, **inputs.lanes, **inputs.tables)
        return model


def assert_same_bytes(actual, expected, name=""):
    """Unlike `assert_array_equal`, this distinguishes -0.0 from 0.0. All NaNs are equal."""
    np.testing.assert_array_equal(actual, expected, strict=True, err_msg=name)
    is_number = np.equal(expected, expected)
    assert actual[is_number].tobytes() == expected[is_number].tobytes(), name


def verify_passes(spec, signature, target):
    """Trace a model, and verify its IR before and after each pass."""
    program = Program(spec, signature, checks_purity=False)
    functions = Functions(program.start, program.advance)
    for each in None, *TARGET_INDEPENDENT_PASSES, *TARGET_PASSES:
        functions = run_passes((each,) if each else (), functions, target)
        for function in functions:
            verify_function(function, is_lowered=each in TARGET_PASSES)


def create_engine_batches(
    start, step, *, checks_enabled=False, compiled=True, target=None, **inputs
):
    """Return a batch on each engine."""
    lane_count = len(next(iter(inputs.values())))
    host_target = select_host_target(64 if lane_count % 16 == 0 else 8)
    target = target or host_target._replace(has_diagnostics=True)
    program = trace_model(FunctionSpec(start, step, checks_enabled), infer_signature(inputs))
    engines = (NUMPY_ENGINE, CPU_ENGINE)[: 1 + compiled]
    return [engine.create_batch(program, target, inputs, lane_count) for engine in engines]


def run_on_engines(start, step, step_count, **options):
    """Return the whole state after `step_count` steps."""
    states = []
    for batch in create_engine_batches(start, step, **options):
        batch.advance(step_count)
        states.append(batch.take_snapshot())
    expected = states[0]
    if FAILED_CHECK in expected and not getattr(options.get("target"), "has_diagnostics", True):
        expected[FAILED_CHECK][expected[FAILED_CHECK] > 0] = UNKNOWN_CHECK
        expected[FAILED_STEP][:] = 0
    for state in states[1:]:
        assert state.keys() == expected.keys()
        for name, array in expected.items():
            assert_same_bytes(state[name], array, name)
    return expected


def evaluate(function, *arrays):
    size = len(arrays[0])
    inputs = {f"x{n}": np.resize(array, size + -size % 8) for n, array in enumerate(arrays)}

    def start(model, **values):
        model.value = function(*values.values())

    return run_on_engines(start, lambda model: None, 0, **inputs)["value"][..., :size]
