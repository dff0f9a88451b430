"""Elementwise functions, constructors and checks."""

import operator
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from lacli.errors import RuleError
from lacli.lanes.backend import BOOL, INT, REAL, SINGLE, DType, get_backend
from lacli.lanes.element_mask import MaskedLength
from lacli.lanes.interop import NUMPY_FUNCTIONS
from lacli.lanes.promotion import DTYPE_RANKS, get_common_dtype, get_common_length, is_unit_bounded
from lacli.lanes.values import (
    OVERFLOW_MESSAGE,
    Lanes,
    Operand,
    apply_binary,
    apply_unary,
    as_indices,
    as_lanes,
    require_all,
    select,
    should_check_overflow,
)


def where(condition: Operand, if_true: Operand, if_false: Operand) -> Lanes:
    """Return `if_true` in the trials and elements where `condition` is true, else `if_false`.

    Both operands are evaluated, and checked, in every trial.
    """
    return select(condition, if_true, if_false)


def minimum(a: Operand, b: Operand) -> Lanes:
    """Return the elementwise minimum of `a` and `b`."""
    return apply_binary("minimum", a, b)


def maximum(a: Operand, b: Operand) -> Lanes:
    """Return the elementwise maximum of `a` and `b`."""
    return apply_binary("maximum", a, b)


def clip(x: Operand, low: Operand, high: Operand) -> Lanes:
    """Return `x` limited to the interval from `low` to `high`."""
    return minimum(maximum(x, low), high)


def _as_float(x: Operand) -> Lanes:
    return x if isinstance(x, Lanes) and x.dtype is SINGLE else as_lanes(x, REAL)


def sqrt(x: Operand) -> Lanes:
    """Return the square root of `x`, or NaN if `x` is negative."""
    return apply_unary("sqrt", _as_float(x))


def floor(x: Operand) -> Lanes:
    """Return the largest integer that is at most `x`, as a float."""
    return apply_unary("floor", _as_float(x))


def full(length: int, value: Operand, dtype: DType = REAL) -> Lanes:
    """Return a vector of `length` copies of `value`, or a scalar if `length` is 0."""
    element, length = as_lanes(value, dtype), operator.index(length)
    if not length or element.length:
        return element
    return Lanes(get_backend().broadcast(element.data, length), dtype, length)


def zeros(length: int = 0, dtype: DType = REAL) -> Lanes:
    """Return a vector of `length` zeros, or a scalar zero if `length` is 0."""
    return full(length, 0, dtype)


def positions(length: int) -> Lanes:
    """Return the integer vector 0, 1, ..., `length` - 1."""
    length = operator.index(length)
    return Lanes(get_backend().arange(length), INT, length)


def stack(numbers: Iterable[Operand]) -> Lanes:
    """Return a vector of the scalars in `numbers`, with the widest of their dtypes."""
    elements = [as_lanes(number) for number in numbers]
    if not elements or any(element.length for element in elements):
        raise RuleError("`numbers` of stack must be one or more scalars, and no vectors")
    dtype = max((element.dtype for element in elements), key=DTYPE_RANKS.__getitem__)
    data = get_backend().stack([element.astype(dtype).data for element in elements], dtype)
    return Lanes(data, dtype, len(elements))


def bincount(indices: Lanes, length: int, weights: Operand = 1) -> Lanes:
    """Return a vector of `length` whose element i is the sum of `weights` where `indices` is i.

    `weights` is a scalar, or a vector as long as `indices`. The default counts the occurrences of
    each index. Float weights are added in order, and integer or boolean weights give integers.
    """
    if not isinstance(length, int | np.integer | MaskedLength) or operator.index(length) < 1:
        raise RuleError(f"`length` of bincount must be a Python int of at least 1, not {length!r}")
    if not get_common_length(indices):
        raise RuleError("`indices` of bincount must be a vector, not a scalar")
    length, dtype = operator.index(length), get_common_dtype(weights, 1)
    terms = full(get_common_length(indices, weights), weights, dtype)
    indices = as_indices(indices, length)
    may_overflow = dtype is INT and not is_unit_bounded(weights)
    if may_overflow and should_check_overflow():
        totals = Lanes(get_backend().bincount(indices, terms.astype(REAL), length), REAL, length)
        require_all(abs(totals) < 2.0**31, OVERFLOW_MESSAGE)
    return Lanes(get_backend().bincount(indices, terms, length), dtype, length)


def are_checks_enabled() -> bool:
    """Return whether `require` has an effect, which it does if the model contains a plugin."""
    return get_backend().checks_enabled


def require(condition: Operand, message: str) -> None:
    """Stop the run with `message` if `condition` is false in any trial or element."""
    if are_checks_enabled():
        require_all(as_lanes(condition, BOOL), message)


@contextmanager
def attribute_checks_to(component: Hashable) -> Iterator[None]:
    """Attribute check failures inside this context to `component`."""
    backend = get_backend()
    outer, backend.source_component = backend.source_component, component
    yield
    backend.source_component = outer


@contextmanager
def suppress_checks(is_suppressed: bool) -> Iterator[None]:
    """If `is_suppressed`, skip the checks in this context, except those in user code."""
    backend = get_backend()
    outer, backend.suppresses_checks = backend.suppresses_checks, is_suppressed
    yield
    backend.suppresses_checks = outer


NUMPY_FUNCTIONS.update(
    {function.__name__: function for function in (where, minimum, maximum, clip, sqrt, floor)},
    **{
        name: getattr(Lanes, name)
        for name in ("sum", "mean", "max", "min", "any", "all", "cumsum", "copy")
    },
    absolute=abs,
    negative=operator.neg,
    square=lambda x: x * x,
    add=operator.add,
    subtract=operator.sub,
    multiply=operator.mul,
    divide=operator.truediv,
    less=operator.lt,
    less_equal=operator.le,
    greater=operator.gt,
    greater_equal=operator.ge,
    equal=operator.eq,
    not_equal=operator.ne,
)
