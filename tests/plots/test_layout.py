"""Sizes, ranges, titles, styles and text."""

import re
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from helpers import L_RI, MEANS, MIMO, capture_input_error, make_config, run_experiment, write_file
from matplotlib import pyplot
from matplotlib.figure import Figure
from plot_helpers import (
    assert_no_clipping_or_overlap,
    capture_figure,
    find_visible_texts,
    get_legend_labels,
    plan_figures,
    plot_on_new_axes,
)

import lacli
from lacli.cli.run import check


@pytest.fixture(scope="module")
def two_automata():
    document = make_config(MEANS, L_RI, trials=4, steps=20, title="A title that is " + "very " * 12)
    document["automata"]["b"] = MIMO
    return lacli.run(document)


@pytest.mark.parametrize(
    "width, inches", [("column", 252 / 72.27), ("page", 516 / 72.27), (2.3, 2.3)]
)
def test_a_figure_has_exactly_its_width_and_text_of_at_least_8_points(two_automata, width, inches):
    figure = capture_figure(two_automata, width=width)
    assert figure.get_figwidth() == pytest.approx(inches)
    assert min(text.get_fontsize() for text in find_visible_texts(figure)) >= 8
    assert_no_clipping_or_overlap(figure)


def test_files_keep_the_width_and_their_bytes_even_under_a_style_that_crops(two_automata):
    options = {"metrics": "expected_reward", "width": 4.1, "style": "savefig.bbox: tight\n"}
    first, second = (
        [
            path.read_bytes()
            for path in lacli.save_figures(two_automata, ["png", "pdf", "svg"], out=out, **options)
        ]
        for out in "ab"
    )
    png, pdf, svg = first
    assert first == second
    assert int.from_bytes(png[16:20]) == 1230 and b'width="295.2pt"' in svg
    assert re.search(rb"/MediaBox \[ 0 0 295.2 ", pdf) and b"/Type3" not in pdf


def test_thirty_curves_have_distinct_colors_and_a_legend_that_fits():
    result = run_experiment(
        MEANS, L_RI | {"a": np.linspace(0.01, 0.3, 30).round(2)}, trials=5, steps=20
    )
    figure = capture_figure(result, metrics="p_best")
    assert (
        len({line.get_color() for line in figure.axes[0].lines})
        == len(get_legend_labels(figure))
        == 30
    )
    assert_no_clipping_or_overlap(figure)


def test_ranges_apply_to_the_first_figure_or_to_their_column(two_automata):
    figure = capture_figure(
        two_automata, xlim=[5, None], ylim=[0.1, 0.9], ranges={"p_best": [0, 0.5]}
    )
    assert [axes.get_xlim() for axes in figure.axes] == [(5, 20)] * 2
    assert [axes.get_ylim() for axes in figure.axes] == [(0, 0.5), (0.1, 0.9)]
    assert [spec.options.xlim for spec in plan_figures(two_automata, xlim=[5, 9]).values()] == [
        [5, 9],
        None,
    ]


def test_the_vertical_axis_fits_the_steps_that_are_shown(two_automata):
    low, high = plot_on_new_axes(two_automata, "regret", xlim=[0, 5]).get_ylim()
    assert (
        low <= 0 and two_automata.curves["regret"][5] < high < two_automata.curves["regret"][20] / 2
    )


def test_a_title_can_be_set_or_omitted(two_automata):
    titled, untitled = (
        capture_figure(two_automata, metrics="regret", title=title) for title in ("Mine", False)
    )
    assert [text.get_text() for text in titled.texts] == ["Mine"]
    assert not untitled.texts and not untitled.axes[0].get_title()


def test_a_style_sheet_is_stored_with_the_result():
    sheet = write_file(
        "configs/mine.mplstyle", "font.size: 11\naxes.prop_cycle: cycler(color=['red'])"
    )
    plot = {"style": ["ggplot", "mine.mplstyle"], "metrics": "regret"}
    lacli.run(write_file("configs/job.yaml", make_config(MEANS, L_RI, steps=5, plot=plot)), "out")
    sheet.unlink()
    figure = capture_figure(lacli.load("out/job"))
    (axes,) = figure.axes
    assert axes.lines[0].get_color() == "#ff0000" and axes.get_facecolor()[0] < 1
    assert figure.legends[0].get_texts()[0].get_fontsize() == 11


def test_a_stored_style_sheet_sets_only_appearance(monkeypatch, caplog):
    write_file("style_hook.py", "open('hook_ran', 'w').close()\ndef hook(figure): pass")
    monkeypatch.syspath_prepend(".")
    sheet = """
        figure.hooks: style_hook:hook
        backend: module://style_hook
        text.usetex: True
        svg.image_inline: False
        axes.prop_cycle: cycler(color=['red', 'blue']) * cycler(linewidth=[1, 2])
    """
    lacli.run(make_config(MEANS, L_RI, steps=2, plot={"style": sheet}), "out", name="shared")
    axes = lacli.plot(lacli.load("out/shared"))
    pyplot.close(axes.figure)
    assert not Path("hook_ran").exists()
    assert axes.lines[0].get_color() == "#ff0000" and not axes.xaxis.label.get_usetex()
    assert "cannot set backend, figure.hooks, svg.image_inline, text.usetex" in caplog.text


def test_long_category_labels_increase_the_height():
    document = make_config(MEANS, L_RI, trials=2, steps=2)
    document["automata"] = {f"{'long_' * 10}name {index}": L_RI for index in range(16)}
    result = lacli.run(document, engine="numpy")
    figure = capture_figure(result, "comparison", metrics="power", width="column")
    assert figure.axes[0].bbox.height / figure.dpi == pytest.approx(1.9, rel=0.1)
    assert_no_clipping_or_overlap(figure)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"width": "wide"}, "width: expected 'column' or 'page'"),
        ({"width": 89}, "at most 30"),
        ({"xlim": [5, 1]}, "from low to high"),
        ({"xlim": [500, None]}, "excludes all the data"),
        ({"style": "gplot"}, "did you mean 'ggplot'"),
        ({"style": "none.mplstyle"}, "cannot read"),
        ({"style": "font.size: big\n"}, "style sheet cannot be read"),
        ({"style": "savefig.dpi: 100000\n"}, "savefig.dpi is 100000; expected 10 to 2400"),
        ({"style": "axes.prop_cycle: cycler(color=['r'] * 9999999999)\n"}, "exceeds the limit"),
        ({"style": "axes.prop_cycle: cycler(color=[str('r')])\n"}, "cannot be read"),
        ({"intervals": "t"}, "intervals: expected 'conservative' or 'student'"),
        ({"widht": 3}, "did you mean 'width'"),
        ({"automata": "A"}, "did you mean 'a'"),
        ({"metrics": "powr"}, "did you mean 'power'"),
        ({"players": 2}, "only a game has players"),
        ({"kinds": "portrait"}, "portrait needs a game"),
        ({"figures": "fig1"}, "no config names a figure"),
        ({"height": 1.5, "width": "column", "kinds": "curves"}, "do not fit"),
    ],
)
def test_bad_options_are_refused_with_the_cause(two_automata, options, message):
    with pytest.raises(lacli.InputError, match=message):
        lacli.save_figures(two_automata, out="out", **options)
    assert not list(Path().rglob("curves*"))


@pytest.mark.parametrize(
    "plot, message",
    [
        ({"figures": {"f": {"automata": ["A"]}}}, "plot.figures.f.automata: there is no automaton"),
        ({"published": {"power": {"E": {"a": 1}}}}, "did you mean 'e'"),
        ({"metrics": ["regert"]}, "did you mean 'regret'"),
        ({"ranges": {"step": [2, 1]}}, "from low to high"),
        ({"style": "absent.mplstyle"}, "cannot read"),
    ],
)
def test_a_bad_plot_section_is_refused_before_the_run(plot, message):
    assert message in capture_input_error(make_config(MEANS, L_RI, plot=plot))


def test_names_stay_text_in_legends_and_file_names(tmp_path):
    plot = {"group": "../x", "metrics": "regret", "figures": {"../../y": {}}}
    document = make_config(MEANS, L_RI, steps=5, title="$^$", plot=plot)
    document["automata"] = {"$x_$": L_RI, "_a": MIMO}
    result = lacli.run(document, "out")
    assert get_legend_labels(plot_on_new_axes(result)) == [r"\$x_\$", "_a"]
    (path,) = lacli.save_figures("out", automata="$x_$")
    assert path.parent == Path("out") and [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    "label, message", [(r"$\alfa$", r"Unknown symbol: \\alfa"), ("DP$_{RI}", "does not close")]
)
def test_an_invalid_formula_in_a_label_is_reported(label, message):
    with pytest.raises(lacli.InputError, match=f"automata.a.label: .*{message}"):
        plot_on_new_axes(run_experiment(MEANS, L_RI | {"label": label}, steps=2))
    with pytest.raises(lacli.InputError, match=rf"job.yaml:\d+: automata.a.label: .*{message}"):
        path = write_file("job.yaml", make_config(MEANS, L_RI | {"label": label}))
        check.main([str(path)], standalone_mode=False)


def test_a_label_is_drawn_as_mathematics():
    result = run_experiment(
        {"reward": MEANS, "label": "$E_1$"}, L_RI | {"label": "DP$_{RI}$"}, steps=2
    )
    axes = plot_on_new_axes(result)
    assert (get_legend_labels(axes), axes.get_title()) == (["DP$_{RI}$"], "$E_1$")


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_character_that_no_font_has_gets_one_warning(caplog):
    document = make_config(MEANS, L_RI, steps=2)
    document["automata"] = {"a\U0002a6d6": L_RI}
    lacli.save_figures(lacli.run(document), out="out", metrics="expected_reward")
    (record,) = caplog.records
    assert "No installed font has \U0002a6d6" in record.message


def test_a_callers_figure_is_saved_with_true_type_fonts(two_automata):
    with matplotlib.rc_context({"pdf.fonttype": 3}):
        figure = Figure()
        lacli.plot(two_automata, ax=figure.add_subplot())
        figure.savefig("mine.pdf")
    content = Path("mine.pdf").read_bytes()
    assert b"/Type3" not in content and b"/FontFile2" in content


def test_ylim_hides_no_default_panel_in_a_switching_environment():
    result = run_experiment({"reward": MEANS, "switching": {"every": 10}}, L_RI, steps=20)
    (axes,) = capture_figure(result, "comparison", ylim=[0, 0.26]).axes
    assert (axes.get_ylabel(), axes.get_ylim()) == ("Power", (0, 0.26))
    assert len(capture_figure(result, "comparison").axes) == 2
