"""Work on the columns of a matrix, alike for dense and sparse ones, with no copy that can be spared."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..errors import Refusal
from ..runtime.parallel import run_all, slices
from .dataset import Matrix
from .statistics import dense


def columns_of(X: Matrix, columns: np.ndarray) -> Matrix:
    """X itself, if these ascending columns are all of them."""
    return X if len(columns) == X.shape[1] else X[:, columns]


def on_columns(
    X: Matrix, is_chosen: np.ndarray, function: Callable[[Matrix], Matrix], as_dense: bool = False
) -> Matrix:
    """X with some columns replaced by the function of them, which gets them `as_dense` if it must."""
    if not is_chosen.any():
        return X
    chosen, others = np.flatnonzero(is_chosen), np.flatnonzero(~is_chosen)
    part = function(dense(columns_of(X, chosen)) if as_dense else columns_of(X, chosen))
    if not len(others):
        return part
    if isinstance(X, np.ndarray):
        X = X.copy()
        X[:, chosen] = part
        return X
    joined = sparse.hstack([sparse.csr_matrix(part), X[:, others]], format="csr")
    return joined[:, np.argsort(np.concatenate([chosen, others]))].sorted_indices()


def by_column(X: Matrix, function: Callable, parameters: np.ndarray) -> Matrix:
    """Apply function(value, its column's parameter), which must leave zero as zero if X is sparse."""
    if isinstance(X, np.ndarray):
        return function(X, parameters.astype(X.dtype))
    values = function(X.data, parameters[X.indices])
    return sparse.csr_matrix((values, X.indices.copy(), X.indptr.copy()), shape=X.shape)


def standardized(X: Matrix, centre: np.ndarray, scale: np.ndarray, copy: bool) -> Matrix:
    """(X − centre) / scale, in the precision of X. Sparse data stays sparse if the centre is zero."""
    if sparse.issparse(X) and not centre.any():
        return by_column(X, np.divide, scale)
    rows = dense(X)
    result = np.empty_like(rows) if rows is X and (copy or not rows.flags.writeable) else rows
    centre, scale = centre.astype(rows.dtype), scale.astype(rows.dtype)

    def work(part: slice) -> None:
        np.divide(np.subtract(rows[part], centre, out=result[part]), scale, out=result[part])

    run_all(work, slices(*rows.shape))
    return result


def filled(X: Matrix, fill: np.ndarray) -> Matrix:
    return by_column(X, lambda x, value: np.where(np.isnan(x), value, x), fill)


def has_gaps(X: Matrix) -> bool:
    """Refuses infinity, which the same pass finds."""
    values = X if isinstance(X, np.ndarray) else X.data
    with np.errstate(invalid="ignore", over="ignore"):
        if np.isfinite(np.sum(values)):
            return False
    refuse_infinity(values)
    return True


def refuse_infinity(values: np.ndarray) -> None:
    if np.isinf(values).any():
        raise Refusal("X contains infinity. Replace it with a number, or with NaN to have it imputed.")
