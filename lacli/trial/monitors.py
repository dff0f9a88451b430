"""Runs the observers of an agent group, to give results for each player, a team or the system."""

import operator
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NoReturn

from lacli.compiler.model import Inputs
from lacli.components.reward_oracle import RewardOracle
from lacli.environments.base import Environment, PerPlayer
from lacli.environments.games import to_vector
from lacli.errors import RuleError
from lacli.lanes import Lanes, Operand, Part, Random, zeros
from lacli.measures.base import Measure, Snapshot, SystemMeasure
from lacli.measures.player import Player, TrialView
from lacli.measures.system import System
from lacli.schemes.base import Learner
from lacli.schemes.chooser import Chooser
from lacli.trial.groups import AgentFactory, AgentGroup, StepOutcome, create_group
from lacli.trial.observers import (
    ObservedAgent,
    create_measures,
    evaluate_measure,
    start_observers,
    update_observers,
)
from lacli.trial.plan import LearnerSpec, TrialPlan

# The attributes of `Player` that both the curves and the running totals read, and so are computed
# once per step, each with the capability that it requires of the environment.
_STATISTICS = frozendict(
    expected_reward="expected_reward", best_mean="best_mean", uniform_mean="means"
)


class Monitor(Part, ABC):
    """Creates `agents`, as their observers are stored in them."""

    def __init__(
        self,
        plan: TrialPlan,
        inputs: Inputs,
        environment: Environment,
        shared_classes: Sequence[type[Measure]] = (),
    ) -> None:
        """`shared_classes` are the measures that have one instance for the whole group."""
        self.plan, self.environment = plan, environment
        self.shared_measures = create_measures(shared_classes, inputs)
        self.system_measures = create_measures(plan.system_measures, inputs)
        excluded = {*shared_classes, *plan.system_measures}
        agent_classes = [measure for measure in plan.measures if measure not in excluded]

        def create_agent(
            learner: Learner, spec: LearnerSpec, index: Operand, tie_stream: Random
        ) -> ObservedAgent:
            agent = ObservedAgent(learner, spec, plan, agent_classes, inputs, tie_stream)
            start_observers(agent.list_observers(), self._create_player(agent, index))
            return agent

        self.agents = self.create_agents(inputs, create_agent)
        start_observers(self.system_measures.values(), self.create_system())

    def create_agents(
        self, inputs: Inputs, create_agent: AgentFactory[ObservedAgent]
    ) -> AgentGroup[ObservedAgent]:
        action_counts = self.plan.environment.actions
        teacher_weights = self.environment.get_teacher_weights()
        return create_group(
            self.plan.learners, action_counts, teacher_weights, inputs, create_agent
        )

    def get_player_class(self) -> type[Player]:
        return Player

    @abstractmethod
    def update_statistics(self) -> None:
        """Call this after the state changes, and before observers are updated or evaluated."""

    def observe_group(self, outcome: StepOutcome) -> None:
        """Update the measures that do not belong to one agent."""
        if self.system_measures:
            self.update_system_measures(to_vector(outcome.actions), to_vector(outcome.rewards))

    def update_system_measures(self, actions: Lanes, rewards: Lanes) -> None:
        update_observers(self.system_measures.values(), self.create_system(), actions, rewards)

    def create_system(self) -> System:
        return System(
            self.environment,
            self.system_measures,
            lambda function: self._map_players(lambda _, player: function(player)),
        )

    def create_cached_player(self, agent: ObservedAgent, index: Operand) -> Player:
        """Return the view of `agent`, which reuses the results of `update_statistics` if it can."""
        return self._create_player(agent, index)

    @abstractmethod
    def evaluate_players(self, measures: Sequence[type[Measure]]) -> list[Lanes]:
        """Return the value of each of `measures`, for each entry of `plan.learners` in turn."""

    def evaluate(self, measures: Sequence[type[Measure]]) -> list[Lanes]:
        """Return a value for each entry of `plan.list_slots(measures)`."""
        individual = [m for m in measures if not issubclass(m, SystemMeasure)]
        return [
            *self.evaluate_players(individual),
            *(self._evaluate_system_measure(m) for m in measures if m not in individual),
        ]

    def create_scores(self) -> list[Lanes]:
        """Return zeros in the shape of `evaluate(plan.measures)`."""

        def get_length(index: int | None, measure: type[Measure]) -> int:
            if issubclass(measure, Snapshot):  # the compiler eliminates this evaluation
                return self._evaluate_system_measure(measure).length
            return self.plan.get_measure_length(measure, index)

        return [zeros(get_length(*slot)) for slot in self.plan.list_slots(self.plan.measures)]

    def _evaluate_system_measure(self, measure: type[Measure]) -> Lanes:
        return self._evaluate_measure(self.system_measures[measure.name], self.create_system())

    def _evaluate_measure(self, measure: Measure, view: TrialView, index: int = 0) -> Lanes:
        return evaluate_measure(measure, view, self.plan.get_measure_length(type(measure), index))

    def start_policies(self) -> None:
        """Call this after the environment has started."""
        self._map_players(lambda agent, player: agent.policy.start(_find_oracle(player)))

    def update_policies(self) -> None:
        """Call this after the environment has advanced."""
        if any(spec.scheme.has_stateful_policy for spec in self.plan.learners):
            self._map_players(lambda agent, player: agent.policy.update(_find_oracle(player)))

    def have_all_stopped(self) -> Lanes:
        stopped: PerPlayer = self._map_players(ObservedAgent.has_stopped)
        return stopped.all() if isinstance(stopped, Lanes) else reduce(operator.and_, stopped)

    def select_final_actions(self) -> PerPlayer:
        actions: PerPlayer = self._map_players(
            lambda agent, player: player.select_final_action(agent.tie_draw)
        )
        return actions

    def _create_player(
        self, agent: ObservedAgent, index: Operand, statistics: Mapping[str, Lanes] = frozendict()
    ) -> Player:
        measures = ChainMap(agent.measures, self.shared_measures, self.system_measures)
        return self.get_player_class()(index, agent, self.environment, measures, statistics)

    def _map_players(self, function: Callable[[ObservedAgent, Player], Any]) -> Any:
        """Like `agents.map`, but pass a `Player` in place of the index."""
        return self.agents.map(lambda agent, n: function(agent, self._create_player(agent, n)))

    def _create_statistics(self, *names: str) -> dict[str, Lanes]:
        capabilities = self.environment.get_capabilities()
        return {name: zeros() for name in names if _STATISTICS[name] in capabilities}


def _find_oracle(player: Player) -> RewardOracle | None:
    return player.oracle if player.has_capability("means") else None


class PlayerMonitor(Monitor):
    """Each player has separate results. The group is unrolled."""

    def __init__(self, plan: TrialPlan, inputs: Inputs, environment: Environment) -> None:
        super().__init__(plan, inputs, environment)
        # The compiler hoists these out of the step loop if they are constant.
        names = [] if plan.environment.is_steady else ["best_mean", "uniform_mean"]
        # The running totals of a Chooser use its sampled action, and not its expected reward.
        self.statistics = [
            self._create_statistics(*names)
            if issubclass(spec.scheme, Chooser)
            else self._create_statistics("expected_reward", *names)
            for spec in plan.learners
        ]

    def update_statistics(self) -> None:
        for statistics, player in zip(
            self.statistics, self._map_players(lambda _, player: player), strict=True
        ):
            statistics.update({name: getattr(player, name) for name in statistics})

    def create_cached_player(self, agent: ObservedAgent, index: Operand) -> Player:
        assert isinstance(index, int)
        return self._create_player(agent, index, self.statistics[index])

    def evaluate_players(self, measures: Sequence[type[Measure]]) -> list[Lanes]:
        def evaluate_agent(agent: ObservedAgent, index: int) -> list[Lanes]:
            player = self.create_cached_player(agent, index)
            return [self._evaluate_measure(agent.measures[m.name], player, index) for m in measures]

        return [value for values in self.agents.map(evaluate_agent) for value in values]


class TeamMonitor(Monitor):
    """The results are averages over the players."""

    def __init__(self, plan: TrialPlan, inputs: Inputs, environment: Environment) -> None:
        shared = [m for m in plan.measures if self.is_shared(m) and m not in plan.system_measures]
        super().__init__(plan, inputs, environment, shared)
        self.statistics = self._create_statistics(*_STATISTICS)
        start_observers(self.shared_measures.values(), self._create_average_player())

    def is_shared(self, measure: type[Measure]) -> bool:
        """Return whether one instance of `measure` can read the averages over the players."""
        return measure.of_averages

    def update_statistics(self) -> None:
        names = [*self.statistics]
        averages = self._compute_averages(
            lambda _, player: [getattr(player, name) for name in names], [0] * len(names)
        )
        # The compiler eliminates each sum over the players that the environment replaces.
        overrides = self.environment.compute_team_averages()
        self.statistics.update(zip(names, map(overrides.get, names, averages), strict=True))

    def observe_group(self, outcome: StepOutcome) -> None:
        super().observe_group(outcome)
        assert isinstance(outcome.rewards, Lanes)
        player, mean_reward = self._create_average_player(), outcome.rewards.mean()
        update_observers(self.shared_measures.values(), player, outcome.actions[0], mean_reward)

    def evaluate_players(self, measures: Sequence[type[Measure]]) -> list[Lanes]:
        individual = [measure for measure in measures if not self.is_shared(measure)]
        averages = self._compute_averages(
            lambda agent, player: [
                self._evaluate_measure(agent.measures[measure.name], player)
                for measure in individual
            ],
            [self.plan.get_measure_length(measure, 0) for measure in individual],
        )
        values = dict(zip(individual, averages, strict=True))
        average_player = self._create_average_player()
        return [
            self._evaluate_measure(self.shared_measures[measure.name], average_player)
            if self.is_shared(measure)
            else values[measure]
            for measure in measures
        ]

    def _create_average_player(self) -> Player:
        return Player(0, _TeamAverage(), self.environment, self.shared_measures, self.statistics)

    def _compute_averages(
        self, function: Callable[[ObservedAgent, Player], list[Lanes]], lengths: list[int]
    ) -> list[Lanes]:
        """Average the values that `function` returns, whose vector lengths are `lengths`."""
        accumulator = _Accumulator(lengths)
        if lengths:
            self._map_players(lambda agent, player: accumulator.add(function(agent, player)))
        return [total / self.create_system().player_count for total in accumulator.totals]


class _TeamAverage:
    """The subject of a measure that sets `of_averages`."""

    @property
    def learner(self) -> NoReturn:
        raise RuleError(
            "a measure with of_averages = True can read only the player's expected_reward, "
            "best_mean and uniform_mean"
        )

    policy = learner


class _Accumulator(Part):
    def __init__(self, lengths: list[int]) -> None:
        self.totals = [zeros(length) for length in lengths]

    def add(self, values: list[Lanes]) -> None:
        self.totals = [*map(operator.add, self.totals, values)]
