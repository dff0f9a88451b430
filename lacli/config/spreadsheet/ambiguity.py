"""Checks for a layout that has a second plausible reading. They raise, and never select one."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise, permutations

from lacli.config.spreadsheet import cells as syntax
from lacli.config.spreadsheet.cells import is_counter, parse_value
from lacli.config.spreadsheet.layout import Layout

LONG_ROW_COUNT = 20  # more rows than this are not sorted, or all 0 or 1, by chance
_MIN_COUNTER_ROW_COUNT = 5
_TIME_WORD = re.compile(
    r"(?<![a-z])(?:[a-z]*time|timestamp|date|step|round|trial|epoch|iter|iteration|tick|period"
    r"|elapsed|sec|second|minute|hour|day|week|month|year|t)s?(?![a-z])",
    re.I,
)
_TEACHER_NAME = re.compile(r"teacher[\W_]*\w+", re.I)
_ACTION_NAME = re.compile(r"(?:action|arm)(?:[\W_]*\d+|[\W_]+\w+)", re.I)
_STATISTIC_HEADING = re.compile(
    r"(?:mean|average|avg)(?:[\W_]reward|[\W_]penalty)?|reward|penalty|prob(?:ability)?"
    r"|sd|se|sem|sigma|var(?:iance)?|std|(?:std?|standard)[\W_]*(?:dev|err).*",
    re.I,
)


def check_layout(layout: Layout) -> None:
    _check_long_format(layout)
    for index in layout.label_columns:
        if _could_be_values(layout, index):
            _raise_ambiguous_column(layout, index, "is headed as labels, but could be values")
    for index in layout.value_columns if len(layout.value_columns) > 1 else ():
        if _could_be_labels(layout, index):
            problem = "could be values, or row numbers, times or totals"
            _raise_ambiguous_column(layout, index, problem)
    if layout.request.row_kind == "teacher":
        _check_rows_are_teachers(layout)


def format_columns_key(layout: Layout, indices: list[int]) -> str:
    """Return the `columns` key that selects `indices`, by heading where they are plain text."""
    keys = [layout.get_heading(index) for index in indices]
    if not all(re.fullmatch(r"\w[\w .-]*", key) for key in keys) or len({*keys}) < len(keys):
        keys = [str(index + 1) for index in indices]
    return f"`columns: [{', '.join(keys if len(keys) <= 20 else [*keys[:3], '...'])}]`"


def _raise_ambiguous_column(layout: Layout, index: int, problem: str) -> None:
    others = [other for other in layout.value_columns if other != index]
    layout.raise_error(
        f"{layout.describe_column(index)} {problem}; set {format_columns_key(layout, others)} to "
        f"leave it out, or {format_columns_key(layout, sorted([*others, index]))} to read it"
    )


def _parse_column(layout: Layout, index: int) -> list[float]:
    """Return an empty list unless every cell is a number."""
    values = [value for value in map(parse_value, layout.get_cells(index)) if value is not None]
    return values if len(values) == len(layout.body) else []


def _is_sorted(values: list[float]) -> bool:
    return len(values) > 1 and values[0] < values[-1] and values == sorted(values)


def _is_binary(layout: Layout) -> bool:
    cells = (cell for index in layout.value_columns for cell in layout.get_cells(index))
    return all(parse_value(cell) in (0, 1) for cell in cells)


def _could_be_values(layout: Layout, index: int) -> bool:
    """An action may be named `step`, and a header may lack its first heading."""
    values, cells = _parse_column(layout, index), layout.get_cells(index)
    if not values or not all(map(layout.request.is_in_range, values)) or is_counter(cells):
        return False
    if layout.request.row_kind == "step" and _is_sorted(values):
        return False
    is_game = layout.request.row_kind == "action"
    if index == layout.used_columns[0] and (layout.has_index or is_game):
        return False  # an index, or a game's actions, may be any numbers
    return not all(map(str.isdigit, cells)) or {*values} <= {0, 1}


def _could_be_labels(layout: Layout, index: int) -> bool:
    request, heading = layout.request, layout.get_heading(index)
    values, cells = _parse_column(layout, index), layout.get_cells(index)
    other_count = len(layout.value_columns) - 1

    def iterate_other_headings() -> Iterator[str]:  # a list for each column takes quadratic time
        return (layout.get_heading(other) for other in layout.value_columns if other != index)

    is_first, are_integers = index == layout.value_columns[0], all(map(str.isdigit, cells))
    if not values or _ACTION_NAME.fullmatch(heading):
        return False
    if index == layout.value_columns[-1] and heading in syntax.SUMMARY_LABELS and other_count > 1:
        return True
    if syntax.IDENTIFIER_HEADING.fullmatch(heading) and (
        _is_sorted(values) or (are_integers and max(values) > 1)
    ):
        return True
    has_numbered_actions = is_first and other_count > 1 and is_counter([*iterate_other_headings()])
    if has_numbered_actions and are_integers and not heading.isdigit():
        return True
    if request.row_kind == "row" and other_count == 1:  # such as the points (x, y) of a curve
        return False
    if are_integers and is_counter(cells) and cells != ["0"]:
        is_leading = index == layout.used_columns[0] or (is_first and len(cells) > 2)
        if len(cells) >= _MIN_COUNTER_ROW_COUNT or not request.is_in_range(values[-1]):
            return True
        if is_leading and other_count > 1 and not _is_binary(layout):
            return True
    if request.row_kind != "step" or not _is_sorted(values):
        return False
    has_constant_step = len({later - earlier for earlier, later in pairwise(values)}) == 1
    if are_integers and has_constant_step and len(values) > LONG_ROW_COUNT:
        return True
    rarely_repeats = 2 * len({*values}) > len(values) + 1
    word = _TIME_WORD.search(heading)
    if word and not any(word[0] in other for other in iterate_other_headings()):
        return rarely_repeats or word.end() == len(heading)
    return index == layout.used_columns[0] and rarely_repeats and len(values) > LONG_ROW_COUNT


def _is_grid(layout: Layout, outer_index: int, inner_index: int) -> bool:
    """Whether two columns hold nearly every combination of their labels, once each."""
    outer, inner = layout.get_cells(outer_index), layout.get_cells(inner_index)
    outer_count, inner_count, row_count = len({*outer}), len({*inner}), len(outer)
    if min(outer_count, inner_count) < 2 or row_count <= 0.8 * outer_count * inner_count:
        return False
    if outer_index in layout.value_columns and len([*groupby(outer)]) > outer_count:
        return False  # two columns of values can form a small grid by chance, but not in order
    is_time = syntax.TIME_HEADING.fullmatch(layout.get_heading(inner_index))
    if is_time or any(re.match(r"\d+[-.:/]\d", cell) for cell in inner):
        return False  # values, dates and clock times do not name actions
    return len({*zip(outer, inner, strict=True)}) == row_count


def _check_long_format(layout: Layout) -> None:
    columns, labels = layout.used_columns[:8], layout.label_columns
    candidates: list[tuple[int, ...]] = []
    if len(columns) > 2:
        key_columns = labels[:8] if _is_binary(layout) else columns
        pairs = sorted(permutations(key_columns, 2), key=lambda pair: pair[0] not in labels)
        candidates += (pair for pair in pairs if _is_grid(layout, *pair))
    for index in labels if layout.request.row_kind == "step" else ():
        heading, cells = layout.get_heading(index), layout.get_cells(index)
        if syntax.STEP_HEADING.fullmatch(heading) and len({*cells}) < len(cells):
            candidates.append((index,))
        elif syntax.ACTION_HEADING.fullmatch(heading) and index != columns[0]:
            candidates.append(())
    if not candidates:
        return
    indices = [*candidates[0]]
    if len(indices) == 2:
        indices += [index for index in layout.value_columns if index not in indices]
    names = [f": {layout.get_heading(index) or index + 1}" for index in indices]
    step, action, reward, *_ = *names, "", "", ""
    layout.raise_error(
        "this could be a table in long format, with one value in each row. To pivot it, set "
        f"`step_column{step}`, `action_column{action}` and `reward_column{reward}`; otherwise "
        "set `columns`"
    )


def _check_rows_are_teachers(layout: Layout) -> None:
    headings = [layout.get_heading(index) for index in layout.value_columns]
    label_headings = [layout.get_heading(index) for index in layout.label_columns]
    labels = [layout.get_cells(index) for index in layout.label_columns]
    if any(map(syntax.TEACHER_HEADING.fullmatch, label_headings)) or any(
        all(map(_TEACHER_NAME.fullmatch, cells)) for cells in labels
    ):
        if len(headings) == 1:
            layout.raise_error("each teacher has one value; give each action a column")
        return
    hint = f"If the rows are teachers, set {format_columns_key(layout, layout.value_columns)}"
    are_actions = all(name[:1].isdigit() or _ACTION_NAME.fullmatch(name) for name in headings)
    if len(headings) > 1 and not are_actions:
        evidence = [
            *filter(_STATISTIC_HEADING.fullmatch, headings),
            *filter(_TEACHER_NAME.fullmatch, headings),
            *filter(syntax.ACTION_HEADING.fullmatch, label_headings),
            *(cells[0] for cells in labels if all(map(_ACTION_NAME.fullmatch, cells))),
        ]
        if evidence:
            layout.raise_error(
                f"{evidence[0][:40]!r} suggests a row for each action, but with several columns a "
                f"row is a teacher. Set `columns` to the column of means, or transpose it. {hint}"
            )
    evidence = [
        f"a column headed {heading!r}"
        for heading in label_headings
        if syntax.TIME_HEADING.fullmatch(heading) or syntax.STEP_HEADING.fullmatch(heading)
    ]
    if len(layout.body) > LONG_ROW_COUNT and _is_binary(layout):
        evidence.append(f"over {LONG_ROW_COUNT} rows of zeros and ones")
    if evidence and len(layout.body) > 1:
        layout.raise_error(
            f"with {evidence[0]}, this could be a log of responses, not a table of means. "
            f"To replay it, set `kind: trace` and `file`. {hint}"
        )
