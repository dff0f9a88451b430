"""A long-lived worker must not run an outdated module of a simulator, which no trace reveals."""

import sys
from importlib import import_module

import pytest
from helpers import L_RI, make_config, write_file

import lacli
from lacli.api import prepare_simulations
from lacli.engines.selection import select_engines
from lacli.execution.job_key import JobKeyBuilder
from lacli.execution.remote import run_serialized_task, serialize_task
from lacli.execution.workers import Task

SIMULATOR = """
from lacli.environments import PythonEnvironment, register
from worker_constants import REWARD

@register("imported")
class Imported(PythonEnvironment):
    actions = 2

    def reset(self, rng):
        pass

    def step(self, action):
        return REWARD
"""


def serialize_first_task(key_builder=None, seed=1):
    (simulation,) = prepare_simulations(
        [make_config({"kind": "imported"}, L_RI, trials=8, steps=2, seed=seed)]
    )
    ((_, job),) = simulation.planned_jobs
    (engine,) = select_engines("numpy", [job.workload], 1)
    return serialize_task(job, Task(job.make_span(0, 1), engine), key_builder or JobKeyBuilder())


def unload_modules():
    for name in "worker_simulator", "worker_constants":
        sys.modules.pop(name, None)


def test_worker_refuses_a_module_that_was_edited_after_its_import(tmp_path, monkeypatch, request):
    """This process is both the client and the worker, which keeps its modules loaded."""
    monkeypatch.syspath_prepend(tmp_path)
    request.addfinalizer(unload_modules)
    write_file("worker_simulator.py", SIMULATOR)
    write_file("worker_constants.py", "REWARD = 0.5\n")
    import_module("worker_simulator")
    first_run = JobKeyBuilder()
    run_serialized_task(*serialize_first_task(first_run))

    write_file("worker_constants.py", "REWARD = 0.25\n")
    run_serialized_task(*serialize_first_task(first_run, seed=2))  # that run continues
    with pytest.raises(lacli.LacliError, match="differ in the module worker_constants for"):
        run_serialized_task(*serialize_first_task())

    unload_modules()  # as a restart does
    import_module("worker_simulator")
    statistics = run_serialized_task(*serialize_first_task()).output
    assert 8 * 0.25 in statistics.batch_totals.sum(axis=-1)
