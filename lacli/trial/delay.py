"""Delayed learning: the reward of step t is learnt at the end of step t + `delay`."""

from collections.abc import Iterable, Iterator
from typing import Any

from lacli.components.observation import Observation
from lacli.lanes import (
    INT,
    REAL,
    Lanes,
    Part,
    Table,
    attribute_checks_to,
    minimum,
    positions,
    repeat,
    when,
    where,
    zeros,
)
from lacli.lanes.backend import DType
from lacli.trial.agent import Agent
from lacli.trial.groups import AgentGroup, Feedback, UnrolledGroup


class DelayQueue(Part):
    """A ring buffer of one agent's recent steps. `delay` may vary by trial, up to `max_delay`."""

    def __init__(self, group: AgentGroup[Any], delay: Lanes, max_delay: int) -> None:
        assert isinstance(group, UnrolledGroup)
        self.group, self.delay, self.capacity = group, delay, max_delay + 1
        self.agent: Agent
        (self.agent,) = group.agents
        interaction = group.create_interaction(self.agent)
        self.request_count = interaction.request_count
        self.actions = Table(self.capacity * self.request_count, interaction.action_dtype)
        self.rewards = Table(self.capacity * self.request_count)
        self.observation_tables = [
            None if field is None else Table(self.capacity * max(field.length, 1), field.dtype)
            for field in self.agent.observation
        ]
        self.write_index = zeros(dtype=INT)
        self.stored_step_count = zeros(dtype=INT)  # before the current step

    def record_feedback(self, feedback: Iterable[Feedback]) -> Iterator[Feedback]:
        """Store each item of the current step's `feedback`, and yield it."""
        for item in feedback:
            index = self.write_index * self.request_count + item.index_in_step
            self.actions[index], self.rewards[index] = item.actions[0], item.rewards[0]
            yield item

    def update_agent(self, reward_dtype: DType = REAL) -> None:
        """Update the agent from the step that is due, if any, under that step's observation.

        The caller must then set the next observation.
        A scheme may consume no draw for a BOOL reward, so `reward_dtype` restores that type.
        """
        agent, is_due = self.agent, self.stored_step_count >= self.delay
        read_index = self.write_index - self.delay
        read_index += (read_index < 0) * self.capacity
        self._store_observation()
        observation = self._load_observation(read_index)
        learns_now = is_due
        if agent.copies is not None:
            learns_now = is_due & (observation.context == agent.observation.context)
        for _ in when(~learns_now, rare=agent.copies is None):
            with attribute_checks_to(agent.spec):
                agent.learner._skip_update()
        for _ in when(is_due, usual=True):
            if any(self.observation_tables):
                for _ in when(self.delay > 0, usual=True):
                    agent.set_observation(observation)
            outcome = self.group.collect_feedback(self._load_feedback(read_index, reward_dtype))
            with attribute_checks_to(agent.spec):
                agent.learner.restore_choice(outcome.actions[0])
            self.group.update(outcome, lambda *_: None)
        self.write_index = where(self.write_index + 1 == self.capacity, 0, self.write_index + 1)
        self.stored_step_count = minimum(self.stored_step_count + 1, self.capacity)

    def _load_feedback(self, step_index: Lanes, reward_dtype: DType) -> Iterator[Feedback]:
        for request_index in self.group.create_interaction(self.agent).iterate_requests():
            index = step_index * self.request_count + request_index
            reward = self.rewards[index].astype(reward_dtype)
            yield Feedback(request_index, [self.actions[index]], [reward])

    def _store_observation(self) -> None:
        for table, field in zip(self.observation_tables, self.agent.observation, strict=True):
            if table is None or field is None:
                continue
            if not field.length:
                table[self.write_index] = field
                continue
            for index in repeat(field.length):
                table[self.write_index * field.length + index] = field[index]

    def _load_observation(self, step_index: Lanes) -> Observation:
        def load_field(table: Table | None, current: Lanes | None) -> Lanes | None:
            if table is None or current is None:
                return None
            length = current.length
            return table[step_index * length + positions(length) if length else step_index]

        return Observation(*map(load_field, self.observation_tables, self.agent.observation))
