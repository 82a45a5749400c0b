"""Two-stage FDA: find a small subspace, then solve exactly inside it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from .axes import Span
from .exact import Centred, direct_problem, is_direct
from .problems import Problem
from .progress import tracked
from .rows import Rows, product

_OVERSAMPLING = 10
_POWER_STEPS = 2


class SubspaceProblem(Problem):
    def __init__(self, data: Centred, basis: np.ndarray) -> None:
        """`basis` has orthonormal columns, so δ means inside it what it means outside."""
        self.basis = basis = basis if basis.size else np.zeros((data.p, 1))
        self.counts, self.mean = data.labels.counts, data.mean
        mapping = data.rows.mapping or (lambda block: block)
        # Closing over `self` would make a cycle, which keeps the data alive after the fit.
        inside = Rows(data.rows.X, lambda block: product(mapping(block), basis), basis.shape[1])
        self.inner = direct_problem(inside, data.labels)

    def auto_delta(self) -> float:
        return self.inner.auto_delta()

    def solve_many_cheaply(self) -> bool:
        return self.inner.solve_many_cheaply()

    def candidates(self, delta: float) -> tuple[np.ndarray, Span]:
        directions, span = self.inner.candidates(delta)
        return self.basis @ directions, span


def principal_basis(data: Centred, rank: int, rng: np.random.Generator) -> np.ndarray:
    """The top principal directions, exactly."""
    if not data.rows.is_sparse or is_direct(data.rows.X):
        return direct_problem(data.rows, data.labels).principal_axes()[1][:, :rank]
    scatter = LinearOperator((data.p, data.p), lambda v: data.scatter_times(v.reshape(-1, 1)), dtype=float)
    values, vectors = eigsh(scatter, rank, v0=rng.standard_normal(data.p))
    return vectors[:, values > 1e-12 * values.max()]


def centroid_basis(data: Centred, rank: int, rng: np.random.Generator) -> np.ndarray:
    """The span of the centred class means, whatever the rank."""
    between = data.between()
    return _orthonormal(between, _noise(data) * np.linalg.norm(between))


def principal_and_centroid_basis(data: Centred, rank: int, rng: np.random.Generator) -> np.ndarray:
    """The top rank − q principal directions by randomized SVD, and the q of the class means they miss."""
    between = data.between()
    n_principal = rank - between.shape[1]
    if n_principal <= 0:
        return centroid_basis(data, rank, rng)[:, :rank]
    principal = _randomized_principal(data, n_principal, rng)
    missed = between - principal @ (principal.T @ between)
    missed -= principal @ (principal.T @ missed)  # Once is not enough when little is left.
    return np.hstack([principal, _orthonormal(missed, _noise(data) * np.linalg.norm(between))])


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


REDUCTIONS: dict[str, Callable[[Centred, int, np.random.Generator], np.ndarray]] = {
    "svd-qr": principal_and_centroid_basis,
    "pca": principal_basis,
    "qr": centroid_basis,
}
