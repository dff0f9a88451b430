"""The base classes of networks: many automata of one scheme, with one row of results."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lacli.environments.base import (
    ActionRequest,
    Environment,
    PerPlayer,
    check_finite_reward,
    check_reward,
)
from lacli.environments.games import sample_reward
from lacli.environments.setup import Setup
from lacli.errors import ParameterError, RuleError
from lacli.lanes import INT, Constants, Lanes, Operand, full, maximum, positions
from lacli.lanes.backend import get_backend

MAX_NETWORK_SIZE = 65_536
MAX_NETWORK_ACTIONS = 2**21  # players times the maximum action count


class PlayerAccess(NamedTuple):
    """The operations on one player that the trial gives to a network."""

    get_probabilities: Callable[[Operand, Lanes | None], Lanes]
    choose: Callable[[Operand, Lanes | None], Lanes] | None = None


class Network(Environment):
    """Automata of one scheme that all act at every step. Its code does not grow with their number.

    A subclass defines `payoffs` or `respond`, whose argument is the vector of the players' actions.
    `prepare` may set `setup.actions` to each player's number of actions. In a trial `self.players`
    is the number of players, and `self.actions` is the maximum number of actions.
    """

    players: int
    uses_action_masks: ClassVar[bool] = False
    is_masked: bool  # it uses action masks, or its players have different numbers of actions
    action_counts: Constants  # one row, with a column for each player

    @classmethod
    def _infer_action_counts(cls, setup: Setup) -> list[int]:
        """By default each of the `players` has the same number of actions."""
        return super()._infer_action_counts(setup) * cls._get_player_count(setup)

    @classmethod
    def _get_player_count(cls, setup: Setup) -> int:
        count = setup.values.get("players", getattr(cls, "players", None))
        if not isinstance(count, int):
            raise RuleError(
                f"{cls.__name__} does not specify its number of players; declare "
                "`players = Size(...)`, or set `setup.actions` in `prepare`"
            )
        return count

    @classmethod
    def complete_setup(cls, setup: Setup) -> None:
        """Reduce `setup.actions` to its maximum, as the results have one row."""
        super().complete_setup(setup)
        counts = np.array([setup.actions], INT)
        max_count = 0 if cls.has_real_actions else max(int(counts.max()), 2)
        cls.check_size("", counts.size, max_count)
        setup.actions, setup.action_names = [max_count], setup.action_names[:1]
        is_masked = cls.uses_action_masks or bool(counts.min() < max_count)
        setup.values |= {"players": counts.size, "action_counts": counts, "is_masked": is_masked}

    @staticmethod
    def check_size(key: str, player_count: int, max_action_count: int) -> None:
        """Raise a ParameterError for `key` if a network of this size exceeds a limit."""
        if player_count > MAX_NETWORK_SIZE:
            problem = f"there are {player_count:,} automata, over the limit of {MAX_NETWORK_SIZE:,}"
            raise ParameterError(key, problem)
        if (entry_count := player_count * max_action_count) > MAX_NETWORK_ACTIONS:
            raise ParameterError(
                key,
                f"{player_count:,} automata with up to {max_action_count:,} actions need "
                f"{entry_count:,} probabilities, over the limit of {MAX_NETWORK_ACTIONS:,}",
            )

    @classmethod
    def get_capabilities(cls) -> frozenset[str]:
        return frozenset(["network", "mean_action" if cls.has_real_actions else "probabilities"])

    def payoffs(self, actions: Lanes) -> Operand:
        """Return each player's probability of a reward, or one probability for all of them."""
        raise RuleError(f"{type(self).__name__} must define payoffs(actions) or respond(actions)")

    def respond(self, actions: Lanes) -> Operand:
        """Return each player's reward in [0, 1], or one for all. The default samples `payoffs`."""
        raise NotImplementedError  # `compute_rewards` implements the default

    def advance(self, actions: Lanes, rewards: Lanes) -> None:
        """Update the state, after every player has learnt from the step."""

    def probabilities(self, player: Operand = 0, action_mask: Lanes | None = None) -> Lanes:
        """Return a player's probability of each action, if `action_mask` were offered to it."""
        get_backend().metadata.dependencies.add("policy")
        return self._access.get_probabilities(player, action_mask)

    # Called by the trial

    def attach_players(self, access: PlayerAccess) -> None:
        self._access = access

    def find_existing_actions(self, player: Operand) -> Lanes:
        """Return the mask of the actions that `player` has. It includes at least the first."""
        return positions(self.actions) < maximum(self.action_counts[0, player], 1)

    def compute_rewards(self, request: ActionRequest) -> Lanes:
        actions, draws = request.actions, request.draws
        assert isinstance(actions, Lanes) and isinstance(draws, Lanes)
        if self._overrides(Network, "respond"):
            rewards = check_reward(self.respond(actions), self.players)
        else:
            rewards = sample_reward(draws, self.payoffs(actions))
        return full(self.players, rewards, rewards.dtype)

    def _to_argument(self, values: PerPlayer) -> Any:
        return values


class ContinuousNetwork(Network):
    """A network in which each action is a real number, and rewards are unbounded.

    `respond` is called once for each probe of the scheme, so twice in a step of `cala`.
    """

    has_real_actions = True

    @abstractmethod
    def respond(self, actions: Lanes) -> Operand:
        """Return each player's reward, or one reward for all. It may be any finite number."""

    def compute_rewards(self, request: ActionRequest) -> Lanes:
        assert isinstance(request.actions, Lanes)
        rewards = full(self.players, self.respond(request.actions))
        if rewards.length != self.players:
            raise RuleError(f"respond() gave {rewards.length} rewards for {self.players} players")
        return check_finite_reward(rewards)


class SequentialNetwork(Network):
    """A network that decides which players act, and in what order.

    `play` calls `self.choose` for each player that acts, and then `respond` returns the reward.
    Only those players learn, at the end of the step, and the others cost nothing. Each player
    counts its own steps. `max_choices`, which is `players` by default, limits the calls of `choose`
    in one step.
    """

    max_choices: int
    # If false, `until` waits only for the players that acted in the step, and not for all.
    requires_all_converged: ClassVar[bool] = True

    @classmethod
    def complete_setup(cls, setup: Setup) -> None:
        super().complete_setup(setup)
        setup.values.setdefault("max_choices", getattr(cls, "max_choices", setup.values["players"]))

    @abstractmethod
    def play(self) -> None:
        """Make the step's choices, by calling `self.choose`."""

    def choose(self, player: Operand, action_mask: Lanes | None = None) -> Lanes:
        """Return the action of `player`. Call it from `play`, inside any loops and conditionals.

        `action_mask` requires `uses_action_masks = True`, and must offer at least one action.
        """
        assert self._access.choose
        return self._access.choose(player, action_mask)

    @abstractmethod
    def respond(self) -> Operand:  # type: ignore[override]
        """Return the reward of the step, in [0, 1]. It is called after `play`."""

    def assign_reward(self, player: Lanes, action: Lanes, reward: Lanes) -> Operand:
        """Return the reward of one choice. The default is the step's `reward`."""
        return reward

    def advance(self) -> None:  # type: ignore[override]
        """Update the state, after the players that acted have learnt."""

    # Called by the trial

    def compute_rewards(self, request: ActionRequest) -> Lanes:
        reward = check_reward(self.respond())
        return full(1, reward, reward.dtype)

    def finish_step(self, actions: PerPlayer, rewards: PerPlayer) -> None:
        self.advance()
        self._step += 1
