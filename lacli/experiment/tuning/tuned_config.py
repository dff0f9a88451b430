"""Formats `tuned.yaml`: the config with each tuning range replaced by the selected value."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from lacli.components.teacher_weights import is_weight_column
from lacli.config import limits
from lacli.config.automata import AutomatonConfig
from lacli.config.availability import AVAILABILITY, is_availability_column
from lacli.config.loader import Experiment
from lacli.config.schema_builders import is_by_environment
from lacli.config.weight_sweeps import find_weight_vector
from lacli.environments.setup import Setup
from lacli.execution.inputs import CellValues
from lacli.experiment.plan import PlannedJob
from lacli.results.result import format_settings

type ConfigSection = dict[str, Any]
_HEADER = "# experiment.yaml, with each tuned parameter fixed at the value that was chosen.\n"


@dataclass
class _OutputEnvironment:
    """An environment of the new config: an original environment, or one cell of its sweep."""

    setup: Setup
    settings: dict[str, float]  # by column; empty if the environment is not split
    cell: CellValues  # any of its cells
    automata: dict[str, AutomatonConfig] = field(default_factory=dict)
    cells: dict[str, list[CellValues]] = field(default_factory=dict)  # by automaton

    @property
    def original_name(self) -> str:
        return self.setup.config.name


def format_tuned_config(experiment: Experiment, planned_jobs: Sequence[PlannedJob]) -> str:
    """`planned_jobs` hold the tuned cells.

    A parameter can differ between environments but not along the sweep of one, so such a sweep is
    written as an environment for each value. Names have no effect on the numbers.
    """
    document = {key: value for key, value in experiment.document.items() if key != "tuning"}
    outputs = _split_environments(experiment, planned_jobs)
    environments = {
        name: _make_environment_section(document["environments"][output.original_name], output)
        for name, output in outputs.items()
    }
    automata: dict[str, ConfigSection] = {}
    for name, section in document["automata"].items():
        for settings, tuned_section in _make_automaton_sections(name, section, outputs):
            others = [other for other in document["automata"] if other != name]
            automata[_make_unique_name(name, settings, [*others, *automata])] = tuned_section
    if [*environments, *automata] != [*document["environments"], *document["automata"]]:
        document.pop("plot", None)  # it may refer to the replaced names
    document |= {"environments": environments, "automata": automata}
    return _HEADER + replace(experiment, document=document).format_yaml()


def _split_environments(
    experiment: Experiment, planned_jobs: Sequence[PlannedJob]
) -> dict[str, _OutputEnvironment]:
    tuned_environments = {
        job.environment.config.name for automaton, job in planned_jobs if automaton.tuning_ranges
    }
    by_settings: dict[tuple[Any, ...], _OutputEnvironment] = {}
    for automaton, job in planned_jobs:
        original_name = job.environment.config.name
        swept = job.environment.config.swept_columns
        for cell in job.cells:
            settings = {key: cell[key] for key in swept if original_name in tuned_environments}
            key = original_name, *settings.values()
            output = by_settings.setdefault(
                key, _OutputEnvironment(job.environment, settings, cell)
            )
            output.automata[automaton.name] = automaton
            output.cells.setdefault(automaton.name, []).append(cell)
    outputs: dict[str, _OutputEnvironment] = {}
    for output in by_settings.values():
        name = output.original_name
        others = [other for other in experiment.document["environments"] if other != name]
        outputs[_make_unique_name(name, output.settings, [*others, *outputs])] = output
    return outputs


def _make_unique_name(name: str, settings: Mapping[str, float], used_names: Sequence[str]) -> str:
    full_name = ", ".join([name, *format_settings(dict(settings))])
    shortened = full_name[: limits.MAX_NAME_LENGTH - 10]
    names = (
        f"{shortened} ({n})" if n > 1 else full_name[: limits.MAX_NAME_LENGTH] for n in count(1)
    )
    return next(name for name in names if name not in used_names and is_by_environment({name: 0}))


def _make_environment_section(section: ConfigSection, output: _OutputEnvironment) -> ConfigSection:
    if not output.settings:
        return section
    section, setup = copy.deepcopy(section), output.setup
    if setup.config.label:
        section["label"] = _make_unique_name(setup.config.label, output.settings, [])
    listed = [] if "cells" in setup.component_class.get_parameters() else section.pop("cells", [])
    if any(map(is_weight_column, setup.settings)):
        section["weights"] = [find_weight_vector(section["weights"], setup)]
    if columns := [*filter(is_availability_column, setup.settings)]:
        section[AVAILABILITY] = [[setup.settings[name][0] for name in columns]]
    for name in setup.settings:
        if is_weight_column(name) or is_availability_column(name):
            continue
        outer, *inner = setup.config.key_paths[name]
        if name in setup.config.swept_settings or any(outer in cell for cell in listed):
            parent = section.setdefault(outer, {}) if inner else section
            parent[setup.config.key_paths[name][-1]] = output.cell[
                setup.config.get_column_name(name)
            ]
    return section


def _make_automaton_sections(
    name: str, section: ConfigSection, outputs: Mapping[str, _OutputEnvironment]
) -> list[tuple[dict[str, float], ConfigSection]]:
    """Return the sections that replace `section`, each with the settings that distinguish it."""
    automata = {environment: output.automata[name] for environment, output in outputs.items()}
    cells = {
        environment: _list_distinct_cells(automata[environment], output.cells[name])
        for environment, output in outputs.items()
    }
    largest = max(cells, key=lambda environment: len(cells[environment]))
    is_tuned = any(automaton.tuning_ranges for automaton in automata.values())
    accepts_cells = "players" not in section and "cells" not in automata[largest].parameters
    if accepts_cells or not is_tuned or len(cells[largest]) == 1:
        return [
            ({}, _make_automaton_section(section, outputs, automata, cells if is_tuned else {}))
        ]
    # Players' `cells` would multiply, so each combination becomes an automaton.
    return [
        (
            {key: cell[key] for key in automata[largest].swept_parameters},
            _make_automaton_section(
                section, outputs, automata, {key: cells[key][: n + 1][-1:] for key in cells}
            ),
        )
        for n, cell in enumerate(cells[largest])
    ]


def _list_distinct_cells(
    automaton: AutomatonConfig, cells: Sequence[CellValues]
) -> list[CellValues]:
    """Remove the duplicates that an environment's sweep produces."""
    return list({tuple(cell[key] for key in automaton.parameters): cell for cell in cells}.values())


def _make_automaton_section(
    section: ConfigSection,
    outputs: Mapping[str, _OutputEnvironment],
    automata: Mapping[str, AutomatonConfig],
    cells: Mapping[str, Sequence[CellValues]],
) -> ConfigSection:
    section = copy.deepcopy(section)
    varied = {
        key
        for automaton in automata.values()
        for key in automaton.parameters
        if len(automaton.values.get(key, ())) != 1
    }
    players = next(iter(automata.values())).players
    for player, player_section in zip(players, section.get("players", [section]), strict=True):
        for key, setting in player_section.items():
            if is_by_environment(setting):
                player_section[key] = {
                    environment: copy.deepcopy(setting[output.original_name])
                    for environment, output in outputs.items()
                    if output.original_name in setting
                }
        if not cells:
            continue
        names = [name for name in player.scheme.get_parameters() if name + player.suffix in varied]
        rows = {
            environment: [
                {name: cell[name + player.suffix] for name in names} for cell in cells[environment]
            ]
            for environment in outputs
        }
        if "cells" not in player.scheme.get_parameters():
            player_section.pop("cells", None)
        if all(len(values) == 1 for values in rows.values()):
            for name in names:
                values = {environment: row[name] for environment, (row,) in rows.items()}
                player_section[name] = _collapse_if_uniform(values)
        else:
            for name in names:
                player_section.pop(name, None)
            player_section["cells"] = _collapse_if_uniform(rows)
    return section


def _collapse_if_uniform(by_environment: dict[str, Any]) -> Any:
    first, *others = by_environment.values()
    return first if all(other == first for other in others) else by_environment
