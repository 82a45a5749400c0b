import io
import tracemalloc
import warnings
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from fda_core import (
    FDA,
    Refusal,
    SketchedFDA,
    Study,
    compare,
    comparison_table,
    holdout,
    load_sample,
    read_dataset,
)
from fda_core.comparison import scaling, suggested, timing, trials
from fda_core.comparison.memory import megabytes
from fda_core.comparison.peers import PEERS, RegularizedQDA
from fda_core.comparison.scaling import growth, overtaking_size
from fda_core.comparison.trials import Benchmark, HeldOut, Measurement, Trial, subspace_distance
from fda_core.estimators import METHODS, Size
from tests.cases import blobs

pytestmark = pytest.mark.usefixtures("timed_once")


def benchmark(n=300, p=10, **settings):
    X, y = blobs(n + 100, p)
    return Benchmark(X[:n], y[:n], X[n:], HeldOut(y[n:], 0.25), settings=settings)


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
    assert sum(note.kind == "skipped" for note in table.attrs["notes"]) == 3


def test_a_bug_is_not_listed_as_a_skipped_fit(iris, monkeypatch):
    monkeypatch.setattr(SketchedFDA, "_problem", lambda *_: int("a bug"))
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


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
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
    order = [fit.trial[1:] for fit in benchmark().run(planned)]
    assert order == [(None, None), (10, 0), (50, 0), (None, None), (10, 1), (50, 1)]


def test_only_a_visitor_s_own_fits_count_against_the_budget(monkeypatch):
    """A clock that takes a second for each fit, and an hour for each wait."""
    clock = [0]

    @contextmanager
    def slow_turn():
        clock[0] += 3600
        yield

    def measure(self, trial):
        clock[0] += 1
        return Measurement(trial, self.held_out)

    monkeypatch.setattr(timing, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(Benchmark, "_measure", measure)
    fits = benchmark().run([Trial("sketched", 50, seed) for seed in range(5)], 2.5, slow_turn)
    assert [bool(fit.skipped) for fit in fits] == [False] * 3 + [True] * 2


def test_an_exact_fit_that_is_too_slow_is_extrapolated(monkeypatch):
    monkeypatch.setattr(trials, "_PROBE_SECONDS", 0.005)
    (fit,) = benchmark(20_000).run([Trial("kernel")], 1)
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


def test_a_comparison_switches_nothing_for_the_whole_process(iris):
    class Watcher(GaussianNB):
        def fit(self, X, y):
            seen.append((tracemalloc.is_tracing(), warnings.filters is filters))
            return super().fit(X, y)

    seen, filters = [], warnings.filters
    compare(*iris, [Watcher()])
    assert seen == [(False, True)]


@pytest.mark.parametrize("shape", [(1200, 300), (300, 4000)])
@pytest.mark.parametrize("key", ["exact", "sketched", "two-stage", "kernel", "nystroem"])
def test_the_estimate_of_memory_is_near_what_a_fit_allocates(key, shape):
    X, y = blobs(*shape)
    model = METHODS[key].build(200 if key != "two-stage" else 50, delta=0.1, gamma=0.001)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    assert peak / 4 < megabytes(model, Size.of(X, y)) < 4 * peak


def test_a_data_set_is_prepared_and_split_as_a_study_does():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.repeat(rng.normal(size=(60, 8)), 4, axis=0) + 0.01 * rng.normal(size=(240, 8)))
    frame = (frame * 10.0 ** np.arange(8)).add_prefix("x")
    frame = frame.assign(
        colour=rng.choice(["red", "blue"], 240), label=np.repeat(rng.choice(["a", "b"], 60), 4)
    )
    frame.loc[::50, "x3"] = np.nan
    data = read_dataset(frame, label="label")
    for options in {}, {"keep_groups": False}, {"preprocessing": {"scaling": None}}:
        fits = compare(data, methods=["kernel"], **options).set_index("method")
        assert fits["accuracy"]["kernel"] == Study(data, "kernel", **options).held_out.accuracy
        assert (fits["accuracy"]["kernel"] > 0.9) == ("keep_groups" in options)


def test_qda_is_that_of_scikit_learn_and_sees_a_difference_in_spread(wine):
    X, y = wine
    rng = np.random.default_rng(0)
    new = X + X.std(axis=0) * rng.normal(size=X.shape) / 2
    classical = QuadraticDiscriminantAnalysis().fit(X, y).predict(new)
    assert np.mean(RegularizedQDA(0).fit(X, y).predict(new) == classical) > 0.99

    y = np.arange(1000) % 2
    accuracies = compare(rng.normal(size=(1000, 20)) * (1 + y[:, None]), y, ["qda"])["accuracy"]
    assert accuracies.iloc[0] < 0.65 and accuracies.iloc[-1] > 0.95


@pytest.mark.parametrize(
    ("shape", "wanted", "unwanted"),
    [
        ((105, 4), {"kernel", "svm"}, {"sketched", "nystroem"}),
        ((7000, 784), {"sketched", "nystroem"}, {"kernel"}),
    ],
)
def test_the_suggestions_suit_the_shape(shape, wanted, unwanted):
    keys = set(suggested(Size(*shape, 10, np.prod(shape))))
    assert wanted <= keys and not unwanted & keys and keys & set(PEERS)
