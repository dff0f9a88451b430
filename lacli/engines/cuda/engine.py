"""The CUDA engine. Importing this module loads neither LLVM nor the driver."""

from functools import lru_cache
from typing import override

from lacli.arrays import Arrays
from lacli.compiler.program import Program
from lacli.compiler.target import Parallelism, Target
from lacli.engines.base import BatchLimits, Engine, Workload
from lacli.engines.batch import Batch
from lacli.engines.tracker import ConvergenceTracker, ScoreLayout
from lacli.errors import EngineError
from lacli.lanes import REAL
lazy from lacli.compiler.llvm.gpu import GpuModule, render_gpu_module
lazy from lacli.engines.cuda.batch import CudaBatch, count_samples_per_launch
lazy from lacli.engines.cuda.device import get_device
lazy from lacli.engines.cuda.ptx import compile_ptx
lazy from lacli.engines.cuda.tracker import CudaTracker
lazy from lacli.engines.cuda.validation import validate_kernels

_MIN_LANE_COUNT, _MAX_LANE_COUNT = 2**17, 2**18
_MAX_CURVE_POINTS = 2**21
_MAX_STATE_BYTES = 2**30  # of a batch, which a checkpoint copies to the host
_ASSUMED_FREE_BYTES = 2**33
_MEMORY_FRACTION = 0.4  # of the free memory, for all batches together
_SATURATING_LANE_COUNT = 2**15  # with fewer threads, a step takes no less time


class CudaEngine(Engine):
    name = "cuda"
    samples_per_call = 512

    @override
    def select_target(self, workload: Workload) -> Target:
        return Target(Parallelism.THREADS, has_diagnostics=False)

    @override
    def estimate_step_seconds(self, program: Program, lane_count: int) -> float:
        return program.cost.element_count * max(lane_count, _SATURATING_LANE_COUNT) * 0.15e-12

    @override
    def get_batch_limits(self, workload: Workload, worker_count: int) -> BatchLimits:
        try:
            free_bytes = get_device().initial_free_bytes
        except EngineError:  # the client of a cluster needs no GPU; a worker reports its own error
            free_bytes = _ASSUMED_FREE_BYTES
        program = workload.program
        state_bytes = get_module(program, self.select_target(workload)).bytes_per_lane
        sample_bytes = count_samples_per_launch(program) * program.curve_count * REAL.itemsize
        budget = int(_MEMORY_FRACTION * free_bytes / worker_count)
        max_lane_count = min(
            _MAX_LANE_COUNT, _MAX_STATE_BYTES // state_bytes, budget // (state_bytes + sample_bytes)
        )
        return BatchLimits(_MIN_LANE_COUNT, max_lane_count, _MAX_CURVE_POINTS)

    @override
    def create_batch(
        self, program: Program, target: Target, inputs: Arrays, lane_count: int
    ) -> Batch:
        device, module = get_device(), get_module(program, target)
        if not target.has_diagnostics:  # code with diagnostics only replays a failure
            validate_kernels(device, program, module, inputs, lane_count)
        return CudaBatch(device, program, module, inputs, lane_count)

    @override
    def create_tracker(
        self, batch: Batch, layout: ScoreLayout, target: Target
    ) -> ConvergenceTracker:
        assert isinstance(batch, CudaBatch)
        return CudaTracker(batch, layout, target.width)

    def emit_ptx(self, workload: Workload) -> str:
        module = get_module(workload.program, self.select_target(workload))
        return compile_ptx(module.code).decode()


@lru_cache(maxsize=256)
def get_module(program: Program, target: Target) -> GpuModule:
    return render_gpu_module(program, target)
