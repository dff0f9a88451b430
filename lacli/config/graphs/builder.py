"""Validates the nodes and edges of a graph in any format, and builds its `GraphData`."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from lacli.components.graph_data import GraphData
from lacli.components.parameters import Graph
from lacli.config import limits
from lacli.config.schema_builders import SUM_TOLERANCE
from lacli.config.text import CONTROL_CHARACTER

MAX_EDGES = 2**19  # an undirected edge counts twice
MAX_LENGTH_ENTRIES = 2_000_000  # the edge count times the largest number of lengths

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_INTEGER_AS_FLOAT = re.compile(r"[0-9]+\.0+|[0-9]\.[0-9]+[eE]\+[0-9]{2}")  # pandas, numpy.savetxt


class GraphError(Exception):
    """`position` is the edge's line in a file or its index in a list, if it has one."""

    def __init__(self, position: int | None, message: str) -> None:
        super().__init__(position, message)
        self.position = position
        self.message = message


class Edge(NamedTuple):
    position: int | None
    source: str
    target: str
    lengths: Sequence[float] = ()
    probabilities: Sequence[float] = ()  # empty if the lengths are equally likely


def format_node_name(node: Any) -> str:
    """Return the name of `node`. The number 1, the number 1.0 and the text "1" are one node."""
    name = str(tuple(node) if isinstance(node, list) else node).strip()
    name = unicodedata.normalize("NFC", name)
    if "." in name and _INTEGER_AS_FLOAT.fullmatch(name) and float(name).is_integer():
        return str(int(float(name)))
    return name


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class GraphBuilder:
    """Checks each limit as an edge is added, so that an oversized input is refused early."""

    def __init__(self, parameter: Graph) -> None:
        self.parameter = parameter
        self.details: list[str] = []  # how the input was interpreted, for the summary
        self._node_indices: dict[str, int] = {}
        self._edges: dict[tuple[int, int], Edge] = {}
        self._max_length_count = 0
        self._self_loop_count = 0

    def add_node(self, name: str, position: int | None = None) -> int:
        if (index := self._node_indices.get(name)) is not None:
            return index
        if not name:
            raise GraphError(position, "a node's name is empty; an edge needs two nodes")
        if len(name) > limits.MAX_NAME_LENGTH or CONTROL_CHARACTER.search(name):
            problem = f"at most {limits.MAX_NAME_LENGTH} printable characters, not {name[:40]!r}"
            raise GraphError(position, f"a node's name must have {problem}")
        if len(self._node_indices) == (limit := self.parameter.max_nodes):
            raise GraphError(position, f"node {name!r} exceeds the limit of {limit:,} nodes")
        return self._node_indices.setdefault(name, len(self._node_indices))

    def add_edges(self, edges: Iterable[Edge], is_directed: bool = True) -> None:
        is_symmetric = not (is_directed and self.parameter.directed)
        if self.parameter.directed and not is_directed:
            self.details.append("each undirected edge in both directions")
        for edge in edges:
            source = self.add_node(edge.source, edge.position)
            target = self.add_node(edge.target, edge.position)
            if source == target:
                self._self_loop_count += 1
                continue
            if self.parameter.has_lengths:
                self._check_lengths(edge)
            self._insert_edge((source, target), edge)
            if is_symmetric:
                self._insert_edge((target, source), edge)

    def _insert_edge(self, endpoints: tuple[int, int], edge: Edge) -> None:
        first = self._edges.setdefault(endpoints, edge)
        if self.parameter.has_lengths and first[3:] != edge[3:]:
            problem = "is given twice with different lengths; give it once, with all its lengths"
            raise _make_edge_error(edge, problem)
        if len(self._edges) > MAX_EDGES:
            limit = MAX_EDGES if self.parameter.directed else MAX_EDGES // 2
            raise _make_edge_error(edge, f"exceeds the limit of {limit:,} edges")
        if len(self._edges) * self._max_length_count > MAX_LENGTH_ENTRIES:
            product = "the edge count times the largest number of `lengths`"
            raise _make_edge_error(
                edge, f"exceeds the limit of {MAX_LENGTH_ENTRIES:,} on {product}"
            )

    def _check_lengths(self, edge: Edge) -> None:
        lengths, probabilities = edge.lengths, edge.probabilities
        if not lengths:
            raise _make_edge_error(edge, "has no length; give it `lengths`, `length` or `weight`")
        for length in lengths:
            if not 0 <= length <= 1e100:  # the bound keeps every sum finite
                raise _make_edge_error(edge, f"has length {length:g}; it must be from 0 to 1e100")
        self._max_length_count = max(self._max_length_count, len(lengths))
        if not probabilities:
            return
        if len(probabilities) != len(lengths):
            counts = f"{len(lengths)} `lengths` but {len(probabilities)} `probabilities`"
            raise _make_edge_error(edge, f"has {counts}")
        if not all(0 <= probability <= 1 for probability in probabilities):
            raise _make_edge_error(edge, "has a probability outside [0, 1]")
        if abs((total := math.fsum(probabilities)) - 1) > SUM_TOLERANCE:
            raise _make_edge_error(edge, f"has `probabilities` that sum to {total:.7g}, not 1")

    def build_graph(self) -> GraphData:
        """Numbered nodes are in numeric order, and named ones in order of first appearance."""
        if not self._edges:
            raise GraphError(None, "the graph has no edges between two different nodes")
        if self._self_loop_count:
            self.details.append(f"ignoring {format_count(self._self_loop_count, 'self-loop')}")
        names = [*self._node_indices]
        if similar_names := _find_similar_names(names):
            self.details.append("with {!r} and {!r} as different nodes".format(*similar_names))
        if all(map(_INTEGER.fullmatch, names)):
            names.sort(key=int)
        new_indices = np.argsort([self._node_indices[name] for name in names])
        sources, targets = new_indices[np.array([*self._edges])].T
        order = np.lexsort((targets, sources))
        lengths = probabilities = None
        if self.parameter.has_lengths:
            rows = np.array([*map(self._pad_distribution, self._edges.values())], float)
            lengths, probabilities = rows[order, 0], rows[order, 1]
        endpoints = sources[order], targets[order]
        return GraphData(tuple(names), *endpoints, self.parameter.directed, lengths, probabilities)

    def _pad_distribution(self, edge: Edge) -> tuple[list[float], list[float]]:
        count = len(edge.lengths)
        padding = self._max_length_count - count
        probabilities = edge.probabilities or [1 / count] * count
        return [*edge.lengths, *[edge.lengths[-1]] * padding], [*probabilities, *[0] * padding]


def _find_similar_names(names: Iterable[str]) -> tuple[str, str] | None:
    """Return two names that differ only in case, character width, spaces or a final period."""
    first_names: dict[str, str] = {}
    for name in names:
        key = "".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
        if first_names.setdefault(key, name) != name:
            return first_names[key], name
    return None


def _make_edge_error(edge: Edge, problem: str) -> GraphError:
    return GraphError(edge.position, f"the edge from {edge.source} to {edge.target} {problem}")
