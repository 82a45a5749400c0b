from fda_core import compare, comparison_table, load_sample
from fda_core.comparison import scaling, trials
from fda_core.estimators.methods import Method


def test_compare_opens_with_a_verdict_and_fills_every_tab(app, monkeypatch):
    monkeypatch.setitem(scaling.SHAPES, "rows", [(100, 10), (200, 10)])
    page = app("compare", data="Wine", seeds=2)
    assert "fastest within 1 point" in page.text
    assert {"Pareto frontier", "Exact FDA", "scikit-learn LDA"} <= {t.name for t in page.charts[0].data}
    measured = sorted(fit.fit_seconds for fit in page.remembered("comparison").done.values())
    assert "Sketch: CountSketch" in {trace.name for trace in page.tab("By dimension").charts[0].data}
    assert page.tab("δ × dimension").charts[0].data[0].type == "heatmap"
    assert len(page.tab("Embeddings").charts) == 4
    assert sorted(page.tab("Table").test.dataframe[0].value["fit_seconds"]) == measured

    assert [part.value for part in page.tab("Scaling").test.subheader] == ["Generated data"]
    before = page.remembered("growth")
    assert not page.click("Time again").remembered("growth").equals(before)


def test_compare_lists_what_cannot_run(app):
    page = app("compare", data="Sparse text", rows=100, columns=500, seeds=1)
    assert "does not accept sparse data" in page.text
    assert page.charts


def test_noise_gets_no_winner(app):
    page = app("compare", data="Pure noise")
    assert "Nothing here is distinguishable from the baseline" in page.text
    assert "Open in Explore" not in [button.label for button in page.test.button]


def test_an_extrapolated_time_can_be_measured(app, monkeypatch):
    def seconds(method, size, dimension=None):
        return size.n**3 / 1e5 if method.title == "Kernel FDA" else 0

    monkeypatch.setattr(Method, "seconds", seconds)
    monkeypatch.setattr(trials, "_PROBE_SECONDS", 20)
    page = app("compare", data="Rings", rows=300, seeds=1)
    assert "is extrapolated" in page.text
    assert "extrapolated" not in page.click("Measure Kernel FDA").text
    assert "Kernel FDA" in {trace.name for trace in page.charts[0].data}


def test_the_table_for_a_paper_is_that_of_python(app):
    page = app("compare", methods="QR + FDA", classifier="Quadratic", splits=2).tab("For a paper")
    page.set("multiselect", "data_sets", ["moons"]).click("Run it")
    sets = [load_sample("iris"), load_sample("moons")]
    expected = comparison_table(compare(sets, methods=["qr"], n_splits=2, classifier="quadratic"))
    assert (page.test.dataframe[0].value.to_numpy()[:, [0, 1, 3]] == expected.to_numpy()[:, [0, 1, 3]]).all()
