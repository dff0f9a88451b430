"""File formats, stored copies, size limits, and the keys in a config."""

import gzip
import hashlib
import io
import tracemalloc

import numpy as np
import pandas
import pytest
from helpers import L_RI, make_config, read_csv_bytes, run_cli, write_file
from spreadsheet_helpers import (
    LATENCIES,
    LOG,
    LOG_KEYS,
    TRACE,
    format_trace,
    get_error,
    load_section,
    read_table,
)

import lacli
from lacli.config import limits
from lacli.config.loader import load_experiment
from lacli.config.spreadsheet import read_sheet


def test_the_keys_apply_to_teachers_phases_and_vectors():
    write_file("log.csv", LOG), write_file("arms.csv", "arm,mean,sd\nA,0.5,0.1\nB,0.7,0.2\n")
    teachers = load_section({"reward": "log.csv", "scale": [0, 50], **LOG_KEYS})
    assert teachers["reward"] == [[10, 20], [30, 40]]
    phases = {"phases": [{"reward": "arms.csv"}] * 2, "switching": {"every": 5}}
    assert load_section(phases | {"columns": ["mean"]})["phases"] == [{"reward": [[0.5, 0.7]]}] * 2
    drift = {"kind": "drift", "reward": "arms.csv", "cells": [{"sd": 0.1}, {"sd": 0.2}]}
    section = load_section(drift | {"columns": ["mean"]})
    assert (section["reward"], section["actions"]) == ([0.5, 0.7], ["A", "B"])


FRAME = pandas.DataFrame({"a": [0.1, 1 / 3], "b": [True, False]})


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("t.csv.gz", {}),
        ("t.xlsx", {}),
        ("t.npy", {}),
        ("two.xlsx", {"sheet": 2024}),
        ("long.csv", {"step_column": 1, "action_column": 2, "reward_column": 3}),
        (FRAME, {}),
        (FRAME.set_axis([0.25, 0.5]), {}),
        (FRAME.set_axis(pandas.date_range("2024", periods=2)), {}),
        (FRAME.assign(c=[5, 7]), {"columns": ["a", "b"]}),
    ],
)
def test_each_format_gives_the_same_result_and_reruns_from_it(file, options):
    FRAME.to_csv("t.csv.gz"), FRAME.to_excel("t.xlsx"), np.save("t.npy", FRAME.to_numpy(float))
    FRAME.melt(ignore_index=False).to_csv("long.csv")
    with pandas.ExcelWriter("two.xlsx") as workbook:
        FRAME[::-1].to_excel(workbook, sheet_name="2023")
        FRAME.to_excel(workbook, sheet_name="2024")
    document = make_config({"kind": "trace", "file": file, **options}, L_RI, trials=2)
    (setup,) = load_experiment(document).environments
    assert setup.values["file"].tolist() == [[0.1, 1], [1 / 3, 0]]
    directory = lacli.run(document, "first", engine="numpy").folder
    rerun = lacli.run(directory / "experiment.yaml", "second", engine="numpy")
    assert read_csv_bytes(rerun.folder) == read_csv_bytes(directory)


def test_a_workbook_with_several_sheets_needs_the_key():
    with pandas.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as workbook:
        pandas.DataFrame({"note": ["no numbers"]}).to_excel(
            workbook, sheet_name="Notes", index=False
        )
        FRAME.to_excel(workbook, sheet_name="May"), FRAME.to_excel(workbook, sheet_name="June")
    assert "set `sheet` to one of the sheets: May, June" in get_error(buffer.getvalue())


def test_the_stored_trace_is_the_one_that_was_read():
    path = write_file("t.csv", original := b"a,b\n0.1,0.9\n")
    experiment = load_experiment(make_config({"kind": "trace", "file": path}, L_RI))
    path.write_text("a,b\n0.9,0.1\n")
    name = f"trace-{hashlib.sha256(original).hexdigest()[:16]}.csv"
    assert experiment.attachments == {name: original}


@pytest.mark.parametrize("heading", ["n", "at", "elapsed (s)"])
@pytest.mark.parametrize("has_header", [True, False])
def test_a_trace_stored_by_release_0_2_has_the_same_columns(heading, has_header):
    content = format_trace(heading, rows=LATENCIES[:30])
    path = write_file(
        "trace-0123456789ab.csv", content if has_header else content.partition("\n")[2]
    )
    trace = {"kind": "trace", "file": path, "scale": [0, 256]}
    trace |= {"actions": ["Öl", "b"]} if has_header else {}
    (setup,) = load_experiment(make_config(trace, L_RI)).environments
    was_an_action = heading == "elapsed (s)" and not has_header
    assert setup.actions == [2 + was_an_action]
    assert (setup.values["file"][:, -2:] * 256).tolist() == LATENCIES[:30].tolist()


def test_a_stored_trace_with_numbered_actions_has_no_time_column():
    content = "elapsed,1,2\n0.0,0.9,0.7\n0.5,0.5,0.9\n"
    assert read_table(content, legacy_actions=[], row_kind="step")[0] == [[0.9, 0.7], [0.5, 0.9]]


@pytest.mark.parametrize("command", ["run", "check"])
def test_commands_report_what_was_read(command):
    write_file("t.csv", "Delays\ntime,a,b\n9:00,0.1,0.9\n9:01,0.2,0.8\n")
    path = write_file("job.yaml", make_config({"kind": "trace", "file": "t.csv"}, L_RI, trials=2))
    expected = "t.csv: read 2 steps × 2 actions ('a', 'b'); left out column 1 ('time'), line 1"
    assert run_cli(command, path).stderr.splitlines().count(expected) == 1


def test_a_trace_over_the_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRACE_VALUES", 23_999)
    expected = "12,000 lines of 2 values is over the limit of 23,999"
    assert expected in get_error(format_trace("round"), **TRACE)


def test_a_compressed_file_over_the_limit_is_rejected():
    assert "limit of 16 MB" in get_error(gzip.compress(b"0" * (2**24 + 1), 1))


def test_a_trace_takes_little_more_memory_than_its_bytes_and_values(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRACE_BYTES", 2**23)
    path = write_file("t.csv", (",".join(["0.123456789012345"] * 16) + "\n") * 20_000)
    read_sheet(path, row_kind="step")  # to exclude the imports
    tracemalloc.start()
    values = read_sheet(path, row_kind="step").values
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values.shape == (20_000, 16)
    assert peak_bytes < path.stat().st_size + values.nbytes + 12e6
