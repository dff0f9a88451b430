"""Describes the code that an engine needs. No choice made here changes a result."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

# Sums over trials use this many interleaved accumulators, each added to in trial order. Every
# vector width can follow that order, so rounding is the same on every engine and processor.
SLOT_COUNT = 8


def combine_slots[T](slots: Sequence[T], add: Callable[[T, T], T]) -> T:
    """Add the accumulators pairwise, in the order that every engine uses."""
    while len(slots) > 1:
        slots = [*map(add, slots[::2], slots[1::2])]
    return slots[0]


class Parallelism(Enum):
    TRIALS = auto()  # each SIMD lane runs one trial
    ELEMENTS = auto()  # one trial at a time; LLVM vectorises the loops over a vector's elements
    THREADS = auto()  # each GPU thread runs one trial, in scalar code


class Processor(NamedTuple):
    """The capabilities that the passes and the renderer depend on."""

    register_bits: int = 256
    register_count: int = 16
    has_permute: bool = False  # a table lookup within registers
    has_masks: bool = False  # masked arithmetic at no extra cost, and scatter
    has_fast_gather: bool = False  # faster than one scalar load for each lane
    has_fast_masked_store: bool = False  # faster than a load, a selection and a store
    vector_unit_count: int = 4  # the vector operations that can start in one cycle


class Target(NamedTuple):
    parallelism: Parallelism = Parallelism.TRIALS
    width: int = SLOT_COUNT  # the lane count of a batch is a multiple of this
    processor: Processor = Processor()
    is_aligned: bool = False  # whether each group of `width` lanes lies within one reduction block
    has_diagnostics: bool = True  # whether a failed check is identified, at one branch per check
    uniform_inputs: frozenset[str] = frozenset()  # the inputs that are equal in every lane
    keeps_unused_tables: bool = True  # whether a table that affects nothing else is updated
    is_optimized: bool = True  # if false, it compiles in half the time and runs at half the speed

    @property
    def block_multiple(self) -> int:
        """The lane count of a reduction block is a multiple of this."""
        return self.width if self.is_aligned else min(self.width, SLOT_COUNT)

    @property
    def is_widened(self) -> bool:
        """Whether a vector of 32-bit integers occupies more than one register."""
        return 32 * self.width > self.processor.register_bits
