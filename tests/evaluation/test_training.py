"""The one way to fit, and the shortcut that stands in for many fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from fda_core import FDA, KernelFDA, Preprocessor
from fda_core.evaluation.relabelling import relabelled_predictions
from fda_core.evaluation.training import Training, trainings
from tests.cases import blobs


def test_classes_that_are_numbers_come_in_their_order_with_their_own_probabilities():
    X, codes = blobs(90, 4)
    y, priors = np.array(["2", "10", "1"])[codes], {"1": 1, "2": 2, "10": 3}
    model, bare = Training(FDA(priors=priors), X, y, np.arange(90)).model(), FDA(priors=priors).fit(X, y)
    assert model.classes_.tolist() == ["1", "2", "10"]
    assert_allclose(model.predict_proba(X), bare.predict_proba(X)[:, [0, 2, 1]], atol=1e-7)


def test_priors_are_cut_down_to_the_classes_of_the_training_rows():
    X, y = blobs(90, 4)
    model = Training(FDA(priors={0: 1, 1: 4, 2: 3}), X, y, np.flatnonzero(y != 1)).model()
    assert_allclose(model.priors_, [0.25, 0.75])


@pytest.mark.parametrize(
    "selection", [Preprocessor(top_k=15), SelectKBest(k=15).set_output(transform="pandas")]
)
@pytest.mark.parametrize("delta", ["auto", 0])
def test_features_chosen_by_the_labels_do_not_make_it_sure_of_noise(selection, delta):
    losses, y = [], np.arange(260) % 2
    for seed in range(5):
        X = pd.DataFrame(np.random.default_rng(seed).normal(size=(260, 300)))
        training = Training(make_pipeline(selection, FDA(delta)), X, y, np.arange(60))
        model, new = training.model(), training.prepare(X[60:])
        assert_array_equal(training.predicting_model().predict(new), model.predict(new))
        losses.append(log_loss(y[60:], model.predict_proba(new)))
    assert np.mean(losses) < 0.74


def test_a_preparation_that_is_already_fitted_gives_the_same_model():
    (X, y), train, step = blobs(80, 30, separation=0.3), np.arange(60), Preprocessor(top_k=5)
    pipeline, prepared = make_pipeline(Preprocessor(top_k=5), FDA()), step.fit_transform(X[train], y[train])
    one, other = (Training(pipeline, X, y, train, prepared=given) for given in (None, (step, prepared)))
    assert_array_equal(*(each.model().predict_proba(each.prepare(X)) for each in (one, other)))


@pytest.mark.parametrize("shape", [(120, 8), (60, 150)])
def test_folds_that_share_one_pass_see_the_groups_as_a_plain_fit_does(shape):
    (X, y), rows = blobs(*shape, separation=0.3), np.arange(shape[0])
    splits = [(rows[rows // 5 % 3 != k], rows[rows // 5 % 3 == k]) for k in range(3)]
    for training, test in trainings(FDA(), X, y, splits, rows // 5):
        plain = FDA().fit(X[training.train], y[training.train], groups=training.train // 5)
        assert_allclose(training.model().predict_proba(X[test]), plain.predict_proba(X[test]), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "shape"), [(FDA(), (70, 2)), (FDA(priors="equal"), (40, 90)), (KernelFDA(), (70, 5))], ids=repr
)
def test_the_shortcut_predicts_as_refitting_under_each_labelling(model, shape):
    X, y = blobs(*shape, 4, separation=0.6)
    train, test = np.split(np.arange(len(y)), [-12])
    labellings = np.array([y, *(np.random.default_rng(seed).permutation(y) for seed in range(6))])
    predicted, refit = relabelled_predictions(Training(model, X, y, train), test, labellings[:, train], 4)
    assert not refit.any()
    assert_array_equal(
        predicted, [model.fit(X[train], labels[train]).predict(X[test]) for labels in labellings]
    )
