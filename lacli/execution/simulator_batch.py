"""A batch that alternates a simulator's `step` with one step of the compiled trial."""

import inspect
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NoReturn, override

import numpy as np

from lacli.arrays import Array, Arrays
from lacli.components.parameters import Number
from lacli.engines.batch import CheckFailure, CompactableBatch, HostBatch, PartialSums
from lacli.environments.simulator import VectorizedPythonEnvironment
from lacli.errors import LacliError
from lacli.execution.job import FIRST_TRIAL, Job
from lacli.execution.simulator_drivers import (
    REPORTS,
    REWARD,
    ScalarDriver,
    SimulatorFailure,
    TrialSettings,
    VectorizedDriver,
)
from lacli.trial.plan import ENVIRONMENT_INPUT
from lacli.trial.simulator_model import ACTIONS, IS_INVALID, NEEDS_START, RECEIVED_PREFIX, REWARDS


class SimulatorError(LacliError):
    """A simulator raised an exception, or gave an invalid value."""


class SimulatorBatch(CompactableBatch):
    """Lanes that repeat a trial, as padding does, share one instance of the simulator."""

    def __init__(
        self, job: Job, batch: HostBatch, inputs: Arrays, cells: Array, trials: Array
    ) -> None:
        super().__init__(job.program, batch.lane_count)
        self._job, self._batch, self._step = job, batch, 0
        _, lanes, self._trial_of_lane = np.unique(
            cells * job.trials + trials, return_index=True, return_inverse=True
        )
        self._cells, self._trials = cells[lanes], trials[lanes]
        simulator = job.environment.component_class
        names = [p.attribute for p in simulator.get_parameters().values() if isinstance(p, Number)]
        settings = [
            TrialSettings(
                (cells[lane], trials[lane] // job.block_size),
                {name: inputs[ENVIRONMENT_INPUT + name][lane].item() for name in names},
                seed=int(inputs["origin"][lane]),
            )
            for lane in lanes.tolist()
        ]
        is_vectorized = issubclass(simulator, VectorizedPythonEnvironment)
        self._driver = (VectorizedDriver if is_vectorized else ScalarDriver)(
            job.environment, settings
        )
        try:
            self._driver.reset()
            self._bind_lanes()
            self._write_values()
            batch.variables[NEEDS_START][...] = True
            batch.advance(0)
            self._check_values()
        except SimulatorFailure as failure:
            self._raise_error(failure)

    def _bind_lanes(self) -> None:
        """Call this whenever lanes have moved or trials have finished."""
        variables = self._batch.variables
        self._converged, self._is_invalid = variables["converged"], variables[IS_INVALID]
        self._converged_count = np.count_nonzero(self._converged)
        self._actions = variables[ACTIONS][0]
        self._copies = [
            (
                array.T,
                variables[REWARDS][0] if name == REWARD else variables[RECEIVED_PREFIX + name],
            )
            for name, array in self._driver.arrays.items()
            if array.size
        ]
        lanes = np.flatnonzero(~self._converged)
        trials, first_indices = np.unique(self._trial_of_lane[lanes], return_index=True)
        self._active_lanes = lanes[first_indices]
        self._driver.set_active_trials(trials)

    def _write_values(self) -> None:
        for source, target in self._copies:
            source.take(self._trial_of_lane, -1, target, "clip")

    def _check_values(self) -> None:
        if np.count_nonzero(self._is_invalid):
            trial = int(self._trial_of_lane[self._is_invalid].min())
            raise SimulatorFailure([trial], next(self._list_invalid_values(trial)))

    def _step_simulator(self) -> None:
        self._check_values()  # those of the previous step
        if self._job.until and np.count_nonzero(self._converged) != self._converged_count:
            self._bind_lanes()
        self._step += 1
        if len(self._active_lanes):
            self._driver.step(self._actions[self._active_lanes])
            self._write_values()

    @override
    def advance(self, step_count: int, with_outputs: bool = True) -> None:
        run_step = self._batch.bind_advance(1, False)
        try:
            for _ in range(step_count):
                self._step_simulator()
                run_step()
        except SimulatorFailure as failure:
            self._raise_error(failure)
        self._finish_call(with_outputs)

    @override
    def record(
        self, step_count: int, with_outputs: bool, sample_steps: Array, block_size: int
    ) -> PartialSums:
        run_step, is_sampled = self._batch.bind_advance(1, False), {*sample_steps.tolist()}
        recorder = self._batch.create_step_recorder(len(sample_steps), block_size)
        try:
            for step in range(step_count):
                self._step_simulator()
                if step in is_sampled:
                    recorder.record_step()
                else:
                    run_step()
        except SimulatorFailure as failure:
            self._raise_error(failure)
        self._finish_call(with_outputs)
        return recorder.collect_sums()

    def _finish_call(self, with_outputs: bool) -> None:
        try:
            self._check_values()
        except SimulatorFailure as failure:
            self._raise_error(failure)
        if with_outputs:
            self._batch.advance(0)

    @override
    def read_variables(self, names: Iterable[str]) -> Arrays:
        return self._batch.read_variables(names)

    @override
    def find_failure(self) -> CheckFailure | None:
        return self._batch.find_failure()

    @override
    def take_snapshot(self) -> NoReturn:
        raise NotImplementedError("a simulator's state cannot be saved")

    @override
    def restore_snapshot(self, snapshot: Arrays) -> NoReturn:
        raise NotImplementedError("a simulator's state cannot be restored")

    @override
    def compact_lanes(self, lanes: Array) -> None:
        self._batch.compact_lanes(lanes)
        self.lane_count, self._trial_of_lane = len(lanes), self._trial_of_lane[lanes]
        self._bind_lanes()

    @override
    def close(self) -> None:
        try:
            self._driver.close()
        except SimulatorFailure as failure:
            self._raise_error(failure)

    # Errors

    def _list_invalid_values(self, trial: int) -> Iterator[str]:
        setup = self._job.environment
        values = {name: array[trial].tolist() for name, array in self._driver.arrays.items()}
        low, high = sorted(setup.reward_scale)
        if self._step and not low <= (reward := values[REWARD]) <= high:
            hint = "; for other units, set scale: [worst, best]" * math.isfinite(reward)
            yield f"returned the reward {reward!r}, which is not in [{low:g}, {high:g}]{hint}"
        if (mask := values.get("action_mask")) and not {1} <= {*mask} <= {0, 1}:
            yield f"gave action_mask = {mask!r:.80}; expected 0s and 1s, with at least one 1"
        context, count = values.get("context"), setup.observation_space.context_count
        if context is not None and not (context.is_integer() and 0 <= context < count):
            yield f"gave context = {context:g}; expected an integer from 0 to {count - 1}"
        if not all(map(math.isfinite, features := values.get("features", ()))):
            yield f"gave features = {features!r:.80}; expected finite numbers"
        declarations = setup.component_class.get_reported_measures().items()
        for (name, each), value in zip(declarations, values[REPORTS], strict=True):
            low = -math.inf if each.low is None or not self._step else each.low
            high = math.inf if each.high is None or not self._step else each.high
            if not (math.isfinite(value) and low <= value <= high):
                yield f"gave {name} = {value!r}; expected a finite number in [{low:g}, {high:g}]"

    def _raise_error(self, failure: SimulatorFailure) -> NoReturn:
        with suppress(SimulatorFailure):  # the first error is the one to report
            self._driver.close()
        job, setup = self._job, self._job.environment
        simulator, cell = setup.component_class, job.cells[self._cells[failure.trials[0]]]
        offset = job.first_trial + int(cell.get(FIRST_TRIAL, 0))
        first, last = (offset + self._trials[failure.trials[index]] for index in (0, -1))
        trials = f"trial {first}" if first == last else f"trials {first} to {last}"
        values = ", ".join(f"{k} {cell[setup.config.get_column_name(k)]}" for k in setup.settings)
        method = inspect.unwrap(simulator.step if self._step else simulator.reset)
        is_adapter = simulator.__module__.startswith("lacli.")
        code = None if is_adapter else getattr(method, "__code__", None)  # an extension has none
        location = f"{code.co_filename}:{code.co_firstlineno}: " if code else ""
        raise SimulatorError(
            f"{location}at step {self._step} of {trials} in {job.name}, "
            f"{simulator.name}{f' ({values})' * bool(values)} {failure.problem}"
        ) from failure.__cause__
