"""Regret, and the averages over a trial that derive from it."""

import numpy as np

from lacli.environments import Setup
from lacli.lanes import Lanes, zeros
from lacli.measures import Measure, Player, register
from lacli.measures.base import MeasureBounds


@register("regret")
class Regret(Measure):
    """The sum, over the steps so far, of the best mean minus the expected reward."""

    label = "Regret"
    needs = ("best_mean",)
    better = "less"
    kind = "total"
    of_averages = linear_in_policy = bounded_by_team_ranges = True

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        return 0, setup.max_gap

    def start(self, player: Player) -> None:
        self.total = zeros()

    def update(self, player: Player, action: Lanes, reward: Lanes) -> None:
        self.total += player.best_mean - player.estimate_reward()

    def value(self, player: Player) -> Lanes:
        return self.total


@register("external_regret")
class ExternalRegret(Measure):
    """The total mean reward of the best fixed action in hindsight, minus the expected total.

    It is negative if the automaton has earned more than every fixed action.
    """

    label = "Regret against the best fixed action"
    needs = ("means",)
    better = "less"
    kind = "total"
    linear_in_policy = True

    @classmethod
    def applies(cls, setup: Setup) -> bool:
        """With an action mask, a fixed action is not always available."""
        return super().applies(setup) and not setup.observation_space.has_action_mask

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        if setup.is_replay and (bounds := setup.row_bounds):
            # The lower bound is attained by selecting the maximum of every row.
            rows = bounds.rows
            totals = (rows[:, rows.sum(axis=0).argmax()] - bounds.highs).cumsum()
            return float((totals / np.arange(1, len(rows) + 1)).min()), setup.max_gap
        is_best_action_fixed = setup.stationary and not setup.component_class.is_game
        return 0 if is_best_action_fixed else -setup.max_gap, setup.max_gap

    def start(self, player: Player) -> None:
        self.action_regrets = zeros(player.actions)

    def update(self, player: Player, action: Lanes, reward: Lanes) -> None:
        self.action_regrets += player.means() - player.estimate_reward()

    def value(self, player: Player) -> Lanes:
        return self.action_regrets.max()


class StepAverage(Measure):
    """Averages one of the environment's values over the steps, with no sum if it is constant."""

    better = "more"
    kind = "average"
    in_curves = False
    of_averages = linear_in_policy = linear_in_means = True

    def start(self, player: Player) -> None:
        self.total = zeros()
        self.is_steady = player.environment.signature.is_steady

    def accumulate(self, value: Lanes) -> None:
        if not self.is_steady:
            self.total += value

    def compute_average(self, player: Player, current_value: Lanes) -> Lanes:
        return current_value if self.is_steady else player.per_step(self.total)


@register("mean_reward")
class MeanReward(StepAverage):
    """The expected reward, averaged over the steps.

    If the environment does not define its means, it is the average of the received rewards.
    """

    label = "Mean reward"
    bounded_by_team_ranges = True

    @classmethod
    def uses_received_rewards(cls, setup: Setup) -> bool:
        return "expected_reward" not in setup.component_class.get_capabilities()

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        return setup.mean_range

    def update(self, player: Player, action: Lanes, reward: Lanes) -> None:
        if player.has_measure("regret"):
            self.accumulate(player.best_mean)
        else:
            has_means = player.has_capability("expected_reward")
            self.total += player.estimate_reward() if has_means else reward

    def value(self, player: Player) -> Lanes:
        if not player.has_measure("regret"):
            return player.per_step(self.total)
        # Deriving it from the regret saves a running sum in a steady environment.
        mean_regret = player.per_step(player.measure("regret").total)
        return self.compute_average(player, player.best_mean) - mean_regret


@register("power")
class Power(StepAverage):
    """The mean reward, minus that of a uniformly random action at each step."""

    label = "Power"
    needs = ("means",)

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        if (bounds := setup.row_bounds) is None:
            max_power = setup.max_gap * (1 - 1 / setup.actions[player])
            return -max_power, max_power
        uniform_means = bounds.rows.mean(axis=1)
        low, high = bounds.lows - uniform_means, bounds.highs - uniform_means
        return float(low.min()), float(high.max())

    def update(self, player: Player, action: Lanes, reward: Lanes) -> None:
        self.accumulate(player.uniform_mean)

    def value(self, player: Player) -> Lanes:
        mean_reward: Lanes = player.measure("mean_reward").value(player)
        return mean_reward - self.compute_average(player, player.uniform_mean)
