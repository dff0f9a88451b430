"""The policies of warm-up schemes and sampled schemes, as a masked network reads them."""

from helpers import assert_near, run_experiment

EDGES = [["s", "a", 1], ["s", "t", 9], ["a", "b", 1], ["a", "t", 9], ["b", "t", 1]]
ROUTES = {"kind": "shortest_path", "source": "s", "target": "t", "edges": EDGES}


def test_no_walk_converges_during_the_warm_up():
    automaton = {"scheme": "dp_ri", "resolution": 20, "warm_up": 5}
    keys = {"until": 0.99, "steps": 1000, "snapshots": 0, "trials": 64}
    result = run_experiment(ROUTES, automaton, keep_trials=True, **keys)
    assert result.trials["steps_to_converge"].min() > 10
    assert result.summary["accuracy"][0] > 0.9


def test_p_best_of_a_sampled_scheme_is_unbiased():
    """The first walk takes the best path with probability 1/4."""
    automaton = {"scheme": "thompson"}
    curves = run_experiment(ROUTES, automaton, steps=1, snapshots=0, trials=1000).curves
    assert_near(curves, "p_best", 0.25, index=0)


def test_received_reward_is_that_of_the_walk_under_any_name():
    keys = {"measures": [{"measure": "received_reward", "name": "copy"}], "snapshots": 0}
    summary = run_experiment(ROUTES, {"scheme": "l_ri", "a": 0}, steps=1, trials=8, **keys).summary
    assert summary["copy"][0] == summary["received_reward"][0] == 1
