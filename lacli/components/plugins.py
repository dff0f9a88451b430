"""Executes plugin files, and attributes exceptions to lines of user code."""

import hashlib
import importlib.util
import inspect
import linecache
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from lacli.components import registry
from lacli.components.component import Component, Family
from lacli.errors import InputError, ParameterError, RuleError


class Plugin(NamedTuple):
    """A plugin file, with its source so that it can be sent to remote workers."""

    path: str
    source: bytes
    load_id: bytes  # unique to one `load_plugin` call, so that a worker repeats each load

    @property
    def module_name(self) -> str:
        return f"lacli_plugin_{hashlib.sha256(self.source).hexdigest()[:16]}"


_plugins_by_module: dict[str, Plugin] = {}


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Execute the Python file at `path`, so that configs can name the classes that it registers."""
    try:
        plugin = Plugin(str(path), Path(path).read_bytes(), os.urandom(16))
    except OSError as error:
        raise InputError(f"{path}: cannot read the plugin: {error.strerror}") from error
    if (directory := str(Path(path).resolve().parent)) not in sys.path:
        sys.path.append(directory)  # Like a script, it can import the modules in its directory.
    gymnasium_specs = _list_gymnasium_specs()
    global_ids = {id(value) for value in vars(_execute_plugin(plugin)).values()}
    if any(spec not in gymnasium_specs for spec in _list_gymnasium_specs()):
        return
    components = registry.registered_components.values()
    if not any(id(each) in global_ids and not registry.is_builtin(each) for each in components):
        raise InputError(
            f"{path} has no scheme, environment, measure or stopping rule; "
            'put @register("my_rule") above its class'
        )


def _list_gymnasium_specs() -> list[object]:
    """A plugin may do nothing but register an environment with Gymnasium."""
    return [*getattr(sys.modules.get("gymnasium"), "registry", {}).values()]


def _execute_plugin(plugin: Plugin) -> ModuleType:
    name = plugin.module_name
    spec = ModuleSpec(name, SourceFileLoader(name, plugin.path))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = plugin.path
    try:
        # The loader is bypassed, as its bytecode cache misses an edit within the same second.
        exec(compile(plugin.source, plugin.path, "exec"), vars(module))
    except Exception as error:
        _plugins_by_module.pop(name, None)
        raise RuleError(_format_error(error, [plugin.path])) from error
    _plugins_by_module[name] = plugin
    return module


def is_loaded(plugin: Plugin) -> bool:
    return _plugins_by_module.get(plugin.module_name) == plugin


def load_remote_plugin(plugin: Plugin) -> None:
    """Execute a client's plugin on a worker.

    Different runs may register the same name. A worker finds classes by module, so it unregisters
    those of earlier plugins.
    """
    for key in [
        key for key, component in registry.registered_components.items() if get_plugin(component)
    ]:
        del registry.registered_components[key]
    _execute_plugin(plugin)


def get_plugin(component: type[Component]) -> Plugin | None:
    return _plugins_by_module.get(component.__module__)


def _find_source_files(components: Iterable[type[Component]]) -> list[str]:
    """Return the files of the user-defined methods, as a notebook's classes have no module file."""
    files = []
    for component in components:
        for base in component.__mro__:
            if not base.__module__.startswith("lacli."):
                methods = (getattr(value, "__func__", value) for value in vars(base).values())
                files += [f.__code__.co_filename for f in methods if inspect.isfunction(f)]
    return list(dict.fromkeys(files))


def _format_error(error: Exception, paths: list[str]) -> str:
    """Format `error` with the innermost line of its traceback that is in one of `paths`."""
    message = str(error) if isinstance(error, RuleError) else f"{type(error).__name__}: {error}"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in paths]
    if not frames:
        return f"{', '.join(paths)}: {message}" if paths else message
    return f"{frames[-1].filename}:{frames[-1].lineno}: {message}\n    {frames[-1].line}"


@contextmanager
def wrap_plugin_errors(*components: type[Component]) -> Iterator[None]:
    """If any of `components` is user-defined, convert exceptions to RuleErrors with a location."""
    try:
        yield
    except ParameterError:
        raise
    except Exception as error:
        if all(map(registry.is_builtin, components)):
            raise
        raise RuleError(_format_error(error, _find_source_files(components))) from error


def format_component_key(family: Family, name: str) -> str:
    """Return the key by which a result records a component, such as `scheme:myrule`."""
    return ":".join(map(registry.normalize_name, (family.noun, name)))


def digest_source_files(components: Iterable[type[Component]]) -> list[dict[str, str]]:
    """Describe each user file that defines any of `components`, as result.json stores it.

    The `sha256` of a file whose source is unavailable is empty.
    """
    files: dict[tuple[str, str], set[str]] = {}
    for component in dict.fromkeys(components):
        if registry.is_builtin(component):
            continue
        plugins = filter(None, map(get_plugin, component.__mro__))
        sources = {plugin.path: plugin.source for plugin in plugins}
        names = component.name, *component.aliases
        for path in [*_find_source_files([component]), *sources]:
            source = sources.get(path) or "".join(linecache.getlines(path)).encode()
            digest = hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest() if source else ""
            keys = files.setdefault((Path(path).name, digest), set())
            keys.update(format_component_key(component.family, name) for name in names)
    return [
        {"name": name, "sha256": digest, "components": " ".join(sorted(keys))}
        for (name, digest), keys in files.items()
    ]
