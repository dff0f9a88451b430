"""Builds the metadata of the measures' columns: labels, defaults, ranges and exclusions."""

import math
from collections.abc import Callable, Sequence

from lacli.components.plugins import wrap_plugin_errors
from lacli.config.loader import Experiment
from lacli.execution.job import Job
from lacli.execution.outputs import CONVERGED, TIME, list_columns
from lacli.experiment.column_names import ResultColumns
from lacli.measures import selection
from lacli.measures.base import Measure, Snapshot
from lacli.measures.best_action import Accuracy
from lacli.results.metadata import Column, OptionalBounds


def describe_measures(
    experiment: Experiment, jobs: Sequence[Job], column_names: ResultColumns
) -> dict[str, Column]:
    requested = {config.component_class.name for config in experiment.measures}
    default_scores: set[str] = set()
    default_curves: set[str] = set()
    ranked: set[str] = set()
    unranked: set[str] = set()
    for job in jobs:
        measured = {config.component_class.name for config in job.measures}
        job_unranked = {*selection.list_unranked_measures(job.environment)}
        ranked |= measured - job_unranked
        unranked |= job_unranked
        default_scores |= measured & {
            *selection.list_default_summary(job.environment, bool(job.until))
        }
        default_curves |= measured & {*selection.list_default_curves(job.environment)}
    unranked -= ranked  # each job's metadata excludes the others from comparisons
    for setup in dict.fromkeys(job.environment for job in jobs):
        default_scores -= {*selection.list_misleading_scores(setup)}
        default_curves -= {*selection.list_misleading_curves(setup)}
    # A column for each action would be too many for the default table.
    listed = (config.component_class for config in experiment.measures)
    in_summary = default_scores | {m.name for m in listed if not m.for_each_action}
    in_curves = requested | default_curves
    columns = {
        name: Column(
            "measure",
            _format_label(measure, name),
            None if measure.name in unranked else measure.better,
            measure.kind,
            family=None if name == measure.name else measure.name,
            is_default=measure.in_summary and measure.name in in_summary,
            is_default_curve=measure.in_curves and measure.name in in_curves,
        )
        for name, measure in column_names.measures.items()
    }
    if experiment.until:
        columns[CONVERGED] = Column("measure", "Share converged", "more", "share")
        columns[TIME] = Column("measure", "Steps to converge", "less", "time", is_default=True)
    return columns


def _format_label(measure: type[Measure], column: str) -> str:
    label = measure.label or measure.name
    if column == measure.name:
        return label
    entry = column[len(measure.name) + 1 : -1]
    noun = measure.entry_noun or ("action" if measure.for_each_action else "entry")
    return f"{label} of {noun} {entry}" if entry.isdigit() else f"{label} of {entry}"


def _list_column_measures(job: Job) -> list[type[Measure]]:
    measures = (config.component_class for config in job.measures)
    return [measure for measure in measures if not issubclass(measure, Snapshot)]


def list_unranked_columns(job: Job) -> list[str]:
    names = selection.list_unranked_measures(job.environment)
    return _list_job_columns(job, lambda measure: measure.name in names)


def _list_job_columns(job: Job, is_selected: Callable[[type[Measure]], bool]) -> list[str]:
    columns = (
        column
        for measure in filter(is_selected, _list_column_measures(job))
        for player in range(len(job.players))
        for column in list_columns(measure, job.environment, player)
    )
    return [*dict.fromkeys(columns)]


def compute_ranges(job: Job) -> dict[str, OptionalBounds]:
    """Return each column's bounds over all the players."""
    ranges: dict[str, tuple[float, float]] = (
        {CONVERGED: (0, 1), TIME: (1, job.steps)} if job.until else {}
    )
    for measure in _list_column_measures(job):
        for player in range(len(job.players)):
            with wrap_plugin_errors(measure):
                low, high = _compute_range(job, measure, player)
            for column in list_columns(measure, job.environment, player):
                other_low, other_high = ranges.get(column, (low, high))
                ranges[column] = min(other_low, low), max(other_high, high)
    return {
        column: (None if math.isinf(low) else low, None if math.isinf(high) else high)
        for column, (low, high) in ranges.items()
    }


def _compute_range(job: Job, measure: type[Measure], player: int) -> tuple[float, float]:
    """Return the bounds of one trial's value. In a team, that is an average over the players."""
    setup = job.environment
    is_team_average = job.spec.plan.is_team and measure.bounded_by_team_ranges
    low, high = measure.get_bounds(setup.average_over_team() if is_team_average else setup, player)
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    if not measure.uses_received_rewards(setup):
        return low, high
    # One rare reward can take a short trial's average outside the range of the means.
    min_reward, max_reward = setup.reward_range
    margin = (max_reward - min_reward) / (1 if job.until else job.steps)
    return max(low - margin, min_reward), min(high + margin, max_reward)


def list_sampled_measures(job: Job) -> list[str]:
    """Return the columns whose expectation changes where a sampled action replaces a policy."""
    setup, schemes = job.environment, [player.scheme for player in job.players]
    if all(scheme.has_exact_policy for scheme in schemes):
        return []
    is_game = setup.component_class.is_game
    # A single player's `means` give its rewards. With several players, only measures call it.
    has_several_players = is_game or "network" in setup.component_class.get_capabilities()
    dependency = "policy feedback" if has_several_players else "policy"
    are_rewards_affected = dependency in job.program.metadata.dependencies
    all_pick = all(scheme.has_custom_pick() or scheme.has_exact_policy for scheme in schemes)

    def is_affected(measure: type[Measure]) -> bool:
        ignores_policy = issubclass(measure, Accuracy) and all_pick
        if are_rewards_affected or not (measure.linear_in_policy or ignores_policy):
            return True
        return is_game and not measure.linear_in_means  # the means follow the others' policies

    return _list_job_columns(job, is_affected)
