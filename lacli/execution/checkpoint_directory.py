"""The `.saved-work` directory of a result: its file format and its retention policy."""

import contextlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from lacli.arrays import Arrays
from lacli.files import ByteChunk, read_checked, write_checked

TRANSIENT_PREFIX = "transient-"  # of the files that only an interrupted run may keep
_FINISHED_MARKER = "finished"
# The most recent runs to retain, in addition to the current one.
_MAX_FINISHED_RUNS, _MAX_INTERRUPTED_RUNS = 1, 3


class CheckpointDirectory:
    """Each run writes to a separate subdirectory of `root`, and may read those of other runs.

    A file contains named arrays, and its name has the form `key.variant`.
    """

    def __init__(self, root: Path, run_id: str, fresh: bool) -> None:
        self._root, self.run_directory = root, root / (run_id + "-fresh" * fresh)
        self._is_fresh, self._is_initialized = fresh, False
        if fresh and (self.run_directory / _FINISHED_MARKER).exists():
            shutil.rmtree(self.run_directory, ignore_errors=True)
        self._paths_by_key: dict[str, list[Path]] = defaultdict(list)
        for directory in [self.run_directory] if fresh else self._list_run_directories():
            for name in _list_names(directory):
                self._paths_by_key[name.partition(".")[0]].append(directory / name)

    def _list_run_directories(self) -> list[Path]:
        """Return the most recently modified first."""
        modification_times = {}
        for name in _list_names(self._root):
            with contextlib.suppress(OSError):
                modification_times[self._root / name] = (self._root / name).stat().st_mtime_ns
        return sorted(modification_times, key=modification_times.__getitem__, reverse=True)

    def get_paths(self, key: str) -> list[Path]:
        """Return the files for `key` that existed when this run started."""
        return self._paths_by_key.get(key, [])

    def read_arrays(self, path: Path) -> Arrays | None:
        """Return None if the file is missing or corrupt, so that its work is recomputed."""
        content = read_checked(path)
        return _decode_arrays(content) if content else None

    def write_arrays(self, name: str, arrays: dict[str, Any]) -> None:
        buffers = _encode_arrays({key: np.asarray(array) for key, array in arrays.items()})
        # Another run may be removing the directory. The next write recreates it.
        with contextlib.suppress(FileNotFoundError):
            if not (self._is_initialized and self.run_directory.is_dir()):
                self._initialize_run()
            write_checked(self.run_directory / name, *buffers)

    def _initialize_run(self) -> None:
        self.run_directory.mkdir(parents=True, exist_ok=True)
        (self._root / ".gitignore").write_text("*\n")
        self.remove_file(_FINISHED_MARKER)
        self._remove_old_runs()
        self._is_initialized = True

    def remove_file(self, name: str) -> None:
        (self.run_directory / name).unlink(missing_ok=True)

    def remove_transient_files(self) -> None:
        """Remove those of every run, so that an older interrupted run cannot resume from them."""
        _remove_by_prefix(self._list_run_directories(), (TRANSIENT_PREFIX,))

    def finish_run(self, retained_names: Collection[str]) -> None:
        """Remove this run's files except `retained_names`, and mark it as finished."""
        self.remove_transient_files()
        if self._is_fresh:  # other runs' files may be stale, although their keys are equal
            others = [path for path in self._list_run_directories() if path != self.run_directory]
            _remove_by_prefix(others, (*{name.partition(".")[0] for name in retained_names},))
        with contextlib.suppress(OSError):  # The result is already stored.
            for name in set(_list_names(self.run_directory)).difference(retained_names):
                self.remove_file(name)
            for temporary_file in self.run_directory.glob(".lacli-*.partial"):
                temporary_file.unlink()
            (self.run_directory / _FINISHED_MARKER).touch()
            os.utime(self.run_directory)

    def _remove_old_runs(self) -> None:
        others = [path for path in self._list_run_directories() if path != self.run_directory]
        finished = [path for path in others if (path / _FINISHED_MARKER).exists()]
        interrupted = [path for path in others if path not in finished]
        for directory in finished[_MAX_FINISHED_RUNS:] + interrupted[_MAX_INTERRUPTED_RUNS:]:
            shutil.rmtree(directory, ignore_errors=True)


def _remove_by_prefix(directories: list[Path], prefixes: tuple[str, ...]) -> None:
    for directory in directories:
        for name in _list_names(directory):
            if name.startswith(prefixes):
                with contextlib.suppress(OSError):
                    (directory / name).unlink()


def _encode_arrays(arrays: Arrays) -> list[ByteChunk]:
    """Return a JSON header line and the raw buffers.

    `numpy.savez` would copy every buffer, and importing `zipfile` would delay each run's start.
    """
    header = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    return [json.dumps(header).encode(), b"\n", *(array.ravel().data for array in arrays.values())]


def _decode_arrays(content: bytes) -> Arrays:
    arrays, offset = {}, content.index(b"\n") + 1
    for name, (dtype, shape) in json.loads(content[:offset]).items():
        arrays[name] = array = np.ndarray(shape, dtype, content, offset)
        offset += array.nbytes
    return arrays


def _list_names(directory: Path) -> list[str]:
    """Return the entries that are not hidden, or none if `directory` cannot be read."""
    try:
        return [name for name in os.listdir(directory) if not name.startswith(".")]  # noqa: PTH208
    except OSError:
        return []
