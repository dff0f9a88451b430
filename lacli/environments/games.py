"""The base classes of environments in which several automata act simultaneously."""

import math
from collections.abc import Sequence
from typing import Any

from lacli.components.observation import Observation
from lacli.components.parameters import Choice
from lacli.components.reward_oracle import RewardOracle
from lacli.environments.base import (
    ActionRequest,
    Environment,
    PerPlayer,
    check_reward,
    create_checked_oracle,
)
from lacli.environments.setup import Setup
from lacli.errors import RuleError
from lacli.lanes import Lanes, Operand, full, require, stack, zeros
from lacli.lanes.backend import get_backend
from lacli.lanes.random import compute_cutoff

MAX_ENDING_COUNT = 2**40  # the endings of a game with more are not counted


class Game(Environment):
    """An environment with several players, each with its own number of actions.

    A subclass defines `payoffs` or `respond`, and `means` if it can. The argument `actions` is a
    list with an action for each player.
    """

    is_game = True
    players: int = 2
    draws = Choice(
        "whether each player's reward is drawn alone, or all by one draw", "separate", "shared"
    )

    @classmethod
    def _infer_action_counts(cls, setup: Setup) -> list[int]:
        """By default each of the `players` has the same number of actions."""
        player_count: int = setup.values.get("players", cls.players)
        return super()._infer_action_counts(setup) * player_count

    @classmethod
    def get_capabilities(cls) -> frozenset[str]:
        of_means = ["means", "expected_reward", "best_mean"] * cls._overrides(Game, "means")
        return frozenset(["probabilities", "rivals", *of_means])

    def payoffs(self, actions: Any) -> Any:
        """Return each player's probability of a reward, or one probability for all of them."""
        raise RuleError(f"{type(self).__name__} must define payoffs(actions) or respond(actions)")

    def respond(self, actions: Any) -> Any:
        """Return each player's reward, in [0, 1]. The default draws 0 or 1 from `payoffs`."""
        raise NotImplementedError  # `compute_rewards` implements the default

    def means(self, player: Any) -> Lanes:  # type: ignore[override]
        """Return the mean reward of each of a player's actions, against the others' policies."""
        raise NotImplementedError

    def observe(self, player: Any) -> Observation:  # type: ignore[override]
        """Return what a player sees before its next choice. It must change nothing."""
        return super().observe()

    def advance(self, actions: Any, rewards: Any) -> None:
        """Update the state, after every player has learnt from the step."""

    # Called by the trial

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.players = len(self.signature.actions)

    def create_oracle(self, player: Operand) -> RewardOracle:
        assert isinstance(player, int)
        return create_checked_oracle(lambda: self.means(player), self.signature.actions[player])

    def compute_rewards(self, request: ActionRequest) -> PerPlayer:
        if self._overrides(Game, "respond"):
            return [*map(check_reward, self._broadcast_to_players(self.respond(request.actions)))]
        draws = [request.draws[0]] * self.players if self.draws == "shared" else request.draws
        payoffs = self._broadcast_to_players(self.payoffs(request.actions))
        return [*map(sample_reward, draws, payoffs)]

    def _broadcast_to_players(self, values: Any) -> list[Operand]:
        if not isinstance(values, list | tuple) and not getattr(values, "length", 0):
            return [values] * self.players
        if len(values) != self.players:
            raise RuleError(f"there are {len(values)} rewards for {self.players} players")
        return list(values)

    def _to_argument(self, values: PerPlayer) -> Any:
        return values

    # An ending is the joint action at the end of a trial, encoded as one integer.

    @classmethod
    def count_endings(cls, setup: Setup) -> int:
        return math.prod(setup.actions)

    def encode_ending(self, actions: PerPlayer) -> Lanes:
        """Return the index of a joint action, which is less than `count_endings`."""
        ending = zeros()
        for action, action_count in zip(actions, self.signature.actions, strict=True):
            ending = ending * action_count + action
        return ending

    @classmethod
    def decode_ending(cls, setup: Setup, ending: int) -> list[int]:
        return _split_digits(ending, setup.actions)

    @classmethod
    def format_ending(cls, setup: Setup, ending: int) -> str:
        actions = enumerate(cls.decode_ending(setup, ending))
        return ", ".join(setup.get_action_names(player)[action] for player, action in actions)


class TeamGame(Game):
    """A game whose players all have the same actions. Its code does not grow with their number.

    The argument `actions` is a vector with an action for each player. In `means`, `player` may be
    the counter of a traced loop and not a plain integer, so use it only to index a vector.
    """

    is_team_game = True

    def chances_of(self, action: int) -> Lanes:
        """Return a vector of each player's probability of selecting `action`."""
        get_backend().metadata.dependencies.add("policy")
        return self._policy_reader.get_action_probabilities(action)

    def create_oracle(self, player: Operand) -> RewardOracle:
        return create_checked_oracle(lambda: self.means(player), self.actions)

    def compute_rewards(self, request: ActionRequest) -> Lanes:
        actions, draws = to_vector(request.actions), to_vector(request.draws)
        if self._overrides(Game, "respond"):
            rewards = check_reward(to_vector(self.respond(actions)), self.players)
        else:
            payoffs = to_vector(self.payoffs(actions))
            rewards = sample_reward(draws[0] if self.draws == "shared" else draws, payoffs)
        return full(self.players, rewards, rewards.dtype)

    def _to_argument(self, values: PerPlayer) -> Lanes:
        return to_vector(values)

    # A team's ending encodes only the number of players that select each action.

    @classmethod
    def count_endings(cls, setup: Setup) -> int:
        return int((setup.player_count + 1) ** min(setup.actions[0] - 1, 64))

    def encode_ending(self, actions: PerPlayer) -> Lanes:
        ending, actions = zeros(), to_vector(actions)
        for action in range(1, self.actions):
            ending = ending * (self.players + 1) + (actions == action).sum()
        return ending

    @classmethod
    def decode_ending(cls, setup: Setup, ending: int) -> list[int]:
        return []

    @classmethod
    def format_ending(cls, setup: Setup, ending: int) -> str:
        """Return the player count of each action: "2 no, 3 yes", or "counts 2, 3" without names."""
        counts = _split_digits(ending, [setup.player_count + 1] * (setup.actions[0] - 1))
        counts.insert(0, setup.player_count - sum(counts))
        if not setup.action_names:
            return f"counts {', '.join(map(str, counts))}"
        entries = zip(counts, setup.get_action_names(), strict=True)
        return ", ".join(f"{count} {name}" for count, name in entries if count or len(counts) == 2)


def sample_reward(draw: Lanes, payoff: Operand) -> Lanes:
    require((payoff >= 0) & (payoff <= 1), "returned a payoff outside [0, 1]")
    return draw < compute_cutoff(payoff)


def to_vector(values: PerPlayer) -> Lanes:
    return stack(values) if isinstance(values, list | tuple) else values


def _split_digits(number: int, bases: Sequence[int]) -> list[int]:
    """Return the mixed-radix digits of `number`, the most significant first."""
    digits = []
    for base in reversed(bases):
        number, digit = divmod(number, base)
        digits.append(digit)
    return digits[::-1]
