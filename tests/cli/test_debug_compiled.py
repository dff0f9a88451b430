"""`lacli debug` prints the same text from compiled code as from NumPy."""

import math

import pytest
from helpers import L_RI, MEANS, get_shipped_config, invoke_command, make_config, write_file

from lacli.engines.numpy_engine import NumpyEngine
from lacli.experiment.debugging import replay


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("shortest_path", []),
        ("objective", ["--from", 2, "--player", 3, "--player", 1]),
        ("contextual", ["--automaton", "L_R-I"]),
        ("carla", []),  # its density is longer than the part of a vector that is shown
    ],
)
def test_compiled_code_prints_the_same_text(name, options, monkeypatch):
    outputs = []
    for max_seconds in -1, math.inf:
        monkeypatch.setattr(replay, "_MAX_NUMPY_SECONDS", max_seconds)
        outputs.append(invoke_command("debug", get_shipped_config(name), "--to", 3, *options))
    assert outputs[0] == outputs[1]
    assert "action=" in outputs[0]


def test_many_contexts_are_not_initialised_in_numpy(monkeypatch):
    monkeypatch.delattr(NumpyEngine, "create_batch")
    environment = {"kind": "contextual", "reward": [[0.2, 0.7]] * 2000}
    path = write_file("job.yaml", make_config(environment, L_RI, steps=1))
    assert invoke_command("debug", path).count("state of context") == 2


def test_a_rule_that_prints_stays_in_numpy(monkeypatch):
    monkeypatch.setattr(replay, "_MAX_NUMPY_SECONDS", -1)
    rule = """
from lacli.schemes import *

@register("printing")
class Printing(Scheme):
    def update(self, action, reward):
        print("updated with", action)
"""
    path = write_file("job.yaml", make_config(MEANS, {"scheme": "printing"}, steps=3))
    output = invoke_command("debug", path, "--plugin", write_file("rule.py", rule))
    assert output.count("updated with") == 3
