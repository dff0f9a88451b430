"""Walks that visit no node of a graph twice, inside a trial."""

from collections.abc import Iterator

from lacli.lanes import INT, Constants, Lanes, Part, Table, full, positions, repeat_while, zeros

_MAX_PACKED_NODE_COUNT = 31  # the visited nodes of a smaller graph are the bits of an integer


class Walk(Part):
    """The state of one walk."""

    node: Lanes
    action_mask: Lanes  # the edges to the nodes that have not been visited

    def __init__(self) -> None:
        self.action = zeros(dtype=INT)
        self.visited_bits = zeros(dtype=INT)

    def can_continue(self) -> Lanes:
        return self.action_mask.any()


class Walker(Part):
    """Runs walks from `source` to `target`, each at a cost that is proportional to its length.

    `neighbors` is one row, with the head of each edge by node and action.
    """

    def __init__(
        self, neighbors: Constants, node_count: int, action_count: int, source: int, target: int
    ) -> None:
        self._neighbors, self._action_count = neighbors, action_count
        self._source, self._target = source, target
        self._is_packed = node_count <= _MAX_PACKED_NODE_COUNT
        if not self._is_packed:
            # The number of the latest walk that visited each node, so that no walk has to clear it.
            self._visits, self._walk_count = Table(node_count, INT), Table(1, INT)

    def iterate_nodes(self, walk: Walk) -> Iterator[None]:
        """Loop until the target or a dead end. The body must set `walk.action`."""
        if not self._is_packed:
            self._walk_count[0] += 1
        self._visit_node(walk, full(0, self._source, INT))
        for _ in repeat_while(lambda: (walk.node != self._target) & walk.can_continue()):
            yield
            self._visit_node(walk, self._neighbors[0, walk.node * self._action_count + walk.action])

    def _visit_node(self, walk: Walk, node: Lanes) -> None:
        walk.node = node
        neighbors = self._neighbors[0, node * self._action_count + positions(self._action_count)]
        if self._is_packed:
            walk.visited_bits |= 1 << node
            walk.action_mask = walk.visited_bits & (1 << neighbors) == 0
        else:
            self._visits[node] = walk_number = self._walk_count[0]
            walk.action_mask = self._visits[neighbors] != walk_number
