"""Writes a result to its directory, and loads it from there."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
lazy import subprocess

import yaml

from lacli.errors import InputError, ResultError
from lacli.files import write_staging_file
from lacli.results.csv_format import decode_csv, decode_header, encode_csv
from lacli.results.directory import lock_directory, normalize_newlines
from lacli.results.layout import (
    CONFIG_FILE,
    MANIFEST_FILE,
    REQUIRED_FILES,
    REQUIRED_TABLES,
    TABLES_BY_FILE,
    get_table_schema,
)
from lacli.results.metadata import ResultMetadata
from lacli.results.result import Columns, Result
from lacli.results.schema import FORMAT_VERSION, decode_metadata, encode_metadata
from lacli.results.transaction import replace_files
lazy from lacli.results import format1, migrations

_PLOT_SECTION = re.compile(rb"^plot *:.*\n?(?:[\s#].*\n?)*?(?=^[^\s#]|\Z)", re.MULTILINE)
_COMPARISON_BYTES = 2**16
_MAX_YAML_DEPTH = 100  # far above that of any valid config
_YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _read_manifest(directory: Path) -> dict[str, Any] | None:
    """Return None if result.json is missing or unreadable, or is another program's."""
    try:
        manifest = json.loads((directory / MANIFEST_FILE).read_bytes())
    except OSError, ValueError, RecursionError:
        return None
    has_version = isinstance(manifest, dict) and isinstance(manifest.get("lacli_format"), int)
    return manifest if has_version else None


def _check_overwrite(directory: Path) -> None:
    existing = [name for name in REQUIRED_FILES if os.path.lexists(directory / name)]
    if existing and _read_manifest(directory) is None:
        raise InputError(
            f"{directory} contains {', '.join(existing)}, but no {MANIFEST_FILE} to show that "
            "lacli wrote it. Move it, or choose another --out"
        )


def prepare_directory(directory: Path) -> Path:
    """Create `directory`, and check before the run starts that a result can be stored in it."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with lock_directory(directory):
            write_staging_file(directory / MANIFEST_FILE, [b"test"]).unlink()
            _check_overwrite(directory)
    except OSError as error:
        raise InputError(f"cannot write to {directory}: {error.strerror}; see --out") from error
    return directory


def publish_result(
    result: Result, config: str, directory: Path, attachments: Mapping[str, bytes] = frozendict()
) -> Result:
    """Store `result` with the YAML text `config`, after backing up a different stored result."""
    for name in attachments:
        if name.casefold() in (*REQUIRED_FILES, *TABLES_BY_FILE) or Path(name).name != name:
            raise ValueError(f"the attachment name {name!r} is reserved, or is not a file name")
    digests: dict[str, str] = {}
    staging_paths: dict[str, Path] = {}
    unchanged_names: list[str] = []

    def stage_file(name: str, chunks: Iterable[bytes]) -> None:
        staging_paths[name] = write_staging_file(directory / name, chunks)

    def hash_chunks(name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for chunk in chunks:
            digest.update(normalize_newlines(chunk))
            yield chunk
        digests[name] = digest.hexdigest()

    with lock_directory(directory):
        try:
            for name, table in TABLES_BY_FILE.items():
                if (columns := getattr(result, table)) is not None:
                    schema = get_table_schema(table, result.metadata)
                    stage_file(name, hash_chunks(name, encode_csv(columns, schema)))
            for name, content in {CONFIG_FILE: config.encode(), **attachments}.items():
                if _has_content(directory / name, content):  # a trace may have a gigabyte
                    unchanged_names.append(name)
                else:
                    stage_file(name, [content])
            manifest = {
                "lacli_format": FORMAT_VERSION,
                "sha256": digests,
                "attachments": [*attachments],
                **encode_metadata(result.metadata),
            }
            stage_file(MANIFEST_FILE, [_format_manifest(manifest).encode()])
            _check_overwrite(directory)
            replace_files(directory, staging_paths, _list_stored_files(directory), unchanged_names)
        finally:
            for path in staging_paths.values():
                path.unlink(missing_ok=True)
    return replace(result, folder=directory)


def _has_content(path: Path, content: bytes) -> bool:
    if not path.is_file() or path.stat().st_size != len(content):
        return False
    with path.open("rb") as file:
        starts = range(0, len(content), _COMPARISON_BYTES)
        return all(content.startswith(file.read(_COMPARISON_BYTES), start) for start in starts)


def _format_manifest(manifest: dict[str, Any]) -> str:
    """Return JSON with one line per column and job. `indent` would give every number a line."""
    encode = json.JSONEncoder(ensure_ascii=False, default=lambda number: number.tolist()).encode

    def format_value(value: Any) -> str:
        if value and isinstance(value, dict):
            lines = [f"{encode(key)}: {encode(item)}" for key, item in value.items()]
            return "{\n    " + ",\n    ".join(lines) + "\n  }"
        if value and isinstance(value, list):
            return "[\n    " + ",\n    ".join(map(encode, value)) + "\n  ]"
        return encode(value)

    entries = (f"  {encode(key)}: {format_value(value)}" for key, value in manifest.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"


def _list_stored_files(directory: Path) -> list[str]:
    """Return the names of the existing files that belong to the result in `directory`."""
    manifest = _read_manifest(directory) or {}
    sections = (manifest.get(key) for key in ("sha256", "attachments"))
    listed = [name for names in sections if isinstance(names, dict | list) for name in names]
    return [path.name for path in directory.iterdir() if path.name in (*REQUIRED_FILES, *listed)]


def find_result_directories(root: Path) -> list[Path]:
    """Return `root` if it contains a result, and otherwise its subdirectories that do."""

    def has_result(directory: Path) -> bool:
        return any(os.path.lexists(directory / name) for name in (MANIFEST_FILE, "curves.csv"))

    if not root.is_dir():
        raise InputError(f"{root} is not a directory")
    if _read_manifest(root):
        return [root]
    directories = sorted(filter(has_result, root.iterdir())) or [*filter(has_result, [root])]
    if not directories:
        raise InputError(f"{root} holds no results; create one with lacli run")
    return directories


def read_plot_settings(directory: Path) -> dict[str, Any]:
    """Parse only the stored config's `plot:` section. Return {} if it is missing or invalid."""
    try:
        match = _PLOT_SECTION.search((directory / CONFIG_FILE).read_bytes())
        return dict(_parse_config(match[0])["plot"]) if match else {}
    except OSError, TypeError, ValueError:
        return {}


def load_all_results(root: Path) -> tuple[list[Result], list[str]]:
    """Return the results under `root` that load, and an error message for each of the others."""
    results, errors = [], []
    for directory in find_result_directories(root):
        try:
            results.append(load_result(directory))
        except ResultError as error:
            errors.append(str(error))
    return results, errors


def load_result(directory: Path, include_trials: bool = False) -> Result:
    """trials.csv is read only with `include_trials`, as it is large and no report needs it."""
    manifest = _read_manifest(directory)
    if manifest is None:
        raise ResultError(f"{directory} is damaged or is no result: {MANIFEST_FILE} cannot be read")
    version = manifest["lacli_format"]
    if version > FORMAT_VERSION:
        raise ResultError(
            f"{directory} is in format {version}, newer than this lacli's {FORMAT_VERSION}; "
            "upgrade lacli to open it"
        )
    try:
        return _read_result(directory, manifest, include_trials)
    except OSError as error:
        name, problem = Path(error.filename).name, f"cannot be read: {error.strerror}"
        raise _make_damage_error(directory, name, problem) from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        name = CONFIG_FILE if version == 1 else MANIFEST_FILE  # the source of the metadata
        raise _make_damage_error(directory, name, "does not describe these tables") from error


def _read_result(directory: Path, manifest: dict[str, Any], include_trials: bool) -> Result:
    try:
        config = _parse_config((directory / CONFIG_FILE).read_bytes())
    except ValueError as error:
        raise _make_damage_error(directory, CONFIG_FILE, "is not a config") from error
    version = manifest["lacli_format"]
    contents = _read_tables(directory, manifest["sha256"], include_trials)
    if version <= 1:
        tables = {
            table: decode_csv(content, format1.infer_schema(decode_header(content)))
            for table, content in contents
        }
        metadata = format1.infer_metadata(config, tables["summary"], tables["curves"])
    else:
        upgraded = migrations.upgrade_format2_manifest(manifest) if version == 2 else manifest
        metadata = decode_metadata(upgraded)
        tables = {
            table: decode_csv(content, get_table_schema(table, metadata))
            for table, content in contents
        }
    if version <= 2:
        metadata = migrations.add_comparability(metadata, config)
    _check_metadata(metadata, tables["summary"])
    return Result(directory.resolve().name, config, metadata, **tables, folder=directory)


def _read_tables(
    directory: Path, digests: Mapping[str, str], include_trials: bool
) -> Iterator[tuple[str, bytes]]:
    """Yield each table's name and content, after verifying its digest."""
    for name, table in TABLES_BY_FILE.items():
        if table in REQUIRED_TABLES or (name in digests and (include_trials or table != "trials")):
            content = normalize_newlines((directory / name).read_bytes())
            if hashlib.sha256(content).hexdigest() != digests[name]:
                raise _make_damage_error(directory, name, "has changed since it was written")
            yield table, content


def _check_metadata(metadata: ResultMetadata, summary: Columns) -> None:
    expected, actual = sum(job.row_count for job in metadata.jobs), len(summary["environment"])
    if expected != actual:
        raise ValueError(f"the jobs' row counts sum to {expected}, but the summary has {actual}")
    for job in metadata.jobs:
        names = {*job.environment_swept, *job.automaton_swept, *job.tuned, job.switch_every}
        if missing := names - summary.keys() - {None}:
            raise ValueError(f"the summary lacks the columns {missing}")


def _check_depth(content: bytes) -> None:
    """libyaml's loader recurses with no limit, so deep nesting would overflow the C stack."""
    depth = 0
    for event in yaml.parse(content, _YAML_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_YAML_DEPTH:
            raise ValueError(f"the nesting depth exceeds the limit of {_MAX_YAML_DEPTH}")


def _parse_config(content: bytes) -> dict[str, Any]:
    """Parse a stored config without validating it, so that those of earlier releases load."""
    try:
        _check_depth(content)
        config = yaml.load(content, _YAML_LOADER)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(error) from error
    if not isinstance(config, dict) or not isinstance(config.get("plot", {}), dict):
        raise ValueError("the config and its `plot` section must be mappings")
    return config


def _make_damage_error(directory: Path, file_name: str, problem: str) -> ResultError:
    hint = "Run its original config again"
    if file_name != CONFIG_FILE and (directory / CONFIG_FILE).is_file():
        target = directory.resolve() if directory.name in ("", "..") else directory
        argv = [str(directory / CONFIG_FILE), "--out", str(target.parent), f"--name={target.name}"]
        if (directory / "trials.csv").is_file() or file_name == "trials.csv":
            argv.append("--keep-trials")
        arguments = subprocess.list2cmdline(argv) if os.name == "nt" else shlex.join(argv)
        hint = f"To regenerate it, with any plugins that it used: lacli run {arguments}"
    return ResultError(f"{directory} is damaged: {file_name} {problem}. {hint}")
