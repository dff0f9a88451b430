"""Replaces a stored result's files with a backup, and rolls back if a replacement fails.

Files are replaced individually. The directory cannot be swapped by a rename, because it also holds
the user's files, the lock and the checkpoints, and Windows cannot rename it while a file is open.
"""

import contextlib
import filecmp
import logging
import os
import shutil
from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path

from lacli.results.directory import (
    GENERATED_FILES_MANIFEST,
    list_generated_files,
    normalize_newlines,
)
from lacli.results.layout import MANIFEST_FILE, TABLES_BY_FILE

log = logging.getLogger("lacli")
_BACKUP_DIRECTORY = "earlier"


def replace_files(
    directory: Path,
    staging_paths: Mapping[str, Path],
    old_names: Collection[str],
    unchanged_names: Collection[str] = (),
) -> None:
    """Replace the files called `old_names` with those in `staging_paths`, which is keyed by name.

    An unchanged file is not replaced, so another program may keep it open. The files in
    `unchanged_names` belong to the new result too, and need no staging file.
    """
    names = [*dict.fromkeys([*staging_paths, *old_names, *unchanged_names])]
    existing = [name for name in names if os.path.lexists(directory / name)]
    changed = [
        name
        for name in names
        if name not in unchanged_names
        and not _has_same_content(directory / name, staging_paths.get(name))
    ]
    overwritten = [name for name in changed if name in existing and name != MANIFEST_FILE]
    # Replacing the manifest commits the new result, so it comes last. Without an old result it
    # comes first, so that a crash leaves no table that a later run would attribute to the user.
    has_old_result = MANIFEST_FILE in existing
    changed.sort(key=lambda name: (name == MANIFEST_FILE) == has_old_result)

    archive = _find_archive_path(directory) if TABLES_BY_FILE.keys() & overwritten else None
    if archive:
        archived = *existing, GENERATED_FILES_MANIFEST
        backups = {name: archive / name for name in archived if (directory / name).exists()}
    else:  # the tables are unchanged, so only the config and attachments need a backup
        backups = {name: _find_backup_path(directory / name) for name in overwritten}
    new_backups = [path for path in backups.values() if not path.exists()]
    replaced = []
    try:
        for name, backup in backups.items():
            backup.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(directory / name, backup)
        for name in changed:
            _replace_file(directory / name, staging_paths.get(name))
            replaced.append(name)
    except BaseException:
        if not (has_old_result and MANIFEST_FILE in replaced):
            _roll_back(directory, replaced, backups, new_backups)
        raise
    if archive:
        _move_generated_files(directory, archive)
        log.warning(f"{directory} held a different result; it is now in {archive}")


def _has_same_content(old_path: Path, new_path: Path | None) -> bool:
    if new_path is None or not old_path.is_file():
        return False
    return filecmp.cmp(old_path, new_path, shallow=False) or (
        old_path.stat().st_size > new_path.stat().st_size  # Git may have converted LF to CRLF
        and normalize_newlines(old_path.read_bytes()) == normalize_newlines(new_path.read_bytes())
    )


def _find_archive_path(directory: Path) -> Path:
    paths = (directory / _BACKUP_DIRECTORY / str(number) for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _find_backup_path(source: Path) -> Path:
    """Return the path of an identical backup of `source`, or else the first unused path."""
    names = (f"{source.stem}-{number}{source.suffix}" for number in count(1))
    paths = (source.parent / _BACKUP_DIRECTORY / name for name in names)
    return next(p for p in paths if not os.path.lexists(p) or _has_same_content(p, source))


def _replace_file(path: Path, staging_path: Path | None) -> None:
    """Delete `path` if `staging_path` is None."""
    try:
        if staging_path is None:
            path.unlink()
        else:
            staging_path.replace(path)
    except OSError as error:
        hint = "if another program has it open, close it there"
        message = f"{path.name} cannot be replaced ({error.strerror}); {hint}"
        raise OSError(error.errno, message) from error


def _roll_back(
    directory: Path, replaced: list[str], backups: Mapping[str, Path], new_backups: list[Path]
) -> None:
    """The backups are deleted last, so they remain if restoring a file fails."""
    for name in reversed(replaced):
        if name in backups:
            shutil.copy2(backups[name], directory / name)
        else:
            (directory / name).unlink()
    for backup in new_backups:
        backup.unlink(missing_ok=True)
    for parent in *{backup.parent for backup in new_backups}, directory / _BACKUP_DIRECTORY:
        with contextlib.suppress(OSError):  # it is not empty
            parent.rmdir()


def _move_generated_files(directory: Path, archive: Path) -> None:
    for path in list_generated_files(directory):
        try:
            path.replace(archive / path.name)
        except OSError as error:
            log.warning(f"{path} shows the earlier result, and cannot be moved: {error.strerror}")
