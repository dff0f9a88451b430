from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.patches import FancyArrowPatch
from PIL import Image

import lacli
from lacli.errors import InputError
from lacli.measures import Snapshot, SystemMeasure, register
from lacli.plots.graph_layout import StoredGraph
from lacli.plots.snapshots import iterate_snapshot_series
from tests.plot_helpers import (
    assert_no_clipping_or_overlap,
    capture_figure,
    capture_figures,
    get_legend_labels,
    plan_figures,
    plot_on_new_axes,
)

EDGES = [["s", "$a$", 1], ["s", "b", 3], ["$a$", "b", 3], ["b", "$a$", 1], ["$a$", "t", 1]]
EDGES += [["b", "t", 3]]
COORDINATION = [[1, 0], [0, 1]]


def run_experiment(environment, automaton=frozendict(scheme="l_ri", a=0.1), out=None, **keys):
    config = {"environments": {"net": environment}, "automata": {"learner": automaton}}
    return lacli.run(config | {"trials": 4, "steps": 40} | keys, out=out)


def get_snapshot(result, step):
    return result.snapshots["value"][result.snapshots["step"] == step]


@pytest.fixture(scope="module")
def grid_result():
    grid = {"kind": "cellular", "grid": [3, 5], "payoffs": COORDINATION}
    return run_experiment(grid | {"actions": ["black", "gold"]})


@pytest.fixture(scope="module")
def path_result(tmp_path_factory):
    environment = {"kind": "shortest_path", "edges": EDGES, "source": "s", "target": "t"}
    stored = run_experiment(environment, out=tmp_path_factory.mktemp("results"), snapshots=4)
    return lacli.load(stored.folder)


def test_grid_shows_the_stored_actions_in_their_named_colors(grid_result):
    assert [*plan_figures(grid_result)] == ["curves", "grid"]
    figure = capture_figure(grid_result, "grid")
    frames = figure.axes[0].child_axes
    steps = [0, 4, 10, 20, 40]
    assert [frame.get_xlabel() for frame in frames] == [f"Step {step}" for step in steps]
    colors = np.array([to_rgba("black"), to_rgba("gold")])
    for frame, step in zip(frames, steps, strict=True):
        actions = get_snapshot(grid_result, step).astype(int).reshape(3, 5)
        np.testing.assert_array_equal(frame.images[0].get_array(), colors[actions])
    assert get_legend_labels(figure) == ["black", "gold"]
    assert_no_clipping_or_overlap(figure)


def test_each_edge_label_is_the_probability_of_its_edge(path_result):
    names = path_result.nodes["name"].tolist()
    assert names == ["s", "$a$", "b", "t"]
    assert path_result.nodes["mark"].tolist() == ["source", "", "", "target"]
    assert path_result.edges["marked"].tolist() == [1, 0, 0, 1, 0, 0]
    figure = capture_figure(path_result, "graph")
    (axes,) = figure.axes
    labels, node_labels = axes.texts[:6], axes.texts[6:]
    assert [text.get_text() for text in node_labels] == ["s", r"\$a\$", "b", "t"]
    assert [text.get_text() for text in labels] == [
        f"{probability:.2f}" for probability in get_snapshot(path_result, 40)
    ]
    assert len(axes.findobj(FancyArrowPatch)) == 6
    positions = axes.collections[-1].get_offsets()
    midpoints = (positions[path_result.edges["from"]] + positions[path_result.edges["to"]]) / 2
    for label, midpoint in zip(labels, midpoints, strict=True):
        assert np.linalg.norm(label.get_position() - midpoint) < 0.15
    assert positions[0, 0] < positions[1, 0] < positions[3, 0]
    for first, second in combinations(axes.texts, 2):
        assert not first.get_window_extent().overlaps(second.get_window_extent())
    assert_no_clipping_or_overlap(figure)


def test_most_probable_path_maximises_the_product():
    marks = np.array(["source", "", "", "target"], object)
    sources, targets = np.array([0, 0, 1, 1, 2]), np.array([1, 2, 2, 3, 3])
    graph = StoredGraph(np.array([*"sabt"]), marks, sources, targets, np.zeros(5, bool))
    assert graph.find_most_probable_path(np.array([0.6, 0.4, 0.5, 0.5, 1])) == [1, 4]
    assert graph.find_most_probable_path(np.array([0.6, 0.4, 0.1, 0.9, 1])) == [0, 3]


def test_large_graph_gets_its_main_paths_and_an_overview():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(15, 15))
    nx.set_edge_attributes(graph, 1, "weight")
    result = run_experiment({"kind": "shortest_path", "edges": graph, "source": 0, "target": 3})
    figures = capture_figures(result, kinds="graph")
    assert [*figures] == ["graph", "graph-overview"]
    (axes,) = figures["graph"].axes
    assert "of 840 edges" in axes.get_title().replace("\n", " ")
    assert {"0", "1", "2", "3"} <= {text.get_text() for text in axes.texts}


def test_frames_end_when_the_trial_has_stopped():
    grid = {"kind": "cellular", "grid": [3, 3], "payoffs": COORDINATION}
    result = run_experiment(grid, {"scheme": "l_ri", "a": 0.5}, until=0.9, steps=100_000)
    (series,) = iterate_snapshot_series(plan_figures(result)["grid"].views[0], "nodes")
    assert series.steps[-1] < 1000
    np.testing.assert_array_equal(
        series.values[-1], get_snapshot(result, result.snapshots["step"].max())
    )


def test_cellular_graph_colors_each_node():
    result = run_experiment(
        {"kind": "cellular", "edges": nx.cycle_graph(7), "payoffs": COORDINATION}
    )
    assert [*plan_figures(result)] == ["curves", "graph"]
    frame = capture_figure(result, "graph").axes[0].child_axes[0]
    colors, actions = frame.collections[0].get_facecolors(), get_snapshot(result, 0)
    assert ((colors == colors[0]).all(axis=1) == (actions == actions[0])).all()


def test_density_covers_the_range_of_each_cell_and_integrates_to_one():
    environment = {"kind": "objective", "function": "sphere", "dimensions": 2}
    result = run_experiment(
        environment, {"scheme": "carla", "low": -1, "high": [1, 3], "window": 9}
    )
    figure = capture_figure(result, "density")
    for axes, high in zip(figure.axes[1::2], (1, 3), strict=True):
        assert axes.get_xlim() == (-1, high)
        np.testing.assert_allclose(axes.lines[0].get_ydata(), 1 / (high + 1))
        assert axes.lines[-1].get_ydata().mean() * (high + 1) == pytest.approx(1)
    assert_no_clipping_or_overlap(figure)


def test_plugin_snapshot_without_a_layout_gets_a_profile():
    @register("policy")
    class PolicySnapshot(Snapshot):
        def value(self, system):
            return system.average_players(lambda player: player.probabilities())

    result = run_experiment({"reward": [0.9, 0.1, 0.5]}, measures=["policy"])
    assert [*plan_figures(result, metrics="policy")] == ["profile-policy"]
    last_line = capture_figure(result, "profile").axes[1].lines[-1]
    np.testing.assert_array_equal(last_line.get_ydata(), get_snapshot(result, 40))


def test_animation_is_a_reproducible_gif_drawn_only_on_request(path_result):
    assert "animation" not in plan_figures(path_result)
    first, second = (
        lacli.save_figures(path_result, out=directory, kinds="animation") for directory in "ab"
    )
    assert [path.name for path in first] == ["animation.gif"]
    assert first[0].read_bytes() == second[0].read_bytes()
    with Image.open(first[0]) as image:
        assert image.n_frames == 4


def test_kind_without_snapshots_is_explained(grid_result):
    with pytest.raises(InputError, match="density needs snapshots of a density"):
        lacli.save_figures(grid_result, out="figures", kinds="density")


def test_default_sweep_of_channels_shows_total_regret():
    result = run_experiment({"kind": "channels", "reward": [0.2, 0.5, 0.8], "players": [2, 3]})
    panels = plan_figures(result)["sweep"].create_panels()
    assert "total_regret" in [panel.measure for panel in panels]


def test_long_vector_is_drawn_as_curves_and_not_as_a_panel_for_each_entry():
    result = run_experiment(
        {"reward": [[0.8, 0.3]] * 20},
        {"scheme": "l_ri", "a": [0.1, 0.2]},
        measures=["teacher_reward"],
    )
    specs = plan_figures(result)
    assert [panel.measure for panel in specs["sweep"].create_panels()] == ["power", "p_best"]
    assert "teacher_reward" in [panel.measure for panel in specs["curves"].create_panels()]


def test_system_row_adds_no_convergence_curve():
    @register("joint_reward")
    class JointReward(SystemMeasure):
        def value(self, system):
            return system.average_players(lambda player: player.expected_reward)

    game = {"kind": "game", "payoffs": [COORDINATION, COORDINATION]}
    result = run_experiment(game, measures=["joint_reward"], until=0.9, steps=500)
    assert len(result.summary["player"]) == 3
    assert len(plot_on_new_axes(result, kind="time_to_converge").lines) == 1
