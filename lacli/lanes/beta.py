"""Beta variates, each computed from two gamma variates that are drawn by rejection sampling."""

from collections.abc import Callable, Sequence

from lacli.lanes.backend import BOOL, REAL, SINGLE
from lacli.lanes.control import repeat_while, when
from lacli.lanes.elementary import compute_single_log, exp, log
from lacli.lanes.functions import full, minimum, sqrt, where, zeros
from lacli.lanes.state import Part, Variable
from lacli.lanes.values import Lanes

type Proposal = tuple[Lanes, Lanes]  # a normal variate and a uniform variate


def sample_beta(a: Lanes, b: Lanes, take_proposals: Callable[[], Sequence[Proposal]]) -> Lanes:
    first, second = gammas = _GammaSampler(a), _GammaSampler(b)

    def apply_proposal() -> None:
        for gamma, proposal in zip(gammas, take_proposals(), strict=True):
            gamma.apply_proposal(*proposal)

    apply_proposal()
    for _ in repeat_while(lambda: first.is_pending | second.is_pending):
        _apply_exact_tests(first, second)
        for _ in when(first.is_pending | second.is_pending):
            apply_proposal()
    return first.compute_variate() / (first.compute_variate() + second.compute_variate())


def correct_small_shapes(x: Lanes, a: Lanes, b: Lanes, u: Lanes, v: Lanes) -> Lanes:
    """Return a Beta(a, b) variate, given `x` drawn with 1 added to each shape that is below 1.

    A Gamma(a) variate is a Gamma(a + 1) variate times u^(1/a), for a uniform u. Those factors can
    underflow, so they are applied to the log-odds of `x`.
    """
    scale = minimum(a, b)  # Dividing by it last avoids infinity minus infinity.
    shift = where(a < 1, log(u) * (scale / a), 0) - where(b < 1, log(v) * (scale / b), 0)
    return 1 / (1 + exp(log((1 - x) / x) - shift / scale))


def _compute_log_series(t: Lanes) -> Lanes:
    """Return the Taylor series of ln(1 + t), up to t³."""
    return t * (1 - t * (1 / 2 - t * (1 / 3)))


class _GammaSampler(Part):
    """Draws one gamma variate, d (1 + x / √9d)³ for a normal x, by Marsaglia and Tsang's method."""

    def __init__(self, shape: Lanes) -> None:
        self.d = shape - 1 / 3
        self.scale = 1 / sqrt(9 * self.d.astype(SINGLE))
        self.is_pending = full(0, True, BOOL)
        self.t = self.u = zeros(dtype=SINGLE)  # t is x / √9d, and u is uniform

    def apply_proposal(self, x: Lanes, u: Lanes) -> None:
        t = x * self.scale
        # This squeeze bounds ln u by u - 1, and the series of ln(1 + t) after t³. It accepts
        # nearly every proposal that the exact test does, so the logarithms are rarely needed.
        is_accepted = 12 * (1 - u) * minimum(1 + t, 1) > (x * t) * (x * t)
        self.t, self.u = where(self.is_pending, t, self.t), where(self.is_pending, u, self.u)
        self.is_pending &= ~is_accepted

    def compute_variate(self) -> Lanes:
        return self.d * (1 + self.t.astype(REAL)) ** 3


def _apply_exact_tests(first: _GammaSampler, second: _GammaSampler) -> None:
    """A trial rarely has both samplers pending, so one test usually serves both."""
    tests_first, are_both_pending = first.is_pending, first.is_pending & second.is_pending
    operands = zip((first.d, first.t, first.u), (second.d, second.t, second.u), strict=True)
    is_rejected = _test_exactly(
        tests_first | second.is_pending, *(where(tests_first, *pair) for pair in operands)
    )
    first.is_pending = tests_first & is_rejected
    second.is_pending = ~tests_first & is_rejected
    for _ in when(are_both_pending, rare=True):
        second.is_pending = _test_exactly(are_both_pending, second.d, second.t, second.u)


def _test_exactly(is_pending: Lanes, d: Lanes, t: Lanes, u: Lanes) -> Lanes:
    """Return whether a pending proposal is rejected."""
    log_u, scale = compute_single_log(u), 3 * d.astype(SINGLE)
    # Single precision decides the test, unless the margin is within its rounding error.
    margin = log_u - scale * (compute_single_log(1 + t) - _compute_log_series(t))
    tolerance = (1 + scale + abs(log_u) + abs(margin)) * 1e-5
    is_invalid, is_rejected = t <= -1, Variable(margin >= 0)
    for _ in when(is_pending & ~is_invalid & (abs(margin) <= tolerance), rare=True):
        x = t.astype(REAL)
        is_rejected.value = log_u >= 3 * d * (log(1 + x) - _compute_log_series(x))
    return is_pending & (is_invalid | is_rejected.value)
