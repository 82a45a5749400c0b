"""Wild cells: values so far out that they can only be slips, and that would swamp their whole column.

A cell is wild if its squared deviation is many times that of all the other cells together: 30 times, which
among 100 rows is 55 standard deviations. So the long tail of a skewed measurement is left alone. The ratio
grows with the number of columns, as more of them have long tails by chance, and each matters less.
"""

from __future__ import annotations

import numpy as np

from .statistics import Summary, column_medians, column_summary

_RATIO = 30
_RATIO_IF_FLAT = 1e6
"""For a column that is mostly one value, such as a pixel near the edge. Its spread says little."""
_LEAST_ROWS = 10
_MOST_WILD = 3
"""In one column. More of them are a feature of the data, such as a rare class."""


@np.errstate(over="ignore", invalid="ignore")
def wild_limits(X: np.ndarray, summary: Summary) -> tuple[np.ndarray, Summary]:
    """How far from its mean a value may lie in each column, and the `summary` without the wild cells.

    A limit of 0 stands for none, in a column whose values are too few or all the same.
    """
    most = min(1 + len(X) // 50, _MOST_WILD)
    peak = np.fmax(summary.high - summary.mean, summary.mean - summary.low)
    suspects = np.flatnonzero((peak > 0) & ~(peak**2 * (most + 1) < summary.squares))
    ratio = np.full(X.shape[1], _RATIO * max(np.sqrt(X.shape[1]) / 2, 1))
    if len(suspects) and len(X) >= _LEAST_ROWS:
        values = X[:, suspects].astype(float)
        squares = (values - column_medians(values)) ** 2
        ratio[suspects[column_medians(squares) == 0]] = _RATIO_IF_FLAT
        ranked = np.sort(np.fmax(squares, 0), axis=0)
        largest, below = ranked[-most:], np.cumsum(ranked, axis=0)[-most - 1 : -1]
        is_wild = (largest > ratio[suspects] * below) & (below > 0) & (summary.size[suspects] >= _LEAST_ROWS)
        values[squares >= np.fmin.reduce(np.where(is_wild, largest, np.nan))] = np.nan
        summary = Summary(*map(np.copy, summary))
        for whole, part in zip(summary, column_summary(values), strict=True):
            whole[suspects] = part
    limits = np.sqrt(ratio * summary.size * summary.variance)
    return np.where(summary.size >= _LEAST_ROWS - 1, limits, 0), summary


def wild_cells(
    X: np.ndarray, extent: tuple[np.ndarray, np.ndarray], mean: np.ndarray, limits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Their rows and columns. Only the columns whose `extent`, least and greatest, calls for it are read."""
    low, high = extent
    columns = np.flatnonzero((limits > 0) & (np.fmax(high - mean, mean - low) > limits))
    rows, places = np.nonzero(np.abs(X[:, columns] - mean[columns]) > limits[columns])
    return rows, columns[places]


def find_wild_cells(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the cells of X that are wild among its own rows."""
    summary = column_summary(X)
    limits, tame = wild_limits(X, summary)
    return wild_cells(X, (summary.low, summary.high), tame.mean, limits)
