"""Loads a config, from a file or a mapping, into a validated `Experiment`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lacli.config import config_schema, limits
from lacli.config.automata import AutomatonConfig, AutomatonReader
from lacli.config.environments import EnvironmentReader
from lacli.config.observers import ObserverConfig, read_measures, read_until
from lacli.config.plot_section import resolve_plot_section
from lacli.config.text import CONTROL_CHARACTER, read_bounded_file
from lacli.config.tuning_section import check_tuning
from lacli.config.validation import validate
from lacli.config.validation_errors import KeyPath, ValidationErrors, format_limit_error
from lacli.config.values import convert_to_builtins
from lacli.config.yaml_reader import read_yaml
from lacli.config.yaml_writer import format_yaml
from lacli.environments.setup import Setup
from lacli.errors import InputError
from lacli.measures.base import Measure
from lacli.stopping.base import StoppingRule

type ConfigSource = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Experiment:
    """A config that has passed every check that needs no planned job."""

    name: str
    environments: list[Setup]  # a sweep of an environment's size gives several of one name
    automata: dict[str, list[AutomatonConfig]]  # by environment
    measures: list[ObserverConfig[Measure]]  # those that the config lists
    until: ObserverConfig[StoppingRule] | None
    document: dict[str, Any]  # the complete config; it refers to no files but `attachments`
    attachments: dict[str, bytes]
    errors: ValidationErrors  # empty; it gives the errors of a plan their line numbers

    @property
    def trials(self) -> int:
        return int(self.document["trials"])

    @property
    def max_trials(self) -> int:
        """The maximum trial count of a cell. It exceeds `trials` only with `precision`."""
        return int(self.document.get("max_trials", self.trials))

    @property
    def steps(self) -> int:
        return int(self.document["steps"])

    def list_automata(self) -> list[AutomatonConfig]:
        return [automaton for automata in self.automata.values() for automaton in automata]

    def format_yaml(self) -> str:
        return format_yaml(self.document)


def load_experiment(
    source: ConfigSource, overrides: Mapping[str, Any] = frozendict()
) -> Experiment:
    if isinstance(source, Mapping):
        name, directory, errors = "experiment", Path(), ValidationErrors("config")
        document = convert_to_builtins(source)
    else:
        path = Path(source)
        name, directory, errors = path.stem, path.parent, ValidationErrors(str(path))
        document = read_yaml(read_bounded_file(path), errors)
    if not isinstance(document, dict):
        message = "this is no config: it needs `environments` and `automata`; see lacli init"
        errors.add_and_raise((), message)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    document = {**document, **overrides}
    if "trials" in overrides:  # an explicit count is exact
        document = {k: v for k, v in document.items() if k not in ("precision", "max_trials")}
    document.pop("defaults", None)

    malformed = validate(config_schema.CONFIG_SCHEMA, document, (), errors)
    reader = EnvironmentReader(directory, errors)
    sections = _list_valid_sections(document, "environments", malformed)
    setups = [setup for name, section in sections for setup in reader.read(name, section)]
    names = list(document["environments"]) if ("environments",) not in malformed else []
    readers = [
        AutomatonReader(name, section, errors, ("automata", name), names)
        for name, section in _list_valid_sections(document, "automata", malformed)
    ]
    if (job_count := max(len(names), len(setups)) * len(readers)) > limits.MAX_JOBS:
        noun = "pairs of an automaton and an environment"
        problem = format_limit_error(job_count, noun, limits.MAX_JOBS)
        errors.add_and_raise((), f"{problem}; split the config")
    automata = {e: [r.read(e) for r in readers if r.is_valid] for e in names}
    all_automata = [automaton for configs in automata.values() for automaton in configs]
    invalid = {key_path[0] for key_path in malformed if key_path}
    measures = [] if "measures" in invalid else read_measures(document.get("measures", []), errors)
    until = read_until(document["until"], errors) if "until" in document.keys() - invalid else None
    _check_names(document, errors)
    if not malformed:
        resolve_plot_section(document, directory, errors)
    _check_until(until, all_automata, errors)
    check_tuning(document, [(a.name, [*a.tuning_ranges]) for a in all_automata], errors)
    errors.raise_if_any()

    defaults = config_schema.DEFAULTS | {"steps": _resolve_steps(document, setups, errors)}
    document |= {key: int(document.get(key, default)) for key, default in defaults.items()}
    _resolve_max_trials(document, errors)
    _check_pairs(setups, automata, errors)
    errors.raise_if_any()
    document["environments"] = reader.sections
    document["automata"] = {r.name: r.section for r in readers}
    attachments = reader.table_cache.attachments
    return Experiment(
        name, setups, automata, measures, until, convert_to_builtins(document), attachments, errors
    )


def _resolve_steps(document: dict[str, Any], setups: list[Setup], errors: ValidationErrors) -> int:
    """An environment of finite length, such as a trace, sets the default and the limit."""
    names_by_length = {setup.max_steps: setup.config.name for setup in setups if setup.max_steps}
    steps = int(
        document.get("steps", min(names_by_length, default=config_schema.DEFAULTS["steps"]))
    )
    if steps > (max_steps := min(names_by_length, default=steps)):
        name = names_by_length[max_steps]
        errors.add(["steps"], f"{name} ends after {max_steps:,} steps; set at most that many")
    elif "steps" not in document and len(names_by_length) > 1:
        lengths = ", ".join(f"{name} after {length:,}" for length, name in names_by_length.items())
        errors.add((), f"the environments end at different steps ({lengths}); add `steps`")
    elif "steps" not in document and "until" in document and not names_by_length:
        errors.add(["until"], "add `steps` too, as the cap on a trial that does not converge")
    return steps


def _resolve_max_trials(document: dict[str, Any], errors: ValidationErrors) -> None:
    """The default is written into the document, so that a stored config keeps its cap."""
    trials = document["trials"]
    if "precision" in document:
        max_trials = int(document.get("max_trials", max(trials, config_schema.DEFAULT_MAX_TRIALS)))
        document["max_trials"] = max_trials
        if max_trials < trials:
            problem = f"{max_trials:,} is less than the initial count, trials = {trials:,}"
            errors.add(["max_trials"], f"{problem}; raise it, or lower `trials`")
    elif "max_trials" in document:
        errors.add(["max_trials"], "this applies only with `precision`; add that, or use `trials`")


def _check_pairs(
    setups: list[Setup], automata: dict[str, list[AutomatonConfig]], errors: ValidationErrors
) -> None:
    """Check each automaton against each environment."""
    pairs = [(setup, automaton) for setup in setups for automaton in automata[setup.config.name]]
    cell_count = sum(setup.cell_count * automaton.cell_count for setup, automaton in pairs)
    if cell_count > limits.MAX_CELLS:
        problem = format_limit_error(cell_count, "cells", limits.MAX_CELLS)
        errors.add_and_raise((), f"{problem}; sweep fewer values, as lists multiply")
    for setup, automaton in pairs:
        automaton.check_environment(setup, errors)


def _list_valid_sections(
    document: dict[str, Any], key: str, malformed: list[KeyPath]
) -> list[tuple[str, Any]]:
    """Return the named sections under `key` that are not malformed."""
    invalid = {tuple(key_path[:2]) for key_path in malformed}
    if (key,) in invalid:
        return []
    if len(document[key]) > limits.MAX_JOBS:
        raise InputError(format_limit_error(len(document[key]), key, limits.MAX_JOBS))
    return [item for item in document[key].items() if (key, item[0]) not in invalid]


def _check_names(document: dict[str, Any], errors: ValidationErrors) -> None:
    for key in "environments", "automata":
        for name in document[key] if isinstance(document.get(key), dict) else ():
            if CONTROL_CHARACTER.search(name):
                errors.add((key, ascii(name)), "a name cannot hold line breaks or control codes")


def _check_until(
    until: ObserverConfig[StoppingRule] | None,
    automata: list[AutomatonConfig],
    errors: ValidationErrors,
) -> None:
    for player in (player for automaton in automata for player in automaton.players):
        if until and (reason := until.component_class.find_incompatibility(player.scheme)):
            errors.add(player.key_path, f"{reason}; run it in a config without `until`")
