"""Runs one span of a job as a batch, on the calling thread."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np

from lacli.arrays import Arrays
from lacli.compiler.target import SLOT_COUNT, Target
from lacli.engines.base import Engine
from lacli.engines.batch import PartialSums
from lacli.engines.tracker import ConvergenceTracker, ScoreLayout, TrackerSnapshot, pad_lanes
from lacli.execution.batches import create_batch
from lacli.execution.check_failures import create_check_error
from lacli.execution.job import Job, Span
from lacli.execution.moments import Moments
from lacli.execution.recording import select_sample_steps
from lacli.execution.scores import (
    SpanStatistics,
    list_score_variables,
    select_outputs,
    summarize_span,
)
from lacli.trial.plan import add_prefix, select_by_prefix

_CALL_SECONDS = 0.05  # the target duration of a kernel call, which cannot be cancelled
_MAX_SIMULATOR_STEPS_PER_CALL = 256  # as the duration of its step is unknown


class SpanCheckpoint(NamedTuple):
    """The state of an unfinished span, which any process can resume on any engine."""

    fraction_complete: float
    state: Arrays


class _DiagnosticsRequired(Exception):
    """A check failed in code that does not record which one."""


def run_span(
    job: Job,
    span: Span,
    engine: Engine,
    report_progress: Callable[[float], None],
    checkpoint: SpanCheckpoint | None = None,
    timeout_seconds: float = math.inf,
) -> SpanStatistics | SpanCheckpoint:
    """Run `span` from its start or from `checkpoint`. After `timeout_seconds`, return a checkpoint.

    `report_progress(fraction)` is called after each kernel call, with the fraction of the span
    that it completed. An exception from it cancels the span.
    """
    target = _select_target(job, engine, checkpoint)
    with suppress(_DiagnosticsRequired), closing(_SpanRunner(job, span, engine, target)) as runner:
        return runner.run(checkpoint, report_progress, timeout_seconds)
    # Replay the steps on slower code, to identify the check that failed.
    target = target._replace(has_diagnostics=True)
    with closing(_SpanRunner(job, span, engine, target)) as runner:
        return runner.run(checkpoint, lambda _: report_progress(0), math.inf)


def _select_target(job: Job, engine: Engine, checkpoint: SpanCheckpoint | None) -> Target:
    """A checkpoint fixes the padding of the lanes, which depends on the target that wrote it."""
    target = engine.select_target(job.workload)
    if checkpoint:
        width, is_aligned = checkpoint.state["padding"].tolist()
        if min(width, target.width) >= SLOT_COUNT:
            return target._replace(width=width, is_aligned=bool(is_aligned))
    return target


class _SpanRunner:
    def __init__(self, job: Job, span: Span, engine: Engine, target: Target) -> None:
        self._job, self._engine, self._target = job, engine, target
        self._unit_size = size = job.count_unit_trials(span.start)
        # PartialSums needs every slot of a block filled. Padding lanes repeat the block's first
        # trial, which adds exactly 0. Without curves, only the last vector needs padding.
        self._block_size = size + (-size % target.block_multiple if job.sample_count else 0)
        offsets = np.arange(self._block_size) * (np.arange(self._block_size) < size)
        blocks, self._cells = np.divmod(np.arange(*span), len(job.cells))
        self._first_trials = blocks * job.block_size
        self._lane_count = len(blocks) * self._block_size
        cells = pad_lanes(self._cells.repeat(self._block_size), target.width)
        trials = pad_lanes((self._first_trials[:, None] + offsets).ravel(), target.width)
        self._curves = Moments.create_empty(
            len(blocks), len(job.recorded_steps), len(job.outputs.curves)
        )
        self._step = self._sample_index = 0
        self._batch = create_batch(job, engine, target, cells, trials)
        self._tracker: ConvergenceTracker | None = None
        if job.until:
            names = list_score_variables(job), list_score_variables(job, only_curves=True)
            layout = ScoreLayout(*names, len(blocks), self._block_size, size)
            self._tracker = engine.create_tracker(self._batch, layout, target)

    def close(self) -> None:
        self._batch.close()

    def run(
        self,
        checkpoint: SpanCheckpoint | None,
        report_progress: Callable[[float], None],
        timeout_seconds: float,
    ) -> SpanStatistics | SpanCheckpoint:
        job, tracker, deadline = self._job, self._tracker, time.monotonic() + timeout_seconds
        reported = (
            checkpoint.fraction_complete if checkpoint and self._restore(checkpoint.state) else 0.0
        )
        for fraction in self._run_until_converged(tracker) if tracker else self._run_all_steps():
            report_progress(fraction - reported)
            reported = fraction
            if time.monotonic() >= deadline:
                return SpanCheckpoint(fraction, self._take_snapshot())
        report_progress(1 - reported)
        scores = self._read_scores()
        # The final values fill the last sample, and all those after the last trial converged.
        moments = Moments.from_values(select_outputs(job, scores, job.outputs.curves))
        self._curves.set_slice(np.s_[:, self._sample_index :], moments.get_slice(np.s_[:, None]))
        return summarize_span(job, self._cells, self._first_trials, self._curves, scores)

    def _read_scores(self) -> Arrays:
        """Return the scores with axes for the units and their trials in place of the lane axis."""
        if self._tracker:
            scores = self._tracker.read_scores()
        else:
            scores = self._batch.read_variables(list_score_variables(self._job))
        lanes, trials = np.s_[..., : self._lane_count], np.s_[..., : self._unit_size]
        return {
            name: values[lanes].reshape(*values.shape[:-1], -1, self._block_size)[trials]
            for name, values in scores.items()
        }

    # Checkpoints

    def _get_curve_arrays(self) -> Arrays:
        return {f"curves {index}": array for index, array in enumerate(self._curves)}

    def _take_snapshot(self) -> Arrays:
        arrays = self._get_curve_arrays() | {
            "padding": np.array([self._target.width, self._target.is_aligned]),
            "position": np.array([self._step, self._sample_index]),
        }
        if not self._tracker:
            return arrays | add_prefix("batch ", self._batch.take_snapshot())
        arrays["lanes"], state, scores = self._tracker.take_snapshot()
        return arrays | add_prefix("batch ", state) | add_prefix("score ", scores)

    def _restore(self, arrays: Arrays) -> bool:
        """Return False, and restore nothing, if `arrays` were padded for another vector width."""
        if arrays["padding"][0] != self._target.width:
            return False
        self._step, self._sample_index = arrays["position"].tolist()
        for name, array in self._get_curve_arrays().items():
            array[...] = arrays[name]
        state, scores = (select_by_prefix(prefix, arrays) for prefix in ("batch ", "score "))
        if self._tracker:
            self._tracker.restore_snapshot(TrackerSnapshot(arrays["lanes"], state, scores))
        else:
            self._batch.restore_snapshot(state)
        return True

    # Stepping. Each generator yields the completed fraction wherever a checkpoint can be taken.

    def _get_steps_per_call(self) -> int:
        lane_count = self._tracker.running_lane_count if self._tracker else self._batch.lane_count
        seconds = self._engine.estimate_step_seconds(self._job.program, lane_count)
        step_count = max(1, int(_CALL_SECONDS / seconds))
        is_simulator = self._job.environment.component_class.is_simulator
        return min(step_count, _MAX_SIMULATOR_STEPS_PER_CALL) if is_simulator else step_count

    def _run_all_steps(self) -> Iterator[float]:
        job, sample_steps = self._job, self._job.recorded_steps
        while True:
            step, first = self._step, self._sample_index
            last = min(first + self._engine.samples_per_call, len(sample_steps) - 1)
            stop = min(step + self._get_steps_per_call(), int(sample_steps[last]))
            samples = slice(first, int(sample_steps.searchsorted(stop)))
            is_last = stop == job.steps
            if samples.stop > first and job.outputs.curves:
                offsets = sample_steps[samples] - step
                sums = self._batch.record(stop - step, is_last, offsets, self._block_size)
                self._set_curves(sums, samples.stop)
            else:
                self._batch.advance(stop - step, is_last)
            self._raise_if_failed()
            self._step, self._sample_index = stop, samples.stop
            if is_last:
                break
            yield stop / job.steps

    def _run_until_converged(self, tracker: ConvergenceTracker) -> Iterator[float]:
        """A trial that has converged stops running, and keeps its last scores."""
        job, sample_steps = self._job, self._job.recorded_steps
        stops = select_sample_steps(job.steps, 0, stops_early=True)
        for stop in stops[stops.searchsorted(self._step) :].tolist():
            while self._step < stop:
                step_count = min(stop - self._step, self._get_steps_per_call())
                self._batch.advance(step_count)
                self._step += step_count
                self._raise_if_failed()
                active_fraction = min(tracker.running_lane_count / self._lane_count, 1)
                yield 1 - active_fraction * (1 - self._step / job.steps)
            if self._step == job.steps or not tracker.remove_converged():
                return
            if job.sample_count and sample_steps[self._sample_index] == self._step:
                self._set_curves(tracker.sum_curves(), self._sample_index + 1)

    def _set_curves(self, sums: PartialSums, stop_index: int) -> None:
        """Store the samples from the current one up to `stop_index`."""
        moments = Moments.from_partial_sums(sums, self._unit_size)
        samples = np.s_[:, self._sample_index : stop_index]
        self._curves.set_slice(samples, moments.get_slice(np.s_[: len(self._cells)]))
        self._sample_index = stop_index

    def _raise_if_failed(self) -> None:
        if not self._batch.has_failed():
            return
        if not self._target.has_diagnostics:
            raise _DiagnosticsRequired
        if failure := self._batch.find_failure():
            lane = self._tracker.get_original_lane(failure.lane) if self._tracker else failure.lane
            unit, offset = divmod(min(lane, self._lane_count - 1), self._block_size)
            trial_index = self._first_trials[unit] + (offset if offset < self._unit_size else 0)
            cell = self._job.cells[int(self._cells[unit])]
            raise create_check_error(failure, self._job, cell, int(trial_index))
