"""Choosing a kernel's γ, by the error of a ridge regression on rows that it did not see."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from .kernels import Kernel, KernelColumns
from .labels import by_size, indicator_targets
from .rows import Matrix
from .sampling import subsample

LEAST_ROWS = 30
"""With fewer, the choice is mostly noise, and the rule of thumb stands."""
SAMPLE_ROWS = 600
_RIDGES = 10.0 ** np.arange(-4, 1.1, 0.5)
_WIDEST, _NARROWEST = -5, 7
"""In doublings of the rule of thumb."""
_SHARPENING = 0.2
"""The power of the number of rows with which the best γ grows."""
_NOTHING_LEARNED = 0.95


def best_doublings(error: Callable[[int], float], start: int, stride: int, lean: float = 1) -> float:
    """Walk downhill, then place γ to half a stride by a parabola through the last trials.

    `error` is of γ doubled so many times, as a share of the targets' variance. Each doubling multiplies it by
    `lean` before it is compared.
    """
    error, best = cache(error), start

    def at(doublings: int) -> float:
        return error(doublings) * lean**doublings

    for trial in range(start + stride, _NARROWEST + 1, stride):
        if error(best) <= _NOTHING_LEARNED:
            if at(trial) >= at(best):
                break
            best = trial
        elif error(trial) <= _NOTHING_LEARNED:  # Until something is learned, a finer structure may lie ahead.
            best = trial
    while _WIDEST + stride <= best <= start and at(best - stride) < at(best):
        best -= stride
    if not _WIDEST + stride <= best <= _NARROWEST - stride:
        return best
    below, above = at(best - stride) - at(best), at(best + stride) - at(best)
    shift = round(np.clip((below - above) / (below + above), -1, 1)) if below + above > 0 else 0
    return best + shift * stride / 2


def doubled(kernel: Kernel, doublings: float) -> Kernel:
    # A NumPy scalar would raise the precision of the rows that it multiplies.
    return replace(kernel, gamma=float(kernel.gamma * 2.0**doublings))


def tuned_gammas(kernel: Kernel, X: Matrix, labellings: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """The γ of exact kernel FDA under each labelling, from a subsample. They share one spectrum for each γ.

    `labellings` has class codes, in a column for each of the rows X.
    """
    rows = subsample(X.shape[0], SAMPLE_ROWS)
    growth = (X.shape[0] / len(rows)) ** _SHARPENING
    X, labellings, groups = X[rows], labellings[:, rows], None if groups is None else groups[rows]
    targets, counts = indicator_targets(labellings, int(labellings.max()) + 1)
    targets, n = np.moveaxis(targets, 0, 1), X.shape[0]
    variances = np.maximum(np.count_nonzero(counts, axis=1) - 1, 1)
    left_out = by_size(np.arange(n) if groups is None else groups)

    @cache
    def errors(doublings: int) -> np.ndarray:
        K = KernelColumns(doubled(kernel, doublings), X)(X)
        return _left_out_squares(K, targets, left_out) / variances

    def error(labelling: int, doublings: int) -> float:
        return float(errors(doublings)[labelling])

    found = [best_doublings(partial(error, i), start=-1, stride=2) for i in range(len(labellings))]
    return growth * kernel.gamma * 2.0 ** np.array(found)


def _left_out_squares(K: np.ndarray, targets: np.ndarray, left_out: list[np.ndarray]) -> np.ndarray:
    """For each labelling the least over the ridges. `targets` has shape (rows, labellings, classes).

    With A = (K + ridge)⁻¹, a group that is left out has the residuals A[group, group]⁻¹ (A Y)[group].
    """
    values, vectors = np.linalg.eigh(K + 1)  # Adding 1 stands for the intercept.
    fitted = vectors.T @ targets.reshape(len(K), -1)
    squares = np.zeros((len(_RIDGES), fitted.shape[1]))
    for ridge, total in zip(_RIDGES, squares, strict=True):
        scaled = vectors / (values + ridge)
        dual = scaled @ fitted
        for rows in left_out:
            total += np.sum((np.linalg.inv(scaled[rows] @ vectors[rows].mT) @ dual[rows]) ** 2, axis=(0, 1))
    return squares.reshape(len(_RIDGES), *targets.shape[1:]).sum(axis=-1).min(axis=0)
