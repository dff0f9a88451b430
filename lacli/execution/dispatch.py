"""Splits jobs into spans, submits the spans to a worker pool and accumulates their statistics."""

import contextlib
import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue

from lacli.engines.base import BatchLimits, Engine
from lacli.engines.selection import CPU_ENGINE, EngineName, select_engines
from lacli.execution.checkpoints import CheckpointStore
from lacli.execution.job import Job, Span
from lacli.execution.scores import SpanStatistics
from lacli.execution.span_runner import SpanCheckpoint
from lacli.execution.totals import Totals
from lacli.execution.workers import ProgressCallback, Task, TaskResult, WorkerPool

# The target duration of a span. It amortizes Python's overhead, and bounds the work lost to a kill.
SPAN_SECONDS = 0.25
_UNTIL_SPAN_FACTOR = 4  # under `until`, a span returns to Python dozens of times
# A longer span is checkpointed at this interval, or less often if it would exceed the write rate.
CHECKPOINT_INTERVAL_SECONDS = 2.0
MAX_CHECKPOINT_BYTES_PER_SECOND = 2e7
# A simulator whose step is faster than this runs in wider batches, which share the cost of a call.
_FAST_SIMULATOR_STEP_SECONDS, _FAST_SIMULATOR_LANE_COUNT = 5e-6, 256


def _is_fast_simulator(job: Job, seconds_per_unit: float) -> bool:
    max_seconds = _FAST_SIMULATOR_STEP_SECONDS * job.block_size * job.steps
    return bool(job.environment.component_class.is_simulator) and seconds_per_unit < max_seconds


def _compute_max_unit_count(
    job: Job, unit_count: int, limits: BatchLimits, thread_count: int
) -> int:
    """Return the largest span within `limits` that divides `unit_count` evenly among threads."""
    limit = min(
        limits.max_lane_count // job.block_size, limits.max_curve_points // job.curve_point_count
    )
    span_count = thread_count * math.ceil(unit_count / thread_count / max(limit, 1))
    even_count = math.ceil(unit_count / span_count)
    return min(limit, max(even_count, limits.min_lane_count // job.block_size))


def estimate_job_seconds(job: Job) -> float:
    """Return the job's estimated CPU time, which is its weight in the progress bar."""
    step_seconds = CPU_ENGINE.estimate_step_seconds(job.program, job.workload.trial_count)
    return step_seconds * job.expected_step_count


@dataclass
class _PendingSpan:
    totals: Totals
    task: Task
    elapsed_seconds: float = 0
    statistics: SpanStatistics | None = None
    error: BaseException | None = None


class Dispatcher:
    """Runs jobs on `pool`, and reports progress in the units of `estimate_job_seconds`."""

    def __init__(
        self, pool: WorkerPool, engine_name: EngineName, report_progress: ProgressCallback
    ) -> None:
        self.checkpoint_store: CheckpointStore | None = None
        self.pool = pool
        self._engine_name = engine_name
        self._report_progress = report_progress
        self._completions: SimpleQueue[tuple[_PendingSpan, Future[TaskResult]]] = SimpleQueue()

    @contextlib.contextmanager
    def allot_progress(self, seconds: float) -> Iterator[None]:
        """Report exactly `seconds` for work of unknown length, approaching it asymptotically."""
        report_progress, fraction = self._report_progress, 0.0

        def report_saturated_progress(increment: float) -> None:
            nonlocal fraction
            previous, fraction = fraction, fraction + increment / seconds
            report_progress(seconds * (math.tanh(fraction) - math.tanh(previous)))

        self._report_progress = report_saturated_progress
        try:
            yield
        finally:
            self._report_progress = report_progress
        report_progress(seconds * (1 - math.tanh(fraction)))

    def run(self, jobs: Sequence[Job], repeat_count: int = 1) -> list[Totals]:
        """`repeat_count` is the expected number of similar calls, which share the compile time."""
        if not self.checkpoint_store:
            totals = [*map(Totals, jobs)]
            self._run_remaining_units(totals, repeat_count)
            return totals
        restored = [*map(self.checkpoint_store.restore_job, jobs)]
        self._run_remaining_units([part for job in restored for part in job.parts], repeat_count)
        return [job.merge_parts() for job in restored]

    def _run_remaining_units(self, all_totals: Sequence[Totals], repeat_count: int) -> None:
        for totals in all_totals:
            if totals.completed_unit_count:
                self._report_units(totals.job, totals.completed_unit_count)
        incomplete = [t for t in all_totals if t.completed_unit_count < t.job.unit_count]
        workloads = [totals.job.workload for totals in incomplete]
        engines = select_engines(self._engine_name, workloads, repeat_count)
        for index, totals in enumerate(incomplete):
            # A simulator's blocks are too small to amortize the NumPy engine's overhead.
            if totals.job.environment.component_class.is_simulator and self._engine_name == "auto":
                engines[index] = CPU_ENGINE
        seconds_per_unit: dict[Job, float] = {}
        queue: deque[_PendingSpan] = deque()
        for pending in self._generate_spans(incomplete, engines, seconds_per_unit):
            queue.append(pending)
            self._submit_span(pending)
            if checkpoint := pending.task.checkpoint:
                self._report_fraction(pending, checkpoint.fraction_complete)
            if len(queue) > 2 * self.pool.thread_count:
                self._collect_span(queue.popleft(), seconds_per_unit)
        while queue:
            self._collect_span(queue.popleft(), seconds_per_unit)

    def _report_units(self, job: Job, unit_count: float) -> None:
        self._report_progress(estimate_job_seconds(job) * unit_count / job.unit_count)

    def _report_fraction(self, pending: _PendingSpan, fraction: float) -> None:
        self._report_units(pending.totals.job, fraction * pending.task.span.unit_count)

    def _submit_span(self, pending: _PendingSpan) -> None:
        report_fraction = partial(self._report_fraction, pending)
        future = self.pool.submit(pending.totals.job, pending.task, report_fraction)
        future.add_done_callback(lambda future: self._completions.put((pending, future)))

    def _collect_span(self, pending: _PendingSpan, seconds_per_unit: dict[Job, float]) -> None:
        """Wait for `pending` and add it to its totals, handling other completions meanwhile."""
        store = self.checkpoint_store
        while pending.statistics is None:
            if pending.error:  # raised in span order, so the reported error is deterministic
                raise pending.error
            # On Windows, `get()` without `timeout` does not raise KeyboardInterrupt.
            with contextlib.suppress(Empty):
                self._handle_completion(*self._completions.get(timeout=0.2))
            if store:
                store.flush_if_due()
        totals, span = pending.totals, pending.task.span
        seconds_per_unit[totals.job] = pending.elapsed_seconds / span.unit_count
        with store.guard_update(totals) if store else contextlib.nullcontext():
            totals.add_span(span, pending.statistics)

    def _handle_completion(self, pending: _PendingSpan, future: Future[TaskResult]) -> None:
        """Record a task's error or statistics, or save its checkpoint and resubmit the span."""
        pending.error = future.exception()
        if pending.error:
            return
        output, elapsed_seconds = future.result()
        pending.elapsed_seconds += elapsed_seconds
        if isinstance(output, SpanCheckpoint):
            pending.task = task = pending.task._replace(checkpoint=output)
            self._submit_span(pending)
            assert self.checkpoint_store
            self.checkpoint_store.save_span_checkpoint(pending.totals.job, task.span, output)
        else:
            pending.statistics = output

    def _generate_spans(
        self,
        all_totals: Sequence[Totals],
        engines: Sequence[Engine],
        seconds_per_unit: dict[Job, float],
    ) -> Iterator[_PendingSpan]:
        """Yield the spans in order, each sized by the latest value in `seconds_per_unit`."""
        for totals, engine in zip(all_totals, engines, strict=True):
            job, unit = totals.job, totals.completed_unit_count
            limits = engine.get_batch_limits(job.workload, self.pool.thread_count)
            min_units = max(1, limits.min_lane_count // job.block_size)
            threads_per_job = math.ceil(self.pool.thread_count / len(all_totals))
            max_units = _compute_max_unit_count(job, job.unit_count - unit, limits, threads_per_job)
            span_seconds = SPAN_SECONDS * (_UNTIL_SPAN_FACTOR if job.until else 1)
            step_seconds = engine.estimate_step_seconds(job.program, job.block_size)
            estimate = step_seconds * job.expected_step_count
            if job.environment.component_class.is_simulator:  # its cost must be measured
                min_units, estimate = 1, math.inf
            units_per_vector = max(1, engine.select_target(job.workload).width // job.block_size)
            while unit < job.unit_count:
                unit_count = max(min_units, int(span_seconds / seconds_per_unit.get(job, estimate)))
                if _is_fast_simulator(job, seconds_per_unit.get(job, math.inf)):
                    unit_count = max(unit_count, _FAST_SIMULATOR_LANE_COUNT // job.block_size)
                unit_count = max(1, min(unit_count, max_units))
                span = job.make_span(unit, unit_count + -unit_count % units_per_vector)
                task = self._make_task(job, span, engine)
                yield _PendingSpan(totals, task)
                unit = task.span.stop

    def _make_task(self, job: Job, span: Span, engine: Engine) -> Task:
        """If a checkpoint starts at `span.start`, its span replaces `span`."""
        is_simulator = job.environment.component_class.is_simulator  # its state cannot be saved
        if is_simulator or not (store := self.checkpoint_store):
            return Task(span, engine)
        span, checkpoint = store.load_span_checkpoint(job, span.start) or (span, None)
        state_bytes = span.unit_count * job.block_size * job.program.bytes_per_trial
        write_seconds = state_bytes * self.pool.thread_count / MAX_CHECKPOINT_BYTES_PER_SECOND
        return Task(span, engine, checkpoint, max(CHECKPOINT_INTERVAL_SECONDS, write_seconds))
