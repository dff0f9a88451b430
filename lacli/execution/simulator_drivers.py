"""Calls the instances of a simulator, and collects what they return in arrays."""

import copy
import operator
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from lacli.arrays import Array, Arrays
from lacli.components.observation import Observation
from lacli.environments.setup import Setup

REWARD, REPORTS = "reward", "reports"


class TrialSettings(NamedTuple):
    block: tuple[int, int]  # the indices of its cell and of its block
    parameters: dict[str, Any]  # the numeric ones, by attribute
    seed: int


class SimulatorFailure(Exception):
    """The simulator failed in the driver's trials with the indices `trials`."""

    def __init__(self, trials: Sequence[int], problem: str) -> None:
        self.trials, self.problem = trials, problem

    @classmethod
    def from_exception(cls, trials: Sequence[int], error: BaseException) -> SimulatorFailure:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals["__name__"].startswith("lacli."):
            frames = frames.tb_next
        text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
        return cls(trials, f"raised an exception\n{text}")


class SimulatorDriver(ABC):
    """Each of `arrays` has the trials on its first axis, and holds their latest values."""

    def __init__(self, setup: Setup, trials: Sequence[TrialSettings]) -> None:
        self._setup, self._trials, self._cleanup = setup, trials, ExitStack()
        self._report_names = [*setup.component_class.get_reported_measures()]
        space, count = setup.observation_space, len(trials)
        shapes = {
            "action_mask": space.has_action_mask and (count, setup.actions[0]),
            "context": space.context_count and (count,),
            "features": space.feature_count and (count, space.feature_count),
        }
        self._fields = [(Observation._fields.index(k), k) for k, shape in shapes.items() if shape]
        shapes |= {REWARD: (count,), REPORTS: (count, len(self._report_names))}
        self.arrays: Arrays = {k: np.zeros(shape) for k, shape in shapes.items() if shape}

    @abstractmethod
    def reset(self) -> None: ...

    @abstractmethod
    def step(self, actions: Array) -> None:
        """`actions` has an entry for each active trial."""

    @abstractmethod
    def set_active_trials(self, trials: Array) -> None: ...

    def close(self) -> None:
        try:
            self._cleanup.close()
        except Exception as error:
            raise SimulatorFailure.from_exception(range(len(self._trials)), error) from error

    def _reset_instance(
        self, trials: range, argument: Any, /, **attributes: Any
    ) -> tuple[Any, Any]:
        """Return a new instance for `trials`, and its first observation."""
        setup = self._setup
        try:
            instance = setup.component_class()
            self._cleanup.callback(instance.close)
            vars(instance).update(
                {name: _isolate_value(value) for name, value in setup.values.items()},
                **{**self._trials[trials.start].parameters, "actions": setup.actions[0]},
                **attributes,
            )
            return instance, instance.reset(argument)
        except (Exception, SystemExit) as error:
            raise SimulatorFailure.from_exception(trials, error) from error

    def _create_generator(self, trial: int) -> np.random.Generator:
        return np.random.default_rng(self._trials[trial].seed)


def _isolate_value(value: Any) -> Any:
    """Return a read-only view or a copy, so that no trial can change another's parameters."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return copy.deepcopy(value) if isinstance(value, dict | list | set) else value


def _convert_values(values: Any, shape: tuple[int, ...]) -> Array | None:
    """Return `values` as an array, or None unless they are numbers with this `shape`."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":  # such as Fraction
            array = np.vectorize(float, otypes=[float])(array)
    except TypeError, ValueError, OverflowError:
        return None
    return array if array.shape == shape and array.dtype.kind in "fiub" else None


def _describe_mismatch(name: str, value: Any, shape: tuple[int, ...]) -> str:
    expected = f"numbers with the shape {shape}" if shape else "a number"
    return f"gave {name} = {value!r:.80}; expected {expected}"


_PAIR_PROBLEM = "returned {!r:.80}; expected (reward, observation), as it declares observations"


class ScalarDriver(SimulatorDriver):
    """Each trial has an instance of a `PythonEnvironment`."""

    def reset(self) -> None:
        self._instances, observations = [], []
        for trial in range(len(self._trials)):
            rng, reports = self._create_generator(trial), dict.fromkeys(self._report_names, 0.0)
            instance, first = self._reset_instance(range(trial, trial + 1), rng, rng=rng, **reports)
            self._instances.append(instance)
            observations.append(first)
        self.set_active_trials(np.arange(len(self._trials)))
        self._store_observations(observations)

    def set_active_trials(self, trials: Array) -> None:
        self._active_trials = trials.tolist()
        self._rows = slice(None) if len(trials) == len(self._trials) else trials
        self._active_instances = [self._instances[trial] for trial in self._active_trials]
        self._step_methods = [instance.step for instance in self._active_instances]

    def step(self, actions: Array) -> None:
        results: list[Any] = []
        try:
            for method, action in zip(self._step_methods, actions.tolist()):  # noqa: B905
                results.append(method(action))
        except (Exception, SystemExit) as error:
            trial = self._active_trials[len(results)]
            raise SimulatorFailure.from_exception([trial], error) from error
        rewards, observations = self._split_results(results) if self._fields else (results, ())
        self._store_values(REWARD, self.arrays[REWARD], rewards)
        self._store_observations(observations)

    def _split_results(self, results: list[Any]) -> Iterator[Any]:
        for trial, result in zip(self._active_trials, results):  # noqa: B905
            if type(result) is not tuple or len(result) != 2:
                raise SimulatorFailure([trial], _PAIR_PROBLEM.format(result))
        return zip(*results, strict=True)

    def _store_observations(self, observations: Sequence[Any]) -> None:
        for index, name in self._fields:
            is_context = name == "context"
            values = [
                each[index] if type(each) is Observation else each if is_context else None
                for each in observations
            ]
            self._store_values(name, self.arrays[name], values)
        for index, name in enumerate(self._report_names):
            values = [*map(operator.attrgetter(name), self._active_instances)]
            self._store_values(name, self.arrays[REPORTS][:, index], values)

    def _store_values(self, name: str, target: Array, values: Sequence[Any]) -> None:
        shape = target.shape[1:]
        if (array := _convert_values(values, (len(values), *shape))) is not None:
            target[self._rows] = array
            return
        for trial, value in zip(self._active_trials, values, strict=True):
            if (array := _convert_values(value, shape)) is None:
                raise SimulatorFailure([trial], _describe_mismatch(name, value, shape))
            target[trial] = array


class VectorizedDriver(SimulatorDriver):
    """Each block has an instance, so its trials do not depend on how a job is split into spans."""

    def reset(self) -> None:
        count = len(self._trials)
        blocks = [trial.block for trial in self._trials]
        starts = [n for n in range(count) if not n or blocks[n] != blocks[n - 1]]
        self._instances: dict[range, Any] = {}
        for trials in map(range, starts, [*starts[1:], count]):
            instance, observation = self._reset_instance(
                trials,
                [*map(self._create_generator, trials)],
                trial_count=len(trials),
                **{name: np.zeros(len(trials)) for name in self._report_names},
            )
            self._instances[trials] = instance
            self._store_observation(trials, observation)
        self.set_active_trials(np.arange(count))

    def set_active_trials(self, trials: Array) -> None:
        self._active_trials = trials
        is_active = np.isin(np.arange(len(self._trials)), trials)
        self._active_blocks = [b for b in self._instances if is_active[b.start : b.stop].any()]

    def step(self, actions: Array) -> None:
        if len(actions) < len(self._trials):  # a finished trial takes the first offered action
            masks = self.arrays.get("action_mask")
            padded = np.zeros(len(self._trials), int) if masks is None else masks.argmax(axis=1)
            padded[self._active_trials] = actions
            actions = padded
        for trials in self._active_blocks:
            try:
                result = self._instances[trials].step(
                    actions[trials.start : trials.stop].astype(np.int64)
                )
            except (Exception, SystemExit) as error:
                raise SimulatorFailure.from_exception(trials, error) from error
            if self._fields and (type(result) is not tuple or len(result) != 2):
                raise SimulatorFailure(trials, _PAIR_PROBLEM.format(result))
            rewards, observation = result if self._fields else (result, None)
            self._store_values(trials, REWARD, self.arrays[REWARD], rewards)
            self._store_observation(trials, observation)

    def _store_observation(self, trials: range, observation: Any) -> None:
        if type(observation) is not Observation:
            observation = Observation(context=observation)
        for index, name in self._fields:
            self._store_values(trials, name, self.arrays[name], observation[index])
        for index, name in enumerate(self._report_names):
            values = getattr(self._instances[trials], name)
            self._store_values(trials, name, self.arrays[REPORTS][:, index], values)

    def _store_values(self, trials: range, name: str, target: Array, values: Any) -> None:
        target = target[trials.start : trials.stop]
        if (array := _convert_values(values, target.shape)) is None:
            raise SimulatorFailure(trials, _describe_mismatch(name, values, target.shape))
        target[...] = array
