"""The schema of an environment's section, for each environment class."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic_core import core_schema as core

from lacli.components.parameters import (
    ArrayParameter,
    Choice,
    Graph,
    GraphNode,
    Parameter,
    Tensor,
    Vector,
)
from lacli.components.plain_parameters import Keywords, Text
from lacli.config import limits
from lacli.config.schema_builders import (
    LABEL,
    LIST,
    MAPPING,
    NAME,
    NESTED_ROWS,
    PROBABILITY,
    ROW,
    ROWS,
    STEPS,
    TEXT,
    VALUE,
    Schema,
    make_enum,
    make_field,
    make_integer_schema,
    make_list_schema,
    make_number_schema,
    make_section,
    make_sweep,
    make_sweep_choices,
    make_union,
    make_value_schema,
)
from lacli.environments.base import Environment
from lacli.environments.setup import DELAY
from lacli.environments.table.teacher_table import TeacherTable

_SCALE = make_field(
    make_list_schema(make_number_schema(), 2, 2),
    "The worst and the best value, for rewards in other units.",
)
_VARIANCE = make_number_schema(ge=0, le=10**6)
_DELAY = make_integer_schema(ge=0, le=10**6)
UNBOUNDED = (-math.inf, math.inf)
# YAML reads the heading `10` as a number, and `no` as a boolean.
_COLUMN = make_union({TEXT: NAME, VALUE: core.float_schema()})
_FILE_OPTIONS = {
    "columns": make_field(
        make_list_schema(_COLUMN), "The file's columns of values, by heading or number."
    ),
    "header": make_field(
        core.bool_schema(strict=True), "Whether a first row of numbers is a header."
    ),
    "decimal": make_field(make_enum("point", "comma"), "The file's decimal mark."),
    "sheet": make_field(_COLUMN, "The name of the worksheet to read."),
    "step_column": make_field(_COLUMN, "Long format: the column of steps, or of other row labels."),
    "action_column": make_field(_COLUMN, "Long format: the column of actions."),
    "reward_column": make_field(
        make_union({TEXT: NAME, VALUE: core.float_schema(), LIST: make_list_schema(_COLUMN, 2, 2)}),
        "Long format: the column of values, or one for each of two players.",
    ),
}


def get_file_option_names(environment: type[Environment]) -> list[str]:
    """Return the keys that control how files are read, except those that name a parameter."""
    parameters = environment.get_parameters().values()
    if environment is not TeacherTable and not any(
        isinstance(p, ArrayParameter) for p in parameters
    ):
        return []
    return [name for name in _FILE_OPTIONS if all(p.key_path[0] != name for p in parameters)]


def select_environment_schema(
    environment: type[Environment], section: Mapping[str, Any], has_cells: bool = False
) -> Schema:
    """Return the schema for `section`, whose `scale` sets the range of its rewards."""
    scale = section.get("scale", (0, 1))
    try:
        low, high = sorted(map(float, scale))
    except TypeError, ValueError, OverflowError:  # the schema reports it
        low, high = UNBOUNDED
    return make_environment_schema(environment, (low, high), has_cells)


@lru_cache(maxsize=64)
def make_environment_schema(
    environment: type[Environment], reward_range: tuple[float, float], has_cells: bool
) -> Schema:
    """If `has_cells`, no numeric setting is required, because `cells` may provide it."""
    reward = make_number_schema(
        **{k: v for k, v in zip(("ge", "le"), reward_range, strict=True) if math.isfinite(v)}
    )
    names = {LIST: make_list_schema(NAME)}
    if environment.is_game:
        names[ROWS] = make_list_schema(names[LIST])
    is_teacher_table = environment is TeacherTable
    parameter_fields, cell = (
        _make_teacher_table_fields(reward, has_cells)
        if is_teacher_table
        else _make_parameter_fields(environment, reward, has_cells)
    )
    delay_fields = {}
    if environment.takes_delay:
        description = "The steps after which the automaton learns each reward."
        delay_fields[DELAY] = make_field(make_sweep(_DELAY), description)
        cell[DELAY] = make_field(_DELAY, description)
    fields = {
        "kind": make_field(
            make_enum(environment.name, *environment.aliases),
            "See `lacli environments`.",
            not is_teacher_table,
        ),
        "label": LABEL,
        "cells": make_field(
            make_list_schema(make_section(**cell), 1, limits.MAX_JOBS),
            "Combinations of settings to run.",
        ),
    }
    if not environment.has_real_actions:
        fields["actions"] = make_field(make_union(names), "Names for the actions.")
    takes_scale = is_teacher_table or environment.is_simulator
    if takes_scale or any(
        isinstance(p, ArrayParameter) and p.rewards for p in environment.get_parameters().values()
    ):
        fields["scale"] = _SCALE
    options = {name: _FILE_OPTIONS[name] for name in get_file_option_names(environment)}
    return make_section(**fields | parameter_fields | delay_fields | options)


def _make_teacher_table_fields(
    reward: Schema, has_cells: bool
) -> tuple[dict[str, Schema], dict[str, Schema]]:
    row = make_list_schema(reward)
    table = make_union({LIST: row, ROWS: make_list_schema(row), TEXT: core.str_schema()})
    tables = {
        "penalty": make_field(
            table, "A row for each teacher, a column for each action; or a file."
        ),
        "reward": make_field(table, "As `penalty`, but giving the mean rewards."),
        "probabilities": make_field(
            make_union(
                {ROWS: make_list_schema(ROW), NESTED_ROWS: make_list_schema(make_list_schema(ROW))}
            ),
            "Q-model: for each action, a row of probabilities over `responses`.",
        ),
    }
    noise = make_section(
        variance=make_field(
            make_sweep(_VARIANCE), "Of the Gaussian before it is cut.", required=not has_cells
        ),
        cut=make_field(
            make_union({VALUE: PROBABILITY, TEXT: make_enum("widest", "clip")}),
            "Keep noise within ± this of the mean, or the `widest` that [0, 1] allows, "
            "or `clip` the response to [0, 1].",
        ),
    )
    switching = make_section(
        probability=make_field(make_sweep(PROBABILITY), "Of a switch after each update."),
        every=make_field(make_sweep(STEPS), "Updates between switches."),
        at=make_field(make_list_schema(STEPS), "The updates after which a switch happens."),
        matrix=make_field(
            make_list_schema(ROW), "The probability of going from the row's phase to the column's."
        ),
    )
    weights = make_list_schema(make_number_schema(ge=0))
    weight_grid = make_section(
        divisions=make_field(
            make_integer_schema(ge=1, le=limits.MAX_JOBS),
            "Sweep every vector of multiples of 1 / divisions that sums to 1.",
            required=True,
        )
    )
    fields = {
        **tables,
        "phases": make_field(
            make_list_schema(make_section(**tables), 2), "The tables that switches move through."
        ),
        "weights": make_field(
            make_union({LIST: weights, ROWS: make_list_schema(weights), MAPPING: weight_grid}),
            "Of the teachers. Normalised; equal by default. A list of lists or a grid is a sweep.",
        ),
        "responses": make_field(
            make_list_schema(reward, 2, limits.MAX_RESPONSES), "Q-model: the possible rewards."
        ),
        "availability": make_field(
            make_union(
                {LIST: ROW} | make_sweep_choices(PROBABILITY) | {ROWS: make_list_schema(ROW)}
            ),
            "Each action's probability of being offered at a step, or one for all of them. "
            "A list of lists or a range is a sweep.",
        ),
        "noise": make_field(noise, "S-model: Gaussian noise on the mean reward."),
        "switching": make_field(switching, "When the environment moves to another phase."),
    }
    cell_switching = make_section(
        probability=make_field(PROBABILITY, "Of a switch."), every=make_field(STEPS, "Updates.")
    )
    cell = {
        "noise": make_field(
            make_section(variance=make_field(_VARIANCE, "Of the noise.")), "This cell's noise."
        ),
        "switching": make_field(cell_switching, "This cell's switching."),
    }
    return fields, cell


def _make_parameter_fields(
    environment: type[Environment], reward: Schema, has_cells: bool
) -> tuple[dict[str, Schema], dict[str, Schema]]:
    parameters = environment.get_parameters().values()
    numeric_parameters = [
        p for p in parameters if not isinstance(p, ArrayParameter | Choice | Graph | GraphNode)
    ]
    parameter_fields = {
        p: make_field(
            _make_parameter_schema(p, reward),
            p.description,
            p.required and not (has_cells and p in numeric_parameters),
        )
        for p in parameters
    }
    return _nest_fields(parameter_fields), _nest_fields(
        {p: make_field(make_value_schema(p), p.description) for p in numeric_parameters}
    )


def _nest_fields(fields: dict[Parameter, Schema]) -> dict[str, Schema]:
    nested = {p.name: field for p, field in fields.items() if not p.under}
    for outer in {p.under: None for p in fields if p.under}:
        inner = {p.name: field for p, field in fields.items() if p.under == outer}
        required = any(field["required"] for field in inner.values())
        nested[outer] = make_field(make_section(**inner), f"Holds {', '.join(inner)}.", required)
    return nested


def _make_parameter_schema(parameter: Parameter, reward: Schema) -> Schema:
    if isinstance(parameter, Text):
        return core.str_schema(strict=True)
    if isinstance(parameter, Keywords):
        return core.dict_schema(core.str_schema(strict=True), strict=True)
    if isinstance(parameter, Choice):
        return make_enum(*parameter.options)
    if isinstance(parameter, GraphNode):  # its reader looks it up in the graph
        return core.any_schema()
    if isinstance(parameter, Graph):  # its reader checks each edge
        return make_union({LIST: make_list_schema(core.any_schema()), TEXT: core.str_schema()})
    if not isinstance(parameter, ArrayParameter):
        return make_sweep(make_value_schema(parameter))
    if isinstance(parameter, Tensor):  # it may have any depth, so its reader checks it
        return make_union({LIST: make_list_schema(core.any_schema()), TEXT: core.str_schema()})
    row = make_list_schema(reward if parameter.rewards else make_value_schema(parameter))
    inline_choices = {LIST: row} if isinstance(parameter, Vector) else {ROWS: make_list_schema(row)}
    return make_union({**inline_choices, TEXT: core.str_schema()})
