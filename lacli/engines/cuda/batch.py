"""A batch whose state stays in GPU memory."""

import math
from collections.abc import Iterable, Iterator
from typing import override

import numpy as np

from lacli.arrays import Array, Arrays
from lacli.compiler.llvm.gpu import DeviceArray, GpuModule
from lacli.compiler.llvm.gpu_kernels import render_support_module
from lacli.compiler.program import Program
from lacli.compiler.target import SLOT_COUNT
from lacli.engines.batch import Batch, PartialSums
from lacli.engines.cuda.device import Device
from lacli.lanes.backend import INT, REAL

SAMPLES_PER_LAUNCH = 64  # at most; the engine sizes its batches for this many
_MAX_SAMPLE_BYTES_PER_LANE = 2048
_STRIDE_MULTIPLE = 32  # lanes; it aligns every row to a 32-byte memory sector


def count_samples_per_launch(program: Program) -> int:
    bytes_per_sample = REAL.itemsize * max(program.curve_count, 1)
    return max(1, min(SAMPLES_PER_LAUNCH, _MAX_SAMPLE_BYTES_PER_LANE // bytes_per_sample))


class CudaBatch(Batch):
    def __init__(
        self, device: Device, program: Program, module: GpuModule, inputs: Arrays, lane_count: int
    ) -> None:
        super().__init__(program, lane_count)
        self._device, self._module = device, module
        self._workspace = workspace = device.acquire_workspace()
        self._stride = lane_count + -lane_count % _STRIDE_MULTIPLE
        self._arrays = {name: module.arrays[f".{name}"] for name in program.variable_types}
        self._arrays |= {name: module.arrays[name] for name in program.table_types}
        state_bytes = module.bytes_per_lane * self._stride
        self._arguments = dict.fromkeys(["stride", "output_stride"], self._stride)
        self._arguments |= {"thread_count": lane_count, "has_lanes": False, "lanes": 0}
        self._arguments["state"] = workspace.reserve("state", state_bytes)
        workspace.fill_zeros(self._arguments["state"], state_bytes)
        for index, (name, values) in enumerate((inputs | program.builtin_matrices).items()):
            if values.ndim == 1:
                workspace.upload(
                    self._get_address(module.arrays[name]), np.ascontiguousarray(values)
                )
            else:
                self._arguments[name] = self._upload_to_buffer(f"matrix {index}", values)
                self._arguments[f"rows of {name}"] = len(values)
        workspace.launch(module, "start", self._arguments)

    @override
    def close(self) -> None:
        self._device.release_workspace(self._workspace)

    def _get_address(self, array: DeviceArray) -> int:
        return self._arguments["state"] + array.offset * self._stride

    def _upload_to_buffer(self, name: str, values: Array) -> int:
        address = self._workspace.reserve(name, values.nbytes)
        self._workspace.upload(address, np.ascontiguousarray(values))
        return address

    # Stepping

    def select_lanes(self, lanes: Array) -> None:
        """From now on, advance only `lanes`."""
        address = self._upload_to_buffer("lanes", lanes.astype(INT))
        self._arguments |= {"thread_count": len(lanes), "has_lanes": True, "lanes": address}

    def _launch_advance(
        self, step_count: int, with_outputs: bool, sample_steps: int, samples: int = 0
    ) -> None:
        """`sample_steps` and `samples` are device addresses."""
        arguments = self._arguments | {
            "step_count": step_count,
            "with_outputs": with_outputs,
            "sample_steps": sample_steps,
            "samples": samples,
        }
        self._workspace.launch(self._module, "advance", arguments)

    @override
    def advance(self, step_count: int, with_outputs: bool = True) -> None:
        no_samples = self._upload_to_buffer("sample steps", np.array([-1], INT))
        self._launch_advance(step_count, with_outputs, no_samples)
        self._workspace.synchronize()

    @override
    def record(
        self, step_count: int, with_outputs: bool, sample_steps: Array, block_size: int
    ) -> PartialSums:
        workspace = self._workspace
        shape = self.lane_count // block_size, len(sample_steps), self._program.curve_count
        origins_bytes = math.prod(shape) * REAL.itemsize
        origins = workspace.reserve("origins and sums", 3 * origins_bytes)
        slots = workspace.reserve("slots", 2 * SLOT_COUNT * origins_bytes)
        for samples, first, count in self._launch_sampling(step_count, with_outputs, sample_steps):
            first_byte = first * shape[2] * REAL.itemsize
            arguments = {
                "thread_count": shape[0] * count * shape[2] * SLOT_COUNT,
                "samples": samples,
                "stride": self._stride,
                "block_size": block_size,
                "block_count": shape[0],
                "row_count": shape[1] * shape[2],
                "origins": origins + first_byte,
                "slots": slots + first_byte * 2 * SLOT_COUNT,
            }
            workspace.launch(render_support_module(), "sum_samples", arguments)
        arguments = {
            "thread_count": 2 * math.prod(shape),
            "slots": slots,
            "sums": origins + origins_bytes,
        }
        workspace.launch(render_support_module(), "combine_slots", arguments)
        output = self._download_reals(origins, 3 * origins_bytes)
        host_origins, sums = np.split(output, [math.prod(shape)])
        return PartialSums(host_origins.reshape(shape), sums.reshape(*shape, 2))

    def _launch_sampling(
        self, step_count: int, with_outputs: bool, sample_steps: Array
    ) -> Iterator[tuple[int, int, int]]:
        """Split the steps among launches whose samples fit one buffer.

        After each, yield the buffer's address, the index of its first sample, and their number.
        """
        per_launch = count_samples_per_launch(self._program)
        groups = np.split(sample_steps, range(per_launch, len(sample_steps), per_launch))
        starts = [0, *(int(group[0]) for group in groups[1:]), step_count]
        # A row for each launch, with steps relative to its start, and -1 after the last.
        relative_steps = np.full((len(groups), per_launch + 1), -1, INT)
        for index, group in enumerate(groups):
            relative_steps[index, : len(group)] = group - starts[index]
        steps_address = self._upload_to_buffer("sample steps", relative_steps)
        row_count = len(groups[0]) * self._program.curve_count
        samples = self._workspace.reserve("samples", row_count * self._stride * REAL.itemsize)
        for index, group in enumerate(groups):
            self._launch_advance(
                starts[index + 1] - starts[index],
                with_outputs and index == len(groups) - 1,
                steps_address + index * relative_steps.strides[0],
                samples,
            )
            yield samples, index * per_launch, len(group)

    def sum_segments(
        self, names: Iterable[str], block_count: int, block_size: int, bounds: Array
    ) -> tuple[Array, Array]:
        """Sum the rows of real variables between consecutive `bounds` of each block.

        Return the origins by block and row, and the sums by segment, block, row and exponent.
        """
        arrays = [self._arrays[name] for name in names]
        offsets = [row for each in arrays for row in range(each.offset, each.end, REAL.itemsize)]
        shape = len(bounds) - 1, block_count, len(offsets)
        origin_count = block_count * len(offsets)
        byte_count = (origin_count + 2 * math.prod(shape)) * REAL.itemsize
        origins = self._workspace.reserve("origins and sums", byte_count)
        indices = self._upload_to_buffer("segments", np.concatenate([bounds, offsets]).astype(INT))
        arguments = self._arguments | {
            "thread_count": math.prod(shape),
            "block_size": block_size,
            "block_count": block_count,
            "row_count": len(offsets),
            "bounds": indices,
            "row_offsets": indices + len(bounds) * INT.itemsize,
            "origins": origins,
            "sums": origins + origin_count * REAL.itemsize,
        }
        self._workspace.launch(render_support_module(), "sum_segments", arguments)
        output = self._download_reals(origins, byte_count)
        return output[:origin_count].reshape(shape[1:]), output[origin_count:].reshape(*shape, 2)

    def _download_reals(self, address: int, byte_count: int) -> Array:
        output = self._workspace.reserve_pinned("origins and sums", byte_count).view(REAL)
        if output.size:
            self._workspace.download(address, output)
        self._workspace.synchronize()
        return output

    # State

    def _count_bytes(self, array: DeviceArray) -> int:
        return (array.end - array.offset) * self._stride

    def _download(self, arrays: dict[str, DeviceArray], memory: Array) -> Arrays:
        views, start = {}, 0
        for name, array in arrays.items():
            rows = memory[start : (start := start + self._count_bytes(array))].view(array.dtype)
            rows = rows.reshape(array.length, -1) if array.length else rows[: self.lane_count]
            self._workspace.download(self._get_address(array), rows)
            views[name] = rows[..., : self.lane_count]
        self._workspace.synchronize()
        return views

    @override
    def read_variables(self, names: Iterable[str]) -> Arrays:
        arrays = {name: self._arrays[name] for name in names}
        byte_count = sum(map(self._count_bytes, arrays.values()))
        return self._download(arrays, self._workspace.reserve_pinned("variables", byte_count))

    @override
    def take_snapshot(self) -> Arrays:
        byte_count = sum(map(self._count_bytes, self._arrays.values()))
        return self._download(self._arrays, np.empty(byte_count, np.uint8))

    @override
    def restore_snapshot(self, snapshot: Arrays) -> None:
        for name, array in self._arrays.items():
            rows = np.zeros((max(array.length, 1), self._stride), array.dtype)
            rows[:, : self.lane_count] = snapshot[name]
            self._workspace.upload(self._get_address(array), rows)
