"""Implements `lacli.table`, and the previews that `lacli run` and notebooks show."""

import math
from collections.abc import Sequence
from typing import Any, Literal, get_args

from lacli.config.typesetting import WIDTHS_INCHES
from lacli.errors import InputError, format_suggestion
from lacli.results.merged_result import MergedResult
from lacli.results.result import Result
from lacli.statistics.intervals import DEFAULT_METHOD, INTERVAL_METHODS, IntervalMethod
from lacli.tables import arrangement, markup
from lacli.tables.analysis import ENDINGS, TableAnalysis
from lacli.tables.arrangement import Across
from lacli.tables.grid import Grid
from lacli.tables.selection import Selection
lazy from lacli.tables import export, latex
lazy from lacli.tables.ranking import arrange_ranks

TableFormat = Literal["text", "markdown", "latex", "csv"]


class TableText(str):
    """A string that a notebook displays as an HTML table, unless it is LaTeX or CSV."""

    grids: Sequence[Grid] = ()

    def _repr_html_(self) -> str | None:
        return "\n".join(map(markup.format_html, self.grids)) or None

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def table(
    result: Result,
    format: TableFormat = "text",
    metrics: Sequence[str] = (),
    *,
    across: Across | None = None,
    baseline: str | None = None,
    width: float | str = "page",
    floating: bool = False,
    intervals: IntervalMethod = DEFAULT_METHOD,
) -> TableText:
    """Format the summary with 95% intervals, and mark a winner where paired tests support one.

    `format` is "text", "markdown", "latex" or "csv", and `metrics` replaces the default measures.
    There is one row per cell, unless `across` puts the "automata" or the "environments" in the
    columns. `baseline` names the automaton over which improvements are shown. A result from
    `lacli.merge` also gets each automaton's mean rank over the environments.

    LaTeX is split to fit `width`, which is "column", "page" or a number of inches. With `floating`,
    it is a complete float with a caption. With `intervals="student"`, intervals and paired tests
    have no allowance for unseen trials. Raises `InputError` for an invalid option.
    """
    _check_choice("format", format, get_args(TableFormat))
    _check_choice("intervals", intervals, INTERVAL_METHODS)
    if across is not None:
        _check_choice("across", across, get_args(Across))
    inches, metrics = _parse_width_inches(width), [metrics] if isinstance(metrics, str) else metrics
    if format == "csv":
        return TableText(format_csv([Selection(result, metrics, baseline)], across, intervals))
    analysis, grids = TableAnalysis(result, metrics, baseline, intervals), []
    if analysis.measures:
        advise_trials = format != "latex"  # LaTeX is for publication, so it omits the advice
        grids = [
            arrangement.arrange_crosstab(analysis, across, advise_trials)
            if across
            else arrangement.arrange_by_cell(analysis, advise_trials=advise_trials)
        ]
    if isinstance(result, MergedResult):
        grids += arrange_ranks(analysis)
    if result.endings is not None and (ENDINGS in metrics or not metrics):
        grids.append(arrangement.arrange_endings(result, intervals))
    if format == "latex":
        return TableText("\n\n".join(latex.format_latex(grid, inches, floating) for grid in grids))
    format_grid = markup.format_text if format == "text" else markup.format_markdown
    text = TableText("\n\n".join(map(format_grid, grids)))
    text.grids = grids
    return text


def format_csv(
    selections: Sequence[Selection], across: Across | None, method: IntervalMethod
) -> str:
    if across:
        raise InputError(f"a CSV table always has a row for each cell; remove across={across!r}")
    analyses = [TableAnalysis(*selection, method) for selection in selections]
    if any(ENDINGS in selection.metrics for selection in selections):
        raise InputError("the metric 'endings' has no CSV table; use the result's endings.csv")
    return export.format_csv_table(analyses)


def format_summary_preview(
    result: Result, max_row_count: int = 30, method: IntervalMethod = DEFAULT_METHOD
) -> str:
    """Format the first rows of the default table, as `lacli run` prints them."""
    grid = arrangement.arrange_by_cell(
        TableAnalysis(result, (), None, method), max_row_count, mark_winners=False
    )
    return markup.format_text(grid._replace(title=""))


def format_html_preview(result: Result, max_row_count: int = 60) -> str:
    """Format the first rows of the default table as HTML."""
    return markup.format_html(
        arrangement.arrange_by_cell(TableAnalysis(result, (), None), max_row_count)
    )


def _check_choice(option: str, value: str, valid_values: Sequence[str]) -> None:
    if value not in valid_values:
        raise InputError(
            f"{option} cannot be {value!r}; {format_suggestion(str(value), valid_values)}"
        )


def _parse_width_inches(width: float | str) -> float:
    try:
        inches = float(WIDTHS_INCHES.get(str(width), width))
    except TypeError, ValueError:
        inches = math.nan
    if not inches > 0:
        raise InputError(f"width must be column, page or a number of inches above 0, not {width!r}")
    return inches
