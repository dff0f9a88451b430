"""Measures of how often the automaton selects a best action."""

from lacli.environments import Setup
from lacli.lanes import Lanes, where, zeros
from lacli.measures import Measure, Player, register
from lacli.measures.base import MeasureBounds


class BestActionMeasure(Measure):
    needs = ("means",)
    better = "more"

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        return 0 if setup.max_gap else 1, 1


@register("p_best")
class ProbabilityOfBest(BestActionMeasure):
    """The probability of the best action, or their sum if several tie."""

    label = "Probability of the best action"
    reads_means_in_value_only = True
    linear_in_policy = True

    def value(self, player: Player) -> Lanes:
        return player.p_best()


@register("best_action_share")
class BestActionShare(BestActionMeasure):
    """The expected share of the steps so far on a best action: the average of `p_best`."""

    label = "Share of steps on a best action"
    kind = "average"
    linear_in_policy = True

    def start(self, player: Player) -> None:
        self.total = zeros()

    def update(self, player: Player, action: Lanes, reward: Lanes) -> None:
        self.total += player.p_best()

    def value(self, player: Player) -> Lanes:
        return where(player.step > 0, player.per_step(self.total), player.p_best())


@register("accuracy")
class Accuracy(BestActionMeasure):
    """The share of trials whose most probable action, or the scheme's pick, is a best one."""

    label = "Accuracy"
    reads_means_in_value_only = True
    kind = "share"
    in_curves = False

    def value(self, player: Player) -> Lanes:
        return player.accuracy()
