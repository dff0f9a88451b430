"""The hierarchical continuous pursuit automaton."""

from lacli.schemes import (
    Flag,
    Lanes,
    Real,
    SampleMeanTable,
    Table,
    TreeCursor,
    TreeLearner,
    full,
    maximum,
    register,
    repeat,
    when,
    where,
)


@register("hcpa")
class HierarchicalContinuousPursuit(TreeLearner):
    """The hierarchical continuous pursuit automaton of Yazidi, Zhang, Jiao and Oommen (2018).

    The actions are the leaves of a binary tree, in order. A leaf's estimate starts at one reward in
    two selections, and a node's estimate is its larger child's. After the estimates include a
    reward, each node on the path to the action multiplies the probability of its child with the
    lower estimate by 1 - λ, at O(log r) a step. With `all_nodes`, every node does, at O(r) a step.
    A node whose children tie does not move. A probability that exceeds `threshold` becomes 1, and
    never changes again.

    The initial action probabilities are uniform, or `start`. If r is not a power of two, the tree
    is not symmetric, so each trial rotates the actions along the leaves by a random offset.
    """

    lambda_ = Real("step size λ", at_least=0, below=1)
    threshold = Real("probability above which a node freezes", above=0.5, at_most=1, default=0.99)
    all_nodes = Flag("update every node, and not only the path to the action", default=False)
    takes_start = takes_action_mask = True
    skips_if_zero = ("all_nodes",)

    def start(self) -> None:
        self.samples = SampleMeanTable(self.leaf_actions.size)
        self.estimates = self.create_node_table()
        self.left_probabilities = self.create_node_table()
        self._assign_leaves()
        for leaf in self.iterate_leaves():
            self.samples.totals[leaf], self.samples.counts[leaf] = 1, 2
        for node, left, total in self.iterate_initial_masses(self.estimates):  # as scratch space
            self.left_probabilities[node] = where(total > 0, left / total, 0.5)
        for node in repeat(2 * self.actions):
            self.estimates[node] = 0.5

    def _assign_leaves(self) -> None:
        """XOR with `offset` only mirrors subtrees, so that a tie favours no action."""
        r, offset = self.actions, self.rng.integer(self.actions)
        for index in repeat(r):
            action = index ^ offset if r.bit_count() == 1 else (index + offset) % r
            self.leaf_actions[r + index] = action

    def get_left_fraction(self, node: Lanes) -> tuple[Lanes, Lanes]:
        return self.left_probabilities[node], full(0, 1)

    def choose(self, draw: Lanes) -> Lanes:
        self.leaf = self.draw_leaf()
        return self.leaf_actions[self.leaf]

    def update(self, action: Lanes, reward: Lanes) -> None:
        is_rewarded = self.rng.chance(reward)
        self.estimates[self.leaf] = self.samples.add(self.leaf, reward)
        for node in self.iterate_to_root(TreeCursor(self.leaf)):
            parent = node >> 1
            self.estimates[parent] = maximum(self.estimates[node], self.estimates[node ^ 1])
        estimates = self.compute_offered_maxima(self.estimates)
        for node in self.iterate_to_root(TreeCursor(self.leaf)):
            self._pursue(node >> 1, estimates, is_rewarded & ~self.all_nodes)
        if not self.is_zero("all_nodes"):
            self.is_permuted = is_rewarded & self.all_nodes  # the policy recomputes every subtree
            for _ in when(self.is_permuted, usual=True):
                for node in self.iterate_inner_nodes():
                    self._pursue(node, estimates, True)

    def _pursue(self, node: Lanes, estimates: Table, should_move: Lanes | bool) -> None:
        """Move `node` towards its child with the larger of `estimates`, if both are offered."""
        left, right = estimates[2 * node], estimates[2 * node + 1]
        should_move &= self.is_offered_node(2 * node) & self.is_offered_node(2 * node + 1)
        old = self.left_probabilities[node]
        new = old + self.lambda_ * ((left > right) - old)
        new = where(new > self.threshold, 1, where(1 - new > self.threshold, 0, new))
        is_frozen = (old == 0) | (old == 1)
        self.left_probabilities[node] = where(should_move & (left != right) & ~is_frozen, new, old)
