"""Checkpoints a run per cell, so that an interrupted run resumes and a revised one reuses work."""

import contextlib
import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lacli.arrays import Array
from lacli.components.plugins import digest_source_files
from lacli.components.sources import collect_sources
from lacli.execution.checkpoint_directory import TRANSIENT_PREFIX, CheckpointDirectory
from lacli.execution.job import Job, Span
from lacli.execution.job_key import JobKeyBuilder, compute_digest
from lacli.execution.span_runner import SpanCheckpoint
from lacli.execution.totals import Totals, select_cells
from lacli.execution.trial_checkpoints import TrialCheckpoints
from lacli.trial.plan import TrialPlan
lazy from lacli.components.loaded_code import describe_loaded_code

SAVE_INTERVAL_SECONDS = 1.0


class _SavedCell(NamedTuple):
    """The location of a cell's sums, and the number of trial blocks that they cover."""

    block_count: int
    path: Path
    row: int


class RestoredJob(NamedTuple):
    """A job, partitioned into groups of cells with the same number of completed blocks."""

    job: Job
    parts: list[Totals]
    cell_indices: list[Array]  # for each part

    def merge_parts(self) -> Totals:
        """Merge the parts, which must be complete."""
        if self.parts[0].job is self.job:
            return self.parts[0]
        totals = Totals(self.job)
        for part, cell_indices in zip(self.parts, self.cell_indices, strict=True):
            totals.load_arrays(part.to_arrays(), cell_indices)
            if totals.trial_values is not None:
                totals.trial_values[cell_indices] = part.trial_values
        totals.completed_unit_count = self.job.unit_count
        return totals


class CheckpointStore:
    """Stores sums, checkpoints of long spans, and metadata such as the results of tuning.

    Each file is named by a digest of everything that it depends on. Concurrent runs may therefore
    share a file, as each version of it is a valid stage of the same computation.

    The dependencies of a simulator are unknown, so its files are transient unless it sets
    `is_reusable`: only the same run reads them, to resume, and no finished run retains them.
    """

    def __init__(self, root: Path, config_text: str, fresh: bool = False) -> None:
        self.has_resumed = False  # whether any incomplete work was restored
        self._directory = CheckpointDirectory(root, compute_digest(config_text), fresh)
        self._trials = TrialCheckpoints(self._directory)
        self._key_builder = JobKeyBuilder()
        self._keys: WeakKeyDictionary[Job, tuple[str, Array]] = WeakKeyDictionary()
        self._source_digests: dict[TrialPlan, str] = {}
        self._saved_cells: dict[str, dict[bytes, list[_SavedCell]]] = {}
        self._saved_unit_counts: dict[Path, int] = {}
        self._unsaved_totals: set[Totals] = set()
        self._unsaved_metadata: dict[str, Any] = {}
        self._span_checkpoints: dict[str, tuple[Job, Span]] = {}  # by file name
        self._retained_names: set[str] = set()
        self._next_save_time = time.monotonic() + SAVE_INTERVAL_SECONDS

    def _get_keys(self, job: Job) -> tuple[str, Array]:
        """Return the key that the job's cells share, and the key of each cell.

        The first also covers the text of user modules, so that any edit invalidates saved work.
        """
        if job not in self._keys:
            plan, key = job.spec.plan, self._key_builder.build_key(job)
            if plan not in self._source_digests:
                self._source_digests[plan] = _digest_sources(plan)
            self._keys[job] = self._make_key(job, key.shared, self._source_digests[plan]), key.cells
        return self._keys[job]

    def _make_key(self, job: Job, *dependencies: Any) -> str:
        environment: Any = job.environment.component_class  # only a simulator has `is_reusable`
        if not environment.is_simulator or environment.is_reusable:
            return compute_digest(*dependencies)
        return TRANSIENT_PREFIX + compute_digest(self._directory.run_directory.name, *dependencies)

    def _get_trial_keys(self, job: Job) -> tuple[str, Array]:
        shared_key, cell_keys = self._get_keys(job)
        return f"{shared_key}-trials", cell_keys

    # Sums

    def _find_saved_cells(self, job: Job) -> list[_SavedCell | None]:
        """Return, for each cell, the saved sums that cover the most blocks.

        With `keeps_trials`, the values of the trials in those blocks must be saved too.
        """
        shared_key, cell_keys = self._get_keys(job)
        if shared_key not in self._saved_cells:
            index = self._saved_cells[shared_key] = defaultdict(list)
            for path in self._directory.get_paths(shared_key):
                if arrays := self._directory.read_arrays(path):
                    self._saved_unit_counts[path] = int(arrays["blocks"].sum())
                    for row, block_count in enumerate(arrays["blocks"].tolist()):
                        key = arrays["cells"][row].tobytes()
                        index[key].append(_SavedCell(block_count, path, row))
        return [self._select_saved_cell(job, shared_key, key.tobytes()) for key in cell_keys]

    def _select_saved_cell(self, job: Job, shared_key: str, cell_key: bytes) -> _SavedCell | None:
        if not (candidates := self._saved_cells[shared_key].get(cell_key)):
            return None
        max_block_count = job.block_count
        if job.keeps_trials:
            trials_key, _ = self._get_trial_keys(job)
            max_block_count = self._trials.count_saved_blocks(trials_key, cell_key)
        usable = (saved for saved in candidates if 0 < saved.block_count <= max_block_count)
        return max(usable, key=lambda saved: saved.block_count, default=None)

    def count_finished_cells(self, job: Job) -> int:
        """Count the job's cells that an earlier run has completed."""
        return sum(
            cell.block_count == job.block_count for cell in self._find_saved_cells(job) if cell
        )

    def restore_job(self, job: Job) -> RestoredJob:
        saved_cells = self._find_saved_cells(job)
        paths = {saved.path for saved in saved_cells if saved}
        files = {path: self._directory.read_arrays(path) for path in paths}
        groups: dict[int, dict[int, _SavedCell | None]] = defaultdict(dict)
        for cell_index, saved in enumerate(saved_cells):
            arrays = saved and files[saved.path]
            # Another run may have removed or extended the file since it was indexed.
            block_count = int(arrays["blocks"][saved.row]) if saved and arrays else 0
            groups[block_count][cell_index] = saved if block_count else None
        parts = []
        for block_count, group in groups.items():
            part = Totals(job if len(groups) == 1 else _restrict_to_cells(job, [*group]))
            part.completed_unit_count = block_count * len(group)
            rows: dict[Path, list[tuple[int, int]]] = defaultdict(list)
            for index, saved in enumerate(group.values()):
                if saved:
                    rows[saved.path].append((saved.row, index))
            for path, pairs in rows.items():
                source_rows, target_rows = np.array(pairs).T
                part.load_arrays(select_cells(files[path] or {}, source_rows), target_rows)
            if job.keeps_trials and not self._load_trial_values(part):
                part = Totals(part.job)
            self.has_resumed |= 0 < block_count < job.block_count or bool(
                block_count and not job.sample_count
            )
            parts.append(part)
        return RestoredJob(job, parts, [np.array([*group]) for group in groups.values()])

    def _load_trial_values(self, totals: Totals) -> bool:
        return self._trials.load_values(*self._get_trial_keys(totals.job), totals)

    @contextlib.contextmanager
    def guard_update(self, totals: Totals) -> Iterator[None]:
        """Update `totals` in this context, so that an interrupt cannot save a partial update."""
        self._unsaved_totals.discard(totals)
        yield
        self._unsaved_totals.add(totals)
        self.flush_if_due()

    def _write_totals(self, totals: Totals) -> list[str]:
        """Return the names of the files."""
        trial_names = []
        if totals.job.keeps_trials:  # first, because the sums are unusable without these values
            trial_names = self._trials.write_values(*self._get_trial_keys(totals.job), totals)
        shared_key, cell_keys = self._get_keys(totals.job)
        quotient, remainder = divmod(totals.completed_unit_count, len(cell_keys))
        block_counts = quotient + (np.arange(len(cell_keys)) < remainder)
        name = f"{shared_key}.{compute_digest(cell_keys, totals.job.keeps_trials)}"
        path = self._directory.run_directory / name
        if not (self._saved_unit_counts.get(path) == totals.completed_unit_count and path.exists()):
            arrays = {"cells": cell_keys, "blocks": block_counts, **totals.to_arrays()}
            self._directory.write_arrays(name, arrays)
            self._saved_unit_counts[path] = totals.completed_unit_count
        for checkpoint_name, (job, span) in [*self._span_checkpoints.items()]:
            if job is totals.job and span.stop <= totals.completed_unit_count:
                self._directory.remove_file(checkpoint_name)
                del self._span_checkpoints[checkpoint_name]
        return [name, *trial_names]

    # Checkpoints of long spans

    def _digest_units(self, job: Job, span: Span) -> str:
        shared_key, cell_keys = self._get_keys(job)
        block_indices, cell_indices = np.divmod(np.arange(*span), len(cell_keys))
        return self._make_key(
            job, shared_key, block_indices, cell_keys[cell_indices], job.keeps_trials
        )

    def _digest_layout(self, job: Job, span: Span) -> str:
        units = self._digest_units(job, span)
        return compute_digest(units, job.program.digest, job.environment.settings)

    def save_span_checkpoint(self, job: Job, span: Span, checkpoint: SpanCheckpoint) -> None:
        name = f"{self._digest_units(job, Span(span.start, span.start + 1))}.paused"
        header = {"units": span.unit_count, "layout": self._digest_layout(job, span)}
        self._directory.write_arrays(
            name, {**header, "share": checkpoint.fraction_complete, **checkpoint.state}
        )
        self._span_checkpoints[name] = job, span

    def load_span_checkpoint(self, job: Job, unit: int) -> tuple[Span, SpanCheckpoint] | None:
        """Return the most advanced checkpoint of a span that starts at `unit`."""
        checkpoints = []
        for path in self._directory.get_paths(self._digest_units(job, Span(unit, unit + 1))):
            if arrays := self._directory.read_arrays(path):
                span = job.make_span(unit, int(arrays["units"]))
                if arrays["layout"] == self._digest_layout(job, span):
                    checkpoints.append((span, SpanCheckpoint(float(arrays["share"]), arrays)))
        self.has_resumed |= bool(checkpoints)
        return max(
            checkpoints, key=lambda checkpoint: checkpoint[1].fraction_complete, default=None
        )

    # Metadata

    def compute_metadata_key(self, job: Job, *dependencies: Any) -> str:
        """Return the key for metadata that depends only on `job` and `dependencies`."""
        return self._make_key(job, *self._get_keys(job), dependencies)

    def load_metadata(self, key: str) -> Any:
        """Return the metadata that an earlier run saved under `key`, or None."""
        for path in self._directory.get_paths(key):
            if arrays := self._directory.read_arrays(path):
                return json.loads(arrays["metadata"].item())
        return None

    def save_metadata(self, key: str, metadata: Any, retain: bool = False) -> None:
        """Queue `metadata` for saving. `finish_run` deletes it unless `retain` is true."""
        name = f"{key}.metadata"
        self._unsaved_metadata[name] = metadata
        if retain:
            self._retained_names.add(name)

    # Saving

    def flush_if_due(self) -> None:
        has_changes = self._unsaved_totals or self._unsaved_metadata
        if has_changes and time.monotonic() >= self._next_save_time:
            self.flush_pending()

    def flush_pending(self) -> None:
        start_time = time.monotonic()
        for totals in [*self._unsaved_totals]:
            self._write_totals(totals)
            self._unsaved_totals.discard(totals)
        for name, metadata in [*self._unsaved_metadata.items()]:
            self._directory.write_arrays(name, {"metadata": json.dumps(metadata)})
            del self._unsaved_metadata[name]
        now = time.monotonic()
        self._next_save_time = now + max(SAVE_INTERVAL_SECONDS, 10 * (now - start_time))

    def retain_totals(self, final_totals: Sequence[Totals]) -> None:
        """Save the totals that the result is built from, and retain them for later runs."""
        for totals in final_totals:
            self._retained_names.update(self._write_totals(totals))
        self._unsaved_totals.clear()
        self.flush_pending()

    def discard_transient_work(self) -> None:
        """Call this after a failure, whose fix may change a dependency that no key covers."""
        self._directory.remove_transient_files()

    def finish_run(self) -> None:
        """Delete the intermediate files. Call this after the result is stored."""
        self._directory.finish_run(self._retained_names)


def _digest_sources(plan: TrialPlan) -> str:
    sources: list[Any] = sorted(collect_sources(plan.components).items())
    # A simulator is not traced, so its job's key covers none of its code, which may be in __main__.
    if (environment := plan.environment.component_class).is_simulator:
        sources += [file["sha256"] for file in digest_source_files([environment])]
        sources += describe_loaded_code(environment)
    return compute_digest(sources)


def _restrict_to_cells(job: Job, cell_indices: Sequence[int]) -> Job:
    """Keep the full job's parameter bounds, and thus its program and block size."""
    bounds = [player.bounds for player in job.spec.plan.learners]
    return replace(job, cells=[job.cells[index] for index in cell_indices], parameter_bounds=bounds)
