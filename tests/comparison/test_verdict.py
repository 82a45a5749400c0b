"""Verdicts on made-up fits, whose accuracies and times are known."""

import numpy as np
import pytest

from fda_core.comparison.significance import Significance
from fda_core.comparison.trials import HeldOut, Measurement, Trial
from fda_core.comparison.verdict import judge

ROWS = HeldOut(np.arange(2000) % 2, 0.3)


def fit(method, accuracy, seconds, dimension=None, seed=None, rows=ROWS):
    is_correct = np.arange(len(rows.y)) < round(accuracy * len(rows.y))
    return Measurement(Trial(method, dimension, seed), rows, is_correct, seconds, 0.001)


def skipped(method, dimension=None, **more):
    return Measurement(Trial(method, dimension), ROWS, skipped="Too slow.", **more)


def sketches(exact_seconds):
    return [
        fit("exact", 0.9, exact_seconds),
        fit("sketched", 0.8, 0.1, 100, 0),
        fit("sketched", 0.89, 0.2, 1000, 0),
        fit("sketched", 0.9, 0.2, 1000, 1),
        fit("gaussian", 0.89, 0.9, 1000, 0),
    ]


def test_frontier_and_verdict():
    assert Significance(sketches(1.0)).table["frontier"].tolist() == [True, True, False, True]
    verdict = judge(sketches(1.0))
    assert verdict.choice[["method", "dimension"]].tolist() == ["sketched", 1000]
    assert "89.5% (the mean of 2 seeds)" in str(verdict)
    assert "5.0× faster than Exact FDA" in str(verdict)
    strict = judge(sketches(1.0), 0.001)
    assert strict.choice.method == "exact"
    assert "5.0× faster than Exact FDA, and 0.5 points" in str(strict)
    assert "gains nothing" in str(judge(sketches(0.05), 0.2))


def test_a_kernel_approximation_is_timed_against_the_kernel_and_scored_against_the_line():
    fits = [fit("exact", 0.7, 0.01), fit("nystroem", 0.95, 1, 1000, 0)]
    measured = judge([*fits, fit("kernel", 0.955, 30)])
    extrapolated = judge([*fits, skipped("kernel", extrapolated_seconds=30)])
    for verdict in map(str, (measured, extrapolated)):
        assert "30× faster than Kernel FDA" in verdict
        assert "25.0 points above linear FDA" in verdict
        assert "slower" not in verdict
    assert (measured.extrapolated, extrapolated.extrapolated) == (None, Trial("kernel"))
    assert "extrapolated" in str(extrapolated)
    assert "not known" in str(judge([*fits, skipped("kernel")]))


def test_no_verdict_on_fits_that_did_not_run():
    none = str(judge([fit("exact", 0.9, 1), skipped("sketched", 100)]))
    some = str(judge([fit("exact", 0.9, 1), skipped("sketched", 100), fit("gaussian", 0.9, 2, 100)]))
    assert "no verdict on randomizing" in none
    assert "leaves out 1 of 3 fits" in some
    assert "gains nothing" not in none + some


def test_a_peer_that_wins_comes_first():
    assert str(judge([*sketches(1), fit("svm", 0.95, 3)])).startswith("SVM wins: 95.0% in 3.0 s, 5.0 points")
    assert "wins on time" in judge([*sketches(1), fit("logistic", 0.9, 0.01)]).winning_peer
    narrow = judge([*sketches(1), fit("svm", 0.902, 3)])
    assert not narrow.winning_peer
    assert "0.2 points (within the noise) above" in str(narrow)
    assert "0.0 points" not in str(judge([*sketches(1), fit("svm", 0.9, 3)]))


def test_a_wide_gap_on_few_rows_is_stated_and_not_claimed():
    few = HeldOut(np.arange(20) % 2, 0.3)
    verdict = str(judge([fit("exact", 0.85, 1, rows=few), fit("logistic", 1, 0.01, rows=few)]))
    assert "15.0 points (within the noise) above" in verdict and "from 85.0% to 100.0%" in verdict


def test_the_luckiest_of_many_fits_is_no_finding():
    few = HeldOut(np.arange(12) % 2, 0.3)
    verdict = judge([fit("sketched", hits / 12, 1, hits, rows=few) for hits in range(3, 11)])
    assert verdict.choice is None
    assert "83" not in str(verdict)


@pytest.mark.parametrize(("subjects", "replicates", "n_splits"), [(12, 1, 1), (8, 10, 1), (12, 1, 5)])
def test_equal_methods_are_seldom_told_from_chance_or_from_each_other(subjects, replicates, n_splits):
    """Each method is right about each subject by luck alone, in whichever split that is held out."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(subjects), replicates)

    def standings(accuracy):
        luck, fits = rng.random((6, 3 * subjects)) < accuracy, []
        for split in range(n_splits):
            rows = HeldOut(groups % 2, 1 / 3, groups if replicates > 1 else None, split=split)
            held_out = rng.permutation(3 * subjects)[groups]
            fits += [Measurement(Trial("pca", d), rows, luck[d, held_out], 1, 1) for d in range(6)]
        return Significance(fits)

    def claims(result):
        order = result.table["accuracy"].argsort().tolist()
        return result.beats_baseline(order[-1]), result.is_ahead(order[-1], order[0])

    assert (np.mean([claims(standings(0.5)) for _ in range(80)], axis=0) <= 0.05).all()
    assert subjects < 10 or claims(standings(1))[0]
