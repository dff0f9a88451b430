"""Whole processes with an empty compilation cache, on jobs with extreme dimensions."""

import math
import shutil
import sys
import time
import timeit

import numpy as np

import lacli
from benchmarks.harness import (
    CA5,
    CHECKOUT,
    E1,
    MIMO,
    SELA,
    TABLE_ONE,
    make_config,
    make_rewards,
    measure_cold_run,
    run_cli,
    run_process,
)


def _make_sweep(cell_count):
    return MIMO | {"lambda": np.linspace(0.01, 0.1, cell_count).tolist()}


def measure_shapes():
    yield "job", "time", "peak memory, MB", "comparison"
    import_seconds = min(
        run_process(sys.executable, "-c", "import numpy").elapsed_seconds for _ in range(7)
    )
    ca5 = CHECKOUT / "configs/ca5.yaml"
    arguments = "run", ca5, "--out", "first", "--fresh"
    _, seconds, megabytes, _ = min(run_cli(*arguments, cold_cache=True) for _ in range(7))
    yield (
        "`ca5.yaml`",
        f"{seconds:.2f} s",
        f"{megabytes:.0f}",
        f"{seconds / import_seconds:.1f}x `import numpy`",
    )

    plugin = "--plugin", CHECKOUT / "docs/my_rule.py"
    for job, config, options in [
        ("1 trial of 10⁸ steps", make_config(CA5, MIMO, 1, 10**8), ()),
        ("10⁷ trials of 10 steps", make_config(CA5, MIMO, 10**7, 10), ()),
        (
            "a plugin, 10⁸ trial-steps",
            make_config(CA5, {"scheme": "cautious", "theta": 0.1}, 200_000, 500),
            plugin,
        ),
    ]:
        (seconds, _, megabytes, _), _ = measure_cold_run(config, "--jobs", 1, *options)
        yield job, f"{seconds:.2f} s", f"{megabytes:.0f}", ""
    for steps in 500, 5000:
        jobs = (
            make_config(CA5, MIMO, 200_000, steps),
            make_config(CA5, _make_sweep(10_000), 20, steps),
        )
        (one_cell_seconds, *_), (seconds, _, megabytes, _) = (
            measure_cold_run(j, "--jobs", 1)[0] for j in jobs
        )
        comparison = f"{seconds / one_cell_seconds:.2f}x one cell of 200,000 trials"
        yield (
            f"10,000 cells of 20 trials, {steps:,} steps",
            f"{seconds:.2f} s",
            f"{megabytes:.0f}",
            comparison,
        )

    automaton = lacli.Automaton("l_ri", 10, a=0.01, seed=1)
    timings = timeit.repeat(
        lambda: automaton.learn(automaton.choose() == 3),
        number=10**5,
        repeat=3,
        timer=time.process_time,
    )
    yield "online `choose` and `learn`", f"{min(timings) * 10:.2f} µs", "", ""

    for index in range(20):
        shutil.copytree("first/ca5", f"many/{index}")
    _, seconds, megabytes, _ = run_cli("plot", "many")
    yield "plotting 20 results, two cores", f"{seconds:.1f} s", f"{megabytes:.0f}", ""


def measure_many_players():
    """Time whole processes, most of which is reading the payoffs and compiling."""
    yield "game of 12 players, 200 trials of 1,000 steps", "time", "peak memory, MB"
    for key, shape in ("common", [2] * 12), ("payoffs", [12] + [2] * 12):
        environment = {"kind": "game", key: make_rewards(*shape)}
        config = make_config(environment, {"scheme": "l_ri", "a": 0.05}, 200, 1000)
        (seconds, _, megabytes, _), _ = measure_cold_run(config, "--jobs", 1, repeat_count=3)
        yield f"`{key}`, {math.prod(shape):,} entries", f"{seconds:.2f} s", f"{megabytes:.0f}"


def measure_engine_selection():
    yield "job", "numpy, s", "compiled, s", "auto, s", "auto over the faster"
    until = {"scheme": "dp_ri", "resolution": 30}
    for job, config in {
        "`mimo`, 10 trials × 20 steps": make_config(CA5, MIMO, 10, 20),
        "`mimo`, 100 × 500": make_config(CA5, MIMO, 100, 500),
        "`mimo`, 100 × 2,000": make_config(CA5, MIMO, 100, 2000),
        "`mimo`, 5,000 × 500": make_config(CA5, MIMO, 5000, 500),
        "`sela`, 1 × 1,000": make_config(TABLE_ONE, SELA, 1, 1000),
        "`sela`, 20,000 × 50": make_config(TABLE_ONE, SELA, 20_000, 50),
        "`thompson`, 10 × 100": make_config(E1, {"scheme": "thompson"}, 10, 100),
        "`hdpa`, 100 actions, 10 × 200": make_config(
            {"reward": make_rewards(100)}, {"scheme": "hdpa", "resolution": 9}, 10, 200
        ),
        "`dp_ri`, 50 trials, `until`": make_config(E1, until, 50, 10**6, until=0.999),
    }.items():
        runs = [measure_cold_run(config, "--engine", e) for e in ("numpy", "compiled", "auto")]
        assert len({(directory / "curves.csv").read_bytes() for *_, directory in runs}) == 1
        times = [usage.cpu_seconds for usage, _ in runs]
        yield job, *(f"{seconds:.2f}" for seconds in times), f"{times[2] / min(times[:2]):.2f}x"


def measure_scaling():
    def make_job(trials=1, steps=1, actions=1, cells=1):
        table = {"reward": make_rewards(5, 20 * actions)}
        return make_config(table, _make_sweep(20 * cells), 500 * trials, 1000 * steps)

    yield "job", "time, s", "peak memory, MB"
    cases = {"20 cells × 500 trials × 1,000 steps, 20 actions": make_job()}
    cases |= {
        f"ten times the {dimension}": make_job(**{dimension: 10})
        for dimension in ("trials", "steps", "actions", "cells")
    }
    for case, config in cases.items():
        (seconds, _, megabytes, _), _ = measure_cold_run(config, "--jobs", 1, repeat_count=1)
        yield case, f"{seconds:.1f}", f"{megabytes:.0f}"


def measure_reproduce():
    yield "job", "elapsed, s", "CPU time, s", "peak memory, MB"
    seconds, elapsed, megabytes, _ = run_cli("reproduce", "--fresh", cold_cache=True)
    yield "`lacli reproduce`, two cores", f"{elapsed:.0f}", f"{seconds:.0f}", f"{megabytes:.0f}"
