"""Arrays whose access time does not depend on their size."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lacli.errors import RuleError
from lacli.lanes.backend import CANONICAL_DTYPES, INT, REAL, DType, get_backend
from lacli.lanes.control import generate_vector
from lacli.lanes.functions import are_checks_enabled, require
from lacli.lanes.interop import NAN_HINT
from lacli.lanes.promotion import get_common_length
from lacli.lanes.source import get_user_location, is_called_by_user
from lacli.lanes.values import (
    INDEX_MESSAGE,
    Lanes,
    Operand,
    as_index,
    as_indices,
    as_lanes,
    convert_to_data,
    read_elements,
)


class Table:
    """An array of `size` elements in each trial, initially zero. Create it in `start`.

    `table[index]` reads or assigns one element, in a time that does not depend on `size`.
    Reading with a vector of indices returns the vector of those elements.
    """

    def __init__(self, size: int, dtype: DType = REAL) -> None:
        backend = get_backend()
        if isinstance(size, Lanes):
            raise RuleError(
                "`size` of a Table must be a Python int. To take it from a parameter, "
                "name that in sized_by and use self.largest(name)"
            )
        if not isinstance(size, int | np.integer) or size < 1:
            raise RuleError(f"`size` of a Table must be an integer of at least 1, not {size!r}")
        if not isinstance(dtype, np.dtype) or dtype not in CANONICAL_DTYPES:
            raise RuleError(f"`dtype` of a Table must be REAL, INT or BOOL, not {dtype!r}")
        self.size = int(size)
        self.dtype = dtype
        self._array = backend.current_array  # A StateArray concatenates its members' Tables.
        if self._array is not None:
            self._backing_table: Table = self._array.get_backing_table(self.size, dtype)
        elif backend.is_stepping or backend.mutation_trackers:
            raise RuleError("a Table cannot be made during a step or in a loop; make it in start()")
        else:
            self._name = backend.create_table(self.size, dtype)

    def __getitem__(self, index: Operand) -> Lanes:
        name, indices = self._get_address(as_indices(index, self.size))
        return read_elements(partial(get_backend().load, name), indices, self.dtype)

    def __setitem__(self, index: Operand, element: Operand) -> None:
        if get_common_length(element):
            raise RuleError("an element of a Table must be a scalar, not a vector")
        if self.dtype is REAL and are_checks_enabled() and get_user_location():
            require(element == element, f"put NaN in a Table; {NAN_HINT}")
        name, index = self._get_address(as_index(index, self.size))
        get_backend().store(name, index.data, convert_to_data(element, self.dtype))

    def vector(self) -> Lanes:
        """Return a copy of all the elements, as a vector."""
        if self._array is None:
            return Lanes(get_backend().read_table(self._name), self.dtype, self.size)
        return generate_vector(self.size, lambda index: (self[index],))

    def _get_address(self, index: Lanes) -> tuple[str, Lanes]:
        if self._array is None:
            return self._name, index
        return self._backing_table._get_address(self._array.index * self.size + index)


class Constants:
    """A read-only matrix that all trials share: `values`, or else the input called `name`."""

    def __init__(self, name: str, dtype: DType, values: NDArray[Any] | None = None) -> None:
        self._values = values
        self._name = name
        self._dtype = dtype

    def __getitem__(self, indices: tuple[Operand, Operand]) -> Lanes:
        """Return `matrix[row, column]`. Each index may be a scalar or a vector."""
        backend, (row, column) = get_backend(), (as_lanes(index, INT) for index in indices)
        if self._values is not None:
            backend.builtin_matrices[self._name] = self._values
        elif backend.checks_enabled and is_called_by_user():
            shape = backend.get_matrix_shape(self._name)
            for index, size in zip((row, column), shape, strict=True):
                require((index >= 0) & (index < Lanes(size, INT)), INDEX_MESSAGE)
        data = backend.lookup(self._name, self._dtype, row.data, column.data)
        return Lanes(data, self._dtype, get_common_length(row, column))
