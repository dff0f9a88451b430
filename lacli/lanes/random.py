"""Random variates. Each trial has its own streams, so its draws do not depend on other trials."""

import operator
from copy import copy

from lacli.lanes.backend import (
    BOOL,
    INT,
    MAX_UNROLLED_LENGTH,
    MIN_SCATTER_LENGTH,
    REAL,
    SINGLE,
    WORD,
    get_backend,
)
from lacli.lanes.beta import Proposal, correct_small_shapes, sample_beta
from lacli.lanes.control import generate_vector, when
from lacli.lanes.element_mask import MaskedLength
from lacli.lanes.elementary import compute_normal_scale
from lacli.lanes.flags import PackedFlags
from lacli.lanes.functions import (
    are_checks_enabled,
    clip,
    floor,
    full,
    positions,
    require,
    where,
    zeros,
)
from lacli.lanes.interop import NAN_HINT
from lacli.lanes.promotion import get_common_length, get_dtype
from lacli.lanes.state import Part, Variable
from lacli.lanes.values import Lanes, Operand, as_lanes

# A "draw" is a uniform integer from 0 to DRAW_RANGE - 1. One word of the generator yields two,
# and comparing 32-bit integers takes half as many instructions as comparing doubles.
DRAW_RANGE = 2**30
# The extra half makes an event certain if its probability is 1 up to rounding error.
DRAWS_PER_PROBABILITY = DRAW_RANGE + 0.5
_SMALL_PROBABILITY = 2.0**-16

GOLDEN_GAMMA = 0x9E3779B97F4A7C15
WORDS_PER_TRIAL = 16  # of the seeding sequence, enough for five streams


def compute_cutoff(probability: Operand) -> Lanes:
    """Return the integer that a draw is less than with `probability`."""
    return (as_lanes(probability, REAL) * DRAWS_PER_PROBABILITY).astype(INT)


def compute_cutoffs(p: Lanes) -> Lanes:
    return compute_cutoff(p.drop_last().cumsum())


def sample_index(cutoffs: Lanes, draw: Lanes) -> Lanes:
    """Return the index that `draw` selects, given the `cutoffs` of a probability vector."""
    return len(cutoffs) - (draw < cutoffs).sum()


def sample_from_probabilities(p: Lanes, draw: Lanes) -> Lanes:
    """Equivalent to `sample_index(compute_cutoffs(p), draw)`, but faster for a single draw."""
    threshold = draw + 1.0
    if len(p) <= MAX_UNROLLED_LENGTH:
        return (p.drop_last().cumsum() * DRAWS_PER_PROBABILITY < threshold).sum()
    # The minimum sum whose cutoff exceeds the draw is this quotient or an adjacent float.
    bits = (threshold / DRAWS_PER_PROBABILITY).view(WORD)
    is_below = [
        (x.view(REAL) * DRAWS_PER_PROBABILITY < threshold).astype(WORD) for x in (bits - 1, bits)
    ]
    min_sum = (bits - 1 + is_below[0] + is_below[1]).view(REAL)
    return (p.drop_last().cumsum() < min_sum).sum()


def scale_to_range(count: Operand, draw: Lanes) -> Lanes:
    """Map `draw` to an integer from 0 to `count` - 1."""
    return (draw * (as_lanes(count, REAL) * (1 / DRAW_RANGE))).astype(INT)


def _transform_to_normal(draw: Lanes) -> Lanes:
    """Apply the inverse distribution function. The lowest bit of `draw` is the sign."""
    tail_mass = (draw | 1).astype(SINGLE) * (1 / DRAW_RANGE)
    return (((1 - tail_mass) * compute_normal_scale(tail_mass)).view(INT) ^ (draw << 31)).view(
        SINGLE
    )


def sample_truncated_normal(mass: Lanes, draw: Lanes) -> Lanes:
    """Return a normal variate, truncated to the central interval of probability `mass`."""
    signed_mass = mass * ((((draw >> 6) - 2**23).astype(SINGLE) + 0.5) * 2.0**-23)
    return signed_mass * compute_normal_scale(1 - abs(signed_mass))


def _mix_bits(z: Lanes) -> Lanes:
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB
    return z ^ (z >> 31)


class Random(Part):
    """A random stream for each trial, available to a rule as `self.rng`.

    The generator is SFC64, seeded by three words of the SplitMix64 sequence that starts at
    `origin`. Each `owner`, such as a player, has five streams in each trial.
    """

    def __init__(self, origin: Lanes, stream: int, owner: Operand = 0) -> None:
        if stream not in range(WORDS_PER_TRIAL // 3):
            raise ValueError(f"stream={stream} must be from 0 to {WORDS_PER_TRIAL // 3 - 1}")
        origin = origin + _mix_bits(as_lanes(owner, WORD))  # owner 0 adds nothing
        self.a, self.b, self.c = (
            _mix_bits(origin + (3 * stream + word) * GOLDEN_GAMMA % 2**64) for word in (1, 2, 3)
        )
        self.counter = full(0, 1, WORD)

    def draw_word(self) -> Lanes:
        """Return 64 random bits."""
        b, c = self.b, self.c
        bits = self.a + b + self.counter
        self.a, self.b, self.c = b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + bits
        self.counter += 1
        return bits

    def draw_pair(self) -> tuple[Lanes, Lanes]:
        bits = self.draw_word()
        return (bits >> 34).astype(INT), bits.astype(INT) & (DRAW_RANGE - 1)

    def draw(self) -> Lanes:
        return self.draw_pair()[0]

    def draw_vector(self, size: int) -> Lanes:
        size = operator.index(size)
        return (
            generate_vector(size, lambda _: self.draw_pair(), elements_per_call=2)
            if size
            else self.draw()
        )

    def uniform(self, size: int = 0) -> Lanes:
        """Return a uniform variate on (0, 1), or a vector of `size` of them."""
        return (self.draw_vector(size) + 0.5) * (1 / DRAW_RANGE)

    def normal(self, size: int = 0) -> Lanes:
        """Return a standard normal variate, or a vector of `size` of them."""
        return _transform_to_normal(self.draw_vector(size)).astype(REAL)

    def integer(self, count: Operand) -> Lanes:
        """Return a uniform integer from 0 to `count` - 1."""
        if isinstance(count, MaskedLength):
            return self.sample_among(count.mask)
        require(count >= 1, "gave rng.integer a `count` below 1")
        return scale_to_range(count, self.draw())

    def choice(self, p: Lanes) -> Lanes:
        """Return an index drawn from the probability vector `p`."""
        if (element_mask := p.get_element_mask()) is not None:
            p = element_mask * p
        if are_checks_enabled():
            is_valid = (p >= 0).all() & (abs(p.sum() - 1) <= 1e-7)
            require(
                is_valid, "gave rng.choice a `p` that has a negative element or does not sum to 1"
            )
        return sample_from_probabilities(p, self.draw())

    def chance(self, probability: Operand) -> Lanes:
        """Return true with `probability`, which is clipped to [0, 1].

        A boolean `probability` is returned unchanged, and consumes no draw.
        """
        if get_dtype(probability) is BOOL:
            return as_lanes(probability)
        probability = as_lanes(probability, REAL)
        require(probability == probability, f"gave NaN as a chance; {NAN_HINT}")
        probability = clip(probability, 0, 1)
        (draw, second_draw), cutoff = self.draw_pair(), compute_cutoff(probability)
        outcome, is_tied = Variable(draw < cutoff), draw == cutoff
        # One draw cannot resolve a tiny probability, so a second breaks the tie.
        for _ in when(is_tied.any() if is_tied.length else is_tied, rare=True):
            remainder = probability * DRAWS_PER_PROBABILITY - cutoff
            rounded_up = -floor(remainder * -DRAW_RANGE).astype(INT)
            outcome.value |= is_tied & (
                second_draw < (probability < _SMALL_PROBABILITY) * rounded_up
            )
        return outcome.value

    def sample_subset(self, size: int, count: Operand) -> Lanes:
        """Return a boolean vector of length `size` with `count` true elements, chosen uniformly."""
        sampler = _SubsetSampler(self, size, count)
        return generate_vector(size, lambda _: sampler.sample_next())

    def argmax(self, values: Lanes) -> Lanes:
        """Return the index of the maximum of `values`, with ties broken at random."""
        max_value = values.max()
        require(max_value == max_value, f"gave argmax or argmin values with NaN; {NAN_HINT}")
        return self.sample_among(values == max_value)

    def sample_among(self, candidates: Lanes, mask: Operand = True) -> Lanes:
        """Return the index of a true element of `candidates`, chosen uniformly.

        A trial consumes a draw only if it has several candidates and `mask` is true.
        """
        return self._sample_among(candidates, mask)[0]

    def sample_and_count(self, candidates: Lanes, mask: Operand = True) -> tuple[Lanes, Lanes]:
        """Return `sample_among(candidates, mask)` and the number of candidates."""
        index, count = self._sample_among(candidates, mask)
        return index, candidates.sum() if count is None else count

    def _sample_among(self, candidates: Lanes, mask: Operand) -> tuple[Lanes, Lanes | None]:
        """Also return the number of candidates, if the search computes it at every step."""
        size = len(candidates)
        if (element_mask := candidates.get_element_mask()) is not None:
            candidates = candidates & element_mask
        if size >= MIN_SCATTER_LENGTH and not get_backend().is_single_trial:
            packed, rank = PackedFlags(candidates), Variable(zeros(dtype=INT))
            for _ in when((packed.count > 1) & mask, rare=True):
                rank.value = scale_to_range(packed.count, self.draw())
            return packed.find_index(rank.value), packed.count
        # One sum both detects a tie and, if there is none, gives the index.
        unit = 1 << size.bit_length()
        winner = Variable((candidates * (positions(size) + unit)).sum() - unit)
        count = candidates.sum() if size > MAX_UNROLLED_LENGTH else None  # in the same loop
        for _ in when((winner.value >= unit) & mask, rare=True):
            tie_rank = scale_to_range(candidates.sum() if count is None else count, self.draw())
            winner.value = sample_index(candidates.cumsum().drop_last(), tie_rank)
        return winner.value, count

    def argmin(self, values: Lanes) -> Lanes:
        """Return the index of the minimum of `values`, with ties broken at random."""
        return self.argmax(-values)

    def beta(self, a: Operand, b: Operand, *, shapes_at_least_one: bool = False) -> Lanes:
        """Return a Beta(a, b) variate, or a vector of them. The shapes must be positive.

        `shapes_at_least_one` declares that no shape is below 1. It saves a comparison for each
        variate, and changes no result.
        """
        a, b = as_lanes(a, REAL), as_lanes(b, REAL)
        if shapes_at_least_one:
            if are_checks_enabled():
                require((a >= 1) & (b >= 1), "gave rng.beta a shape that is below 1, or NaN")
            return self._sample_beta(a, b)
        require((a > 0) & (b > 0), "gave rng.beta a shape that is not positive, or NaN")
        result = Variable(self._sample_beta(where(a < 1, a + 1, a), where(b < 1, b + 1, b)))
        is_shifted = (a < 1) | (b < 1)
        for _ in when(is_shifted.any() if is_shifted.length else is_shifted, rare=True):
            uniforms = self.uniform(is_shifted.length), self.uniform(is_shifted.length)
            corrected = correct_small_shapes(result.value, a, b, *uniforms)
            result.value = where(is_shifted, corrected, result.value)
        return result.value

    def _sample_beta(self, a: Lanes, b: Lanes) -> Lanes:
        """Both shapes must be at least 1."""
        proposals = _ProposalBuffer(self)
        if not (length := get_common_length(a, b)):
            return sample_beta(a, b, proposals.take)
        a, b = full(length, a), full(length, b)
        return generate_vector(
            length, lambda i: [sample_beta(a[i], b[i], proposals.take)], unroll=False
        )


class _ProposalBuffer(Part):
    """Holds a proposal for each of two gamma variates, drawn one iteration in advance.

    A branch depends on whether a proposal is accepted, and then need not wait for the generator.
    """

    def __init__(self, rng: Random) -> None:
        self._rng, self._lookahead_rng = rng, copy(rng)
        self._prefetch()

    def _prefetch(self) -> None:
        pairs = zip(self._lookahead_rng.draw_pair(), self._lookahead_rng.draw_pair(), strict=True)
        self._proposals = [
            (_transform_to_normal(x), (u.astype(SINGLE) + 0.5) * (1 / DRAW_RANGE)) for x, u in pairs
        ]

    def take(self) -> list[Proposal]:
        taken = self._proposals.copy()
        vars(self._rng).update(vars(self._lookahead_rng))  # Commit the prefetched draws.
        self._prefetch()
        return taken


class _SubsetSampler(Part):
    def __init__(self, rng: Random, size: int, count: Operand) -> None:
        self.rng = rng
        self.remaining_count = full(0, size, INT)
        self.required_count = full(0, count, INT)

    def sample_next(self) -> tuple[Lanes]:
        taken = self.rng.integer(self.remaining_count) < self.required_count
        self.remaining_count, self.required_count = (
            self.remaining_count - 1,
            self.required_count - taken,
        )
        return (taken,)
