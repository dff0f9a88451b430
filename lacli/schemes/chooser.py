"""The base of schemes that store their next action instead of a probability vector."""

from collections.abc import Callable
from contextlib import nullcontext
from copy import copy

from lacli.components.observation import EnvironmentFeature
from lacli.components.registry import is_builtin
from lacli.components.reward_oracle import RewardOracle
from lacli.errors import RuleError
from lacli.lanes import BOOL, REAL, Lanes, Operand, full, when, where
from lacli.lanes.random import compute_cutoffs, sample_index
from lacli.lanes.read_only import forbid_mutation
from lacli.lanes.state import Variable
from lacli.lanes.values import as_index, as_lanes
from lacli.schemes.base import Learner
from lacli.schemes.policies import Policy, compute_argmax_accuracy, sample_argmax, sample_offered


class Chooser(Learner):
    """A learner with no probability vector. `update` sets `self.action`, which starts at random.

    A subclass has an exact policy if it defines `compute_choice_probabilities`, or if its choice
    is deterministic and it sets `has_exact_policy`. Otherwise it is measured on the sampled action.
    """

    has_probabilities = False
    has_exact_policy = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "has_exact_policy" in vars(cls):
            return
        if "compute_choice_probabilities" in vars(cls):
            cls.has_exact_policy = True
        elif vars(cls).keys() & {"update", "choose_again"}:
            cls.has_exact_policy = False  # an inherited formula describes a different rule

    @classmethod
    def find_unsupported_reason(cls, feature: EnvironmentFeature) -> str | None:
        if feature != "action_mask" or hasattr(cls, "takes_action_mask"):
            return super().find_unsupported_reason(feature)
        if hasattr(cls, "choose_again") or cls._has_custom_offered_choice():
            return None
        return (
            "it fixes its next action in update(), before the offered actions are known, and "
            "defines neither choose_again() nor choose_offered()"
        )

    @classmethod
    def can_resample(cls) -> bool:
        return hasattr(cls, "choose_again") and super().can_resample()

    @classmethod
    def _has_custom_offered_choice(cls) -> bool:
        return cls.choose_offered is not Chooser.choose_offered

    def choose_offered(self) -> None:
        """Set `self.action` to an offered action, without learning. Called for each new mask.

        By default it calls `choose_again` as if only the offered actions existed.
        """
        with self.hide_masked_actions():
            self.choose_again()  # type: ignore[attr-defined]

    def compute_offered_probabilities(self) -> Lanes:
        """Return `compute_choice_probabilities()`, as evaluated under the current mask."""
        with nullcontext() if self._has_custom_offered_choice() else self.hide_masked_actions():
            p = self.compute_choice_probabilities()
        if not isinstance(p, Lanes) or p.length != self.actions:
            raise RuleError(
                f"compute_choice_probabilities() must return a vector of {self.actions} entries"
            )
        return self.exclude_masked(p, 0)

    def compute_initial_probabilities(self) -> Operand:
        """Return the distribution of the random first action, as a scalar if it is uniform."""
        initial, mask = self.initial_probabilities, self.get_action_mask()
        if mask is None:
            return 1 / self.actions if initial is None else initial
        weights = mask if initial is None else where((mask * initial).any(), mask * initial, mask)
        return weights / weights.sum()

    def compute_choice_probabilities(self) -> Lanes:
        """Return the probabilities with which `self.action` was drawn. It must change nothing."""
        return self.one_hot(self.get_next_action())

    def is_choice_random(self) -> Operand:
        """Return whether another action had a positive probability. It affects only the speed."""
        return type(self).compute_choice_probabilities is not Chooser.compute_choice_probabilities

    # Called by the trial

    def _initialize_policy(self) -> None:
        self.action = self.rng.integer(self.actions)

    def _initialize_rule(self) -> None:
        random_action = self.action
        self.start()
        self.has_random_initial_action = self.action is random_action
        self.initial_probabilities: Lanes | None = None  # None if they are uniform
        self._has_resampled: Operand = False  # it becomes state only if a reward is delayed

    def _set_initial_probabilities(self, probabilities: Lanes, /) -> None:
        self.action = sample_index(compute_cutoffs(probabilities), self.rng.draw())
        self.has_random_initial_action, self.initial_probabilities = True, probabilities.copy()

    def _call_observe(self) -> None:
        previous_action = self.action
        self.observe()
        if self.action is not previous_action:
            self.has_random_initial_action = False

    def _apply_action_mask(self) -> None:
        self.choose_offered()
        if self.has_random_initial_action:
            for _ in when(self._is_initial_choice(), rare=True):
                weights = full(self.actions, self.compute_initial_probabilities())
                self.action = sample_offered(weights, self.rng.draw())

    def resample(self) -> None:
        if hasattr(self, "choose_again"):
            self.choose_again()

    def _skip_update(self) -> None:
        previous_action = self.action
        self.resample()
        chooses_again = self.action is not previous_action or self.get_action_mask() is not None
        # Every built-in rule is uniform until its first reward, so it needs no such state.
        if chooses_again and not is_builtin(type(self)):
            self._has_resampled = full(0, True, BOOL)

    def _is_initial_choice(self) -> Lanes:
        """Return whether `self.action` is the first, which the rule may not have chosen."""
        is_first_step = self.step == 0
        if self._has_resampled is False:
            return is_first_step
        return is_first_step & ~as_lanes(self._has_resampled, BOOL)

    def make_policy(self, tracks_max_probability: bool, /) -> Policy:
        return ExactChoicePolicy(self) if self.has_exact_policy else SampledChoicePolicy(self)

    def get_next_action(self) -> Lanes:
        return as_index(self.action, self.actions)

    def choose(self, draw: Lanes) -> Lanes:
        return self.get_next_action()


class SampledChoicePolicy(Policy):
    """Puts probability 1 on the next action, which may be a random sample."""

    def __init__(self, learner: Chooser) -> None:
        self.learner = learner

    def compute_probabilities(self) -> Lanes:
        return self.learner.one_hot(self.learner.get_next_action())

    def compute_expected_reward(self, oracle: RewardOracle) -> Lanes:
        return oracle.get_mean(self.learner.get_next_action())

    def select_most_probable(self, draw: Lanes) -> Lanes:
        return self.learner.get_next_action()

    def compute_max_probability(self) -> Lanes:
        return full(0, 1)

    def compute_p_best(self, oracle: RewardOracle) -> Lanes:
        return self.compute_accuracy(oracle)


class ExactChoicePolicy(SampledChoicePolicy):
    """Uses the scheme's probabilities, at a cost of O(r), only at steps with a random choice."""

    def start(self, oracle: RewardOracle | None) -> None:
        if oracle and self._is_random() is True:
            oracle.prepare_means()

    def compute_probabilities(self) -> Lanes:
        return self._evaluate(super().compute_probabilities(), lambda p: p)

    def compute_expected_reward(self, oracle: RewardOracle) -> Lanes:
        # What a RewardOracle caches inside a conditional is not valid outside it, hence the copies.
        sampled = super().compute_expected_reward(oracle)
        return self._evaluate(sampled, lambda p: (p * copy(oracle).get_means()).sum())

    def estimate_reward(self, oracle: RewardOracle) -> Lanes:
        return super().compute_expected_reward(oracle)

    def compute_p_best(self, oracle: RewardOracle) -> Lanes:
        sampled = oracle.is_best(self.learner.get_next_action())
        return self._evaluate(sampled, lambda p: (p * copy(oracle).get_best_action_mask()).sum())

    def compute_accuracy(self, oracle: RewardOracle) -> Lanes:
        sampled = oracle.is_best(self.learner.get_next_action())
        return self._evaluate(sampled, lambda p: compute_argmax_accuracy(p, copy(oracle)))

    def select_most_probable(self, draw: Lanes) -> Lanes:
        return sample_argmax(self.compute_probabilities(), draw)

    def compute_max_probability(self) -> Lanes:
        return self._evaluate(super().compute_max_probability(), Lanes.max)

    def _evaluate(self, deterministic: Lanes, function: Callable[[Lanes], Lanes]) -> Lanes:
        """Return `function(probabilities)`, which equals `deterministic` for a certain choice."""
        is_random = self._is_random()
        if is_random is True:
            return function(self._compute_probabilities())
        result = Variable(deterministic.astype(REAL))
        for _ in when(is_random, rare=True):
            result.value = function(self._compute_probabilities())
        return result.value

    def _is_random(self) -> Operand:
        learner = self.learner
        with forbid_mutation("is_choice_random()"):
            is_random = learner.is_choice_random()
        if is_random is True or not learner.has_random_initial_action:
            return is_random
        return learner._is_initial_choice() | is_random

    def _compute_probabilities(self) -> Lanes:
        learner = self.learner
        with forbid_mutation("compute_choice_probabilities()"):
            p = learner.compute_offered_probabilities()
        if not learner.has_random_initial_action:
            return p.astype(REAL)
        return where(
            learner._is_initial_choice(), learner.compute_initial_probabilities(), p.astype(REAL)
        )
