"""Rejects side effects in a method that may be called any number of times per step."""

from collections.abc import Iterator
from contextlib import contextmanager

from lacli.errors import RuleError
from lacli.lanes.backend import get_backend
from lacli.lanes.mutations import Mutation, MutationTracker, VectorRef
from lacli.lanes.random import Random
from lacli.lanes.state import Part, walk_state


@contextmanager
def forbid_mutation(method: str, exempt_part: Part | None = None) -> Iterator[None]:
    """Raise RuleError if `method` mutates any state outside `exempt_part`.

    Such a mutation would make results depend on the recorded steps and on the chosen measures.
    """
    backend = get_backend()
    # Every model is traced before it runs, so one check in the trace is enough.
    if not (backend.checks_enabled and backend.is_tracing):
        yield
        return
    allowed_ids: set[int] = set()
    for _, reference, value in walk_state(exempt_part) if exempt_part else ():
        allowed_ids |= {id(reference.holder), id(value)}
    tracker = MutationTracker()
    yield
    for mutation in tracker.collect_mutations():
        if mutation.key[0] not in allowed_ids:
            exception = " but its own attributes" if exempt_part else ""
            effect = _describe_mutation(mutation)
            raise RuleError(f"{method} must change nothing{exception}, but it {effect}")


@contextmanager
def discard_mutations() -> Iterator[None]:
    """Restore every attribute and vector when the context exits. Tables are not restored."""
    tracker = MutationTracker()
    yield
    for mutation in tracker.collect_mutations():
        mutation.reference.set(mutation.old)


def _describe_mutation(mutation: Mutation) -> str:
    if isinstance(mutation.reference, VectorRef):
        return "changes a vector"
    for part in get_backend().parts.values():
        if isinstance(part, Random) and vars(part) is mutation.reference.holder:
            return "draws a random number"
    return f"changes {mutation.reference.name}"
