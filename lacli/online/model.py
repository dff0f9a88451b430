"""A trial with no environment: the host writes the rewards into its state before each step."""

from dataclasses import dataclass, field
from math import inf

from lacli.compiler.model import Inputs
from lacli.components.observation import Observation
from lacli.components.teacher_weights import TeacherWeights
from lacli.lanes import BOOL, INT, full, require, when, where, zeros
from lacli.online.schema import Fields, map_attribute_paths
from lacli.schemes.continuous import ContinuousScheme
from lacli.schemes.estimates import WarmUpLearner
from lacli.schemes.weighted import Weighted
from lacli.trial.agent import Agent
from lacli.trial.groups import UnrolledGroup
from lacli.trial.plan import LearnerSpec
from lacli.trial.step import AgentModel, HostBuffer

# The attributes of OnlineTrial and their stored keys: see `lacli.online.schema`.
_TRIAL_FIELDS: Fields = {
    "learner": "learner",
    "rng": "rng",
    "buffer": "",
    "probabilities": "probabilities",
    "pick": "pick",
    "done": "done",
    "is_action_unused": None,
    "action_mask": "action_mask",
    "features": "features",
    "is_observation_new": None,
    "is_resampling": None,
}


@dataclass(frozen=True)
class OnlineTrialSpec:
    learner: LearnerSpec
    action_count: int
    teacher_count: int  # 1 unless the scheme selects an action for each teacher
    checks_enabled: bool
    is_single_trial: bool = True
    # The stored key of each attribute path. `build` fills it in, as only a model can be walked.
    attribute_keys: dict[str, str | None] = field(default_factory=dict, compare=False)

    def build(self, inputs: Inputs) -> OnlineTrial:
        is_observed = not self.learner.observation_space.is_empty
        trial = (ObservedOnlineTrial if is_observed else OnlineTrial)(self, inputs)
        self.attribute_keys.update(map_attribute_paths(trial, _TRIAL_FIELDS))
        return trial


class OnlineTrial(AgentModel[Agent]):
    """`advance` learns and then selects. `compute_outputs` selects again without learning."""

    agents: UnrolledGroup[Agent]

    def __init__(self, spec: OnlineTrialSpec, inputs: Inputs) -> None:
        self.agents = group = UnrolledGroup(
            [spec.learner],
            [spec.action_count],
            TeacherWeights(spec.teacher_count, inputs.tables.get("weights")),
            inputs,
            lambda learner, learner_spec, *_: Agent(learner, learner_spec),
        )
        # The shortest path to a part names its state, so these two determine the stored keys.
        self.learner, self.rng = group.agents[0].learner, group.play_streams[0]
        self.buffer = HostBuffer(group)
        # The host sets it if it replaces a selected action that the caller has not seen.
        self.is_action_unused = full(0, False, BOOL)
        self.buffer.store_next_actions()
        self._update_properties()

    def advance(self) -> None:
        self._learn()
        self.buffer.store_next_actions()
        self._update_properties()

    def compute_outputs(self) -> None:
        if self.learner.can_resample():
            self.learner.resample()
            self.buffer.store_next_actions()

    def _learn(self) -> None:
        learner = self.learner
        turn = learner.warm_up_action if isinstance(learner, WarmUpLearner) else None
        learner.restore_choice(self.buffer.actions[0])
        self.complete_step(self.buffer.read_feedback())
        if isinstance(learner, WarmUpLearner) and turn is not None:
            # The warm-up must skip no action.
            learner.warm_up_action = where(self.is_action_unused, turn, learner.warm_up_action)
        self.is_action_unused = full(0, False, BOOL)

    def _update_properties(self) -> None:
        """Store the values that the properties of `Automaton` read by name."""
        learner = self.learner
        if isinstance(learner, Weighted):
            self.probabilities = learner.normalize_weight(learner.weights())
        if isinstance(learner, ContinuousScheme):
            self.pick = learner.mean_action()
            require(abs(self.pick) < inf, "has a mean action that is infinite or NaN")
        elif learner.has_custom_pick():
            self.pick = learner.pick().astype(INT)
        if learner.has_stopping_criterion():
            self.done = learner.done().astype(BOOL)


class ObservedOnlineTrial(OnlineTrial):
    """`advance` only learns, as a selection needs the next observation. `compute_outputs` selects.

    The host writes `action_mask` and `features`, and then sets `is_observation_new`.
    """

    def __init__(self, spec: OnlineTrialSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        space = spec.learner.observation_space
        self.action_mask = full(spec.action_count, True, BOOL) if space.has_action_mask else None
        self.features = zeros(space.feature_count) if space.feature_count else None
        self.is_observation_new = full(0, False, BOOL)
        self.is_resampling = full(0, False, BOOL)  # whether the previous action has had no reward

    def advance(self) -> None:
        for _ in when(self.is_observation_new):  # a delayed reward's own observation
            self._apply_observation()
        self._learn()
        self._update_properties()

    def compute_outputs(self) -> None:
        if self.action_mask is None and self.learner.can_resample():  # a mask causes a new choice
            for _ in when(self.is_resampling):
                self.learner.resample()
        self._apply_observation()
        self.buffer.store_next_actions()
        self._update_properties()

    def _apply_observation(self) -> None:
        (agent,) = self.agents.agents
        agent.set_observation(Observation(self.action_mask, None, self.features))
        self.is_observation_new = full(0, False, BOOL)
