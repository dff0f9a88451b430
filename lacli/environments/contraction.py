"""Every player's mean payoffs in a normal-form game, from shared partial tensor contractions.

The players are split into two groups. Contracting the payoffs with the joint probabilities of one
group leaves a smaller game for the other, which is split in turn. Each table is thus read once, or
twice if it is common, at one multiplication and one addition for each entry.
"""

import math
from collections.abc import Callable, Sequence

from lacli.lanes import REAL, Lanes, clip, repeat, stack, zeros
from lacli.lanes.control import generate_vector
from lacli.lanes.state import Variable

# It takes a player and the index of a joint action.
type PayoffGetter = Callable[[Lanes | int, Lanes], Lanes]

_MAX_BLOCK_SIZE = 4  # sums that one loop accumulates in registers, sharing each load of a weight


def compute_player_means(
    get_payoff: PayoffGetter, policies: Sequence[Lanes], is_common: bool
) -> list[Lanes]:
    """Return each player's vector of mean payoffs against the others' `policies`.

    In the index of a joint action, the last player's action varies fastest.
    """
    return _PlayerGroup(policies).compute_means(get_payoff, is_common)


class _PlayerGroup:
    """Consecutive players, as a node of a binary tree that balances the joint action counts."""

    def __init__(self, policies: Sequence[Lanes]) -> None:
        action_counts = [*map(len, policies)]
        self.policies, self.joint_count = policies, math.prod(action_counts)
        self._weights = policies[0].astype(REAL) if len(policies) == 1 else None
        if len(policies) > 1:
            split = min(
                range(1, len(policies)),
                key=lambda n: math.prod(action_counts[:n]) + math.prod(action_counts[n:]),
            )
            self.left, self.right = _PlayerGroup(policies[:split]), _PlayerGroup(policies[split:])

    def get_weights(self) -> Lanes:
        """Return the probability of each joint action."""
        if self._weights is None:
            left, right = self.left.get_weights(), self.right.get_weights()
            block_size = _select_block_size(len(right))

            def compute_block(block: Lanes) -> list[Lanes]:
                row, column = _locate_block(block, block_size, len(left), len(right))
                return [left[row] * right[column + n] for n in range(block_size)]

            self._weights = generate_vector(self.joint_count, compute_block, block_size)
        return self._weights

    def compute_means(self, get_payoff: PayoffGetter, is_common: bool) -> list[Lanes]:
        left, right, means = self.left, self.right, []
        for group, others, first_player, stride, others_stride in (
            (left, right, 0, right.joint_count, 1),
            (right, left, len(left.policies), 1, right.joint_count),
        ):
            payoffs = _contract(
                get_payoff,
                range(first_player, first_player + (1 if is_common else len(group.policies))),
                group.joint_count,
                stride,
                others.get_weights(),
                others_stride,
            )
            if len(group.policies) == 1:
                means.append(payoffs)
            else:
                getter = _make_getter(payoffs, 0 if is_common else group.joint_count)
                means += group.compute_means(getter, is_common)
        return means


def _make_getter(payoffs: Lanes, player_stride: int) -> PayoffGetter:
    return lambda player, joint_index: payoffs[player * player_stride + joint_index]


def _contract(
    get_payoff: PayoffGetter,
    players: range,
    row_count: int,
    row_stride: int,
    weights: Lanes,
    column_stride: int,
) -> Lanes:
    """Multiply each player's strided matrix by `weights`, and concatenate the products."""
    block_size, length = _select_block_size(row_count), len(players) * row_count

    def compute_block(block: Lanes) -> list[Lanes]:
        player, row = _locate_block(block, block_size, len(players), row_count)
        totals = Variable(zeros(block_size))
        for column in repeat(len(weights)):
            offset = row * row_stride + column * column_stride
            payoffs = (
                get_payoff(players.start + player, offset + n * row_stride)
                for n in range(block_size)
            )
            totals.value += weights[column] * stack(payoffs)
        return list(totals.value)

    return generate_vector(length, compute_block, block_size)


def _select_block_size(length: int) -> int:
    return max(size for size in range(1, _MAX_BLOCK_SIZE + 1) if length % size == 0)


def _locate_block(
    block: Lanes, block_size: int, row_count: int, row_length: int
) -> tuple[Lanes | int, Lanes]:
    """Return the row and the column of the first element of `block`, in a row-major matrix."""
    index = block * block_size
    if row_count == 1:
        return 0, index
    # `clip` changes no value, but its bounds let the compiler omit the clamp of each lookup.
    row = clip(index // row_length, 0, row_count - 1)
    return row, clip(index - row * row_length, 0, row_length - block_size)
