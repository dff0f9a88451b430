"""Means and variances that can be merged block by block without loss of precision."""

from typing import Any, NamedTuple

import numpy as np

from lacli.arrays import Array
from lacli.engines.batch import PartialSums

# A run that diverges has its own error message.
_ignore_overflow = np.errstate(over="ignore", invalid="ignore")


class Moments(NamedTuple):
    trial_count: Array
    mean: Array
    squared_deviations: Array  # the sum of squared deviations from the mean

    @classmethod
    @_ignore_overflow
    def create_empty(cls, *shape: int) -> Moments:
        # A page of `np.zeros` faults twice if, as here, it is read before it is written.
        return cls(*(np.full(shape, 0.0) for _ in cls._fields))

    @classmethod
    @_ignore_overflow
    def from_values(cls, values: Array, mask: Array | None = None) -> Moments:
        """Reduce the last axis of `values`. The optional `mask` selects entries."""
        origin = values[..., 0]
        offsets = values - origin[..., None]
        count = np.full(origin.shape, float(values.shape[-1]))
        if mask is not None:
            offsets, count = offsets * mask, mask.sum(axis=-1, dtype=float)
        total = offsets.sum(axis=-1)
        offsets *= offsets
        return cls._from_sums(count, origin, total, offsets.sum(axis=-1))

    @classmethod
    def from_partial_sums(cls, partial_sums: PartialSums, trial_count: int) -> Moments:
        origins, sums = partial_sums
        return cls._from_sums(np.float64(trial_count), origins, sums[..., 0], sums[..., 1])

    @classmethod
    @_ignore_overflow
    def _from_sums(cls, count: Any, origin: Array, total: Array, squares: Array) -> Moments:
        shift = total / np.maximum(count, 1)
        mean, squares = (origin + shift) * (count > 0), np.maximum(squares - shift * total, 0)
        return cls(np.full(mean.shape, count), mean, squares)

    def get_slice(self, index: Any) -> Moments:
        return Moments(self.trial_count[index], self.mean[index], self.squared_deviations[index])

    def set_slice(self, index: Any, other: Moments) -> None:
        for target, source in zip(self, other, strict=True):
            target[index] = source

    @_ignore_overflow
    def merge(self, others: Moments) -> None:
        """Merge each entry of the first axis of `others` in order, in place.

        This is the pairwise update of Chan, Golub and LeVeque. The counts may be broadcast.
        """
        count, mean, squares = self
        counts = np.cumulative_sum(others.trial_count, axis=0) + count  # exact for integers
        weights = others.trial_count / np.maximum(counts, 1)
        deltas = np.empty_like(others.mean)
        for delta, other_mean, weight in zip(deltas, others.mean, weights, strict=True):
            mean += np.subtract(other_mean, mean, out=delta) * weight
        deltas *= deltas
        deltas *= counts - others.trial_count
        deltas *= weights
        for term in np.add(deltas, others.squared_deviations, out=deltas):
            squares += term
        count[...] = counts[-1]

    @property
    def estimate(self) -> Array:
        """The mean, or NaN where `trial_count` is 0."""
        return np.where(self.trial_count > 0, self.mean, np.nan)

    @property
    def standard_error(self) -> Array:
        """The standard error of the mean, or NaN where `trial_count` is less than 2."""
        divisor = self.trial_count * (self.trial_count - 1)
        return np.asarray(np.sqrt(self.squared_deviations / np.where(divisor > 0, divisor, np.nan)))
