"""The view of all the players of a trial that a system measure receives."""

from collections.abc import Callable, Mapping
from typing import Any

from lacli.components.component import Component
from lacli.environments.base import Environment
from lacli.environments.games import to_vector
from lacli.errors import RuleError
from lacli.lanes import REAL, Lanes, Operand, zeros
from lacli.lanes.state import Variable
from lacli.lanes.values import as_lanes
from lacli.measures.player import Player, TrialView

# It calls a function for each player, and returns the results as a list or as a vector.
type PlayerMapper = Callable[[Callable[[Player], Any]], Any]


class System(TrialView):
    """A read-only view of the environment and all `player_count` players at one step."""

    def __init__(
        self, environment: Environment, measures: Mapping[str, Component], mapper: PlayerMapper
    ) -> None:
        super().__init__(environment, measures)
        self.player_count: int = getattr(environment, "players", len(environment.signature.actions))
        self._mapper = mapper

    def map_players(self, function: Callable[[Player], Operand]) -> Lanes:
        """Return a vector of the number that `function` returns for each player."""
        return to_vector(self._mapper(function))

    def average_players(self, function: Callable[[Player], Operand]) -> Lanes:
        """Return the mean of the number or the vector that `function` returns for each player."""
        lengths: set[int] = set()
        # The compiler eliminates this pass, which only finds the length.
        self._mapper(lambda player: lengths.add(as_lanes(function(player)).length))
        if len(lengths) > 1:
            raise RuleError(f"average_players got vectors of different lengths: {sorted(lengths)}")
        total = Variable(zeros(max(lengths, default=0)))

        def add_player(player: Player) -> None:
            total.value = total.value + as_lanes(function(player), REAL)

        self._mapper(add_player)
        return total.value / self.player_count
