"""The measures that a result has by default, and those that its tables and figures show."""

from lacli.components.registry import find_component
from lacli.environments.setup import Setup
from lacli.errors import RuleError
from lacli.measures.base import Measure, Snapshot
from lacli.measures.reported import list_reported_measures
from lacli.measures.variants import create_variant

# Every result has these columns, in this order. A measure that does not apply is blank.
STANDARD_MEASURES = (
    *("p_best", "expected_reward", "total_penalty", "total_reward"),
    *("mean_reward", "power", "regret", "accuracy"),
)
PROBABILITIES_MEASURE = "p"  # requested by phase portraits
ACCURACY_MEASURE = "accuracy"  # requested by tuning


def get_default_measure(name: str) -> type[Measure]:
    """Return a measure that a config need not list. It takes the name that it `replaces`."""
    measure = find_component(Measure, name)
    if measure is None:
        raise RuleError(f"`default_measures` contains {name!r}, which is not a registered measure")
    if measure.replaces is None:
        return measure
    return create_variant(measure, frozendict(name=measure.replaces))


def list_declared_names(component_class: type) -> list[str]:
    """Return the `default_measures` of an environment or a scheme."""
    return [*getattr(component_class, "default_measures", ())]


def _list_declared_scalars(setup: Setup) -> list[type[Measure]]:
    return list_reported_measures(setup) + [
        measure
        for measure in map(get_default_measure, list_declared_names(setup.component_class))
        if not issubclass(measure, Snapshot)
        if measure.applies(setup) and not measure.list_entries(setup, 0)
    ]


def list_automatic_measures(setup: Setup) -> list[str]:
    """Return the measures that are added to STANDARD_MEASURES where they apply."""
    lacks_means = "expected_reward" not in setup.component_class.get_capabilities()
    return [
        *("nash_gap", "action", *["received_reward"] * lacks_means),
        *["best_action_share"] * setup.is_changing,
        *["external_regret"] * setup.is_replay,
        *list_declared_names(setup.component_class),
    ]


def list_default_curves(setup: Setup) -> list[str]:
    if declared := [measure.name for measure in _list_declared_scalars(setup) if measure.in_curves]:
        return ["received_reward"] * setup.component_class.is_simulator + declared
    if setup.is_replay:
        return ["regret", "best_action_share", "external_regret"]
    p_best = ["p_best"] * (not setup.component_class.is_game)
    automatic = [name for name in list_automatic_measures(setup) if name != "best_action_share"]
    return ["expected_reward", *p_best, *automatic]


def list_default_summary(setup: Setup, stops_early: bool) -> list[str]:
    unranked = _list_declared_unranked(setup)
    return [name for name in _list_summary_candidates(setup, stops_early) if name not in unranked]


def _list_summary_candidates(setup: Setup, stops_early: bool) -> list[str]:
    if declared := [measure for measure in _list_declared_scalars(setup) if measure.in_summary]:
        # A total favours stopping early.
        return ["mean_reward", *(m.name for m in declared if not stops_early or m.kind != "total")]
    if setup.component_class.is_game:
        cumulative = ["regret", "best_action_share"]
        return ["mean_reward", *(cumulative if setup.is_changing else ["nash_gap"])]
    if "means" not in setup.component_class.get_capabilities():
        return ["mean_reward", "regret", "action"]
    objective = get_default_objective(setup)
    if not setup.is_changing:
        return ["accuracy"] if stops_early else ["p_best", objective, "regret", "accuracy"]
    totals = [] if stops_early else ["regret", "external_regret"]  # they favour stopping early
    return [objective, "best_action_share", *totals]


def get_default_objective(setup: Setup) -> str:
    """Return what tuning maximises. If play changes the means, power favours degrading them."""
    if setup.component_class.is_simulator:
        return "mean_reward"
    if declared := [m.name for m in _list_declared_scalars(setup) if m.in_summary and m.better]:
        return declared[0]
    return "mean_reward" if setup.possible_means is None else "power"


def list_misleading_scores(setup: Setup) -> list[str]:
    """Return the measures that a default table omits, even if another environment shows them."""
    if not (setup.is_changing and "means" in setup.component_class.get_capabilities()):
        return []
    # An automaton that degrades every action has no regret.
    return ["p_best", "accuracy", "nash_gap", *["power", "regret"] * setup.is_reactive]


def _list_declared_unranked(setup: Setup) -> list[str]:
    return [*getattr(setup.component_class, "unranked_measures", ())]


def list_unranked_measures(setup: Setup) -> list[str]:
    """Return the measures with no winner. Exploiting the best action may make it suboptimal."""
    return ["best_action_share"] * setup.is_reactive + _list_declared_unranked(setup)


def list_misleading_curves(setup: Setup) -> list[str]:
    """Return the curves that default figures omit. In a replay, each step's value is noise."""
    return ["expected_reward", "p_best"] * setup.is_replay + _list_declared_unranked(setup)
