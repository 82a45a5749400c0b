"""Each method against a direct solve, or against the exact method that it tends to."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import pairwise_kernels

from fda_core import FDA, KernelFDA, RandomFeatureFDA, SketchedFDA, TwoStageFDA, load_sample
from fda_core.comparison.trials import subspace_distance
from fda_core.numerics import exact, ridge, scatter
from fda_core.numerics.sketches import SKETCHES
from fda_core.runtime import parallel
from tests.cases import (
    assert_same_model,
    blobs,
    build,
    direct_solve,
    every_linear_method,
    every_method,
    every_path,
    scatters,
    tall_and_wide,
)

any_delta = pytest.mark.parametrize("delta", [0, 0.3, "auto"])


@tall_and_wide
@pytest.mark.parametrize("delta", [0.01, 1, 300])
def test_fda_solves_the_generalized_eigenproblem(shape, delta):
    X, y = blobs(*shape, n_classes=4)
    model, (values, vectors) = FDA(delta).fit(X, y), direct_solve(X, y, delta)
    assert_allclose(model.eigenvalues_, values, rtol=1e-8)
    assert linalg.subspace_angles(model.scalings_, vectors).max() < 1e-6


@pytest.mark.parametrize("shape", [(30, 80), (60, 40)])
def test_zero_delta_is_the_pseudo_inverse(shape):
    X, y = blobs(shape[0], 12)
    X = X @ np.random.default_rng(1).normal(size=(12, shape[1]))
    within, between = scatters(X, y)
    values, vectors = np.linalg.eig(np.linalg.pinv(within + between, rcond=1e-10) @ between)
    top = np.argsort(-values.real)[:2]
    model = FDA(0).fit(X, y)
    assert_allclose(model.eigenvalues_, values[top].real, rtol=1e-8)
    assert linalg.subspace_angles(model.scalings_, vectors[:, top].real).max() < 1e-6


def test_flat_axes_predict_as_a_vanishing_delta_does():
    X, y = blobs(300, 200, n_classes=5, separation=0.2)
    assert np.array_equal(*(FDA(delta).fit(X[:40], y[:40]).predict(X) for delta in (0, 1e-4)))


@every_linear_method
@tall_and_wide
def test_axes_have_unit_pooled_variance(key, shape):
    X, y = blobs(*shape)
    model, (within, between) = build(key, delta=0.5).fit(X, y), scatters(X, y)
    A, regularized = model.scalings_, within + 0.25 * np.eye(shape[1])
    assert_allclose(A.T @ regularized @ A * len(y) / (len(y) - 3), np.eye(2), atol=1e-9)
    assert_allclose(
        model.eigenvalues_, np.diag(A.T @ between @ A) / np.diag(A.T @ (regularized + between) @ A)
    )
    assert_allclose(model.transform(X), (X - X.mean(axis=0)) @ A, atol=1e-9)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly"])
def test_kernel_fda_is_fda_on_a_root_of_the_kernel_matrix(kernel):
    X, y = blobs(60, 4)
    values, vectors = np.linalg.eigh(pairwise_kernels(X, metric=kernel, gamma=0.1))
    root = vectors * np.sqrt(values.clip(0))
    model = KernelFDA(0.05, kernel, 0.1).fit(X[:45], y[:45])
    assert_allclose(model.eigenvalues_, direct_solve(root[:45], y[:45], 0.05)[0], rtol=1e-8)
    assert_allclose(model.transform(X), FDA(0.05).fit(root[:45], y[:45]).transform(root), atol=1e-6)


@tall_and_wide
@any_delta
def test_linear_kernel_is_fda(shape, delta):
    X, y = blobs(*shape)
    assert_same_model(KernelFDA(delta, "linear").fit(X, y), FDA(delta).fit(X, y), X + 1)
    if delta != "auto":
        of_degree_one = KernelFDA(delta, "poly", 1, degree=1, coef0=0)
        assert_same_model(of_degree_one.fit(X, y), FDA(delta).fit(X, y), X + 1)


@tall_and_wide
@pytest.mark.parametrize("delta", [0, 0.3])
@pytest.mark.parametrize("reduction", ["pca", "svd-qr"])
def test_two_stage_at_the_rank_of_the_data_is_fda(shape, delta, reduction):
    X, y = blobs(shape[0], 4)
    X = X @ np.random.default_rng(1).normal(size=(4, shape[1]))
    for rank in (6, 1000):
        assert_same_model(TwoStageFDA(delta, reduction, rank, 0).fit(X, y), FDA(delta).fit(X, y), X + 1)


@tall_and_wide
def test_pca_and_qr_are_fda_in_their_subspaces(shape):
    X, y = blobs(*shape)
    means = np.array([X[y == k].mean(axis=0) - X.mean(axis=0) for k in range(2)])
    for reduction, basis in (
        ("pca", PCA(5, svd_solver="full").fit(X).components_),
        ("qr", linalg.orth(means.T).T),
    ):
        model = TwoStageFDA(0.2, reduction, 5).fit(X, y)
        assert_allclose(model.transform(X), FDA(0.2).fit(X @ basis.T, y).transform(X @ basis.T), atol=1e-8)


@pytest.mark.parametrize("sketch", SKETCHES)
@pytest.mark.parametrize("shape", [(400, 20), (40, 400)])
@pytest.mark.parametrize("size", [15, 100])
@pytest.mark.parametrize("delta", [0, 0.3])
def test_refined_sketch_is_fda(sketch, shape, size, delta):
    X, y = blobs(*shape)
    model = SketchedFDA(delta, size, sketch, n_iter=80, random_state=0).fit(X, y)
    assert_same_model(model, FDA(delta).fit(X, y), X + 1)
    assert model.residuals_[-1] < 1e-10 < model.residuals_[0]


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "linear"])
@pytest.mark.parametrize("delta", [0.02, 0.3])
def test_nystroem_on_all_rows_is_kernel_fda(kernel, delta):
    X, y = blobs(80, 5)
    model = RandomFeatureFDA(delta, 80, "nystroem", kernel, random_state=0).fit(X, y)
    assert_same_model(model, KernelFDA(delta, kernel).fit(X, y), X + 0.3, 1e-6)


@pytest.mark.parametrize("reduction", [None, "qr", "pca"])
@pytest.mark.parametrize("width", [30, 300])
def test_random_feature_fda_is_the_linear_method_on_its_features(reduction, width):
    X, y = blobs(100, 5)
    model = RandomFeatureFDA(0.01, width, random_state=0, reduction=reduction, rank=10).fit(X, y)
    linear, features = TwoStageFDA(0.01, reduction, 10) if reduction else FDA(0.01), model.feature_map_(X)
    assert_allclose(model.transform(X), linear.fit(features, y).transform(features), atol=1e-7)


@pytest.mark.parametrize("key", ["sketched", "srht", "random-features", "nystroem"])
@pytest.mark.parametrize("shape", [(500, 8), (60, 1000)])
def test_error_falls_as_the_dimension_grows(key, shape):
    X, y = blobs(*shape, separation=0.4)
    gamma = 0.5 / X.var(axis=0).sum()
    reference = KernelFDA(0.1, gamma=gamma) if hasattr(build(key), "kernel") else FDA(0.1)
    train = slice(shape[0] * 2 // 3)
    scores = reference.fit(X[train], y[train]).transform(X)

    def error(dimension):
        models = [
            build(key, dimension, delta=0.1, gamma=gamma, random_state=s).fit(X[train], y[train])
            for s in range(5)
        ]
        return np.mean([subspace_distance(model.transform(X), scores) for model in models])

    assert error(10) > error(35) > error(300)


@every_path
@pytest.mark.parametrize("shape", [(120, 20), (36, 150)])
@any_delta
def test_sparse_equals_dense(key, shape, delta):
    X, y = blobs(*shape)
    X[np.abs(X) < 1.5] = 0
    X[:, 3] += 1e5
    model = build(key, delta=delta).fit(sparse.csr_array(X), y)
    assert_same_model(model, build(key, delta=delta).fit(X, y), X, 1e-6)
    assert_allclose(model.predict_proba(sparse.coo_matrix(X)), model.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("shape", [(300, 60), (60, 300)])
@pytest.mark.parametrize("model", [FDA(0), FDA(0.01), FDA(), TwoStageFDA(0.01, "pca", 8, 0)], ids=repr)
def test_iterative_solve_equals_dense(monkeypatch, shape, model):
    monkeypatch.setattr(exact, "SPARSE_DIRECT_ORDER", 10)
    data = load_sample("sparse", n_samples=shape[0], n_features=shape[1])
    expected = model.fit(data.X.toarray(), data.y).transform(data.X)
    assert_allclose(model.fit(data.X, data.y).transform(data.X), expected, atol=1e-5 * np.abs(expected).max())


def test_unconverged_solve_warns():
    data = load_sample("sparse")
    with pytest.warns(ConvergenceWarning, match="after 2 steps"):
        FDA(0.001, max_iter=2).fit(data.X, data.y)


@tall_and_wide
@pytest.mark.parametrize(
    ("chunking", "delta"),
    [("by class", 0), ("by class", "auto"), ("by row", 0.3), ("uneven", 0), ("uneven", "auto")],
)
def test_partial_fit_equals_one_fit(shape, delta, chunking):
    X, y = blobs(*shape)
    X += 1e6
    rows = np.arange(len(y))
    chunks = {
        "by class": [rows[y == k] for k in (2, 0, 1)],
        "by row": rows[:, None],
        "uneven": np.split(rows, [5, 7]),
    }
    model = FDA(delta)
    for chunk in chunks[chunking]:
        model.partial_fit(X[chunk], y[chunk], classes=[0, 1, 2])
    assert_same_model(model, FDA(delta).fit(X, y), X + 1, 1e-6)


def test_partial_fit_predicts_only_the_classes_seen(iris):
    X, y = iris
    model = FDA().partial_fit(X[:50], y[:50], classes=np.unique(y))
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert model.partial_fit(sparse.csr_matrix(X[100:]), y[100:]).predict_proba(X)[:, 1].max() == 0
    with pytest.raises(ValueError, match="not in classes"):
        model.partial_fit(X[:1], ["rose"])


@every_method
@pytest.mark.parametrize("shape", [(150, 40), (40, 150)])
def test_blocks_and_panels_change_nothing(monkeypatch, key, shape):
    """Shrinks every threshold, so that the code for very large problems runs on a small one."""
    X, y = blobs(*shape)
    key = "exact" if key == "gaussian" else key  # Its random numbers are drawn block by block.
    whole = build(key, delta=0.1).fit(X, y)
    monkeypatch.setattr(parallel, "BLOCK_CELLS", 100)
    monkeypatch.setattr(scatter, "_PRIVATE_ORDER", 5)
    monkeypatch.setattr(ridge, "_PANEL", 7)
    assert_same_model(build(key, delta=0.1).fit(X, y), whole, X)
