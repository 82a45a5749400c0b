"""Small inputs that break other tools, and the invariances that every method owes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_iris

from fda_core import FDA, KernelFDA, RandomFeatureFDA, SketchedFDA, TwoStageFDA
from tests.cases import (
    assert_same_model,
    blobs,
    build,
    every_linear_method,
    every_method,
    every_path,
    tall_and_wide,
)

any_delta = pytest.mark.parametrize("delta", [0, "auto"])
seeds = st.integers(0, 1000)
shapes = st.sampled_from([(70, 5), (25, 90)])


@every_path
@any_delta
def test_a_column_that_is_the_label(key, delta):
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    for X, labels in ([[0], [1], [1]], [0, 1, 1]), (np.column_stack([rng.normal(size=(100, 2)), y]), y):
        model = build(key, delta=delta).fit(X, labels)
        assert model.score(X, labels) == 1
        assert np.abs(model.transform(X)).max() < 1e6


@every_path
@any_delta
@pytest.mark.parametrize("value", [0.1, 1e9])
def test_a_constant_column_changes_nothing(iris, key, delta, value):
    X, y = iris
    # Random frequencies depend on the number of columns.
    other = np.column_stack([X, np.zeros(150)]) if key == "random-features" else X
    padded = np.column_stack([X, np.full(150, value)])
    delta = 1e-3 if delta == 0 and hasattr(build(key), "kernel") else delta
    posteriors = build(key, delta=delta).fit(padded, y).predict_proba(padded)
    assert_allclose(posteriors, build(key, delta=delta).fit(other, y).predict_proba(other), atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        FDA(0),
        SketchedFDA(0, 60, random_state=0),
        SketchedFDA(0, 20, n_iter=9, random_state=0),
        TwoStageFDA(0),
        KernelFDA(0, "linear"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X[:, [0, 1, 2, 3, 1]],
        lambda X: X * 1e-6,
        lambda X: X * [1e6, 1, 1, 1],
        lambda X: X * [1e9, 1, 1e-9, 1],
        lambda X: (X * [1e6, 1, 1, 1])[:, [0, 1, 2, 3, 0, 2]],
        lambda X: np.round(10 * X) + 1e9,
    ],
)
def test_units_offsets_and_repeats_leave_classical_posteriors_alone(iris, model, form, change):
    X, y = iris
    changed = form(change(X))
    assert_allclose(model.fit(changed, y).predict_proba(changed), model.fit(X, y).predict_proba(X), atol=1e-5)


@every_path
@settings(max_examples=5)
@given(shape=shapes, seed=seeds, power=st.integers(-9, 9), offset=st.sampled_from([0, -3, 1e6]))
def test_automatic_settings_ignore_overall_units_and_shifts(key, shape, seed, power, offset):
    X, y = blobs(*shape, seed=seed, separation=0.4)
    moved = (X + offset) * 10.0**power
    assert_allclose(
        build(key).fit(moved, y).predict_proba(moved), build(key).fit(X, y).predict_proba(X), atol=1e-5
    )


@pytest.mark.parametrize("key", ["exact", "pca", "qr", "kernel", "random-features"])
@settings(max_examples=5)
@given(shape=shapes, seed=seeds)
def test_row_order_changes_nothing(key, shape, seed):
    X, y = blobs(*shape, seed=seed)
    order = np.random.default_rng(seed).permutation(len(y))
    assert_same_model(build(key).fit(X[order], y[order]), build(key).fit(X, y), X, 1e-6)


@every_path
@settings(max_examples=5)
@given(shape=shapes, seed=seeds, names=st.permutations(["a", "b", "c"]))
def test_renamed_labels_rename_the_predictions(key, shape, seed, names):
    X, y = blobs(*shape, seed=seed, separation=0.4)
    renamed = build(key).fit(X, np.array(names)[y]).predict_proba(X)
    assert_allclose(
        renamed[:, np.argsort(np.argsort(names))], build(key).fit(X, y).predict_proba(X), atol=1e-6
    )


@every_linear_method
@settings(max_examples=5)
@given(seed=seeds)
def test_iris_axes_do_not_flip_on_a_subsample(key, seed):
    X, y = load_iris(return_X_y=True)
    rows = np.random.default_rng(seed).permutation(150)[:110]
    part, whole = build(key, delta=0).fit(X[rows], y[rows]), build(key, delta=0).fit(X, y)
    assert np.all(np.sum(part.transform(X) * whole.transform(X), axis=0) > 0)


@every_method
@tall_and_wide
def test_scores_are_centred_and_shares_sum_to_one(key, shape):
    X, y = blobs(*shape, n_classes=4)
    model = build(key, delta=0.2).fit(X + 50, y)
    assert_allclose(model.transform(X + 50).mean(axis=0), 0, atol=1e-8)
    assert model.explained_variance_ratio_.sum() == pytest.approx(1)
    assert np.all(np.diff(model.eigenvalues_) <= 0)


@every_linear_method
@tall_and_wide
@any_delta
def test_collinear_means_give_one_axis(key, shape, delta):
    X, y = blobs(*shape)
    X = X - np.array([X[y == k].mean(axis=0) for k in range(3)])[y] + 3 * y[:, None] + 1000
    assert build(key, delta=delta).fit(X, y).transform(X).shape[1] == 1


@every_path
def test_fewer_components_predict_from_those_axes_alone(wine, key):
    X, y = wine
    model = build(key, n_components=1, calibrate=False).fit(X, y)
    distances = (model.transform(X) - model.centroids_.T) ** 2
    assert np.array_equal(
        model.predict(X), model.classes_[np.argmax(np.log(model.priors_) - distances / 2, axis=1)]
    )
    assert_allclose(model.transform(X), build(key).fit(X, y).transform(X)[:, :1])


@every_path
@any_delta
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.ones((80, 3)), np.arange(80) % 2),
        (np.zeros((4, 90)), [0, 0, 1, 1]),
        (np.eye(3), [0, 1, 2]),
        ([[0.0], [1.0]], [0, 1]),
        ([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]),
        (blobs(80, 3)[0], [0] * 40 + [1] * 39 + [2]),
    ],
    ids=["constant", "zeros", "one each", "two rows", "equal means", "class of one"],
)
def test_degenerate_data_gives_finite_posteriors(key, delta, X, y):
    model = build(key, delta=delta).fit(X, y)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite(model.transform(X)).all()


@every_path
@tall_and_wide
def test_pixels_and_single_precision(key, shape):
    X, y = blobs(*shape)
    pixels = np.clip(128 + 30 * X, 0, 255).astype(np.uint8)
    expected = build(key).fit(pixels.astype(float), y).predict_proba(pixels.astype(float))
    assert np.array_equal(build(key).fit(pixels, y).predict_proba(pixels), expected)
    singles = pixels.astype(np.float32) + 1e5
    assert_allclose(build(key).fit(singles, y).predict_proba(singles), expected, atol=5e-3)


@pytest.mark.parametrize("model", [KernelFDA(), RandomFeatureFDA(random_state=0)], ids=repr)
def test_automatic_delta_does_not_interpolate_with_a_kernel(iris, model):
    X, y = iris
    assert model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.94
