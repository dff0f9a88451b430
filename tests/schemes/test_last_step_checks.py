"""A plugin's invalid probabilities are refused even if no later selection reads them."""

import pytest
from helpers import make_config

import lacli
from lacli.environments import SequentialNetwork
from lacli.environments import register as register_environment
from lacli.errors import LacliError
from lacli.schemes import Scheme, register


@pytest.fixture(params=["made NaN", "do not sum to 1"])
def message(request):
    @register("invalid")
    class Invalid(Scheme):
        """Corrupts only the middle probability."""

        def update(self, action, reward):
            zero = self.p[0] - self.p[0]
            self.p[1] = zero / zero if request.param == "made NaN" else 0.9

    return request.param


def assert_refused(environment, message):
    config = make_config(environment, {"scheme": "invalid"}, trials=16, steps=1)
    with pytest.raises(LacliError, match=message):
        lacli.run(config, engine="compiled", progress=False)


def test_a_single_automaton(message):
    assert_refused({"reward": [0.2, 0.5, 0.8]}, message)


def test_a_player_that_never_acts_again(message):
    @register_environment("one_choice")
    class OneChoice(SequentialNetwork):
        players, actions = 2, 3

        def play(self):
            self.choose(0)

        def respond(self):
            return 0.5

    assert_refused({"kind": "one_choice"}, message)


def test_an_online_automaton(message):
    automaton = lacli.Automaton("invalid", 3, seed=1)
    automaton.choose()
    with pytest.raises(LacliError, match=message):
        automaton.learn(1)


def test_a_context_that_never_recurs(message):
    assert_refused({"kind": "contextual", "reward": [[0.2, 0.5, 0.8]] * 1000}, message)
