"""Tables of numbers in files and DataFrames. docs/csv-files.md states the rule."""

from lacli.config.spreadsheet.cache import parse_with_cache
from lacli.config.spreadsheet.reader import Sheet, parse_sheet, read_sheet
from lacli.config.spreadsheet.request import Request, RowKind
from lacli.config.spreadsheet.sources import read_content

__all__ = [
    "Request",
    "RowKind",
    "Sheet",
    "parse_sheet",
    "parse_with_cache",
    "read_content",
    "read_sheet",
]
