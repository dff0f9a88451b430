"""Determines which figures to draw from a set of results, and their file names."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lacli.config.plot_section import as_list
from lacli.plots.curves import create_group_panels
from lacli.plots.file_names import make_file_name, make_unique_file_names
from lacli.plots.kinds import (
    KINDS_FOR_ANY_MEASURE,
    KINDS_WITHOUT_MEASURE,
    PANEL_FACTORIES,
    SNAPSHOT_KINDS,
    create_panels,
)
from lacli.plots.options import SELECTION_KEYS, PlotOptions, PlotSettings, list_quantile_columns
from lacli.plots.panel import FigurePanel
from lacli.plots.view import ResultView
from lacli.results.result import Result, group_by

log = logging.getLogger("lacli")


class PlotSource(NamedTuple):
    result: Result
    settings: PlotSettings  # the result's `plot:` section
    output_directory: Path


class FigureSpec(NamedTuple):
    """One figure, which can have several pages and formats."""

    output_directory: Path
    name: str
    title: str
    kinds: Sequence[str]  # the first that has any panels is used
    views: Sequence[ResultView]

    @property
    def options(self) -> PlotOptions:
        return self.views[0].options

    def create_panels(self) -> Iterator[FigurePanel]:
        for kind in self.kinds:
            if kind == "curves" and len(self.views) > 1:
                panels = create_group_panels(self.views)
            else:
                panels = chain.from_iterable(create_panels(kind, view) for view in self.views)
            if first_panel := next(panels, None):
                return chain([first_panel], panels)
        return iter(())

    def has_panels(self) -> bool:
        return any(self.create_panels())


def plan_result_figures(
    source: PlotSource, overrides: PlotSettings, figure_names: Sequence[str]
) -> Iterator[FigureSpec]:
    """Plan the figures that go in the result's own directory."""
    stems = {} if source.result.group else _select_named_figures([source], overrides, figure_names)
    # A config with `figures` gets no default figures, unless it also has `kinds`.
    has_defaults = "figures" not in source.settings or "kinds" in source.settings
    if not figure_names and (has_defaults or _replaces_configured_figures(overrides)):
        defaults = _plan_default_figures(source, overrides)
        yield from (spec for spec in defaults if spec.kinds[0] not in stems)
    for name, stem in stems.items():
        yield from _plan_named_figure(name, [source], overrides, source.output_directory, stem)


def plan_group_figures(
    sources: Sequence[PlotSource],
    overrides: PlotSettings,
    figure_names: Sequence[str],
    output_directory: Path,
) -> Iterator[FigureSpec]:
    """Plan the figures that combine the results of each `group`."""
    groups = group_by((s for s in sources if s.result.group), lambda s: str(s.result.group))
    includes_curves = not figure_names and "curves" in as_list(overrides.get("kinds", "curves"))
    for group, prefix in _map_to_file_names(groups).items():
        members = groups[group]
        for name, stem in _select_named_figures(members, overrides, figure_names).items():
            inputs = [source for source in members if name in source.settings.get("figures", {})]
            stem = f"{prefix}-{stem}"
            yield from _plan_named_figure(name, inputs, overrides, output_directory, stem)
        inputs = [s for s in members if "figures" not in s.settings or "metrics" in overrides]
        if includes_curves and len(inputs) > 1:
            yield from _plan_group_curves(inputs, overrides, output_directory, prefix)


def _plan_default_figures(source: PlotSource, overrides: PlotSettings) -> Iterator[FigureSpec]:
    options = PlotOptions().merge_settings(source.settings, overrides)
    kinds = list(PANEL_FACTORIES if options.kinds is None else options.kinds)
    if "metrics" in overrides and "kinds" not in overrides:
        options = replace(options, kinds=None)
        kinds = [kind for kind in PANEL_FACTORIES if kind not in KINDS_WITHOUT_MEASURE]
    title, suffix = _resolve_title(options, source.result.title), _format_suffix(overrides)
    for kind in kinds:
        metrics = overrides.get("metrics", _get_configured_metrics(source, kind))
        view = ResultView(source.result, options.merge_settings({"metrics": metrics}))
        spec = FigureSpec(source.output_directory, kind + suffix, title, [kind], [view])
        if spec.has_panels():
            yield spec
            # `xlim` and `ylim` apply to the first figure only, as the others have different axes.
            options = replace(options, xlim=None, ylim=None)


def _plan_named_figure(
    name: str,
    sources: Sequence[PlotSource],
    overrides: PlotSettings,
    output_directory: Path,
    stem: str,
) -> Iterator[FigureSpec]:
    views = []
    for source in sources:
        figure_settings = source.settings["figures"][name]
        kinds = as_list(figure_settings.get("kinds", (*KINDS_FOR_ANY_MEASURE, *SNAPSHOT_KINDS)))
        metrics = _get_configured_metrics(source, kinds[0] if kinds else "")
        options = PlotOptions().merge_settings(
            source.settings, {"kinds": kinds, "metrics": metrics}, figure_settings
        )
        # An override is intersected with the figure's selection. [None] matches nothing.
        intersections = {
            key: [value for value in as_list(overrides[key]) if value in selection] or [None]
            for key in overrides.keys() & SELECTION_KEYS
            if (selection := getattr(options, key))
        }
        views.append(ResultView(source.result, options.merge_settings(overrides, intersections)))
    options, suffix = views[0].options, _format_suffix(overrides)
    title = _resolve_title(options, sources[0].result.title)
    spec = FigureSpec(output_directory, stem + suffix, title, options.kinds or (), views)
    if spec.has_panels():
        yield spec
    elif not suffix:
        path = output_directory / stem
        log.warning(f"{path} is not drawn: nothing matches its `kinds` and `metrics`")


def _plan_group_curves(
    sources: Sequence[PlotSource], overrides: PlotSettings, output_directory: Path, prefix: str
) -> Iterator[FigureSpec]:
    """Plan a figure for each measure that any of `sources` has a curve of."""
    views = []
    for source in sources:
        metrics = {"metrics": _get_configured_metrics(source, "curves")}
        options = PlotOptions().merge_settings(source.settings, metrics, overrides)
        views.append(ResultView(source.result, options))
    group = str(sources[0].result.group)
    title = _resolve_title(views[0].options, group)
    if title and "title" not in overrides:  # a member's title does not apply to the group
        title = group
    suffix = _format_suffix(overrides, [key for key in SELECTION_KEYS if key != "metrics"])
    measures = (m for view in views for m in view.select_measures("curves", view.cells))
    for measure in dict.fromkeys(measures):
        measure_views = [ResultView(v.result, replace(v.options, metrics=[measure])) for v in views]
        name = f"{prefix}-{make_file_name(measure)}{suffix}"
        yield FigureSpec(output_directory, name, title, ["curves"], measure_views)


def _select_named_figures(
    sources: Sequence[PlotSource], overrides: PlotSettings, figure_names: Sequence[str]
) -> dict[str, str]:
    """Map each requested entry of the sources' `figures` to its file stem."""
    names = dict.fromkeys(name for source in sources for name in source.settings.get("figures", {}))
    stems = _map_to_file_names(names)
    if figure_names:
        return {name: stem for name, stem in stems.items() if name in figure_names}
    return {} if _replaces_configured_figures(overrides) else stems


def _replaces_configured_figures(overrides: PlotSettings) -> bool:
    return "kinds" in overrides or "metrics" in overrides


def _get_configured_metrics(source: PlotSource, kind: str) -> list[str]:
    """Return the entries of the config's `metrics` that apply to `kind`.

    A measure that is in both tables applies only to the curves, if those are drawn.
    """
    result, metrics = source.result, as_list(source.settings.get("metrics", []))
    if not metrics:
        return []
    curve_names, summary_names = (
        {key for name in result.list_measures(table) for key in (name, result.columns[name].family)}
        for table in ("curves", "summary")
    )
    if kind == "curves":
        return [name for name in metrics if name in curve_names]
    summary_names.update(list_quantile_columns(result))
    if kind == "pareto":
        return [name for name in metrics if name in summary_names]
    if "curves" in as_list(source.settings.get("kinds", "curves")):
        summary_names -= curve_names
    return [name for name in metrics if name in summary_names and kind in KINDS_FOR_ANY_MEASURE]


def _format_suffix(overrides: PlotSettings, keys: Iterable[str] = SELECTION_KEYS) -> str:
    """Return the file name suffix that stops a selection from overwriting the full figure."""
    parts = [
        f"player{value}" if key == "players" else value
        for key in keys
        for value in sorted(set(as_list(overrides.get(key, []))))
    ]
    return f"-{make_file_name('-'.join(parts))}" if parts else ""


def _resolve_title(options: PlotOptions, default_title: str) -> str:
    return default_title if options.title is None else options.title


def _map_to_file_names(names: Collection[str]) -> dict[str, str]:
    return dict(zip(names, make_unique_file_names(names), strict=True))
