"""Removes the mask of a store whose element has already been loaded.

The other lanes store the loaded value again. Without masked instructions, a masked scatter would
need a second gather.
"""

from collections import defaultdict

from lacli.compiler.aliasing import are_disjoint
from lacli.compiler.bounds import compute_bounds
from lacli.compiler.builder import Builder
from lacli.compiler.ir import REGIONS, Block, Node, Op, Storage
from lacli.lanes.backend import BOOL


def unmask_scatters(program: Block) -> None:
    all_lanes = Builder().constant(True, BOOL)
    for block in list(program.walk_blocks()):
        nodes = []
        valid_loads: dict[Storage, dict[Node, Node]] = defaultdict(dict)  # by index
        for node in block.nodes:
            if node.op in REGIONS:
                valid_loads.clear()
            elif node.op is Op.LOAD and not node.inputs[0].is_uniform:
                valid_loads[node.storage][node.inputs[0]] = node
            elif node.op is Op.STORE:
                (index, value, mask), loads = node.inputs, valid_loads[node.storage]
                if index in loads and mask.op is not Op.CONSTANT:
                    merged = Node(Op.WHERE, node.dtype, 0, (mask, value, loads[index]), None, block)
                    merged.bounds = compute_bounds(merged)
                    nodes.append(merged)
                    node.inputs = index, merged, all_lanes
                valid_loads[node.storage] = {
                    key: load for key, load in loads.items() if are_disjoint(load, node)
                }
            nodes.append(node)
        block.nodes = nodes
