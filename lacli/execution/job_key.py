"""The key of a job: digests of everything that determines its results, but not of labels.

Saved work is reused only under an equal key, and a remote worker runs a job only if it derives
the same key as the client.
"""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lacli.arrays import Array
from lacli.components.sources import collect_sources
from lacli.environments.setup import Setup
from lacli.execution.job import Job
from lacli.execution.outputs import Output
from lacli.trial.model import TrialSpec
from lacli.trial.plan import ENVIRONMENT_INPUT
from lacli.version import compute_source_digest


def compute_digest(*values: Any) -> str:
    """Each of `values` must be an array, or be fully described by its `repr`."""
    digest = hashlib.sha256()
    for value in values:
        if isinstance(value, np.ndarray):
            digest.update(f"{value.dtype}{value.shape}".encode())
            digest.update(np.ascontiguousarray(value).reshape(-1).data)
        else:
            digest.update(f"{value!r},".encode())
    return digest.hexdigest()[:24]


class JobKey(NamedTuple):
    """Equal in any process that would compute the same results."""

    shared: dict[str, str]  # what the cells have in common, by a name for error messages
    cells: Array  # a row of bytes for the inputs of each cell

    def find_differences(self, other: JobKey) -> list[str]:
        names = [name for name, digest in self.shared.items() if digest != other.shared[name]]
        return names if np.array_equal(self.cells, other.cells) else [*names, "cell inputs"]


class JobKeyBuilder:
    """Caches the digests of tables and programs, so an instance is valid for one run."""

    def __init__(self) -> None:
        self._table_digests: dict[Setup, str] = {}
        self._program_digests: dict[tuple[TrialSpec, Setup], str] = {}
        self._module_digests: dict[str, str] = {}

    def build_key(self, job: Job) -> JobKey:
        shared = {
            "lacli source": compute_source_digest(),
            "NumPy version": np.__version__,
            "traced program or constants": self._digest_program(job),
            "environment tables": self._digest_tables(job.environment),
            "outputs": compute_digest(
                [*map(_describe_output, job.outputs.curves)],
                [*map(_describe_output, job.outputs.summary)],
                job.spec.plan.counts_endings,
                job.recorded_steps,
            ),
            "trial settings": compute_digest(
                [(player.suffix, player.start) for player in job.players],
                job.starts,
                (job.trials, job.block_size, job.steps, job.seed, job.first_trial),
            ),
        }
        return JobKey(shared, _serialize_cells(job))

    def digest_simulator_modules(self, job: Job) -> dict[str, str]:
        """Digest the files of a simulator and of its imports, as no trace covers their code.

        A module keeps its first digest, so an edit during a run does not stop the running workers.
        """
        environment = job.environment.component_class
        sources = collect_sources([environment] if environment.is_simulator else [])
        return {
            name: self._module_digests.setdefault(name, compute_digest(source.splitlines()))
            for name, source in sources.items()
        }

    def _digest_tables(self, setup: Setup) -> str:
        if setup not in self._table_digests:
            tables: dict[str, Any] = {
                k: v for k, v in setup.get_matrices().items() if k not in setup.sweep_layout
            }
            if setup.component_class.is_simulator:  # none of its parameters is traced
                parameters = setup.component_class.get_parameters().values()
                tables = {p.attribute: setup.values.get(p.attribute) for p in parameters}
            self._table_digests[setup] = compute_digest([*tables], *tables.values())
        return self._table_digests[setup]

    def _digest_program(self, job: Job) -> str:
        key = job.spec, job.environment
        if key not in self._program_digests:
            signature = job.environment.get_signature()
            # A config can give any measure any `name`, so the class's name identifies it.
            names = [(each.name, each.__name__) for each in job.spec.plan.components]
            # lacli's source and the environment's constants determine a built-in program.
            program = _describe_trace(job) if job.spec.checks_enabled else [signature.constants]
            self._program_digests[key] = compute_digest(
                names, signature.actions, signature.teachers, signature.is_steady, *program
            )
        return self._program_digests[key]


def _describe_trace(job: Job) -> list[Any]:
    """Unlike a file, a trace reflects the modules, globals and data that are really loaded."""
    setup = job.environment
    sweep_independent_values = {
        name: array[..., :1] if name in setup.sweep_layout else array
        for name, array in setup.values.items()
    }
    program = replace(job, environment=replace(setup, values=sweep_independent_values)).program
    return [program.digest, *program.builtin_matrices.values()]


def _describe_output(output: Output) -> dict[str, Any]:
    """Omit a measure's column, which can contain an action's name. Tuning depends on `better`."""
    if (measure := output.measure) is None:
        return output._asdict()
    return output._asdict() | {"column": None, "measure": (measure.name, measure.better)}


def _serialize_cells(job: Job) -> Array:
    setup = job.environment
    layout_inputs = {ENVIRONMENT_INPUT + name for name in setup.sweep_layout}
    columns = [array for name, array in job.cell_inputs.items() if name not in layout_inputs]
    for column in map(setup.config.get_column_name, setup.settings):
        columns.append(np.array([cell[column] for cell in job.cells], float))
    return np.hstack([np.ascontiguousarray(a).view(np.uint8).reshape(len(a), -1) for a in columns])
