"""The automatic sketch size and γ, on shapes other than the benchmark's."""

import re

import numpy as np
import pytest

from fda_core import FDA, KernelFDA, RandomFeatureFDA, SketchedFDA
from fda_core.data.generators import tall, wide
from fda_core.numerics.kernels import Kernel
from fda_core.numerics.problems import ScatterProblem
from tests.cases import assert_same_model, published_split


def spread_thin(n, p, rng):
    """Every feature holds a little of the signal, so a sketch of them loses most of it."""
    y = np.arange(n) % 3
    return rng.standard_normal((n, p), np.float32) + np.float32(rng.normal(size=(3, p)) * 4 / p**0.5)[y], y


@pytest.mark.parametrize(
    ("generate", "n", "p", "is_sketched"),
    [(tall, 30_000, 500, True), (wide, 900, 12_000, True), (spread_thin, 900, 12_000, False)],
)
def test_the_automatic_sketch_stays_near_the_exact_fit(generate, n, p, is_sketched):
    X, y = generate(n + 2000, p, np.random.default_rng(0))
    model, exact = SketchedFDA(random_state=0).fit(X[:n], y[:n]), FDA().fit(X[:n], y[:n])
    assert model.score(X[n:], y[n:]) > exact.score(X[n:], y[n:]) - 0.015
    assert (model.sketch_size_ < max(n, p) / 3) == is_sketched
    assert ("would lose accuracy" in " ".join(model.notes_)) != is_sketched


def test_a_note_says_what_too_small_a_delta_costs_the_automatic_sketch():
    X, y = wide(2400, 12_000, np.random.default_rng(0))
    suited, small = (SketchedFDA(delta, random_state=0).fit(X[:900], y[:900]) for delta in (50, 0.5))
    loss = 100 * (suited.score(X[900:], y[900:]) - small.score(X[900:], y[900:]))
    assert not suited.notes_
    assert int(re.search(r"about (\d+) points", small.notes_[0])[1]) == pytest.approx(loss, abs=4)


def test_where_no_sketch_pays_the_fit_is_exact_and_says_so(iris):
    model = SketchedFDA().fit(*iris)
    assert_same_model(model, FDA().fit(*iris), iris[0])
    assert "exact fit" in model.notes_[0]


def test_a_sketch_finds_the_delta_of_features_in_small_units():
    rng = np.random.default_rng(0)
    y = np.arange(6000) % 2
    X = np.hstack([1e4 * rng.normal(size=(6000, 20)), rng.normal(size=(6000, 20)) + 0.6 * y[:, None]])
    assert (
        SketchedFDA(sketch_size=800, random_state=0).fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) > 0.88
    )


@pytest.mark.parametrize("n_noise", [0, 10])
def test_delta_does_not_blur_many_classes_in_a_row(n_noise):
    rng, y = np.random.default_rng(0), np.arange(1168) % 12
    X = np.column_stack([rng.normal(y, 0.1), rng.normal(y % 3, 0.5), rng.normal(size=(len(y), n_noise))])
    X /= X.std(axis=0)
    assert FDA().fit(X[:168], y[:168]).score(X[168:], y[168:]) > 0.99


def test_one_wild_cell_does_not_wreck_delta():
    X, y, X_test, y_test = published_split("srbct")
    X[3, 5] = 1e4
    assert FDA().fit(X, y).score(X_test, y_test) >= 0.95


@pytest.mark.parametrize("shape", [(6000, 60), (30_000, 420)], ids=["double", "single precision"])
@pytest.mark.parametrize("place", ["one feature in tiny units", "the gap between two features"])
def test_a_sketch_finds_a_signal_far_below_the_spread_of_the_features(shape, place):
    y, X = np.arange(shape[0]) % 2, np.random.default_rng(0).normal(size=shape)
    X[:, 0] = 1e-4 * (X[:, 0] + 3 * y) + X[:, 1] * ("gap" in place)
    X[:, 2] += y  # A decoy, for which a large δ is best.
    X[:, 3] = X[:, 4]
    model = SketchedFDA(sketch_size=shape[0] // 2, random_state=0).fit(X[:-1000], y[:-1000])
    assert model.score(X[-1000:], y[-1000:]) > 0.92  # The best possible is Φ(√10 / 2) = 94.3%.


@pytest.mark.parametrize(
    "model", [KernelFDA(), RandomFeatureFDA(n_features=400, features="nystroem", random_state=0)], ids=repr
)
def test_gamma_is_tuned_to_a_fine_pattern(model):
    X = np.random.default_rng(0).uniform(0, 8, (3000, 2))
    y, usual = np.floor(X).sum(axis=1) % 2, Kernel.for_data(X[:1500], "rbf", "auto").gamma
    tuned = model.fit(X[:1500], y[:1500]).score(X[1500:], y[1500:])
    assert model.gamma_ > 4 * usual
    assert tuned > max(0.9, model.set_params(gamma=usual).fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]))


def test_a_few_rows_of_high_leverage_do_not_talk_delta_down():
    gains = []
    for rng in map(np.random.default_rng, range(8)):
        y = np.arange(700) % 2
        X = rng.normal(size=(700, 90)) * rng.lognormal(0, 1, (700, 1)) + 0.3 * y[:, None]
        X[:, 30:] *= rng.random((700, 60)) < 0.03
        model, scatter = FDA().fit(X[:100], y[:100]), FDA()
        for rows in np.split(np.arange(100), 2):
            scatter.partial_fit(X[rows], y[rows], [0, 1])
        assert scatter.delta_ == pytest.approx(model.delta_)
        by_mean_leverage = FDA(ScatterProblem(model._scatter).auto_delta()).fit(X[:100], y[:100])
        gains.append(model.score(X[100:], y[100:]) - by_mean_leverage.score(X[100:], y[100:]))
    assert np.mean(gains) > 0.01
