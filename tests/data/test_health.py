import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fda_core.data import Dataset, health_report, load_sample, read_dataset

IRIS = load_sample("iris")
CODES = np.repeat([0, 1, 2], 50)


@pytest.fixture(params=[np.asarray, sparse.csr_matrix])
def report(request):
    def report(X, y):
        X = request.param(np.array(X, float))
        names = [f"x{j}" for j in range(X.shape[1])]
        return {
            finding.kind: finding for finding in health_report(Dataset(X, np.array(y), names, np.array(y)))
        }

    return report


def test_a_code_for_missing_values_is_found_but_skewed_columns_and_gaps_are_not():
    X = np.hstack([IRIS.X, np.random.default_rng(0).lognormal(size=(150, 2)), np.eye(150, 1) * 1e9])
    X[7, 1], X[::2, 1], X[9, 3], X[1:, 4] = 9_999_999, np.nan, -99_999, np.nan
    findings = health_report(Dataset(X, IRIS.y, list("abcdefg"), IRIS.sample_names))
    (wild,) = (finding for finding in findings if finding.kind == "wild")
    assert (wild.names, "9,999,999" in wild.text, "counts as missing" in wild.text) == (
        ["b", "d"],
        True,
        True,
    )
    X[21:31, 0] = 9_999_999  # Too many to be slips.
    (wild,) = (
        f for f in health_report(Dataset(X, IRIS.y, list("abcdefg"), IRIS.sample_names)) if f.kind == "wild"
    )
    assert (wild.names, wild.is_grave) == (["a"], True)


def test_sound_data_has_no_findings(report):
    noise = load_sample("noise")
    assert report(IRIS.X, IRIS.y) == report(noise.X, noise.y) == {}
    assert report(IRIS.X * [1e-6, 1, 1e6, 1] + [0, 1e6, 0, 0], IRIS.y) == {}


def test_the_smallest_leak(report):
    findings = report([[0], [1], [1]], [0, 1, 1])
    assert (findings["leak"].names, findings["tiny-class"].names) == (["x0"], ["0", "1"])


@pytest.mark.parametrize(
    "column", [CODES, CODES == 1, np.arange(150), np.where(np.arange(150) % 7, -CODES, np.nan)]
)
def test_a_column_that_gives_the_label_away(column, report):
    noise = np.random.default_rng(0).normal(size=(150, 2))
    assert report(np.column_stack([noise, column]), CODES)["leak"].names == ["x2"]


def test_separation_by_luck_is_no_leak(report):
    assert "leak" not in report(np.random.default_rng(0).normal(size=(6, 500)), [0, 0, 0, 1, 1, 1])


def test_constant_columns_are_named(report):
    gappy = np.where(CODES == 0, np.nan, 3)
    findings = report(np.column_stack([IRIS.X, np.full(150, 0.1), gappy, np.full(150, np.nan)]), IRIS.y)
    assert {kind: finding.names for kind, finding in findings.items()} == {"constant": ["x4", "x5", "x6"]}


def test_repeated_columns_and_the_rank(report):
    X = np.column_stack([IRIS.X, IRIS.X[:, 1]])
    X[3, [1, 4]] = np.nan
    findings = report(X, IRIS.y)
    assert findings["repeated"].names == ["x4"]
    assert "'x1'" in findings["repeated"].text
    assert "as much as 4 would" in findings["rank"].text
    assert list(report(np.column_stack([IRIS.X, IRIS.X[:, 0] - IRIS.X[:, 1]]), IRIS.y)) == ["rank"]


@pytest.mark.parametrize(
    "after",
    [
        lambda before, y, rng: before - 5 * y,
        lambda before, y, rng: before + (2 * y - 1) * rng.uniform(0.1, 9, len(y)),
        lambda before, y, rng: 2 * before + 7 * y,
    ],
)
def test_two_columns_that_give_the_label_away_together(after, report):
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.normal(500, 50, (80, 6)).round(1)
    X[:, 4] = after(X[:, 1], y, rng)
    X[3, 4] = np.nan
    leak = report(X, y)["leak"]
    assert (leak.names, leak.is_grave) == (["x1", "x4"], True)


def test_a_label_that_compares_two_columns_is_a_leak_and_classes_that_lie_far_apart_are_not(report):
    X = np.random.default_rng(0).normal(size=(200, 4))
    assert report(X, X[:, 0] > X[:, 2])["leak"].names == ["x0", "x2"]
    y = np.arange(200) % 2
    assert "leak" not in report(X + 4 * y[:, None], y)


def test_noise_and_correlated_columns_seldom_seem_to_leak():
    alarms = 0
    for seed in range(100):
        rng, y = np.random.default_rng(seed), np.arange(12 + seed % 30) % 2
        X = rng.normal(size=(len(y), 30)) + 5 * rng.normal(size=(len(y), 1)) * (seed % 2)
        alarms += any(
            note.kind == "leak" for note in health_report(Dataset(X, y, list(map(str, range(30))), y))
        )
    assert alarms <= 5


def test_the_best_of_many_strong_markers_is_no_leak_but_a_copy_of_the_label_among_them_is(report):
    rng, y = np.random.default_rng(1), np.repeat([0, 1], [27, 11])
    X = rng.normal(size=(38, 1000)) + np.where(np.arange(1000) < 40, 3.2, 0) * y[:, None]
    assert (X[y == 0].max(axis=0) < X[y == 1].min(axis=0)).any()
    assert "leak" not in report(X, y)
    assert report(np.column_stack([X, y + rng.normal(0, 0.02, 38)]), y)["leak"].names == ["x1000"]


def test_a_column_of_categories_is_one_column_and_its_coding_is_no_finding():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    table = pd.DataFrame(
        {"x": rng.normal(size=60), "soil": rng.choice(["clay", "sand", "peat"], 60), "label": y}
    )
    assert health_report(read_dataset(table, add_features=["soil"])) == []
    table["soil"] = np.array(["clay", "sand", "peat", "loam"])[np.arange(60) % 4]
    (leak,) = health_report(read_dataset(table, add_features=["soil"]))
    assert (leak.kind, leak.names) == ("leak", ["soil"])


def test_rare_words_are_not_reported_as_constant_or_repeated():
    X, y = sparse.random(40, 300, 0.02, "csr", random_state=0, data_rvs=np.ones), np.arange(40) % 2
    assert health_report(Dataset(X, y, list(map(str, range(300))), y)) == []
