"""The files and tables of a result, and the columns that do not depend on the config."""

import re

from lacli.results.metadata import Column, ResultMetadata

REQUIRED_TABLES = ("summary", "curves", "batches")
OPTIONAL_TABLES = (
    "paths",
    "times",
    "endings",
    "portraits",
    "snapshots",
    "nodes",
    "edges",
    "trials",
)
TABLES_BY_FILE = {f"{table}.csv": table for table in REQUIRED_TABLES + OPTIONAL_TABLES}
MANIFEST_FILE, CONFIG_FILE = "result.json", "experiment.yaml"
REQUIRED_FILES = MANIFEST_FILE, CONFIG_FILE, *(f"{table}.csv" for table in REQUIRED_TABLES)
SETTING_PREFIX = "environment_"  # of a setting whose name is that of another column

_COUNT, _NUMBER, _TEXT = Column("count", ""), Column("measure", ""), Column("text", "")
_BATCH_COLUMN = re.compile(r"batch_\d+")

FIXED_COLUMNS = {
    "environment": Column("name", "Environment"),
    "automaton": Column("name", "Automaton"),
    "scheme": Column("name", "Scheme"),
    "player": Column("player", "Player"),
    "step": Column("count", "Step"),
    "trial": Column("count", "Trial"),
    "row": Column("count", "Row"),
    "metric": Column("text", "Measure"),
    "trials": Column("count", "Trials"),
    "steps": Column("count", "Steps"),
    "capped": Column("count", "Capped trials"),
    "best_action": Column("text", "Best action"),
    "tuned": Column("text", "Tuned"),
    "at_edge": Column("text", "At the edge of its range"),
    "confirmed": Column("count", "Accuracy met"),
}
# Within its table, each of these overrides a swept setting that has the same name.
_COLUMNS_BY_TABLE = {
    "times": {"converged": _NUMBER},
    "endings": {
        **{"actions": _TEXT, "share": _NUMBER},
        **dict.fromkeys(("action[1]", "action[2]", "count"), _COUNT),
    },
    "portraits": {"path": _COUNT, "x": _NUMBER, "y": _NUMBER},
    "snapshots": {"entry": _COUNT, "value": _NUMBER},
    "nodes": {"graph": _COUNT, "entry": _COUNT, "name": _TEXT, "mark": _TEXT},
    "edges": dict.fromkeys(("graph", "entry", "from", "to", "marked"), _COUNT),
}


def is_batch_column(name: str) -> bool:
    return _BATCH_COLUMN.fullmatch(name) is not None


def is_reserved_name(name: str) -> bool:
    """Whether a parameter or a measure called `name` would collide with a built-in column."""
    return name in FIXED_COLUMNS or is_batch_column(name) or name.endswith("_se")


def get_table_schema(table: str, metadata: ResultMetadata) -> dict[str, Column]:
    """Return every column that `table` can have, except the batch means."""
    return FIXED_COLUMNS | metadata.columns | _COLUMNS_BY_TABLE.get(table, {})
