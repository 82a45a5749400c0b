"""Exact FDA: picks the form of the problem that suits the shape of the data."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import add

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from ..diagnostics import Diagnostic
from ..runtime.lazy import lazy
from ..runtime.parallel import in_parallel, slices
from .axes import Span
from .conjugate_gradients import Operator, conjugate_gradients
from .labels import Labels, between_factor, centred_means
from .problems import (
    Candidates,
    DirectProblem,
    FeatureScatterProblem,
    GramProblem,
    Problem,
    ScatterProblem,
    delta_from_sample,
)
from .ridge import probes
from .rows import Matrix, Rows, far_origin, shifted, thin_product
from .sampling import TUNING_ROWS, subsample
from .scatter import Scatter, gram

SPARSE_DIRECT_ORDER = 1500
MAX_ITER = 1000
TOL = 1e-8


def is_direct(X: Matrix) -> bool:
    return not sparse.issparse(X) or min(X.shape) <= SPARSE_DIRECT_ORDER


def exact_problem(rows: Rows, labels: Labels, max_iter: int = MAX_ITER, tol: float = TOL) -> Problem:
    if rows.is_sparse and not is_direct(rows.X):
        return IterativeProblem(Centred(rows, labels), max_iter, tol)
    return direct_problem(rows, labels)


def direct_problem(rows: Rows, labels: Labels) -> DirectProblem:
    n, p = rows.shape
    if n >= p:
        return (
            FeatureScatterProblem(rows, labels) if rows.mapping else ScatterProblem(Scatter.of(rows, labels))
        )
    X = rows[0:n]
    return wide_problem(X, gram(X), labels)


def wide_problem(
    X: Matrix, K: np.ndarray, labels: Labels, train: np.ndarray | slice = slice(None)
) -> GramProblem:
    """The problem of the rows `train` of X, given their Gram matrix."""
    origin = far_origin(X)
    rows = Rows(shifted(X, origin))

    def combine_rows(weights: np.ndarray) -> np.ndarray:
        padded = np.zeros((X.shape[0], weights.shape[1]))
        padded[train] = weights
        return rows.transposed_times(padded)

    mean = origin + combine_rows(labels.shares()[:, None])[:, 0]
    return GramProblem(K, labels, float(np.finfo(X.dtype).eps), mean, combine_rows)


class Centred:
    """Products with the centred data, which is never formed."""

    def __init__(self, rows: Rows, labels: Labels) -> None:
        self.n, self.p = rows.shape
        self.origin = far_origin(rows.X) if rows.mapping is None else np.zeros(self.p)
        self.rows = Rows(shifted(rows.X, self.origin)) if rows.mapping is None else rows
        self.labels = labels

    @lazy
    def class_means(self) -> np.ndarray:
        return self.rows.class_means(self.labels)

    @lazy
    def offset(self) -> np.ndarray:
        return self.labels.counts @ self.class_means / self.labels.counts.sum()

    @property
    def mean(self) -> np.ndarray:
        return self.origin + self.offset

    @lazy
    def _shares(self) -> np.ndarray:
        return self.labels.shares()[:, None]

    def between(self) -> np.ndarray:
        return between_factor(centred_means(self.class_means, self.labels.counts), self.labels.counts)

    def times(self, V: np.ndarray) -> np.ndarray:
        return self.rows.times(V) - self.offset @ V

    def transposed_times(self, U: np.ndarray) -> np.ndarray:
        return self.rows.transposed_times(U - U.mean(axis=0))

    def scatter_times(self, V: np.ndarray, delta: float = 0.0) -> np.ndarray:
        """(S_t + δ²I) V."""
        return self.transposed_times(self.times(V) * self._shares) + delta**2 * V

    def gram_times(self, U: np.ndarray, delta: float) -> np.ndarray:
        """(K/n + δ²I) U."""
        return self.times(self.transposed_times(U / self.n)) + delta**2 * U

    def span(self, G: np.ndarray, degrees_of_freedom: Callable[[], float]) -> Span:
        if self.rows.is_sparse:
            return Span.of_scores(self.rows.times(G), self.labels, G.T @ G, degrees_of_freedom)

        def of_scores(part: slice) -> Scatter:
            scores = thin_product(self.rows[part], G).astype(float)
            return Scatter.of(Rows(scores), self.labels[part])

        # Blocks can be large where they are not copied.
        width = self.p // 8 if self.rows.X.flags.forc else self.p
        scatter = reduce(add, in_parallel(of_scores, slices(self.n, max(16, G.shape[1], width))))
        centroids = centred_means(scatter.means, scatter.counts)
        return Span(scatter.counts, centroids, scatter.squares / self.n, G.T @ G, degrees_of_freedom)

    def solve(
        self, delta: float, dual: bool, precondition: Operator, max_iter: int, tol: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The exact candidates G by conjugate gradients, on the n × n system if `dual`, and the residuals."""
        apply = partial(self.gram_times if dual else self.scatter_times, delta=delta)
        right = self.labels.targets() / np.sqrt(self.n) if dual else self.between()
        solution, residuals = conjugate_gradients(apply, right, precondition, max_iter, tol)
        return self.transposed_times(solution) if dual else solution, residuals


class IterativeProblem(Problem):
    """Large sparse data."""

    def __init__(self, data: Centred, max_iter: int, tol: float) -> None:
        self.data, self.max_iter, self.tol = data, max_iter, tol
        self.counts, self.mean = data.labels.counts, data.mean

    def auto_delta(self) -> float:
        X = self.data.rows.X
        rows = subsample(X.shape[0], TUNING_ROWS)
        return delta_from_sample(gram(X[rows]), self.data.labels, rows)

    def typical_delta(self) -> float:
        return float(np.sqrt(self._variances.sum() / min(self.data.n, self.data.p)))

    def small_delta(self) -> float:
        return float(np.sqrt(1e-4 * self._variances.sum() / self.data.n))

    def candidates(self, delta: float) -> Candidates:
        G, residuals = self.data.solve(delta, *self._form(delta), self.max_iter, self.tol)
        span = self.data.span(G, partial(self._degrees_of_freedom, delta))
        if residuals[-1] <= self.tol:
            return Candidates(G, span, residuals)
        text = (
            f"The sparse solve did not converge: its residual is {residuals[-1]:.1e} after "
            f"{len(residuals):,} steps. Use a larger δ or max_iter, or scale the features."
        )
        return Candidates(G, span, residuals, (Diagnostic(text, "convergence", "warning"),))

    @lazy
    def _variances(self) -> np.ndarray:
        return mean_variance_axis(self.data.rows.X, 0)[1]

    def _form(self, delta: float) -> tuple[bool, Operator]:
        """Whether to iterate on the n × n system, and the preconditioner."""
        # At δ = 0 only the plain p × p iteration is sure to reach the pseudo-inverse solution.
        dual = delta > 0 and self.data.p > self.data.n and self.data.labels.weights is None
        diagonal = self._variances[:, None] + delta**2 if delta > 0 and not dual else 1.0
        return dual, lambda R: R / diagonal

    def _degrees_of_freedom(self, delta: float) -> float:
        """From rough fits to a few random targets."""
        data, (dual, precondition) = self.data, self._form(delta)
        Z = probes(data.n, 2)
        right = Z if dual else data.rows.transposed_times(Z * np.sqrt(data.labels.shares())[:, None])
        if not dual:
            right -= np.outer(data.offset, np.sqrt(data.labels.shares()) @ Z)
        apply = partial(data.gram_times if dual else data.scatter_times, delta=delta)
        product = float(
            np.vdot(right, conjugate_gradients(apply, right, precondition, self.max_iter, 0.02)[0])
        )
        return data.n - 1 - delta**2 * product if dual else product
