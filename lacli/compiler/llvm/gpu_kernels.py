"""The GPU kernels that do not depend on the program, which sum curves over trials."""

from functools import cache, partial

from lacli.compiler.llvm.function import LlvmType, LlvmValue, format_module, make_literal, make_word
from lacli.compiler.llvm.gpu import GpuModule, Kernel
from lacli.compiler.target import SLOT_COUNT, combine_slots
from lacli.lanes.backend import BOOL, REAL

_UNROLL_COUNT = 8  # loads in flight in each thread
_REAL_TYPE = LlvmType(REAL)


@cache
def render_support_module() -> GpuModule:
    kernels = [_render_sum_kernel(), _render_combine_kernel(), _render_segment_kernel()]
    return GpuModule(format_module(kernels), {k.name: k.argument_names for k in kernels}, {})


def _divmod(f: Kernel, value: LlvmValue, divisor: LlvmValue) -> tuple[LlvmValue, LlvmValue]:
    return f.binary("udiv", value, divisor), f.binary("urem", value, divisor)


def _load_real(f: Kernel, base: str, index: LlvmValue) -> LlvmValue:
    return f.load(f.offset(base, REAL, index), _REAL_TYPE, is_invariant=True)


class _Accumulator:
    """The sums of the first and second powers of differences from `origin`."""

    def __init__(self, f: Kernel, origin: LlvmValue) -> None:
        self._f, self._origin = f, origin
        self.addresses = f.alloca(_REAL_TYPE), f.alloca(_REAL_TYPE)
        for address in self.addresses:
            f.store(address, make_literal(0.0, _REAL_TYPE))

    def add(self, value: LlvmValue) -> None:
        f = self._f
        difference = f.binary("fsub", value, self._origin)
        terms = difference, f.binary("fmul", difference, difference)
        for address, term in zip(self.addresses, terms, strict=True):
            f.store(address, f.binary("fadd", f.load(address, _REAL_TYPE), term))

    def store(self, output: str, stride: int) -> None:
        f = self._f
        for index, address in enumerate(self.addresses):
            f.store(f.offset(output, REAL, make_word(index), stride), f.load(address, _REAL_TYPE))


def _render_sum_kernel() -> Kernel:
    """One thread adds one slot of one block, in the order that a CPU does."""
    f = Kernel("sum_samples")
    with f.emit_thread_body() as thread:
        group, slot = _divmod(f, thread, make_word(SLOT_COUNT))
        row, block = _divmod(f, group, f.get_integer_argument("block_count"))
        size, stride = map(f.get_integer_argument, ("block_size", "stride"))
        first_index = f.binary("add", f.binary("mul", row, stride), f.binary("mul", block, size))
        first = f.offset(f.get_pointer_argument("samples"), REAL, first_index)
        origin, values = f.load(first, _REAL_TYPE), f.offset(first, REAL, slot)
        total = _Accumulator(f, origin)

        def add_values(start: LlvmValue, stop: LlvmValue, count: int) -> None:
            with f.emit_counted_loop(start, stop, count * SLOT_COUNT) as index:
                base = f.offset(values, REAL, index)
                offsets = [make_word(n * SLOT_COUNT) for n in range(count)]
                for value in [_load_real(f, base, offset) for offset in offsets]:
                    total.add(value)

        unrolled_size = f.binary("and", size, make_word(-_UNROLL_COUNT * SLOT_COUNT))
        add_values(make_word(0), unrolled_size, _UNROLL_COUNT)
        add_values(unrolled_size, size, 1)

        output = f.binary("add", f.binary("mul", block, f.get_integer_argument("row_count")), row)
        with f.emit_branch(lambda: f.binary("icmp eq", slot, make_word(0)), is_loop=False):
            f.store(f.offset(f.get_pointer_argument("origins"), REAL, output), origin)
        sums = f.offset(f.get_pointer_argument("slots"), REAL, output, 2 * SLOT_COUNT)
        total.store(f.offset(sums, REAL, slot), stride=SLOT_COUNT)
    return f


def _render_combine_kernel() -> Kernel:
    """One thread adds the slots of one sum pairwise, which reduces the data to download."""
    f = Kernel("combine_slots")
    with f.emit_thread_body() as thread:
        slots = f.offset(f.get_pointer_argument("slots"), REAL, thread, SLOT_COUNT)
        terms = [_load_real(f, slots, make_word(slot)) for slot in range(SLOT_COUNT)]
        total = combine_slots(terms, partial(f.binary, "fadd"))
        f.store(f.offset(f.get_pointer_argument("sums"), REAL, thread), total)
    return f


def _render_segment_kernel() -> Kernel:
    """One thread adds one segment of one block of a state row, in the order of `numpy.sum`."""
    f = Kernel("sum_segments")
    with f.emit_thread_body() as thread:
        group, row = _divmod(f, thread, f.get_integer_argument("row_count"))
        segment, block = _divmod(f, group, f.get_integer_argument("block_count"))
        stride, size = map(f.get_integer_argument, ("stride", "block_size"))
        row_start = f.binary("mul", f.load_index("row_offsets", row), stride)
        values = f.offset(f.get_pointer_argument("state"), BOOL, row_start)
        values = f.offset(values, REAL, f.binary("mul", block, size))
        origin = f.load(values, _REAL_TYPE)
        with f.emit_branch(lambda: f.binary("icmp eq", segment, make_word(0)), is_loop=False):
            f.store(f.offset(f.get_pointer_argument("origins"), REAL, thread), origin)

        start = f.load_index("bounds", segment)
        stop = f.load_index("bounds", f.binary("add", segment, make_word(1)))
        slots_stop = f.binary("and", stop, make_word(-SLOT_COUNT))
        slots = [_Accumulator(f, origin) for _ in range(SLOT_COUNT)]
        with f.emit_counted_loop(start, slots_stop, SLOT_COUNT) as index:
            base = f.offset(values, REAL, index)
            for n, slot in enumerate(slots):
                slot.add(_load_real(f, base, make_word(n)))
        total = _Accumulator(f, origin)
        for exponent, address in enumerate(total.addresses):
            terms = [f.load(slot.addresses[exponent], _REAL_TYPE) for slot in slots]
            f.store(address, combine_slots(terms, partial(f.binary, "fadd")))
        with f.emit_counted_loop(slots_stop, stop) as index:
            total.add(_load_real(f, values, index))
        total.store(f.offset(f.get_pointer_argument("sums"), REAL, thread, 2), stride=1)
    return f
