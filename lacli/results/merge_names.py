"""Decides which environments and automata of several results are the same, and names them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from lacli.environments.base import Environment
from lacli.results.merge_plugins import identify_plugins
from lacli.results.result import Result, find_listed_measures, group_by
from lacli.schemes.weighted import Scheme
from lacli.stopping.base import StoppingRule

type Definition = dict[str, Any]  # each key is the plural noun by which a note names a difference


@dataclass(eq=False)
class Identity:
    """One environment or automaton of a merged result."""

    name: str
    label: str | None
    section: Any  # in the config of its first source
    definition: Definition
    source_names: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)  # its name in each source


class Matching(NamedTuple):
    """For each source, the identities by name. `duplicates` are (source index, job index)."""

    environments: list[dict[str, Identity]]
    automata: list[dict[str, Identity]]
    duplicates: set[tuple[int, int]]
    notes: list[str]


def make_unique_name(name: str, used_names: Sequence[str] | set[str]) -> str:
    candidates = (name, *(f"{name} {number}" for number in range(2, len(used_names) + 2)))
    return next(candidate for candidate in candidates if candidate not in used_names)


def match_names(results: Sequence[Result]) -> Matching:
    """`results` must have distinct names."""
    environments = _match_environments(results)
    automata, duplicates = _match_automata(results, environments)
    notes = [
        f"{identity.name} is also named {', '.join(aliases)}."
        for identity in list_identities(environments)
        if (aliases := [*dict.fromkeys(a for a in identity.aliases if a != identity.name)])
    ]
    for names, difference in _rename_clashes(list_identities(environments)):
        notes.append(f"No comparison between {names}: their {difference} differ.")
    for names, difference in _rename_clashes(list_identities(automata)):
        reason = f"their {difference} differ" if difference else "they ran in the same environment"
        notes.append(f"{names} are kept apart: {reason}.")
    if duplicates:
        notes.append("A cell that several results repeat exactly is shown once.")
    return Matching(environments, automata, duplicates, notes)


def list_identities(by_source: Sequence[Mapping[str, Identity]]) -> list[Identity]:
    return [*dict.fromkeys(identity for by_name in by_source for identity in by_name.values())]


def _match_environments(results: Sequence[Result]) -> list[dict[str, Identity]]:
    measure_parameters = _list_conflicting_measure_parameters(results)
    matches: list[dict[str, Identity]] = []
    for result, measures in zip(results, measure_parameters, strict=True):
        candidates, by_name = list_identities(matches), {}
        labels = {job.environment: job.environment_label for job in result.metadata.jobs}
        rules = _list_stopping_rules(result)
        peers = [r for r in results if _list_stopping_rules(r) == rules]
        rule_files = identify_plugins(result, peers, StoppingRule, rules)
        for name, label in labels.items():
            section = result.config["environments"][name]
            kind = section.get("kind", "table")
            ignored = ("label", "kind", "actions") if kind == "table" else ("label",)
            peers = [r for r in results if kind in _list_kinds(r)]
            definition = {
                "definitions": {k: value for k, value in section.items() if k not in ignored},
                "steps": result.config["steps"],
                "stopping rules": (result.config.get("until"), rule_files),
                "measures' parameters": measures,
                "plugin files": identify_plugins(result, peers, Environment, [kind]),
            }
            # A config's own environments stay distinct, even if they are equal.
            equal = [c for c in candidates if c.definition == definition]
            equal = [c for c in equal if c.name == name] or [
                c for c in equal if c.name not in labels
            ]
            identity = equal[0] if equal else Identity(name, label, section, definition)
            candidates = [c for c in candidates if c is not identity]
            identity.source_names.append(result.name)
            identity.aliases.append(name)
            by_name[name] = identity
        matches.append(by_name)
    return matches


def _match_automata(
    results: Sequence[Result], environments: Sequence[Mapping[str, Identity]]
) -> tuple[list[dict[str, Identity]], set[tuple[int, int]]]:
    matches: list[dict[str, Identity]] = []
    duplicates: set[tuple[int, int]] = set()
    # The summary rows of each automaton in each environment, as (result, mask).
    rows_by_pair: dict[tuple[Identity, Identity], list[tuple[Result, Any]]] = {}
    for index, result in enumerate(results):
        candidates, by_name = group_by(list_identities(matches), lambda c: c.name), {}
        all_jobs = enumerate(result.metadata.jobs)
        for name, jobs in group_by(all_jobs, lambda item: item[1].automaton).items():
            section, first_job = result.config["automata"][name], jobs[0][1]
            peers = [r for r in results if name in r.config["automata"]]
            schemes = first_job.scheme.split(", ")
            definition = {
                "definitions": {key: value for key, value in section.items() if key != "label"},
                "tuning settings": result.config.get("tuning") if first_job.tuned else None,
                "plugin files": identify_plugins(result, peers, Scheme, schemes),
            }
            job_indices = group_by(
                [n for n, _ in jobs],
                {n: environments[index][job.environment] for n, job in jobs}.__getitem__,
            )
            rows = {e: (result, np.isin(result.job_indices, ns)) for e, ns in job_indices.items()}
            equal = (
                candidate
                for candidate in candidates.get(name, [])
                if candidate.definition == definition
                and all(
                    _is_repetition(*rows[environment], *earlier)
                    for environment in rows
                    for earlier in rows_by_pair.get((candidate, environment), [])
                )
            )
            identity = next(equal, Identity(name, first_job.automaton_label, section, definition))
            for environment, numbers in job_indices.items():
                if (identity, environment) in rows_by_pair:
                    duplicates.update((index, number) for number in numbers)
                rows_by_pair.setdefault((identity, environment), [rows[environment]])
            identity.source_names.append(result.name)
            by_name[name] = identity
        matches.append(by_name)
    return matches, duplicates


def _is_repetition(result: Result, rows: Any, earlier: Result, earlier_rows: Any) -> bool:
    """Whether `earlier_rows` have the same seed and trials, and every value that `rows` have."""
    measures = result.list_measures("summary")
    names = ["trials", *(m for m in measures if not np.isnan(result.summary[m][rows]).all())]
    return result.config["seed"] == earlier.config["seed"] and all(
        name in earlier.summary
        and rows.sum() == earlier_rows.sum()
        and np.allclose(
            result.summary[name][rows], earlier.summary[name][earlier_rows], 1e-9, 1e-11, True
        )
        for name in names
    )


def _list_kinds(result: Result) -> list[str]:
    return [section.get("kind", "table") for section in result.config["environments"].values()]


def _list_stopping_rules(result: Result) -> list[str]:
    until = result.config.get("until")
    rule = until["rule"] if isinstance(until, dict) else until
    return [rule] if isinstance(rule, str) else []


def _list_conflicting_measure_parameters(results: Sequence[Result]) -> list[dict[str, Any]]:
    """For each result, return the parameters of the measures that another defines differently."""
    by_result = []
    for result in results:
        names = (result.columns[name].family or name for name in result.list_measures("summary"))
        by_result.append({name: {"measure": name} for name in names} | find_listed_measures(result))
    conflicts = {
        name
        for parameters in by_result
        for name, values in parameters.items()
        if any(other.get(name, values) != values for other in by_result)
    }
    return [{name: each.get(name, {"measure": name}) for name in conflicts} for each in by_result]


def _rename_clashes(identities: Sequence[Identity]) -> Iterator[tuple[str, str]]:
    """Append the source's name to each shared name, and yield the names and what differs."""
    used_names = {identity.name for identity in identities}
    for name, group in group_by(identities, lambda identity: identity.name).items():
        if len(group) == 1:
            continue
        for identity in group:
            identity.name = make_unique_name(f"{name} ({identity.source_names[0]})", used_names)
            used_names.add(identity.name)
            if identity.label:
                identity.label += identity.name.removeprefix(name).replace("$", r"\$")
        first = group[0].definition
        keys = [key for key in first if any(i.definition[key] != first[key] for i in group)]
        *names, last_name = (identity.name for identity in group)
        yield f"{', '.join(names)} and {last_name}", " or ".join(keys)
    # Distinct names can share a label, which is all that a table or a legend shows.
    for group in group_by(identities, lambda i: i.label or i.name).values():
        if len({identity.source_names[0] for identity in group}) > 1:
            for identity in group:
                suffix = f" ({identity.source_names[0]})".replace("$", r"\$")
                identity.label = identity.label and identity.label + suffix
