"""Detects whether a plugin's environment changes its state, or reacts to the players' policies."""

from collections.abc import Iterator
from contextlib import contextmanager

from lacli.components.registry import is_builtin
from lacli.environments.base import Environment
from lacli.lanes import Lanes, Random, StateArray, Table
from lacli.lanes.backend import get_backend
from lacli.lanes.state import walk_state
from lacli.trial.policy_readers import GroupPolicyReader


@contextmanager
def record_state_changes(environment: Environment) -> Iterator[None]:
    """Record the dependency "state" if the traced body changes the environment, or could."""
    if is_builtin(type(environment)) or not get_backend().is_tracing:
        yield
        return
    before = _snapshot_state(environment)
    yield
    for path, value in _snapshot_state(environment).items():
        if before.get(path) is not value or isinstance(value, Table | StateArray):
            get_backend().metadata.dependencies.add("state")


@contextmanager
def record_policy_feedback(environment: Environment) -> Iterator[None]:
    """Record the dependency "policy feedback" if the traced body reads a player's probabilities.

    The body must run no measure, as the measures of a game or a network read them too.
    """
    if is_builtin(type(environment)) or not get_backend().is_tracing:
        yield
        return
    dependencies = get_backend().metadata.dependencies
    earlier = {*dependencies}
    dependencies.discard("policy")
    yield
    if "policy" in dependencies:
        dependencies.add("policy feedback")
    dependencies |= earlier


def _snapshot_state(environment: Environment) -> dict[str, object]:
    """Return the state by path, without the step count and the generators, which always change."""
    attributes = walk_state(
        environment, lambda part: not isinstance(part, GroupPolicyReader | Random)
    )
    return {
        path: value.data if isinstance(value, Lanes) else value
        for path, _, value in attributes
        if path != "_step"
    }
