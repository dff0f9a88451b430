"""The bases of schemes that sample their actions from a vector of weights."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from lacli.lanes import (
    INT,
    REAL,
    Lanes,
    Operand,
    floor,
    maximum,
    require,
    where,
)
from lacli.lanes.backend import MIN_SCATTER_LENGTH, get_backend
from lacli.lanes.control import skip_unless
from lacli.lanes.random import sample_from_probabilities, sample_index, scale_to_range
from lacli.schemes.base import Learner
from lacli.schemes.policies import (
    DiscretizedPolicy,
    MaskedWeightedPolicy,
    Policy,
    WeightedPolicy,
    sample_offered,
)

_LEAK_MESSAGE = (
    "left the simplex: the probabilities of the offered actions do not sum to 1 after update(); "
    "a count of actions must be read from self.actions in update(), not stored in start()"
)


class Weighted(Learner):
    """A learner that selects each action in proportion to a weight.

    With an action mask it follows Thathachar and Harita: it chooses among the offered actions, and
    `update` redistributes only their weight, as if no other action existed.
    """

    takes_start = True
    takes_action_mask: ClassVar[bool] = True
    normalizes_masked_update: ClassVar[bool] = True  # if false, `update` sees all the actions

    @abstractmethod
    def weights(self) -> Lanes: ...

    def compute_offered_weights(self) -> Lanes:
        """Return the weights with 0 at masked actions, or the mask if those would all be 0."""
        if (mask := self.get_action_mask()) is None:
            return self.weights()
        weights = mask * self.weights()
        return where(weights.sum() > 0, weights, mask)

    def compute_offered_probabilities(self) -> Lanes:
        """Return the distribution of the next action, given the action mask."""
        weights = self.compute_offered_weights()
        if self.get_action_mask() is None:
            return self.normalize_weight(weights)
        return weights / weights.sum()

    def _get_update_mask(self) -> Lanes | None:
        # A scheme that reads features derives p from its weights at each observation.
        is_restricted = self.normalizes_masked_update and not self.reads_features
        return self.get_action_mask() if is_restricted else None

    def normalize_weight(self, weight: Lanes) -> Lanes:
        """Convert a weight, or a vector of weights, to a probability."""
        return weight

    def make_policy(self, tracks_max_probability: bool, /) -> Policy:
        if self.get_action_mask() is not None:
            return MaskedWeightedPolicy(self)
        return WeightedPolicy(self)


class Scheme(Weighted):
    """A learner whose policy is the probability vector `self.p`, which is initially uniform."""

    def _initialize_policy(self) -> None:
        self.p = self.full(1 / self.actions)

    def _set_initial_probabilities(self, probabilities: Lanes, /) -> None:
        self.p = probabilities.copy()

    def choose(self, draw: Lanes) -> Lanes:
        if self.get_action_mask() is None:
            return sample_from_probabilities(self.p, draw)
        return sample_offered(self.compute_offered_weights(), draw)

    @contextmanager
    def restrict_update(self, action: Lanes) -> Iterator[None]:
        if (mask := self._get_update_mask()) is None:
            yield
            return
        p, mass = self.p, (mask * self.p).sum()
        may_change = (mass > 0) & (mask.sum() > 1)
        self.p = self.compute_offered_probabilities()
        with self.hide_masked_actions():
            yield
            require(~may_change | ~(abs(self.p.sum() - 1) > 1e-7), _LEAK_MESSAGE)
        self.p = where(mask & may_change, mass * self.p, p)

    def weights(self) -> Lanes:
        return self.p

    def finish_step(self) -> None:
        super().finish_step()
        # A decaying probability becomes subnormal, which slows some processors a hundredfold.
        self.p = where(self.p < 1e-150, 0, self.p)

    def remainder_to(self, action: Lanes, p: Lanes) -> Lanes:
        """Return `p` with the entry of `action` replaced by 1 minus the sum of the others."""
        is_action = self.one_hot(action)
        return where(is_action, 1 - where(is_action, 0, p).sum(), p)


class Discretized(Weighted):
    """A learner whose probabilities are `self.slices / self.total_slices`.

    The slices are integers, so no probability is lost to rounding. With an action mask they are
    real numbers, as each step is multiplied by the total probability of the offered actions.
    """

    @property
    @abstractmethod
    def total_slices(self) -> Lanes:
        """The sum of `self.slices`, which must not change during a trial."""

    def _initialize_policy(self) -> None:
        quotient = self.total_slices // self.actions
        remainder = self.total_slices - quotient * self.actions
        self.slices = quotient + self.rng.sample_subset(self.actions, remainder)

    def _set_initial_probabilities(self, probabilities: Lanes, /) -> None:
        # One random offset rounds all the boundaries, so each action's expected count is exact.
        upper, offset = probabilities.cumsum(), self.rng.uniform()
        start, stop = (
            floor(boundary * self.total_slices + offset)
            for boundary in (upper - probabilities, upper)
        )
        slices = (stop - start).astype(INT)
        is_max = self.one_hot(self.rng.argmax(slices))
        self.slices = slices + is_max * (self.total_slices - slices.sum())  # rounding errors

    def pursue(self, target: Lanes, only_if: Operand = True) -> None:
        """Move one slice to `target` from every other action that has one."""
        is_target, total = self.one_hot(target), self.total_slices
        if self.get_action_mask() is not None:  # real slices must be left no rounding residue
            remaining = where(self.slices < 1 + 1e-9, 0, self.slices - 1)
            moved = remaining + is_target * (total - remaining.sum())
            self.slices = where(only_if, moved, self.slices)
            return
        may_skip = self.actions >= MIN_SCATTER_LENGTH and get_backend().is_trusted(self.slices.data)
        for _ in skip_unless(only_if) if may_skip else [None]:
            remaining = maximum(self.slices - only_if, 0)
            self.slices = remaining + is_target * (total - remaining.sum())

    def choose(self, draw: Lanes) -> Lanes:
        if self.get_action_mask() is not None:
            return sample_offered(self.compute_offered_weights(), draw)
        return sample_index(
            self.slices.drop_last().cumsum(), scale_to_range(self.total_slices, draw)
        )

    @contextmanager
    def restrict_update(self, action: Lanes) -> Iterator[None]:
        if (mask := self._get_update_mask()) is None:
            yield
            return
        slices, mass = self.slices, (mask * self.slices).sum()
        may_change, weights = (mass > 0) & (mask.sum() > 1), self.compute_offered_weights()
        with self.hide_masked_actions():
            total = self.total_slices  # of an automaton that has only the offered actions
            self.slices = weights * (total / weights.sum())
            yield
            require(~may_change | ~(abs(self.slices.sum() / total - 1) > 1e-7), _LEAK_MESSAGE)
        self.slices = where(mask & may_change, self.slices * (mass / total), slices)

    def _apply_action_mask(self) -> None:
        self.slices = self.slices.astype(REAL)

    def weights(self) -> Lanes:
        return self.slices

    def normalize_weight(self, weight: Lanes) -> Lanes:
        return weight / self.total_slices

    def make_policy(self, tracks_max_probability: bool, /) -> Policy:
        if self.get_action_mask() is not None:
            return super().make_policy(tracks_max_probability)
        return DiscretizedPolicy(self)
