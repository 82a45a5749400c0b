"""Column statistics that work alike on dense and sparse data."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis, min_max_axis

from ..runtime.parallel import in_parallel, slices
from .dataset import Matrix

_CACHE_BLOCKS = 4
"""How many times smaller than usual a block is, if it is to be passed over several times."""


def column_range(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest value of each column, ignoring NaN."""
    if isinstance(X, np.ndarray):
        return np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
    return min_max_axis(X, axis=0, ignore_nan=True)


class Summary(NamedTuple):
    """Of the values that each column has. A column with none has the mean 0, and NaN for its range."""

    size: np.ndarray
    mean: np.ndarray
    squares: np.ndarray
    """The sum of the squared deviations from the mean."""
    low: np.ndarray
    high: np.ndarray

    @property
    def variance(self) -> np.ndarray:
        return _without_rounding(self.squares / np.maximum(self.size, 1), self.mean, self.size)

    @np.errstate(over="ignore", invalid="ignore")
    def merged(self, other: Summary) -> Summary:
        """With further rows, by the formula of Chan, Golub and LeVeque."""
        count, step = self.size + other.size, other.mean - self.mean
        share = other.size / np.maximum(count, 1)
        squares = self.squares + other.squares + step**2 * self.size * share
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Summary(count, self.mean + share * step, squares, low, high)


def column_summary(X: np.ndarray) -> Summary:
    """In double precision and one pass, by blocks that fit the cache, so that X is never copied whole."""
    n, p = X.shape
    if p > n:
        parts = in_parallel(lambda part: _block_summary(X[:, part]), slices(p, _CACHE_BLOCKS * n))
        return Summary(*map(np.concatenate, zip(*parts, strict=True)))
    parts = in_parallel(lambda part: _block_summary(X[part]), slices(n, _CACHE_BLOCKS * p, at_least=64))
    return reduce(Summary.merged, parts)


def _block_summary(X: np.ndarray) -> Summary:
    block = np.array(X, float, order="F" if X.shape[1] < 32 else "K")  # NumPy is slow along short rows.
    low, high, count = np.fmin.reduce(block), np.fmax.reduce(block), np.full(X.shape[1], len(X))
    with np.errstate(invalid="ignore", over="ignore"):
        sums, gaps = block.sum(axis=0), None
        if np.isnan(sums).any():
            block[gaps := np.isnan(block)] = 0
            sums, count = block.sum(axis=0), count - gaps.sum(axis=0)
        mean = sums / np.maximum(count, 1)
        block -= mean
        if gaps is not None:
            block[gaps] = 0
        return Summary(count, mean, np.einsum("ij,ij->j", block, block), low, high)


def column_moments(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Means and variances, ignoring NaN. A variance that is only rounding error becomes exactly zero."""
    if isinstance(X, np.ndarray):
        summary = column_summary(X)
        return summary.mean, summary.variance
    mean, variance = np.nan_to_num(mean_variance_axis(X.astype(float, copy=False), 0))
    return mean, _without_rounding(variance, mean, X.shape[0])


def _without_rounding(variance: np.ndarray, mean: np.ndarray, n: np.ndarray | int) -> np.ndarray:
    return np.where(np.sqrt(variance) > n * np.finfo(float).eps * np.abs(mean), variance, 0)


def column_medians(X: Matrix) -> np.ndarray:
    """Medians that ignore NaN, and are zero for a column with no values."""
    (n, p), medians = X.shape, np.zeros(X.shape[1])
    if not isinstance(X, np.ndarray):
        # Only a column that is at least half filled can have a median other than zero.
        filled = np.flatnonzero(2 * X.getnnz(axis=0) >= n)
        medians[filled] = column_medians(X[:, filled].toarray())
        return medians
    # Sorting contiguous blocks that fit the cache is many times faster than nanmedian. NaN sorts last.
    width = max(8, 2**17 // n)
    for start in range(0, p, width):
        block = np.array(X[:, start : start + width].T, order="C")
        block.sort()
        has_gaps = np.isnan(block[:, -1]).any()
        counts = np.count_nonzero(~np.isnan(block), axis=1) if has_gaps else np.full(len(block), n)
        middle = block[np.arange(len(block)), [(counts - 1) // 2, counts // 2]]
        medians[start : start + width] = middle.mean(axis=0)
    return np.nan_to_num(medians)


def means_by(X: Matrix, codes: np.ndarray) -> Matrix:
    """Row k is the mean of the rows whose code is k. Sparse stays sparse."""
    return sparse.csr_matrix((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes))))) @ X


def dense(X: Matrix) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else X.toarray()


def between_share(X: Matrix, y: np.ndarray) -> np.ndarray:
    """Each column's share of variance between the classes, which ranks columns as the F statistic does."""
    n = X.shape[0]
    _, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
    class_means = dense(means_by(X, codes))
    mean, variance = column_moments(X)
    between = sizes @ (class_means - mean) ** 2 / n
    return np.divide(between, variance, out=np.zeros_like(between), where=variance > 0)
