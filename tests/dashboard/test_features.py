import numpy as np
import pandas as pd
import pytest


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
    assert page.override("Features in the panel", 3, "number_input").remembered("study").panel_size == 3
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


def test_genes_are_found_by_their_descriptions(app):
    values = np.random.default_rng(0).normal(size=(12, 20)).round(3)
    genes = [
        f"g{j}\t{'zyxin' if j == 7 else 'actin'}\t" + "\t".join(map(str, row)) for j, row in enumerate(values)
    ]
    gct = "\n".join(["#1.2", "12\t20", "Name\tDescription\t" + "\t".join(f"s{i}" for i in range(20)), *genes])
    page = app(features="Each feature").upload("genes.gct", gct)
    page.upload("genes.cls", "20 2 1\n# ALL AML\n" + "0 1 " * 10, "label_file").tab("Features")
    found = page.set("text_input", "find", "zyx").test.dataframe[0].value
    assert found[["feature", "description"]].to_numpy().tolist() == [["g7", "zyxin"]]


def test_a_category_is_one_row_and_one_chart(app):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    colours = np.array(["red", "green", "blue"])[y + rng.integers(2, size=120)]
    table = pd.DataFrame({"size": rng.normal(size=120), "colour": colours, "class": np.array(["a", "b"])[y]})
    page = app(features="Each feature").upload("mixed.csv", table.to_csv(index=False)).tab("Features")
    assert page.test.dataframe[0].value["feature"].tolist() == ["colour", "size"]
    shares = pd.crosstab(y, colours, normalize="index")
    assert {bar.name: list(bar.x) for bar in page.charts[0].data} == shares.to_dict("list")


def test_the_statistics_are_those_of_all_rows(app):
    page = app(method="Kernel FDA").tab("Statistics").click("Match them")
    tables = {part.label: part.dataframe[0].value for part in page.test.main.expander if part.dataframe}
    assert tables["Box's M"]["M"].iloc[0] == pytest.approx(146.663, abs=5e-4)
    assert tables["Classification functions"].loc["constant", "setosa"] == pytest.approx(-86.308, abs=5e-4)
    assert "differ in spread or shape" in page.text


def test_the_data_page_shows_what_normalization_does(app):
    _, before, _, after = app("data", data="Wine", normalize="SNV", scaling="None").charts
    assert np.ptp(before.data[0].q3) > 1 > np.ptp(after.data[0].q3)


def test_validation_of_a_panel_says_that_its_size_may_have_been_picked(app):
    assert "this accuracy is optimistic" in app("validate", folds=2, top_k=2, selection="Stepwise").text
