"""Detects the state that the body of a loop or conditional mutates."""

import operator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from lacli.errors import RuleError
from lacli.lanes.backend import INT, REAL, ValueType, allocate_serial, get_backend
from lacli.lanes.promotion import get_common_dtype, get_common_length
from lacli.lanes.source import EARLY_EXIT_MESSAGE
from lacli.lanes.state import AttributeRef, flatten_container
from lacli.lanes.values import Lanes, Operand

NUMERIC_TYPES = Lanes, Real, np.bool_
_MISSING = sentinel("_MISSING")


class VectorRef(NamedTuple):
    """A vector that was mutated in place, by `vector[index] = element`."""

    vector: Lanes

    @property
    def key(self) -> tuple[int, Any]:
        return id(self.vector), ()

    def get(self) -> Lanes:
        return self.vector.copy()

    def set(self, value: Any) -> None:
        self.vector.assign_in_place(value)


class Mutation(NamedTuple):
    reference: AttributeRef | VectorRef
    old: Operand
    new: Operand

    @property
    def key(self) -> tuple[int, Any]:
        return self.reference.key

    @property
    def widens_type(self) -> bool:
        old = self.old
        return not isinstance(old, Lanes) or self.value_type != (old.dtype, old.length)

    @property
    def value_type(self) -> ValueType:
        """The narrowest type that can hold both `old` and `new`."""
        is_constant = not isinstance(self.old, Lanes) and not isinstance(self.new, Lanes)
        dtype = get_common_dtype(self.old, self.new)
        # A counter that starts as a Python 0 could overflow 32 bits.
        return ValueType(
            REAL if is_constant and dtype is INT else dtype, get_common_length(self.old, self.new)
        )


def _flatten_tuples(values: dict[tuple[Any, ...], Any]) -> dict[tuple[Any, ...], Any]:
    return {(*keys[0], *keys[1:]): value for keys, value in flatten_container(values).items()}


class MutationTracker:
    """Takes a snapshot of every Part, for `collect_mutations` to compare with."""

    def __init__(self) -> None:
        backend = get_backend()
        self._start_serial = allocate_serial()
        self._edited_vectors: dict[int, tuple[Lanes, Lanes]] = {}
        namespaces = map(vars, backend.parts.values())
        self._snapshots = [
            (namespace, flatten_container(namespace, keep_immutable=True))
            for namespace in namespaces
        ]
        backend.mutation_trackers.append(self)

    def record_vector_edit(self, vector: Lanes) -> None:
        if vector.serial < self._start_serial and id(vector) not in self._edited_vectors:
            self._edited_vectors[id(vector)] = vector, vector.copy()

    def collect_mutations(self) -> list[Mutation]:
        """Stop tracking, and return the mutations since the snapshot."""
        if get_backend().mutation_trackers.pop() is not self:
            raise RuleError(EARLY_EXIT_MESSAGE)
        mutations = [
            Mutation(VectorRef(new), old, new.copy()) for new, old in self._edited_vectors.values()
        ]
        for namespace, before in self._snapshots:
            after = flatten_container(namespace, keep_immutable=True)
            if len(before) == len(after) and all(
                map(operator.is_, before.values(), after.values())
            ):
                continue
            if any(isinstance(v, tuple) and v is not after.get(k) for k, v in before.items()):
                before, after = _flatten_tuples(before), _flatten_tuples(after)
            for keys in before | after:
                old, new = before.get(keys, _MISSING), after.get(keys, _MISSING)
                if new is not old and (
                    mutation := self._compare_values(AttributeRef(namespace, keys), old, new)
                ):
                    mutations.append(mutation)
        return mutations

    def _compare_values(self, reference: AttributeRef, old: Any, new: Any) -> Mutation | None:
        name = f"self.{reference.name}"
        if old is _MISSING and len(reference.keys) == 1:
            raise RuleError(
                f"{name} is first set during a step or in a loop; set it in start() too"
            )
        if isinstance(old, Lanes) and id(old) in self._edited_vectors:
            old = self._edited_vectors[id(old)][1]
        if type(old) is type(new) and isinstance(old, Real | str | list | tuple) and old == new:
            return None
        if not isinstance(old, NUMERIC_TYPES) or not isinstance(new, NUMERIC_TYPES):
            raise RuleError(
                f"self.{reference.keys[0]} changes during a step or in a loop, so it must stay a "
                "number, or a vector from self.zeros(), self.full(x) or stack([...])"
            )
        return Mutation(reference, old, new)  # type: ignore[arg-type]
