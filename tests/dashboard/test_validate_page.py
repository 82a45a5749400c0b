import pytest

from fda_core import FDA, Preprocessor, Study, evaluate, load_sample


def test_validate_reports_what_the_core_does(app, iris):
    assert app("validate").metrics["Accuracy"] == f"{evaluate(FDA(), *iris).accuracy:.1%}"
    page = app("validate", scheme="Leave one out", regularization="0", permutations=99)
    assert page.tab("Doubtful samples").test.dataframe[0].value["sample"][:3].tolist() == ["84", "71", "134"]
    assert page.tab("Permutation test").metrics["p-value"] == "0.01"


@pytest.mark.parametrize(
    "view",
    [
        {"data": "Palmer penguins", "scheme": "Repeated k-fold"},
        {"data": "Spoken vowels"},
        {"data": "Moons", "rows": 100},
    ],
)
def test_the_best_delta_can_be_adopted(app, view):
    page = app("validate", **view)
    assert page.tab("ROC curves").charts
    assert "optimistic" in page.tab("Curve over δ").text
    best = page.remembered("path").best_delta
    assert page.click("Use δ").test.select_slider(key="delta").value == best


def test_slow_validation_waits_for_a_click(app):
    page = app("validate", data="Fashion-MNIST", scheme="Leave one out")
    assert "could take" in page.text
    assert not page.charts


def test_small_data_shows_the_spread_and_the_probabilities(app, iris):
    page, result = app("validate", classifier="Quadratic"), evaluate(FDA(classifier="quadratic"), *iris)
    assert page.metrics["Baseline"] == "33.3%"
    assert f"± {result.spread:.1%}" in page.text
    assert page.tab("Probabilities").metrics == {
        "Log loss": f"{result.log_loss:.3f}",
        "Brier score": f"{result.brier:.3f}",
    }
    assert list(page.charts[0].data[1].hovertext)[-1].startswith(f"{result.reliability().iloc[-1, -1]} pred")


def test_the_positive_class_swaps_sensitivity_and_specificity(app):
    result = Study(
        load_sample("breast-cancer"), preprocessing=Preprocessor(scaling="standard")
    ).cross_validate()
    found = [f"{recall:.1%}" for recall in result.per_class["recall"]]
    page = app("validate", data="Breast cancer")
    assert [page.metrics["Specificity"], page.metrics["Sensitivity"]] == found
    page.set("selectbox", "positive", "benign")
    assert [page.metrics["Sensitivity"], page.metrics["Specificity"]] == found
    assert page.tab("ROC curves").metrics["AUC"] == f"{result.auc().value:.3f}"


def test_a_leak_is_named_and_the_controls_are_not_the_positive_class(app):
    rows = "".join(f"{i * 7 % 11 / 3},{i % 2 * 9 + i / 99},{['case', 'Control'][i % 2]}\n" for i in range(30))
    page = app("validate").upload("trial.csv", "weight,bill,class\n" + rows)
    assert "may be a leak" in page.test.warning[0].value
    assert page.test.selectbox(key="positive").value == "case"


def test_noise_gets_no_finding(app):
    page = app("validate", data="Pure noise")
    assert "no better than guessing" in page.text
    assert "what guessing gives" in page.tab("ROC curves").text
    assert "could well be chance" in page.tab("Permutation test").text
