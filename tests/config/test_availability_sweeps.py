import pytest
from helpers import L_RI, capture_input_error, make_config, run_experiment

import lacli

REWARD = {"reward": [0.8, 0.5, 0.3]}
SIZE = {"trials": 8, "steps": 10}


def list_records(availability):
    environment = REWARD | {"availability": availability}
    return run_experiment(environment, L_RI, engine="numpy", **SIZE).records()


@pytest.mark.parametrize(
    ("sweep", "column", "second"),
    [
        ([[0.3], [0.6]], "availability", 0.6),
        ({"from": 0.3, "to": 0.6, "count": 2}, "availability", 0.6),
        ([[1, 0.3, 0.5], [1, 0.6, 0.5]], "availability[2]", [1, 0.6, 0.5]),
    ],
)
def test_a_cell_of_a_sweep_equals_its_own_run(sweep, column, second):
    records, (expected,) = list_records(sweep), list_records(second)
    assert [record[column] for record in records] == [0.3, 0.6]
    assert records[0]["regret"] != records[1]["regret"] == expected["regret"]


@pytest.mark.parametrize("sweep", [[[0.3], [0.6]], [[1, 0.3, 0.5], [1, 0.6, 0.5]]])
def test_the_tuned_config_of_a_sweep_gives_the_same_results(sweep):
    automaton, tuning = L_RI | {"a": {"tune": [0.1, 0.9]}}, {"trials": 8, "generations": 1}
    document = make_config(REWARD | {"availability": sweep}, automaton, tuning=tuning, **SIZE)
    result = lacli.run(document, "results", engine="numpy")
    repeated = lacli.run(result.folder / "tuned.yaml", engine="numpy")
    assert repeated.summary["regret"].tolist() == result.summary["regret"].tolist()


@pytest.mark.parametrize(
    ("availability", "message"),
    [
        ([0.3, 0.6], "a sweep is a list of lists"),
        ([[0.3], [0.3, 0.3, 0.3]], "in the sweep twice"),
        ([[0.3], [0]], "must be above 0"),
        ({"from": 0.1, "to": 1, "count": 5000}, "limit of 2,000"),
    ],
)
def test_an_invalid_sweep_is_refused(availability, message):
    document = make_config(REWARD | {"availability": availability}, L_RI)
    assert message in capture_input_error(document)


def test_a_listed_measure_that_a_mask_leaves_undefined_is_reported(caplog):
    environment = REWARD | {"availability": 0.5, "switching": {"every": 5}}
    run_experiment(environment, L_RI, engine="numpy", measures=["recovery_time", "entropy"], **SIZE)
    assert caplog.text.count("is undefined") == caplog.text.count("recovery_time is undefined") == 1
