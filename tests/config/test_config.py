import json
import math
import subprocess
import sys

import jsonschema
import numpy as np
import pytest
from helpers import (
    L_RI,
    capture_input_error,
    invoke_command,
    linux_only,
    make_config,
    read_csv_bytes,
    run_cli,
    run_experiment,
    write_file,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import lacli
from lacli.api import list_shipped_configs
from lacli.components.registry import find_component, list_components
from lacli.config.json_schema import build_json_schema
from lacli.config.loader import load_experiment
from lacli.schemes import Learner

CLEAN = """\
title: Café
environments:
  e:
    reward: [0.7, 0.27]
automata:
  a: {scheme: l_ri, a: 0.001}
trials: 10
steps: 100000
seed: 10
"""


def load_document(text):
    return load_experiment(write_file("job.yaml", text)).document


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        "---\n" + CLEAN + "...\n",
        CLEAN.replace("0.001", "1e-3").replace("100000", "1e5").replace("seed: 10", "seed: 010"),
        CLEAN.replace("100000", "100_000").replace("trials: 10", "trials: 10.0"),
        CLEAN.replace("0.7, 0.27", '.7,"0.27",'),
        CLEAN.replace("0.7, 0.27", "70%, 27 %"),
        CLEAN.replace("l_ri", "L_R-I"),
        CLEAN.replace("steps: ", "steps:\t"),
        "defaults: &d {scheme: l_ri, a: 0.5}\n" + CLEAN.replace("scheme: l_ri,", "<<: *d,"),
    ],
)
def test_encodings_and_number_formats_give_the_same_document(content):
    assert load_document(content) == load_document(CLEAN)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("SLrp", "sl_rp"),
        ("GL_R-I", "gae"),
        ("DP_RI", "dp_ri"),
        ("SE-RI", "se_ri"),
        ("ε-Greedy", "epsilon_greedy"),
    ],
)
def test_scheme_lookup_accepts_the_notation_of_papers(spelling, name):
    assert find_component(Learner, spelling).name == name


@pytest.mark.parametrize(
    "name", ["no", "1", "010", "1e3", "null", "2024-01-02", "12:30", "title", "naïve α"]
)
def test_names_are_not_converted_to_yaml_types(name):
    text = CLEAN.replace("  a: {", f"  {name}: {{").replace("Café", name)
    result = lacli.load(lacli.run(write_file("job.yaml", text), "out", steps=2).folder)
    assert (result.summary["automaton"][0], result.title) == (name, name)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("trials:", "trails:", "bad.yaml:7: trails: unknown key; did you mean 'trials'?"),
        ("seed: 10", "seed: 1\nseed: 2", "bad.yaml:10: seed: given twice, first on line 9"),
        (
            "0.27]",
            "1.27]",
            "bad.yaml:4: environments.e.reward[2]: 1.27 is out of range; it must be at most 1",
        ),
        ("0.27]", ".nan]", "expected a finite number, not nan"),
        ("0.27]", "NaN]", "expected a finite number"),
        ("0.27]", "yes]", "expected a number, not true"),
        (
            "[0.7, 0.27]",
            "[[0.7, 0.2], [0.1], [0, 0]]",
            "reward[2]: this row has 1 values, but others have 2",
        ),
        ("[0.7, 0.27]", "[0.7]", "only one action"),
        (
            "[0.7, 0.27]",
            "absent.csv",
            "bad.yaml:4: environments.e.reward: absent.csv: cannot read it",
        ),
        ("[0.7, 0.27]", "[0,7, 0,27]", "0,7 is ambiguous: a comma here separates two values"),
        ("[0.7, 0.27]", "[0,1, 0,1]", "0,1 is ambiguous"),
        ("[0.7, 0.27]", "[0,70,0,27]", "If 0,27 is one number, write 0.27"),
        ("[0.7, 0.27]", "[3, 0, 5, 1]", "at most 1. For values in other units, add scale: [worst"),
        ("a: 0.001", "a: 0,001", "0,001 is ambiguous"),
        ("a: 0.001", "a: [0,01]", "0,01 is ambiguous"),
        ("100000", "100,000", "no separator of thousands"),
        ("100000", "100.000", "100.000 is ambiguous; write 100 or 100000"),
        ("100000", "2.5", "expected an integer"),
        ("    reward", "\treward", "bad.yaml:4: a tab is used for indentation"),
        ("    reward", "    \xa0\xa0reward", "non-breaking spaces"),
        ("0.27]", "0.27", "not valid YAML"),
        ("l_ri", "lrii", "did you mean 'l_ri'?"),
        ("a: 0.001", "b: 0.1", "automata.a.a: missing; add it (reward step)"),
        ("a: 0.001", "a:0.001", "put a space after the colon"),
        ("a: 0.001", "a: {tune: [0.5, 0.1]}", "from low to high"),
        ("a: 0.001", "a: {tuned: [0.1, 0.5]}", "did you mean 'tune'?"),
        ("a: 0.001", "a: [0.1, 0.1]", "in the sweep twice"),
        ("a: 0.001", "a: []", "too short"),
        ("Café", "!!python/object/apply:os.getcwd []", "tags that start with ! are not read"),
        ("seed: 10", "---\nseed: 10", "a second config begins here"),
        ("0.27]", "0.27]\n    penalty: [0.1, 0.2]", "not penalty and reward"),
        ("0.27]", "0.27]\n    weights: [1, 2]", "2 weights for 1 teachers"),
        ("0.27]", "0.27]\n    weights: [0]", "at least one weight"),
        ("0.27]", "0.27]\n    actions: [x, x]", "'x' names two actions"),
        ("0.27]", "0.27]\n    noise: {variance: 1, cut: 0.28}", "use at most 0.27"),
        ("0.27]", "0.27]\n    noise: {varience: 1}", "did you mean 'variance'?"),
        ("0.27]", "0.27]\n    switching: {every: 2, at: [3]}", "not every and at"),
        ("0.27]", "0.27]\n    switching: {at: [3, 3]}", "must increase"),
        ("0.27]", "0.27]\n    switching: {matrix: [[1]]}", "must be 2 × 2"),
        (
            "0.27]",
            "0.27]\n    switching: {matrix: [[1, 0], [0.5, 0.4]]}",
            "matrix[2]: this row sums to 0.9",
        ),
        ("reward: [0.7, 0.27]", "phases: [{reward: [0, 1]}, {reward: [1, 0]}]", "add switching"),
        (
            "reward: [0.7, 0.27]",
            "phases: [{reward: [0, 1]}, {reward: [1, 0, 1]}]",
            "1 × 3, but the first is 1 × 2",
        ),
        ("reward: [0.7, 0.27]", "probabilities: [[0, 1], [1, 0]]", "needs both"),
        ("l_ri, a: 0.001}", "ucb1}\nuntil: 0.9", "ucb1 has no probability vector"),
        ("0.001}", "{tune: [0.1, 1]}}\nuntil: 0.9", "needs an accuracy to meet"),
        ("  a: {", '  "x\\ny": {', "line breaks"),
    ],
)
def test_an_error_has_its_location_and_a_hint(old, new, expected):
    assert old in CLEAN
    assert expected in capture_input_error(CLEAN.replace(old, new))


def test_text_that_is_not_utf8_or_not_a_config_is_rejected():
    assert "bad.yaml:1: this is not UTF-8" in capture_input_error(CLEAN.encode("cp1252"))
    assert "this is no config" in capture_input_error("")


def test_integers_without_spaces_may_span_lines():
    text = CLEAN.replace("[0.7, 0.27]", "[0,1,\n      1,0]")
    assert load_document(text)["environments"]["e"]["reward"] == [0, 1, 1, 0]


def test_a_cut_may_reach_the_bound_despite_rounding():
    result = run_experiment(
        {"penalty": [0.7, 0.3], "noise": {"variance": 1, "cut": 0.1 + 0.2}}, L_RI, steps=2
    )
    assert result.summary["variance"][0] == 1


def test_every_error_of_every_config_is_listed_before_anything_runs(tmp_path):
    bad = CLEAN.replace("[0.7, 0.27]", "[[0.7, 2], [0.1]]").replace("0.001", "[-1, 0.5, 3]")
    paths = (
        write_file("good.yaml", CLEAN),
        write_file("bad.yaml", bad + "stepz: 1\n"),
        "absent.yaml",
    )
    errors = run_cli("run", *paths, status=2).stderr.splitlines()
    assert [error.split(": ")[0] for error in errors] == [
        *(f"bad.yaml:{n}" for n in (4, 4, 6, 6, 10)),
        "absent.yaml",
    ]
    assert not (tmp_path / "results").exists()


def test_errors_of_different_pairs_are_reported_together():
    document = {
        "environments": {"e": {"reward": [0.7, 0.3]}},
        "automata": {"a": L_RI | {"start": [0.2, 0.3, 0.5]}, "b": {"players": [L_RI, L_RI]}},
    }
    with pytest.raises(lacli.InputError) as caught:
        load_experiment(document)
    assert [line.split(": ")[1] for line in str(caught.value).splitlines()] == [
        "automata.a.start",
        "automata.b.players",
    ]


def test_the_stored_config_gives_the_same_result_without_its_tables():
    table = write_file("tables/t.csv", "left,right\n0.1,0.7\n0.3,0.123456789012345678\n")
    path = write_file("job.yaml", make_config({"penalty": "tables/t.csv"}, L_RI))
    invoke_command("run", path, "--steps", "2e1", "--seed", "07")
    table.unlink()
    invoke_command("run", "results/job/experiment.yaml")
    assert read_csv_bytes("results/job") == read_csv_bytes("results/experiment")
    assert lacli.load("results/job").summary["best_action"][0] == "left"


ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(40)
)
WIDE_SWEEP = [n / 1000 for n in range(1, 1000)]
SELA = {
    "scheme": "sela",
    "alpha": WIDE_SWEEP,
    "s_max": WIDE_SWEEP,
    "resolution": 1,
    "window": 10**5,
}
OVER_LIMITS = {
    "file size": lambda: "#" * 2**25,
    "values": lambda: "a: [" + "1," * 10**6 + "]",
    "nesting": lambda: "a: " + "[" * 10**5,
    "aliases": lambda: ALIAS_BOMB,
    "actions": lambda: make_config([0.5] * 10_001, L_RI),
    "teachers": lambda: make_config([[0.5, n / 2000] for n in range(1001)], L_RI),
    "window": lambda: make_config([0.5] * 2, SELA | {"window": 10**9}),
    "cells": lambda: make_config([0.5] * 2, SELA),
    "memory": lambda: make_config([0.5] * 5000, SELA | {"alpha": 1, "s_max": 1}),
    "rows": lambda: make_config([0.5] * 2, L_RI | {"a": WIDE_SWEEP}, steps=10**6, record=10**6),
    "trials": lambda: make_config([0.5] * 2, L_RI, trials=10**11),
    "an endless table": lambda: make_config({"reward": "/dev/zero"}, L_RI),
}


# One process checks every config, because its start-up costs more than most of the checks.
RUN_WITH_RESOURCE_LIMITS = """
import json, resource, sys, time
import lacli

resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
for path in sys.argv[1:]:
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 5, resource.RLIM_INFINITY))
    try:
        lacli.run(path)
    except lacli.InputError as error:
        print(json.dumps([path, str(error)]), flush=True)
"""


@linux_only
def test_input_over_a_limit_is_rejected_with_bounded_memory_and_cpu_time():
    paths = [str(write_file(f"{name}.yaml", create())) for name, create in OVER_LIMITS.items()]
    command = [sys.executable, "-c", RUN_WITH_RESOURCE_LIMITS, *paths]
    output = subprocess.check_output(command, text=True, timeout=300)
    messages = dict(map(json.loads, output.splitlines()))
    assert [*messages] == paths
    for message in messages.values():
        assert "limit" in message or "at most" in message


def test_the_json_schema_accepts_the_shipped_configs_and_rejects_invalid_ones():
    validator = jsonschema.Draft202012Validator(json.loads(json.dumps(build_json_schema())))
    validator.check_schema(validator.schema)
    for path in list_shipped_configs():
        validator.validate(load_experiment(path).document)
    for config in (
        make_config([0.5, 2], L_RI),
        make_config([0, 1], L_RI | {"b": 1}),
        make_config([0, 1], L_RI, trails=1),
    ):
        assert not validator.is_valid(config)


PROBABILITY = st.sampled_from([0, 1, 0.5, 1e-300, 1 - 1e-16]) | st.floats(0, 1)
INVALID_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-3, 5) | st.text("a0.%, ", max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["tune", "at", "reward"]), inner)
    ),
    max_leaves=5,
)


@st.composite
def generate_configs(draw):
    actions, teachers = draw(st.integers(2, 4)), draw(st.integers(1, 2))
    table = st.lists(
        st.lists(PROBABILITY, min_size=actions, max_size=actions),
        min_size=teachers,
        max_size=teachers,
    )
    noise = st.fixed_dictionaries(
        {"variance": PROBABILITY, "cut": st.sampled_from([0, "clip", "widest"])}
    )
    switching = st.sampled_from(
        [{"every": 1}, {"probability": [0, 1]}, {"at": [2]}, {"matrix": np.eye(actions).tolist()}]
    )
    weights = st.lists(st.sampled_from([1e-320, 1, 1e308]), min_size=teachers, max_size=teachers)
    optional = {"noise": noise, "switching": switching, "weights": weights}
    environment = draw(st.fixed_dictionaries({"reward": table}, optional=optional))
    schemes = [
        (k, s)
        for k, s in list_components(Learner).items()
        if not (s.has_real_actions or s.reads_features) and k != "pfla"
    ]
    name, scheme = draw(st.sampled_from(schemes))
    automaton = {"scheme": name}
    for key, p in scheme.get_parameters().items():
        low = p.bounds.get("ge", max(math.nextafter(p.bounds.get("gt", 0), 1), 1e-300))
        high = p.bounds.get("le", 1 - 1e-16)
        strategies = {
            "b": st.booleans(),
            "i": st.integers(1, 3),
            "f": st.sampled_from([low, high, max(low, high / 2)]),
        }
        automaton[key] = draw(strategies[p.dtype.kind])
        if key in ("q_min", "p_min"):
            automaton[key] = min(automaton[key], 1 / actions)
    options = draw(st.fixed_dictionaries({}, optional={"until": st.sampled_from([0.6, 1])}))
    return make_config(environment, automaton, trials=2, steps=12, **options)


def assert_finite(result):
    for column in "p_best", "expected_reward":
        assert (result.curves[column] >= 0).all() and (result.curves[column] <= 1 + 1e-9).all()
    assert all(np.isfinite(result.summary[m]).all() for m in ("power", "regret_se", "accuracy"))


@settings(max_examples=60)
@given(generate_configs())
def test_any_valid_config_runs_to_finite_results(document):
    if (
        "until" not in document
        or find_component(Learner, document["automata"]["a"]["scheme"]).has_probabilities
    ):
        assert_finite(lacli.run(document))


def iterate_entries(node):
    for key, value in list(node.items() if isinstance(node, dict) else enumerate(node)):
        yield node, key
        if isinstance(value, dict | list):
            yield from iterate_entries(value)


@settings(max_examples=200)
@given(generate_configs(), INVALID_VALUES, st.integers(0, 1000), st.booleans())
def test_any_damaged_config_runs_to_finite_results_or_is_rejected(
    document, value, position, through_file
):
    document = json.loads(json.dumps(document)) | {"tuning": {"trials": 1, "generations": 1}}
    parent, key = (entries := list(iterate_entries(document)))[position % len(entries)]
    parent[key] = value
    try:
        result = lacli.run(
            write_file("job.yaml", document) if through_file else document, trials=2, steps=5
        )
    except lacli.InputError as error:
        assert error.exit_code == 2 and str(error)
    else:
        assert_finite(result)


@settings(max_examples=300)
@given(
    st.integers(0, len(CLEAN)), st.text("[]{}:,-&*?|>!#'\"\n\t <0a", max_size=4), st.integers(0, 6)
)
def test_any_edit_of_the_text_is_read_or_rejected(position, inserted, deleted_count):
    try:
        assert load_document(CLEAN[:position] + inserted + CLEAN[position + deleted_count :])[
            "environments"
        ]
    except lacli.InputError as error:
        assert str(error).startswith("job.yaml")
