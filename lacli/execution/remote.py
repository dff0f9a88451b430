"""Serializes a task, and on a Dask worker or in a subprocess loads, verifies and runs it."""

import pickle
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from types import ModuleType
from weakref import WeakKeyDictionary

lazy import cloudpickle

from lacli import version
from lacli.components.plugins import Plugin, is_loaded, load_remote_plugin
from lacli.components.sources import unload_imports
from lacli.errors import InputError, LacliError
from lacli.execution.job import Job
from lacli.execution.job_key import JobKey, JobKeyBuilder
from lacli.execution.workers import Task, TaskResult, run_task

_condition = threading.Condition()
_running_task_count = 0
# The digest of each module's file when this worker first used it. A later edit does not reload it.
_loaded_digests: WeakKeyDictionary[ModuleType, str] = WeakKeyDictionary()


def describe_installation() -> str:
    return f"lacli {version.__version__} (source {version.compute_source_digest()})"


def check_installation(worker: str, actual: str, expected: str) -> None:
    if actual != expected:
        raise InputError(
            f"the worker {worker} has {actual}, but the client has {expected}; "
            "install the same on both"
        )


def serialize_task(
    job: Job, task: Task, key_builder: JobKeyBuilder
) -> tuple[str, bytes, bytes, bytes]:
    """Return the arguments of `run_serialized_task`."""
    plugins = pickle.dumps(job.plugins)
    return describe_installation(), plugins, _serialize_job(job, key_builder), pickle.dumps(task)


@lru_cache(maxsize=1)
def _serialize_job(job: Job, key_builder: JobKeyBuilder) -> bytes:
    # `replace` drops the cached properties, which the worker must derive for itself.
    payload = replace(job), key_builder.build_key(job), key_builder.digest_simulator_modules(job)
    try:
        return bytes(cloudpickle.dumps(payload))
    except Exception as error:  # an object's `__reduce__` may raise anything
        raise LacliError(
            f"cannot send {job.name} to a worker process: {error}. Create that object in a "
            "method, such as a simulator's reset(), or set jobs to 1 and use no scheduler"
        ) from error


def run_serialized_task(
    installation: str, serialized_plugins: bytes, serialized_job: bytes, serialized_task: bytes
) -> TaskResult:
    # A worker can join after the client has checked the others.
    check_installation(f"on {socket.gethostname()}", describe_installation(), installation)
    with _acquire_job(pickle.loads(serialized_plugins), serialized_job) as job:
        return run_task(job, pickle.loads(serialized_task), lambda _: None)


@contextmanager
def _acquire_job(plugins: list[Plugin], serialized_job: bytes) -> Iterator[Job]:
    """Load `plugins` if needed, but never while a task that may use their modules is running."""
    global _running_task_count
    with _condition:
        _condition.wait_for(lambda: not _running_task_count or all(map(is_loaded, plugins)))
        if outdated := [plugin for plugin in plugins if not is_loaded(plugin)]:
            _load_job.cache_clear()
            unload_imports(outdated)
            for plugin in outdated:
                load_remote_plugin(plugin)
        job = _load_job(serialized_job)
        _running_task_count += 1
    try:
        yield job
    finally:
        with _condition:
            _running_task_count -= 1
            _condition.notify_all()


@lru_cache(maxsize=8)
def _load_job(serialized_job: bytes) -> Job:
    payload: tuple[Job, JobKey, dict[str, str]] = pickle.loads(serialized_job)
    job, expected_key, expected_modules = payload
    key_builder = JobKeyBuilder()
    differences = expected_key.find_differences(key_builder.build_key(job))
    for name, digest in key_builder.digest_simulator_modules(job).items():
        if (module := sys.modules.get(name)) is not None:
            digest = _loaded_digests.setdefault(module, digest)
        if expected_modules.get(name, digest) != digest:  # either side may lack a lazy import
            differences.append(f"module {name}")
    if differences:
        raise LacliError(
            f"the worker on {socket.gethostname()} and the client differ in the "
            f"{' and the '.join(differences)} for the environment {job.name!r}. Use the "
            "same NumPy version, modules and data files, and restart any Python process that "
            "loaded an older one"
        )
    return job
