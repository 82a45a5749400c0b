import numpy as np
import pytest

from fda_core import FDA, holdout
from fda_core.data import SAMPLES
from fda_core.estimators.methods import METHODS
from tests.cases import every_path

TABS = ["Confusion", "Features", "Statistics", "Classify", "Export"]


def test_the_first_screen_reports_a_real_fit(app, iris):
    page, (X, y) = app(), iris
    train, test = holdout(y)
    assert page.metrics["Held-out accuracy"] == f"{FDA().fit(X[train], y[train]).score(X[test], y[test]):.1%}"
    assert page.metrics["Baseline"] == "33.3%"
    assert page.charts[0].layout.xaxis.title.text.startswith("LD1 (9")
    assert "Overfitted" not in page.text
    scores, drawn = page.remembered("study").scores, [t for t in page.charts[0].data if t.customdata]
    assert sum(len(trace.x) for trace in drawn) == 150
    for trace in drawn:
        assert np.column_stack([trace.x, trace.y]) == pytest.approx(scores[list(trace.customdata)], rel=1e-6)


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample_opens_with_a_picture(app, name):
    size = {
        "tall": {"rows": 1500, "columns": 50},
        "wide": {"rows": 100},
        "sparse": {"rows": 200},
        "letter": {"dimension": 100, "gamma": 0.1},
    }.get(name, {})
    page = app(data=SAMPLES[name].title, view="With PCA", regions="true", arrows="true", **size)
    (chart,), rows = page.charts, len(page.remembered("study").scores)
    assert page.errors == []
    assert name != "noise" or (page.metrics["Training"] == "100.0%" and "Overfitted" in page.text)
    assert sum(len(trace.customdata or ()) for trace in chart.data) == 2 * rows


@every_path
def test_every_method_fills_every_tab(app, key):
    view = {"view": "3-D", "features": "On the axes"}
    page = app(data="Sparse text", rows=100, columns=500, method=METHODS[key].title, dimension=50, **view)
    assert page.charts[0].data[0].type == "scatter3d"
    assert any(label.startswith("Against") for label in page.metrics) == bool(METHODS[key].approximates)
    for name in TABS:
        assert page.tab(name).errors == []


def test_only_kernels_that_a_map_serves_are_offered(app):
    assert app(method="Random Fourier features").test.selectbox(key="kernel").options == ["RBF", "Laplacian"]
    assert "kernel" not in [box.key for box in app().test.selectbox]


def test_a_new_data_set_brings_its_own_settings(app):
    page = app(regularization="Manual", delta=2).set("selectbox", "data", "rings")
    setup = page.remembered("study")
    assert (setup.method_key, setup.delta) == ("kernel", "auto")


def test_delta_axes_and_tabs_reuse_the_factorization(app, monkeypatch):
    page = app(data="Handwritten digits", regularization="Manual", delta=2)
    monkeypatch.setattr(FDA, "_problem", None)
    page.set("select_slider", "delta", 5.0).set("selectbox", "y", "LD3")
    assert page.charts[0].layout.yaxis.title.text.startswith("LD3")
    assert (page.tab("Confusion").metrics["δ"], page.errors) == ("5", [])


def test_the_url_holds_the_view_while_its_controls_are_out_of_sight(app):
    view = {"data": "Handwritten digits", "view": "3-D", "z": "LD5", "training": "false", "all_rows": "true"}
    page = app(**view)
    shown = page.charts[0]
    assert page.tab("Export").url == view | {"explore_tab": "Export"}
    assert page.charts[0].data == shown.data
    assert page.charts[0].layout.scene.zaxis.title.text.startswith("LD5")


def test_a_setting_that_is_still_valid_stays(app):
    page = app(data="Breast cancer", method="Sketch: CountSketch", dimension=200)
    assert page.set("select_slider", "held_out", 35).remembered("study").dimension == 200
    assert page.url["dimension"] == "200"


def test_the_view_of_two_classes_starts_from_the_closest(app):
    def shown():
        return [trace.name for trace in page.charts[0].data if trace.showlegend and not trace.legend]

    page = app(view="Two classes")
    assert shown() == ["versicolor", "virginica"]
    page.set("selectbox", "first", "virginica")
    assert shown() == ["virginica", "versicolor"]


def test_a_manual_delta_is_not_carried_between_linear_and_kernel_methods(app):
    page = app(regularization="Manual", delta=2)
    assert page.set("selectbox", "method", "sketched").remembered("study").delta == 2
    assert page.set("selectbox", "method", "kernel").remembered("study").delta == "auto"
    assert app(method="Kernel FDA", regularization="Manual", delta=0.2).remembered("study").delta == 0.2


def test_a_fit_that_is_too_large_is_refused_by_name(app):
    page = app(data="Very tall", columns=10, method="Kernel FDA")
    assert "21,000 rows" in page.errors[0]
    assert "Nyström features" in page.errors[0]
    assert page.set("selectbox", "method", "exact").charts


def test_leaving_out_a_class_keeps_the_others_colours(app):
    def colours(page):
        return {trace.name: trace.marker.color for trace in page.charts[0].data if trace.showlegend}

    assert colours(app(leave_out="setosa")).items() < colours(app()).items()
    assert "two classes" in app().set("multiselect", "leave_out", ["setosa", "virginica"]).errors[0]


def test_manual_starts_from_the_automatic_delta(app):
    page = app()
    automatic = page.remembered("study").model.delta_
    assert page.set("button_group", "regularization", "Manual").remembered("study").delta == pytest.approx(
        automatic, rel=0.3
    )


def test_at_most_two_notes_show_and_the_rest_are_folded(app):
    rows = [f"{i % 7},{i % 7},0.1,{i % 2},{i * i % 5 or ''},{'ab'[i % 2]}" for i in range(40)]
    page = app(regularization="0").upload("odd.csv", "\n".join(["x,twin,still,tell,gaps,class", *rows]))
    hidden = len(page.remembered("study").warnings) - 2
    (folded,) = [box for box in page.test.main.expander if "more" in box.label]
    assert folded.label.startswith(f"{hidden} more") and len(folded.children) == hidden
