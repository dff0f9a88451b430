"""The interface that a backend implements, and the backend that is active in this thread."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from lacli.errors import RuleError
from lacli.lanes.source import get_user_location

type DType = np.dtype[Any]
type Data = Any  # a backend's representation of a value: an array or an IR node

BOOL: DType = np.dtype(np.bool_)
INT: DType = np.dtype(np.int32)
SINGLE: DType = np.dtype(np.float32)  # only for transforming random draws
REAL: DType = np.dtype(np.float64)
WORD: DType = np.dtype(np.uint64)  # raw bits

MAX_UNROLLED_LENGTH = 12  # A vector up to this length is unrolled, and kept in registers.
MIN_SCATTER_LENGTH = 20  # From this length, a loop costs more than a scatter or a misprediction.

# Dtypes are compared by identity, and an unpickled array has a copy of its dtype.
CANONICAL_DTYPES = {dtype: dtype for dtype in (BOOL, INT, SINGLE, REAL, WORD)}

_active_backend: ContextVar[Backend] = ContextVar("backend")
get_backend = _active_backend.get

# Serial numbers distinguish the values and Parts that a loop creates from those that predate it.
allocate_serial = itertools.count().__next__


class ValueType(NamedTuple):
    dtype: DType
    length: int  # 0 for a scalar


class Value(Protocol):
    data: Data
    dtype: DType
    length: int


@dataclass(slots=True)
class TypedData:
    data: Data
    dtype: DType
    length: int


class Check(NamedTuple):
    message: str
    location: str  # the user's file and line, if the check was reached from there
    source_component: Hashable


@dataclass
class TraceMetadata:
    """The results of tracing that every engine needs in order to run the model identically."""

    checks: dict[Check, int] = field(default_factory=dict)  # numbered from 1
    # For each StateArray, the type of each state variable of its members.
    member_types: dict[int, dict[str, ValueType]] = field(default_factory=dict)
    # The `for` statements that NumPy must not skip, because their bodies widen a variable's type.
    widening_statements: set[Hashable] = field(default_factory=set)
    # What the environment's code depends on: "policy" if it reads a player's probabilities, "step"
    # if it reads the step count, and "state" if a step changes its attributes. "policy feedback"
    # means that a plugin reads probabilities in a hook that can affect the rewards.
    dependencies: set[str] = field(default_factory=set)
    # For each plugin scheme that has had an action mask, which of its vectors the mask applies to.
    action_axes: dict[Hashable, Any] = field(default_factory=dict)
    has_print: bool = False  # whether a plugin calls `print`
    while_iteration_estimate: int = 2  # of each `repeat_while`, for the estimate of a step's cost


class Backend(ABC):
    """The primitive operations. The caller has converted their operands to a common dtype.

    A method that corresponds to an IR operation has that operation's name.
    """

    is_tracing = False  # whether it records operations instead of evaluating them
    is_single_trial = False  # whether the code runs one trial, vectorised over elements

    def __init__(self, checks_enabled: bool = False, metadata: TraceMetadata | None = None) -> None:
        self.checks_enabled = checks_enabled
        self.metadata = metadata or TraceMetadata()
        self.builtin_matrices: dict[str, NDArray[Any]] = {}  # those that the model has read
        self.mask: Data = None  # inside a conditional, the lanes that it applies to
        self.find_element_mask: Callable[[int, bool], Any] | None = None  # see `mask_elements`
        self.active_mask: Data = None  # the lanes that are checked, or None for all
        self.source_component: Hashable = None  # to which check failures are attributed
        self.suppresses_checks = False  # outside user code
        self.built_at: int | None = None  # the serial number at which the model was complete
        self.parts: WeakValueDictionary[int, Any] = WeakValueDictionary()  # by serial number
        self.mutation_trackers: list[Any] = []  # one for each enclosing body
        self.current_array: Any = None  # the StateArray whose member is under construction
        self.array_count = 0  # of the StateArrays created so far

    @contextmanager
    def activate(self) -> Iterator[None]:
        token = _active_backend.set(self)
        try:
            with np.errstate(all="ignore"):  # `where` also evaluates the discarded operand
                yield
        finally:
            _active_backend.reset(token)

    @property
    def is_stepping(self) -> bool:
        return self.built_at is not None

    def require(self, failure_mask: Data, message: str, is_implied: bool = False) -> None:
        if self.suppresses_checks and not get_user_location():
            return
        for mask in self.mask, self.active_mask:
            if mask is not None:
                failure_mask = self.apply("bitwise_and", BOOL, failure_mask, mask)
        checks = self.metadata.checks

        def register_check() -> int:
            check = Check(message, get_user_location(), self.source_component)
            return checks.setdefault(check, len(checks) + 1)

        self.record_failure(failure_mask, register_check, is_implied)

    def is_trusted(self, data: Data) -> bool:
        """Return whether `data` is known to be unchanged by user code since its last check."""
        return not self.checks_enabled

    def unify_lengths(self, first: int, second: int) -> int:
        """Return the length of an elementwise result whose operands differ in length."""
        raise RuleError(f"vector operands have different lengths: {first} and {second}")

    def has_nan(self, value: Value) -> Data:
        is_nan = self.apply("not_equal", value.dtype, value.data, value.data)
        if not value.length:
            return is_nan
        return self.reduce("bitwise_or", TypedData(is_nan, BOOL, value.length))

    def find_two_values(self, vector: Value) -> tuple[Data, Data, Data] | None:
        """Return the operands of `vector` if it is known to be `where(mask, scalar, scalar)`."""
        return None

    # Elementwise operations

    @abstractmethod
    def constant(self, value: float, dtype: DType) -> Data: ...

    @abstractmethod
    def apply(self, operation: str, dtype: DType, *operands: Data) -> Data:
        """Apply the NumPy function named `operation` to operands of `dtype`."""

    @abstractmethod
    def convert(self, data: Data, source: DType, target: DType) -> Data: ...

    @abstractmethod
    def reinterpret(self, data: Data, source: DType, target: DType) -> Data: ...

    @abstractmethod
    def clamp(self, index: Data, size: int) -> Data:
        """Return `index`, or `size` - 1 if `index` is out of range."""

    # Vectors

    @abstractmethod
    def arange(self, length: int) -> Data:
        """Return the vector 0, 1, ..., `length` - 1."""

    @abstractmethod
    def broadcast(self, data: Data, length: int) -> Data:
        """Return a vector of `length` copies of the scalar `data`."""

    @abstractmethod
    def stack(self, elements: Sequence[Data], dtype: DType) -> Data: ...

    @abstractmethod
    def slice(self, vector: Value, length: int) -> Data:
        """Return the first `length` elements."""

    @abstractmethod
    def extract(self, vector: Value, index: Data) -> Data:
        """Return one element. Every read, of any kind, clamps an index that is out of range."""

    @abstractmethod
    def insert(self, vector: Value, index: Data, element: Data) -> Data:
        """Return a copy with one element replaced, or unchanged if `index` is out of range."""

    @abstractmethod
    def reduce(self, operation: str, vector: Value) -> Data:
        """Combine the elements strictly in index order, which determines the rounding."""

    @abstractmethod
    def cumsum(self, vector: Value) -> Data: ...

    @abstractmethod
    def gather(self, read: Callable[[Data], Data], indices: Value) -> Data:
        """Return the vector of `read(index)` for each of `indices`.

        `read` is an `extract` or a `load`. An eager backend may pass it all the indices at once.
        """

    @abstractmethod
    def bincount(self, indices: Value, weights: Value, length: int) -> Data:
        """Add each weight, in order, to the element of a zero vector at its clamped index."""

    def generate_vectors(
        self,
        length: int,
        elements_per_call: int,
        compute_elements: Callable[[Data], Sequence[Value]],
        unroll: bool,
    ) -> list[tuple[Data, DType]]:
        """Build vectors of `length` by repeated calls of `compute_elements(call_index)`.

        Each call returns `elements_per_call` elements of each vector. `unroll` allows the calls for
        a short vector to be unrolled.
        """
        step = elements_per_call
        calls = [compute_elements(self.constant(n, INT)) for n in range(-(-length // step))]
        vectors = []
        for start in range(0, len(calls[0]), step):
            elements = [each for call in calls for each in call[start : start + step]][:length]
            dtype = elements[-1].dtype  # the widest, if the calls have widened a variable
            data = [
                each.data if each.dtype is dtype else self.convert(each.data, each.dtype, dtype)
                for each in elements
            ]
            vectors.append((self.stack(data, dtype), dtype))
        return vectors

    # Memory

    @abstractmethod
    def lookup(self, name: str, dtype: DType, row: Data, column: Data) -> Data:
        """Read a matrix that all trials share."""

    @abstractmethod
    def get_matrix_shape(self, name: str) -> tuple[Data, Data]:
        """Return the row count and the column count of a shared matrix."""

    @abstractmethod
    def create_table(self, size: int, dtype: DType) -> str: ...

    @abstractmethod
    def load(self, table: str, index: Data) -> Data: ...

    @abstractmethod
    def read_table(self, table: str) -> Data:
        """Return the whole table as a vector."""

    @abstractmethod
    def store(self, table: str, index: Data, element: Data) -> None:
        """Write one element, in the lanes of `self.mask`."""

    # Checks

    @abstractmethod
    def record_failure(
        self, failure_mask: Data, register_check: Callable[[], int], is_implied: bool
    ) -> None:
        """Record the check's number in the lanes of `failure_mask` that have not failed before."""

    @abstractmethod
    def get_valid_lane_mask(self) -> Data:
        """Return the lanes that have not failed a check."""

    # Control flow. Each method yields once for each execution of the body's Python code.

    @abstractmethod
    def if_any(self, condition: Data, at_least_once: bool, is_unlikely: bool) -> Iterator[None]: ...

    @abstractmethod
    def while_any(self, condition: Callable[[], Data], at_least_once: bool) -> Iterator[None]: ...

    @abstractmethod
    def repeat(self, indices: range) -> Iterator[Data]: ...
