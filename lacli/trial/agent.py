"""An agent: one learner, and the specification that its check failures are attributed to."""

from collections.abc import Callable

from lacli.compiler.model import Inputs
from lacli.components.observation import Observation
from lacli.components.registry import is_builtin
from lacli.lanes import (
    BOOL,
    INT,
    Part,
    Random,
    attribute_checks_to,
    full,
    positions,
    suppress_checks,
    zeros,
)
from lacli.schemes.base import Learner, StepCounter
from lacli.schemes.interaction import Interaction
from lacli.trial.action_axis import ActionAxis
from lacli.trial.checks import check_learner
from lacli.trial.contexts import ContextCopies
from lacli.trial.plan import PARAMETER_INPUT, START_ROW, LearnerSpec, select_by_prefix


class Agent(Part):
    # Class defaults, so that an agent with no observations has no such state.
    observation = Observation()  # the current one, with only the fields that the agent uses
    copies: ContextCopies[Learner] | None = None  # then `learner` is the current context's copy

    def __init__(self, learner: Learner, spec: LearnerSpec) -> None:
        self.learner, self.spec = learner, spec

    def set_observation(self, observation: Observation) -> None:
        """Call this before each choice. If the context may have changed, restart the policy."""
        if not self.spec.scheme.reads_features:
            observation = observation._replace(features=None)
        self.observation = observation
        if self.copies is not None:
            assert observation.context is not None
            self.copies.switch_context(observation.context)
        with attribute_checks_to(self.spec):
            _pass_to_learner(self.learner, observation)

    def update(self, interaction: Interaction) -> None:
        """Update the learner from the rewards that `interaction` has recorded."""
        with attribute_checks_to(self.spec):
            interaction.update_learner()
            check_learner(self.learner)
            self.learner.finish_step()


def create_agent[A: Agent](
    spec: LearnerSpec,
    action_count: int,
    inputs: Inputs,
    rng: Random,
    wrap_learner: Callable[[Learner], A],
    shared_counter: StepCounter | None = None,
) -> A:
    """Create an agent whose state includes an observation, if `spec.observation_space` has one."""
    space = spec.observation_space
    if space.is_empty:
        return wrap_learner(create_learner(spec, action_count, inputs, rng, shared_counter))
    reads_features = spec.scheme.reads_features
    needs_copies = space.context_count and not reads_features
    # The environment has not started, so this only determines the types of the state.
    placeholder = Observation(
        full(action_count, True, BOOL) if space.has_action_mask else None,
        zeros(dtype=INT) if space.context_count else None,
        zeros(space.feature_count) if space.feature_count and reads_features else None,
    )

    def create_copy() -> Learner:
        counter = None if needs_copies else shared_counter
        learner = create_learner(spec, action_count, inputs, rng, counter)
        with attribute_checks_to(spec), suppress_checks(True):
            _pass_to_learner(learner, placeholder)
        return learner

    copies = ContextCopies(space.context_count, create_copy) if needs_copies else None
    agent = wrap_learner(create_copy() if copies is None else copies.member)
    agent.observation, agent.copies = placeholder, copies
    return agent


def _pass_to_learner(learner: Learner, observation: Observation) -> None:
    if learner.reads_features:
        learner.set_observation(observation)
    elif observation.action_mask is not None:  # a copy has no use for its own context
        learner.set_observation(Observation(observation.action_mask))


def create_learner(
    spec: LearnerSpec,
    action_count: int,
    inputs: Inputs,
    rng: Random,
    shared_counter: StepCounter | None = None,
) -> Learner:
    parameters = select_by_prefix(PARAMETER_INPUT, inputs.lanes)
    values = {name: parameters.get(name + spec.suffix) for name in spec.scheme.get_parameters()}
    for name, length in spec.bounds.vector_lengths:
        table = inputs.tables[PARAMETER_INPUT + name + spec.suffix]
        values[name] = table[0, positions(length)] if length else full(action_count, table[0, 0])
    probabilities = None
    if spec.start_input:
        probabilities = inputs.tables[spec.start_input][
            inputs.lanes[START_ROW], positions(action_count)
        ]
    with attribute_checks_to(spec):
        learner = spec.scheme(action_count, rng, values, spec.bounds, probabilities, shared_counter)
        check_learner(learner)
    if not is_builtin(spec.scheme):
        learner._action_axis = ActionAxis.create(spec, action_count, values)
    return learner
