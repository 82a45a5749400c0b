"""Forward selection of the columns that separate the classes, by growing one QR factorization."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ..runtime.progress import tracked
from .rows import Matrix

RIDGE = 0.1
"""As a share of each column's variance within the classes."""


def forward_selection(
    X: Matrix, codes: np.ndarray, count: int, mean: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    """The first `count` columns to enter, each for the largest gain in Pillai's trace.

    Let Z be the standardized columns, with a diagonal ridge stacked below so that chance dependencies in
    wide data count for little, and Y the orthonormal class indicator. The trace is ‖QᵀY‖², where Q spans
    the chosen columns. A step adds a column to Q and takes it out of every candidate, in one pass over X.
    """
    n, p = X.shape
    scale = np.divide(1, np.sqrt(n * variance), out=np.zeros(p), where=variance > 0)
    sizes = np.bincount(codes)
    indicator = sparse.csr_matrix((sizes[codes] ** -0.5, (codes, np.arange(n))))
    sums = indicator @ X if isinstance(X, np.ndarray) else (indicator @ X).toarray()
    # What is left of each candidate: its products with Y, and its squared length.
    products = (sums - np.outer(np.sqrt(sizes), mean)) * scale
    # A copy of a chosen column gains by halving its ridge. On the total variance, that would outbid news.
    ridges = RIDGE * np.maximum(1 - np.sum(products**2, axis=0), 1e-6)
    lengths = 1 + ridges

    basis, chosen = np.zeros((count, n + count)), np.zeros(count, int)
    for step in tracked(range(count)):
        gains = np.einsum("kj,kj->j", products, products) / lengths
        gains[variance == 0] = -1
        gains[chosen[:step]] = -2
        chosen[step] = best = np.argmax(gains >= gains.max() - 1e-12)  # Rounding must not settle a tie.

        column = X[:, best] if isinstance(X, np.ndarray) else X[:, [best]].toarray().ravel()
        q = basis[step]
        q[:n], q[n + step] = (column - mean[best]) * scale[best], np.sqrt(ridges[best])
        q -= (basis[:step] @ q) @ basis[:step]
        q /= np.linalg.norm(q)
        overlaps = (X.T @ q[:n] - mean * q[:n].sum()) * scale
        products -= np.outer(indicator @ q[:n], overlaps)
        lengths = np.maximum(lengths - overlaps**2, ridges)
    return chosen
