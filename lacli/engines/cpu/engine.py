"""The CPU engine. Importing this module does not load LLVM."""

from functools import lru_cache
from typing import override

from lacli.arrays import Arrays
from lacli.compiler.model import CHECK_VARIABLES
from lacli.compiler.program import Program
from lacli.compiler.target import SLOT_COUNT, Parallelism, Target
from lacli.engines.base import Engine, Workload
from lacli.engines.batch import HostBatch
from lacli.lanes.backend import MAX_UNROLLED_LENGTH, REAL
lazy from lacli.compiler.llvm.cpu import CpuModule, render_cpu_module
lazy from lacli.engines.cpu import jit
lazy from lacli.engines.cpu.batch import CpuBatch

# A job that exceeds both gets specialised code, which takes longer to compile.
_LARGE_TRIAL_COUNT, _LARGE_SECONDS = 512, 0.05
_SLOW_COMPILE_SECONDS = 0.25
_MAX_UNOPTIMIZED_CODE_SIZE = 30_000  # its stack frame takes about 20 bytes for each node
# The limits for doubling the vector width, for each trial.
_MAX_LATENCY_BOUND_ELEMENTS_PER_UNIT = 45
_MAX_REGISTER_BYTES, _MAX_CACHE_BYTES = 320, 1600
_CHECK_REGISTER_BYTES = 30


class CpuEngine(Engine):
    name = "compiled"

    @override
    def select_target(self, workload: Workload) -> Target:
        target = select_host_target(workload.parallel_trial_count)
        if target.parallelism is Parallelism.ELEMENTS:
            return target
        step_seconds = self.estimate_step_seconds(workload.program, workload.trial_count)
        run_seconds = step_seconds * workload.expected_step_count
        if self.estimate_compile_seconds(workload.program) > max(
            run_seconds, _SLOW_COMPILE_SECONDS
        ):
            # The narrower vectors leave half as many registers to allocate.
            is_optimized = workload.program.cost.code_size > _MAX_UNOPTIMIZED_CODE_SIZE
            return target._replace(width=SLOT_COUNT, is_optimized=is_optimized)
        if workload.trial_count < _LARGE_TRIAL_COUNT or run_seconds <= _LARGE_SECONDS:
            return target
        return widen_target(target, workload.program)._replace(
            # Padding a large block to whole vectors makes summing its curves cheaper.
            is_aligned=workload.records_curves and workload.block_size >= 256,
            uniform_inputs=workload.uniform_inputs,
            keeps_unused_tables=False,
        )

    @override
    def estimate_step_seconds(self, program: Program, lane_count: int) -> float:
        return program.cost.element_count * max(lane_count, SLOT_COUNT) * 0.02e-9

    @override
    def estimate_compile_seconds(self, program: Program) -> float:
        return 0.03 + 45e-6 * program.cost.code_size

    def is_compiled(self, workload: Workload) -> bool:
        return jit.is_compiled(get_module(workload.program, self.select_target(workload)).code)

    @override
    def create_batch(
        self, program: Program, target: Target, inputs: Arrays, lane_count: int
    ) -> HostBatch:
        return CpuBatch(program, get_module(program, target), target.width, inputs, lane_count)


@lru_cache(maxsize=256)
def get_module(program: Program, target: Target) -> CpuModule:
    return render_cpu_module(program, target)


def select_host_target(parallel_trial_count: int) -> Target:
    if parallel_trial_count == 1:
        return Target(Parallelism.ELEMENTS, width=1, has_diagnostics=False)
    processor = jit.detect_processor()
    width = processor.register_bits // 32 if parallel_trial_count > SLOT_COUNT else SLOT_COUNT
    return Target(Parallelism.TRIALS, width, processor, has_diagnostics=False)


def widen_target(target: Target, program: Program) -> Target:
    """Double the width if the step is bound by latency.

    That is slower if the state no longer fits, or if one trial can make the others take a branch.
    """
    register_bytes = _CHECK_REGISTER_BYTES * program.spec.checks_enabled + sum(
        dtype.itemsize * max(length, 1)
        for name, (dtype, length) in program.variable_types.items()
        if name not in CHECK_VARIABLES and length <= MAX_UNROLLED_LENGTH
    )
    unit_count, cost = target.processor.vector_unit_count, program.cost
    # Two units are kept busy by any long step, except in a sequential loop over a long vector.
    may_stall = unit_count > 2 or any(
        length > MAX_UNROLLED_LENGTH and dtype is REAL
        for dtype, length in program.variable_types.values()
    )
    is_latency_bound = cost.element_count <= _MAX_LATENCY_BOUND_ELEMENTS_PER_UNIT * unit_count or (
        may_stall and register_bytes <= _MAX_REGISTER_BYTES and not cost.has_conditional_draws
    )
    if is_latency_bound and program.bytes_per_trial <= _MAX_CACHE_BYTES:
        return target._replace(width=2 * target.width)
    return target
