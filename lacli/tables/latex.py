"""Formats a table as LaTeX for booktabs, split into parts if it exceeds the width limit."""

import logging
import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from lacli.config.typesetting import POINTS_PER_INCH, WIDTHS_INCHES
from lacli.tables import latex_text
from lacli.tables.grid import ColumnGroup, Entry, Grid, GridColumn, RoundedInterval, format_label
from lacli.tables.latex_math import PACKAGE_COMMANDS, FormulaError, translate_formula

log = logging.getLogger("lacli")

_COLUMN_PADDING_POINTS = 4  # on each side
# Times at \footnotesize. Other capitals are 5.6 points wide, and all other characters 4.
_CHARACTER_WIDTH_POINTS = {
    character: width
    for group, width in {" .,:;ijlt": 2.2, "Ifr()": 2.7, "aces": 3.6, "-%=>mwMW": 6.6}.items()
    for character in group
}


def format_latex(grid: Grid, max_width_inches: float, floating: bool) -> str:
    """Format `grid` as a tabular or, if `floating`, as a float with a caption."""
    warnings: set[str] = set()
    grid = _mark_symmetric_columns(_escape_invalid_formulas(grid, warnings))
    parts = grid.split(lambda part: _estimate_table_inches(part) <= max_width_inches)
    width_inches = max(map(_estimate_table_inches, parts))
    environment = "table" if width_inches <= WIDTHS_INCHES["column"] else "table*"
    title = latex_text.escape_latex(grid.title)
    notes = " ".join(map(_format_entry, grid.format_notes("Bold")))
    # The parts of a split table get the same width, unless most of it would be padding.
    line_width = WIDTHS_INCHES["column" if environment == "table" else "page"]
    is_stretched = len(parts) > 1 and width_inches > 0.7 * line_width
    body = "\n\\par\\medskip\n".join(_format_tabular(part, is_stretched) for part in parts)
    font_size = rf"\footnotesize\setlength{{\tabcolsep}}{{{_COLUMN_PADDING_POINTS}pt}}"
    preamble_comment = f"% Needs {_format_preamble(title + body + notes)}"
    if floating:
        lines = [
            rf"\begin{{{environment}}}[t]",
            preamble_comment,
            rf"\caption{{{title}}}",
            rf"\centering{font_size}",
            body,
            rf"\par\smallskip {notes}\par",
            rf"\end{{{environment}}}",
        ]
    else:
        lines = [
            f"% {title}",
            f"% About {width_inches:.1f} inches wide, for a {environment} environment.",
            preamble_comment,
            rf"\begingroup{font_size}",
            body,
            r"\endgroup",
            f"% {notes}",
        ]
    if width_inches > max_width_inches:
        warnings.add(
            f"{grid.title}: the table needs about {width_inches:.1f} inches, and `width` is "
            f"{max_width_inches:.3g}; select fewer measures"
        )
    if non_ascii := sorted(set(re.findall(r"[^\x00-\x7f]", "".join(lines)))):
        warnings.add(
            f"pdfLaTeX has no font for {' '.join(non_ascii[:8])}; use XeLaTeX or LuaLaTeX with a "
            "font that has them, or give a `label` in Latin letters"
        )
    for warning in sorted(warnings):
        log.warning(warning)
    return "\n".join(lines)


def _format_preamble(latex: str) -> str:
    """Return the \\usepackage commands that `latex` requires."""
    commands = set(re.findall(r"\\([a-zA-Z]+|.)", latex))
    packages = [name for name, defined in PACKAGE_COMMANDS.items() if commands & defined]
    font_encoding = r"\usepackage[T1]{fontenc}" if commands & latex_text.T1_COMMANDS else ""
    return rf"\usepackage{{{','.join(['booktabs', *packages])}}}{font_encoding}"


def _escape_invalid_formulas(grid: Grid, warnings: set[str]) -> Grid:
    """Replace each label that cannot be translated with its literal text, and add a warning."""

    def escape_entry(entry: Entry) -> Entry:
        try:
            _format_entry(entry)
        except FormulaError as error:
            warnings.add(f"the label {entry.label!r} is written as plain text: {error}")
            return entry._replace(text=entry.label or "", label=None)
        return entry

    def escape_column(column: GridColumn) -> GridColumn:
        return column._replace(entries=[*map(escape_entry, column.entries)])

    groups = [
        ColumnGroup([*map(escape_column, columns)], heading and escape_entry(heading))
        for columns, heading in grid.groups
    ]
    stub, notes = [*map(escape_column, grid.stub)], [*map(escape_entry, grid.notes)]
    return grid._replace(stub=stub, groups=groups, notes=notes)


def _has_symmetric_intervals(column: GridColumn) -> bool:
    """Whether each interval's two margins agree within 5% or one digit, so that ± can be used."""

    def is_symmetric(interval: RoundedInterval) -> bool:
        below, above = (int(margin.replace(".", "")) for margin in (interval.below, interval.above))
        return abs(below - above) <= max(1, above // 20)

    return all(is_symmetric(entry.interval) for entry in column.entries if entry.interval)


def _mark_symmetric_columns(grid: Grid) -> Grid:
    """Set `is_symmetric`, with one value for all columns that have the same heading."""
    asymmetric = {column.heading for column in grid.columns if not _has_symmetric_intervals(column)}
    groups = [
        ColumnGroup(
            [c._replace(is_symmetric=c.heading not in asymmetric) for c in columns], heading
        )
        for columns, heading in grid.groups
    ]
    return grid._replace(groups=groups)


def _format_entry(entry: Entry) -> str:
    return format_label(entry, latex_text.escape_latex, translate_formula)


def _format_minus_sign(number: str) -> str:
    return number.replace("-", "$-$", 1) if number.startswith("-") else number


def _format_cells(column: GridColumn) -> Iterator[str]:
    for entry in column.entries:
        if (interval := entry.interval) is None:
            value, suffix = _format_entry(entry), ""
            if column.is_number:
                value = _format_minus_sign(value) or "--"
        else:
            value = _format_minus_sign(interval.mean)
            if column.is_symmetric:
                suffix = rf"\,$\pm$\,{max(interval.below, interval.above, key=float)}"
            else:  # half the width of an interval in brackets
                suffix = f"$^{{+{interval.above}}}_{{-{interval.below}}}$"
            suffix += latex_text.escape_latex(entry.suffix)
        yield (rf"\textbf{{{value}}}" if entry.is_winner else value) + suffix


def _estimate_text_points(text: str) -> float:
    return sum(_CHARACTER_WIDTH_POINTS.get(c, 5.6 if c.isupper() else 4.0) for c in text)


def _estimate_label_points(entry: Entry) -> float:
    visible = re.sub(r"\\(?:math|text)[a-z]*|[${}_^]|(?<=\\.)[a-z]+", "", entry.label or "")
    return _estimate_text_points(visible or entry.text)


def _estimate_entries_points(column: GridColumn) -> float:
    return _estimate_max_points(tuple(column.entries), column.is_symmetric)


@lru_cache(maxsize=32)  # splitting a table measures each column many times
def _estimate_max_points(entries: tuple[Entry, ...], is_symmetric: bool) -> float:
    def estimate_entry_points(entry: Entry) -> float:
        if (interval := entry.interval) is None:
            return _estimate_label_points(entry)
        margin = max(map(_estimate_text_points, (interval.below, interval.above)))
        margin_points = margin + 9.5 if is_symmetric else 0.95 * margin + 6.5
        return _estimate_text_points(interval.mean + entry.suffix) + margin_points

    return max(map(estimate_entry_points, entries))


def _wrap_heading(column: GridColumn) -> list[str]:
    line_length = max(int(_estimate_entries_points(column) / 3.5) + 3, 12)
    return textwrap.wrap(column.heading.text, line_length, break_long_words=False)


def _estimate_column_points(column: GridColumn) -> float:
    widths = _estimate_entries_points(column), *map(_estimate_text_points, _wrap_heading(column))
    return max(widths) + 2 * _COLUMN_PADDING_POINTS


def _estimate_table_inches(grid: Grid) -> float:
    points = sum(map(_estimate_column_points, grid.stub))
    for columns, heading in grid.groups:
        heading_points = _estimate_label_points(heading or Entry()) + 2 * _COLUMN_PADDING_POINTS
        points += max(sum(map(_estimate_column_points, columns)), heading_points)
    return points / POINTS_PER_INCH


def _get_alignment(column: GridColumn) -> str:
    return "r" if column.is_number else "l"


def _format_heading(column: GridColumn) -> str:
    lines = [*map(latex_text.escape_latex, _wrap_heading(column))]
    if len(lines) < 2:
        return "".join(lines)
    upper_lines = r"\\".join(rf"\strut {line}" for line in lines[:-1])
    last_line = rf"\smash{{{lines[-1]}}}\vphantom{{X}}"
    return rf"\shortstack[{_get_alignment(column)}]{{{upper_lines}\\{last_line}}}"


def _format_row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _format_group_headings(grid: Grid) -> list[str]:
    cells, rules, column_count = [""] * len(grid.stub), "", len(grid.stub)
    for columns, heading in grid.groups:
        cells.append(rf"\multicolumn{{{len(columns)}}}{{c}}{{{_format_entry(heading or Entry())}}}")
        rules += rf"\cmidrule(lr){{{column_count + 1}-{column_count + len(columns)}}}"
        column_count += len(columns)
    return [_format_row(cells), rules]


def _format_tabular(grid: Grid, is_stretched: bool) -> str:
    alignments = "".join(map(_get_alignment, grid.columns))
    environment, arguments = "tabular", f"{{{alignments}}}"
    if is_stretched:
        environment = "tabular*"
        arguments = rf"{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{alignments}}}"
    lines = [rf"\begin{{{environment}}}{arguments}", r"\toprule"]
    if grid.has_shared_headings:
        lines += _format_group_headings(grid)
    lines += [_format_row([*map(_format_heading, grid.columns)]), r"\midrule"]
    # Consecutive rows with the same first cell form a block, which shows that cell once.
    rows = zip(*map(_format_cells, grid.columns), strict=True)
    blocks = [list(block) for _, block in groupby(rows, lambda row: row[0])]
    for block_index, block in enumerate(blocks):
        if block_index and max(len(block), len(blocks[block_index - 1])) > 1:
            lines.append(r"\midrule")
        for row_index, cells in enumerate(block):
            spacing = "[2.5pt]" if row_index < len(block) - 1 or len(block) == 1 else ""
            lines.append(_format_row(["" if row_index else cells[0], *cells[1:]]) + spacing)
    return "\n".join([*lines, r"\bottomrule", rf"\end{{{environment}}}"])
