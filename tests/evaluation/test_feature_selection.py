import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from fda_core import FDA, Preprocessor, Refusal, evaluate, feature_path, load_sample
from fda_core.data import preprocessing
from fda_core.evaluation.feature_tests import entry_table, feature_tests
from fda_core.evaluation.folds import make_folds
from fda_core.numerics.stepwise import RIDGE


def stepwise(k, **options):
    return Preprocessor(top_k=k, selection="stepwise", **options)


def planted(seed, n=60, p=40, c=3, shift=1.5):
    X, y = np.random.default_rng(seed).normal(size=(n, p)), np.arange(n) % c
    X[:, :c] += shift * np.eye(c)[y]
    return X, y


def names(X):
    return [f"f{j}" for j in range(X.shape[1])]


def test_iris_has_the_classical_steps():
    iris = load_sample("iris")
    order = stepwise(4).fit(iris.X, iris.y).selected_
    assert order.tolist() == [2, 1, 3, 0]
    table = entry_table(iris.X[:, order], iris.y, order)
    np.testing.assert_allclose(table["Wilks' Λ"], [0.05862828, 0.03688411, 0.02497554, 0.02343863], atol=1e-8)
    np.testing.assert_allclose(table["F to enter"], [1180.16, 43.04, 34.57, 4.72], atol=0.005)


def test_the_steps_end_where_the_scatter_is_singular():
    X, y = planted(0, n=9, p=12)
    assert entry_table(X, y, names(X))["F to enter"].notna().tolist() == [True] * 6 + [False] * 6


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(7, 30), st.sampled_from([np.array, sparse.csr_matrix]))
def test_each_step_is_the_best_by_a_direct_solve_in_any_units(seed, n, form):
    X, y = planted(seed, n, p=15)
    Z = stats.zscore(X) / np.sqrt(n)
    B = (np.eye(3)[y] / np.sqrt(np.bincount(y))).T @ Z
    total = Z.T @ Z + RIDGE * np.diag(1 - np.sum(B**2, axis=0))

    def trace(columns):
        return np.trace(B[:, columns] @ np.linalg.solve(total[np.ix_(columns, columns)], B[:, columns].T))

    chosen = []
    for _ in range(10):
        chosen.append(max(set(range(15)) - set(chosen), key=lambda j: trace([*chosen, j])))
    assert stepwise(10).fit(form((X + 1e4) * np.logspace(-7, 7, 15)), y).selected_.tolist() == chosen


def test_news_beats_a_copy_of_a_strong_feature():
    X, y = np.random.default_rng(0).normal(size=(300, 30)), np.arange(300) % 2
    X[:, :10] = (X[:, 0] + 4 * y)[:, None] + 0.01 * X[:, :10]
    X[:, 10] += 1.5 * y
    assert stepwise(2).fit(X, y).selected_[1] == 10
    assert Preprocessor(top_k=2).fit(X, y).selected_.max() < 10


def test_constant_and_perfect_columns_do_no_harm():
    X, y = planted(0, n=8, p=30, c=2)
    X[:, 0], X[:, 5], X[:, 6] = 0.1, y, y
    order = stepwise(99).fit(X, y).selected_
    assert (order[0], order[-1], sorted(order)) == (5, 0, list(range(30)))


def test_five_genes_tell_the_tumours_apart():
    data = load_sample("srbct")
    assert feature_path(data.X, data.y, [5], repeats=3).accuracy[0] > 0.92


@pytest.mark.parametrize("groups", [None, np.arange(60) // 6])
@pytest.mark.parametrize("selection", ["stepwise", "anova"])
def test_the_path_equals_plain_refitting(selection, groups):
    X, y = planted(1)
    X[::7, 1] = np.nan

    def pipeline(k):
        return make_pipeline(Preprocessor(top_k=k, selection=selection, normalize="snv"), FDA())

    path = feature_path(X, y, [6, 1], 2, groups, estimator=pipeline(2))
    for size, result in zip(path.sizes, path.evaluations, strict=True):
        plain = evaluate(pipeline(size), X, y, 2, groups, repeats=1)
        np.testing.assert_allclose(result.probabilities, plain.probabilities, atol=1e-9)
        assert result.accuracy_interval == plain.accuracy_interval


@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_matrix])
def test_one_selection_a_fold_gives_accuracies_and_frequencies(form, monkeypatch):
    X, y = planted(2)
    splits, neighbours = make_folds(y, 4, None, 0).splits, KNeighborsClassifier(3)
    expected = [
        np.mean(cross_val_predict(make_pipeline(stepwise(k), neighbours), X, y, cv=splits) == y)
        for k in (2, 5)
    ]
    chosen = [np.isin(range(40), stepwise(5).fit(X[train], y[train]).kept_) for train, _ in splits]
    calls, select = [], preprocessing.forward_selection
    monkeypatch.setattr(preprocessing, "forward_selection", lambda *a: calls.append(1) or select(*a))
    path = feature_path(form(X), y, [2, 5], 4, estimator=neighbours)
    assert (path.accuracy.tolist(), len(calls)) == (expected, 4)
    np.testing.assert_array_equal(path.frequency, np.mean(chosen, axis=0))


def test_the_suggestion_is_the_smallest_size_near_the_best_and_can_be_nested():
    X, y = planted(3, n=90, shift=2)
    sizes, model = np.array([1, 2, 3, 10]), FDA(0.1)
    path = feature_path(X, y, sizes, 3, estimator=model, nested=True)
    best = path.accuracy.max()
    low = best - path.standard_error  # Folds share rows, so 90 count as 45.
    assert path.standard_error == pytest.approx(np.sqrt(low * (1 - low) / 45))
    assert path.suggested_size == sizes[path.accuracy >= low][0]
    assert path.beats_chance
    assert path.nested.headline in repr(path)
    for train, test in make_folds(y, 3, None, 0).splits:
        size = feature_path(X[train], y[train], sizes, 3, estimator=model).suggested_size
        plain = make_pipeline(stepwise(size), model).fit(X[train], y[train])
        np.testing.assert_array_equal(path.nested.predictions[test], plain.predict(X[test]))


def test_a_rare_class_does_not_shrink_the_suggestion_to_one_feature():
    X, y = np.random.default_rng(0).normal(size=(1500, 8)), np.arange(1500) < 75
    X[:, :5] += 0.6 * y[:, None]
    path = feature_path(X, y, [1, 5, 8], estimator=FDA(0.1))
    assert np.ptp(path.accuracy) < 0.005
    assert (path.measure, path.suggested_size, path.beats_chance) == ("AUC", 5, True)


def test_noise_stays_at_chance_even_with_replicates():
    paths, groups = [], np.arange(120) // 2
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(60, 300))[groups] + 0.1 * rng.normal(size=(120, 300))
        paths.append(feature_path(X, groups % 2, [1, 10], 3, groups, estimator=FDA(0.1)))
    np.testing.assert_allclose(np.mean([path.accuracy for path in paths], axis=0), 0.5, atol=0.07)
    assert sum(path.beats_chance for path in paths) <= 1


def test_two_groups_give_a_curve_that_cannot_be_nested():
    path = feature_path(*planted(0), [1, 3], groups=np.arange(60) // 30, nested=True)
    assert (path.nested, len(path.accuracy)) == (None, 2)
    assert "too few" in path.notes[-1]


@pytest.mark.parametrize("sizes", [[], [0], [1.5], "many"])
def test_bad_sizes_are_refused(sizes):
    with pytest.raises(Refusal, match="sizes must"):
        feature_path(*planted(0), sizes)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_the_table_agrees_with_the_t_test_and_the_roc_curve(form):
    X, y = planted(4, n=31, p=12, c=2)
    X = np.round(X + 1)
    X[:, -1] = 3
    table = feature_tests(form(X), y, names(X)).table
    assert table.iloc[-1][["F", "p", "q"]].isna().all()
    table, X = table.iloc[:-1], X[:, :-1]
    t, p = stats.ttest_ind(X[y == 1], X[y == 0])
    q = [min(len(p) * other / np.sum(p <= other) for other in p[p >= own]) for own in p]
    np.testing.assert_allclose(table[["F", "p", "q"]].T, [t**2, p, q], atol=1e-9)
    np.testing.assert_allclose(table["Cohen's d"], t * np.sqrt(1 / 15 + 1 / 16), atol=1e-9)
    np.testing.assert_allclose(table["fold change"], X[y == 1].mean(axis=0) / X[y == 0].mean(axis=0))
    np.testing.assert_allclose(table["AUC"], [roc_auc_score(y, column) for column in X.T])


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_replicates_are_one_observation_and_pairs_are_paired(form):
    X, y = planted(5, n=20, p=6, c=2)
    thrice = np.arange(60) // 3
    replicated = feature_tests(form(X[thrice]), y[thrice], names(X), thrice).table
    pd.testing.assert_frame_equal(replicated, feature_tests(X, y, names(X)).table)
    paired = feature_tests(form(X[thrice]), y[thrice], names(X), thrice // 2).table
    np.testing.assert_allclose(paired["p"], stats.ttest_rel(X[::2], X[1::2]).pvalue)


def test_noise_seldom_gives_a_discovery():
    found, groups = 0, np.arange(90) // 5
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(18, 100))[groups] + 0.3 * rng.normal(size=(90, 100))
        found += feature_tests(X, groups % 3, names(X), groups).n_discoveries > 0
    assert found <= 6


def with_a_category(seed=0, n=120):
    """A number, a column of three levels that tells the classes apart, and another number."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    levels = np.where(rng.random(n) < 0.6, y, rng.integers(3, size=n))
    return np.column_stack([rng.normal(size=n), np.eye(3)[levels], rng.normal(size=n) + 0.5 * y]), y, levels


def test_a_category_has_one_row_with_pearsons_test():
    X, y, levels = with_a_category()
    tests = feature_tests(X, y, names(X), categories={"colour": (1, 4)})
    assert (tests.ranked().index.tolist(), tests.features.tolist()) == (["colour", "f4", "f0"], [0, 1, 4])
    expected = [stats.f_oneway(*(X[y == k, j] for k in range(3))).pvalue for j in (0, 4)]
    expected.insert(1, stats.chi2_contingency(pd.crosstab(levels, y)).pvalue)
    np.testing.assert_allclose(tests.table[["p", "q"]].T, [expected, stats.false_discovery_control(expected)])


def test_a_category_enters_in_one_step():
    X, y, _ = with_a_category()
    table = entry_table(X[:, 1:], y, ["colour", "size"], np.array([0, 0, 0, 1]))

    def wilks(Z):
        within = sum(np.cov(Z[y == k].T) * 39 for k in range(3))
        return np.linalg.det(within) / np.linalg.det(np.cov(Z.T) * 119)

    first, both = wilks(X[:, 2:4]), wilks(X[:, 2:])
    np.testing.assert_allclose(table["Wilks' Λ"], [first, both])
    np.testing.assert_allclose(
        table["F to enter"], [(first**-0.5 - 1) * 116 / 2, (first / both - 1) * 115 / 2]
    )


def test_a_category_counts_once_in_a_panel_which_alone_fills_its_gaps():
    X, y, _ = with_a_category()
    X[::9, 4] = X[::11, 1:4] = np.nan

    def pipeline(k):
        return make_pipeline(
            stepwise(k, impute="conditional", scaling="standard", categories=((1, 4),)), FDA(0.1)
        )

    path = feature_path(X, y, [1, 2, 9], 3, estimator=pipeline(1))
    assert (path.sizes.tolist(), path.frequency_at(1).tolist()) == ([1, 2, 3], [0, 1, 0])
    for size, result in zip(path.sizes, path.evaluations, strict=True):
        plain = evaluate(pipeline(size), X, y, 3, repeats=1)
        np.testing.assert_allclose(result.probabilities, plain.probabilities, atol=1e-9)


def test_one_group_a_class_cannot_be_tested():
    X, y = planted(0)
    tests = feature_tests(X, y, names(X), y)
    assert tests.table["p"].isna().all()
    assert "too few" in tests.notes[-1]
