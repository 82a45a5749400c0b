import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn.metrics.pairwise import pairwise_kernels
from threadpoolctl import threadpool_info

from fda_core import FDA, SketchedFDA
from fda_core.data.generators import wide
from fda_core.numerics import sketched, tuning
from fda_core.numerics.exact import Centred
from fda_core.numerics.feature_maps import FEATURE_MAPS
from fda_core.numerics.kernels import Kernel
from fda_core.numerics.labels import Labels, between_factor
from fda_core.numerics.rows import Rows
from fda_core.numerics.sampling import subsample
from fda_core.numerics.scatter import gram
from fda_core.numerics.sketches import SKETCHES, hadamard_transform
from fda_core.runtime.progress import reporting
from tests.cases import blobs, peak_bytes


@pytest.mark.parametrize("length", [1, 2, 16, 128, 1024])
def test_fast_transform_is_the_hadamard_matrix(length):
    rows = np.random.default_rng(0).normal(size=(3, length))
    assert_allclose(hadamard_transform(rows), rows @ linalg.hadamard(length), atol=1e-10)


@pytest.mark.parametrize("name", SKETCHES)
def test_a_sketch_is_one_matrix_whatever_it_is_applied_to(name):
    rng = np.random.default_rng(0)
    sketch, A = SKETCHES[name](20, 75, rng), rng.normal(size=(75, 6))
    S = sketch.expand(np.eye(20)).T
    for form in (A, np.asfortranarray(A), sparse.csr_matrix(A), sparse.csc_matrix(A)):
        assert_allclose(sketch.apply(form), S @ A, atol=1e-12)
    assert sketch.apply(A.astype(np.float32)).dtype == np.float32


@pytest.mark.parametrize("name", SKETCHES)
@pytest.mark.parametrize("order", "CF")
def test_a_long_sketch_in_batches_is_one_matrix_too(name, order):
    rng = np.random.default_rng(0)
    X, y = np.asarray(rng.normal(size=(200_000, 11)), order=order), rng.integers(300, size=200_000)
    sketch, labels = SKETCHES[name](9, len(X), rng), Labels.of(y)
    S = sketch.expand(np.eye(9)).T
    bands, means = sketch.with_class_means(X, labels)
    assert_allclose(np.vstack(bands), S @ X, atol=1e-9)
    assert_allclose(means, pd.DataFrame(X).groupby(y).mean(), atol=1e-12)
    if name != "srht":  # Which would take seconds for this many classes.
        assert_allclose(sketch.of_classes(labels), pd.DataFrame(S.T).groupby(y).sum().T, atol=1e-9)


@pytest.mark.parametrize("scale", [1, 1e-25, 1e25])
@pytest.mark.parametrize("delta", [0, 1e-3, 3])
@pytest.mark.parametrize("shape", [(300, 2000), (2000, 50)])
def test_single_precision_does_not_show_in_a_heavy_sketch(monkeypatch, shape, delta, scale):
    X, y = wide(*shape, np.random.default_rng(0))
    X *= scale
    model = SketchedFDA(delta * scale, 100, random_state=0)
    scores = model.fit_transform(X, y)
    monkeypatch.setattr(sketched, "HEAVY", 0)
    assert_allclose(model.fit_transform(X, y), scores, atol=1e-4 if (delta, scale) == (3, 1) else 1e-12)
    assert_allclose(model.mean_, X.mean(axis=0), atol=1e-12 * scale)


def test_a_sketch_in_bands_and_batches_matches_a_direct_solve():
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(4, size=120_000))  # So that a batch lacks some classes.
    X = rng.normal(size=(len(y), 300)) + 50 * rng.normal(size=(4, 300))[y] + 10
    sketch, labels = SKETCHES["countsketch"](6000, len(X), rng), Labels.of(y)
    assert len(sketch.bands(300)) > 1
    G, span = sketched.RowSketchProblem(Centred(Rows(X), labels), sketch, 0).unrefined(0.5)

    means = pd.DataFrame(X).groupby(y).mean().to_numpy()
    residuals, between = X - means[y], between_factor(means - X.mean(axis=0), labels.counts)
    mixed = sketch.apply(residuals)
    system = mixed.T @ mixed / len(y) + between @ between.T + 0.25 * np.eye(300)
    assert_allclose(G, np.linalg.solve(system, between), atol=1e-9)
    assert_allclose(span.within, (residuals @ G).T @ (residuals @ G) / len(y), rtol=1e-8, atol=1e-16)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, np.float32])
def test_a_sketch_with_far_fewer_rows_than_features_matches_a_direct_solve(form):
    X, y = blobs(1200, 1050)
    sketch, labels = SKETCHES["countsketch"](300, len(X), np.random.default_rng(0)), Labels.of(y)
    G, span = sketched.RowSketchProblem(Centred(Rows(form(X)), labels), sketch, 0).unrefined(0.5)

    means = pd.DataFrame(X).groupby(y).mean().to_numpy()
    mixed, between = sketch.apply(X - means[y]), between_factor(means - X.mean(axis=0), labels.counts)
    total = mixed.T @ mixed / len(y) + between @ between.T
    inverse = np.linalg.inv(total + 0.25 * np.eye(1050))
    assert_allclose(G, inverse @ between, atol=1e-4 if form is np.float32 else 1e-10)
    assert span.degrees_of_freedom() == pytest.approx(np.sum(inverse * total), rel=1e-4)


@pytest.mark.parametrize("model", [FDA(0.1), SketchedFDA(0.1, random_state=0)])
def test_working_memory_barely_grows_with_the_rows(model):
    def peak(n):
        X, y = blobs(n, 20)
        return peak_bytes(lambda: model.fit(X, y))

    assert peak(1_500_000) - peak(300_000) < 8 * 1_200_000


@pytest.mark.parametrize("name", SKETCHES)
def test_a_sketch_keeps_inner_products_on_average(name):
    rng = np.random.default_rng(0)
    matrices = [SKETCHES[name](10, 12, rng).apply(np.eye(12)) for _ in range(500)]
    assert_allclose(np.mean([S.T @ S for S in matrices], axis=0), np.eye(12), atol=0.07)


def kernel_error(features, name, width, seed=0):
    X = blobs(60, 16)[0]
    kernel = Kernel.for_data(X, name, "auto")
    mapped = (
        FEATURE_MAPS[features].drawn(kernel, X, width, np.random.default_rng(seed), np.float64).whitened()(X)
    )
    return np.sqrt(np.mean((mapped @ mapped.T - pairwise_kernels(X, metric=name, gamma=kernel.gamma)) ** 2))


@pytest.mark.parametrize(
    ("features", "name"), [("fourier", "rbf"), ("fourier", "laplacian"), ("orthogonal", "rbf")]
)
@pytest.mark.parametrize("width", [101, 10_000])
def test_kernel_error_is_of_order_one_over_root_width(features, name, width):
    assert 0.4 < kernel_error(features, name, width) * np.sqrt(width) < 1.3


def test_orthogonal_features_have_less_error():
    errors = {
        f: np.mean([kernel_error(f, "rbf", 128, seed) for seed in range(20)])
        for f in ("fourier", "orthogonal")
    }
    assert errors["orthogonal"] < errors["fourier"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("p", "groups"), [(15, None), (15, np.arange(25) ** 2 % 13), (40, np.arange(25) // 3)]
)
def test_leaving_out_in_closed_form_picks_the_delta_that_refitting_does(seed, p, groups):
    X, y = blobs(25, p, 2, seed, separation=0.5)
    X[0] *= 5
    units = np.arange(25) if groups is None else groups
    X += 0 if groups is None else np.random.default_rng(seed).normal(size=(25, p))[groups]
    n, Y = len(y), Labels.of(y).targets()
    U, singular, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    U, values = U[:, : n - 1], singular[: n - 1] ** 2 / n

    def error(delta):
        """From each row's score by the fit to all the other groups."""
        scores = np.zeros_like(Y)
        for out in units == np.unique(units)[:, None]:
            centred = X - X[~out].mean(axis=0)
            A = centred[~out]
            scores[out] = centred[out] @ np.linalg.solve(A.T @ A + n * delta**2 * np.eye(p), A.T @ Y[~out])
        return np.log(1 - max(np.vdot(scores, Y), 0) ** 2 / np.vdot(scores, scores) + 1 / 4)

    deltas = tuning._grid(values, n, 1 if groups is None else tuning.STEP**2)[0]
    errors = np.array([error(delta) for delta in deltas])
    assert (
        tuning.LeaveOut(values, U, groups).best_deltas(y[None])
        == deltas[errors <= errors.min() + tuning.TIE].max()
    )


def test_a_search_finds_the_least_error_in_a_few_trials():
    tried = []

    def error(delta):
        tried.append(delta)
        return np.log(delta / 0.02) ** 2

    assert tuning.search(error, 1, 1e-5, 100) == pytest.approx(0.02, rel=0.16)
    assert len(tried) == 5


@given(n=st.integers(1, 5000), size=st.integers(1, 300))
def test_subsamples_are_nested_and_even(n, size):
    rows = subsample(n, size)
    assert len(set(rows)) == min(n, size) and set(rows) <= set(subsample(n, 2 * size))
    assert np.diff([0, *rows, n]).max() <= 3 * n / len(rows)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=2, max_size=40))
def test_inner_folds_keep_groups_whole_and_train_on_every_class(rows):
    y, groups = np.array(rows).T
    for train, test in Labels.of(y, groups=groups).folds(3):
        assert set(y[train]) == set(y) and not set(groups[train]) & set(groups[test])
        assert sorted([*train, *test]) == list(range(len(y)))


def test_a_large_square_is_summed_in_panels():
    A = np.random.default_rng(0).normal(size=(4100, 20))
    assert np.abs(gram(A) - (A - A[0]) @ (A - A[0]).T).max() < 1e-10


@pytest.mark.parametrize("shape", [(40_000, 50), (60, 40_000)])
def test_large_data_is_as_accurate_near_zero_as_far_from_it(shape):
    X, y = blobs(*shape)
    X = np.round(64 * X)
    near, far = FDA(1).fit(X, y).scalings_, FDA(1).fit(X + 2**40, y).scalings_
    assert_allclose(near, far, atol=1e-9 * np.abs(far).max())


def test_a_watcher_can_abandon_a_fit_and_blas_gets_its_threads_back():
    class Abandon(BaseException):
        pass

    def watch(fraction):
        if fraction > 0:
            raise Abandon

    X, y = blobs(40_000, 100)
    threads = [pool["num_threads"] for pool in threadpool_info()]
    with pytest.raises(Abandon), reporting(watch):
        FDA().fit(X, y)
    assert [pool["num_threads"] for pool in threadpool_info()] == threads


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_matrix])
@pytest.mark.parametrize("shape", [(50, 4, 2), (50, 4, 3), (40_000, 20, 2), (40_000, 20, 3)])
def test_a_bad_value_is_refused_in_prediction_even_where_its_weight_is_zero(bad, form, shape):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape[:2]), rng.integers(shape[2], size=shape[0])
    X[:, 1] = 0
    model = FDA(0).fit(X, y)
    assert not model.scalings_[1].any()
    X[7, 1] = bad
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        model.predict(form(X))
