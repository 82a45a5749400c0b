"""Means and covariances class by class, and what the classical analysis makes of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, sparse, stats

from ..data.statistics import dense, means_by
from ..numerics.labels import centred_means
from ..numerics.rows import Matrix, Rows, far_origin, shifted
from ..runtime.lazy import lazy
from ..runtime.parallel import slices

_MOST_FEATURES = 3000
_NEGLIGIBLE = 1e-11
"""A column is redundant if the others leave less than this share of its variance."""
_CLEAR = 0.001
"""The customary level for Box's test, which is very sensitive."""


class BoxM(NamedTuple):
    """Box's test of equal covariances. What cannot be computed is NaN, and `reading` says why."""

    m: float
    chi2: float
    df: float
    p: float
    reading: str

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"M": self.m, "χ²": self.chi2, "df": self.df, "p": self.p}, ["Box's test"])


class ClassMoments:
    """Of the rows X, in classes numbered 0 to c − 1 by `codes`. Each part is computed when first needed."""

    def __init__(self, X: Matrix, codes: np.ndarray) -> None:
        self.X, self.codes, self.counts = X, codes, np.bincount(codes)

    @lazy
    def rows(self) -> Rows:
        """Without any large offset, which would cost their products with centred scores some digits."""
        return Rows(shifted(self.X, far_origin(self.X)))

    @lazy
    def means(self) -> np.ndarray:
        """c × p."""
        return dense(means_by(self.X, self.codes))

    @lazy
    def squares(self) -> np.ndarray:
        """c × p sums of squares about the class means. Those that are only rounding error are 0."""
        counts = self.counts[:, None]
        if sparse.issparse(self.X):
            squares = counts * (dense(means_by(self.X.power(2), self.codes)) - self.means**2)
            return np.where(squares > 1e-14 * counts * self.means**2, squares, 0)
        squares = np.zeros_like(self.means)
        for part in slices(*self.X.shape):
            codes = self.codes[part]
            members = sparse.csc_matrix(
                (np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (len(counts), len(codes))
            )
            squares += members @ (self.X[part] - self.means[codes]) ** 2
        return np.where(squares > counts * (counts * np.finfo(float).eps * self.means) ** 2, squares, 0)

    @property
    def within(self) -> np.ndarray:
        """Each feature's sum of squares within the classes."""
        return self.squares.sum(axis=0)

    @property
    def between(self) -> np.ndarray:
        return self.counts @ centred_means(self.means, self.counts) ** 2

    @property
    def total(self) -> np.ndarray:
        """Zero for a constant feature, whatever the rounding of its means."""
        rounding = len(self.codes) * (len(self.codes) * np.finfo(float).eps * self.means[0]) ** 2
        return self.within + np.where(self.between > rounding, self.between, 0)

    @lazy
    def independent(self) -> np.ndarray | None:
        """Columns that determine the rest within the classes, as all but one indicator of a category do.

        None if there are too many to tell.
        """
        n, p = self.X.shape
        if p > min(_MOST_FEATURES, n - len(self.counts)):
            return None
        return _independent_columns(self._pooled, self.within)

    def fisher_functions(self, origin: np.ndarray) -> np.ndarray | None:
        """c × (p + 1): each class's Σ⁻¹μ, then its constant without the prior, with μ taken from `origin`."""
        if (columns := self.independent) is None or not len(columns):
            return None
        means, weights = self.means - origin, np.zeros_like(self.means)
        covariance = self._pooled[np.ix_(columns, columns)] / (len(self.codes) - len(self.counts))
        weights[:, columns] = linalg.cho_solve(linalg.cho_factor(covariance), means[:, columns].T).T
        return np.column_stack([weights, -np.sum(weights * (means / 2 + origin), axis=1)])

    def box_m(self, is_grouped: bool) -> BoxM:
        dfs, c = self.counts - 1, len(self.counts)
        if self.X.shape[1] > _MOST_FEATURES:
            return _untested(f"there are over {_MOST_FEATURES:,} features")
        if (columns := self.independent) is None or dfs.min() < len(columns):
            return _untested("it needs more rows than features in every class")
        p, own = len(columns), []
        for k, df in enumerate(dfs):
            scatter = self._scatter(np.flatnonzero(self.codes == k))[np.ix_(columns, columns)]
            if not p or len(_independent_columns(scatter, self.squares[k, columns])) < p:
                return _untested("within some class a feature is constant, or follows from the others")
            own.append(np.linalg.slogdet(scatter / df)[1])
        pooled = np.linalg.slogdet(self._pooled[np.ix_(columns, columns)] / dfs.sum())[1]
        m = max(float(dfs @ (pooled - np.array(own))), 0.0)
        correction = (np.sum(1 / dfs) - 1 / dfs.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (c - 1))
        chi2, df = float(m * (1 - correction)), p * (p + 1) * (c - 1) // 2
        if is_grouped:
            reading = "Box's M has no p-value here, because the rows are grouped, and so not independent."
            return BoxM(m, chi2, df, np.nan, reading)
        return BoxM(m, chi2, df, p_value := float(stats.chi2.sf(chi2, df)), _reading(p_value))

    @lazy
    def _pooled(self) -> np.ndarray:
        return self._scatter(np.arange(len(self.codes)))

    def _scatter(self, rows: np.ndarray) -> np.ndarray:
        """Of these rows about their class means, p × p."""
        scatter = np.zeros((self.X.shape[1],) * 2)
        for part in slices(len(rows), self.X.shape[1]):
            residuals = dense(self.X[rows[part]]) - self.means[self.codes[rows[part]]]
            scatter += residuals.T @ residuals
        return scatter


def _independent_columns(scatter: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """By a pivoted Cholesky factorization of the correlations, so that units do not matter."""
    scale = np.divide(1, np.sqrt(squares), out=np.zeros(len(squares)), where=squares > 0)
    _, pivots, rank, _ = linalg.lapack.dpstrf(scatter * np.outer(scale, scale), tol=_NEGLIGIBLE)
    return np.sort(pivots[:rank] - 1)


def _untested(reason: str) -> BoxM:
    return BoxM(np.nan, np.nan, np.nan, np.nan, f"Box's M cannot be computed, because {reason}.")


def _reading(p: float) -> str:
    if p >= _CLEAR:
        return (
            f"The classes show no clear difference in spread or shape (p = {p:.2g}, above the customary "
            f"{_CLEAR}), which is what straight boundaries assume."
        )
    return (
        f"The classes differ in spread or shape (p < {_CLEAR}), so curved boundaries may classify better. "
        "The test also reacts to outliers, and with many rows to slight differences: let held-out accuracy "
        "decide."
    )
