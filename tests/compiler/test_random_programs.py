"""Random programs that carry state through conditionals and loops.

The NumPy engine executes their Python directly, so it is an oracle for every compiler pass.
"""

import os
import random

import numpy as np
import pytest
from engines import ORIGINS, FunctionSpec, assert_same_bytes, run_on_engines, verify_passes

from lacli import lanes
from lacli.compiler.model import infer_signature
from lacli.compiler.target import Target
from lacli.engines.cpu.engine import select_host_target
from lacli.lanes.backend import MAX_UNROLLED_LENGTH

PROGRAM_COUNT = int(os.environ.get("LACLI_RANDOM_PROGRAMS", "16"))
SIZES = 3, MAX_UNROLLED_LENGTH, MAX_UNROLLED_LENGTH + 1, 50

START = """
def build(m, rng, first):
    m.rng, m.table, m.count = rng, Table(N), 0
    m.x, m.y, m.k = m.rng.uniform(), zeros() + first, m.rng.integer(N)
    m.u, m.v, m.w = m.rng.uniform(N), zeros(N), positions(N)
    return m

def start(m, origin, shared):
    build(m, Random(origin, 0), 0).shared = shared
    m.team = StateArray(TEAM, lambda index: build(Part(), m.rng, index))
    m.votes = zeros(TEAM)
"""
# A letter in braces is a placeholder for a Real, Integer, Position (index), Condition or Vector.
LEAVES = {
    "R": ["m.x", "m.y", "m.count", "0.25", "m.rng.uniform()"],
    "I": ["m.k", "m.rng.integer(5)", "full(0, 2, INT)"],
    "P": ["m.k", "0", "N - 1", "1", "m.rng.integer(N)"],
    "C": ["m.rng.chance(0.5)", "m.k < 2"],
    "V": ["m.u", "m.v", "m.u", "m.v", "(m.w * 0.5)"],
}
EXPRESSIONS = {
    "R": [
        *("({R} + {R})", "({R} * 0.5 - {I})", "where({C}, {R}, {R} * 1.0)", "{V}.mean()"),
        *("{V}.max()", "{V}[{P}]", "m.table[{P}]", "{V}.cumsum()[{P}]", "{V}.drop_last().min()"),
        *("shared[{I} % 3, {P}]", "m.w[{P}]"),
    ],
    "I": ["({V} > {R}).sum()", "({I} >> {I} * 11)", "({I} << {I} * 9 & 63)", "m.w[{P}]"],
    "P": ["m.rng.argmax({V})", "{I} % N", "({V}.drop_last().cumsum() < {R}).sum()"],
    "C": ["(m.x < {R})", "({V} > {R}).any()", "(({C}) & ({C}))", "~({C})"],
    "V": [
        *("({V} + {V})", "({V} * 0.5 - {R})", "where({C}, {V}, {V})", "maximum({V}, {R})"),
        *("({V} / (1 + sqrt(abs({V}))))", "({V}.cumsum() / N)", "m.table.vector()"),
        *("({V} + (positions(N) == {P}) * {R})", "m.rng.uniform(N)", "shared[1, positions(N)]"),
        *("{V}[(m.w + {I}) % N]", "m.table[(positions(N) * {I}) % N]", "bincount(m.w % N, N, {V})"),
        "stack([{R}, {R}] * (N // 2) + [1.0] * (N % 2))",
    ],
}
STATEMENTS = [
    *("m.x = {R} + zeros()", "m.y += {R}", "m.k = full(0, {P}, INT)", "m.count += 1"),
    *("m.u = {V}.copy()", "m.v = {V}.copy()", "m.u, m.v = m.v, m.u", "m.x, m.y = m.y, m.x"),
    *("m.u[{P}] = {R}", "m.v[{P}] += {R}", "m.w[{P}] = {I} % 9", "m.table[{P}] = {R}"),
    *("m.v += (positions(N) == {P}) * {R}", "m.w += positions(N) == {P}"),
    "m.u, m.v = {V}.copy(), {V}.copy()",
]


class ProgramGenerator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.leaves = {letter: list(choices) for letter, choices in LEAVES.items()}
        self.names = 0

    def expand_template(self, template, depth=2):
        first, *rest = template.split("{")
        for fragment in rest:
            nested = depth and self.random.random() < 0.6
            choice = self.random.choice((EXPRESSIONS if nested else self.leaves)[fragment[0]])
            first += f"({self.expand_template(choice, depth - 1)}){fragment[2:]}"
        return first

    def generate_block(self, depth, in_team=False):
        outer = {letter: list(choices) for letter, choices in self.leaves.items()}
        count = self.random.randint(1, 2 + depth)
        lines = [line for _ in range(count) for line in self.generate_statement(depth, in_team)]
        self.leaves = outer
        return [f"    {line}" for line in lines]

    def generate_statement(self, depth, in_team):
        self.names += 1
        name, variant = f"t{self.names}", self.random.randrange(14 if depth else 9)
        if variant < 7:
            return [self.expand_template(self.random.choice(STATEMENTS))]
        if variant < 9:  # a local vector, which must keep its value while the state changes
            lines = [
                self.expand_template(name + " = {V}.copy()"),
                self.expand_template(name + "[{P}] = {R}"),
            ]
            self.leaves["V"] += [name] * 2
            return lines[: variant - 6]
        if variant < 11:
            edits = [self.expand_template(f"    {v}[{{P}}] = {{R}}") for v in self.leaves["V"][5:6]]
            return [
                self.expand_template("for _ in when({C}):"),
                *edits,
                *self.generate_block(depth - 1, in_team),
            ]
        if variant == 11:
            iteration_count = self.random.choice(["2", "7", "N", "N"])
            outer, self.leaves["P"] = (
                self.leaves["P"],
                [name if iteration_count == "N" else f"{name} % N"] * 9,
            )
            self.leaves["P"] += outer
            header = f"for {name} in repeat({iteration_count}):"
            body = self.generate_block(depth - 1, in_team)
            self.leaves["P"] = outer
            return [header, *body]
        if variant == 12 or in_team:
            header = "for _ in repeat_while(lambda: m.rng.chance(0.3)):"
            return [header, *self.generate_block(depth - 1, in_team)]
        member = [f"def {name}(m, index, vote):", *self.generate_block(depth - 1, in_team=True)]
        return [
            *member,
            self.expand_template("    return {R} + vote"),
            f"m.votes = m.team.map({name}, m.votes)",
        ]


@pytest.mark.parametrize("seed", range(PROGRAM_COUNT))
def test_engines_agree_and_trials_are_independent(seed):
    source = "\n".join(
        [START, "def step(m):", "    shared = m.shared", *ProgramGenerator(seed).generate_block(2)]
    )
    print(source)
    namespace = {
        **vars(lanes),
        "N": SIZES[seed % 4],
        "TEAM": (2, MAX_UNROLLED_LENGTH + 1)[seed % 5 < 2],
    }
    exec(source, namespace)
    wide_target = select_host_target(64)._replace(width=(16, 32)[seed // 16 % 2])
    targets = wide_target, select_host_target(1), select_host_target(8), Target()
    shared = np.random.default_rng(0).random((3, namespace["N"]))

    def run_program(origins, **options):
        options["checks_enabled"] = seed % 3 == 0  # Some shifts overflow; failures must agree too.
        return run_on_engines(
            namespace["start"], namespace["step"], 3, origin=origins, shared=shared, **options
        )

    target = targets[seed // 4 % 4]._replace(
        has_diagnostics=seed % 2 == 0, is_optimized=seed % 7 > 1
    )
    signature = infer_signature({"origin": ORIGINS, "shared": shared})
    verify_passes(
        FunctionSpec(namespace["start"], namespace["step"], seed % 3 == 0), signature, target
    )
    batch_state = run_program(ORIGINS[:32], target=target)
    for name, single_lane in run_program(ORIGINS[5:6], target=target, compiled=False).items():
        assert_same_bytes(batch_state[name][..., 5:6], single_lane, name)
