"""The number of changes of action."""

from lacli.lanes import INT, Lanes, full, zeros
from lacli.measures import Measure, Player, register


@register("changes")
class Changes(Measure):
    """The number of steps whose action differed from that of the previous step.

    If a scheme draws an action for each teacher, the last teacher's action counts.
    """

    label = "Changes of action"
    needs = ("probabilities",)
    low, high = 0, 1
    better = "less"
    kind = "total"
    linear_in_policy = linear_in_means = True

    def start(self, player: Player) -> None:
        self.count, self.previous_action = zeros(), full(0, -1, INT)

    def update(self, player: Player, action: Lanes, reward: Lanes) -> None:
        # In a sequential network, a player's first action may come at any step.
        self.count += (action != self.previous_action) & (self.previous_action >= 0)
        self.previous_action = action

    def value(self, player: Player) -> Lanes:
        return self.count
