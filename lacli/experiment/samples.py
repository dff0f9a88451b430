"""Jobs of single trials, which record full trajectories for sample paths and phase portraits."""

from dataclasses import replace
from itertools import product

import numpy as np

from lacli.arrays import Array
from lacli.config.observers import get_builtin_measure
from lacli.execution.job import FIRST_TRIAL, Job
from lacli.experiment.job_result import JobResult
from lacli.experiment.snapshots import replace_outputs, select_spaced_indices
from lacli.measures.selection import PROBABILITIES_MEASURE
from lacli.results.result import Columns
from lacli.trial.plan import START_ROW

# By path and player: the initial probability of the first action.
_STARTS = np.array([*product((0.15, 0.5, 0.85), repeat=2)])
_PORTRAIT_SAMPLE_COUNT = 250


def make_paths_job(job: Job, path_count: int) -> Job | None:
    """Return a job with a separate cell for each of the first `path_count` trials of each cell."""
    trials = range(min(path_count, job.trials))
    cells = [{**cell, FIRST_TRIAL: trial} for cell in job.cells for trial in trials]
    return replace(job, cells=cells, trials=1, keeps_trials=False) if cells else None


def make_portraits_job(job: Job) -> Job | None:
    """For a game of two players with two actions, return a job with a trial from each start."""
    accepts_start = all(p.scheme.takes_start and p.scheme.has_probabilities for p in job.players)
    if job.environment.actions != [2, 2] or len(job.players) != 2 or not accepts_start:
        return None
    starts = range(len(_STARTS))
    return replace(
        job,
        cells=[
            {**job.cells[c], FIRST_TRIAL: n, START_ROW: n}
            for c in select_spaced_indices(len(job.cells))
            for n in starts
        ],
        trials=1,
        measures=replace_outputs(job, [get_builtin_measure(PROBABILITIES_MEASURE)]),
        sample_count=_PORTRAIT_SAMPLE_COUNT,
        keeps_trials=False,
        starts=np.stack([_STARTS.T, 1 - _STARTS.T], axis=-1),
    )


def tabulate_portraits(job_result: JobResult) -> tuple[Array, Columns]:
    if job_result.portraits is None:
        return np.zeros(0, int), {}
    steps, p = job_result.portraits.job.recorded_steps, job_result.portraits.curves.mean
    cells, paths, sample_indices = np.indices((len(p) // len(_STARTS), len(_STARTS), len(steps)))
    columns = {"path": paths, "step": steps[sample_indices], "x": p[..., 0], "y": p[..., 2]}
    return select_spaced_indices(len(job_result.job.cells))[cells.ravel()], {
        k: v.ravel() for k, v in columns.items()
    }
