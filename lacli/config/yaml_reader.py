"""Reads YAML into dicts and lists that record their line numbers.

Only PyYAML's parser is used. Its loader would read `010` as eight and a name `no` as false, keep
the last of two equal keys, and expand aliases without limit.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NoReturn

import yaml

from lacli.config import limits
from lacli.config.text import parse_number
from lacli.config.validation_errors import KeyPath, ValidationErrors

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TEXT_KEYS = {"title", "scheme", "actions", "group", "label"}
_TEXT_KEYS |= {"automata", "environments", "order", "style"}  # as lists of names under `plot`
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
}
_NESTING_MESSAGE = f"nested deeper than the limit of {limits.MAX_NESTING_DEPTH}"
_COMMA_HINT = "a comma here separates two values; write decimals with a point, as in 0.27"


class DictWithLines(dict[str, Any]):
    lines: dict[str, int]
    texts: dict[str, str | None]

    def get_text(self, key: str) -> str | None:
        """Return the value at `key` as it was typed, or None if it is not a scalar."""
        return self.texts.get(key)


class ListWithLines(list[Any]):
    __slots__ = ("lines", "texts")
    lines: list[int]
    texts: list[str | None]

    def get_text(self, index: int) -> str | None:
        return self.texts[index]


def read_yaml(content: bytes, errors: ValidationErrors) -> Any:
    try:
        errors.document = _DocumentBuilder(content, errors).read_document()
    except yaml.MarkedYAMLError as error:
        _raise_syntax_error(error, content, errors)
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        message = f"this is not UTF-8 text ({error.reason}); save the file as UTF-8"
        errors.add_and_raise((), message, line)
    return errors.document


def _raise_syntax_error(
    error: yaml.MarkedYAMLError, content: bytes, errors: ValidationErrors
) -> NoReturn:
    line = error.problem_mark.line if error.problem_mark else 0
    text = b"".join(content.replace(b"\0", b"").splitlines()[line : line + 1])
    if re.match(rb" *\t", text):
        message = "a tab is used for indentation; YAML allows only spaces"
    elif "\xa0".encode() in text:
        message = "this line has non-breaking spaces, as pasted text often does; type plain spaces"
    elif "nesting" in str(error.problem):  # the parser looks ahead, and has a separate limit
        message = _NESTING_MESSAGE
    else:
        message = f"not valid YAML: {error.problem}"
        if error.context and error.context_mark and error.context_mark.line != line:
            message += f", {error.context} from line {error.context_mark.line + 1}"
        message += "; check brackets and indentation, and quote text that has punctuation"
    errors.add_and_raise((), message, line + 1)


class _DocumentBuilder:
    def __init__(self, content: bytes, errors: ValidationErrors) -> None:
        self._events: Iterator[Any] = yaml.parse(content, _PARSER)
        self._errors = errors
        self._anchors: dict[str, tuple[Any, int]] = {}  # each value and its value count
        self._value_count = 0

    def read_document(self) -> Any:
        document = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._read_value(next(self._events), ())
                if document is not None and value is not None:
                    self._raise_error(
                        (), "a second config begins here; move it to a separate file", event
                    )
                document = document if value is None else value
        return document

    def _raise_error(self, key_path: KeyPath, message: str, event: Any) -> NoReturn:
        self._errors.add_and_raise(key_path, message, _get_line(event))

    def _read_value(self, event: Any, key_path: KeyPath, as_text: bool = False) -> Any:
        initial_count = self._value_count
        self._value_count += 1
        if len(key_path) > limits.MAX_NESTING_DEPTH:
            self._raise_error(key_path[:3], _NESTING_MESSAGE, event)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._raise_error(
                    key_path, f"*{event.anchor} has no &{event.anchor} above it", event
                )
            value, size = self._anchors[event.anchor]
            self._value_count += size - 1
        elif event.tag:
            self._raise_error(key_path, "tags that start with ! are not read; remove it", event)
        elif isinstance(event, yaml.ScalarEvent):
            value = _convert_scalar(event, as_text)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._read_list(event, key_path, as_text)
        else:
            value = self._read_mapping(key_path)
        if self._value_count > limits.MAX_VALUES:
            message = f"more than the limit of {limits.MAX_VALUES:,} values, with aliases expanded"
            self._raise_error(key_path[:3], message, event)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._value_count - initial_count
        return value

    def _read_list(self, start_event: Any, key_path: KeyPath, as_text: bool) -> ListWithLines:
        items, events = ListWithLines(), []
        items.lines, items.texts = [], []
        for event in self._events:
            if isinstance(event, yaml.SequenceEndEvent):
                break
            items.append(self._read_value(event, (*key_path, len(items)), as_text))
            items.lines.append(event.start_mark.line + 1)
            items.texts.append(getattr(event, "value", None))
            events.append(event)
        if start_event.flow_style and not as_text and (split := _find_comma_number(events)):
            text = ",".join(event.value for event in split)
            self._raise_error(key_path, f"{text} is ambiguous: {_COMMA_HINT}", split[0])
        return items

    def _read_mapping(self, key_path: KeyPath) -> DictWithLines:
        mapping, merged, value_event = DictWithLines(), [], None
        mapping.lines, mapping.texts = {}, {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            name = self._read_value(event, (*key_path, "?"), as_text=True)
            if not isinstance(name, str):
                self._raise_error(key_path, "a key must be plain text; put it in quotes", event)
            if value_event and _is_comma_number(value_event, event):
                self._raise_error(
                    key_path, f"{value_event.value},{name} is ambiguous: {_COMMA_HINT}", event
                )
            value_event = next(self._events)
            value = self._read_value(value_event, (*key_path, name), as_text=name in _TEXT_KEYS)
            if name == "<<" and not getattr(event, "style", None):
                merged += value if isinstance(value, list) else [value]
                if not all(isinstance(source, DictWithLines) for source in merged):
                    self._raise_error(
                        key_path, "<< merges only mappings, as in <<: *defaults", event
                    )
            elif name in mapping:
                message = f"given twice, first on line {mapping.lines[name]}; remove or rename one"
                self._errors.add((*key_path, name), message, _get_line(event))
            else:
                mapping[name], mapping.lines[name] = value, _get_line(event)
                mapping.texts[name] = getattr(value_event, "value", None)
        for source in merged:
            for name in [name for name in source if name not in mapping]:
                mapping[name], mapping.lines[name] = source[name], source.lines[name]
                mapping.texts[name] = source.get_text(name)
        return mapping


def _get_line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _convert_scalar(event: yaml.ScalarEvent, as_text: bool) -> Any:
    text = event.value
    if not event.style and (not text or (not as_text and text in ("~", "null", "Null", "NULL"))):
        return None
    if as_text:
        return text
    number = parse_number(text)
    return _BOOLEANS.get(text.lower(), text) if number is None else number


def _is_comma_number(left: Any, right: Any) -> bool:
    """Whether two adjacent scalars look like one number that contains a comma."""
    return (
        isinstance(left, yaml.ScalarEvent)
        and isinstance(right, yaml.ScalarEvent)
        and left.value.lstrip("+-").isdigit()
        and _get_distance(left, right) == 1
        and right.value.rstrip("%").isdigit()
    )


def _get_distance(left: Any, right: Any) -> int:
    return int(right.start_mark.index - left.end_mark.index)


def _find_comma_number(events: list[Any]) -> tuple[Any, Any] | None:
    """Find a number split by its comma, as in `[0,27, 0,65]` or `[0,05]` but not `[1,2,5]`."""
    candidates = [pair for pair in pairwise(events) if _is_comma_number(*pair)]
    has_spaces = candidates and any(
        _get_distance(a, b) > 1 and _get_line(a) == _get_line(b) for a, b in pairwise(events)
    )
    return next((p for p in candidates if has_spaces or re.match("0[0-9]", p[1].value)), None)
