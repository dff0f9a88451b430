"""A result filtered by plot options: the selected cells and measures, with labels and styles."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from lacli.components.teacher_weights import is_weight_column
from lacli.config.plot_section import as_list
from lacli.plots.legend import LegendLabel
from lacli.plots.line_styles import LineStyle
from lacli.plots.options import PlotOptions, list_quantile_columns
from lacli.plots.text import escape_text, format_label
from lacli.results.result import Cell, Result, find_listed_measures, group_by
from lacli.statistics.comparison import is_system_row
from lacli.statistics.intervals import Interval, compute_confidence_band, compute_interval

type MeasureTable = Literal["summary", "curves"]

_MAX_DEFAULT_ENTRIES = 6


def get_swept_values(cell: Cell) -> dict[str, float]:
    return _get_independent_settings(cell) | cell.automaton_sweep


def count_swept_weights(cell: Cell) -> int:
    return sum(map(is_weight_column, cell.environment_sweep))


def _get_independent_settings(cell: Cell) -> dict[str, float]:
    """Omit the last swept weight, which the others determine because the weights sum to 1."""
    last_weight = [*filter(is_weight_column, cell.environment_sweep)][-1:]
    return {k: value for k, value in cell.environment_sweep.items() if k not in last_weight}


def format_environment(cell: Cell, include_sweep: bool = True) -> str:
    label = format_label(cell.environment, cell.job_metadata.environment_label)
    return ", ".join([label, *_format_assignments(cell.environment_sweep if include_sweep else {})])


def _format_assignments(values: dict[str, float]) -> list[str]:
    return [f"{escape_text(name)} = {_format_number(value)}" for name, value in values.items()]


def _format_number(value: float) -> str:
    """Format `value` exactly if it has at most 7 significant digits, and otherwise with 4."""
    exact = f"{value:.7g}"
    return exact if float(exact) == value else f"{value:.4g}"


def collect_characters(views: Iterable[ResultView]) -> str:
    """Return the distinct characters of the user text that `views` can show, for font fallback."""
    texts: list[str] = []
    for view in views:
        metadata = view.result.metadata
        texts += [view.result.name, *(column.label for column in metadata.columns.values())]
        texts += [snapshot.label for snapshot in metadata.snapshots.values()]
        if nodes := view.result.nodes:
            texts += [*nodes["name"], *nodes["mark"]]
        texts += [name for baselines in view.options.baselines.values() for name in baselines]
        for job in metadata.jobs:
            texts.append(job.environment_label or job.environment)
            texts.append(job.automaton_label or job.automaton)
            texts += [name for names in job.action_names for name in names]
    return "".join(set("".join(texts)))


@dataclass(frozen=True, eq=False)
class ResultView:
    result: Result
    options: PlotOptions

    @cached_property
    def cells(self) -> list[Cell]:
        environments, players = set(self.options.environments), self.options.players
        return [
            cell
            for cell in self.result.select_cells((), self.options.automata)
            if not environments or {cell.environment, cell.environment_label} & environments
            if not players or cell.player in (*players, None)
        ]

    @cached_property
    def game_cells(self) -> list[Cell]:
        """The selected cells, with the players of each game merged into one cell."""
        by_first_row = {cell.first_row: cell for cell in self.cells if not is_system_row(cell)}
        return [cell._replace(row=row, player=None) for row, cell in by_first_row.items()]

    def select_measures(
        self, table: MeasureTable, cells: Sequence[Cell], names: Sequence[str] = ()
    ) -> list[str]:
        """Return `names`, or the selected or default measures, except those blank in `cells`."""
        result, rows = self.result, [cell.row for cell in cells]
        columns_by_name: dict[str | None, list[str]] = {}
        for name in result.list_measures(table):
            for key in name, result.columns[name].family:
                columns_by_name.setdefault(key, []).append(name)
        requested = names or self.options.metrics or self._get_default_measures(table, cells)
        measures = [column for name in requested for column in columns_by_name.get(name, [])]
        if table == "summary":
            measures += [name for name in requested if name in self._quantile_columns]

        def has_values(name: str) -> bool:
            if table == "curves":
                return any(np.isfinite(result.get_curve(cell, name)).any() for cell in cells)
            # A time is blank if no trial converged, which the figure reports in a note.
            is_time = result.columns[name].kind == "time"
            return is_time or bool(np.isfinite(result.summary[name][rows]).any())

        return list(filter(has_values, dict.fromkeys(measures)))

    def _get_default_measures(self, table: MeasureTable, cells: Sequence[Cell]) -> list[str]:
        result, defaults = self.result, self.result.list_measures(table, default_only=True)
        if table == "curves":
            return defaults
        # Totals duplicate averages, and shares duplicate final values, so one of each is drawn.
        # A final value is not informative if the best action changes.
        if result.stops_early:
            kinds = ["share", "time"]
        elif any(
            not cell.job_metadata.stationary and cell.job_metadata.players == 1 for cell in cells
        ):
            kinds = ["average"]
        else:
            kinds = ["average", "final"]
        configured = {*find_listed_measures(result)}
        by_kind = [name for kind in kinds for name in defaults if result.columns[name].kind == kind]
        if self.options.ylim and kinds == ["average"]:
            del by_kind[1:]  # the others have different scales, so the range could hide them
        if "final" in kinds:
            # A network's main score can be a total that no average repeats, as `total_regret` is.
            curves = result.list_measures("curves", default_only=True)
            configured |= {name for name in curves if result.columns[name].kind == "total"}
        names = by_kind + [
            name for name in defaults if configured & {name, result.columns[name].family}
        ]
        # Each entry of a vector takes a panel, so a long vector is left to its curves.
        families = Counter(
            result.columns[name].family for name in defaults if name in result.curves
        )
        long_families = {f for f, count in families.items() if f and count > _MAX_DEFAULT_ENTRIES}
        return [name for name in names if result.columns[name].family not in long_families]

    def compute_intervals(self, measure: str, cells: Sequence[Cell]) -> Interval:
        rows = [cell.row for cell in cells]
        if measure in self._quantile_columns:
            values = self.result.summary[measure][rows]
            return Interval(values, values, values)
        return compute_interval(self.result, measure, rows, self.options.intervals)

    def compute_band(self, cell: Cell, measure: str) -> Interval:
        return compute_confidence_band(self.result, cell, measure, self.options.intervals)

    def get_axis_label(self, column: str) -> str:
        return escape_text(self.result.columns[column].label)

    def get_legend_label(self, cell: Cell, omit: Collection[str] | None = None) -> LegendLabel:
        """Label `cell` with its swept values, except those in `omit`.

        By default a panel shows one environment, so the environment's swept values are omitted.
        """
        values = _filter_swept_values(cell, omit)
        automaton = format_label(cell.automaton, cell.job_metadata.automaton_label)
        players = [self._format_player(cell, cell.player)] if cell.player else []
        text = ", ".join([automaton, *_format_assignments(values), *players])
        if len(values) != 1 or cell.player:
            return LegendLabel(text)
        ((parameter, value),) = values.items()
        return LegendLabel(text, f"{automaton}, {escape_text(parameter)}", _format_number(value))

    def get_cell_title(self, cell: Cell) -> str:
        """Return the title of a panel of one cell, with its environment if there are several."""
        text = self.get_legend_label(cell).text
        return f"{format_environment(cell)}: {text}" if self._environment_count > 1 else text

    def get_line_style(self, cell: Cell, omit: Collection[str] | None = None) -> LineStyle:
        """The style depends on the whole result, so a selection does not change it."""
        style = LineStyle.from_index(self._automaton_indices[cell.automaton])
        ranks = [
            self._value_ranks[cell.automaton, parameter][value]
            for parameter, value in _filter_swept_values(cell, omit).items()
        ]
        if cell.player:
            style = style.offset_pattern(cell.player - 1, cell.player - 1)
            if not ranks:
                return style.shade_by_rank(self._player_count - cell.player, self._player_count)
        if not ranks:
            return style
        # The first swept parameter sets the shade, and the others the dash and the marker.
        (rank, value_count), offset = ranks[0], 0
        for other_rank, other_value_count in ranks[1:]:
            offset = offset * other_value_count + other_rank
        if cell.player:
            offset *= self._player_count
        marker_offset = offset + (rank if value_count > 5 else 0)
        return style.offset_pattern(offset, marker_offset).shade_by_rank(rank, value_count)

    def get_published_value(self, cell: Cell, measure: str) -> float:
        """Return the cell's value under `plot.published`, or NaN."""
        by_automaton: Any = self.options.published.get(measure, {}).get(cell.environment, {})
        values = as_list(by_automaton.get(cell.automaton, []))
        index = self._sweep_indices[cell.row]
        return float(values[index]) if index < len(values) and values[index] is not None else np.nan

    def _format_player(self, cell: Cell, player: int) -> str:
        schemes = self.result.summary["scheme"][cell.first_row :][: cell.job_metadata.players]
        suffix = f" ({escape_text(schemes[player - 1])})" if len(set(schemes)) > 1 else ""
        return f"player {player}{suffix}"

    @cached_property
    def _quantile_columns(self) -> set[str]:
        return set(list_quantile_columns(self.result))

    @cached_property
    def _automaton_indices(self) -> dict[str, int]:
        names = [*self.options.order, *(job.automaton for job in self.result.metadata.jobs)]
        return {name: index for index, name in enumerate(dict.fromkeys(names))}

    @cached_property
    def _value_ranks(self) -> dict[tuple[str, str], dict[float, tuple[int, int]]]:
        """Maps (automaton, parameter) and a swept value to (rank, value count)."""
        swept_values: dict[tuple[str, str], set[float]] = {}
        for cell in self.result.select_cells():
            for parameter, value in get_swept_values(cell).items():
                swept_values.setdefault((cell.automaton, parameter), set()).add(value)
        return {
            key: {value: (rank, len(values)) for rank, value in enumerate(sorted(values))}
            for key, values in swept_values.items()
        }

    @cached_property
    def _sweep_indices(self) -> dict[int, int]:
        """By row, its index among the rows of its pair, which need not be consecutive."""
        pairs = group_by(self.result.select_cells(), lambda c: (c.environment, c.automaton))
        return {cell.row: index for cells in pairs.values() for index, cell in enumerate(cells)}

    @cached_property
    def _player_count(self) -> int:
        return max(cell.player or 1 for cell in self.result.select_cells())

    @cached_property
    def _environment_count(self) -> int:
        return len({cell.environment_label for cell in self.result.select_cells()})


def _filter_swept_values(cell: Cell, omit: Collection[str] | None) -> dict[str, float]:
    omitted = cell.environment_sweep if omit is None else omit
    values = cell.automaton_sweep | _get_independent_settings(cell)
    return {parameter: value for parameter, value in values.items() if parameter not in omitted}
