"""The CUDA engine gives the CPU engine's bytes, on an emulated driver and on a real GPU."""

from pathlib import Path

import pytest
from helpers import (
    L_RI,
    MEANS,
    MIMO,
    invoke_command,
    load_environment,
    make_config,
    read_csv_bytes,
    write_file,
)
from typical_schemes import SCHEMES, make_automaton

import lacli
from lacli.engines.cpu.engine import CpuEngine
from lacli.engines.cuda import device
from lacli.engines.cuda.engine import CudaEngine
from lacli.engines.selection import CPU_ENGINE, CUDA_ENGINE
from lacli.errors import EngineError
from lacli.execution import workers

NOISY = {
    "reward": MEANS,
    "noise": {"variance": 0.01, "cut": 0.3},
    "switching": {"probability": 0.02},
}
SELA = {"scheme": "sela", "alpha": 0.002, "window": [2, 5], "resolution": 1, "s_max": 0.3}
GOORE = {"kind": "goore", "players": 20, "reward": [n / 20 for n in range(21)]}
GAME = {"kind": "game", "payoffs": [[[0.6, 0], [1, 0.2]], [[0.6, 1], [0, 0.2]]]}
CURVE = {"kind": "curve", "points": [[-4, 0], [1, 1], [3, 0]], "noise": {"variance": 0.01}}
CALA = {"scheme": "cala", "a": 0.01, "k": 0.1, "sigma_min": 0.1}
DOCUMENTS = {
    "blocks": make_config(
        load_environment("CA5"), MIMO | {"lambda": [0.1, 0.2]}, trials=4203, steps=70
    ),
    "tables": make_config(NOISY, SELA, trials=45, steps=700),
    "until": make_config(
        MEANS, {"scheme": "dp_ri", "resolution": [5, 40]}, trials=1001, steps=900, until=0.99
    ),
    "one trial": make_config(MEANS, L_RI, trials=1, steps=3000, paths=1),
    "long vectors": make_config(
        [n / 700 for n in range(700)], L_RI, trials=9, steps=20, measures=["p"]
    ),
    "team": make_config(GOORE, {"scheme": "tsetlin", "depth": 3}, trials=20, steps=50),
    "game": make_config(GAME, L_RI, trials=50, steps=100),
    "real actions": make_config(CURVE, CALA, trials=20, steps=100),
    "tuning": make_config(
        NOISY,
        {"scheme": "sl_rp", "a": {"tune": [0.01, 1]}, "b": 0.1},
        trials=20,
        steps=50,
        tuning={"trials": 16, "generations": 2},
    ),
}
FAULTY_RULE = """
from lacli.schemes import Scheme, register

@register("leaky")
class Leaky(Scheme):
    def update(self, action, reward):
        self.p = self.p + (self.step >= 40) * 0.1 * reward
"""


def read_csv_files(result):
    return {path.name: path.read_bytes() for path in Path(result.folder).glob("*.csv")}


def assert_same_as_cpu(document, **options):
    expected = read_csv_files(lacli.run(document, "cpu", engine="compiled"))
    assert read_csv_files(lacli.run(document, "gpu", engine="cuda", **options)) == expected


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_seed_gives_the_same_bytes_as_on_the_cpu(gpu, name):
    assert_same_as_cpu(DOCUMENTS[name])


@pytest.mark.parametrize("trial_count", [2, 7, 8, 128, 129, 263, 4096 + 1501])
def test_curves_under_until_are_summed_in_the_same_order_for_any_block_size(gpu, trial_count):
    document = make_config(MEANS, L_RI, trials=trial_count, steps=100, until=0.6)
    expected, actual = (lacli.run(document, engine=name) for name in ("numpy", "cuda"))
    for name, column in expected.curves.items():
        assert actual.curves[name].tobytes() == column.tobytes(), name


@pytest.mark.parametrize("action_count", [5, 30])
def test_every_scheme_gives_the_same_bytes_on_a_real_gpu(real_gpu, action_count):
    document = make_config([0.1 + 0.8 * n / action_count for n in range(action_count)], L_RI)
    automata = {name: make_automaton(name) for name in SCHEMES}
    assert_same_as_cpu(document | {"automata": automata, "trials": 40, "steps": 400})


def test_a_failed_check_is_reported_as_on_the_cpu(gpu):
    write_file("leaky.py", FAULTY_RULE)
    path = write_file("job.yaml", make_config(MEANS, {"scheme": "leaky"}, steps=60))
    messages = []
    for engine in "compiled", "cuda":
        with pytest.raises(lacli.LacliError, match="at step 41") as caught:
            lacli.run(path, engine=engine, plugins=["leaky.py"])
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


@pytest.mark.parametrize("name", ["tables", "until"])
def test_a_span_can_move_between_the_cpu_and_the_gpu_at_every_checkpoint(gpu, name, monkeypatch):
    expected = read_csv_bytes(lacli.run(DOCUMENTS[name], "cpu", engine="compiled").folder)
    engines, run_span = [], workers.run_span

    def run_on_next_engine(job, span, _engine, report_progress, checkpoint, _timeout_seconds):
        engines.append((CPU_ENGINE, CUDA_ENGINE)[len(engines) % 2])
        return run_span(job, span, engines[-1], report_progress, checkpoint, 0)

    monkeypatch.setattr(workers, "run_span", run_on_next_engine)
    for engine_class in CpuEngine, CudaEngine:
        monkeypatch.setattr(engine_class, "samples_per_call", 100)
    assert (
        read_csv_bytes(lacli.run(DOCUMENTS[name], "both", engine="cuda", jobs=1).folder) == expected
    )
    assert len(engines) > 4


def test_batches_fit_the_free_memory(emulated_gpu):
    emulated_gpu.capacity_bytes = 2**23
    assert_same_as_cpu(make_config(MEANS, L_RI, trials=40_000, steps=10), jobs=1)
    assert 2**20 < emulated_gpu.peak_bytes <= emulated_gpu.capacity_bytes / 2


def test_a_kernel_that_differs_from_the_cpu_stops_the_run(emulated_gpu):
    load_kernels = emulated_gpu.load_kernels
    emulated_gpu.load_kernels = lambda code, names: load_kernels(
        code.replace("fsub", "fadd"), names
    )
    with pytest.raises(EngineError, match="and the CPU disagree"):
        lacli.run(make_config(MEANS, L_RI), "results", engine="cuda")
    assert not list(Path("results").rglob("*.csv"))


def test_a_failed_launch_loses_no_finished_work(emulated_gpu, count_units_run):
    document = make_config(MEANS, L_RI, trials=8 * 4096, steps=10)
    emulated_gpu.capacity_bytes = 2**22  # one block for each batch
    launch, starts = emulated_gpu.launch, []

    def fail_from_sixth_batch(stream, kernel, thread_count, words):
        starts.append(thread_count == 4096)
        if sum(starts) > 10:
            raise EngineError("the GPU reported an error")
        launch(stream, kernel, thread_count, words)

    emulated_gpu.launch = fail_from_sixth_batch
    with pytest.raises(EngineError):
        lacli.run(document, "results", engine="cuda", jobs=1)
    count_units_run()
    resumed = lacli.run(document, "results", engine="compiled")
    assert count_units_run() <= 4
    assert read_csv_bytes(resumed.folder) == read_csv_bytes(lacli.run(document, "cpu").folder)


def test_a_missing_driver_gives_a_clear_error(monkeypatch):
    def fail_to_load(*_):
        raise RuntimeError("libcuda.so.1 was not found")

    monkeypatch.setattr("cuda.bindings.driver.cuInit", fail_to_load)
    device.open_device.cache_clear()
    with pytest.raises(EngineError, match="needs an NVIDIA GPU and its driver"):
        lacli.run(make_config(MEANS, L_RI), engine="cuda")


def test_ptx_is_emitted_without_a_gpu_and_has_no_fused_arithmetic():
    write_file(
        "job.yaml", DOCUMENTS["tables"] | {"automata": {"../a": SELA, "b": {"scheme": "thompson"}}}
    )
    invoke_command("check", "job.yaml", "--emit-ptx", "ptx")
    texts = [path.read_text() for path in Path("ptx").glob("*.ptx")]
    assert len(texts) == 2
    for text in texts:
        assert ".entry advance" in text
        assert "mul.rn.f64" in text
        assert not any(
            unsafe in text for unsafe in ("fma.", "mul.f64", "mul.f32", ".approx", ".ftz")
        )
