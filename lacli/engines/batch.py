"""A batch: trials in progress on an engine, one in each lane."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property, partial
from typing import NamedTuple, override

import numpy as np

from lacli.arrays import Array, Arrays
from lacli.compiler.model import FAILED_CHECK, FAILED_STEP
from lacli.compiler.program import Program
from lacli.compiler.target import combine_slots
from lacli.lanes.backend import Check


class CheckFailure(NamedTuple):
    lane: int
    step: int  # from 1, or 0 if the check failed while the trial was being built
    message: str
    location: str  # the user's file and line, or ""
    source_component: Hashable


class PartialSums(NamedTuple):
    """Sums over each block of trials. Subtracting the block's first value limits cancellation."""

    origins: Array  # by block, sample and curve: the values that were subtracted
    sums: Array  # by block, sample, curve and exponent (1 or 2)

    @classmethod
    def from_slots(cls, origins: Array, slots: Array) -> PartialSums:
        """`slots` has one more axis than `sums`, for the interleaved accumulators."""
        return cls(origins, combine_slots(np.unstack(slots, axis=-1), np.add))


def get_row_views(variables: Iterable[Array]) -> list[Array]:
    """Return a one-dimensional view of each scalar variable, and of each element of a vector."""
    return [row for array in variables for row in (array if array.ndim > 1 else [array])]


class StepRecorder(NamedTuple):
    """Like `Batch.record`, for a caller that must act between the steps."""

    record_step: Callable[[], None]  # sums the curves as the next sample, and runs one step
    collect_sums: Callable[[], PartialSums]


class Batch(ABC):
    """State arrays are named by their attribute paths, and have the lanes on their last axis."""

    def __init__(self, program: Program, lane_count: int) -> None:
        self.lane_count = lane_count
        self._program = program
        self._checks: Mapping[Check, int] = program.metadata.checks

    @abstractmethod
    def advance(self, step_count: int, with_outputs: bool = True) -> None:
        """Run `step_count` steps, and then the model's `compute_outputs` if `with_outputs`."""

    @abstractmethod
    def record(
        self, step_count: int, with_outputs: bool, sample_steps: Array, block_size: int
    ) -> PartialSums:
        """Advance, and sum the curves of each `block_size` lanes before each of `sample_steps`.

        Lanes after the last complete block are not summed.
        """

    @abstractmethod
    def read_variables(self, names: Iterable[str]) -> Arrays:
        """Return host arrays, which are valid until the batch next changes or is closed."""

    @abstractmethod
    def take_snapshot(self) -> Arrays:
        """Return a copy of the whole state, which is the same on every engine."""

    @abstractmethod
    def restore_snapshot(self, snapshot: Arrays) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Release the batch's resources."""

    def has_failed(self) -> bool:
        if not self._program.spec.checks_enabled:
            return False
        return bool(np.count_nonzero(self.read_variables([FAILED_CHECK])[FAILED_CHECK]))

    def find_failure(self) -> CheckFailure | None:
        """Return the earliest check that failed. The target must have diagnostics."""
        if not self.has_failed():
            return None
        checks, steps = self.read_variables([FAILED_CHECK, FAILED_STEP]).values()
        lane = int(np.where(checks, steps, np.inf).argmin())
        return CheckFailure(lane, int(steps[lane]), *list(self._checks)[checks[lane] - 1])


class CompactableBatch(Batch):
    @abstractmethod
    def compact_lanes(self, lanes: Array) -> None:
        """Keep only `lanes`, in that order.

        Each either keeps its index, at no cost, or moves from an index of `len(lanes)` or more.
        """


class HostBatch(CompactableBatch):
    """A batch whose state is in host memory, where the caller may read and write `variables`."""

    variables: Arrays
    _tables: Arrays  # by group of lanes, element, and lane within the group

    def bind_advance(self, step_count: int, with_outputs: bool = True) -> Callable[[], None]:
        """Return a call of `advance` whose arguments are already prepared."""
        return partial(self.advance, step_count, with_outputs)

    def create_step_recorder(self, sample_count: int, block_size: int) -> StepRecorder:
        samples: list[PartialSums] = []
        return StepRecorder(
            lambda: samples.append(self.record(1, False, np.zeros(1, int), block_size)),
            lambda: PartialSums(*(np.hstack(parts) for parts in zip(*samples, strict=True))),
        )

    @override
    def read_variables(self, names: Iterable[str]) -> Arrays:
        return {name: self.variables[name] for name in names}

    @override
    def take_snapshot(self) -> Arrays:
        tables = {
            name: table.swapaxes(0, 1).reshape(-1, self.lane_count)
            for name, table in self._tables.items()
        }
        return {name: array.copy() for name, array in (self.variables | tables).items()}

    @override
    def restore_snapshot(self, snapshot: Arrays) -> None:
        for name, array in self.variables.items():
            array[...] = snapshot[name]
        for name, table in self._tables.items():
            group_count, length, width = table.shape
            table[...] = snapshot[name].reshape(length, group_count, width).swapaxes(0, 1)

    @cached_property
    def _row_views(self) -> list[Array]:
        return get_row_views(self.variables.values())

    @override
    def compact_lanes(self, lanes: Array) -> None:
        self.lane_count = count = len(lanes)
        targets = np.flatnonzero(lanes != np.arange(count))
        sources = lanes[targets]
        for row in self._row_views:  # NumPy indexes one row at a time faster than all at once
            row[targets] = row[sources]
        self.variables |= {name: array[..., :count] for name, array in self.variables.items()}
        for name, table in self._tables.items():
            width = table.shape[2]
            moved = table[sources // width, :, sources % width]
            table[targets // width, :, targets % width] = moved
            self._tables[name] = table[: count // width]
