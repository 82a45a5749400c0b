import io
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest

from fda_core import Study, load_sample, read_dataset
from fda_dashboard.showcases import SHOWCASES
from fda_dashboard.sidebar.data import _SIZES

VERSION_1 = Path(__file__).parents[1] / "study" / "version-1"


@pytest.mark.parametrize("name", ["exact", "sketched", "two-stage", "kernel", "random-features", "nystroem"])
def test_a_saved_study_opens_as_it_was_fitted(app, name):
    path = VERSION_1 / f"{name}.fisher"
    saved = Study.load(path)
    page = app().upload(path.name, path.read_bytes())
    shown = page.remembered("study")
    assert shown.arguments == saved.arguments
    np.testing.assert_array_equal(shown.scores, saved.scores)
    assert page.metrics["Held-out accuracy"] == f"{saved.held_out.accuracy:.1%}"


def test_a_model_opens_on_classify_and_a_damaged_one_loses_nothing(app):
    content, new = (VERSION_1 / "model.fisher").read_bytes(), VERSION_1 / "new.csv"
    page = app().upload("model.fisher", content).upload("new.csv", new.read_bytes(), "new_file")
    expected = Study.load(io.BytesIO(content)).predict(new)["predicted"].tolist()
    assert page.test.dataframe[-1].value["predicted"].tolist() == expected
    assert "damaged" in page.upload("cut.fisher", content[:500]).errors[0]
    assert page.test.dataframe[-1].value["predicted"].tolist() == expected


def test_the_page_gives_pythons_numbers(app, flowers):
    page = (
        app(seed=3)
        .upload("flowers.csv", flowers)
        .override("Method", "kernel")
        .override("Classifier", "quadratic")
    )
    study = Study(read_dataset(io.BytesIO(flowers.encode())), "kernel", seed=3, classifier="quadratic")
    np.testing.assert_allclose(page.remembered("study").held_out.probabilities, study.held_out.probabilities)


def test_the_curves_equal_refitting_and_mark_the_exact_fit(app):
    page = app(data="Moons", rows=200, method="Nyström features", classifier="Neighbours").tab("Trade-offs")
    study = Study(load_sample("moons", n_samples=200), "nystroem", classifier="neighbors")
    of_delta, of_size, times = page.charts
    for chart, name in (of_delta, "delta"), (of_size, "dimension"):
        band, baseline, curve, exact, now = chart.data
        for i in 1, -1:
            assert curve.y[i] == study.replace(**{name: curve.customdata[i]}).held_out.accuracy
        assert (exact.y[0], now.y[0]) == (study.exact().held_out.accuracy, study.held_out.accuracy)
        assert (band.y[0], band.y[-1], baseline.y[0]) == (*study.held_out.accuracy_interval, study.baseline)
        assert chart.layout.yaxis.range[1] == 1
    assert times.data[0].x == of_size.data[2].x


def test_two_questions_lead_to_a_method_and_describe_any_other(app):
    page = app(data="wine", method="PCA + FDA")
    assert [page.test.button_group(key=key).value for key in ("boundaries", "solution")] == [
        "Straight",
        "Fast",
    ]
    assert page.set("button_group", "boundaries", "Curved").remembered("study").method_key == "nystroem"
    assert page.set("button_group", "solution", "Exact").url == {"data": "Wine", "method": "Kernel FDA"}


def test_the_first_page_and_the_readme_link_to_the_same_cases(app):
    text, readme = app().text, (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    for view in SHOWCASES.values():
        assert urlencode(view) in text and urlencode(view) in readme
        assert {view["rows"], view.get("columns", 10)} <= set(_SIZES)  # Or the slider would move it.
