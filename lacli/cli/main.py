"""The command group and its error handling. Each command imports its dependencies lazily."""

import atexit
import contextlib
import errno
import gc
import io
import logging
import os
import sys

import click

import lacli
from lacli.cli import debug, plot, reference, run, table
from lacli.errors import LacliError

# Every other write reports its failure with a path, so these can come only from a stream.
_STREAM_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF, errno.EAGAIN}


@click.group(
    commands=[
        run.run,
        run.check,
        debug.debug,
        run.reproduce,
        plot.plot,
        table.table,
        reference.schemes,
        reference.environments,
        reference.measures,
        reference.init,
        reference.schema,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(lacli.__version__, prog_name="lacli")
def commands() -> None:
    """Run learning-automata experiments from YAML, and draw their figures.

    \b
    To begin:
      lacli init configs
      lacli run configs/ca5.yaml
      lacli plot results
    """


def run_command() -> int:
    """Run the command in `sys.argv`, and return the exit status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused here, and slow to start
    gc.set_threshold(200_000)  # importing makes many objects and no garbage
    atexit.register(gc.freeze)  # skips the garbage collection at exit
    logging.basicConfig(format="%(message)s")
    logging.getLogger("distributed.client").disabled = True  # DaskPool reports its failures
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows may not encode λ or ±
    try:
        commands(prog_name="lacli", standalone_mode=False)
    except click.ClickException as error:
        with contextlib.suppress(OSError):
            error.show()
        return error.exit_code
    except LacliError as error:
        _print_error(str(error))
        return error.exit_code
    except OSError as error:
        if error.filename is not None or error.errno not in _STREAM_ERRORS:
            raise
        _print_error(f"cannot write to standard output: {error.strerror}")
        return LacliError.exit_code
    except click.Abort as abort:
        raise KeyboardInterrupt from abort
    finally:
        _discard_unwritable_output()
    return 0


def _print_error(message: str) -> None:
    with contextlib.suppress(OSError):  # if stderr is unwritable, only the exit status remains
        click.echo(message, err=True)


def _discard_unwritable_output() -> None:
    """Python flushes both streams on exit, and would report the same failure again."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
