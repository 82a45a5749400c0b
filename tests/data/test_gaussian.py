import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fda_core.data.gaussian import Gaussian


def correlated(n, p, seed=0, factors=2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, factors)) @ rng.normal(size=(factors, p)) + 0.3 * rng.normal(size=(n, p))
    return X * np.logspace(-3, 3, p) + 100


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.sampled_from([(80, 6), (16, 30), (40, 20)]))
def test_every_answer_is_that_of_a_direct_solve(seed, shape):
    rng, p = np.random.default_rng(seed), shape[1]
    X = correlated(shape[0] + 6, p, seed)
    model, new = Gaussian.fit(X[6:]), X[:6]
    S = model.covariance(np.eye(p)) / np.outer(model.deviation, model.deviation)
    gaps = rng.random(new.shape) < np.array([0, 0.2, 0.2, 0.5, 0.8, 1])[:, None]
    gaps[2], A = gaps[1], rng.normal(size=(p, 2))
    filled = model.fill(np.where(gaps, np.nan, new))
    weights = A / model.deviation[:, None]
    distances, uncertainty = model.squared_distances(filled), model.uncertainty(gaps, weights)
    passed = model.passed_on(np.tile(weights[:, 0], (6, 1)), gaps)
    for i, m in enumerate(gaps):
        z, slopes = ((new[i] - model.mean) / model.deviation)[~m], np.linalg.solve(S[~m][:, ~m], S[~m][:, m])
        np.testing.assert_allclose(((filled[i] - model.mean) / model.deviation)[m], z @ slopes, atol=1e-6)
        np.testing.assert_allclose(distances[i], z @ np.linalg.solve(S[~m][:, ~m], z), atol=1e-5)
        np.testing.assert_allclose(
            uncertainty[i], A[m].T @ (S[m][:, m] - S[m][:, ~m] @ slopes) @ A[m], atol=1e-6
        )
        np.testing.assert_allclose((passed[i] * model.deviation)[~m], A[~m, 0] + slopes @ A[m, 0], atol=1e-6)


def test_many_rows_give_the_sample_covariance():
    X = correlated(3000, 8)
    np.testing.assert_allclose(
        Gaussian.fit(X).covariance(np.diag(1 / X.std(axis=0))), np.corrcoef(X.T), atol=0.002
    )


@pytest.mark.parametrize(("n", "p"), [(300, 12), (40, 400)])
def test_rows_with_gaps_teach_it_to_fill_them(n, p):
    X = correlated(n, p)
    gaps = np.random.default_rng(1).random(X.shape) < 0.3
    filled = Gaussian.fit(np.where(gaps, np.nan, X)).fill(np.where(gaps, np.nan, X))
    floor = 0.3 * np.logspace(-3, 3, p)
    assert np.sqrt(np.mean(((filled - X) / floor)[gaps] ** 2)) < 1.4


def test_unrelated_columns_are_filled_with_little_but_their_means():
    X = np.random.default_rng(0).normal(size=(260, 40))
    new = np.where(np.arange(40) < 10, np.nan, X[60:])
    assert np.mean((Gaussian.fit(X[:60]).fill(new) - X[60:])[:, :10] ** 2) < 1.06


def test_constant_empty_and_repeated_columns_do_no_harm():
    X = correlated(50, 3)
    X = np.c_[X, X[:, 0], np.full(50, 7.0), np.full(50, np.nan)]
    filled = Gaussian.fit(X).fill(np.where(np.arange(6) >= 3, np.nan, X))
    np.testing.assert_allclose(filled[:, 3], X[:, 0], atol=0.3 * X[:, 0].std())
    assert np.all(filled[:, 4:] == [7, 0])
