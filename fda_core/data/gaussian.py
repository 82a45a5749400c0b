"""How the columns vary together, which tells what a gap is likely to hold and how far out a row lies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..numerics.sampling import subsample
from ..runtime.lazy import lazy
from ..runtime.parallel import slices
from .statistics import column_moments

_LOADINGS = 50_000
"""How many a model may have, so that a saved one stays small. It allows full rank up to 223 columns."""
_LEAST_RANK = 8
_ROWS_A_FACTOR = 4
"""At least. This also keeps the factors from spanning the training rows."""
_ENOUGH_ROWS = 5000
_MOST_ROUNDS = 10
_SETTLED = 0.01
"""The root mean square change of the standardized cells at which the filling of training rows stops."""


class _Batch(NamedTuple):
    """Rows with equally many gaps, k. Those with the same gaps share a solve."""

    rows: np.ndarray
    places: np.ndarray
    """rows × k: the columns of the gaps."""
    gain: np.ndarray
    """rows × k × rank: (I − UₘUₘᵀ)⁻¹ Uₘ, where Uₘ has the rows of U that belong to the gaps."""


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A factor model: the standardized columns have the covariance LLᵀ + D, with L the `loadings`.

    The diagonal D brings each variance to 1. In units of √D the inverse covariance is I − UUᵀ, by Woodbury's
    identity, so that no p × p matrix is ever formed.

    Attributes
    ----------
    mean, deviation : ndarray of shape (p,)
        A column of deviation 0 was constant, and tells nothing.
    loadings : ndarray of shape (p, rank)
    """

    mean: np.ndarray
    deviation: np.ndarray
    loadings: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> Gaussian:
        """From rows that may have gaps, by filling them and refitting in turn, as the EM algorithm does."""
        X = _enough(X)
        mean, variance = column_moments(X)
        deviation, p = np.sqrt(variance), X.shape[1]
        rank = max(min(p, len(X) // _ROWS_A_FACTOR, max(_LOADINGS // p, _LEAST_RANK)), 1)
        Z = (X - mean) * _inverse(deviation)
        gaps = np.isnan(Z)
        Z[gaps], shares, unknown = 0, gaps.mean(axis=0), np.ones(p)
        for _ in range(_MOST_ROUNDS):
            # Filled values vary too little, by what the other columns cannot tell of them.
            spread = np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z) + shares * unknown) * (deviation > 0)
            standard = cls(np.zeros(p), spread, _loadings(Z, spread, rank))
            if not shares.any():
                break
            before, Z[gaps] = Z[gaps], np.nan
            standard.fill(Z)
            if np.sum((Z[gaps] - before) ** 2) < _SETTLED**2 * Z.size:
                break
            unknown = standard._unit**2 / (1 - np.sum(standard._U**2, axis=1))
        return cls(mean + deviation * Z.mean(axis=0), deviation * spread, standard.loadings)

    def fill(self, X: np.ndarray) -> np.ndarray:
        """Replace each NaN of X, in place, by its expectation given the rest of its row."""
        for rows, places, gain in self._batches(np.isnan(X)):
            factors = np.nan_to_num(self._whitened(X[rows]), copy=False) @ self._U
            X[rows[:, None], places] = self.mean[places] + self._unit[places] * _times(gain, factors)
        return X

    def squared_distances(self, X: np.ndarray) -> np.ndarray:
        """Mahalanobis's, from the mean. That of a filled row is the distance of its measured part."""
        parts = (self._whitened(X[part]) for part in slices(*X.shape))
        return np.concatenate([np.sum(W**2, axis=1) - np.sum((W @ self._U) ** 2, axis=1) for W in parts])

    def covariance(self, weights: np.ndarray) -> np.ndarray:
        """Of X @ weights: q × q, for weights of p × q."""
        shared, own = self.loadings.T @ (self.deviation[:, None] * weights), self._unit[:, None] * weights
        return shared.T @ shared + own.T @ own

    def uncertainty(self, gaps: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The part of `covariance` that each row's measured columns leave open: n × q × q."""
        result, A = np.zeros((len(gaps), *weights.shape[1:] * 2)), self._unit[:, None] * weights
        for rows, places, gain in self._batches(gaps):
            own = A[places]
            result[rows] = own.mT @ own + (own.mT @ gain) @ (self._U[places].mT @ own)
        return result

    def passed_on(self, weights: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Each row's weights, n × p, with those of its gaps passed on to the columns that fill them."""
        result = weights.copy()
        for rows, places, gain in self._batches(gaps):
            factors = _times(gain.mT, weights[rows[:, None], places] * self._unit[places])
            result[rows] += factors @ self._U.T * _inverse(self._unit)
        return np.where(gaps, 0, result)

    def draws(self, count: int) -> np.ndarray:
        """Rows from this distribution, count × p. They are the same at every call."""
        rng, (p, rank) = np.random.default_rng(0), self.loadings.shape
        shared = rng.standard_normal((count, rank)) @ self.loadings.T
        return self.mean + self.deviation * shared + self._unit * rng.standard_normal((count, p))

    @lazy
    def _noise(self) -> np.ndarray:
        """√D."""
        return np.sqrt(np.maximum(1 - np.sum(np.square(self.loadings, dtype=float), axis=1), 1e-6))

    @lazy
    def _unit(self) -> np.ndarray:
        return self.deviation * self._noise

    @lazy
    def _U(self) -> np.ndarray:
        B = self.loadings / self._noise[:, None]
        values, vectors = np.linalg.eigh(B.T @ B)
        return B @ (vectors / np.sqrt(1 + values))

    def _whitened(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean) * _inverse(self._unit)

    def _batches(self, gaps: np.ndarray) -> Iterator[_Batch]:
        (p, rank), counts = self.loadings.shape, gaps.sum(axis=1)
        for k in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == k)
            packed = np.ascontiguousarray(np.packbits(gaps[rows], axis=1))
            patterns = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
            order = np.argsort(patterns, kind="stable")
            for part in slices(len(rows), p + 3 * k * rank):
                some = rows[order[part]]
                places = np.nonzero(gaps[some])[1].reshape(-1, k)
                _, first, which = np.unique(patterns[order[part]], return_index=True, return_inverse=True)
                U = self._U[places[first]]
                if k <= rank:
                    gain = np.linalg.solve(np.eye(k) - U @ U.mT, U)
                else:  # The same, from the smaller system.
                    gain = U @ np.linalg.inv(np.eye(rank) - U.mT @ U)
                yield _Batch(some, places, gain[which])


def _enough(X: np.ndarray) -> np.ndarray:
    return X if len(X) <= _ENOUGH_ROWS else X[subsample(len(X), _ENOUGH_ROWS)]


def _loadings(Z: np.ndarray, spread: np.ndarray, rank: int) -> np.ndarray:
    """The leading principal directions of the correlations, shrunk by as much as chance explains of them."""
    (n, p), scale, varying = Z.shape, _inverse(spread) / np.sqrt(len(Z)), np.count_nonzero(spread)
    if p <= min(n, 1000):
        correlations = scale[:, None] * (Z.T @ Z) * scale
        np.fill_diagonal(correlations, spread > 0)
        values, vectors = np.linalg.eigh(correlations)
        values, vectors = np.maximum(values[::-1][:rank], 0), vectors[:, ::-1][:, :rank]
    else:
        _, singular, directions = randomized_svd(Z * scale, rank, n_iter=3, random_state=0)
        values, vectors = singular**2, directions.T
    others = max(min(n, varying) - rank, 1)
    noise = max(varying - values.sum(), 0) / others  # The mean of the eigenvalues that are left out.
    # Ledoit and Wolf's intensity, where a sample correlation has the variance 1/n.
    squares = np.sum(values**2) + others * noise**2 - varying
    shrinkage = varying * (varying - 1) / n / squares if squares > 0 else 1
    strengths = max(1 - shrinkage, 0) * np.maximum(values - noise, 0)
    return (vectors * np.sqrt(strengths) * (spread > 0)[:, None]).astype(np.float32)


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 0)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ijk,ik->ij", matrices, vectors)


class LazyGaussian:
    """Fitted when it is first needed, so that complete data never pays for it. Until then it holds X."""

    def __init__(self, source: np.ndarray | Gaussian) -> None:
        if isinstance(source, np.ndarray) and len(source) > 4 * _ENOUGH_ROWS:
            source = _enough(source)  # A copy of these is cheaper than keeping all alive.
        self._source = source

    def get(self) -> Gaussian:
        if isinstance(source := self._source, np.ndarray):
            source = self._source = Gaussian.fit(source)
        return source

    def __reduce__(self) -> tuple[type, tuple[Gaussian]]:
        """A pickle or a copy gets the model, and never the rows."""
        return LazyGaussian, (self.get(),)
