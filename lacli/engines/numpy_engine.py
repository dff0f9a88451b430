"""The NumPy engine, which runs the model's Python at every step and needs no compilation."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import override

import numpy as np

from lacli.arrays import Array, Arrays
from lacli.compiler.model import STEPS_STARTED, Inputs, build_model, compute_outputs, run_step
from lacli.compiler.program import Program
from lacli.compiler.target import SLOT_COUNT, Target
from lacli.engines.base import BatchLimits, Engine, Workload
from lacli.engines.batch import HostBatch, PartialSums
from lacli.engines.numpy_backend import NumpyBackend
from lacli.lanes import Constants, Lanes
from lacli.lanes.state import State


class NumpyEngine(Engine):
    name = "numpy"

    @override
    def select_target(self, workload: Workload) -> Target:
        return Target()

    @override
    def estimate_step_seconds(self, program: Program, lane_count: int) -> float:
        cost = program.cost
        return 150e-6 + cost.operation_count * 5e-6 + cost.element_count * lane_count * 0.6e-9

    @override
    def get_batch_limits(self, workload: Workload, worker_count: int) -> BatchLimits:
        # The overhead of each NumPy call dominates with fewer lanes.
        return super().get_batch_limits(workload, worker_count)._replace(min_lane_count=2048)

    @override
    def releases_gil(self, lane_count: int) -> bool:
        return lane_count >= 8192

    @override
    def create_batch(
        self, program: Program, target: Target, inputs: Arrays, lane_count: int
    ) -> HostBatch:
        return _NumpyBatch(program, inputs, lane_count)


class _NumpyBatch(HostBatch):
    def __init__(self, program: Program, inputs: Arrays, lane_count: int) -> None:
        super().__init__(program, lane_count)
        spec, signature = program.spec, program.signature
        metadata = replace(program.metadata, checks=dict(program.metadata.checks))
        self._checks = metadata.checks
        self._backend = backend = NumpyBackend(lane_count, inputs, spec.checks_enabled, metadata)
        backend.is_single_trial, self._tables = spec.is_single_trial, backend.tables
        self.variables = {
            name: np.zeros((length, lane_count) if length else lane_count, dtype)
            for name, (dtype, length) in program.variable_types.items()
        }
        model_inputs = Inputs(
            {name: Lanes(inputs[name], dtype) for name, dtype, columns in signature if not columns},
            {name: Constants(name, dtype) for name, dtype, columns in signature if columns},
        )
        backend.check_variables = self.variables
        with backend.activate():
            self._model = build_model(spec, model_inputs)
            self._state = State(self._model, program.variable_types)
            self._store_state()

    @override
    def advance(self, step_count: int, with_outputs: bool = True) -> None:
        self._run_steps(step_count, with_outputs, {})

    @override
    def record(
        self, step_count: int, with_outputs: bool, sample_steps: Array, block_size: int
    ) -> PartialSums:
        samples = np.empty((len(sample_steps), self._program.curve_count, self.lane_count))
        samples_by_step = dict(zip(sample_steps.tolist(), samples, strict=True))
        self._run_steps(step_count, with_outputs, samples_by_step)
        block_count = self.lane_count // block_size
        blocks = samples[..., : block_count * block_size].reshape(
            *samples.shape[:2], block_count, block_size // SLOT_COUNT, SLOT_COUNT
        )
        blocks = np.moveaxis(blocks, 2, 0)
        origins = blocks[..., 0, 0].copy()
        blocks -= origins[..., None, None]
        sums = [np.add.reduce(terms, axis=-2) for terms in (blocks, blocks * blocks)]
        return PartialSums.from_slots(origins, np.stack(sums, axis=-2))

    def _run_steps(self, step_count: int, with_outputs: bool, samples: dict[int, Array]) -> None:
        backend, model, state = self._backend, self._model, self._state
        backend.lane_indices, backend.check_variables = np.arange(self.lane_count), self.variables
        with backend.activate():
            values = [self.variables[name].copy() for name in state.types]
            for step in range(step_count):
                state.write(values)
                if backend.checks_enabled:
                    self.variables[STEPS_STARTED] += 1
                run_step(model, partial(_store_curves, samples.get(step)))
                values = state.read()
            state.write(values)
            if with_outputs:
                compute_outputs(model)
            self._store_state()

    def _store_state(self) -> None:
        for name, data in zip(self._state.types, self._state.read(), strict=True):
            self.variables[name][...] = data


def _store_curves(sample: Array | None, compute_curves: Callable[[], list[Lanes]]) -> None:
    if sample is not None:
        start = 0
        for curve in compute_curves():
            sample[start : (start := start + max(curve.length, 1))] = curve.data
