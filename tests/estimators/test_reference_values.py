"""Values published for R's MASS, SAS and The Elements of Statistical Learning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import LeaveOneOut

from fda_core import FDA, KernelFDA, RandomFeatureFDA, SketchedFDA, TwoStageFDA, evaluate
from fda_core.evaluation.statistics import CanonicalAnalysis
from tests.cases import blobs, published_split


def analysis(model, X, y):
    return CanonicalAnalysis(model.fit(X, y), X, y, [f"x{j}" for j in range(X.shape[1])])


def test_iris_axes_and_posteriors(iris):
    X, y = iris
    model = FDA(0).fit(X, y)
    assert_allclose(model.scalings_[:, 0], [-0.8293776, -1.5344731, 2.2012117, 2.8104603], atol=5e-8)
    assert_allclose(model.scalings_[:, 1], [0.02410215, 2.16452123, -0.93192121, 2.83918785], atol=5e-9)
    assert_allclose(model.explained_variance_ratio_, [0.9912, 0.0088], atol=5e-5)
    assert_allclose(model.predict_proba(X)[70, 1:], [0.2532282, 0.7467718], atol=5e-8)
    assert list(np.flatnonzero(model.predict(X) != y) + 1) == [71, 84, 134]


def test_iris_canonical_tables(iris):
    tables = analysis(FDA(0), *iris)
    first, second = tables.wilks().to_dict("records")
    assert_allclose([first["Wilks' Λ"], first["Rao's F"]], [0.02343863, 199.14534], rtol=2e-7)
    assert_allclose([first["df1"], first["df2"], first["Bartlett's χ²"]], [8, 288, 546.1153], rtol=2e-7)
    assert_allclose(
        [second["df1"], second["df2"], second["Rao's F"]], [3, 145, 0.2853910 * 145 / 3], rtol=1e-6
    )
    assert_allclose(tables.eigenvalues()["μ = λ/(1 − λ), R's eigenvalue"], [32.1919292, 0.2853910], atol=5e-8)
    assert_allclose(tables.eigenvalues()["canonical correlation"], [0.9848209, 0.4711970], atol=5e-8)
    assert_allclose(tables.structure_coefficients()["LD1"], [0.2226, -0.1190, 0.7061, 0.6332], atol=5e-5)
    distances = tables.mahalanobis().to_numpy()[np.triu_indices(3, 1)]
    assert_allclose(distances, [89.86419, 179.38471, 17.20107], atol=5e-6)


def test_standardized_coefficients_are_those_of_standardized_features(wine):
    X, y = wine
    pooled = np.sqrt(sum(np.sum(y == k) * X[y == k].var(axis=0) for k in set(y)) / (len(y) - 3))
    assert_allclose(analysis(FDA(0), X, y).standardized_coefficients(), FDA(0).fit(X / pooled, y).scalings_)


def test_kernel_drivers_are_correlations(wine):
    X, y = wine
    tables = analysis(KernelFDA(), X, y)
    assert_allclose(tables.drivers(), np.corrcoef(X.T, tables.model.transform(X).T)[:13, 13:], atol=1e-9)


@pytest.mark.parametrize(
    ("model", "columns", "reason"),
    [
        (FDA(0.1), [0, 1, 2], "δ"),
        (SketchedFDA(0, 50), [0, 1, 2], "randomized"),
        (KernelFDA(0), [0, 1, 2], "kernel"),
    ],
)
def test_p_values_are_withheld_where_they_do_not_hold(iris, model, columns, reason):
    tables = analysis(model, iris[0][:, columns], iris[1])
    assert reason in tables.why_no_p_values()
    assert list(tables.wilks()) == ["Wilks' Λ"]


def test_p_values_are_withheld_on_wide_data():
    assert "singular" in analysis(FDA(0), *blobs(20, 50)).why_no_p_values()


def test_leave_one_out(iris, wine):
    assert evaluate(FDA(0), *iris, cv=LeaveOneOut()).confusion.tolist() == [
        [50, 0, 0],
        [0, 48, 2],
        [0, 1, 49],
    ]
    assert evaluate(FDA(0), *wine, cv=LeaveOneOut()).accuracy == 176 / 178


def test_wine(wine):
    assert_allclose(FDA(0).fit(*wine).explained_variance_ratio_, [0.6875, 0.3125], atol=5e-5)
    assert round(FDA(0, n_components=1).fit(*wine).score(*wine), 3) == 0.949


def test_vowel_errors():
    X, y, X_test, y_test = published_split("vowel")
    model = FDA(0).fit(X, y)
    assert (np.sum(model.predict(X) != y), np.sum(model.predict(X_test) != y_test)) == (167, 257)
    assert np.sum(FDA(0, n_components=2).fit(X, y).predict(X_test) != y_test) == 227


@pytest.mark.parametrize("model", [FDA(), FDA(0.1), FDA(1), TwoStageFDA(), KernelFDA()], ids=repr)
def test_srbct_has_no_test_errors(model):
    X, y, X_test, y_test = published_split("srbct")
    assert model.fit(X, y).score(X_test, y_test) == 1


def mean_accuracy(model, X, y, X_test, y_test):
    return np.mean([model.set_params(random_state=seed).fit(X, y).score(X_test, y_test) for seed in range(5)])


def test_faces_survive_a_sketch():
    X, y, X_test, y_test = split = published_split("orl-faces")
    exact = FDA().fit(X, y).score(X_test, y_test)
    assert exact >= 0.94
    assert mean_accuracy(SketchedFDA(sketch_size=2000), *split) >= exact - 0.015


@pytest.mark.parametrize("name", ["fashion-mnist", "letter", "vowel"])
def test_automatic_delta_costs_little_on_tall_data(name):
    X, y, *held_out = published_split(name)
    assert FDA().fit(X, y).score(*held_out) >= FDA(0).fit(X, y).score(*held_out) - 0.005


def test_random_features_come_close_to_the_kernel():
    X, y, X_test, y_test = published_split("letter")
    X, y = X[:1000], y[:1000]
    exact = KernelFDA().fit(X, y).score(X_test, y_test)
    assert mean_accuracy(RandomFeatureFDA(n_features=2000), X, y, X_test, y_test) >= exact - 0.015
