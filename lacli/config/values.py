"""Converts a config given as Python objects to built-in dicts, lists and numbers."""

import os
from collections.abc import Mapping
from typing import Any

from lacli.config import limits
from lacli.errors import InputError


class DataFrameReference(str):
    """Holds a DataFrame. It is a `str`, so that it validates wherever a file name does."""

    data: Any


class GraphReference(str):
    """Holds a networkx graph. It is a `str`, so that it validates wherever a file name does."""

    data: Any


def convert_to_builtins(value: Any) -> Any:
    return _BuiltinsConverter().convert(value)


class _BuiltinsConverter:
    def __init__(self) -> None:
        self._value_count = 0

    def convert(self, value: Any, depth: int = 0) -> Any:
        self._value_count += 1
        if type(value) in (float, int) and self._value_count <= limits.MAX_VALUES:
            return value  # most values of a large config
        if hasattr(value, "is_directed") and hasattr(value, "adjacency"):
            graph = GraphReference("the networkx graph")
            graph.data = value
            return graph
        if hasattr(value, "columns") and hasattr(value, "to_csv"):
            axes = value.columns, value.index
            if value.size > limits.MAX_TABLE_ENTRIES or any(
                axis.name or axis.dtype.kind != "i" for axis in axes
            ):
                frame = DataFrameReference("the DataFrame")
                frame.data = value
                return frame
            value = value.to_numpy()
        if (
            depth > limits.MAX_NESTING_DEPTH
            or self._value_count + getattr(value, "size", 0) > limits.MAX_VALUES
        ):
            raise InputError(
                f"the config is over the limit of {limits.MAX_VALUES:,} values, "
                f"or of {limits.MAX_NESTING_DEPTH} levels of nesting"
            )
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, (list, tuple, range)):
            return [self.convert(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return {str(key): self.convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return float(value) if isinstance(value, float) else value
