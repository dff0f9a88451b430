"""A logged trial in compiled code, which stores each step's lines for the host to print."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, override

import numpy as np

from lacli.compiler.model import Inputs
from lacli.compiler.program import Program
from lacli.engines.selection import CPU_ENGINE
from lacli.execution.job import Job
from lacli.experiment.debugging.logged_trial import (
    DEFAULT_PLAYER_COUNT,
    MAX_ELEMENT_COUNT,
    LoggedTrial,
    LoggedTrialSpec,
    format_line,
)
from lacli.lanes import BOOL, INT, Operand, Table, repeat, stack, zeros
from lacli.lanes.state_array import RetraceRequired
from lacli.lanes.values import as_lanes
from lacli.trial.groups import Feedback
from lacli.trial.network_groups import SequentialGroup

_HEADER_LENGTH = 2  # a record starts with the index of its template, and the player's number


class _LineTemplate(NamedTuple):
    is_state: bool
    has_player: bool
    lengths: tuple[tuple[str, int], ...]  # of each field, by name; 0 for a scalar


@dataclass(frozen=True, eq=False)
class _CompiledSpec(LoggedTrialSpec):
    templates: list[_LineTemplate] = field(default_factory=list)  # tracing appends to it

    @property
    def record_length(self) -> int:
        return _HEADER_LENGTH + max(
            (sum(_count_elements(n) for _, n in template.lengths) for template in self.templates),
            default=0,
        )

    @override
    def build(self, inputs: Inputs) -> _CompiledTrial:
        return _CompiledTrial(self, inputs)


def _count_elements(length: int) -> int:
    return min(length or 1, MAX_ELEMENT_COUNT)


class _CompiledTrial(LoggedTrial):
    __slots__ = ()
    _spec: _CompiledSpec

    @override
    def create_log(self) -> None:
        shown_count = len(self._spec.players) or DEFAULT_PLAYER_COUNT
        self.has_acted = None
        if isinstance(self.agents, SequentialGroup):
            shown_count += self.agents.network.max_choices
            self.has_acted = Table(self.agents.network.players, BOOL)
        self.record_count, self.record_length = zeros(dtype=INT), self._spec.record_length
        self.records = Table(2 * shown_count * self.record_length)  # it must be the last Table

    @override
    def complete_step(self, feedback: Iterable[Feedback]) -> None:
        self.record_count = zeros(dtype=INT)
        super().complete_step(feedback)

    @override
    def mark_as_active(self, index: Operand) -> None:
        if self.has_acted is not None:
            self.has_acted[index] = True

    @override
    def pop_is_active(self, index: Operand) -> Operand:
        if self.has_acted is None:
            return self.is_shown(index)
        is_active, self.has_acted[index] = self.has_acted[index], False
        return is_active

    @override
    def write_line(self, index: Operand, is_state: bool, fields: Mapping[str, Any]) -> None:
        values = {
            name: stack(value) if isinstance(value, list) else as_lanes(value)
            for name, value in fields.items()
            if value is not None
        }
        lengths = tuple((name, value.length) for name, value in values.items())
        template, templates = (
            _LineTemplate(is_state, self.has_players, lengths),
            self._spec.templates,
        )
        if template not in templates:
            templates.append(template)
        if self._spec.record_length > self.record_length:
            raise RetraceRequired
        offset = self.record_count * self.record_length
        for value in as_lanes(templates.index(template)), as_lanes(index + 1), *values.values():
            element_count = _count_elements(value.length)
            for position in repeat(element_count):
                self.records[offset + position] = value[position] if value.length else value
            offset = offset + element_count
        self.record_count += 1


class CompiledLog:
    """`batch` runs the trial of `job`, and `print_lines` prints its latest step or its start."""

    def __init__(self, job: Job, spec: LoggedTrialSpec) -> None:
        self._spec = _CompiledSpec(spec.spec, spec.players, spec.shows_start)
        program = Program(self._spec, job.program.signature, checks_purity=False)
        *_, self._table_name = program.table_types
        target = CPU_ENGINE.select_target(job.workload)._replace(has_diagnostics=True)
        first_lane = np.zeros(1, int)
        inputs = job.make_inputs(first_lane, first_lane)
        self.batch = CPU_ENGINE.create_batch(program, target, inputs, 1)

    def print_lines(self) -> None:
        state = self.batch.take_snapshot()
        records = state[self._table_name].reshape(-1, self._spec.record_length)
        for record in records[: state["record_count"][0]].tolist():
            numbers = iter(record)
            template, player = self._spec.templates[int(next(numbers))], int(next(numbers))
            fields = {}
            for name, length in template.lengths:
                elements = [*islice(numbers, _count_elements(length))]
                # The elements that were not stored are only counted.
                fields[name] = elements + [0] * (length - len(elements)) if length else elements[0]
            print(format_line(player if template.has_player else None, template.is_state, fields))
