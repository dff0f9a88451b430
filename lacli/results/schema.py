"""The schema of result.json in the current format.

The stored keys, their types and their defaults are fixed here, apart from the attributes that hold
them in memory. Renaming an attribute changes only its entry's `attribute`. Changing a key, a type
or a default needs a new format and a migration.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator
from pydantic_core import core_schema as core

from lacli.results.metadata import Column, JobMetadata, ResultMetadata, SnapshotMetadata

FORMAT_VERSION = 3

_REQUIRED = sentinel("_REQUIRED")


class StoredField(NamedTuple):
    key: str  # in result.json
    attribute: str  # of the class in memory
    schema: Any
    default: Any = _REQUIRED  # the value when `key` is absent


def _make_record_schema(record_class: Callable[..., Any], fields: Sequence[StoredField]) -> Any:
    """Return a schema that validates a JSON object and converts it to `record_class`."""
    entries = {
        attribute: core.typed_dict_field(
            schema if default is _REQUIRED else core.with_default_schema(schema, default=default),
            validation_alias=key,
        )
        for key, attribute, schema, default in fields
    }
    return core.no_info_after_validator_function(
        lambda values: record_class(**values),
        core.typed_dict_schema(entries, extra_behavior="forbid"),
    )


def _make_choice_schema(choices: str) -> Any:
    return core.literal_schema(choices.split())


_list, _optional = core.list_schema, core.nullable_schema
_STRING, _NUMBER, _BOOLEAN = core.str_schema(), core.float_schema(), core.bool_schema()
_COUNT = core.int_schema(ge=0, lt=2**63)
_STRINGS, _MATRIX = _list(_STRING), _list(_list(_NUMBER))
_STRING_MAP = core.dict_schema(_STRING, _STRING)
_RANGE = core.tuple_schema([_optional(_NUMBER), _optional(_NUMBER)])
_ROLE = _make_choice_schema("name player setting parameter measure error quantile count text")
_KIND = _make_choice_schema("final share average total time")

COLUMN_FIELDS = (
    StoredField("role", "role", _ROLE),
    StoredField("label", "label", _STRING),
    StoredField("better", "better", _optional(_make_choice_schema("more less")), None),
    StoredField("kind", "kind", _optional(_KIND), None),
    StoredField("family", "family", _optional(_STRING), None),
    StoredField("default_in_summary", "is_default", _BOOLEAN, False),
    StoredField("default_in_curves", "is_default_curve", _BOOLEAN, False),
)
JOB_FIELDS = (
    StoredField("environment", "environment", _STRING),
    StoredField("automaton", "automaton", _STRING),
    StoredField("row_count", "row_count", _COUNT),
    StoredField("scheme", "scheme", _STRING),
    StoredField("environment_label", "environment_label", _optional(_STRING), None),
    StoredField("automaton_label", "automaton_label", _optional(_STRING), None),
    StoredField("environment_swept", "environment_swept", _STRINGS, []),
    StoredField("automaton_swept", "automaton_swept", _STRINGS, []),
    StoredField("tuned", "tuned", _STRINGS, []),
    StoredField("ranges", "ranges", core.dict_schema(_STRING, _RANGE), {}),
    StoredField("sampled_measures", "sampled_measures", _STRINGS, []),
    StoredField("unranked_measures", "unranked_measures", _STRINGS, []),
    StoredField("misleading_measures", "misleading_measures", _STRINGS, []),
    StoredField("biased_measures", "biased_measures", _STRINGS, []),
    StoredField("noise_variances", "noise_variances", _MATRIX, []),
    StoredField("switch_times", "switch_times", _list(_COUNT), []),
    StoredField("switch_every", "switch_every", _optional(_STRING), None),
    StoredField("means", "means", _optional(_list(_NUMBER)), None),
    StoredField("teachers", "teachers", _COUNT, 1),
    StoredField("stationary", "stationary", _BOOLEAN, True),
    StoredField("time_varying", "time_varying", _BOOLEAN, False),
    StoredField("players", "players", _COUNT, 1),
    StoredField("team", "team", _BOOLEAN, False),
    StoredField("payoffs", "payoffs", _optional(_list(_MATRIX)), None),
    StoredField("action_names", "action_names", _list(_STRINGS), []),
    StoredField("starts", "starts", _MATRIX, []),
    StoredField("vectors", "vectors", _list(core.dict_schema(_STRING, _list(_NUMBER))), []),
    StoredField("graph", "graph", _optional(_COUNT), None),
    StoredField("grid_shape", "grid_shape", _list(_COUNT), []),
)
SNAPSHOT_FIELDS = (
    StoredField("label", "label", _STRING),
    StoredField("layout", "layout", _optional(_make_choice_schema("nodes edges density")), None),
)
_SNAPSHOT = _make_record_schema(SnapshotMetadata, SNAPSHOT_FIELDS)
METADATA_FIELDS = (
    StoredField(
        "columns", "columns", core.dict_schema(_STRING, _make_record_schema(Column, COLUMN_FIELDS))
    ),
    StoredField("pairs", "jobs", _list(_make_record_schema(JobMetadata, JOB_FIELDS))),
    StoredField("plugins", "plugins", _list(_STRING_MAP), []),
    StoredField("tested_through", "tested_through", _STRING_MAP, {}),
    StoredField("snapshots", "snapshots", core.dict_schema(_STRING, _SNAPSHOT), {}),
)


def _encode_record(record: object, fields: Sequence[StoredField]) -> dict[str, Any]:
    values = ((field, getattr(record, field.attribute)) for field in fields)
    return {field.key: value for field, value in values if value != field.default}


def encode_metadata(metadata: ResultMetadata) -> dict[str, Any]:
    """Return the entries of result.json for `metadata`, omitting default values."""
    columns = metadata.columns.items()
    entries = _encode_record(metadata, METADATA_FIELDS)
    if snapshots := metadata.snapshots.items():
        entries["snapshots"] = {k: _encode_record(v, SNAPSHOT_FIELDS) for k, v in snapshots}
    return entries | {
        "columns": {name: _encode_record(column, COLUMN_FIELDS) for name, column in columns},
        "pairs": [_encode_record(job, JOB_FIELDS) for job in metadata.jobs],
    }


def decode_metadata(manifest: Mapping[str, Any]) -> ResultMetadata:
    """Raise ValueError if `manifest` does not match the schema."""
    entries = {key: manifest[key] for key, *_ in METADATA_FIELDS if key in manifest}
    validator = SchemaValidator(_make_record_schema(ResultMetadata, METADATA_FIELDS))
    metadata: ResultMetadata = validator.validate_python(entries)
    return metadata
