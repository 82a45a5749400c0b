"""From a file to a decision. The walks of docs/guide.md come first, with the figures that it quotes."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fda_core import Study, load_sample
from fda_core.plots.reasons import largest_terms
from fda_dashboard.views.selection import Selection, _subject

GUIDE = (Path(__file__).parents[2] / "docs" / "guide.md").read_text("utf-8")


def predictions(page):
    return next(table.value for table in page.test.dataframe if "doubt" in table.value)


def pick(page, row):
    page.test.session_state.picked_samples = Selection(_subject(page.remembered("study")), [row])
    return page.run()


def follow(title, folder, monkeypatch):
    """Run the walk's example, which writes its files, and return its text."""
    walk = GUIDE.split(f"## {title}\n")[1].split("\n## ")[0]
    monkeypatch.chdir(folder)
    exec(walk.split("```python\n")[1].split("```")[0], {})
    return " ".join(walk.split())


def give(page, name, slot="sidebar_file"):
    return page.upload(name, Path(name).read_bytes(), slot)


def test_a_screening_test(app, tmp_path, monkeypatch):
    walk = follow("A screening test", tmp_path, monkeypatch)
    page = give(app(), "tumours.csv").tab("Confusion")
    before, after = page.metrics, page.set("select_slider", "sensitivity", 95).metrics
    study, found = page.remembered("study"), "Sensitivity for malignant"
    threshold = study.settings["threshold"]["malignant"]
    assert f"accuracy is {before['Held-out accuracy']}" in walk and f"only {before[found]}" in walk
    assert f"probability of {threshold:.2f}," in walk and f"Sensitivity is {after[found]}" in walk
    assert f"from {before['Specificity']} to {after['Specificity']}" in walk
    assert app(**page.url).remembered("study").key == study.key

    study.save("test.fisher", data=False)
    table = predictions(give(give(app(), "test.fisher"), "tumours.csv", "new_file"))
    assert list(table["predicted"] == "malignant") == list(table["P(malignant)"] >= threshold)


def test_assigning_unknown_specimens(app, tmp_path, monkeypatch):
    walk = follow("Assigning unknown specimens", tmp_path, monkeypatch)
    page = give(give(app(), "known.csv").tab("Classify"), "unknown.csv", "new_file")
    table = predictions(page)
    assert f"accuracy is {page.metrics['Held-out accuracy']}" in walk and len(table) == 4
    for row in table.itertuples():
        assert " ".join(f"| {row.sample} | {row.predicted} | {row.doubt} |".split()) in walk
    assert table["posterior"][3] > 0.99 and table["typicality"][3] < 1e-4
    assert "Why sample A is taken for “setosa”" in page.text and "in doubt" in page.test.warning[0].value


def test_the_best_method_is_one_button_and_says_what_it_tried(app):
    page = app(data="Rings", rows=100, method="Exact FDA").click("Find the best method")
    best = Study(load_sample("rings", n_samples=100)).best()
    assert page.remembered("study").arguments == best.arguments and best.method_key == "kernel"
    assert f"is {best.search.titles[best.search.chosen]}" in page.text
    assert "The best of" not in page.set("selectbox", "method", "exact").text


def test_priors_and_a_threshold_come_from_the_url(app):
    url = {"data": "Breast cancer", "priors": "Custom", "prior_benign": "9.0", "threshold": "0.2"}
    page = app(**url)
    study = Study(
        load_sample("breast-cancer"), priors={"benign": 0.9, "malignant": 0.1}, threshold={"malignant": 0.2}
    )
    assert (page.remembered("study").arguments, page.url) == (study.arguments, url)
    study.save(file := io.BytesIO())
    assert app().upload("s.fisher", file.getvalue()).remembered("study").arguments == study.arguments


def test_a_picked_point_shows_its_terms_or_with_a_kernel_its_neighbours(app):
    page = pick(app(), 70)
    first, second = np.sort(page.remembered("study").logits[70])[::-1][:2]
    assert sum(page.charts[-1].data[0].x) == pytest.approx(first - second)
    assert "petal length (cm): 4.8" in page.charts[-1].layout.yaxis.ticktext

    nearest = page.set("selectbox", "method", "kernel").test.dataframe[0].value
    split = page.remembered("study").split
    distances = np.linalg.norm(split.X - split.preprocessor.transform(split.data.X[[70]]), axis=1)
    assert nearest["distance"].tolist() == pytest.approx(np.sort(distances[split.train != 70])[:5])


def test_small_terms_are_pooled_without_changing_the_sum():
    terms = pd.Series(np.random.default_rng(0).normal(size=41), [*map(str, range(40)), "baseline"])
    shown = largest_terms(terms)
    assert list(shown.index[-2:]) == ["the other 30", "baseline"]
    assert (shown.sum(), abs(shown.iloc[0])) == pytest.approx((terms.sum(), terms.iloc[:-1].abs().max()))


def photograph(rng, channel):
    pixels = rng.integers(0, 120, (20, 24, 3), np.uint8)
    pixels[:, 8 * channel : 8 * channel + 8, channel] += 130
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_photographs_go_from_a_zip_to_a_prediction_for_one_more(app):
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for i in range(30):
            archive.writestr(f"{['red', 'green', 'blue'][i % 3]}/{i}.png", photograph(rng, i % 3))
    page = app("data").upload("photos.zip", file.getvalue(), "data_file")
    assert page.metrics["Features"] == "480"
    assert page.override("Colour", True, "checkbox").metrics["Features"] == "1,440"
    assert page.override("Image size", 16).metrics["Features"] == str(16 * 13 * 3)
    page.go("explore").tab("Classify").upload("new.png", photograph(rng, 1), "new_file")
    assert predictions(page)["predicted"].tolist() == ["green"]
    assert not page.click("Remove").test.dataframe


def test_reviews_go_from_a_spreadsheet_to_a_typed_one(app):
    rng, words = np.random.default_rng(0), ["the", "film", "plot", "was", "and", "very", "actor", "scene"]
    texts = [" ".join([*rng.choice(words, 9), ["dull awful", "lovely fine"][i % 2]]) for i in range(60)]
    table = pd.DataFrame({"review": texts, "label": ["bad", "good"] * 30}).to_csv(index=False)
    page = pick(app().upload("reviews.csv", table), 3)
    assert page.test.text[0].value == texts[3]
    page.tab("Classify").set("text_area", "typed_text", "What a lovely film")
    assert predictions(page)["predicted"].tolist() == ["good"]
    assert set(page.charts[0].layout.yaxis.ticktext) == {"lovely", "film", "the words it lacks", "baseline"}


def test_groups_that_were_found_have_a_sentence_and_a_switch(app):
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(40, 30)), 3, axis=0) + 0.02 * rng.normal(size=(120, 30))
    table = (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(label=np.repeat(["a", "b"] * 20, 3))
        .sample(frac=1, random_state=0)
    )
    page = app().upload("replicates.csv", table.to_csv(index=False))
    assert "near cop" in " ".join(caption.value for caption in page.test.sidebar.caption)
    assert "no better than guessing" in page.text and "=False" not in page.text
    assert "flatters the accuracy" in page.set("toggle", "groups", False).text
    assert page.remembered("study").split.data.groups is None


def test_number_codes_can_be_declared_categories(app):
    rows = [f"{i % 7}.5,{[1, 2, 3][i % 3]},{'ab'[i % 3 == 1]}" for i in range(60)]
    page = app("data").upload("t.csv", "\n".join(["x,ward,class", *rows]), "data_file")
    page.override("Numbers that are codes for categories", ["ward"], "multiselect")
    assert (page.metrics["Features"], page.test.dataframe[0].value["ward"][1]) == ("2", "2")
    assert page.go("explore").metrics["Held-out accuracy"] == "100.0%"


def test_a_model_that_needs_rows_is_saved_only_under_that_name(app):
    def offered(page):
        return [button.label for button in page.test.get("download_button") if not button.proto.disabled]

    assert offered(app()) == ["Study, with its data", "Model only"]
    assert offered(app(method="Kernel FDA")) == ["Study, with its data", "Model, with the rows it needs"]
