"""FDA from a sketch of the longer side of the data, optionally refined toward the exact answer."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from .axes import Span
from .exact import Centred, direct_problem
from .problems import DirectProblem, Problem, ScatterProblem
from .rows import Rows, require_finite
from .scatter import Scatter, squares_about
from .sketches import Sketch

HEAVY = 5e9
"""From this many multiplications on, squaring a sketch in single precision saves time worth having."""
LEAST_RIDGE = 1e-5
"""A δ² above this share of the mean squared row hides the rounding of single precision."""


class SketchedProblem(Problem):
    is_wide: bool
    residuals = np.zeros(0)

    def __init__(self, data: Centred, sketch: Sketch, n_iter: int) -> None:
        self.data, self.sketch, self.n_iter, self.counts = data, sketch, n_iter, data.labels.counts

    @abstractmethod
    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]: ...

    @abstractmethod
    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The sketch's estimate of the eigenpairs of the smaller of the scatter and the Gram matrix."""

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

    is_wide = False

    def __init__(self, data: Centred, sketch: Sketch, n_iter: int) -> None:
        super().__init__(data, sketch, n_iter)
        with np.errstate(invalid="ignore", over="ignore"):
            sketched, means = sketch.with_class_means(data.rows.X, data.labels)
        squares = squares_about(sketched, sketch.of_classes(data.labels).astype(sketched.dtype), means)
        eps = float(np.finfo(sketched.dtype).eps)
        self.inner = ScatterProblem(Scatter(self.counts, data.origin, means, squares, eps))
        self.mean = self.inner.mean

    def auto_delta(self) -> float:
        # S_w is as noisy as one from this many rows. The means are not, and held-out accuracy peaks at
        # about half the δ that so few rows would need.
        return self.inner.auto_delta(effective_rows=self.sketch.size + len(self.counts)) / 2

    def solve_many_cheaply(self) -> bool:
        return self.inner.solve_many_cheaply() and self.n_iter == 0

    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]:
        G = self.inner.system.solve(self.inner.between, delta)
        return G, self.data.span(G)

    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        return self.inner.principal_axes()


class FeatureSketchProblem(SketchedProblem):
    """Wide data: solve on random combinations of the features, and map the directions back."""

    is_wide = True

    def __init__(self, data: Centred, sketch: Sketch, n_iter: int) -> None:
        super().__init__(data, sketch, n_iter)
        self.mean = data.origin + data.rows.mean()
        self.projected = sketch.apply(data.rows.X.T).T
        cells = self.projected.ravel("K")
        with np.errstate(over="ignore"):
            self.mean_square = float(require_finite(cells @ cells)) / data.n
        self.is_heavy = cells.size * min(self.projected.shape) > HEAVY and 1e-20 < self.mean_square < 1e20

    @cached_property
    def inner(self) -> DirectProblem:
        return direct_problem(Rows(self.projected), self.data.labels)

    @cached_property
    def rough(self) -> DirectProblem:
        """The same in single precision, whose rounding is far below the sketch's own error."""
        return direct_problem(Rows(self.projected.astype(np.float32, copy=False)), self.data.labels)

    def auto_delta(self) -> float:
        return self.inner.auto_delta()

    def solve_many_cheaply(self) -> bool:
        return not self.is_heavy and self.inner.solve_many_cheaply() and self.n_iter == 0

    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]:
        may_round = self.is_heavy and delta**2 > LEAST_RIDGE * self.mean_square
        directions, span = (self.rough if may_round else self.inner).candidates(delta)
        G = self.sketch.expand(directions)
        return G, replace(span, lengths=G.T @ G)

    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        values, weights = self.inner.principal_axes()
        scores = Rows(self.projected).centred_times(self.inner.mean, weights)
        return values, scores / np.sqrt(len(scores) * values)
