"""Data, estimators and an independent solver that many tests share."""

import tracemalloc

import numpy as np
import pytest
from scipy import linalg

from fda_core import load_sample
from fda_core.estimators.methods import METHODS

every_method = pytest.mark.parametrize("key", METHODS)
# One method for each path through the code. The others differ only in their random matrix.
every_path = pytest.mark.parametrize(
    "key", [key for key in METHODS if key not in ("sparse-sign", "gaussian", "srht", "orthogonal")]
)
every_linear_method = pytest.mark.parametrize("key", [key for key in METHODS if not METHODS[key].kernels])
tall_and_wide = pytest.mark.parametrize("shape", [(120, 8), (36, 150)], ids=["tall", "wide"])


def build(key, dimension=None, **settings):
    """A dimension small enough that the approximation is really used on small data."""
    small = {"sketch_size": 60, "rank": 6, "n_features": 100}
    method = METHODS[key]
    dimension = dimension or (method.dimension and small[method.dimension.argument])
    return method.build(dimension, **{"random_state": 0} | settings)


def blobs(n, p, n_classes=3, seed=0, separation=1.0):
    """Correlated features in classes of unequal size."""
    rng = np.random.default_rng(seed)
    y = np.concatenate([np.repeat(np.arange(n_classes), 3), rng.integers(n_classes, size=n - 3 * n_classes)])
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 2)) @ rng.normal(size=(2, p))
    return X + separation * rng.normal(size=(n_classes, p))[y], y


def published_split(name):
    data = load_sample(name)
    return data.X[~data.is_test], data.y[~data.is_test], data.X[data.is_test], data.y[data.is_test]


def scatters(X, y):
    """S_w and S_b, straight from their definitions."""
    means = np.array([X[y == label].mean(axis=0) for label in y])
    within, between = X - means, means - X.mean(axis=0)
    return within.T @ within / len(X), between.T @ between / len(X)


def direct_solve(X, y, delta):
    within, between = scatters(X, y)
    values, vectors = linalg.eigh(between, within + between + delta**2 * np.eye(X.shape[1]))
    count = min(X.shape[1], len(set(y)) - 1)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def assert_same_model(one, other, X, tolerance=1e-7):
    np.testing.assert_allclose(one.eigenvalues_, other.eigenvalues_, rtol=tolerance)
    scores = other.transform(X)
    np.testing.assert_allclose(one.transform(X), scores, atol=tolerance * np.abs(scores).max())


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
