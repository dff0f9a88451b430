"""The intermediate representation (IR): blocks of nodes, each an operation on earlier nodes.

Every node has a value in each trial. Control flow is the same for all the trials in a SIMD vector,
because the lane language has already converted its conditions to masks.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import cache
from typing import Any, NamedTuple, cast

from lacli.lanes.backend import MAX_UNROLLED_LENGTH, DType


class Op(StrEnum):
    """An operation. The comments give its inputs; `verifier.py` has its type rules."""

    CONSTANT = auto()
    ARGUMENT = auto()  # an integer that the caller passes
    COUNTER = auto()  # the induction variable of the enclosing REPEAT

    # Elementwise operations, with the names and the semantics that they have in NumPy
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    SQRT = auto()
    FLOOR = auto()
    ABSOLUTE = auto()
    BITWISE_AND = auto()
    BITWISE_OR = auto()
    BITWISE_XOR = auto()
    LEFT_SHIFT = auto()
    RIGHT_SHIFT = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    EQUAL = auto()
    NOT_EQUAL = auto()
    WHERE = auto()

    # Other elementwise operations
    CONVERT = auto()
    REINTERPRET = auto()
    CLAMP = auto()  # index, last_index: their unsigned minimum
    IN_RANGE = auto()  # index, last_index: unsigned less-or-equal
    LOOKUP = auto()  # row, column: an element of a matrix that all trials share

    # Vector operations, which lowering removes
    ARANGE = auto()
    BROADCAST = auto()
    STACK = auto()
    SLICE = auto()  # vector: its first elements
    EXTRACT = auto()  # vector, index
    INSERT = auto()  # vector, index, element; no effect if the index is out of range
    REDUCE = auto()
    CUMSUM = auto()

    # Storage
    GET = auto()  # the whole value
    SET = auto()  # value
    LOAD = auto()  # index
    STORE = auto()  # index, value, mask
    CHECKED_STORE = auto()  # index, value; no effect if the index is out of range

    # Regions, which have a body
    IF = auto()  # mask: runs if any lane is true
    WHILE = auto()  # runs while any lane of its Storage is true
    REPEAT = auto()  # start, stop

    RECORD = auto()  # sample_index, column, value: adds a curve's value to the sums over trials


REGIONS = frozenset({Op.IF, Op.WHILE, Op.REPEAT})
READS = frozenset({Op.GET, Op.LOAD})
WRITES = frozenset({Op.SET, Op.STORE, Op.CHECKED_STORE})
COMPARISONS = frozenset({Op.LESS, Op.LESS_EQUAL, Op.EQUAL, Op.NOT_EQUAL, Op.IN_RANGE})
SHIFTS = frozenset({Op.LEFT_SHIFT, Op.RIGHT_SHIFT})
EXTREMA = frozenset({Op.MINIMUM, Op.MAXIMUM})


class AddressSpace(Enum):
    REGISTERS = auto()  # a scalar, or the elements of a short vector
    SCRATCH = auto()  # memory that lasts for one kernel call
    TABLE = auto()  # persistent memory, in a layout that the renderer chooses
    ARRAY = auto()  # an input or a state variable of the batch, with lanes on the last axis


@dataclass(eq=False)
class Storage:
    dtype: DType
    length: int
    space: AddressSpace
    name: str = ""  # of the kernel argument that points to a table or an array

    @classmethod
    def create_variable(cls, dtype: DType, length: int = 0) -> Storage:
        is_long = length > MAX_UNROLLED_LENGTH
        return cls(dtype, length, AddressSpace.SCRATCH if is_long else AddressSpace.REGISTERS)


class Branch(Enum):
    """The kind of an IF."""

    UNLIKELY = auto()
    DIAGNOSTIC = auto()  # records which check failed; omitted unless the target has diagnostics


class NanPolicy(Enum):
    PROPAGATE = auto()  # as in NumPy. Without it, MINIMUM and MAXIMUM assume that there is no NaN.


class Reduction(NamedTuple):
    op: Op
    nan_policy: NanPolicy | None = None


class SharedMatrix(NamedTuple):
    name: str
    column_count: int


type Attribute = float | str | Storage | SharedMatrix | Reduction | Branch | NanPolicy | None


class Block:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.is_open = True  # whether its nodes are in scope for the builder

    def set_nodes(self, nodes: Iterable[Node]) -> None:
        """Replace the nodes, which may come from other blocks."""
        self.nodes = list(nodes)
        for node in self.nodes:
            node.block = self

    def walk(self) -> Iterator[Node]:
        """Yield every node in program order, including those of nested blocks."""
        for node in self.nodes:
            yield node
            if node.op in REGIONS:
                yield from node.body.walk()

    def walk_blocks(self) -> Iterator[Block]:
        yield self
        yield from (node.body for node in self.walk() if node.op in REGIONS)


CONSTANT_BLOCK = Block()  # always in scope


class Node:
    __slots__ = (
        "attribute",
        "block",
        "body",
        "bounds",
        "dtype",
        "inputs",
        "is_uniform",
        "length",
        "op",
    )
    body: Block  # of a region. The body of a REPEAT begins with its COUNTER.

    def __init__(
        self,
        op: Op,
        dtype: DType,
        length: int,
        inputs: tuple[Node, ...],
        attribute: Attribute,
        block: Block,
    ) -> None:
        self.op = op
        self.dtype = dtype
        self.length = length
        self.inputs = inputs
        self.attribute = attribute
        self.block = block
        self.bounds: tuple[float, float] | None = None  # if known
        self.is_uniform = False  # whether it is known to be equal in all trials

    # Typed views of `attribute`. The verifier checks its type for each operation.

    @property
    def integer(self) -> int:
        """The value of an integer CONSTANT."""
        return cast("int", self.attribute)

    @property
    def number(self) -> float:
        """The value of a CONSTANT."""
        return cast("float", self.attribute)

    @property
    def step(self) -> int:
        """The increment of a REPEAT."""
        return cast("int", self.attribute or 1)

    @property
    def argument_name(self) -> str:
        return cast("str", self.attribute)

    @property
    def storage(self) -> Storage:
        return cast("Storage", self.attribute)

    @property
    def matrix(self) -> SharedMatrix:
        return cast("SharedMatrix", self.attribute)

    @property
    def reduction(self) -> Reduction:
        return cast("Reduction", self.attribute)

    @property
    def is_long(self) -> bool:
        return self.length > MAX_UNROLLED_LENGTH

    @property
    def is_view(self) -> bool:
        """Whether it is a vector in memory, whose elements are loaded where they are used."""
        is_vector = self.op is Op.GET and self.length > 0
        return is_vector and self.storage.space is not AddressSpace.REGISTERS

    @property
    def is_lazy(self) -> bool:
        """Whether it is a vector expression, whose elements are computed where they are used."""
        return self.length > 0 and (self.op is not Op.GET or self.is_view)

    def __repr__(self) -> str:
        return f"<{self.op}>"


def find_reachable(roots: Iterable[Node], through: Callable[[Node], bool]) -> list[Node]:
    """Return `roots` and the inputs of each node for which `through` is true, in postorder."""
    visited: dict[Node, None] = {}
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, is_expanded = stack.pop()
        if node in visited:
            continue
        if is_expanded or not through(node):
            visited[node] = None
        else:
            stack += [(node, True), *((source, False) for source in reversed(node.inputs))]
    return list(visited)


def find_operands(statement: Node) -> list[Node]:
    """Return the inputs of `statement`, and everything that its lazy inputs evaluate."""
    return find_reachable(statement.inputs, through=lambda node: node.is_lazy)


def format_ir(block: Block) -> str:
    """Return the program as text, which is the same on every machine."""
    names: dict[Any, str] = {}
    get_type_name = cache(str)  # NumPy computes the name of a dtype in Python, at every access

    def format_operand(operand: Node | Attribute) -> str:
        if operand in names:
            return names[operand]
        if isinstance(operand, Storage):
            return names.setdefault(operand, f"@{operand.name or len(names)}[{operand.length}]")
        if not isinstance(operand, Node):
            return str(operand)
        if operand.op is Op.CONSTANT:
            return f"{operand.dtype.char}{operand.attribute!r}"
        return names.setdefault(operand, f"%{len(names)}")

    def format_lines(block: Block, indent: str) -> Iterator[str]:
        for node in block.nodes:
            result = f"{format_operand(node)}: {get_type_name(node.dtype)}[{node.length}]"
            operands = node.inputs if node.attribute is None else (node.attribute, *node.inputs)
            yield f"{indent}{result} = {node.op} {' '.join(map(format_operand, operands))}"
            if node.op in REGIONS:
                yield from format_lines(node.body, indent + "  ")

    return "\n".join(format_lines(block, ""))
