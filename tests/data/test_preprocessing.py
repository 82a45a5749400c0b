import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import zscore
from sklearn import clone, config_context
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fda_core import Preprocessor
from fda_core.data.gaussian import Gaussian
from fda_core.data.preprocessing import IMPUTATIONS, NORMALIZATIONS, SCALINGS, SELECTIONS

COUNTS = np.random.default_rng(0).poisson(1.5, (30, 8)).astype(float)
Y = np.arange(30) % 3


@parametrize_with_checks(
    [
        Preprocessor(top_k=2, normalize="pqn", selection="stepwise"),
        Preprocessor("conditional", log=True, scaling="standard"),
    ]
)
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


def with_gaps(X, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < 0.15, np.nan, X)


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("impute", ["median", "mean"])
@pytest.mark.parametrize("training", [COUNTS - 1, COUNTS // 2, with_gaps(COUNTS)])
def test_fill_values_are_those_of_scikit_learn(training, impute, form):
    new = with_gaps(COUNTS, 1)
    ours = Preprocessor(impute=impute, top_k=5).fit(form(training), Y)
    theirs = SimpleImputer(strategy=impute).fit(training).transform(new)
    np.testing.assert_allclose(dense(ours.transform(form(new))), theirs[:, ours.kept_], atol=1e-12)


@pytest.mark.parametrize("impute", ["median", "conditional"])
def test_a_pickled_fit_keeps_no_rows(impute):
    X = np.random.default_rng(0).random((3000, 4))
    assert len(pickle.dumps(Preprocessor(impute, normalize="pqn", scaling="standard").fit(X))) < 2000


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_normalizations_follow_their_definitions(form):
    X = COUNTS + 1
    shares = X / X.sum(axis=1, keepdims=True)
    quotients = np.median(shares / np.median(shares[:20], axis=0), axis=1, keepdims=True)
    for name, expected in {"sum": shares, "pqn": shares / quotients, "snv": zscore(X, 1, ddof=1)}.items():
        fitted = Preprocessor(normalize=name).fit(form(X[:20]))
        np.testing.assert_allclose(dense(fitted.transform(form(X))), expected, atol=1e-12)
        assert fitted.notes_ == []


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.integers(0, 1000),
    st.sampled_from(NORMALIZATIONS[1:]),
    st.sampled_from(IMPUTATIONS[1:]),
    st.sampled_from([np.array, sparse.csr_matrix]),
)
def test_a_factor_on_any_row_changes_nothing(seed, normalize, impute, form):
    X = with_gaps(COUNTS, seed)
    X[3], X[4], X[25] = 0, np.nan, 0
    scaled = X * 10 ** np.random.default_rng(seed).uniform(-9, 9, (30, 1))
    steps = Preprocessor(impute, normalize=normalize)
    expected = steps.fit(X[:20]).transform(X)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(
        dense(steps.fit(form(scaled[:20])).transform(form(scaled))), expected, atol=1e-9
    )


@pytest.mark.parametrize("normalize", NORMALIZATIONS[1:])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_gaps_and_zero_rows_get_a_note(normalize, form):
    X = COUNTS.copy()
    X[0], X[1:3, 0] = 0, np.nan
    gaps, zeros = Preprocessor(normalize=normalize).fit(form(X)).notes_
    assert "Gaps in 2 training rows" in gaps
    assert "1 training row at zero" in zeros


def test_a_panel_needs_only_its_columns_unless_a_step_reads_whole_rows():
    steps = Preprocessor(log=True, scaling="pareto", top_k=3, selection="stepwise").fit(COUNTS, Y)
    panel_only = np.where(np.isin(range(8), steps.needed_columns()), COUNTS, np.nan)
    np.testing.assert_array_equal(steps.transform(panel_only), steps.fit_transform(COUNTS, Y))
    assert (len(steps.needed_columns()), steps.whole_row_step()) == (3, "")
    for options, words in [({"tfidf": True}, "tf-idf"), ({"normalize": "sum"}, "sum normalization")]:
        steps = Preprocessor(top_k=3, **options).fit(COUNTS, Y)
        assert (len(steps.needed_columns()), steps.whole_row_step()) == (8, words)


def test_output_can_be_a_data_frame():
    table = pd.DataFrame(with_gaps(COUNTS), index=range(100, 130)).add_prefix("c")
    steps = Preprocessor("conditional", scaling="standard", top_k=3)
    plain = clone(steps).fit_transform(table, Y)
    with config_context(transform_output="pandas"):
        for result in steps.fit_transform(table, Y), steps.transform(table):
            pd.testing.assert_frame_equal(
                result, pd.DataFrame(plain, table.index, table.columns[steps.kept_])
            )


@pytest.mark.parametrize("shape", [(40_000, 100), (100, 40_000)])
def test_standardizing_keeps_single_precision_and_can_work_in_place(shape):
    X = np.random.default_rng(0).standard_normal(shape, np.float32) + 100
    expected, steps = zscore(X.astype(float)), Preprocessor("conditional", scaling="standard")
    tracemalloc.start()
    result = steps.fit_transform(X, copy=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result is X and peak < 0.8 * X.nbytes
    np.testing.assert_allclose(result, expected, atol=1e-4)


def test_complete_data_never_fits_the_model_of_gaps(monkeypatch):
    monkeypatch.setattr(Gaussian, "fit", None)
    steps = Preprocessor("conditional", scaling="standard").fit(COUNTS)
    np.testing.assert_allclose(steps.transform(COUNTS), zscore(COUNTS))


@pytest.mark.parametrize("scaling", [None, "standard"])
@pytest.mark.parametrize("cells", [{3: 1e4}, {3: -1e300}, {0: 1e4, 50: -1e9, 99: 1e5}])
def test_a_wild_cell_is_a_gap_in_training_and_in_new_rows(cells, scaling):
    X = np.random.default_rng(0).normal(size=(120, 5)).cumsum(axis=1)
    wild, gapped = X.copy(), X.copy()
    wild[list(cells), 2], gapped[list(cells), 2] = list(cells.values()), np.nan
    steps = Preprocessor("conditional", scaling=scaling)
    np.testing.assert_allclose(steps.fit_transform(wild), clone(steps).fit_transform(gapped))
    assert "of feature 3 as missing" in steps.notes_[0] and np.isfinite(wild).all()
    np.testing.assert_allclose(steps.fit(X).transform(wild), steps.transform(gapped))


def test_long_tails_and_rare_counts_are_not_wild():
    rng = np.random.default_rng(0)
    X = np.hstack(
        [rng.lognormal(size=(400, 50)), (rng.random((400, 50)) < 0.01) * rng.integers(1, 255, (400, 50))]
    )
    np.testing.assert_array_equal(Preprocessor("conditional").fit(X[:200]).transform(X), X)


def with_categories(seed, n=300):
    """A weak number, a telling category, a category of many idle levels, and an idle number."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    telling = np.where(rng.random(n) < 0.5, 2 * y + rng.integers(2, size=n), rng.integers(4, size=n))
    X = np.c_[
        rng.normal(size=n) + 0.55 * y, np.eye(4)[telling], np.eye(30)[rng.integers(30, size=n)], rng.random(n)
    ]
    return X, y, ((1, 5), (5, 35))


@pytest.mark.parametrize("impute", IMPUTATIONS)
def test_indicators_pass_every_step_as_they_are_and_a_gap_gets_shares(impute):
    X, _, spans = with_categories(0)
    X[0, 1:5] = np.nan
    options = {"impute": impute, "log": True, "scaling": "standard", "normalize": "sum"}
    result = Preprocessor(categories=spans, **options).fit_transform(X)
    np.testing.assert_array_equal(result[1:, 1:35], X[1:, 1:35])
    np.testing.assert_allclose(result[:, [0, 35]], Preprocessor(**options).fit_transform(X[:, [0, 35]]))
    assert result[0, 1:5].sum() == pytest.approx(1, abs=0.01) and result[0, 1:5].min() > 0


@pytest.mark.parametrize("selection", ["anova", "stepwise"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_a_category_is_selected_whole_and_gains_nothing_by_many_levels(selection, form):
    for seed in range(5):
        X, y, spans = with_categories(seed)
        steps = Preprocessor(top_k=2, selection=selection, categories=spans).fit(form(X), y)
        assert (steps.selected_.tolist(), steps.entry_.tolist()) == ([1, 2, 3, 4, 0], [0, 0, 0, 0, 1])


def test_a_second_copy_of_a_category_adds_nothing_stepwise():
    X, y, _ = with_categories(0)
    steps = Preprocessor(top_k=2, selection="stepwise", categories=((1, 5), (5, 9)))
    assert steps.fit(np.c_[X[:, :5], X[:, 1:5]], y).selected_.tolist() == [1, 2, 3, 4, 0]


def test_words_get_tfidf_and_pruning_from_the_training_rows_and_numbers_beside_them_are_scaled():
    rng = np.random.default_rng(0)
    counts, numbers = rng.poisson(0.1, (60, 50)).astype(float), rng.normal(50, 9, (60, 2))
    numbers[45, 0] = np.nan
    X = sparse.csr_matrix(np.c_[numbers[:, 0], counts, numbers[:, 1]])
    steps = Preprocessor("conditional", scaling="standard", words=((1, 51),)).fit(X[:30])
    result, common = steps.transform(X), (counts[:30] > 0).sum(axis=0) >= 2
    assert sparse.issparse(result) and 0 < common.sum() < 50
    expected = TfidfTransformer().fit(counts[:30, common]).transform(counts[:, common])
    np.testing.assert_allclose(result[:, 1:-1].toarray(), expected.toarray())
    alone = Preprocessor("conditional", scaling="standard").fit(numbers[:30]).transform(numbers)
    np.testing.assert_allclose(result[:, [0, -1]].toarray(), alone)
    np.testing.assert_array_equal(
        Preprocessor.restore(steps.store()).transform(X).toarray(), result.toarray()
    )


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.fixed_dictionaries(
        {
            "impute": st.sampled_from(IMPUTATIONS),
            "normalize": st.sampled_from(NORMALIZATIONS),
            "scaling": st.sampled_from(SCALINGS),
            "selection": st.sampled_from(SELECTIONS),
            "log": st.booleans(),
            "top_k": st.sampled_from([None, 1, 3, 99]),
        }
    ),
    st.sampled_from(
        [
            {},
            {"words": ((0, 8),)},
            {"categories": ((0, 8),)},
            {"categories": ((1, 3),), "words": ((3, 5), (5, 7))},
        ]
    ),
    st.sampled_from([np.array, sparse.csr_matrix]),
    st.sampled_from([COUNTS, with_gaps(COUNTS)]),
)
def test_any_steps_prepare_rows_alike_in_training_afterwards_and_once_restored(steps, spans, form, X):
    fitted, given, new = Preprocessor(**steps, **spans), form(X), form(with_gaps(COUNTS, 1))
    prepared = dense(fitted.fit_transform(given, Y))
    np.testing.assert_array_equal(dense(given), X)
    np.testing.assert_allclose(dense(fitted.transform(given)), prepared, atol=1e-9)
    result = dense(fitted.transform(new))
    assert np.isfinite(result).all() and len(fitted.scale_of_output()[0]) == result.shape[1]
    np.testing.assert_array_equal(dense(Preprocessor.restore(fitted.store()).transform(new)), result)
