"""The checks that depend on a complete plan: its columns, its size and its traced programs."""

import logging
from collections.abc import Sequence

from lacli.components.registry import is_builtin
from lacli.config import limits
from lacli.config.automata import AutomatonConfig
from lacli.config.loader import Experiment
from lacli.config.plot_section import check_plot_measures
from lacli.config.validation_errors import KeyPath, format_limit_error
from lacli.environments.network import Network
from lacli.errors import format_suggestion
from lacli.execution.job import Job
from lacli.execution.outputs import STEPS_TAKEN, SUCCESS
from lacli.execution.recording import select_sample_steps
from lacli.experiment.column_names import STOPPING_COLUMNS, ResultColumns, list_parameter_columns
from lacli.experiment.snapshots import make_snapshots_job
from lacli.measures import selection
from lacli.measures.base import CAPABILITY_DESCRIPTIONS, Measure, Snapshot
from lacli.measures.reported import Reported
from lacli.results.layout import is_reserved_name

logger = logging.getLogger("lacli")


def check_plan(experiment: Experiment, plan: Sequence[tuple[AutomatonConfig, Job]]) -> None:
    errors, jobs = experiment.errors, [job for _, job in plan]
    columns = ResultColumns(experiment, jobs)
    _check_measure_names(experiment, jobs)
    _check_parameter_names(experiment, columns)
    check_plot_measures(experiment.document.get("plot", {}), columns.plottable, errors)
    _check_result_size(experiment, jobs, columns)
    for automaton, job in plan:
        _check_stopping_rule(experiment, job)
        _check_scheme_criterion(experiment, job)
        if automaton.tuning_ranges:
            _check_tuning_objective(experiment, automaton, job)
    errors.raise_if_any()  # tracing requires a job that has passed those checks
    for automaton, job in plan:
        if (byte_count := job.program.bytes_per_trial) > limits.MAX_BYTES_PER_TRIAL:
            errors.add(
                ("automata", automaton.name),
                f"a trial in {job.name} needs {byte_count / 2**20:,.0f} MB, over the limit of "
                f"{limits.MAX_BYTES_PER_TRIAL // 2**20} MB; use a smaller window or delay, "
                "or fewer actions, contexts or players",
            )
        else:
            make_snapshots_job(job)  # which traces the snapshots, and checks their size
    errors.raise_if_any()
    _warn_of_blank_measures(experiment, jobs)


def _warn_of_blank_measures(experiment: Experiment, jobs: Sequence[Job]) -> None:
    names = {measure.name for job in jobs for measure, _ in job.measures}
    for measure, _ in experiment.measures:
        if measure.name not in names and not issubclass(measure, Snapshot):
            logger.warning(f"{measure.name} is undefined in every cell, and will be blank")


def _check_measure_names(experiment: Experiment, jobs: Sequence[Job]) -> None:
    """The measures that share a name share a column, which has one kind and one direction."""
    key_paths: dict[type[Measure], KeyPath] = {
        measure: ("measures", index) for index, (measure, _) in enumerate(experiment.measures)
    }
    listed_names = {measure.name for measure in key_paths}
    for job in jobs:
        for measure, _ in job.measures:
            key_paths.setdefault(measure, ("environments", job.name))
    first_by_name: dict[str, type[Measure]] = {}
    for measure, key_path in key_paths.items():
        name, first = measure.name, first_by_name.setdefault(measure.name, measure)
        if is_reserved_name(name) or name in {*STOPPING_COLUMNS, SUCCESS, STEPS_TAKEN}:
            problem = f"the results have a column called {name}; rename the measure"
        elif issubclass(measure, Reported) and name in listed_names:
            problem = f"it reports {name}, which is also a name in `measures`; rename one"
        elif (measure.kind, measure.better) != (first.kind, first.better):
            other = ".".join(map(str, key_paths[first]))
            problem = f"its measure {name} has another `kind` or `better` in {other}; rename one"
        else:
            continue
        experiment.errors.add(key_path, problem)


def _check_parameter_names(experiment: Experiment, columns: ResultColumns) -> None:
    for automaton in experiment.list_automata():
        for name in list_parameter_columns([automaton]):
            if is_reserved_name(name) or name in columns.measures or name in STOPPING_COLUMNS:
                message = f"the results have a column called {name}; rename the scheme's parameter"
                experiment.errors.add(("automata", automaton.name), message)


def _check_result_size(experiment: Experiment, jobs: Sequence[Job], columns: ResultColumns) -> None:
    path_count = min(int(experiment.document.get("paths", 0)), experiment.trials)
    hint = "set a lower `record`" + ", or keep fewer `paths`" * bool(path_count)
    row_count = summary_row_count = 0
    for job in jobs:
        steps = select_sample_steps(job.steps, job.sample_count, job.until is not None)
        summary_row_count += len(job.cells) * len(job.players)
        row_count += len(job.cells) * len(job.players) * len(steps) * (1 + path_count)
        if row_count > limits.MAX_CURVE_ROWS:
            problem = format_limit_error(row_count, "rows of curves", limits.MAX_CURVE_ROWS)
            experiment.errors.add_and_raise((), f"{problem}; {hint}")
    value_count = row_count * len(columns.curves)
    value_count += summary_row_count * len(columns.summary) * 16  # with the batch means
    if value_count > limits.MAX_CURVE_VALUES:
        problem = format_limit_error(value_count, "measured values", limits.MAX_CURVE_VALUES)
        experiment.errors.add_and_raise((), f"{problem}; {hint}, or measure less")


def _check_stopping_rule(experiment: Experiment, job: Job) -> None:
    if job.until and not (rule := job.until.component_class).applies(job.environment):
        missing = set(rule.needs) - job.environment.component_class.get_capabilities()
        required = (
            ", ".join(CAPABILITY_DESCRIPTIONS[name] for name in sorted(missing))
            or "another environment"
        )
        experiment.errors.add(["until"], f"{rule.name} needs {required}, which {job.name} lacks")


def _check_scheme_criterion(experiment: Experiment, job: Job) -> None:
    """A network pads each player's actions to the maximum, and `done` sees all of them."""
    setup, (scheme, key_path, *_) = job.environment, job.players[0]
    if not (job.until and issubclass(setup.component_class, Network)):
        return
    counts = setup.values["action_counts"]
    has_padding = ((counts > 0) & (counts < setup.actions[0])).any()
    if has_padding and scheme.has_stopping_criterion() and is_builtin(job.until.component_class):
        experiment.errors.add(
            key_path,
            f"the players of {job.name} have different numbers of actions, so the stopping "
            f"criterion of {scheme.name} would include missing ones; remove `until`",
        )


def _check_tuning_objective(experiment: Experiment, automaton: AutomatonConfig, job: Job) -> None:
    if job.until and not job.find_measure(selection.ACCURACY_MEASURE):
        problem = f"{job.name} does not know its best action, so tuning cannot meet an accuracy"
        experiment.errors.add(("automata", automaton.name), f"{problem}; tune without `until`")
    objectives = [o.column for o in job.outputs.summary if o.measure and o.measure.better]
    metric = experiment.document.get("tuning", {}).get("metric")
    if metric and metric not in objectives:
        message = f"{metric} cannot be tuned in {job.name}; {format_suggestion(metric, objectives)}"
        experiment.errors.add(("tuning", "metric"), message)
