"""Panels of one summary measure against another, with the Pareto front marked."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from lacli.arrays import Array
from lacli.components.teacher_weights import is_weight_column
from lacli.plots.legend import LegendBuilder
from lacli.plots.line_styles import ArtistProperties, get_foreground_color
from lacli.plots.panel import AxisSpecs, FigurePanel
from lacli.plots.summary_points import fit_measure_axis, mark_biased_times
from lacli.plots.view import ResultView, format_environment
from lacli.results.result import Cell, group_by

_DEFAULT_FAMILY = "teacher_reward"
_MAX_SERIES_COUNT = 12  # above it, each automaton's sweep is one series
_SIGNS = {"more": 1, "less": -1}


def find_pareto_front(x: Array, y: Array) -> NDArray[np.intp]:
    """Return the indices of the non-dominated points, by decreasing `x`. Both are maximised.

    Equal points do not dominate each other. A point with a NaN coordinate is omitted.
    """
    order = np.lexsort((-y, -x))
    front: list[int] = []
    for index in order[~np.isnan(x + y)[order]]:
        last = front[-1] if front else index
        if y[index] > y[last] or (x[index], y[index]) == (x[last], y[last]):
            front.append(index)
    return np.array(front, np.intp)


def create_pareto_panels(view: ResultView) -> Iterator[FigurePanel]:
    """Yield a panel for each pair of measures, in each environment and for each player.

    Cells that differ in the teachers' weights share a panel.
    """
    groups = group_by(view.cells, lambda cell: (_drop_weights(cell).environment_label, cell.player))
    for (name, player), cells in groups.items():
        player_parts = [f"player {player}"] if player else []
        title = ", ".join([format_environment(_drop_weights(cells[0])), *player_parts])
        measures = view.select_measures("summary", cells, view.options.metrics or [_DEFAULT_FAMILY])
        for pair in combinations(measures, 2):
            draw = partial(_draw_pareto, view=view, cells=cells, measures=pair)
            yield FigurePanel(title, [name, *player_parts, *pair], draw, " and ".join(pair))


def _drop_weights(cell: Cell) -> Cell:
    sweep = {k: value for k, value in cell.environment_sweep.items() if not is_weight_column(k)}
    return cell._replace(environment_sweep=sweep)


def _draw_pareto(
    axes: Axes, legend: LegendBuilder, view: ResultView, cells: list[Cell], measures: Sequence[str]
) -> AxisSpecs:
    x_name, y_name = measures
    omit = None
    if len(group_by(cells, view.get_legend_label)) > _MAX_SERIES_COUNT:
        omit = {name for cell in cells for name in cell.environment_sweep | cell.automaton_sweep}
    for label, series in group_by(cells, partial(view.get_legend_label, omit=omit)).items():
        x, y = (view.compute_intervals(measure, series) for measure in measures)
        style = view.get_line_style(series[0], omit)
        line = style.get_properties(has_markers=True, is_thin=len(cells) > 30, has_line=False)
        axes.plot(x.mean, y.mean, **line)
        axes.hlines(y.mean, x.low, x.high, color=line["color"], linewidth=0.6, alpha=0.5)
        axes.vlines(x.mean, y.low, y.high, color=line["color"], linewidth=0.6, alpha=0.5)
        legend.add_line(label, line)
        for measure in measures:
            mark_biased_times(axes, legend, view, series, x.mean, y.mean, measure)
    _mark_front(axes, legend, view, cells, measures)
    axes.set(xlabel=view.get_axis_label(x_name), ylabel=view.get_axis_label(y_name))
    axes.margins(0.06)
    return fit_measure_axis(view, cells, x_name), fit_measure_axis(view, cells, y_name)


def _mark_front(
    axes: Axes, legend: LegendBuilder, view: ResultView, cells: list[Cell], measures: Sequence[str]
) -> None:
    summary, columns = view.result.summary, view.result.columns
    rows = np.array([cell.row for cell in cells])
    signs = []
    for measure in measures:
        column = columns[measure]
        better = columns[str(column.family)].better if column.role == "quantile" else column.better
        if better is None or measure in cells[0].job_metadata.unranked_measures:
            legend.add_note(f"no Pareto front: {view.get_axis_label(measure)} is not ranked")
            return
        signs.append(_SIGNS[better])
        if column.kind == "time":  # a mean that excludes capped trials is biased low
            rows = rows[summary["capped"][rows] == 0]
    x, y = (summary[measure][rows] for measure in measures)
    # Means that differ only by floating-point error are equal.
    front = find_pareto_front(signs[0] * x.round(12), signs[1] * y.round(12))
    line: ArtistProperties = {"color": get_foreground_color(), "linewidth": 0.6, "marker": "s"}
    line |= {"markersize": 6.5, "markerfacecolor": "none", "markeredgewidth": 0.6}
    # The steps are the boundary of the region that the front dominates.
    axes.plot(x[front], y[front], **line, drawstyle="steps-post", zorder=1.9)
    legend.add_note("Pareto front", **line)
