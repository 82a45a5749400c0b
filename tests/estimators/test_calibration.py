"""Probabilities against what is true by construction, and the classifiers against direct computation."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.feature_selection import RFE
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from fda_core import FDA, KernelFDA, Refusal, delta_path, evaluate, load_sample, permutation_test
from fda_core.data.generators import documents
from fda_core.estimators.methods import METHODS
from fda_core.numerics.calibration import temperature
from fda_core.numerics.ridge import RidgeSystem
from tests.cases import (
    assert_same_model,
    blobs,
    build,
    every_linear_method,
    every_path,
    published_split,
    tall_and_wide,
)


def on_noise(make, runs):
    """The mean confidence and log loss on new rows, where nothing can beat a coin."""
    results = []
    for seed in range(runs):
        X, y = np.random.default_rng(seed).normal(size=(160, 2000)), np.arange(160) % 2
        probabilities = make(seed).fit(X[:60], y[:60]).predict_proba(X[60:])
        results.append((probabilities.max(axis=1).mean(), log_loss(y[60:], probabilities)))
    return np.mean(results, axis=0)


@pytest.mark.parametrize(
    "key", ["exact", "sketched", "two-stage", "pca", "qr", "kernel", "random-features", "nystroem"]
)
def test_no_method_is_sure_of_noise(key):
    size = 500 if key == "sketched" else None
    confidence, loss = on_noise(lambda seed: METHODS[key].build(size, random_state=seed), 8)
    assert confidence < 0.55 and loss < 0.72


@pytest.mark.parametrize(
    "setting",
    [{"delta": 0}, {"delta": 1e-9}, {"classifier": "quadratic"}, {"classifier": "neighbors"}],
    ids=str,
)
@pytest.mark.parametrize("estimator", [FDA, KernelFDA])
def test_nor_is_any_setting(estimator, setting):
    confidence, loss = on_noise(lambda seed: estimator(**setting), 6)
    assert confidence < 0.56 and loss < 0.73


def test_without_calibration_the_rule_is_the_classical_one_and_the_scores_are_the_same():
    X, y = blobs(40, 200)
    plain = FDA(calibrate=False).fit(X, y)
    distances = np.sum((plain.transform(X + 0.3)[:, None] - plain.centroids_) ** 2, axis=2)
    assert_allclose(
        plain.predict_proba(X + 0.3), softmax(np.log(plain.priors_) - distances / 2, axis=1), atol=1e-9
    )
    assert_array_equal(plain.transform(X), FDA().fit(X, y).transform(X))
    assert on_noise(lambda seed: FDA(0, calibrate=False), 1)[0] > 0.95


@pytest.mark.parametrize(("shape", "delta"), [((80, 300), 0), ((80, 300), 2), ((200, 100), 0.3)])
def test_the_closed_form_says_where_new_rows_land(shape, delta):
    n, p = shape
    y = np.arange(n + 4000) % 2
    X = np.random.default_rng(0).normal(size=(len(y), p)) + 5 / p**0.5 * y[:, None]
    model = FDA(delta).fit(X[:n], y[:n])
    new = [model.transform(X[n:][y[n:] == k]) for k in (0, 1)]
    assert np.ptp(model.rule_.means) == pytest.approx(abs(new[0].mean() - new[1].mean()), rel=0.15)
    assert model.rule_.variance**0.5 == pytest.approx(new[0].std(), rel=0.25)


def test_a_small_class_is_not_swamped_by_the_priors():
    scores = []
    for seed in range(8):
        y = np.repeat([0, 1, 0, 1], [50, 10, 100, 100])
        X = np.random.default_rng(seed).normal(size=(len(y), 1000))
        X[y == 1, :100] += 0.55
        scores.append(balanced_accuracy_score(y[60:], FDA().fit(X[:60], y[:60]).predict(X[60:])))
    assert np.mean(scores) > 0.75


def test_real_data():
    X, y, X_test, y_test = published_split("orl-faces")
    for classifier in "linear", "quadratic":
        model = FDA(classifier=classifier).fit(X, y)
        assert log_loss(y_test, model.predict_proba(X_test)) < 0.45 < 0.92 < model.score(X_test, y_test)
    X, y = published_split("srbct")[:2]
    assert min(FDA(delta).fit(X, y).score(X, y) for delta in (30, 1e4)) > 0.95
    X, y, X_test, y_test = published_split("letter")
    scores = [
        FDA(classifier=name).fit(X, y).score(X_test, y_test) for name in ("linear", "quadratic", "neighbors")
    ]
    assert_allclose(scores, [0.688, 0.87, 0.95], atol=0.01)


def test_scores_that_few_rows_cannot_vouch_for_still_rank_and_decide():
    """Leave-one-out finds nothing in about a third of these, and priors of 43 and 45 must not take over."""
    gains = []
    for seed in range(20):
        y = np.repeat([0, 1, 0, 1], [43, 45, 300, 300])
        X = np.random.default_rng(seed).normal(size=(len(y), 28)) + 0.12 * y[:, None]
        model = FDA().fit(X[:88], y[:88])
        plain, chances = (
            FDA(model.delta_, calibrate=False).fit(X[:88], y[:88]),
            model.predict_proba(X[88:])[:, 1],
        )
        assert roc_auc_score(y[88:], chances.round(4)) == pytest.approx(
            roc_auc_score(y[88:], plain.decision_function(X[88:])), abs=0.005
        )
        gains.append(model.score(X[88:], y[88:]) - plain.score(X[88:], y[88:]))
    assert min(gains) > -0.02


def test_the_temperature_has_the_least_log_loss():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 3))
    codes = np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)  # Drawn from softmax(logits).
    for factor in 1, 7, 1e5:
        assert temperature(factor * logits, codes) == pytest.approx(factor, rel=0.03)


@pytest.mark.parametrize("shape", [(60, 300), (60, 100)])
@pytest.mark.parametrize("estimator", [FDA, KernelFDA])
def test_doubling_every_row_changes_neither_delta_nor_confidence(estimator, shape):
    X, y = blobs(shape[0] + 100, shape[1], separation=0.2)
    options = {"gamma": 0.002} if estimator is KernelFDA else {}
    once, twice = (estimator(**options).fit(np.tile(X[:60], (k, 1)), np.tile(y[:60], k)) for k in (1, 2))
    assert twice.delta_ == pytest.approx(once.delta_)
    assert_allclose(twice.predict_proba(X[60:]), once.predict_proba(X[60:]), atol=0.05)


def test_nearly_repeated_documents_do_not_drive_delta_to_zero():
    X, y = documents(900, 3000, np.random.default_rng(0))
    near = X[:40] + 1e-3 * X[40:80]
    plain, padded = (
        FDA().fit(X[:500], y[:500]),
        FDA().fit(sparse.vstack([X[:500], near]), [*y[:500], *y[:40]]),
    )
    assert padded.delta_ > plain.delta_ / 3


def test_the_estimated_trace_is_near_the_true_one_by_either_route():
    rows = np.random.default_rng(0).normal(size=(1300, 400)) / np.arange(1, 401)
    rows -= rows.mean(axis=0)
    system, values = RidgeSystem(rows @ rows.T), np.linalg.svd(rows, compute_uv=False) ** 2
    by_cholesky = system.inverse(0.2).degrees_of_freedom()
    assert by_cholesky == pytest.approx(np.sum(values / (values + 0.04)), rel=0.05)
    assert system.spectrum.rank == 400
    assert system.inverse(0.2).degrees_of_freedom() == pytest.approx(by_cholesky)


@every_path
def test_neighbours_vote_as_scikit_learns_do(key):
    X, y = blobs(200, 6, 4, separation=0.5)
    model = build(key, classifier="neighbors", n_neighbors=3).fit(X[:120], y[:120])
    peer = KNeighborsClassifier(3).fit(model.transform(X[:120]), y[:120])
    assert_array_equal(model.predict(X[120:]), peer.predict(model.transform(X[120:])))


@every_linear_method
@pytest.mark.parametrize("n_classes", [2, 3])
def test_coefficients_give_the_decision_function(key, n_classes):
    X, y = blobs(120, 8, n_classes)
    model = build(key).fit(X, y)
    assert_allclose((X @ model.coef_.T + model.intercept_).squeeze(), model.decision_function(X), atol=1e-9)
    assert not hasattr(build(key, classifier="quadratic").fit(X, y), "coef_")


def test_recursive_elimination_finds_the_informative_features():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 10)) + np.outer(y, np.isin(range(10), [2, 7]))
    assert np.flatnonzero(RFE(FDA(), n_features_to_select=2).fit(X, y).support_).tolist() == [2, 7]


@pytest.mark.parametrize("form", ["dense", "sparse", "iterative"])
@pytest.mark.parametrize("classifier", ["linear", "quadratic"])
@tall_and_wide
def test_a_weight_is_a_repeated_row(shape, form, classifier, monkeypatch):
    X, y = blobs(*shape)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    make = np.asarray if form == "dense" else sparse.csr_matrix
    repeated = FDA(0.7, classifier=classifier).fit(np.repeat(X, weights, axis=0), np.repeat(y, weights))
    if form == "iterative":
        monkeypatch.setattr("fda_core.numerics.exact.SPARSE_DIRECT_ORDER", 2)
    weighted = clone(repeated).fit(make(X), y, sample_weight=weights)
    assert_same_model(weighted, repeated, X, 1e-5)
    if form != "iterative":  # Whose leverage is only estimated.
        assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


def test_chunks_give_the_probabilities_of_one_fit_and_a_plain_fit_keeps_no_rows():
    X, y = blobs(3000, 5, separation=0.4)
    streamed, whole = FDA(), FDA().fit(X, y)
    for part in np.array_split(np.arange(3000), 7):
        streamed.partial_fit(X[part], y[part], classes=[0, 1, 2])
    assert_allclose(streamed.predict_proba(X), whole.predict_proba(X), atol=1e-6)
    assert len(pickle.dumps(whole)) < 4000


@pytest.mark.parametrize("classifier", ["linear", "quadratic", "neighbors"])
@tall_and_wide
def test_shortcuts_equal_refitting(shape, classifier):
    (X, y), model = blobs(*shape, separation=0.3), FDA(2.0, classifier=classifier)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    result, expected = (
        evaluate(model, X, y, folds),
        cross_val_predict(model, X, y, cv=folds, method="predict_proba"),
    )
    assert_allclose(result.probabilities, expected[result.rows], atol=1e-6)
    assert delta_path(X, y, [2.0], folds, estimator=model).accuracy[0] == pytest.approx(result.accuracy)


class Contrary(FDA):
    def predict(self, X):
        return (super().predict(X) + 1) % 3


def test_a_subclass_with_its_own_predict_is_refitted():
    X, y = blobs(90, 5, separation=3)
    assert delta_path(X, y, [0.1, 1], estimator=Contrary()).accuracy.max() < 0.1
    assert permutation_test(Contrary(0.1), X, y, 3).accuracy < 0.1


def test_tiny_values_are_refused_or_right():
    iris = load_sample("iris")
    for key in METHODS:
        with pytest.raises(Refusal, match="Rescale"):
            build(key).fit(iris.X * 1e-300, iris.y)
        assert build(key).fit(iris.X * 1e-100, iris.y).score(iris.X * 1e-100, iris.y) > 0.9
    assert "count as zero" in FDA(0).fit(iris.X * [1, 1, 1, 1e-300], iris.y).notes_[0]


@pytest.mark.filterwarnings("error")
def test_a_single_precision_delta_is_quiet(iris):
    assert FDA(np.float32(0.5)).fit(*iris).delta_ == 0.5


def test_axes_of_mere_noise_count_for_little():
    """Six classes lie along one line, so four of the five axes are noise."""
    gains = []
    for rng in map(np.random.default_rng, range(5)):
        y = np.arange(1260) % 6
        X = rng.normal(size=(1260, 20))
        X[:, 0] += 3 * y
        plain, calibrated = (FDA(0.1, calibrate=c).fit(X[:60], y[:60]) for c in (False, True))
        gains.append(calibrated.score(X[60:], y[60:]) - plain.score(X[60:], y[60:]))
    assert np.mean(gains) > 0.03
