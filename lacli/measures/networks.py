"""Measures of a whole network."""

from copy import copy
from math import nan

from lacli.environments import Setup
from lacli.environments.shortest_path import ShortestPath
from lacli.lanes import Lanes, where, zeros
from lacli.lanes.control import generate_vector
from lacli.measures import Snapshot, System, SystemMeasure, register
from lacli.measures.base import MeasureBounds


@register("step_reward")
class StepReward(SystemMeasure):
    """A network's mean reward in the latest step. It is blank before the first."""

    label = "Reward in the step"
    better = "more"
    needs = ("network",)
    linear_in_policy = True

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        return setup.reward_range

    def start(self, system: System) -> None:
        self.reward = zeros()

    def update(self, system: System, actions: Lanes, rewards: Lanes) -> None:
        self.reward = rewards.mean()

    def value(self, system: System) -> Lanes:
        return where(system.step > 0, self.reward, nan)


@register("total_regret")
class TotalRegret(SystemMeasure):
    """The best sum of the players' mean rewards minus their actual sum, summed over the steps."""

    label = "Total regret"
    better = "less"
    kind = "total"
    needs = ("network",)
    linear_in_policy = True

    @classmethod
    def applies(cls, setup: Setup) -> bool:
        return super().applies(setup) and "best_total" in setup.values

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        return 0, setup.values["best_total"]

    def start(self, system: System) -> None:
        self.total = zeros()

    def update(self, system: System, actions: Lanes, rewards: Lanes) -> None:
        self.total += system.environment.best_total - system.environment.total_payoff

    def value(self, system: System) -> Lanes:
        return self.total


@register("objective_value")
class ObjectiveValue(SystemMeasure):
    """The function that a team minimises, at the players' mean actions."""

    label = "Objective value"
    better = "less"
    linear_in_policy = True  # the mean actions are state, and not samples

    @classmethod
    def applies(cls, setup: Setup) -> bool:
        environment = setup.component_class
        return environment.has_real_actions and hasattr(environment, "evaluate")

    @classmethod
    def get_bounds(cls, setup: Setup, player: int) -> MeasureBounds:
        return setup.values.get("min_value"), None

    def value(self, system: System) -> Lanes:
        x = system.map_players(lambda player: player.mean_action())
        value: Lanes = system.environment.evaluate(x)
        return value


@register("cell_actions")
class CellActions(Snapshot):
    """Each automaton's most probable action, in the first trial."""

    label = "Most probable action"
    snapshot_layout = "nodes"
    needs = ("network", "probabilities")

    def value(self, system: System) -> Lanes:
        draws = copy(system.environment.rng).draw_vector(system.player_count)  # to break ties
        return system.map_players(lambda player: player.select_final_action(draws[player.number]))


class PathMeasure(SystemMeasure):
    better = "more"
    low, high = 0, 1

    @classmethod
    def applies(cls, setup: Setup) -> bool:
        return issubclass(setup.component_class, ShortestPath)


@register("path_efficiency")
class PathEfficiency(PathMeasure):
    """The least mean length of a path, divided by that of the path walked, averaged over the steps.

    A walk that does not arrive counts as 0.
    """

    label = "Path efficiency"
    kind = "average"
    linear_in_policy = True

    def start(self, system: System) -> None:
        self.total = zeros()

    def update(self, system: System, actions: Lanes, rewards: Lanes) -> None:
        walk = system.environment
        is_longer = walk.path_mean > walk.best_length
        self.total += walk.has_arrived * where(is_longer, walk.best_length / walk.path_mean, 1)

    def value(self, system: System) -> Lanes:
        return self.total / system.step


@register("path_p_best")
class BestPathProbability(PathMeasure):
    """The probability of walking a path of least mean length. Its column is `p_best`."""

    label = "Probability of the best path"
    replaces = "p_best"
    linear_in_policy = True  # in each node's, and the nodes sample independently

    def value(self, system: System) -> Lanes:
        environment: ShortestPath = system.environment
        return environment.estimate_p_best()


@register("path_accuracy")
class PathAccuracy(PathMeasure):
    """The share of trials whose most probable edges form a best path. Its column is `accuracy`."""

    label = "Accuracy"
    replaces = "accuracy"
    kind = "share"
    in_curves = False

    def value(self, system: System) -> Lanes:
        environment: ShortestPath = system.environment
        return environment.estimate_p_best(lambda p: (p == p.max()) / (p == p.max()).sum())


@register("edge_probabilities")
class EdgeProbabilities(Snapshot):
    """The probability of each edge at its source node, when no edge is masked."""

    label = "Probability"
    snapshot_layout = "edges"
    max_trials = 32

    @classmethod
    def applies(cls, setup: Setup) -> bool:
        return issubclass(setup.component_class, ShortestPath)

    def value(self, system: System) -> Lanes:
        network: ShortestPath = system.environment

        def read_edge(edge: Lanes) -> list[Lanes]:
            node = network.edge_sources[0, edge]
            return [network.probabilities(node)[edge - network.first_edges[0, node]]]

        return generate_vector(network.edges.edge_count, read_edge, unroll=False)
