"""A problem is the part of a fit that does not depend on δ. It never changes, and can be solved at any δ."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..diagnostics import Diagnostic
from ..runtime.lazy import lazy
from ..runtime.parallel import run_all, slices
from .axes import FLAT, Axes, Span, best_axes
from .labels import Labels, between_factor, centred_means, class_targets
from .ridge import EPS, Inverse, RidgeSystem
from .rows import Rows, thin_product
from .sampling import TUNING_ROWS, subsample
from .scatter import Scatter
from .tuning import STEP, Judge, scan, search

_SEARCH_ORDER = 600
Revision = Callable[[np.ndarray, Span], Span]
"""Corrects what a sketch says of some directions, before they are judged."""


class Candidates(NamedTuple):
    """A few directions that hold the axes, or nearly."""

    directions: np.ndarray
    span: Span
    residuals: np.ndarray = np.zeros(0)
    """After each step of an iterative solve."""
    notes: tuple[Diagnostic, ...] = ()


@dataclass(frozen=True)
class Solution:
    delta: float
    axes: Axes
    residuals: np.ndarray
    notes: tuple[Diagnostic, ...] = ()


class Problem(ABC):
    counts: np.ndarray
    mean: np.ndarray
    """Scores are (row − mean) times the weights of the axes."""

    @abstractmethod
    def candidates(self, delta: float) -> Candidates: ...

    def solve(self, delta: float) -> Solution:
        directions, span, residuals, notes = self.candidates(delta)
        return Solution(delta, best_axes(span, delta).through(directions), residuals, notes)

    @abstractmethod
    def auto_delta(self) -> float:
        """The δ with the least `prediction_error`, if the rows are independent."""

    @abstractmethod
    def typical_delta(self) -> float:
        """The spread of the rows along a typical direction, where a search for δ starts."""

    @abstractmethod
    def small_delta(self) -> float:
        """Stands in for δ = 0 where a fit passes through every row, and only a limit can be taken."""

    def optimism(self, axes: Axes) -> np.ndarray | float:
        """How far each centroid was pushed out by a use of the labels other than the ridge regression."""
        return 0.0

    def solve_many_cheaply(self) -> bool:
        """Get ready for a whole path of δ. True if each solve is then a few small products."""
        return False


class DirectProblem(Problem):
    """One that holds a whole scatter or Gram matrix, which does not depend on the labels."""

    system: RidgeSystem

    def candidates(self, delta: float) -> Candidates:
        return Candidates(*self.candidates_from(self.system.inverse(delta)))

    @abstractmethod
    def candidates_from(self, inverse: Inverse) -> tuple[np.ndarray, Span]: ...

    def trial(self, delta: float, revise: Revision = lambda G, span: span) -> Span | None:
        """A fit that is good enough to judge δ by, or None if the matrix is singular there."""
        inverse = self.system.rough_inverse(delta)
        return inverse and revise(*self.candidates_from(inverse))

    def searched_delta(
        self,
        start: float,
        trial: Callable[[float], Span | None] | None = None,
        narrowest: float | None = None,
    ) -> float:
        """The best δ from a few Cholesky factors. `narrowest` defaults to a narrow feature's spread."""
        variances = self.system.matrix.diagonal()
        if not len(variances := variances[variances > 0]):
            return 0.0
        judge, fit = Judge(), trial or self.trial
        narrowest = narrowest or np.sqrt(np.percentile(variances, 2))
        return search(
            lambda delta: judge(fit(delta)),
            start,
            min(narrowest / 10, start / 100),
            np.sqrt(variances.sum()),
            narrowest,
        )

    def typical_delta(self) -> float:
        variances = self.system.matrix.diagonal()
        return float(np.sqrt(variances.clip(0).sum() / max(np.sum(variances > 0), 1)))

    def small_delta(self) -> float:
        return self.system.small_delta()

    def solve_many_cheaply(self) -> bool:
        return len(self.system.matrix) <= 4000 and self.system.spectrum.rank > 0

    @abstractmethod
    def principal_axes(self) -> tuple[np.ndarray, np.ndarray]:
        """The variances of the principal components, and the weights that give their scores."""


class ScatterProblem(DirectProblem):
    """Tall data: G = (S_t + δ²I)⁻¹ B."""

    def __init__(self, scatter: Scatter) -> None:
        self.scatter = scatter
        present = scatter.counts > 0
        self.counts, means = scatter.counts[present], scatter.means[present]
        self.n = self.counts.sum()
        self.centred = centred_means(means, self.counts)
        self.mean = scatter.origin + (means[0] - self.centred[0])
        self.between = between_factor(self.centred, self.counts)
        total = (np.sqrt(self.n) * self.between) @ (np.sqrt(self.n) * self.between.T)
        total += scatter.squares
        total /= self.n
        self.system = RidgeSystem(total, scatter.eps)

    def auto_delta(self) -> float:
        values, vectors = self.principal_axes()
        fitted = vectors.T @ self.between / np.sqrt(values)[:, None]
        return float(scan(values, fitted, self.n, len(self.counts)))

    def candidates_from(self, inverse: Inverse) -> tuple[np.ndarray, Span]:
        between, targets = self._fewest
        G = inverse.times(between).astype(float, copy=False)
        within = G.T @ thin_product(self.scatter.squares, G) / self.n
        rounding = 10 * self.scatter.eps * np.max(self.scatter.squares.diagonal() @ G**2) / self.n
        flat = min(max(FLAT, rounding), 1e-6)
        return G, Span(
            self.counts, self.centred @ G, within, G.T @ G, inverse.degrees_of_freedom, flat, None, targets
        )

    @lazy
    def _fewest(self) -> tuple[np.ndarray, np.ndarray]:
        """B and the targets, turned so that p columns will do however many classes there are."""
        if self.between.shape[1] <= len(self.between):
            return self.between, class_targets(self.counts)
        turn = np.linalg.qr(self.between.T)[0]
        return self.between @ turn, class_targets(self.counts) @ turn

    def principal_axes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.system.spectrum.significant()


class FeatureScatterProblem(ScatterProblem):
    """Tall kernel features, whose rows are kept at hand for the choice of δ."""

    def __init__(self, rows: Rows, labels: Labels, scatter: Scatter | None = None) -> None:
        super().__init__(scatter or Scatter.of(rows, labels))
        self.rows, self.labels = rows, labels

    def auto_delta(self) -> float:
        if len(self.mean) > _SEARCH_ORDER and self.n > 2 * len(self.mean):
            return self.searched_delta(self.typical_delta() / STEP)  # Most directions of a kernel are narrow.
        values, vectors = self.principal_axes()
        fitted = vectors.T @ self.between / np.sqrt(values)[:, None]
        sample = subsample(self.rows.shape[0], TUNING_ROWS)
        U = (self.rows[sample] - self.mean) @ vectors / np.sqrt(self.n * values)
        return float(scan(values, fitted, self.n, len(self.counts), (U, self.labels.targets(sample))))


class GramProblem(DirectProblem):
    """Wide data and kernels: G = Xcᵀ α, with α = (K/n + δ²I)⁻¹ Y.

    `gram` is centred in place. `lift` turns α into weights on the features. Without it the weights are α
    itself, to be applied to rows of the kernel matrix.
    """

    def __init__(
        self,
        gram: np.ndarray,
        labels: Labels,
        eps: float = EPS,
        mean: np.ndarray | None = None,
        lift: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> None:
        self.labels, self.counts, self.lift, self.eps = labels, labels.counts, lift, eps
        self.n, self.shares = labels.counts.sum(), labels.shares()
        row_means = gram @ self.shares
        self.mean = row_means if mean is None else mean
        column_offsets = row_means - row_means @ self.shares

        def centre(part: slice) -> None:
            block = gram[part]
            block -= row_means[part, None]
            block -= column_offsets
            block /= self.n
            if labels.weights is not None:
                block *= np.sqrt(np.outer(labels.weights[part], labels.weights))

        noise = 10 * EPS * gram.diagonal().mean()  # Centring leaves the rounding of what it takes away.
        run_all(centre, slices(*gram.shape))
        self.system = RidgeSystem(gram, eps, noise, TUNING_ROWS)

    @lazy
    def targets(self) -> np.ndarray:
        return self.labels.weighted(self.labels.targets(), 0.5)

    def auto_delta(self) -> float:
        K = self.system.matrix
        if len(K) > TUNING_ROWS:
            rows = subsample(len(K), TUNING_ROWS)
            return delta_from_sample(K[np.ix_(rows, rows)] * len(K), self.labels, rows, self.eps)
        values, vectors = self.system.spectrum.significant()
        return float(
            scan(values, vectors.T @ self.targets, len(K), len(self.counts), (vectors, self.targets))
        )

    def candidates_from(self, inverse: Inverse) -> tuple[np.ndarray, Span]:
        alpha, span = self._dual(inverse)
        return self.lift(alpha), span

    def solve(self, delta: float) -> Solution:
        alpha, span = self._dual(self.system.inverse(delta))
        axes = best_axes(span, delta).through(alpha)
        return Solution(delta, replace(axes, weights=self.lift(axes.weights)), np.zeros(0))

    def _dual(self, inverse: Inverse) -> tuple[np.ndarray, Span]:
        labels = self.labels
        alpha = labels.weighted(inverse.times(self.targets).astype(float), 0.5) / np.sqrt(self.n)
        alpha -= np.outer(self.shares, alpha.sum(axis=0))
        scores = self.n * labels.weighted(self.system.matrix @ labels.weighted(alpha, -0.5), -0.5)
        return alpha, Span.of_scores(scores, labels, alpha.T @ scores, inverse.degrees_of_freedom)

    def principal_axes(self) -> tuple[np.ndarray, np.ndarray]:
        values, vectors = self.system.spectrum.significant()
        return values, self.lift((vectors - vectors.mean(axis=0)) / np.sqrt(len(vectors) * values))


def delta_from_sample(gram: np.ndarray, labels: Labels, rows: np.ndarray, eps: float = EPS) -> float:
    """Choose δ on the Gram matrix of some rows. What carries over to all is nδ², the ridge penalty."""
    delta = GramProblem(gram, Labels.of(labels.codes[rows]), eps).auto_delta()
    return delta * float(np.sqrt(len(rows) / len(labels.codes)))
