"""Running estimates of each action's mean reward, and the base classes of estimator schemes."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from lacli.components.parameters import Integer
from lacli.errors import RuleError
from lacli.lanes import INT, Lanes, Part, Random, Table, full, maximum, when, where, zeros
from lacli.lanes.backend import MAX_UNROLLED_LENGTH, get_backend
from lacli.schemes.base import Learner
from lacli.schemes.policies import Policy
from lacli.schemes.warm_up_policy import MaskedWarmUpPolicy, WarmUpPolicy


class SampleMeanTable(Part):
    """The reward total and the sample count at each of `size` indices, with O(1) access."""

    def __init__(self, size: int) -> None:
        self.totals = Table(size)
        self.counts = Table(size)

    def add(self, index: Lanes, reward: Lanes) -> Lanes:
        """Return the new mean. It is total / count, not incremental, so that ties are exact."""
        self.totals[index] = total = self.totals[index] + reward
        self.counts[index] = count = self.counts[index] + 1
        return total / count


class _RewardCounts(Part):
    """Each action's reward total and sample count. They remain integers for binary rewards."""

    def __init__(self, actions: int) -> None:
        self.totals, self.tries = zeros(actions, INT), zeros(actions, INT)

    def record_reward(self, action: Lanes, reward: Lanes) -> Lanes:
        """Return the new mean. It is total / count, not incremental, so that ties are exact."""
        self.totals[action] += reward
        self.tries[action] += full(0, 1, self.totals.dtype)
        return self.totals[action] / self.tries[action]


class Estimates(_RewardCounts):
    """The sample mean of each action's rewards.

    `tries` is the vector of sample counts, and `means` that of the means, 0 for an untried action.
    """

    def __init__(self, actions: int) -> None:
        super().__init__(actions)
        self.means = zeros(actions)

    def add(self, action: Lanes, reward: Lanes) -> None:
        """Include `reward` in the estimate of `action`."""
        self.means[action] = self.record_reward(action, reward)


class Leader(_RewardCounts):
    """Tracks the action with the largest sample mean, at O(1) on most steps.

    It searches the actions only when the leader's mean falls to an upper bound on the others.
    """

    def __init__(self, actions: int) -> None:
        super().__init__(actions)
        # With few actions, a scatter at each step costs more than the divisions of a rare search.
        # A single trial always has the Table, which is part of a saved Automaton.
        caches_means = actions > MAX_UNROLLED_LENGTH or get_backend().is_single_trial
        self._means = Table(actions) if caches_means else None
        self._action, self._leader_mean = zeros(dtype=INT), zeros()
        self._upper_bound = zeros()  # an upper bound on the other actions' means

    def add(self, action: Lanes, reward: Lanes) -> None:
        """Include `reward` in the estimate of `action`."""
        mean = self.record_reward(action, reward)
        if self._means:
            self._means[action] = mean
        self._leader_mean = where(action == self._action, mean, self._leader_mean)
        self._upper_bound = where(
            action == self._action, self._upper_bound, maximum(self._upper_bound, mean)
        )

    def find(self, rng: Random, only: Lanes) -> Lanes:
        """Return the leader, breaking ties with `rng`. It may be stale where `only` is false."""
        if self.tries.get_element_mask() is not None:  # the leader may not be offered
            return rng.argmax(self.totals / maximum(self.tries, 1))
        for _ in when(only & (self._leader_mean <= self._upper_bound), rare=True):
            means = self._means.vector() if self._means else self.totals / maximum(self.tries, 1)
            self._leader_mean = means.max()
            leaders = means == self._leader_mean
            self._upper_bound = where(
                leaders.sum() > 1, self._leader_mean, where(leaders, 0, means).max()
            )
            self._action = rng.sample_among(leaders)
        return self._action


class Windows(Part):
    """Each action's mean over its last `length` rewards, as the vector `means`.

    The windows are initially filled with zeros. `longest` is the maximum of `length` in the sweep.
    """

    def __init__(self, actions: int, length: Lanes, longest: int) -> None:
        self.length = length
        self.means = zeros(actions)
        self._max_length = longest
        self._rewards = Table(actions * longest)
        self._oldest_indices = zeros(actions, INT)
        self._totals = zeros(actions)

    def add(self, action: Lanes, reward: Lanes) -> None:
        """Replace the oldest reward in the window of `action` with `reward`."""
        oldest = self._oldest_indices[action]
        index = action * self._max_length + oldest
        self._totals[action] = total = self._totals[action] - self._rewards[index] + reward
        self._rewards[index] = reward
        self._oldest_indices[action] = where(oldest + 1 == self.length, 0, oldest + 1)
        self.means[action] = total * (1 / self.length)


class WarmUpLearner(Learner):
    """A learner that begins with a round-robin warm-up, whose steps count but do not change p.

    With an action mask, a step belongs to the warm-up if an offered action has had fewer than
    `warm_up` rewards, and it selects an offered action that has had the fewest.
    """

    warm_up = Integer("warm-up selections of each action", at_least=1, at_most=10**5, default=10)
    _has_start = False

    @classmethod
    def find_abstract_methods(cls) -> set[str]:
        # The override below only wraps the policy of a later base, so it implements nothing.
        has_no_policy = super().make_policy is Learner.make_policy
        return super().find_abstract_methods() | ({"make_policy"} if has_no_policy else set())

    def _initialize_policy(self) -> None:
        super()._initialize_policy()  # type: ignore[safe-super]
        self.warm_up_action = self.rng.integer(self.actions)
        self.warm_up_steps_left = self.warm_up * self.actions

    def _apply_action_mask(self) -> None:
        super()._apply_action_mask()
        if not hasattr(self, "warm_up_counts"):
            self.warm_up_counts = zeros(self.actions, INT)  # of each action's rewards
        for _ in when(~self.warm, rare=True):
            self.warm_up_action = self.rng.sample_among(self._find_least_sampled())

    def _find_least_sampled(self) -> Lanes:
        counts = self.exclude_masked(self.warm_up_counts, self.warm_up + 1)
        return counts == counts.min()

    def _compute_warm_up_probabilities(self) -> Lanes:
        candidates = self._find_least_sampled()
        return candidates / candidates.sum()

    def _set_initial_probabilities(self, probabilities: Lanes, /) -> None:
        super()._set_initial_probabilities(probabilities)
        self._has_start = True

    def make_policy(self, tracks_max_probability: bool) -> Policy:
        policy = super().make_policy(tracks_max_probability)  # type: ignore[safe-super]
        if self.get_action_mask() is not None:
            return MaskedWarmUpPolicy(
                policy, lambda: self.warm, self._compute_warm_up_probabilities
            )
        if not self._has_start:  # then p is uniform during the warm-up
            return policy
        return WarmUpPolicy(policy, lambda: self.warm, self.actions)

    @property
    def warm(self) -> Lanes:
        """Whether the warm-up has ended, for every offered action if there is a mask."""
        if (mask := self.get_action_mask()) is not None:
            return ~(mask & (self.warm_up_counts < self.warm_up)).any()
        return self.warm_up_steps_left == 0

    def advance_warm_up_action(self) -> None:
        self.warm_up_action = where(
            self.warm_up_action + 1 == self.actions, 0, self.warm_up_action + 1
        )

    def resample(self) -> None:
        super().resample()
        self.advance_warm_up_action()

    @contextmanager
    def restrict_update(self, action: Lanes) -> Iterator[None]:
        with super().restrict_update(action):
            yield
        if self.get_action_mask() is not None:
            is_counted = self.warm_up_counts[action] < self.warm_up
            self.warm_up_counts[action] += is_counted
            self.warm_up_steps_left -= is_counted

    def finish_step(self) -> None:
        super().finish_step()
        if self.get_action_mask() is None:
            self.advance_warm_up_action()
            self.warm_up_steps_left -= ~self.warm


class Estimator(WarmUpLearner):
    """Base of the schemes that update their policy from reward estimates, after a warm-up.

    A subclass defines `move`. The new reward is added to `self.estimates` after `move` returns.
    List this class before the base that holds the policy: `class Mine(Estimator, Scheme)`.
    """

    estimates_class: ClassVar[type] = Estimates
    reserved_attributes: ClassVar[tuple[str, ...]] = (
        *Learner.reserved_attributes,
        *("estimates", "estimates_class", "move", "warm_up_action", "warm"),
    )

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        preceding_bases = cls.__mro__[: cls.__mro__.index(Estimator)]
        if any("_initialize_policy" in vars(base) for base in preceding_bases):
            raise RuleError(f"put Estimator first: class {cls.__name__}(Estimator, Scheme)")

    def _initialize_policy(self) -> None:
        super()._initialize_policy()
        self.estimates = self.estimates_class(self.actions)

    def choose(self, draw: Lanes) -> Lanes:
        return where(self.warm, super().choose(draw), self.warm_up_action)  # type: ignore[safe-super]

    def update(self, action: Lanes, reward: Lanes) -> None:
        for _ in when(self.warm):
            self.move(action, reward)
        self.estimates.add(action, reward)

    @abstractmethod
    def move(self, action: Lanes, reward: Lanes) -> None:
        """Update the policy. This has no effect during the warm-up."""
