"""Emits loads and stores whose index differs from lane to lane."""

from lacli.compiler.llvm.function import Function, LlvmType, LlvmValue, make_literal, make_word
from lacli.compiler.target import Target
from lacli.lanes.backend import BOOL, INT, WORD, DType

_ALIGNMENT = "i32", "1"
_CACHE_LINE_BYTES = 64
_MAX_PERMUTE_COUNT = 4  # for one lookup; above this, a gather is faster


class SimdMemory:
    """Per-trial memory is interleaved: element i of lane n has the index i * width + n."""

    def __init__(self, f: Function, target: Target) -> None:
        self._f = f
        self._processor = target.processor
        self._width = target.width

    def scatter(self, base: str, index: LlvmValue, value: LlvmValue, mask: LlvmValue) -> None:
        f, dtype = self._f, value.type.dtype
        if self._processor.has_masks and dtype is not BOOL:
            pointers = self._get_pointer_vector(base, dtype, index, is_interleaved=True)
            intrinsic = f"masked.scatter.{value.type.suffix}.v{self._width}p0"
            f.call(None, intrinsic, value, pointers, _ALIGNMENT, mask)
            return
        if mask != make_literal(True, mask.type):
            value = f.select(mask, value, self.gather(base, dtype, index, is_interleaved=True))
        for lane, address in enumerate(self._get_addresses(base, dtype, index, True)):
            f.store(address, f.extract_lane(value, lane))

    def gather(
        self, base: str, dtype: DType, index: LlvmValue, is_interleaved: bool = False
    ) -> LlvmValue:
        """Load from per-trial memory if `is_interleaved`, and otherwise from shared memory."""
        f, type_ = self._f, LlvmType(dtype, self._width)
        result = LlvmValue(type_, "poison")
        if self._processor.has_fast_gather and dtype is not BOOL:
            pointers = self._get_pointer_vector(base, dtype, index, is_interleaved)
            intrinsic = f"masked.gather.{type_.suffix}.v{self._width}p0"
            all_lanes = make_literal(1, type_.with_dtype(BOOL))
            return f.call(type_, intrinsic, pointers, _ALIGNMENT, all_lanes, result)
        for lane, address in enumerate(self._get_addresses(base, dtype, index, is_interleaved)):
            element = f.load(address, LlvmType(dtype))
            result = f.emit_value(type_, f"insertelement {result}, {element}, i32 {lane}")
        return result

    def store_masked(self, address: str, value: LlvmValue, mask: LlvmValue) -> None:
        intrinsic = f"masked.store.{value.type.suffix}.p0"
        self._f.call(None, intrinsic, value, ("ptr", address), _ALIGNMENT, mask)

    def load_packed(self, base: str, index: LlvmValue) -> LlvmValue:
        """Load from a boolean vector that has an INT for each element, with a bit for each lane."""
        f, width, type_ = self._f, self._width, LlvmType(BOOL, self._width)
        if not index.type.width:
            bits = f.emit_named(f"load i{width}, ptr {f.offset(base, INT, index)}")
            return f.emit_value(type_, f"bitcast i{width} {bits} to {type_}")
        shifted = f.binary("lshr", self.gather(base, INT, index), self._make_lane_indices())
        return f.cast("trunc", shifted, type_)

    def store_packed(self, base: str, index: LlvmValue, mask: LlvmValue) -> None:
        f, width = self._f, self._width
        bits = f.emit_named(f"bitcast {mask} to i{width}")
        f.emit(f"store i{width} {bits}, ptr {f.offset(base, INT, index)}")

    def prefetch_next_lanes(self, address: str, dtype: DType) -> None:
        """A model has more state arrays than the hardware prefetcher can track."""
        f, hints = self._f, [("i32", hint) for hint in "021"]  # read, second-level cache, data
        for lane in range(self._width, 2 * self._width, _CACHE_LINE_BYTES // dtype.itemsize):
            f.call(None, "prefetch.p0", ("ptr", f.offset(address, dtype, make_word(lane))), *hints)

    def look_up(self, row: str, dtype: DType, length: int, index: LlvmValue) -> LlvmValue:
        """Load each lane's element of a shared `row`. A short row is permuted in registers."""
        f, is_512 = self._f, self._processor.register_bits == 512 and self._width >= 16
        lane_count = 64 // dtype.itemsize if is_512 else 8  # of one permute instruction
        span = lane_count * (2 if is_512 and length > lane_count else 1)  # elements that it reads
        permute_count = -(-length // span) * (1 if is_512 else dtype.itemsize // 4)
        if not self._processor.has_permute or dtype is BOOL or permute_count > _MAX_PERMUTE_COUNT:
            return self.gather(row, dtype, index)
        permute = self._permute_512 if is_512 else self._permute_256
        result = None
        for start in range(0, length, span):
            address, count = f.offset(row, dtype, make_word(start)), min(span, length - start)
            pieces = [
                permute(address, dtype, count, f.shuffle(index, range(lane, lane + lane_count)))
                for lane in range(0, self._width, lane_count)
            ]
            while len(pieces) > 1:
                pairs = zip(pieces[::2], pieces[1::2], strict=True)
                pieces = [f.shuffle(a, range(2 * a.type.width), b) for a, b in pairs]
            elements = f.cast("bitcast", pieces[0], LlvmType(dtype, self._width))
            is_in_span = f.binary("icmp sge", index, make_literal(start, index.type))
            result = f.select(is_in_span, elements, result) if result else elements
        assert result
        return result

    def _load_prefix(self, address: str, type_: LlvmType, count: int) -> LlvmValue:
        """Load a vector without reading memory beyond its first `count` elements."""
        if count >= type_.width:
            return self._f.load(address, type_, is_invariant=True)
        flags = ", ".join(f"i1 {int(lane < count)}" for lane in range(type_.width))
        mask, intrinsic = (type_.with_dtype(BOOL), f"<{flags}>"), f"masked.load.{type_.suffix}.p0"
        zeros = make_literal(0, type_)
        return self._f.call(type_, intrinsic, ("ptr", address), _ALIGNMENT, mask, zeros)

    def _permute_512(self, address: str, dtype: DType, count: int, indices: LlvmValue) -> LlvmValue:
        f, lane_count = self._f, indices.type.width
        if dtype.itemsize == 8:
            indices = f.cast("zext", indices, LlvmType(WORD, lane_count))
        type_ = indices.type
        low = self._load_prefix(address, type_, count)
        if count <= lane_count:
            intrinsic = f"x86.avx512.permvar.{'si' if lane_count == 16 else 'di'}.512"
            return f.call(type_, intrinsic, low, indices)
        high_address = f.offset(address, dtype, make_word(lane_count))
        high = self._load_prefix(high_address, type_, count - lane_count)
        intrinsic = f"x86.avx512.vpermi2var.{'d' if lane_count == 16 else 'q'}.512"
        return f.call(type_, intrinsic, low, indices, high)

    def _permute_256(self, address: str, dtype: DType, count: int, indices: LlvmValue) -> LlvmValue:
        """AVX2 permutes 32-bit elements, so the halves of 64-bit ones are permuted separately."""
        f, part_count = self._f, dtype.itemsize // 4
        row = self._load_prefix(address, LlvmType(INT, 8 * part_count), count * part_count)
        parts = [f.shuffle(row, range(n, 8 * part_count, part_count)) for n in range(part_count)]
        parts = [f.call(indices.type, "x86.avx2.permd", part, indices) for part in parts]
        order = [lane + part * 8 for lane in range(8) for part in range(part_count)]
        return f.shuffle(parts[0], order, parts[-1])

    def _get_addresses(
        self, base: str, dtype: DType, index: LlvmValue, is_interleaved: bool
    ) -> list[str]:
        f, addresses = self._f, []
        # With AVX2, lookups saturate the vector units, and loads have units of their own.
        spills_index = not (is_interleaved or self._processor.has_masks)
        for lane, scalar in enumerate(self._split_lanes(index, spills_index)):
            element = f.extend_to_word(scalar)
            address = f.offset(base, dtype, element, self._width if is_interleaved else 1)
            # The lane's offset is added last, so that it folds into the addressing mode.
            addresses.append(
                f.offset(address, dtype, make_word(lane)) if is_interleaved else address
            )
        return addresses

    def _make_lane_indices(self) -> LlvmValue:
        indices = ", ".join(f"i32 {lane}" for lane in range(self._width))
        return LlvmValue(LlvmType(INT, self._width), f"<{indices}>")

    def _split_lanes(self, vector: LlvmValue, through_memory: bool) -> list[LlvmValue]:
        f, type_, lanes = self._f, LlvmType(vector.type.dtype), range(vector.type.width)
        if not through_memory:
            return [f.extract_lane(vector, lane) for lane in lanes]
        buffer = f.alloca(vector.type)  # `volatile` keeps LLVM from promoting it to a register
        f.emit(f"store volatile {vector}, ptr {buffer}")
        addresses = [f.offset(buffer, type_.dtype, make_word(lane)) for lane in lanes]
        return [f.emit_value(type_, f"load volatile {type_}, ptr {each}") for each in addresses]

    def _get_pointer_vector(
        self, base: str, dtype: DType, index: LlvmValue, is_interleaved: bool
    ) -> tuple[str, str]:
        f, width = self._f, self._width
        if is_interleaved:
            lanes = self._make_lane_indices()
            index = f.binary("add", f.binary("mul", index, make_literal(width, index.type)), lanes)
        pointers = f.emit_named(f"getelementptr i{8 * dtype.itemsize}, ptr {base}, {index}")
        return f"<{width} x ptr>", pointers
