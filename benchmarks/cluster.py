"""4.8 GB of rows in Parquet files, on Dask workers that could each hold a quarter of them."""

from pathlib import Path
from tempfile import TemporaryDirectory

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from fda_core import FDA
from fda_core.comparison.timing import once
from fda_core.comparison.verdict import duration
from fda_core.data.generators import tall

from .measuring import Table

_FILES, _ROWS, _FEATURES = 120, 50_000, 100


def cluster() -> Table:
    yield ["Workers", "Fit", "Predict", "Accuracy"]
    with TemporaryDirectory() as folder:
        _write(Path(folder))
        for workers in 1, 2:
            yield _row(folder, workers)


def _write(folder: Path) -> None:
    """Every file has rows of its own, drawn from one population."""
    population, codes = tall(20 * _ROWS, _FEATURES, rng := np.random.default_rng(0))
    for number in range(_FILES):
        rows = rng.integers(len(codes), size=_ROWS)
        X = population[rows] + 0.1 * rng.standard_normal((_ROWS, _FEATURES), np.float32)
        table = pd.DataFrame(X).add_prefix("x").assign(label=codes[rows])
        table.to_parquet(folder / f"{number:03}.parquet", compression=None, use_dictionary=False)


def _row(folder: str, workers: int) -> list[str]:
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, memory_limit=1.2e9, **local) as running,
        Client(running),
    ):
        table = dd.read_parquet(folder)
        X, y = table.drop(columns="label"), table["label"]
        FDA().fit(X.partitions[:4], y.partitions[:4])  # The workers import their libraries.
        model, fitting = once(lambda: FDA().fit(X, y))
        predicted, predicting = once(lambda: dask.compute(model.predict(X))[0])
        accuracy = np.mean(predicted == y.compute().to_numpy())
    return [str(workers), duration(fitting), duration(predicting), f"{accuracy:.1%}"]
