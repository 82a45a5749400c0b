import pytest

from fda_core import compare, comparison_table, load_sample
from fda_core.comparison import scaling, trials
from fda_core.estimators.methods import METHODS, Method

pytestmark = pytest.mark.usefixtures("timed_once")


def test_compare_opens_with_a_verdict_and_fills_every_tab(app, monkeypatch):
    monkeypatch.setitem(scaling.SHAPES, "rows", [(100, 10), (200, 10)])
    page = app("compare", data="Wine", methods=METHODS["sketched"].title, seeds=2)
    assert "The most accurate is" in page.text
    names = {trace.name.split(":")[0] for trace in page.charts[0].data}
    assert {"Best for its time", "Exact FDA", "scikit-learn LDA", "Baseline"} <= names
    assert page.charts[0].layout.yaxis.range[1] <= 1
    (labels,) = (trace for trace in page.charts[0].data if trace.uid == "frontier")
    assert set(labels.x) <= set(next(t.x for t in page.charts[0].data if t.name == "Best for its time"))
    measured = sorted(fit.fit_seconds for fit in page.remembered("comparison").done.values())
    assert METHODS["sketched"].title in {trace.name for trace in page.tab("By dimension").charts[0].data}
    assert page.tab("δ × dimension").charts[0].data[0].type == "heatmap"
    assert len(page.tab("Embeddings").charts) == 2
    assert sorted(page.tab("Table").test.dataframe[0].value["Fit (s)"]) == measured

    assert [part.value for part in page.tab("Scaling").test.subheader] == ["Generated data"]
    assert [slider.label for slider in page.test.select_slider] == ["Size"]
    before = page.remembered("growth")
    assert not page.click("Time again").remembered("growth").equals(before)
    assert [part.value for part in page.tab("Table").test.subheader] == ["Wine"]


def test_compare_lists_what_cannot_run(app):
    page = app("compare", data="Sparse text", rows=100, columns=500, methods="QR + FDA")
    assert "does not accept sparse data" in page.text
    assert page.charts


def test_noise_gets_no_winner(app):
    page = app("compare", data="Pure noise", methods="Kernel FDA")
    assert "Nothing here is distinguishable from the baseline" in page.text
    assert "Open in Explore" not in [button.label for button in page.test.button]


def test_an_extrapolated_time_can_be_measured(app, monkeypatch):
    def seconds(method, size, dimension=None):
        return size.n**3 / 1e5 if method.title == "Kernel FDA" else 0

    monkeypatch.setattr(Method, "seconds", seconds)
    monkeypatch.setattr(trials, "_PROBE_SECONDS", 20)
    page = app("compare", data="Rings", rows=300, methods=METHODS["nystroem"].title, seeds=1)
    assert "is extrapolated" in page.text
    assert "extrapolated" not in page.click("Measure Kernel FDA").text
    assert "Kernel FDA" in {trace.name for trace in page.charts[0].data}


def test_the_table_for_a_paper_is_that_of_python(app):
    page = app("compare", methods="QR + FDA", log="true", splits=2).tab("For a paper")
    page.set("multiselect", "data_sets", ["wine"]).click("Run it")
    sets = [load_sample("iris"), load_sample("wine")]
    expected = comparison_table(compare(sets, methods=["qr"], n_splits=2, preprocessing={"log": True}))
    assert (page.test.dataframe[0].value.to_numpy()[:, [0, 1, 3]] == expected.to_numpy()[:, [0, 1, 3]]).all()
