"""Things about a data set that its owner should know before trusting a fit."""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln

from ..diagnostics import Diagnostic
from .dataset import Dataset, Matrix
from .statistics import column_range
from .wording import listed, named

TINY_CLASS = 5
_RANK_OPERATIONS, _RANK_ORDER = 2e9, 1000
_BLOCK_CELLS, _SORTED_CELLS = 50_000, 10_000_000
_WILD = 1000
_LOG_FALSE_ALARMS = np.log(0.05)


def health_report(dataset: Dataset) -> list[Diagnostic]:
    """Look for leaks, wild values, useless columns and tiny classes.

    Parameters
    ----------
    dataset : Dataset

    Returns
    -------
    list of Diagnostic
        At most one of each `kind`, the gravest first, each with a `text` and the `names` concerned.
    """
    X, names = dataset.X, np.array(dataset.feature_names, object)
    classes, codes, sizes = np.unique(dataset.y, return_inverse=True, return_counts=True)
    low, high = column_range(X)
    varying = np.flatnonzero(high > low)
    findings = []

    if leaks := names[_leaks(X, codes, sizes, varying)].tolist():
        text = (
            f"The label can be read from {named('column', leaks)} alone, which may be a leak. "
            "Leave out anything that was derived from the label."
        )
        findings.append(Diagnostic(text, "leak", "warning", leaks))
    if len(wild := _wild(X, low, high)):
        value = max(low[wild[0]], high[wild[0]], key=abs)
        text = (
            f"Values over {_WILD:,} times as far out as the usual ones, such as {value:,.10g}, in "
            f"{named('column', names[wild].tolist())}. They can ruin a fit. If they stand for missing "
            "values, empty those cells; if they are real, take logarithms."
        )
        findings.append(Diagnostic(text, "wild", "warning", names[wild].tolist()))
    if constant := names[~(high > low)].tolist():
        text = f"Constant, and so of no use: {named('column', constant)}."
        findings.append(Diagnostic(text, "constant", names=constant))

    _, first, family = np.unique(_fingerprints(X)[varying], return_index=True, return_inverse=True)
    originals = varying[first[family]]
    if copies := names[varying[originals != varying]].tolist():
        sources = names[originals[originals != varying]]
        text = f"Repeated: {named('column', copies)}, the same as {listed(sources)}."
        findings.append(Diagnostic(text, "repeated", names=copies))
    rank = _rank(X, varying, np.maximum(high, -low)[varying])
    if rank is not None and rank < min(len(varying), X.shape[0] - 1):
        cause = "columns are" if len(varying) < X.shape[0] else "samples or columns are"
        text = f"The {X.shape[1]:,} features have rank {rank:,}: some {cause} combinations of others."
        findings.append(Diagnostic(text, "rank", names=[]))

    if tiny := [str(name) for name in classes[sizes < TINY_CLASS]]:
        text = f"Fewer than {TINY_CLASS} samples, too few to validate well, in {named('class', tiny)}."
        findings.append(Diagnostic(text, "tiny-class", names=tiny))
    return findings


def _wild(X: Matrix, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Dense columns whose range dwarfs that of their middle 80%, as a code such as 9999999 makes it."""
    if not isinstance(X, np.ndarray):
        return np.zeros(0, int)
    sample = np.sort(X[:: len(X) // 200 + 1], axis=0)  # NaN comes last.
    counts, columns = np.count_nonzero(~np.isnan(sample), axis=0), np.arange(X.shape[1])
    trim = -(-counts // 10)
    usual = (
        sample[np.maximum(counts - 1 - trim, 0), columns].astype(float) - sample[trim % len(sample), columns]
    )
    return np.flatnonzero((counts >= 10) & (usual > 0) & (high - low > _WILD * usual))


def _leaks(X: Matrix, codes: np.ndarray, sizes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Columns that are fixed within each class, or on which no two classes overlap."""
    tried, n_tried, largest_first = columns, len(columns), np.argsort(-sizes)
    lows = highs = np.empty((0, n_tried))
    # Class by class, largest first, since the first two already rule out nearly every column.
    for k in largest_first:
        if not len(columns):
            return columns
        rows = np.flatnonzero(codes == k)
        part = X[rows] if 2 * len(columns) > X.shape[1] else X[:, columns][rows]
        low, high = (edge[columns] if part.shape[1] > len(columns) else edge for edge in column_range(part))
        is_apart = ((high < lows) | (low > highs)).all(axis=0)
        is_fixed = (low == high) & (lows == highs).all(axis=0)
        alive = is_apart | is_fixed
        columns, lows, highs = (
            columns[alive],
            np.vstack([lows, low])[:, alive],
            np.vstack([highs, high])[:, alive],
        )

    is_fixed = (lows == highs).all(axis=0)
    order = np.argsort(lows, axis=0)
    is_apart = (np.take_along_axis(lows, order, 0)[1:] > np.take_along_axis(highs, order, 0)[:-1]).all(axis=0)
    # Among many columns and few samples, some fall in class order by luck.
    is_leak = is_apart & (np.log(n_tried) + _log_luck(sizes, np.arange(len(sizes))) < _LOG_FALSE_ALARMS)
    if is_fixed.any():
        luck = np.array([_log_luck(sizes[largest_first], values) for values in lows.T[is_fixed]])
        is_unlikely = np.log(n_tried) + luck < _LOG_FALSE_ALARMS
        if not is_unlikely.all() and X.shape[0] * n_tried <= _SORTED_CELLS:
            # Only a column with no more values than there are classes had the chance.
            rivals = max(_count_coarse(X[:, tried], len(sizes)), 1)
            is_unlikely = (np.log(rivals) + luck < _LOG_FALSE_ALARMS) | (rivals == is_fixed.sum())
        is_leak[is_fixed] |= is_unlikely
    return columns[is_leak]


def _log_luck(sizes: np.ndarray, values: np.ndarray) -> float:
    """At most how likely shuffled labels are to fall into blocks, if classes with one value share a block."""
    _, blocks, classes_in_block = np.unique(values, return_inverse=True, return_counts=True)
    orders = gammaln(len(sizes) + 1) - gammaln(classes_in_block + 1).sum()
    return float(orders + gammaln(np.bincount(blocks, sizes) + 1).sum() - gammaln(sizes.sum() + 1))


def _count_coarse(X: Matrix, most_values: int) -> int:
    steps = np.diff(np.sort(X if isinstance(X, np.ndarray) else X.toarray(), axis=0), axis=0)
    return int(np.sum(np.sum(steps > 0, axis=0) < most_values))


def _fingerprints(X: Matrix) -> np.ndarray:
    """A hash of each column. Integer arithmetic is exact, so equal columns always agree."""
    weights = np.random.PCG64(0).random_raw(int(X.shape[0])) | np.uint64(1)
    total = np.zeros(X.shape[1], np.uint64)
    if isinstance(X, np.ndarray):
        step = max(1, _BLOCK_CELLS // X.shape[1])
        for start in range(0, len(X), step):
            total += np.einsum("i,ij->j", weights[start : start + step], _bits(X[start : start + step]))
    else:
        np.add.at(total, X.indices, np.repeat(weights, np.diff(X.indptr)) * _bits(X.data))
    return total


def _bits(values: np.ndarray) -> np.ndarray:
    bits = np.add(values, 0.0, dtype=float).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
    return bits ^ (bits >> np.uint64(32))  # Round numbers differ only in their high bits.


def _rank(X: Matrix, varying: np.ndarray, magnitudes: np.ndarray) -> int | None:
    """The rank of the standardized columns, with gaps at the mean. None where it would be slow."""
    n, p = X.shape[0], len(varying)
    if not p or min(n, p) > _RANK_ORDER or n * p * max(min(n, p), 200) > _RANK_OPERATIONS:
        return None
    Z = X.take(varying, axis=1) if isinstance(X, np.ndarray) else X[:, varying].toarray()
    Z = Z.astype(float, copy=False)
    Z /= magnitudes  # So that squares neither overflow nor vanish.
    mean = Z.mean(axis=0)
    if np.isnan(mean).any():
        Z = np.nan_to_num(Z - np.nanmean(Z, axis=0), copy=False)
    else:
        Z -= mean
    Z /= np.sqrt(np.einsum("ij,ij->j", Z, Z))
    eigenvalues = np.linalg.eigvalsh(Z.T @ Z if n > p else Z @ Z.T)
    return int(np.count_nonzero(eigenvalues > 1e-12 * eigenvalues[-1]))
