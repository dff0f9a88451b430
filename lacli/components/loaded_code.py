"""Describes the user code that a class would run, which may differ from the files on disk."""

import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from lacli.lanes.source import is_installed_file, is_user_file


def describe_loaded_code(component: type) -> Iterator[Any]:
    """Yield the bytecode and the immutable constants that `component`'s attributes can reach.

    It covers what no file records: another cell of a notebook, or a module that was edited after
    its import. Each value is fully described by its `repr`.
    """
    stack: list[Any] = [component]
    visited: set[type | FunctionType] = set()
    while stack:
        match value := stack.pop():
            case int() | float() | complex() | str() | bytes():
                yield value
            case tuple():
                stack += value
            case frozenset():
                stack += sorted(value, key=repr)
            case classmethod() | staticmethod():
                stack.append(value.__func__)
            case property():
                stack += value.fget, value.fset
            case CodeType():
                stack += value.co_code, value.co_names, value.co_consts
            case type() | FunctionType() if value not in visited and _is_user_code(value):
                visited.add(value)
                stack += _list_references(value)


def _is_user_code(value: Any) -> bool:
    module = inspect.getmodule(value)
    if module is None or module.__name__ == "__main__":
        return True
    file = getattr(module, "__file__", None)
    return file is not None and is_user_file(file) and not is_installed_file(file)


def _list_references(value: type | FunctionType) -> Iterator[Any]:
    if isinstance(value, type):
        yield value.__bases__
        for name, attribute in vars(value).items():
            if callable(attribute) or not name.startswith("__"):  # omits its location
                yield attribute
        return
    yield value.__code__, value.__defaults__, getattr(value, "__wrapped__", None)
    names = [*_list_names(value.__code__)]
    for referent in (value.__globals__.get(name) for name in names):
        if isinstance(referent, ModuleType) and _is_user_code(referent):
            yield from map(vars(referent).get, names)
        yield referent


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)
