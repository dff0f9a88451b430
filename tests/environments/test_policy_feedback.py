"""A sampled scheme gets no winner where the environment's rewards depend on the probabilities."""

import pytest
from helpers import make_config

from lacli.api import prepare_simulations
from lacli.environments import Game, Network, SequentialNetwork, TeamGame, register
from lacli.experiment.measure_metadata import list_sampled_measures
from lacli.lanes import full, zeros
from lacli.measures import SystemMeasure
from lacli.measures import register as register_measure


class NetworkPayoffs(Network):
    players = actions = 2

    def payoffs(self, actions):
        return self.probabilities(0).max()


class NetworkState(Network):
    players = actions = 2

    def start(self):
        self.payoff = zeros()

    def advance(self, actions, rewards):
        self.payoff = self.probabilities(0).max()

    def payoffs(self, actions):
        return self.payoff


class ConstantSequence(SequentialNetwork):
    players = actions = 2

    def play(self):
        self.choose(0)

    def respond(self):
        return full(0, 0.5)


class SequencePlay(ConstantSequence):
    def play(self):
        self.choose(self.probabilities(0)[0] > 0.7)


class SequenceRewards(ConstantSequence):
    def assign_reward(self, player, action, reward):
        return self.probabilities(player).max()


class GamePayoffs(Game):
    actions = 2

    def payoffs(self, actions):
        return self.probabilities(0).max()


class TeamPayoffs(TeamGame):
    players, actions = 3, 2

    def payoffs(self, actions):
        return self.chances_of(0) * 0.5


class GameMeans(Game):
    actions = 2

    def payoffs(self, actions):
        return actions[0] == actions[1]

    def means(self, player):
        return self.probabilities(1 - player)


class FirstProbability(SystemMeasure):
    def value(self, system):
        return system.environment.probabilities(0)[0]


@pytest.mark.parametrize(
    "environment",
    [
        *(NetworkPayoffs, NetworkState, SequencePlay, SequenceRewards, GamePayoffs, TeamPayoffs),
        *(ConstantSequence, GameMeans),
    ],
)
def test_mean_reward_has_no_winner_only_if_the_rewards_read_the_policy(environment):
    register("custom")(environment)
    register_measure("first_probability")(FirstProbability)
    config = make_config({"kind": "custom"}, {"scheme": "thompson"}, measures=["first_probability"])
    ((_, job),) = prepare_simulations([config])[0].planned_jobs
    is_affected = environment not in (ConstantSequence, GameMeans)
    assert ("mean_reward" in list_sampled_measures(job)) == is_affected
