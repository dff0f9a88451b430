"""`Lanes` and its operators, which define the semantics of every expression."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from lacli.errors import RuleError
from lacli.lanes.backend import (
    BOOL,
    INT,
    REAL,
    SINGLE,
    WORD,
    Data,
    DType,
    allocate_serial,
    get_backend,
)
from lacli.lanes.interop import NUMPY_FUNCTIONS, VECTOR_HINT
from lacli.lanes.printing import format_value, get_plain_value
from lacli.lanes.promotion import (
    TypedValue,
    get_common_dtype,
    get_common_length,
    get_dtype,
    get_identity_element,
    is_unit_bounded,
)
from lacli.lanes.source import is_called_by_user

type Operand = Lanes | float

_COMPARISONS = {"less", "less_equal", "equal", "not_equal"}
_BITWISE = {"bitwise_and", "bitwise_or", "bitwise_xor"}
_OVERFLOWING = {"add", "subtract", "multiply", "left_shift"}

OVERFLOW_MESSAGE = (
    "computed an integer that does not fit in 32 bits; "
    "to use floating point, multiply by 1.0 first, and look for a division by 0"
)
INDEX_MESSAGE = "used an index outside its vector or Table, or chose an action that does not exist"


def convert_to_data(value: Operand, dtype: DType) -> Data:
    if not isinstance(value, Lanes):
        if type(value) is not int and type(value) is not float:
            get_dtype(value)  # raises RuleError unless it is a number
        return get_backend().constant(value, dtype)
    if dtype is INT and value.dtype is REAL and should_check_overflow():
        require_all(abs(value) < 2.0**31, OVERFLOW_MESSAGE)
    return (
        value.data
        if value.dtype is dtype
        else get_backend().convert(value.data, value.dtype, dtype)
    )


def as_lanes(value: Operand, dtype: DType | None = None) -> Lanes:
    dtype = get_dtype(value) if dtype is None else dtype
    return Lanes(
        convert_to_data(value, dtype), dtype, value.length if isinstance(value, Lanes) else 0
    )


def apply_binary(operation: str, a: Operand, b: Operand) -> Lanes:
    dtype = get_common_dtype(a, b)
    if "shift" in operation and dtype is REAL:
        raise RuleError(
            "<< and >> need integer operands, not floats; multiply by a power of 2 instead"
        )
    if operation in _BITWISE:
        if dtype is REAL:
            raise RuleError(
                "&, | and ^ cannot take floats; put each comparison in brackets: (x > 0) & (y > 0)"
            )
    elif operation == "divide":
        dtype = dtype if dtype is SINGLE else REAL
    elif dtype is BOOL:
        dtype = INT
    data = get_backend().apply(
        operation, dtype, convert_to_data(a, dtype), convert_to_data(b, dtype)
    )
    result = Lanes(data, BOOL if operation in _COMPARISONS else dtype, get_common_length(a, b))
    if dtype is INT and operation in _OVERFLOWING and should_check_overflow():
        _check_overflow(operation, a, b, result)
    return result


def require_all(condition: Lanes, message: str, is_implied: bool = False) -> None:
    """Check `condition` in every element.

    A check is implied if its failure guarantees that a later check fails. It then only identifies
    the cause, and costs nothing in code without diagnostics.
    """
    failure_mask = ~condition
    if failure_mask.length:
        failure_mask = failure_mask.astype(BOOL)._reduce("bitwise_or", is_check=True)
    get_backend().require(failure_mask.data, message, is_implied)


def should_check_overflow() -> bool:
    """Only user code is checked. Built-in code cannot overflow, or wraps deliberately."""
    return get_backend().checks_enabled and is_called_by_user()


def _check_overflow(operation: str, a: Operand, b: Operand, result: Lanes) -> None:
    if operation == "left_shift":
        require_all(result >> b == a, OVERFLOW_MESSAGE)
    # An increment of 1 cannot overflow within the maximum step count.
    elif not (is_unit_bounded(a) or is_unit_bounded(b)):
        require_all(abs(apply_binary(operation, as_lanes(a, REAL), b)) < 2.0**31, OVERFLOW_MESSAGE)


def select(condition: Operand, if_true: Operand, if_false: Operand) -> Lanes:
    dtype = get_common_dtype(if_true, if_false)
    operands = (
        convert_to_data(condition, BOOL),
        convert_to_data(if_true, dtype),
        convert_to_data(if_false, dtype),
    )
    return Lanes(
        get_backend().apply("where", dtype, *operands),
        dtype,
        get_common_length(condition, if_true, if_false),
    )


def apply_unary(operation: str, value: Lanes) -> Lanes:
    return Lanes(get_backend().apply(operation, value.dtype, value.data), value.dtype, value.length)


def as_index(index: Operand, size: int) -> Lanes:
    """Like `as_indices`, but `index` must be a scalar."""
    if length := get_common_length(index):
        raise RuleError(f"the index must be a scalar, not a vector of length {length}")
    return as_indices(index, size)


def as_indices(indices: Operand, size: int) -> Lanes:
    """Return a scalar or a vector as INT. If checks are enabled, it must be in [0, `size`)."""
    indices = as_lanes(indices)
    if indices.length and indices.dtype is BOOL:
        raise RuleError(
            "a vector of indices cannot be boolean; to mask elements, write "
            "where(mask, vector, 0), and for the indices 0 and 1, mask.astype(INT)"
        )
    if get_backend().checks_enabled:
        require_all((indices >= 0) & (indices < size), INDEX_MESSAGE)
    return indices.astype(INT)


def read_elements(read: Callable[[Data], Data], indices: Lanes, dtype: DType) -> Lanes:
    """Apply `read` to a scalar index, or to each element of a vector of indices."""
    data = get_backend().gather(read, indices) if indices.length else read(indices.data)
    return Lanes(data, dtype, indices.length)


def _multiply(a: Operand, b: Operand) -> Lanes:
    # Masking is cheaper than converting and multiplying.
    for mask, other in (a, b), (b, a):
        if isinstance(mask, Lanes) and mask.dtype is BOOL:
            if get_dtype(other) is BOOL:
                return apply_binary("bitwise_and", mask, other)
            return select(mask, other, 0)
    return apply_binary("multiply", a, b)


def _floor_divide(a: Operand, b: Operand) -> Lanes:
    # Floats represent every INT exactly, and do not trap on division by zero.
    quotient = apply_unary("floor", apply_binary("divide", a, b))
    return quotient if get_common_dtype(a, b) is REAL else quotient.astype(INT)


def _power(base: Operand, exponent: Operand) -> Lanes:
    result: Lanes = NUMPY_FUNCTIONS["power"](base, exponent)
    return result


type _Operator = Callable[[Lanes, Operand], Lanes]


def _make_operators(
    operation: str | Callable[[Operand, Operand], Lanes],
) -> tuple[_Operator, _Operator]:
    """Return an operator method and its reflected form."""
    if not isinstance(operation, str):
        return (lambda a, b: operation(a, b)), (lambda a, b: operation(b, a))
    is_comparison = operation in _COMPARISONS
    fast_path_dtypes: tuple[DType, ...] = (REAL, SINGLE) if operation == "divide" else (INT, WORD)
    if "shift" not in operation and operation != "divide":
        fast_path_dtypes += (BOOL,) if operation in _BITWISE else (REAL, SINGLE)

    def apply_forward(a: Lanes, b: Operand) -> Lanes:
        # Fast path: most operands have the same dtype, and small jobs spend most time here.
        dtype = a.dtype
        backend = get_backend()
        if dtype in fast_path_dtypes and not (dtype is INT and backend.checks_enabled):
            if type(b) is Lanes and b.dtype is dtype and (a.length == b.length or not b.length):
                data = backend.apply(operation, dtype, a.data, b.data)
                return Lanes(data, BOOL if is_comparison else dtype, a.length)
            is_small_integer = type(b) is int and dtype is not BOOL and 0 <= b < 2**31
            if is_small_integer or (type(b) is float and dtype is REAL):
                data = backend.apply(operation, dtype, a.data, backend.constant(b, dtype))  # type: ignore[arg-type]
                return Lanes(data, BOOL if is_comparison else dtype, a.length)
        return apply_binary(operation, a, b)

    return apply_forward, lambda a, b: apply_binary(operation, b, a)


class Lanes(TypedValue):
    """A scalar in each trial or, if `length` is not 0, a vector of that length in each trial.

    Operators are elementwise, and treat true and false as 1 and 0. No value is a view of another.
    The index of a vector may differ between trials.
    """

    __slots__ = ("serial",)

    def __init__(self, data: Data, dtype: DType, length: int = 0) -> None:
        self.data = data
        self.dtype = dtype
        self.length = length
        self.serial = allocate_serial()

    __add__, __radd__ = _make_operators("add")
    __sub__, __rsub__ = _make_operators("subtract")
    __mul__, __rmul__ = _make_operators(_multiply)
    __truediv__, __rtruediv__ = _make_operators("divide")
    __floordiv__, __rfloordiv__ = _make_operators(_floor_divide)
    __mod__, __rmod__ = _make_operators(lambda a, b: a - b * _floor_divide(a, b))
    __pow__, __rpow__ = _make_operators(_power)
    __and__, __rand__ = _make_operators("bitwise_and")
    __or__, __ror__ = _make_operators("bitwise_or")
    __xor__, __rxor__ = _make_operators("bitwise_xor")
    __lshift__, __rlshift__ = _make_operators("left_shift")
    __rshift__, __rrshift__ = _make_operators("right_shift")
    __lt__, __gt__ = _make_operators("less")
    __le__, __ge__ = _make_operators("less_equal")
    __eq__ = _make_operators("equal")[0]  # type: ignore[assignment]
    __ne__ = _make_operators("not_equal")[0]  # type: ignore[assignment]

    def __neg__(self) -> Lanes:
        return self * -1

    def __abs__(self) -> Lanes:
        return (
            apply_unary("absolute", self)
            if self.dtype.kind == "f"
            else apply_binary("maximum", self, -self)
        )

    def __invert__(self) -> Lanes:
        return self ^ (True if self.dtype is BOOL else -1)

    def astype(self, dtype: DType) -> Lanes:
        """Convert to REAL, INT or BOOL. Conversion to INT truncates toward zero."""
        if not isinstance(dtype, np.dtype):
            raise RuleError(f"astype takes REAL, INT or BOOL from lacli.schemes, not {dtype!r}")
        return as_lanes(self, dtype)

    def view(self, dtype: DType) -> Lanes:
        """Reinterpret the bits as `dtype`."""
        return Lanes(get_backend().reinterpret(self.data, self.dtype, dtype), dtype, self.length)

    def copy(self) -> Lanes:
        """Return a value that later assignments to elements of this one do not affect."""
        return Lanes(self.data, self.dtype, self.length)

    def sum(self) -> Lanes:
        """Return the sum of the elements, added in index order."""
        if self.dtype is INT and should_check_overflow():
            require_all(abs(self.astype(REAL).sum()) < 2.0**31, OVERFLOW_MESSAGE)
        return self._as_numeric()._reduce("add")

    def mean(self) -> Lanes:
        """Return the arithmetic mean of the elements."""
        mask = self.get_element_mask()
        return self.sum() / (len(self) if mask is None else mask.sum())

    def max(self) -> Lanes:
        """Return the largest element."""
        return self._as_numeric()._reduce("maximum")

    def min(self) -> Lanes:
        """Return the smallest element."""
        return self._as_numeric()._reduce("minimum")

    def any(self) -> Lanes:
        """Return whether any element is nonzero."""
        return self.astype(BOOL)._reduce("bitwise_or")

    def all(self) -> Lanes:
        """Return whether every element is nonzero."""
        return self.astype(BOOL)._reduce("bitwise_and")

    def cumsum(self) -> Lanes:
        """Return the vector of cumulative sums."""
        numeric = self._as_numeric()._fill_hidden_elements("add")
        if self.dtype is INT and should_check_overflow():
            require_all(abs(self.astype(REAL).cumsum()) < 2.0**31, OVERFLOW_MESSAGE)
        return Lanes(get_backend().cumsum(numeric), numeric.dtype, len(self))

    def drop_last(self) -> Lanes:
        return Lanes(get_backend().slice(self, len(self) - 1), self.dtype, self.length - 1)

    def _as_numeric(self) -> Lanes:
        return self.astype(INT) if self.dtype is BOOL else self

    def _reduce(self, operation: str, is_check: bool = False) -> Lanes:
        len(self)  # raises RuleError for a scalar
        vector = self._fill_hidden_elements(operation, is_check)
        return Lanes(get_backend().reduce(operation, vector), self.dtype)

    def get_element_mask(self, is_check: bool = False) -> Lanes | None:
        """Return the mask of the enclosing `mask_elements`, if it applies to this vector."""
        find_mask = get_backend().find_element_mask
        return None if find_mask is None else find_mask(self.length, is_check)

    def _fill_hidden_elements(self, operation: str, is_check: bool = False) -> Lanes:
        if (mask := self.get_element_mask(is_check)) is None:
            return self
        return select(mask, self, as_lanes(get_identity_element(operation, self.dtype), self.dtype))

    def __len__(self) -> int:
        if not self.length:
            raise RuleError("expected a vector, but this value is a scalar in each trial")
        return self.length

    def __iter__(self) -> Iterator[Lanes]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Lanes | int) -> Lanes:
        """Return one element or, if `index` is a vector, the vector of the indexed elements."""
        if isinstance(index, Lanes) and index.length:
            indices = as_indices(index, len(self))
            return read_elements(partial(get_backend().extract, self), indices, self.dtype)
        return Lanes(get_backend().extract(self, self._convert_index(index)), self.dtype)

    def __setitem__(self, index: Lanes | int, element: Operand) -> None:
        if get_common_length(element):
            raise RuleError("an element of a vector must be a scalar, not a vector")
        dtype = get_common_dtype(self, element)
        data = get_backend().insert(
            self.astype(dtype), self._convert_index(index), convert_to_data(element, dtype)
        )
        self.assign_in_place(Lanes(data, dtype, self.length))

    def assign_in_place(self, other: Lanes) -> None:
        """Replace the contents, and notify the mutation trackers."""
        for tracker in get_backend().mutation_trackers:
            tracker.record_vector_edit(self)
        self.data, self.dtype = other.data, other.dtype

    def _convert_index(self, index: Lanes | int) -> Data:
        if isinstance(index, Lanes):
            return as_index(index, len(self)).data
        if not isinstance(index, int | np.integer):
            raise RuleError(
                f"an index must be an integer or a vector, not {index!r}; {VECTOR_HINT}"
            )
        if not -len(self) <= index < len(self):
            raise RuleError(f"index {index} is out of range for a vector of length {len(self)}")
        return get_backend().constant(index % len(self), INT)

    def __repr__(self) -> str:
        if isinstance(self.data, np.ndarray) and get_plain_value(self) is None:
            return f"Lanes({self.data})"  # all the trials of a batch, as a debugger shows them
        return format_value(self)

    def __format__(self, format_spec: str) -> str:
        return format_value(self, format_spec)
