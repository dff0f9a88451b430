"""The base class of environments."""

import math
from abc import ABC
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lacli.components.component import Component, Family
from lacli.components.observation import Observation
from lacli.components.parameters import Number, Tensor
from lacli.components.reward_oracle import RewardOracle
from lacli.components.teacher_weights import TeacherWeights
from lacli.components.vectors import ActionVectors
from lacli.environments.observations import MaskedOracle, check_observation
from lacli.environments.setup import DELAY, EnvironmentSignature, Setup
from lacli.errors import RuleError
from lacli.lanes import INT, REAL, Constants, Lanes, Operand, Random, positions, require, zeros
from lacli.lanes.backend import get_backend
from lacli.lanes.random import compute_cutoff
from lacli.lanes.read_only import forbid_mutation
from lacli.lanes.values import as_lanes

# A scalar for each player: a list from an unrolled group of agents, or a vector from a looped one.
type PerPlayer = list[Lanes] | Lanes


class ActionRequest(NamedTuple):
    """One action of each player, for which the environment computes the rewards."""

    index_in_step: Operand  # a step has a request for each teacher in `mimo`, and two in `cala`
    actions: PerPlayer
    draws: PerPlayer  # an unused uniform integer of 30 bits that was drawn with each action
    teacher: Operand | None  # the teacher that responds, or None for the weighted mean of all
    rng: Random  # for any further draws that the rewards need


class PolicyReader(Protocol):
    """The part of the players' state that an environment may read."""

    def get_player_probabilities(self, player: int) -> Lanes: ...

    def get_action_probabilities(self, action: int) -> Lanes: ...


class Environment(Component, ActionVectors, ABC):
    """The environment of one trial.

    A subclass declares its parameters as class attributes, and defines `means`, `respond` or both.
    `self.actions` is the number of actions, and `self.rng` is the environment's random number
    generator, so every automaton meets the same draws.
    """

    family = Family("environment", "lacli.environments")
    reserved_attributes: ClassVar[tuple[str, ...]] = (
        "rng",
        "step",
        "signature",
        "start",
        "means",
        "respond",
        "advance",
        "compute_rewards",
    )
    is_game: ClassVar[bool] = False
    is_team_game: ClassVar[bool] = False
    has_real_actions: ClassVar[bool] = False
    is_simulator: ClassVar[bool] = False  # a PythonEnvironment, which is not traced
    # If true, a simulator's source and parameters determine it, so finished cells are reused.
    is_reusable: ClassVar[bool] = False
    takes_delay: ClassVar[bool] = False  # whether a config may set `delay`; not for a game
    # Set by the trial. If true, `means` may be an unbiased estimate outside `use_exact_means`.
    may_estimate_means = False

    # Before any trial runs, on plain Python values

    @classmethod
    def prepare(cls, setup: Setup) -> None:
        """Set `setup.actions`, and validate or extend `setup.values`.

        The default number of actions is the value of a Size named `actions`, or else the number of
        columns of the first list or table.
        """
        setup.actions = cls._infer_action_counts(setup)

    @classmethod
    def complete_setup(cls, setup: Setup) -> None:
        """Call `prepare`. The default `setup.actions` applies whether or not that calls `super`."""
        if cls.has_real_actions:
            setup.reward_range = -math.inf, math.inf
        with suppress(RuleError):  # `prepare` may set them
            setup.actions = cls._infer_action_counts(setup)
        default, default_counts = setup.actions, [*setup.actions]
        cls.prepare(setup)
        if not setup.actions:
            setup.actions = cls._infer_action_counts(setup)
        elif setup.actions is default and default == default_counts:
            with suppress(RuleError):  # `prepare` may have replaced or removed their source
                setup.actions = cls._infer_action_counts(setup)
        setup.validate_ranges()
        setup.apply_observation_space()
        if cls.takes_delay and (cls.is_game or DELAY in cls.get_parameters()):
            raise RuleError(
                f"{cls.__name__} sets takes_delay, so it cannot be a game or declare `{DELAY}`"
            )
        is_plugin_method = callable(cls.observe) and not cls.observe.__module__.startswith("lacli.")
        if is_plugin_method and not cls.is_simulator and setup.observation_space.is_empty:
            raise RuleError(
                f"{cls.__name__} defines observe(), so its prepare() must set "
                "setup.observation_space = ObservationSpace(...)"
            )

    @classmethod
    def _infer_action_counts(cls, setup: Setup) -> list[int]:
        if cls.has_real_actions:
            return [0]
        if isinstance(count := setup.values.get("actions", getattr(cls, "actions", None)), int):
            return [count]
        for parameter in cls.get_parameters().values():
            array = setup.values.get(parameter.attribute)
            if isinstance(array, np.ndarray) and not isinstance(parameter, Tensor):
                return [int(array.shape[-1])]
        raise RuleError(
            f"{cls.__name__} does not specify its number of actions; declare a Vector or "
            "`actions = Size(...)`, or set `actions` to an integer"
        )

    @classmethod
    def check(cls, values: Mapping[str, Any]) -> None:
        """Raise ParameterError if one cell's plain parameter `values` are invalid together."""

    @classmethod
    def compute_cell_values(
        cls, setup: Setup, settings: Mapping[str, NDArray[Any]]
    ) -> dict[str, NDArray[Any]]:
        """Return the attributes that vary by cell. Each array has an entry for each cell."""
        numbers = (p for p in cls.get_parameters().values() if isinstance(p, Number))
        values = {p.attribute: settings[p.name].astype(p.dtype) for p in numbers}
        return values | ({DELAY: settings[DELAY].astype(INT)} if setup.max_delay else {})

    @classmethod
    def get_capabilities(cls) -> frozenset[str]:
        """Return the entries of `Measure.needs` that this environment satisfies."""
        has_means = cls._overrides(Environment, "means", "create_oracle")
        return frozenset(["probabilities", *["means", "expected_reward", "best_mean"] * has_means])

    @classmethod
    def _overrides(cls, base: type[Environment], *method_names: str) -> bool:
        """Return whether the class replaces any of these methods of `base`."""
        return any(getattr(cls, name) is not getattr(base, name) for name in method_names)

    @classmethod
    def format_summary_lines(cls, setup: Setup) -> Iterator[str]:
        """Yield additional lines for `lacli check`."""
        return iter(())

    # In a trial

    def start(self) -> None:
        """Initialise the state."""

    def observe(self) -> Observation:
        """Return what the automaton sees before its next choice. It must change nothing.

        It has the fields that `setup.observation_space` declares. Draw them in `start` and
        `advance`. In a game it has the argument `player`, like `means`.
        """
        raise RuleError(
            f"{type(self).__name__} sets setup.observation_space, so it must define observe()"
        )

    def means(self) -> Lanes:
        """Return each action's current mean reward, in [0, 1]. It must change nothing.

        The measures and the default `respond` use it.
        """
        raise RuleError(f"{type(self).__name__} must define means() or respond(action)")

    def respond(self, action: Lanes) -> Operand:
        """Return the reward, in [0, 1]. The default is a Bernoulli draw with the action's mean."""
        raise NotImplementedError  # `compute_rewards` implements the default

    def advance(self, action: Lanes, reward: Lanes) -> None:
        """Update the state, after the automaton has learnt from the step."""

    @property
    def step(self) -> Lanes:
        """The number of completed steps."""
        get_backend().metadata.dependencies.add("step")
        return self._step

    def probabilities(self, player: int = 0) -> Lanes:
        """Return a player's probability of each action."""
        get_backend().metadata.dependencies.add("policy")
        return self._policy_reader.get_player_probabilities(player)

    # Optional hooks, for several teachers or for speed. Their results are not range-checked.

    def get_teacher_weights(self) -> TeacherWeights:
        """Return the number of teachers and their weights. It is called before `start`."""
        return TeacherWeights(self.signature.teachers)

    def create_oracle(self, player: Operand) -> RewardOracle:
        """Return the mean rewards of a player's actions. The default calls `means`."""
        return create_checked_oracle(self.means, self.actions)

    def compute_rewards(self, request: ActionRequest) -> PerPlayer:
        """Return a reward for each player. The default calls `respond` or `means`."""
        (action,), (draw,) = request.actions, request.draws
        if self._overrides(Environment, "respond"):
            return [check_reward(self.respond(action))]
        return [draw < compute_cutoff(self.create_oracle(0).get_mean(action))]

    def compute_team_averages(self) -> dict[str, Lanes]:
        """Return any of a team's average `expected_reward`, `best_mean` and `uniform_mean`.

        Those that are omitted are computed in a loop over the players.
        """
        return {}

    def use_exact_means(self) -> AbstractContextManager[None]:
        """Return a context in which `means` is exact although `may_estimate_means` is true."""
        return nullcontext()

    # Called by the trial

    def __init__(
        self, signature: EnvironmentSignature, values: Mapping[str, Lanes | Constants], rng: Random
    ) -> None:
        self.signature = signature
        self.actions = signature.actions[0]
        self.rng = rng
        self._step = zeros()
        lengths = dict(signature.vector_lengths)
        for name, value in (*signature.constants, *values.items()):
            if isinstance(value, Constants) and name in lengths:
                setattr(self, name, value[0, positions(lengths[name])])
            else:
                setattr(self, name, value)

    def attach_policy_reader(self, reader: PolicyReader) -> None:
        self._policy_reader = reader

    def create_masked_oracle(self, player: Operand) -> RewardOracle:
        """Return the oracle that measures read, whose best action is the best one offered."""
        oracle = self.create_oracle(player)
        if not self.signature.observation_space.has_action_mask:
            return oracle
        action_mask = self.get_observation(player).action_mask
        assert action_mask is not None
        return MaskedOracle(oracle, action_mask)

    def get_observation(self, player: Operand) -> Observation:
        """Return the checked result of `observe`."""
        with forbid_mutation("observe()"):
            observation = self.observe(*[player] * self.is_game)
        action_count = self.signature.actions[player if isinstance(player, int) else 0]
        return check_observation(observation, self.signature.observation_space, action_count)

    def get_delay(self) -> Lanes:
        delay: Lanes = getattr(self, DELAY)
        return delay

    def get_step_count(self) -> Lanes:
        """Return `step` without recording that the environment depends on it."""
        return self._step

    def finish_step(self, actions: PerPlayer, rewards: PerPlayer) -> None:
        self.advance(self._to_argument(actions), self._to_argument(rewards))
        self._step += 1

    def _to_argument(self, values: PerPlayer) -> Any:
        """Convert `values` to the type that this class's `advance` takes."""
        return values[0]


def create_checked_oracle(compute_means: Callable[[], Lanes], action_count: int) -> RewardOracle:
    with forbid_mutation("means()"):
        means = compute_means()
    if not isinstance(means, Lanes) or means.length != action_count:
        raise RuleError(f"means() must return a vector of {action_count} entries, one per action")
    require((means >= -1e-9) & (means <= 1 + 1e-9), "returned a mean outside [0, 1]")
    return RewardOracle(means.astype(REAL))


def check_finite_reward(reward: Lanes) -> Lanes:
    """Return the reward of a real-valued action, which may be any finite number."""
    require(abs(reward) < math.inf, "returned a reward that is infinite or NaN")
    return reward


def check_reward(reward: Operand, vector_length: int = 0) -> Lanes:
    """Return `reward`, which must be a scalar or have `vector_length` entries, all in [0, 1]."""
    if reward is None or (isinstance(reward, Lanes) and reward.length not in (0, vector_length)):
        raise RuleError("respond() must return one number for each player, as in means[action]")
    reward = as_lanes(reward)
    require((reward >= 0) & (reward <= 1), "returned a reward outside [0, 1]")
    return reward
