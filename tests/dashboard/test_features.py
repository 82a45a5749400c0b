import numpy as np
import pandas as pd
import pytest

from fda_core.study import panel


@pytest.fixture(autouse=True)
def few_folds(monkeypatch):
    monkeypatch.setattr(panel, "_FOLDS", 2)


def spectra(shift=4):
    X, y = np.random.default_rng(0).normal(10, size=(110, 12)), np.arange(110) % 2
    X[:, 5] += shift * y
    return (
        pd.DataFrame(X, columns=range(400, 520, 10)).assign(kind=np.array(["a", "b"])[y]).to_csv(index=False)
    )


def test_one_click_adopts_the_panel(app):
    page = app().upload("spectra.csv", spectra()).tab("Features")
    assert page.metrics["Suggested panel"] == "1 feature"
    assert [trace.x[0] for chart in page.charts for trace in chart.data if trace.name == "Panel"] == [450]
    assert page.click("Use the suggested panel").remembered("study").split.feature_names == ["450"]
    assert "Nested cross-validation allows for that" in page.text
    assert len(page.click("Use all").remembered("study").split.feature_names) == 12


def test_noise_is_offered_no_panel(app):
    page = app().upload("noise.csv", spectra(shift=0)).tab("Features")
    assert "No panel is clearly better" in page.text
    assert "Use the suggested panel" not in [button.label for button in page.test.button]


def test_each_feature_is_found_by_name_and_drawn_in_the_volcano(app):
    page = app(features="Each feature").upload("spectra.csv", spectra()).tab("Features")
    assert {trace.name: len(trace.x) for trace in page.charts[-1].data} == {
        "No clear difference": 11,
        "Higher in b": 1,
    }
    assert sorted(page.set("text_input", "find", "5").test.dataframe[0].value["feature"]) == [
        "450",
        "500",
        "510",
    ]


def test_the_data_page_shows_what_normalization_does(app):
    before, _, after, _ = app("data", data="Wine", normalize="SNV", scaling="None").charts
    assert np.ptp(before.data[0].q3) > 1 > np.ptp(after.data[0].q3)


def test_validation_of_a_panel_says_that_its_size_may_have_been_picked(app):
    assert "this accuracy is optimistic" in app("validate", top_k=2, selection="Stepwise").text
