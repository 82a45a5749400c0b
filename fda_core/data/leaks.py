"""Columns that give the label away, as those do that were derived from it."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ..numerics.sampling import subsample
from .dataset import Dataset, Matrix
from .statistics import between_share, column_range, dense, means_by

_LOG_FALSE_ALARMS = np.log(0.05)
_SORTED_CELLS, _PAIRED_COLUMNS, _PAIRED_ROWS = 10_000_000, 200, 2000
_RIVALS, _NEAR_MISS = 20, 3
_TOO_CLEAN = 0.97
"""A share of variance between the classes that measurements of real things hardly reach."""


def leaking_columns(X: Matrix, codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Those of these columns that are fixed within each class, or on which no two classes overlap."""
    sizes = np.bincount(codes)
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
    if is_leak.any():
        is_leak[is_leak] = ~_are_markers(X, codes, columns[is_leak], np.setdiff1d(tried, columns))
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


def _are_markers(X: Matrix, codes: np.ndarray, suspects: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each is only the best of several strong columns, where the next misses by a few rows."""
    shares = np.nan_to_num(between_share(X, codes))
    rivals = dense(X[:, others[np.argsort(-shares[others])[:_RIVALS]]])
    has_rival = any(_misplaced(column, codes) <= 2 * _NEAR_MISS for column in rivals.T)
    return (shares[suspects] < _TOO_CLEAN) & has_rival & (len(others) >= _RIVALS)


def _misplaced(column: np.ndarray, codes: np.ndarray) -> int:
    """How many rows lie outside their class's stretch, when they are put in the order of this column."""
    in_order = codes[np.argsort(column, kind="stable")]
    places = np.bincount(in_order, np.arange(len(codes))) / np.bincount(codes)
    return int(np.sum(in_order != codes[np.argsort(places[codes], kind="stable")]))


def leaking_categories(data: Dataset, codes: np.ndarray) -> list[str]:
    """The columns of categories in which each level has only one class."""
    leaks, names = [], [name for name in data.columns if name in data.categories]
    for name, (start, stop) in zip(names, data.spans(names), strict=True):
        rows, levels = (data.X[:, start:stop] > 0).nonzero()
        is_pure = pd.Series(codes[rows]).groupby(levels).nunique().to_numpy() == 1
        # Each further row of a level would have had its class by luck at most this often.
        luck = (len(rows) - len(is_pure)) * np.log(np.bincount(codes).max() / len(codes))
        is_telling = is_pure.all() and len(np.unique(codes[rows])) > 1
        if is_telling and np.log(len(names)) + luck < _LOG_FALSE_ALARMS:
            leaks.append(name)
    return leaks


def leaking_pair(X: Matrix, codes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Two of these columns that give the label away together, such as a value before and after. Or none.

    The pairs that best separate the classes are tried: by their difference, and by their best mixture.
    """
    if not 1 < len(columns) <= _PAIRED_COLUMNS:  # Among very many pairs, some separate anything.
        return columns[:0]
    rows = subsample(len(codes), _PAIRED_ROWS)
    Z = dense(X[rows][:, columns]).astype(float)
    is_full = np.isnan(Z).mean(axis=0) <= 1 / (2 * len(columns))  # So that half the rows at least are whole.
    is_whole = ~np.isnan(Z[:, is_full]).any(axis=1)
    Z, columns, codes = Z[np.ix_(is_whole, is_full)], columns[is_full], pd.factorize(codes[rows][is_whole])[0]
    sizes = np.bincount(codes)
    luck = _log_luck(sizes, np.arange(len(sizes)))
    if len(columns) < 2 or np.log(len(columns) ** 2) + luck > 3 * _LOG_FALSE_ALARMS:
        return columns[:0]
    with np.errstate(all="ignore"):
        centred = Z - Z.mean(axis=0)
        residuals = centred - means_by(centred, codes)[codes]
        total, within = centred.T @ centred, residuals.T @ residuals
        # Wilks' Λ of each pair, beside that of the better of its two columns.
        wilks = np.divide(*(np.outer(S.diagonal(), S.diagonal()) - S**2 for S in (within, total)))
        alone = within.diagonal() / total.diagonal()
        gain = wilks / np.minimum.outer(alone, alone)
        # Two strong measurements that each add their own evidence part the classes widely, and honestly.
        are_markers = (wilks < 0.2) & (within**2 < 0.35**2 * np.outer(within.diagonal(), within.diagonal()))
    is_tried = (
        ~are_markers
        & np.triu(total**2 < (1 - 1e-9) * np.outer(total.diagonal(), total.diagonal()), 1)
        & (gain < 0.7)
    )
    for pair in np.argwhere(is_tried)[np.argsort(gain[is_tried])[:_RIVALS]]:
        square = np.ix_(pair, pair)
        ratios, mixtures = np.linalg.eig(np.linalg.solve(total[square], within[square]))
        weights = [np.array([1, -1]), np.array([1, 1])]
        if ratios.real.min() < 1 - _TOO_CLEAN:
            weights.append(mixtures[:, ratios.real.argmin()].real)
        derived = Z[:, pair] @ np.transpose(weights)
        derived = np.round(derived / (np.abs(derived).max(axis=0) + 1e-300), 9)  # So that equal sums tie.
        if len(leaking_columns(derived, codes, np.flatnonzero(np.ptp(derived, axis=0)))):
            return columns[pair]
    return columns[:0]
