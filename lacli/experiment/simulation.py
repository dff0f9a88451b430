"""Runs a planned experiment: first the tuning, and then every job on independent trials."""

import logging
from dataclasses import replace
from typing import NamedTuple

from lacli.config import limits
from lacli.config.loader import Experiment
from lacli.errors import EngineError, InputError, LacliError
from lacli.execution.checkpoints import CheckpointStore
from lacli.execution.dispatch import Dispatcher, estimate_job_seconds
from lacli.execution.job import Job
from lacli.execution.outputs import TIME
from lacli.execution.workers import ProgressCallback
from lacli.experiment import precision
from lacli.experiment.column_names import ResultColumns
from lacli.experiment.columns import build_result
from lacli.experiment.job_result import JobResult
from lacli.experiment.plan import PlannedJob, plan_jobs
from lacli.experiment.samples import make_paths_job, make_portraits_job
from lacli.experiment.snapshots import limit_to_stopping_time, make_pilot_job, make_snapshots_job
from lacli.experiment.tuning.search import Tuner, TuningResult
from lacli.results.result import Result, format_settings
lazy from lacli.experiment.tuning.selection import create_tuner
lazy from lacli.experiment.tuning.tuned_config import format_tuned_config

logger = logging.getLogger("lacli")
_TUNED_CONFIG_NAME = "tuned.yaml"
_MAX_KEPT_VALUES = 400_000_000  # rows times measures in the table of trials


class SimulationOutput(NamedTuple):
    result: Result
    attachments: dict[str, bytes]  # the files to store with the result
    reuse_message: str  # empty if nothing was reused from earlier runs


class Simulation:
    """The constructor completes the validation, so that `run` starts only with valid input."""

    def __init__(self, experiment: Experiment, keep_trials: bool = False) -> None:
        self.experiment = experiment
        self.planned_jobs = plan_jobs(experiment)
        options = experiment.document.get("tuning", {})
        self._tuners = [
            create_tuner(planned, options) if planned.automaton.tuning_ranges else None
            for planned in self.planned_jobs
        ]
        self._keep_trials = keep_trials
        jobs = [job for _, job in self.planned_jobs]
        self._half_widths = precision.read_half_widths(experiment, jobs)
        self._cell_count = sum(len(job.cells) for job in jobs)
        if keep_trials:
            self._check_kept_trials(jobs)

    def _check_kept_trials(self, jobs: list[Job]) -> None:
        max_trials = self.experiment.max_trials
        row_count = max_trials * sum(len(job.cells) * job.outputs.rows_per_cell for job in jobs)
        measure_count = len(ResultColumns(self.experiment, jobs).summary)
        for count, noun, limit in (
            (max_trials * self._cell_count, "trials", limits.MAX_KEPT_TRIALS),
            (row_count * measure_count, f"values of {measure_count:,} measures", _MAX_KEPT_VALUES),
        ):
            if count > limit:
                raise InputError(
                    f"keep_trials would keep {count:,} {noun}, over the limit of {limit:,}; "
                    f"lower `{'max_trials' if self._half_widths else 'trials'}`"
                )

    def estimate_seconds(self) -> float:
        return sum(
            estimate_job_seconds(job) + (len(job.cells) * tuner.seconds_per_cell if tuner else 0)
            for (_, job), tuner in zip(self.planned_jobs, self._tuners, strict=True)
        )

    def run(self, dispatcher: Dispatcher, extend_total: ProgressCallback) -> SimulationOutput:
        """`extend_total` receives the estimated seconds of each extra round for `precision`."""
        try:
            return self._run_jobs(dispatcher, extend_total)
        except LacliError as error:
            if dispatcher.checkpoint_store and not isinstance(error, EngineError):
                dispatcher.checkpoint_store.discard_transient_work()
            raise

    def _run_jobs(self, dispatcher: Dispatcher, extend_total: ProgressCallback) -> SimulationOutput:
        tunings = [
            _tune_cells(planned, tuner, dispatcher) if tuner else []
            for planned, tuner in zip(self.planned_jobs, self._tuners, strict=True)
        ]
        final_jobs = [*map(self._make_final_job, self.planned_jobs, tunings)]
        max_trials = self.experiment.max_trials
        while True:
            job_results = self._run_round(final_jobs, tunings, dispatcher)
            result = build_result(self.experiment, job_results)
            trial_count = precision.choose_trial_count(result, self._half_widths, max_trials)
            if trial_count is None:
                break
            final_jobs = [PlannedJob(a, replace(job, trials=trial_count)) for a, job in final_jobs]
            extend_total(sum(estimate_job_seconds(job) for _, job in final_jobs))
        precision.warn_of_unmet_precision(result, self._half_widths)
        for job_result in job_results:
            _warn_of_capped_trials(job_result)
        store = dispatcher.checkpoint_store
        reuse_message = self._format_reuse(store, final_jobs, tunings) if store else ""
        attachments = {**self.experiment.attachments}
        if any(tunings):
            tuned_config = format_tuned_config(self.experiment, final_jobs)
            attachments[_TUNED_CONFIG_NAME] = tuned_config.encode()
        return SimulationOutput(result, attachments, reuse_message)

    def _make_final_job(self, planned: PlannedJob, tuning: list[TuningResult]) -> PlannedJob:
        cells = [tuned.cell for tuned in tuning] or planned.job.cells
        job = replace(planned.job, cells=cells, keeps_trials=self._keep_trials)
        return planned._replace(job=job)

    def _run_round(
        self, jobs: list[PlannedJob], tunings: list[list[TuningResult]], dispatcher: Dispatcher
    ) -> list[JobResult]:
        """Run every job from its first trial, so that a round equals a run with that `trials`."""
        # The row limit was checked with the initial trial count.
        path_count = min(int(self.experiment.document.get("paths", 0)), self.experiment.trials)
        snapshot_jobs = [make_snapshots_job(job) for _, job in jobs]
        groups = [
            [job, make_paths_job(job, path_count), make_portraits_job(job), make_pilot_job(other)]
            for (_, job), other in zip(jobs, snapshot_jobs, strict=True)
        ]
        totals = {t.job: t for t in dispatcher.run([j for group in groups for j in group if j])}
        for group, snapshot_job in zip(groups, snapshot_jobs, strict=True):
            if snapshot_job and snapshot_job.until and (pilot_job := group[-1]):
                group[-1] = limit_to_stopping_time(snapshot_job, totals[pilot_job])
        if pending := [job for *_, job in groups if job and job not in totals]:
            totals |= {t.job: t for t in dispatcher.run(pending)}
        if dispatcher.checkpoint_store:
            dispatcher.checkpoint_store.retain_totals([*totals.values()])
        return [
            JobResult(automaton, totals[job], tuning, *(totals[j] if j else None for j in extras))
            for (automaton, job), tuning, (_, *extras) in zip(jobs, tunings, groups, strict=True)
        ]

    def _format_reuse(
        self, store: CheckpointStore, jobs: list[PlannedJob], tunings: list[list[TuningResult]]
    ) -> str:
        cell_count = sum(store.count_finished_cells(job) for _, job in jobs)
        is_reused = [tuned.is_reused for tuning in tunings for tuned in tuning]
        message = f"reused {cell_count:,} of {self._cell_count:,} cells"
        if is_reused:
            message += f", and the tuning of {sum(is_reused):,} of {len(is_reused):,}"
        return message if cell_count or any(is_reused) else ""


def _tune_cells(planned: PlannedJob, tuner: Tuner, dispatcher: Dispatcher) -> list[TuningResult]:
    automaton, job = planned
    tuning = [tuner.tune_cell(cell, dispatcher) for cell in job.cells]
    swept_keys = *job.environment.config.swept_columns, *automaton.swept_parameters
    for tuned in tuning:
        settings = format_settings({key: tuned.cell[key] for key in swept_keys})
        prefix = ", ".join([f"{automaton.name} in {job.name}", *settings])
        edge_values = {  # a range cannot be widened beyond the parameter's bounds
            name: tuned.cell[name]
            for name in tuned.edge_parameters
            if tuned.cell[name] not in automaton.get_parameter(name).bounds.values()
        }
        if edge_values:
            values = ", ".join(format_settings(edge_values))
            logger.warning(f"{prefix}: tuned to the edge of a range: {values} (try a wider range)")
        if tuned.is_confirmed is False:
            logger.warning(f"{prefix}: {tuner.unconfirmed_warning}")
    return tuning


def _warn_of_capped_trials(job_result: JobResult) -> None:
    job = job_result.job
    if job.until is None:
        return
    trial_count = job.trials * len(job.cells)
    if capped_count := trial_count - int(job_result.totals.get_moments(TIME).trial_count.sum()):
        logger.warning(
            f"{job_result.automaton.name} in {job.name}: {capped_count:,} of {trial_count:,} "
            f"trials hit the cap of {job.steps:,} steps, and are not in steps_to_converge"
        )
