"""Follows converging trials on a GPU, where their state and scores never move."""

from collections.abc import Iterable, Iterator
from typing import override

import numpy as np

from lacli.arrays import Array, Arrays
from lacli.compiler.target import SLOT_COUNT
from lacli.engines.batch import PartialSums
from lacli.engines.cuda.batch import CudaBatch
from lacli.engines.tracker import (
    CONVERGED,
    MAX_IDLE_FRACTION,
    ConvergenceTracker,
    ScoreLayout,
    TrackerSnapshot,
    pad_lanes,
)

_MAX_SEGMENT_LENGTH = 128  # `numpy.sum` halves a longer row, and adds the sums of the halves


def _halve(length: int) -> tuple[int, int]:
    first = length // 2 - length // 2 % SLOT_COUNT
    return first, length - first


def list_segment_lengths(length: int) -> list[int]:
    if length <= _MAX_SEGMENT_LENGTH:
        return [length]
    return [each for half in _halve(length) for each in list_segment_lengths(half)]


def add_segments(segment_sums: Iterator[Array], length: int) -> Array:
    if length <= _MAX_SEGMENT_LENGTH:
        return next(segment_sums)
    first, second = (add_segments(segment_sums, half) for half in _halve(length))
    return np.asarray(first + second)


class CudaTracker(ConvergenceTracker):
    """Launches threads only for the lanes that are still running."""

    def __init__(self, batch: CudaBatch, layout: ScoreLayout, width: int) -> None:
        self._batch, self._layout, self._width = batch, layout, width
        self._lanes = np.arange(layout.lane_count)
        self._segment_bounds = np.cumsum([0, *list_segment_lengths(layout.trial_count)])
        batch.select_lanes(self._lanes)

    @property
    @override
    def running_lane_count(self) -> int:
        return len(self._lanes)

    @override
    def remove_converged(self) -> bool:
        has_converged = self._read_variables([CONVERGED])[CONVERGED]
        active_count = len(has_converged) - np.count_nonzero(has_converged)
        if 0 < active_count < (1 - MAX_IDLE_FRACTION) * len(self._lanes):
            self._lanes = np.flatnonzero(~has_converged)
            self._batch.select_lanes(self._lanes)
        return bool(active_count)

    @override
    def sum_curves(self) -> PartialSums:
        layout = self._layout
        origins, sums = self._batch.sum_segments(
            layout.curve_names, layout.block_count, layout.block_size, self._segment_bounds
        )
        totals = add_segments(iter(sums), layout.trial_count)
        return PartialSums(origins[:, None], totals[:, None])

    def _read_variables(self, names: Iterable[str]) -> Arrays:
        variables = self._batch.read_variables(names)
        return {name: each[..., : self._layout.lane_count] for name, each in variables.items()}

    @override
    def read_scores(self) -> Arrays:
        return self._read_variables(self._layout.names)

    @override
    def get_original_lane(self, lane: int) -> int:
        return lane

    @override
    def take_snapshot(self) -> TrackerSnapshot:
        lanes, state = pad_lanes(self._lanes, self._width), self._batch.take_snapshot()
        scores = {name: state[name][..., : self._layout.lane_count] for name in self._layout.names}
        return TrackerSnapshot(
            lanes, {name: each[..., lanes] for name, each in state.items()}, scores
        )

    @override
    def restore_snapshot(self, snapshot: TrackerSnapshot) -> None:
        state = self._batch.take_snapshot()
        for name, scores in snapshot.scores.items():
            state[name][..., : self._layout.lane_count] = scores
        for name, values in snapshot.state.items():
            state[name][..., snapshot.lanes] = values
        self._batch.restore_snapshot(state)
        self._lanes = np.unique(snapshot.lanes)
        self._batch.select_lanes(self._lanes)
