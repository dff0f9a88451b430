"""The model of one simulated trial, in which a traced environment computes the rewards."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lacli.compiler.model import Inputs
from lacli.components.registry import is_builtin
from lacli.environments.base import Environment
from lacli.environments.games import Game
from lacli.environments.network import Network, SequentialNetwork
from lacli.errors import RuleError
from lacli.lanes import (
    BOOL,
    Constants,
    Lanes,
    Operand,
    are_checks_enabled,
    attribute_checks_to,
    full,
    suppress_checks,
    when,
    zeros,
)
from lacli.trial.checks import check_state
from lacli.trial.contexts import ContextFlags
from lacli.trial.estimation import list_curve_measures, may_estimate_means
from lacli.trial.groups import Feedback, StepOutcome
from lacli.trial.monitors import Monitor, PlayerMonitor, TeamMonitor
from lacli.trial.observers import ObservedAgent, update_observers
from lacli.trial.plan import ENVIRONMENT_INPUT, TrialPlan, select_by_prefix
from lacli.trial.policy_readers import create_policy_reader
from lacli.trial.state_changes import record_policy_feedback, record_state_changes
from lacli.trial.step import AgentModel
from lacli.trial.streams import ENVIRONMENT_STREAM, create_stream
lazy from lacli.trial.delay import DelayQueue
lazy from lacli.trial.network_monitors import NetworkMonitor, SequentialMonitor


class TrialSpec(NamedTuple):
    plan: TrialPlan
    checks_enabled: bool
    is_single_trial: bool

    def build(self, inputs: Inputs) -> Trial:
        return Trial(self.plan, inputs)


def _select_monitor_class(plan: TrialPlan) -> type[Monitor]:
    """A monitor creates the agent group, so this selects both."""
    signature, environment_class = plan.environment, plan.environment.component_class
    if not issubclass(environment_class, Network):
        return TeamMonitor if plan.is_team else PlayerMonitor
    if signature.max_delay or not signature.observation_space.is_empty:
        raise RuleError(
            f"{environment_class.__name__} is a Network, so it cannot set takes_delay or "
            "setup.observation_space"
        )
    return SequentialMonitor if issubclass(environment_class, SequentialNetwork) else NetworkMonitor


class Trial(AgentModel[ObservedAgent]):
    def __init__(self, plan: TrialPlan, inputs: Inputs) -> None:
        self.observation_space = space = plan.environment.observation_space
        learners = tuple(spec._replace(observation_space=space) for spec in plan.learners)
        self.plan = plan = plan._replace(learners=learners)
        environment_class = plan.environment.component_class
        self.is_environment_builtin = is_builtin(environment_class)
        values: Mapping[str, Lanes | Constants] = {**inputs.lanes, **inputs.tables}
        environment = self.get_environment_class()(
            plan.environment,
            select_by_prefix(ENVIRONMENT_INPUT, values),
            create_stream(inputs, ENVIRONMENT_STREAM),
        )
        self.environment = environment
        environment.may_estimate_means = may_estimate_means(plan)
        # This is the default attribution. Learners and observers override it in nested contexts.
        with attribute_checks_to(environment_class):
            self.monitor = _select_monitor_class(plan)(plan, inputs, environment)
            self.agents = self.monitor.agents
            self.policy_reader = create_policy_reader(self.agents, plan)
            environment.attach_policy_reader(self.policy_reader)
            with record_policy_feedback(environment):
                environment.start()
            self._check_environment()
            self._set_observations()
            self.monitor.start_policies()
        if max_delay := plan.environment.max_delay:
            self.delay_queue = DelayQueue(self.agents, environment.get_delay(), max_delay)
        self.stop_flags = None
        if plan.stopping_rule and space.context_count:
            self.stop_flags = ContextFlags(len(plan.environment.actions), space.context_count)

        # The outputs, which `execution.scores` reads by name. They are frozen at convergence.
        self.scores = self.monitor.create_scores()
        self.steps = self.ending = zeros()
        self.converged = full(0, False, BOOL)
        if plan.stopping_rule:  # the first row of its curves is read from the scores
            self.compute_outputs()

    def get_environment_class(self) -> type[Environment]:
        environment_class: type[Environment] = self.plan.environment.component_class
        return environment_class

    def prepare_step(self) -> None:
        if are_checks_enabled():
            self.agents.check_policies()
        with (
            attribute_checks_to(self.plan.environment.component_class),
            suppress_checks(self.is_environment_builtin),
        ):
            self.monitor.update_statistics()

    def compute_curves(self) -> list[Lanes]:
        if self.plan.stopping_rule:
            return []
        return self.monitor.evaluate(list_curve_measures(self.plan))

    def advance(self) -> None:
        environment_class = self.plan.environment.component_class
        with attribute_checks_to(environment_class), record_state_changes(self.environment):
            self.complete_step(self._request_rewards())
        if self.plan.stopping_rule:
            flags = self.stop_flags
            has_stopped = flags.are_all_set() if flags else self.monitor.have_all_stopped()
            for _ in when(has_stopped & ~self.converged, rare=True):
                self._update_scores()
                self.converged = full(0, True, BOOL)  # it keeps running until its lane is reused

    def _request_rewards(self) -> Iterator[Feedback]:
        environment = self.environment
        for request in self.agents.select_actions():
            with suppress_checks(self.is_environment_builtin), record_policy_feedback(environment):
                rewards = environment.compute_rewards(request)
            yield Feedback(request.index_in_step, request.actions, rewards)

    def observe_group(self, outcome: StepOutcome) -> None:
        self.monitor.observe_group(outcome)

    def observe_agent(
        self, agent: ObservedAgent, index: Operand, action: Lanes, reward: Lanes
    ) -> None:
        update_observers(
            agent.list_observers(), self.monitor.create_cached_player(agent, index), action, reward
        )

    def advance_environment(self, outcome: StepOutcome) -> None:
        self.policy_reader.refresh()
        if self.stop_flags:
            self._update_stop_flags(self.stop_flags)
        with suppress_checks(self.is_environment_builtin), record_policy_feedback(self.environment):
            self.environment.finish_step(outcome.actions, outcome.rewards)
        self._check_environment()
        self._set_observations()
        if self.observation_space.context_count:  # a policy's cached values are another copy's
            self.monitor.start_policies()
        else:
            self.monitor.update_policies()

    def _set_observations(self) -> None:
        if self.observation_space.is_empty:
            return

        def set_observation(agent: ObservedAgent, index: Operand) -> None:
            with suppress_checks(self.is_environment_builtin):
                observation = self.environment.get_observation(index)
            agent.set_observation(observation)

        with record_policy_feedback(self.environment):
            self.agents.map(set_observation)
        self.policy_reader.refresh()

    def _update_stop_flags(self, flags: ContextFlags) -> None:
        """Record the stopping rule's value in each player's context, before the context changes."""

        def update_flag(agent: ObservedAgent, index: Operand) -> None:
            assert agent.observation.context is not None
            has_stopped = agent.has_stopped(self.monitor.create_cached_player(agent, index))
            flags.set_flag(index, agent.observation.context, has_stopped)

        self.monitor.start_policies()
        self.monitor.update_statistics()
        self.agents.map(update_flag)

    def get_active_mask(self) -> Operand:
        return ~self.converged if self.plan.stopping_rule else True

    def compute_outputs(self) -> None:
        for _ in when(~self.converged) if self.plan.stopping_rule else [None]:
            self._update_scores()

    def _update_scores(self) -> None:
        if not self.environment.may_estimate_means:
            self._store_scores()
            return
        # A policy may cache the means, so it restarts whenever they are replaced.
        with self.environment.use_exact_means():
            self.monitor.start_policies()
            self._store_scores()
        self.monitor.start_policies()

    def _store_scores(self) -> None:
        self.prepare_step()
        self.scores = self.monitor.evaluate(self.plan.measures)
        self.steps = self.environment.get_step_count()
        if self.plan.counts_endings and isinstance(self.environment, Game):
            self.ending = self.environment.encode_ending(self.monitor.select_final_actions())

    def _check_environment(self) -> None:
        if not self.is_environment_builtin:
            check_state(self.environment, self.policy_reader)
