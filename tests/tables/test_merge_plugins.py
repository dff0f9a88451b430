"""A merge compares only equal versions of a plugin, and aligns the columns of settings."""

from dataclasses import replace

import pandas
import pytest
from helpers import FROZEN, L_RI, write_file

import lacli
from lacli.statistics.comparison import Comparison, Exclusion

MEASURE = """
from lacli.measures import Measure, register

@register("score")
class Score(Measure):
    better, low, high = "more", 0, 1

    def value(self, player):
        return player.probabilities()[{}]
"""
RULE = """
from lacli.stopping import StoppingRule, register

@register("my_rule")
class Rule(StoppingRule):
    def reached(self, player):
        return player.step > {}
"""
ENVIRONMENT = """
from lacli.environments import Environment, register

@register("custom")
class Custom(Environment):
    actions = 2

    def respond(self, action):
        return action == {}
"""


def run_config(name, automaton, sources=(), environment=None, **keys):
    plugins = [write_file(f"{name}{index}.py", source) for index, source in enumerate(sources)]
    environments = {"e": environment or {"reward": [0.9, 0.1]}}
    config = {"environments": environments, "automata": {name: automaton}} | keys
    return lacli.run(config, name=name, trials=8, steps=4, plugins=plugins, engine="numpy")


def remove_components(result):
    plugins = [{key: p[key] for key in ("name", "sha256")} for p in result.metadata.plugins]
    return replace(result, metadata=replace(result.metadata, plugins=plugins))


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize(
    ("entry", "column"), [("score", "score"), ({"measure": "score", "name": "copy"}, "copy")]
)
def test_only_a_redefined_measure_has_no_winner(index, entry, column):
    results = [
        run_config(name, automaton, [MEASURE.format(n)], measures=[entry, "entropy"])
        for name, automaton, n in (("a", L_RI, 0), ("b", FROZEN, index))
    ]
    for sources in results, [*map(remove_components, results)]:
        merged = lacli.merge(sources)
        assert merged.summary["environment"].tolist() == ["e", "e"]
        for measure in column, "entropy", "regret":
            is_excluded = Comparison(merged, measure).exclusions[Exclusion.REDEFINED].any()
            assert is_excluded == (index == 1 and measure == column)
    assert ("another plugin file" in lacli.table(merged)) == (index == 1)


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize(
    ("source", "keys"),
    [(RULE, {"until": {"rule": "My-Rule"}}), (ENVIRONMENT, {"environment": {"kind": "Custom"}})],
    ids=["rule", "environment"],
)
def test_a_shared_file_does_not_hide_another_version(index, source, keys):
    merged = lacli.merge(
        run_config(name, L_RI, [MEASURE.format(0), source.format(n)], measures=["score"], **keys)
        for name, n in (("a", 0), ("b", index))
    )
    assert len({*merged.summary["environment"]}) == 1 + index


def test_setting_that_one_result_prefixes_is_matched():
    environment = {"kind": "random", "actions": 2, "gap": [0.1, 0.2]}
    source = MEASURE.format(0)
    named = {"measures": [{"measure": "score", "name": "gap"}]}
    first = run_config("a", L_RI, [source], environment, **named)
    merged = lacli.merge([first, run_config("b", FROZEN, environment=environment)])
    expected = run_config(
        "a", L_RI, [source], environment, automata={"a": L_RI, "b": FROZEN}, **named
    )
    for table in "summary", "curves":
        frames = (
            result.to_pandas(table).drop(columns=["gap", "gap_se"]) for result in (merged, expected)
        )
        pandas.testing.assert_frame_equal(*frames, check_like=True)
    assert [cell.environment_sweep for cell in merged.select_cells()] == [
        cell.environment_sweep for cell in expected.select_cells()
    ]
