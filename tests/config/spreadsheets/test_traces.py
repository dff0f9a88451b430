"""Traces and long logs: label columns, pivoting, and the line of an error."""

from pathlib import Path

import numpy as np
import pytest
from helpers import L_RI, capture_input_error, make_config, write_file
from spreadsheet_helpers import (
    AMBIGUOUS_COLUMNS,
    LABEL_COLUMNS,
    LATENCIES,
    LOG,
    LOG_KEYS,
    TRACE,
    format_trace,
    get_error,
    read_table,
)

from lacli.config.spreadsheet import read_sheet


@pytest.mark.parametrize("heading", LABEL_COLUMNS)
@pytest.mark.parametrize("row_count", [30, 12_000])
def test_a_label_column_is_not_an_action(heading, row_count):
    rows = LATENCIES[:row_count]
    assert read_table(format_trace(heading, rows=rows), **TRACE)[:2] == (rows.tolist(), ["Öl", "b"])


@pytest.mark.parametrize("heading", AMBIGUOUS_COLUMNS)
def test_a_column_is_not_dropped_for_its_values_or_part_of_its_heading(heading):
    content = format_trace(heading, rows=LATENCIES[:30])
    error = get_error(content, **TRACE)
    assert "`columns: [Öl, b]`" in error and "scale" not in error
    assert read_table(content, columns=["Öl", "b"], **TRACE)[0] == LATENCIES[:30].tolist()


@pytest.mark.parametrize(
    "content",
    [
        format_trace("round", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252"),
        ("Latencies\n\n" + format_trace("when", "\t") + "\t\t\n# the end").encode("utf-16"),
        format_trace("when").partition("\n")[2].replace("\n", "\r").encode("utf-8-sig"),
    ],
    ids=["semicolons", "titled", "no header"],
)
def test_traces_exported_by_spreadsheets(content):
    assert read_table(content, **TRACE)[0] == LATENCIES.tolist()


def test_a_long_trace_has_correctly_rounded_values():
    values = np.random.default_rng(2).random((11_000, 2)) ** 20
    np.savetxt("t.csv", values, "%.17g", ",")
    assert read_sheet(Path("t.csv"), row_kind="step").values.tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0,1\n0,0\n1,1", [[0, 1], [0, 0], [1, 1]]),
        ("a,b\nTrue,False\nTrue,True", [[1, 0], [1, 1]]),
        ("trial_a,trial_b\n0.1,1\n0.2,0.5\n0.3,0", [[0.1, 1], [0.2, 0.5], [0.3, 0]]),
        ("round_robin,b\n" + "0.2,1\n" * 5 + "0.8,0\n" * 5, [[0.2, 1]] * 5 + [[0.8, 0]] * 5),
        (
            "date,time,a,b\nMon,9:00,1,2\nMon,9:30,3,1\nTue,9:00,5,6\nTue,9:30,7,8",
            [[1, 2], [3, 1], [5, 6], [7, 8]],
        ),
        ("round,11,12\n0,20,80\n1,21,80\n", [[20, 80], [21, 80]]),
        ("a,b,round\n40,90,1\n41,91,2\n", [[40, 90], [41, 91]]),
    ],
)
def test_every_action_of_a_trace_is_read(content, expected):
    assert read_table(content, **TRACE)[0] == expected


@pytest.mark.parametrize("high", [1, 3])
def test_a_row_of_totals_is_rejected_without_advice_to_scale(high):
    error = get_error("a,b\n1,0\n1,1\n1,1\n3,2\n", high=high, row_kind="step")
    assert "t.csv:5: this row is the totals" in error and "scale" not in error


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("12001,3,", "column 3 is empty"),
        ("12001,3", "column 3 is empty"),
        ("12001,3,nan", "column 3: 'nan' is not a number"),
        ("12001,3,inf", "column 3: 'inf' is not a number"),
        ("12001,201,3", "column 2: 201 is not from 0 to 200"),
        ("12001,3,5,4", "column 4 has a value"),
        ("Mean,3,4", "'Mean' could summarise the rows"),
        ('"12001,3,4' + "\n1,2,3" * 30, "a cell that starts here never ends"),
    ],
)
def test_an_error_late_in_a_trace_has_its_line(last, expected):
    assert f"t.csv:12002: {expected}" in get_error(format_trace("round") + last, **TRACE)


def test_empty_lines_count_in_the_line_of_an_error():
    assert "t.csv:5: column 2: 300 is not" in get_error("a,b\n1,7\n\n\n3,300\n", **TRACE)


def test_a_long_log_is_pivoted_only_by_its_keys():
    assert read_table(LOG, **TRACE, **LOG_KEYS)[:2] == ([[10, 20], [30, 40]], ["b", "a"])
    for content in LOG, LOG.replace(",b,", ",1,").replace(",a,", ",2,"):
        error = get_error(content, row_kind="step")
        assert all(f"`{key}: {heading}`" in error for key, heading in LOG_KEYS.items())


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (LOG + "9,b,5\n", LOG_KEYS, "t.csv:6: step '9' has a second value for action 'b'"),
        (LOG + "11,b,5\n", LOG_KEYS, "step '11' has no value for action 'a'"),
        (LOG + "8,a,5\n", LOG_KEYS, "step '8' has no value for action 'b'"),
        (LOG, LOG_KEYS | {"reward_column": "latncy"}, "did you mean 'latency'?"),
        (LOG, {"step_column": "step"}, "needs all of step_column, action_column, reward_column"),
        (LOG, {"columns": [1, 4]}, "there is no column 4"),
        (LOG, {"columns": [1, "step"]}, "selected twice"),
        (LOG, {"columns": [1, 3], "file": [[0, 1]]}, "applies to a file, and none is given"),
    ],
)
def test_invalid_logs_and_keys_are_rejected(content, options, expected):
    trace = {"kind": "trace", "file": str(write_file("t.csv", content)), "scale": [200, 0]}
    assert expected in capture_input_error(make_config(trace | options, L_RI))


@pytest.mark.parametrize(
    "content",
    [
        "1,1,20\n1,2,80\n2,1,30\n2,2,90\n",
        "latency,server,t\n20,1,1\n80,2,1\n30,1,2\n90,2,2\n",
        "run,step,latency\n1,1,20\n1,2,80\n2,1,30\n2,1,90\n",
        "step,arm,latency,loss\n1,7,20,0\n2,7,80,1\n3,9,30,0\n",
    ],
)
def test_other_logs_are_not_read_as_a_column_for_each_action(content):
    assert "long format" in get_error(content, **TRACE)
