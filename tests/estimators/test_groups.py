"""Rows that depend on each other, judged on new subjects."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss

from fda_core import FDA, KernelFDA, RandomFeatureFDA, Refusal, SketchedFDA, TwoStageFDA
from fda_core.numerics.problems import GramProblem
from tests.cases import blobs


def subjects(seed, signal=0.0):
    """Three replicates of each of 30 subjects to train on, and of 100 new ones."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(130), 3)
    y = groups % 2
    X = rng.normal(size=(130, 100))[groups] + 0.3 * rng.normal(size=(390, 100)) + signal * y[:, None]
    return (X[:90], y[:90]), groups[:90], X[90:], y[90:]


@pytest.mark.parametrize(
    "model",
    [
        FDA(),
        FDA(0.3),
        FDA(0),
        FDA(classifier="quadratic"),
        FDA(classifier="neighbors"),
        SketchedFDA(sketch_size=80, random_state=0),
        TwoStageFDA(rank=40, random_state=0),
        KernelFDA(0.01, gamma=0.005),
        RandomFeatureFDA(n_features=200, gamma=0.005, random_state=0),
    ],
    ids=repr,
)
def test_replicates_do_not_make_it_sure_of_noise(model):
    losses = []
    for seed in range(5):
        rows, groups, X, y = subjects(seed)
        losses.append(log_loss(y, model.fit(*rows, groups=groups).predict_proba(X)))
    assert np.mean(losses) < 0.75


def test_groups_raise_delta_and_lower_the_loss_on_new_subjects():
    results = []
    for seed in range(5):
        rows, groups, X, y = subjects(seed, 0.3)
        models = FDA().fit(*rows), FDA().fit(*rows, groups=groups.astype(str))
        results.append([(model.delta_, log_loss(y, model.predict_proba(X))) for model in models])
    plain, grouped = np.mean(results, axis=0)
    assert grouped[0] > 2 * plain[0] and grouped[1] < 0.9 * plain[1]


def test_at_a_given_delta_groups_change_only_the_probabilities():
    rows, groups, X, _ = subjects(0, 0.3)
    plain, grouped = FDA(0.5).fit(*rows), FDA(0.5).fit(*rows, groups=groups)
    assert np.array_equal(grouped.transform(X), plain.transform(X))
    assert np.array_equal(grouped.predict(X), plain.predict(X))


def test_copies_are_the_same_whether_found_or_given():
    X, y = blobs(30, 80, separation=0.3)
    copies = np.arange(60) % 30
    found, given = FDA().fit(X[copies], y[copies]), FDA().fit(X[copies], y[copies], groups=copies)
    assert_allclose(found.predict_proba(X + 1), given.predict_proba(X + 1))


def test_one_copy_in_another_class_does_not_wreck_a_fit_through_every_row(monkeypatch):
    monkeypatch.setattr(GramProblem, "auto_delta", lambda problem: 0.002)
    X, y = blobs(700, 400, separation=0.2)
    rows, labels = [*range(150), 20], [*y[:150], (y[20] + 1) % 3]
    models = FDA().fit(X[:150], y[:150]), FDA().fit(X[rows], labels), FDA(0.002).fit(X[rows], labels)
    clean, automatic, unguarded = (model.score(X[150:], y[150:]) for model in models)
    assert automatic > clean - 0.015 > unguarded


@pytest.mark.parametrize(("n_groups", "rows_fitted"), [(10_000, 20_000), (20, 28_000)])
def test_the_work_that_groups_add_is_bounded(monkeypatch, n_groups, rows_fitted):
    (X, y), sizes, real = blobs(20_000, 5), [], FDA._problem
    monkeypatch.setattr(
        FDA, "_problem", lambda model, X, labels: sizes.append(len(X)) or real(model, X, labels)
    )
    FDA().fit(X, y, groups=np.arange(20_000) % n_groups)
    assert sum(sizes) == pytest.approx(rows_fitted, abs=10)


@pytest.mark.parametrize(
    "groups", [np.zeros(60), np.arange(60) % 3, np.arange(60), np.minimum(np.arange(60), 4)]
)
def test_groups_that_cannot_be_held_out_still_give_a_model(groups):
    y = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 4)) + 3 * y[:, None]
    assert FDA().fit(X, y, groups=groups).score(X, y) > 0.95
    with pytest.raises(Refusal, match="each of the 60 rows"):
        FDA().fit(X, y, groups=groups[1:])
