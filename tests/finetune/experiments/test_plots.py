from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entitype.finetune.experiments.page.drawing import choose_styles, draw
from entitype.finetune.experiments.page.plots import Plot, size_plots

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

KINDS = ["curves", "lines", "steps", "bars"]
NAMES = ["$x^$", r"\$5", "_first", "<i>&amp;", '<g id="s0">', "人名", "ארגון", "स्थान"]


def drawn(kind, labels, values):
    return draw(Plot(kind, "Title", "Caption", labels, values), choose_styles(values), "salt")


def texts(svg, path="text"):
    return [element.text for element in ElementTree.fromstring(svg).findall(f".//{{*}}{path}")]


def corpus(train, sentences, **f1):
    systems = {
        name: {"settings": {"sentences": sentences}, "scores": mean and {"test": {"mean": mean}}}
        for name, mean in f1.items()
    }
    return {"files": {"train": train, "test": "test.conll"}, "systems": systems}


def test_samples_of_one_file_make_a_curve_with_gaps_for_unfinished_runs():
    corpora = {
        "all": corpus("news", None, plain=80, encoder=None),
        "other": corpus("web", 300, plain=10),
        "some": corpus("news", 1000, plain=60, encoder=70),
        "few": corpus("news", 100, plain=30, encoder=50),
    }
    [plot] = size_plots({"corpora": corpora})
    assert plot.labels == ["100", "1,000", "all"]
    assert plot.values == {"plain": [30, 60, 80], "encoder": [50, 70, None]}


@settings(max_examples=20, deadline=None)
@given(st.lists(st.floats(0, 1e5), min_size=1, max_size=4))
def test_an_axis_holds_its_values_in_a_few_ticks(values):
    svg = ElementTree.fromstring(drawn("lines", ["x"] * len(values), {"a": values}))
    box = svg.find(".//{*}clipPath/{*}rect")
    top, height = float(box.get("y")), float(box.get("height"))
    marks = svg.findall(".//{*}g[@class='s0']//{*}use")
    assert [top <= float(mark.get("y")) <= top + height for mark in marks] == [True] * len(values)
    assert 2 <= sum(g.get("class", "").startswith("ytick") for g in svg.iter()) <= 11


@pytest.mark.parametrize("kind", ["lines", "bars"])
def test_names_of_types_and_systems_stay_text(kind):
    svg = drawn(kind, NAMES, {name: [50] * len(NAMES) for name in NAMES})
    assert set(NAMES) <= set(texts(svg))
    assert set(NAMES) == set(texts(svg, "title"))


def test_a_type_that_is_not_valid_unicode_is_drawn():
    assert "?" in drawn("bars", ["a\ud800"], {"a": [50]}).encode(errors="replace").decode()


def test_a_bar_and_its_figure_have_the_class_by_which_the_page_hides_their_system():
    svg = drawn("bars", ["PER", "LOC"], {"a": [12.34, None], "b": [0, 100]})
    assert texts(svg, "g[@class='s0']/{*}text") == ["12.3"]
    assert texts(svg, "g[@class='s1']/{*}text") == ["0.0", "100.0"]
    assert len(ElementTree.fromstring(svg).findall(".//{*}g[@class='s1']/{*}path")) == 2


@pytest.mark.parametrize(
    ("kind", "values"),
    [("bars", []), ("bars", [None]), ("lines", [None, None]), *((kind, [0]) for kind in KINDS)],
)
def test_a_plot_with_little_to_show_keeps_its_labels(kind, values):
    labels = ["1"] * len(values)
    shown = texts(drawn(kind, labels, {"a": values}))
    assert set(labels) <= set(shown) or kind == "steps"
    assert "nan" not in shown


def test_twenty_one_systems_look_different():
    looks = choose_styles(map(str, range(21))).values()
    assert len({(look["color"], look["linestyle"]) for look in looks}) == 21


@pytest.mark.parametrize("kind", KINDS)
def test_a_plot_neither_follows_nor_changes_the_users_matplotlib_settings(kind):
    plot = kind, ["a", "b"], {"a": [30, 60]}
    plain = drawn(*plot)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        before = matplotlib.rcParams.copy()
        assert drawn(*plot) == plain
        assert matplotlib.rcParams.copy() == before
