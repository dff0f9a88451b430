"""The in-memory form of a result."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas

from lacli.errors import InputError
from lacli.results.layout import TABLES_BY_FILE
from lacli.results.metadata import Column, JobMetadata, ResultMetadata

type Columns = dict[str, NDArray[Any]]


class Cell(NamedTuple):
    """One row of the summary: an automaton in an environment, at one point of any sweep."""

    row: int
    environment: str
    automaton: str
    environment_sweep: dict[str, float]
    automaton_sweep: dict[str, float]
    tuned: dict[str, float]
    player: int | None  # from 1, in a game whose players have a row each
    job_metadata: JobMetadata

    @property
    def environment_label(self) -> str:
        """The name and swept settings as plain text. The config's `label` is in `job_metadata`."""
        return ", ".join([self.environment, *format_settings(self.environment_sweep)])

    @property
    def automaton_label(self) -> str:
        return ", ".join([self.automaton, *format_settings(self.automaton_sweep)])

    @property
    def first_row(self) -> int:
        """The row of this game's first player."""
        return self.row - (self.player or 1) + 1


def group_by[T, K](items: Iterable[T], get_key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(get_key(item), []).append(item)
    return groups


def concatenate_tables(tables: Iterable[Columns]) -> Columns:
    """Concatenate the rows, with blanks where a table lacks a column. The inputs are emptied."""
    tables = [table for table in tables if table]

    def take_column(table: Columns, name: str) -> NDArray[Any]:
        if name in table:
            return table.pop(name)  # frees the inputs as the output grows
        blank = ("", object) if name in text_names else (np.nan, float)
        return np.full(row_counts[id(table)], *blank)

    text_names = {
        name for table in tables for name, values in table.items() if values.dtype == object
    }
    row_counts = {id(table): len(next(iter(table.values()))) for table in tables}
    names = dict.fromkeys(name for table in tables for name in table)
    return {name: np.concatenate([take_column(table, name) for table in tables]) for name in names}


def format_settings(settings: dict[str, float]) -> list[str]:
    return [f"{name} = {value:.10g}" for name, value in settings.items()]


@dataclass(frozen=True, eq=False)
class Result:
    """The tables of one experiment, as `lacli.run` and `lacli.load` return them.

    Each table maps column names to arrays, and `to_pandas` converts it. `summary`,
    `curves` and `batches` are always present. The other tables are None unless the run recorded
    them. `config` is the config that was run, and `folder` is the directory in which the result is
    stored, or None.
    """

    name: str
    config: dict[str, Any] = field(repr=False)
    metadata: ResultMetadata = field(repr=False)
    summary: Columns = field(repr=False)
    curves: Columns = field(repr=False)
    batches: Columns = field(repr=False)
    paths: Columns | None = field(default=None, repr=False)
    times: Columns | None = field(default=None, repr=False)
    endings: Columns | None = field(default=None, repr=False)
    portraits: Columns | None = field(default=None, repr=False)
    snapshots: Columns | None = field(default=None, repr=False)
    nodes: Columns | None = field(default=None, repr=False)
    edges: Columns | None = field(default=None, repr=False)
    trials: Columns | None = field(default=None, repr=False)  # only with `keep_trials`
    folder: Path | None = None

    @property
    def title(self) -> str:
        return str(self.config.get("title", self.name))

    @property
    def group(self) -> str | None:
        group: str | None = self.config.get("plot", {}).get("group")
        return group

    @property
    def stops_early(self) -> bool:
        return "capped" in self.summary

    @property
    def columns(self) -> dict[str, Column]:
        """The role, label and direction of each column, by name."""
        return self.metadata.columns

    def list_measures(
        self, table: Literal["summary", "curves"], default_only: bool = False
    ) -> list[str]:
        """Return the names of the measures in `table`, optionally only the default ones."""
        return [
            name
            for name in getattr(self, table)
            if (column := self.columns.get(name)) and column.role == "measure"
            if not default_only
            or (column.is_default if table == "summary" else column.is_default_curve)
        ]

    def records(self) -> list[dict[str, Any]]:
        """Return the summary as a list with one dict per row."""
        rows = zip(*(column.tolist() for column in self.summary.values()), strict=True)
        return [dict(zip(self.summary, row, strict=True)) for row in rows]

    def to_pandas(self, table: str = "summary") -> pandas.DataFrame:
        """Return a copy of `table`, such as "summary", "curves" or "trials", as a DataFrame.

        Raises `InputError` if the result has no such table.
        """
        names = [name for name in TABLES_BY_FILE.values() if getattr(self, name) is not None]
        if table not in names:
            hint = "; run it with --keep-trials, or keep_trials=True" if table == "trials" else ""
            raise InputError(f"{self.name} has no table {table!r}, only {', '.join(names)}{hint}")
        return pandas.DataFrame(getattr(self, table))

    def get_record(self, cell: Cell) -> dict[str, Any]:
        return {name: values[cell.row] for name, values in self.summary.items()}

    def select_cells(
        self, environments: Collection[str] = (), automata: Collection[str] = ()
    ) -> list[Cell]:
        """Return the cells of `environments` and `automata`. An empty collection selects all."""
        return [
            cell
            for cell in self._cells
            if (not environments or cell.environment in environments)
            and (not automata or cell.automaton in automata)
        ]

    def get_curve(self, cell: Cell, column: str) -> NDArray[Any]:
        return self.curves[column][self._curve_starts[cell.row] : self._curve_starts[cell.row + 1]]

    def find_rows(
        self, cell: Cell, table: Literal["paths", "times", "endings", "portraits", "snapshots"]
    ) -> Columns:
        """Return the rows of an optional `table` that belong to `cell`, or {} if it is absent."""
        columns = getattr(self, table)
        if columns is None:
            return {}
        mask = columns["row"] == (cell.row if table in ("paths", "snapshots") else cell.first_row)
        return {name: values[mask] for name, values in columns.items()}

    def get_switch_times(self, cell: Cell) -> Sequence[int]:
        """Return the steps at which every trial of `cell` switches. Random switches give none."""
        if cell.job_metadata.switch_every is None:
            return cell.job_metadata.switch_times
        period = int(self.summary[cell.job_metadata.switch_every][cell.row])
        return range(period, int(self.summary["steps"][cell.row]), period)

    @cached_property
    def job_indices(self) -> NDArray[Any]:
        """For each summary row, the index of its job in `metadata.jobs`."""
        counts = [job.row_count for job in self.metadata.jobs]
        return np.arange(len(counts)).repeat(counts)

    @cached_property
    def _curve_starts(self) -> NDArray[Any]:
        return np.append(np.flatnonzero(self.curves["step"] == 0), len(self.curves["step"]))

    def get_cell(self, row: int) -> Cell:
        job = self.metadata.jobs[self.job_indices[row]]

        def get_values(names: list[str]) -> dict[str, float]:
            items = ((name, float(self.summary[name][row])) for name in names)
            return {name: value for name, value in items if not math.isnan(value)}

        player_number = self.summary["player"][row] if "player" in self.summary else 0
        player = int(player_number) if player_number > 0 else None
        sweeps = get_values(job.environment_swept), get_values(job.automaton_swept)
        return Cell(
            row, job.environment, job.automaton, *sweeps, get_values(job.tuned), player, job
        )

    @cached_property
    def _cells(self) -> list[Cell]:
        return [self.get_cell(row) for row in range(len(self.job_indices))]


def find_listed_measures(result: Result) -> dict[str, dict[str, Any]]:
    """Return the entry of the config's `measures` for each column or family that has one.

    A column such as `recovery_time(streak=5)` gets the keys that its repeats have in common.
    """
    entries: dict[str, dict[str, Any]] = {}
    for item in result.config.get("measures", []):
        entry = {"measure": item} if isinstance(item, str) else dict(item)
        key = entry.pop("name") if isinstance(entry.get("name"), str) else entry["measure"]
        entries[key] = dict(entry.items() & entries.get(key, entry).items())
    names = (c.family or name for name, c in result.columns.items() if c.role == "measure")
    return {name: entries[key] for name in names if (key := name.partition("(")[0]) in entries}
