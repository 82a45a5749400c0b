"""Finding rows that are copies of each other, and telling them from the ties that coarse data has anyway."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..runtime.parallel import slices

RARE = 0.02
"""A share of surplus rows that can move an accuracy by two points at the most, as Iris's one pair does."""
FEW = 0.1
"""A share of surplus rows that matters to a split, but seldom to the choice of δ."""
_FIRST_COLUMNS = 32
_COARSE_COLUMNS = 200


def find_copies(X: Any) -> np.ndarray | None:
    """A number for each row, which its copies share. None if there are no copies.

    Rows can also be equal because the columns have few values. New rows will then tie with the training
    rows just as often, so keeping them apart would understate the accuracy, and they do not count.
    """
    codes = pd.factorize(_row_hashes(X))[0]
    sizes = np.bincount(codes)
    if len(sizes) == len(codes):
        return None
    is_written_over = len(sizes) >= 10 and np.gcd.reduce(sizes) > 1
    if not is_written_over and _ties_by_chance(X, (len(codes) - len(sizes)) / 2):
        return None
    # One very common row, such as an empty document, is a value and not a sample that was repeated.
    is_common = (sizes > max(10 * np.median(sizes), len(codes) / 20))[codes]
    codes = pd.factorize(np.where(is_common, -1 - np.arange(len(codes)), codes))[0]
    return codes if surplus(codes) else None


def surplus(groups: np.ndarray | None) -> float:
    """The share of rows that are not the first of their group."""
    return 0.0 if groups is None else 1 - len(pd.unique(groups)) / len(groups)


def are_equal(X: Any, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each of these rows of a matrix equals the one that it is paired with."""
    if sparse.issparse(X):
        return (X[rows] != X[others]).getnnz(axis=1) == 0
    is_equal = np.all(X[rows, :_FIRST_COLUMNS] == X[others, :_FIRST_COLUMNS], axis=1)
    tied = np.flatnonzero(is_equal)
    for part in slices(len(tied), X.shape[1]):
        is_equal[tied[part]] = np.all(X[rows[tied[part]]] == X[others[tied[part]]], axis=1)
    return is_equal


def _row_hashes(X: Any) -> np.ndarray:
    if sparse.issparse(X):
        X = sparse.csr_matrix(X)
        terms = _value_hashes(X.data) * _weights(X.shape[1])[X.indices]
        return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])[X.indptr])
    X = _as_table(X)
    if X.dtype.kind not in "biuf":
        return pd.util.hash_pandas_object(pd.DataFrame(X).astype(str), index=False).to_numpy()
    # A few columns tell nearly all rows apart, so only the rest are read in full.
    weights, step = _weights(X.shape[1]), max(X.shape[1] // _FIRST_COLUMNS, 1)
    hashes = np.empty(len(X), np.uint64)
    for part in slices(len(X), 8 * _FIRST_COLUMNS):
        hashes[part] = _value_hashes(X[part, ::step]) @ weights[::step]
    if step > 1:
        tied = np.flatnonzero(pd.Series(hashes).duplicated(keep=False))
        for part in slices(len(tied), 4 * X.shape[1]):
            hashes[tied[part]] = _value_hashes(X[tied[part]]) @ weights
    return hashes


def _as_table(X: Any) -> np.ndarray:
    return np.asarray(X).reshape(len(X), -1)


def _weights(count: int) -> np.ndarray:
    return np.random.PCG64(0).random_raw(count) | np.uint64(1)


def _value_hashes(values: np.ndarray) -> np.ndarray:
    """Alike for 0.0 and -0.0, which give 0, and for every NaN."""
    plain = np.add(values, 0.0, dtype=float)
    plain[np.isnan(plain)] = np.nan
    return pd.util.hash_array(plain.ravel()).reshape(plain.shape)


def _ties_by_chance(X: Any, wanted: float) -> bool:
    """Whether `wanted` rows still repeat an earlier one when each column is shuffled on its own."""
    if sparse.issparse(X) and X.shape[1] > _COARSE_COLUMNS:
        return False
    table: Any = sparse.csc_matrix(X) if sparse.issparse(X) else _as_table(X)
    rng, codes = np.random.default_rng(0), np.zeros(table.shape[0], np.int64)
    for j in range(table.shape[1]):
        column = table[:, [j]].toarray().ravel() if sparse.issparse(table) else table[:, j]
        values = rng.permutation(pd.factorize(column, use_na_sentinel=False)[0])
        codes, patterns = pd.factorize(codes * len(codes) + values)
        if len(codes) - len(patterns) < wanted:
            return False
    return True
