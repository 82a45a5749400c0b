import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from fda_core import (
    FDA,
    KernelFDA,
    Preprocessor,
    RandomFeatureFDA,
    delta_path,
    evaluate,
    load_sample,
    permutation_test,
)
from fda_core.evaluation import CrossValidation
from fda_core.evaluation.permutation import relabelled_accuracies
from fda_core.evaluation.training import Training
from tests.cases import blobs, build, every_path, tall_and_wide

FOLDS = StratifiedKFold(4, shuffle=True, random_state=0)


def replicates(seed=0):
    """20 subjects measured five times each, with no class signal."""
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(20), 5)
    return rng.normal(size=(20, 50))[subjects] + 0.3 * rng.normal(size=(100, 50)), subjects % 2, subjects


@pytest.mark.parametrize("shape", [(60, 8), (30, 200), (30, 27)])
@pytest.mark.parametrize("delta", [0, 0.5, "auto"])
@pytest.mark.parametrize(
    ("cv", "form"),
    [(FOLDS, np.asarray), (FOLDS, sparse.csr_matrix), (LeaveOneOut(), np.asarray)],
    ids=["k-fold", "sparse", "leave-one-out"],
)
def test_shared_folds_equal_refitting(shape, delta, cv, form):
    X, y = blobs(*shape, separation=0)
    result = evaluate(FDA(delta), form(X), y, cv, rebalance=False)
    expected = cross_val_predict(FDA(delta), X, y, cv=cv, method="predict_proba")
    assert np.array_equal(result.predictions, expected.argmax(axis=1))
    assert_allclose(result.probabilities, expected, atol=1e-6)


def test_data_frames_take_every_shortcut_too():
    X, y = blobs(60, 5, separation=0.4)
    frame, deltas = pd.DataFrame(X).add_prefix("x"), np.geomspace(0.01, 10, 12)
    assert np.array_equal(delta_path(frame, y, deltas).accuracy, delta_path(X, y, deltas).accuracy)
    assert permutation_test(FDA(), frame, y, 19).p_value == permutation_test(FDA(), X, y, 19).p_value


def test_repeats_and_replicates_do_not_narrow_the_interval():
    X, y, subjects = replicates()
    once, repeated = evaluate(FDA(1), X[::5], y[::5]), evaluate(FDA(1), X[::5], y[::5], repeats=5)
    assert len(repeated.predictions) == 100
    assert ([note.kind for note in repeated.notes], once.notes) == (["pooled"], [])
    assert np.ptp(repeated.accuracy_interval) == pytest.approx(np.ptp(once.accuracy_interval), rel=0.1)
    assert np.ptp(evaluate(FDA(1), X, y, groups=subjects).accuracy_interval) > 0.3


def test_any_classifier_can_be_evaluated(iris):
    X, y = iris[0][50:], iris[1][50:]
    result = evaluate(LinearSVC(), X, y, FOLDS)
    assert np.array_equal(result.predictions, cross_val_predict(LinearSVC(), X, y, cv=FOLDS))
    margins = cross_val_predict(LinearSVC(), X, y, cv=FOLDS, method="decision_function")
    assert result.auc().value == pytest.approx(metrics.roc_auc_score(y, margins))


def test_variants_from_one_factorization_equal_their_own_fits():
    X, y = blobs(60, 5, separation=0.4)
    variants = [{"classifier": "quadratic"}, {"classifier": "neighbors"}, {"delta": 3.0}]
    results = CrossValidation.of(X, y, FOLDS).evaluations(FDA(), variants)
    for variant, result in zip(variants, results, strict=True):
        expected = cross_val_predict(FDA(**variant), X, y, cv=FOLDS, method="predict_proba")
        assert_allclose(result.probabilities, expected, atol=1e-6)


@pytest.mark.parametrize("names", [["2", "9", "10"], ["9", "10", "Inf"], ["9", "10", "x"]], ids=" ".join)
def test_classes_that_are_numbers_come_in_their_order(names):
    (X, codes), names = blobs(90, 4, separation=0.5), np.array(names)
    result, plain = evaluate(FDA(), X, names[codes]), evaluate(FDA(), X, codes)
    assert result.classes.tolist() == names.tolist()
    assert np.array_equal(result.confusion, plain.confusion)
    assert_allclose(result.probabilities, plain.probabilities, atol=1e-9)
    tests = [permutation_test(FDA(), X, y, 9).permuted_accuracies for y in (names[codes], codes)]
    assert np.array_equal(*tests)


def test_only_leave_one_out_is_rebalanced_and_not_of_the_classical_fit():
    X, y = blobs(24, 3, 2)
    rare = (np.arange(24) < 2).astype(int)

    def is_rebalanced(model, y, cv):
        return "rebalanced" in [note.kind for note in evaluate(model, X, y, cv, repeats=1).notes]

    assert is_rebalanced(FDA(1), y, LeaveOneOut())
    assert not is_rebalanced(FDA(0), y, LeaveOneOut())
    assert not is_rebalanced(FDA(1), rare, 10)


@pytest.mark.parametrize("key", ["exact", "sketched", "nystroem"])
def test_noise_scores_at_chance_through_the_whole_pipeline(key):
    accuracies = []
    for seed in range(8):
        data = load_sample("noise", random_state=seed)
        data.X[::7, ::3] = np.nan
        pipeline = make_pipeline(Preprocessor(scaling="standard", top_k=20), build(key))
        accuracies.append(evaluate(pipeline, data.X, data.y, repeats=1).accuracy)
    assert 0.38 < np.mean(accuracies) < 0.6


def test_groups_remove_the_illusion_of_replicates():
    assert evaluate(FDA(), *replicates()[:2]).accuracy > 0.95
    grouped = [evaluate(FDA(), X, y, groups=g, repeats=1).accuracy for X, y, g in map(replicates, range(6))]
    assert 0.35 < np.mean(grouped) < 0.62


def test_groups_govern_the_choice_of_delta():
    def deltas(seed):
        X, y, subjects = replicates(seed)
        X[:, :10] += y[:, None]
        return [Training(FDA(), X, y, np.arange(100), groups).model().delta_ for groups in (None, subjects)]

    plain, grouped = np.mean([deltas(seed) for seed in range(5)], axis=0)
    assert grouped > 2 * plain


def test_awkward_folds_get_a_note(iris):
    X, y = iris
    few = evaluate(FDA(), X[46:54], y[46:54], cv=10)
    assert few.accuracy == 1
    assert "4 folds instead of 10" in few.notes[0]

    y = np.where(np.arange(150) == 0, "lone", y)
    lone = evaluate(FDA(n_components=3, priors=[0.25] * 4), X, y)
    assert "“lone”" in lone.notes[0]
    assert lone.predictions[0] == "setosa"

    batches = np.where(iris[1] == "setosa", 0, 1 + np.arange(150) % 3)
    confined = evaluate(FDA(), *iris, groups=batches)
    assert "single group in class “setosa”" in confined.notes[0]
    assert confined.per_class["recall"].tolist() == pytest.approx([0, 0.96, 0.96], abs=0.05)
    assert evaluate(FDA(), X[:100], iris[1][:100], groups=iris[1][:100]).accuracy == 0


def test_a_splitter_that_ignores_groups_does_not_train_on_them():
    X, y, subjects = (part[:30] for part in replicates())
    by_row = evaluate(KNeighborsClassifier(1), X, y, LeaveOneOut(), subjects, rebalance=False)
    by_group = cross_val_predict(KNeighborsClassifier(1), X, y, cv=GroupKFold(6), groups=subjects)
    assert np.array_equal(by_row.predictions, by_group)
    assert evaluate(FDA(1), X, y, KFold(3), np.arange(30) % 4).notes[0].is_grave


@every_path
@tall_and_wide
def test_delta_path_equals_refitting(key, shape):
    X, y = blobs(*shape, separation=0.3)
    deltas = [0, *np.geomspace(1e-3, 30, 11)]
    estimator = build(key) if key == "exact" else make_pipeline(Preprocessor(scaling="pareto"), build(key))
    path = delta_path(X, y, deltas, FOLDS, estimator=estimator)
    for delta, accuracy in zip(deltas[::2], path.accuracy[::2], strict=True):
        (estimator if key == "exact" else estimator[-1]).set_params(delta=delta)
        assert accuracy == np.mean(cross_val_predict(estimator, X, y, cv=FOLDS) == y)
    assert path.accuracy[deltas.index(path.best_delta)] == path.accuracy.max()


@pytest.mark.parametrize(
    "estimator",
    [
        FDA(),
        FDA(0),
        FDA(0.4, n_components=1, priors=[0.5, 0.3, 0.2]),
        KernelFDA(),
        RandomFeatureFDA(n_features=20, random_state=0),
        build("sketched"),
        make_pipeline(Preprocessor(scaling="standard"), FDA()),
        make_pipeline(SelectKBest(k=4), FDA()),
    ],
    ids=lambda estimator: " ".join(repr(estimator).split()),
)
@pytest.mark.parametrize("shape", [(70, 8), (36, 150)])
def test_permutation_shortcut_equals_refitting(estimator, shape):
    X, y = blobs(*shape, separation=0.3)
    labellings = np.random.default_rng(0).permuted(np.tile(y, (6, 1)), axis=1)
    splits = list(FOLDS.split(X, y))
    expected = [
        np.mean(cross_val_predict(clone(estimator), X, labels, cv=splits) == labels) for labels in labellings
    ]
    assert (
        relabelled_accuracies(estimator, CrossValidation.of(X, labellings[0], splits), labellings)[0].tolist()
        == expected
    )


@pytest.mark.parametrize("estimator", [FDA(), KernelFDA()], ids=repr)
@pytest.mark.parametrize(("p", "noise"), [(8, 0.3), (150, 0.3), (150, 0)], ids=["tall", "wide", "copies"])
def test_shuffled_groups_need_no_refits_to_equal_them(monkeypatch, estimator, p, noise):
    (X, y), groups, rng = blobs(30, p, separation=0.3), np.arange(90) // 3, np.random.default_rng(0)
    X = X[groups] + noise * rng.normal(size=(90, p))
    labellings = rng.permuted(np.tile(y, (4, 1)), axis=1)[:, groups]
    folds, expected = CrossValidation.of(X, labellings[0], 3, groups), []
    for labels in labellings:
        fits = [(clone(estimator).fit(X[a], labels[a], groups=groups[a]), b) for a, b in folds.splits]
        expected.append(sum(np.sum(model.predict(X[b]) == labels[b]) for model, b in fits) / 90)
    monkeypatch.delattr(Training, "predicting_model")
    assert relabelled_accuracies(estimator, folds, labellings)[0].tolist() == expected


def test_permutation_shortcut_equals_refitting_with_more_classes_than_features():
    X, y = blobs(120, 3, 9)
    labellings, splits = (
        np.random.default_rng(0).permuted(np.tile(y, (6, 1)), axis=1),
        list(FOLDS.split(X, y)),
    )
    labellings[0] = y
    for model in FDA(), FDA(0), FDA(0.5, n_components=2):
        expected = [
            np.mean(cross_val_predict(model, X, labels, cv=splits) == labels) for labels in labellings
        ]
        assert (
            relabelled_accuracies(model, CrossValidation.of(X, y, splits), labellings)[0].tolist() == expected
        )


@pytest.mark.parametrize(
    "cv", [5, LeaveOneOut(), RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)]
)
def test_real_signal_gets_the_smallest_p_value(iris, cv):
    X, y = iris[0][::3], iris[1][::3]
    result = permutation_test(FDA(), X, y, 49, cv)
    assert result.p_value == 1 / 50
    assert result.accuracy == evaluate(FDA(), X, y, cv, rebalance=False).accuracy


def test_p_values_of_noise_are_uniform():
    p_values = [
        permutation_test(FDA(), *blobs(30, 40, 2, seed, separation=0), 99).p_value for seed in range(60)
    ]
    assert 0.42 < np.mean(p_values) < 0.68
    assert np.mean(np.array(p_values) <= 0.05) <= 0.1


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_subjects_swap_labels_whole(cv):
    results = [permutation_test(FDA(1), X, y, 19, cv, g) for X, y, g in map(replicates, range(5))]
    assert np.mean([result.p_value for result in results]) > 0.2
    assert np.mean([result.permuted_accuracies.std() for result in results]) > 0.08  # As of 20 rows, not 100.


def test_a_batch_effect_is_not_mistaken_for_signal():
    rng = np.random.default_rng(0)
    batches = np.repeat(np.arange(8), 20)
    y = rng.random(160) < np.where(batches % 2, 0.85, 0.15)
    X = rng.normal(size=(160, 3)) + 4 * (batches % 2)[:, None]
    assert permutation_test(FDA(0), X, y, 99).p_value == 0.01
    within_batches = permutation_test(FDA(0), X, y, 99, 4, batches)
    assert within_batches.permuted_accuracies.mean() == pytest.approx(within_batches.accuracy, abs=0.02)
