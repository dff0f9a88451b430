"""Runs a trial silently up to the first step to show, and then one step at a time."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import replace

import numpy as np

from lacli.compiler.target import SLOT_COUNT, Target
from lacli.engines.batch import Batch, HostBatch
from lacli.engines.selection import CPU_ENGINE, NUMPY_ENGINE, select_engines
from lacli.environments.network import Network
from lacli.errors import InputError
from lacli.execution.check_failures import create_check_error
from lacli.execution.job import Job
from lacli.execution.scores import list_score_variables, select_outputs
from lacli.execution.simulator_batch import SimulatorBatch
from lacli.experiment.debugging.logged_trial import LoggedTrialSpec, format_fields
from lacli.experiment.debugging.selection import SelectedTrial
from lacli.lanes.printing import enable_printing
lazy from lacli.experiment.debugging.compiled_log import CompiledLog

type _Replay = tuple[Batch, Callable[[], None]]  # with a function that prints its stored lines

_CALL_SECONDS = 0.01  # the estimated duration of a kernel call, which cannot be interrupted
_SIMULATOR_STEP_SECONDS = 1e-4  # a guess, which limits the steps that follow convergence
_MAX_NUMPY_SECONDS = 1.0  # about the time that compilation takes
_TABLE_ELEMENT_SECONDS = 3e-4  # NumPy initialises each agent, context or node in a Python loop
_FIRST_LANE = np.zeros(1, int)
_FIRST_STEP = np.zeros(1, int)  # of a call, as its only sample step


def replay_trial(
    trial: SelectedTrial, first_step: int, last_step: int | None, players: Collection[int]
) -> None:
    """Print the steps from `first_step` to `last_step`, which count from 1, and the measures."""
    job = trial.job
    last_step = last_step or job.steps
    _check_options(job, first_step, last_step, players)
    print(trial.heading)
    spec = LoggedTrialSpec(job.spec, tuple(players), shows_start=first_step == 1)
    if first_step == 1:
        print("start")
    start = _start_compiled if _should_compile(job, last_step - first_step + 1) else _start_in_numpy
    with start(job, spec, first_step) as (batch, print_stored_lines):
        for step in range(first_step, last_step + 1):
            if _has_converged(batch):
                break
            print(f"step {step}")
            with enable_printing(True):
                if step - 1 in trial.sample_steps:  # so that the whole run's checks are made
                    batch.record(1, step == last_step, _FIRST_STEP, SLOT_COUNT)
                else:
                    batch.advance(1, step == last_step)
            print_stored_lines()
            _raise_if_failed(batch, job)
        _print_measures(batch, job)


def _check_options(job: Job, first_step: int, last_step: int, players: Collection[int]) -> None:
    for option, step in ("--from", first_step), ("--to", last_step):
        if step > job.steps:
            raise InputError(f"{option} is {step}, but a trial has {job.steps} steps; see --steps")
    if first_step > last_step:
        raise InputError(f"--from is {first_step}, which is after --to, {last_step}")
    if max(players, default=0) > (count := _count_players(job)):
        raise InputError(f"--player must be from 1 to {count}, not {max(players)}")


def _count_players(job: Job) -> int:
    setup = job.environment
    return (
        setup.values["players"]
        if issubclass(setup.component_class, Network)
        else len(setup.actions)
    )


class _MovableSimulatorBatch(SimulatorBatch):
    def replace_batch(self, batch: HostBatch) -> None:
        """Continue the same simulator with `batch`, which has the current batch's state."""
        self._batch = batch
        self._bind_lanes()


def _should_compile(job: Job, step_count: int) -> bool:
    """Only NumPy can show a plugin's `print`, a simulator, or a request for each teacher."""
    setup = job.environment
    if job.program.metadata.has_print or setup.component_class.is_simulator or setup.teachers > 1:
        return False
    step_seconds = NUMPY_ENGINE.estimate_step_seconds(job.program, 1)
    element_count = sum(length for _, length in job.program.table_types.values())
    return element_count * _TABLE_ELEMENT_SECONDS + step_count * step_seconds > _MAX_NUMPY_SECONDS


@contextmanager
def _start_compiled(job: Job, spec: LoggedTrialSpec, first_step: int) -> Iterator[_Replay]:
    log = CompiledLog(job, spec)
    log.print_lines()
    _raise_if_failed(log.batch, job)
    _skip_steps(log.batch, job, first_step - 1, CPU_ENGINE.estimate_step_seconds(job.program, 1))
    yield log.batch, log.print_lines


@contextmanager
def _start_in_numpy(job: Job, spec: LoggedTrialSpec, first_step: int) -> Iterator[_Replay]:
    """The batch is before `first_step`, unless it has converged earlier."""
    program, inputs = copy(job.program), job.make_inputs(_FIRST_LANE, _FIRST_LANE)
    program.spec = spec
    with enable_printing(first_step == 1):
        logged_batch = NUMPY_ENGINE.create_batch(program, Target(), inputs, 1)
    workload = replace(job, steps=first_step).workload
    (engine,) = select_engines("auto", [workload])
    batch: Batch = logged_batch
    if first_step > 1:
        target = engine.select_target(workload)._replace(has_diagnostics=True)
        batch = engine.create_batch(job.program, target, inputs, 1)
    initial_batch = batch
    step_seconds = engine.estimate_step_seconds(job.program, 1)
    if job.environment.component_class.is_simulator:
        assert isinstance(batch, HostBatch)
        step_seconds += _SIMULATOR_STEP_SECONDS
        with enable_printing(first_step == 1):
            batch = _MovableSimulatorBatch(job, batch, inputs, _FIRST_LANE, _FIRST_LANE)
    with closing(batch):
        _raise_if_failed(batch, job)
        if first_step > 1:
            _skip_steps(batch, job, first_step - 1, step_seconds)
            logged_batch.restore_snapshot(initial_batch.take_snapshot())
        if isinstance(batch, _MovableSimulatorBatch):
            batch.replace_batch(logged_batch)
            yield batch, lambda: None
        else:
            yield logged_batch, lambda: None


def _skip_steps(batch: Batch, job: Job, step_count: int, step_seconds: float) -> None:
    steps_per_call = max(1, int(_CALL_SECONDS / step_seconds))
    for step in range(0, step_count, steps_per_call):
        batch.advance(min(steps_per_call, step_count - step), with_outputs=False)
        _raise_if_failed(batch, job)
        if _has_converged(batch):
            break


def _has_converged(batch: Batch) -> bool:
    return bool(batch.read_variables(["converged"])["converged"][0])


def _raise_if_failed(batch: Batch, job: Job) -> None:
    if failure := batch.find_failure():
        raise create_check_error(failure, job, job.cells[0], 0)


def _print_measures(batch: Batch, job: Job) -> None:
    variables = batch.read_variables(list_score_variables(job))
    scores = {name: values[..., None] for name, values in variables.items()}
    outputs = [output for output in job.outputs.summary if output.measure]
    fields_by_player: dict[int | None, dict[str, float]] = {}
    for output, value in zip(outputs, select_outputs(job, scores, outputs).ravel(), strict=True):
        player_index = output.player_index if len(job.players) > 1 else None
        fields_by_player.setdefault(player_index, {})[output.column] = float(value)
    status = "converged" if _has_converged(batch) else "measures"
    print(f"{status} after step {int(variables['steps'][0])}")
    for index, fields in fields_by_player.items():
        print(f"  {'' if index is None else f'player {index + 1}  '}{format_fields(fields)}")
