import io
import zipfile

import numpy as np
import pytest

from fda_core import FDA, Dataset, KernelFDA, Preprocessor, Study
from fda_core.study.predictor import Predictor


def dataset(X, y, groups=None):
    names = [f"x{j}" for j in range(X.shape[1])]
    return Dataset(X, y.astype(str), names, np.arange(len(y)).astype(str), groups=groups)


def predictor(X, y, groups=None, model=None, **steps):
    data = dataset(X, y, groups)
    preprocessor = Preprocessor.for_data(data, **steps)
    model = (model or FDA()).fit(preprocessor.fit_transform(X, data.y), data.y)
    return Predictor.of(data, preprocessor, model, groups)


def typicality(predictor, X):
    return predictor.classify(X).table["typicality"].to_numpy()


def population(seed, p, c=3):
    """Draws subjects from correlated classes, with several rows of each."""
    rng = np.random.default_rng(seed)
    means, factors = rng.normal(size=(c, p)) * 4 / np.sqrt(p), rng.normal(size=(2, p)) / 2

    def draw(n, replicates=1):
        y, subjects = np.arange(n) % c, np.repeat(np.arange(n), replicates)
        X = means[y] + rng.normal(size=(n, p)) + rng.normal(size=(n, 2)) @ factors
        return X[subjects] + 0.1 * rng.normal(size=(len(subjects), p)), y[subjects], subjects

    return draw


@pytest.mark.parametrize(
    ("n", "p", "replicates", "options"),
    [
        (150, 5, 1, {}),
        (50, 120, 1, {}),
        (60, 200, 1, {"top_k": 8}),
        (60, 12, 4, {}),
        (45, 80, 3, {}),
        (120, 5, 1, {"model": KernelFDA()}),
    ],
    ids=["tall", "wide", "panel", "groups", "wide groups", "kernel"],
)
def test_about_one_true_member_in_a_hundred_is_atypical(n, p, replicates, options):
    chances = []
    for seed in range(8):
        draw = population(seed, p)
        X, y, subjects = draw(n, replicates)
        fitted = predictor(X, y, subjects if replicates > 1 else None, **options)
        chances += typicality(fitted, draw(500)[0]).tolist()
    assert 0.002 < np.mean(np.array(chances) < 0.01) < 0.025
    error = np.sqrt(0.2 * 0.8 / (8 * n))  # Of a rank among the subjects of all the seeds.
    assert abs(np.mean(np.array(chances) < 0.2) - 0.2) < 3 * error and min(chances) > 1e-6


@pytest.mark.parametrize(("p", "model"), [(8, KernelFDA()), (40, FDA())])
def test_gaps_do_not_make_a_member_atypical(p, model):
    draw, rng = population(0, p), np.random.default_rng(0)
    X, y, _ = draw(300)
    X, new = (np.where(rng.random(rows.shape) < 0.2, np.nan, rows) for rows in (X, draw(400)[0]))
    fitted = predictor(X, y, model=model)
    assert np.mean(typicality(fitted, new) < 0.01) < 0.025
    assert np.mean(typicality(fitted, draw(400)[0]) < 0.01) < 0.035


@pytest.mark.parametrize("p", [6, 60])
@pytest.mark.parametrize(("model", "impute"), [(FDA(), "median"), (KernelFDA(), "conditional")])
def test_a_stranger_is_seen_where_the_axes_cannot_see_it(p, model, impute):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X, strangers = rng.normal(size=(200, p)), rng.normal(size=(50, p))
    X[:, 0] += 6 * y
    strangers[:, 1] += 12
    assert np.mean(typicality(predictor(X, y, model=model, impute=impute), strangers) < 0.01) > 0.9


def test_a_stranger_between_two_classes_is_seen_among_many_features():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X, strangers = rng.normal(size=(200, 300)) + 1.0 * y[:, None], rng.normal(size=(50, 300)) + 0.5
    assert np.mean(typicality(predictor(X, y), strangers) < 0.01) > 0.9


def test_members_that_the_classifier_mistakes_do_not_hide_a_stranger():
    """A tenth of the wide class is taken for the narrow one, from which it lies very far."""
    rng, y = np.random.default_rng(0), np.arange(1600) % 2
    X = rng.normal(size=(1600, 3)) * np.where(y, 1, 0.1)[:, None] + np.outer(y, [2.5, 0, 0])
    fitted = predictor(X[:600], y[:600])
    assert np.mean(typicality(fitted, X[600:]) < 0.01) < 0.025
    assert np.mean(typicality(fitted, X[600:700:2] - [1.5, 0, 0]) < 0.01) > 0.9


def test_a_kernel_sees_a_stranger_between_two_rings():
    rng, y = np.random.default_rng(0), np.arange(300) % 2

    def ring(radii):
        angles = rng.uniform(0, 2 * np.pi, len(radii))
        return (radii + 0.05 * rng.normal(size=len(radii)))[:, None] * np.c_[np.cos(angles), np.sin(angles)]

    fitted = predictor(ring(1.0 + 2 * y), y, model=KernelFDA())
    assert np.mean(typicality(fitted, ring(np.full(50, 2.0))) < 0.01) > 0.9


@pytest.mark.parametrize("sizes", [(2, 2), (1, 3, 30), (3, 3, 3)])
@pytest.mark.parametrize("p", [1, 3, 50])
def test_tiny_classes_still_get_a_chance(sizes, p):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(y), p)) + 5 * y[:, None]
    chances = typicality(predictor(X, y), np.vstack([X, X[:1] - 100]))
    assert np.all((chances >= 0) & (chances <= 1)) and chances[-1] < np.median(chances)


@pytest.mark.parametrize(("n", "p"), [(200, 6), (100, 1000)])
def test_a_model_alone_says_the_same_and_holds_no_row(n, p):
    draw = population(0, p)
    (X, y, _), new = draw(n), draw(20)[0]
    new[::2, 1::2] = np.nan
    study = Study(dataset(X, y))
    study.save(file := io.BytesIO(), data=False)
    assert Study.load(file).predict(new).equals(study.predict(new))
    with zipfile.ZipFile(file) as archive:
        content = b"".join(archive.read(name) for name in archive.namelist())
    rows = np.vstack([X[:, :2], study.predictor.preprocessor.transform(X)[:, :2]])
    assert not any(row.astype(kind).tobytes() in content for row in rows for kind in "fd")
    assert len(content) < 20_000 + X.nbytes / 4


@pytest.mark.parametrize("delta", ["auto", 0])
def test_classes_that_have_no_spread_on_the_axes_have_typical_members(delta):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(700, 40)).astype(float)
    fitted = predictor(X[:400], X[:400, 0].astype(int), model=FDA(delta=delta))
    assert np.mean(typicality(fitted, X[400:]) < 0.01) < 0.03


@pytest.mark.parametrize("model", [FDA(), KernelFDA()])
def test_the_labelled_rows_of_an_overfitted_model_are_typical(model):
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 600)) + 0.15 * y[:, None]
    assert np.mean(typicality(predictor(X, y, model=model), X) < 0.01) < 0.03
