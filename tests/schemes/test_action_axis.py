"""An action mask applies to a plugin's vectors over the actions, and to no others."""

import numpy as np
import pytest
from helpers import assert_engines_agree, assert_near, compute_summary, make_config, run_experiment

from lacli import Automaton
from lacli.errors import LacliError
from lacli.schemes import (
    INT,
    Chooser,
    Integer,
    Scheme,
    Table,
    Vector,
    full,
    positions,
    rank,
    register,
    stack,
    where,
    zeros,
)

MASK = [1, 0, 1, 0]
VALUES = [0.1, 0.2, 0.3, 0.8]  # the mean is 0.35, and that of the offered elements is 0.2


def create_ramp(length):
    return where(positions(length) == 3, 0.8, 0.1 + 0.1 * positions(length))


def measure_step_size(compute_step_size):
    """Return the step size of one update of reward-inaction, under MASK."""

    @register("subject")
    class Subject(Scheme):
        window = Integer("window length", at_least=1)
        weights_ = Vector("a weight for each lag")
        priors = Vector("a prior for each action", for_each_action=True)
        sized_by = ("window",)

        def start(self):
            self.action_count = self.actions
            self.history, self.rows = Table(self.largest("window")), Table(2 * self.actions)
            self.history[3] = 1.4

        def update(self, action, reward):
            self.p += compute_step_size(self) * (self.one_hot(action) - self.p / self.p.sum())

    parameters = {"window": 4, "weights": VALUES, "priors": VALUES}
    automaton = Automaton("subject", 4, engine="numpy", **parameters)
    automaton.learn(1, 0, MASK)
    return automaton.probabilities[0] / 0.25 - 1


@pytest.mark.parametrize(
    "compute_mean",
    [
        lambda self: stack(VALUES).mean(),
        lambda self: np.sum(create_ramp(4)) / 4,
        lambda self: create_ramp(self.largest("window")).cumsum()[-1] / 4,
        lambda self: self.weights_.mean(),
        lambda self: self.history.vector().mean(),
        lambda self: self.history[positions(4)].max() / 4,
        lambda self: self.priors[positions(4)].mean(),
        lambda self: 0.35 * rank(self.weights_)[3] / 3,
        lambda self: 0.35 * self.rng.choice(stack([0, 1.0, 0, 0, 0])),
    ],
)
def test_an_unrelated_vector_is_not_masked(compute_mean):
    assert measure_step_size(compute_mean) == pytest.approx(0.35)


@pytest.mark.parametrize(
    "compute_mean",
    [
        lambda self: self.priors.mean(),
        lambda self: create_ramp(self.actions).mean(),
        lambda self: create_ramp(len(self.p)).mean(),
        lambda self: stack([self.priors[n] for n in range(self.actions)]).mean(),
        lambda self: (self.rows[positions(self.action_count)] + 0.1).sum(),
        lambda self: (stack(VALUES) * self.p).sum(),
        lambda self: self.priors.mean() * self.weights_.mean() / 0.35,
    ],
)
def test_a_vector_over_the_actions_is_masked(compute_mean):
    assert measure_step_size(compute_mean) == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("compute_mean", "cause"),
    [
        (lambda self: (self.weights_ * self.p).sum() * self.weights_.max(), "fixed length of 4"),
        (lambda self: sum(v.mean() for v in (self.p, self.weights_)), "in another iteration"),
        (lambda self: self.p.max() if len(self.p) == 4 else 0, "does not run with 8 actions"),
        (lambda self: {4: 0.1}[len(self.p)], "fails with 8 actions"),
    ],
)
def test_an_ambiguous_vector_is_refused(compute_mean, cause):
    with pytest.raises(LacliError, match=cause):
        measure_step_size(compute_mean)


@pytest.mark.parametrize("row_count", [1, 2])
def test_a_vector_of_fixed_length_that_the_action_indexes_is_refused(row_count):
    @register("subject")
    class Subject(Scheme):
        def start(self):
            self.totals = zeros(4) if row_count == 1 else Table(8)

        def update(self, action, reward):
            offset = 0 if row_count == 1 else 4 * (self.step > 0).astype(INT)
            self.totals[offset + action] += reward
            baseline = self.totals[offset + positions(4)].mean()
            self.p += 0.1 * (reward > baseline) * (self.one_hot(action) - self.p)

    with pytest.raises(LacliError, match=r"test_action_axis\.py.*fixed length of 4"):
        Automaton("subject", 4, engine="numpy").learn(1, 0, MASK)


def test_a_chooser_reduces_all_of_a_feature_vector():
    @register("subject")
    class Subject(Chooser):
        reads_features = True

        def update(self, action, reward):
            pass

        def choose_again(self):
            target = self.get_features().sum()
            self.action = self.rng.argmin(abs(positions(self.actions) - target))

    automaton = Automaton("subject", 4, engine="numpy")
    automaton.choose(MASK, features=[0, 0, 0, 0])
    automaton.learn(0)
    assert automaton.choose(MASK, features=[0, 2, 0, 1]) == 2


def test_a_window_as_long_as_the_actions_gives_the_result_of_scalar_state():
    class Baseline(Scheme):
        def start(self):
            self.window, self.index = zeros(4), zeros(dtype=INT)

        def update(self, action, reward):
            self.window[self.index] = reward
            self.index = (self.index + 1) % 4
            p = self.p + 0.1 * reward * (1.25 - self.compute_mean()) * self.one_hot(action)
            self.p = p / p.sum()

    @register("reduced")
    class Reduced(Baseline):
        def compute_mean(self):
            return self.window.mean()

    @register("unrolled")
    class Unrolled(Baseline):
        def compute_mean(self):
            return sum(self.window) / 4

    environment = {"reward": [0.8, 0.6, 0.4, 0.2], "availability": 0.6}
    sizes = {"steps": 20, "trials": 8}
    result = assert_engines_agree(make_config(environment, {"scheme": "reduced"}, **sizes))
    expected = run_experiment(environment, {"scheme": "unrolled"}, engine="numpy", **sizes)
    assert result.summary["regret"] == expected.summary["regret"]


@pytest.mark.parametrize(
    "environment",
    [{"reward": [1, 0, 0]}, {"reward": [1, 0, 0], "availability": [1, 1, 0.5]}],
)
def test_an_exact_policy_is_reported_before_the_first_delayed_reward(environment):
    @register("subject")
    class Subject(Chooser):
        def update(self, action, reward):
            self.choose_again()

        def choose_again(self):
            self.action = full(0, self.rng.chance(0.1), INT)

        def compute_choice_probabilities(self):
            return 0.9 * self.one_hot(0) + 0.1 * self.one_hot(1)

    environment |= {"delay": 20}
    row = compute_summary(environment, {"scheme": "subject"}, engine="numpy", steps=5, trials=400)
    first_reward = 5 / 12 if "availability" in environment else 1 / 3
    assert row["p_best"] == pytest.approx(0.9)
    assert_near(row, "mean_reward", (first_reward + 4 * 0.9) / 5)
    assert_near(row, "regret", 1 - first_reward + 4 * 0.1)
