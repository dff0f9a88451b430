import shutil
import subprocess
import sys

import numpy as np
import pytest
from engines import assert_same_bytes
from helpers import (
    CHECKOUT,
    L_RI,
    LACLI,
    MIMO,
    assert_engines_agree,
    compute_summary,
    get_shipped_config,
    linux_only,
    load_environment,
    make_config,
    read_csv_bytes,
    run_cli,
    run_experiment,
    write_file,
)
from scipy import stats

import lacli
from lacli.engines.cpu import engine as cpu_engine
from lacli.engines.cpu import jit

DP_RI = {"scheme": "dp_ri", "resolution": [5, 40]}


@pytest.mark.parametrize(
    "document",
    [
        make_config(
            load_environment("CA3"),
            MIMO | {"lambda": [0.1, 0.2], "mu": [0, 0.5]},
            trials=9001,
            steps=40,
        ),
        make_config([0.6, 0.5, 0.4], DP_RI, trials=3001, steps=400, until=0.99),
        make_config([0.6, 0.5], L_RI, trials=1, steps=300, record=100),
    ],
    ids=["blocks", "until", "one trial"],
)
def test_bytes_do_not_depend_on_the_engine_or_the_jobs(document):
    variants = ("numpy", 2), ("compiled", 1), ("compiled", 3), ("auto", 1)
    directories = [
        lacli.run(document, f"{e}{jobs}", engine=e, jobs=jobs).folder for e, jobs in variants
    ]
    assert all(read_csv_bytes(path) == read_csv_bytes(directories[0]) for path in directories)


def test_adding_an_automaton_does_not_change_the_other_rows():
    document = make_config(load_environment("CA3"), MIMO, trials=50, steps=50)
    single_automaton = read_csv_bytes(lacli.run(document, "single").folder)
    document["automata"] = {"b": MIMO | {"scheme": "gae"}, "a": MIMO}
    for before, after in zip(
        single_automaton, read_csv_bytes(lacli.run(document, "both").folder), strict=True
    ):
        assert set(before.splitlines()) < set(after.splitlines())


def test_the_summary_is_the_mean_and_standard_error_of_the_trials():
    result = run_experiment([0.7, 0.4, 0.5], L_RI, trials=9001, steps=30, keep_trials=True)
    shorter = run_experiment([0.7, 0.4, 0.5], L_RI, trials=9001, steps=17, keep_trials=True)
    for metric in "p_best", "mean_reward", "power", "regret", "accuracy":
        values = result.trials[metric]
        assert result.summary[metric][0] == pytest.approx(values.mean(), rel=1e-12)
        assert result.summary[metric + "_se"][0] == pytest.approx(stats.sem(values), rel=1e-10)
    assert result.curves["p_best_se"][17] == pytest.approx(stats.sem(shorter.trials["p_best"]))
    assert result.batches["batch_5"][0] == pytest.approx(result.trials["p_best"][5::32].mean())


def test_batches_are_aligned_when_blocks_are_small():
    result = run_experiment(
        [0.7, 0.4], {"scheme": "l_rp", "a": 0.1, "b": 0.1}, trials=70, steps=10**6, keep_trials=True
    )
    means = [result.batches[f"batch_{n}"][0] for n in range(32)]
    assert means == pytest.approx([result.trials["p_best"][n::32].mean() for n in range(32)])


def test_a_curves_standard_error_is_accurate_near_one():
    def run_steps(steps):
        return run_experiment(
            [1, 0], {"scheme": "l_ri", "a": 0.5}, trials=5000, steps=steps, keep_trials=True
        )

    error = stats.sem(1 - run_steps(60).trials["p_best"])
    assert 0 < error < 1e-11
    assert run_steps(70).curves["p_best_se"][60] == pytest.approx(error, rel=1e-4)


def test_a_trial_is_independent_of_the_trial_count():
    small, large = (
        run_experiment([0.7, 0.4], L_RI, trials=n, steps=20, keep_trials=True) for n in (3, 5000)
    )
    assert small.trials["regret"].tobytes() == large.trials["regret"][:3].tobytes()


def test_long_runs_downsample_their_curves_but_not_their_summaries():
    downsampled, full = (
        run_experiment([0.7, 0.4], L_RI, trials=8, steps=20_001, **options)
        for options in ({}, {"record": 30_000})
    )
    assert 1500 < len(downsampled.curves["step"]) < 2600
    assert downsampled.curves["step"][[0, -1]].tolist() == [0, 20_001]
    assert downsampled.records() == full.records()
    assert_same_bytes(
        downsampled.curves["regret"], full.curves["regret"][downsampled.curves["step"]]
    )


def test_sample_steps_do_not_alias_with_the_switching_period():
    environment = {"reward": [0.9, 0.1], "switching": {"every": 100}}
    result = run_experiment(
        environment, {"scheme": "tsetlin", "depth": 2}, trials=50, steps=200_000
    )
    assert result.curves["expected_reward"].mean() == pytest.approx(
        result.summary["mean_reward"][0], abs=0.01
    )


def test_capped_trials_are_counted_and_never_timed(caplog):
    result = run_experiment([0.7, 0.4], L_RI, trials=500, steps=300, until=0.99, keep_trials=True)
    (row,), times = result.records(), result.trials["steps_to_converge"]
    assert 0 < row["capped"] == np.isnan(times).sum() < 500
    assert row["converged"] == pytest.approx(1 - row["capped"] / 500)
    assert row["steps_to_converge"] == pytest.approx(np.nanmean(times))
    assert row["steps_to_converge_se"] == pytest.approx(stats.sem(times, nan_policy="omit"))
    assert f"{row['capped']} of 500 trials hit the cap" in caplog.text
    assert np.isnan(compute_summary([0.7, 0.4], L_RI, steps=5, until=0.99)["steps_to_converge"])


def test_a_trial_ends_on_the_step_that_reaches_until():
    # Every step after the 20 warm-up steps halves the worse action's p: 1/4, 1/8, 1/16.
    row = compute_summary([1, 0], {"scheme": "cp_rp", "lambda": 0.5}, steps=1000, until=0.9)
    assert (row["steps_to_converge"], row["p_best"], row["regret"]) == (23, 0.9375, 10.875)
    assert row["mean_reward"] == pytest.approx(1 - 10.875 / 23)


@pytest.mark.parametrize(
    ("automaton", "options"),
    [
        (L_RI | {"start": [0.2, 0.5, 0.3]}, {}),
        (L_RI | {"a": [0.1, 0.2]}, {}),
        ({"scheme": "dp_ri", "resolution": 3, "warm_up": 2}, {"until": 0.99}),
        ({"scheme": "sw_ucb", "window": 7, "xi": 0.6}, {}),
    ],
)
def test_the_code_specialized_for_a_large_job_gives_the_same_numbers(
    monkeypatch, automaton, options
):
    monkeypatch.setattr(cpu_engine, "_LARGE_SECONDS", 0)
    switching = {"reward": [0.7, 0.5, 0.2], "switching": {"probability": 0.02}}
    assert_engines_agree(make_config(switching, automaton, trials=601, steps=150, **options))


def test_a_sweep_and_its_tuning_compile_once(monkeypatch):
    compiled, compile_ = [], jit._compile
    monkeypatch.setattr(jit, "_compile", lambda code: compiled.append(code) or compile_(code))
    sela = {
        "scheme": "sela",
        "alpha": [0, 0.1],
        "window": {"tune": [1, 13]},
        "resolution": [1, 9],
        "s_max": 1,
    }
    run_experiment(
        [0.5] * 11,
        sela,
        trials=64,
        steps=20,
        engine="compiled",
        tuning={"trials": 8, "generations": 1},
    )
    assert len(compiled) == 1


def test_a_tiny_job_loads_no_compiler_and_no_plotting():
    config = str(get_shipped_config("ca5"))
    script = f"import sys, lacli; lacli.run({config!r}, 'r', steps=20); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"llvmlite", "matplotlib", "networkx", "pandas", "scipy", "tqdm"} & set(modules)
    assert not {"lacli.results.migrations", "lacli.tables.latex"} & set(modules)


def test_an_edit_to_a_scheme_or_its_helper_invalidates_compiled_code(tmp_path):
    shutil.copytree(CHECKOUT / "lacli", "lacli")
    write_file("job.yaml", make_config([0.7, 0.4], {"scheme": "dl_ri", "resolution": 50}, steps=30))

    def run_copy(engine):  # `-m` imports the copy in the working directory
        run_cli("run", "job.yaml", "--engine", engine, "--fresh")
        return read_csv_bytes("results/job")

    before, helper = run_copy("compiled"), tmp_path / "lacli/schemes/weighted.py"
    write_file(
        helper,
        helper.read_text("utf-8").replace("self.slices - only_if", "self.slices - 2 * only_if"),
    )
    assert before != run_copy("compiled") == run_copy("numpy")


def test_a_corrupt_or_unwritable_cache_still_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("LACLI_CACHE", str(tmp_path / "cache"))
    write_file("job.yaml", make_config([0.7, 0.4], L_RI, steps=30))
    arguments = "run", "job.yaml", "--engine", "compiled", "--out"
    run_cli(*arguments, "intact")
    for kernel in [*tmp_path.glob("cache/*.kernel")] or pytest.fail("nothing was cached"):
        kernel.write_bytes(kernel.read_bytes()[:-100])
    run_cli(*arguments, "corrupt")
    monkeypatch.delenv("LACLI_CACHE")
    for variable in "HOME", "XDG_CACHE_HOME":  # not even root can write below a file
        monkeypatch.setenv(variable, str(write_file("a file", "")))
    run_cli(*arguments, "unwritable")
    assert (
        read_csv_bytes("intact/job")
        == read_csv_bytes("corrupt/job")
        == read_csv_bytes("unwritable/job")
    )


@linux_only
def test_ten_million_trials_need_little_memory():
    write_file("job.yaml", make_config(load_environment("CA5"), MIMO, trials=10**7, steps=10))
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = sys.executable, "-c", launcher, *LACLI, "run", "job.yaml", "--jobs", "2"
    assert int(subprocess.check_output(command).split()[-1]) < 500 * 1024
