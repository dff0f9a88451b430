"""Follows a batch whose trials converge at different steps, and stops running those that have."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, override

import numpy as np

from lacli.arrays import Array, Arrays
from lacli.engines.batch import CompactableBatch, PartialSums, get_row_views

CONVERGED = "converged"  # a model's flag. Once it is set, the model's scores no longer change.
MAX_IDLE_FRACTION = 0.06  # of the running lanes, before those that have converged are removed


class ScoreLayout(NamedTuple):
    names: Sequence[str]  # of the variables that hold a trial's scores, including CONVERGED
    curve_names: Sequence[str]  # those that are also summed as curves, all of them real
    block_count: int
    block_size: int  # in lanes, which include padding
    trial_count: int  # in each block

    @property
    def lane_count(self) -> int:
        return self.block_count * self.block_size


class TrackerSnapshot(NamedTuple):
    """It is the same on every engine."""

    lanes: Array  # the original index of each running lane, padded to the target's width
    state: Arrays  # of those lanes
    scores: Arrays  # by original lane


def pad_lanes(values: Array, width: int) -> Array:
    """Repeat the last value up to a multiple of `width`."""
    padding = -len(values) % width
    return np.append(values, values[-1:].repeat(padding)) if padding else values


class ConvergenceTracker(ABC):
    """The caller advances the batch. Scores are indexed by the lanes that the batch began with."""

    @property
    @abstractmethod
    def running_lane_count(self) -> int: ...

    @abstractmethod
    def remove_converged(self) -> bool:
        """Return whether any trial has yet to converge."""

    @abstractmethod
    def sum_curves(self) -> PartialSums:
        """Sum the current curves of each block, as one sample, in the order of `numpy.sum`."""

    @abstractmethod
    def read_scores(self) -> Arrays: ...

    @abstractmethod
    def get_original_lane(self, lane: int) -> int: ...

    @abstractmethod
    def take_snapshot(self) -> TrackerSnapshot: ...

    @abstractmethod
    def restore_snapshot(self, snapshot: TrackerSnapshot) -> None:
        """The batch must not have advanced."""


class CompactingTracker(ConvergenceTracker):
    """Keeps the running trials in adjacent lanes, so that SIMD vectors stay full."""

    def __init__(self, batch: CompactableBatch, layout: ScoreLayout, width: int) -> None:
        self._batch, self._layout, self._width = batch, layout, width
        self._original_lanes = pad_lanes(np.arange(layout.lane_count), width)
        self._is_compacted = False
        initial = batch.read_variables(layout.names)
        self._scores = {
            name: each[..., : layout.lane_count].copy() for name, each in initial.items()
        }
        # The curves are consecutive rows of one matrix, so that one call sums them all.
        rows = get_row_views(self._scores[name] for name in layout.curve_names)
        self._curves, start = np.array(rows).reshape(len(rows), layout.lane_count), 0
        for name in layout.curve_names:
            stop = start + self._scores[name].size // layout.lane_count
            self._scores[name] = self._curves[start:stop].reshape(self._scores[name].shape)
            start = stop

    @property
    @override
    def running_lane_count(self) -> int:
        return self._batch.lane_count

    @override
    def remove_converged(self) -> bool:
        """The last active trials move into the lanes of converged ones, so that few lanes move."""
        has_converged = self._batch.read_variables([CONVERGED])[CONVERGED]
        active_count = len(has_converged) - np.count_nonzero(has_converged)
        if 0 < active_count < (1 - MAX_IDLE_FRACTION) * len(has_converged):
            converged = np.flatnonzero(has_converged)
            self._copy_scores(self._layout.names, converged)
            kept = np.arange(active_count + -active_count % self._width)
            moved = len(kept) + np.flatnonzero(~has_converged[len(kept) :])
            kept[converged[: len(moved)]] = moved
            self._batch.compact_lanes(kept)
            self._original_lanes, self._is_compacted = self._original_lanes[kept], True
        return bool(active_count)

    def _copy_scores(self, names: Sequence[str], lanes: Array | None = None) -> None:
        """Copy the scores of `lanes`, or of all lanes, from the batch to their original lanes."""
        source = slice(self._layout.lane_count) if lanes is None else lanes
        target = (
            source if lanes is None and not self._is_compacted else self._original_lanes[source]
        )
        kept_rows = get_row_views(self._scores[name] for name in names)
        current_rows = get_row_views(self._batch.read_variables(names).values())
        for kept, current in zip(kept_rows, current_rows, strict=True):
            kept[target] = current[source]

    @override
    def sum_curves(self) -> PartialSums:
        layout = self._layout
        self._copy_scores(layout.curve_names)
        blocks = self._curves.reshape(-1, 1, layout.block_count, layout.block_size).swapaxes(0, 2)
        origins = blocks[..., 0].copy()
        offsets = blocks[..., : layout.trial_count] - origins[..., None]
        sums = np.empty((*origins.shape, 2))
        sums[..., 0] = offsets.sum(axis=-1)
        offsets *= offsets
        sums[..., 1] = offsets.sum(axis=-1)
        return PartialSums(origins, sums)

    @override
    def read_scores(self) -> Arrays:
        self._copy_scores(self._layout.names)
        return self._scores

    @override
    def get_original_lane(self, lane: int) -> int:
        return int(self._original_lanes[lane])

    @override
    def take_snapshot(self) -> TrackerSnapshot:
        return TrackerSnapshot(self._original_lanes, self._batch.take_snapshot(), self._scores)

    @override
    def restore_snapshot(self, snapshot: TrackerSnapshot) -> None:
        self._original_lanes, self._is_compacted = snapshot.lanes, True
        for name, array in self._scores.items():
            array[...] = snapshot.scores[name]
        self._batch.compact_lanes(np.arange(len(snapshot.lanes)))
        self._batch.restore_snapshot(snapshot.state)
