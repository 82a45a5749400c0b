import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.metrics import log_loss

from fda_core import Study, read_dataset


def bones(n, seed, p=10):
    """Overall size varies widely, and only the shape tells the classes apart."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    shapes = np.random.default_rng(0).normal(size=(3, p)) * 0.4
    X = 50 + 4 * rng.normal(size=(n, 1)) + shapes[y] + 0.4 * rng.normal(size=(n, p))
    return pd.DataFrame(X).add_prefix("m").assign(label=y.astype(str))


def fitted(table, method="exact", **settings):
    return Study(read_dataset(table, label="label"), method, **settings)


def probabilities(study, new):
    return study.predict(new.drop(columns="label")).filter(like="P(").to_numpy()


@pytest.mark.parametrize("measured", [1, 2, 6])
def test_the_classical_fit_gives_the_probabilities_of_a_refit(measured):
    labelled, new, lost = bones(4000, 1), bones(100, 2), [f"m{j}" for j in range(measured, 10)]
    ours = probabilities(fitted(labelled, delta=0), new.assign(**dict.fromkeys(lost, np.nan)))
    np.testing.assert_allclose(
        ours, probabilities(fitted(labelled.drop(columns=lost), delta=0), new), atol=0.02
    )


@pytest.mark.parametrize(
    "settings", [{}, {"classifier": "quadratic"}, {"method": "kernel"}], ids=["linear", "quadratic", "kernel"]
)
def test_fragments_are_classified_about_as_well_and_as_surely_as_by_a_refit(settings):
    labelled, new, lost = bones(300, 1), bones(600, 2), ["m0", "m3", "m4", "m7", "m9"]
    ours = probabilities(fitted(labelled, **settings), new.assign(**dict.fromkeys(lost, np.nan)))
    refit, truth = (
        probabilities(fitted(labelled.drop(columns=lost), **settings), new),
        new["label"].astype(int),
    )
    assert np.mean(ours.argmax(axis=1) == truth) > np.mean(refit.argmax(axis=1) == truth) - 0.03
    assert log_loss(truth, ours) < log_loss(truth, refit) + 0.06


def test_a_row_with_nothing_measured_gets_the_priors():
    labelled = bones(300, 1).query("label != '0' or index < 90")
    empty = np.full((1, 10), np.nan)
    table = fitted(labelled, delta=0).predict(empty)
    shares = labelled["label"].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(table.filter(like="P(").iloc[0], shares, atol=1e-6)
    assert "many gaps" in table["doubt"][0]


def test_gaps_in_the_training_rows_cost_little():
    labelled, new = bones(400, 1), bones(600, 2)
    gapped = labelled.mask(
        (np.random.default_rng(0).random(labelled.shape) < 0.25) & (labelled.columns != "label")
    )
    whole, ours, medians = (
        study.predict(new).attrs["accuracy"]
        for study in (fitted(labelled), fitted(gapped), fitted(gapped, preprocessing={"impute": "median"}))
    )
    assert ours > whole - 0.02 and ours > medians


@pytest.mark.parametrize("method", ["exact", "kernel"])
def test_a_prediction_does_not_depend_on_the_other_rows_of_its_file(method):
    study, new = fitted(bones(150, 1), method), bones(12, 2).drop(columns="label").to_numpy(copy=True)
    new[np.random.default_rng(0).random(new.shape) < 0.2] = np.nan
    alone = pd.concat([study.predict(row) for row in new])
    np.testing.assert_allclose(
        alone.select_dtypes("number"), study.predict(new).select_dtypes("number"), atol=1e-6
    )


def test_asking_scikit_learn_for_data_frames_changes_nothing():
    labelled, new = bones(60, 1, p=40), bones(5, 2, p=40).assign(m0=np.nan)
    with config_context(transform_output="pandas"):
        ours = probabilities(fitted(labelled, "kernel"), new)
    np.testing.assert_allclose(ours, probabilities(fitted(labelled, "kernel"), new))
