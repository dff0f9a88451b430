"""A result whose cells come from several results. It exists only in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lacli.results.result import Result


class Source(NamedTuple):
    """Describes one of the results that were merged."""

    name: str
    seed: int
    batch_count: int
    column_names: Sequence[str]  # of its summary


@dataclass(frozen=True, eq=False, kw_only=True)
class MergedResult(Result):
    sources: Sequence[Source] = field(repr=False)
    source_indices: NDArray[Any] = field(repr=False)  # by summary row
    # By summary row, whether `metadata.tested_through` applies to it.
    is_tested_through: NDArray[Any] = field(repr=False)
    # By measure, a mask of the summary rows whose rivals ran another version of its plugin.
    redefined_rows: Mapping[str, NDArray[Any]] = field(repr=False)
    notes: Sequence[str] = field(repr=False)  # explain which names were joined or kept apart

    def expand_to_rows(self, values_by_source: Sequence[Any]) -> NDArray[Any]:
        return np.asarray(np.take(values_by_source, self.source_indices))


def find_missing_rows(result: Result, column: str) -> NDArray[Any]:
    """Return a mask of the summary rows whose source did not store `column`."""
    if isinstance(result, MergedResult):
        return result.expand_to_rows([column not in s.column_names for s in result.sources])
    return np.zeros(len(result.job_indices), bool)


def find_redefined_rows(result: Result, column: str) -> NDArray[Any]:
    """Return a mask of the summary rows whose rivals ran another version of `column`'s plugin."""
    masks = result.redefined_rows if isinstance(result, MergedResult) else {}
    return masks.get(column, np.zeros(len(result.job_indices), bool))
