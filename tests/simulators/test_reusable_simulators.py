"""A reusable simulator's cells are not reused after its code changes, or after a fresh run."""

import ctypes
import sys
from types import ModuleType

import pytest
from helpers import L_RI, make_config, write_file

import lacli

SOURCE = """
from pathlib import Path
from lacli.environments import PythonEnvironment, register

FACTOR, TABLE = 1.0, [1.0]

def scale_reward(reward):
    return reward * FACTOR * TABLE[0] + 0.0

@register("reusable")
class Reusable(PythonEnvironment):
    actions, is_reusable, multiplier = 2, True, 1.0

    def reset(self, rng):
        self.reward = float(Path("reward.txt").read_text())

    def step(self, action):
        return scale_reward(self.reward / 1.0) * self.multiplier
"""
CONFIG = make_config({"kind": "reusable"}, L_RI, trials=8, steps=2)


@pytest.fixture
def execute_script(monkeypatch):
    """Return a function that executes source as `__main__`, from a file or as a notebook does."""
    write_file("reward.txt", "0.5")

    def execute(source, file_name="<cell>"):
        monkeypatch.setitem(sys.modules, "__main__", module := ModuleType("__main__"))
        exec(compile(source, file_name, "exec"), vars(module))
        return module

    return execute


def compute_mean_reward(**options):
    result = lacli.run(CONFIG, "results", **{"jobs": 1, "engine": "numpy"} | options)
    return result.summary["mean_reward"][0]


@pytest.mark.parametrize(
    ("old", "new"),
    [("/ 1.0", "/ 2.0"), ("+ 0.0", "- 0.25"), ("= 1.0, [", "= 0.5, ["), ("True, 1.0", "True, 0.5")],
    ids=["method", "function", "global", "attribute"],
)
def test_edit_without_a_file_is_detected(execute_script, count_units_run, old, new):
    for source, reward, unit_count in (
        (SOURCE, 0.5, 1),
        (SOURCE, 0.5, 0),
        (SOURCE.replace(old, new), 0.25, 1),
    ):
        execute_script(source)
        assert (compute_mean_reward(), count_units_run()) == (reward, unit_count)


def test_edit_of_a_script_is_detected(execute_script):
    for index, (source, reward) in enumerate(
        [(SOURCE, 0.5), (SOURCE.replace("[1.0]", "[0.5]"), 0.25)]
    ):
        execute_script(source, str(write_file(f"script{index}.py", source).resolve()))
        assert compute_mean_reward() == reward


def test_fresh_run_replaces_the_saved_cells(execute_script):
    execute_script(SOURCE)
    assert compute_mean_reward() == 0.5
    write_file("reward.txt", "0.25")
    assert [compute_mean_reward(fresh=fresh) for fresh in (True, False, False)] == [0.25] * 3


def test_unpicklable_attribute_is_reported(execute_script):
    execute_script(SOURCE).Reusable.pointer = ctypes.pointer(ctypes.c_int())
    with pytest.raises(lacli.LacliError, match="cannot send e to a worker process"):
        compute_mean_reward(jobs=2)


def test_single_plugin_path_is_refused():
    with pytest.raises(lacli.InputError, match=r"a list of paths, such as \['rule\.py'\]"):
        compute_mean_reward(plugins="rule.py")
