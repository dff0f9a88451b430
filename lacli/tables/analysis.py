"""Computes the intervals, winners and improvements that a table shows, for every summary row."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lacli.errors import InputError, format_suggestion
from lacli.results.merged_result import MergedResult
from lacli.results.result import Cell, Result
from lacli.statistics.comparison import Comparison, Exclusion, group_comparable_cells
from lacli.statistics.intervals import DEFAULT_METHOD, Interval, IntervalMethod, compute_interval
lazy from lacli.statistics.ranks import Ranking, rank_automata

QUANTILES, ENDINGS = "quantiles", "endings"


def get_metric_choices(result: Result) -> dict[str, list[str]]:
    """Map each valid name in `metrics` to the summary columns that it selects."""
    columns_by_metric: dict[str, list[str]] = {ENDINGS: []} if result.endings is not None else {}
    columns = {name: result.columns[name] for name in result.summary if name in result.columns}
    for name, column in columns.items():
        if family := QUANTILES if column.role == "quantile" else column.family:
            columns_by_metric.setdefault(family, []).append(name)
    return columns_by_metric | {
        name: [name] for name, column in columns.items() if column.role in ("measure", "quantile")
    }


def get_baseline_choices(result: Result) -> dict[str, Cell]:
    """Map each valid `baseline` to one of its cells."""
    cells = result.select_cells()
    return {name: cell for cell in cells for name in (cell.automaton, cell.automaton_label)}


def list_default_measures(result: Result) -> list[str]:
    """Return the default measures that have a value, or else all the measures that have one."""

    def drop_blank(names: list[str]) -> list[str]:
        return [name for name in names if not np.isnan(result.summary[name]).all()]

    defaults = result.list_measures("summary", default_only=True)
    # A time is shown even if it is blank, which means that no trial converged.
    times = [name for name in defaults if result.columns[name].kind == "time"]
    return [*dict.fromkeys(drop_blank(defaults) + times)] or drop_blank(
        result.list_measures("summary")
    )


def select_main_measure(result: Result) -> str:
    """Return the convergence time if trials stop early, and otherwise a measure of reward."""
    order = ["time", "average", "total"]

    def get_rank(name: str) -> tuple[bool, int]:
        column = result.columns[name]
        return column.better is None, order.index(column.kind) if column.kind in order else 3

    return min(list_default_measures(result), key=get_rank)


class TableAnalysis:
    """The statistics of one result, for the `metrics` and `baseline` of one table."""

    def __init__(
        self,
        result: Result,
        metrics: Sequence[str],
        baseline: str | None,
        method: IntervalMethod = DEFAULT_METHOD,
    ) -> None:
        columns_by_metric = get_metric_choices(result)
        for name in metrics:
            if name not in columns_by_metric:
                suggestion = format_suggestion(name, columns_by_metric)
                raise InputError(f"{result.name} has no metric {name!r}; {suggestion}")
        if baseline is not None and baseline not in (automata := get_baseline_choices(result)):
            suggestion = format_suggestion(baseline, list(automata)[:50])
            raise InputError(
                f"{result.name} has no automaton {baseline!r} to compare with; {suggestion}"
            )
        self.result, self.baseline, self.method = result, baseline, method
        selected = (column for name in metrics for column in columns_by_metric[name])
        self.selected_measures = [*dict.fromkeys(selected)]
        self.measures = self.selected_measures if metrics else list_default_measures(result)

    @cached_property
    def main_measures(self) -> list[str]:
        """The measures of a table that has no room for all the defaults."""
        if self.selected_measures or self.result.stops_early or not self.measures:
            return self.measures
        return [select_main_measure(self.result)]

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """The mean ranks of a merged result, for each main measure that has any."""
        if not isinstance(self.result, MergedResult):
            return {}
        return {
            measure: ranking
            for measure in self.main_measures
            if (ranking := rank_automata(Comparison(self.result, measure), self.comparable_groups))
        }

    @cached_property
    def has_unpaired_cells(self) -> bool:
        if not isinstance(self.result, MergedResult):
            return False
        comparison = Comparison(self.result, self.measures[0])
        groups = ([cell.row for cell in group] for group in self.comparable_groups)
        return not all(comparison.is_paired(rows[0], rows).all() for rows in groups)

    def compute_intervals(self, measure: str) -> Interval:
        if self.result.columns[measure].role == "measure":
            return compute_interval(self.result, measure, method=self.method)
        values = self.result.summary[measure]
        return Interval(values, values * np.nan, values * np.nan)

    @cached_property
    def comparable_groups(self) -> list[list[Cell]]:
        return group_comparable_cells(self.result)

    def find_winners(self, measure: str) -> NDArray[Any]:
        mask = np.zeros(len(self.result.job_indices), bool)
        if self.result.columns[measure].role == "measure":
            comparison = Comparison(self.result, measure, self.method)
            mask[[cell.row for cell in comparison.find_winners(self.comparable_groups)]] = True
        return mask

    def list_exclusions(self, measure: str) -> list[Exclusion]:
        """Return the reasons that rule out a winner in `measure`, in groups that have a value."""
        is_blank = np.isnan(self.result.summary[measure])
        groups = (g for g in self.comparable_groups if not all(is_blank[cell.row] for cell in g))
        reasons = map(Comparison(self.result, measure).find_exclusion, groups)
        return [reason for reason in dict.fromkeys(reasons) if reason]

    def shows_improvement(self, measure: str) -> bool:
        """Whether the measure is followed by its improvement over the baseline."""
        column = self.result.columns[measure]
        is_selected = measure in (self.selected_measures or [select_main_measure(self.result)])
        return bool(self.baseline and is_selected and column.role == "measure" and column.better)

    def compute_improvements(self, measure: str) -> tuple[Interval, NDArray[Any]]:
        """Return percentages, and a mask of the rows that are faster but less accurate."""
        comparison = Comparison(self.result, measure, self.method)
        rows, baselines = np.arange(len(self._baseline_rows)), self._baseline_rows
        scale = np.where(baselines == rows, np.nan, 100)
        improvements = Interval(*scale * np.array(comparison.compute_improvement(rows, baselines)))
        is_less_accurate = np.zeros(len(rows), bool)
        if comparison.column.kind == "time":
            is_less_accurate = comparison.is_less_accurate(rows, baselines)
            is_less_accurate &= improvements.mean > 0
        return improvements, is_less_accurate

    @cached_property
    def _baseline_rows(self) -> NDArray[Any]:
        """For each row, the baseline's row in its group, or the row itself if there is none."""
        rows, name = np.arange(len(self.result.job_indices)), self.baseline
        for group in self.comparable_groups:
            matches = [cell for cell in group if name in (cell.automaton, cell.automaton_label)]
            if len(matches) > 1:
                raise InputError(
                    f"the baseline {name!r} is swept, so name one of its settings, "
                    f"such as {matches[0].automaton_label!r}"
                )
            if matches:
                rows[[cell.row for cell in group]] = matches[0].row
        return rows
