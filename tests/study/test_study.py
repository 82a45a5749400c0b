import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fda_core import FDA, Refusal, Study, holdout, load_sample, read_dataset


@pytest.fixture
def table():
    wine = load_sample("wine")
    return pd.DataFrame(wine.X, columns=wine.feature_names).assign(cultivar=wine.y)


def test_a_study_is_a_plain_fit_on_the_training_rows_and_a_new_delta_reuses_it(monkeypatch):
    data = load_sample("wine")
    train, test = holdout(data.y, 0.3, random_state=4)
    study, expected = Study(data, seed=4, delta=0.5), FDA(2.0).fit(data.X[train], data.y[train])
    assert "accuracy" not in repr(study) and study.held_out.accuracy > 0.9 and "accuracy" in repr(study)
    monkeypatch.delattr(FDA, "_problem")
    assert_allclose(
        study.replace(delta=2.0).held_out.probabilities, expected.predict_proba(data.X[test]), atol=1e-9
    )


def test_new_samples_are_matched_by_name_and_classified_by_the_model_of_all_rows(table):
    study = Study(read_dataset(table, label="cultivar"))
    X, y = table.iloc[:, :-1].to_numpy(), table["cultivar"].to_numpy(str)
    predicted, expected = study.predict(table.iloc[:, ::-1]), FDA().fit(X, y)
    assert_allclose(predicted.iloc[:, -3:], expected.predict_proba(X), atol=1e-9)
    assert predicted.attrs["accuracy"] == expected.score(X, y)
    assert predicted.attrs["confusion"]["Barolo"]["Barolo"] == np.sum(
        (y == "Barolo") & (expected.predict(X) == y)
    )
    assert "by order" in " ".join(study.predict(X).attrs["notes"])
    with pytest.raises(Refusal, match="alcohol"):
        study.predict(table.drop(columns="alcohol"))


def test_new_samples_may_be_a_dataset_a_series_or_a_dict(table):
    study = Study(read_dataset(table, label="cultivar"), preprocessing={"top_k": 5})
    expected, turned = study.predict(table), table.iloc[:, ::-1]
    for new in read_dataset(turned, label="cultivar"), turned.to_dict("list"):
        assert_allclose(study.predict(new)["posterior"], expected["posterior"])
        assert study.predict(new).attrs["accuracy"] == expected.attrs["accuracy"]
    for one in turned.iloc[70], turned.iloc[70].to_dict():
        assert_allclose(study.predict(one)["posterior"], expected["posterior"][70:71])
    with pytest.raises(Refusal, match="lacks features"):
        study.predict(load_sample("iris"))
    assert "in place of 'data'" in study.script()


def test_the_report_takes_in_the_checks_and_needs_no_streamlit():
    program = """
import sys
from fda_core import Study, load_sample
study = Study(load_sample("iris"))
assert study.plot().data and "permutation test with" not in study.report()
study.cross_validate(), study.permutation_test(19)
assert "permutation test with 19" in study.report() and "Cross-validation of all" in study.report()
assert "streamlit" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr == ""


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_solve_that_does_not_converge_is_a_grave_warning():
    study = Study(load_sample("sparse", n_samples=2400, n_features=2000), delta=1e-3, max_iter=2)
    assert [caution.is_grave for caution in study.warnings if "converge" in caution] == [True]


def test_a_script_exported_by_the_first_release_gives_its_scores():
    program = """
import numpy as np
from fda_core import Preprocessor, SketchedFDA, holdout, load_sample
data = load_sample('srbct')
kept = ~np.isin(data.y, ['neuroblastoma'])
X, y = data.X[kept], data.y[kept]
train, test = holdout(y, 0.3, random_state=2)
X = Preprocessor(scaling='pareto', top_k=500).fit(X[train], y[train]).transform(X)
model = SketchedFDA(delta=0.5, sketch_size=100, random_state=2).fit(X[train], y[train])
scores = model.transform(X)
"""
    exec(program, variables := {})
    assert_allclose(variables["scores"][0], [1.863464831, -3.443502371], rtol=1e-7)
