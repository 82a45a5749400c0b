"""On a real cluster of two worker processes, and on Dask's local threads."""

import os
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

from fda_core import (
    FDA,
    KernelFDA,
    Preprocessor,
    RandomFeatureFDA,
    Refusal,
    SketchedFDA,
    Study,
    TwoStageFDA,
    evaluate,
)
from fda_core.commands import cli
from tests.cases import assert_same_model, blobs


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as running:
        yield running


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


def sorted_by_class(n=6000, p=6):
    """Most chunks then lack classes."""
    X, y = blobs(n, p, 4, separation=0.5)
    order = np.argsort(y, kind="stable")
    return X[order] + 1e6, np.array(list("abcd"))[y[order]]


@pytest.mark.parametrize(
    "model",
    [
        FDA(),
        RandomFeatureFDA(n_features=61, random_state=1),
        RandomFeatureFDA(n_features=50, features="nystroem", random_state=1),
    ],
    ids=repr,
)
def test_the_model_equals_the_one_from_memory(client, model):
    X, y = sorted_by_class()
    rows = da.from_array(X, ((1000, 0, 2500, 1, 2499), 4))
    spread, whole = (type(model)(**model.get_params()) for _ in range(2))
    spread.fit(rows, da.from_array(y, 700)), whole.fit(X, y)
    assert spread.delta_ == pytest.approx(whole.delta_, rel=1e-6)
    assert_same_model(spread, whole, X, 1e-5)
    lazy = spread.predict_proba(rows)
    assert isinstance(lazy, da.Array)
    assert_allclose(lazy.compute(), whole.predict_proba(X), atol=1e-5)
    assert_array_equal(spread.predict(rows).compute(), spread.predict(X))
    assert_allclose(spread.transform(rows).compute(), spread.transform(X), atol=1e-8)


def test_data_frames_are_matched_by_name_and_labels_may_be_in_memory():
    X, y = sorted_by_class(500)
    table = pd.DataFrame(X, columns=list("uvwxyz")).assign(kind=y)
    frame, expected = dd.from_pandas(table, 5), FDA().fit(X, y)
    for labels in frame["kind"], y:
        model = FDA().fit(frame.drop(columns="kind"), labels)
        assert_array_equal(model.predict(frame.drop(columns="kind")).compute(), expected.predict(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("zyxwvu")])
    with pytest.raises(Refusal, match="500 rows, but y has 499"):
        FDA().fit(frame.drop(columns="kind"), y[1:])


def test_labels_stay_with_their_rows_though_dask_would_merge_their_parquet_files(tmp_path):
    X, y = sorted_by_class(600, 20)
    dd.from_pandas(pd.DataFrame(X).add_prefix("x").assign(kind=y), 9).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    model = FDA().fit(table.drop(columns="kind"), table["kind"])
    assert_array_equal(model.predict(table.drop(columns="kind")).compute(), FDA().fit(X, y).predict(X))


def test_a_worker_that_is_lost_in_mid_fit_changes_nothing(client, tmp_path):
    X, y = sorted_by_class()
    mark = str(tmp_path / "died")

    def die_once(block, block_id=None):
        if block_id[0] == 7 and not Path(mark).exists():
            Path(mark).touch()
            os._exit(1)
        return block

    model = FDA().fit(da.from_array(X, (500, 6)).map_blocks(die_once, meta=X[:0]), da.from_array(y, 500))
    assert Path(mark).exists()
    assert_same_model(model, FDA().fit(X, y), X, 1e-6)


@pytest.mark.parametrize(
    "work",
    [
        SketchedFDA().fit,
        KernelFDA().fit,
        TwoStageFDA().fit,
        FDA(classifier="neighbors").fit,
        RandomFeatureFDA(reduction="qr").fit,
        Preprocessor().fit,
        lambda X, y: evaluate(FDA(), X, y),
    ],
)
def test_what_cannot_be_distributed_computes_nothing(work):
    X = da.ones((100, 3), chunks=10).map_blocks(lambda block: 1 / 0, meta=np.ones((0, 3)))
    with pytest.raises(Refusal, match="FDA and RandomFeatureFDA can"):
        work(X, np.arange(100) % 2)


def test_a_gap_is_named():
    X, y = sorted_by_class(200)
    X[150, 2] = np.nan
    for model in FDA(), RandomFeatureFDA(n_features=10):
        with pytest.raises(Refusal, match="NaN"):
            model.fit(da.from_array(X, 50), y)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_the_commands_take_a_folder(cluster, tmp_path, kind):
    X, y = sorted_by_class(3000)
    y = np.where(y == "a", "NA", y)
    table = pd.DataFrame(X, columns=list("uvwxyz")).assign(id=np.arange(3000) + 7, kind=y)
    (tmp_path / "parts").mkdir()
    for i in range(3):
        part = table.iloc[1000 * i : 1000 * (i + 1), :: -1 if i else 1]  # The columns come in two orders.
        getattr(part, f"to_{kind}")(tmp_path / "parts" / f"{i}.{kind}", index=False)
    saved, out, expected = tmp_path / "m.fisher", tmp_path / "out.csv", FDA().fit(X, y)
    where = ["--scheduler", cluster.scheduler_address] if kind == "parquet" else []

    def run(*arguments):
        result = CliRunner().invoke(cli, [*map(str, arguments), *where], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    accuracy = run("fit", tmp_path / "parts", "--label", "kind", "--out", saved).split("accuracy: ")[1]
    assert float(accuracy.split("%")[0]) == pytest.approx(100 * expected.score(X, y), abs=4)
    assert_allclose(Study.load(saved).predict(table).iloc[:, -4:], expected.predict_proba(X), atol=1e-6)
    assert f"Accuracy: {expected.score(X, y):.1%}" in run(
        "predict", saved, tmp_path / "parts" / "*", "--out", out
    )
    written = pd.read_csv(out, keep_default_na=False)
    assert_array_equal(written["sample"], table["id"])
    assert_array_equal(written["predicted"], expected.predict(X))


def test_groups_stay_whole_across_files_and_bad_files_are_named(tmp_path):
    rng = np.random.default_rng(0)
    subjects = pd.DataFrame(rng.normal(size=(100, 60))).add_prefix("x").assign(subject=range(100))
    for i in range(4):
        subjects.assign(label=np.arange(100) % 2).to_csv(tmp_path / f"{i}.csv", index=False)
    output = CliRunner().invoke(cli, ["fit", str(tmp_path)]).output
    assert "held out together" in output
    assert float(output.split("accuracy: ")[1].split("%")[0]) < 70
    subjects.assign(label=0, x3="oops").to_csv(tmp_path / "4.csv", index=False)
    result = CliRunner().invoke(cli, ["fit", str(tmp_path)], catch_exceptions=False)
    assert result.exit_code == 1 and "oops" in result.output
