"""The base of schemes that select a separate action for each teacher."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from lacli.components.teacher_weights import TeacherWeights
from lacli.lanes import BOOL, INT, Lanes, Operand, Part, positions, repeat, suppress_checks, zeros
from lacli.lanes.random import compute_cutoffs, sample_index
from lacli.schemes.interaction import Interaction
from lacli.schemes.weighted import Scheme


class MultiTeacherScheme(Scheme):
    """A scheme that draws an action for each teacher and learns from all the rewards at once.

    A subclass defines `learn` in place of `update`.
    """

    selects_per_teacher: ClassVar[bool] = True  # if false, all teachers respond to one action

    @abstractmethod
    def learn(self, s: Lanes, f: Lanes) -> None:
        """Update `self.p`.

        `s[i]` and `f[i]` are the weighted fractions of the teachers that rewarded and that
        penalised action `i`.
        """

    def update(self, action: Lanes, reward: Lanes) -> None:
        self.learn(self.one_hot(action) * reward, self.one_hot(action) * (1 - reward))

    def create_interaction(self, teacher_weights: TeacherWeights) -> Interaction:
        if self.selects_per_teacher:
            return _PerTeacherInteraction(self, teacher_weights)
        return Interaction(self)


class _PerTeacherInteraction(Interaction):
    """One request for each teacher. Its summary is the last action and the mean reward."""

    learner: MultiTeacherScheme

    def __init__(self, learner: MultiTeacherScheme, weights: TeacherWeights) -> None:
        super().__init__(learner)
        self.request_count, self.weights = weights.teacher_count, weights
        self.action = zeros(dtype=INT)
        self.rewards, self.penalties = (_ActionTotals(learner.actions, weights) for _ in range(2))

    def iterate_requests(self) -> Iterable[Operand]:
        return repeat(self.request_count) if self.request_count > 1 else [0]

    def prepare_selection(self) -> None:
        if self.learner.get_action_mask() is None:
            self.cutoffs = compute_cutoffs(self.learner.p)

    def get_teacher(self, request_index: Operand) -> Operand:
        return request_index

    def select_action(self, request_index: Operand, draw: Lanes) -> Lanes:
        if self.learner.get_action_mask() is not None:
            return self.learner.choose(draw)
        return sample_index(self.cutoffs, draw)

    def record_reward(self, request_index: Operand, action: Lanes, reward: Lanes) -> None:
        with suppress_checks(True):  # `action` was sampled above, or validated by the host
            self.rewards.add(request_index, action, reward)
            penalty = ~reward if reward.dtype is BOOL else 1 - reward
            self.penalties.add(request_index, action, penalty)
        self.action = action

    def summarize_step(self) -> tuple[Lanes, Lanes]:
        return self.action, self.weights.normalize_total(self.rewards.get_totals().sum())

    def update_learner(self) -> None:
        s = self.weights.normalize_total(self.rewards.get_totals())
        f = self.weights.normalize_total(self.penalties.get_totals())
        with self.learner.restrict_update(self.action):
            self.learner.learn(s, f)


class _ActionTotals(Part):
    """The sum of the teachers' weighted responses for each action."""

    def __init__(self, action_count: int, weights: TeacherWeights) -> None:
        self._weights = weights
        self._totals = zeros(action_count, INT)
        # Counts that all fit in one INT are packed there, with a bit field for each action.
        self._packed_counts, self._bit_count = zeros(dtype=INT), weights.teacher_count.bit_length()
        self._can_pack = weights.teacher_count > 2 and action_count * self._bit_count < 32

    def add(self, teacher: Operand, action: Lanes, response: Lanes) -> None:
        term = self._weights.apply_weight(teacher, response)
        if self._can_pack and term.dtype is BOOL:
            self._packed_counts += term * (1 << action * self._bit_count)
        else:
            self._totals[action] += term

    def get_totals(self) -> Lanes:
        if not self._can_pack or self._totals.dtype is not INT:
            return self._totals
        shifts = positions(len(self._totals)) * self._bit_count
        return self._packed_counts >> shifts & (1 << self._bit_count) - 1
