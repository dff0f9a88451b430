"""Winners, defaults and overlays where two features of a config meet."""

import numpy as np
import pytest
from helpers import FROZEN, L_RI, assert_near, compute_summary, run_experiment

import lacli
from lacli import theory
from lacli.environments import SequentialNetwork, register
from lacli.measures import Snapshot, SystemMeasure
from lacli.plots.options import PlotOptions
from lacli.plots.view import ResultView
from lacli.stopping import StoppingRule
from lacli.tables.analysis import TableAnalysis

TABLE = {"reward": [0.9, 0.1]}
SWITCHING = TABLE | {"switching": {"every": 5}}
REACTIVE = {"kind": "model_a", "penalty": [0.1, 0.9], "theta": 0.001, "phi": 0.001}
ROUTES = {"kind": "shortest_path", "source": "s", "target": "t"}
ROUTES |= {"edges": [["s", "t", 9], ["s", "a", 1], ["a", "t", 1]]}
RIVALS = {"learner": {"scheme": "l_rp", "a": 0.3, "b": 0.1}, "uniform": FROZEN}


def run_config(environments, automata=RIVALS, name=None, **keys):
    config = {"environments": environments, "automata": automata, "steps": 6, "trials": 1000}
    return lacli.run(config | keys, name=name, engine="numpy")


def list_winners(result, measure):
    rows = np.flatnonzero(TableAnalysis(result, [measure], None).find_winners(measure))
    return [(cell.environment, cell.automaton) for cell in map(result.get_cell, rows)]


@pytest.fixture(params=["one config", "merged"])
def combine_environments(request):
    if request.param == "one config":
        return run_config
    return lambda sections: lacli.merge([run_config({k: v}, name=k) for k, v in sections.items()])


def test_an_unranked_measure_keeps_its_winner_in_other_environments(combine_environments):
    result = combine_environments({"routes": ROUTES, "random": {"kind": "random", "actions": 3}})
    assert list_winners(result, "mean_reward") == [("random", "learner")]
    assert "mean_reward" in result.list_measures("summary", default_only=True)
    assert "Mean reward where the environment does not rank" in lacli.table(result)
    assert "path" not in result.columns["p_best"].label


def test_defaults_omit_what_misleads_in_any_environment(combine_environments):
    result = combine_environments({"reactive": REACTIVE, "switching": SWITCHING})
    defaults = result.list_measures("summary", default_only=True)
    assert defaults == ["mean_reward", "best_action_share"]
    assert list_winners(result, "best_action_share") == [("switching", "learner")]


@pytest.mark.parametrize(
    ("environment", "learner", "loser", "measure"),
    [
        (
            {"kind": "objective", "function": "sphere", "dimensions": 2},
            {"scheme": "cala", "a": 0.02, "k": 1, "sigma_min": 0.5, "mu": 1},
            {"scheme": "cala", "a": 1e-9, "k": 1, "sigma_min": 0.5, "mu": 1},
            "objective_value",
        ),
        (
            {"kind": "channels", "reward": [0.9, 0.9, 0.1, 0.1], "players": 2},
            {"scheme": "thompson"},
            FROZEN,
            "total_regret",
        ),
        (ROUTES, {"scheme": "thompson"}, FROZEN, "path_efficiency"),
    ],
    ids=["objective", "channels", "shortest_path"],
)
def test_a_network_has_a_winner_with_sampled_actions(environment, learner, loser, measure):
    result = run_config({"e": environment}, {"learner": learner, "loser": loser}, snapshots=0)
    assert list_winners(result, measure) == [("e", "learner")]


def test_opponents_with_different_vectors_are_not_the_same():
    game = {"kind": "game", "common": [[1, 0], [0, 0]]}
    priors = {"a": [9, 1], "b": [9, 1], "c": [1, 9]}
    automata = {
        name: {"players": [FROZEN, {"scheme": "thompson", "prior_alpha": prior}]}
        for name, prior in priors.items()
    }
    result = run_config({"e": game}, automata, steps=1, trials=2)
    groups = TableAnalysis(result, (), None).comparable_groups
    assert [[c.automaton for c in g] for g in groups if g[0].player == 1] == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("streaks", "environment_count"),
    [({"y": 3, "x": 2}, 1), ({"recovery_time": 5}, 1), ({"x": 4, "y": 3}, 2)],
)
def test_merging_matches_measures_by_column(streaks, environment_count):
    def run_streaks(name, streaks):
        measures = [
            {"measure": "recovery_time", "name": k, "streak": v} for k, v in streaks.items()
        ]
        return run_config({"e": SWITCHING}, {name: L_RI}, name, measures=measures, steps=1)

    merged = lacli.merge([run_streaks("a", {"x": 2, "y": 3}), run_streaks("b", streaks)])
    assert len({*merged.summary["environment"]}) == environment_count


def test_a_first_action_is_no_change_at_any_step():
    @register("turns")
    class Turns(SequentialNetwork):
        players, actions = 4, 2

        def play(self):
            self.choose(self.step)

        def respond(self):
            return 1

    row = compute_summary({"kind": "turns"}, FROZEN, measures=["changes"], steps=4, engine="numpy")
    assert row["changes"] == 0


def test_mean_field_begins_at_start_and_is_omitted_with_a_delay():
    automaton = {"scheme": "l_ri", "a": 0.005, "start": [0.1, 0.9, 0]}
    environment = {"reward": [0.9, 0.1, 0.5], "delay": [0, 30]}
    result = run_experiment(environment, automaton, steps=100, engine="numpy")
    immediate, delayed = result.select_cells()
    p = theory.predict_cell(result, immediate).p
    assert p[0] == pytest.approx([0.1, 0.9, 0])
    assert_near(result.get_record(immediate), "p_best", p[-1, 0])
    assert theory.predict_cell(result, delayed) is None


def test_published_values_follow_a_sweep_that_has_several_jobs():
    result = run_config({"e": {"kind": "random", "actions": [2, 3]}}, steps=1, trials=2)
    view = ResultView(result, PlotOptions(published={"regret": {"e": {"learner": [5, 6]}}}))
    cells = result.select_cells(automata=["learner"])
    assert [view.get_published_value(cell, "regret") for cell in cells] == [5, 6]


def test_portraits_and_snapshots_keep_the_measures_that_plugins_read():
    @register("budget")
    class Budget(StoppingRule):
        def reached(self, player):
            return player.measure("regret").total > 0

    @register("regrets")
    class Regrets(Snapshot):
        def value(self, system):
            return system.map_players(lambda player: player.measure("regret").total)

    game = {"kind": "game", "common": [[1, 0], [1, 0.5]]}
    keys = {"until": "budget", "measures": ["regrets"], "steps": 3, "trials": 1}
    result = run_experiment(game, FROZEN, engine="numpy", **keys)
    assert result.snapshots["value"].tolist() == [0, 0, 0.125, 0.375]
    assert result.summary["regret"].tolist() == [0.125, 0.375]
    starts = [result.portraits[axis][result.portraits["step"] == 0] for axis in "xy"]
    assert starts[0].tolist() == sorted(starts[1]) == [0.15] * 3 + [0.5] * 3 + [0.85] * 3


def test_a_criterion_that_would_include_missing_actions_is_refused():
    with pytest.raises(lacli.InputError, match="criterion of pfla would include missing ones"):
        run_experiment(ROUTES, {"scheme": "pfla"}, until="done", steps=5)


def test_a_measure_that_needs_a_network_is_blank_only_elsewhere():
    @register("size")
    class Size(SystemMeasure):
        needs = ("network",)

        def value(self, system):
            return system.player_count

    channels = {"kind": "channels", "reward": [0.9, 0.1], "players": 3}
    result = run_config({"n": channels, "t": TABLE}, {"a": FROZEN}, measures=["size"], steps=1)
    assert np.array_equal(result.summary["size"], [3, np.nan], equal_nan=True)


def test_path_accuracy_is_sampled_even_if_the_scheme_has_a_pick():
    automata = {"a": {"scheme": "pfla", "samples": 1}}
    result = run_config({"routes": ROUTES, "t": TABLE}, automata, steps=1, trials=1, snapshots=0)
    assert [job.sampled_measures for job in result.metadata.jobs] == [["accuracy"], []]
