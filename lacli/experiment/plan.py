"""Plans the jobs of a validated experiment: one for each automaton in each environment."""

from dataclasses import replace
from typing import NamedTuple

from lacli.components.registry import is_builtin
from lacli.config.automata import AutomatonConfig
from lacli.config.loader import Experiment
from lacli.config.observers import ObserverConfig
from lacli.config.sweeps import expand_sweep
from lacli.environments.setup import Setup
from lacli.execution.inputs import compute_parameter_bounds
from lacli.execution.job import Job
from lacli.experiment.column_names import assign_setting_columns
from lacli.experiment.measure_selection import select_measures, select_sample_count
from lacli.experiment.plan_checks import check_plan
from lacli.measures.reported import list_reported_measures


class PlannedJob(NamedTuple):
    """An automaton in an environment. Tuned parameters are at their upper bounds."""

    automaton: AutomatonConfig
    job: Job


def plan_jobs(experiment: Experiment) -> list[PlannedJob]:
    """Build the jobs from copies of the experiment's setups, and then check the complete plan."""
    planned_jobs = []
    for setup in assign_setting_columns(experiment):
        automata = experiment.automata[setup.config.name]
        jobs = [_create_job(experiment, setup, automaton) for automaton in automata]
        setup.stationary = setup.stationary or _infer_stationary(jobs[0])
        for automaton, job in zip(automata, jobs, strict=True):
            measures = select_measures(experiment, setup, job.players)
            measures += map(ObserverConfig, list_reported_measures(setup))
            sample_count = select_sample_count(experiment, job, measures)
            job = replace(job, until=experiment.until, measures=measures, sample_count=sample_count)
            planned_jobs.append(PlannedJob(automaton, job))
    check_plan(experiment, planned_jobs)
    return planned_jobs


def _create_job(experiment: Experiment, setup: Setup, automaton: AutomatonConfig) -> Job:
    """Return a job with no measures and no stopping rule."""
    players, extreme_cells = automaton.resolve_players(setup), automaton.list_extreme_cells()
    settings = {setup.config.get_column_name(k): values for k, values in setup.settings.items()}
    automaton_cells = automaton.list_cells()
    return Job(
        players,
        setup,
        [setting | cell for setting in expand_sweep(settings) for cell in automaton_cells],
        experiment.trials,
        experiment.steps,
        experiment.document["seed"],
        parameter_bounds=[
            compute_parameter_bounds(player.scheme, extreme_cells, player.suffix)
            for player in players
        ],
    )


def _infer_stationary(job: Job) -> bool:
    """Whether tracing `job` shows that the means of a plugin's environment cannot change."""
    environment = job.environment.component_class
    has_means = "means" in environment.get_capabilities()
    if is_builtin(environment) or not (has_means and job.environment.is_changing):
        return False
    dependencies = job.program.metadata.dependencies
    return dependencies <= ({"policy", "policy feedback"} if environment.is_game else set())
