"""One panel of a figure, and the scales, ranges and baselines that all kinds of panel share."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from lacli.errors import InputError
from lacli.plots.legend import LegendBuilder
from lacli.plots.line_styles import DASHES, ArtistProperties
from lacli.plots.options import AxisRange, PlotOptions
from lacli.plots.text import escape_text, estimate_character_count
from lacli.results.result import group_by

_MAX_LINE_COUNT = 42
_SUBSAMPLED_LINE_COUNT = 12


class AxisSpec(NamedTuple):
    """The column that an axis shows, and its default scale and limits."""

    column: str = ""
    is_log: bool = False
    limits: AxisRange = (None, None)
    log_limits: AxisRange = (None, None)
    is_integer: bool = False
    is_always_linear: bool = False  # for categories and for coordinates in a portrait


type AxisSpecs = tuple[AxisSpec, AxisSpec]  # x and y


class FigurePanel(NamedTuple):
    title: str  # escaped for matplotlib
    name_parts: Sequence[str]  # plain text, for file names and error messages
    draw: Callable[[Axes, LegendBuilder], AxisSpecs]
    measure: str = ""
    shape: Literal["default", "wide", "square", "diagram"] = "default"
    shares_y: bool = False  # with the figure's other panels of the same measure
    x_share_key: str | None = None  # panels with equal keys share their x range
    player: int | None = None  # set if the panel shows one player
    family: str = ""  # the panels of a family go in a separate file
    min_text_lines: int = 0  # the minimum height of the axes, in lines of text
    aspect: float | None = None  # the height of the axes over their width, if that is fixed
    frames: Sequence[FigurePanel] = ()  # of an animation


def subsample_lines[T](
    lines: list[T], title: str, get_automaton: Callable[[T], str]
) -> tuple[list[T], str]:
    """Above _MAX_LINE_COUNT, keep a few lines of each automaton and add the count to `title`."""
    if len(lines) <= _MAX_LINE_COUNT:
        return lines, title
    sweeps = group_by(lines, get_automaton).values()
    count_per_sweep = max(
        _SUBSAMPLED_LINE_COUNT // len(sweeps), min(3, _MAX_LINE_COUNT // len(sweeps)), 1
    )
    sample = [line for sweep in sweeps for line in _sample_evenly(sweep, count_per_sweep)]
    sample = _sample_evenly(sample, _MAX_LINE_COUNT)
    return sample, f"{title} ({len(sample)} of {len(lines):,} shown)"


def _sample_evenly[T](items: list[T], max_count: int) -> list[T]:
    indices = np.linspace(0, len(items) - 1, min(max_count, len(items)))
    return [items[round(index)] for index in indices]


def get_width_inches(axes: Axes) -> float:
    return axes.bbox.width / axes.figure.dpi


def estimate_width_in_characters(axes: Axes) -> float:
    return estimate_character_count(get_width_inches(axes))


def hide_axes(axes: Axes) -> AxisSpecs:
    """Return the specs of a panel that has no coordinates, to which no range or scale applies."""
    axes.set_axis_off()
    return AxisSpec(), AxisSpec()


def spans_ratio(values: Any, ratio: float = 10) -> bool:
    """Whether the finite `values` are positive, with a maximum of `ratio` times the minimum."""
    finite = np.asarray(values, float)[np.isfinite(values)]
    return bool(finite.size and finite.min() > 0 and finite.max() >= ratio * finite.min())


def draw_panel(panel: FigurePanel, axes: Axes, legend: LegendBuilder, options: PlotOptions) -> None:
    x_spec, y_spec = panel.draw(axes, legend)
    if not axes.axison:
        return
    x_range = options.ranges.get(x_spec.column, options.xlim)
    y_range = options.ranges.get(y_spec.column, options.ylim)
    if x_range and x_spec.column == "step":
        _autoscale_y_to_x_range(axes, x_range)
    for index, (name, value) in enumerate(options.baselines.get(y_spec.column, {}).items()):
        line: ArtistProperties = {"color": "0.5", "linewidth": 0.7, "linestyle": DASHES[index % 5]}
        axes.axhline(value, **line, zorder=1)
        axes.update_datalim([(1, value)], updatex=False)
        legend.add_note(escape_text(name), **line)
        y_spec = y_spec._replace(limits=(None, None))
    _configure_axis(axes, "x", x_spec, x_range, options.log)
    _configure_axis(axes, "y", y_spec, y_range, options.log)


def _autoscale_y_to_x_range(axes: Axes, x_range: AxisRange) -> None:
    paths = [line.get_path() for line in axes.lines if line.get_transform() is axes.transData]
    paths += [path for collection in axes.collections for path in collection.get_paths()]
    x, y = np.concatenate([np.empty((0, 2)), *(path.vertices for path in paths)]).T
    low, high = (np.nan if limit is None else limit for limit in x_range)
    if (y := y[~(x < low) & ~(x > high) & np.isfinite(y)]).size:
        axes.dataLim.intervaly = y.min(), y.max()


def _configure_axis(
    axes: Axes, name: str, spec: AxisSpec, user_range: AxisRange | None, log_axes: Sequence[str]
) -> None:
    axis: Axis = getattr(axes, f"{name}axis")
    if not (spec.is_always_linear or user_range or np.isfinite(axes.dataLim.get_points()).all()):
        axis.set_ticks([])  # the panel has no data, so tick values would be arbitrary
        return
    is_log = name in log_axes or axis.get_scale() == "log"
    if is_log or (spec.is_log and "none" not in log_axes and not user_range):
        has_positive_value = max(axis.get_data_interval()) > 0 and axis.get_minpos() < np.inf
        is_log = has_positive_value and not spec.is_always_linear
    if is_log:
        axes.set(**{f"{name}scale": "log"})
    axes.autoscale_view(scalex=name == "x", scaley=name == "y")
    limits = list(axis.get_view_interval())
    for override in spec.log_limits if is_log else spec.limits, user_range or ():
        for index, limit in enumerate(override):
            if limit is not None and (limit > 0 or not is_log):
                limits[index] = limit
    if user_range and limits[0] >= limits[1]:
        raise InputError(
            f"the range {list(user_range)} of {spec.column or name} excludes all the data; "
            "give both limits"
        )
    axes.set(**{f"{name}lim": limits})
    if is_log:
        _set_log_ticks(axis, limits[1] / limits[0])
    elif spec.is_integer and name == "x":
        tick_length = len(_format_tick(round(limits[1]))) + 2.5
        bin_count = min(max(int(estimate_width_in_characters(axes) / tick_length), 2), 8)
        axis.set_major_locator(MaxNLocator(bin_count, steps=[1, 2, 5, 10], integer=True))
        axis.set_major_formatter(FuncFormatter(_format_tick))
    elif spec.is_integer:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def _set_log_ticks(axis: Axis, limit_ratio: float) -> None:
    if limit_ratio < 4:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        mantissas = (1, 2, 5) if limit_ratio < 30 else (1, 3) if limit_ratio < 150 else (1,)
        axis.set_major_locator(LogLocator(subs=mantissas, numticks=7))
    axis.set_major_formatter(FuncFormatter(_format_tick))
    axis.set_minor_formatter(NullFormatter())


def _format_tick(value: float, _tick_index: int | None = None) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:g}"
