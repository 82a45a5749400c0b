import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from fda_core import Study, load_sample, read_dataset
from fda_core.commands import cli


def cohort(n, seed, p=4):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    X = 10 * np.exp(0.3 * rng.normal(size=(n, p)) + 0.3 * y[:, None])
    return pd.DataFrame(X).add_prefix("x").assign(id=[f"s{seed}n{i}" for i in range(n)], label=y)


def doubts(study, new):
    return {note.kind: str(note) for note in study.classify(new).notes if hasattr(note, "kind")}


@pytest.fixture(scope="module")
def study():
    return Study(read_dataset(cohort(100, 0)))


@pytest.mark.parametrize(("n", "p"), [(100, 4), (20, 500)])
@pytest.mark.parametrize("method", ["exact", "kernel"])
def test_samples_like_the_labelled_ones_raise_no_doubt(n, p, method):
    study, new = Study(read_dataset(cohort(n, 0, p)), method), cohort(300, 1, p)
    for part in new, new[new["label"] == 1], new[:1], new[1:3]:
        assert doubts(study, part) == {}


@pytest.mark.filterwarnings("ignore:.*the file still holds")
@pytest.mark.parametrize("method", ["exact", "kernel"])
def test_a_saved_model_names_a_column_in_other_units(study, method):
    study.replace(method=method).save(file := io.BytesIO(), data=False)
    model, new = Study.load(file), cohort(10, 1)
    for factor in 1000, 0.001:
        assert "feature 'x2' " in doubts(model, new.assign(x2=factor * new["x2"]))["units"]


def test_units_do_not_matter_to_normalized_rows(study):
    new = cohort(10, 1)
    new.iloc[:, :4] *= 1000
    assert doubts(study.replace(preprocessing={"normalize": "sum"}), new) == {}


def test_a_code_for_missing_and_an_empty_row_are_named(study):
    new = cohort(10, 1)
    new.loc[3, "x1"], new.iloc[5, :4] = -999, np.nan
    found = doubts(study, new)
    assert "sample 's1n3':" in found["far"] and "sample 's1n5':" in found["empty"]
    with pytest.warns(UserWarning, match="Do not trust"):
        study.predict(new)


def test_a_second_cohort_that_holds_training_rows_is_called_optimistic(study):
    assert "30 of these 50" in doubts(study, pd.concat([cohort(100, 0)[:30], cohort(20, 1)]))["seen"]


def test_sparse_rows_are_checked_too():
    data = load_sample("sparse", n_samples=60, n_features=200)
    assert doubts(Study(data), data.X) == {} and "units" in doubts(Study(data), data.X * 1e4)


@pytest.mark.parametrize("source", ["parts/1.csv", "parts"])
def test_the_command_warns_of_a_far_sample_in_any_part(study, source, tmp_path):
    study.save(tmp_path / "a.fisher")
    (tmp_path / "parts").mkdir()
    for seed, part in enumerate([cohort(5, 1), cohort(5, 2).assign(x0=[10, 10, -999, 10, 10])]):
        part.to_csv(tmp_path / f"parts/{seed}.csv", index=False)
    result = CliRunner().invoke(cli, ["predict", str(tmp_path / "a.fisher"), str(tmp_path / source)])
    assert "Warning: Do not trust the prediction for sample 's2n2'" in result.stderr
