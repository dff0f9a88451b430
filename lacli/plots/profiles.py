"""Panels of a density, or of any other long vector, over time."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from lacli.plots.heat_maps import add_colorbar
from lacli.plots.legend import LegendBuilder, LegendLabel
from lacli.plots.line_styles import LineStyle
from lacli.plots.panel import AxisSpec, AxisSpecs, FigurePanel
from lacli.plots.snapshots import SnapshotSeries, iterate_snapshot_series
from lacli.plots.view import ResultView
from lacli.results.metadata import SnapshotLayout


class _Profile(NamedTuple):
    axis_label: str
    bin_edges: Any
    values: Any  # by frame and bin
    is_integer: bool = False  # whether the bins are the entries of a vector


def create_profile_panels(view: ResultView, layout: SnapshotLayout | None) -> Iterator[FigurePanel]:
    """Yield a heat map of all the frames, and curves of a few, for each series."""
    for series in iterate_snapshot_series(view, layout):
        draw_curves = partial(_draw_curves, frames=series.select_frames(5))
        for name, draw in ("heat_map", _draw_heat_map), ("curves", draw_curves):
            parts, measure = [*series.name_parts, name], f"{series.measure} {name}"
            draw_series = partial(draw, series=series)
            yield FigurePanel(series.format_title(), parts, draw_series, measure, "diagram")


def create_profile_frame_panels(series: SnapshotSeries) -> list[FigurePanel]:
    return series.create_frame_panels(_draw_curves)


def _build_profile(series: SnapshotSeries) -> _Profile:
    """A density covers the automaton's range from `low` to `high`, and integrates to 1."""
    entry_count, record = series.values.shape[1], series.view.result.get_record(series.cell)
    low, high = record.get("low", np.nan), record.get("high", np.nan)
    if series.layout != "density" or not low < high:
        return _Profile("Entry", np.arange(entry_count + 1) - 0.5, series.values, is_integer=True)
    integrals = series.values.mean(axis=1, keepdims=True) * (high - low)
    return _Profile("Action", np.linspace(low, high, entry_count + 1), series.values / integrals)


def _draw_heat_map(axes: Axes, legend: LegendBuilder, series: SnapshotSeries) -> AxisSpecs:
    profile, steps = _build_profile(series), series.steps
    step_edges = np.concatenate([steps[:1], (steps[1:] + steps[:-1]) / 2, steps[-1:]])
    low, high = series.view.options.ranges.get(series.measure, (None, None))
    # The square root keeps an early, wide density visible beside a late, narrow one.
    norm = PowerNorm(0.5, low or 0, high) if series.layout else PowerNorm(1, low, high)
    mesh = axes.pcolormesh(step_edges, profile.bin_edges, profile.values.T, norm=norm)
    mesh.set_rasterized(True)
    axes.set(xlabel="Step", ylabel=profile.axis_label)
    add_colorbar(axes, mesh, series.label)
    y_spec = AxisSpec("action", is_integer=profile.is_integer, is_always_linear=True)
    return AxisSpec("step", is_integer=True), y_spec


def _draw_curves(
    axes: Axes, legend: LegendBuilder, series: SnapshotSeries, frames: list[int]
) -> AxisSpecs:
    profile = _build_profile(series)
    edges = profile.bin_edges
    centers = (edges[1:] + edges[:-1]) / 2
    for rank, frame in enumerate(frames):
        style = LineStyle(0, len(frames) - 1 - rank, 0).shade_by_rank(rank, len(frames))
        axes.plot(centers, profile.values[frame], **(line := style.get_properties()))
        if len(frames) > 1:
            legend.add_line(LegendLabel(f"step {series.steps[frame]:,}"), line)
    # The frames of an animation share one range.
    extremes = np.nanmin(profile.values), np.nanmax(profile.values)
    axes.update_datalim([(centers[0], value) for value in extremes])
    axes.set(xlabel=profile.axis_label, ylabel=series.label)
    x_spec = AxisSpec("action", limits=(edges[0], edges[-1]), is_integer=profile.is_integer)
    return x_spec, AxisSpec(series.measure, limits=(0 if series.layout else None, None))
