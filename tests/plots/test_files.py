"""Which figures are written, where, and under what names."""

import contextlib
import csv
import os
import signal
import subprocess
from pathlib import Path
from unittest import mock

import pytest
import yaml
from helpers import (
    CHECKOUT,
    L_RI,
    LACLI,
    MEANS,
    MIMO,
    get_shipped_config,
    invoke_command,
    linux_only,
    make_config,
    wait_until,
)
from matplotlib.figure import Figure
from plot_helpers import (
    capture_figures,
    get_legend_labels,
    plan_figures,
)

import lacli

PAPER_CONFIGS = "ca1", "ca3", "ca5", "cb1", "cb3", "cb5", "sela_slow", "sela_rapid"


def store_result(name, **plot):
    document = make_config(MEANS, L_RI, trials=2, steps=3, plot=plot)
    document["automata"]["b"] = MIMO
    return lacli.run(document, "out", name=name)


def save_and_list(*arguments, **options):
    with mock.patch.object(Figure, "savefig"):  # the files are empty, which is quicker
        return [path.as_posix() for path in lacli.save_figures(*arguments, **options)]


def test_the_shipped_configs_give_the_papers_twelve_figures():
    specs = plan_figures(
        *(lacli.run(get_shipped_config(name), trials=2, steps=12) for name in PAPER_CONFIGS)
    )
    authors = {"ansari": "Ansari and Papavassilopoulos (1999)", "sela": "Papadimitriou (1994)"}
    numbers = [("ansari", n) for n in range(2, 6)] + [("sela", n) for n in range(2, 10)]
    assert list(specs) == ["curves", *(f"{paper}-fig{n}" for paper, n in numbers)]
    for paper, n in numbers:
        spec = specs[f"{paper}-fig{n}"]
        assert spec.title.startswith(f"{authors[paper]}, Fig. {n}: ")
        even_measure = "total_penalty" if paper == "ansari" else "expected_reward"
        assert {panel.measure for panel in spec.create_panels()} == {
            "p_best" if n % 2 else even_measure
        }
        if paper == "sela":
            ((view,), (panel,)) = spec.views, spec.create_panels()
            setting = ("Low noise", "High noise")[n % 4 < 2], ("slow", "rapid")[n > 5]
            assert (panel.title, view.result.name) == (setting[0], f"sela_{setting[1]}")
            assert spec.title.endswith("{}, {} switching".format(*setting).lower())


def test_a_groups_figure_has_a_curve_for_each_environment():
    for name in "cb1", "cb3", "cb5":
        lacli.run(get_shipped_config(name), "out", trials=2, steps=12)
    (figure,) = capture_figures("out", figures="fig5").values()
    assert get_legend_labels(figure) == ["CB1", "CB3", "CB5"]


@pytest.mark.parametrize("name", ["sela_slow", "sela_rapid", "ablation"])
def test_the_sela_figures_keep_the_parameters_of_table_1(name):
    with (CHECKOUT / "results/table1/summary.csv").open(encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    tuned = {
        (row["automaton"], float(row["switch_probability"]), float(row["variance"])): row
        for row in table
    }
    document = yaml.safe_load(get_shipped_config(name).read_bytes())
    document["automata"].pop("SELA, α = 0", None)
    for row in lacli.run(document, trials=1, steps=1).records():
        rate = row["switch_probability"] if name == "ablation" else 1 / row["switch_every"]
        tuned_row = tuned[row["automaton"], rate, row["variance"]]
        names = tuned_row["tuned"].split()
        assert [row[name] for name in names] == [float(tuned_row[name]) for name in names]


def test_a_selection_never_replaces_a_full_figure():
    store_result("x", group="g")
    store_result("y", group="g", metrics="p_best", kinds="curves")
    store_result("z", figures={"fig1": {"automata": ["a", "b"]}, "fig2": {"automata": "a"}})
    assert save_and_list("out") == [
        *("out/x/curves.png", "out/x/comparison.png", "out/y/curves.png"),
        *("out/z/fig1.png", "out/z/fig2.png", "out/g-p_best.png", "out/g-expected_reward.png"),
    ]
    assert save_and_list("out", automata="b") == [
        *("out/x/curves-b.png", "out/y/curves-b.png", "out/z/fig1-b.png"),
        *("out/g-p_best-b.png", "out/g-expected_reward-b.png"),
    ]
    assert save_and_list("out/z", metrics="power") == ["out/z/comparison-power.png"]
    assert save_and_list("out", figures="fig2", out="paper") == ["paper/z/fig2.png"]
    assert save_and_list("out/y", ["pdf"], out="paper") == ["paper/curves.pdf"]


def test_each_panel_can_have_a_file():
    assert save_and_list(store_result("x", split=True, kinds="curves")) == [
        "out/x/curves-p_best.png",
        "out/x/curves-expected_reward.png",
    ]


def test_flags_override_the_config_and_an_edit_to_the_stored_config_applies():
    directory = store_result("x", width="page", title="Old").folder
    path = directory / "experiment.yaml"
    path.write_text(path.read_text().replace("title: Old", "title: none, xlim: [0, 1e3]"))
    spec = plan_figures(lacli.load(directory), width=3)["curves"]
    assert (spec.title, spec.options.xlim, spec.options.width) == ("", [0, 1000], 3)
    path.write_text(path.read_text().replace("xlim", "xlin"))
    with pytest.raises(lacli.InputError, match=r"experiment.yaml: plot.xlin: .*'xlim'"):
        lacli.save_figures(directory)


def test_the_flags_reach_the_figure():
    store_result("x")
    flags = "--metric p_best --kind curves --width 3 --no-title --xlim auto 1e3 --log y"
    flags += " --range p_best 1% 50% --format PDF --intervals student"
    with mock.patch.object(Figure, "savefig", autospec=True) as savefig:
        output = invoke_command("plot", "out", *flags.split())
    assert output == f"Wrote {Path('out/x/curves-p_best.pdf')}\n"
    figure = savefig.call_args.args[0]
    (axes,) = figure.axes
    assert (figure.texts, figure.get_figwidth(), axes.get_xlim()) == ([], 3, (0, 1000))
    assert (axes.get_ylim(), axes.get_yscale()) == ((0.01, 0.5), "log")


@linux_only
def test_one_result_is_drawn_with_only_its_group_even_through_a_symlink():
    Path("elsewhere").mkdir()
    Path("out").mkdir()
    Path("out/x").symlink_to("../elsewhere")
    for name, group in ("x", "g"), ("y", "g"), ("z", "h"):
        store_result(name, group=group, kinds="curves", metrics="regret")
    Path("out/z/summary.csv").unlink()  # damage outside the group is not an error
    assert save_and_list("out", only=["x"]) == ["out/x/curves.png", "out/g-regret.png"]


@linux_only
@pytest.mark.parametrize("signal_number, exit_status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_a_stopped_plot(signal_number, exit_status):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("one core draws without workers")
    store_result("x", figures={f"fig{n}": {} for n in range(400)})
    process = subprocess.Popen(
        [*LACLI, "plot", "out"],
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # may be SIG_IGN here
    )
    try:
        wait_until(Path("out/x/fig0.png").exists)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        # Ctrl-C signals the whole process group, and a kill only the parent.
        (os.killpg if signal_number == signal.SIGINT else os.kill)(process.pid, signal_number)
        _, stderr = process.communicate(timeout=60)  # returns when every worker has exited
        assert (
            len(children) >= 2 and process.returncode == exit_status and b"Traceback" not in stderr
        )
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def test_every_committed_result_opens_and_has_a_figure():
    results = [lacli.load(path.parent) for path in CHECKOUT.glob("results/*/result.json")]
    assert len(results) > 10 and all(plan_figures(result) for result in results)
