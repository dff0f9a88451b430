"""The base classes of measures and of the other observers of a player."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from lacli.components.component import Component, Family
from lacli.components.parameters import Number, Size
from lacli.environments.setup import FloatArray, Setup
from lacli.errors import RuleError
from lacli.lanes import Lanes, Operand
from lacli.measures.player import Player
from lacli.measures.system import System
from lacli.schemes.base import Learner

type MeasureBounds = tuple[float | None, float | None]  # None where a bound is unknown

# The capabilities that `needs` may list, and their descriptions for error messages.
CAPABILITY_DESCRIPTIONS = frozendict(
    probabilities="a finite set of actions",
    means="the mean reward of every action",
    expected_reward="the mean reward of an action",
    best_mean="the best mean reward",
    mean_action="real-valued actions",
    rivals="other players",
    network="a network of automata",
)


class Observer[Subject = Any](Component):
    """Reads a `Player` or a `System` at each step of a trial, and changes only its own state."""

    reserved_attributes: ClassVar[tuple[str, ...]] = ("start", "update", "needs")
    needs: ClassVar[tuple[str, ...]] = ()  # the capabilities that it requires of the environment
    # It is linear in the actions' means, or ignores them, so unbiased means leave it unbiased.
    linear_in_means: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, parameter in cls.get_parameters().items():
            if not isinstance(parameter, Number | Size):
                raise RuleError(
                    f"{cls.__name__}.{name} is a {type(parameter).__name__}, but the parameter of "
                    "a measure or a stopping rule must be a Real, an Integer or a Flag"
                )

    def __init__(self, values: Mapping[str, Lanes]) -> None:
        for name, parameter in self.get_parameters().items():
            setattr(self, parameter.attribute, values[name])

    @classmethod
    def applies(cls, setup: Setup) -> bool:
        """Return whether it is defined in this environment. By default `needs` decides."""
        if invalid_names := set(cls.needs) - CAPABILITY_DESCRIPTIONS.keys():
            raise RuleError(
                f"`needs` contains {invalid_names.pop()!r}; "
                f"choose from {', '.join(CAPABILITY_DESCRIPTIONS)}"
            )
        return set(cls.needs).issubset(setup.component_class.get_capabilities())

    def start(self, player: Subject) -> None:
        """Initialise the state. It is called before the environment's `start`."""

    def update(self, player: Subject, action: Lanes, reward: Lanes) -> None:
        """Record a step. `player` is in the state in which it selected `action`."""


class Measure[Subject = Any](Observer[Subject], ABC):
    """A number for each player of each trial. The results hold its mean and standard error.

    A subclass defines `value`, and may accumulate state in `start` and `update`.
    """

    family = Family("measure", "lacli.measures")
    reserved_attributes = (*Observer.reserved_attributes, "value", "label", "low", "high", "kind")
    label: ClassVar[str | None] = None  # for axes and headings; by default its name
    low: ClassVar[float | None] = None  # the bounds of one trial's value, if it has any
    high: ClassVar[float | None] = None
    better: ClassVar[Literal["more", "less"] | None] = None  # None if it has no winner
    # A value at one step, a proportion of the trials, a mean over the steps, or a sum over them.
    kind: ClassVar[Literal["final", "share", "average", "total"]] = "final"
    in_curves: ClassVar[bool] = True
    in_summary: ClassVar[bool] = True
    for_each_action: ClassVar[bool] = False  # `value` is a vector, with a column for each action
    entry_noun: ClassVar[str] = ""  # in labels, it precedes an entry's name that is a number
    # It is linear in the player's `expected_reward`, `best_mean` and `uniform_mean`, and reads
    # nothing else of the player, so a team needs only one instance, which reads their averages.
    of_averages: ClassVar[bool] = False
    # It is linear in the player's probabilities, or ignores them, so its expectation is the same
    # when a one-hot vector of a sampled action replaces them.
    linear_in_policy: ClassVar[bool] = False
    # `start` and `update` ignore the actions' means, so a team needs exact ones only for `value`.
    reads_means_in_value_only: ClassVar[bool] = False
    # A team's value is bounded by `get_bounds` on the ranges of its average reward and regret.
    bounded_by_team_ranges: ClassVar[bool] = False
    requires_exact_policy: ClassVar[bool] = False  # it is blank unless `has_exact_policy` is true
    # If an environment lists it in `default_measures`, it takes this standard measure's column.
    replaces: ClassVar[str | None] = None
    is_traced: ClassVar[bool] = True  # the trials of a cell compute it

    @abstractmethod
    def value(self, player: Subject) -> Operand:
        """Return the measure after `player.step` steps. It must change nothing."""

    @classmethod
    def list_entries(cls, setup: Setup, player: int) -> list[str]:
        """Return a name for each entry of `value`, or an empty list if that is one number.

        Each entry has the column `measure[name]`.
        """
        return setup.get_action_names(player) if cls.for_each_action else []

    @classmethod
    def applies_to_scheme(cls, scheme: type[Learner]) -> bool:
        """Return whether it is defined where a player uses `scheme`."""
        return scheme.has_exact_policy or not cls.requires_exact_policy

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        """Return the bounds of one trial's value or, for a total, of one step's increment."""
        return cls.low, cls.high

    @classmethod
    def uses_received_rewards(cls, setup: Setup) -> bool:
        """Return whether it averages received rewards, although its range bounds only means."""
        return False


class SystemMeasure(Measure[System]):
    """A measure of all the players together, which has one instance in each trial.

    Its methods receive a `System` in place of a `Player`. In `update(system, actions, rewards)`,
    the last two are vectors with an entry for each player. In a `SequentialNetwork` they have one
    entry: the number of choices, and the step's reward.
    """


class Snapshot(SystemMeasure):
    """A vector of any length, which is stored at a few steps in the table `snapshots`.

    It adds no column and no work to a cell's trials. Instead, the first of them are run again.
    """

    in_curves = in_summary = is_traced = False
    max_trials: ClassVar[int] = 1  # the stored vector is the mean over at most this many trials
    snapshot_layout: ClassVar[Literal["nodes", "edges", "density"] | None] = None  # for figures
    snapshot_count: ClassVar[int | None] = None  # of steps; by default it depends on the length


class Rescaled(Measure):
    """An affine function of the curve of the measure `source`. It costs nothing in a trial."""

    source: ClassVar[str]
    in_summary = is_traced = False
    linear_in_policy = linear_in_means = bounded_by_team_ranges = True

    @classmethod
    @abstractmethod
    def rescale(cls, values: FloatArray, setup: Setup) -> FloatArray:
        """Apply the affine function to the `values` of `source`."""

    @classmethod
    @abstractmethod
    def get_scale_factor(cls, setup: Setup) -> float:
        """Return the absolute value of the slope, which multiplies a standard error."""

    def value(self, player: Player) -> Operand:
        raise NotImplementedError  # a trial computes `source` instead
