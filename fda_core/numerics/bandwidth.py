"""Tuning a kernel's γ on a sample of the training rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import linalg

from .feature_maps import FeatureMap
from .kernels import Kernel, KernelColumns
from .labels import Labels
from .rows import Matrix
from .sampling import subsample

LEAST_ROWS = 1000
"""With fewer, the choice is mostly noise, and the median heuristic stands."""
_KERNEL_ROWS, _FEATURE_ROWS, _FEATURES = 600, 2000, 400
_RIDGES = (0.01, 0.3)
_CLEAR_GAIN = 0.98
_NARROWEST, _WIDEST = 7, -3


def tuned(kernel: Kernel, X: Matrix, labels: Labels, features: type[FeatureMap] | None, width: int) -> Kernel:
    """Double or halve γ while the leave-one-out error clearly falls.

    Random features are judged by a smaller set of their own kind, as they need a smoother kernel than exact.
    """
    rows = subsample(X.shape[0], _KERNEL_ROWS if features is None else _FEATURE_ROWS)
    if labels.groups is not None:  # A relative in the fit would call for the narrowest kernel.
        rows = rows[np.unique(labels.groups[rows], return_index=True)[1]]
    sample, found = X[rows], Labels.of(labels.codes[rows])
    if found.n_classes < 2:
        return kernel
    targets = found.targets()

    @cache
    def error(doublings: int) -> float:
        trial = replace(kernel, gamma=kernel.gamma * 2.0**doublings)
        if features is None:
            return _kernel_error(KernelColumns(trial, sample)(sample), targets)
        mapping = features(trial, sample, min(width, _FEATURES), np.random.default_rng(0), kernel.lightest)
        return _feature_error(mapping(sample).astype(float), targets)

    return replace(kernel, gamma=kernel.gamma * 2.0 ** _best(error))


def _best(error: Callable[[int], float]) -> int:
    best = 0
    for doublings in range(1, _NARROWEST + 1):
        if error(doublings) < _CLEAR_GAIN * error(best):
            best = doublings
        elif error(best) < 0.95:  # Until something has been learned, a finer structure may lie ahead.
            break
    while _WIDEST < best <= 0 and error(best - 1) < _CLEAR_GAIN * error(best):
        best -= 1
    return best


def _kernel_error(K: np.ndarray, targets: np.ndarray) -> float:
    """Of ridge regression, as a share of the targets' variance. Adding 1 stands for the intercept."""

    def error(ridge: float) -> float:
        half = linalg.lapack.dtrtri(linalg.cholesky(K + 1 + ridge * np.eye(len(K)), check_finite=False))[0]
        return np.sum((half @ (half.T @ targets) / np.sum(half**2, axis=1)[:, None]) ** 2)

    return min(map(error, _RIDGES)) / targets.shape[1]


def _feature_error(F: np.ndarray, targets: np.ndarray) -> float:
    F = F - F.mean(axis=0)
    squares = F.T @ F

    def error(ridge: float) -> float:
        factor = linalg.cholesky(squares + ridge * np.eye(len(squares)), check_finite=False)
        U = linalg.blas.dtrmm(1.0, linalg.lapack.dtrtri(factor)[0], F.T, trans_a=True).T
        slack = 1 - 1 / len(F) - np.einsum("ij,ij->i", U, U)
        return np.sum(((targets - U @ (U.T @ targets)) / slack[:, None]) ** 2)

    return min(map(error, _RIDGES)) / targets.shape[1]
