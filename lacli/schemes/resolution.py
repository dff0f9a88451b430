"""Discretizes a probability vector by a `resolution` parameter."""

from lacli.components.parameters import Integer
from lacli.lanes import Lanes
from lacli.schemes.weighted import Discretized


class EvenlyDiscretized(Discretized):
    """A `Discretized` scheme whose probabilities are multiples of Δ = 1 / (r · resolution)."""

    resolution = Integer("initial slice count of each action", at_least=1, at_most=10**5)

    @property
    def total_slices(self) -> Lanes:
        return self.resolution * self.actions
