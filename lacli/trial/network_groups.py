"""The agent groups of networks, whose code does not grow with the number of agents."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from lacli.compiler.model import Inputs
from lacli.components.observation import Observation
from lacli.components.registry import is_builtin
from lacli.environments.base import ActionRequest, check_reward
from lacli.environments.network import Network, PlayerAccess, SequentialNetwork
from lacli.errors import RuleError
from lacli.lanes import (
    BOOL,
    INT,
    REAL,
    Lanes,
    Operand,
    Random,
    StateArray,
    are_checks_enabled,
    attribute_checks_to,
    clip,
    full,
    require,
    suppress_checks,
    zeros,
)
from lacli.lanes.backend import get_backend
from lacli.lanes.read_only import discard_mutations
from lacli.lanes.values import as_index
from lacli.schemes.base import Learner
from lacli.schemes.weighted import Weighted
from lacli.trial.agent import create_learner
from lacli.trial.checks import check_policy
from lacli.trial.choice_log import ChoiceLog
from lacli.trial.groups import (
    AgentCallback,
    AgentFactory,
    AgentGroup,
    Feedback,
    LoopedGroup,
    StepOutcome,
)
from lacli.trial.observers import ObservedAgent
from lacli.trial.plan import LearnerSpec
from lacli.trial.state_changes import record_policy_feedback
from lacli.trial.streams import AgentStreams

_SEQUENCE_LENGTH_ESTIMATE = 50  # it selects the engine and the batch size, never a result


class _NetworkGroup(AgentGroup[ObservedAgent]):
    """Between choices, a learner's mask offers all the actions that its agent has."""

    agents: StateArray[ObservedAgent]
    network: Network

    def _wrap_factory(
        self, create_agent: AgentFactory[ObservedAgent]
    ) -> AgentFactory[ObservedAgent]:
        def create_masked_agent(
            learner: Learner, spec: LearnerSpec, index: Operand, tie_stream: Random
        ) -> ObservedAgent:
            if self.network.is_masked:
                with attribute_checks_to(spec):
                    learner.set_observation(Observation(self.network.find_existing_actions(index)))
            return create_agent(learner, spec, index, tie_stream)

        return create_masked_agent

    def _to_index(self, player: Operand) -> Lanes:
        """Clipping once lets the compiler bound each index into the agents' state."""
        return clip(as_index(player, self.network.players), 0, self.network.players - 1)

    def _check_action_mask(self, index: Lanes, action_mask: Lanes | None) -> Lanes | None:
        """Return the network's `action_mask`, without the actions that the agent lacks."""
        if action_mask is None:
            return None
        if not self.network.uses_action_masks:
            raise RuleError("an `action_mask` requires uses_action_masks = True on the class")
        if getattr(action_mask, "length", 0) != self.network.actions:
            raise RuleError(f"`action_mask` must be a vector of {self.network.actions} entries")
        action_mask = action_mask.astype(BOOL) & self.network.find_existing_actions(index)
        require(action_mask.any(), "gave an `action_mask` that offers no action")
        return action_mask

    @contextmanager
    def _offer_actions(self, action_mask: Lanes | None) -> Iterator[None]:
        """Give the selected agent `action_mask` until the context exits."""
        agent = self.agents.member
        stored_observation = agent.learner._observation
        if action_mask is not None:
            with attribute_checks_to(agent.spec):
                agent.learner.set_observation(Observation(action_mask))
        yield
        if action_mask is not None:  # which also spares a store of the mask
            agent.learner._observation = stored_observation

    def _get_probabilities(self, player: Operand, action_mask: Lanes | None) -> Lanes:
        index = self._to_index(player)
        # A Chooser that is given a mask draws another action, which must not persist.
        with self.agents.select_member(index), discard_mutations():
            learner = self.agents.member.learner
            if action_mask is not None and not learner.has_exact_policy:
                # Otherwise every agent would sample with the same draws of the shared stream.
                vars(learner.rng).update(vars(Random(learner.rng.draw_word(), 0, index)))
            with self._offer_actions(self._check_action_mask(index, action_mask)):
                probabilities = self.agents.member.policy.compute_probabilities().astype(REAL)
            if action_mask is not None:  # a tree stores its mask in a Table
                self._renew_choice(index)
        return probabilities

    def _renew_choice(self, index: Lanes) -> None:
        """Some schemes, such as a Chooser, select their next action when they are given a mask."""
        if self.network.is_masked:
            with self._offer_actions(self.network.find_existing_actions(index)):
                pass


class SimultaneousGroup(LoopedGroup[ObservedAgent], _NetworkGroup):
    """Every agent acts at every step."""

    def __init__(
        self,
        spec: LearnerSpec,
        network: Network,
        inputs: Inputs,
        create_agent: AgentFactory[ObservedAgent],
    ) -> None:
        self.network = network
        action_counts, weights = [network.actions] * network.players, network.get_teacher_weights()
        super().__init__([spec], action_counts, weights, inputs, self._wrap_factory(create_agent))
        network.attach_players(PlayerAccess(self._get_probabilities))

    def update(self, outcome: StepOutcome, observe: AgentCallback[ObservedAgent]) -> None:
        super().update(outcome, observe)
        if self.network.is_masked:
            self.map(lambda _, index: self._renew_choice(index))


class _ProbedOutcome(StepOutcome):
    """The outcome of the first probe, and the feedback of all the probes."""

    feedback: list[Feedback]


class ContinuousGroup(SimultaneousGroup):
    """Each request holds one probe of every agent: all first probes, then all second probes."""

    def select_actions(self) -> Iterator[ActionRequest]:
        for probe in range(self.create_interaction(self.agents.member).request_count):

            def select_action(agent: ObservedAgent, _: Lanes, probe: int = probe) -> Lanes:
                return self.create_interaction(agent).select_action(probe, zeros(dtype=INT))

            yield ActionRequest(probe, self.map(select_action), [], None, self.play_stream)

    def collect_feedback(self, feedback: Iterable[Feedback]) -> StepOutcome:
        feedback = list(feedback)
        outcome = _ProbedOutcome(feedback[0].actions, feedback[0].rewards)
        outcome.feedback = feedback
        return outcome

    def update(self, outcome: StepOutcome, observe: AgentCallback[ObservedAgent]) -> None:
        assert isinstance(outcome, _ProbedOutcome)

        def update_agent(agent: ObservedAgent, index: Any) -> None:
            interaction = self.create_interaction(agent)
            for probe, actions, rewards in outcome.feedback:
                interaction.record_reward(probe, actions[index], rewards[index])
            observe(agent, index, *interaction.summarize_step())
            agent.update(interaction)

        self.map(update_agent)
        self.counter.step += 1


class SequentialGroup(_NetworkGroup):
    """Only the agents that the network selects act and learn. Each has its own step count."""

    network: SequentialNetwork

    def __init__(
        self,
        spec: LearnerSpec,
        network: SequentialNetwork,
        inputs: Inputs,
        create_agent: AgentFactory[ObservedAgent],
        on_update: Callable[[ObservedAgent, Lanes], None],
    ) -> None:
        """`on_update(agent, index)` is called after an agent learns."""
        self.network, self._on_update = network, on_update
        get_backend().metadata.while_iteration_estimate = _SEQUENCE_LENGTH_ESTIMATE
        self.teacher_weights = network.get_teacher_weights()
        streams, create_agent = AgentStreams.create(inputs), self._wrap_factory(create_agent)
        self.play_stream, self.log = streams.play, ChoiceLog(network)

        def create_copy(index: Lanes) -> ObservedAgent:
            learner = create_learner(spec, network.actions, inputs, streams.scheme)
            return create_agent(learner, spec, index, streams.ties)

        self.agents = StateArray(network.players, create_copy)
        network.attach_players(PlayerAccess(self._get_probabilities, self._choose))

    def map(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.agents.map(function, *arguments)

    def check_policies(self) -> None:
        """`_choose` checks each agent that acts."""

    def select_actions(self) -> Iterator[ActionRequest]:
        self.log.count = zeros(dtype=INT)
        with suppress_checks(is_builtin(type(self.network))), record_policy_feedback(self.network):
            self.network.play()
        yield ActionRequest(0, full(1, self.log.count, INT), [], None, self.play_stream)

    def _choose(self, player: Operand, action_mask: Lanes | None) -> Lanes:
        index = self._to_index(player)
        if action_mask is None and self.network.uses_action_masks:
            action_mask = full(self.network.actions, True, BOOL)
        action_mask = self._check_action_mask(index, action_mask)
        agent, draw = self.agents.member, self.play_stream.draw()
        with (
            self.agents.select_member(index),
            self._offer_actions(action_mask),
            attribute_checks_to(agent.spec),
            suppress_checks(False),
        ):
            if are_checks_enabled():
                check_policy(agent.learner, agent.spec)
            interaction = self.create_interaction(agent)
            interaction.prepare_selection()
            action = interaction.select_action(0, draw)
        self.log.append(index, action, action_mask)
        return action

    def collect_feedback(self, feedback: Iterable[Feedback]) -> StepOutcome:
        """The outcome's one action is the number of choices, and its one reward is the step's."""
        ((_, actions, rewards),) = feedback
        return StepOutcome(actions, rewards)

    def update(self, outcome: StepOutcome, observe: AgentCallback[ObservedAgent]) -> None:
        agent, step_reward = self.agents.member, outcome.rewards[0]
        for player, action, action_mask in self.log.iterate_choices():
            index = clip(player, 0, self.network.players - 1)
            with (
                suppress_checks(is_builtin(type(self.network))),
                record_policy_feedback(self.network),
            ):
                reward = check_reward(self.network.assign_reward(index, action, step_reward))
            with self.agents.select_member(index):
                with self._offer_actions(action_mask):
                    observe(agent, index, action, reward)
                    agent.learner.restore_choice(action)
                    interaction = self.create_interaction(agent)
                    interaction.record_reward(0, action, reward)
                    agent.update(interaction)
                    agent.policy.update(None)
                    if not self.network.requires_all_converged:
                        self._on_update(agent, index)
                if are_checks_enabled() and isinstance(agent.learner, Weighted):
                    check_policy(agent.learner, agent.spec)  # as it may never act again
                self._renew_choice(index)
                if self.network.requires_all_converged:
                    self._on_update(agent, index)
