import io
import shutil
from dataclasses import replace

import numpy as np
import pandas
import pytest
from helpers import CHECKOUT, L_RI, invoke_command
from scipy import stats

import lacli
from lacli.results.merge import merge_by_stopping
from lacli.statistics.comparison import Comparison
from lacli.tables.merging import merge

ENVIRONMENTS = {
    "easy": {"reward": [0.9, 0.1]},
    "three": {"reward": [0.2, 0.9, 0.3]},
    "reversed": {"reward": [0.2, 0.8]},
}
EASY = {"easy": ENVIRONMENTS["easy"]}
SLOW = {"slow": L_RI | {"a": 0.05}, "uniform": {"scheme": "epsilon_greedy", "epsilon": 1}}
FAST = {"fast": L_RI | {"a": 0.2}}
STORED = CHECKOUT / "tests" / "stored"


def run_config(name, automata, environments=EASY, out=None, **keys):
    config = {"environments": environments, "automata": automata, "steps": 40, "trials": 96}
    return lacli.run(config | keys, out, name=name, engine="compiled", keep_trials=out is None)


def read_table(result, **options):
    return pandas.read_csv(io.StringIO(lacli.table(result, "csv", **options)))


def list_names(result, key):
    return [*dict.fromkeys(result.summary[key])]


@pytest.fixture(scope="module")
def slow_result():
    return run_config("a", SLOW, ENVIRONMENTS, paths=1)


def test_merge_equals_one_config_and_ranks_uniform_play_last(slow_result):
    renamed = {f"{name}2": section | {"label": "L"} for name, section in ENVIRONMENTS.items()}
    merged = merge([slow_result, run_config("b", FAST, renamed, paths=1)])
    expected = run_config("both", SLOW | FAST, ENVIRONMENTS, paths=1)
    for name in "summary", "curves", "paths", "trials":
        frames = (pandas.DataFrame(getattr(result, name)) for result in (merged, expected))
        pandas.testing.assert_frame_equal(*frames, check_like=True)
    table, expected_table = (read_table(result, baseline="slow") for result in (merged, expected))
    pandas.testing.assert_frame_equal(table[expected_table.columns], expected_table)
    assert table["power_winner"].tolist() == [0, 0, 1] * 3
    assert table["result"].tolist() == ["a", "a", "b"] * 3
    assert table["power_mean_rank"].tolist() == [2, 3, 1] * 3
    assert table["power_friedman_p"][0] == pytest.approx(1 / 36)
    assert "easy is also named easy2." in lacli.table(merged)
    assert "over 3 environments gives p = 0.028" in lacli.table(merged, "latex")


@pytest.mark.parametrize(("seed", "trials"), [(2, 96), (2, 20), (1, 200)])
def test_other_seeds_or_trial_counts_are_unpaired(slow_result, seed, trials):
    other = run_config("b", FAST, seed=seed, trials=trials)
    merged = merge([slow_result, other])
    difference = Comparison(merged, "power", "student").compute_difference(2, 0)
    samples = other.trials["power"], slow_result.trials["power"][:96]
    margins = [stats.t.ppf(0.975, len(sample) - 1) * stats.sem(sample) for sample in samples]
    assert difference.high - difference.mean == pytest.approx(np.hypot(*margins), rel=1e-4)
    welch = stats.ttest_ind(*samples, equal_var=False).confidence_interval()
    assert difference.low < welch.low < welch.high < difference.high
    assert "Tests are unpaired" in lacli.table(merged)
    assert read_table(merged, baseline="slow")["power_improvement_low"][2] > 0


def test_unpaired_winner_has_its_level_under_the_null():
    """Replace the statistics of a sweep with those of normal samples that have equal means."""
    count, generator = 2000, np.random.default_rng(5)
    automata = {"a": L_RI | {"a": np.linspace(0.1, 0.2, count).tolist()}}
    results = []
    for seed, trials, deviation in (1, 5, 0.02), (2, 12, 0.01):
        result = run_config(f"r{seed}", automata, seed=seed, trials=trials, steps=1)
        samples = generator.normal(0, deviation, (count, trials))
        columns = {"power": samples.mean(axis=1), "power_se": stats.sem(samples, axis=1)}
        results.append(replace(result, summary=result.summary | columns))
    rows = np.arange(count)
    lead = Comparison(merge(results), "power", "student").compute_lead(rows, rows + count)
    assert 0.02 < np.mean((lead.low > 0) | (lead.high < 0)) < 0.05 + 2 * 0.005


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"steps": 30}, "steps"),
        ({"environments": {"easy": {"reward": [0.9, 0.2]}}}, "definitions"),
    ],
)
def test_environments_that_differ_are_not_compared(keys, reason):
    merged = merge([run_config("a", FAST), run_config("b", {"slow": SLOW["slow"]}, **keys)])
    assert list_names(merged, "environment") == ["easy (a)", "easy (b)"]
    assert not read_table(merged)["power_winner"].any()
    assert f"between easy (a) and easy (b): their {reason} differ" in lacli.table(merged)


def test_automata_that_clash_stay_apart_and_repetitions_appear_once():
    first = run_config("a", FAST)
    other = run_config("b", {"fast": L_RI | {"a": 0.3}})
    assert list_names(merge([first, other]), "automaton") == ["fast (a)", "fast (b)"]
    reseeded = run_config("a", FAST, seed=2)
    assert list_names(merge([first, reseeded]), "automaton") == ["fast (a)", "fast (a 2)"]
    extended = merge([first, run_config("b", FAST, ENVIRONMENTS)])
    assert extended.summary["automaton"].tolist() == ["fast"] * 3


def test_measure_that_one_result_lacks_has_no_winner(slow_result):
    merged = merge([slow_result, run_config("b", FAST, measures=["entropy"])])
    assert np.isnan(merged.summary["entropy"]).tolist() == [True, True, False] + [True] * 4
    assert read_table(merged)["power_winner"][2] == 1


def test_plugin_environment_with_another_source_is_not_compared():
    result = run_config("a", FAST)
    config = result.config | {"environments": {"easy": {"kind": "my_simulator"}}}

    def make_version(name, digest):
        metadata = replace(result.metadata, plugins=[{"name": "plugin.py", "sha256": digest}])
        return replace(result, name=name, config=config, metadata=metadata)

    same, edited = (merge([make_version("a", "1"), make_version("b", d)]) for d in "12")
    assert list_names(same, "environment") == ["easy"]
    assert "their plugin files differ" in lacli.table(edited)


@pytest.mark.parametrize("version", [1, 2])
def test_earlier_formats_pair_with_a_new_result(version):
    stored = lacli.load(STORED / f"format{version}")
    config = {k: v for k, v in stored.config.items() if k not in ("tuning", "paths")}
    config |= {"automata": FAST, "environments": {"é": config["environments"]["é"]}}
    new = lacli.run(config, engine="numpy")
    merged = merge([STORED / f"format{version}", new])
    assert list_names(merged, "environment") == list_names(stored, "environment")
    rows = np.flatnonzero(merged.source_indices == 0)
    assert Comparison(merged, "regret").is_paired(rows, -1).all()
    np.testing.assert_array_equal(
        Comparison(merged, "regret").batch_means[rows], Comparison(stored, "regret").batch_means
    )
    if version == 1:  # it has no quantiles, which must not appear to exceed the cap
        assert "> 60" not in lacli.table(merged).splitlines()[2]


def test_power_is_tested_through_regret_beside_format_1(slow_result):
    result = run_config("b", FAST)
    is_stored = ~np.isin(result.batches["metric"], ["power", "mean_reward"])
    format1_result = replace(
        result,
        batches={name: values[is_stored] for name, values in result.batches.items()},
        metadata=replace(result.metadata, tested_through={"power": "regret"}),
    )
    actual, expected = (
        Comparison(merge([slow_result, other]), "power").compute_lead([2, 3], [0, 4])
        for other in (format1_result, result)
    )
    np.testing.assert_allclose(actual, expected)


def test_invalid_sources_are_refused(slow_result):
    with pytest.raises(lacli.InputError, match="format1 has `until` and a does not"):
        merge([slow_result, STORED / "format1"])
    with pytest.raises(lacli.InputError, match="no results"):
        merge([])
    with pytest.raises(lacli.InputError, match="merged again"):
        merge(merge(slow_result))
    assert merge_by_stopping([]) == []


def test_commands_merge_a_directory(tmp_path):
    run_config("a", SLOW, out=tmp_path)
    run_config("b", FAST, out=tmp_path)
    shutil.copytree(STORED / "format1", tmp_path / "old")
    text = invoke_command("table", tmp_path, "--merge", "--across", "automata")
    assert "better than every rival" in text
    assert "with and without `until`" in text
    invoke_command("plot", tmp_path, "--merge", "--kind", "curves", "--format", "svg")
    names = sorted(path.name for path in tmp_path.glob("*.svg"))
    assert names == ["merged-curves.svg", "merged-until-curves.svg"]
