"""Monitoring a plugin's trace does not disturb the process's other threads."""

import sys
import threading

from lacli.compiler import monitoring


def test_an_event_that_outlasts_the_monitoring_raises_nothing(monkeypatch):
    """Such an exception would end a task of Dask's event loop, and the run would never finish."""
    has_event, has_stopped, results = threading.Event(), threading.Event(), []
    set_local_events = sys.monitoring.set_local_events

    def append_result():
        results.append("finished")

    def set_events_after_stop(tool_id, code, event_set):
        if code is append_result.__code__:
            has_event.set()
            has_stopped.wait(60)
        set_local_events(tool_id, code, event_set)

    monkeypatch.setattr(sys.monitoring, "set_local_events", set_events_after_stop)
    thread = threading.Thread(target=append_result)
    with monitoring.monitor_thread(None):
        thread.start()
        assert has_event.wait(60)
    has_stopped.set()
    thread.join()
    assert results == ["finished"]
