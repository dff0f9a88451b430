"""Reads an automaton's section into its schemes and their parameter values."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, NamedTuple

from lacli.components.parameters import Parameter, Vector
from lacli.components.plugins import wrap_plugin_errors
from lacli.config import config_schema
from lacli.config.lookup import find_named_class
from lacli.config.observation_checks import list_observation_problems
from lacli.config.schema_builders import SUM_TOLERANCE, is_by_environment
from lacli.config.sweeps import expand_sweep, read_sweep
from lacli.config.validation import validate
from lacli.config.validation_errors import KeyPath, ValidationErrors
from lacli.config.vector_parameters import (
    add_vector_fields,
    check_vectors_are_fixed,
    get_vector_parameters,
    read_vector,
    to_plain_value,
)
from lacli.environments.network import Network
from lacli.environments.setup import Setup
from lacli.errors import ParameterError, format_suggestion
from lacli.lanes import INT
from lacli.schemes.base import Learner
from lacli.schemes.tree import TreeLearner


class TuningRange(NamedTuple):
    low: float
    high: float


class PlayerConfig(NamedTuple):
    """The scheme of one player."""

    scheme: type[Learner]
    key_path: KeyPath  # of its section
    suffix: str = ""  # distinguishes its parameters from other players', as in a[2]
    start: tuple[float, ...] | None = None

    def get_values(self, cell: Mapping[str, float]) -> dict[str, Any]:
        return {
            name: to_plain_value(cell[name + self.suffix]) for name in self.scheme.get_parameters()
        }

    def get_vectors(self, cell: Mapping[str, float]) -> dict[str, list[float]]:
        """Return each `Vector` parameter that is set. One number becomes a list of one entry."""
        values = self.get_values(cell)
        return {
            name: [*map(float, value if isinstance(value, list) else [value])]
            for name in get_vector_parameters(self.scheme)
            if (value := values[name]) is not None
        }


@dataclass(frozen=True)
class AutomatonConfig:
    """An automaton of a config, with its values for one environment."""

    name: str
    label: str | None = None
    players: list[PlayerConfig] = field(default_factory=list)  # one, unless `players` lists several
    values: dict[str, list[Any]] = field(default_factory=dict)  # numbers, or one VectorValue
    tuning_ranges: dict[str, TuningRange] = field(default_factory=dict)
    listed_cells: list[list[dict[str, float]]] = field(
        default_factory=list
    )  # each player's `cells`

    def get_parameter(self, key: str) -> Parameter:
        return self.parameters[key]

    @property
    def parameters(self) -> dict[str, Parameter]:
        return {
            name + player.suffix: parameter
            for player in self.players
            for name, parameter in player.scheme.get_parameters().items()
        }

    @property
    def cell_count(self) -> int:
        return math.prod(map(len, self.values.values())) * math.prod(map(len, self.listed_cells))

    @property
    def swept_parameters(self) -> list[str]:
        varied = {key for key, values in self.values.items() if len(values) > 1}
        for cells in self.listed_cells:
            varied |= {key for cell in cells for key in cell if cell[key] != cells[0][key]}
        return [key for key in self.parameters if key in varied]

    def list_variants(self) -> list[dict[str, float]]:
        variants = expand_sweep(self.values)
        for cells in reversed(self.listed_cells):
            variants = [cell | variant for cell in cells for variant in variants]
        return variants

    def list_cells(self) -> list[dict[str, float]]:
        """Return each variant, with every tuned parameter at its upper bound."""
        highs = {name: high for name, (_, high) in self.tuning_ranges.items()}
        return [variant | highs for variant in self.list_variants()]

    def list_extreme_cells(self) -> list[dict[str, float]]:
        """Return each variant with its tuned parameters at their upper and their lower bounds."""
        cells = self.list_cells()
        lows = {name: low for name, (low, _) in self.tuning_ranges.items()}
        return cells + [cell | lows for cell in cells if lows]

    def resolve_players(self, setup: Setup) -> list[PlayerConfig]:
        """Return a config for each player, or a single one for a team of copies."""
        is_complete = len(self.players) > 1 or setup.component_class.is_team_game
        return self.players if is_complete else self.players * setup.player_count

    def check_environment(self, setup: Setup, errors: ValidationErrors) -> None:
        """Check that this automaton is compatible with `setup`."""
        environment, name, error_count = setup.component_class, setup.config.name, len(errors)
        if len(self.players) not in (1, setup.player_count):
            problem = (
                f"has {setup.player_count:,}"
                if environment.is_game
                else "is a network, whose automata all have one scheme"
                if issubclass(environment, Network)
                else "is no game, and takes one"
            )
            message = f"there are {len(self.players)} players, but {name} {problem}"
            errors.add(self.players[0].key_path[:-1], message)
        for scheme, key_path, *_ in self.players:
            if scheme.has_real_actions and not environment.has_real_actions:
                problem = f"{scheme.name} takes real-valued actions, but {name} has a finite set"
                errors.add(key_path, f"{problem}; use an environment such as `kind: curve`")
            elif environment.has_real_actions and not scheme.has_real_actions:
                problem = f"picks from a finite set, but {name} has real-valued actions"
                hint = "use a continuous scheme such as cala"
                errors.add(key_path, f"{scheme.name} {problem}; {hint}")
            elif issubclass(environment, Network) and (
                reason := _find_network_incompatibility(scheme, setup)
            ):
                errors.add(key_path, f"{scheme.name} cannot run in {name}, {reason}")
            else:
                for problem in list_observation_problems(scheme, setup):
                    errors.add(key_path, problem)
        if len(errors) == error_count:
            self.check_cells(setup.actions, self.list_extreme_cells(), errors)

    def check_cells(
        self, actions: Sequence[int], cells: Iterable[Mapping[str, float]], errors: ValidationErrors
    ) -> None:
        """Check `cells` against `actions`, which holds each player's action count."""
        cells = list(cells)
        for player, count in dict.fromkeys(zip(cycle(self.players), actions)):
            if player.start and len(player.start) != count:
                problem = f"there are {len(player.start)} probabilities for {count} actions"
                errors.add((*player.key_path, "start"), problem)
            try:
                self._check_vector_lengths(player, count)
                with wrap_plugin_errors(player.scheme):
                    for cell in cells:
                        player.scheme.check(player.get_values(cell), count)
            except ParameterError as error:
                errors.add((*player.key_path, *error.keys), error.message)

    def _check_vector_lengths(self, player: PlayerConfig, action_count: int) -> None:
        for name, parameter in get_vector_parameters(player.scheme).items():
            entries = to_plain_value(self.values[name + player.suffix][0])
            if (
                parameter.for_each_action
                and isinstance(entries, list)
                and len(entries) != action_count
            ):
                problem = f"there are {len(entries)} entries for {action_count} actions"
                raise ParameterError(name, problem)


def _find_network_incompatibility(scheme: type[Learner], setup: Setup) -> str | None:
    if scheme.reads_features:
        return "which gives no features"
    if setup.values["is_masked"] and (reason := scheme.find_unsupported_reason("action_mask")):
        return f"which masks actions: {reason}"
    counts = setup.values["action_counts"]
    if issubclass(scheme, TreeLearner) and ((counts > 1) & (counts < counts.max())).any():
        return "whose players have different numbers of actions: their trees would differ in shape"
    return None


class AutomatonReader:
    """Validates an automaton's section once, and then reads it for each environment."""

    def __init__(
        self,
        name: str,
        section: dict[str, Any],
        errors: ValidationErrors,
        keys: KeyPath,
        environments: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.section = dict(section)  # with each scheme under its canonical name
        self._errors = errors
        self._environments = environments
        self._players: list[tuple[PlayerConfig, dict[str, Any]]] = []
        error_count = len(errors)
        if "players" not in section or "scheme" in section:
            self._add_player(self.section, keys, "")
        elif not validate(config_schema.PLAYER_LIST_SCHEMA, section, keys, errors):
            self.section["players"] = players = [dict(player) for player in section["players"]]
            for index, player in enumerate(players):
                self._add_player(player, (*keys, "players", index), f"[{index + 1}]")
        self.is_valid = len(errors) == error_count

    def _add_player(self, section: dict[str, Any], key_path: KeyPath, suffix: str) -> None:
        scheme = find_named_class(
            Learner, section.get("scheme"), (*key_path, "scheme"), self._errors
        )
        if scheme is None:
            return
        section["scheme"] = scheme.name
        has_cells = "cells" in section and "cells" not in scheme.get_parameters()
        if check_vectors_are_fixed(section, scheme, key_path, self._errors):
            schema = add_vector_fields(
                config_schema.make_automaton_schema(scheme, has_cells), scheme
            )
            validate(schema, section, key_path, self._errors)
        for key, setting in section.items():
            for name in setting if is_by_environment(setting) else ():
                if name not in self._environments:
                    hint = format_suggestion(name, [*self._environments, "tune", "from"])
                    self._errors.add(
                        (*key_path, key, name), f"no environment has this name; {hint}"
                    )
        self._players.append((PlayerConfig(scheme, key_path, suffix), section))

    def read(self, environment: str = "") -> AutomatonConfig:
        label = self.section.get("label")
        automaton = AutomatonConfig(self.name, label if isinstance(label, str) else None)
        for player, section in self._players:
            settings = {
                key: setting[environment] if is_by_environment(setting) else setting
                for key, setting in section.items()
                if not is_by_environment(setting) or environment in setting
            }
            automaton.players.append(player._replace(start=self._read_start(player, settings)))
            self._read_parameters(automaton, player, settings, environment)
        return automaton

    def _read_start(
        self, player: PlayerConfig, section: dict[str, Any]
    ) -> tuple[float, ...] | None:
        if "start" not in section or "start" in player.scheme.get_parameters():
            return None
        key_path, total = (*player.key_path, "start"), math.fsum(section["start"])
        if not player.scheme.takes_start:
            self._errors.add(key_path, f"{player.scheme.name} has no first probabilities to set")
        elif abs(total - 1) > SUM_TOLERANCE:
            self._errors.add(key_path, f"these sum to {total:.9g}; they must sum to 1")
        return tuple(p / (total or 1) for p in section["start"])

    def _read_parameters(
        self,
        automaton: AutomatonConfig,
        player: PlayerConfig,
        section: dict[str, Any],
        environment: str,
    ) -> None:
        parameters = player.scheme.get_parameters()
        rows = [] if "cells" in parameters else section.get("cells", [])
        cells: list[dict[str, float]] = [{} for _ in rows]
        for name, parameter in parameters.items():
            key_path, key = (*player.key_path, name), name + player.suffix
            setting = section.get(name, parameter.default)
            if isinstance(parameter, Vector) and (setting is not None or not parameter.required):
                automaton.values[key] = [read_vector(setting)]
            elif any(name in row for row in rows):
                for index, (row, cell) in enumerate(zip(rows, cells, strict=True)):
                    cell[key] = row.get(name, setting)
                    if cell[key] is None or isinstance(setting, list | dict):
                        hint = f"give {name} one value in every cell, or one outside `cells`"
                        self._errors.add((*player.key_path, "cells", index), hint)
                        cell[key] = 0
            elif setting is None:
                self._errors.add(
                    key_path, f"missing for {environment}; add it ({parameter.description})"
                )
            elif isinstance(setting, dict) and "tune" in setting:
                automaton.tuning_ranges[key] = low, high = TuningRange(*setting["tune"])
                if low >= high:
                    self._errors.add(
                        (*key_path, "tune"),
                        f"the range must go from low to high, not from {low} to {high}",
                    )
            else:
                automaton.values[key] = read_sweep(
                    setting, key_path, self._errors, parameter.dtype is INT
                )
        if cells:
            automaton.listed_cells.append(cells)
            if len({tuple(cell.values()) for cell in cells}) < len(cells):
                self._errors.add((*player.key_path, "cells"), "a cell is listed twice; remove one")
