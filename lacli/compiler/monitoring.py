"""Delivers the `sys.monitoring` events of one thread to a listener.

`sys.monitoring` is process-wide, so concurrent listeners share one tool ID. Debuggers, profilers
and coverage tools have their own IDs, and keep receiving their events.
"""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import CodeType, FrameType
from typing import Any, Protocol

from lacli.errors import LacliError
from lacli.lanes.source import is_lacli_file, is_user_file

_UNRESERVED_TOOL_IDS = 3, 4


class Listener(Protocol):
    """Receives no events from lacli's own code, or while an imported module is initialised."""

    def on_start(self, frame: FrameType) -> None:
        """A function in a user file starts."""

    def on_line(self, frame: FrameType) -> None:
        """A line in a user file is about to run."""

    def on_return(self, frame: FrameType) -> None:
        """A function in a user file returns."""

    def on_call(self, frame: FrameType, function: Any, first_argument: Any) -> None:
        """Code in any file calls `function`. An unbound method gets `self` as `first_argument`."""


class _ThreadState(threading.local):
    listener: Listener | None = None
    import_depth = 0


_thread = _ThreadState()
_lock = threading.Lock()
_listener_count = 0
_cleanup = ExitStack()


@contextmanager
def monitor_thread(listener: Listener) -> Iterator[None]:
    """Send the current thread's events to `listener` inside this context."""
    global _listener_count
    with _lock:
        if not _listener_count:
            _start_monitoring()
        _listener_count += 1
    previous = _thread.listener, _thread.import_depth
    try:
        _thread.listener, _thread.import_depth = listener, 0
        yield
    finally:
        _thread.listener, _thread.import_depth = previous
        with _lock:
            _listener_count -= 1
            if not _listener_count:
                _cleanup.close()


def _start_monitoring() -> None:
    monitoring, events = sys.monitoring, sys.monitoring.events
    owners = {tool_id: monitoring.get_tool(tool_id) for tool_id in _UNRESERVED_TOOL_IDS}
    tool_id = next((tool_id for tool_id, owner in owners.items() if owner is None), None)
    if tool_id is None:
        raise LacliError(f"checking a plugin needs a free sys.monitoring tool ID; in use: {owners}")
    monitoring.use_tool_id(tool_id, "lacli")
    _cleanup.callback(monitoring.free_tool_id, tool_id)
    if gc.isenabled():  # A collection would run unrelated finalizers inside the monitored code.
        gc.disable()
        _cleanup.callback(gc.enable)
    callbacks: dict[int, Callable[..., object]] = {
        events.PY_START: partial(_handle_start, tool_id),
        events.PY_RESUME: partial(_handle_resume, tool_id),
        events.LINE: _handle_line,
        events.PY_RETURN: _handle_return,
        events.PY_UNWIND: _handle_unwind,
        events.CALL: _handle_call,
    }
    for event, callback in callbacks.items():
        monitoring.register_callback(tool_id, event, callback)
    monitoring.set_events(tool_id, events.PY_START | events.PY_RESUME | events.PY_UNWIND)


def _enable_local_events(tool_id: int, frame: FrameType) -> None:
    """Global events would instrument every line and call of lacli's own code, which is slow."""
    code, events = frame.f_code, sys.monitoring.events
    event_set = events.PY_RETURN if _is_module_body(code) else events.NO_EVENTS
    if not is_lacli_file(code.co_filename) and not _is_generated(frame):
        event_set |= events.CALL
        if is_user_file(code.co_filename):
            event_set |= events.LINE | events.PY_RETURN
    if event_set:
        # Every thread gets here, and the last listener may have freed `tool_id` since this event.
        with suppress(ValueError):
            sys.monitoring.set_local_events(tool_id, code, event_set)


# DISABLE applies to every thread, so a handler may return it only for a property of the code.


def _handle_start(tool_id: int, code: CodeType, _offset: int) -> object:
    _enable_local_events(tool_id, sys._getframe(1))
    if _is_module_body(code):
        _thread.import_depth += 1
    elif not _is_user_frame(sys._getframe(1)):
        return sys.monitoring.DISABLE
    elif listener := _get_listener():
        listener.on_start(sys._getframe(1))
    return None


def _handle_resume(tool_id: int, _code: CodeType, _offset: int) -> object:
    """A generator may have started before the monitoring did."""
    _enable_local_events(tool_id, sys._getframe(1))
    return sys.monitoring.DISABLE


def _handle_line(_code: CodeType, _line_number: int) -> None:
    if listener := _get_listener():
        listener.on_line(sys._getframe(1))


def _handle_return(code: CodeType, _offset: int, _value: object) -> None:
    if _is_module_body(code):
        _thread.import_depth -= 1
    elif listener := _get_listener():
        listener.on_return(sys._getframe(1))


def _handle_unwind(code: CodeType, _offset: int, _error: BaseException) -> None:
    if _is_module_body(code):
        _thread.import_depth -= 1


def _handle_call(_code: CodeType, _offset: int, function: Any, first_argument: Any) -> None:
    if listener := _get_listener():
        listener.on_call(sys._getframe(1), function, first_argument)


def _get_listener() -> Listener | None:
    return None if _thread.import_depth else _thread.listener


def _is_user_frame(frame: FrameType) -> bool:
    return is_user_file(frame.f_code.co_filename) and not _is_generated(frame)


def _is_generated(frame: FrameType) -> bool:
    """Recognise the methods of named tuples and of lacli's dataclasses, which have no file."""
    return str(frame.f_globals.get("__name__")).startswith(("lacli.", "namedtuple_"))


def _is_module_body(code: CodeType) -> bool:
    """Exclude strings passed to `eval` or `exec`, whose file name is `<string>`."""
    return code.co_name == "<module>" and not code.co_filename.startswith("<")
