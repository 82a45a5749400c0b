import pytest

from fda_core import Study, load_sample


def test_validate_reports_what_the_core_does(app):
    assert (
        app("validate").metrics["Accuracy"] == f"{Study(load_sample('iris')).cross_validate().accuracy:.1%}"
    )
    page = app("validate", scheme="Leave one out", regularization="0")
    assert page.tab("Doubtful samples").test.dataframe[0].value["sample"][:3].tolist() == ["84", "71", "134"]
    page = app("validate", folds=2, permutations=99, validate_tab="Permutation test")
    assert page.tab("Permutation test").metrics["p-value"] == "0.01"


@pytest.mark.parametrize(
    "view",
    [
        {"data": "Palmer penguins", "scheme": "Repeated k-fold", "folds": 2, "repeats": 2},
        {"data": "Moons", "rows": 100, "folds": 2},
    ],
)
def test_the_best_delta_can_be_adopted(app, view):
    page = app("validate", **view)
    assert page.tab("ROC curves").charts
    assert "optimistic" in page.tab("Curve over δ").text
    best = page.remembered("path").best_delta
    assert page.click("Use δ").test.select_slider(key="delta").value == best


def test_slow_validation_waits_for_a_click(app):
    page = app("validate", data="Moons", rows=4000, scheme="Leave one out")
    assert "could take" in page.text
    assert not page.charts


def test_small_data_shows_the_spread_and_the_probabilities(app):
    page, result = (
        app("validate", classifier="Quadratic on the axes"),
        Study(load_sample("iris"), classifier="quadratic").cross_validate(),
    )
    assert page.metrics["Baseline"] == "33.3%"
    assert f"± {result.spread:.1%}" in page.text
    assert page.tab("Probabilities").metrics == {
        "Log loss": f"{result.log_loss:.3f}",
        "Brier score": f"{result.brier:.3f}",
    }
    assert list(page.charts[0].data[1].hovertext)[-1].startswith(f"{result.reliability().iloc[-1, -1]} pred")


def test_the_positive_class_swaps_sensitivity_and_specificity(app):
    result = Study(load_sample("breast-cancer")).cross_validate()
    found = [f"{recall:.1%}" for recall in result.per_class["recall"]]
    page = app("validate", data="Breast cancer")
    assert [page.metrics["Specificity"], page.metrics["Sensitivity"]] == found
    page.set("selectbox", "positive", "benign")
    assert [page.metrics["Sensitivity"], page.metrics["Specificity"]] == found
    assert page.tab("ROC curves").metrics["AUC"] == f"{result.auc().value:.3f}"


def test_a_point_on_the_roc_curve_moves_the_confusion_matrix_and_can_be_adopted(app):
    study = Study(load_sample("breast-cancer"))
    page, result = app("validate", data="Breast cancer").tab("ROC curves"), study.cross_validate()
    page.set("select_slider", "find_share", 99)
    is_ill, chances = result.truth == "malignant", result.probabilities[:, 1]
    is_named = chances >= sorted(chances[is_ill])[2]  # 210 of 212 are the fewest that make 99%.
    assert page.charts[1].data[0].text[1] == ["2", "210"]
    assert page.metrics["Positive predictive value"] == f"{is_ill[is_named].mean():.1%}"
    assert page.metrics["Negative predictive value"] == f"{1 - is_ill[~is_named].mean():.1%}"
    adopted = page.click("Use this threshold").remembered("study")
    assert adopted.settings == study.with_sensitivity(0.99, "malignant").settings
    assert page.test.select_slider(key="find_share").value == "as in use"


def test_a_leak_is_named_and_the_controls_are_not_the_positive_class(app):
    rows = "".join(f"{i * 7 % 11 / 3},{i % 2 * 9 + i / 99},{['case', 'Control'][i % 2]}\n" for i in range(30))
    page = app("validate").upload("trial.csv", "weight,bill,class\n" + rows)
    assert "may be a leak" in page.test.warning[0].value
    assert page.test.selectbox(key="positive").value == "case"
