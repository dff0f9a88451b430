"""Selects the engine for each job."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from lacli.engines.base import Engine, Workload
from lacli.engines.cpu.engine import CpuEngine
from lacli.engines.cuda.engine import CudaEngine
from lacli.engines.numpy_engine import NumpyEngine

EngineName = Literal["auto", "numpy", "compiled", "cuda"]

NUMPY_ENGINE, CPU_ENGINE, CUDA_ENGINE = NumpyEngine(), CpuEngine(), CudaEngine()
_ENGINES = frozendict({engine.name: engine for engine in (NUMPY_ENGINE, CPU_ENGINE, CUDA_ENGINE)})
_NUMPY_START_OPERATION_SECONDS = 5e-6  # including the creation of Parts, which is not traced
_LLVM_IMPORT_SECONDS = 0.06


def select_engines(
    name: EngineName, workloads: Sequence[Workload], repeat_count: int = 1
) -> list[Engine]:
    """Return an engine for each workload. `auto` takes the one with the lowest estimated time.

    The compile time is shared by workloads that have the same program, and by the `repeat_count`
    similar calls that are expected.
    """
    if name != "auto":
        return [_ENGINES[name]] * len(workloads)
    numpy_seconds: dict[str, float] = defaultdict(float)
    for each in workloads:
        step_seconds = NUMPY_ENGINE.estimate_step_seconds(each.program, each.trial_count)
        start_seconds = each.program.cost.start_operation_count * _NUMPY_START_OPERATION_SECONDS
        seconds = start_seconds + step_seconds * each.max_step_count
        numpy_seconds[each.program.digest] += repeat_count * seconds
    if sum(numpy_seconds.values()) < _LLVM_IMPORT_SECONDS:
        return [NUMPY_ENGINE] * len(workloads)

    def select_engine(workload: Workload) -> Engine:
        program = workload.program
        is_worth_compiling = numpy_seconds[program.digest] > CPU_ENGINE.estimate_compile_seconds(
            program
        )
        return (
            CPU_ENGINE if is_worth_compiling or CPU_ENGINE.is_compiled(workload) else NUMPY_ENGINE
        )

    return [*map(select_engine, workloads)]
