import pytest
import yaml
from helpers import L_RI, MEANS, make_config

import lacli

TUNE = {"tune": [0.01, 1]}
SWITCHING = {"reward": MEANS, "switching": {"every": 5}}
SWEPT = {
    "reward": MEANS,
    "switching": {"probability": [0.2, 0.01]},
    "noise": {"variance": [0.01, 0.2], "cut": "widest"},
    "label": "$E$",
}
SIZE = {"trials": 10, "steps": 8, "tuning": {"trials": 8, "generations": 1}}
CASES = {
    "by environment": (
        {"e": SWITCHING, "f": {"reward": MEANS}},
        {"a": {"scheme": "l_ri", "a": TUNE, "label": "L$_{RI}$"}, "b": L_RI},
    ),
    "a sweep": (
        {"e": SWITCHING, "f": {"reward": MEANS}},
        {"a": {"scheme": "l_rp", "a": TUNE, "b": {"e": [0.1, 0.2], "f": 0.3}}},
    ),
    "listed cells": (
        {"e": SWITCHING},
        {"a": {"scheme": "g2", "a": TUNE, "cells": [{"window": 1}, {"window": 3}], "q_min": 0.1}},
    ),
    "sizes and listed environments": (
        {
            "e": {"kind": "random", "actions": [2, 3], "low": 0.1, "high": [0.5, 0.9]},
            "f": {
                "reward": MEANS,
                "noise": {"cut": "widest"},
                "cells": [{"noise": {"variance": v}} for v in (0.01, 0.1)],
            },
            "g": {"kind": "drift", "reward": MEANS, "sd": {"from": 0.01, "to": 0.1, "count": 2}},
        },
        {"a": {"scheme": "l_ri", "a": TUNE}},
    ),
    "swept weights": (
        {
            "e": {"reward": [[0.9, 0.2], [0.3, 0.6]], "weights": [[1, 2], [7, 3]]},
            "f": {"reward": [[0.9, 0.2], [0.3, 0.6]], "weights": {"divisions": 3}},
        },
        {"a": {"scheme": "mimo", "lambda": {"tune": [0.01, 0.5]}}},
    ),
    "players": (
        {"e": {"kind": "game", "common": [[0.9, 0.1], [0.2, 0.6]]}},
        {
            "a": {"players": [{"scheme": "l_ri", "a": TUNE}, {"scheme": "l_ri", "a": [0.1, 0.5]}]},
            "b": {"players": [L_RI, {"scheme": "l_ri", "a": TUNE}]},
            "c": {"scheme": "l_ri", "a": TUNE},
        },
    ),
    "swept environments": (
        {"e": SWEPT, "f": SWEPT, "e, variance = 0.01, switch_probability = 0.2": SWITCHING},
        {
            "a": {"scheme": "l_ri", "a": {"f": 0.3, "e": TUNE}},
            "b": {"scheme": "l_ri", "a": {"f": [0.1, 0.2], "e": 0.5}},
        },
    ),
}
for automaton in CASES["swept environments"][1].values():
    automaton["a"]["e, variance = 0.01, switch_probability = 0.2"] = 0.7


def format_rows(result):
    """Return each row's settings and measures, in an order that does not depend on names."""
    names = [name for name, column in result.columns.items() if column.role != "name"]
    names = sorted(set(names) & set(result.summary) - {"tuned", "at_edge", "a[1]", "a[2]"})
    return sorted(
        str([result.summary[name][cell.row] for name in names])
        + str(result.get_curve(cell, "expected_reward").tolist())
        for cell in result.select_cells()
    )


@pytest.mark.parametrize("case", CASES)
def test_the_tuned_config_reproduces_the_result(case):
    environments, automata = CASES[case]
    tuned = lacli.run({"environments": environments, "automata": automata, **SIZE}, "results")
    assert "tune:" not in (tuned.folder / "tuned.yaml").read_text("utf-8")
    untuned = lacli.run(tuned.folder / "tuned.yaml", "results")
    assert format_rows(untuned) == format_rows(tuned)
    assert not (untuned.folder / "tuned.yaml").exists()


def test_the_tuned_config_changes_only_the_tuned_parameters():
    environments, automata = CASES["by environment"]
    result = lacli.run({"environments": environments, "automata": automata, **SIZE}, "results")
    untuned = yaml.safe_load((result.folder / "tuned.yaml").read_bytes())
    e, f = (row["a"] for row in result.records() if row["automaton"] == "a")
    assert untuned["automata"] == automata | {"a": automata["a"] | {"a": {"e": e, "f": f}}}
    assert untuned["environments"] == environments and "tuning" not in untuned


def test_an_integer_parameter_is_written_as_an_integer():
    automaton = {"scheme": "dl_ri", "resolution": {"tune": [1, 1e3]}}
    untuned = lacli.run(make_config(MEANS, automaton, **SIZE), "results").folder / "tuned.yaml"
    assert type(yaml.safe_load(untuned.read_bytes())["automata"]["a"]["resolution"]) is int


def test_the_tuned_config_is_archived_with_its_result():
    lacli.run(make_config(MEANS, L_RI | {"a": TUNE}, **SIZE), "results")
    directory = lacli.run(make_config(MEANS, L_RI), "results").folder
    assert (directory / "earlier/1/tuned.yaml").exists() and not (directory / "tuned.yaml").exists()
