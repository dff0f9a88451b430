"""The CUDA engine beside JAX on the same GPU, and beside one core of its host."""

import os
import sys
import time

import yaml

import lacli
from benchmarks.against_c import measure_c_baseline
from benchmarks.harness import BASELINES, CHECKOUT, WORKLOADS, measure_cold_run, run_process
from lacli.engines.cuda.device import get_device
from lacli.errors import EngineError

GPU_TRIAL_COUNTS = {"mimo": 2**25, "sela": 2**21, "dpri": 2**23}
JAX_STEP_COUNTS = {"mimo": 500, "sela": 2000, "dpri": 1000}
JAX_BATCH_SIZES = 2**16, 2**18, 2**20, 2**22


def has_device():
    try:
        get_device()
    except EngineError as error:
        print(f"skipped: {error}")
        return False
    return True


def measure_lacli(document, trial_count, **options):
    """Return the best picoseconds per trial-step through the API, once compiled."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        (row,) = lacli.run(document, trials=trial_count, progress=False, **options).records()
        seconds.append(time.perf_counter() - start)
    return min(seconds) * 1e12 / trial_count / row.get("steps_to_converge", row["steps"])


def measure_jax(name, batch_size):
    python = os.environ.get("JAX_PYTHON", sys.executable)
    arguments = "jax", name, 4 * batch_size, JAX_STEP_COUNTS[name], batch_size
    output = run_process(python, BASELINES / "batched.py", *arguments).stdout
    return 1000 * float(output.splitlines()[-1].split()[1])


def compare_workloads():
    yield "workload", "GPU, ps", "JAX, ps", "one core, ps", "C, ps", "over JAX", "over one core"
    if not has_device():
        return
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    for name, (document, _, c_trial_count) in WORKLOADS.items():
        gpu = measure_lacli(document, GPU_TRIAL_COUNTS[name], engine="cuda")
        jax = min(measure_jax(name, size) for size in JAX_BATCH_SIZES)
        core = measure_lacli(document, document["trials"] // 4, engine="compiled", jobs=1)
        c = 1000 * measure_c_baseline("scalar", name, c_trial_count // 4, document["steps"])[0]
        times = (f"{each:,.0f}" for each in (gpu, jax, core, c))
        yield f"`{name}`", *times, f"{jax / gpu:.1f}x", f"{core / gpu:.0f}x"


def load_config(name, **keys):
    return yaml.safe_load((CHECKOUT / f"configs/{name}.yaml").read_text(encoding="utf-8")) | keys


def make_large_configs():
    comparison = load_config("sela_vs_bandits", steps=5000, trials=20_000)
    comparison["environments"].popitem()
    comparison["automata"] = {name: comparison["automata"][name] for name in ("SELA", "D-UCB")}
    network = load_config("cellular", steps=1000, trials=4096, snapshots=0)
    return {"a tuned comparison": comparison, "a cellular automaton": network}


def compare_processes():
    """Time whole processes with an empty cache, on the GPU and on every core of its host."""
    yield "job", "GPU, s", "CPU, s", "ratio"
    if not has_device():
        return
    for name, config in make_large_configs().items():
        (gpu, gpu_directory), (cpu, cpu_directory) = (
            measure_cold_run(config, "--engine", engine, repeat_count=1)
            for engine in ("cuda", "compiled")
        )
        summaries = {(each / "summary.csv").read_bytes() for each in (gpu_directory, cpu_directory)}
        assert len(summaries) == 1, f"{name}: the engines' summaries differ"
        seconds = gpu.elapsed_seconds, cpu.elapsed_seconds
        yield name, *(f"{each:.1f}" for each in seconds), f"{seconds[1] / seconds[0]:.1f}x"
