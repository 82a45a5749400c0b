"""Rows of a data set as images."""

import numpy as np
from scipy import sparse

from ..numerics.rows import Matrix, dense


def as_images(rows: Matrix, shape: tuple[int, ...]) -> np.ndarray:
    """Bytes of shape (n, *shape), grey or colour, on one scale from their darkest value to their lightest."""
    pixels = np.asarray(dense(rows), float)
    known = pixels[~np.isnan(pixels)]
    low, span = (known.min(), np.ptp(known) or 1) if len(known) else (0, 1)
    return np.round(255 * np.nan_to_num((pixels - low) / span)).astype(np.uint8).reshape(-1, *shape)


def class_means(X: Matrix, codes: np.ndarray, count: int) -> np.ndarray:
    """Of the first `count` classes. A missing pixel is left out of its mean."""
    means = []
    for code in range(count):
        own = X[np.flatnonzero(codes == code)]
        known = own.shape[0] if sparse.issparse(own) else np.maximum(np.sum(~np.isnan(own), axis=0), 1)
        total = own.sum(axis=0) if sparse.issparse(own) else np.nansum(own, axis=0, dtype=float)
        means.append(np.ravel(total) / known)
    return np.array(means)


def ends(scores: np.ndarray, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Those of the rows with the lowest and with the highest scores, each from low to high."""
    order, count = rows[np.argsort(scores[rows])], max(min(count, len(rows) // 2), 1)
    return order[:count], order[-count:]
