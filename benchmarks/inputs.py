"""The data that is timed, each as (X, y, X_test, y_test) in float64."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer

from fda_core import load_sample
from fda_core.data.generators import documents
from fda_core.numerics.rows import Matrix

Split: TypeAlias = tuple[Matrix, np.ndarray, Matrix, np.ndarray]
R8_TRAIN, R8_TEST, R8_WORDS = 5485, 2189, 23_585


def fashion(folder: Path) -> Split:
    def read(name: str, header_bytes: int) -> np.ndarray:
        return np.frombuffer(
            gzip.decompress((folder / f"{name}-ubyte.gz").read_bytes()), np.uint8, offset=header_bytes
        )

    X, X_test = (read(f"{part}-images-idx3", 16).reshape(-1, 784).astype(float) for part in ("train", "t10k"))
    return X, read("train-labels-idx1", 8), X_test, read("t10k-labels-idx1", 8)


def generated(generator: Callable, n: int, p: int, n_test: int = 1000) -> Split:
    X, y = generator(n + n_test, p, np.random.default_rng(0))
    return X[:n], y[:n], X[n:], y[n:]


def published(name: str) -> Split:
    data = load_sample(name)
    is_test = np.asarray(data.is_test)
    return data.X[~is_test], data.y[~is_test], data.X[is_test], data.y[is_test]


def text(r8: Path | None) -> Split:
    if r8 is None:
        return generated(documents, R8_TRAIN, R8_WORDS, R8_TEST)
    counts, y = load_svmlight_file(str(r8))
    X = TfidfTransformer().fit(counts[:R8_TRAIN]).transform(counts)
    return X[:R8_TRAIN], y[:R8_TRAIN], X[R8_TRAIN:], y[R8_TRAIN:]
