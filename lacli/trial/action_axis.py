"""Determines which of a plugin scheme's vectors have an element for each action.

An action mask must hide elements of those vectors only, and the length does not identify them: a
window of 4 rewards is as long as the probabilities of 4 actions. The scheme is therefore traced
once more, alone and with another action count. A vector is along the action axis if its length
follows that count. Each reduction is identified by its call site in the plugin's source.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple, Self, override

from lacli.compiler.ir import AddressSpace, Node, Op, Storage
from lacli.compiler.model import Inputs, Model
from lacli.compiler.tracer import Tracer
from lacli.components.observation import Observation
from lacli.components.parameters import Vector
from lacli.components.teacher_weights import TeacherWeights
from lacli.errors import RuleError
from lacli.lanes import BOOL, INT, REAL, Lanes, Random
from lacli.lanes.backend import WORD, Data, DType, TraceMetadata, Value, ValueType, get_backend
from lacli.lanes.source import CallSite
from lacli.lanes.state_array import RetraceRequired
from lacli.schemes.base import Learner
from lacli.trial.plan import LearnerSpec


class _ProbeResult(NamedTuple):
    lengths: Mapping[tuple[CallSite, bool], set[int]]  # by call site, and whether it is a check
    ambiguity: str  # why a vector of fixed length may be along the axis too, or ""


@dataclass(frozen=True)
class ActionAxis:
    """The `MaskAxis` of one plugin scheme. It traces the probe when it is first needed."""

    spec: LearnerSpec
    action_count: int
    parameter_types: tuple[tuple[str, ValueType | None], ...]

    @classmethod
    def create(
        cls, spec: LearnerSpec, action_count: int, values: Mapping[str, Lanes | None]
    ) -> Self:
        types = [(k, v if v is None else ValueType(v.dtype, v.length)) for k, v in values.items()]
        return cls(spec, action_count, tuple(types))

    @property
    def probe_count(self) -> int:
        """The probe's action count, which remains even or a power of 2 if the real count is."""
        return max(2 * self.action_count, 4)

    def contains(self, length: int, is_check: bool, get_call_site: Callable[[], CallSite]) -> bool:
        if length != self.action_count:
            return False
        if not (call_site := get_call_site()):  # a base class reduces only vectors over actions
            return True
        result = self._get_probe_result()
        lengths = result.lengths.get((call_site, is_check), set())
        follows_count = self.probe_count in lengths
        if not lengths:
            ambiguity = (
                result.ambiguity or f"this line does not run with {self.probe_count} actions"
            )
        elif follows_count and length in lengths:
            ambiguity = (
                "this expression also reduces a vector of fixed length, in another iteration"
            )
        else:
            ambiguity = "" if follows_count else result.ambiguity
        if ambiguity and not is_check:
            raise RuleError(
                f"cannot determine whether the action mask applies to this vector of length "
                f"{length}, as {ambiguity}. Size every vector over the actions by self.actions, "
                "or declare it as a Vector with for_each_action=True, and reduce any other vector "
                "in its own expression"
            )
        return follows_count or bool(ambiguity)

    def _get_probe_result(self) -> _ProbeResult:
        results: dict[object, _ProbeResult] = get_backend().metadata.action_axes
        metadata = None if self in results else TraceMetadata()
        while metadata and self not in results:
            with suppress(RetraceRequired):
                results[self] = _Probe(self, metadata).trace_scheme()
        return results[self]


class _ProbeSpec(NamedTuple):
    is_single_trial: bool
    checks_enabled: bool = True

    def build(self, inputs: Inputs) -> Model:
        raise NotImplementedError  # the probe traces a learner, and no model


class _Probe(Tracer):
    """Records the length that each reduction sees when the scheme has `probe_count` actions."""

    def __init__(self, axis: ActionAxis, metadata: TraceMetadata) -> None:
        super().__init__({}, _ProbeSpec(get_backend().is_single_trial), metadata)
        self._axis, self._ambiguity = axis, ""
        self._lengths: defaultdict[tuple[CallSite, bool], set[int]] = defaultdict(set)
        self._row_offsets: set[Node] = set()  # the multiples of the real action count
        self._action = self._create_input(INT)

    def contains(self, length: int, is_check: bool, get_call_site: Callable[[], CallSite]) -> bool:
        self._lengths[get_call_site(), is_check].add(length)
        return length == self._axis.probe_count

    def trace_scheme(self) -> _ProbeResult:
        try:
            with self.activate():
                learner = self._create_learner()
                for _ in range(2):  # the first step may promote a number to a vector
                    self._trace_step(learner)
        except Exception as error:
            self._ambiguity = f"the rule fails with {self._axis.probe_count} actions ({error})"
        return _ProbeResult(self._lengths, self._ambiguity)

    def _create_input(self, dtype: DType, length: int = 0) -> Lanes:
        return Lanes(self.builder.get(Storage(dtype, length, AddressSpace.SCRATCH)), dtype, length)

    def _create_learner(self) -> Learner:
        spec, count = self._axis.spec, self._axis.probe_count
        values: dict[str, Lanes | None] = dict.fromkeys(spec.scheme.get_parameters())
        for name, value_type in self._axis.parameter_types:
            if value_type is not None:
                parameter = spec.scheme.get_parameters()[name]
                is_per_action = isinstance(parameter, Vector) and parameter.for_each_action
                length = count if is_per_action else value_type.length
                values[name] = self._create_input(value_type.dtype, length)
        learner = spec.scheme(count, Random(self._create_input(WORD), 0), values, spec.bounds)
        learner._action_axis = self
        return learner

    def _trace_step(self, learner: Learner) -> None:
        features = context = None
        if learner.reads_features:
            space = self._axis.spec.observation_space
            features = (
                self._create_input(REAL, space.feature_count) if space.feature_count else None
            )
            context = self._create_input(INT) if space.context_count else None
        mask = self._create_input(BOOL, self._axis.probe_count)
        learner.set_observation(Observation(mask, context, features))
        learner.make_policy(False).compute_probabilities()
        learner.choose(self._create_input(INT))
        interaction = learner.create_interaction(TeacherWeights(1, None))
        interaction.record_reward(0, self._action, self._create_input(REAL))
        interaction.update_learner()
        learner.finish_step()
        if learner.can_resample():
            learner.resample()
        if learner.has_stopping_criterion():
            learner.done()
        if learner.has_custom_pick():
            learner.pick()

    # A rule may hard-code the action count. These methods detect a vector that does.

    def _record_fixed_length(self, length: int, index: Data) -> None:
        if length == self._axis.action_count and index is self._action.data:
            self._ambiguity = f"the rule also uses a fixed length of {length} for its actions"

    @override
    def unify_lengths(self, first: int, second: int) -> int:
        if {first, second} != {self._axis.action_count, self._axis.probe_count}:
            return super().unify_lengths(first, second)
        self._record_fixed_length(self._axis.action_count, self._action.data)
        return self._axis.probe_count

    @override
    def apply(self, operation: str, dtype: DType, *operands: Node) -> Data:
        result, count = super().apply(operation, dtype, *operands), self._axis.action_count
        if operation == "multiply" and any(x is self.builder.integer(count) for x in operands):
            self._row_offsets.add(result)
        for other, index in permutations(operands, 2):
            if operation == "equal" and other.op is Op.ARANGE:  # a one-hot vector
                self._record_fixed_length(other.length, index)
            elif operation == "add" and other in self._row_offsets:  # an element of a Table's row
                self._record_fixed_length(count, index)
        return result

    @override
    def clamp(self, index: Node, size: int) -> Node:
        self._record_fixed_length(size, index)  # every read, and every write to a Table
        return super().clamp(index, size)

    @override
    def insert(self, vector: Value, index: Data, element: Data) -> Data:
        self._record_fixed_length(vector.length, index)
        return super().insert(vector, index, element)
