"""Copy coalescing: a long vector that is built and then copied is built in its destination."""

from collections import Counter

from lacli.compiler.ir import READS, REGIONS, WRITES, AddressSpace, Block, Node, Op, Storage
from lacli.compiler.passes.fuse import find_dependencies

_ACCESSES = READS | WRITES


def coalesce_copies(program: Block) -> Block:
    """Each such copy becomes a self-assignment, which `allocate_vectors` removes."""
    access_counts = Counter(node.storage for node in program.walk() if node.op in _ACCESSES)
    for block in program.walk_blocks():
        for index, node in enumerate(block.nodes):
            if _is_scratch_copy(node):
                source, destination = node.inputs[0].storage, node.storage
                accesses = _find_accesses(block.nodes[:index], source, destination)
                if len(accesses) == access_counts[source]:
                    access_counts[destination] += len(accesses)
                    for access in accesses:
                        access.attribute = destination
    return program


def _is_scratch_copy(node: Node) -> bool:
    if node.op is not Op.SET or not node.inputs[0].is_view:
        return False
    source, destination = node.inputs[0].storage, node.storage
    is_scratch = source.space is destination.space is AddressSpace.SCRATCH
    return is_scratch and source is not destination and source.length == destination.length


def _find_accesses(nodes: list[Node], source: Storage, destination: Storage) -> list[Node]:
    """Return the accesses to `source` that follow the last use of `destination` in `nodes`."""
    accesses: list[Node] = []
    for node in reversed(nodes):
        if node.attribute is destination:
            break
        if not node.is_lazy:
            _, reads, writes = find_dependencies(node)
            if destination in reads | writes:
                break
        nested = node.body.walk() if node.op in REGIONS else [node]
        accesses += [each for each in nested if each.attribute is source]
    return accesses
