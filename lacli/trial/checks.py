"""Run-time checks on a plugin's state. They cost nothing in a model that has no plugin."""

import numpy as np

from lacli.lanes import (
    BOOL,
    INT,
    REAL,
    Lanes,
    Part,
    are_checks_enabled,
    attribute_checks_to,
    full,
    require,
    where,
)
from lacli.lanes.backend import WORD, get_backend
from lacli.lanes.interop import NAN_HINT
from lacli.lanes.state import walk_state
from lacli.lanes.values import require_all
from lacli.schemes.base import Learner
from lacli.schemes.chooser import Chooser, ExactChoicePolicy
from lacli.schemes.weighted import Discretized, Weighted
from lacli.trial.plan import LearnerSpec

_NAN_MESSAGE = f"made NaN; {NAN_HINT}"
_NEGATIVE_MESSAGE = "left the simplex: a probability is negative"
_SUM_MESSAGE = "left the simplex: the probabilities do not sum to 1"
_CHOICE_MESSAGE = (
    "returned values from compute_choice_probabilities() that are negative or NaN, "
    "do not sum to 1, or give self.action a probability of 0"
)
_SUM_TOLERANCE = 1e-7
_MIN_SUM_BITS = int(np.float64(1 - _SUM_TOLERANCE).view(WORD))
_SUM_BITS_RANGE = int(np.float64(1 + _SUM_TOLERANCE).view(WORD)) - _MIN_SUM_BITS
_NEGATIVE_TOLERANCE = 1e-12


def check_state(part: Part, excluded: Part | Lanes | None = None) -> None:
    """Require that no value in `part` is NaN, apart from `excluded`, which is checked elsewhere."""
    if are_checks_enabled():
        for _, _, value in walk_state(part, lambda child: child is not excluded):
            if isinstance(value, Lanes) and value.dtype.kind == "f" and value is not excluded:
                require(~Lanes(get_backend().has_nan(value), BOOL), _NAN_MESSAGE)


def check_learner(learner: Learner) -> None:
    """Call this after `start`, and after `update` but before `finish_step`.

    The checks must be attributed to the learner's `LearnerSpec`.
    """
    if not are_checks_enabled():
        return
    weights = learner.weights() if isinstance(learner, Weighted) else None
    check_state(learner, weights)
    if isinstance(learner, Chooser):
        learner.get_next_action()  # which checks that the action is in range
    if isinstance(learner, Weighted) and weights is not None:
        # `check_policy` runs before the next step, and fails if either implied check does. With
        # contexts, it may see another copy of the learner.
        spec = get_backend().source_component
        is_implied = isinstance(spec, LearnerSpec) and not spec.observation_space.context_count
        total = learner.normalize_weight(weights.sum())
        require_all(total == total, _NAN_MESSAGE, is_implied)
        min_weight = 0 if weights.dtype is INT else -_NEGATIVE_TOLERANCE
        require(weights.min() >= min_weight, _NEGATIVE_MESSAGE)
        _check_sum(learner, is_implied)


def check_policy(learner: Learner, spec: LearnerSpec) -> None:
    """Require a valid distribution. Call this before selection, which computes the same sums."""
    with attribute_checks_to(spec):
        if isinstance(learner, Weighted):
            _check_sum(learner, is_implied=False)
        if isinstance(learner, Chooser) and learner.has_exact_policy:
            require(_ChoiceValidator(learner).is_valid(), _CHOICE_MESSAGE)


class _ChoiceValidator(ExactChoicePolicy):
    """Tests the probabilities without storing them, and only at steps with a random choice."""

    def is_valid(self) -> Lanes:
        return self._evaluate(full(0, 1), self._test_probabilities) > 0

    def _test_probabilities(self, p: Lanes) -> Lanes:
        return (_is_distribution(p) & (p[self.learner.get_next_action()] > 0)).astype(REAL)


def _is_distribution(p: Lanes) -> Lanes:
    """A uniform choice among ties needs only a count, which is much faster than a float sum."""
    if (operands := get_backend().find_two_values(p)) is None:
        return (p.min() >= 0) & _is_near_one(p.sum())
    mask, inside, outside = operands
    count = Lanes(mask, BOOL, p.length).sum()
    masses = [
        where(n > 0, n * Lanes(value, REAL), 0)
        for n, value in ((count, inside), (p.length - count, outside))
    ]
    return (masses[0] >= 0) & (masses[1] >= 0) & _is_near_one(masses[0] + masses[1])


def _is_near_one(total: Lanes) -> Lanes:
    """Return whether `total` is within the tolerance of 1, which is false for NaN.

    Positive floats are ordered as their bits are, so one unsigned comparison tests both limits.
    """
    return total.astype(REAL).view(WORD) - _MIN_SUM_BITS <= _SUM_BITS_RANGE


def _check_sum(learner: Weighted, is_implied: bool) -> None:
    total = learner.weights().sum()
    if isinstance(learner, Discretized) and total.dtype is INT:
        is_valid = total == learner.total_slices
    else:
        is_valid = _is_near_one(learner.normalize_weight(total))
    require_all(is_valid, _SUM_MESSAGE, is_implied)
