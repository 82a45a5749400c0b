import io
import threading
from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from fda_core import FDA, Refusal, SketchedFDA, compare, comparison_table, holdout, load_sample
from fda_core.comparison import scaling, trials
from fda_core.comparison.peers import PEERS
from fda_core.comparison.scaling import growth, overtaking_size
from fda_core.comparison.timing import my_turn, timed
from fda_core.comparison.trials import Arena, HeldOut, Trial, subspace_distance
from tests.cases import blobs

pytestmark = pytest.mark.usefixtures("timed_once")


def arena(n=300, p=10, **settings):
    X, y = blobs(n + 100, p)
    return Arena(X[:n], y[:n], X[n:], HeldOut(y[n:], 0.25), settings=settings)


def test_each_row_is_a_real_fit_on_the_same_split():
    X, y = blobs(400, 10, separation=0.5)
    is_test = np.arange(400) % 4 == 0
    table = compare(X, y, ["sketched"], [20, 100], 2, is_test=is_test, delta=0.1)
    assert table["method"].tolist() == ["exact", "sklearn"] + ["sketched"] * 4
    for row in table[table["method"] != "sklearn"].itertuples():
        model = FDA(0.1) if row.method == "exact" else SketchedFDA(0.1, row.dimension, random_state=row.seed)
        assert row.accuracy == model.fit(X[~is_test], y[~is_test]).score(X[is_test], y[is_test])
    assert (table[["fit_seconds", "predict_seconds", "memory_mb"]] > 0).all(axis=None)
    distances = table.groupby("dimension")["subspace_distance"].mean()
    assert distances[20] > distances[100] > table["subspace_distance"][0]


def test_a_method_that_cannot_run_is_listed_and_the_rest_go_on():
    data = load_sample("sparse", n_samples=100, n_features=500)
    methods = ["random-features", "qr", "pls-da", "knn"]
    table = compare(data.X, data.y, methods, [50], 1, kernel="poly")
    rows = table.set_index("method")
    assert "sparse" in rows["skipped"]["sklearn"]
    assert "sparse" in rows["skipped"]["pls-da"]
    assert "cannot approximate" in rows["skipped"]["random-features"]
    assert rows["accuracy"][["exact", "kernel", "qr", "knn"]].notna().all()
    assert len(table.attrs["notes"]) == 3


def test_a_bug_is_not_listed_as_a_skipped_fit(iris, monkeypatch):
    monkeypatch.setattr(SketchedFDA, "fit", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        compare(*iris, ["sketched"])


def test_a_spent_budget_gives_one_note_and_no_verdict(iris):
    table = compare(*iris, time_budget=0)
    assert table["skipped"].str.contains("budget").all()
    assert len(table.attrs["notes"]) == 1
    assert table.attrs["verdict"] == "No fit has run, so there is no verdict."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["magic"]}, "method must be one of"),
        ({"methods": [GaussianNB]}, "such as SVC"),
        ({"detla": 1}, "'detla'"),
        ({"delta": -1}, "delta must be"),
        ({"dimensions": [0]}, "dimensions must be"),
        ({"is_test": [True]}, "one entry for each"),
        ({"is_test": np.arange(150) % 2, "n_splits": 2}, "cannot be repeated"),
        ({"test_size": None}, "no split"),
    ],
)
def test_bad_arguments_are_refused(iris, arguments, message):
    with pytest.raises(Refusal, match=message):
        compare(*iris, **arguments)


def test_the_peers_do_well_in_any_units(wine):
    X, y = wine
    table = compare(X * 1e4, y, [key for key in PEERS if key != "forest"], n_seeds=1).set_index("method")
    assert (table["accuracy"] > 0.9).all()
    assert table["settings"]["svm"].endswith(", standardized")


def test_a_sparse_matrix_with_no_zeros_is_as_good_as_a_dense_one(iris):
    assert (compare(sparse.csr_matrix(iris[0]), iris[1], [])["accuracy"] > 0.9).all()


def test_degenerate_data_stops_no_peer():
    y = np.arange(30) % 2
    assert "varies" in compare(np.ones((30, 50)), y, [])["skipped"].iloc[-1]
    assert compare(np.outer(np.arange(30) + 99 * y, np.ones(6)), y, ["pls-da"])["accuracy"].iloc[-1] == 1


def test_any_classifier_is_fitted_as_given(iris):
    X, y = iris
    train, test = holdout(y)
    table = compare(X, y, [GaussianNB(), GaussianNB(var_smoothing=1), LogisticRegression(max_iter=2)])
    accuracies = table.set_index("method")["accuracy"]
    for name, model in {"GaussianNB": GaussianNB(), "GaussianNB (2)": GaussianNB(var_smoothing=1)}.items():
        assert accuracies[name] == model.fit(X[train], y[train]).score(X[test], y[test])
    assert "LogisticRegression did not converge" in table.attrs["notes"][-1]
    assert compare(X, y, {"Bayes": GaussianNB()})["method"].iloc[-1] == "Bayes"


def test_copies_cannot_earn_a_verdict():
    data = load_sample("noise")
    table = compare(np.vstack([data.X] * 2), np.tile(data.y, 2), [], delta=0.1)
    assert table.attrs["verdict"].startswith("Nothing")
    assert "duplicates" in table.attrs["notes"][0]


def test_several_data_sets_and_splits_give_a_table_for_a_paper(wine):
    name = "=50% of |A_1|"
    fits = compare({name: wine, "birds": load_sample("penguins")}, methods=["sketched"], n_splits=3, delta=1)
    X, y = wine
    splits = [holdout(y, random_state=seed) for seed in range(3)]
    accuracies = [FDA(1).fit(X[train], y[train]).score(X[test], y[test]) for train, test in splits]
    mean, sd = np.mean(accuracies), np.std(accuracies, ddof=1)

    assert comparison_table(fits).iloc[0, :2].tolist() == ["Exact FDA", f"{100 * mean:.1f} ± {100 * sd:.1f}"]
    numbers = pd.read_csv(io.StringIO(comparison_table(fits, "csv")))
    assert numbers.iloc[0, :4].tolist() == [f"'{name}", "Exact FDA", pytest.approx(mean), pytest.approx(sd)]
    assert numbers["fits"].tolist() == [3, 3, 9] * 2
    assert {
        line.replace(r"\|", "").count("|") for line in comparison_table(fits, "markdown").splitlines()
    } == {6}
    latex = comparison_table(fits, "latex")
    assert r"=50\% of \textbar{}A\_1\textbar{}" in latex
    assert rf"Exact FDA & {100 * mean:.1f} $\pm$ {100 * sd:.1f} &" in latex
    assert [line.split(":")[0] for line in fits.attrs["verdict"].splitlines()] == [name, "birds"]


def test_cheap_fits_run_first_seed_by_seed():
    planned = [
        Trial("kernel"),
        *(Trial("nystroem", d, seed) for d in (50, 10) for seed in (0, 1)),
        Trial("exact"),
    ]
    order = [fit.trial[1:] for fit in arena().run(planned)]
    assert order == [(None, None), (10, 0), (50, 0), (None, None), (10, 1), (50, 1)]


def test_only_a_visitor_s_own_fits_count_against_the_budget(monkeypatch):
    """A clock that takes a second for each fit, and an hour for each wait."""
    ticks, waited = count(), []

    def slow_turn():
        waited.append(3600)
        return my_turn()

    monkeypatch.setattr(trials, "perf_counter", lambda: next(ticks) + sum(waited))
    monkeypatch.setattr(trials, "my_turn", slow_turn)
    fits = arena().run([Trial("sketched", 50, seed) for seed in range(5)], 2.5)
    assert [bool(fit.skipped) for fit in fits] == [False] * 3 + [True] * 2


def test_an_exact_fit_that_is_too_slow_is_extrapolated(monkeypatch):
    monkeypatch.setattr(trials, "_PROBE_SECONDS", 0.005)
    (fit,) = arena(20_000).run([Trial("kernel")], 1)
    assert "longer than the time budget" in fit.skipped
    assert np.isnan(fit.fit_seconds)
    assert fit.extrapolated_seconds > 0


def test_subspace_distance_is_the_sine_of_the_angle():
    tilted = np.array([[np.cos(0.3)], [np.sin(0.3)], [0]])
    assert subspace_distance(tilted, np.eye(3)[:, :1]) == pytest.approx(np.sin(0.3))
    assert subspace_distance(np.eye(3)[:, :1], np.eye(3)[:, :2]) == pytest.approx(np.sqrt(0.5))


def test_growth_pairs_each_method_with_its_exact_one(monkeypatch):
    monkeypatch.setitem(scaling.SHAPES, "features", [(50, 100), (50, 200)])
    fits = [(size, fit.trial.method) for size, fit in growth("features", ["sketched"], 20, 600)]
    assert fits == [(100, "exact"), (100, "sketched"), (200, "exact"), (200, "sketched")]


def test_overtaking_needs_a_lead_that_lasts():
    exact = pd.Series([1.0, 1, 4, 8], [10, 20, 40, 80])
    assert overtaking_size(pd.Series([0.5, 2, 2, 2], exact.index), exact) == 40
    assert np.isnan(overtaking_size(exact, exact))


def test_timed_runs_exclude_each_other():
    turns = []

    def ask():
        with my_turn(patience=0) as has_turn:
            turns.append(has_turn)

    def ask_from_another_thread():
        thread = threading.Thread(target=ask)
        thread.start()
        thread.join()

    timed(ask_from_another_thread, repeat_for=0)
    ask_from_another_thread()
    assert turns == [False, True]
