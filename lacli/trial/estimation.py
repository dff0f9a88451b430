"""Decides which measures need a team's exact means at every step, where those are expensive."""

from lacli.measures.base import Measure, Observer
from lacli.schemes.base import Learner
from lacli.schemes.chooser import Chooser
from lacli.trial.plan import TrialPlan


def is_one_hot(scheme: type[Learner]) -> bool:
    """Return whether a team game reads only its next action, which makes the means a lookup."""
    if not issubclass(scheme, Chooser):
        return False
    has_formula = scheme.compute_choice_probabilities is not Chooser.compute_choice_probabilities
    return not (has_formula and scheme.has_exact_policy)


def may_estimate_means(plan: TrialPlan) -> bool:
    """Return whether unbiased estimates of the means suffice until the trial is scored."""
    observers = [observer for observer in plan.observers if not _is_final_measure(observer)]
    is_costly = plan.is_team and plan.environment.has_costly_means
    return is_costly and all(observer.linear_in_means for observer in observers)


def _is_final_measure(observer: type[Observer]) -> bool:
    return issubclass(observer, Measure) and observer.reads_means_in_value_only


def list_curve_measures(plan: TrialPlan) -> list[type[Measure]]:
    """With a stopping rule, the curves are read from the scores, which are always exact."""
    is_exact = plan.stopping_rule is not None or not may_estimate_means(plan)
    return [m for m in plan.measures if m.in_curves and (is_exact or m.linear_in_means)]
