"""A trial that prints each step as it runs on the NumPy engine, with one lane."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, cast, override

from lacli.compiler.model import Inputs
from lacli.lanes import Lanes, Operand, Part, Random, StateArray, Table, when
from lacli.lanes.printing import get_plain_value
from lacli.lanes.state import walk_state
from lacli.lanes.values import as_lanes
from lacli.schemes.base import Learner
from lacli.schemes.weighted import Weighted
from lacli.trial.groups import Feedback, StepOutcome, UnrolledGroup
from lacli.trial.model import Trial, TrialSpec
from lacli.trial.network_groups import SequentialGroup
from lacli.trial.observers import ObservedAgent
from lacli.trial.simulator_model import SimulatorTrial

DEFAULT_PLAYER_COUNT = 10
MAX_ELEMENT_COUNT = 100  # of a vector that is shown whole
_STATE_CONTEXT = "of context"  # a field that no attribute can have as its name


def format_line(player: int | None, is_state: bool, fields: Mapping[str, Any]) -> str:
    fields, prefix = dict(fields), "  " if player is None else f"  player {player}  "
    if (context := fields.pop(_STATE_CONTEXT, None)) is not None:
        prefix += f"state of context {_format_value(context)}: "
    elif is_state:
        prefix += "state: "
    return prefix + format_fields(fields)


def format_fields(fields: Mapping[str, Any]) -> str:
    return "  ".join(f"{k}={_format_value(v)}" for k, v in fields.items() if v is not None)


def _format_value(value: Any) -> str:
    if isinstance(value, Lanes):
        value = get_plain_value(value)
    if not isinstance(value, list):
        return f"{value:.6g}" if isinstance(value, float) and value % 1 else str(_to_integer(value))
    elements = [*map(_format_value, value[:MAX_ELEMENT_COUNT])]
    if len(value) > MAX_ELEMENT_COUNT:
        elements.append(f"and {len(value) - MAX_ELEMENT_COUNT:,} more")
    return f"[{', '.join(elements)}]"


def _to_integer(value: float) -> float:
    return int(value) if abs(value) < 2**53 else value


def _read_state(learner: Learner) -> dict[str, Any]:
    """Return the public state variables, without the parameters."""

    def should_enter(part: Part) -> bool:
        return not isinstance(part, Random | StateArray)

    parameters = {parameter.attribute for parameter in learner.get_parameters().values()}
    state = {
        path: value.vector() if isinstance(value, Table) else value
        for path, _, value in walk_state(learner, should_enter)
        if isinstance(value, Lanes | Table) and path not in parameters and "._" not in f".{path}"
    }
    if isinstance(learner, Weighted):
        return {"p": learner.normalize_weight(learner.weights())} | state
    return state


@dataclass(frozen=True)
class LoggedTrialSpec:
    """A specification with the state variables of `spec`, so that it can restore its snapshots."""

    spec: TrialSpec
    players: tuple[int, ...]  # counted from 1; if it is empty, a default applies
    shows_start: bool

    @property
    def checks_enabled(self) -> bool:
        return self.spec.checks_enabled

    @property
    def is_single_trial(self) -> bool:
        return self.spec.is_single_trial

    def build(self, inputs: Inputs) -> LoggedTrial:
        is_simulator = self.spec.plan.environment.component_class.is_simulator
        return (_LoggedSimulatorTrial if is_simulator else LoggedTrial)(self, inputs)


class LoggedTrial(Trial):
    """A subclass can store the lines, instead of printing them."""

    __slots__ = ("_active_indices", "_feedback", "_spec")  # Slots are not state.

    def __init__(self, spec: LoggedTrialSpec, inputs: Inputs) -> None:
        super().__init__(spec.spec.plan, inputs)
        self._spec = spec
        self._feedback: list[Feedback] = []
        self.create_log()
        if spec.shows_start:
            self._write_states(self._is_selected)

    @override
    def complete_step(self, feedback: Iterable[Feedback]) -> None:
        self._feedback = []
        super().complete_step(self._record_feedback(feedback))

    def _record_feedback(self, feedback: Iterable[Feedback]) -> Iterator[Feedback]:
        for item in feedback:
            self._feedback.append(item)
            yield item

    @override
    def observe_agent(
        self, agent: ObservedAgent, index: Operand, action: Lanes, reward: Lanes
    ) -> None:
        for _ in _run_if(self.is_shown(index)):
            self.mark_as_active(index)
            fields: dict[str, Any] = {
                "context": agent.observation.context,
                "features": agent.observation.features,
                "action_mask": agent.learner.get_action_mask(),
                "action": action,
                "reward": reward,
            }
            if len(self._feedback) > 1:
                fields["action"] = [item.actions[cast(int, index)] for item in self._feedback]
                fields["reward"] = [item.rewards[cast(int, index)] for item in self._feedback]
            self.write_line(index, False, fields)
        super().observe_agent(agent, index, action, reward)

    def _is_selected(self, index: Operand) -> Operand:
        if not self._spec.players:
            return index < DEFAULT_PLAYER_COUNT
        return reduce(operator.or_, (index == player - 1 for player in self._spec.players))

    def is_shown(self, index: Operand) -> Operand:
        shows_all = isinstance(self.agents, SequentialGroup) and not self._spec.players
        return shows_all or self._is_selected(index)

    @override
    def advance_environment(self, outcome: StepOutcome) -> None:
        self._write_states(self.pop_is_active)  # before the next observation replaces a copy
        super().advance_environment(outcome)

    def _write_states(self, condition: Callable[[Operand], Operand]) -> None:
        def write_state(agent: ObservedAgent, index: Operand) -> None:
            for _ in _run_if(condition(index)):
                context = None if agent.copies is None else agent.copies.context
                self.write_line(index, True, {_STATE_CONTEXT: context} | _read_state(agent.learner))

        self.agents.map(write_state)

    @property
    def has_players(self) -> bool:
        return not isinstance(self.agents, UnrolledGroup) or len(self.agents.agents) > 1

    def create_log(self) -> None:
        self._active_indices: set[int] = set()

    def mark_as_active(self, index: Operand) -> None:
        self._active_indices.add(_get_plain_index(index))

    def pop_is_active(self, index: Operand) -> Operand:
        """Return whether the player has been marked as active, and clear the mark."""
        is_active = (plain_index := _get_plain_index(index)) in self._active_indices
        self._active_indices.discard(plain_index)
        return is_active

    def write_line(self, index: Operand, is_state: bool, fields: Mapping[str, Any]) -> None:
        print(
            format_line(_get_plain_index(index) + 1 if self.has_players else None, is_state, fields)
        )


class _LoggedSimulatorTrial(LoggedTrial, SimulatorTrial):
    pass


def _run_if(condition: Operand) -> Iterable[None]:
    """Unlike `when`, this never runs a body under a false mask in NumPy, where it would print."""
    value = get_plain_value(condition) if isinstance(condition, Lanes) else condition
    return when(condition, rare=True) if value is None else [None] * bool(value)


def _get_plain_index(index: Operand) -> int:
    return int(get_plain_value(as_lanes(index)))
