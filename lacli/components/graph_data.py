"""The value of a `Graph` parameter: a graph as NumPy arrays, in compressed sparse row order."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

type IndexArray = NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class GraphData:
    """An immutable graph. Nodes and edges are identified by their indices, from 0.

    Edge e goes from `sources[e]` to `targets[e]`. The edges are sorted by source and then by
    target, and an undirected graph holds each in both directions. `lengths[e]` lists the edge's
    possible lengths, and `probabilities[e]` their probabilities, padded with zeros. Both are None
    unless the parameter has `has_lengths`.

    A trial cannot index these arrays. `prepare` puts those that it needs into `setup.values`.
    """

    node_names: tuple[str, ...]
    sources: IndexArray
    targets: IndexArray
    is_directed: bool
    lengths: NDArray[np.float64] | None = None
    probabilities: NDArray[np.float64] | None = None
    grid_shape: tuple[int, int] | None = None  # the row and column counts, from `from_grid`

    def __post_init__(self) -> None:
        for array in self._list_arrays():
            array.flags.writeable = False

    @classmethod
    def from_grid(cls, row_count: int, column_count: int) -> Self:
        """Return a torus whose nodes are in row-major order, and have four neighbours.

        An axis of length 2 gives the same neighbour twice, and one of length 1 gives none.
        """
        nodes = np.arange(row_count * column_count).reshape(row_count, column_count)
        axes = [axis for axis in (0, 1) if nodes.shape[axis] > 1]
        shifted = [np.roll(nodes, shift, axis) for axis in axes for shift in (1, -1)]
        neighbors = np.array(shifted, np.int64).reshape(len(shifted), nodes.size).T
        return cls(
            tuple(map(str, range(nodes.size))),
            nodes.repeat(len(shifted)),
            np.sort(neighbors, axis=1).ravel(),
            is_directed=False,
            grid_shape=(row_count, column_count),
        )

    @property
    def node_count(self) -> int:
        return len(self.node_names)

    @property
    def edge_count(self) -> int:
        """The length of `sources`, which counts an undirected edge twice."""
        return len(self.sources)

    @property
    def offsets(self) -> IndexArray:
        """The edges that leave node n are those from `offsets[n]` up to `offsets[n + 1]`."""
        return np.searchsorted(self.sources, np.arange(self.node_count + 1))

    @property
    def degrees(self) -> IndexArray:
        """The number of edges that leave each node."""
        return np.diff(self.offsets)

    @property
    def mean_lengths(self) -> NDArray[np.float64]:
        """The expected length of each edge, which is 1 in a graph without lengths."""
        if self.lengths is None or self.probabilities is None:
            return np.ones(self.edge_count)
        return np.asarray((self.lengths * self.probabilities).sum(axis=1))

    def build_neighbor_table(self, fill: int = -1) -> IndexArray:
        """Return a row of targets for each node, padded with `fill` to the maximum degree."""
        table = np.full((self.node_count, self.degrees.max()), fill, np.int64)
        table[self.sources, np.arange(self.edge_count) - self.offsets[self.sources]] = self.targets
        return table

    def _list_arrays(self) -> list[NDArray[Any]]:
        arrays = self.sources, self.targets, self.lengths, self.probabilities
        return [array for array in arrays if array is not None]

    @cached_property
    def digest(self) -> str:
        """A hash of the structure and the lengths. Node names affect no trial, and are omitted."""
        digest = hashlib.sha256(f"{self.node_count, self.is_directed, self.grid_shape}".encode())
        for array in self._list_arrays():
            digest.update(f"{array.shape}".encode() + array.tobytes())
        return digest.hexdigest()[:24]

    def __repr__(self) -> str:
        return f"GraphData({self.digest})"

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GraphData) and (
            (self.digest, self.node_names) == (other.digest, other.node_names)
        )
