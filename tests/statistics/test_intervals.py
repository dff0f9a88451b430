"""The coverage of intervals, bands and improvements, and the error rate of winners."""

from dataclasses import replace

import calibration
import numpy as np
import pytest
from helpers import L_RI, MIMO, make_config, run_experiment
from scipy import stats

import lacli
from lacli.statistics.comparison import Comparison
from lacli.statistics.intervals import (
    TrialStatistics,
    compute_confidence_band,
    compute_interval,
    compute_mean_interval,
    compute_proportion_interval,
    compute_t_quantile,
)
from lacli.tables.analysis import TableAnalysis

CASES = calibration.ABSORBING | calibration.ERGODIC | calibration.UNTIL | calibration.RARE_EVENTS


@pytest.mark.parametrize("name", ["l_ri", "slow recovery", "rare phase", "dp_rp until"])
def test_coverage_and_the_wrong_winner_rate(name):
    pool = calibration.run_case(CASES[name], 100_000, keep_trials=True)
    for trials in 20, 100, 1000:
        experiment_count = min(100_000 // trials, 1000)
        tolerance = 2 * np.sqrt(0.9 * 0.1 / experiment_count)  # two standard errors of a rate
        for measure, actual in calibration.measure_rates(pool, trials, experiment_count).items():
            assert actual.coverage >= 0.9 - tolerance and actual.wrong_winner <= 0.05, (
                trials,
                measure,
            )
            assert not actual.improvement_coverage < 0.9 - tolerance, (trials, measure)


@pytest.mark.parametrize("trials", [20, 100, 1000])
def test_exact_coverage_where_trials_take_only_the_ends_of_the_range(trials):
    counts = np.arange(trials + 1)
    means = counts / trials
    errors = np.sqrt(means * (1 - means) / (trials - 1))
    statistics = TrialStatistics(means, errors, trials, 0, 1, (means, 1 - means), (True, False))
    probabilities = np.geomspace(0.1 / trials, 0.5, 300)[:, None]
    covered = calibration.contains_value(compute_mean_interval(statistics), probabilities)
    coverage = (stats.binom.pmf(counts, trials, probabilities) * covered).sum(axis=1)
    assert coverage.min() > 0.93 and coverage.mean() > 0.95


def test_bands_cover_the_truth():
    case = CASES["l_ri, large steps"]._replace(steps=60)
    assert (
        calibration.measure_band_coverage(case, calibration.run_case(case, 100_000), 20, seeds=40)
        >= 0.9
    )


def test_the_t_quantile_matches_scipy():
    degrees = np.array([*range(1, 40), 1000, 10**10])
    assert compute_t_quantile(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=2e-5)
    assert np.isnan(compute_t_quantile(0))


@pytest.mark.parametrize("trials", [5, 20, 100])
def test_a_proportion_has_a_binomial_interval(trials):
    counts = np.arange(trials + 1)
    actual = compute_proportion_interval(counts / trials, trials)
    for count in 0, 1, trials // 2, trials:
        expected = stats.binomtest(count, trials).proportion_ci(method="wilsoncc")
        assert actual.get_slice(count)[1:] == pytest.approx(tuple(expected))
    certain = run_experiment([1, 0], L_RI, trials=trials, steps=50)
    assert compute_interval(certain, "accuracy", 0) == pytest.approx(tuple(actual.get_slice(-1)))


@pytest.mark.parametrize("options", [{}, {"until": 0.9}])
def test_no_interval_leaves_its_range(options):
    result = run_experiment([0.8, 0.5], L_RI | {"a": [0.1, 0.9]}, trials=3, steps=100, **options)
    ranges = {"p_best": (0, 1), "accuracy": (0, 1), "power": (-0.15, 0.15), "regret": (0, 30)}
    for measure, (min_value, max_value) in ranges.items():
        mean, low, high = compute_interval(result, measure)
        assert all(min_value - 1e-9 <= low) and all(high <= max_value + 1e-9)
        assert all(low <= mean) and all(mean <= high) and all(low < high)
    for cell in result.select_cells():
        _, low, high = compute_confidence_band(result, cell, "regret")
        assert all(low >= 0) and all(high <= 0.3 * result.get_curve(cell, "step") + 1e-9)


def compute_width_ratios(result, measure):
    _, low, high = compute_interval(result, measure)
    margin = stats.t.ppf(0.975, result.summary["trials"] - 1) * result.summary[f"{measure}_se"]
    return (high - low) / (2 * margin)


def test_intervals_approach_students_with_many_trials():
    result = calibration.run_case(CASES["l_rp"], 50_000)
    for measure in result.list_measures("summary"):
        assert compute_width_ratios(result, measure).max() < 1.25


def test_an_improvement_is_fiellers_ratio():
    result = calibration.run_case(CASES["l_rp"], 6400, keep_trials=True)
    first, second = result.trials["regret"].reshape(2, -1, 32).mean(axis=1)
    actual = Comparison(result, "regret", "student").compute_improvement(0, 1)
    assert actual.mean == pytest.approx(1 - first.mean() / second.mean())
    for bound in actual.low, actual.high:  # at each bound, a paired t-test has p = 0.05
        assert stats.ttest_rel(first, (1 - bound) * second).pvalue == pytest.approx(0.05, abs=1e-4)


def list_winner_rows(result, measure):
    return np.flatnonzero(TableAnalysis(result, [measure], None).find_winners(measure)).tolist()


def run_step_sizes(*step_sizes, **options):
    return run_experiment([0.8, 0.4], L_RI | {"a": list(step_sizes)}, **options)


def test_the_paired_test_finds_a_lead_despite_overlapping_intervals():
    result = run_experiment(
        [0.8, 0.4], {"scheme": "l_rp", "a": [0.0100, 0.0101], "b": 0.01}, trials=10_000
    )
    _, low, high = compute_interval(result, "power")
    assert low.max() < high.min() and list_winner_rows(result, "power") == [1]


def test_equal_means_rarely_have_a_winner_and_identical_schemes_never():
    automata = {"a": {"scheme": "ucb1"}, "b": {"scheme": "tsetlin", "depth": 1}}
    document = make_config({"reward": [1, 0], "switching": {"probability": 0.5}}, L_RI, steps=10)
    pair = document | {"automata": automata}
    runs = (lacli.run(pair, seed=seed, engine="compiled") for seed in range(40))
    assert sum(len(list_winner_rows(result, "power")) for result in runs) <= 6  # 2 ± 1.4 at 5%
    identical = document | {"automata": {"a": MIMO, "b": MIMO | {"scheme": "gae"}}}
    assert list_winner_rows(lacli.run(identical), "power") == []


def test_round_off_gives_no_winner():
    document = make_config([0.3, 0.3, 0.3], L_RI)
    document["automata"]["b"] = {"scheme": "ucb1"}
    result = lacli.run(document)
    unbounded = [replace(job, ranges={}) for job in result.metadata.jobs]
    for variant in result, replace(result, metadata=replace(result.metadata, jobs=unbounded)):
        assert not any(
            list_winner_rows(variant, measure) for measure in variant.list_measures("summary")
        )


def test_two_trials_give_no_winner():
    assert list_winner_rows(run_step_sizes(0, 0.05, trials=2), "accuracy") == []


def test_speed_wins_only_uncapped_and_at_no_worse_accuracy():
    def list_fastest_rows(result):
        return list_winner_rows(result, "steps_to_converge")

    uncapped = run_step_sizes(0.03, 0.06, steps=30_000, until=0.99)
    assert list_fastest_rows(uncapped) == [1]
    assert (
        list_fastest_rows(
            replace(uncapped, summary=uncapped.summary | {"confirmed": np.array([1, 0])})
        )
        == []
    )
    capped = run_step_sizes(0.03, 0.06, steps=300, until=0.99)
    assert capped.summary["capped"][0] > 0 and list_fastest_rows(capped) == []
    inaccurate = run_step_sizes(0.03, 0.5, steps=30_000, until=0.99)
    assert inaccurate.summary["accuracy"][1] < 0.9 and list_fastest_rows(inaccurate) == []


def test_averages_over_trials_of_different_lengths_have_no_winner():
    result = run_step_sizes(0.01, 0.3, trials=2000, steps=30_000, until=0.99)
    assert list_winner_rows(result, "regret") == [1]
    assert list_winner_rows(result, "power") == list_winner_rows(result, "mean_reward") == []


def test_capped_trials_allow_a_winner_only_in_converged():
    result = run_experiment(
        [0.8, 0.6], L_RI | {"a": [0.002, 0.2]}, until=0.99, steps=1000, trials=300
    )
    assert result.summary["capped"].tolist() == [300, 0]
    assert Comparison(result, "accuracy").compute_lead(0, 1).low > 0
    winners = {
        name: rows
        for name in result.list_measures("summary")
        if (rows := list_winner_rows(result, name))
    }
    assert winners == {"converged": [1]}
    assert np.isnan(Comparison(result, "accuracy").compute_improvement(0, 1).mean)
    note = "No winner in Accuracy or Steps to converge where a rival has capped trials."
    assert note in lacli.table(result)


@pytest.mark.parametrize(
    ("job_fields", "reason"),
    [
        ({"sampled_measures": ["accuracy"]}, "a rival is scored on one sampled action"),
        ({"biased_measures": ["accuracy"]}, "an earlier release stored a biased value"),
        ({"time_varying": True}, "the environment changes"),
    ],
)
def test_a_flag_on_any_rival_rules_out_a_winner_with_a_note(job_fields, reason):
    automata = {"frozen": L_RI | {"a": 0}, "learning": L_RI}
    result = lacli.run(make_config([0.8, 0.4], L_RI) | {"automata": automata})
    assert list_winner_rows(result, "accuracy") == [1] and "No winner" not in lacli.table(result)
    loser, winner = result.metadata.jobs
    metadata = replace(result.metadata, jobs=[replace(loser, **job_fields), winner])
    flagged = replace(result, metadata=metadata)
    assert list_winner_rows(flagged, "accuracy") == [] and list_winner_rows(flagged, "regret") == [
        1
    ]
    assert f"No winner in Accuracy where {reason}" in lacli.table(flagged, metrics=["accuracy"])


def test_the_student_method_is_the_customary_interval_and_test():
    result = calibration.run_case(CASES["l_ri"], 64, keep_trials=True)
    for measure in "regret", "p_best":
        values = result.trials[measure].reshape(2, -1)
        expected = stats.ttest_1samp(values[0], 0).confidence_interval()
        band = compute_confidence_band(result, result.get_cell(0), measure, "student")
        for interval in compute_interval(result, measure, 0, "student"), band.get_slice(-1):
            assert interval[1:] == pytest.approx(expected, rel=1e-5)
        paired = stats.ttest_rel(*values.reshape(2, -1, 32).mean(axis=1)).confidence_interval()
        difference = Comparison(result, measure, "student").compute_difference(0, 1)
        assert difference[1:] == pytest.approx(paired, rel=1e-4)
    expected = stats.ttest_1samp([1] * 3 + [0] * 17, 0).confidence_interval()
    assert compute_proportion_interval(0.15, 20, "student")[1:] == pytest.approx(expected, rel=1e-4)
