"""Concatenates several results into one, as if one config had run all of their cells."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lacli.errors import InputError
from lacli.results.layout import SETTING_PREFIX, TABLES_BY_FILE, get_table_schema, is_batch_column
from lacli.results.merge_names import (
    Identity,
    Matching,
    list_identities,
    make_unique_name,
    match_names,
)
from lacli.results.merge_plugins import find_redefined_measures
from lacli.results.merged_result import MergedResult, Source
from lacli.results.metadata import Column, JobMetadata, ResultMetadata
from lacli.results.result import Columns, Result, concatenate_tables, find_listed_measures, group_by

_GRAPH_TABLES = ("nodes", "edges")
_ROW_INDEX = ""  # a temporary column. No stored column has an empty name.


def merge_by_stopping(results: Sequence[Result]) -> list[MergedResult]:
    """Return a merged result for the `results` without `until`, and one for those with it."""
    groups = group_by(results, lambda result: result.stops_early)
    if len(groups) < 2:
        return [merge_results(group) for group in groups.values()]
    note = "No comparison between results with and without `until`, which are merged separately."
    merged = merge_results(groups[False]), merge_results(groups[True], "merged-until")
    return [replace(result, notes=[*result.notes, note]) for result in merged]


def merge_results(results: Sequence[Result], name: str = "merged") -> MergedResult:
    _check_mergeable(results)
    source_names: list[str] = []
    for result in results:
        source_names.append(make_unique_name(result.name, source_names))
    results = [replace(r, name=unique) for r, unique in zip(results, source_names, strict=True)]
    results = _align_setting_columns(results)
    matching = match_names(results)
    jobs, row_maps = _arrange_jobs(results, matching)
    source_indices = np.empty(sum(job.row_count for job in jobs), int)
    for index, row_map in enumerate(row_maps):
        source_indices[row_map[row_map >= 0]] = index
    row_counts = [job.row_count for job in jobs]
    names = {
        key: np.array([getattr(job, key) for job in jobs], object).repeat(row_counts)
        for key in ("environment", "automaton")
    }
    tables: dict[str, Any] = {
        table: _merge_table(table, results, row_maps, names) for table in TABLES_BY_FILE.values()
    }
    if any(r.stops_early and r.times is None and r.summary["converged"].any() for r in results):
        tables["times"] = None  # format 1 has none, and its cells would appear never to converge
    sources = [
        Source(r.name, r.config["seed"], sum(map(is_batch_column, r.batches)), [*r.summary])
        for r in results
    ]
    # Every cell of an environment must be tested through the same measure.
    is_indirect = np.array([bool(r.metadata.tested_through) for r in results])[source_indices]
    return MergedResult(
        name,
        _merge_configs(results, matching),
        _merge_metadata(results, jobs),
        **tables,
        sources=sources,
        source_indices=source_indices,
        is_tested_through=np.isin(names["environment"], names["environment"][is_indirect]),
        redefined_rows=_find_redefined_rows(results, names["environment"], source_indices),
        notes=matching.notes,
    )


def _check_mergeable(results: Sequence[Result]) -> None:
    if not results:
        raise InputError("there are no results to merge")
    if any(isinstance(result, MergedResult) for result in results):
        raise InputError("a merged result cannot be merged again; pass all of its sources")
    if len(by_stopping := {result.stops_early: result.name for result in results}) > 1:
        raise InputError(
            f"{by_stopping[True]} has `until` and {by_stopping[False]} does not, so their "
            "measures are not comparable; merge the two kinds separately"
        )


def _align_setting_columns(results: Sequence[Result]) -> list[Result]:
    """Prefix each setting that one config with all the automata and measures would prefix."""
    columns = [item for result in results for item in result.columns.items()]
    used_names = {column.family or name for name, column in columns if column.role != "setting"}
    aligned = []
    for result in results:
        settings = (name for name, column in result.columns.items() if column.role == "setting")
        new_names = {name: SETTING_PREFIX + name for name in settings if name in used_names}
        new_names = {old: new for old, new in new_names.items() if new not in result.columns}
        aligned.append(_rename_settings(result, new_names) if new_names else result)
    return aligned


def _rename_settings(result: Result, new_names: dict[str, str]) -> Result:
    def get_name(name: str) -> str:
        return new_names.get(name, name)

    tables: dict[str, Any] = {}
    for table in TABLES_BY_FILE.values():
        schema = get_table_schema(table, result.metadata)
        if values := getattr(result, table):
            tables[table] = {
                get_name(name) if schema.get(name) is result.columns.get(name) else name: array
                for name, array in values.items()
            }
    columns = {
        get_name(name): replace(column, label=get_name(name)) if column.label == name else column
        for name, column in result.columns.items()
    }
    jobs = [
        replace(
            job,
            environment_swept=[*map(get_name, job.environment_swept)],
            switch_every=job.switch_every and get_name(job.switch_every),
        )
        for job in result.metadata.jobs
    ]
    return replace(result, metadata=replace(result.metadata, columns=columns, jobs=jobs), **tables)


def _find_redefined_rows(
    results: Sequence[Result], environments: NDArray[Any], source_indices: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    """For each measure, mask the rows of the environments in which it has several versions."""
    masks: dict[str, NDArray[Any]] = {}
    find_measures = cache(lambda indices: find_redefined_measures([results[n] for n in indices]))
    for rows in group_by(range(len(environments)), environments.__getitem__).values():
        for measure in find_measures(frozenset(source_indices[rows].tolist())):
            masks.setdefault(measure, np.zeros(len(environments), bool))[rows] = True
    return masks


def _compute_graph_offsets(results: Sequence[Result]) -> list[int]:
    counts = [1 + max(job.graph or 0 for job in result.metadata.jobs) for result in results]
    return [sum(counts[:index]) for index in range(len(counts))]


def _arrange_jobs(
    results: Sequence[Result], matching: Matching
) -> tuple[list[JobMetadata], list[NDArray[Any]]]:
    """Order the jobs by environment, and map each source's rows to merged rows, or to -1."""
    keys = [
        (index, job_index)
        for index, result in enumerate(results)
        for job_index in range(len(result.metadata.jobs))
        if (index, job_index) not in matching.duplicates
    ]

    def get_environment(key: tuple[int, int]) -> Identity:
        return matching.environments[key[0]][results[key[0]].metadata.jobs[key[1]].environment]

    # A measure with no direction in its own result gains no winner from another result's.
    undirected = [
        [name for name in result.list_measures("summary") if result.columns[name].better is None]
        for result in results
    ]
    jobs, row_count, graph_offsets = [], 0, _compute_graph_offsets(results)
    row_maps = [np.full(len(result.job_indices), -1) for result in results]
    for environment, group in group_by(keys, get_environment).items():
        for index, job_index in group:
            job = results[index].metadata.jobs[job_index]
            automaton = matching.automata[index][job.automaton]
            rows = row_count + np.arange(job.row_count)
            row_maps[index][results[index].job_indices == job_index] = rows
            row_count += job.row_count
            jobs.append(
                replace(
                    job,
                    environment=environment.name,
                    environment_label=environment.label,
                    automaton=automaton.name,
                    automaton_label=automaton.label,
                    unranked_measures=[*dict.fromkeys(job.unranked_measures + undirected[index])],
                    graph=None if job.graph is None else job.graph + graph_offsets[index],
                )
            )
    return jobs, row_maps


def _find_summary_rows(result: Result, table: str) -> NDArray[Any]:
    """For each row of `table`, return the summary row that it belongs to."""
    columns: Columns = getattr(result, table)
    if table in ("curves", "trials"):
        return np.cumsum(columns["step" if table == "curves" else "trial"] == 0) - 1
    if table in ("summary", "batches"):
        row_count = len(result.job_indices)
        return np.arange(row_count).repeat(len(columns["environment"]) // row_count)
    return columns["row"]


def _merge_table(
    table: str, results: Sequence[Result], row_maps: Sequence[NDArray[Any]], names: Columns
) -> Columns | None:
    parts = []
    for result, row_map, offset in zip(
        results, row_maps, _compute_graph_offsets(results), strict=True
    ):
        if (columns := getattr(result, table)) is None:
            continue
        if table in _GRAPH_TABLES:
            parts.append(columns | {"graph": columns["graph"] + offset})
        else:
            parts.append(columns | {_ROW_INDEX: row_map[_find_summary_rows(result, table)]})
    merged = concatenate_tables(parts)
    if _ROW_INDEX not in merged:
        return merged or None
    rows = merged.pop(_ROW_INDEX)
    order = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
    labels = {name: values[rows[order]] for name, values in names.items()} | {"row": rows[order]}
    if table == "batches":  # sources differ in their measures, so rows need an explicit index
        merged["row"] = rows
    return {name: labels.get(name, values[order]) for name, values in merged.items()}


def _merge_metadata(results: Sequence[Result], jobs: list[JobMetadata]) -> ResultMetadata:
    def get_meaning(column: Column) -> Any:
        return column.role in ("setting", "parameter") or (column.role, column.kind)

    hidden = {name for job in jobs for name in job.misleading_measures}
    hidden -= {name for result in results for name in find_listed_measures(result)}
    columns: dict[str, Column] = {}
    source_names: dict[str, str] = {}
    for result in results:
        for name, column in result.columns.items():
            first = columns.get(name, column)
            are_opposite = {first.better, column.better} == {"more", "less"}
            if are_opposite or get_meaning(first) != get_meaning(column):
                raise InputError(
                    f"cannot merge {source_names[name]} with {result.name}: "
                    f"the column {name!r} has a different role, kind or direction in each"
                )
            source_names.setdefault(name, result.name)
            columns[name] = replace(
                first,
                label=first.label if first.label == column.label else name,
                better=first.better or column.better,
                is_default=(first.is_default or column.is_default) and name not in hidden,
                is_default_curve=first.is_default_curve or column.is_default_curve,
            )
    parts = [result.metadata for result in results]
    return ResultMetadata(
        columns,
        jobs,
        [plugin for part in parts for plugin in part.plugins],
        {name: total for part in parts for name, total in part.tested_through.items()},
        {name: snapshot for part in parts for name, snapshot in part.snapshots.items()},
    )


def _merge_configs(results: Sequence[Result], matching: Matching) -> dict[str, Any]:
    """Return the entries that tables and figures read. They do not form a runnable config."""
    names = ", ".join(result.name for result in results)
    return {
        "title": names if len(results) <= 4 else f"{len(results)} merged results",
        "environments": {i.name: i.section for i in list_identities(matching.environments)},
        "automata": {i.name: i.section for i in list_identities(matching.automata)},
        "measures": [entry for result in results for entry in result.config.get("measures", [])],
    }
