"""A worker pool that runs simulators in subprocesses, as their Python holds the GIL.

`multiprocessing` is unsuitable: it imports the caller's script again in each worker, and cannot
find a class that a notebook defines.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from lacli.errors import EngineError, LacliError
from lacli.execution.job import Job
from lacli.execution.job_key import JobKeyBuilder
from lacli.execution.remote import run_serialized_task, serialize_task
from lacli.execution.workers import ProgressCallback, Task, TaskResult, ThreadPool

# The arguments are the client's `sys.path`, on which the worker finds lacli too.
_WORKER_CODE = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    f"import {__name__} as processes; processes.serve_tasks()"
)


class ProcessPool(ThreadPool):
    """Each thread of `_process_executor` starts one subprocess. Traced jobs run on threads."""

    def __init__(self, thread_count: int) -> None:
        super().__init__(thread_count)
        self._process_executor = ThreadPoolExecutor(thread_count, "lacli-process")
        self._processes: dict[int, subprocess.Popen[bytes]] = {}  # by thread
        self._lock, self._key_builder = threading.Lock(), JobKeyBuilder()

    def submit(self, job: Job, task: Task, report_progress: ProgressCallback) -> Future[TaskResult]:
        if not job.environment.component_class.is_simulator:
            return super().submit(job, task, report_progress)
        arguments = serialize_task(job, task, self._key_builder)
        return self._process_executor.submit(self._run_task, job.name, arguments, report_progress)

    def _run_task(self, name: str, arguments: Any, report_progress: ProgressCallback) -> TaskResult:
        process = self._get_process()
        assert process.stdin and process.stdout
        try:
            pickle.dump(arguments, process.stdin)
            process.stdin.flush()
            reply: TaskResult | LacliError = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise EngineError(
                f"a worker process exited with status {process.wait()} while it ran {name}"
            ) from error
        if isinstance(reply, LacliError):
            raise reply
        report_progress(1)
        return reply

    def _get_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed.is_set():
                raise CancelledError
            if (thread := threading.get_ident()) not in self._processes:
                self._processes[thread] = subprocess.Popen(
                    [sys.executable, "-P", "-c", _WORKER_CODE, *map(str, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    process_group=None if sys.platform == "win32" else 0,  # no Ctrl-C
                )
            return self._processes[thread]

    def close(self) -> None:
        with self._lock:
            super().close()
        for process in self._processes.values():
            process.kill()
        self._process_executor.shutdown(cancel_futures=True)
        for process in self._processes.values():
            with suppress(OSError), process:  # closes the pipes, and waits
                pass


def serve_tasks() -> None:
    """Run the tasks on standard input. A simulator's own output goes to standard error."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    queue: SimpleQueue[Any] = SimpleQueue()

    def read_requests() -> None:
        try:
            while True:
                queue.put(pickle.load(requests))
        finally:  # the client has exited, possibly during a task
            os._exit(0)

    threading.Thread(target=read_requests, daemon=True).start()
    while True:
        reply: TaskResult | LacliError
        try:
            reply = run_serialized_task(*queue.get())
        except LacliError as error:
            reply = error
        except Exception:
            reply = LacliError(f"a worker process failed:\n{traceback.format_exc()}")
        pickle.dump(reply, replies)
        replies.flush()
