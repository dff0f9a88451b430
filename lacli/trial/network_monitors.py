"""Runs the observers of a network, whose results are one row."""

from lacli.compiler.model import Inputs
from lacli.environments.network import Network, SequentialNetwork
from lacli.lanes import INT, Lanes, Operand, Table, zeros
from lacli.measures.base import Measure
from lacli.measures.player import Player
from lacli.measures.rewards import ReceivedReward
from lacli.schemes.estimates import WarmUpLearner
from lacli.trial.groups import AgentFactory, AgentGroup, StepOutcome
from lacli.trial.monitors import TeamMonitor
from lacli.trial.network_groups import ContinuousGroup, SequentialGroup, SimultaneousGroup
from lacli.trial.observers import ObservedAgent


class _MaskedPlayer(Player):
    """Converges on the offered actions, as its vector also holds actions that it lacks."""

    def has_converged(self, threshold: Operand) -> Lanes:
        if self.learner.has_stopping_criterion():
            return super().has_converged(threshold)
        is_reached = self.probabilities().max() >= threshold
        if not isinstance(learner := self.learner, WarmUpLearner):
            return is_reached
        # The warm-up selects its last action with probability 1, without any learning.
        return is_reached & (learner.warm | (learner.count_offered_actions() == 1))


class NetworkMonitor(TeamMonitor):
    """A measure of one player is averaged over the players."""

    environment: Network

    def get_player_class(self) -> type[Player]:
        return _MaskedPlayer if self.environment.is_masked else Player

    def is_shared(self, measure: type[Measure]) -> bool:
        return measure.of_averages or issubclass(measure, ReceivedReward)

    def create_agents(
        self, inputs: Inputs, create_agent: AgentFactory[ObservedAgent]
    ) -> AgentGroup[ObservedAgent]:
        group_class = ContinuousGroup if self.environment.has_real_actions else SimultaneousGroup
        return group_class(self.plan.learners[0], self.environment, inputs, create_agent)


class SequentialMonitor(NetworkMonitor):
    """Its cost in a step is proportional to the number of agents that act."""

    environment: SequentialNetwork

    def create_agents(
        self, inputs: Inputs, create_agent: AgentFactory[ObservedAgent]
    ) -> AgentGroup[ObservedAgent]:
        if self.plan.stopping_rule:
            self.running_count = zeros(dtype=INT)  # of the agents that `until` waits for
            if self.environment.requires_all_converged:
                self.is_running = Table(self.environment.players, INT)
        spec, network = self.plan.learners[0], self.environment
        return SequentialGroup(spec, network, inputs, create_agent, self._apply_stopping_rule)

    def start_policies(self) -> None:
        super().start_policies()
        if self.plan.stopping_rule and self.environment.requires_all_converged:
            self.agents.map(self._apply_stopping_rule)

    def update_policies(self) -> None:
        """The group updates the policy of each agent that acts."""

    def observe_group(self, outcome: StepOutcome) -> None:
        super().observe_group(outcome)
        if self.plan.stopping_rule and not self.environment.requires_all_converged:
            choice_count = outcome.actions[0]
            self.running_count = (choice_count == 0).astype(INT)

    def _apply_stopping_rule(self, agent: ObservedAgent, index: Lanes) -> None:
        if not self.plan.stopping_rule:
            return
        is_running = (~agent.has_stopped(self._create_player(agent, index))).astype(INT)
        self.running_count += is_running
        if self.environment.requires_all_converged:
            self.running_count -= self.is_running[index]
            self.is_running[index] = is_running

    def have_all_stopped(self) -> Lanes:
        return self.running_count == 0
