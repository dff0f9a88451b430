"""Decides whether several results ran the same version of a plugin's component."""

from collections.abc import Sequence

from lacli.components import registry
from lacli.components.component import Component
from lacli.components.plugins import format_component_key
from lacli.measures.base import Measure
from lacli.results.result import Result, find_listed_measures


def identify_plugins(
    result: Result, peers: Sequence[Result], base: type[Component], names: Sequence[str]
) -> frozenset[str]:
    """Return digests that are equal for those of `peers` that define `names` by the same files."""
    if not _records_components(peers):
        return _infer_plugins(result, peers, base, names)
    keys = {format_component_key(base.family, name) for name in names}
    plugins = result.metadata.plugins
    return frozenset(p["sha256"] for p in plugins if keys.intersection(p["components"].split()))


def find_redefined_measures(results: Sequence[Result]) -> list[str]:
    """Return the summary's columns that `results` computed with different plugin files."""
    if len(results) < 2 or not any(result.metadata.plugins for result in results):
        return []
    versions: dict[str, set[frozenset[str]]] = {}
    for result in results:
        listed = find_listed_measures(result)
        for column in result.list_measures("summary"):
            name = result.columns[column].family or column
            peers = [peer for peer in results if column in peer.columns]
            if not _records_components(peers):
                if name not in listed:
                    continue
                name = listed[name]["measure"]
            versions.setdefault(column, set()).add(identify_plugins(result, peers, Measure, [name]))
    return [column for column, digests in versions.items() if len(digests) > 1]


def _records_components(results: Sequence[Result]) -> bool:
    """Formats 1 and 2 do not record which file defines which component."""
    return all("components" in plugin for result in results for plugin in result.metadata.plugins)


def _infer_plugins(
    result: Result, peers: Sequence[Result], base: type[Component], names: Sequence[str]
) -> frozenset[str]:
    """Assume equal components if all `peers` share a file, and no file name has two versions."""
    components = (registry.find_component(base, name) for name in names)
    if all(component and registry.is_builtin(component) for component in components):
        return frozenset()
    peers = [peer for peer in peers if peer.metadata.plugins]
    digests = [{plugin["sha256"] for plugin in peer.metadata.plugins} for peer in peers]
    files = {(p["name"], p["sha256"]) for peer in peers for p in peer.metadata.plugins}
    if set.intersection(*digests) and len(dict(files)) == len(files):
        return frozenset()
    return frozenset(plugin["sha256"] for plugin in result.metadata.plugins)
