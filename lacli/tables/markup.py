"""Formats a table as plain text, Markdown or HTML."""

import re
import unicodedata
from collections.abc import Callable, Sequence
lazy import html

from lacli.tables.grid import Entry, Grid, format_label
lazy from lacli.tables.latex_math import FormulaError, translate_formula

_TERMINAL_WIDTH = 120
_COLUMN_SEPARATOR = "  "
_SUBSCRIPT = re.compile(r"_\{?(?:\\(?:mathrm|mathit|text)\{)?([^\W_]+|[\w-]+(?=\}))\}*")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*|~$&]|\](?=[(\[:])|<(?! )|(?<![^\W_])_|_(?![^\W_])")


def format_text(grid: Grid) -> str:
    def fits_terminal(part: Grid) -> bool:
        return max(map(len, _format_lines(part))) <= _TERMINAL_WIDTH

    parts = grid.split(fits_terminal) if grid.has_shared_headings else [grid]
    body = "\n\n".join("\n".join(_format_lines(part)) for part in parts)
    notes = [note.text for note in grid.format_notes("*")]
    return "\n".join(filter(None, [grid.title, body, *notes]))


def _get_display_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies."""
    if text.isascii():
        return len(text)
    wide_count = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    combining_count = sum(unicodedata.combining(character) > 0 for character in text)
    return len(text) + wide_count - combining_count


def _join_padded(cells: Sequence[str], widths: Sequence[int]) -> str:
    pairs = zip(cells, widths, strict=True)
    padded = (cell + " " * (width - _get_display_width(cell)) for cell, width in pairs)
    return _COLUMN_SEPARATOR.join(padded).rstrip()


def _format_lines(grid: Grid) -> list[str]:
    rows = [[column.heading.text for column in grid.columns]]
    rows += [
        [(entry.text or "-") + " *" * entry.is_winner for entry in row] for row in grid.list_rows()
    ]
    widths = [max(map(_get_display_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    if grid.has_shared_headings:
        start = len(grid.stub)
        headings, spans = [""] * start, widths[:start]
        for group in grid.groups:
            stop, heading = start + len(group.columns), (group.heading or Entry()).text
            heading_width = _get_display_width(heading)
            span = sum(widths[start:stop]) + len(_COLUMN_SEPARATOR) * (stop - start - 1)
            widths[stop - 1] += max(heading_width - span, 0)
            headings.append(f"{heading} {'-' * (span - heading_width - 1)}".rstrip())
            spans.append(max(span, heading_width))
            start = stop
        lines.append(_join_padded(headings, spans))
    return lines + [_join_padded(row, widths) for row in rows]


def _format_web_formula(formula: str) -> str:
    # GitHub does not render a formula that is adjacent to a letter, as a scheme's subscript is.
    if subscript := _SUBSCRIPT.fullmatch(formula):
        return f"<sub>{subscript[1]}</sub>"
    latex = translate_formula(formula)
    return html.escape(latex.replace(r"\|", r"\Vert ").replace("|", r"\vert "))


def _format_web_entry(entry: Entry, escape: Callable[[str], str]) -> str:
    """A label with a formula that cannot be translated is written as plain text."""
    try:
        return format_label(entry, escape, _format_web_formula)
    except FormulaError:
        return escape(entry.label or "")


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", re.sub(r"\s+", " ", text))


def format_markdown_rows(rows: Sequence[Sequence[Entry]]) -> str:
    """Format `rows` as a Markdown table. The first row holds the headings."""

    def format_cell(entry: Entry) -> str:
        text = _format_web_entry(entry, escape_markdown)
        return f"**{text}**" if entry.is_winner else text

    cells = [[*map(format_cell, row)] for row in rows]
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def format_markdown(grid: Grid) -> str:
    headings = [column.heading for column in grid.stub]
    for columns, group_heading in grid.groups:
        for column in columns:
            heading = column.heading
            if group_heading:  # Markdown has no heading that spans columns
                suffix = heading.text.replace("$", r"\$")
                label = group_heading.label and f"{group_heading.label}: {suffix}"
                heading = Entry(f"{group_heading.text}: {heading.text}", label=label)
            headings.append(heading)
    notes = " ".join(_format_web_entry(n, escape_markdown) for n in grid.format_notes("Bold"))
    title = f"**{escape_markdown(grid.title.strip())}**"
    body = format_markdown_rows([headings, *grid.list_rows()])
    return "\n\n".join(filter(None, [title, body, notes]))


def _escape_html(text: str) -> str:
    # The span stops a notebook from parsing $ as the start of a formula.
    return html.escape(text).replace("$", "<span>$</span>")


def format_html(grid: Grid) -> str:
    def format_cell(entry: Entry, tag: str, span: int = 1) -> str:
        text = _format_web_entry(entry, _escape_html)
        attributes = f' colspan="{span}" style="text-align: center"' * (span > 1)
        return f"<{tag}{attributes}>{f'<b>{text}</b>' if entry.is_winner else text}</{tag}>"

    def join_rows(rows: list[list[str]]) -> str:
        return "\n".join(f"<tr>{''.join(row)}</tr>" for row in rows)

    head = [[format_cell(column.heading, "th") for column in grid.columns]]
    if grid.has_shared_headings:
        groups = [format_cell(g.heading or Entry(), "th", len(g.columns)) for g in grid.groups]
        head.insert(0, [format_cell(Entry(), "th", len(grid.stub)), *groups])
    body = [[format_cell(entry, "td") for entry in row] for row in grid.list_rows()]
    notes = " ".join(_format_web_entry(note, _escape_html) for note in grid.format_notes("Bold"))
    return (
        f"<table>\n<caption>{_escape_html(grid.title)}</caption>\n"
        f"<thead>\n{join_rows(head)}\n</thead>\n<tbody>\n{join_rows(body)}\n</tbody>\n</table>\n"
        f"<p>{notes}</p>"
    )
