"""What `print`, `str` and f-strings show of a rule's values."""

import builtins
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from lacli.lanes.backend import Value, get_backend
from lacli.lanes.source import is_user_file

_builtin_print = builtins.print
_is_printing_enabled: ContextVar[bool | None] = ContextVar("printing", default=None)
_lock = threading.Lock()
_interception_count = 0


def get_plain_value(value: Value) -> Any:
    """Return a Python number or a list, or None unless `value` is evaluated for a single trial."""
    if not isinstance(value.data, np.ndarray | np.generic) or value.data.size > (value.length or 1):
        return None
    return np.ravel(value.data).tolist() if value.length else value.data.item()


def format_value(value: Value, format_spec: str = "") -> str:
    """`format_spec` applies to each element of a vector."""
    plain_value = get_plain_value(value)
    if isinstance(plain_value, list):
        return f"[{', '.join(format(element, format_spec) for element in plain_value)}]"
    if plain_value is not None:
        return format(plain_value, format_spec)
    format(value.dtype.type().item(), format_spec)  # so that every engine rejects an invalid one
    return f"<a {'vector' if value.length else 'number'} in each trial>"


@contextmanager
def enable_printing(is_enabled: bool) -> Iterator[None]:
    """Show or discard what rules print. Outside this context, it is discarded with a warning."""
    token = _is_printing_enabled.set(is_enabled)
    try:
        yield
    finally:
        _is_printing_enabled.reset(token)


@contextmanager
def intercept_print() -> Iterator[None]:
    """Replace the built-in `print` until every thread has left this context.

    A rule's Python runs several times to be traced, and also in the trials that `when` excludes.
    """
    global _builtin_print, _interception_count
    with _lock:
        if builtins.print is not _print_in_trial:
            _builtin_print, builtins.print = builtins.print, _print_in_trial
        _interception_count += 1
    try:
        yield
    finally:
        with _lock:
            _interception_count -= 1
            if not _interception_count:
                builtins.print = _builtin_print


def _print_in_trial(*values: Any, **options: Any) -> None:
    backend, caller, is_enabled = get_backend(None), sys._getframe(1), _is_printing_enabled.get()
    if backend is None or not is_user_file(caller.f_code.co_filename):
        _builtin_print(*values, **options)
        return
    backend.metadata.has_print = True
    if is_enabled is None:
        _warn_of_discarded_output(caller.f_code, caller.f_lineno)
    elif is_enabled and not backend.is_tracing and (backend.mask is None or backend.mask.all()):
        _builtin_print(*values, **options)


@lru_cache(maxsize=1024)  # so that each line warns once
def _warn_of_discarded_output(code: CodeType, line_number: int) -> None:
    logging.getLogger("lacli").warning(
        f"{Path(code.co_filename).name}:{line_number}: print is skipped here; "
        "`lacli debug CONFIG --trial 0` shows its output at every step of one trial"
    )
