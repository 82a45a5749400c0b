import numpy as np
import pytest

from fda_core.evaluation.ellipses import prediction_ellipse

CLOUDS = {
    "gaussian": lambda rng, n: rng.normal(size=(n, 2)) @ [[3, 1], [0, 0.2]],
    "heavy": lambda rng, n: rng.standard_t(3, (n, 2)),
    "skewed": lambda rng, n: rng.lognormal(size=(n, 2)),
    "square": lambda rng, n: rng.random((n, 2)),
}


def coverage(ellipse, points):
    centre, stretch = ellipse
    return np.mean(np.linalg.norm(np.linalg.solve(stretch, (points - centre).T), axis=0) <= 1)


def mean_coverage(cloud, n):
    rng, draw = np.random.default_rng(0), CLOUDS[cloud]
    return np.mean([coverage(prediction_ellipse(draw(rng, n)), draw(rng, 200)) for _ in range(300)])


@pytest.mark.parametrize(
    ("cloud", "n"),
    [*(("gaussian", n) for n in (6, 15, 19)), ("square", 19), *((cloud, 100) for cloud in CLOUDS)],
)
def test_an_ellipse_covers_what_it_claims(cloud, n):
    assert 0.94 < mean_coverage(cloud, n) < 0.975


@pytest.mark.parametrize("cloud", ["heavy", "skewed"])
def test_few_points_with_long_tails_lose_only_their_outliers(cloud):
    assert 0.92 < mean_coverage(cloud, 19) < 0.975


@pytest.mark.parametrize(("n", "outliers"), [(10, 1), (20, 1), (36, 2), (300, 5)])
@pytest.mark.parametrize("distance", [30, 1e6])
def test_outliers_do_not_stretch_it(n, outliers, distance):
    points = np.random.default_rng(0).normal(size=(n, 2))
    spoiled = np.vstack([points, np.full((outliers, 2), distance)])
    (centre, clean), (moved, stretch) = prediction_ellipse(points), prediction_ellipse(spoiled)
    np.testing.assert_allclose(moved, centre)
    assert np.linalg.norm(stretch, 2) < 1.2 * np.linalg.norm(clean, 2)


def test_an_ellipse_covers_the_points_of_new_subjects():
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(7), 10)

    def draw():
        return rng.normal(size=(7, 2))[subjects] + 0.1 * rng.normal(size=(70, 2))

    shares = [coverage(prediction_ellipse(draw(), subjects), draw()) for _ in range(300)]
    assert np.mean(shares) == pytest.approx(0.95, abs=0.02)


def test_too_few_points_or_a_line_get_no_ellipse():
    points = np.random.default_rng(0).normal(size=(30, 2))
    assert prediction_ellipse(points[:5]) is None
    assert prediction_ellipse(points, np.arange(30) % 5) is None
    assert prediction_ellipse(points[:, [0, 0]]) is None
    assert prediction_ellipse(np.zeros((30, 2))) is None
