"""Converts the rows of a source to arrays, given their layout."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from lacli.config.spreadsheet import cells as syntax
from lacli.config.spreadsheet.ambiguity import format_columns_key
from lacli.config.spreadsheet.cells import Row, parse_pair, parse_value
from lacli.config.spreadsheet.layout import Layout
from lacli.config.spreadsheet.sources import FrameSource, RowBlock, TextSource

_DECIMAL_MARKS = {"point": ".", "comma": ","}
_LABEL_DTYPE = f"U{max(map(len, syntax.SUMMARY_LABELS)) + 1}"  # enough to recognise those
_REPLACEMENTS = [  # to the syntax of numpy.loadtxt
    ("−", "-"), ("\xa0%", "%"), (" %", "%"), ("%", "e-2"),
    ("True", "1"), ("TRUE", "1"), ("true", "1"), ("False", "0"), ("FALSE", "0"), ("false", "0"),
]  # fmt: skip


class ParsedRows(NamedTuple):
    lines: NDArray[np.int64]
    values: NDArray[np.float64]  # by row and value column; a pair takes two columns
    labels: list[list[str]]  # by label column and row


def _format_labels(cells: list[Any]) -> list[str]:
    """Equal labels share one object, because a table in long format repeats each many times."""
    labels = {cell: str(cell).strip() for cell in set(cells)}
    return [*map(labels.__getitem__, cells)]


class Converter:
    def __init__(self, source: TextSource | FrameSource, layout: Layout) -> None:
        request = layout.request
        self._source, self._layout, self._request = source, layout, request
        self._has_pairs = request.expects_pairs and not request.is_long_format
        self._label_columns = layout.label_columns
        self._kept_labels = layout.pivot_columns
        if not request.is_long_format and request.row_kind != "step":
            self._kept_labels = self._label_columns
        cells = {cell for index in layout.value_columns for cell in layout.get_cells(index)}
        if request.decimal:
            self._decimal_marks = {_DECIMAL_MARKS[request.decimal]}
        else:
            self._decimal_marks = syntax.find_decimal_marks(cells)
            if not self._decimal_marks and source.separator != ";":
                self._decimal_marks = {"."} if not any("," in cell for cell in cells) else set()
        if request.row_kind == "action" and not self._has_pairs:
            self._check_for_pairs(cells)
        self._parse_cell = lru_cache(2**16)(self._parse_cell_uncached)

    def _check_for_pairs(self, cells: set[str]) -> None:
        request, first = self._request, self._layout.body[0]
        pairs = [pair for pair in map(parse_pair, cells) if pair]
        if len(pairs) < len(cells):
            return
        cell = first.get_cell(self._layout.value_columns[0])
        hint = "for a table of pairs, make this one file the value of `payoffs`"
        if None in map(parse_value, cells):
            request.raise_error(first.line, f"each cell holds two payoffs, as in {cell!r}; {hint}")
        if not request.decimal and all(request.is_in_range(x) for pair in pairs for x in pair):
            other = "set `decimal: comma`" if "," in cell else "write them as decimals"
            request.raise_error(
                first.line, f"{cell!r} could be one payoff or two; {hint}; for single ones, {other}"
            )

    def convert(self) -> ParsedRows:
        line_buffer, value_buffer = bytearray(), bytearray()  # these grow without a second copy
        labels: list[list[str]] = [[] for _ in self._kept_labels]
        for block in self._source.iterate_blocks(self._layout.body[0].line):
            records = self._convert_block(block) or self._convert_rows(block.rows)
            line_buffer += records.lines.data
            value_buffer += np.ascontiguousarray(records.values).data
            for column, block_column in zip(labels, records.labels, strict=True):
                column += block_column
        lines = np.frombuffer(line_buffer, np.int64)
        return ParsedRows(lines, np.frombuffer(value_buffer).reshape(len(lines), -1), labels)

    def _convert_block(self, block: RowBlock) -> ParsedRows | None:
        """Return None unless every row is plain, so that `_convert_rows` skips or reports it."""
        layout = self._layout
        if self._has_pairs or max(layout.value_columns) >= layout.width:
            return None
        label_columns = [index for index in self._label_columns if index < layout.width]
        if isinstance(block.data, str):
            try:
                offsets, table = self._parse_text(block.data)
            except ValueError:
                return None
            if layout.value_columns == [*range(layout.width)]:  # a view needs no copy
                values = table.view(float).reshape(len(table), -1)
            else:
                values = np.array([table[f"f{index}"] for index in layout.value_columns]).T
            labels = {index: table[f"f{index}"] for index in label_columns}
        else:
            offsets, numbers = np.arange(len(block.data)), block.data[layout.value_columns]
            if any(dtype.kind not in "biuf" for dtype in numbers.dtypes):
                return None
            values = numbers.to_numpy(float, na_value=np.nan)
            labels = {n: block.data[n].to_numpy(object, na_value="") for n in label_columns}
        if len(values) != len(offsets) or not np.isfinite(values).all():
            return None
        cells = {index: column.tolist() for index, column in labels.items()}
        if not all(map(syntax.SUMMARY_LABELS.isdisjoint, cells.values())):
            return None
        empty = [""] * len(values)
        kept = [_format_labels(cells.get(index, empty)) for index in self._kept_labels]
        return ParsedRows(block.first_line + offsets, values, kept)

    def _parse_text(self, text: str) -> tuple[NDArray[np.int64], NDArray[np.void]]:
        """Return the offsets of the non-empty lines, and their cells from numpy.loadtxt."""
        layout, separator = self._layout, self._source.separator
        replacements = [*_REPLACEMENTS]
        if "." not in self._decimal_marks:  # 1.200 must not be read as a decimal
            replacements += [(".", "?")]
            replacements += [(",", ".")] * bool(self._decimal_marks and separator != ",")
        for old, new in replacements:
            if old[0] in text and old in text:
                if self._kept_labels:
                    raise ValueError(f"replacing {old!r} could alter a label")
                text = text.replace(old, new)
        if text.isspace() or ("#" in text and re.search(r"^[ \t,;|]*#", text, re.M)):
            raise ValueError("the block is empty, or has comments")
        dtypes = dict.fromkeys(self._kept_labels, "O") | dict.fromkeys(layout.value_columns, "f8")
        dtype = np.dtype([("", dtypes.get(index, _LABEL_DTYPE)) for index in range(layout.width)])
        lines, delimiter = text.removesuffix("\n").split("\n"), separator.strip(" ") or None
        offsets = np.flatnonzero([*map(len, lines)]) if "" in lines else np.arange(len(lines))
        quote = '"' if '"' in text else None
        return offsets, np.loadtxt(lines, dtype, None, delimiter, quotechar=quote, ndmin=1)

    def _convert_rows(self, row_iterator: Iterable[Row]) -> ParsedRows:
        layout, request, rows = self._layout, self._request, [*row_iterator]
        values = []
        for row in rows:
            for label in syntax.SUMMARY_LABELS.intersection(map(row.get_cell, self._label_columns)):
                request.raise_error(
                    row.line, f"{label!r} could summarise the rows; remove or rename it"
                )
            for index in range(layout.width, len(row.cells)):
                if parse_value(row.cells[index]) is not None:
                    request.raise_error(
                        row.line, f"column {index + 1} has a value in this row only"
                    )
            parsed = [self._parse_cell(row.get_cell(index)) for index in layout.value_columns]
            if None in parsed:
                self._raise_invalid_cell(row, layout.value_columns[parsed.index(None)])
            values.append(parsed)
        labels = [[row.get_cell(index) for row in rows] for index in self._kept_labels]
        return ParsedRows(np.array([row.line for row in rows], np.int64), np.array(values), labels)

    def _parse_cell_uncached(self, cell: str) -> float | tuple[float, float] | None:
        if self._has_pairs:
            return parse_pair(cell)
        value, match = parse_value(cell), syntax.AMBIGUOUS_NUMBER.fullmatch(cell)
        if not match or match[1] in self._decimal_marks:
            return value
        grouped = parse_value(cell.replace(match[1], ""))
        if self._decimal_marks or not self._request.is_in_range(value):
            return grouped
        return None if self._request.is_in_range(grouped) else value

    def _raise_invalid_cell(self, row: Row, index: int) -> NoReturn:
        layout, cell = self._layout, row.get_cell(index)
        if not cell:
            problem = " is empty; each row needs a value for each action"
        elif self._has_pairs:
            problem = f": {cell[:40]!r} is not a pair of payoffs; give `payoffs` a file of pairs, "
            problem += "or a list with a file for each player"
        elif syntax.AMBIGUOUS_NUMBER.fullmatch(cell):
            problem = f": {cell} is ambiguous; set `decimal: point` or `decimal: comma`"
        else:
            problem = f": {cell[:40]!r} is not a number; write it with no unit or brackets"
            others = [other for other in layout.value_columns if other != index]
            if others and not self._request.is_long_format:
                problem += f". To leave the column out, set {format_columns_key(layout, others)}"
            if row == layout.body[0] and not layout.header:
                problem += ". If this row is a header, set `header: true`"
        self._request.raise_error(row.line, f"column {index + 1}{problem}")
