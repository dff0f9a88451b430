import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from lacli.components import registry
from lacli.environments import Environment
from lacli.execution import workers
from lacli.measures import Measure
from lacli.schemes import Learner
from lacli.stopping import StoppingRule

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(200_000)  # as in the `lacli` command: traced programs are large and long-lived


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Start with no compiled kernel. The workers of pytest-xdist share the ones they compile."""
    directory = tmp_path_factory.getbasetemp()
    session_directory = directory.parent if "PYTEST_XDIST_WORKER" in os.environ else directory
    os.environ["LACLI_CACHE"] = str(session_directory / "kernels")
    os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def isolated_directory_and_registry(tmp_path, monkeypatch):
    """Give each test its own working directory and a copy of the component registry."""
    monkeypatch.chdir(tmp_path)
    for base in Learner, Environment, Measure, StoppingRule:
        registry.list_components(base)
    monkeypatch.setattr(registry, "registered_components", dict(registry.registered_components))


@pytest.fixture
def count_units_run(monkeypatch):
    """Return a function that counts the units that this process has run since its last call."""
    spans, run_span = [], workers.run_span
    monkeypatch.setattr(workers, "run_span", lambda *a: spans.append(a[1]) or run_span(*a))
    return lambda: sum(span.stop - span.start for span in (spans.pop() for _ in range(len(spans))))
