import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fda_core.data import Preprocessor

COUNTS = np.random.default_rng(0).poisson(1.5, (30, 8)).astype(float)
Y = np.arange(30) % 3


@parametrize_with_checks([Preprocessor(log=True, scaling="standard", top_k=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(("impute", "fill"), [("median", 4), ("mean", 5), ("zero", 0), ("half-minimum", 1)])
def test_gaps_are_filled_from_the_training_rows(impute, fill, form):
    fitted = Preprocessor(impute=impute).fit(form([[2.0], [4], [9], [np.nan]]))
    assert fitted.transform(form([[np.nan], [100]]))[0, 0] == fill


@pytest.mark.parametrize(
    ("options", "oracle"),
    [
        ({"scaling": "standard"}, StandardScaler()),
        ({"tfidf": True}, TfidfTransformer()),
        ({"top_k": 3}, SelectKBest(k=3)),
    ],
)
def test_agrees_with_scikit_learn_on_new_rows(options, oracle):
    ours, theirs = (
        step.fit(COUNTS[:20], Y[:20]).transform(COUNTS[20:]) for step in (Preprocessor(**options), oracle)
    )
    np.testing.assert_allclose(ours, sparse.csr_matrix(theirs).toarray(), atol=1e-12)


def test_pareto_scaling_leaves_the_deviation_as_the_variance():
    np.testing.assert_allclose(
        Preprocessor(scaling="pareto").fit_transform(COUNTS).var(axis=0), COUNTS.std(axis=0)
    )


def test_log_keeps_zero_and_ignores_units():
    X = np.array([[0], [2], [-2], [7.0]])
    for unit in (1, 1e-9):
        np.testing.assert_allclose(
            Preprocessor(log=True).fit_transform(X * unit).ravel(), np.log([1, 3, 1 / 3, 8])
        )


def test_sparse_stays_sparse_and_the_input_is_untouched():
    X = sparse.csr_matrix(COUNTS)
    steps = Preprocessor(log=True, tfidf=True, scaling="standard", top_k=4)
    result = steps.fit_transform(X, Y)
    assert sparse.issparse(result)
    np.testing.assert_array_equal(X.toarray(), COUNTS)
    np.testing.assert_allclose(
        result.toarray() - result.toarray().mean(axis=0), steps.fit_transform(COUNTS, Y), atol=1e-12
    )


def test_tfidf_refuses_negative_values():
    with pytest.raises(ValueError, match="feature 2 has negative"):
        Preprocessor(tfidf=True).fit([[1, -1], [2, 3]])
