"""`Learner`, the base of every scheme."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

from lacli.components.component import Family
from lacli.components.observation import EnvironmentFeature
from lacli.components.parameters import Number, Vector
from lacli.components.teacher_weights import TeacherWeights
from lacli.errors import RuleError
from lacli.lanes import (
    Lanes,
    Part,
    Random,
    zeros,
)
from lacli.schemes.interaction import Interaction
from lacli.schemes.observing import ObservingComponent
from lacli.schemes.policies import (
    Policy,
)


class ParameterBounds(NamedTuple):
    """Properties of a scheme's parameters that hold in all trials that share a program."""

    zero_parameters: frozenset[str]  # the parameters that are 0 in every trial
    max_values: tuple[tuple[str, int], ...]  # the maximum of each parameter that sizes a Table
    vector_lengths: tuple[tuple[str, int], ...] = ()  # of each Vector that is set; 0 for a scalar


class StepCounter(Part):
    """A step count that several learners share, as they all update at every step."""

    def __init__(self) -> None:
        self.step = zeros()


class Learner(ObservingComponent, ABC):
    """One automaton in one trial, and the base of every scheme.

    Derive from `Scheme`, `Discretized`, `Chooser` or `ContinuousScheme`, declare the parameters as
    class attributes, and define `update`. `self.actions` is the number of actions, and `self.rng`
    is the scheme's random number generator.
    """

    family = Family("scheme", "lacli.schemes")
    # Optional methods such as `done` are omitted, as a parameter may safely shadow them.
    reserved_attributes: ClassVar[tuple[str, ...]] = (
        *("name", "aliases", "actions", "rng", "p", "slices", "action", "weights", "step"),
        *("start", "update", "choose", "one_hot", "zeros", "full", "largest", "is_zero"),
        *("parameters", "attributes", "finish_step", "sized_by", "skips_if_zero"),
    )
    takes_start: ClassVar[bool] = False  # whether a config's `start` sets its initial probabilities
    sized_by: ClassVar[tuple[str, ...]] = ()  # the valid arguments of `largest`
    skips_if_zero: ClassVar[tuple[str, ...]] = ()  # the valid arguments of `is_zero`
    has_probabilities: ClassVar[bool] = True
    # Whether its policy gives the probability of each action, and not one sampled action.
    has_exact_policy: ClassVar[bool] = True
    has_real_actions: ClassVar[bool] = False
    has_stateful_policy: ClassVar[bool] = False  # whether its policy must be updated at each step

    def __init__(
        self,
        action_count: int,
        rng: Random,
        values: Mapping[str, Lanes | None],
        bounds: ParameterBounds,
        initial_probabilities: Lanes | None = None,
        shared_counter: StepCounter | None = None,
    ) -> None:
        self.actions = action_count
        self.rng = rng
        self._shared_counter = shared_counter
        if not shared_counter:
            self._step = zeros()
        self._parameter_bounds = bounds
        for name, parameter in self.get_parameters().items():
            setattr(self, parameter.attribute, values[name])
        self._initialize_policy()
        if initial_probabilities is not None:
            self._set_initial_probabilities(initial_probabilities)  # so that `start` can read them
        self._initialize_rule()
        if initial_probabilities is not None:
            self._set_initial_probabilities(initial_probabilities)  # and cannot overwrite them

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, parameter in cls.get_parameters().items():
            if not isinstance(parameter, Number | Vector):
                raise RuleError(
                    f"{cls.__name__}.{name} is a {type(parameter).__name__}, but a scheme's "
                    "parameter must be a Real, an Integer, a Flag or a Vector"
                )

    @classmethod
    def check(cls, values: Mapping[str, Any], actions: int) -> None:
        """Raise ParameterError if one cell's plain parameter `values` are invalid together."""

    @classmethod
    def find_unsupported_reason(cls, feature: EnvironmentFeature) -> str | None:
        """Return why the scheme cannot run in an environment with `feature`, or None if it can."""
        if feature == "action_mask" and not getattr(cls, "takes_action_mask", False):
            return "its rule cannot be restricted to the offered actions"
        if feature == "delay" and not getattr(cls, "takes_late_answers", cls.can_resample()):
            return "it learns only about its most recent action"
        return None

    @classmethod
    def can_resample(cls) -> bool:
        """Return whether it can draw another random action without a reward."""
        return bool(getattr(cls, "takes_late_answers", True))

    @classmethod
    def has_stopping_criterion(cls) -> bool:
        return callable(cls.done) and cls.done is not Learner.done

    @classmethod
    def has_custom_pick(cls) -> bool:
        return callable(cls.pick) and cls.pick is not Learner.pick

    @property
    def step(self) -> Lanes:
        """The number of updates before the current one."""
        return self._shared_counter.step if self._shared_counter else self._step

    def start(self) -> None:
        """Initialise any additional state."""

    @abstractmethod
    def update(self, action: Lanes, reward: Lanes) -> None:
        """Learn from the `reward`, in [0, 1], that `action` received."""

    def done(self) -> Lanes:
        """Return whether it has converged. Define it to replace the threshold on probabilities."""
        raise NotImplementedError

    def pick(self) -> Lanes:
        """Return the estimated optimal action. Define it if that is not the most probable one."""
        raise NotImplementedError

    def largest(self, parameter: str) -> int:
        """Return the maximum, over the sweep, of a parameter that is listed in `sized_by`."""
        return dict(self._parameter_bounds.max_values)[parameter]

    def is_zero(self, parameter: str) -> bool:
        """Return whether a parameter that is listed in `skips_if_zero` is 0 in the whole sweep."""
        return parameter in self._parameter_bounds.zero_parameters

    # Called by the trial. Only a new base class needs to define these.

    @abstractmethod
    def _initialize_policy(self) -> None:
        """Initialise the state that `choose` reads. It is called before `start`."""

    def _initialize_rule(self) -> None:
        self.start()

    def _set_initial_probabilities(self, probabilities: Lanes, /) -> None:
        """Apply a config's `start`."""
        raise RuleError(f"{self.name} has no initial probabilities for `start` to set")

    @abstractmethod
    def choose(self, draw: Lanes) -> Lanes:
        """Return the next action. `draw` is a uniform random integer of 30 bits."""

    def create_interaction(self, teacher_weights: TeacherWeights) -> Interaction:
        return Interaction(self)

    @abstractmethod
    def make_policy(self, tracks_max_probability: bool, /) -> Policy:
        """Return the view that measures read.

        `tracks_max_probability` is true if the maximum probability will be read at every step.
        """

    @contextmanager
    def restrict_update(self, action: Lanes) -> Iterator[None]:
        """The context in which `update` is called, which applies the action mask."""
        yield

    def restore_choice(self, action: Lanes) -> None:
        """Called before a delayed update, as `action` may not be the most recent choice."""

    def resample(self) -> None:
        """Prepare another choice, although no reward has arrived."""

    def _skip_update(self) -> None:
        """Called in place of `update` at a step where no delayed reward is due."""
        self.resample()

    def finish_step(self) -> None:
        """Called after `update`."""
        if not self._shared_counter:
            self._step += 1
