import os
import sys
from pathlib import Path

import pytest
from helpers import L_RI, MEANS, make_config, run_cli, write_file

import lacli
from lacli.execution import job_key
from lacli.measures import Measure
from lacli.schemes import Real, Scheme, register

SIZE = {"trials": 10, "steps": 10}
NOISY = {
    "reward": MEANS,
    "noise": {"variance": [0.1, 0.2], "cut": "widest"},
    "switching": {"probability": 0.1},
}
G2 = {"scheme": "g2", "a": 0.5, "window": [1, 3], "q_min": 0.01}
BASE = make_config(NOISY, G2, **SIZE)
PLUGIN_SOURCE = """
from lacli.schemes import Real, Scheme, register

@register("custom")
class Custom(Scheme):
    a = Real(above=0, at_most=1)

    def update(self, action, reward):
        from reuse_helper import SPEED
        self.p += SPEED * self.a * reward * (self.one_hot(action) - self.p)
"""


def read_result_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).glob("[!.]*.*")}


@pytest.fixture
def rerun(count_units_run):
    """Run a config into `results`, compare it with a fresh run, and return the unit count."""

    def run_and_compare(document, **options):
        result = lacli.run(document, "results", **options)
        units = count_units_run()
        assert read_result_files(result.folder) == read_result_files(
            lacli.run(document, "fresh", **options | {"fresh": True}).folder
        )
        count_units_run()
        return units

    return run_and_compare


@pytest.mark.parametrize(
    ("revised", "new_cell_count"),
    [
        (BASE, 0),
        (BASE | {"title": "New", "plot": {"metrics": ["regret"]}}, 0),
        ({"environments": {"f": NOISY | {"label": "F"}}, "automata": {"b": G2}, **SIZE}, 0),
        (make_config(NOISY, G2 | {"window": [3, 1], "label": "G$_2$"}, **SIZE), 0),
        (make_config(NOISY, G2 | {"window": 1}, **SIZE), 0),
        (make_config(NOISY, G2 | {"window": [1, 2, 3, 9]}, **SIZE), 4),
        (
            make_config(
                NOISY | {"noise": {"variance": [0.05, 0.1, 0.2], "cut": "widest"}}, G2, **SIZE
            ),
            2,
        ),
        (BASE | {"automata": {"new": L_RI, "a": G2}}, 2),
        (make_config(NOISY, G2 | {"a": 0.5000001}, **SIZE), 4),
        (make_config(NOISY | {"noise": {"variance": [0.1, 0.2], "cut": 0.3}}, G2, **SIZE), 4),
        (make_config(NOISY | {"switching": {"probability": 0.2}}, G2, **SIZE), 4),
        (make_config(NOISY, G2 | {"start": [0.6, 0.1, 0.1, 0.1, 0.1]}, **SIZE), 4),
        *((BASE | {key: 7}, 4) for key in ("seed", "trials", "steps", "record")),
        (BASE | {"measures": ["entropy"]}, 4),
        (BASE | {"until": 0.9}, 4),
    ],
)
def test_only_the_cells_that_changed_are_run(
    revised, new_cell_count, rerun, count_units_run, caplog
):
    for expected_unit_count in 4, 0:  # a run that reuses every cell must also retain them
        lacli.run(BASE, "results")
        assert count_units_run() == expected_unit_count
    caplog.clear()
    assert rerun(revised) == new_cell_count
    cell_count = len(lacli.load("results/experiment").select_cells())
    assert (f"reused {cell_count - new_cell_count} of {cell_count} cells" in caplog.text) == (
        new_cell_count < cell_count
    )


@pytest.mark.parametrize(
    "environment",
    [{"reward": [0.8, 0.3]}, {"kind": "game", "common": [[0.9, 0.1], [0.2, 0.6]]}],
)
def test_times_endings_and_paths_are_reused_in_any_order(environment, rerun):
    size = {"trials": 30, "steps": 100, "until": 0.9, "paths": 2}
    first = rerun(make_config(environment, L_RI | {"a": [0.3, 0.1]}, **size))
    assert rerun(make_config(environment, L_RI | {"a": [0.1, 0.2, 0.3]}, **size)) == first / 2


def test_tuning_is_reused_with_its_cell(rerun, caplog):
    size = SIZE | {"tuning": {"trials": 8, "generations": 1}}
    automaton = {"scheme": "l_rp", "a": {"tune": [0.01, 1]}, "b": 0.1}
    assert rerun(make_config(MEANS, automaton, **size)) > 12
    assert rerun(make_config(MEANS, automaton, **size)) == 0
    assert rerun(make_config(MEANS, automaton, **size | {"trials": 9, "measures": ["p"]})) == 1
    assert rerun(make_config(MEANS, automaton | {"b": [0.2, 0.1]}, **size)) > 12
    assert "cells, and the tuning of 1 of 2" in caplog.text
    assert rerun(make_config(MEANS, automaton | {"a": {"tune": [0.02, 1]}}, **size)) > 12
    assert rerun(make_config(MEANS, automaton, **size | {"tuning": {"trials": 8}})) > 12


@pytest.mark.parametrize(
    "environment", [{"reward": "values.csv"}, {"kind": "trace", "file": "values.csv"}]
)
def test_an_edited_table_is_detected(environment, rerun):
    for content, units in ("0.2,0.7\n", 1), ("0.2,0.7\n", 0), ("0.2,0.8\n", 1):
        write_file("values.csv", content * 3)
        assert rerun(make_config(environment, L_RI, trials=5, steps=3)) == units


def test_a_change_to_lacli_is_detected(rerun, monkeypatch):
    rerun(BASE)
    monkeypatch.setattr(job_key, "compute_source_digest", lambda: "another")
    assert rerun(BASE) == 4


def test_a_change_to_a_plugin_or_what_it_imports_is_detected(count_units_run, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def count_units(values=0.1, environment=(0.6, 0.4)):
        document = make_config(environment, {"scheme": "custom", "a": values}, **SIZE)
        lacli.run(document, "results", plugins=["rule.py"])
        return count_units_run()

    def unload_helpers():
        for name in "reuse_helper", "reuse_inner":
            sys.modules.pop(name)

    write_file("rule.py", PLUGIN_SOURCE)
    write_file("reuse_helper.py", "from reuse_inner import SPEED\n")
    write_file("reuse_inner.py", "SPEED = 1\n")
    assert [count_units(), count_units([0.2, 0.1])] == [1, 1]
    write_file("rule.py", PLUGIN_SOURCE + "# edited\n")
    assert count_units() == 1
    write_file("reuse_inner.py", "SPEED = 0.5\n")
    assert count_units() == 1  # Python still has the old module loaded.
    unload_helpers()
    assert count_units() == 1
    noisy = (
        {"reward": [0.6, 0.4], "noise": {"variance": v, "cut": "widest"}} for v in (0.1, [0.2, 0.1])
    )
    assert [count_units(environment=each) for each in noisy] == [1, 1]
    unload_helpers()


def test_a_change_to_a_scheme_of_the_calling_program_is_detected(rerun):
    def count_units(speed):
        @register("custom")
        class Custom(Scheme):
            __module__ = "__main__"
            a = Real(above=0, at_most=1)

            def update(self, action, reward):
                self.p += speed * self.a * reward * (self.one_hot(action) - self.p)

        return rerun(make_config(MEANS, {"scheme": "custom", "a": 0.1}, **SIZE))

    assert [count_units(1), count_units(1), count_units(0.5)] == [1, 0, 1]


def register_measure(measure_name, action, **attributes):
    """Define it as a notebook does, with no source file."""
    members = {"__module__": "__main__", **attributes}
    members["value"] = lambda _, player: player.probabilities()[action]
    register(measure_name)(type(measure_name.title(), (Measure,), members))


@pytest.mark.parametrize("attribute", ["in_summary", "in_curves"])
def test_a_change_to_the_outputs_of_a_measure_is_detected(attribute, rerun):
    for is_first_included in True, False:
        register_measure("first", 0, **{attribute: is_first_included})
        register_measure("second", 1, **{attribute: not is_first_included})
        assert rerun(make_config(MEANS, L_RI, measures=["first", "second"], **SIZE)) == 1


def test_tuning_is_repeated_if_the_direction_of_its_metric_changes(rerun):
    tuning = {"metric": "first", "trials": 8, "generations": 1}
    document = make_config(MEANS, L_RI | {"a": {"tune": [0.01, 1]}}, measures=["first"], **SIZE)
    for better in "more", "less":
        register_measure("first", 0, better=better)
        assert rerun(document | {"tuning": tuning}) > 1


def test_renaming_an_action_reuses_its_cell(rerun):
    for header, expected in ("left,right\n", 1), ("up,down\n", 0):
        write_file("values.csv", header + "0.2,0.7\n")
        assert (
            rerun(make_config({"reward": "values.csv"}, L_RI, measures=["p"], **SIZE)) == expected
        )


def test_another_process_reuses_every_kind_of_environment_unless_fresh_is_set():
    environments = {
        "table": NOISY,
        "levels": {"responses": [0, 1], "probabilities": [[0.5, 0.5], [0.2, 0.8]]},
        "random": {"kind": "random", "actions": 3, "low": 0.1, "high": 0.9},
        "goore": {"kind": "goore", "players": 2, "reward": [0, 0.9, 0.2]},
    }
    write_file("job.yaml", {"environments": environments, "automata": {"a": L_RI}, "steps": 3})
    lacli.run("job.yaml", "results", name="named")
    assert "results/named: reused 5 of 5 cells" in run_cli(
        "run", "job.yaml", "--name", "named"
    ).stderr.replace(os.sep, "/")
    assert run_cli("run", "job.yaml", "--name", "named", "--fresh").stderr == ""


def test_saved_work_stays_small_and_out_of_git():
    sizes = []
    for seed in range(5):
        directory = lacli.run(BASE, "results", seed=seed).folder / ".saved-work"
        sizes.append(sum(path.stat().st_size for path in directory.rglob("*.*")))
    assert sizes[1] == sizes[-1] < 2.1 * sizes[0]
    assert (directory / ".gitignore").read_text() == "*\n"


def test_kept_trials_are_reused_by_cell(rerun):
    assert rerun(BASE) == rerun(BASE, keep_trials=True) == 4  # the first run kept no trials
    assert rerun(BASE, keep_trials=True) == 0
    revised = make_config(NOISY, G2 | {"window": [3, 2, 1]}, **SIZE)
    assert rerun(revised, keep_trials=True) == 2
    assert rerun(revised) == 0


def test_a_cell_whose_kept_trials_are_corrupt_runs_again(rerun):
    rerun(BASE, keep_trials=True)
    (path,) = Path().glob("results/*/.saved-work/*/*-trials.*")
    path.write_bytes(path.read_bytes()[:-8])
    assert rerun(BASE, keep_trials=True) == 4
