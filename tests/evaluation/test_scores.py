import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.model_selection import LeaveOneOut

from fda_core import FDA, Refusal, evaluate
from fda_core.evaluation import Evaluation
from tests.cases import blobs


def of_logits(y, logits, classes=None):
    classes = np.arange(logits.shape[1]) if classes is None else np.array(classes)
    return Evaluation.from_predictions(
        classes, np.arange(len(y)), classes[y], classes[logits.argmax(axis=1)], softmax(logits, axis=1)
    )


def screening(seed, distance, n=600, share=0.05):
    """True posteriors of a rare class."""
    rng, y = np.random.default_rng(seed), (np.arange(n) < share * n).astype(int)
    x, slope = rng.normal(size=n) + distance * y, 0.3
    return of_logits(y, np.column_stack([np.zeros(n), slope * x + np.log(share)]), ["no", "yes"])


@pytest.mark.parametrize("cv", [5, LeaveOneOut()])
def test_every_figure_follows_from_the_predictions_and_probabilities(cv):
    X, y = blobs(47, 4, separation=0.6)
    result = evaluate(FDA(), X, y.tolist(), cv)
    predicted, probabilities = result.predictions, result.probabilities
    assert np.array_equal(predicted, probabilities.argmax(axis=1))
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, predicted))
    assert_allclose(result.per_class["precision"], metrics.precision_score(y, predicted, average=None))
    assert result.roc_curves()[1][2] == pytest.approx(metrics.roc_auc_score(y == 1, probabilities[:, 1]))
    assert result.auc().value == pytest.approx(metrics.roc_auc_score(y, probabilities, multi_class="ovr"))
    assert result.log_loss == pytest.approx(-np.log(probabilities[np.arange(47), y]).mean())
    assert result.brier == pytest.approx(np.sum((probabilities - np.eye(3)[y]) ** 2) / 47)
    assert result.baseline == np.bincount(y).max() / 47
    assert set(np.flatnonzero(predicted != y)) <= set(result.doubtful()["row"])


def test_a_rare_class_fools_neither_the_verdict_nor_the_headline():
    result = screening(0, 2)
    wilson = stats.binomtest(570, 600).proportion_ci(method="wilson")
    area = metrics.roc_auc_score(result.truth, result.probabilities[:, 1])
    assert result.headline == (
        f"95.0% (95% interval {wilson.low:.1%} to {wilson.high:.1%}), balanced accuracy 50.0%, "
        f"AUC {area:.3f}, class “yes” never predicted"
    )
    assert result.beats_chance
    assert [note.kind for note in result.diagnostics] == ["never predicted"]
    assert screening(0, 2, share=0.5).is_uneven is False


@pytest.mark.parametrize("sizes", [[190, 10], [20, 20], [60, 20, 4], [1] * 40], ids=str)
def test_guesses_seldom_beat_chance(sizes):
    rng, y = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    guesses = (of_logits(y, rng.gumbel(size=(len(y), len(sizes))) + np.log(sizes)) for _ in range(700))
    if len(sizes) > 3:  # The mean AUC's interval is that of one class, and far too wide to matter here.
        assert np.mean([guess.balanced_accuracy_interval[0] > 1 / len(sizes) for guess in guesses]) <= 0.05
    else:
        assert np.mean([guess.beats_chance for guess in guesses]) <= 0.05


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(1, 100), st.sampled_from(["no", "yes"]))
def test_a_threshold_is_the_highest_that_reaches_its_sensitivity(seed, percent, positive):
    result = screening(seed, 1, 100, 0.3)
    threshold = result.threshold_for(percent / 100, positive)
    moved, higher = (result.at_threshold(t, positive) for t in (threshold, np.nextafter(threshold, 1)))
    assert higher.sensitivity(positive).value < percent / 100 <= moved.sensitivity(positive).value
    precision = metrics.precision_score(moved.truth, moved.predictions, pos_label=positive)
    assert moved.predictive_values(positive)[0].value == pytest.approx(precision)


def test_thresholds_need_two_classes_and_a_share():
    with pytest.raises(Refusal, match="two classes"):
        of_logits(np.arange(3), np.eye(3)).at_threshold(0.5, 0)
    with pytest.raises(Refusal, match="sensitivity must"):
        screening(0, 1).threshold_for(85)


def test_auc_ranks_rows_whose_probabilities_round_to_one():
    result = of_logits(np.array([0, 0, 1, 1]), np.array([[0, 60.0], [0, 70], [0, 80], [0, 90]]))
    assert (result.probabilities[:, 1] == 1).all()
    assert result.auc(1).value == result.auc(0).value == 1


def test_classes_are_put_in_order_with_their_probabilities():
    result = of_logits(np.array([0, 0, 1]), np.array([[2.0, 0], [2, 0], [2, 0]]), ["10", "9"])
    assert (result.classes.tolist(), result.confusion.tolist()) == (["9", "10"], [[0, 1], [0, 2]])
    assert_allclose(result.probabilities[:, 1], expit(2))


def test_the_reliability_diagram_tells_true_probabilities_from_boastful_ones():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 1.5, 5000)
    y = (rng.logistic(size=5000) < odds).astype(int)
    true, boastful = (of_logits(y, np.outer(odds, [0, sharpness])).reliability() for sharpness in (1, 4))
    assert_allclose(true["accuracy"], true["confidence"], atol=0.03)
    assert (boastful["high"] < boastful["confidence"])[1:].all()
