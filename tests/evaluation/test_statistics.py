import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fda_core import FDA, KernelFDA, Refusal, SketchedFDA
from fda_core.evaluation import CanonicalAnalysis
from tests.cases import blobs


def analysis(model, X, y, **options):
    """Fitted on standardized columns, as a study is."""
    centre, scale = X.mean(axis=0), np.where(X.std(axis=0) > 1e-12, X.std(axis=0), 1)
    Z, names = (X - centre) / scale, [f"x{j}" for j in range(X.shape[1])]
    return CanonicalAnalysis(model.fit(Z, y), Z, y, names, (centre, scale), **options)


def test_iris_has_the_published_tables_in_its_own_units(iris):
    tables = analysis(FDA(0), *iris)
    assert_allclose(tables.box_m[:3], [146.663, 140.943, 20], atol=5e-4)
    assert_allclose(tables.coefficients()["LD1"], [-0.8293776, -1.5344731, 2.2012117, 2.8104603], atol=5e-8)
    functions = [
        [23.544, 23.588, -16.431, -17.398, -86.308],
        [15.698, 7.073, 5.211, 6.434, -72.853],
        [12.446, 3.685, 12.767, 21.079, -104.368],
    ]
    assert_allclose(tables.classification_functions.T, functions, atol=5e-4)
    by_class = pd.DataFrame(iris[0]).groupby(iris[1])
    assert_allclose(tables.group_means().T, by_class.mean())
    assert_allclose(tables.group_deviations().T, by_class.std())


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (FDA(), (90, 5, 3)),
        (FDA(), (30, 80, 3)),
        (FDA(0, n_components=1, priors=[0.7, 0.3, 0]), (90, 5, 3)),
        (FDA(0, priors=[0, 1]), (90, 5, 2)),
        (FDA(0.3, threshold={1: 0.2}), (90, 5, 2)),
        (SketchedFDA(sketch_size=20, random_state=0), (90, 5, 2)),
    ],
)
def test_a_calculator_classifies_as_the_model_does(model, shape):
    X, y = blobs(*shape, separation=0.3)
    X = X * np.arange(1, shape[1] + 1) + 50
    functions = analysis(model, X, y).classification_functions.to_numpy()
    predicted = model.predict((X - X.mean(axis=0)) / X.std(axis=0))
    assert np.array_equal((X @ functions[:-1] + functions[-1]).argmax(axis=1), predicted)


def test_redundant_columns_and_sparse_storage_change_no_test(iris):
    X, y = iris
    plain, wider = analysis(FDA(0), X, y), analysis(FDA(0), np.column_stack([X, 1 - X[:, 0], 0 * X[:, 0]]), y)
    stored = CanonicalAnalysis(FDA(0).fit(X, y), sparse.csr_matrix(X), y, list("abcd"))
    for other in wider, stored:
        assert_allclose(other.wilks(), plain.wilks(), rtol=1e-6)
        assert_allclose(other.box_m[:4], plain.box_m[:4], rtol=1e-6)


def test_equal_covariances_give_uniform_p_values():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [40, 25])
    model = FDA(0).fit(rng.normal(size=(65, 3)), y)
    p = [CanonicalAnalysis(model, rng.normal(size=(65, 3)), y, list("abc")).box_m.p for _ in range(300)]
    assert np.mean(p) == pytest.approx(0.5, abs=0.05)


def test_what_cannot_be_given_says_why(iris):
    X, y = iris
    assert "more rows than features" in analysis(FDA(), *blobs(30, 12)).box_m.reading
    assert "constant" in analysis(FDA(), np.column_stack([X, X[:, 2] > 5]), y).box_m.reading
    assert np.isnan(analysis(FDA(), X, y, is_grouped=True).box_m.p)
    curved = analysis(KernelFDA(), X, y)
    assert "Classification functions" not in curved.tables()
    with pytest.raises(Refusal, match="linear"):
        _ = curved.classification_functions
