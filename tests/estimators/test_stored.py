"""A model's state comes back whole, and one that no fit could have left is refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fda_core import FDA, SketchedFDA
from fda_core.estimators.stored import restore, store
from tests.cases import blobs, build, every_method


@every_method
def test_a_restored_model_predicts_the_same(key):
    X, y = blobs(120, 8, 2, separation=0.4)
    model = build(key, priors={0: 1, 1: 2}, threshold={1: 0.3}).fit(X, y)
    restored = restore(store(model))
    assert_allclose(restored.predict_proba(X), model.predict_proba(X), atol=1e-8)
    assert_array_equal(restored.predict(X), model.predict(X))


def test_notes_keep_their_kind(iris):
    assert [note.kind for note in restore(store(SketchedFDA().fit(*iris))).notes_] == ["exact"]


@pytest.mark.parametrize(
    ("classifier", "key", "value"),
    [
        ("linear", "delta", -1.0),
        ("linear", "priors", np.array([0.5, 0.5, 0.5])),
        ("linear", "eigenvalues", np.array([1.5, 0.2])),
        ("linear", "explained_variance_ratio", np.array([np.nan, 0.2])),
        ("linear", "classes", np.array(["a", "a", "b"])),
        ("linear", "rule.variance", -1.0),
        ("linear", "rule.temperature", 0.0),
        ("linear", "rule.priors", np.zeros(3)),
        ("linear", "rule.cutoffs", np.zeros(2)),
        ("quadratic", "rule.covariances", -np.ones((3, 2, 2))),
        ("neighbors", "rule.n_neighbors", 151),
        ("neighbors", "rule.codes", np.full(150, 3)),
        ("neighbors", "rule.weights", np.array([1.0, -1, 1])),
    ],
)
def test_an_impossible_value_is_refused(iris, classifier, key, value):
    state = store(FDA(classifier=classifier).fit(*iris))
    part, _, name = key.rpartition(".")
    state.get(part, state)[name] = value
    with pytest.raises(ValueError, match="no fit could have given"):
        restore(state)
