"""Statistical claims, by seeded simulation. `python -m benchmarks coverage chance` runs larger ones."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import LeaveOneOut

from benchmarks.coverage import CASES, Case, misses
from fda_core import FDA, Dataset, Study, delta_path, evaluate, load_sample, permutation_test
from fda_core.data import health_report
from tests.cases import blobs


@pytest.mark.parametrize("case", [Case("tall", 60, 3), Case("wide", 30, 100)], ids=lambda case: case.title)
def test_the_interval_on_noise_is_as_wide_as_the_accuracy_varies(case):
    results = [evaluate(FDA(1), *case.draw(seed)[:2], repeats=1) for seed in range(60)]
    low, high = np.transpose([result.accuracy_interval for result in results])
    assert np.mean((low > 0.5) | (high < 0.5)) <= 0.05
    assert np.mean([result.beats_chance for result in results]) <= 0.05
    assert 1.6 < np.mean(high - low) / 2 / np.std([result.accuracy for result in results]) < 3


@pytest.mark.parametrize(
    ("case", "distance", "runs"),
    [(CASES[2], 3.4, 400), (Case("grouped", 20, 20, 5), 2.5, 60)],
    ids=["wide", "grouped"],
)
def test_no_interval_misses_a_true_signal_over_one_time_in_twenty(case, distance, runs):
    assert np.mean([misses(case, seed, distance) for seed in range(runs)], axis=0).max() <= 0.05


def test_a_drifting_recording_earns_no_finding():
    found, groups = [], np.arange(240) // 40
    for rng in map(np.random.default_rng, range(20)):
        X, y = rng.normal(size=(240, 4)).cumsum(axis=0), np.repeat(np.arange(30) % 2, rng.integers(8, 20, 30))
        test = permutation_test(FDA(0), X, y[:240], 39, 3, groups)
        found.append([test.p_value <= 0.05, evaluate(FDA(0), X, y[:240], 3, groups, repeats=1).beats_chance])
    assert np.mean(found, axis=0).max() <= 0.05
    assert "keep their runs" in test.notes[-1]


def test_leaving_a_row_out_does_not_count_against_it():
    results = [evaluate(FDA(1), *Case("noise", 12, 50).draw(seed)[:2], LeaveOneOut()) for seed in range(40)]
    assert np.mean([result.accuracy for result in results]) == pytest.approx(0.5, abs=0.07)
    assert np.mean([result.auc().value for result in results]) == pytest.approx(0.5, abs=0.08)
    assert [note.kind for note in results[0].notes] == ["rebalanced"]


def test_small_data_is_shuffled_several_times():
    X, y = blobs(60, 5, separation=0.4)
    result = evaluate(FDA(1), X, y)
    assert result.repeat_accuracies[0] == result.accuracy
    assert result.spread == np.std(result.repeat_accuracies, ddof=1) > 0


def test_one_mixed_group_leaves_the_permutation_test_its_power():
    X, y, _ = Case("signal", 40, 5).draw(0, 3)
    groups = np.where(np.arange(40) == 39, 0, np.arange(40))
    assert y[0] != y[39]
    assert permutation_test(FDA(1), X, y, 199, groups=groups).p_value == 0.005


def test_few_distinct_shuffles_are_owned_up_to():
    X, y, groups = Case("grouped", 4, 5, 5).draw(0, 9)
    assert "Only 6 distinct shuffles" in permutation_test(FDA(1), X, y, 9, 2, groups).notes[-1]


def test_a_rare_class_does_not_blind_the_permutation_test():
    X, y, _ = Case("rare", 600, 3, share=0.05).draw(0, 0.9)
    assert evaluate(FDA(), X, y).never_predicted == [1]
    test = permutation_test(FDA(), X, y, 99)
    assert (test.p_value, test.measure) == (0.01, "balanced accuracy")
    assert test.accuracy == pytest.approx(evaluate(FDA(priors="equal"), X, y).balanced_accuracy)


def test_copies_in_different_groups_are_held_out_together():
    X, y, _ = Case("wide", 40, 100).draw(0)
    assert evaluate(FDA(1), np.vstack([X, X]), np.tile(y, 2), groups=np.arange(80), repeats=1).accuracy < 0.75


def test_shuffled_labels_take_the_shortcut(monkeypatch):
    data, fits = load_sample("noise"), []
    monkeypatch.setattr(FDA, "predict", lambda model, X: fits.append(1) or model.classes_[[0] * len(X)])
    permutation_test(FDA(), data.X, data.y, 99)
    assert len(fits) < 10


@pytest.mark.parametrize(("distance", "tolerance"), [(0, 0.1), (3, 0.04)], ids=["noise", "signal"])
def test_doubling_every_row_neither_earns_nor_costs_accuracy(distance, tolerance):
    draws = [Case("wide", 40, 100).draw(seed, distance)[:2] for seed in range(4)]
    once = [evaluate(FDA(), X, y, repeats=1) for X, y in draws]
    twice = [evaluate(FDA(), np.vstack([X, X]), np.tile(y, 2), repeats=1) for X, y in draws]
    gaps = [doubled.accuracy - single.accuracy for single, doubled in zip(once, twice, strict=True)]
    assert np.mean(gaps) == pytest.approx(0, abs=tolerance)
    assert "40 rows are duplicates" in twice[0].notes[0]


@pytest.mark.parametrize("test_size", [None, 0.3], ids=["published", "random"])
def test_shuffled_labels_look_like_chance(test_size):
    data = load_sample("srbct")
    results = [Study(data, test_size=test_size, seed=seed, shuffle=True).held_out for seed in range(15)]
    assert not any(result.beats_chance for result in results)
    assert np.mean([result.accuracy - result.baseline for result in results]) < 0.02


def test_counts_with_no_signal_raise_no_leak_warning():
    rng, y, names = np.random.default_rng(0), np.arange(8) % 2, [f"gene {j}" for j in range(20_000)]
    for rate in 0.3, 1, 20:
        counts = rng.poisson(rate, (8, 20_000)).astype(float)
        assert "leak" not in [finding.kind for finding in health_report(Dataset(counts, y, names, y))]


def test_a_solve_that_did_not_converge_reaches_every_result(monkeypatch):
    monkeypatch.setattr("fda_core.numerics.exact.SPARSE_DIRECT_ORDER", 10)
    X, y = blobs(60, 40)
    X, model = sparse.csr_matrix(X), FDA(0.01, max_iter=1)
    results = [
        evaluate(model, X, y, repeats=1),
        delta_path(X, y, [0.01, 1], estimator=model),
        permutation_test(model, X, y, 2),
    ]
    assert [sum(note.kind == "convergence" for note in result.notes) for result in results] == [1, 1, 1]
