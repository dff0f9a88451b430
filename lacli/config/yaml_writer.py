"""Writes built-in dicts, lists and scalars as YAML.

The text is that of `yaml.safe_dump`. Passing events straight to the emitter is several times faster
for a large table, as it builds no node for each value.
"""

import io
from collections.abc import Collection
from typing import Any

import yaml

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_LINE_WIDTH = 100
_CONTAINERS = dict, list
# The start events are indexed by whether the collection is in flow style.
_SEQUENCE_STARTS = [yaml.SequenceStartEvent(None, None, True, flow_style=f) for f in (False, True)]
_MAPPING_STARTS = [yaml.MappingStartEvent(None, None, True, flow_style=f) for f in (False, True)]
_SEQUENCE_END, _MAPPING_END = yaml.SequenceEndEvent(), yaml.MappingEndEvent()


def format_yaml(document: Any) -> str:
    """A collection that holds only scalars is written in flow style."""
    stream = io.StringIO()
    dumper = _DUMPER(stream, allow_unicode=True, width=_LINE_WIDTH)
    emit, scalar_events = dumper.emit, dict[str, yaml.ScalarEvent]()

    def emit_items(items: Collection[Any]) -> None:
        for item in items:
            if isinstance(item, list):
                emit(_SEQUENCE_STARTS[_are_scalars(item)])
                emit_items(item)
                emit(_SEQUENCE_END)
            elif isinstance(item, dict):
                emit(_MAPPING_STARTS[_are_scalars(item.values())])
                emit_items([each for pair in item.items() for each in pair])
                emit(_MAPPING_END)
            else:
                key = repr(item)  # which distinguishes 1, 1.0 and True
                if key not in scalar_events:
                    scalar_events[key] = _create_scalar_event(dumper, item)
                emit(scalar_events[key])

    emit(yaml.StreamStartEvent())
    emit(yaml.DocumentStartEvent())
    emit_items([document])
    emit(yaml.DocumentEndEvent())
    emit(yaml.StreamEndEvent())
    return stream.getvalue()


def _are_scalars(items: Collection[Any]) -> bool:
    for item in items:  # noqa: SIM110 (a generator would take most of a short list's time)
        if isinstance(item, _CONTAINERS):
            return False
    return True


def _create_scalar_event(dumper: Any, value: Any) -> yaml.ScalarEvent:
    """The emitter quotes a string that would otherwise be read as another type."""
    node = dumper.represent_data(value)
    is_text = isinstance(value, str)
    is_plain = not is_text or node.tag == dumper.resolve(yaml.ScalarNode, value, (True, False))
    return yaml.ScalarEvent(None, node.tag, (is_plain, is_text), node.value)
