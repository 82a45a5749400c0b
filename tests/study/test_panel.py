import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from fda_core import FDA, Preprocessor, Refusal, Study, load_sample, read_dataset
from fda_core.commands import cli
from fda_core.estimators.methods import METHODS


@pytest.fixture(scope="module")
def frame():
    """Two of twelve features carry the classes."""
    X, y = np.random.default_rng(0).normal(10, size=(120, 12)), np.arange(120) % 3
    X[:, [7, 2]] += 5 * np.eye(3)[y, :2] * [1.2, 1]
    return pd.DataFrame(X, columns=[f"<g{j}>" for j in range(12)]).assign(kind=np.array(list("abc"))[y])


@pytest.fixture(scope="module")
def small(frame):
    study = Study(read_dataset(frame), delta=0)
    study.feature_path([1, 2, 5])
    return study.with_panel()


def reopened(study, **options):
    study.save(file := io.BytesIO(), **options)
    return Study.load(io.BytesIO(file.getvalue()))


def test_the_suggested_panel_has_the_planted_features_and_their_weights(small, frame):
    table = small.panel()
    assert (table["feature"].tolist(), table["stability"].tolist()) == (["<g7>", "<g2>"], [1, 1])
    plain = FDA(0).fit(frame[["<g7>", "<g2>"]], frame["kind"])
    np.testing.assert_allclose(abs(table.iloc[:, 2:]), abs(plain.scalings_))
    assert small.split.X.shape[1] == 2


def test_stability_is_the_same_with_and_without_the_curve(small):
    five = small.with_panel(5)
    shares = Study(small.data, **five.arguments).panel()["stability"]
    assert shares.tolist() == five.panel()["stability"].tolist()
    assert shares.min() < 1


def test_a_picked_size_is_called_optimistic_also_after_saving(small):
    nested = f"{small.feature_path().nested.accuracy:.1%}"
    for study in small, reopened(small):
        assert any("optimistic" in note and nested in note for note in study.warnings)
    assert any("optimistic" in note for note in Study(small.data, **small.arguments).warnings)
    report = study.report()
    assert all(part in report for part in ('id="sizes"', "F to enter", "&lt;g7&gt;", "stability"))
    assert "<g7>" not in report


@pytest.mark.parametrize("steps", [{}, {"log": True, "scaling": "standard"}])
def test_a_saved_model_predicts_from_the_panel_alone(small, frame, steps):
    study = small.replace(preprocessing=steps, calibrate=False).with_panel(3)
    file = io.BytesIO(frame[study.panel()["feature"]].to_csv(index=False).encode())
    X, y = study.data.X, study.data.y
    prepared = Preprocessor(top_k=3, selection="stepwise", **steps).fit_transform(X, y)
    predicted = reopened(study, data=False).predict(file)
    np.testing.assert_allclose(
        predicted.filter(like="P("), FDA(0).fit(prepared, y).predict_proba(prepared), atol=1e-9
    )


def test_row_normalization_says_that_it_needs_whole_rows(small, frame):
    study = small.replace(preprocessing={"normalize": "pqn"}).with_panel(2)
    with pytest.raises(Refusal, match="PQN normalization needs whole rows"):
        reopened(study, data=False).predict(frame[study.panel()["feature"]])


def test_new_samples_land_near_their_twins_though_the_training_rows_chose_otherwise(small, frame):
    study = small.replace(test_size=0.7).with_panel(4)
    scores, is_exact = study.placed(study.classify(frame).X)
    assert not is_exact
    assert np.abs(scores - study.scores).mean() < 0.2 * study.scores.std()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_a_panel_of_one(small, method):
    study = small.replace(method=method, delta=None).with_panel(1)
    assert len(study.panel()) == 1
    assert study.held_out.accuracy > 0.5


def test_iris_shows_all_its_steps_whatever_the_panel():
    steps = Study(load_sample("iris")).with_panel(1).entry_steps
    assert steps["F to enter"].round(2).tolist() == [1180.16, 43.04, 34.57, 4.72]


def test_features_are_tested_on_logs_and_by_group_with_fold_changes_of_the_levels(small):
    data = replace(small.data, groups=np.arange(120) % 30)
    steps = {"log": True, "scaling": "standard", "top_k": 2}
    table = Study(data, preprocessing=steps, leave_out=["c"]).feature_tests.table
    logs = np.log1p(data.X / (data.X[data.y != "c"].min(axis=0) / 2)).reshape(4, 30, 12).mean(axis=0)
    np.testing.assert_allclose(table["p"], stats.ttest_ind(logs[::3], logs[1::3]).pvalue)
    np.testing.assert_allclose(table["fold change"], data.X[1::3].mean(axis=0) / data.X[::3].mean(axis=0))


def test_the_command_finds_and_saves_a_panel(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame[["<g1>", "<g2>", "<g7>", "kind"]].to_csv("genes.csv", index=False)
    result = CliRunner().invoke(cli, "fit genes.csv --delta 0 --panel --out m.fisher --feature-table f.csv")
    assert "Panel, chosen from all labelled rows: '<g7>' and '<g2>'" in result.output
    assert Study.load("m.fisher").feature_path().suggested_size == 2
    assert pd.read_csv("f.csv")["feature"].tolist() == ["<g7>", "<g2>", "<g1>"]
