"""The disk cache of large parsed files, which load several times faster than they parse."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

import numpy as np

from lacli.config.spreadsheet.reader import Sheet, parse_sheet
from lacli.config.spreadsheet.request import Request
from lacli.files import get_cache_directory
from lacli.version import compute_source_digest

_MIN_CONTENT_BYTES = 2**18
_MAX_ENTRY_COUNT = 4


def parse_with_cache(content: bytes, content_digest: str, request: Request) -> Sheet:
    """Return `parse_sheet(content, request)`. `content_digest` must identify `content`."""
    if len(content) < _MIN_CONTENT_BYTES:
        return parse_sheet(content, request)
    key = repr((content_digest, request, compute_source_digest(), np.__version__))
    path = get_cache_directory() / "tables" / f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.npz"
    # A ZIP archive has a checksum for each member, so a corrupt entry raises an exception.
    with contextlib.suppress(Exception), path.open("rb") as file:
        arrays = np.load(file)
        return Sheet(arrays["values"], *json.loads(arrays["texts"].tobytes()))
    sheet = parse_sheet(content, request)
    with contextlib.suppress(OSError):  # with a read-only home directory, every run parses
        _write_entry(path, sheet)
    return sheet


def _write_entry(path: Path, sheet: Sheet) -> None:
    """Delete the oldest entries first. An interrupted write counts as one."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)  # the trace may be private
    for old_path in sorted(path.parent.iterdir(), key=os.path.getmtime)[: 1 - _MAX_ENTRY_COUNT]:
        old_path.unlink()
    staging_path = path.with_stem(f"partial-{os.urandom(8).hex()}")
    texts = np.frombuffer(json.dumps(sheet[1:]).encode(), np.uint8)
    np.savez(staging_path, values=sheet.values, texts=texts)
    staging_path.replace(path)
