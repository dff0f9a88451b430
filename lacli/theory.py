"""Theoretical predictions for a scheme with fixed mean rewards d, and for a 2 × 2 game."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.integrate import solve_ivp
lazy from scipy.special import logsumexp, softmax, xlogy

from lacli.results.metadata import JobMetadata
from lacli.results.result import Cell, Result

type RealArray = NDArray[np.float64]
type ClosedInterval = tuple[float, float]  # may be a single point
type Rectangle = tuple[ClosedInterval, ClosedInterval]

_PAYOFF_TOLERANCE = 1e-9


class Prediction(NamedTuple):
    label: str
    p: RealArray  # indexed by step and action


def predict_cell(result: Result, cell: Cell) -> Prediction | None:
    """Return None unless `cell` is one automaton with fixed means, no delay and a fixed length."""
    job, row = cell.job_metadata, result.get_record(cell)
    has_delay = any(row.get(name, 0) > 0 for name in ("delay", "environment_delay"))
    if job.means is None or job.players > 1 or result.stops_early or has_delay:
        return None
    start, steps = np.array(job.starts[0]) if job.starts else None, result.get_curve(cell, "step")
    return predict_scheme(row["scheme"], row, np.array(job.means), steps, start)


def compute_curves(
    prediction: Prediction, metadata: JobMetadata, steps: RealArray
) -> dict[str, RealArray]:
    """Return the predicted curves, by column name."""
    d = np.array(metadata.means)
    reward = prediction.p @ d
    actions = metadata.action_names[0] if metadata.action_names else range(1, len(d) + 1)
    return {
        "p_best": prediction.p @ (d == d.max()),
        "expected_reward": reward,
        "total_penalty": metadata.teachers * (1 - reward),
        "total_reward": metadata.teachers * reward,
        "regret": np.append(0, np.cumsum((d.max() - reward[:-1]) * np.diff(steps))),
        **{f"p[{action}]": p for action, p in zip(actions, prediction.p.T, strict=True)},
    }


def predict_scheme(
    scheme: str,
    parameters: Mapping[str, float],
    d: RealArray,
    steps: RealArray,
    start: RealArray | None = None,
) -> Prediction | None:
    """Return None if theory has no result for `scheme` with these `parameters`."""
    if scheme in ("mimo", "gae"):
        p = solve_mean_field(d, parameters["lambda"], parameters["mu"], steps, start)
        return Prediction("mean field", p)
    if scheme == "l_ri" or (scheme in ("l_rp", "sl_rp") and parameters["b"] == 0):
        return Prediction("mean field", solve_mean_field(d, parameters["a"], 0, steps, start))
    if scheme in ("l_rp", "sl_rp") and parameters["a"] == parameters["b"]:
        # Both distributions are proportional to 1 / penalty.
        distribution = compute_stationary_distribution("tsetlin", d, depth=1)
    elif scheme in ("tsetlin", "krinsky", "krylov"):
        distribution = compute_stationary_distribution(scheme, d, int(parameters["depth"]))
    else:
        return None
    if distribution is None:
        return None
    return Prediction("stationary value", np.tile(distribution, (len(steps), 1)))


def solve_mean_field(
    d: RealArray, lambda_: float, mu: float, steps: RealArray, start: RealArray | None = None
) -> RealArray:
    """Solve the mean-field equation dp_j/dk = (λ + μ(p)) p_j (d_j - p · d) at `steps`.

    The solution is p ∝ start · exp(d τ), where dτ/dk = λ + μ(p). `start` is uniform by default.
    """
    log_start = 0 if start is None else xlogy(1, start)

    def compute_rate(_step: float, tau: RealArray) -> float:
        p_min = softmax(log_start + d * tau[0]).min()
        return float(lambda_ + mu * p_min / (1 - p_min))

    tau = solve_ivp(compute_rate, (0, steps[-1]), [0], t_eval=steps, rtol=1e-9, atol=1e-12).y[0]
    return np.asarray(softmax(log_start + np.outer(tau, d), axis=1))


def compute_stationary_distribution(scheme: str, d: RealArray, depth: int) -> RealArray | None:
    """Return the stationary distribution over the actions, or None if it is not unique.

    The automaton cycles through the actions, so it is proportional to their mean sojourn times.
    """
    penalties = (1 - d) / 2 if scheme == "krylov" else 1 - d
    if (is_absorbing := penalties <= 0).any():
        return is_absorbing.astype(float) if is_absorbing.sum() == 1 else None
    if scheme == "krinsky":  # the sojourn time is c ** -depth, for the penalty probability c
        return np.asarray(softmax(-depth * np.log(penalties)))
    # The sojourn time is the sum of ((1 - c) / c) ** k for k < depth, divided by c.
    log_times = [logsumexp(xlogy(np.arange(depth), (1 - c) / c)) - np.log(c) for c in penalties]
    return np.asarray(softmax(log_times))


def compute_replicator_field(
    payoffs: RealArray, x: RealArray, y: RealArray
) -> tuple[RealArray, RealArray]:
    """Return the drift of x and y, the two players' probabilities of their first actions."""
    x_advantage, y_advantage = _compute_advantages(payoffs)
    return (
        x * (1 - x) * (x_advantage[0] * y + x_advantage[1] * (1 - y)),
        y * (1 - y) * (y_advantage[0] * x + y_advantage[1] * (1 - x)),
    )


def find_equilibria(payoffs: RealArray) -> list[Rectangle]:
    """Return all Nash equilibria of a 2 × 2 game, as maximal rectangles in x and y.

    A rectangle is a point, unless payoffs tie. Then it can be a segment or the unit square.
    """
    x_responses, y_responses = map(_find_best_responses, _compute_advantages(payoffs))
    rectangles = set()
    for (x, opponent_y), (y, opponent_x) in product(x_responses, y_responses):
        rectangle = _intersect_intervals(x, opponent_x), _intersect_intervals(y, opponent_y)
        if all(low <= high for low, high in rectangle):
            rectangles.add(rectangle)

    def is_maximal(rectangle: Rectangle) -> bool:
        others = rectangles - {rectangle}
        return all(tuple(map(_intersect_intervals, rectangle, o)) != rectangle for o in others)

    return sorted(filter(is_maximal, rectangles))


def _compute_advantages(payoffs: RealArray) -> tuple[RealArray, RealArray]:
    """Return each player's payoff for action 1 minus that for action 2, by opponent's action."""
    differences = payoffs[0, 0] - payoffs[0, 1], payoffs[1, :, 0] - payoffs[1, :, 1]
    first, second = (np.where(abs(each) < _PAYOFF_TOLERANCE, 0, each) for each in differences)
    return first, second


def _find_best_responses(advantage: RealArray) -> list[Rectangle]:
    """Return the best-response set, in the player's probability and then the opponent's."""
    at_one, at_zero = map(float, advantage)  # by the opponent's probability of action 1
    if at_one == at_zero == 0:
        return [((0, 1), (0, 1))]
    if at_one * at_zero > 0:  # one action is strictly dominant
        p = float(at_one > 0)
        return [((p, p), (0, 1))]
    threshold = at_zero / (at_zero - at_one) + 0.0  # the player is indifferent here
    p_above = float(at_one > at_zero)
    return [
        ((0, 1), (threshold, threshold)),
        ((p_above, p_above), (threshold, 1)),
        ((1 - p_above, 1 - p_above), (0, threshold)),
    ]


def _intersect_intervals(first: ClosedInterval, second: ClosedInterval) -> ClosedInterval:
    return max(first[0], second[0]), min(first[1], second[1])
