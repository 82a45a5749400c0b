"""Choosing the columns that separate the classes: each alone, or in turn by growing one QR factorization.

Let Z be the standardized features and Y the orthonormal class indicator. Pillai's trace of some features is
‖QᵀY‖², where Q spans them. A column of categories is a span of features, which enter together or not at all.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ..runtime.progress import tracked
from .rows import Matrix, dense

Spans: TypeAlias = Sequence[tuple[int, int]]

RIDGE = 0.1
"""As a share of each feature's variance within the classes."""


class _Candidates:
    """What is left of each feature once the chosen ones are taken out of it."""

    def __init__(
        self, X: Matrix, codes: np.ndarray, mean: np.ndarray, variance: np.ndarray, spans: Spans, ridge: float
    ) -> None:
        n, p = X.shape
        sizes = np.bincount(codes)
        self.X, self.mean, self.is_constant = X, mean, variance == 0
        self.scale = np.divide(1, np.sqrt(n * variance), out=np.zeros(p), where=variance > 0)
        self.indicator = sparse.csr_matrix((sizes[codes] ** -0.5, (codes, np.arange(n))))
        self.products = (dense(self.indicator @ X) - np.outer(np.sqrt(sizes), mean)) * self.scale
        # A copy of a chosen feature gains by halving its ridge, which on the total variance outbids news.
        self.ridges = ridge * np.maximum(1 - np.sum(self.products**2, axis=0), 1e-6)
        self.lengths = 1 + self.ridges
        self.starts, self.stops = np.arange(p), np.arange(p) + 1
        self.grams = {}
        for start, stop in spans:
            self.starts[start:stop], self.stops[start:stop] = start, stop
            Z = self.standardized(slice(start, stop))
            self.grams[start, stop] = Z.T @ Z + np.diag(self.ridges[start:stop])
        self.firsts = np.unique(self.starts)
        """The first feature of each column."""

    def standardized(self, features: slice) -> np.ndarray:
        return (dense(self.X[:, features]) - self.mean[features]) * self.scale[features]

    def features(self, first: int) -> np.ndarray:
        return np.arange(first, self.stops[first])

    def gains(self) -> np.ndarray:
        """In the trace, for each of `firsts`."""
        gains = np.einsum("kj,kj->j", self.products, self.products) / self.lengths
        gains[self.is_constant] = -1
        for (start, stop), gram in self.grams.items():
            if (levels := int(np.sum(~self.is_constant[start:stop]))) > 0:
                products = self.products[:, start:stop]
                trace = np.sum(products.T * np.linalg.solve(gram, products.T))
                gains[start] = self._as_for_one_feature(trace, max(levels - 1, 1))
        return gains[self.firsts]

    def take_out(self, q: np.ndarray) -> None:
        """A unit vector over the rows, in one pass over X."""
        overlaps = (self.X.T @ q - self.mean * q.sum()) * self.scale
        self.products -= np.outer(self.indicator @ q, overlaps)
        self.lengths = np.maximum(self.lengths - overlaps**2, self.ridges)
        for (start, stop), gram in self.grams.items():
            gram -= np.outer(overlaps[start:stop], overlaps[start:stop])

    def _as_for_one_feature(self, trace: float, width: int) -> float:
        """The trace of one feature that is as significant, as many levels gain more by chance alone.

        By chance, n times the trace is χ². Wilson and Hilferty's cube root matches the tails of two of those.
        """
        n, degrees = self.X.shape[0], max(len(self.products) - 1, 1)
        many, one = 2 / (9 * degrees * width), 2 / (9 * degrees)
        z = (np.cbrt(n * trace / (degrees * width)) - 1 + many) / np.sqrt(many)
        return degrees * max(1 - one + z * np.sqrt(one), 0) ** 3 / n


def separate_selection(
    X: Matrix, codes: np.ndarray, count: int, mean: np.ndarray, variance: np.ndarray, spans: Spans = ()
) -> np.ndarray:
    """The features of the `count` columns with the largest trace alone, which ranks numbers as F does."""
    candidates = _Candidates(X, codes, mean, variance, spans, ridge=1e-9 if spans else 0)
    best = candidates.firsts[np.argsort(-np.maximum(candidates.gains(), 0), kind="stable")[:count]]
    return np.concatenate([candidates.features(first) for first in best])


def forward_selection(
    X: Matrix, codes: np.ndarray, count: int, mean: np.ndarray, variance: np.ndarray, spans: Spans = ()
) -> np.ndarray:
    """The features of the first `count` columns to enter, each for the largest gain in the trace.

    A diagonal ridge is stacked below Z, so that chance dependencies in wide data count for little.
    """
    candidates, n = _Candidates(X, codes, mean, variance, spans, RIDGE), X.shape[0]
    count = min(count, len(candidates.firsts))
    most = np.sort(candidates.stops[candidates.firsts] - candidates.firsts)[-count:].sum()
    basis = np.zeros((most, n + most))
    chosen: list[int] = []
    entered: list[int] = []
    for _ in tracked(range(count)):
        gains = candidates.gains()
        gains[entered] = -2
        entered.append(int(np.argmax(gains >= gains.max() - 1e-12)))  # Rounding must not settle a tie.
        features = candidates.features(candidates.firsts[entered[-1]])
        candidates.grams.pop((features[0], features[-1] + 1), None)
        for j in features:
            step = len(chosen)
            q = basis[step]
            q[:n], q[n + step] = candidates.standardized(slice(j, j + 1))[:, 0], np.sqrt(candidates.ridges[j])
            q -= (basis[:step] @ q) @ basis[:step]
            q /= np.linalg.norm(q)
            candidates.take_out(q[:n])
            chosen.append(j)
    return np.array(chosen)
