"""Compares a kernel with the CPU engine the first time that it is used on a device."""

import threading
from contextlib import closing

import numpy as np

from lacli.arrays import Arrays
from lacli.compiler.llvm.gpu import GpuModule
from lacli.compiler.model import FAILED_CHECK
from lacli.compiler.program import Program
from lacli.engines.batch import Batch
from lacli.engines.cache import get_cache_path, read_or_compile
from lacli.engines.cpu.engine import CpuEngine, select_host_target
from lacli.engines.cuda.batch import CudaBatch
from lacli.engines.cuda.device import Device
from lacli.engines.cuda.tracker import CudaTracker
from lacli.engines.tracker import ConvergenceTracker, ScoreLayout
from lacli.errors import EngineError
from lacli.lanes import REAL

_LANE_COUNT, _BLOCK_SIZE = 160, 80
_MAX_STEP_COUNT, _MAX_SECONDS = 300, 0.02
_lock = threading.Lock()


def validate_kernels(
    device: Device, program: Program, module: GpuModule, inputs: Arrays, lane_count: int
) -> None:
    """Raise EngineError if a small batch differs in any byte. The disk cache records a pass."""

    def compare_engines() -> bytes:
        lanes = np.linspace(0, lane_count - 1, _LANE_COUNT).astype(int)
        sample = {name: each[lanes] if each.ndim == 1 else each for name, each in inputs.items()}
        cpu = CpuEngine()
        step_count = int(_MAX_SECONDS / cpu.estimate_step_seconds(program, _LANE_COUNT))
        step_count = max(2, min(step_count, _MAX_STEP_COUNT))
        target = select_host_target(_LANE_COUNT)
        reals = [name for name, (dtype, _) in program.variable_types.items() if dtype is REAL]
        layout = ScoreLayout(reals[-1:], reals[-1:], 1, _LANE_COUNT, _LANE_COUNT - 3)
        with closing(cpu.create_batch(program, target, sample, _LANE_COUNT)) as batch:
            expected = _run(batch, cpu.create_tracker(batch, layout, target), step_count)
        with closing(CudaBatch(device, program, module, sample, _LANE_COUNT)) as batch:
            actual = _run(batch, CudaTracker(batch, layout, target.width), step_count)
        names = list(expected)
        if FAILED_CHECK in expected and expected[FAILED_CHECK].any():
            names = [FAILED_CHECK]  # the state is then undefined, and the run reports the failure
        for name in names:
            if actual[name].tobytes() != expected[name].tobytes():
                raise EngineError(
                    f"{device.driver.name} and the CPU disagree on {name!r} after {step_count} "
                    "steps, so the GPU was not used; run with engine=compiled"
                )
        return b"passed"

    with _lock:
        if module.code not in device.validated_code:
            path = get_cache_path(__file__, device.driver.identifier, module.code)
            read_or_compile(path, compare_engines)
            device.validated_code.add(module.code)


def _run(batch: Batch, tracker: ConvergenceTracker, step_count: int) -> Arrays:
    arrays: Arrays = {}
    sums = batch.record(step_count, True, np.arange(0, step_count, 3), _BLOCK_SIZE)
    arrays["curve origins"], arrays["curve sums"] = map(np.copy, sums)
    with np.errstate(all="ignore"):
        arrays["score origins"], arrays["score sums"] = map(np.copy, tracker.sum_curves())
    # Processors give NaN different signs and payloads, which no result depends on.
    return {
        name: np.where(np.isnan(each), np.nan, each) if each.dtype.kind == "f" else each
        for name, each in (arrays | batch.take_snapshot()).items()
    }
