"""Tables that span several blocks, or whose lines are longer than the sample for the separator."""

import numpy as np
import pandas
import pytest
from helpers import L_RI, make_config, run_experiment, write_file

from lacli.config.loader import load_experiment
from lacli.config.spreadsheet import Request, cache, parse_sheet, sources
from lacli.environments import metadata
from lacli.errors import InputError

REQUEST = Request(name="table", low=0, high=1, row_kind="step")


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_long_header_does_not_hide_the_separator(separator, quote):
    names = [f"the_server_in_the_data_centre_number_{index}" for index in range(1000)]
    values = np.random.default_rng(1).random((3, 1000)).round(3)
    rows = [[f"{quote}{name}{quote}" for name in names], *values.astype(str)]
    sheet = parse_sheet("\n".join(map(separator.join, rows)).encode(), REQUEST)
    assert sheet.action_names == names
    assert np.array_equal(sheet.values, values)


def test_a_data_frame_is_read_in_blocks_that_keep_their_line_numbers(monkeypatch):
    monkeypatch.setattr(sources, "_BLOCK_CELL_COUNT", 1)
    frame = pandas.DataFrame(np.random.default_rng(1).random((1200, 2)), columns=["a", "b"])
    assert np.array_equal(parse_sheet(frame, REQUEST).values, frame)
    frame.loc[1100, "b"] = np.nan
    with pytest.raises(InputError, match="1102: column 2 is empty"):
        parse_sheet(frame, REQUEST)


def test_the_bounds_of_the_means_cover_every_chunk_and_follow_a_new_table(monkeypatch):
    monkeypatch.setattr(metadata, "_VALUES_PER_CHUNK", 4)
    declared = metadata.EnvironmentMetadata(possible_means=np.array([[4, 5], [3, 3], [1, 4]]) / 8)
    assert (declared.mean_range, declared.max_gap) == ((1 / 8, 5 / 8), 3 / 8)
    declared.possible_means = np.array([[0.5, 0.75]])
    assert (declared.mean_range, declared.max_gap) == ((0.5, 0.75), 0.25)


def test_an_edge_list_with_too_many_lines_is_refused_before_its_rows_are_parsed():
    write_file("edges.csv", "from,to\n1,2,3,4\n" + "1,2\n" * 1_100_000)
    environment = {"kind": "cellular", "edges": "edges.csv", "payoffs": [[0, 1], [1, 0]]}
    with pytest.raises(InputError, match="limit of 1,100,000 lines"):
        run_experiment(environment, L_RI)


def test_a_cached_trace_is_reused_only_if_it_is_intact_and_its_inputs_are_equal(
    monkeypatch, tmp_path
):
    parsed_contents = []

    def record_parse(content, request):
        parsed_contents.append(content)
        return parse_sheet(content, request)

    def read_trace(content, **keys):
        write_file("trace.csv", content)
        environment = {"kind": "trace", "file": "trace.csv", **keys}
        (setup,) = load_experiment(make_config(environment, L_RI), {}).environments
        return setup.get_action_names(), setup.values["file"].tolist()

    monkeypatch.setenv("LACLI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "_MIN_CONTENT_BYTES", 0)
    monkeypatch.setattr(cache, "parse_sheet", record_parse)
    content, expected = "a,b\n0.5,0.25\n", (["a", "b"], [[0.5, 0.25]])
    assert read_trace(content) == read_trace(content) == expected
    assert len(parsed_contents) == 1

    (entry,) = (tmp_path / "cache/tables").iterdir()
    entry.write_bytes(entry.read_bytes().replace(np.float64(0.25).tobytes(), bytes(8)))
    assert read_trace(content) == expected
    assert len(parsed_contents) == 2

    assert read_trace(content, columns=["b", "a"]) == (["b", "a"], [[0.25, 0.5]])
    for value in 0.1, 0.2, 0.3:
        assert read_trace(f"a,b\n0.5,{value}\n")[1] == [[0.5, value]]
    assert len([*entry.parent.iterdir()]) == 4
    assert entry.parent.stat().st_mode & 0o077 == 0
