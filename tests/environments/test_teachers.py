"""Teacher tables: response models, weights and switching rules."""

import numpy as np
import pytest
from helpers import FROZEN, L_RI, MEANS, assert_near, compute_summary, make_config, run_experiment
from scipy import stats

import lacli
from lacli.schemes import Chooser, Scheme, register, where


@pytest.fixture(autouse=True)
def register_test_schemes(isolated_directory_and_registry):
    @register("first")
    class AlwaysFirst(Chooser):
        def start(self):
            self.action = 0

        def update(self, action, reward):
            pass

    @register("echo")
    class Echo(Scheme):
        """Takes action 0, and then stores the reward as `p[0]`."""

        def start(self):
            self.p = self.one_hot(0) * 1.0

        def update(self, action, reward):
            self.p = where(self.one_hot(0), reward, 1 - reward)


def sample_responses(environment):
    return run_experiment(
        environment, {"scheme": "echo"}, trials=40_000, steps=1, keep_trials=True
    ).trials["p_best"]


def run_first_action(environment, **options):
    """Return the curves of a scheme that always takes action 0."""
    return run_experiment(environment, {"scheme": "first"}, **options).curves


@pytest.mark.parametrize(
    ("noise", "cut"), [({"cut": 0.1}, 0.1), ({"cut": "widest"}, 0.3), ({"cut": 0.3}, 0.3)]
)
@pytest.mark.parametrize("variance", [0.01, 0.25, 100])
def test_cut_noise_is_a_truncated_gaussian(noise, cut, variance):
    values = sample_responses({"reward": [0.7, 0.4], "noise": {"variance": variance, **noise}})
    sigma = np.sqrt(variance)
    assert (
        stats.kstest(values, stats.truncnorm(-cut / sigma, cut / sigma, 0.7, sigma).cdf).pvalue
        > 1e-4
    )
    assert abs(values - 0.7).max() < cut + 1e-6


def test_clipped_noise_has_point_masses_at_the_bounds():
    values = sample_responses({"reward": [0.7, 0.4], "noise": {"variance": 0.25, "cut": "clip"}})
    for end, probability in (0, stats.norm.cdf(-1.4)), (1, stats.norm.sf(0.6)):
        assert stats.binomtest(int((values == end).sum()), len(values), probability).pvalue > 1e-4


def test_zero_variance_or_zero_cut_gives_no_noise():
    assert set(sample_responses({"reward": [0.7, 0.4], "noise": {"variance": 0}})) == {0.7}
    assert set(
        sample_responses({"reward": [1, 0.4], "noise": {"variance": 0.3, "cut": "widest"}})
    ) == {1}


def test_q_model_responses_follow_their_row():
    rows = [[0.2, 0, 0.3, 0.5], [1, 0, 0, 0]]
    values = sample_responses({"responses": [0, 0.1, 0.5, 1], "probabilities": rows})
    levels, counts = np.unique(values, return_counts=True)
    assert levels.tolist() == [0, 0.5, 1]
    assert stats.chisquare(counts, len(values) * np.array([0.2, 0.3, 0.5])).pvalue > 1e-4


def test_teacher_responses_are_independent_and_weighted():
    values = sample_responses({"reward": [[0.9, 0], [0.5, 0]], "weights": [3, 1]})
    levels, counts = np.unique(values, return_counts=True)
    assert levels.tolist() == [0, 0.25, 0.75, 1]
    assert stats.chisquare(counts, len(values) * np.array([0.05, 0.05, 0.45, 0.45])).pvalue > 1e-4


def test_a_switch_rotates_the_means_by_one_index_after_the_update():
    curves = run_first_action({"reward": MEANS, "switching": {"every": 2}}, trials=1, steps=10)
    assert curves["expected_reward"].tolist() == [*np.repeat([0.7, 0.3, 0.35, 0.4, 0.45], 2), 0.7]


def test_the_summary_worked_by_hand_for_fixed_times_and_phases():
    phases = [{"reward": [0.8, 0.2]}, {"penalty": [0.9, 0.5]}]
    result = run_experiment(
        {"phases": phases, "switching": {"at": [1, 3]}}, {"scheme": "first"}, trials=2, steps=4
    )
    assert result.curves["p_best"].tolist() == [1, 0, 0, 1, 1]
    assert result.curves["regret"].tolist() == pytest.approx([0, 0, 0.4, 0.8, 0.8])
    (row,) = result.records()
    assert (row["mean_reward"], row["power"], row["accuracy"]) == pytest.approx((0.45, 0.05, 1))


def test_switching_by_probability():
    curves = run_first_action(
        {"reward": [0.9, 0.1], "switching": {"probability": 0.1}}, trials=50_000, steps=5
    )
    for step in range(6):
        assert_near(curves, "p_best", (1 + 0.8**step) / 2, index=step)


@pytest.mark.parametrize(
    "tables", [{"reward": [0.9, 0.1, 0.2]}, {"phases": [{"reward": r} for r in np.eye(3)]}]
)
def test_switching_by_matrix(tables):
    matrix = np.array([[0.7, 0.3, 0], [0, 0.5, 0.5], [0.6, 0.1, 0.3]])
    curves = run_first_action({**tables, "switching": {"matrix": matrix}}, trials=50_000, steps=5)
    for step in range(6):
        assert_near(curves, "p_best", np.linalg.matrix_power(matrix, step)[0, 0], index=step)


def test_switches_are_independent_of_the_automaton():
    environment = {
        "phases": [{"reward": [1, 1]}, {"reward": [0, 0]}],
        "switching": {"probability": 0.2},
    }
    document = make_config(environment, L_RI, trials=20, steps=50)
    document["automata"] |= {"b": {"scheme": "thompson"}, "c": {"scheme": "krylov", "depth": 2}}
    rewards = lacli.run(document, keep_trials=True).trials["mean_reward"].reshape(3, -1)
    assert np.ptp(rewards, axis=0).max() < 1e-12 < np.ptp(rewards[0])


def test_actions_that_tie_within_rounding_error_are_all_best():
    row = compute_summary([[0.1, 0.3, 0.1], [0.2, 0.0, 0.1]], FROZEN, trials=2, steps=1)
    assert (row["p_best"], row["accuracy"], row["best_action"]) == (
        pytest.approx(2 / 3),
        pytest.approx(2 / 3),
        "1 | 2",
    )


@pytest.mark.parametrize("noise", [{"cut": "widest"}, {"cut": 0.2}, {"cut": "clip"}])
def test_environment_sweeps_match_separate_runs(noise):
    def compute_rows(variance, every):
        environment = {
            "reward": MEANS,
            "noise": {"variance": variance, **noise},
            "switching": {"every": every},
        }
        return run_experiment(environment, L_RI, trials=9, steps=20).records()

    assert compute_rows([0.01, 0.3], [4, 9]) == [
        *(compute_rows(v, e)[0] for v in (0.01, 0.3) for e in (4, 9))
    ]
