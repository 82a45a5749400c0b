"""Verdicts on made-up fits, whose accuracies and times are known."""

from dataclasses import replace

import numpy as np
import pytest

from fda_core.comparison.significance import Significance
from fda_core.comparison.trials import HeldOut, Measurement, Trial, title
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


def test_the_verdict_names_the_best_and_the_fastest_near_it():
    assert Significance(sketches(1.0)).table["frontier"].tolist() == [True, True, False, True]
    verdict = judge(sketches(1.0))
    assert verdict.choice[["method", "dimension"]].tolist() == ["sketched", 1000]
    assert verdict.text == (
        "The most accurate is Exact FDA: 90.0% in 1.0 s. The fastest within 1 point of it is "
        f"{title('sketched')} of size 1,000: 89.5% in 201 ms, 5.0× faster."
    )
    strict = judge(sketches(1.0), 0.001)
    assert strict.choice.method == "exact"
    assert strict.text.endswith("Nothing within 0.1 points of it is clearly faster.")
    assert "5.0× faster than Exact FDA, and is 0.5 points" in strict.details[0]
    assert "No approximation that ran is clearly faster" in judge(sketches(0.05), 0.2).details[0]


def test_a_kernel_approximation_is_timed_against_the_kernel():
    fits = [fit("exact", 0.7, 0.01), fit("nystroem", 0.95, 1, 1000, 0)]
    measured = judge([*fits, fit("kernel", 0.955, 30)])
    extrapolated = judge([*fits, skipped("kernel", extrapolated_seconds=30)])
    assert all("30× faster than Kernel FDA" in verdict.details[0] for verdict in (measured, extrapolated))
    assert (measured.extrapolated, extrapolated.extrapolated) == (None, Trial("kernel"))
    assert "extrapolated" in extrapolated.details[0]
    unknown, left_out = judge([*fits, skipped("kernel")]).details
    assert "not known" in unknown and "leaves out 1 of 3 fits" in left_out


def test_peers_count_in_both_sentences():
    best = judge([*sketches(1), fit("svm", 0.95, 3)])
    assert best.text.startswith("The most accurate is SVM: 95.0% in 3.0 s. Nothing")
    assert "Exact FDA, is 5.0 points below" in best.details[0] and best.choice.method == "sketched"
    assert "of it is Logistic regression" in judge([*sketches(1), fit("logistic", 0.895, 0.01)]).text
    assert "0.2 points (within the noise) below" in judge([*sketches(1), fit("svm", 0.902, 3)]).details[0]


def test_a_peer_that_did_not_run_is_named_first():
    assert "no result for 'SVM'" in judge([*sketches(1), skipped("svm")]).details[0]


def test_a_method_that_works_when_it_predicts_is_not_called_fast():
    lazy = replace(fit("knn", 0.9, 0.001), predict_seconds=5)
    assert "neighbours" not in judge([fit("exact", 0.9, 1), lazy]).text


def test_a_wide_gap_on_few_rows_is_stated_and_not_claimed():
    few = HeldOut(np.arange(20) % 2, 0.3)
    luck, gap = judge([fit("exact", 0.85, 1, rows=few), fit("logistic", 1, 0.01, rows=few)]).details
    assert "luck could explain every difference" in luck and "15.0 points (within the noise)" in gap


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
