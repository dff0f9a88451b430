"""Properties of every built-in scheme. A newly registered scheme is tested automatically.

Compilation dominates the run time, so the tests share kernels where possible.
"""

import ast
import inspect
import itertools

import numpy as np
import pytest
from helpers import (
    assert_engines_agree,
    assert_near,
    capture_input_error,
    compute_summary,
    make_config,
    run_experiment,
)
from typical_schemes import SCHEMES, get_scalar_parameters, make_automaton

from lacli import schemes
from lacli.compiler.target import Processor, Target
from lacli.components import registry
from lacli.engines.cpu import engine as cpu_engine
from lacli.schemes import INT, ParameterError

SLOW_ON_NUMPY = "thompson", "d_thompson", "pfla"  # Beta sampling loops until all lanes accept

rng = np.random.default_rng(0)
NOISY_ENVIRONMENT = {"reward": rng.random(19), "noise": {"variance": [0.01, 0.2], "cut": "clip"}}
# It doubles the compile time, so it is for the schemes that use teachers, and one on each target.
TEACHERS_ENVIRONMENT = {
    "phases": [{"reward": rng.random((3, 19))} for _ in range(2)],
    "weights": [1, 2, 3],
    "noise": {"variance": [0.01, 0.2], "cut": "widest"},
    "switching": {"matrix": [[0.8, 0.2], [0.3, 0.7]]},
}


@pytest.fixture(params=SCHEMES)
def automaton(request):
    return make_automaton(request.param)


def compare_engines(environment, automaton, **size):
    if automaton["scheme"] in SLOW_ON_NUMPY:
        size["steps"] = 3
    assert_engines_agree(make_config(environment, automaton, **size))


@pytest.mark.parametrize("name", SCHEMES)
def test_engines_agree_on_long_vectors_and_other_processors(monkeypatch, name):
    automaton = make_automaton(name)
    host = cpu_engine.select_host_target(64)
    targets = [
        Target(width=16, processor=Processor(has_permute=host.processor.has_permute)),
        Target(),
        host._replace(width=32),
    ]
    index = [*SCHEMES].index(name)
    target = targets[index % len(targets)]
    monkeypatch.setattr(cpu_engine, "select_host_target", lambda _: target)
    scheme = SCHEMES[name]
    until = {"until": 0.6} if scheme.has_probabilities or scheme.has_stopping_criterion() else {}
    short_warm_up = {"warm_up": 1} if "warm_up" in automaton else {}
    has_teachers = index < len(targets) or issubclass(scheme, schemes.MultiTeacherScheme)
    environment = TEACHERS_ENVIRONMENT if has_teachers else NOISY_ENVIRONMENT
    compare_engines(environment, automaton | short_warm_up, trials=11, steps=26, **until)


def get_extreme_values(parameter):
    """Return the minimum and maximum allowed values, with sizes capped for speed."""
    bounds = parameter.bounds
    if parameter.dtype is INT:
        return [bounds["ge"], 3 if parameter.name in ("warm_up", "samples") else 50]
    if not bounds:
        return [False, True]
    low = bounds["ge"] if "ge" in bounds else bounds["gt"] + 1e-9
    high = bounds["le"] if "le" in bounds else bounds["lt"] - 1e-9
    return [low, 1 / 3 if parameter.name.endswith("_min") else high]


def test_scheme_passes_plugin_checks_at_parameter_bounds(automaton):
    """There is no NaN or out-of-range index, p stays in the simplex, and the engines agree."""
    name = automaton["scheme"]
    copy = type("Copy", (SCHEMES[name],), {"__module__": __name__})
    registry.register("copy")(copy)
    corners = {
        "scheme": "copy",
        **{key: get_extreme_values(p) for key, p in get_scalar_parameters(name).items()},
    }
    environment = {"reward": [0.6, 0.0, 1.0], "switching": {"probability": 0.02}}
    p_best = run_experiment(
        environment, corners, trials=8, steps=3000, record=50, engine="compiled"
    ).curves["p_best"]
    assert p_best.min() >= 0 and p_best.max() <= 1 + 1e-12
    if name not in SLOW_ON_NUMPY:
        compare_engines(environment, corners, trials=8, steps=14)


def test_scheme_is_symmetric_in_action_indices(automaton):
    def compute_curves(best):
        rewards = [1.0 if action == best else 0.6 for action in range(3)]
        return run_experiment(
            rewards, automaton, trials=5000, steps=30, seed=best, engine="compiled"
        ).curves

    first = compute_curves(0)
    for other, step in itertools.product(map(compute_curves, (1, 2)), (0, 1, 7, 30)):
        assert_near(other, "p_best", first["p_best"][step], first["p_best_se"][step], step)


def test_scheme_learns_an_easy_problem(automaton):
    overrides = {"samples": 100} if "samples" in automaton else {}
    size = {"trials": 200, "steps": 3000, "record": 1, "engine": "compiled"}
    row = compute_summary([0.1, 0.9, 0.1], automaton | overrides, **size)
    assert row["power"] > 20 * row["power_se"] and row["p_best"] > 0.75


def test_sweep_cell_equals_a_single_run(automaton):
    numbers = {k: v for k, v in automaton.items() if k not in ("scheme", "confidence")}
    swept = {k: [False if v is True else type(v)(v * 0.6), v] for k, v in numbers.items()}
    size = {"trials": 3, "steps": 9, "engine": "numpy"}
    sweep_records, single_records = (
        run_experiment([0.8, 0.4, 0.5], a, **size).records() for a in (automaton | swept, automaton)
    )
    assert sweep_records[-1] == single_records[0]


def test_scheme_imports_only_the_public_api(automaton):
    source = ast.parse(inspect.getsource(inspect.getmodule(SCHEMES[automaton["scheme"]])))
    modules = {scheme.__module__ for scheme in SCHEMES.values()}
    for node in ast.walk(source):
        if isinstance(node, ast.ImportFrom) and node.module == "lacli.schemes":
            assert {alias.name for alias in node.names} <= set(schemes.__all__)
        elif isinstance(node, ast.ImportFrom):
            assert node.module in modules or not node.module.startswith("lacli")


@pytest.mark.parametrize(("name", "key"), [("g2", "q_min"), ("barrier_l_ri", "p_min")])
def test_infeasible_min_probability_is_rejected(name, key):
    message = capture_input_error(make_config([0.5] * 5, make_automaton(name) | {key: [0.1, 0.21]}))
    assert f"automata.a.{key}: 5 actions cannot each have a probability of 0.21" in message
    SCHEMES[name].check({key: 0.2}, 5)
    with pytest.raises(ParameterError):
        SCHEMES[name].check({key: 0.2}, 6)


@pytest.mark.parametrize("name", ["l_ri", "lela", "dp_ri", "dbpa", "tsetlin", "hdpa", "hcpa"])
def test_start_sets_the_initial_probabilities(name):
    automaton = make_automaton(name) | {"start": [0.3, 0.6, 0, 0, 0.1]}
    curves = run_experiment(
        [0.5, 0.4, 0.3, 0.2, 0.1], automaton, trials=400, steps=10, engine="numpy"
    ).curves
    first_step = 10 if "warm_up" in automaton else 0  # hdpa has sorted its leaves by then
    assert_near(curves, "p_best", 0.3, index=first_step)


@pytest.mark.parametrize("name", ["lela", "dp_ri", "hdpa"])
def test_warm_up_is_measured_as_uniform_play(name):
    automaton = make_automaton(name) | {"start": [1, 0, 0]}
    size = {"trials": 3, "steps": 6, "measures": ["received_reward"]}
    for engine in "numpy", "compiled":
        row = compute_summary([1, 0, 0], automaton, engine=engine, **size)
        assert [row["received_reward"], row["regret"]] == pytest.approx([1 / 3, 4])
    assert compute_summary([1, 0, 0], automaton, until=0.99, **size)["steps_to_converge"] == 6


@pytest.mark.parametrize("name", ["exp3", "ucb1", "thompson", "pfla"])
def test_start_is_rejected_without_initial_probabilities(name):
    assert "no first probabilities" in capture_input_error(
        make_config([1, 0], make_automaton(name) | {"start": [1, 0]})
    )
