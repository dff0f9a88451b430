"""Replaces a gather or a scatter that has few possible indices with whole-vector operations.

A gather becomes a chain of selections among the possible elements, and a scatter a masked store to
each of them. A gather or a scatter costs about three instructions for each lane.
"""

from collections.abc import Callable
from typing import NamedTuple

from lacli.compiler.builder import Builder
from lacli.compiler.ir import REGIONS, Block, Node, Op, Storage
from lacli.compiler.target import Processor

# The limits on the total size of the possible elements, in one trial.
_MAX_BYTES_WITH_FAST_GATHER, _MAX_BYTES_WITH_SLOW_GATHER = 48, 80


class _AffineIndex(NamedTuple):
    """An index that equals `selector * scale + offset`."""

    selector: Node
    scale: int = 1
    offset: int = 0

    @property
    def selector_values(self) -> range:
        assert self.selector.bounds
        low, high = map(int, self.selector.bounds)
        return range(low, high + 1)

    def evaluate(self, selector_value: int) -> int:
        return selector_value * self.scale + self.offset


def expand_short_accesses(
    program: Block, find_varying_values: Callable[[], set[Node | Storage]], processor: Processor
) -> None:
    is_fast = processor.has_fast_gather
    max_bytes = _MAX_BYTES_WITH_FAST_GATHER if is_fast else _MAX_BYTES_WITH_SLOW_GATHER
    accesses = (node for node in program.walk() if node.op in (Op.LOAD, Op.STORE))
    indices = {node: _split_affine(node.inputs[0]) for node in accesses}
    indices = {node: i for node, i in indices.items() if _is_short(node.storage, i, max_bytes)}
    if indices:
        varying = find_varying_values()
        indices = {node: index for node, index in indices.items() if index.selector in varying}
        _expand_block(Builder(), program, indices)


def _split_affine(index: Node) -> _AffineIndex:
    """Accesses to the fields of one record have the same selector, and share its comparisons."""
    if index.op not in (Op.ADD, Op.MULTIPLY) or index.inputs[1].op is not Op.CONSTANT:
        return _AffineIndex(index)
    (selector, scale, offset), constant = _split_affine(index.inputs[0]), index.inputs[1].integer
    if index.op is Op.ADD:
        return _AffineIndex(selector, scale, offset + constant)
    return _AffineIndex(selector, scale * constant, offset * constant)


def _is_short(storage: Storage, index: _AffineIndex, max_bytes: int) -> bool:
    """Return whether `index` has few possible values, all of which are within `storage`."""
    values, max_count = index.selector_values, max_bytes // max(storage.dtype.itemsize, 4)
    if index.selector.is_uniform or not 1 < len(values) <= max_count:
        return False
    return all(index.evaluate(value) in range(storage.length) for value in values)


def _expand_block(builder: Builder, block: Block, indices: dict[Node, _AffineIndex]) -> None:
    nodes, block.nodes = block.nodes, []
    was_open, block.is_open = block.is_open, True
    for node in nodes:
        builder.block = block
        if node.op in REGIONS:
            _expand_block(builder, node.body, indices)
        elif node in indices and node.op is Op.STORE:
            _, value, store_mask = node.inputs
            for index, mask in _list_choices(builder, indices[node]):
                mask = builder.apply(Op.BITWISE_AND, mask, store_mask)
                builder.store(node.storage, index, value, mask)
            continue
        elif node in indices:
            _expand_load(builder, node, _list_choices(builder, indices[node]))
        block.nodes.append(node)
    block.is_open = was_open


def _list_choices(builder: Builder, index: _AffineIndex) -> list[tuple[Node, Node]]:
    """Return each possible value of `index`, with the mask of the lanes that have it."""
    return [
        (
            builder.integer(index.evaluate(value)),
            builder.apply(Op.EQUAL, index.selector, builder.integer(value)),
        )
        for value in index.selector_values
    ]


def _expand_load(builder: Builder, load: Node, choices: list[tuple[Node, Node]]) -> None:
    """Turn `load` into the last selection, so that its users need no change."""
    result, *elements = (
        builder.emit_statement(Op.LOAD, load.dtype, 0, index, attribute=load.storage)
        for index, _ in choices
    )
    for (_, mask), element in zip(choices[1:-1], elements[:-1], strict=True):
        result = builder.apply(Op.WHERE, mask, element, result)
    load.op, load.attribute = Op.WHERE, None
    load.inputs = choices[-1][1], elements[-1], result
