"""The job that records a job's snapshots, by running its first trials again."""

from dataclasses import fields, replace
from functools import cached_property

import numpy as np

from lacli.arrays import Array
from lacli.components.registry import is_builtin
from lacli.config.observers import ObserverConfig
from lacli.config.validation_errors import format_limit_error
from lacli.errors import InputError
from lacli.execution.job import Job
from lacli.execution.outputs import Outputs
from lacli.execution.recording import select_sample_steps
from lacli.execution.totals import Totals
from lacli.measures.base import Measure, Snapshot
from lacli.measures.variants import create_variant
from lacli.results.result import Columns

MAX_SNAPSHOT_VALUES = 5_000_000  # for one cell
_DEFAULT_VALUES_PER_CELL, _DEFAULT_VALUES_PER_SWEEP = 400_000, 1_200_000
_DEFAULT_STEP_COUNT, _MIN_DEFAULT_STEP_COUNT = 41, 5
_MAX_CELL_COUNT = 12


class SnapshotJob(Job):
    """Its curves are the snapshots' entries, at `sample_count` steps."""

    @cached_property
    def snapshot_lengths(self) -> dict[str, int]:
        types, plan = self.program.variable_types, self.spec.plan
        slots = enumerate(plan.list_slots(plan.measures))
        return {m.name: types[f"scores.{n}"].length for n, (_, m) in slots if m.in_curves}

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.spec.plan, self.environment, self.snapshot_lengths)

    @cached_property
    def recorded_steps(self) -> Array:
        """The first step, the last, and others between them at about equal intervals."""
        count = max(self.sample_count, 2)
        if self.until:  # a trial can be read only at the steps at which convergence is tested
            steps = select_sample_steps(self.steps, 0, stops_early=True)
            return steps[select_spaced_indices(len(steps), count)]
        return np.unique(np.linspace(0, self.steps, count).round().astype(int))


def select_spaced_indices(length: int, max_count: int = _MAX_CELL_COUNT) -> Array:
    """Return at most `max_count` indices below `length`, at equal intervals."""
    return np.linspace(0, length - 1, min(length, max_count)).round().astype(int)


def replace_outputs(
    job: Job, measures: list[ObserverConfig[Measure]]
) -> list[ObserverConfig[Measure]]:
    """Return `measures`, and without outputs any of `job`'s others that a plugin may read."""
    has_builtin_rule = job.until is None or is_builtin(job.until.component_class)
    if has_builtin_rule and all(is_builtin(measure) for measure, _ in measures):
        return measures
    names = {measure.name for measure, _ in measures}
    hidden = frozendict(in_curves=False, in_summary=False)
    return measures + [
        ObserverConfig(create_variant(measure, hidden), values)
        for measure, values in job.measures
        if measure.is_traced and measure.name not in names
    ]


def make_snapshots_job(job: Job) -> SnapshotJob | None:
    """All of a job's snapshots share the smallest `max_trials` and the largest `snapshot_count`."""
    snapshots = {
        measure: values for measure, values in job.measures if issubclass(measure, Snapshot)
    }
    if not snapshots:
        return None
    traced = frozendict(in_curves=True, is_traced=True)
    single_cell_job = replace(
        SnapshotJob(**{field.name: getattr(job, field.name) for field in fields(job)}),
        cells=job.cells[:1],
        trials=min(job.trials, *(measure.max_trials for measure in snapshots)),
        measures=replace_outputs(
            job, [ObserverConfig(create_variant(m, traced), v) for m, v in snapshots.items()]
        ),
        sample_count=_DEFAULT_STEP_COUNT,
        keeps_trials=False,
    )
    length = sum(single_cell_job.snapshot_lengths.values())
    default = min(_DEFAULT_STEP_COUNT, _DEFAULT_VALUES_PER_CELL // length)
    step_count = max(m.snapshot_count or max(default, _MIN_DEFAULT_STEP_COUNT) for m in snapshots)
    value_count = length * min(step_count, job.steps + 1)
    if value_count > MAX_SNAPSHOT_VALUES:
        problem = format_limit_error(value_count, "values in snapshots", MAX_SNAPSHOT_VALUES)
        raise InputError(f"{job.name}: {problem}; set a lower `snapshots`")
    cell_count = min(max(_DEFAULT_VALUES_PER_SWEEP // value_count, 1), _MAX_CELL_COUNT)
    cells = [job.cells[index] for index in select_spaced_indices(len(job.cells), cell_count)]
    return replace(single_cell_job, cells=cells, sample_count=step_count)


def make_pilot_job(job: SnapshotJob | None) -> SnapshotJob | None:
    """Return the job that finds when the trials of `job` stop, if `steps` is only their cap."""
    return replace(job, sample_count=2) if job and job.until else job


def limit_to_stopping_time(job: SnapshotJob, pilot: Totals) -> SnapshotJob:
    """Return `job` with the step at which its last trial stops in place of the cap."""
    _, times, counts = pilot.times.to_table()
    is_capped = counts.sum() < job.trials * len(job.cells)
    return job if is_capped else replace(job, steps=max(int(times.max()), 1))


def tabulate_snapshots(totals: Totals, cell_rows: Array) -> Columns:
    """`cell_rows` has the first summary row of each cell of the job that `totals` repeats."""
    job = totals.job
    assert isinstance(job, SnapshotJob)
    steps, lengths = job.recorded_steps, job.snapshot_lengths
    # These have an entry for each value of one cell, by snapshot, step and index.
    step_indices = np.concatenate([np.arange(len(steps)).repeat(n) for n in lengths.values()])
    indices = np.concatenate([np.tile(np.arange(n), len(steps)) for n in lengths.values()])
    sizes = np.array([*lengths.values()])
    offsets = (sizes.cumsum() - sizes).repeat(sizes * len(steps))
    metrics = np.array([*lengths], object).repeat(sizes * len(steps))
    cell_count = len(job.cells)
    rows = cell_rows[select_spaced_indices(len(cell_rows), cell_count)]
    return {
        "row": rows.repeat(len(indices)),
        "metric": np.tile(metrics, cell_count),
        "step": np.tile(steps[step_indices], cell_count),
        "entry": np.tile(indices, cell_count),
        "value": totals.curves.mean[:, step_indices, offsets + indices].ravel(),
        "trials": np.full(cell_count * len(indices), job.trials),
    }
