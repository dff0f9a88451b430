"""Reads an edge list: delimited text, a worksheet or a DataFrame with a row for each edge."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile
from typing import Any, NamedTuple

from lacli.config.graphs.attributes import (
    add_distribution,
    find_distribution_keys,
    has_decimal_comma,
    normalize_heading,
    parse_numbers,
    remove_numpy_types,
)
from lacli.config.graphs.builder import Edge, GraphBuilder, GraphError, format_node_name
from lacli.config.spreadsheet import Request
from lacli.config.spreadsheet.cells import Row
from lacli.config.spreadsheet.sources import TextSource, open_source
from lacli.config.text import parse_number

_ENDPOINT_HEADINGS = [
    [re.compile(f"{word}( ?node)?( ?id)?") for word in pair.split("/")]
    for pair in (
        *("from/to", "source/target", "source/destination", "src/dst", "src/dest"),
        *("origin/destination", "start/end", "tail/head", "node ?1/node ?2", "node ?a/node ?b"),
    )
]
_MAX_LINE_COUNT = 1_100_000  # two for each edge at its limit, with room for comments
_COMMENT_PREFIXES = ("#", "%")
# A quoted cell, or a dict, tuple or list as networkx writes it: unquoted, with spaces and commas.
_LITERAL = r'"[^"]*"|(?:^|(?<=SEP))(\{.*\}|\([^()\n]*\)|\[[^][\n]*\])(?=SEP|$)'
_SPACE_SEPARATED_ROW = re.compile(r"[^\t]+ [^\t]+|[\d.\t]+ +\d[\d.\t ]*")  # among tabbed rows
_HEADER_HINT = "start the file with a header that has the columns `from` and `to`"


class _EdgeTextSource(TextSource):
    """Unlike a table of numbers, an edge list may consist of names alone."""

    def _find_separator(self) -> str:
        """Return the separator that splits the most lines. Whitespace is the last choice."""
        lines = [line.strip() for line in self._head_lines[:200]]
        lines = [line for line in lines if not line.startswith(_COMMENT_PREFIXES)]
        lines = [re.sub(_LITERAL.replace("SEP", r"[\s,;|]"), "x", line) for line in lines]
        counts = {mark: sum(mark in line for line in lines) for mark in "\t;,|"}
        best = max(counts, key=counts.__getitem__)
        rows = dropwhile(lambda line: best not in line, lines)
        if best == "\t" and any(map(_SPACE_SEPARATED_ROW.fullmatch, rows)):
            return " "
        return best if 2 * counts[best] > sum(map(bool, lines)) else " "

    def _iterate_rows(self, text: str, first_line: int, separator: str) -> Iterator[Row]:
        if separator == " ":
            text = text.replace("\t", " ")
        if any(bracket in text for bracket in "{(["):
            pattern = re.compile(_LITERAL.replace("SEP", re.escape(separator)), re.MULTILINE)
            text = pattern.sub(_quote_literal, text)
        return super()._iterate_rows(text, first_line, separator)


def _quote_literal(match: re.Match[str]) -> str:
    return '"' + match[1].replace('"', '""') + '"' if match[1] else match[0]


class _Layout(NamedTuple):
    """The column indices of an edge list."""

    source: int
    target: int
    lengths: list[int]
    probabilities: list[int]
    header: Row | None
    first_line: int  # of the edges


def read_edge_list(content: Any, request: Request, builder: GraphBuilder) -> None:
    """`content` is a file's bytes or a DataFrame."""
    source = open_source(content, request, _EdgeTextSource)
    if source.line_count > _MAX_LINE_COUNT:
        raise GraphError(None, f"the file has more than the limit of {_MAX_LINE_COUNT:,} lines")
    head = [*_clean_rows(source.head)]
    if not head:
        raise GraphError(None, "the file has no edges")
    layout = _find_layout(head)
    blocks = source.iterate_blocks(layout.first_line)
    rows = _clean_rows(chain.from_iterable(block.rows for block in blocks))
    if not layout.header:
        rows = _check_first_row(rows)
    has_lengths = builder.parameter.has_lengths
    cells = (row.get_cell(n) for row in head for n in layout.lengths + layout.probabilities)
    decimal_mark = "," if source.separator != "," and any(map(has_decimal_comma, cells)) else "."
    edges = _parse_rows(rows, layout, has_lengths, decimal_mark)
    builder.add_edges(_merge_outcomes(edges) if has_lengths and layout.probabilities else edges)
    if layout.header:
        columns = (
            layout.source,
            layout.target,
            *(layout.lengths + layout.probabilities) * has_lengths,
        )
        headings = ", ".join(repr(layout.header.cells[column]) for column in columns[:8])
        builder.details.insert(0, f"from the columns {headings}")
    elif has_lengths and len(layout.lengths) > 1:
        builder.details.insert(0, f"{len(layout.lengths)} equally likely lengths for each edge")


def _clean_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Drop comment lines, and each row's trailing comment and trailing empty cells."""
    for row in rows:
        cells = row.cells
        if cells[0].startswith(_COMMENT_PREFIXES) and not _find_endpoint_columns(cells[1:]):
            continue
        if "#" in cells[2:]:
            del cells[cells.index("#", 2) :]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield row


def _find_endpoint_columns(cells: list[str]) -> list[int]:
    headings = [*map(normalize_heading, cells)]
    for patterns in _ENDPOINT_HEADINGS:
        matches = [[n for n, text in enumerate(headings) if p.fullmatch(text)] for p in patterns]
        if all(matches):
            return [columns[0] for columns in matches]
    return []


def _find_layout(head: list[Row]) -> _Layout:
    """A header is recognised by its headings, or by having text above columns of numbers."""
    header = next((row for row in head[:20] if _find_endpoint_columns(row.cells)), None)
    width = Counter(len(row.cells) for row in reversed(head)).most_common(1)[0][0]
    has_numbered_nodes = all(map(str.isdigit, head[-1].cells[:2]))

    def is_title(row: Row) -> bool:
        is_text = parse_number(row.cells[0]) is None
        return is_text and len(row.cells) != width and (has_numbered_nodes or len(row.cells) == 1)

    first, *rest = dropwhile(is_title, head)
    if header:
        source, target = _find_endpoint_columns(header.cells)
    else:
        source = 0 if first.cells[0] else 1  # pandas writes its index under an empty heading
        target = source + 1
        if rest and (source or _has_text_above_numbers(first, rest)):
            header = first
    if header is None:
        return _Layout(0, 1, [*range(2, width)], [], None, first.line)
    if len(header.cells) <= target:
        raise GraphError(header.line, f"this header has too few columns; {_HEADER_HINT}")
    lengths, probabilities = (
        [column for column, heading in enumerate(header.cells) if heading in keys]
        for keys in find_distribution_keys(tuple(header.cells))
    )
    others = {*range(min(source, target), len(header.cells))} - {source, target, *probabilities}
    if not lengths and len(others) == 1:
        lengths = [*others]
    return _Layout(source, target, lengths, probabilities, header, header.line + 1)


def _has_text_above_numbers(first: Row, rest: list[Row]) -> bool:
    """One named node, such as `s`, may be among numbered ones, so both endpoints must be text."""

    def is_heading(column: int) -> bool:
        cells = [row.cells[column] for row in rest if column < len(row.cells)]
        is_text = not any(map(str.isdigit, first.cells[column][:1]))
        is_text = is_text and parse_number(first.cells[column]) is None
        return is_text and bool(cells) and all(re.match(r"[-+.\d]", cell) for cell in cells)

    columns = [*filter(is_heading, range(len(first.cells)))]
    return columns[:2] == [0, 1] or any(column >= 2 for column in columns)


def _check_first_row(rows: Iterator[Row]) -> Iterator[Row]:
    """Refuse a first row of names that never recur, because it may be an unrecognised header."""
    yield (first := next(rows))
    names, is_isolated = {*first.cells[:2]}, None
    for row in rows:
        if is_isolated is not False:
            is_isolated = names.isdisjoint(row.cells[:2])
        yield row
    if is_isolated and all(parse_number(name) is None for name in names):
        problem = f"{first.cells[0]!r} and {first.cells[1]!r} may be headings or nodes"
        raise GraphError(first.line, f"{problem}; {_HEADER_HINT}")


def _parse_rows(
    rows: Iterable[Row], layout: _Layout, has_lengths: bool, decimal_mark: str
) -> Iterator[Edge]:
    width = len(layout.header.cells) if layout.header else 2 + len(layout.lengths)
    # Under a header, the trailing cells of a row may be empty.
    min_width = max(layout.source, layout.target) + 1 if layout.header else width
    for line, cells in rows:
        if not min_width <= len(cells) <= width:
            expected = f"the header has {width}" if layout.header else f"an edge needs {width}"
            raise GraphError(line, f"this row has {len(cells)} values, but {expected}")
        names = format_node_name(cells[layout.source]), format_node_name(cells[layout.target])
        if not has_lengths:
            yield Edge(line, *names)
        elif cells[-1].startswith("{"):
            yield add_distribution(Edge(line, *names), _parse_attributes(cells[-1], line))
        else:
            cells += [""] * (width - len(cells))
            lengths, probabilities = (
                parse_numbers([cells[column] for column in columns], line, decimal_mark)
                for columns in (layout.lengths, layout.probabilities)
            )
            yield Edge(line, *names, lengths, probabilities)


def _parse_attributes(text: str, line: int) -> dict[Any, Any]:
    """Parse the dict that `networkx.write_edgelist` writes after the endpoints."""
    try:
        return dict(ast.literal_eval(remove_numpy_types(text)))
    except SyntaxError, ValueError, TypeError, RecursionError, MemoryError:
        raise GraphError(line, f"expected a dict of attributes, not {text!r:.60}") from None


def _merge_outcomes(edges: Iterable[Edge]) -> Iterator[Edge]:
    """Join the rows of a long table, which has a row for each length and its probability."""
    merged: dict[tuple[str, str], tuple[int | None, list[float], list[float]]] = {}
    for edge in edges:
        entry = merged.setdefault((edge.source, edge.target), (edge.position, [], []))
        entry[1].extend(edge.lengths)
        entry[2].extend(edge.probabilities)
    for endpoints, (position, lengths, probabilities) in merged.items():
        yield Edge(position, *endpoints, lengths, probabilities)
