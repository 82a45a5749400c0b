"""Solving (A + δ²I) G = B for a positive semi-definite A."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..runtime.blas import all_blas_threads, one_blas_thread
from ..runtime.budget import BUDGET
from ..runtime.capacity import MAX_EIGEN_ORDER, TooLargeError
from ..runtime.lazy import lazy
from ..runtime.parallel import run_all, slices
from ..runtime.progress import tracked
from .rows import Rows, thin_product

EPS = float(np.finfo(float).eps)
_PANEL = 1024
_THREADED_ORDER = 1500


def probes(length: int, count: int) -> np.ndarray:
    """Fixed random signs Z, so that the trace of ZᵀAZ estimates that of a centred A, after Hutchinson."""
    signs = np.random.default_rng(0).integers(2, size=(length, count)).astype(float)
    signs -= signs.mean(axis=0)
    return signs * np.sqrt((length - 1) / np.sum(signs**2))


class Inverse(NamedTuple):
    """Of A + δ²I."""

    times: Callable[[np.ndarray], np.ndarray]
    degrees_of_freedom: Callable[[], float]
    """The degrees of freedom: the trace of A (A + δ²I)⁻¹."""


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues, largest first. Those after the first `rank` are rounding error."""

    values: np.ndarray
    vectors: np.ndarray
    rank: int

    def significant(self) -> tuple[np.ndarray, np.ndarray]:
        return self.values[: self.rank], self.vectors[:, : self.rank]


class RidgeSystem:
    """One Cholesky factor serves one δ. The spectrum, once found, serves them all."""

    def __init__(
        self, matrix: np.ndarray, eps: float = EPS, noise: float = 0.0, exact_order: int = 500
    ) -> None:
        """`noise` is the size of any errors that the matrix has beyond its own rounding.

        Above `exact_order`, the trace of an inverse would double the cost of a solve, so it is estimated.
        """
        self.matrix, self.eps, self._noise = matrix, eps, noise
        self._is_traced = len(matrix) <= exact_order
        # A pivot below this share of its diagonal entry has lost too many digits to trust.
        self._least_pivot = max(1e-10, 100 * eps)
        self._rounding = max(EPS * max(len(matrix), 100), min(100 * eps, 1e-12), 2 * eps)

    def inverse(self, delta: float) -> Inverse:
        """At δ = 0 it is the Moore–Penrose inverse."""
        if "spectrum" not in vars(self) and (factor := self._cholesky(delta)) is not None:
            return self._inverse_from(factor, delta, self._is_traced)
        values, vectors = self.spectrum.values, self.spectrum.vectors
        if delta**2 <= max(self._least_pivot * self.matrix.diagonal().max(), -2 * values.min(initial=0)):
            values, vectors = self.spectrum.significant()
        return Inverse(
            lambda right: thin_product(vectors, (right.T @ vectors / (values + delta**2)).T),
            lambda: float(self.degrees_of_freedom(values, np.array(delta))),
        )

    def rough_inverse(self, delta: float) -> Inverse | None:
        """Good enough to compare values of δ, and no more precise than the matrix. None if it is singular."""
        factor = self._cholesky(delta, self._single if self.eps > 1e-10 else None)
        return None if factor is None else self._inverse_from(factor, delta, is_traced=False)

    def _inverse_from(self, factor: np.ndarray, delta: float, is_traced: bool) -> Inverse:
        return Inverse(
            lambda right: linalg.cho_solve((factor.T, False), right.astype(factor.dtype), check_finite=False),
            lambda: self._degrees_of_freedom(factor, delta, is_traced),
        )

    @lazy
    def _single(self) -> np.ndarray:
        return self.matrix.astype(np.float32)

    def degrees_of_freedom(self, values: np.ndarray, deltas: np.ndarray) -> np.ndarray:
        """From the leading eigenvalues, for any number of δ, and equal to what the Cholesky factor gives."""
        fitted = values / (values + deltas[..., None] ** 2)
        if self._is_traced:
            return fitted.sum(axis=-1)
        return np.where(deltas > 0, fitted @ self._probed[: len(values)], len(values))

    @lazy
    def _probes(self) -> np.ndarray:
        return probes(len(self.matrix), 32)

    @lazy
    def _probed(self) -> np.ndarray:
        return np.sum((self._probes.T @ self.spectrum.vectors) ** 2, axis=0)

    def _degrees_of_freedom(self, factor: np.ndarray, delta: float, is_traced: bool) -> float:
        if delta == 0:
            return float(np.count_nonzero(self.matrix.diagonal() > 0))
        if is_traced or len(factor) <= 300:
            return len(factor) - float(np.sum((delta * np.triu(linalg.lapack.dtrtri(factor.T)[0])) ** 2))
        solved = linalg.solve_triangular(
            factor.T, self._probes.astype(factor.dtype), trans="T", check_finite=False
        )
        return len(factor) - 1 - float(np.sum((delta * solved) ** 2))

    def small_delta(self) -> float:
        """One at which the solution is that of δ = 0, to a part in a thousand."""
        if len(self.matrix) > MAX_EIGEN_ORDER:
            return float(np.sqrt(1e-6 * self.matrix.diagonal().mean()))
        return float(np.sqrt(1e-3 * self.spectrum.significant()[0].min(initial=self.matrix.trace())))

    @lazy
    def spectrum(self) -> Spectrum:
        if len(self.matrix) > MAX_EIGEN_ORDER:
            raise TooLargeError(
                f"The {len(self.matrix):,} × {len(self.matrix):,} matrix is singular at this δ, and too "
                f"large for a pseudo-inverse (limit {MAX_EIGEN_ORDER:,}). Use a larger δ."
            )
        BUDGET.reserve(5 * self.matrix.nbytes)
        variances = self.matrix.diagonal()
        live = np.flatnonzero(variances > 0)
        if len(live) == 0:
            return Spectrum(np.zeros(0), np.zeros((len(variances), 0)), 0)
        matrix = self.matrix if len(live) == len(variances) else self.matrix[np.ix_(live, live)]
        found = self._eigen(matrix)
        is_graded = variances.max() > 1e4 * variances[live].min()
        if is_graded and found.values[-1] < self._least_pivot * found.values[0]:
            found = self._graded_eigen(matrix)
        vectors = np.zeros((len(variances), len(found.values)))
        vectors[live] = found.vectors
        return Spectrum(found.values, vectors, found.rank)

    def _eigen(self, matrix: np.ndarray) -> Spectrum:
        with all_blas_threads() if len(matrix) > _THREADED_ORDER else one_blas_thread():
            values, vectors = np.linalg.eigh(matrix)
        # A negative eigenvalue can only be error, so it shows how large the errors are.
        noise = max(self._rounding * values[-1], -2 * values[0], self._noise)
        return Spectrum(values[::-1], vectors[:, ::-1], int(np.sum(values > noise)))

    def _graded_eigen(self, matrix: np.ndarray) -> Spectrum:
        """With columns in very different units, judge the rank on correlations, then restore the units."""
        scale = np.sqrt(matrix.diagonal())
        values, vectors = self._eigen(matrix / np.outer(scale, scale)).significant()
        order = np.argsort(-scale)  # The SVD keeps small rows accurate if the large ones come first.
        left, singular, _ = np.linalg.svd((scale[:, None] * vectors * np.sqrt(values))[order], False)
        return Spectrum(singular**2, left[np.argsort(order)], len(singular))

    def _cholesky(self, delta: float, single: np.ndarray | None = None) -> np.ndarray | None:
        BUDGET.reserve(2.2 * self.matrix.nbytes)
        diagonal = self.matrix.diagonal() + delta**2
        diagonal[diagonal <= 0] = 1  # A constant column, whose right-hand side is zero.
        # `mapped` makes a copy that can be abandoned.
        factor = Rows(self.matrix).mapped(np.asarray, len(diagonal)) if single is None else single.copy()
        np.fill_diagonal(factor, diagonal)
        try:
            factor_in_place(factor)
        except np.linalg.LinAlgError:
            return None
        return factor if np.all(factor.diagonal() ** 2 > self._least_pivot * diagonal) else None


def factor_in_place(A: np.ndarray) -> None:
    """Put the Cholesky factor in the lower triangle.

    A large matrix goes panel by panel, since LAPACK's own routine can crash OpenBLAS and cannot be abandoned.
    """

    def update(panel: slice, part: slice) -> None:
        rows = slice(panel.start + part.start, panel.start + part.stop)
        A[rows, panel] -= A[rows, : panel.start] @ A[panel, : panel.start].T

    order = len(A)
    if order <= 3 * _PANEL:
        with all_blas_threads() if order >= _THREADED_ORDER else one_blas_thread():
            if linalg.get_lapack_funcs("potrf", [A])(A.T, overwrite_a=True, clean=False)[1]:
                raise np.linalg.LinAlgError
        return
    for start in tracked(range(0, order, _PANEL)):
        panel, below = slice(start, start + _PANEL), slice(start + _PANEL, order)
        run_all(partial(update, panel), slices(order - start, _PANEL))
        A[panel, panel] = corner = np.linalg.cholesky(A[panel, panel])
        A[below, panel] = linalg.solve_triangular(corner, A[below, panel].T, lower=True, check_finite=False).T
