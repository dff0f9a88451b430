"""The distance of a game from a Nash equilibrium."""

from lacli.environments import Setup
from lacli.lanes import Lanes, maximum
from lacli.measures import Measure, Player, register
from lacli.measures.base import MeasureBounds


@register("nash_gap")
class NashGap(Measure):
    """The player's gain from its best response to the others. It is 0 at an equilibrium."""

    label = "Nash gap"
    needs = ("rivals", "best_mean")
    better = "less"
    linear_in_policy = bounded_by_team_ranges = reads_means_in_value_only = True

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        return 0, setup.max_gap

    def value(self, player: Player) -> Lanes:
        # Rounding errors can make the difference negative.
        return maximum(player.best_mean - player.expected_reward, 0)
