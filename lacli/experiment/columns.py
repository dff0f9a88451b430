"""Converts the totals of an experiment's jobs to the tables of a result."""

from collections.abc import Callable, Sequence
from itertools import accumulate, starmap

import numpy as np

from lacli.arrays import Array
from lacli.config.loader import Experiment
from lacli.errors import LacliError
from lacli.execution.outputs import CONVERGED, TIME, Output
from lacli.execution.scores import BATCH_MEAN_COUNT
from lacli.execution.totals import Totals
from lacli.experiment import distributions
from lacli.experiment.column_names import ResultColumns
from lacli.experiment.graph_tables import assign_graph_indices, tabulate_edges, tabulate_nodes
from lacli.experiment.job_result import JobResult, make_text_column
from lacli.experiment.metadata import build_result_metadata
from lacli.experiment.samples import tabulate_portraits
from lacli.experiment.snapshots import tabulate_snapshots
from lacli.measures.base import Rescaled
from lacli.results.result import Columns, Result, concatenate_tables


def build_result(experiment: Experiment, job_results: Sequence[JobResult]) -> Result:
    names = ResultColumns(experiment, [job_result.job for job_result in job_results])
    has_games = any(setup.component_class.is_game for setup in experiment.environments)
    first_rows = accumulate((job_result.row_count for job_result in job_results), initial=0)
    builders = [
        _TableBuilder(job_result, names, has_games, first_row)
        for job_result, first_row in zip(job_results, first_rows, strict=False)
    ]

    def build_table(build_rows: Callable[[_TableBuilder], Columns]) -> Columns:
        return concatenate_tables(map(build_rows, builders))

    summary, curves = (
        build_table(_TableBuilder.build_summary),
        build_table(_TableBuilder.build_curves),
    )
    graphs = assign_graph_indices(job_results).items()
    return Result(
        experiment.name,
        experiment.document,
        build_result_metadata(experiment, job_results, names),
        summary,
        curves,
        batches=build_table(_TableBuilder.build_batches),
        paths=build_table(_TableBuilder.build_paths) or None,
        times=build_table(_TableBuilder.build_times) or None,
        endings=build_table(_TableBuilder.build_endings) or None,
        portraits=build_table(_TableBuilder.build_portraits) or None,
        snapshots=build_table(_TableBuilder.build_snapshots) or None,
        nodes=concatenate_tables(starmap(tabulate_nodes, graphs)) or None,
        edges=concatenate_tables(starmap(tabulate_edges, graphs)) or None,
        trials=build_table(_TableBuilder.build_trials) or None,
    )


def _repeat_rows(columns: Columns, count: int) -> Columns:
    return {name: values.repeat(count) for name, values in columns.items()}


class _ColumnSelector:
    """Selects one column from an array by cell and output, and returns it by cell and row."""

    def __init__(self, outputs: Sequence[Output], rows_per_cell: int) -> None:
        self._rows = range(rows_per_cell)
        self._indices = {
            (row, output.column): n
            for n, output in enumerate(outputs)
            for row in self._list_rows(output)
        }

    def _list_rows(self, output: Output) -> Sequence[int]:
        if output.player_index is not None:
            return [output.player_index]
        return self._rows[-1:] if output.measure else self._rows

    def __call__(self, values: Array, column: str) -> Array:
        selected = np.empty((len(values), len(self._rows), *values.shape[2:]))
        for row in self._rows:
            index = self._indices.get((row, column))
            selected[:, row] = np.nan if index is None else values[:, index]
        return selected


class _TableBuilder:
    """Builds one job's rows of each table."""

    def __init__(
        self, job_result: JobResult, names: ResultColumns, has_games: bool, first_row: int
    ) -> None:
        self.job_result, self.job, self.names = job_result, job_result.job, names
        self._has_games, self._first_row = has_games, first_row
        self._labels = job_result.make_labels(names.swept_columns, has_games)
        self._rows_per_cell = self.job.outputs.rows_per_cell
        self._select_from_summary = _ColumnSelector(self.job.outputs.summary, self._rows_per_cell)
        self._select_from_curves = _ColumnSelector(self.job.outputs.curves, self._rows_per_cell)
        self._check_finite()

    def _check_finite(self) -> None:
        totals, outputs = self.job_result.totals, self.job.outputs
        # At step 0 an average over the steps may be NaN, which is stored as a blank.
        is_finite = (
            np.isfinite(totals.curves.mean[:, 1:]).all(axis=(0, 1)),
            np.isfinite(totals.summary.mean).all(axis=0),
        )
        for output, is_output_finite in zip(
            outputs.curves + outputs.summary, np.concatenate(is_finite), strict=True
        ):
            if not is_output_finite:
                prefix = f"{self.job_result.automaton.name} in {self.job.name}"
                raise LacliError(f"{prefix} gave an infinite or NaN value of {output.column}")

    def build_summary(self) -> Columns:
        job_result, job, names = self.job_result, self.job, self.names
        row_count, moments = job_result.row_count, job_result.totals.summary
        columns = job_result.make_labels((), self._has_games)
        schemes = [player.scheme.name for player in job.players]
        schemes += [", ".join(dict.fromkeys(schemes))] * job.outputs.has_system_row
        columns["scheme"] = make_text_column(schemes * len(job.cells))
        columns |= job_result.make_labels([*names.parameters, *names.setting_headings])
        columns |= {
            "trials": np.full(row_count, job.trials),
            "steps": np.full(row_count, job.steps),
        }
        by_suffix = {"": moments.estimate, "_se": moments.standard_error}
        for name in names.summary:
            for suffix, values in by_suffix.items():
                columns[name + suffix] = self._select_from_summary(values, name).ravel()
        if job.until:
            columns |= _repeat_rows(
                distributions.compute_quantiles(job_result.totals), self._rows_per_cell
            )
            converged_counts = job_result.totals.get_moments(TIME).trial_count.astype(int)
            columns["capped"] = (job.trials - converged_counts).repeat(self._rows_per_cell)
        means = job.environment.fixed_means
        best = [] if means is None else job.environment.find_best_actions(means)
        columns["best_action"] = make_text_column([" | ".join(best[:10])] * row_count)
        if tuning := job_result.tuning:
            columns["tuned"] = make_text_column(
                [" ".join(job_result.automaton.tuning_ranges)] * row_count
            )
            columns["at_edge"] = make_text_column(
                [" ".join(tuned_cell.edge_parameters) for tuned_cell in tuning]
            ).repeat(self._rows_per_cell)
            if job.until:
                confirmed = np.array([tuned_cell.is_confirmed for tuned_cell in tuning], float)
                columns["confirmed"] = confirmed.repeat(self._rows_per_cell)
        return columns

    def _compute_curve(self, means: Array, errors: Array, name: str) -> tuple[Array, Array]:
        """Convert arrays by cell, output and step to arrays by cell, player and step."""
        measure, setup = self.names.measures[name], self.job.environment
        if issubclass(measure, Rescaled) and measure.applies(setup):
            mean, error = self._compute_curve(means, errors, measure.source)
            return measure.rescale(mean, setup), measure.get_scale_factor(setup) * error
        return self._select_from_curves(means, name), self._select_from_curves(errors, name)

    def _compute_curves(self, totals: Totals) -> dict[str, tuple[Array, Array]]:
        means = totals.curves.mean.swapaxes(1, 2)
        errors = totals.curves.standard_error.swapaxes(1, 2)
        return {name: self._compute_curve(means, errors, name) for name in self.names.curves}

    def build_curves(self) -> Columns:
        steps = self.job.recorded_steps
        columns = _repeat_rows(self._labels, len(steps)) | {
            "step": np.tile(steps, self.job_result.row_count)
        }
        for name, (mean, error) in self._compute_curves(self.job_result.totals).items():
            columns[name], columns[f"{name}_se"] = mean.ravel(), error.ravel()
        return columns

    def build_batches(self) -> Columns:
        job, measures = self.job, self.names.summary
        batches = np.arange(min(BATCH_MEAN_COUNT, job.trials))
        sums = self.job_result.totals.batch_totals[..., : len(batches)]
        means = sums / ((job.trials - batches + BATCH_MEAN_COUNT - 1) // BATCH_MEAN_COUNT)
        if job.until:  # only the trials that converged have a time
            time_indices = job.outputs.find_summary_indices(TIME)
            counts = sums[:, job.outputs.find_summary_indices(CONVERGED)]
            means[:, time_indices] = sums[:, time_indices] / np.where(counts > 0, counts, np.nan)
        table = np.stack([self._select_from_summary(means, name) for name in measures], axis=2)
        columns = _repeat_rows(self._labels, len(measures))
        columns["metric"] = make_text_column(measures * self.job_result.row_count)
        return columns | {f"batch_{n}": table[..., n].reshape(-1) for n in batches}

    def build_trials(self) -> Columns:
        trial_values, trials = self.job_result.totals.trial_values, self.job.trials
        if trial_values is None:
            return {}
        columns = _repeat_rows(self._labels, trials)
        columns["trial"] = np.tile(np.arange(trials), self.job_result.row_count)
        return columns | {
            name: self._select_from_summary(trial_values, name).ravel()
            for name in self.names.summary
        }

    def build_paths(self) -> Columns:
        if self.job_result.paths is None:
            return {}
        cell_count, row_count = len(self.job.cells), self.job_result.row_count
        steps = self.job.recorded_steps
        path_count = len(self.job_result.paths.job.cells) // cell_count
        labels = self._labels | {"row": self._first_row + np.arange(row_count)}
        columns = _repeat_rows(labels, path_count * len(steps))
        columns["trial"] = np.tile(np.arange(path_count).repeat(len(steps)), row_count)
        columns["step"] = np.tile(steps, row_count * path_count)
        for name, (values, _) in self._compute_curves(self.job_result.paths).items():
            by_path = values.reshape(cell_count, path_count, -1, len(steps))
            columns[name] = by_path.swapaxes(1, 2).ravel()
        return columns

    def build_times(self) -> Columns:
        return self._label_cell_rows(*distributions.tabulate_times(self.job_result.totals))

    def build_endings(self) -> Columns:
        return self._label_cell_rows(*distributions.tabulate_endings(self.job_result.totals))

    def build_portraits(self) -> Columns:
        return self._label_cell_rows(*tabulate_portraits(self.job_result))

    def build_snapshots(self) -> Columns:
        if self.job_result.snapshots is None:
            return {}
        cell_rows = self._first_row + np.arange(len(self.job.cells)) * self._rows_per_cell
        return tabulate_snapshots(self.job_result.snapshots, cell_rows)

    def _label_cell_rows(self, cells: Array, columns: Columns) -> Columns:
        """Label rows that belong to the cell indices `cells`, and not to a specific player."""
        if not len(cells):
            return {}
        rows = cells * self._rows_per_cell
        labels = {name: values[rows] for name, values in self._labels.items() if name != "player"}
        return labels | {"row": self._first_row + rows} | columns
