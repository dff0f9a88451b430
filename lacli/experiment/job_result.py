"""The totals of one automaton in one environment, and the columns that label its rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lacli.arrays import Array
from lacli.config.automata import AutomatonConfig
from lacli.execution.job import Job
from lacli.execution.totals import Totals
from lacli.experiment.tuning.search import TuningResult
from lacli.results.result import Columns


def make_text_column(values: Sequence[Any]) -> Array:
    return np.array(values, dtype=object)


class JobResult(NamedTuple):
    """Its summary has a row for each cell and, within a cell, for each player and the system."""

    automaton: AutomatonConfig
    totals: Totals
    tuning: list[TuningResult]
    paths: Totals | None = None
    portraits: Totals | None = None
    snapshots: Totals | None = None

    @property
    def job(self) -> Job:
        return self.totals.job

    @property
    def row_count(self) -> int:
        return len(self.job.cells) * self.job.outputs.rows_per_cell

    def make_labels(self, settings: Sequence[str], with_players: bool = False) -> Columns:
        """Label each summary row. A parameter without a suffix is that of the row's player."""
        job, players = self.job, self.job.players
        system_row_count = int(job.outputs.has_system_row)
        labels = {
            "environment": make_text_column([job.name] * self.row_count),
            "automaton": make_text_column([self.automaton.name] * self.row_count),
        }
        if with_players:
            player_numbers: list[float] = (
                [*range(1, len(players) + 1)] if len(players) > 1 else [np.nan]
            )
            player_numbers += [np.nan] * system_row_count
            labels["player"] = np.tile(player_numbers, len(job.cells))
        for name in settings:
            keys = [
                name + player.suffix * (name in player.scheme.get_parameters())
                for player in players
            ] + [name] * system_row_count
            labels[name] = np.array(
                [cell.get(k, np.nan) for cell in job.cells for k in keys], float
            )
        return labels
