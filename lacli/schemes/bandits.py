"""Bandit algorithms, as baselines."""

from math import inf
from typing import Any

from lacli.schemes import (
    BOOL,
    INT,
    Chooser,
    Estimates,
    Integer,
    Lanes,
    Real,
    Scheme,
    Table,
    Vector,
    exp,
    full,
    log,
    maximum,
    register,
    sqrt,
    when,
    where,
)

# With few actions ties are rare, so recomputing them on demand is faster than storing them.
_MAX_RECOMPUTED_ACTIONS = 32
_PRIOR_OPTIONS: dict[str, Any] = {
    "at_least": 1e-9,
    "at_most": 1e9,
    "for_each_action": True,
    "required": False,
}


@register("epsilon_greedy", "ε-greedy")
class EpsilonGreedy(Chooser):
    """ε-greedy: a uniform action with probability ε, and otherwise the largest sample mean.

    An untried action has a mean of infinity.
    """

    epsilon = Real("exploration probability ε", at_least=0, at_most=1)

    def start(self) -> None:
        self.estimates = Estimates(self.actions)
        self.leaders, self.leader_count = full(self.actions, True, BOOL), full(0, self.actions, INT)

    def update(self, action: Lanes, reward: Lanes) -> None:
        self.estimates.add(action, reward)
        if self.get_action_mask() is None:  # otherwise the next mask triggers the choice
            self.choose_again()

    def choose_again(self) -> None:
        scores = where(self.estimates.tries == 0, inf, self.estimates.means)
        self.leaders = scores == scores.max()
        greedy, self.leader_count = self.rng.sample_and_count(self.leaders)
        self.action = where(self.rng.chance(self.epsilon), self.rng.integer(self.actions), greedy)

    def compute_choice_probabilities(self) -> Lanes:
        p_min = self.epsilon / self.actions
        return where(self.leaders, p_min + (1 - self.epsilon) / self.leader_count, p_min)


class UpperConfidence(Chooser):
    """Base of the UCB schemes. `leaders` is the mask of the actions with the largest bound.

    With an action mask, they select the offered action with the largest bound. The step count t
    still includes the selections of all actions.
    """

    takes_late_answers = True

    def start(self) -> None:
        self.totals, self.counts = self.zeros(), self.zeros()
        self.leaders, self.leader_count = full(self.actions, True, BOOL), full(0, self.actions, INT)

    def resample(self) -> None:
        self.choose_offered()

    def choose_argmax(self, scores: Lanes) -> None:
        scores = self.exclude_masked(scores)
        self.leaders = scores == scores.max()
        self.action, self.leader_count = self.rng.sample_and_count(self.leaders)

    def is_choice_random(self) -> Lanes | bool:
        return self.leader_count > 1

    def compute_choice_probabilities(self) -> Lanes:
        return self.leaders * (1 / self.leader_count)

    def record_reward(self, action: Lanes, reward: Lanes, times: Lanes | int = 1) -> None:
        self.totals[action] += times * reward
        self.counts[action] += times

    def choose_max_bound(self, xi: Lanes | int) -> None:
        inverse_counts = 1 / self.counts
        bounds = self.totals * inverse_counts + sqrt(xi * log(self.counts.sum()) * inverse_counts)
        self.choose_argmax(where(inverse_counts == inf, inf, bounds))


@register("ucb1")
class Ucb1(UpperConfidence):
    """UCB1. After t steps, select an untried action or else the one with the largest

    mean_j + √(2 ln t / n_j),    where n_j counts the selections of j
    """

    def start(self) -> None:
        super().start()
        # Cached, so that a step needs a division and a square root for one action only.
        self.means, self.widths = self.full(inf), self.zeros()

    def update(self, action: Lanes, reward: Lanes) -> None:
        self.record_reward(action, reward)
        inverse_count = 1 / self.counts[action]
        self.means[action] = self.totals[action] * inverse_count
        self.widths[action] = sqrt(inverse_count)
        if self.get_action_mask() is None:  # otherwise the next mask triggers the choice
            self.choose_from_cache()

    def choose_offered(self) -> None:
        self.choose_max_bound(xi=2)

    def choose_from_cache(self) -> None:
        candidates = self.find_candidates(self.step + 1)
        min_mean = where(candidates, self.means, inf).min()
        is_ambiguous = min_mean < where(candidates, self.means, -inf).max()
        self.action, self.leader_count = self.rng.sample_and_count(candidates, ~is_ambiguous)
        if self.actions > _MAX_RECOMPUTED_ACTIONS:
            self.leaders = candidates
        # If bounds with different means differ by rounding error only, use the uncached formula.
        for _ in when(is_ambiguous, rare=True):
            self.choose_max_bound(xi=2)

    def find_candidates(self, t: Lanes) -> Lanes:
        """Return the mask of the actions whose bound is the largest, up to rounding error."""
        bounds = self.means + sqrt(2 * log(t)) * self.widths
        return bounds >= bounds.max() - 1e-12

    def compute_choice_probabilities(self) -> Lanes:
        if self.actions > _MAX_RECOMPUTED_ACTIONS or self.get_action_mask() is not None:
            return super().compute_choice_probabilities()
        # `leaders` is current only if the uncached formula has excluded some candidates.
        candidates = self.find_candidates(maximum(self.counts.sum(), 1))
        leaders = where(candidates.sum() == self.leader_count, candidates, self.leaders)
        return leaders * (1 / self.leader_count)


class WindowedUpperConfidence(UpperConfidence):
    """Base of the UCB schemes that count only the last `window` steps, held in a ring buffer."""

    window = Integer("window length in steps", at_least=1, at_most=10**5)
    sized_by = ("window",)

    def start(self) -> None:
        super().start()
        self.past_actions = Table(self.largest("window"), INT)
        self.past_rewards = Table(self.largest("window"))
        self.oldest_index = full(0, 0, INT)

    def advance_window(self, action: Lanes, reward: Lanes) -> None:
        """Add this step to the counts, and subtract the step that leaves the window."""
        index, is_full = self.oldest_index, self.step >= self.window
        self.record_reward(self.past_actions[index], self.past_rewards[index], times=-is_full)
        self.record_reward(action, reward)
        self.past_actions[index], self.past_rewards[index] = action, reward
        self.oldest_index = where(index + 1 == self.window, 0, index + 1)


@register("sw_ucb")
class SlidingWindowUcb(WindowedUpperConfidence):
    """Sliding-window UCB: `ucb1` on the last `window` steps alone, with `xi` in place of 2."""

    xi = Real("exploration weight ξ", at_least=0, at_most=1000, default=2)
    has_exact_policy = True

    def update(self, action: Lanes, reward: Lanes) -> None:
        self.advance_window(action, reward)
        if self.get_action_mask() is None:
            self.choose_offered()

    def choose_offered(self) -> None:
        self.choose_max_bound(self.xi)


@register("d_ucb")
class DiscountedUcb(UpperConfidence):
    """Discounted UCB: `ucb1`, with `xi` in place of 2, on counts that decay by γ each step.

    t is the sum of the discounted counts.
    """

    gamma = Real("discount factor γ", above=0, at_most=1)
    xi = Real("exploration weight ξ", at_least=0, at_most=1000, default=2)
    has_exact_policy = True

    def update(self, action: Lanes, reward: Lanes) -> None:
        self.totals, self.counts = self.gamma * self.totals, self.gamma * self.counts
        self.record_reward(action, reward)
        if self.get_action_mask() is None:
            self.choose_offered()

    def choose_offered(self) -> None:
        self.choose_max_bound(self.xi)


@register("thompson")
class Thompson(Chooser):
    """Thompson sampling. Select the action with the largest sample from

    Beta(prior_alpha_j + rewards_j, prior_beta_j + penalties_j)

    Both priors are 1 unless they are set, which is the uniform distribution.
    """

    prior_alpha = Vector("prior reward count, 1 if omitted", **_PRIOR_OPTIONS)
    prior_beta = Vector("prior penalty count, 1 if omitted", **_PRIOR_OPTIONS)

    def start(self) -> None:
        self.rewards, self.penalties = self.zeros(), self.zeros()
        if self.has_prior():
            self.choose_again()

    def update(self, action: Lanes, reward: Lanes) -> None:
        is_rewarded = self.rng.chance(reward)
        self.rewards[action] += is_rewarded
        self.penalties[action] += ~is_rewarded
        if self.get_action_mask() is None:  # otherwise the next mask triggers the choice
            self.choose_again()

    def choose_again(self) -> None:
        self.action = self.rng.argmax(self.sample_scores())

    def sample_scores(self) -> Lanes:
        """Return a posterior sample for each action or, with a prior, its log-odds."""
        if not self.has_prior():
            return self.rng.beta(1 + self.rewards, 1 + self.penalties, shapes_at_least_one=True)
        # Samples with small shapes round to 0 or 1, and would tie. Their log-odds do not, and a
        # Gamma(a) variate is a Gamma(a + 1) variate times u^(1/a), for a uniform u.
        a = self.rewards + (1 if self.prior_alpha is None else self.prior_alpha)
        b = self.penalties + (1 if self.prior_beta is None else self.prior_beta)
        x = self.rng.beta(a + 1, b + 1, shapes_at_least_one=True)
        u, v = self.rng.uniform(self.actions), self.rng.uniform(self.actions)
        return log(x / (1 - x)) + log(u) / a - log(v) / b

    def has_prior(self) -> bool:
        return self.prior_alpha is not None or self.prior_beta is not None


@register("d_thompson")
class DiscountedThompson(Thompson):
    """Discounted Thompson sampling: every action's counts decay by γ, then the outcome is added.

    The priors do not decay.
    """

    gamma = Real("discount factor γ", above=0, at_most=1)

    def update(self, action: Lanes, reward: Lanes) -> None:
        self.rewards, self.penalties = self.gamma * self.rewards, self.gamma * self.penalties
        super().update(action, reward)


@register("exp3")
class Exp3(Scheme):
    """Exp3, with weights w that start equal:

    w_i *= exp(γ x / (r p_i)),    p_j = (1 - γ) w_j / Σw + γ / r
    """

    gamma = Real("weight of uniform exploration, γ", above=0, at_most=1)
    takes_start = False  # p is a function of the weights

    def start(self) -> None:
        self.log_weights = self.zeros()  # the weights themselves would overflow

    def update(self, action: Lanes, reward: Lanes) -> None:
        p_min = self.gamma / self.actions
        self.log_weights[action] += p_min * reward / self.p[action]
        weights = exp(self.log_weights - self.log_weights.max())
        self.p = weights * ((1 - self.gamma) / weights.sum()) + p_min
