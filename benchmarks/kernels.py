"""Kernel features at their defaults, against scikit-learn's Nyström pipeline and its SVM, in the same run."""

import tracemalloc
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from fda_core import RandomFeatureFDA
from fda_core.comparison.timing import once
from fda_core.comparison.verdict import duration

from . import inputs
from .measuring import Table, megabytes

_HEADER = [
    "Data",
    "Fit",
    "Features",
    "Accuracy",
    "Time to fit",
    "In units",
    "Time to predict",
    "Extra memory",
]


def kernels(fashion_folder: Path, others: Path | None = None, with_svm: bool = False) -> Table:
    """`others` is a folder with usps.npz and pendigits.npz. The SVM takes ten minutes on Fashion-MNIST."""
    yield _HEADER
    fashion = inputs.fashion(fashion_folder)
    yield from _race("Fashion-MNIST", fashion, [1000, 2000, 4000, 10_000], with_svm)
    yield from _race("Letter", inputs.published("letter"), [], True)
    for name in ("usps", "pendigits") if others else ():
        with np.load(Path(str(others), f"{name}.npz")) as file:
            X, y, is_test = file["X"].astype(float), file["y"], file["is_test"]
        yield from _race(name, (X[~is_test], y[~is_test], X[is_test], y[is_test]), [], True)


def _race(data: str, split: inputs.Split, sizes: list[int], with_svm: bool) -> Table:
    """The unit of time is the first peer's. Both peers get the γ that `SVC` takes by default."""
    X = split[0]
    sampler = Nystroem(gamma=1 / (X.shape[1] * X.var()), n_components=2000, random_state=0)
    models: dict[str, Any] = {
        "`Nystroem(2000)`, `RidgeClassifier`": make_pipeline(sampler, RidgeClassifier())
    }
    models |= {"`SVC(C=10)`": SVC(C=10)} if with_svm else {}
    models["Nyström, nothing set"] = RandomFeatureFDA(features="nystroem", random_state=0)
    models["Fourier, nothing set"] = RandomFeatureFDA(random_state=0)
    for size in sizes:
        models[f"Nyström, `n_features={size}`"] = RandomFeatureFDA("auto", size, "nystroem", random_state=0)
    unit = None
    for name, model in models.items():
        cells, seconds = _measured(model, split)
        unit = unit or seconds
        yield [
            f"{data}, {X.shape[0]:,} × {X.shape[1]:,}",
            name,
            *cells[:3],
            f"{seconds / unit:.2f}",
            *cells[3:],
        ]


def _measured(model: Any, split: inputs.Split) -> tuple[list[str], float]:
    X, y, X_test, y_test = split
    is_ours, peak = isinstance(model, RandomFeatureFDA), 0
    if is_ours:  # In a run of its own, as tracing slows it.
        tracemalloc.start()
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    seconds = once(partial(model.fit, X, y)).seconds
    scored = once(partial(model.score, X_test, y_test))
    size, memory = (f"{model.n_features_:,}", megabytes(peak)) if is_ours else ("", "")
    return [size, f"{scored.result:.2%}", duration(seconds), duration(scored.seconds), memory], seconds


def kernel_growth(fashion_folder: Path, copies: int = 10) -> Table:
    """Ten times the rows are made by shifting each image by up to a pixel, and adding a little noise."""
    yield [
        "Rows",
        "Features",
        "Accuracy",
        "Time to fit",
        "Time to predict",
        "Extra memory",
        "Against the first",
    ]
    X, y, X_test, y_test = inputs.fashion(fashion_folder)
    images, rng = X.astype(np.float32).reshape(-1, 28, 28), np.random.default_rng(0)
    many = np.empty((copies, *images.shape), np.float32)
    for i, part in enumerate(many):
        part[:] = np.roll(images, ((i + 1) % 3 - 1, (i // 3 + 1) % 3 - 1), axis=(1, 2))
        part += rng.standard_normal(images.shape, np.float32)
    first = None
    for count in 1, copies:
        split = many[:count].reshape(-1, 784), np.tile(y, count), X_test, y_test
        cells, seconds = _measured(RandomFeatureFDA(features="nystroem", random_state=0), split)
        first = first or seconds
        yield [f"{count * len(X):,}", *cells, f"{seconds / first:.1f}×"]
