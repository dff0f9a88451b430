"""The interface that the NumPy, CPU and CUDA engines implement."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from lacli.arrays import Arrays
from lacli.compiler.program import Program
from lacli.compiler.target import Target
from lacli.engines.batch import Batch, CompactableBatch
from lacli.engines.tracker import CompactingTracker, ConvergenceTracker, ScoreLayout

MAX_HOST_STATE_BYTES = 2**25  # of the trials that run together in host memory


class Workload(NamedTuple):
    """What an engine needs to know about a job."""

    program: Program
    trial_count: int  # summed over the cells
    parallel_trial_count: int  # the trials that may share a batch
    max_step_count: int
    expected_step_count: int  # lower, if trials may stop early
    block_size: int  # trials in each reduction block
    records_curves: bool  # whether the kernel sums curves over each block
    uniform_inputs: frozenset[str]  # the inputs that are equal in all trials


class BatchLimits(NamedTuple):
    min_lane_count: int  # fewer are inefficient, however long the trials are
    max_lane_count: int
    max_curve_points: int = 3 * 2**16  # means that one batch may produce


class Engine(ABC):
    """An engine is stateless and picklable, so that a task can name it to any worker."""

    name: ClassVar[str]
    samples_per_call: ClassVar[int] = 256  # on a CPU, this keeps a block's sums in the cache

    @abstractmethod
    def select_target(self, workload: Workload) -> Target: ...

    @abstractmethod
    def estimate_step_seconds(self, program: Program, lane_count: int) -> float:
        """Estimate one step of a batch. It selects engines and batch sizes, never a result."""

    def estimate_compile_seconds(self, program: Program) -> float:
        return 0

    def get_batch_limits(self, workload: Workload, worker_count: int) -> BatchLimits:
        """Return the limits for each of `worker_count` batches that may run at once."""
        max_lane_count = MAX_HOST_STATE_BYTES // workload.program.bytes_per_trial
        return BatchLimits(1, min(2**15, max_lane_count))

    def releases_gil(self, lane_count: int) -> bool:
        """Return whether batches of this size run faster on several threads than on one."""
        return True

    @abstractmethod
    def create_batch(
        self, program: Program, target: Target, inputs: Arrays, lane_count: int
    ) -> Batch:
        """Start `lane_count` trials, which must be a multiple of `target.width`."""

    def create_tracker(
        self, batch: Batch, layout: ScoreLayout, target: Target
    ) -> ConvergenceTracker:
        """`batch` is new, and its trials have a stopping rule."""
        assert isinstance(batch, CompactableBatch)
        return CompactingTracker(batch, layout, target.width)
