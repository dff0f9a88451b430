"""Reads the section of an environment with declared parameters: a `Setup` for each size."""

import math
from dataclasses import replace
from itertools import chain
from typing import Any

from lacli.components.parameters import (
    ArrayParameter,
    Choice,
    Graph,
    GraphNode,
    Matrix,
    Parameter,
    Series,
    Size,
    Tensor,
)
from lacli.config import limits
from lacli.config.sweeps import expand_sweep, read_sweep
from lacli.config.tables import TableReader, ValueRange
from lacli.config.validation_errors import KeyPath
from lacli.environments.setup import FloatArray, Setup
from lacli.lanes import INT
lazy from lacli.config.graphs.reader import read_graph, read_node


class ParameterReader(TableReader):
    def read_setups(self, setup: Setup) -> list[Setup]:
        sizes: dict[str, list[float]] = {}
        self._environment = setup.component_class
        setup.reward_scale = self.scale
        parameters = setup.component_class.get_parameters()
        graphs = {n: read_graph(self, p) for n, p in parameters.items() if isinstance(p, Graph)}
        setup.graph = next(filter(None, graphs.values()), None)
        for name, parameter in parameters.items():
            parent = self.section.get(parameter.under, {}) if parameter.under else self.section
            value = parent.get(name, parameter.default)
            if isinstance(parameter, ArrayParameter):
                setup.values[parameter.attribute] = self._read_array(parameter, parent, value)
            elif isinstance(parameter, Graph):
                setup.values[parameter.attribute] = graphs[name]
            elif isinstance(parameter, GraphNode):
                graph = graphs.get(parameter.graph) if parameter.graph else setup.graph
                node = setup.values[parameter.attribute] = read_node(self, parameter, graph)
                if node is not None and graph is setup.graph:
                    setup.marked_nodes[name] = node
            elif isinstance(parameter, Choice):
                setup.values[parameter.attribute] = value
            else:
                key_path = (*self.key_path, *parameter.key_path)
                values = read_sweep(value, key_path, self.errors, parameter.dtype is INT)
                setup.settings[name] = values
                if isinstance(parameter, Size):
                    sizes[name] = values
        self.check_limit(math.prod(map(len, sizes.values())), "sizes", limits.MAX_JOBS)
        key_paths = frozendict({name: parameters[name].key_path for name in setup.settings})
        setup.config = replace(setup.config, key_paths=key_paths)
        return [
            replace(
                setup,
                values=setup.values | {parameters[k].attribute: int(n) for k, n in size.items()},
                settings=setup.settings | {k: [n] for k, n in size.items()},
            )
            for size in expand_sweep(sizes)
        ]

    def _get_bounds(self, parameter: ArrayParameter) -> ValueRange:
        if parameter.rewards:
            return self.scale
        bounds = parameter.bounds
        low = bounds.get("ge", bounds.get("gt", -math.inf))
        return low, bounds.get("le", bounds.get("lt", math.inf))

    def _read_array(
        self, parameter: ArrayParameter, parent: dict[str, Any], value: Any
    ) -> FloatArray | None:
        if value is None:
            return None
        key_path, bounds = parameter.key_path, self._get_bounds(parameter)
        if isinstance(parameter, Series) and isinstance(value, str):
            values, names = self.read_series(parameter.name, bounds)
            self._use_header(names, parameter, value)
        elif isinstance(parameter, Tensor) and (flat := _flatten_valid_tensor(value, bounds)):
            values = self.convert_to_array(flat[0], key_path).reshape(flat[1])
        else:
            if isinstance(parameter, Tensor):
                value = self._read_tensor(value, key_path, bounds)
                self._check_depth(value, key_path)
            elif isinstance(value, str):
                file, is_matrix = value, isinstance(parameter, Matrix)
                value, names, _ = self.read_table(
                    file, key_path, bounds, "row" if is_matrix else "teacher"
                )
                self._use_header(names, parameter, file)
                if not is_matrix:
                    if len(value) > 1:
                        self.abort(key_path, f"{file} must hold one row or one column of values")
                    value = value[0]
            if parameter.name in parent:
                parent[parameter.name] = value
            values = self.convert_to_array(value, key_path)
        # A simulator works in the units of `scale`, and its rewards are mapped afterwards.
        is_scaled = parameter.rewards and not self._environment.is_simulator
        return self.scale_rewards(values) if is_scaled else values

    def _use_header(self, names: list[str], parameter: Parameter, file: str) -> None:
        """Only the header of the table that determines the action count names the actions."""
        environment = self._environment
        first = next(
            p for p in environment.get_parameters().values() if isinstance(p, ArrayParameter)
        )
        if first is parameter and not (
            environment.has_real_actions or environment.is_game or hasattr(environment, "actions")
        ):
            self.set_action_names(names, parameter.key_path, file)

    def _read_tensor(self, node: Any, key_path: KeyPath, bounds: ValueRange) -> Any:
        """Validate each number in `node`, and return it with its files inlined."""
        if isinstance(node, str):
            expects_pairs = self._environment.is_game and tuple(key_path) == ("payoffs",)
            rows, columns, row_names = self.read_table(
                node, key_path, bounds, "action", expects_pairs
            )
            if self._environment.is_game and (columns or row_names):
                table = rows[0] if expects_pairs else rows
                numbered = [
                    [str(index + 1) for index in range(len(axis))] for axis in (table, table[0])
                ]
                self.set_action_names(
                    [row_names or numbered[0], columns or numbered[1]], key_path, node
                )
            return rows
        if not isinstance(node, list) or not node:
            self.abort(key_path, "expected a list of numbers, a list of such lists, or a file name")
        if isinstance(node[0], list | str) and not (len(key_path) > 2 and isinstance(node[0], str)):
            return [
                self._read_tensor(item, (*key_path, index), bounds)
                for index, item in enumerate(node)
            ]
        for index, value in enumerate(node):
            if isinstance(value, bool) or not isinstance(value, int | float) or value - value != 0:
                self.abort((*key_path, index), f"expected a number, not {value!r:.60}")
            if not min(bounds) <= value <= max(bounds):
                message = f"{value:g} is not from {min(bounds):g} to {max(bounds):g}"
                if "scale" not in self.section:
                    message += ". For values in other units, add scale: [worst, best]"
                self.abort((*key_path, index), message)
        return node

    def _check_depth(self, node: Any, key_path: KeyPath) -> int:
        if not isinstance(node[0], list):
            return 1
        depths = [self._check_depth(item, (*key_path, index)) for index, item in enumerate(node)]
        for index, depth in enumerate(depths):
            if depth != depths[0]:
                message = f"this has {depth} axes, but the first has {depths[0]}"
                self.abort((*key_path, index), message)
        return depths[0] + 1


def _flatten_valid_tensor(node: Any, bounds: ValueRange) -> tuple[list[float], list[int]] | None:
    """Return the numbers and the shape of nested lists, or None unless all are plainly valid.

    This is many times faster than the validation that locates an error.
    """
    items, shape = [node], list[int]()
    while all(issubclass(each, list) for each in set(map(type, items))):
        lengths = set(map(len, items))
        if len(lengths) > 1 or 0 in lengths:
            return None
        items, shape = list(chain.from_iterable(items)), [*shape, *lengths]
    if not shape or not set(map(type, items)) <= {int, float}:
        return None
    low, high = sorted(bounds)
    is_valid = all(low <= item <= high and item - item == 0 for item in items)
    return (items, shape) if is_valid else None
