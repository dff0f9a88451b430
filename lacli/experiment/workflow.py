"""Runs the simulations of one command, with a worker pool, a progress bar and checkpoints."""

import contextlib
import logging
import sys
from collections.abc import Iterator, Sequence
from numbers import Integral
from pathlib import Path
from typing import get_args

lazy from tqdm import tqdm

from lacli.engines.selection import EngineName
from lacli.errors import EngineError, InputError, LacliError
from lacli.execution.checkpoints import CheckpointStore
from lacli.execution.cores import count_usable_cores
from lacli.execution.dispatch import Dispatcher
from lacli.execution.workers import ProgressCallback, ThreadPool, WorkerPool
from lacli.experiment.debug_command import add_debug_command
from lacli.experiment.simulation import Simulation
from lacli.results import store
from lacli.results.result import Result
lazy from lacli.execution.cluster import DaskPool
lazy from lacli.execution.processes import ProcessPool

logger = logging.getLogger("lacli")
PROGRESS_DELAY_SECONDS = 1  # a shorter run shows no progress bar
_CHECKPOINT_DIRECTORY = ".saved-work"
_MAX_THREAD_COUNT = 1024


def run_simulations(
    simulations: Sequence[Simulation],
    output_root: Path | None,
    *,
    jobs: int | None = None,
    engine: EngineName = "auto",
    scheduler: str | None = None,
    progress: bool = False,
    fresh: bool = False,
) -> Iterator[Result]:
    """Run each simulation in order, and store its result under `output_root` unless that is None.

    The keyword parameters are those of `lacli.run`.
    """
    if engine not in (engines := get_args(EngineName)):
        raise InputError(f"engine must be one of {', '.join(engines)}, not {engine!r}")
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise InputError(f"jobs must be an integer of at least 1, not {jobs!r}")
    has_simulator = any(
        job.environment.component_class.is_simulator
        for simulation in simulations
        for _, job in simulation.planned_jobs
    )
    if has_simulator and engine == "cuda":
        raise InputError("a simulator runs on the CPU, so engine cannot be cuda; use auto")
    directories = (
        _prepare_directories(simulations, output_root) if output_root else [None] * len(simulations)
    )
    with (
        contextlib.closing(_create_pool(jobs, scheduler, has_simulator)) as pool,
        _show_progress_bar(simulations, progress) as (report_progress, extend_total),
    ):
        dispatcher = Dispatcher(pool, engine, report_progress)
        for simulation, directory in zip(simulations, directories, strict=True):
            explain_failure = add_debug_command(simulation.experiment, simulation.planned_jobs)
            if directory is None:
                with explain_failure:
                    result = simulation.run(dispatcher, extend_total).result
                yield result
                continue
            config_text = simulation.experiment.format_yaml()
            checkpoints = CheckpointStore(directory / _CHECKPOINT_DIRECTORY, config_text, fresh)
            dispatcher.checkpoint_store = checkpoints
            with _handle_interruptions(checkpoints, directory), explain_failure:
                result, attachments, reuse_message = simulation.run(dispatcher, extend_total)
                result = store.publish_result(result, config_text, directory, attachments)
            checkpoints.finish_run()
            resume_message = "resumed from a checkpoint" if checkpoints.has_resumed else ""
            if message := "; ".join(filter(None, [reuse_message, resume_message])):
                logger.warning(f"{directory}: {message}")
            yield result


def _prepare_directories(simulations: Sequence[Simulation], output_root: Path) -> list[Path]:
    names = [simulation.experiment.name for simulation in simulations]
    casefolded_names = [name.casefold() for name in names]
    for name in names:
        if casefolded_names.count(name.casefold()) > 1:
            raise InputError(f"two configs would both write to {output_root / name}; rename one")
        if not name.strip(".") or "\0" in name or Path(name).name != name:
            raise InputError(f"name {name!r} is not a valid directory name for a result")
    return [store.prepare_directory(output_root / name) for name in names]


def _create_pool(
    thread_count: int | None, scheduler: str | None, has_simulator: bool
) -> WorkerPool:
    if scheduler is not None:
        return DaskPool(scheduler)
    count = min(int(thread_count or count_usable_cores()), _MAX_THREAD_COUNT)
    return ProcessPool(count) if has_simulator and count > 1 else ThreadPool(count)


@contextlib.contextmanager
def _handle_interruptions(checkpoints: CheckpointStore, directory: Path) -> Iterator[None]:
    """Report a failed write. After an interrupt or an engine failure, save the completed work."""
    try:
        yield
    except OSError as error:
        raise LacliError(
            f"cannot write to {directory}: {error.strerror}. "
            "Fix the cause, and run the same command to resume from the last checkpoint"
        ) from error
    except KeyboardInterrupt, EngineError:
        with contextlib.suppress(OSError):
            checkpoints.flush_pending()
        raise


@contextlib.contextmanager
def _show_progress_bar(
    simulations: Sequence[Simulation], is_enabled: bool
) -> Iterator[tuple[ProgressCallback, ProgressCallback]]:
    """Yield two functions of estimated seconds: one advances the bar, and one extends its total."""
    if not (is_enabled and sys.stderr.isatty()):
        yield lambda _: None, lambda _: None
        return
    total_seconds = sum(simulation.estimate_seconds() for simulation in simulations)

    def clear_line(_: logging.LogRecord) -> bool:
        bar.clear()
        return True

    def report_progress(seconds: float) -> None:
        bar.update(max(0, min(seconds, total_seconds * (1 - 1e-9) - bar.n)))

    def extend_total(seconds: float) -> None:
        nonlocal total_seconds
        bar.total = total_seconds = total_seconds + seconds

    with tqdm(
        total=total_seconds,
        bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining}",
        delay=PROGRESS_DELAY_SECONDS,
        leave=False,
        smoothing=0.02,
    ) as bar:
        logger.addFilter(clear_line)
        try:
            yield report_progress, extend_total
        finally:
            logger.removeFilter(clear_line)
