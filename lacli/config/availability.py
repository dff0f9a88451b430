"""Reads a table's `availability`: one number, one for each action, or a sweep of either."""

from dataclasses import replace
from typing import Any

import numpy as np

from lacli.config import limits
from lacli.config.sweeps import read_sweep
from lacli.config.tables import TableReader
from lacli.config.validation_errors import KeyPath
from lacli.environments.setup import FloatArray, Setup

AVAILABILITY = "availability"  # the config key, and the column of a sweep of one number


def is_availability_column(name: str) -> bool:
    """Return whether the column holds one action's probability, in a sweep of vectors."""
    return name.startswith(f"{AVAILABILITY}[")


def read_availability(
    reader: TableReader, setup: Setup, action_count: int, variant_count: int
) -> list[tuple[FloatArray | None, dict[str, list[float]]]]:
    """Return each vector with its settings, which are empty unless there is a sweep.

    The section has `variant_count` setups for each vector.
    """
    if (setting := reader.section.get(AVAILABILITY)) is None:
        return [(None, {})]
    if isinstance(setting, dict):
        key_path = *reader.key_path, AVAILABILITY
        setting = [[value] for value in read_sweep(setting, key_path, reader.errors)]
    if not isinstance(setting, list) or not isinstance(setting[0], list):
        return [(_read_vector(reader, setting, [AVAILABILITY], action_count), {})]
    listed_count = len(reader.section.get("cells", [{}]))
    setup_count = len(setting) * variant_count * listed_count
    reader.check_limit(setup_count, "separate settings of the environment", limits.MAX_JOBS)
    vectors = [
        _read_vector(reader, row[0] if len(row) == 1 else row, [AVAILABILITY, n], action_count)
        for n, row in enumerate(setting)
    ]
    if len({vector.tobytes() for vector in vectors}) < len(vectors):
        reader.abort([AVAILABILITY], "a value is in the sweep twice; remove one")
    headings = {
        f"{AVAILABILITY}[{n}]": f"Availability of action {n}" for n in range(1, action_count + 1)
    }
    if all(len(row) == 1 for row in setting):
        headings = {AVAILABILITY: "Availability"}
    setup.config = replace(
        setup.config,
        key_paths=frozendict(setup.config.key_paths) | dict.fromkeys(headings, (AVAILABILITY,)),
        headings=frozendict(setup.config.headings) | headings,
    )
    return [
        (vector, {name: [float(vector[n])] for n, name in enumerate(headings)})
        for vector in vectors
    ]


def _read_vector(
    reader: TableReader, value: Any, key_path: KeyPath, action_count: int
) -> FloatArray:
    vector = np.array(value, float).clip(0, 1)
    if vector.ndim and len(vector) != action_count:
        reader.abort(
            key_path,
            f"expected one number, or {action_count}, one for each action, not {len(vector)}; "
            "a sweep is a list of lists, such as [[0.3], [0.6]]",
        )
    if not vector.any():
        reader.abort(key_path, "at least one action's availability must be above 0")
    if vector[vector > 0].min() < limits.MIN_PROBABILITY:
        hint = f"use 0, or at least {limits.MIN_PROBABILITY:g}"
        reader.abort(key_path, f"a value is too small to draw; {hint}")
    return np.broadcast_to(vector, action_count)
