"""Compares the indices of memory accesses."""

from lacli.compiler.ir import Node, Op


def are_disjoint(a: Node, b: Node) -> bool:
    """Return whether two accesses to one storage are known to have different indices."""
    if not {a.op, b.op} <= {Op.LOAD, Op.STORE}:
        return False
    (base, offset), (other_base, other_offset) = split_index(a.inputs[0]), split_index(b.inputs[0])
    return base is other_base and offset != other_offset


def split_index(index: Node) -> tuple[Node | None, int]:
    """Split `index` into a variable base and a constant offset."""
    if index.op is Op.CONSTANT:
        return None, index.integer
    if index.op is Op.ADD and index.inputs[1].op is Op.CONSTANT:
        base, offset = split_index(index.inputs[0])
        return base, offset + index.inputs[1].integer
    return index, 0
