"""File formats. Each gives its first rows as text, and all of its rows in blocks."""

import csv
import gzip
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
lazy import chardet
lazy import pandas

from lacli.config import limits
from lacli.config.spreadsheet.cells import (
    Row,
    is_label_heading,
    is_missing,
    parse_pair,
    parse_value,
)
from lacli.config.spreadsheet.request import Request
from lacli.errors import InputError

HEAD_ROW_COUNT = 1000  # the layout is determined from at most this many rows
_HEAD_CHARACTERS = 2**20
_BLOCK_CHARACTERS = 2**20
_BLOCK_CELL_COUNT, _MIN_BLOCK_ROW_COUNT = 2**18, 32  # of a DataFrame
_SAMPLE_CHARACTERS, _SAMPLE_LINE_CHARACTERS = 2**15, 2**13  # for finding the separator
_MAX_CELL_LINE_COUNT = 20
_XLSX_MARKUP_FACTOR = 8  # the size of a sheet's XML, relative to the same table as CSV
_LEGACY_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
_ENCODINGS = [*_LEGACY_ENCODINGS, "cp1250", "cp1251"]
_NUMBER_BYTES = b"0123456789.,;\t\r\n"  # these carry no information on the encoding
_NOTE = re.compile(r"```\w*|[^\W\d]+: .*|(.*?\b[^\W\d]{2,}\b){3}.*", re.S)
_BRACKETED_PAIR = re.compile(r'"[^"]*"|([(\[][-+\d.% ]+[,; ][-+\d.% ]+[)\]])')


class RowBlock(NamedTuple):
    """Consecutive rows, which `data` holds as text or as a DataFrame."""

    first_line: int
    data: Any
    rows: Iterator[Row]  # lazy, because most blocks are converted from `data`


def _count_bytes(content: bytes, byte: bytes) -> int:
    """Return `content.count(byte)`, several times faster."""
    chunks = np.array_split(np.frombuffer(content, np.uint8), len(content) // 2**20 + 1)
    return sum(int(np.count_nonzero(chunk == ord(byte))) for chunk in chunks)


def _get_byte_limit(request: Request) -> int:
    return limits.MAX_TRACE_BYTES if request.row_kind == "step" else limits.MAX_FILE_BYTES


def _check_size(byte_count: int, request: Request) -> None:
    if byte_count > (limit := _get_byte_limit(request)):
        request.raise_error(None, f"larger than the limit of {limit // 2**20:,} MB")


def read_content(path: Path, request: Request) -> bytes:
    try:
        _check_size(path.stat().st_size, request)
        with path.open("rb") as file:
            content = file.read(_get_byte_limit(request) + 1)
    except (OSError, ValueError) as error:
        request.raise_error(None, f"cannot read it: {getattr(error, 'strerror', error)}")
    _check_size(len(content), request)
    return content


def open_source(
    content: Any, request: Request, text_class: type[TextSource] | None = None
) -> TextSource | FrameSource:
    """Select the format of `content`, a file's bytes or a DataFrame, by its signature."""
    if not isinstance(content, bytes):
        return FrameSource(content, has_header=True)
    try:
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_get_byte_limit(request) + 1)
            _check_size(len(content), request)
        if content.startswith(b"\x93NUMPY"):
            frame = pandas.DataFrame(np.load(io.BytesIO(content)), copy=False)
            return FrameSource(frame, has_header=False)
        if content.startswith(b"PK\x03\x04"):
            return FrameSource(_read_worksheet(content, request), has_header=None)
    except InputError:
        raise
    except Exception as error:  # the decoders raise many unrelated types for a damaged file
        request.raise_error(None, f"cannot read it ({error!s:.200}); save it as CSV or .xlsx")
    return (text_class or TextSource)(content, request)


def _detect_encoding(content: bytes, request: Request) -> str:
    encodings = _ENCODINGS if request.legacy_actions is None else _LEGACY_ENCODINGS
    sample = content[:_HEAD_CHARACTERS].translate(None, _NUMBER_BYTES)
    return chardet.detect(sample, include_encodings=encodings)["encoding"] or "utf-8"


def _has_numbers(sheet: Any) -> bool:
    return any(parse_value(str(value)) is not None for value in sheet.to_numpy().flat)


def _read_worksheet(content: bytes, request: Request) -> Any:
    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    _check_size(sum(member.file_size for member in members) // _XLSX_MARKUP_FACTOR, request)
    options: dict[str, Any] = {"header": None, "dtype": object, "keep_default_na": False}
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles that it ignores
        sheets = pandas.read_excel(io.BytesIO(content), None, engine="openpyxl", **options)
    names = [name for name, sheet in sheets.items() if _has_numbers(sheet)] or [*sheets][:1]
    selected = [name for name in names if request.sheet in (None, name, parse_value(name) or name)]
    if len(selected) != 1:
        request.raise_error(None, f"set `sheet` to one of the sheets: {', '.join(names)}")
    return sheets[selected[0]]


def _make_row(line: int, cells: Iterable[str], separator: str = ",") -> Row | None:
    """Return None for an empty row, a comment or a note."""
    row = Row(line, [cell.strip() for cell in cells])
    filled = [cell for cell in row.cells if cell]
    if not filled:
        return None
    first = filled[0]
    if first.startswith("#") and not is_missing(first):
        # `#` may be a heading, and `#1` the label of a row of values.
        is_row = first == "#" or any(parse_value(cell) is not None for cell in filled[1:])
        return row if is_row and len(filled) > 1 and separator != " " else None
    if separator == " " and first.endswith(":") and parse_value(filled[-1]) is None:
        return None
    return None if len(filled) == 1 and _NOTE.fullmatch(first[:60]) else row


def _truncate_line(line: str) -> str:
    """Stop a long header from filling the sample. The result does not end inside quotes."""
    if len(line) <= _SAMPLE_LINE_CHARACTERS:
        return line
    line = line[:_SAMPLE_LINE_CHARACTERS]
    return line.rpartition('"')[0] if line.count('"') % 2 else line


class FrameSource:
    """A DataFrame, an array or a worksheet. Line 1 is the header, if `has_header`."""

    separator = ""

    def __init__(self, frame: Any, has_header: bool | None) -> None:
        self.has_header = has_header
        self.has_index = bool(frame.index.name) or frame.index.dtype.kind != "i"
        self.head: list[Row] = []
        if has_header:
            headings = [str(heading).strip() for heading in frame.columns]
            if self.has_index:
                name = str(frame.index.name)
                frame = frame.set_axis(range(1, len(headings) + 1), axis=1)
                frame.insert(0, 0, [str(label) for label in frame.index])
                headings.insert(0, name if is_label_heading(name) else "index")
            self.head.append(Row(1, headings))
        self._frame = frame.set_axis(range(frame.shape[1]), axis=1)
        self._first_line = 1 + len(self.head)
        self.line_count = len(frame) + len(self.head)
        self._block_row_count = max(
            _BLOCK_CELL_COUNT // (frame.shape[1] or 1), _MIN_BLOCK_ROW_COUNT
        )
        rows = self._iterate_rows(self._frame, self._first_line)
        self.head += islice(rows, min(HEAD_ROW_COUNT, self._block_row_count))

    def _iterate_rows(self, frame: Any, first_line: int) -> Iterator[Row]:
        for line, record in enumerate(frame.itertuples(False, None), first_line):
            cells = ["" if pandas.isna(value) is True else str(value) for value in record]
            if self.has_header is not None:  # only a worksheet has rows that are not data
                yield Row(line, cells)
            elif row := _make_row(line, cells):
                yield row

    def iterate_blocks(self, first_line: int) -> Iterator[RowBlock]:
        row_count = self._block_row_count
        for start in range(first_line - self._first_line, len(self._frame), row_count):
            frame, line = self._frame.iloc[start : start + row_count], start + self._first_line
            yield RowBlock(line, frame, self._iterate_rows(frame, line))


class TextSource:
    """Delimited text."""

    has_header, has_index = None, False

    def __init__(self, content: bytes, request: Request) -> None:
        self._content, self._request = content, request
        self._encoding = "ascii" if content.isascii() else _detect_encoding(content, request)
        text = self._read_block(self._open(), _HEAD_CHARACTERS)
        if "\0" in text:
            request.raise_error(None, "this is not a text file; save it as CSV or .xlsx")
        if text.startswith("NFG "):
            request.raise_error(1, "Gambit's .nfg format is not supported; save it as CSV")
        if re.match(r'\s*(array\()?\["?\[', text):
            request.raise_error(1, "this is a printed array; remove its brackets")
        self._head_lines = text.split("\n", 2 * HEAD_ROW_COUNT)[: 2 * HEAD_ROW_COUNT]
        self.separator = self._find_separator()
        self.head = [*islice(self._iterate_rows(text, 1, self.separator), HEAD_ROW_COUNT)]
        # An estimate, as a file may mix line endings.
        self.line_count = 1 + _count_bytes(content, b"\n" if b"\n" in content else b"\r")

    def _open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._content), self._encoding, "replace")

    def _read_block(self, stream: io.TextIOWrapper, character_count: int) -> str:
        """Read whole lines, and do not stop inside a quoted cell."""
        text = stream.read(character_count) + stream.readline()
        for _ in range(_MAX_CELL_LINE_COUNT):
            if '"' not in text or text.count('"') % 2 == 0:
                break
            text += stream.readline()
        if self._request.row_kind == "action":
            return _BRACKETED_PAIR.sub(
                lambda match: f'"{match[1]}"' if match[1] else match[0], text
            )
        return text

    def _find_separator(self) -> str:
        """Return the separator that leaves the most characters in cells that are values."""
        request = self._request
        sample = "\n".join(map(_truncate_line, self._head_lines[:100]))[:_SAMPLE_CHARACTERS]

        def score_separator(separator: str) -> tuple[int, bool, int]:
            rows = []
            lines = io.StringIO(sample)
            for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
                cells = (_make_row(0, cells, separator) or Row(0, [])).cells
                values = [cell for cell in cells if parse_value(cell) is not None]
                if request.row_kind == "action" and all(map(parse_pair, values)):
                    values = [cell for cell in cells if parse_pair(cell)]
                rows += [(len(cells), values)] * bool(values)
            # Spaces split a title too, so they count only in rows of the commonest width.
            width = mode([width for width, _ in reversed(rows)] or [0])
            values = [v for w, row in rows if separator != " " or w == width for v in row]
            # The line `0,27` is one probability, as 27 cannot be one.
            in_range = request.high <= 1 and all(map(request.is_in_range, map(parse_value, values)))
            return sum(map(str.isalnum, "".join(values))), in_range, len(values)

        has_spaced_separator = re.search(r"\d[,;|] ", sample.rstrip().rpartition("\n")[2])
        return max("\t;,|" if has_spaced_separator else "\t;,| ", key=score_separator)

    def _iterate_rows(self, text: str, first_line: int, separator: str) -> Iterator[Row]:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        line = first_line
        try:
            for cells in reader:
                if first_line + reader.line_num - line > _MAX_CELL_LINE_COUNT:
                    raise csv.Error
                if row := _make_row(line, cells, separator):
                    yield row
                line = first_line + reader.line_num
        except csv.Error:
            self._request.raise_error(line, "a cell that starts here never ends; check its quotes")

    def get_commented_header(self, first_line: int) -> Row | None:
        """Return the comment above `first_line`, which is where numpy.savetxt writes a header."""
        text = "".join(self._head_lines[max(first_line - 2, 0) : first_line - 1])
        if not text.startswith("#") or ":" in text:
            return None
        return next(self._iterate_rows(text.strip("# "), first_line - 1, self.separator), None)

    def iterate_blocks(self, first_line: int) -> Iterator[RowBlock]:
        stream = self._open()
        for _ in range(first_line - 1):
            stream.readline()
        while text := self._read_block(stream, _BLOCK_CHARACTERS):
            yield RowBlock(first_line, text, self._iterate_rows(text, first_line, self.separator))
            first_line += _count_bytes(text.encode(), b"\n")
