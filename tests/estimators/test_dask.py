"""On a real cluster of two worker processes, and on Dask's local threads."""

import os
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from distributed.utils import get_mp_context
from numpy.testing import assert_allclose, assert_array_equal

from fda_core import (
    FDA,
    KernelFDA,
    Preprocessor,
    RandomFeatureFDA,
    Refusal,
    SketchedFDA,
    TwoStageFDA,
    evaluate,
)
from tests.cases import assert_same_model, blobs


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    method = "forkserver" if os.name == "posix" else "spawn"  # Then the libraries are imported only once.
    settings = {"multiprocessing-method": method, "profile.enabled": False}
    with dask.config.set({f"distributed.worker.{key}": value for key, value in settings.items()}):
        get_mp_context().set_forkserver_preload(["distributed", "dask.dataframe", "fda_core.estimators"])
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


@pytest.fixture(scope="module")
def table():
    X, y = blobs(900, 4, separation=3)
    return pd.DataFrame(X, columns=list("wxyz")).assign(key=np.random.default_rng(0).permutation(900), kind=y)


MOVES = {
    "merge": lambda table: dd.from_pandas(table.drop(columns="kind"), 5).merge(
        dd.from_pandas(table[["key", "kind"]], 4), on="key"
    ),
    "shuffle": lambda table: dd.from_pandas(table, 5).shuffle("key"),
    "set_index": lambda table: dd.from_pandas(table.assign(key=table["key"] // 9), 5).set_index("key"),
}


@pytest.mark.parametrize("move", MOVES)
def test_labels_stay_with_rows_that_have_moved(table, move):
    moved, columns = MOVES[move](table), list("wxyz")
    model, expected = FDA().fit(moved[columns], moved["kind"]), FDA().fit(table[columns], table["kind"])
    assert_same_model(model, expected, table[columns])
    assert model.score(moved[columns], moved["kind"]) == expected.score(table[columns], table["kind"])
    for X, y in [
        (moved[columns], table["kind"].to_numpy()),
        (moved[columns], dd.from_pandas(table["kind"], 5)),
        (moved[columns].to_dask_array(), moved["kind"].to_dask_array()),
    ]:
        with pytest.raises(Refusal, match=r"cannot be paired.*one Dask DataFrame"):
            FDA().fit(X, y)


def test_on_a_cluster_too(client, table):
    moved, columns = MOVES["merge"](table), list("wxyz")
    assert_same_model(
        FDA().fit(moved[columns], moved["kind"]), FDA().fit(table[columns], table["kind"]), table[columns]
    )
    with pytest.raises(Refusal, match="cannot be paired"):
        FDA().fit(moved[columns], table["kind"].to_numpy())


def test_labels_in_another_order_are_paired_by_index(table):
    X, mixed = table[list("wxyz")], table["kind"].sample(frac=1, random_state=0)
    for y in mixed, dd.from_pandas(mixed, 7):
        assert_same_model(FDA().fit(dd.from_pandas(X, 3), y), FDA().fit(X, table["kind"]), X)
