"""The names of the columns of an experiment's result."""

from collections.abc import Sequence
from dataclasses import replace

from lacli.components.parameters import Vector
from lacli.config.automata import AutomatonConfig
from lacli.config.loader import Experiment
from lacli.config.observers import get_builtin_measure
from lacli.environments.setup import Setup
from lacli.execution.job import Job
from lacli.execution.outputs import CONVERGED, TIME, list_columns
from lacli.measures import selection
from lacli.measures.base import Measure, Snapshot
from lacli.measures.reported import list_reported_measures
from lacli.results.layout import SETTING_PREFIX, is_reserved_name

QUANTILES = {
    f"{TIME}_{name}": level
    for name, level in {"median": 50, "q10": 10, "q25": 25, "q75": 75, "q90": 90, "q99": 99}.items()
}
STOPPING_COLUMNS = frozenset([CONVERGED, TIME, *QUANTILES])


def list_parameter_columns(automata: Sequence[AutomatonConfig]) -> list[str]:
    """Return the schemes' scalar parameters, and then those with a player's suffix that vary."""
    players = (player for automaton in automata for player in automaton.players)
    names = [
        name
        for player in players
        for name, parameter in player.scheme.get_parameters().items()
        if not isinstance(parameter, Vector)
    ]
    names += (name for a in automata for name in (*a.swept_parameters, *a.tuning_ranges))
    return [*dict.fromkeys(names)]


def assign_setting_columns(experiment: Experiment) -> list[Setup]:
    """Copy each setup, with a prefix on each setting whose name is that of another column."""
    used_names = {*list_parameter_columns(experiment.list_automata()), *STOPPING_COLUMNS}
    used_names.update(selection.STANDARD_MEASURES)
    used_names.update(measure.component_class.name for measure in experiment.measures)
    used_names.update(*map(selection.list_automatic_measures, experiment.environments))
    used_names.update(
        measure.name
        for setup in experiment.environments
        for measure in list_reported_measures(setup)
    )
    players = (player for automaton in experiment.list_automata() for player in automaton.players)
    used_names.update(*(selection.list_declared_names(player.scheme) for player in players))
    setups = []
    for setup in experiment.environments:
        conflicts = (
            name for name in setup.settings if name in used_names or is_reserved_name(name)
        )
        names = frozendict(
            {name: (SETTING_PREFIX + name).removesuffix("_se") for name in conflicts}
        )
        setups.append(replace(setup, config=replace(setup.config, column_names=names)))
    return setups


class ResultColumns:
    """The columns that `jobs` produce, grouped by role and in stored order."""

    def __init__(self, experiment: Experiment, jobs: Sequence[Job]) -> None:
        self.measures = _map_columns_to_measures(experiment, jobs)
        self.curves = [name for name, measure in self.measures.items() if measure.in_curves]
        self.summary = [name for name, measure in self.measures.items() if measure.in_summary]
        if experiment.until:
            self.summary += [CONVERGED, TIME]

        automata = experiment.list_automata()
        setups = dict.fromkeys(job.environment for job in jobs)
        swept = [name for setup in setups for name in setup.config.swept_columns]
        swept += (name for automaton in automata for name in automaton.swept_parameters)
        self.swept_columns = [*dict.fromkeys(swept)]
        self.parameters = list_parameter_columns(automata)
        self.setting_headings = {  # the heading of each column
            (column := setup.config.get_column_name(name)): setup.config.headings.get(name, column)
            for setup in setups
            for name in setup.settings
        }

    @property
    def plottable(self) -> set[str]:
        """The valid `metrics` of a figure."""
        return {*self.measures, *(m.name for m in self.measures.values()), *STOPPING_COLUMNS}


def _map_columns_to_measures(
    experiment: Experiment, jobs: Sequence[Job]
) -> dict[str, type[Measure]]:
    measures = {
        name: get_builtin_measure(name).component_class for name in selection.STANDARD_MEASURES
    }
    configs = [*(config for job in jobs for config in job.measures), *experiment.measures]
    classes = dict.fromkeys(config.component_class for config in configs)
    # A standard measure describes a column that it shares with a measure that `replaces` it.
    for measure in sorted(classes, key=lambda each: each.replaces != each.name):
        if issubclass(measure, Snapshot):
            continue
        columns = [
            column
            for job in jobs
            if any(config.component_class is measure for config in job.measures)
            for index in range(len(job.players))
            for column in list_columns(measure, job.environment, index)
        ]
        # A measure that applies nowhere has a blank column, unless the actions name its columns.
        measures |= dict.fromkeys(
            columns or [measure.name] * (not measure.for_each_action), measure
        )
    return measures
