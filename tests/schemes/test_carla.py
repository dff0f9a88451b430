"""CARLA, against a step worked by hand, NumPy's median and theory."""

import math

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
from scipy import stats
from single_steps import assert_entries, create_scheme

from lacli import Automaton
from lacli.lanes import full

TWO_PEAKS = {"kind": "curve", "points": [[-4, 0], [-2, 0.6], [0, 0], [2, 1], [4, 0]]}
CARLA = {"scheme": "carla", "low": -4, "high": 4, "window": 20}


def learn_rewards(learner, action, *rewards):
    for reward in rewards:
        learner.update(full(0, action), full(0, reward))
    return learner.compute_density().data.ravel()


def test_one_step_by_hand(single_lane):
    carla = create_scheme("carla", 0, low=-1, high=3, window=5, g_w=0.05, g_h=2)
    assert learn_rewards(carla, 0.01, 9, 1, 1, 1) == pytest.approx(0.25)  # none exceeds the median
    density = learn_rewards(carla, 0.01, 3)  # β = (3 - 1) / (9 - 1)
    x, height, width = np.linspace(-0.99, 2.99, 200), 0.25 * 2 / 4, 0.05 * 4
    total = 1 + height * width * math.sqrt(2 * math.pi)
    expected = (0.25 + height * np.exp(-((x - 0.01) ** 2) / (2 * width**2))) / total
    assert density == pytest.approx(expected, rel=1e-6)
    assert_entries(carla.mean_action(), 0.01)


@pytest.mark.parametrize("window", [2, 5, 8])
def test_window_statistics_match_numpy(single_lane, window):
    recent = create_scheme("carla", 0, low=0, high=1, window=window).recent_rewards
    values = np.random.default_rng(1).integers(-4, 5, 40).astype(float)  # with many ties
    for stop, value in enumerate(values, 1):
        recent.add(full(0, value))
        assert_entries(recent.get_median(), np.median(values[:stop][-window:]))
        assert_entries(recent.get_maximum(), values[:stop][-window:].max())


def test_actions_follow_the_density():
    carla = Automaton("carla", low=0, high=10, window=2, g_w=0.05, g_h=10, seed=1)
    carla.learn(0, action=1)
    carla.learn(1, action=7)  # β = 1, so a normal density of this weight joins the uniform one
    weight = 10 * 0.05 * math.sqrt(2 * math.pi)
    samples = [carla.draw() for _ in range(5000)]
    fit = stats.kstest(
        samples, lambda x: (x / 10 + weight * stats.norm.cdf(x, 7, 0.5)) / (1 + weight)
    )
    assert fit.pvalue > 0.001


def test_the_higher_peak_is_found_and_uniform_play_loses():
    size = {"trials": 100, "steps": 1500, "record": 1, "engine": "compiled"}
    noisy = TWO_PEAKS | {"noise": {"variance": 0.01}}
    carla, uniform = (compute_summary(noisy, CARLA | {"g_h": g}, **size) for g in (0.3, 0))
    assert_near(uniform, "mean_reward", 0.4)
    assert_near(carla, "action", 2)
    assert carla["mean_reward"] > 0.7


def test_engines_agree_over_a_sweep():
    swept = CARLA | {"window": [2, 7], "g_w": [0.005, 1]}
    assert_engines_agree(make_config(TWO_PEAKS, swept, trials=5, steps=20))


def test_extreme_rewards_cause_no_nan():
    carla = Automaton(**CARLA, seed=1, engine="numpy")
    for reward in -1.7e308, -1.7e308, 1.7e308, 5e-324, 1.7e308:
        carla.learn(reward)
    assert '"nan"' not in carla.to_json()


def test_an_empty_range_is_rejected():
    message = capture_input_error(make_config(TWO_PEAKS, CARLA | {"high": -4}))
    assert "automata.a.high: high=-4 must exceed low=-4" in message


def test_the_density_is_recorded():
    result = run_experiment(TWO_PEAKS, CARLA, trials=20, steps=200, engine="compiled")
    steps, values = result.snapshots["step"], result.snapshots["value"]
    assert values[steps == 0] == pytest.approx(np.full(200, 1 / 8))
    final = values[steps == 200]
    assert final.mean() == pytest.approx(1 / 8) and final[140:160].min() > final[90:110].max()
