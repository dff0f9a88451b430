"""The built-in `availability`, `delay` and `contextual`."""

from itertools import product

import numpy as np
import pytest
from helpers import (
    FROZEN,
    L_RI,
    assert_engines_agree,
    assert_near,
    capture_input_error,
    compute_summary,
    invoke_command,
    make_config,
    run_experiment,
    write_file,
)

import lacli
from lacli.config.loader import load_experiment
from lacli.experiment.plan import plan_jobs

SLEEPING = {"reward": [0.8, 0.6, 0.4, 0.2], "availability": [0.3, 0.5, 0.7, 0.9]}
DELAYED = {"reward": [0.8, 0.5, 0.3], "delay": 20}
CONTEXTUAL = {"kind": "contextual", "reward": [[0.6, 0.9], [0.4, 0.2]]}
WITH_FEATURES = {**CONTEXTUAL, "features": [[1, 0], [1, 1]]}
A_RP = {"scheme": "a_rp", "rho": 0.5, "lambda": 0.01, "temperature": 0.15}
EPSILON_GREEDY = {"scheme": "epsilon_greedy", "epsilon": 0.3}
TSETLIN = {"scheme": "tsetlin", "depth": 3}


@pytest.mark.parametrize(
    ("environment", "automaton", "steps", "mean_reward", "regret"),
    [
        (SLEEPING, L_RI, 500, (0.5047, 0.0003), (34.17, 0.12)),
        (SLEEPING, {"scheme": "l_rp", "a": 0.1, "b": 0.02}, 500, (0.4909, 0.0003), (41.02, 0.1)),
        (SLEEPING, {"scheme": "ucb1"}, 500, (0.5640, 0.0002), (4.46, 0.04)),
        (DELAYED, L_RI, 300, (0.6755, 0.0005), (37.35, 0.15)),
        (CONTEXTUAL, L_RI, 1000, (0.6203, 0.0002), (29.6, 0.2)),
        (WITH_FEATURES, A_RP, 1000, (0.5690, 0.0006), None),
    ],
)
def test_results_match_an_independent_simulation(
    environment, automaton, steps, mean_reward, regret
):
    row = compute_summary(environment, automaton, steps=steps, trials=2000, record=1)
    assert_near(row, "mean_reward", *mean_reward)
    if regret:
        assert_near(row, "regret", *regret)


@pytest.mark.parametrize("availability", [[0.3, 0.5, 0.7], [1e-6, 0, 3e-6], [0.2, 1, 0], 0.1])
def test_uniform_play_matches_an_enumeration_of_the_nonempty_masks(availability):
    means, masks = np.array([0.2, 0.9, 0.5]), np.array([*product([False, True], repeat=3)][1:])
    weights = np.where(masks, availability, 1 - np.array(availability)).prod(axis=1)
    values = [(means[mask].max(), means[mask].mean(), 1 / mask.sum()) for mask in masks]
    best, uniform, share = np.average(values, axis=0, weights=weights)
    environment = {"reward": means.tolist(), "availability": availability}
    row = compute_summary(environment, FROZEN, steps=20, trials=1000, engine="numpy")
    assert_near(row, "mean_reward", uniform, 1e-6)
    assert_near(row, "regret", 20 * (best - uniform), 1e-5)
    assert_near(row, "best_action_share", share, 1e-6)
    assert row["power"] == pytest.approx(0, abs=1e-12)


def test_contexts_are_drawn_by_frequency():
    frequency, means = np.array([1, 7, 0.5, 2, 2]), np.linspace(0, 1, 5)
    environment = {"kind": "contextual", "reward": np.c_[means, means**4].tolist()}
    row = compute_summary(
        environment | {"frequency": frequency.tolist()},
        FROZEN,
        steps=50,
        trials=999,
        engine="numpy",
    )
    assert_near(row, "mean_reward", np.average(means + means**4, weights=frequency) / 2)
    assert_near(row, "regret", 50 * np.average(means - means**4, weights=frequency) / 2)


@pytest.mark.parametrize("environment", [SLEEPING, CONTEXTUAL])
def test_the_default_table_has_whole_run_measures_and_uniform_play_loses(environment):
    document = make_config(environment, L_RI, steps=100, trials=50)
    document["automata"]["uniform"] = FROZEN
    lacli.run(document, "result")
    table = invoke_command("table", "result")
    assert "Regret" in table
    assert "Accuracy" not in table
    assert "Probability of the best action" not in table
    assert [line.count("*") for line in table.splitlines() if line.startswith("e ")] == [3, 0]


@pytest.mark.parametrize(
    "automaton",
    [L_RI, {"scheme": "sela", "window": 5, "resolution": 20, "alpha": 0.01, "s_max": 1}],
)
def test_one_context_is_a_table(automaton):
    means = [0.7, 0.4, 0.2]
    actual, expected = (
        compute_summary(environment, automaton, steps=40, trials=1000, engine="numpy")
        for environment in ({"kind": "contextual", "reward": [means]}, means)
    )
    assert_near(actual, "regret", expected["regret"], expected["regret_se"])


def test_the_cost_of_a_step_does_not_grow_with_the_contexts():
    def count_instructions(context_count):
        environment = {"kind": "contextual", "reward": [[0.6, 0.9]] * context_count}
        path = write_file("config.yaml", make_config(environment, L_RI, steps=10))
        ((_, job),) = plan_jobs(load_experiment(path))
        return job.program.cost._replace(start_operation_count=0)

    assert count_instructions(100) == count_instructions(2000)


def test_until_waits_for_every_context():
    # Each reward of action 1 halves the other's probability, so a copy needs four rewards.
    environment = {"kind": "contextual", "reward": [[1, 0], [1, 0]], "frequency": [1, 9]}
    automaton = {"scheme": "l_ri", "a": 0.5}
    row = compute_summary(environment, automaton, until=0.95, steps=999, trials=300)
    visit_count = sum(1 / p for p in (0.5, 0.75, 0.875, 0.9375))
    assert_near(row, "steps_to_converge", visit_count / 0.1)


def test_until_ignores_a_step_with_one_offered_action():
    row = compute_summary(SLEEPING, FROZEN, until=0.9, steps=30, trials=20, engine="numpy")
    assert row["converged"] == 0


@pytest.mark.parametrize("kind", ["table", "trace"])
def test_a_reward_is_learnt_after_exactly_the_delay(kind):
    write_file("rewards.csv", "1,0\n" * 8)
    environment = (
        {"kind": "trace", "file": "rewards.csv"} if kind == "trace" else {"reward": [1, 0]}
    )
    automaton = {"scheme": "l_rp", "a": 0.5, "b": 0.5}  # every update halves the second probability
    curves = run_experiment(
        environment | {"delay": [0, 3, 50]}, automaton, steps=8, trials=3
    ).curves
    update_counts = np.maximum(curves["step"] - curves["delay"], 0)
    np.testing.assert_allclose(curves["p_best"], 1 - 0.5 ** (update_counts + 1))


@pytest.mark.parametrize(
    ("environment", "automaton"), [(SLEEPING, EPSILON_GREEDY), (CONTEXTUAL, {"scheme": "thompson"})]
)
def test_a_cell_does_not_depend_on_the_other_delays_in_its_sweep(environment, automaton):
    def compute_regrets(**keys):
        result = run_experiment(environment | keys, automaton, steps=8, trials=5, engine="numpy")
        return result.summary["regret"].tolist()

    assert compute_regrets(delay=[0, 2, 5])[:2] == compute_regrets() + compute_regrets(delay=2)


@pytest.mark.parametrize(
    ("environment", "automaton"),
    [
        ({**SLEEPING, "delay": [0, 3], "switching": {"every": 7}}, L_RI),
        ({**CONTEXTUAL, "frequency": [1, 2], "delay": 2}, EPSILON_GREEDY),
        (CONTEXTUAL, {"scheme": "hdpa", "resolution": 10}),
        ({"reward": [[0.9, 0.2], [0.6, 0.5]], "delay": 2}, {"scheme": "mimo", "lambda": 0.1}),
    ],
)
def test_the_engines_agree(environment, automaton):
    assert_engines_agree(make_config(environment, automaton, steps=25, trials=9))


def test_a_changed_availability_does_not_reuse_saved_work(count_units_run):
    def count_units(**keys):
        lacli.run(make_config(SLEEPING | keys, L_RI, steps=5, trials=4), "out", engine="numpy")
        return count_units_run()

    assert [count_units(delay=1), count_units(delay=1)] == [1, 0]
    assert count_units(delay=1, availability=0.5) == 1


@pytest.mark.parametrize(
    ("environment", "automaton", "message"),
    [
        ({**SLEEPING, "availability": [0.5, 0.5]}, L_RI, "expected one number, or 4"),
        ({**SLEEPING, "availability": 0}, L_RI, "must be above 0"),
        ({**SLEEPING, "availability": 1e-12}, L_RI, "too small to draw"),
        ({**SLEEPING, "availability": 1.5}, L_RI, "availability"),
        ({**DELAYED, "delay": -1}, L_RI, "delay"),
        ({**DELAYED, "delay": 1.5}, L_RI, "delay"),
        ({"kind": "goore", "players": 3, "delay": 1}, L_RI, "delay"),
        ({**CONTEXTUAL, "frequency": [1, 2, 3]}, L_RI, "expected 2 entries"),
        ({**CONTEXTUAL, "frequency": [1, 0]}, L_RI, "frequency"),
        ({**CONTEXTUAL, "features": [[1, 0]]}, L_RI, "expected 2 rows"),
        (
            {**CONTEXTUAL, "reward": [[0.1, 0.2], [0.3]]},
            L_RI,
            "bad.yaml:7: environments.e.reward[2]",
        ),
        (SLEEPING, TSETLIN, "tsetlin cannot take the action mask of e: it"),
        (DELAYED, TSETLIN, "tsetlin cannot take the `delay` of e: it"),
        (CONTEXTUAL, A_RP, "a_rp needs `features`"),
    ],
)
def test_invalid_configs_are_refused(environment, automaton, message):
    assert message in capture_input_error(make_config(environment, automaton, steps=5))
