import io
import tracemalloc
from dataclasses import replace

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


def warned(study, new):
    return {note.kind: str(note) for note in study.classify(new).notes if note.is_grave}


def reopened(study, data):
    study.save(file := io.BytesIO(), data=data)
    return Study.load(file)


@pytest.fixture(scope="module")
def study():
    return Study(read_dataset(cohort(100, 0)))


@pytest.mark.parametrize(("n", "p"), [(100, 4), (20, 200)])
@pytest.mark.parametrize("method", ["exact", "kernel"])
def test_samples_like_the_labelled_ones_raise_no_warning(n, p, method):
    study, new = Study(read_dataset(cohort(n, 0, p)), method), cohort(200, 1, p)
    for part in new, new[new["label"] == 1], new[:1], new[1:3]:
        assert warned(study, part) == {}


@pytest.mark.parametrize("method", ["exact", "kernel"])
def test_a_saved_model_names_a_column_in_other_units(study, method):
    model, new = reopened(study.replace(method=method), "needed"), cohort(10, 1)
    for factor in 1000, 10, 0.001:
        result = model.classify(new.assign(x2=factor * new["x2"]))
        assert result.summary.is_grave and "feature 'x2' " in result.summary
        assert result.table["doubt"].str.contains("other units").sum() >= 9


def test_units_do_not_matter_to_normalized_rows(study):
    new = cohort(10, 1)
    new.iloc[:, :4] *= 1000
    assert warned(study.replace(preprocessing={"normalize": "sum"}), new) == {}


def test_a_wild_value_is_named_and_counts_as_a_gap(study):
    new = cohort(10, 1)
    new.loc[3, "x1"] = 1e5
    with pytest.warns(UserWarning, match="Do not trust the prediction for sample 's1n3':"):
        table = study.predict(new)
    assert table.loc[3, "typicality"] == 0 and table.loc[3, "doubt"].startswith("atypical, wild value")
    assert not table["doubt"].str.contains("other units").any()
    new.loc[3, "x1"] = np.nan
    np.testing.assert_allclose(table["P(1)"], study.predict(new)["P(1)"])


@pytest.mark.parametrize("scaling", ["standard", None])
def test_a_wild_cell_moves_neither_automatic_delta_nor_the_predictions(scaling):
    data = load_sample("srbct")
    clean, X = Study(data, preprocessing={"scaling": scaling}), data.X.copy()
    X[clean.split.train[0], 5] = X[clean.split.test[0], 6] = 9999
    wild = Study(replace(data, X=X), preprocessing={"scaling": scaling})
    assert wild.model.delta_ == pytest.approx(clean.model.delta_, rel=0.02)
    np.testing.assert_array_equal(wild.predicted, clean.predicted)


def test_gaps_are_counted_by_column_and_an_unseen_category_is_one():
    labelled = cohort(100, 0).assign(soil=np.random.default_rng(0).choice(list("abcdefg"), 100))
    study, new = Study(read_dataset(labelled, label="label")), cohort(4, 1).assign(soil=["a", "z", None, "b"])
    new.loc[3, ["x0", "x1"]] = np.nan
    table = study.predict(new)
    assert table["doubt"].str.contains("unseen category").tolist() == [False, True, False, False]
    assert table["doubt"].str.contains("many gaps").tolist() == [False, False, False, True]
    np.testing.assert_allclose(table["P(1)"], study.predict(new.assign(soil=["a", None, None, "b"]))["P(1)"])


def test_a_data_set_with_other_levels_is_classified_as_its_table_is():
    rng = np.random.default_rng(0)
    study = Study(read_dataset(cohort(100, 0).assign(soil=rng.choice(list("abc"), 100)), label="label"))
    new = cohort(60, 1).assign(soil=rng.choice(list("bcz"), 60))
    pd.testing.assert_frame_equal(
        study.predict(read_dataset(new, label="label")), study.predict(new), check_dtype=False
    )


def test_a_close_call_is_one_near_even_odds_and_the_summary_counts_them(study):
    result = study.classify(cohort(200, 1))
    is_close = result.table["doubt"].str.contains("close call")
    assert is_close.tolist() == (result.table["posterior"] < 2 / 3).tolist()
    assert result.summary.startswith(
        f"200 samples classified, {(result.table['doubt'] != '').sum()} in doubt"
    )
    assert f"close call: {is_close.sum()}" in result.summary and not result.summary.is_grave


def test_a_threshold_moves_predictions_and_close_calls(study):
    table = study.replace(threshold={"1": 0.2}).predict(cohort(200, 1))
    assert (table["predicted"] == "1").tolist() == (table["P(1)"] >= 0.2).tolist()
    assert table["doubt"].str.contains("close call").tolist() == table["P(1)"].between(1 / 9, 1 / 3).tolist()
    np.testing.assert_allclose(
        table["posterior"], table["P(1)"].where(table["predicted"] == "1", table["P(0)"])
    )


def test_a_second_cohort_that_holds_training_rows_is_called_optimistic(study):
    assert "30 of these 50" in study.classify(pd.concat([cohort(100, 0)[:30], cohort(20, 1)])).summary


def test_a_label_column_of_distinct_values_takes_memory_in_proportion(study):
    new = cohort(3000, 1).assign(label=["0", "1", *(f"c{i}" for i in range(2998))])
    unknowns = study.predictor.read(new)
    tracemalloc.start()
    table = study.predict(unknowns)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 3000 and len(table.attrs["confusion"]) == 23
    assert table.attrs["accuracy"] == (table["class"] == table["predicted"]).mean()


def test_sparse_rows_are_checked_too():
    data = load_sample("sparse", n_samples=60, n_features=200)
    study = Study(data)
    assert warned(study, data.X) == {} and "units" in warned(study, data.X * 1e4)


@pytest.mark.parametrize("source", ["parts/1.csv", "parts"])
def test_the_command_tells_of_a_far_sample_in_any_part(study, source, tmp_path):
    study.save(tmp_path / "a.fisher")
    (tmp_path / "parts").mkdir()
    for seed, part in enumerate([cohort(5, 1), cohort(5, 2).assign(x0=[10, 10, -999, 10, 10])]):
        part.to_csv(tmp_path / f"parts/{seed}.csv", index=False)
    result = CliRunner().invoke(cli, ["predict", str(tmp_path / "a.fisher"), str(tmp_path / source)])
    assert "wild value: 1" in result.stderr
