"""Builds the metadata that describes a result's columns and jobs."""

from collections.abc import Sequence

from lacli.components.plugins import digest_source_files
from lacli.config.loader import Experiment
from lacli.execution.outputs import TIME
from lacli.experiment.column_names import QUANTILES, ResultColumns
from lacli.experiment.graph_tables import assign_graph_indices, describe_snapshots
from lacli.experiment.job_result import JobResult
from lacli.experiment.measure_metadata import (
    compute_ranges,
    describe_measures,
    list_sampled_measures,
    list_unranked_columns,
)
from lacli.measures.selection import list_misleading_scores
from lacli.results.metadata import Column, JobMetadata, ResultMetadata

_MAX_SWITCH_TIMES = 1000  # a figure cannot show more


def build_result_metadata(
    experiment: Experiment, outcomes: Sequence[JobResult], column_names: ResultColumns
) -> ResultMetadata:
    columns = {name: Column("parameter", name) for name in column_names.parameters}
    columns |= {
        name: Column("setting", heading) for name, heading in column_names.setting_headings.items()
    }
    for name, column in describe_measures(
        experiment, [o.job for o in outcomes], column_names
    ).items():
        columns |= {name: column, f"{name}_se": Column("error", column.label)}
    for name, percent in QUANTILES.items() if experiment.until else ():
        label = "Median steps" if percent == 50 else f"Steps for {percent}% to converge"
        columns[name] = Column("quantile", label, family=TIME)
    components = (
        component for outcome in outcomes for component in outcome.job.spec.plan.components
    )
    graph_indices = assign_graph_indices(outcomes)
    jobs = [_build_job_metadata(o, graph_indices.get(o.job.environment)) for o in outcomes]
    snapshots = describe_snapshots(outcomes)
    return ResultMetadata(columns, jobs, digest_source_files(components), snapshots=snapshots)


def _build_job_metadata(outcome: JobResult, graph_index: int | None) -> JobMetadata:
    job, setup, automaton = outcome.job, outcome.job.environment, outcome.automaton
    means = setup.fixed_means
    variances = setup.noise_variances
    is_two_by_two = setup.payoffs is not None and setup.actions == [2, 2]
    times = [time for time in setup.switch_times if time < job.steps]
    starts = [list(player.start or ()) for player in job.players]
    vectors = [player.get_vectors(job.cells[0]) for player in job.players]
    return JobMetadata(
        setup.config.name,
        automaton.name,
        outcome.row_count,
        ", ".join(dict.fromkeys(player.scheme.name for player in job.players)),
        environment_label=setup.config.label,
        automaton_label=automaton.label,
        environment_swept=setup.config.swept_columns,
        automaton_swept=automaton.swept_parameters,
        tuned=[*automaton.tuning_ranges],
        ranges=compute_ranges(job),
        sampled_measures=list_sampled_measures(job),
        unranked_measures=list_unranked_columns(job),
        misleading_measures=list_misleading_scores(setup),
        noise_variances=[] if variances is None else variances.reshape(-1, *setup.actions).tolist(),
        switch_times=times if len(times) <= _MAX_SWITCH_TIMES else [],
        switch_every=setup.switch_every and setup.config.get_column_name(setup.switch_every),
        means=None if means is None else means.tolist(),
        teachers=setup.teachers,
        stationary=setup.stationary,
        time_varying=setup.is_changing and "means" in setup.component_class.get_capabilities(),
        players=setup.player_count,
        team=job.spec.plan.is_team,
        payoffs=setup.payoffs.tolist() if is_two_by_two else None,  # type: ignore[union-attr]
        starts=starts if any(starts) else [],
        vectors=vectors if any(vectors) else [],
        graph=graph_index,
        grid_shape=list(setup.graph.grid_shape or ()) if setup.graph else [],
        action_names=[setup.get_action_names(player) for player in range(len(job.players))],
    )
