"""The base classes of simulators: environments in ordinary Python, which are not traced."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from lacli.environments.base import Environment
from lacli.environments.setup import Setup
from lacli.errors import RuleError


class ReportedMeasure:
    """Declares that an attribute of a simulator is a measure. It is read after each step.

    The measure is its mean over the steps ("average"), its sum ("total") or its latest value
    ("final"). `low` and `high` bound the attribute. `better` gives the measure a winner.
    """

    def __init__(
        self,
        label: str | None = None,
        *,
        kind: Literal["average", "total", "final"] = "average",
        better: Literal["more", "less"] | None = None,
        low: float | None = None,
        high: float | None = None,
    ) -> None:
        if kind not in ("average", "total", "final"):
            raise RuleError(f"kind must be 'average', 'total' or 'final', not {kind!r}")
        if better not in ("more", "less", None):
            raise RuleError(f"better must be 'more', 'less' or None, not {better!r}")
        if not isinstance(label, str | None):
            raise RuleError(f"label must be a string or None, not {label!r}")
        self.label, self.kind, self.better, self.low, self.high = label, kind, better, low, high


class Simulator(Environment):
    """What `PythonEnvironment` and `VectorizedPythonEnvironment` have in common."""

    is_simulator = True
    reserved_attributes = ("step", "reset", "close", "rng", "trial_count", "scale")
    trials_per_block: ClassVar[int] = 32  # the trials that run in lockstep, and are saved together

    def __init__(self) -> None:
        """The parameters are set after this and before `reset`."""

    def close(self) -> None:
        """Release any resources. It is called once, after the last step or an error."""

    @classmethod
    def complete_setup(cls, setup: Setup) -> None:
        """The host exchanges one integer action and one reward with each trial in a step."""
        super().complete_setup(setup)
        if cls.has_real_actions or setup.player_count > 1 or setup.teachers > 1:
            raise RuleError(
                f"{cls.__name__} is a simulator, so it must have one player, one teacher and a "
                "finite set of actions"
            )
        if not isinstance(size := cls.trials_per_block, int | np.integer) or size < 1:
            raise RuleError(f"trials_per_block must be a positive integer, not {size!r}")
        if names := cls.get_reported_measures().keys() & cls.reserved_attributes:
            raise RuleError(f"the attribute self.{min(names)} is reserved; rename the measure")

    @classmethod
    def get_capabilities(cls) -> frozenset[str]:
        return frozenset(["probabilities"])

    @classmethod
    def get_reported_measures(cls) -> dict[str, ReportedMeasure]:
        attributes = {k: v for base in reversed(cls.__mro__) for k, v in vars(base).items()}
        return {k: v for k, v in attributes.items() if isinstance(v, ReportedMeasure)}

    @classmethod
    def list_external_code(cls, setup: Setup) -> list[Any]:
        """Return the classes or functions in `setup.values` whose plugin files a worker needs."""
        return []


class PythonEnvironment(Simulator):
    """One trial of a simulator in ordinary Python, which may use any library.

    It declares `actions` and parameters as any environment does, and their values are plain
    numbers and NumPy arrays. Each trial has a new instance.
    """

    @abstractmethod
    def reset(self, rng: np.random.Generator) -> Any:
        """Start the trial. Return the first observation, if `prepare` declares observations.

        An observation is an `Observation` of plain values, or just the context.
        """

    @abstractmethod
    def step(self, action: int) -> Any:  # type: ignore[override]
        """Return the reward, or `(reward, observation)` if `prepare` declares observations."""


class VectorizedPythonEnvironment(Simulator):
    """A simulator that steps `self.trial_count` trials at once, all with the same parameters.

    Actions, rewards, reported measures and the fields of observations are arrays whose first axis
    is the trial.
    """

    trials_per_block = 256
    trial_count: int

    @abstractmethod
    def reset(self, rngs: Sequence[np.random.Generator]) -> Any:
        """Start the trials, each of which has a generator. Return any first observations."""

    @abstractmethod
    def step(self, actions: NDArray[np.int64]) -> Any:  # type: ignore[override]
        """Return the rewards, or `(rewards, observations)` if `prepare` declares observations."""
