"""Looks up components by name: built-in ones, and those of plugin files and entry points."""

import importlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import cast
lazy from importlib.metadata import entry_points

from lacli.components.component import Component, Family
from lacli.errors import InputError, RuleError

ENTRY_POINT_GROUPS = ("lacli.schemes", "lacli.environments", "lacli.measures", "lacli.stopping")

registered_components: dict[tuple[Family, str], type[Component]] = {}


def normalize_name(name: str) -> str:
    """Map `L_R-I`, `l_ri` and `LRI` to the same key."""
    return re.sub(r"[\W_]", "", name.casefold())


def register[C: type[Component]](name: str, *aliases: str) -> Callable[[C], C]:
    """Return a class decorator that lets configs select the class by `name` or `aliases`.

    Names are matched regardless of case and punctuation.
    """
    if not isinstance(name, str) or not normalize_name(name):
        raise RuleError(f'register needs a name, as in @register("my_rule"), but got name={name!r}')

    def register_class(component: C) -> C:
        _check_class(component)
        if not is_builtin(component):
            _import_builtin_modules(component.family)
        component.name, component.aliases = name, aliases
        for key in map(normalize_name, (name, *aliases)):
            # A class may replace an earlier definition, as when a notebook cell is run again.
            existing = registered_components.get((component.family, key), component)
            if existing is not component and (
                is_builtin(existing) or existing.__name__ != component.__name__
            ):
                raise RuleError(f"the name {name!r} is taken by {existing.name!r}; choose another")
            registered_components[component.family, key] = component
        return component

    return register_class


def _check_class(component: type[Component]) -> None:
    if not issubclass(component, Component):
        raise RuleError(
            f"{component.__name__} must derive from Learner (as Scheme does), Environment, "
            "Measure or StoppingRule"
        )
    if missing := ", ".join(sorted(component.find_abstract_methods())):
        if "make_policy" in missing:
            bases = "Scheme, Discretized, Chooser or ContinuousScheme"
            raise RuleError(f"{component.__name__} needs a base that holds its policy: {bases}")
        raise RuleError(f"{component.__name__} must define {missing}")
    for parameter in component.get_parameters().values():
        if parameter.attribute in component.reserved_attributes:
            advice = f"declare it as {parameter.attribute}_, which configs write without the _"
            raise RuleError(f"the attribute self.{parameter.attribute} is reserved; {advice}")


def is_builtin(component: type[Component]) -> bool:
    return component.__module__.startswith(f"{component.family.package}.")


@cache
def _list_builtin_modules(family: Family) -> list[str]:
    root = Path(importlib.import_module(family.package).__path__[0])
    paths = (path.relative_to(root).with_suffix("") for path in root.rglob("[!_]*.py"))
    return sorted(".".join([family.package, *path.parts]) for path in paths)


@cache
def _import_builtin_modules(family: Family) -> None:
    for module_name in _list_builtin_modules(family):
        importlib.import_module(module_name)


@cache
def _load_entry_points() -> None:
    for entry in (entry for group in ENTRY_POINT_GROUPS for entry in entry_points(group=group)):
        try:
            entry.load()
        except Exception as error:
            raise InputError(f"the installed plugin {entry.value} failed: {error}") from error


def find_component[C: type[Component]](base: C, name: str) -> C | None:
    """Return the component named `name` in `base`'s family, or None.

    A name is never reassigned from a built-in component, so the imports stop at the first match.
    """
    family = base.family
    key = family, normalize_name(name)
    if (module_name := f"{family.package}.{name}") in _list_builtin_modules(family):
        importlib.import_module(module_name)
    if key not in registered_components:
        _import_builtin_modules(family)
    if key not in registered_components:
        _load_entry_points()
    return cast("C | None", registered_components.get(key))


def list_components[C: type[Component]](base: C) -> dict[str, C]:
    """Return all components of `base`'s family by name, the built-in ones first."""
    family = base.family
    _import_builtin_modules(family)
    _load_entry_points()
    members = [
        cast(C, member) for member in registered_components.values() if member.family == family
    ]
    members.sort(key=lambda member: (not is_builtin(member), member.name))
    return {member.name: member for member in members}
