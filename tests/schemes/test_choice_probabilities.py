"""A Chooser is measured on the probabilities of its choice, where they have a closed form."""

from contextlib import nullcontext

import numpy as np
import pytest
from helpers import (
    FROZEN,
    assert_engines_agree,
    assert_near,
    compute_summary,
    make_config,
    run_experiment,
)
from typical_schemes import SCHEMES, make_automaton

from lacli import LacliError
from lacli.lanes import positions
from lacli.measures import Measure
from lacli.schemes import Chooser, log, maximum, register, sqrt, where, zeros

CHOOSERS = {name for name, scheme in SCHEMES.items() if issubclass(scheme, Chooser)}
SAMPLED = {"thompson", "d_thompson", "pfla"}
UNIFORM = {"scheme": "epsilon_greedy", "epsilon": 1}
TEAM = {"kind": "goore", "players": 3, "reward": [0.2, 0.4, 0.9, 0.3]}


def test_only_schemes_without_a_closed_form_are_sampled():
    assert {name for name, scheme in SCHEMES.items() if not scheme.has_exact_policy} == SAMPLED


def test_two_uniform_schemes_have_equal_scores():
    pennies = {"kind": "game", "payoffs": [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]}
    for environment in pennies, [0.8, 0.5, 0.3], TEAM:
        size = {"trials": 8, "steps": 20, "measures": ["entropy"], "engine": "numpy"}
        greedy, linear = (
            run_experiment(environment, each, **size).summary for each in (UNIFORM, FROZEN)
        )
        for column in {"nash_gap", "p_best", "accuracy", "entropy"} & greedy.keys():
            assert greedy[column] == pytest.approx(linear[column], abs=1e-12, nan_ok=True)


def test_regret_of_uniform_play_is_unbiased():
    size = {"trials": 2000, "steps": 10, "measures": ["external_regret"], "engine": "numpy"}
    result = run_experiment([0.8, 0.5, 0.2], UNIFORM, **size)
    (row,) = result.records()
    for column, expected in {"regret": 3, "external_regret": 3, "mean_reward": 0.5}.items():
        assert_near(row, column, expected)
    assert result.curves["expected_reward"] == pytest.approx(0.5)


def test_epsilon_greedy_by_hand():
    greedy = {"scheme": "epsilon_greedy", "epsilon": 0.3}
    result = run_experiment([1, 0, 0], greedy, trials=20, steps=60, engine="numpy")
    assert result.curves["p_best"][[0, -1]] == pytest.approx([1 / 3, 0.8])
    assert result.summary["accuracy"] == 1


@pytest.mark.parametrize("name", ["ucb1", "sw_ucb", "d_ucb", "kl_ucb", "sw_kl_ucb"])
def test_untried_actions_are_equally_probable(name):
    size = {"trials": 1, "steps": 3, "measures": ["entropy"], "engine": "numpy"}
    entropy = run_experiment([0.8, 0.5, 0.3, 0.1], make_automaton(name), **size).curves["entropy"]
    assert entropy == pytest.approx(np.log2([4, 3, 2, 1]))


@pytest.mark.parametrize("pair_count", [2, 17])
def test_ucb1_has_the_ties_of_its_formula(pair_count):
    @register("deviation")
    class Deviation(Measure):
        """The total absolute difference from the probabilities of the uncached formula."""

        def start(self, player):
            self.total = zeros()

        def update(self, player, action, reward):
            rate = 1 / player.learner.counts
            bounds = player.learner.totals * rate + sqrt(2 * log(maximum(player.step, 1)) * rate)
            bounds = where(rate == np.inf, np.inf, bounds)
            leaders = bounds == bounds.max()
            self.total += abs(player.probabilities() - leaders / leaders.sum()).sum()

        def value(self, player):
            return self.total

    # Rewards that differ by rounding error only are resolved by the uncached formula.
    for means in [0.5, 0.5] * pair_count, [0.3, 0.3 + 1e-13] * pair_count:
        environment = {"reward": means} | ({"noise": {"variance": 0}} if means[0] < 0.5 else {})
        size = {"trials": 8, "steps": 40, "measures": ["deviation"], "engine": "numpy"}
        assert compute_summary(environment, {"scheme": "ucb1"}, **size)["deviation"] == 0


@pytest.mark.parametrize("name", sorted(CHOOSERS - SAMPLED))
def test_probabilities_predict_the_actions(name):
    @register("residual")
    class Residual(Measure):
        """The total of p[action] - Σ p², whose mean is 0 if `action` is drawn from p."""

        def start(self, player):
            self.total = zeros()

        def update(self, player, action, reward):
            p = player.probabilities()
            self.total += p[action] - (p * p).sum()

        def value(self, player):
            return self.total

    row = compute_summary(
        [0.6, 0.5, 0.5, 0.2], make_automaton(name), trials=2000, steps=15, measures=["residual"]
    )
    assert_near(row, "residual", 0)


def test_a_random_first_action_follows_start():
    tsetlin = make_automaton("tsetlin") | {"start": [0.7, 0.3]}
    curves = run_experiment([1, 0], tsetlin, trials=1, steps=1, engine="numpy").curves
    assert curves["p_best"] == pytest.approx([0.7, 1])


def test_the_engines_agree_on_ties_in_a_team():
    assert_engines_agree(make_config(TEAM, make_automaton("ucb1"), trials=9, steps=9))


class Biased(Chooser):
    def update(self, action, reward):
        self.action = self.rng.chance(0.25)

    def compute_choice_probabilities(self):
        return 0.25 + 0.5 * self.one_hot(0)


def test_plugin_can_define_its_probabilities():
    register("biased")(Biased)
    curves = run_experiment([1, 0], {"scheme": "biased"}, trials=1, steps=2).curves
    assert curves["p_best"].tolist() == [0.5, 0.75, 0.75]

    @register("cycle")
    class Cycle(Chooser):
        has_exact_policy = True

        def start(self):
            self.action = 1

        def update(self, action, reward):
            self.action = 1 - action

    curves = run_experiment([1, 0], {"scheme": "cycle"}, steps=2).curves
    assert curves["p_best"].tolist() == [0, 1, 0]


def test_a_changed_rule_does_not_inherit_a_formula():
    class Changed(Biased):
        def update(self, action, reward):
            self.action = self.rng.chance(0.9)

    assert Biased.has_exact_policy and not Changed.has_exact_policy


@pytest.mark.parametrize("entries", [(0.5, 0.6), (1.0, 0.0), (1.5, -0.5)])
def test_invalid_probabilities_are_reported(entries):
    @register("wrong")
    class Wrong(Biased):
        def compute_choice_probabilities(self):
            return self.one_hot(0) * entries[0] + self.one_hot(1) * entries[1]

    with pytest.raises(LacliError, match="wrong returned values from compute_choice_prob"):
        run_experiment([1, 0], {"scheme": "wrong"}, steps=5, engine="numpy")


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
@pytest.mark.parametrize(
    ("leader_count", "inside", "outside", "is_valid"),
    [
        (2, 0.25, 0.5, True),
        (3, 1 / 3, float("inf"), True),  # no action has the second value
        (2, 0.25, 0.5 + 2e-7, False),
        (2, 0.25, 0.5 - 2e-7, False),
        (2, 0.75, -0.5, False),
    ],
)
def test_probabilities_with_two_values_are_checked(leader_count, inside, outside, is_valid, engine):
    @register("tied")
    class Tied(Biased):
        def compute_choice_probabilities(self):
            return where(positions(3) < leader_count, inside, outside)

    error = pytest.raises(LacliError, match="tied returned values from compute_choice_prob")
    with nullcontext() if is_valid else error:
        run_experiment([1, 0, 0], {"scheme": "tied"}, steps=5, engine=engine)


def test_a_plugin_that_defines_can_lock_on_runs():
    @register("old")
    class Old(Biased):
        @classmethod
        def can_lock_on(cls, values):
            return False

    assert compute_summary([1, 0], {"scheme": "old"}, steps=2)["p_best"] == 0.75
