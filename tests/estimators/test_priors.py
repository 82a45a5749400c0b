"""Priors and thresholds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fda_core import FDA, Refusal
from tests.cases import blobs

X, CODES = blobs(150, 4, 2, separation=0.5)
NAMES = np.array(["no", "yes"])[CODES]


def test_priors_shift_the_log_odds_and_nothing_else():
    even = FDA(priors="equal").fit(X, NAMES)
    for priors in [0.2, 0.8], {"yes": 4, "no": 1}:
        shifted = FDA(priors=priors).fit(X, NAMES).decision_function(X)
        assert_allclose(shifted - even.decision_function(X), np.log(4) / even.rule_.temperature)


def test_a_class_that_is_a_number_can_be_named_either_way():
    for priors in {0: 1, 1: 3}, {"1": 3, "0": 1}:
        assert_allclose(FDA(priors=priors).fit(X, CODES).priors_, [0.25, 0.75])


@pytest.mark.parametrize(
    ("delta", "first", "prior"),
    [("auto", 46, 0.5), ("auto", 44, 0.44), (0, 46, 0.46)],
    ids=["within the error", "beyond it", "classical"],
)
def test_counts_within_their_sampling_error_give_equal_priors(delta, first, prior):
    """The difference of two shares of 100 rows has a standard error of 0.1."""
    assert FDA(delta).fit(X[:100], np.arange(100) >= first).priors_[0] == pytest.approx(prior)


@pytest.mark.parametrize("classifier", ["linear", "quadratic", "neighbors"])
@given(row=st.integers(0, 149), name=st.sampled_from(["no", "yes"]))
def test_a_threshold_moves_predictions_and_not_probabilities(classifier, row, name):
    plain = FDA(classifier=classifier).fit(X, NAMES).predict_proba(X)
    chances = plain[:, int(name == "yes")]
    threshold = chances[row].clip(0.01, 0.99)
    model = FDA(classifier=classifier, threshold={name: threshold}).fit(X, NAMES)
    assert_array_equal(model.predict_proba(X), plain)
    assert_array_equal(model.predict(X) == name, chances >= threshold)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"priors": "even"}, "'equal'"),
        ({"priors": {"yes": 1}}, "no entry for 'no'"),
        ({"priors": {"yes": 1, "No": 1}}, "names 'No', but the classes are 'no' and 'yes'"),
        ({"priors": {"yes": -1, "no": 2}}, "non-negative"),
        ({"threshold": 0.2}, "one class"),
        ({"threshold": {"yes": 1}}, "between 0 and 1"),
        ({"threshold": {"maybe": 0.2}}, "names 'maybe'"),
    ],
    ids=str,
)
def test_mistakes_are_named(arguments, cause):
    with pytest.raises(Refusal, match=cause):
        FDA(**arguments).fit(X, NAMES)


def test_a_threshold_needs_two_classes(iris):
    with pytest.raises(Refusal, match="two classes"):
        FDA(threshold={"setosa": 0.2}).fit(*iris)


def test_a_series_of_priors_is_read_by_name():
    y = np.repeat(["a", "b"], [10, 30])
    model = FDA(priors=pd.Series(y).value_counts()).fit(np.arange(40.0)[:, None], y)
    assert model.priors_.tolist() == [0.25, 0.75]
