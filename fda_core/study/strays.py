"""Doubts about new samples. A model names a class for any row at all, often with certainty."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from ..data.statistics import column_range
from ..data.wording import named
from ..diagnostics import Diagnostic
from ..numerics.copies import RARE, find_copies
from ..numerics.rows import Matrix

_FAR_DEVIATIONS = 8
_RARE_COLUMNS = 0.01
"""Among thousands of features, a few are off scale in any sample."""


def far_rows(scores: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Those that are far from every class. On the axes, a class has a standard deviation of up to 1.

    With many features new rows spread more widely, but then the centroids are far out too.
    """
    reach = _FAR_DEVIATIONS + np.sqrt(scores.shape[1]) + np.linalg.norm(centroids, axis=1).max()
    return np.flatnonzero(cdist(scores, centroids).min(axis=1) > reach)


def far_warning(names: np.ndarray | list) -> list[Diagnostic]:
    text = (
        f"Do not trust the prediction for {named('sample', names)}: far from every class. Look for other "
        "units, a typing error, or a code such as -999."
    )
    return [Diagnostic(text, "far", "warning")] if len(names) else []


def empty_warning(X: Matrix, names: np.ndarray) -> list[Diagnostic]:
    if not isinstance(X, np.ndarray) or not (is_empty := np.isnan(X).all(axis=1)).any():
        return []
    text = f"Do not trust the prediction for {named('sample', names[is_empty])}: every feature is missing."
    return [Diagnostic(text, "empty", "warning")]


def scale_warning(names: list[str]) -> list[Diagnostic]:
    text = (
        f"The new values of {named('feature', names)} are far larger or smaller than any in the labelled "
        "rows. Check their units before you trust the predictions."
    )
    return [Diagnostic(text, "units", "warning")] if names else []


def seen_warning(X: Matrix, labelled: Matrix) -> list[Diagnostic]:
    """For a second cohort that has rows of the first."""
    stack = sparse.vstack if sparse.issparse(X) or sparse.issparse(labelled) else np.vstack
    copies = find_copies(stack([X, labelled]))
    n = X.shape[0]
    if copies is None or (count := np.isin(copies[:n], copies[n:]).sum()) <= RARE * n:
        return []
    text = (
        f"The model was fitted on {count:,} of these {n:,} labelled samples, so the accuracy is optimistic."
    )
    return [Diagnostic(text, "seen", "warning")]


def magnitudes(X: Matrix) -> np.ndarray:
    """The powers of two that enclose each column's absolute values, so that no row's own value is kept.

    The lower one is 0 if the column reaches zero.
    """
    least, greatest = _absolute_range(X)
    with np.errstate(divide="ignore"):
        return np.exp2([np.floor(np.log2(least)), np.ceil(np.log2(greatest))])


def off_scale_columns(X: Matrix, usual: np.ndarray) -> np.ndarray:
    """Those that lie wholly above or below the `usual` magnitudes, or have a value 100 times as large."""
    (least, greatest), (low, high) = _absolute_range(X), usual
    counts = X.shape[0] if sparse.issparse(X) else np.count_nonzero(~np.isnan(X), axis=0)
    factor = np.maximum(100 ** (1 / np.maximum(counts, 1)), 2)  # A few values may be so by chance.
    is_off = (least > factor * high) | (greatest > 100 * high) | (factor * greatest < low)
    is_off &= (high > 0) & (greatest > 0)
    return np.flatnonzero(is_off & (is_off.mean() >= _RARE_COLUMNS))


def _absolute_range(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.nan_to_num(np.array(column_range(X), float))
    return np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low)
