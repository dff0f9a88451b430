"""The hierarchical discretized pursuit automaton."""

from lacli.schemes import (
    ROOT,
    Flag,
    Integer,
    Lanes,
    SampleMeanTable,
    Table,
    TreeCursor,
    TreeLearner,
    WarmUpLearner,
    clip,
    maximum,
    register,
    repeat,
    when,
    where,
)


@register("hdpa")
class HierarchicalPursuit(WarmUpLearner, TreeLearner):
    """A binary tree of two-action `dp_ri` automata, at O(log r) a step.

    This is a reconstruction from the abstract of Papadimitriou's paper on hierarchical
    pursuit, which defines neither its output function nor its positioning algorithm.

    On a reward, each automaton on the path to the action moves Δ = 1 / (2 · resolution) towards
    the child whose subtree has the largest estimate. The initial action probabilities are uniform,
    or `start`. Actions are assigned to the leaves at random. With `positioning`, also a
    reconstruction, they are sorted along the leaves by their warm-up estimates, so that similar
    actions share a subtree.
    """

    resolution = Integer("initial slice count of each child", at_least=1, at_most=10**5)
    positioning = Flag("sort the actions by their warm-up estimates", default=False)
    takes_start = takes_action_mask = True
    skips_if_zero = ("positioning",)

    def start(self) -> None:
        self.estimates = SampleMeanTable(self.leaf_actions.size)
        self.subtree_max = self.create_node_table()
        self.left_slices = self.create_node_table()
        totals, counts = self.estimates.totals, self.estimates.counts
        self._columns = self.leaf_actions, totals, counts, self.subtree_max
        if not self.is_zero("positioning"):
            self._sorted_columns = [self.create_node_table(each.dtype) for each in self._columns]
        # Usable as scratch space here, as the warm-up overwrites every node.
        self._initialize_slices(masses=self.subtree_max)

    def _initialize_slices(self, masses: Table) -> None:
        """Set the slices to the initial probabilities, summed by subtree in the table `masses`."""
        for node, left, total in self.iterate_initial_masses(masses):
            slices = 2 * self.resolution * left / total
            self.left_slices[node] = where(total > 0, slices, self.resolution)

    def get_left_fraction(self, node: Lanes) -> tuple[Lanes, Lanes]:
        return self.left_slices[node], 2 * self.resolution

    def choose(self, draw: Lanes) -> Lanes:
        self.leaf = where(self.warm, self.draw_leaf(), self.actions + self.warm_up_action)
        if self.get_action_mask() is not None:  # then `warm_up_action` is not an index of a leaf
            for _ in when(~self.warm, rare=True):
                self.restore_choice(self.warm_up_action)
        return self.leaf_actions[self.leaf]

    def update(self, action: Lanes, reward: Lanes) -> None:
        leaf, should_move = self.leaf, self.warm & self.rng.chance(reward)
        has_mask = self.get_action_mask() is not None
        offered_max = self.compute_offered_maxima(self.subtree_max)
        mean = self.estimates.add(leaf, reward)
        path = _EstimateCursor(leaf, self.subtree_max[leaf], mean, self.rng.draw())
        for node in self.iterate_to_root(path):
            self.subtree_max[node], sibling_max = path.new_max, self.subtree_max[node ^ 1]
            rival_max = offered_max[node ^ 1] if has_mask else sibling_max
            wins_tie = (path.old_max == rival_max) & ((path.tie_bits & 1) == 1)
            is_max = (path.old_max > rival_max) | wins_tie
            delta = should_move * where(is_max == ((node & 1) == 0), 1, -1)
            if has_mask:
                delta *= self.is_offered_node(node ^ 1)
            parent = node >> 1
            slices = self.left_slices[parent] + delta
            self.left_slices[parent] = clip(slices, 0, 2 * self.resolution)
            path.old_max = maximum(path.old_max, rival_max)
            path.new_max = maximum(path.new_max, sibling_max)
            path.tie_bits >>= 1
        if not self.is_zero("positioning"):
            self.is_permuted = self.positioning & (self.warm_up_steps_left == 1)
            if has_mask:
                self.is_permuted &= self.warm_up_counts[action] < self.warm_up
            for _ in when(self.is_permuted, rare=True):
                self._sort_leaves()

    def _sort_leaves(self) -> None:
        """Sort by estimate with a tournament sort, using `subtree_max` as its tournament tree."""
        column_pairs = list(zip(self._sorted_columns, self._columns, strict=True))
        self._update_all_maxima()
        for rank in repeat(self.actions):
            max_leaf = self._find_max_leaf()
            index = 2**self.depth + rank  # from left to right, the deeper leaves come first
            index = where(index < 2 * self.actions, index, index - self.actions)
            for sorted_column, column in column_pairs:
                sorted_column[index] = column[max_leaf]
            self.subtree_max[max_leaf] = -1
            for node in self.iterate_to_root(TreeCursor(max_leaf)):
                self._update_maximum(node >> 1)
        for leaf in self.iterate_leaves():
            for sorted_column, column in column_pairs:
                column[leaf] = sorted_column[leaf]
        # With a mask, the slices may have moved before every action had its warm-up.
        if self.initial_probabilities or self.get_action_mask() is not None:
            self._initialize_slices(masses=self._sorted_columns[-1])
        self._update_all_maxima()

    def _find_max_leaf(self) -> Lanes:
        cursor = TreeCursor(ROOT)
        for _ in repeat(self.depth):
            left = 2 * self.clamp_to_inner_node(cursor.node)
            self.descend(cursor, self.subtree_max[left + 1] > self.subtree_max[left])
        return cursor.node

    def _update_maximum(self, node: Lanes) -> None:
        self.subtree_max[node] = maximum(self.subtree_max[2 * node], self.subtree_max[2 * node + 1])

    def _update_all_maxima(self) -> None:
        for node in self.iterate_inner_nodes():
            self._update_maximum(node)


class _EstimateCursor(TreeCursor):
    """Propagates the subtree's largest estimate to the root, before and after the new reward."""

    def __init__(self, leaf: Lanes, old_max: Lanes, new_max: Lanes, tie_bits: Lanes) -> None:
        super().__init__(leaf)
        self.old_max, self.new_max, self.tie_bits = old_max, new_max, tie_bits
