"""The table of trials: its file, its limits and its conversion to pandas."""

import numpy as np
import pandas
import pytest
from helpers import L_RI, MEANS, make_config, run_cli, write_file

import lacli
from lacli.execution.dispatch import Dispatcher
from lacli.results import csv_format, store

SWEEP = make_config(MEANS, L_RI | {"a": [0.1, 0.3]}, trials=70, steps=60, until=0.95)


def test_the_command_stores_trials_whose_means_are_the_summary():
    run_cli("run", write_file("job.yaml", SWEEP), "--keep-trials")
    result = lacli.load("results/job")
    trials, summary = result.to_pandas("trials"), result.to_pandas()
    pandas.testing.assert_frame_equal(
        trials, pandas.read_csv("results/job/trials.csv"), check_dtype=False
    )
    assert trials["trial"].tolist() == [*range(70)] * 2
    assert trials["steps_to_converge"].isna().sum() == summary["capped"].sum() > 0
    for name in "regret", "accuracy", "steps_to_converge":
        np.testing.assert_allclose(trials.groupby("a")[name].mean(), summary[name], rtol=1e-10)


@pytest.mark.parametrize("chunk_bytes", [1, 100, 2**20])
def test_loading_returns_the_trials_of_the_run(chunk_bytes, monkeypatch):
    monkeypatch.setattr(csv_format, "_BYTES_PER_CHUNK", chunk_bytes)
    monkeypatch.setattr(csv_format, "_MIN_BYTES_PER_COLUMN", 0)
    document = SWEEP | {"automata": {'=1, "a"': L_RI, **SWEEP["automata"]}}
    result = lacli.run(document, "results", keep_trials=True)
    pandas.testing.assert_frame_equal(
        lacli.load(result.folder).to_pandas("trials"), result.to_pandas("trials"), rtol=1e-11
    )


def test_a_run_without_trials_archives_the_stored_ones():
    directory = lacli.run(SWEEP, "results", keep_trials=True).folder
    content = (directory / "trials.csv").read_bytes()
    lacli.run(SWEEP, "results", seed=5)
    assert lacli.load(directory).trials is None and not (directory / "trials.csv").exists()
    assert (directory / "earlier/1/trials.csv").read_bytes() == content


def test_a_modified_trials_file_is_reported_only_where_it_is_read():
    directory = lacli.run(SWEEP, "results", keep_trials=True).folder
    write_file(directory / "trials.csv", "trial\n0\n")
    with pytest.raises(lacli.ResultError, match=r"trials\.csv has changed.*--keep-trials"):
        lacli.load(directory)
    assert store.load_result(directory).summary["trials"].tolist() == [70, 70]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (SWEEP | {"trials": 10_000_001}, "20,000,002 trials, over the limit of 20,000,000"),
        (
            make_config([0.5] * 100, L_RI, trials=10**7, steps=1, measures=["p"]),
            r"values of 1\d\d measures, over the limit of 400,000,000",
        ),
    ],
)
def test_too_many_kept_trials_are_refused_before_any_runs(document, message, monkeypatch):
    monkeypatch.delattr(Dispatcher, "run")
    with pytest.raises(lacli.InputError, match=message):
        lacli.run(document, keep_trials=True)


def test_to_pandas_returns_a_copy_and_names_the_available_tables():
    result = lacli.run(SWEEP)
    curves = result.to_pandas("curves")
    assert [*curves] == [*result.curves]
    curves.loc[0, "p_best"] = 9
    assert result.curves["p_best"][0] == 0.2
    with pytest.raises(
        lacli.InputError, match=r"only summary, curves, batches, times.*keep_trials"
    ):
        result.to_pandas("trials")
    with pytest.raises(lacli.InputError, match="no table 'config'"):
        result.to_pandas("config")
