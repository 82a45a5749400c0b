"""Scatter and Gram matrices, summed block by block."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from ..runtime.parallel import T, in_parallel, run_all, slices
from ..runtime.progress import tracked
from .labels import Labels
from .rows import Matrix, Rows, dense, far_origin, require_finite, shifted

# Above this order, threads share one result instead of each making its own.
_PRIVATE_ORDER = 4000


@dataclass(frozen=True)
class Scatter:
    """All that FDA needs to know about a set of rows. Adding two gives that of their union."""

    counts: np.ndarray
    origin: np.ndarray
    means: np.ndarray
    """Class means minus the origin, so that a large offset costs no digits."""
    squares: np.ndarray
    """The within-class sums of squares and products: n S_w."""
    eps: float
    """The precision in which they were summed."""

    @classmethod
    def of(cls, rows: Rows, labels: Labels) -> Scatter:
        return _sparse_scatter(rows.X, labels) if rows.is_sparse else _dense_scatter(rows, labels)

    def __add__(self, other: Scatter) -> Scatter:
        counts = self.counts + other.counts
        step = other.means + (other.origin - self.origin) - self.means
        share = other.counts / _divisors(counts)
        gaps = step * np.sqrt(self.counts * share)[:, None]
        squares = gaps.T @ gaps
        squares += self.squares
        squares += other.squares
        means = self.means + step * share[:, None]
        return Scatter(counts, self.origin, means, squares, max(self.eps, other.eps))


def _divisors(counts: np.ndarray) -> np.ndarray:
    return np.where(counts > 0, counts, 1)


def _dense_scatter(rows: Rows, labels: Labels) -> Scatter:
    """One pass. Each row is taken relative to the first of its class, which stands in for the mean."""
    n, p = rows.shape
    pivots, parts = rows[labels.first_rows()], rows.slices(at_least=min(2 * p, 4096))
    sample = slice(None, None, n // 200 + 1)
    is_centred = len(parts) > 1 and _is_near_zero(rows[sample], pivots[labels.codes[sample]], axis=0)
    if is_centred:
        pivots = np.zeros_like(pivots)

    def deviations(part: slice) -> tuple[np.ndarray, np.ndarray]:
        block = rows[part]
        if not is_centred:
            nearby = pivots[labels.codes[part]]
            block = np.subtract(block, nearby, out=nearby)
        return labels.weighted(block, 0.5, part), labels.indicator(part, block.dtype) @ block

    squares, sums = _sum_of_squares(deviations, parts, p)
    sizes = _divisors(labels.counts)[:, None]
    squares -= (sums / np.sqrt(sizes)).T @ (sums / np.sqrt(sizes))
    origin = pivots[0].astype(float)
    means = np.where(labels.counts[:, None] > 0, pivots - origin + sums / sizes, 0)
    return Scatter(labels.counts, origin, means, squares, float(np.finfo(pivots.dtype).eps))


def _is_near_zero(sample: np.ndarray, pivots: np.ndarray, axis: int | None) -> bool:
    """Whether centring after the products, which saves a copy, would cost under two of sixteen digits."""
    with np.errstate(invalid="ignore", over="ignore"):
        size, spread = np.sum(sample**2, axis), np.sum((sample - pivots) ** 2, axis)
    return sample.dtype == np.float64 and bool(np.all(size <= 30 * spread))


def _sparse_scatter(X: sparse.csr_matrix, labels: Labels) -> Scatter:
    origin = far_origin(X)
    X = shifted(X, origin)
    sums = dense(labels.indicator() @ X)
    means = sums / _divisors(labels.counts)[:, None]
    raw = require_finite(dense(X.T @ (X if labels.weights is None else sparse.diags(labels.weights) @ X)))
    # Centring afterwards magnifies the rounding of a column by its mean square over its variance.
    spread = raw.diagonal() - sums.sum(axis=0) ** 2 / labels.counts.sum()
    magnified = np.max(raw.diagonal()[spread > 0] / spread[spread > 0], initial=1)
    return Scatter(labels.counts, origin, means, raw - means.T @ sums, magnified * np.finfo(float).eps)


def gram(X: Matrix) -> np.ndarray:
    """X Xᵀ about some point near the data. Centring it removes the choice of point."""
    n, p = X.shape
    if sparse.issparse(X):
        X = shifted(X, far_origin(X))
        return require_finite(dense(X @ X.T))
    parts, sample = slices(p, n, 2048), X[:: n // 8 + 1]
    if len(parts) > 1 and _is_near_zero(sample, np.roll(sample, 1, axis=0), axis=None):
        return _sum_of_squares(lambda part: (X[:, part].T, 0.0), parts, n)[0]
    return _sum_of_squares(lambda part: ((X[:, part] - X[0, part]).T, 0.0), parts, n)[0]


def squares_of(bands: list[np.ndarray], dtype: DTypeLike) -> np.ndarray:
    """AᵀA from bands of the rows of A, with the products in `dtype`."""
    return _sum_of_squares(lambda band: (band.astype(dtype, copy=False), 0.0), bands, bands[0].shape[1])[0]


def _sum_of_squares(
    make: Callable[[T], tuple[np.ndarray, np.ndarray | float]], parts: list[T], order: int
) -> tuple[np.ndarray, np.ndarray]:
    """Sum blockᵀ block over the parts, and with it whatever else `make` returns beside each block."""
    total, extras = np.zeros((order, order)), np.zeros(())

    def squared(part: T) -> tuple[np.ndarray, np.ndarray | float]:
        block, extra = make(part)
        return block.T @ block, extra

    with np.errstate(invalid="ignore", over="ignore"):
        if order <= _PRIVATE_ORDER:
            for square, extra in in_parallel(squared, parts):
                total += square
                extras = extras + extra
        else:
            for part in tracked(parts):
                block, extra = make(part)
                add_square(total, block)
                extras = extras + extra
    require_finite(total.diagonal())
    return total, extras


def add_square(total: np.ndarray, block: np.ndarray) -> None:
    """total += blockᵀ block, with the threads sharing the one result."""

    def add(panel: slice) -> None:
        total[panel, : panel.stop] += block[:, panel].T @ block[:, : panel.stop]
        total[: panel.start, panel] = total[panel, : panel.start].T

    run_all(add, slices(len(total), len(total), 512))
