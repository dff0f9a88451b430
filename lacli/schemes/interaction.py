"""The requests that one learner makes of its environment in one step, and their rewards."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import ClassVar, Protocol

from lacli.lanes import INT, Lanes, Operand, Part, are_checks_enabled, require
from lacli.lanes.backend import DType, get_backend
from lacli.lanes.values import as_index

_NOT_OFFERED_MESSAGE = (
    "chose an action that is not offered; the mask applies only to vectors sized by self.actions"
)


class _Learner(Protocol):
    actions: int

    def get_action_mask(self) -> Lanes | None: ...

    def choose(self, draw: Lanes) -> Lanes: ...

    def update(self, action: Lanes, reward: Lanes) -> None: ...

    def restrict_update(self, action: Lanes) -> AbstractContextManager[None]: ...


class Interaction(Part):
    """One request, whose action is shown to all teachers. A subclass may make several requests.

    Each half of a step uses its own instance, so no attribute carries over from `select_action`
    to `record_reward`. That lets the host supply the rewards between the halves.
    """

    action_dtype: ClassVar[DType] = INT
    request_count = 1

    def __init__(self, learner: _Learner) -> None:
        self.learner = learner

    def iterate_requests(self) -> Iterable[Operand]:
        """Return the request indices, which are plain integers or the counter of a traced loop."""
        return range(self.request_count)

    # The first half of a step

    def prepare_selection(self) -> None:
        """Compute the values that all calls of `select_action` share."""

    def get_teacher(self, request_index: Operand) -> Operand | None:
        """Return the index of the teacher that responds, or None for the weighted mean of all."""
        return None

    def select_action(self, request_index: Operand, draw: Lanes) -> Lanes:
        action = as_index(self.learner.choose(draw), self.learner.actions)
        if (mask := self.learner.get_action_mask()) is not None and are_checks_enabled():
            require(mask[action], _NOT_OFFERED_MESSAGE)
        # The clamp changes nothing, but lets the compiler omit every later bounds check.
        return Lanes(get_backend().clamp(action.data, self.learner.actions), INT)

    # The second half

    def record_reward(self, request_index: Operand, action: Lanes, reward: Lanes) -> None:
        self.action, self.reward = action, reward

    def summarize_step(self) -> tuple[Lanes, Lanes]:
        """Return the one action and one reward that the measures and the environment see."""
        return self.action, self.reward

    def update_learner(self) -> None:
        with self.learner.restrict_update(self.action):
            self.learner.update(self.action, self.reward)
