"""CUSUM-UCB and the priors of Thompson sampling, against steps worked by hand and theory."""

import math

import pytest
from helpers import (
    assert_engines_agree,
    assert_near,
    capture_input_error,
    compute_summary,
    make_config,
    run_experiment,
)
from scipy import integrate, stats
from single_steps import apply_steps, assert_entries, create_scheme, make_vector
from typical_schemes import make_automaton

from lacli import Automaton
from lacli.lanes import BOOL
from lacli.schemes import Observation

CUSUM_UCB = {"scheme": "cusum_ucb", "samples": 50, "epsilon": 0.2, "threshold": 5, "alpha": 0.02}


@pytest.mark.parametrize(
    ("sums", "rewards"), [("upper", (0.8, 0.5, 0.9)), ("lower", (0.2, 0.5, 0.1))]
)
def test_cusum_resets_one_action_by_hand(single_lane, sums, rewards):
    learner = create_scheme("cusum_ucb", samples=2, epsilon=0.1, threshold=0.35, alpha=0.3)
    apply_steps(learner, (1, 1), (2, 0), (0, 0), (0, 1))  # the baseline of action 0 is 0.5
    assert_entries(getattr(apply_steps(learner, (0, rewards[0])), f"{sums}_sums"), 0.2, 0, 0)
    assert_entries(getattr(apply_steps(learner, (0, rewards[1])), f"{sums}_sums"), 0.1, 0, 0)
    assert_entries(apply_steps(learner, (0, rewards[2])).counts, 0, 1, 1)  # the sum reached 0.4
    assert_entries(learner.compute_choice_probabilities(), 0.8, 0.1, 0.1)
    apply_steps(learner, (0, 0.3), (0, 0.3), (0, 0.3))
    assert_entries(learner.totals, 0.9, 1, 0)
    assert_entries(getattr(learner, f"{sums}_sums"), 0, 0, 0)


def test_cusum_detection_delay_matches_theory(single_lane):
    """Without noise, a shift of d is detected after ⌈threshold / (d - ε)⌉ rewards."""
    learner = create_scheme("cusum_ucb", samples=3, epsilon=0.1, threshold=2.2, alpha=0)
    delay = math.ceil(2.2 / (0.6 - 0.1))
    apply_steps(learner, *[(0, 0.9)] * 10, *[(0, 0.3)] * (delay - 1))
    assert_entries(learner.counts, 9 + delay, 0, 0)
    assert_entries(apply_steps(learner, (0, 0.3)).counts, 0, 0, 0)


def test_cusum_ucb_without_resets_is_ucb1():
    size = {"trials": 1000, "steps": 200, "engine": "compiled", "record": 1}
    ucb1, cusum = (
        compute_summary([0.8, 0.5, 0.3], automaton, **size)
        for automaton in ({"scheme": "ucb1"}, CUSUM_UCB | {"epsilon": 1, "alpha": 0})
    )
    assert_near(cusum, "regret", ucb1["regret"], ucb1["regret_se"])


def test_resets_reduce_the_regret_after_a_switch():
    phases = [{"reward": [0.9, 0.1, 0.5]}, {"reward": [0.1, 0.9, 0.5]}]
    environment = {"phases": phases, "switching": {"every": 2000}}
    swept = CUSUM_UCB | {"epsilon": [0.2, 1], "xi": 0.5}
    detecting, static = run_experiment(environment, swept, trials=50, steps=4000).records()
    assert detecting["regret"] < static["regret"] / 2


def compute_first_probability(first, second):
    """Return P(X > Y) for beta variates with the shapes `first` and `second`."""
    return integrate.quad(lambda u: stats.beta.cdf(stats.beta.ppf(u, *first), *second), 0, 1)[0]


@pytest.mark.parametrize(
    ("alpha", "beta"),
    [([3, 1], None), (None, [0.3, 2]), ([0.5, 0.2], 0.4), (0.001, [0.001, 0.002])],
)
def test_the_first_action_is_drawn_from_the_priors(alpha, beta):
    priors = {"prior_alpha": alpha, "prior_beta": beta}
    automaton = {"scheme": "thompson"} | {key: v for key, v in priors.items() if v is not None}
    curves = run_experiment([1, 0], automaton, trials=40000, steps=1, engine="numpy").curves
    a, b = (v if isinstance(v, list) else [v or 1] * 2 for v in (alpha, beta))
    if alpha == 0.001:  # As the shapes tend to 0, the log-odds become Laplace variates.
        expected = (1 / 2) * (2 / 3) + (1 / 2) * (1 / 3) * (2 / 3) + (1 / 2) * (2 / 3) * (1 / 2)
    else:
        expected = compute_first_probability(*zip(a, b, strict=True))
    assert_near(curves, "p_best", expected, index=0)


def test_a_reward_is_added_to_the_prior_and_saved():
    automaton = Automaton("thompson", 2, prior_alpha=[0.5, 2], prior_beta=0.5, seed=1)
    automaton.learn(1, action=0)
    automaton.learn(0, action=1)
    restored = Automaton.from_json(automaton.to_json())
    expected, count = compute_first_probability((1.5, 0.5), (2, 1.5)), 10000
    frequency = [restored.draw() for _ in range(count)].count(0) / count
    assert abs(frequency - expected) < 4 * math.sqrt(expected * (1 - expected) / count)


def test_engines_agree_with_priors():
    automaton = {
        "scheme": "d_thompson",
        "gamma": 0.9,
        "prior_alpha": [0.2, 1, 4],
        "prior_beta": 0.5,
    }
    assert_engines_agree(make_config([0.8, 0.5, 0.3], automaton, trials=9, steps=5))


@pytest.mark.parametrize(
    ("prior", "expected"), [([1, 2], "2 entries for 3 actions"), ([1, 0, 1], "out of range")]
)
def test_an_invalid_prior_is_rejected(prior, expected):
    automaton = {"scheme": "thompson", "prior_beta": prior}
    assert expected in capture_input_error(make_config([0.8, 0.5, 0.3], automaton))


@pytest.mark.parametrize("name", ["ucb1", "sw_ucb", "d_ucb", "cusum_ucb", "epsilon_greedy"])
def test_the_best_offered_action_leads(single_lane, name):
    values = {"window": 9, "gamma": 1, "samples": 9, "threshold": 1, "alpha": 0.2, "epsilon": 0.2}
    learner = create_scheme(name, **{k: v for k, v in values.items() if k in make_automaton(name)})
    apply_steps(learner, (0, 1), (1, 0.2), (2, 0.6))
    learner.set_observation(Observation(make_vector(False, True, True, dtype=BOOL)))
    p_min = 0.1 if name in ("cusum_ucb", "epsilon_greedy") else 0
    assert_entries(learner.compute_offered_probabilities(), 0, p_min, 1 - p_min)


def test_priors_apply_among_the_offered_actions():
    environment = {"reward": [1, 0, 0.5], "availability": [1, 1, 0]}
    automaton = {"scheme": "thompson", "prior_alpha": [0.5, 2, 100]}
    result = assert_engines_agree(make_config(environment, automaton, trials=4000, steps=1))
    assert_near(result.curves, "p_best", 0.5 / (0.5 + 2), index=0)


@pytest.mark.parametrize("name", ["ucb1", "sw_ucb", "d_ucb"])
def test_ucb_tries_random_actions_before_the_first_delayed_reward(name):
    environment = {"reward": [1, 0], "delay": 50}
    size = {"trials": 500, "steps": 40, "engine": "numpy", "keep_trials": True}
    regrets = run_experiment(environment, make_automaton(name), **size).trials["regret"]
    assert stats.kstest(regrets, stats.binom(40, 0.5).cdf).statistic < 0.2  # 0.5 for a fixed action
