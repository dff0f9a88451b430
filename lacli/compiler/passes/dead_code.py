"""Removes the nodes that have no effect outside the function."""

from collections import defaultdict

from lacli.compiler.ir import READS, REGIONS, WRITES, AddressSpace, Block, Node, Op, Storage

_LOCAL_SPACES = AddressSpace.REGISTERS, AddressSpace.SCRATCH


def eliminate_dead_code(program: Block, removes_tables: bool = False) -> Block:
    """With `removes_tables`, also remove the stores to a table on which only that table depends."""
    spaces = (*_LOCAL_SPACES, AddressSpace.TABLE) if removes_tables else _LOCAL_SPACES
    writers: dict[Storage, list[Node]] = defaultdict(list)
    regions_by_body: dict[Block, Node] = {}
    pending: list[Node] = []
    for node in program.walk():
        if node.op in WRITES and node.storage.space in spaces:
            writers[node.storage].append(node)
        elif node.op in WRITES or node.op is Op.RECORD:
            pending.append(node)
        elif node.op in REGIONS:
            regions_by_body[node.body] = node
    live = set()
    while pending:
        node = pending.pop()
        if node in live:
            continue
        live.add(node)
        pending += node.inputs
        if node.block in regions_by_body:
            pending.append(regions_by_body[node.block])
        if node.op in READS or node.op is Op.WHILE:
            pending += writers.pop(node.storage, ())
    for block in list(program.walk_blocks()):
        block.nodes = [node for node in block.nodes if node in live or node.op is Op.COUNTER]
    return program
