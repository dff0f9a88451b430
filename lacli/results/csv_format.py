"""Encodes columns as CSV, and decodes them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lacli.results.layout import is_batch_column
from lacli.results.metadata import Column
from lacli.results.result import Columns

_FIELDS_PER_CHUNK = 16_000  # bounds the memory that encoding uses
_MIN_ROWS_PER_CHUNK = 16  # amortizes the cost of slicing each column of a wide table
_BYTES_PER_CHUNK = 2**20  # bounds the temporary memory that decoding uses
_MIN_BYTES_PER_COLUMN = 512  # of a chunk, for the same reason as _MIN_ROWS_PER_CHUNK
_TEXT_ROLES, _INTEGER_ROLES = ("name", "text"), ("count", "player")
_DIGITS_BY_ROLE, _DEFAULT_DIGITS = {"parameter": 15, "batch": 9}, 12
# A spreadsheet evaluates such text as a formula, unless it has a leading apostrophe.
_NEEDS_APOSTROPHE = re.compile(r"'|\s*[-=+@]|[\t\r]")
# Some spreadsheets also split on semicolons and tabs, which the csv module does not quote.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')
_BLANK_MARKER = "+nan"  # NumPy parses it as NaN, and no escaped text starts with "+"


def _escape_text(text: str) -> str:
    text = "'" + text if _NEEDS_APOSTROPHE.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _get_role(name: str, schema: Mapping[str, Column]) -> str:
    return "batch" if is_batch_column(name) else schema[name].role


def encode_csv(columns: Columns, schema: Mapping[str, Column]) -> Iterator[bytes]:
    """Yield the file in chunks of complete lines. NaN becomes a blank field, and -0 becomes 0."""

    def get_digit_count(name: str) -> int | None:
        role = _get_role(name, schema)
        return None if role in _TEXT_ROLES else _DIGITS_BY_ROLE.get(role, _DEFAULT_DIGITS)

    yield f"{','.join(map(_escape_text, columns))}\n".encode()
    groups = [(digits, [*names]) for digits, names in groupby(columns, get_digit_count)]
    chunk_row_count = max(_FIELDS_PER_CHUNK // len(columns), _MIN_ROWS_PER_CHUNK)
    for start in range(0, len(next(iter(columns.values()))), chunk_row_count):
        rows = slice(start, start + chunk_row_count)
        parts: list[list[bytes]] = []
        for digit_count, names in groups:
            arrays = [columns[name][rows] for name in names]
            if digit_count is None:
                parts += map(_format_texts, arrays)
            else:
                parts.append(_format_numbers(np.array(arrays).T, digit_count))
        yield b"\n".join([*map(b",".join, zip(*parts, strict=True)), b""])


def _format_texts(values: NDArray[Any]) -> list[bytes]:
    texts = values.tolist()
    fields = {text: _escape_text(text).encode() for text in set(texts)}
    return [fields[text] for text in texts]


def _format_numbers(matrix: NDArray[Any], digit_count: int) -> list[bytes]:
    """Return one line per row. A single `%` operation is twice as fast as one per field."""
    row_format = b",".join([b"%%.%dg" % digit_count] * matrix.shape[1])
    lines = b"\n".join([row_format] * len(matrix)) % tuple((matrix + 0.0).ravel().tolist())
    return lines.replace(b"nan", b"").split(b"\n")


def _open_text(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def decode_header(content: bytes) -> list[str]:
    return [name.removeprefix("'") for name in next(csv.reader(_open_text(content)))]


def _mark_blank_fields(content: bytes) -> bytes:
    """`numpy.loadtxt` rejects a blank number, so each blank field becomes _BLANK_MARKER."""
    segments, marked_field = content.split(b'"'), f",{_BLANK_MARKER}".encode()
    unquoted = b'"'.join(segments[::2])
    for delimiter in b",", b",", b"\n":  # the comma twice, as consecutive matches overlap
        unquoted = unquoted.replace(b"," + delimiter, marked_field + delimiter)
    segments[::2] = unquoted.split(b'"')
    return b'"'.join(segments)


def _split_rows(content: bytes, column_count: int) -> Iterator[bytes]:
    """Yield the rows below the header in chunks. A quoted field may contain a newline."""
    file = io.BytesIO(content)

    def read_rows(min_byte_count: int) -> bytes:
        chunk = file.read(min_byte_count) + file.readline()
        while chunk.count(b'"') % 2 and (line := file.readline()):
            chunk += line
        return chunk

    read_rows(0)
    while chunk := read_rows(max(_BYTES_PER_CHUNK, _MIN_BYTES_PER_COLUMN * column_count)):
        yield chunk


def _unescape_texts(values: NDArray[Any]) -> NDArray[Any]:
    """Equal texts share one object."""
    fields = values.tolist()
    texts = {text: text.removeprefix("'") for text in set(fields)} | {_BLANK_MARKER: ""}
    return np.fromiter(map(texts.__getitem__, fields), object, len(fields))


def decode_csv(content: bytes, schema: Mapping[str, Column]) -> Columns:
    roles = {name: _get_role(name, schema) for name in decode_header(content)}
    dtype = np.dtype([("", object if role in _TEXT_ROLES else float) for role in roles.values()])
    max_row_count, row_count = content.count(b"\n"), 0
    columns = {name: np.empty(max_row_count, dtype[index]) for index, name in enumerate(roles)}
    for chunk in _split_rows(content, len(roles)):
        options: dict[str, Any] = {"delimiter": ",", "quotechar": '"', "comments": None}
        rows = np.loadtxt(_open_text(_mark_blank_fields(chunk)), dtype, ndmin=1, **options)
        for (name, role), field_name in zip(roles.items(), dtype.names or (), strict=True):
            values = _unescape_texts(rows[field_name]) if role in _TEXT_ROLES else rows[field_name]
            columns[name][row_count : row_count + len(rows)] = values
        row_count += len(rows)
    for name, role in roles.items():
        values = columns[name][:row_count]
        is_integer = role in _INTEGER_ROLES and not np.isnan(values).any()
        columns[name] = values.astype(int) if is_integer else values
    return columns
