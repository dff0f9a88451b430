"""The backend that records each operation as an IR node instead of evaluating it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from lacli.compiler.builder import Builder, has_scalar_arms
from lacli.compiler.carried import CarriedVariables
from lacli.compiler.ir import (
    AddressSpace,
    Attribute,
    Branch,
    NanPolicy,
    Node,
    Op,
    Reduction,
    SharedMatrix,
    Storage,
)
from lacli.compiler.model import (
    CHECK_VARIABLES,
    FAILED_CHECK,
    FAILED_STEP,
    STEPS_STARTED,
    UNKNOWN_CHECK,
    ModelSpec,
)
from lacli.lanes.backend import (
    BOOL,
    INT,
    MAX_UNROLLED_LENGTH,
    Backend,
    Data,
    DType,
    TraceMetadata,
    TypedData,
    Value,
)
from lacli.lanes.mutations import MutationTracker
from lacli.lanes.source import get_user_location
from lacli.lanes.state import AttributeRef

_MAX_UNROLLED_ITERATIONS = 5


class Tracer(Backend):
    is_tracing = True

    def __init__(
        self, column_counts: Mapping[str, int], spec: ModelSpec, metadata: TraceMetadata
    ) -> None:
        super().__init__(spec.checks_enabled, metadata)
        self.is_single_trial = spec.is_single_trial
        self.builder = Builder()
        self.tables: dict[str, Storage] = {}
        self.check_arrays = {
            name: Storage(*value_type, AddressSpace.ARRAY, f".{name}")
            for name, value_type in CHECK_VARIABLES.items()
        }
        self.steps_started = Storage.create_variable(CHECK_VARIABLES[STEPS_STARTED].dtype)
        self.checked_values: set[Node] = set()  # the state at the start of the step
        self._column_counts = column_counts
        self._has_failed = Storage.create_variable(BOOL)

    def constant(self, value: float, dtype: DType) -> Data:
        return self.builder.constant(value, dtype)

    def apply(self, operation: str, dtype: DType, *operands: Data) -> Data:
        op = Op(operation)
        return self.builder.apply(op, *operands, attribute=self._get_nan_policy(op, dtype))

    def _get_nan_policy(self, op: Op, dtype: DType) -> NanPolicy | None:
        """Propagating NaN is slower, and only user code can have produced an unchecked NaN."""
        is_float_extremum = op in (Op.MINIMUM, Op.MAXIMUM) and dtype.kind == "f"
        propagates = is_float_extremum and self.checks_enabled and get_user_location()
        return NanPolicy.PROPAGATE if propagates else None

    def is_trusted(self, data: Data) -> bool:
        return super().is_trusted(data) or data in self.checked_values

    def has_nan(self, value: Value) -> Data:
        """Skip the values that were checked earlier: the step's initial state, and Tables."""
        builder, node = self.builder, value.data
        if self._is_never_nan(node):
            return builder.constant(False, BOOL)
        if node.op is Op.INSERT and self._is_never_nan(node.inputs[0]):
            _, index, element = node.inputs
            is_in_range = builder.apply(Op.IN_RANGE, index, builder.integer(node.length - 1))
            is_nan = builder.apply(Op.NOT_EQUAL, element, element)
            return builder.apply(Op.BITWISE_AND, is_in_range, is_nan)
        return super().has_nan(value)

    def _is_never_nan(self, node: Node, depth: int = 4) -> bool:
        if node.bounds or node.op is Op.LOAD or node in self.checked_values:
            return True
        # A sum of two non-NaN values is NaN only if both are infinite.
        is_safe_sum = node.op is Op.ADD and any(source.bounds for source in node.inputs)
        if depth == 0 or not (is_safe_sum or node.op is Op.WHERE):
            return False
        return all(self._is_never_nan(source, depth - 1) for source in node.inputs)

    def find_two_values(self, vector: Value) -> tuple[Data, Data, Data] | None:
        return vector.data.inputs if has_scalar_arms(vector.data) else None

    def convert(self, data: Data, source: DType, target: DType) -> Data:
        return self.builder.apply(Op.CONVERT, data, dtype=target)

    def reinterpret(self, data: Data, source: DType, target: DType) -> Data:
        return self.builder.apply(Op.REINTERPRET, data, dtype=target)

    # Vectors

    def arange(self, length: int) -> Data:
        return self.builder.emit_value(Op.ARANGE, INT, length)

    def broadcast(self, data: Data, length: int) -> Data:
        return self.builder.emit_value(Op.BROADCAST, data.dtype, length, data)

    def stack(self, elements: Sequence[Data], dtype: DType) -> Data:
        return self.builder.emit_value(Op.STACK, dtype, len(elements), *elements)

    def slice(self, vector: Value, length: int) -> Data:
        return self.builder.emit_value(Op.SLICE, vector.dtype, length, vector.data)

    def extract(self, vector: Value, index: Data) -> Data:
        index = self.clamp(index, vector.length)
        return self.builder.emit_value(Op.EXTRACT, vector.dtype, 0, vector.data, index)

    def insert(self, vector: Value, index: Data, element: Data) -> Data:
        return self.builder.emit_value(
            Op.INSERT, vector.dtype, vector.length, vector.data, index, element
        )

    def reduce(self, operation: str, vector: Value) -> Data:
        reduction = Reduction(Op(operation), self._get_nan_policy(Op(operation), vector.dtype))
        return self.builder.emit_value(Op.REDUCE, vector.dtype, 0, vector.data, attribute=reduction)

    def cumsum(self, vector: Value) -> Data:
        return self.builder.emit_value(
            Op.CUMSUM, vector.dtype, vector.length, vector.data, attribute=Reduction(Op.ADD)
        )

    def gather(self, read: Callable[[Data], Data], indices: Value) -> Data:
        def read_element(n: Node) -> list[Value]:
            element = read(self.extract(indices, n))
            return [TypedData(element, element.dtype, 0)]

        ((vector, _),) = self.generate_vectors(indices.length, 1, read_element, unroll=True)
        return vector

    def bincount(self, indices: Value, weights: Value, length: int) -> Data:
        builder, dtype, zero = self.builder, weights.dtype, self.builder.integer(0)
        totals = Storage(dtype, length, AddressSpace.SCRATCH)
        with builder.emit_counted_loop(zero, builder.integer(length), 1) as index:
            builder.store(totals, index, builder.constant(0, dtype))
        with builder.emit_counted_loop(zero, builder.integer(indices.length), 1) as n:
            index = self.clamp(self.extract(indices, n), length)
            total = builder.apply(Op.ADD, builder.load(totals, index), self.extract(weights, n))
            builder.store(totals, index, total)
        return builder.get(totals)

    def generate_vectors(
        self,
        length: int,
        elements_per_call: int,
        compute_elements: Callable[[Data], Sequence[Value]],
        unroll: bool,
    ) -> list[tuple[Data, DType]]:
        builder, call_count = self.builder, -(-length // elements_per_call)
        if call_count == 1 or (unroll and length <= MAX_UNROLLED_LENGTH):
            return super().generate_vectors(length, elements_per_call, compute_elements, unroll)
        for call_index in self.emit_counted_loop(builder.integer(0), builder.integer(call_count)):
            elements = compute_elements(call_index)
            first = builder.apply(Op.MULTIPLY, call_index, builder.integer(elements_per_call))
            buffers = [
                Storage(each.dtype, call_count * elements_per_call, AddressSpace.SCRATCH)
                for each in elements[::elements_per_call]
            ]
            for n, element in enumerate(elements):
                index = builder.apply(Op.ADD, first, builder.integer(n % elements_per_call))
                builder.store(buffers[n // elements_per_call], index, element.data)
        return [
            (builder.emit_statement(Op.GET, buffer.dtype, length, attribute=buffer), buffer.dtype)
            for buffer in buffers
        ]

    def clamp(self, index: Node, size: int) -> Node:
        """Clamping keeps even an incorrect rule inside its own memory."""
        return self.builder.apply(Op.CLAMP, index, self.builder.integer(size - 1))

    # Memory

    def get_matrix_shape(self, name: str) -> tuple[Data, Data]:
        if name in self.builtin_matrices:
            row_count, column_count = self.builtin_matrices[name].shape
            return self.builder.integer(row_count), self.builder.integer(column_count)
        count = self.builder.emit_value(Op.ARGUMENT, INT, 0, attribute=f"rows of {name}")
        count.bounds = 1, 2**31 - 1
        return count, self.builder.integer(self._column_counts[name])

    def lookup(self, name: str, dtype: DType, row: Data, column: Data) -> Data:
        builder, (row_count, column_count) = self.builder, self.get_matrix_shape(name)
        last_row = builder.apply(Op.SUBTRACT, row_count, builder.integer(1))
        row = builder.apply(Op.CLAMP, row, last_row)
        column = self.clamp(column, column_count.integer)
        matrix = SharedMatrix(name, column_count.integer)
        return builder.emit_value(
            Op.LOOKUP, dtype, max(row.length, column.length), row, column, attribute=matrix
        )

    def create_table(self, size: int, dtype: DType) -> str:
        name = f"table {len(self.tables)}"
        self.tables[name] = Storage(dtype, size, AddressSpace.TABLE, name)
        return name

    def load(self, table: str, index: Data) -> Data:
        storage = self.tables[table]
        return self.builder.load(storage, self.clamp(index, storage.length))

    def read_table(self, table: str) -> Data:
        return self.builder.get(self.tables[table])

    def store(self, table: str, index: Data, element: Data) -> None:
        storage = self.tables[table]
        self.builder.store(storage, self.clamp(index, storage.length), element, self.mask)

    # Checks

    def record_failure(
        self, failure_mask: Data, register_check: Callable[[], int], is_implied: bool
    ) -> None:
        builder = self.builder
        if failure_mask is builder.constant(False, BOOL):
            return
        with builder.emit_region(Op.IF, failure_mask, attribute=Branch.DIAGNOSTIC):
            failed_check = builder.get(self.check_arrays[FAILED_CHECK])
            is_unrecorded = builder.apply(Op.EQUAL, failed_check, builder.integer(0))
            first = builder.apply(Op.BITWISE_AND, is_unrecorded, failure_mask)
            recorded = {
                FAILED_CHECK: builder.integer(register_check()),
                FAILED_STEP: builder.get(self.steps_started),
            }
            for name, value in recorded.items():
                array = self.check_arrays[name]
                builder.set(array, builder.apply(Op.WHERE, first, value, builder.get(array)))
        if not is_implied:
            has_failed = builder.apply(Op.BITWISE_OR, builder.get(self._has_failed), failure_mask)
            builder.set(self._has_failed, has_failed)

    def get_valid_lane_mask(self) -> Data:
        has_failed = self.builder.get(self._has_failed)
        return self.builder.apply(Op.BITWISE_XOR, has_failed, self.constant(True, BOOL))

    @contextmanager
    def track_failures(self) -> Iterator[None]:
        """Wrap a whole function, to record UNKNOWN_CHECK for the failures without a diagnosis."""
        if not self.checks_enabled:
            yield
            return
        builder, checks = self.builder, self.check_arrays[FAILED_CHECK]
        builder.set(self._has_failed, builder.apply(Op.CONVERT, builder.get(checks), dtype=BOOL))
        yield
        recorded, codes = builder.get(checks), map(builder.integer, (UNKNOWN_CHECK, 0))
        code = builder.apply(Op.WHERE, builder.get(self._has_failed), *codes)
        is_recorded = builder.apply(Op.CONVERT, recorded, dtype=BOOL)
        builder.set(checks, builder.apply(Op.WHERE, is_recorded, recorded, code))

    # Control flow

    def if_any(
        self, condition: Data, at_least_once: bool = False, is_unlikely: bool = False
    ) -> Iterator[None]:
        branch = Branch.UNLIKELY if is_unlikely else None
        for _ in self._trace_region(Op.IF, condition, attribute=branch):
            yield

    def while_any(self, condition: Callable[[], Data], at_least_once: bool) -> Iterator[None]:
        is_running = Storage.create_variable(BOOL)
        self.builder.set(is_running, condition())
        for _ in self._trace_region(Op.WHILE, attribute=is_running):
            yield
            self.builder.set(is_running, condition())

    def repeat(self, indices: range) -> Iterator[Data]:
        if len(indices) <= _MAX_UNROLLED_ITERATIONS:
            return map(self.builder.integer, indices)
        start, stop = map(self.builder.integer, (indices.start, indices.stop))
        return self.emit_counted_loop(start, stop)

    def emit_counted_loop(
        self, start: Node, stop: Node, expected: Iterable[AttributeRef] = ()
    ) -> Iterator[Node]:
        for loop in self._trace_region(Op.REPEAT, start, stop, expected=expected):
            yield loop.body.nodes[0]

    def _trace_region(
        self,
        op: Op,
        *inputs: Node,
        attribute: Attribute = None,
        expected: Iterable[AttributeRef] = (),
    ) -> Iterator[Node]:
        """Trace the body repeatedly, until a variable carries everything that it mutates."""
        carried = CarriedVariables(self.builder, expected)
        while True:
            carried.initialize_variables()
            with self.builder.emit_region(op, *inputs, attribute=attribute) as region:
                carried.load_variables()
                tracker = MutationTracker()
                yield region
                if is_complete := carried.can_store_all(tracker.collect_mutations()):
                    carried.store_variables()
            if is_complete:
                return carried.load_results()
            self.builder.block.nodes.pop()
            carried.undo_and_widen()
