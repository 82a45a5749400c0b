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


def placed(
    X: Matrix,
    count: int,
    rng: np.random.Generator,
    codes: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Matrix:
    """`count` landmarks for the rows X, or all of them if they are no more. Rows attract them by `weights`.

    With the class `codes`, each class has its own clusters. That gains about as much as twice as many
    landmarks, but flatters the fit on these rows. Sparse rows of many columns are only drawn at random, since
    their means would be dense.
    """
    n = X.shape[0]
    if count >= n:
        return X
    codes, weights = np.zeros(n, int) if codes is None else codes, np.ones(n) if weights is None else weights
    classes = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    # The rows that win a race of exponential times are a weighted draw. The first of each class is sure to.
    times = rng.exponential(size=n) / weights
    times[[rows[times[rows].argmin()] for rows in classes]] = 0
    starts = np.argsort(times, kind="stable")[:count]
    if sparse.issparse(X) and X.shape[1] > _MOST_DENSIFIED:
        return X[starts]

    def clustered(code: int) -> np.ndarray:
        rows = np.flatnonzero(codes == code)
        return _k_means(X[rows], weights[rows].astype(X.dtype), dense(X[starts[codes[starts] == code]]))

    return np.vstack(list(in_parallel(clustered, np.unique(codes[starts]).tolist())))


def _k_means(X: Matrix, weights: np.ndarray, centres: np.ndarray) -> np.ndarray:
    n = X.shape[0]

    def nearest(part: slice) -> np.ndarray:
        closeness = X[part] @ centres.T
        closeness -= row_norms(centres, squared=True) / 2
        return closeness.argmax(axis=1)

    for _ in range(_STEPS):
        clusters = np.concatenate(list(in_parallel(nearest, slices(n, len(centres)))))
        members = sparse.csc_matrix((weights, clusters, np.arange(n + 1)), shape=(len(centres), n))
        sizes = np.asarray(members.sum(axis=1))
        centres = np.divide(dense(members @ X), sizes, out=centres.copy(), where=sizes > 0)
    return centres
