"""Where Nyström's landmarks lie: at the means of small clusters of rows."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ..runtime.parallel import in_parallel, slices
from .rows import Matrix, dense

ROWS_PER_LANDMARK = 30
"""The most that help to place them, so that the cost does not grow with the data."""
_MOST_DENSIFIED = 2000
_STEPS = 2
"""Of k-means. More gain nothing, as the clusters only have to cover the rows."""


def placed(X: Matrix, count: int, rng: np.random.Generator, codes: np.ndarray | None = None) -> Matrix:
    """`count` landmarks for the rows X, or all of them if they are no more.

    With the class `codes`, each class has its share of the landmarks and its own clusters. That gains about
    as much as twice as many landmarks, but flatters the fit on these rows. Sparse rows of many columns are
    only drawn at random, since their means would be dense.
    """
    n = X.shape[0]
    if count >= n:
        return X
    if sparse.issparse(X) and X.shape[1] > _MOST_DENSIFIED:
        return X[rng.permutation(n)[:count]]
    if codes is None:
        return _k_means(X, X[rng.permutation(n)[:count]])
    classes = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    shares = _shares(np.array([len(rows) for rows in classes]), count)
    starts = [
        (rows, rng.permutation(rows)[:share]) for rows, share in zip(classes, shares, strict=True) if share
    ]
    return np.vstack(list(in_parallel(lambda pair: _k_means(X[pair[0]], X[pair[1]]), starts)))


def _shares(sizes: np.ndarray, count: int) -> np.ndarray:
    """In proportion to the sizes of the classes, after one for each if there are enough."""
    least = int(count >= len(sizes))
    spare = sizes - least
    edges = np.cumsum(spare) * (count - least * len(sizes)) // spare.sum()
    return least + np.diff(edges, prepend=0)


def _k_means(X: Matrix, starts: Matrix) -> np.ndarray:
    n, centres = X.shape[0], dense(starts)

    def nearest(part: slice) -> np.ndarray:
        closeness = X[part] @ centres.T
        closeness -= row_norms(centres, squared=True) / 2
        return closeness.argmax(axis=1)

    for _ in range(_STEPS):
        clusters = np.concatenate(list(in_parallel(nearest, slices(n, len(centres)))))
        entries = np.ones(n, X.dtype), clusters, np.arange(n + 1)
        sums = dense(sparse.csc_matrix(entries, shape=(len(centres), n)) @ X)
        sizes = np.bincount(clusters, minlength=len(centres))[:, None]
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1).astype(X.dtype), centres)
    return centres
