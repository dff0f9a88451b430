"""A learner's distribution over its actions, as the measures and the environment read it."""

from abc import ABC, abstractmethod
from typing import Protocol

from lacli.components.reward_oracle import RewardOracle
from lacli.lanes import INT, REAL, Lanes, Operand, Part, floor, full, maximum, where
from lacli.lanes.random import DRAW_RANGE, sample_index, scale_to_range


class Policy(Part, ABC):
    """A read-only view of a learner, which `Learner.make_policy` returns.

    Only three methods are required. The others can be overridden to avoid computing the full
    probability vector.
    """

    def start(self, oracle: RewardOracle | None, /) -> None:
        """Called before the first step. `oracle` is None if the environment has no `means`."""

    def update(self, oracle: RewardOracle | None, /) -> None:
        """Update cached values after a step. Called if the learner sets `has_stateful_policy`."""

    @abstractmethod
    def compute_probabilities(self) -> Lanes:
        """Return the probability of each action."""

    @abstractmethod
    def compute_expected_reward(self, oracle: RewardOracle, /) -> Lanes:
        """Return the mean reward of the next action."""

    def estimate_reward(self, oracle: RewardOracle, /) -> Lanes:
        """Return an unbiased estimate of the expected reward, if one is cheaper to compute."""
        return self.compute_expected_reward(oracle)

    @abstractmethod
    def select_most_probable(self, draw: Lanes) -> Lanes:
        """Return the most probable action. `draw` breaks a tie."""

    def compute_max_probability(self) -> Lanes:
        """Return the maximum probability."""
        return self.compute_probabilities().max()

    def reaches_threshold(self, threshold: Operand) -> Lanes:
        """Return whether the maximum probability is at least `threshold`."""
        return self.compute_max_probability() >= threshold

    def compute_p_best(self, oracle: RewardOracle, /) -> Lanes:
        """Return the probability of selecting an optimal action."""
        return (self.compute_probabilities() * oracle.get_best_action_mask()).sum()

    def compute_accuracy(self, oracle: RewardOracle, /) -> Lanes:
        """Return whether the most probable action is optimal."""
        return oracle.is_best(self.select_most_probable(full(0, 0))).astype(REAL)


def sample_argmax(weights: Lanes, draw: Lanes) -> Lanes:
    """Return the index of the maximum weight. `draw` breaks a tie."""
    counts = (weights == weights.max()).cumsum()
    return sample_index(counts.drop_last(), scale_to_range(counts[-1], draw))


def sample_offered(weights: Lanes, draw: Lanes) -> Lanes:
    """Return an index in proportion to `weights`. No rounding error selects a weight of 0."""
    sums = weights.cumsum()
    return (sums.drop_last() <= sums[-1] * ((draw + 0.5) * (1 / DRAW_RANGE))).sum()


def compute_argmax_accuracy(weights: Lanes, oracle: RewardOracle) -> Lanes:
    """Return the fraction of the actions with the maximum weight that are optimal."""
    is_max = weights == weights.max()
    return (is_max * oracle.get_best_action_mask()).sum() / is_max.sum()


class _WeightedLearner(Protocol):
    def weights(self) -> Lanes: ...

    def normalize_weight(self, weight: Lanes) -> Lanes: ...


class _MaskedLearner(_WeightedLearner, Protocol):
    def compute_offered_probabilities(self) -> Lanes: ...


class _DiscretizedLearner(_WeightedLearner, Protocol):
    @property
    def total_slices(self) -> Lanes: ...


class VectorPolicy(Policy):
    """A policy whose other values are all derived from `compute_probabilities`."""

    def start(self, oracle: RewardOracle | None) -> None:
        if oracle:
            oracle.prepare_means()

    def compute_expected_reward(self, oracle: RewardOracle) -> Lanes:
        return (self.compute_probabilities() * oracle.get_means()).sum()

    def select_most_probable(self, draw: Lanes) -> Lanes:
        return sample_argmax(self.compute_probabilities(), draw)

    def compute_accuracy(self, oracle: RewardOracle) -> Lanes:
        return compute_argmax_accuracy(self.compute_probabilities(), oracle)


class MaskedWeightedPolicy(VectorPolicy):
    """The distribution over the offered actions."""

    def __init__(self, learner: _MaskedLearner) -> None:
        self.learner = learner

    def compute_probabilities(self) -> Lanes:
        return self.learner.compute_offered_probabilities()

    def reaches_threshold(self, threshold: Operand) -> Lanes:
        """Ignore the mask, as a single offered action has probability 1 without any learning."""
        return self.learner.normalize_weight(self.learner.weights().max()) >= threshold


class WeightedPolicy(Policy):
    def __init__(self, learner: _WeightedLearner) -> None:
        self.learner = learner

    def start(self, oracle: RewardOracle | None) -> None:
        if oracle:
            oracle.prepare_means()

    def compute_probabilities(self) -> Lanes:
        return self.learner.normalize_weight(self.learner.weights())

    def _compute_expectation(self, values: Lanes) -> Lanes:
        return self.learner.normalize_weight((self.learner.weights() * values).sum())

    def compute_expected_reward(self, oracle: RewardOracle) -> Lanes:
        return self._compute_expectation(oracle.get_means())

    def compute_p_best(self, oracle: RewardOracle) -> Lanes:
        return self._compute_expectation(oracle.get_best_action_mask())

    def compute_max_probability(self) -> Lanes:
        return self.learner.normalize_weight(self.learner.weights().max())

    def select_most_probable(self, draw: Lanes) -> Lanes:
        return sample_argmax(self.learner.weights(), draw)

    def compute_accuracy(self, oracle: RewardOracle) -> Lanes:
        return compute_argmax_accuracy(self.learner.weights(), oracle)


class DiscretizedPolicy(WeightedPolicy):
    learner: _DiscretizedLearner

    def reaches_threshold(self, threshold: Operand) -> Lanes:
        """Compare slice counts, so that the divisions are hoisted out of the step loop."""
        slices, normalize = self.learner.weights(), self.learner.normalize_weight
        if slices.dtype is not INT:
            return super().reaches_threshold(threshold)
        threshold = where(threshold <= 1, maximum(threshold, 0), 1 + 1e-12)  # to fit an INT
        # The minimum count that reaches `threshold`, up to the rounding of this product.
        estimate = floor(threshold * self.learner.total_slices)
        min_count = estimate - 1 + sum(normalize(estimate + n) < threshold for n in (-1, 0, 1))
        return slices.max() >= min_count.astype(INT)
