"""Measures of the policy that do not depend on the rewards."""

import math

from lacli.environments import Setup
from lacli.lanes import Lanes, log, maximum, where
from lacli.measures import Measure, Player, register
from lacli.measures.base import MeasureBounds


@register("p")
class Probabilities(Measure):
    """The probability of each action, in the columns p[1], p[2]… or p[name]."""

    label = "Probability"
    needs = ("probabilities",)
    low, high = 0, 1
    for_each_action = True
    linear_in_policy = linear_in_means = True

    def value(self, player: Player) -> Lanes:
        return player.probabilities()


@register("entropy")
class Entropy(Measure):
    """The entropy of the probability vector, in bits: 0 when one action has probability 1."""

    label = "Entropy, in bits"
    needs = ("probabilities",)
    linear_in_means = requires_exact_policy = True

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        return 0, math.log2(setup.actions[player])

    def value(self, player: Player) -> Lanes:
        p = player.probabilities()
        return maximum(where(p > 0, p * log(p), 0).sum() * (-1 / math.log(2)), 0)


@register("action")
class MeanAction(Measure):
    """A continuous automaton's estimate of the optimal action: its mean, or `carla`'s mode."""

    label = "Central action"
    needs = ("mean_action",)
    linear_in_policy = linear_in_means = True

    def value(self, player: Player) -> Lanes:
        return player.mean_action()
