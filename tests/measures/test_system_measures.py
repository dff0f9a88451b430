"""Measures of a whole system, vectors with named entries, repeated measures and snapshots."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from helpers import (
    FROZEN,
    L_RI,
    assert_engines_agree,
    assert_near,
    capture_input_error,
    compute_summary,
    invoke_command,
    make_config,
    run_experiment,
    write_file,
)

import lacli
from lacli import environments
from lacli.config.loader import load_experiment
from lacli.experiment.plan import plan_jobs
from lacli.experiment.snapshots import make_snapshots_job
from lacli.lanes import positions, stack, zeros
from lacli.measures import Measure, Real, Snapshot, SystemMeasure, register

# Both players are rewarded if, and only if, both select the first action.
COORDINATION = {"kind": "game", "payoffs": [[[1, 0], [0, 0]], [[1, 0], [0, 0]]]}
TEAM = {"kind": "goore", "players": 5, "reward": [0, 0.2, 0.4, 0.9, 0.4, 0.2]}
MEANS = [0.8, 0.5, 0.3]


@pytest.fixture(autouse=True)
def register_measures(isolated_directory_and_registry):
    @register("unanimity")
    class Unanimity(SystemMeasure):
        label, better, kind = "Unanimity", "more", "average"
        low, high = 0, 1

        def start(self, system):
            self.count = zeros()

        def update(self, system, actions, rewards):
            self.count += (actions == 0).all()

        def value(self, system):
            return system.per_step(self.count)

    @register("first_probability")
    class FirstProbability(SystemMeasure):
        @classmethod
        def list_entries(cls, setup, player):
            return ["mean", "sum"]

        def value(self, system):
            def get_first(player):
                return player.probabilities()[0]

            return stack([system.average_players(get_first), system.map_players(get_first).sum()])

    @register("above")
    class Above(Measure):
        level = Real("the threshold", default=0.5)
        better = "more"
        low, high = 0, 1

        def value(self, player):
            return player.p_best() > self.level

    @register("strategy")
    class Strategy(Snapshot):
        max_trials = 8

        def value(self, system):
            return system.average_players(lambda player: player.probabilities())

    @register("ramp")
    class Ramp(Snapshot):
        def value(self, system):
            return positions(65_536) + system.step


def test_a_system_measure_of_a_game_has_its_own_row_and_a_winner():
    document = {
        "environments": {"e": COORDINATION},
        "automata": {"learner": L_RI | {"a": [0.1, 0.01]}, "uniform": FROZEN},
        "measures": ["unanimity"],
        "trials": 64,
        "steps": 60,
        "paths": 2,
    }
    assert_engines_agree(document, keep_trials=True)
    result = lacli.load(lacli.run(document, "out").folder)
    assert [cell.player for cell in result.select_cells()] == [1, 2, None] * 3
    assert np.isnan(result.summary["unanimity"]).tolist() == [True, True, False] * 3
    assert np.isnan(result.summary["mean_reward"]).tolist() == [False, False, True] * 3
    assert_near(result.records()[-1], "unanimity", 0.25)
    assert result.endings["row"].max() == 6
    lines = invoke_command("table", "out", "--metric", "unanimity").splitlines()
    rows = [line for line in lines if "learner" in line or "uniform" in line]
    assert ["all" in row for row in rows] == [True] * 3
    assert ["*" in row for row in rows] == [True, False, False]


def test_a_system_measure_changes_no_value_of_the_players():
    plain = run_experiment(COORDINATION, L_RI, trials=8, steps=20)
    extended = run_experiment(COORDINATION, L_RI, trials=8, steps=20, measures=["unanimity"])
    assert extended.summary["regret"][:2].tolist() == plain.summary["regret"].tolist()


def test_a_team_has_one_row_with_its_system_measures():
    automaton, measures = FROZEN | {"start": [0.9, 0.1]}, ["unanimity", "first_probability"]
    document = make_config(TEAM, automaton, measures=measures, trials=64, steps=20)
    (row,) = assert_engines_agree(document).records()
    assert_near(row, "unanimity", 0.9**5)
    assert [row["first_probability[mean]"], row["first_probability[sum]"]] == pytest.approx(
        [0.9, 4.5]
    )


def test_a_team_averages_vectors():
    automaton = FROZEN | {"start": [0.9, 0.1]}
    result = run_experiment(TEAM, automaton, measures=["strategy"], trials=2, steps=1)
    assert result.snapshots["value"] == pytest.approx([0.9, 0.1] * 2)


def test_a_system_measure_is_frozen_at_convergence():
    result = run_experiment(
        COORDINATION,
        L_RI | {"a": 0.2},
        until=0.99,
        steps=999,
        trials=16,
        measures=["first_probability"],
    )
    assert result.summary["converged"].tolist() == [1, 1, 1]
    assert 0.99 <= result.summary["first_probability[mean]"][2] < 0.9999


def test_a_system_measure_is_a_tuning_objective():
    players = [{"scheme": "l_ri", "a": {"tune": [0.001, 0.5]}}, L_RI]
    tuning = {"metric": "unanimity", "trials": 16, "generations": 2}
    result = run_experiment(
        COORDINATION, {"players": players}, measures=["unanimity"], tuning=tuning, steps=40
    )
    assert result.summary["a"][0] > 0.2


def test_a_repeated_measure_has_a_column_for_each_entry():
    measures = [
        {"measure": "above", "level": 0.3},
        {"measure": "above", "level": 0.7},
        {"measure": "above", "level": 0.9, "name": "certain"},
    ]
    plot = {"metrics": ["above(level=0.3)", "certain"]}
    automaton = FROZEN | {"start": [0.5, 0.25, 0.25]}
    document = make_config(MEANS, automaton, measures=measures, plot=plot, trials=2, steps=2)
    result = lacli.load(lacli.run(document, "out").folder)
    (row,) = result.records()
    assert [row["above(level=0.3)"], row["above(level=0.7)"], row["certain"]] == [1, 0, 0]
    assert "above (level = 0.7)" in invoke_command("table", "out")


def test_one_entry_of_a_repeated_measure_is_a_tuning_objective():
    measures = [{"measure": "above", "level": 0.01}, {"measure": "above", "level": 0.9}]
    tuning = {"metric": "above(level=0.9)", "trials": 32, "generations": 2}
    automaton = {"scheme": "l_ri", "a": {"tune": [0.001, 0.1]}}
    row = compute_summary(MEANS, automaton, measures=measures, tuning=tuning, steps=100)
    assert row["a"] > 0.05  # the other entry is maximal at a small rate


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        (["above", "above"], "above is listed twice"),
        ([{"measure": "above", "name": "regret"}], "regret is another measure"),
        ([{"measure": "above", "name": "trials"}], "have a column called trials"),
        ([{"measure": "above", "name": "a"}], "have a column called a"),
        ([{"measure": "above", "name": "=1+1"}], "name"),
        ([{"measure": "above", "name": "x"}, {"measure": "p", "name": "x"}], "x is listed twice"),
    ],
)
def test_conflicting_column_names_are_refused(measures, message):
    assert message in capture_input_error(make_config(MEANS, L_RI, measures=measures))


def test_a_vector_must_have_the_length_of_its_entries():
    @register("short")
    class Short(Measure):
        @classmethod
        def list_entries(cls, setup, player):
            return ["x", "y"]

        def value(self, player):
            return player.probabilities()

    assert "a vector of 2 entries" in capture_input_error(
        make_config(MEANS, L_RI, measures=["short"])
    )


def test_an_environment_declares_its_default_measures():
    @register("even_p_best")
    class EvenProbability(SystemMeasure):
        replaces, better = "p_best", "more"

        def value(self, system):
            return 0.125

    @environments.register("declaring")
    class Declaring(environments.Environment):
        actions = 3
        default_measures = ("unanimity", "even_p_best", "strategy")
        unranked_measures = ("mean_reward",)

        def respond(self, action):
            return action == 0

    result = run_experiment({"kind": "declaring"}, L_RI, trials=2, steps=3)
    assert result.list_measures("summary", default_only=True) == ["p_best", "unanimity"]
    assert result.summary["p_best"].tolist() == [0.125]
    assert result.columns["mean_reward"].better is None
    assert set(result.snapshots["metric"]) == {"strategy"}

    automaton, tuning = L_RI | {"a": {"tune": [0.001, 0.5]}}, {"trials": 8, "generations": 2}
    row = compute_summary({"kind": "declaring"}, automaton, tuning=tuning, trials=2, steps=20)
    assert row["a"] > 0.2  # the default objective is `unanimity`


@pytest.mark.parametrize("keys", [{"steps": 64}, {"steps": 640, "until": 0.9}])
def test_a_snapshot_equals_the_curves_of_the_first_trials(keys):
    automaton = L_RI | {"a": [0.02, 0.1]}
    document = make_config(MEANS, automaton, measures=["strategy"], snapshots=5, trials=20, **keys)
    assert_engines_agree(document)
    result = lacli.load(lacli.run(document, "out").folder)
    expected = run_experiment(MEANS, automaton, measures=["p"], trials=8, record=1000, **keys)
    assert "strategy" not in {*result.summary, *result.curves}
    for cell in result.select_cells():
        rows = result.find_rows(cell, "snapshots")
        steps = np.unique(rows["step"])
        if "until" in keys:  # the last of the trials stops at a step that has no curve point
            rows = {name: values[rows["step"] < steps[-1]] for name, values in rows.items()}
            assert len(steps) == 5 and steps[-1] < keys["steps"]
        else:
            assert steps.tolist() == np.linspace(0, keys["steps"], 5).tolist()
        assert set(rows["trials"]) == {8}
        is_sampled = np.isin(expected.get_curve(cell, "step"), steps)
        p = np.array([expected.get_curve(cell, f"p[{n}]")[is_sampled] for n in (1, 2, 3)])
        np.testing.assert_allclose(rows["value"], p.T.ravel())


def test_a_long_snapshot_has_few_steps():
    table = run_experiment(MEANS, L_RI, measures=["ramp"], trials=3, steps=50).snapshots
    assert np.unique(table["step"]).tolist() == [0, 10, 20, 30, 40, 50]
    assert len(table["value"]) == 6 * 65_536
    np.testing.assert_array_equal(table["value"], table["entry"] + table["step"])


def test_the_snapshots_key_can_disable_them_and_has_a_limit():
    assert run_experiment(MEANS, L_RI, measures=["ramp"], snapshots=0, trials=2).snapshots is None
    message = capture_input_error(make_config(MEANS, L_RI, measures=["ramp"], snapshots=200))
    assert "set a lower `snapshots`" in message


def plan_job(**keys):
    path = write_file("config.yaml", make_config(MEANS, L_RI, **keys))
    return plan_jobs(load_experiment(path))[0].job


def test_a_snapshot_adds_no_code_to_the_trials():
    builtin = plan_job(measures=["ramp"])
    assert builtin.program.digest == plan_job().program.digest
    assert make_snapshots_job(builtin).trials == 1


def test_a_job_with_a_renamed_measure_can_be_sent_to_a_worker():
    job = plan_job(measures=[{"measure": "entropy", "name": "bits"}])
    assert pickle.loads(pickle.dumps(replace(job))).spec == job.spec
