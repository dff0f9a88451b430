"""The linear schemes, which update p directly from the reward."""

from collections.abc import Mapping
from functools import partial

from lacli.schemes import (
    BOOL,
    EvenlyDiscretized,
    Lanes,
    Real,
    Scheme,
    check_min_probability,
    register,
    where,
)


class Linear(Scheme):
    a = Real("reward step", at_least=0, at_most=1)

    def compute_step(
        self, action: Lanes, step_size: Lanes, p_selected: Lanes | float, p_other: Lanes | float
    ) -> Lanes:
        """Return a step towards the vector with `p_selected` at `action`, `p_other` elsewhere."""
        # If `p_other` is 0, this order makes the difference one masked subtraction.
        return -step_size * (self.p - where(self.one_hot(action), p_selected, p_other))


@register("sl_rp")
class SModelRewardPenalty(Linear):
    """S-model linear reward-penalty. For action i with reward x among r actions,

    p_j += a x ([j = i] - p_j) + b (1 - x) ([j ≠ i] / (r - 1) - p_j)
    """

    b = Real("penalty step", at_least=0, at_most=1)

    def update(self, action: Lanes, reward: Lanes) -> None:
        on_reward = self.a * reward, 1.0, 0.0
        on_penalty = self.b * (1 - reward), 0.0, 1 / (self.actions - 1)
        if reward.dtype is BOOL:  # one of the two terms is 0, so compute only the other
            arguments = map(partial(where, reward), on_reward, on_penalty)
            self.p += self.compute_step(action, *arguments)
        else:
            reward_term = self.compute_step(action, *on_reward)
            self.p += reward_term + self.compute_step(action, *on_penalty)


@register("l_rp")
class RewardPenalty(SModelRewardPenalty):
    """Linear reward-penalty: the rule of `sl_rp`, under its name for binary responses."""


@register("l_ri")
class RewardInaction(Linear):
    """Linear reward-inaction: `l_rp` with b = 0.

    p_j += a x ([j = i] - p_j)
    """

    def update(self, action: Lanes, reward: Lanes) -> None:
        self.p += self.compute_step(action, self.a * reward, 1.0, 0.0)


@register("barrier_l_ri")
class BarrierRewardInaction(Linear):
    """Linear reward-inaction with barriers, which keep every probability at `p_min` or above.

        p_j += a x (target_j - p_j)

    The target is `p_min` for j ≠ i, and the remainder for i. This is the rule's customary form; it
    was not checked against its paper.
    """

    p_min = Real("minimum probability of an action", at_least=0, at_most=0.5)

    @classmethod
    def check(cls, values: Mapping[str, float], actions: int) -> None:
        check_min_probability("p_min", values["p_min"], actions)

    def update(self, action: Lanes, reward: Lanes) -> None:
        p_max = 1 - (self.actions - 1) * self.p_min
        self.p += self.compute_step(action, self.a * reward, p_max, self.p_min)


@register("dl_ri")
class DiscretizedRewardInaction(EvenlyDiscretized):
    """Discretized linear reward-inaction. On a reward, with Δ = 1 / (r · resolution),

    p_j = max(p_j - Δ, 0) for j ≠ i
    """

    def update(self, action: Lanes, reward: Lanes) -> None:
        self.pursue(action, only_if=self.rng.chance(reward))
