"""What an environment declares about its rewards. It affects results' metadata, and no trial."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lacli.components.graph_data import GraphData
from lacli.errors import RuleError

FloatArray = NDArray[np.floating[Any]]

_VALUES_PER_CHUNK = 2**16  # fits in a processor's cache


class RowBounds(NamedTuple):
    """The minimum and the maximum of each of `rows`."""

    rows: FloatArray
    lows: FloatArray
    highs: FloatArray


def _compute_row_bounds(rows: FloatArray) -> RowBounds:
    """Transpose each chunk, because NumPy reduces a short last axis several times more slowly."""
    lows, highs = np.empty((2, len(rows)))
    chunk_size = max(_VALUES_PER_CHUNK // rows.shape[1], 1)
    for start in range(0, len(rows), chunk_size):
        chunk = slice(start, start + chunk_size)
        columns = np.ascontiguousarray(rows[chunk].T)
        lows[chunk], highs[chunk] = columns.min(axis=0), columns.max(axis=0)
    return RowBounds(rows, lows, highs)


@dataclass(eq=False, kw_only=True)
class EnvironmentMetadata:
    """Optional declarations that select default measures, and narrow intervals and figures."""

    reward_range: tuple[float, float] = (0, 1)
    possible_means: FloatArray | None = None  # every row of means that a player can encounter
    known_mean_range: tuple[float, float] | None = None  # if the rows are too many to list
    declared_max_gap: float | None = (
        None  # likewise, the maximum difference between two actions' means
    )
    team_mean_range: tuple[float, float] | None = None  # of the average over a team's players
    team_gap: float | None = None  # the maximum of the players' regret, averaged over a team
    stationary: bool = False  # the means, or a game's payoffs, never change in a trial
    is_oblivious: bool = False  # the means change independently of the automaton's actions
    is_replay: bool = False  # the means are one step's recorded rewards, and so may be noise
    # After the cut, by swept variance, phase and action. It is a weighted mean over the teachers.
    noise_variances: FloatArray | None = None
    switch_times: list[int] = field(default_factory=list)
    switch_every: str | None = None  # the name of the setting that holds the switching period
    payoffs: FloatArray | None = None  # of a game, by player and each player's action
    graph: GraphData | None = None  # drawn in figures; by default the first `Graph` parameter
    marked_nodes: dict[str, int] = field(default_factory=dict)  # by label; default: `GraphNode`s
    marked_edges: list[int] = field(default_factory=list)  # the edges of the best path
    _row_bounds: RowBounds | None = field(default=None, repr=False)

    @property
    def row_bounds(self) -> RowBounds | None:
        """The bounds of `possible_means`. They are cached, as a trace may have millions of rows."""
        if self.possible_means is None:
            return None
        if self._row_bounds is None or self._row_bounds.rows is not self.possible_means:
            self._row_bounds = _compute_row_bounds(self.possible_means)
        return self._row_bounds

    @property
    def is_changing(self) -> bool:
        """Whether the means may change in a trial, other than through a game's other players."""
        return not self.stationary and self.payoffs is None

    @property
    def fixed_means(self) -> FloatArray | None:
        """The means, if they are declared and are equal at every step of every trial."""
        rows = self.possible_means
        return rows[0] if self.stationary and rows is not None and len(rows) == 1 else None

    @property
    def mean_range(self) -> tuple[float, float]:
        if (bounds := self.row_bounds) is None:
            return self.known_mean_range or self.reward_range
        return float(bounds.lows.min()), float(bounds.highs.max())

    @property
    def max_gap(self) -> float:
        """The maximum difference between the best mean and another action's."""
        if self.payoffs is not None:
            # NumPy reduces a table of many short axes slowly, so each is flattened first.
            rows = (t.swapaxes(0, n).reshape(t.shape[n], -1) for n, t in enumerate(self.payoffs))
            return max(float(np.ptp(each, axis=0).max()) for each in rows)
        if (bounds := self.row_bounds) is None:
            low, high = self.mean_range
            return high - low if self.declared_max_gap is None else self.declared_max_gap
        return float((bounds.highs - bounds.lows).max())

    def validate_ranges(self) -> None:
        """Check the ranges that `prepare` may declare, and convert their limits to floats."""
        for name in "known_mean_range", "team_mean_range":
            if (limits := getattr(self, name)) is None:
                continue
            min_reward, max_reward = self.reward_range
            if np.shape(limits) != (2,) or not limits[0] <= limits[1]:
                raise RuleError(f"setup.{name} must be (low, high) with low <= high, not {limits}")
            low, high = (float(min(max(limit, min_reward), max_reward)) for limit in limits)
            setattr(self, name, (low, high))

    def average_over_team(self) -> Self:
        """Return a copy whose ranges bound the average over a team, and not each player."""
        return replace(
            self,
            known_mean_range=self.team_mean_range or self.known_mean_range,
            declared_max_gap=self.max_gap if self.team_gap is None else self.team_gap,
        )
