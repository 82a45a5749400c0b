"""Row normalization, which removes each sample's overall size. Gaps are skipped and stay gaps."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from ..diagnostics import Diagnostic
from ..errors import Refusal
from .dataset import Matrix
from .statistics import column_medians
from .wording import counted

_DENSE_CELLS = 100_000_000


def by_sum(X: Matrix) -> Matrix:
    """Each row over the sum of its absolute values."""
    if isinstance(X, np.ndarray):
        return _divided(X, np.nansum(np.abs(X), axis=1))
    return _divided(X, np.bincount(_rows_of(X), np.nan_to_num(np.abs(X.data)), X.shape[0]))


def quotient_reference(shares: Matrix) -> np.ndarray:
    """The median of each column's positive values, or zero if it has none."""
    if isinstance(shares, np.ndarray):
        return column_medians(np.where(shares > 0, shares, np.nan))
    is_positive = shares.data > 0
    return _medians_by(shares.indices[is_positive], shares.data[is_positive], shares.shape[1])


def by_quotient(shares: Matrix, reference: np.ndarray) -> Matrix:
    """Each row over the median of its ratios to the reference, where both are positive."""
    inverse = np.divide(1, reference, out=np.zeros_like(reference), where=reference > 0)
    if isinstance(shares, np.ndarray):
        ratios = shares * inverse
        return _divided(shares, column_medians(np.where(ratios > 0, ratios, np.nan).T))
    ratios = shares.data * inverse[shares.indices]
    return _divided(shares, _medians_by(_rows_of(shares)[ratios > 0], ratios[ratios > 0], shares.shape[0]))


def standard_normal_variate(X: Matrix) -> np.ndarray:
    """Each row minus its mean, over its standard deviation. A constant row becomes zero."""
    if not isinstance(X, np.ndarray):
        if X.shape[0] * X.shape[1] > _DENSE_CELLS:
            raise Refusal("SNV would fill in every zero of this large sparse table. Normalize by the sum.")
        X = X.toarray()
    counts = np.count_nonzero(~np.isnan(X), axis=1)
    mean = np.nansum(X, axis=1) / np.maximum(counts, 1)
    centred = X - mean[:, None]
    deviation = np.sqrt(np.nansum(centred**2, axis=1) / np.maximum(counts - 1, 1))
    rounding = X.shape[1] * np.finfo(float).eps * np.abs(mean)
    return _divided(centred, np.where(deviation > rounding, deviation, np.inf))


def normalization_notes(normalized: Matrix) -> list[Diagnostic]:
    """Which rows could not be normalized in full."""
    if isinstance(normalized, np.ndarray):
        gapped = np.count_nonzero(np.isnan(normalized).any(axis=1))
        filled = np.count_nonzero((np.abs(normalized) > 0).any(axis=1))
    else:
        rows, values = _rows_of(normalized), normalized.data
        gapped, filled = (
            np.intp(np.unique(rows[cells]).size) for cells in (np.isnan(values), np.abs(values) > 0)
        )
    notes = {
        "Gaps in {} were left out of the normalization, and filled after it.": gapped,
        "Normalization left {} at zero, for being all zero, empty or flat.": normalized.shape[0] - filled,
    }
    texts = [note.format(counted(count, "training row")) for note, count in notes.items() if count]
    return [Diagnostic(text, "normalization") for text in texts]


def _divided(X: Matrix, divisors: np.ndarray) -> Matrix:
    divisors = np.where(divisors > 0, divisors, 1)
    if isinstance(X, np.ndarray):
        return X / divisors[:, None]
    return sparse.csr_matrix((X.data / divisors[_rows_of(X)], X.indices.copy(), X.indptr.copy()), X.shape)


def _rows_of(X: sparse.csr_matrix) -> np.ndarray:
    return np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))


def _medians_by(keys: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return pd.Series(values).groupby(keys).median().reindex(range(count), fill_value=0.0).to_numpy()
