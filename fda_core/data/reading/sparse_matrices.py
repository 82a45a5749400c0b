"""Sparse matrices from a file. SciPy's compiled loops trust the indices, and its own check has holes."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from .. import limits
from ..limits import DataError


def compressed(layout: str, values: Any, indices: Any, starts: Any, shape: Any) -> Any:
    """A "csr" or "csc" matrix from its three arrays, once all of them are known to be sound."""
    values, indices, starts = map(np.asarray, (values, indices, starts))
    n, p = check_extent(shape, values.size)
    n_lines, length = (n, p) if layout == "csr" else (p, n)
    is_sound = (
        starts.shape == (n_lines + 1,)
        and _are_within(starts, values.size + 1)
        and starts[0] == 0
        and (starts[:-1] <= starts[1:]).all()
        and values.ndim == indices.ndim == 1
        and starts[-1] <= indices.size
        and _are_within(indices[: starts[-1]], length)  # MATLAB keeps spare room after them.
    )
    if not is_sound:
        raise _damaged()
    parts = _real(values[: starts[-1]]), indices[: starts[-1]].astype(np.int64), starts.astype(np.int64)
    return (sparse.csr_matrix if layout == "csr" else sparse.csc_matrix)(parts, (n, p))


def triplets(values: Any, rows: Any, columns: Any, shape: Any) -> Any:
    """A matrix from each value's row and column, counted from 0. Values in one place add up."""
    values, rows, columns = map(np.asarray, (values, rows, columns))
    n, p = check_extent(shape, values.size)
    is_sound = values.shape == rows.shape == columns.shape == (values.size,)
    if not (is_sound and _are_within(rows, n) and _are_within(columns, p)):
        raise _damaged()
    return sparse.csr_matrix((_real(values), (rows, columns)), (n, p))


def check_extent(shape: Any, stored: int) -> tuple[int, int]:
    """A few bytes can declare any number of empty rows, and each of them would take memory."""
    n, p = map(int, shape)
    if min(n, p) < 0:
        raise _damaged()
    limits.check_shape(max(n, p), min(n, p), stored=stored)
    if max(n, p) > limits.MAX_PADDING + stored:
        raise DataError(
            f"The matrix is {n:,} × {p:,} but holds only {stored:,} values, over the limit of "
            f"{limits.MAX_PADDING:,} empty rows or columns. Save it without them."
        )
    return n, p


def _are_within(indices: np.ndarray, stop: int) -> bool:
    return not indices.size or (indices.dtype.kind in "iu" and indices.min() >= 0 and indices.max() < stop)


def _real(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "biuf":
        raise DataError("The matrix of features does not hold real numbers. Save one that does.")
    return values.astype(float, copy=False)


def _damaged() -> DataError:
    return DataError(
        "The indices of the sparse matrix do not fit its shape, so it is damaged. Save it again."
    )
