"""FDA from a sketch of the longer side of the data, optionally refined toward the exact answer."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from .axes import Span
from .exact import Centred, direct_problem
from .labels import Labels
from .problems import DirectProblem, Problem, ScatterProblem
from .rows import Matrix, Rows
from .scatter import Scatter, squares_about
from .sketches import Sketch


class SketchedProblem(Problem):
    inner: DirectProblem
    sketch: Sketch
    data: Centred
    n_iter: int
    is_wide: bool
    residuals = np.zeros(0)

    @abstractmethod
    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]: ...

    @abstractmethod
    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The sketch's estimate of the eigenpairs of the smaller of the scatter and the Gram matrix."""

    def solve_many_cheaply(self) -> bool:
        return self.inner.solve_many_cheaply() and self.n_iter == 0

    def candidates(self, delta: float) -> tuple[np.ndarray, Span]:
        if self.n_iter == 0:
            return self.unrefined(delta)
        values, vectors = self.sketched_spectrum()
        inverses = 1 / (values + delta**2)
        # Directions that the sketch missed are weighted like its weakest. At δ = 0 they are left alone
        # if the sketch had room for them, since then they are missing from the data too.
        may_miss = 0 < len(values) < len(vectors) and (delta > 0 or len(values) > 0.5 * self.sketch.size)

        def precondition(R: np.ndarray) -> np.ndarray:
            coordinates = vectors.T @ R
            result = vectors @ (inverses[:, None] * coordinates)
            return result + inverses[-1] * (R - vectors @ coordinates) if may_miss else result

        # The first step only reproduces the sketch's own solution.
        tol = max(1e-13, float(np.finfo(self.data.rows.X.dtype).eps))
        G, self.residuals = self.data.solve(delta, self.is_wide, precondition, self.n_iter + 1, tol)
        return G, self.data.span(G)


class RowSketchProblem(SketchedProblem):
    """Tall data: exact class means, and S_w from random combinations of the class-centred rows."""

    inner: ScatterProblem
    is_wide = False

    def __init__(self, X: Matrix, labels: Labels, sketch: Sketch, n_iter: int) -> None:
        self.sketch, self.n_iter, self.data = sketch, n_iter, Centred(Rows(X), labels)
        self.counts, self.mean = labels.counts, self.data.mean
        sketched, means = sketch.apply(self.data.rows.X), self.data.class_means
        squares = squares_about(sketched, sketch.apply(labels.indicator(dtype=X.dtype).T), means)
        eps = float(np.finfo(X.dtype).eps)
        self.inner = ScatterProblem(Scatter(self.counts, self.data.origin, means, squares, eps))

    def auto_delta(self) -> float:
        # S_w is as noisy as one from this many rows. The means are not, and held-out accuracy peaks at
        # about half the δ that so few rows would need.
        return self.inner.auto_delta(effective_rows=self.sketch.size + len(self.counts)) / 2

    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]:
        G = self.inner.system.solve(self.inner.between, delta)
        return G, self.data.span(G)

    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        return self.inner.principal_axes()


class FeatureSketchProblem(SketchedProblem):
    """Wide data: solve on random combinations of the features, and map the directions back."""

    is_wide = True

    def __init__(self, X: Matrix, labels: Labels, sketch: Sketch, n_iter: int) -> None:
        self.sketch, self.n_iter, self.counts = sketch, n_iter, labels.counts
        self.data = Centred(Rows(X), labels)
        self.mean = self.data.mean
        self.projected = Rows(sketch.apply(self.data.rows.X.T).T)
        self.inner = direct_problem(self.projected, labels)

    def auto_delta(self) -> float:
        return self.inner.auto_delta()

    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]:
        directions, span = self.inner.candidates(delta)
        G = self.sketch.expand(directions)
        return G, replace(span, lengths=G.T @ G)

    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        values, weights = self.inner.principal_axes()
        scores = self.projected.centred_times(self.inner.mean, weights)
        return values, scores / np.sqrt(len(scores) * values)
