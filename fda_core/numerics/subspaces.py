"""Two-stage FDA: find a small subspace, then solve exactly inside it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from ..runtime.lazy import lazy
from ..runtime.progress import tracked
from .axes import Axes
from .exact import Centred, direct_problem, is_direct
from .labels import centred_means
from .problems import Candidates, Problem
from .rows import Rows, dense, product
from .sampling import subsample

_OVERSAMPLING = 10
_POWER_STEPS = 2
Bases = tuple[np.ndarray, np.ndarray]
"""Principal directions, and directions of the class means."""


class SubspaceProblem(Problem):
    def __init__(self, data: Centred, principal: np.ndarray, of_means: np.ndarray) -> None:
        """Both have orthonormal columns, so δ means inside their span what it means outside."""
        basis = np.hstack([principal, of_means])
        self.data, self.n_principal = data, principal.shape[1] if basis.size else 1
        self.basis = basis = basis if basis.size else np.zeros((data.p, 1))
        self.counts, self.mean = data.labels.counts, data.mean
        mapping = data.rows.mapping or (lambda block: block)
        # Closing over `self` would make a cycle, which keeps the data alive after the fit.
        inside = Rows(data.rows.X, lambda block: product(mapping(block), basis), basis.shape[1])
        self.inner = direct_problem(inside, data.labels)

    def auto_delta(self) -> float:
        return self.inner.auto_delta()

    def typical_delta(self) -> float:
        return self.inner.typical_delta()

    def small_delta(self) -> float:
        return self.inner.small_delta()

    def optimism(self, axes: Axes) -> np.ndarray | float:
        """A direction made of class means holds each row's own noise, and so scores that row too well."""
        of_means = self.basis[:, self.n_principal :]
        if not of_means.size:
            return 0.0
        means = centred_means(self.data.class_means, self.counts)
        amounts = np.linalg.lstsq((means @ of_means).T, of_means.T @ axes.weights)[0]
        return (
            self._noise_outside * (amounts - amounts.mean(axis=0)) / np.maximum(self.counts - 1, 1)[:, None]
        )

    @lazy
    def _noise_outside(self) -> float:
        """The within-class variance that the subspace does not hold, from some of the rows."""
        data = self.data
        rows = subsample(data.n, max(30, min(300, 2_000_000 // data.p)))
        residuals = dense(data.rows[rows]) - data.class_means[data.labels.codes[rows]]
        return float(np.sum(residuals**2) - np.sum((residuals @ self.basis) ** 2)) / len(rows)

    def solve_many_cheaply(self) -> bool:
        return self.inner.solve_many_cheaply()

    def candidates(self, delta: float) -> Candidates:
        found = self.inner.candidates(delta)
        return found._replace(directions=self.basis @ found.directions)


def principal_basis(data: Centred, rank: int, rng: np.random.Generator) -> Bases:
    """The top principal directions, exactly."""
    none = np.zeros((data.p, 0))
    if not data.rows.is_sparse or is_direct(data.rows.X):
        return direct_problem(data.rows, data.labels).principal_axes()[1][:, :rank], none
    scatter = LinearOperator((data.p, data.p), lambda v: data.scatter_times(v.reshape(-1, 1)), dtype=float)
    values, vectors = eigsh(scatter, rank, v0=rng.standard_normal(data.p))
    return vectors[:, values > 1e-12 * values.max()], none


def centroid_basis(data: Centred, rank: int, rng: np.random.Generator) -> Bases:
    """The span of the centred class means, whatever the rank."""
    between = data.between()
    return np.zeros((data.p, 0)), _orthonormal(between, _noise(data) * np.linalg.norm(between))


def principal_and_centroid_basis(data: Centred, rank: int, rng: np.random.Generator) -> Bases:
    """The top rank − q principal directions by randomized SVD, and the q of the class means they miss."""
    between = data.between()
    n_principal = rank - between.shape[1]
    if n_principal <= 0:
        none, of_means = centroid_basis(data, rank, rng)
        return none, of_means[:, :rank]
    principal = _randomized_principal(data, n_principal, rng)
    missed = between - principal @ (principal.T @ between)
    missed -= principal @ (principal.T @ missed)  # Once is not enough when little is left.
    return principal, _orthonormal(missed, _noise(data) * np.linalg.norm(between))


def _randomized_principal(data: Centred, rank: int, rng: np.random.Generator) -> np.ndarray:
    """Subspace iteration, orthonormalized on the shorter side of the data, where that is cheap."""
    is_wide = data.p > data.n
    width = min(rank + _OVERSAMPLING, data.n, data.p)
    basis = rng.standard_normal((min(data.n, data.p), width))
    for _ in tracked(range(_POWER_STEPS)):
        basis = np.linalg.qr(data.gram_times(basis, 0.0) if is_wide else data.scatter_times(basis))[0]
    image = data.transposed_times(basis) if is_wide else data.scatter_times(basis)
    values, rotation = np.linalg.eigh(image.T @ image if is_wide else basis.T @ image)
    top = np.flatnonzero(values > max(1e-13, _noise(data) ** 2) * values[-1])[::-1][:rank]
    return image @ (rotation[:, top] / np.sqrt(values[top])) if is_wide else basis @ rotation[:, top]


def _orthonormal(A: np.ndarray, noise: float) -> np.ndarray:
    left, singular, _ = np.linalg.svd(A, full_matrices=False)
    return left[:, singular > noise]


def _noise(data: Centred) -> float:
    return max(1e-11, 100 * float(np.finfo(data.rows[0:1].dtype).eps))


REDUCTIONS: dict[str, Callable[[Centred, int, np.random.Generator], Bases]] = {
    "svd-qr": principal_and_centroid_basis,
    "pca": principal_basis,
    "qr": centroid_basis,
}
