"""lacli compared with plain C on one core."""

from functools import cache
from unittest import mock

import numpy as np

import lacli
from benchmarks.harness import (
    BASELINES,
    WORKLOADS,
    assert_agreement,
    format_nanoseconds,
    measure_cold_run,
    measure_step_cost,
    run_process,
)
from lacli.engines.cpu import jit

L_RI = {"scheme": "l_ri", "a": 0.01}
WIDE_SCHEMES = {  # as in baselines/wide.c
    "l_ri": L_RI,
    "dp_ri": {"scheme": "dp_ri", "resolution": 100},
    "ucb1": {"scheme": "ucb1"},
    "thompson": {"scheme": "thompson"},
}
ACTION_COUNTS = 10, 100, 600, 1000
VOTES = np.arange(101)
WORLDS = {  # as in baselines/worlds.c
    "game": ({"kind": "game", "payoffs": [[[0.6, 0], [1, 0.2]], [[0.6, 1], [0, 0.2]]]}, L_RI),
    "goore": (
        {"kind": "goore", "players": 100, "reward": 0.2 + 0.7 * np.exp(-((VOTES - 40) ** 2) / 225)},
        {"scheme": "tsetlin", "depth": 3},
    ),
    "drift": (
        {"kind": "drift", "reward": np.linspace(0.1, 0.9, 10), "sd": 0.01},
        {"scheme": "l_rp", "a": 0.1, "b": 0.01},
    ),
}
TIME_HEADINGS = "C, ns", "lacli, ns", "ratio"


def has_avx512():
    return "+avx512f" in jit.get_host_features().split(",")


def format_times(c_ns, lacli_ns):
    return format_nanoseconds(c_ns), format_nanoseconds(lacli_ns), f"{c_ns / lacli_ns:.1f}x"


@cache
def compile_baseline(program, avx512):
    flags = ["-O3", "-march=native", "-fno-math-errno", *([] if avx512 else ["-mno-avx512f"])]
    run_process(
        "cc", *flags, BASELINES / f"{program}.c", "-lm", "-o", path := f"./{program}-{avx512}"
    )
    return path


def measure_c_baseline(program, *arguments):
    """Return the C program's minimum nanoseconds per trial-step, and its result."""
    executable = compile_baseline(program, has_avx512())
    outputs = [run_process(executable, *arguments).stdout.split() for _ in range(4)]
    return min((float(nanoseconds), float(value)) for _, nanoseconds, value in outputs)


def compare_workloads():
    yield "workload", *TIME_HEADINGS, "two cores over one", "lacli", "C"
    for name, (config, metric, c_trial_count) in WORKLOADS.items():
        c_ns, c_value = measure_c_baseline("scalar", name, c_trial_count, config["steps"])
        (serial, parallel), directories = zip(
            *(measure_cold_run(config, "--jobs", jobs, repeat_count=4) for jobs in (1, 2)),
            strict=True,
        )
        assert len({(directory / "curves.csv").read_bytes() for directory in directories}) == 1
        (row,) = lacli.load(directories[0]).records()
        assert_agreement(name, row, metric, c_value, c_trial_count)
        ns = serial.cpu_seconds * 1e9 / row["trials"] / row.get("steps_to_converge", row["steps"])
        speedup = f"{serial.elapsed_seconds / parallel.elapsed_seconds:.2f}x"
        yield f"`{name}`", *format_times(c_ns, ns), speedup, f"{row[metric]:.5g}", f"{c_value:.5g}"
        if name == "mimo" and has_avx512():
            limit_ns, limit_value = measure_c_baseline("limit", 400_000)
            values = f"{limit_value:.5g}", f"{c_value:.5g}"
            yield "`mimo`, by `limit.c`", *format_times(c_ns, limit_ns), "", *values


def _compare_scheme(name, action_count, is_single_trial=False):
    # There are enough steps for dp_ri to finish its warm-up.
    step_count = 2000 if name == "thompson" else max(2000, 20 * action_count)
    c_trial_count = max(1, round((1e7 if name == "thompson" else 1e8) / action_count / step_count))
    if is_single_trial:
        step_count, c_trial_count = 200_000, 1
    c_ns, c_regret = measure_c_baseline("wide", name, action_count, c_trial_count, step_count)
    environment = {"reward": np.linspace(0.1, 0.9, action_count)}
    cost = measure_step_cost(
        environment, WIDE_SCHEMES[name], step_count, trial_count=1 if is_single_trial else None
    )
    if name != "dp_ri" and action_count == 10:
        assert_agreement(name, cost.row, "regret", c_regret, c_trial_count)
    return format_times(c_ns, cost.nanoseconds)


def compare_action_counts():
    yield "scheme", "actions", *TIME_HEADINGS
    for name in WIDE_SCHEMES:
        for count in ACTION_COUNTS:
            yield f"`{name}`", f"{count:,}", *_compare_scheme(name, count)
        yield f"`{name}`", "100, one trial", *_compare_scheme(name, 100, is_single_trial=True)


def compare_worlds():
    yield "workload", *TIME_HEADINGS, "lacli", "C"
    for name, sections in WORLDS.items():
        c_ns, c_value = measure_c_baseline("worlds", name, 1000, 2000)
        cost = measure_step_cost(*sections)
        assert_agreement(name, cost.row, "mean_reward", c_value, 1000)
        values = f"{cost.row['mean_reward']:.4f}", f"{c_value:.4f}"
        yield f"`{name}`", *format_times(c_ns, cost.nanoseconds), *values


def compare_without_avx512():
    yield "case", *TIME_HEADINGS
    features = jit.get_host_features().replace("+avx512", "-avx512")
    with mock.patch.object(jit, "get_host_features", lambda: features):
        for name, (config, _, c_trial_count) in WORKLOADS.items():
            sections = config["environments"]["e"], config["automata"]["a"]
            until = {"until": config["until"]} if "until" in config else {}
            cost = measure_step_cost(*sections, config["steps"], 0.7, record=1000, **until)
            c_ns, _ = measure_c_baseline("scalar", name, c_trial_count, config["steps"])
            yield f"`{name}`", *format_times(c_ns, cost.nanoseconds)
        for name in WIDE_SCHEMES:
            for count in ACTION_COUNTS:
                yield f"`{name}`, {count:,} actions", *_compare_scheme(name, count)
        for row in list(compare_worlds())[1:]:
            yield row[:4]
