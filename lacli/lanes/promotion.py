"""The rules that give the dtype and the length of a result from those of its operands."""

from numbers import Real

import numpy as np

from lacli.errors import RuleError
from lacli.lanes.backend import BOOL, INT, REAL, SINGLE, WORD, Data, DType, get_backend
from lacli.lanes.interop import VECTOR_HINT, InteropMixin

DTYPE_RANKS = {BOOL: 0, INT: 1, SINGLE: 2, REAL: 3, WORD: 4}
_INTEGER_RANGES = {INT: (-(2**31), 2**31 - 1), WORD: (0, 2**64 - 1)}


class TypedValue(InteropMixin):
    """The data and the type of a `Lanes`, without its operators."""

    __slots__ = ("data", "dtype", "length")
    data: Data
    dtype: DType
    length: int


def get_dtype(value: TypedValue | float) -> DType:
    if isinstance(value, TypedValue):
        return value.dtype
    if isinstance(value, bool | np.bool_):
        return BOOL
    if isinstance(value, int | np.integer) and -(2**31) <= value < 2**31:
        return INT
    if isinstance(value, float | Real):
        return REAL
    raise RuleError(f"a {type(value).__name__} cannot be used as a number here; {VECTOR_HINT}")


def get_common_dtype(a: TypedValue | float, b: TypedValue | float) -> DType:
    """Return the wider dtype. A Python number never widens a float or a WORD."""
    if not isinstance(a, TypedValue):
        a, b = b, a
    first, second = get_dtype(a), get_dtype(b)
    if first is SINGLE and not isinstance(b, TypedValue):
        return first
    return first if DTYPE_RANKS[first] >= DTYPE_RANKS[second] else second


def get_common_length(*values: TypedValue | float) -> int:
    length = 0
    for value in values:
        if isinstance(value, TypedValue) and value.length and value.length != length:
            length = get_backend().unify_lengths(length, value.length) if length else value.length
    return length


def is_unit_bounded(value: TypedValue | float) -> bool:
    """Return whether the magnitude of `value` is known to be at most 1."""
    return value.dtype is BOOL if isinstance(value, TypedValue) else abs(value) <= 1


def get_identity_element(operation: str, dtype: DType) -> float:
    """Return the element that does not change the result of the reduction `operation`."""
    if operation not in ("maximum", "minimum"):
        return operation == "bitwise_and"
    low, high = _INTEGER_RANGES.get(dtype, (-np.inf, np.inf))
    return low if operation == "maximum" else high
