"""The base class of environments whose action is a real number."""

from abc import abstractmethod
from functools import cached_property

from lacli.components.reward_oracle import RewardOracle
from lacli.environments.base import ActionRequest, Environment, check_finite_reward
from lacli.lanes import Lanes, Operand, full
from lacli.lanes.read_only import forbid_mutation


class ContinuousEnvironment(Environment):
    """An environment whose action is a real number, and whose rewards are unbounded.

    A subclass defines `respond`. With `mean` it has an expected reward, and with `best_mean` too
    it has a regret.
    """

    has_real_actions = True

    @classmethod
    def get_capabilities(cls) -> frozenset[str]:
        has_mean = cls._overrides(ContinuousEnvironment, "mean")
        has_best_mean = has_mean and cls._overrides(ContinuousEnvironment, "best_mean")
        return frozenset(
            ["mean_action", *["expected_reward"] * has_mean, *["best_mean"] * has_best_mean]
        )

    @abstractmethod
    def respond(self, action: Lanes) -> Operand:
        """Return the reward for `action`, which may be any finite number."""

    def mean(self, action: Lanes) -> Operand:
        """Return the mean reward of `action`. It must change nothing."""
        raise NotImplementedError

    def best_mean(self) -> Operand:
        """Return the maximum mean reward of any action. It must change nothing."""
        raise NotImplementedError

    def create_oracle(self, player: Operand) -> RewardOracle:
        return _FunctionOracle(self)

    def compute_rewards(self, request: ActionRequest) -> list[Lanes]:
        return [check_finite_reward(full(0, self.respond(request.actions[0])))]


class _FunctionOracle(RewardOracle):
    def __init__(self, environment: ContinuousEnvironment) -> None:
        self._environment = environment

    def get_mean(self, action: Lanes) -> Lanes:
        with forbid_mutation("mean()"):
            return full(0, self._environment.mean(action))

    @cached_property
    def best_mean(self) -> Lanes:
        with forbid_mutation("best_mean()"):
            return full(0, self._environment.best_mean())
