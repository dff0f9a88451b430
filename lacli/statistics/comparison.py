"""Comparisons of cells: differences, improvements, and which cell wins.

Trial t uses the same random numbers in every cell, so the batch means of two cells are paired.
In a merged result, that holds for cells with the same seed and trial count. Others are unpaired.
"""

from collections.abc import Hashable, Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lacli.results.layout import is_batch_column
from lacli.results.merged_result import MergedResult, find_missing_rows, find_redefined_rows
from lacli.results.result import Cell, Result, group_by
from lacli.statistics.intervals import (
    DEFAULT_METHOD,
    Interval,
    IntervalMethod,
    TrialStatistics,
    compute_t_quantile,
    summarize_trials,
)

# If two cells both met the tuned accuracy, a smaller difference in accuracy is ignored.
_ACCURACY_TOLERANCE = 0.01


class Exclusion(StrEnum):
    """Why a cell's value of a measure cannot be compared. Each completes "No winner in X where"."""

    CAPPED = "a rival has capped trials"
    UNEQUAL_LENGTHS = "trials differ in length"
    SAMPLED = "a rival is scored on one sampled action instead of its probabilities"
    INSTANTANEOUS = "the environment changes and the measure describes only the last step"
    UNRANKED = "the environment does not rank the measure"
    BIASED = "an earlier release stored a biased value; run the config again"
    MISSING = "a rival's result does not store the measure"
    REDEFINED = "a rival's result computed the measure with another plugin file"


class Comparison:
    """Compares summary rows in one measure. Row arguments are indices, or arrays that broadcast."""

    def __init__(
        self, result: Result, measure: str, method: IntervalMethod = DEFAULT_METHOD
    ) -> None:
        self.result, self.measure, self.method = result, measure, method
        self.column = result.columns[measure]

    @cached_property
    def seeds(self) -> NDArray[Any]:
        """By row, a number that is equal for rows with the same seed."""
        if not isinstance(self.result, MergedResult):
            return np.zeros(len(self.result.job_indices), int)
        seeds = [source.seed for source in self.result.sources]
        return self.result.expand_to_rows([*map(seeds.index, seeds)])

    @cached_property
    def batch_counts(self) -> NDArray[Any]:
        if isinstance(self.result, MergedResult):
            return self.result.expand_to_rows([s.batch_count for s in self.result.sources])
        return np.full(len(self.result.job_indices), sum(map(is_batch_column, self.result.batches)))

    @cached_property
    def _is_tested_through(self) -> NDArray[Any]:
        """By row, whether the batch means are those of the total in `tested_through`."""
        result = self.result
        mask = np.full(len(result.job_indices), self.measure in result.metadata.tested_through)
        return mask & result.is_tested_through if isinstance(result, MergedResult) else mask

    @cached_property
    def batch_means(self) -> NDArray[Any]:
        """By row and batch. They are NaN where none is stored."""
        means = self._read_batch_means(self.measure)
        if self._is_tested_through.any():
            totals = self._read_batch_means(self.result.metadata.tested_through[self.measure])
            averages = totals / -self.result.summary["steps"][:, None]
            means = np.where(self._is_tested_through[:, None], averages, means)
        return means

    def _read_batch_means(self, measure: str) -> NDArray[Any]:
        batches = self.result.batches
        names, is_measure = [*filter(is_batch_column, batches)], batches["metric"] == measure
        means = np.full((len(self.result.job_indices), len(names)), np.nan)
        if is_measure.any():
            rows = batches["row"][is_measure] if "row" in batches else slice(None)
            means[rows] = np.stack([batches[name][is_measure] for name in names], axis=1)
        return means

    @cached_property
    def _deviations(self) -> NDArray[Any]:
        """By row and batch, scaled so that the product of two rows is their means' covariance."""
        if self.batch_means.shape[1] < 2:
            return np.full((len(self.batch_means), 2), np.nan)
        trial_counts = self.result.summary["trials"][:, None]
        batch_counts, batches = self.batch_counts[:, None], np.arange(self.batch_means.shape[1])
        batch_sizes = (trial_counts - batches + batch_counts - 1) // batch_counts
        weights = np.where(batches < batch_counts, batch_sizes / trial_counts, 0)
        means = np.where(batches < batch_counts, self.batch_means, 0)
        means = means - (weights * means).sum(axis=1, keepdims=True)
        return np.asarray(means * np.sqrt(weights / np.maximum(batch_counts - 1, 1)))

    def is_paired(self, rows: Any, others: Any) -> Any:
        keys = self.seeds, self.result.summary["trials"], self.batch_counts
        return np.all([key[rows] == key[others] for key in keys], axis=0)

    def _compute_margin_vectors(self, rows: Any, others: Any) -> tuple[Any, Any, Any]:
        """Return each side's deviations times Student's t, and the standard error of the lead."""
        first, second = self._deviations[rows], self._deviations[others]
        error = np.linalg.norm(first - second, axis=-1)
        t = np.expand_dims(compute_t_quantile(self.batch_counts[rows] - 1), -1)
        if (is_paired := self.is_paired(rows, others)).all():
            return t * first, t * second, error
        # Banerjee's test: the two Student's margins add as orthogonal vectors.
        a, b = (summarize_trials(self.result, self.measure, side) for side in (rows, others))
        a_margin, b_margin = (
            compute_t_quantile(side.trial_count - 1) * side.standard_error for side in (a, b)
        )
        # Cells with one seed share their first trials, and a negative correlation adds variance.
        norms = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
        correlation = (first * second).sum(axis=-1) / np.where(norms > 0, norms, np.inf)
        is_negative = (self.seeds[rows] == self.seeds[others]) & (correlation < 0)
        angle = np.arccos(np.where(is_negative, np.maximum(correlation, -1), 0))[..., None]
        x, y = np.eye(2, first.shape[-1])
        direction = np.cos(angle) * x + np.sin(angle) * y
        return (
            np.where(is_paired[..., None], t * first, np.expand_dims(a_margin, -1) * x),
            np.where(is_paired[..., None], t * second, np.expand_dims(b_margin, -1) * direction),
            np.where(is_paired, error, np.inf),
        )

    def _pair_rows(self, rows: Any, others: Any) -> list[tuple[TrialStatistics, Any, Any]]:
        """Return each side's statistics, its deviations times Student's t, and its allowances."""
        first, second, paired_error = self._compute_margin_vectors(rows, others)
        sides = []
        for side_rows, margins in (rows, first), (others, second):
            statistics = summarize_trials(self.result, self.measure, side_rows, self.method)
            # Variation that is common to both cells adds no tail to their difference.
            error = np.minimum(statistics.standard_error, paired_error)
            sides.append((statistics, margins, statistics.compute_allowances(error)))
        return sides

    def compute_difference(self, rows: Any, others: Any) -> Interval:
        """Return the mean in `rows` minus that in `others`."""
        sides = self._pair_rows(rows, others)
        (a, first, (a_below, a_above)), (b, second, (b_below, b_above)) = sides
        margin, lead = np.linalg.norm(first - second, axis=-1), a.mean - b.mean
        tolerance = a.tolerance + b.tolerance
        low = lead - np.hypot(margin, a_below + b_above) - tolerance
        high = lead + np.hypot(margin, a_above + b_below) + tolerance
        return Interval(lead, low, high)

    def compute_lead(self, rows: Any, others: Any) -> Interval:
        """Return the difference, signed so that it is positive if `rows` is better."""
        if self.column.better == "less":
            rows, others = others, rows
        return self.compute_difference(rows, others)

    def compute_improvement(self, rows: Any, baselines: Any) -> Interval:
        """Return the lead as a fraction of the baseline's mean, by Fieller's method.

        It is NaN unless the baseline's mean is significantly above 0.
        """
        (a, first, a_allowances), (b, second, b_allowances) = self._pair_rows(rows, baselines)
        # A total in `tested_through` omits the variance that is common to paired cells.
        t = compute_t_quantile(self.batch_counts[baselines] - 1)
        common_variance = np.where(
            self._is_tested_through[baselines] & self.is_paired(rows, baselines),
            np.maximum((t * b.standard_error) ** 2 - (second**2).sum(axis=-1), 0),
            0,
        )
        # The coefficients of a quadratic in the ratio r, whose roots have |a - r b| = its margin.
        aa = a.mean**2 - (first**2).sum(axis=-1) - common_variance
        ab = a.mean * b.mean - (first * second).sum(axis=-1) - common_variance
        bb = b.mean**2 - (second**2).sum(axis=-1) - common_variance
        bounds = []
        with np.errstate(invalid="ignore", divide="ignore"):
            for side, sign in enumerate((-1, 1)):
                a_term = a_allowances[side]
                b_term = np.where(a.mean >= 0, b_allowances[1 - side], -b_allowances[side])
                square, cross, constant = bb - b_term**2, ab + a_term * b_term, aa - a_term**2
                root = np.sqrt(np.maximum(cross**2 - square * constant, 0))
                bounds.append(np.where(square > 0, (cross + sign * root) / square, np.nan))
            is_defined = (b.mean > b.tolerance) & ~np.isnan(bounds[0] + bounds[1])
            is_defined &= self.is_comparable(rows) & self.is_comparable(baselines)
            ratio, low, high = np.where(is_defined, [a.mean / b.mean, *bounds], np.nan)
        if self.column.better == "less":
            return Interval(1 - ratio, 1 - high, 1 - low)
        return Interval(ratio - 1, low - 1, high - 1)

    @cached_property
    def exclusions(self) -> dict[Exclusion, NDArray[Any]]:
        """For each reason, a mask of the summary rows that it excludes from comparisons."""
        result, measure, column = self.result, self.measure, self.column
        jobs, row_count = result.metadata.jobs, len(result.job_indices)

        def expand_to_rows(flags: list[bool]) -> Any:
            return np.take(flags, result.job_indices)

        # The cap censors a trial: every measure but `converged` could differ had it continued.
        is_censored = result.stops_early and measure != "converged"
        has_unequal_lengths = result.stops_early and column.kind == "average"
        is_instantaneous = column.is_instantaneous and measure != "converged"
        return {
            Exclusion.UNEQUAL_LENGTHS: np.full(row_count, has_unequal_lengths),
            Exclusion.CAPPED: (
                result.summary["capped"] > 0 if is_censored else np.zeros(row_count, bool)
            ),
            Exclusion.INSTANTANEOUS: expand_to_rows(
                [is_instantaneous and job.time_varying for job in jobs]
            ),
            Exclusion.SAMPLED: expand_to_rows([measure in job.sampled_measures for job in jobs]),
            Exclusion.UNRANKED: expand_to_rows([measure in job.unranked_measures for job in jobs]),
            Exclusion.BIASED: expand_to_rows([measure in job.biased_measures for job in jobs]),
            Exclusion.MISSING: find_missing_rows(result, measure),
            Exclusion.REDEFINED: find_redefined_rows(result, measure),
        }

    @cached_property
    def _comparable_mask(self) -> Any:
        return ~np.any([*self.exclusions.values()], axis=0) & (self.column.better is not None)

    def is_comparable(self, rows: Any) -> Any:
        """Whether the measure has a direction, and no exclusion applies to `rows`."""
        return self._comparable_mask[rows]

    def find_exclusion(self, candidates: Sequence[Cell]) -> Exclusion | None:
        """Return the first reason, if any, that rules out a winner among `candidates`."""
        rows = [cell.row for cell in candidates]
        if len(rows) < 2 or self.column.better is None or self.is_comparable(rows).all():
            return None
        return next(reason for reason, mask in self.exclusions.items() if mask[rows].any())

    def find_winner(self, candidates: Sequence[Cell]) -> Cell | None:
        """Return the cell that significantly leads each of the others, or None."""
        return next(iter(self.find_winners([candidates])), None)

    def find_winners(self, groups: Iterable[Sequence[Cell]]) -> list[Cell]:
        """Return the winner of each group that has one. All the pairs are tested in one call."""
        leaders: dict[int, Cell] = {}  # by row
        pairs: list[tuple[int, int]] = []
        for group in groups:
            candidates = select_measured_cells(self.result, group, [self.measure])
            rows = [cell.row for cell in candidates]
            means = self.result.summary[self.measure][rows]
            if len(rows) < 2 or np.isnan(means).any() or not self.is_comparable(rows).all():
                continue
            leader = candidates[means.argmin() if self.column.better == "less" else means.argmax()]
            leaders[leader.row] = leader
            pairs += [(leader.row, row) for row in rows if row != leader.row]
        if not pairs:
            return []
        leader_rows, others = np.array(pairs).T
        is_ahead = self.compute_lead(leader_rows, others).low > 0
        if self.column.kind == "time" and is_ahead.any():
            is_ahead &= ~self.is_less_accurate(leader_rows, others)
        rejected_rows = set(leader_rows[~is_ahead].tolist())
        return [cell for row, cell in leaders.items() if row not in rejected_rows]

    def is_less_accurate(self, rows: Any, others: Any) -> Any:
        """Whether `rows` missed the tuned accuracy, or are significantly below `others` in it."""
        summary = self.result.summary
        confirmed = summary.get("confirmed", np.full(len(self.result.job_indices), np.nan))
        tolerance = _ACCURACY_TOLERANCE * ((confirmed[rows] == 1) & (confirmed[others] == 1))
        deficit = self._accuracy_comparison.compute_difference(others, rows)
        return (confirmed[rows] == 0) | (deficit.low > tolerance)

    @cached_property
    def _accuracy_comparison(self) -> Comparison:
        return Comparison(self.result, "accuracy", self.method)


def is_system_row(cell: Cell) -> bool:
    """Whether `cell` holds the system measures of a game whose players have a row each."""
    return cell.player is None and cell.job_metadata.players > 1 and not cell.job_metadata.team


def select_measured_cells(
    result: Result, cells: Sequence[Cell], measures: Sequence[str]
) -> list[Cell]:
    """Omit each row of a player or a system in which `measures` are blank, unless all would be."""
    measured = [
        cell
        for cell in cells
        if not (cell.player or is_system_row(cell))
        or not all(np.isnan(result.summary[measure][cell.row]) for measure in measures)
    ]
    return measured or [*cells]


def group_comparable_cells(result: Result) -> list[list[Cell]]:
    """Group the cells that have the same environment, settings, player number and opponents."""
    parameters = [name for name, column in result.columns.items() if column.role == "parameter"]

    def get_player_key(row: int, player: int) -> Hashable:
        values = {
            name.removesuffix(f"[{player}]"): value
            for name in parameters
            if (not name.endswith("]") or name.endswith(f"[{player}]"))
            and name in result.summary
            and not np.isnan(value := result.summary[name][row])
        }
        job = result.get_cell(row).job_metadata
        vectors = job.vectors[player - 1] if job.vectors else {}
        values |= {name: tuple(entries) for name, entries in vectors.items()}
        start = job.starts[player - 1] if job.starts else ()
        return result.summary["scheme"][row], frozenset(values.items()), tuple(start)

    def get_comparison_key(cell: Cell) -> Hashable:
        players = range(1, cell.job_metadata.players + 1) if cell.player else ()
        opponents = tuple(
            get_player_key(cell.first_row + n - 1, n) for n in players if n != cell.player
        )
        return cell.environment, tuple(cell.environment_sweep.items()), cell.player, opponents

    return list(group_by(result.select_cells(), get_comparison_key).values())
