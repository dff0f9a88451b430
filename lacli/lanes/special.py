"""Special and statistical functions, with bit-identical results on every engine."""

import math

from lacli.lanes.backend import BOOL, INT, REAL
from lacli.lanes.control import generate_vector, repeat_while
from lacli.lanes.elementary import evaluate_polynomial, exp, log
from lacli.lanes.functions import clip, full, maximum, minimum, require, sqrt, where, zeros
from lacli.lanes.interop import NUMPY_FUNCTIONS
from lacli.lanes.promotion import get_common_length
from lacli.lanes.state import Part
from lacli.lanes.values import Lanes, Operand, as_lanes

# The normal tail beyond z is t exp(-z² / 2) P(2t - 1), with t = 4 / (4 + z). This P interpolates
# the exact function at the Chebyshev nodes.
_NORMAL_TAIL = (
    *(0.18882128260393766, 0.15197416049296986, 0.09678435018562132, 0.04663046449016037),
    *(0.015099143719911575, 0.0018850472358860912, -0.000869923047402114),
    *(-0.00040770455279482115, 3.3335723690176773e-05, 5.7773381091339235e-05),
    *(-4.754267894996255e-07, -8.784988440422674e-06, 1.744587712137196e-07),
    *(1.4776505374660427e-06, -1.4872011688387835e-07, -2.5255323808822146e-07),
    *(5.755795093706158e-08, 3.707088771504552e-08, -1.3572599260148918e-08),
    *(-3.2772394922064035e-09, 1.5672032286543583e-09),
)
_STIRLING = 1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360


def rank(vector: Lanes) -> Lanes:
    """Return, for each element, the number of smaller elements. Ties have equal ranks."""
    return generate_vector(len(vector), lambda i: ((vector < vector[i]).sum(),))


def tanh(x: Operand) -> Lanes:
    """Return the hyperbolic tangent of `x`."""
    x = as_lanes(x, REAL)
    # Near 0, e^y - 1 suffers cancellation, so its Taylor series is used instead.
    y = clip(2 * x, -80, 80)
    series = y * evaluate_polynomial(y, [1 / math.factorial(k + 1) for k in range(14)])
    expm1 = where(abs(y) < 0.5, series, exp(y) - 1)
    return where(x == x, expm1 / (expm1 + 2), x)


def normal_cdf(x: Operand) -> Lanes:
    """Return the probability that a standard normal variate is at most `x`."""
    x = as_lanes(x, REAL)
    t = 4 / (4 + abs(x))
    tail = t * exp(x * x * -0.5) * evaluate_polynomial(2 * t - 1, _NORMAL_TAIL)
    return where(x > 0, 1 - tail, tail)


def beta_quantile(q: Operand, a: Operand, b: Operand) -> Lanes:
    """Return the `q` quantile of Beta(a, b). Both shapes must be at least 1."""
    operands = [as_lanes(operand, REAL) for operand in (q, a, b)]
    if length := get_common_length(*operands):
        vectors = [full(length, operand) for operand in operands]
        return generate_vector(
            length, lambda i: [beta_quantile(*(v[i] for v in vectors))], unroll=False
        )
    q, a, b = operands
    is_valid = (q >= 0) & (q <= 1) & (a >= 1) & (b >= 1) & (a + b < math.inf)
    require(is_valid, "gave beta_quantile a shape below 1, or a probability outside 0 to 1")
    # Solve in the nearer tail for y = ln(x / (1 - x)), in which the tail's logarithm is concave.
    is_upper = q > 0.5
    tail = minimum(q, 1 - q)
    solver = _QuantileSolver(
        maximum(tail, 1e-300), where(is_upper, b, a), where(is_upper, a, b), is_valid
    )
    for _ in repeat_while(lambda: solver.is_running):
        solver.refine_estimate()
    x = 1 / (1 + exp(where(is_upper, solver.y, -solver.y)))
    return where(is_valid, where(tail == 0, q, x), math.nan)


def _compute_stirling_error(x: Lanes) -> Lanes:
    """Return ln Γ(x) minus Stirling's formula, (x - ½) ln x - x + ½ ln 2π."""
    # The series needs a large argument, so a small one is first shifted by 8.
    shifted = where(x < 9, x + 8, x)
    product = math.prod([x + k for k in range(1, 8)], start=full(0, 1))
    correction = (shifted - 0.5) * log(shifted) - (x + 0.5) * log(x) - 8 - log(product)
    return evaluate_polynomial(1 / (shifted * shifted), _STIRLING) / shifted + where(
        x < 9, correction, 0
    )


class _QuantileSolver(Part):
    """Halley's method for the y at which the lower tail of Beta(a, b) has probability `tail`."""

    def __init__(self, tail: Lanes, a: Lanes, b: Lanes, is_valid: Lanes) -> None:
        self.a, self.b, self.is_running = a, b, is_valid
        self.log_tail = log(tail)
        self.iteration_count = zeros(dtype=INT)
        # The density of y at its mode.
        errors = (
            _compute_stirling_error(a + b) - _compute_stirling_error(a) - _compute_stirling_error(b)
        )
        self.log_peak = 0.5 * log(a * b / (2 * math.pi * (a + b))) + errors
        # The initial estimate is 26.5.22 in Abramowitz and Stegun, with z from 26.2.22.
        t = sqrt(-2 * self.log_tail)
        z = t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))
        inverse_a, inverse_b, curvature = 1 / (2 * a - 1), 1 / (2 * b - 1), (z * z - 3) / 6
        h = 2 / (inverse_a + inverse_b)
        w = z * sqrt(h + curvature) / h - (inverse_b - inverse_a) * (
            curvature + 5 / 6 - 2 / (3 * h)
        )
        self.y = maximum(log(a / b) - 2 * w, -700)

    def refine_estimate(self) -> None:
        a, b, odds = self.a, self.b, exp(self.y)
        x, complement = odds / (1 + odds), 1 / (1 + odds)
        log_density = self.log_peak + a * log(x * (a + b) / a) + b * log(complement * (a + b) / b)
        slope = a * _ContinuedFraction(x, a, b).evaluate()  # density / tail
        residual = log_density - log(slope) - self.log_tail
        curvature = a * complement - b * x - slope
        self.y = maximum(
            self.y - residual / slope / maximum(1 - 0.5 * residual * curvature / slope, 0.5), -700
        )
        self.iteration_count += 1
        self.is_running = (abs(residual) > 3e-4) & (self.iteration_count < 30)


class _ContinuedFraction(Part):
    """The continued fraction of the incomplete beta function, 8.17.22 in the NIST handbook."""

    def __init__(self, x: Lanes, a: Lanes, b: Lanes) -> None:
        self.x, self.a, self.b = x, a, b
        self.m = zeros()
        # The last two convergents, scaled so that the latest denominator is 1.
        self.numerator, self.previous_numerator, self.previous_denominator = (
            1 - (a + b) * x / (a + 1),
            full(0, 1),
            full(0, 1),
        )
        self.is_running = full(0, True, BOOL)

    def evaluate(self) -> Lanes:
        for _ in repeat_while(lambda: self.is_running):
            self._add_two_terms()
        return self.numerator

    def _add_two_terms(self) -> None:
        self.m += 1
        x, a, b, m, n = self.x, self.a, self.b, self.m, self.a + 2 * self.m
        factor = x / ((n - 1) * n * (n + 1))
        even, odd = m * (b - m) * (n + 1) * factor, -(a + m) * (a + b + m) * (n - 1) * factor
        numerator, denominator = (
            self.numerator + even * self.previous_numerator,
            1 + even * self.previous_denominator,
        )
        scale = 1 / (denominator + odd)
        convergent = (numerator + odd * self.numerator) * scale
        self.is_running = (abs(convergent - self.numerator) > 1e-11 * abs(convergent)) & (m < 10**5)
        self.numerator, self.previous_numerator, self.previous_denominator = (
            convergent,
            numerator * scale,
            denominator * scale,
        )


NUMPY_FUNCTIONS.update(tanh=tanh)
