"""Declarations that would corrupt a column, or that a simulator cannot honour, are refused."""

import pytest
from helpers import L_RI

import lacli
from lacli.environments import (
    Environment,
    PythonEnvironment,
    Real,
    ReportedMeasure,
    Vector,
    register,
)
from lacli.measures import Measure
from lacli.measures import register as register_measure


class Constant(PythonEnvironment):
    actions = 2

    def reset(self, rng):
        pass

    def step(self, action):
        return 1


def run_simulators(*attributes, **keys):
    kinds = [f"simulator{index}" for index in range(len(attributes))]
    for kind, namespace in zip(kinds, attributes, strict=True):
        register(kind)(type(kind, (Constant,), namespace))
    config = {"environments": {kind: {"kind": kind} for kind in kinds}, "automata": {"A": L_RI}}
    return lacli.run(config | keys, trials=8, steps=2, jobs=1, engine="numpy")


@pytest.mark.parametrize("name", ["steps", "trials", "player", "converged", "success", "load_se"])
def test_reserved_name_is_refused(name):
    with pytest.raises(lacli.InputError, match=f"simulator0: .* a column called {name};"):
        run_simulators({name: ReportedMeasure()})


def test_reserved_name_of_a_default_measure_is_refused():
    @register_measure("trials")
    class Trials(Measure):
        def value(self, player):
            return player.step

    @register("custom")
    class Custom(Environment):
        actions, default_measures = 2, ("trials",)

        def respond(self, action):
            return action == 1

    with pytest.raises(lacli.InputError, match="a column called trials;"):
        lacli.run({"environments": {"e": {"kind": "custom"}}, "automata": {"A": L_RI}})


@pytest.mark.parametrize("other", [{"better": "less"}, {"better": "more", "kind": "total"}])
def test_one_name_with_two_meanings_is_refused(other):
    with pytest.raises(lacli.InputError, match="load has another `kind` or `better`"):
        run_simulators({"load": ReportedMeasure(better="more")}, {"load": ReportedMeasure(**other)})


def test_name_of_a_listed_measure_is_refused():
    measures = [{"measure": "changes", "name": "load"}]
    with pytest.raises(lacli.InputError, match="also a name in `measures`"):
        run_simulators({"load": ReportedMeasure()}, measures=measures)


def test_setting_with_the_same_name_gets_a_prefix():
    first, second = ({"load": ReportedMeasure(label)} for label in "AB")
    summary = run_simulators(first, second, {"load": Real(default=3)}).summary
    assert summary["load"][:2].tolist() == [0, 0]
    assert summary["environment_load"][2] == 3


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"has_real_actions": True}, "a finite set of actions"),
        ({"prepare": classmethod(lambda _, setup: setattr(setup, "teachers", 2))}, "one teacher"),
        ({"trials_per_block": "32"}, "must be a positive integer"),
        ({"rng": ReportedMeasure()}, "self.rng is reserved"),
    ],
)
def test_unsupported_simulator_is_refused(attributes, message):
    with pytest.raises(lacli.InputError, match=message):
        run_simulators(attributes)


def test_invalid_reward_of_a_method_without_source_is_reported():
    with pytest.raises(lacli.LacliError, match="gave reward = '0b"):
        run_simulators({"step": bin})


def test_vector_parameter_of_a_measure_is_refused():
    with pytest.raises(lacli.InputError, match=r"Weighted\.weights is a Vector"):
        type("Weighted", (Measure,), {"weights": Vector(default=[1, 2])})


@pytest.mark.parametrize("name", [5, "a\0b"])
def test_invalid_result_name_is_refused(name):
    config = {"environments": {"e": {"reward": [0, 1]}}, "automata": {"A": L_RI}}
    with pytest.raises(lacli.InputError, match="name"):
        lacli.run(config, "results", name=name)
