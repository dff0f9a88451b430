"""Networks, observations and the examples give the same bytes on Dask and after an interruption."""

from itertools import count
from pathlib import Path

import pytest
import yaml
from distributed import LocalCluster
from helpers import CHECKOUT, L_RI, make_config, write_file

import lacli
from lacli.components.plugins import load_plugin
from lacli.execution import checkpoints, dispatch, span_runner

ROADS = "from,to,length 1,length 2\nA,B,1,5\nA,C,2,3\nB,C,1,2\nC,B,1,2\nB,D,1,3\nC,D,3,9\n"
OBSERVED = {"reward": [0.8, 0.5, 0.3], "availability": 0.7, "delay": 1}
CONTEXTUAL = {"kind": "contextual", "reward": [[0.6, 0.9], [0.4, 0.2]], "features": [[0], [1]]}
CONFIGS = {
    "shortest_path": make_config(
        {"kind": "shortest_path", "edges": "roads.csv", "source": "A", "target": "D"}, L_RI
    ),
    "cellular": make_config(
        {"kind": "cellular", "edges": "roads.csv", "payoffs": [[0, 1], [1, 0]]}, L_RI
    ),
    "hcpa": make_config(OBSERVED, {"scheme": "hcpa", "lambda": 0.05}),
    "cusum_ucb": make_config(
        OBSERVED,
        {"scheme": "cusum_ucb", "threshold": 1, "samples": 1, "epsilon": 0.1, "alpha": 0.01},
    ),
    "a_rp": make_config(
        CONTEXTUAL, {"scheme": "a_rp", "rho": 0.5, "lambda": 0.1, "temperature": 1}
    ),
    "carla": make_config(
        {"kind": "curve", "points": [[0, 0], [1, 1]]},
        {"scheme": "carla", "low": 0, "high": 1, "window": 3},
    ),
}
EXAMPLES = "weak_estimator", "point_location", "object_migration"


@pytest.fixture(scope="module")
def scheduler_address():
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    options = {"threads_per_worker": 1, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, processes=False, **options, **loopback) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("name", [*CONFIGS, *EXAMPLES])
def test_a_run_that_is_interrupted_resumes_on_dask(name, scheduler_address, monkeypatch, caplog):
    if (document := CONFIGS.get(name)) is None:
        load_plugin(CHECKOUT / "examples" / f"{name}.py")  # once, so that it is traced once
        document = yaml.safe_load((CHECKOUT / "examples" / f"{name}.yaml").read_text())
    for environment in document["environments"].values():
        if "q" in environment:
            environment["q"] = 0.8  # one cell of an example's sweep
    write_file("roads.csv", ROADS)

    def run_and_read(directory, **options):
        sized = document | {"trials": 4, "steps": 4}
        result = lacli.run(sized, directory, engine="numpy", **options)
        return {path.name: path.read_bytes() for path in Path(result.folder).glob("[!.]*.*")}

    expected, save_numbers = run_and_read("uninterrupted"), count(1)

    def save_and_interrupt(*arguments, save=checkpoints.CheckpointStore.save_span_checkpoint):
        save(*arguments)
        if next(save_numbers) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(dispatch, "CHECKPOINT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(dispatch, "MAX_CHECKPOINT_BYTES_PER_SECOND", float("inf"))
    monkeypatch.setattr(span_runner._SpanRunner, "_get_steps_per_call", lambda _: 2)
    monkeypatch.setattr(checkpoints.CheckpointStore, "save_span_checkpoint", save_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_and_read("results")
    assert run_and_read("results", scheduler=scheduler_address) == expected
    assert "resumed from a checkpoint" in caplog.text
