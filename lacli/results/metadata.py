"""A result's metadata, with which it can be presented without its config or its plugins.

`schema.py` maps these classes to the keys of result.json.
"""

from dataclasses import dataclass, field
from typing import Literal

type ColumnRole = Literal[
    "name", "player", "setting", "parameter", "measure", "error", "quantile", "count", "text"
]
type ColumnKind = Literal["final", "share", "average", "total", "time"]
type SnapshotLayout = Literal["nodes", "edges", "density"]
type OptionalBounds = tuple[float | None, float | None]  # None means unbounded


@dataclass(frozen=True)
class Column:
    """Describes a column of the summary or the curves.

    `role` is what the column holds, and `label` is its heading. A measure also has a `kind`, and
    `better` is the direction in which it improves. docs/results.md lists the roles and kinds.
    """

    role: ColumnRole
    label: str
    better: Literal["more", "less"] | None = None  # None: the measure has no winner
    kind: ColumnKind | None = None
    family: str | None = None  # "p" for p[1], p[2]...; for a quantile, its measure's name
    is_default: bool = False  # shown in the summary if no measure is selected
    is_default_curve: bool = False  # drawn as a curve if no measure is selected

    @property
    def is_instantaneous(self) -> bool:
        """Whether the measure describes one step, as opposed to the whole trial."""
        return self.kind in ("final", "share")


@dataclass(frozen=True, eq=False)
class JobMetadata:
    """Describes the consecutive summary rows of one automaton in one environment."""

    environment: str
    automaton: str
    row_count: int
    scheme: str
    environment_label: str | None = None  # the config's `label`, which may hold $mathematics$
    automaton_label: str | None = None
    environment_swept: list[str] = field(default_factory=list)
    automaton_swept: list[str] = field(default_factory=list)
    tuned: list[str] = field(default_factory=list)
    # The bounds of one trial's value, by measure. For a total, those of one step's increment.
    ranges: dict[str, OptionalBounds] = field(default_factory=dict)
    # Measures that score a sampled action instead of probabilities, and so get no winner.
    sampled_measures: list[str] = field(default_factory=list)
    # Measures whose direction does not apply in this environment. They get no winner.
    unranked_measures: list[str] = field(default_factory=list)
    # Measures that a default table omits, even if it is merged with other environments.
    misleading_measures: list[str] = field(default_factory=list)
    # Measures that formats 1 and 2 computed with a bias. They get no winner either.
    biased_measures: list[str] = field(default_factory=list)
    # The variance of the noise after `cut`: a row for each swept `variance` and, within that, each
    # phase, and a column for each action. Empty without noise, or above 100,000 values.
    noise_variances: list[list[float]] = field(default_factory=list)
    switch_times: list[int] = field(default_factory=list)
    switch_every: str | None = None  # the column that holds the period
    means: list[float] | None = None  # the true mean rewards, if they are fixed
    teachers: int = 1
    stationary: bool = True
    time_varying: bool = False  # the means can change within a trial, other than through opponents
    players: int = 1
    team: bool = False  # the players are copies, and share one row
    payoffs: list[list[list[float]]] | None = None  # by player and both actions, of a 2 × 2 game
    action_names: list[list[str]] = field(default_factory=list)  # by player
    starts: list[list[float]] = field(default_factory=list)  # by player, if any has a `start`
    vectors: list[dict[str, list[float]]] = field(default_factory=list)  # likewise, by parameter
    graph: int | None = None  # identifies the environment's rows in the `nodes` and `edges` tables
    grid_shape: list[int] = field(default_factory=list)  # of a grid, which has no such rows


@dataclass(frozen=True)
class SnapshotMetadata:
    """Describes a vector in the `snapshots` table. `layout` is what its indices refer to."""

    label: str
    layout: SnapshotLayout | None = None


@dataclass(frozen=True)
class ResultMetadata:
    columns: dict[str, Column]
    jobs: list[JobMetadata]
    # Each has a `name` and a `sha256`, and from format 3 the keys of its `components`.
    plugins: list[dict[str, str]] = field(default_factory=list)
    # Format 1 has no batches of some averages. Each is tested through the total named here.
    tested_through: dict[str, str] = field(default_factory=dict)
    snapshots: dict[str, SnapshotMetadata] = field(default_factory=dict)  # by measure
