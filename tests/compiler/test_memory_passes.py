"""The optimisations of memory accesses: short Tables, copies, and packed boolean vectors."""

import numpy as np
import pytest
from engines import ORIGINS, FunctionSpec, create_engine_batches, run_on_engines, verify_passes

from lacli.compiler.ir import AddressSpace, Op
from lacli.compiler.model import infer_signature
from lacli.compiler.target import Processor, Target
from lacli.compiler.trace import trace_model
from lacli.engines.cpu.engine import select_host_target, widen_target
from lacli.lanes import BOOL, INT, REAL, Random, Table, clip, full, when, zeros

# Without permutes, LLVM compiles this target for any host.
MASKED_TARGET = Target(width=16, processor=Processor(512, 32, has_masks=True))
SIGNATURE = infer_signature({"origin": ORIGINS[:16]})


def make_program(record_count, dtype):
    def start(model, origin):
        model.rng, model.total = Random(origin, 0), zeros()
        model.records, model.flags = Table(2 * record_count, dtype), Table(3, BOOL)

    def step(model):
        unclamped = model.rng.integer(record_count + 4) - 2
        first = clip(unclamped, 0, record_count - 1) * 2
        for _ in when(model.rng.chance(0.7)):
            model.records[first + 1] = model.records[first] + 3
            model.records[first] = model.records[first + 1] + model.flags[unclamped]
        model.flags[unclamped] = model.rng.chance(0.5)
        model.total += model.records[first + 1]

    return start, step


def count_indexed_accesses(record_count, target):
    spec = FunctionSpec(*make_program(record_count, REAL), checks_enabled=False)
    verify_passes(spec, SIGNATURE, target)
    functions = trace_model(spec, SIGNATURE).lower(target)
    varying = functions.find_varying_values(target)
    accesses = (node for node in functions.advance.walk() if node.op in (Op.LOAD, Op.STORE))
    return sum(node.inputs[0] in varying for node in accesses)


def test_only_short_tables_on_a_processor_with_masks_are_expanded():
    assert count_indexed_accesses(6, MASKED_TARGET) == 0
    assert count_indexed_accesses(50, MASKED_TARGET) > 0
    assert count_indexed_accesses(6, Target()) > 0


@pytest.mark.parametrize(("dtype", "has_fast_masked_store"), [(INT, False), (REAL, True)])
def test_expanded_accesses_agree_with_numpy(dtype, has_fast_masked_store):
    processor = MASKED_TARGET.processor._replace(has_fast_masked_store=has_fast_masked_store)
    target = MASKED_TARGET._replace(processor=processor)
    state = run_on_engines(*make_program(6, dtype), 20, target=target, origin=ORIGINS[:32])
    assert len(np.unique(state["total"])) > 16


def list_table_stores(start, step, target):
    spec = FunctionSpec(start, step, checks_enabled=False)
    verify_passes(spec, SIGNATURE, target)
    nodes = trace_model(spec, SIGNATURE).lower(target).advance.walk()
    return [n for n in nodes if n.op is Op.STORE and n.storage.space is AddressSpace.TABLE]


def test_a_scatter_is_unmasked_only_while_its_loaded_element_is_current():
    def start(model, origin):
        model.rng, model.records, model.total = Random(origin, 0), Table(8, REAL), zeros()

    def step(model):
        first, other = (clip(model.rng.integer(4), 0, 3) * 2 for _ in range(2))
        for _ in when(model.rng.chance(0.7)):
            old = model.records[first], model.records[first + 1], model.records[other]
            model.records[first], model.records[first + 1] = old[1] + 1, old[0] + 2
        for _ in when(model.rng.chance(0.7), usual=True):
            old = model.records[other]
            model.records[first] = model.total
            for _ in when(model.rng.chance(0.5), usual=True):
                model.records[other] = old + 3  # the store above may have changed this element
        model.total += model.records[other] + 1

    stores = list_table_stores(start, step, Target())
    assert sum(store.inputs[2].attribute is True for store in stores) == 2
    run_on_engines(start, step, 20, target=Target(), origin=ORIGINS[:32])


def test_a_table_that_affects_nothing_else_is_dropped_only_on_request():
    def start(model, origin):
        model.rng, model.total = Random(origin, 0), zeros()
        model.used, model.unused = Table(50, REAL), Table(60, REAL)

    def step(model):
        index = model.rng.integer(50)
        model.total += model.used[index]
        model.used[index] += 1
        model.unused[index] += model.total

    target = Target(has_diagnostics=False, keeps_unused_tables=False)
    assert [n.storage.length for n in list_table_stores(start, step, target)] == [50]
    assert len(list_table_stores(start, step, target._replace(has_diagnostics=True))) == 2
    assert len(list_table_stores(start, step, Target(has_diagnostics=False))) == 2
    batches = create_engine_batches(start, step, target=target, origin=ORIGINS[:32])
    for batch in batches * 2:  # a table carries its values from one call to the next
        batch.advance(10)
    expected, *totals = (batch.take_snapshot()["total"].tolist() for batch in batches)
    assert totals == [expected] * len(totals)
    assert max(expected) > 0


def start_flags(model, origin):
    model.rng, model.flags, model.total = Random(origin, 0), full(30, True, BOOL), zeros()


def replace_flags(model):
    model.flags = model.rng.uniform(30) < 0.5
    for _ in when(model.rng.chance(0.1), rare=True):
        model.flags = ~model.flags
    model.total = 2 * model.total + model.flags[model.rng.integer(30)]


def replace_and_read_old_flags(model):
    old_flags = model.flags
    replace_flags(model)
    model.total += (old_flags & model.flags).sum()


def test_a_vector_that_a_conditional_modifies_is_not_copied():
    program = trace_model(FunctionSpec(start_flags, replace_flags, False), SIGNATURE)
    stores = (node for node in program.lower(Target()).advance.walk() if node.op is Op.STORE)
    assert len({n.storage for n in stores if n.dtype is BOOL and not n.storage.name}) == 1


@pytest.mark.parametrize(
    ("step", "width"), [(replace_flags, 8), (replace_flags, 32), (replace_and_read_old_flags, 16)]
)
def test_boolean_vectors_agree_with_numpy(step, width):
    target = select_host_target(64)._replace(width=width)
    state = run_on_engines(start_flags, step, 12, target=target, origin=ORIGINS[:32])
    assert len(np.unique(state["total"])) > 16


def test_a_processor_with_two_vector_units_widens_fewer_steps():
    def get_width(length, vector_unit_count):
        def start(model, origin):
            model.p = full(length, 0.5) + origin.astype(INT)

        def step(model):
            for _ in range(10):
                model.p = model.p * model.p + 0.1

        processor = Processor(512, vector_unit_count=vector_unit_count)
        program = trace_model(FunctionSpec(start, step, False), SIGNATURE)
        return widen_target(Target(width=16, processor=processor), program).width

    assert [get_width(length, 4) for length in (2, 10, 100)] == [32, 32, 32]
    assert [get_width(length, 2) for length in (2, 10, 100)] == [32, 16, 32]
