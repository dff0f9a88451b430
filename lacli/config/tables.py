"""Reads the lists and tables of an environment's section, inline or from files."""

import hashlib
import io
import logging
import re
from collections import Counter
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from lacli.components.graph_data import GraphData
from lacli.components.parameters import Graph
from lacli.config import limits
from lacli.config.validation_errors import KeyPath, ValidationErrors, format_limit_error
from lacli.config.values import DataFrameReference
from lacli.environments.setup import FloatArray
from lacli.errors import InputError
lazy from lacli.config import spreadsheet

type ValueRange = tuple[float, float]

log = logging.getLogger("lacli")

_LONG_FORMAT_KEYS = ("step_column", "action_column", "reward_column")
_LEGACY_TRACE_NAME = re.compile(r"trace-[0-9a-f]{12}\.csv")  # as release 0.2 stored a trace
_STORED_SUFFIX = re.compile(r"\.(?:csv\.gz|gz|xlsx|npy)$", re.I)


class InvalidSectionError(Exception):
    """An error has been recorded that prevents any further validation of the section."""


class TableCache:
    """The tables of all the environments of one config, which share a size limit."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.sizes: dict[tuple[Any, ...], int] = {}  # of each table, by key path
        self.series: dict[tuple[str, str], spreadsheet.Sheet] = {}  # by stored name and section
        self.graphs: dict[tuple[str, Graph], GraphData] = {}  # by stored name and parameter
        self.attachments: dict[str, bytes] = {}  # the files that are too long to inline
        self.logged_summaries: set[str] = set()

    @property
    def is_full(self) -> bool:
        return sum(self.sizes.values()) > limits.MAX_TABLE_ENTRIES


class TableReader:
    """Reads one section, and replaces each file name in it with the file's values."""

    def __init__(
        self,
        section: dict[str, Any],
        key_path: KeyPath,
        cache: TableCache,
        errors: ValidationErrors,
        file_options: dict[str, Any],
    ) -> None:
        self.section = section
        self.file_options = file_options  # such as `columns`; they apply to each file
        self.stored_file_options: dict[str, Any] = {}  # those that the stored config needs
        self.has_read_file = False
        self.key_path = key_path
        self.errors = errors
        self.cache = cache
        self.scale: ValueRange = (0, 1)
        if "scale" in section:
            worst, best = self.scale = float(section["scale"][0]), float(section["scale"][1])
            if worst == best or not np.isfinite(best - worst):
                self.abort(["scale"], "give the worst value and then the best; they must differ")

    def check_limit(self, count: int, noun: str, limit: int) -> None:
        if count > limit:
            self.abort((), format_limit_error(count, noun, limit))

    def add_error(self, key_path: KeyPath, message: str) -> None:
        self.errors.add((*self.key_path, *key_path), message)

    def abort(self, key_path: KeyPath, message: str) -> NoReturn:
        self.add_error(key_path, message)
        raise InvalidSectionError

    def scale_rewards(self, values: FloatArray) -> FloatArray:
        """Map `values` from the units of `scale` to [0, 1]."""
        if "scale" not in self.section:
            return values
        scaled = values - self.scale[0]
        scaled /= self.scale[1] - self.scale[0]
        np.abs(scaled, out=scaled)  # for -0
        return scaled

    def convert_to_array(self, rows: list[Any], key_path: KeyPath) -> FloatArray:
        error_count, level = len(self.errors), [(tuple(key_path), rows)]
        while isinstance(level[0][1][0], list):
            level = [
                ((*row_path, n), row) for row_path, parent in level for n, row in enumerate(parent)
            ]
            common_length = Counter(len(row) for _, row in level).most_common(1)[0][0]
            for row_path, row in level:
                if len(row) != common_length:
                    self.add_error(
                        row_path, f"this row has {len(row)} values, but others have {common_length}"
                    )
            if len(self.errors) > error_count:
                raise InvalidSectionError
        table = np.array(rows, float)
        self.cache.sizes[*self.key_path, *key_path] = table.size
        if self.cache.is_full:
            self.abort(
                key_path, f"the tables hold over {limits.MAX_TABLE_ENTRIES:,} values, the limit"
            )
        return table

    def _make_request(
        self, file: str, bounds: ValueRange, row_kind: spreadsheet.RowKind, **fields: Any
    ) -> spreadsheet.Request:
        self.has_read_file = True
        if present := [key for key in _LONG_FORMAT_KEYS if key in self.file_options]:
            if len(present) < len(_LONG_FORMAT_KEYS):
                self.abort(present[:1], f"a long table needs all of {', '.join(_LONG_FORMAT_KEYS)}")
            if "columns" in self.file_options:
                self.abort(["columns"], "`columns` cannot be combined with `reward_column`")
        name = file if isinstance(file, DataFrameReference) else self.get_path(file)
        low, high = bounds
        fields |= self.file_options
        return spreadsheet.Request(name=str(name), low=low, high=high, row_kind=row_kind, **fields)

    def get_path(self, file: str) -> Path:
        return self.cache.directory / file.replace("\\", "/")

    def _load_content(self, file: str, request: spreadsheet.Request) -> Any:
        if isinstance(file, DataFrameReference):
            return file.data
        return spreadsheet.read_content(self.get_path(file), request)

    def log_summary(self, summary: str) -> None:
        """Report what was read from a file, once for each config."""
        if summary not in self.cache.logged_summaries:
            self.cache.logged_summaries.add(summary)
            log.warning(summary)

    def read_table(
        self,
        file: str,
        key_path: KeyPath,
        bounds: ValueRange,
        row_kind: spreadsheet.RowKind,
        expects_pairs: bool = False,
    ) -> tuple[list[Any], list[str], list[str]]:
        """Return the values as lists to inline, the column names and the row names."""
        request = self._make_request(file, bounds, row_kind, expects_pairs=expects_pairs)
        try:
            sheet = spreadsheet.parse_sheet(self._load_content(file, request), request)
        except InputError as error:
            self.abort(key_path, str(error))
        self.log_summary(sheet.summary)
        return sheet.values.tolist(), sheet.action_names, sheet.row_names

    def set_action_names(self, names: list[Any], key_path: KeyPath, file: str) -> None:
        """Use the action names from `file`, which must equal any that the section already has."""
        if not names:
            return
        existing = _group_by_player(self.section.setdefault("actions", names))
        if (existing * 2)[:2] != (_group_by_player(names) * 2)[
            :2
        ]:  # one list may serve both players
            expected = "; ".join(", ".join(map(str, item[:12])) for item in existing[:2])
            source = "this table" if isinstance(file, DataFrameReference) else file
            self.add_error(
                key_path, f"{source} should name the actions as before, in this order: {expected}"
            )

    def read_series(self, key: str, bounds: ValueRange) -> tuple[FloatArray, list[str]]:
        """Read a long file once. The result stores those bytes, under the name left at `key`."""
        cache, file = self.cache, self.section[key]
        is_frame = isinstance(file, DataFrameReference)
        is_legacy = _LEGACY_TRACE_NAME.fullmatch(Path(file).name)
        legacy_actions = self.section.get("actions", []) if is_legacy else None
        request = self._make_request(file, bounds, "step", legacy_actions=legacy_actions)
        if sheet := cache.series.get((file, repr(self.key_path))):  # an earlier cell has read it
            return sheet.values, sheet.action_names
        try:
            content = self._load_content(file, request)
            digest = hashlib.sha256(b"" if is_frame else content)
            if is_frame:
                sheet = spreadsheet.parse_sheet(content, request)
            else:
                sheet = spreadsheet.parse_with_cache(content, digest.hexdigest(), request)
        except InputError as error:
            self.abort([key], str(error))
        self.log_summary(sheet.summary)
        self.stored_file_options = self.file_options
        suffix = match[0].lower() if (match := _STORED_SUFFIX.search(file)) else ".csv"
        if is_frame:
            np.save(buffer := io.BytesIO(), sheet.values)
            content, suffix = buffer.getvalue(), ".npy"
            digest.update(content)
            self.stored_file_options = {"columns": [*range(1, sheet.values.shape[1] + 1)]}
        name = self.section[key] = f"trace-{digest.hexdigest()[: 12 if is_legacy else 16]}{suffix}"
        cache.series[name, repr(self.key_path)], cache.attachments[name] = sheet, content
        return sheet.values, sheet.action_names


def _group_by_player(names: list[Any]) -> list[list[Any]]:
    return names if names and all(isinstance(item, list) for item in names) else [names]
