"""Gives a learner access to its current observation."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import ClassVar, NoReturn

from lacli.components.component import Component
from lacli.components.observation import Observation
from lacli.components.vectors import ActionVectors
from lacli.errors import RuleError
from lacli.lanes import INT, Lanes, Operand, Random, Table, where
from lacli.lanes.element_mask import MaskAxis, MaskedLength, mask_elements

_COUNT_HINT = (
    "With an action mask, self.actions counts the offered actions, which differ between trials; "
    "len(self.zeros()) is the number of all actions"
)
_INDEX_MESSAGE = f"self.actions cannot be used to compute an index here. {_COUNT_HINT}"


class ObservingComponent(Component, ActionVectors):
    """Stores the observation as state. A learner that is never given one has no such state."""

    reads_features: ClassVar[bool] = False  # if false, each context has its own copy of the learner
    rng: Random
    _observation = Observation()
    _action_axis: MaskAxis | None = None  # None if every vector of that length is along it

    def set_observation(self, observation: Observation) -> None:
        """Called once after `start`, before each choice, and before each delayed update."""
        # The copies share no state variable with the environment.
        self._observation = Observation(*(x if x is None else x.copy() for x in observation))
        self._call_observe()
        if observation.action_mask is not None:
            self._apply_action_mask()

    def observe(self) -> None:
        """React to a new observation. The first call may create state, as `start` does."""

    def _call_observe(self) -> None:
        self.observe()

    def _apply_action_mask(self) -> None:
        """Update whatever a base class derives from the mask."""

    def get_action_mask(self) -> Lanes | None:
        """Return the vector that is true at each offered action, or None if there is no mask."""
        return self._observation.action_mask

    def get_features(self) -> Lanes:
        """Return the current feature vector. Call it from `observe` or `update`, not `start`."""
        if self._observation.features is None:
            raise RuleError(
                "get_features() has no vector to return; the environment must give `features`, "
                "the scheme must set reads_features = True, and `start` cannot call it"
            )
        return self._observation.features

    def exclude_masked(self, values: Lanes, fill: Operand = -inf) -> Lanes:
        """Return `values` with `fill` at each action that is not offered."""
        mask = self.get_action_mask()
        return values if mask is None else where(mask, values, fill)

    def count_offered_actions(self) -> Lanes | int:
        """Return the number of offered actions, which is `self.actions` if there is no mask."""
        mask = self.get_action_mask()
        return self.actions if mask is None else mask.sum()

    def sample_offered_action(self) -> Lanes:
        """Return an offered action, chosen uniformly."""
        mask = self.get_action_mask()
        return self.rng.integer(self.actions) if mask is None else self.rng.sample_among(mask)

    @contextmanager
    def hide_masked_actions(self) -> Iterator[None]:
        """Run a rule as if only the offered actions existed.

        Reductions and random choices over the actions skip the others, and `self.actions` in
        arithmetic is the number offered. Vectors keep their length.
        """
        mask, action_count = self.get_action_mask(), self.actions
        if mask is None:
            yield
            return
        self.actions = _OfferedActionCount(mask, self)  # type: ignore[assignment]
        try:
            with mask_elements(mask, self._action_axis):
                yield
        except RuleError as error:
            if "from trial to trial" in str(error):
                error.args = (f"{error}. {_COUNT_HINT}",)
            raise
        self.actions = action_count


class _OfferedActionCount(MaskedLength):
    """Rejects the arithmetic on indices that needs the number of all actions."""

    __slots__ = ("_has_table", "_parameters")

    def __init__(self, mask: Lanes, learner: ObservingComponent) -> None:
        super().__init__(mask)
        self._has_table = any(isinstance(value, Table) for value in vars(learner).values())
        self._parameters = [
            getattr(learner, p.attribute) for p in learner.get_parameters().values()
        ]

    def __rmod__(self, _: Operand) -> NoReturn:
        raise RuleError(_INDEX_MESSAGE)

    def __mul__(self, other: Operand) -> Lanes:
        is_integer = isinstance(other, Lanes) and other.dtype is INT
        if self._has_table and is_integer and all(other is not p for p in self._parameters):
            raise RuleError(_INDEX_MESSAGE)  # it may be the stride of a Table's rows
        return self.copy() * other

    __rmul__ = __mul__
