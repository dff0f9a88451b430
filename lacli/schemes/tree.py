"""A policy held in a binary tree, so that a step costs O(log r)."""

from abc import abstractmethod
from collections.abc import Callable, Iterator

from lacli.components.reward_oracle import RewardOracle
from lacli.lanes import (
    BOOL,
    INT,
    REAL,
    Lanes,
    Operand,
    Part,
    Table,
    full,
    maximum,
    minimum,
    repeat,
    when,
    where,
    zeros,
)
from lacli.lanes.backend import DType
from lacli.schemes.base import Learner
from lacli.schemes.policies import Policy, VectorPolicy

ROOT = 1


class TreeCursor(Part):
    """A node index. Node n has children 2n and 2n + 1, and the leaves are r to 2r - 1."""

    def __init__(self, node: Lanes | int) -> None:
        self.node = full(0, node, INT)


class TreeLearner(Learner):
    """Each inner node chooses a child. The actions are assigned to the leaves at random.

    With an action mask, a child is offered if its subtree has an offered action, and a node with
    one offered child chooses it. A subclass that then updates only the nodes with two offered
    children sets `takes_action_mask = True`.
    """

    has_stateful_policy = True
    initial_probabilities: Table | None = None  # by action; None if they are uniform

    def make_policy(self, tracks_max_probability: bool) -> Policy:
        if self.get_action_mask() is not None:
            return MaskedTreePolicy(self)
        return TreePolicy(self, tracks_max_probability)

    def _initialize_policy(self) -> None:
        r = self.actions
        self.depth = (r - 1).bit_length()
        self.leaf = zeros(dtype=INT)  # of the last action chosen
        self.is_permuted = full(0, False, BOOL)  # whether the last step permuted the leaves
        self.leaf_actions = self.create_node_table(INT)
        for action in repeat(r):
            leaf = r + self.rng.integer(action + 1)
            self.leaf_actions[r + action] = self.leaf_actions[leaf]
            self.leaf_actions[leaf] = action

    def _set_initial_probabilities(self, probabilities: Lanes, /) -> None:
        self.initial_probabilities = self.initial_probabilities or Table(self.actions)
        for action in repeat(self.actions):
            self.initial_probabilities[action] = probabilities[action]

    def _apply_action_mask(self) -> None:
        if not hasattr(self, "_offered_nodes"):
            self._offered_nodes = self.create_node_table(BOOL)
            self._offered_maxima = self.create_node_table()
        mask, offered = self.get_action_mask(), self._offered_nodes
        assert mask is not None
        for leaf in self.iterate_leaves():
            offered[leaf] = mask[self.leaf_actions[leaf]]
        for node in self.iterate_inner_nodes():
            offered[node] = offered[2 * node] | offered[2 * node + 1]

    def is_offered_node(self, node: Lanes) -> Lanes | bool:
        """Return whether the subtree of `node` has an offered action."""
        return self.get_action_mask() is None or self._offered_nodes[node]

    def compute_offered_maxima(self, maxima: Table) -> Table:
        """Return a node table with the maximum of `maxima` over each subtree's offered leaves.

        It is -1 for a subtree that has none. With no mask, the result is `maxima` itself.
        """
        if self.get_action_mask() is None:
            return maxima
        result = self._offered_maxima
        for leaf in self.iterate_leaves():
            result[leaf] = where(self._offered_nodes[leaf], maxima[leaf], -1)
        for node in self.iterate_inner_nodes():
            result[node] = maximum(result[2 * node], result[2 * node + 1])
        return result

    def get_offered_left_fraction(self, node: Lanes) -> tuple[Lanes, Lanes]:
        """Return `get_left_fraction(node)`, or a certain choice if only one child is offered."""
        numerator, denominator = self.get_left_fraction(node)
        if self.get_action_mask() is None:
            return numerator, denominator
        left = 2 * self.clamp_to_inner_node(node)
        is_left_offered, is_right_offered = self._offered_nodes[left], self._offered_nodes[left + 1]
        return is_left_offered * where(is_right_offered, numerator, denominator), denominator

    def restore_choice(self, action: Lanes) -> None:
        for _ in when(self.leaf_actions[self.leaf] != action):
            for leaf in self.iterate_leaves():
                self.leaf = where(self.leaf_actions[leaf] == action, leaf, self.leaf)

    @abstractmethod
    def get_left_fraction(self, node: Lanes) -> tuple[Lanes, Lanes]:
        """Return the probability of the left child, as a numerator and a denominator."""

    def get_left_probability(self, node: Lanes) -> Lanes:
        numerator, denominator = self.get_left_fraction(node)
        return numerator / denominator

    def create_node_table(self, dtype: DType = REAL) -> Table:
        # The padding keeps the tables of adjacent trials from mapping to the same cache sets.
        return Table(2 * self.actions + 24, dtype)

    def iterate_leaves(self) -> Iterator[Lanes]:
        return (self.actions + index for index in repeat(self.actions))

    def iterate_inner_nodes(self) -> Iterator[Lanes]:
        """Yield the inner nodes, children before their parents."""
        return (self.actions - 1 - index for index in repeat(self.actions - 1))

    def iterate_initial_masses(self, masses: Table) -> Iterator[tuple[Lanes, Lanes, Lanes]]:
        """Yield each inner node, the initial mass of its left child, and its own.

        The node table `masses` is overwritten.
        """
        initial = self.initial_probabilities
        for leaf in self.iterate_leaves():
            masses[leaf] = initial[self.leaf_actions[leaf]] if initial else 1
        for node in self.iterate_inner_nodes():
            masses[node] = total = masses[2 * node] + masses[2 * node + 1]
            yield node, masses[2 * node], total

    def iterate_to_root(self, cursor: TreeCursor) -> Iterator[Lanes]:
        """Yield `depth` nodes upwards. A shallow leaf reaches the root; node 0 is unused."""
        for _ in repeat(self.depth):
            yield cursor.node
            cursor.node >>= 1

    def descend(self, cursor: TreeCursor, goes_right: Lanes) -> None:
        cursor.node = where(cursor.node < self.actions, 2 * cursor.node + goes_right, cursor.node)

    def clamp_to_inner_node(self, node: Lanes) -> Lanes:
        """Return `node`, or a valid inner node if a descent has already reached a shallow leaf."""
        return minimum(node, self.actions - 1)

    def draw_leaf(self) -> Lanes:
        cursor = TreeCursor(ROOT)
        for _ in repeat(self.depth):
            # No division, as its latency would add up over the levels.
            numerator, denominator = self.get_offered_left_fraction(cursor.node)
            self.descend(cursor, self.rng.uniform() * denominator >= numerator)
        return cursor.node


class _ValueCursor(TreeCursor):
    def __init__(self, node: Lanes, p_bests: Table, rewards: Table, p_maxima: Table | None) -> None:
        super().__init__(node)
        self.p_best, self.reward = p_bests[node], rewards[node]
        self.p_max = p_maxima[node] if p_maxima else None


class TreePolicy(Policy):
    """Caches p_best, the expected reward and the largest probability of every subtree.

    A step changes them along one path only.
    """

    def __init__(self, tree: TreeLearner, tracks_max_probability: bool) -> None:
        self.tree, self.tracks_max_probability = tree, tracks_max_probability
        self.p_bests, self.rewards, self.p_maxima = (tree.create_node_table() for _ in range(3))
        self.action_probabilities = Table(tree.actions)

    def start(self, oracle: RewardOracle | None) -> None:
        for leaf in self.tree.iterate_leaves():
            if oracle:
                action = self.tree.leaf_actions[leaf]
                self.p_bests[leaf], self.rewards[leaf] = (
                    oracle.is_best(action),
                    oracle.get_mean(action),
                )
            self.p_maxima[leaf] = 1
        self._update_subtrees()

    def _update_subtrees(self) -> None:
        for node in self.tree.iterate_inner_nodes():
            self._update_parent(_ValueCursor(2 * node, self.p_bests, self.rewards, self.p_maxima))

    def _update_parent(self, child: _ValueCursor) -> None:
        """Compute the parent's values from those of `child` and of its sibling."""
        node, parent, sibling = child.node, child.node >> 1, child.node ^ 1
        left = self.tree.get_left_probability(parent)
        p, q = where(node & 1, 1 - left, left), where(node & 1, left, 1 - left)
        self.p_bests[parent] = child.p_best = p * child.p_best + q * self.p_bests[sibling]
        self.rewards[parent] = child.reward = p * child.reward + q * self.rewards[sibling]
        if child.p_max is not None:
            child.p_max = maximum(p * child.p_max, q * self.p_maxima[sibling])
            self.p_maxima[parent] = child.p_max

    def update(self, oracle: RewardOracle | None) -> None:
        p_maxima = self.p_maxima if self.tracks_max_probability else None
        path = _ValueCursor(self.tree.leaf, self.p_bests, self.rewards, p_maxima)
        for _ in self.tree.iterate_to_root(path):
            self._update_parent(path)
        for _ in when(
            self.tree.is_permuted | (oracle.may_have_changed() if oracle else False), rare=True
        ):
            self.start(oracle)

    def compute_probabilities(self) -> Lanes:
        tree = self.tree
        for leaf in tree.iterate_leaves():
            path = _ProbabilityCursor(leaf)
            for node in tree.iterate_to_root(path):
                left = tree.get_left_probability(node >> 1)
                path.probability *= where(node > ROOT, where(node & 1, 1 - left, left), 1)
            self.action_probabilities[tree.leaf_actions[leaf]] = path.probability
        return self.action_probabilities.vector()

    def compute_p_best(self, oracle: RewardOracle) -> Lanes:
        return self.p_bests[ROOT]

    def compute_expected_reward(self, oracle: RewardOracle) -> Lanes:
        return self.rewards[ROOT]

    def compute_max_probability(self) -> Lanes:
        if not self.tracks_max_probability:
            self._update_subtrees()
        return self.p_maxima[ROOT]

    def select_most_probable(self, draw: Lanes) -> Lanes:
        """A tie selects the left child, which is unbiased as the leaves are randomly assigned."""
        self.compute_max_probability()
        tree, cursor = self.tree, TreeCursor(ROOT)
        for _ in repeat(tree.depth):
            node = tree.clamp_to_inner_node(cursor.node)
            left = tree.get_left_probability(node)
            right_max = (1 - left) * self.p_maxima[2 * node + 1]
            tree.descend(cursor, right_max > left * self.p_maxima[2 * node])
        return tree.leaf_actions[cursor.node]


class MaskedTreePolicy(VectorPolicy):
    """Caches nothing, as a new mask can change the choice at every node."""

    def __init__(self, tree: TreeLearner) -> None:
        self.tree = tree
        self.node_probabilities = tree.create_node_table()
        self.action_probabilities = Table(tree.actions)

    def compute_probabilities(self) -> Lanes:
        return self._multiply_along_paths(self.tree.get_offered_left_fraction)

    def reaches_threshold(self, threshold: Operand) -> Lanes:
        """Ignore the mask, as a single offered action has probability 1 without any learning."""
        return self._multiply_along_paths(self.tree.get_left_fraction).max() >= threshold

    def _multiply_along_paths(self, get_fraction: Callable[[Lanes], tuple[Lanes, Lanes]]) -> Lanes:
        tree, probabilities = self.tree, self.node_probabilities
        probabilities[ROOT] = 1
        for node in repeat(tree.actions, start=ROOT):
            numerator, denominator = get_fraction(node)
            left, total = numerator / denominator, probabilities[node]
            probabilities[2 * node], probabilities[2 * node + 1] = total * left, total * (1 - left)
        for leaf in tree.iterate_leaves():
            self.action_probabilities[tree.leaf_actions[leaf]] = probabilities[leaf]
        return self.action_probabilities.vector()


class _ProbabilityCursor(TreeCursor):
    def __init__(self, leaf: Lanes) -> None:
        super().__init__(leaf)
        self.probability = full(0, 1)
