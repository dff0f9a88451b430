"""The learner's side of an action mask, for built-in schemes and for unedited plugins."""

import itertools

import numpy as np
import pytest
from helpers import assert_engines_agree, make_config
from typical_schemes import SCHEMES, make_automaton

from lacli import Automaton, InputError
from lacli.compiler.model import Inputs
from lacli.components.registry import find_component
from lacli.components.teacher_weights import TeacherWeights
from lacli.engines.numpy_backend import NumpyBackend
from lacli.errors import LacliError
from lacli.execution.inputs import (
    compute_parameter_bounds,
    compute_seed_origins,
    make_parameter_inputs,
)
from lacli.lanes import BOOL, INT, REAL, Lanes, stack
from lacli.schemes import (
    Chooser,
    Estimates,
    Estimator,
    EvenlyDiscretized,
    Learner,
    Observation,
    Scheme,
    Table,
    exp,
    rank,
    register,
    where,
)
from lacli.schemes.weighted import Weighted
from lacli.trial.agent import create_learner
from lacli.trial.plan import LearnerSpec
from lacli.trial.streams import SCHEME_STREAM, create_stream

MASKED_SCHEMES = [
    name for name, scheme in SCHEMES.items() if not scheme.find_unsupported_reason("action_mask")
]


class Driver:
    """Steps a learner on the active NumPy backend."""

    def __init__(self, name, action_count, lane_count=1, start=None, **overrides):
        scheme = find_component(Learner, name)
        cell = {key: p.default for key, p in scheme.get_parameters().items()}
        cell |= (make_automaton(name) if name in SCHEMES else {}) | overrides
        arrays = make_parameter_inputs(scheme, [cell] * lane_count)
        arrays["origin"] = compute_seed_origins(1, np.arange(lane_count))
        inputs = Inputs({key: Lanes(array, array.dtype) for key, array in arrays.items()}, {})
        spec = LearnerSpec(scheme, compute_parameter_bounds(scheme, [cell]))
        self.learner = create_learner(
            spec, action_count, inputs, create_stream(inputs, SCHEME_STREAM)
        )
        self.lane_count = lane_count
        if start:
            self.learner._set_initial_probabilities(stack(start).astype(REAL))

    def offer(self, *mask):
        self.learner.set_observation(Observation(stack(mask).astype(BOOL)))

    def choose(self):
        return self.to_array(self.learner.choose(self.learner.rng.draw()))

    def learn(self, action, reward):
        action = Lanes(np.full(self.lane_count, action, INT), INT)
        self.learner.restore_choice(action)
        interaction = self.learner.create_interaction(TeacherWeights(1, None))
        interaction.record_reward(0, action, Lanes(np.full(self.lane_count, reward, BOOL), BOOL))
        interaction.update_learner()
        self.learner.finish_step()

    def to_array(self, value):
        shape = (value.length, self.lane_count) if value.length else self.lane_count
        return np.broadcast_to(value.data, shape)

    def get_stored_probabilities(self):
        return self.to_array(self.learner.normalize_weight(self.learner.weights()))[:, 0]


@pytest.fixture
def single_lane():
    with NumpyBackend(1).activate():
        yield


def test_only_schemes_with_no_meaning_for_them_refuse_masks_and_delays():
    for feature in "action_mask", "delay":
        refused = {name for name, each in SCHEMES.items() if each.find_unsupported_reason(feature)}
        assert refused == {"tsetlin", "krinsky", "krylov"}


@pytest.mark.parametrize("name", MASKED_SCHEMES)
def test_choices_are_offered_and_follow_the_policy(name):
    lane_count, rng = 600, np.random.default_rng(1)
    with NumpyBackend(lane_count).activate():
        driver = Driver(name, 5, lane_count)
        driver.offer(1, 1, 1, 1, 1)
        policy, learner = driver.learner.make_policy(False), driver.learner
        residuals, variances = np.zeros(5), np.zeros(5)
        for _ in range(18):
            mask = rng.random((5, lane_count)) < 0.5
            mask[rng.integers(5, size=lane_count), np.arange(lane_count)] = True
            learner.set_observation(Observation(Lanes(mask, BOOL, 5)))
            q, actions = driver.to_array(policy.compute_probabilities()), driver.choose()
            is_chosen = np.arange(5)[:, None] == actions
            assert (q[is_chosen] > 0).all() and not q[~mask].any() and (q >= -1e-12).all()
            assert q.sum(0) == pytest.approx(1)
            residuals += (1.0 * is_chosen - q).sum(1)
            variances += (q * (1 - q)).sum(1)
            before = isinstance(learner, Weighted) and driver.to_array(learner.weights()).copy()
            driver.learn(actions, rng.random(lane_count) < 0.1 + 0.2 * actions)
            if isinstance(learner, Weighted):
                after = driver.to_array(learner.weights())
                assert (after[~mask] == before[~mask]).all()
                assert after.sum(0) == pytest.approx(before.sum(0))
        assert (abs(residuals) <= 4 * np.sqrt(variances) + 1e-6).all()


def register_plugins():
    @register("own_l_rp")
    class RewardPenalty(Scheme):
        def update(self, action, reward):
            is_chosen = self.one_hot(action)
            target = where(reward, is_chosen, ~is_chosen / (self.actions - 1))
            self.p += 0.1 * (target - self.p)

    @register("softmax")
    class Softmax(Scheme):
        def start(self):
            self.estimates = Estimates(self.actions)

        def update(self, action, reward):
            self.estimates.add(action, reward)
            weights = exp(self.estimates.means)
            self.p = weights / weights.sum()

    @register("ranked")
    class Ranked(Estimator, Scheme):
        def move(self, action, reward):
            d = self.estimates.means
            weights = 1 + rank(d) + d.mean() + d.max() - d.min() + self.p.min() + d.cumsum()
            self.p = weights / weights.sum()


EQUIVALENT_SCHEMES = [
    *("l_ri", "l_rp", "barrier_l_ri", "cp_rp", "gpa", "dgpa", "tse", "lela", "g2", "mimo", "exp3"),
    *("dl_ri", "dp_ri", "dp_rp", "own_l_rp", "softmax", "ranked"),
]


@pytest.mark.usefixtures("single_lane")
@pytest.mark.parametrize("name", EQUIVALENT_SCHEMES)
def test_a_fixed_mask_equals_an_automaton_with_only_those_actions(name):
    register_plugins()
    offered, masked, small = [0, 2, 4], Driver(name, 5, warm_up=2), Driver(name, 3, warm_up=2)
    masked.offer(1, 0, 1, 0, 1)
    # No two sample means are equal after the warm-up, so no tie is broken at random.
    feedback = [(0, 0), (1, 1), (2, 1), (0, 0), (1, 0), (2, 1), (1, 1), (0, 1), (1, 1), (0, 0)]
    for action, reward in feedback:
        masked.learn(offered[action], reward)
        small.learn(action, reward)
    expected = np.full(5, 0.2)
    expected[offered] = 0.6 * small.get_stored_probabilities()
    assert masked.get_stored_probabilities() == pytest.approx(expected, rel=1e-12)
    assert expected[0] != pytest.approx(0.2)


@pytest.mark.usefixtures("single_lane")
@pytest.mark.parametrize("name", ["l_rp", "dl_ri"])
@pytest.mark.parametrize("mask", [(0, 0, 1, 1), (1, 0, 0, 0)])
def test_p_is_unchanged_if_the_offered_mass_is_zero_or_one_action_is_offered(name, mask):
    driver = Driver(name, 4, start=[0.5, 0.5, 0, 0])
    driver.offer(*mask)
    q = driver.to_array(driver.learner.make_policy(False).compute_probabilities())[:, 0]
    assert q.tolist() == [each / sum(mask) for each in mask]
    for reward in 0, 1:
        driver.learn(mask.index(1), reward)
        assert driver.get_stored_probabilities().tolist() == [0.5, 0.5, 0, 0]


@pytest.mark.usefixtures("single_lane")
@pytest.mark.parametrize("name", ["l_ri", "dl_ri", "hcpa"])
def test_a_single_offered_action_is_not_convergence(name):
    driver = Driver(name, 4)
    driver.offer(0, 1, 0, 0)
    policy = driver.learner.make_policy(True)
    assert driver.to_array(policy.compute_max_probability()) == 1
    assert not driver.to_array(policy.reaches_threshold(0.3))


@pytest.mark.usefixtures("single_lane")
def test_pursuit_samples_the_offered_actions_and_then_pursues_the_best_of_them():
    driver = Driver("dp_rp", 4, warm_up=1, resolution=5)
    for action, reward in (0, 1), (1, 0):  # action 3 is not offered, and must not block learning
        driver.offer(action == 0, action == 1, 0, 0)
        driver.learn(action, reward)
    driver.offer(1, 1, 1, 0)
    assert driver.choose() == 2
    driver.learn(2, 1)
    driver.offer(1, 0, 1, 0)
    driver.learn(2, 0)  # the estimates are now 1, 0 and 0.5
    before = driver.get_stored_probabilities()
    driver.offer(0, 1, 1, 0)
    driver.learn(1, 0)
    step = (before[1] + before[2]) / (2 * 5)  # K times the Δ of two actions
    assert driver.get_stored_probabilities() - before == pytest.approx([0, -step, step, 0])
    driver.offer(1, 1, 1, 1)
    assert driver.choose() == 3


@pytest.mark.usefixtures("single_lane")
@pytest.mark.parametrize("name", ["ucb1", "kl_ucb", "sw_kl_ucb", "d_ucb"])
def test_an_index_scheme_takes_the_best_offered_action(name):
    driver = Driver(name, 4)
    driver.offer(1, 1, 1, 1)
    for action, win_count in enumerate([0, 2, 4, 5]):
        for index in range(5):
            driver.learn(action, index < win_count)
    for mask in itertools.product([0, 1], repeat=4):
        if any(mask):
            driver.offer(*mask)
            assert driver.choose() == np.flatnonzero(mask)[-1]


@pytest.mark.usefixtures("single_lane")
def test_pfla_applies_its_rule_to_the_offered_actions():
    driver = Driver("pfla", 4)
    driver.offer(1, 1, 1, 1)
    wins = stack([0.0, 300, 600, 900])
    driver.learner.wins, driver.learner.losses = wins, 900 - wins
    driver.learn(3, 1)
    for best_action in 3, 2, 1:
        driver.offer(*(action <= best_action for action in range(4)))
        assert driver.choose() == best_action and driver.to_array(driver.learner.pick()) == 3


def test_the_engines_agree_on_real_slices_of_many_actions():
    environment = {"reward": [index / 40 for index in range(24)], "availability": 0.4}
    assert_engines_agree(make_config(environment, make_automaton("dl_ri"), steps=20, trials=8))


@pytest.mark.parametrize("positioning", [False, True])
def test_a_tree_converges_on_the_best_offered_action(positioning):
    settings = {"resolution": 3, "warm_up": 1, "positioning": positioning}
    automaton = Automaton("hdpa", 6, seed=1, **settings)
    for best_action in 5, 3, 1:
        mask = [action <= best_action for action in range(6)]
        for _ in range(150):
            automaton.learn(0.5 + automaton.choose(mask) / 10)
        assert {automaton.draw(mask) for _ in range(20)} == {best_action}


def test_a_plugin_chooser_is_restricted_through_choose_again():
    @register("subject")
    class Subject(Chooser):
        def start(self):
            self.scores = stack([1, 2, 3, 4])

        def update(self, action, reward):
            self.choose_again()

        def choose_again(self):
            random_action = self.rng.integer(self.actions)
            greedy = self.rng.argmax(self.scores + 0.01 * self.rng.normal(self.actions))
            self.action = where(self.rng.chance(0.2), random_action, greedy)

    automaton = Automaton("subject", 4, seed=1, engine="numpy")
    automaton.learn(0)
    counts = np.bincount([automaton.draw([1, 0, 1, 0]) for _ in range(200)], minlength=4)
    assert counts[1] == counts[3] == 0 and abs(counts[0] - 20) < 4 * 18**0.5


def test_total_slices_is_that_of_the_offered_actions():
    @register("subject")
    class Subject(EvenlyDiscretized):
        def update(self, action, reward):
            self.slices = self.one_hot(action) * self.total_slices

    automaton = Automaton("subject", 4, resolution=2, engine="numpy")
    automaton.learn(1, 0, [1, 0, 1, 0])
    assert automaton.probabilities.tolist() == [0.5, 0.25, 0, 0.25]


def test_a_chooser_that_fixes_its_action_in_update_is_refused():
    @register("subject")
    class Subject(Chooser):
        def update(self, action, reward):
            self.action = self.rng.integer(self.actions)

    with pytest.raises(InputError, match="neither choose_again"):
        Automaton("subject", 3, engine="numpy").choose([1, 0, 1])


def test_a_masked_choice_is_stopped():
    @register("subject")
    class Subject(Scheme):
        def choose(self, draw):
            return 0 * draw

        def update(self, action, reward):
            pass

    with pytest.raises(LacliError, match="chose an action that is not offered"):
        Automaton("subject", 3, engine="numpy").choose([0, 1, 1])


def test_a_rule_that_leaks_probability_is_stopped():
    @register("subject")
    class Subject(Scheme):
        def start(self):
            self.uniform = 1 / self.actions

        def update(self, action, reward):
            self.p = 0.9 * self.p + 0.1 * self.uniform

    with pytest.raises(LacliError, match="not stored in start"):
        Automaton("subject", 3, engine="numpy").learn(1, 0, [1, 0, 1])


@pytest.mark.parametrize(
    "compute_index", [lambda a, r: (a + 1) % r, lambda a, r: a * r + a, lambda a, r: r * a]
)
def test_index_arithmetic_on_the_action_count_is_refused(compute_index):
    @register("subject")
    class Subject(Scheme):
        def start(self):
            self.counts = Table(self.actions**2)

        def update(self, action, reward):
            self.counts[compute_index(action, self.actions)] += 1

    automaton = Automaton("subject", 3, engine="numpy")
    with pytest.raises(LacliError, match="cannot be used to compute an index"):
        automaton.choose([1, 0, 1])
    automaton.choose()
    automaton.learn(1)
