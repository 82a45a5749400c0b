"""FDA from a sketch of the longer side of the data, optionally refined toward the exact answer."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ..runtime.lazy import lazy
from ..runtime.parallel import in_parallel, slices
from .axes import Span, best_axes, residual_share
from .calibration import OutOfSample
from .exact import Centred, direct_problem
from .problems import Candidates, DirectProblem, Problem, ScatterProblem
from .ridge import RidgeSystem
from .rows import Rows, of_sample, product, require_finite
from .sampling import subsample
from .scatter import Scatter, squares_of
from .sketches import Sketch
from .tuning import STEP

Inner = TypeVar("Inner", bound=DirectProblem)

_JUDGING_ROWS = 2000
_NEAR_CHANCE = 0.7
"""A sketch that keeps this share of a guesser's errors says nothing of what all the features hold."""
_LARGE_ORDER = 1000
"""With more features than this, and far fewer rows in the sketch, the system of those rows is quicker."""
HEAVY = 2e9
"""From this many multiplications on, squaring a sketch in single precision saves time worth having."""
LEAST_RIDGE = 1e-5
"""A δ² above this share of the mean squared row hides the rounding of single precision."""


class Trial(NamedTuple):
    """A fit at one δ, and what it would do with new rows."""

    delta: float
    new_rows: OutOfSample
    degrees_of_freedom: float

    @classmethod
    def of(cls, span: Span, delta: float) -> Trial:
        axes, used, n = best_axes(span, delta), span.degrees_of_freedom(), span.counts.sum()
        moments = axes.centroids, span.counts / n, axes.targets, axes.within
        return cls(delta, OutOfSample.leave_one_out(*moments, residual_share(used, n), n), used)


class SketchedProblem(Problem, Generic[Inner]):
    is_wide: bool

    def __init__(self, data: Centred, sketch: Sketch, n_iter: int, sum_of_squares: float) -> None:
        self.data, self.sketch, self.n_iter, self.counts = data, sketch, n_iter, data.labels.counts
        self.mean_square = float(require_finite(np.array(sum_of_squares))) / data.n
        order, length = sorted([sketch.size, min(data.n, data.p)])
        is_double = data.rows.X.dtype == float
        self.is_heavy = is_double and length * order**2 > HEAVY and 1e-20 < self.mean_square < 1e20

    @abstractmethod
    def squared_in(self, dtype: DTypeLike) -> Inner: ...

    @lazy
    def inner(self) -> Inner:
        return self.squared_in(self.data.rows.X.dtype)

    @lazy
    def rough(self) -> Inner:
        """The same in single precision, whose rounding is far below the sketch's own error."""
        return self.squared_in(np.float32)

    def inner_for(self, delta: float) -> Inner:
        return self.rough if self.is_heavy and delta**2 > LEAST_RIDGE * self.mean_square else self.inner

    @abstractmethod
    def _search_from(self) -> tuple[Inner, float, float | None]:
        """The problem on which δ is sought, the first δ to try, and the spread of its narrowest direction."""

    @abstractmethod
    def _revise(self, G: np.ndarray, span: Span) -> Span: ...

    @abstractmethod
    def shortfall(self) -> float:
        """An estimate of the accuracy that a larger sketch could still gain."""

    @lazy
    def _searched(self) -> tuple[float, Trial | None]:
        """The best δ, and the trial that came nearest to it: of two, the larger."""
        (inner, start, narrowest), spans = self._search_from(), dict[float, Span]()

        def trial(delta: float) -> Span | None:
            if span := inner.trial(delta, self._revise):
                used = span.degrees_of_freedom()  # Found now, so that the span lets go of its factor.
                span = spans[delta] = replace(span, degrees_of_freedom=lambda: used)
            return span

        best = inner.searched_delta(start, trial, narrowest)
        nearest = min(
            sorted(spans)[::-1], key=lambda delta: round(abs(np.log(delta / best)), 6), default=None
        )
        return best, None if nearest is None else Trial.of(spans[nearest], nearest)

    @property
    def best(self) -> Trial | None:
        return self._searched[1]

    def auto_delta(self) -> float:
        return self._searched[0]

    def loss_at(self, delta: float) -> float:
        """The accuracy that is lost to too small a δ, which no affordable size makes up for."""
        if self.n_iter or self.best is None or delta > self.best.delta / STEP:
            return 0.0
        span = self.inner_for(delta).trial(delta, self._revise)
        return Trial.of(span, delta).new_rows.error_rate() - self.best.new_rows.error_rate() if span else 0.0

    def typical_delta(self) -> float:
        return (self.rough if self.is_heavy else self.inner).typical_delta()

    def small_delta(self) -> float:
        return self.inner.small_delta()

    def solve_many_cheaply(self) -> bool:
        return not self.is_heavy and self.inner.solve_many_cheaply() and self.n_iter == 0

    @abstractmethod
    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]: ...

    @abstractmethod
    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The sketch's estimate of the eigenpairs of the smaller of the scatter and the Gram matrix."""

    def candidates(self, delta: float) -> Candidates:
        if self.n_iter == 0:
            return Candidates(*self.unrefined(delta))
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
        G, residuals = self.data.solve(delta, self.is_wide, precondition, self.n_iter + 1, tol)
        return Candidates(G, self.data.span(G, lambda: float(np.sum(values * inverses))), residuals)


class RowSketchProblem(SketchedProblem[ScatterProblem]):
    """Tall data: exact class means, and S_w from random combinations of the class-centred rows."""

    is_wide = False

    def __init__(self, data: Centred, sketch: Sketch, n_iter: int) -> None:
        with np.errstate(invalid="ignore", over="ignore"):
            # The means come with the sketch, which spares `data` its own pass for them.
            self.bands, data.class_means = sketch.with_class_means(data.rows.X, data.labels)
        mixing = sketch.of_classes(data.labels).astype(data.rows.X.dtype)
        pairs = [(band, mixing[rows]) for band, rows in zip(self.bands, sketch.bands(data.p), strict=True)]
        sizes = in_parallel(lambda pair: _subtract(*pair, data.class_means), pairs)
        super().__init__(data, sketch, n_iter, sum(sizes))
        self.mean = data.mean

    def squared_in(self, dtype: DTypeLike) -> ScatterProblem:
        squares, eps = squares_of(self.bands, dtype), float(np.finfo(dtype).eps)
        return ScatterProblem(Scatter(self.counts, self.data.origin, self.data.class_means, squares, eps))

    @lazy
    def _real_rows(self) -> np.ndarray:
        return subsample(self.data.n, _JUDGING_ROWS)

    def _revise(self, G: np.ndarray, span: Span) -> Span:
        scores = of_sample(lambda block: Rows(block).times(G), self.data.rows.X, self._real_rows)
        scores -= (self.data.class_means @ G)[self.data.labels.codes[self._real_rows]]
        return replace(span, within=scores.T @ scores / len(scores))

    def _search_from(self) -> tuple[ScatterProblem, float, float]:
        inner = self.rough if self.is_heavy else self.inner
        # The classes may differ in one feature in tiny units, or in the gap between two that nearly agree,
        # as in spectra. Single precision cannot see such a gap.
        variances = inner.system.matrix.diagonal()
        narrowest = 1e-4 * np.sqrt(variances[variances > 0].min(initial=variances.max()))
        is_too_rough = self.is_heavy and inner.system.rough_inverse(narrowest) is None
        return self.inner if is_too_rough else inner, self.typical_delta(), narrowest

    def shortfall(self) -> float:
        """A covariance from s rows adds about (degrees of freedom)/s to the variance of the scores."""
        if self.best is None:
            return 0.0
        excess, new_rows = min(self.best.degrees_of_freedom / self.sketch.size, 0.9), self.best.new_rows
        return new_rows.error_rate() - new_rows.error_rate(1 - excess)

    @lazy
    def _dual(self) -> tuple[np.ndarray, RidgeSystem]:
        """A, whose last rows are Bᵀ, so that AᵀA is the sketched S_t. And the system of AAᵀ."""
        A = np.vstack([*self.bands, self.data.between().T], dtype=float)
        A[: self.sketch.size] /= np.sqrt(self.data.n)
        return A, RidgeSystem(squares_of([A[:, part].T for part in slices(self.data.p, len(A))], float))

    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]:
        is_short = self.data.p > max(_LARGE_ORDER, 1.5 * (self.sketch.size + len(self.counts)))
        if is_short and delta**2 > LEAST_RIDGE * self.mean_square:
            A, system = self._dual
            inverse = system.inverse(delta)
            G = A.T @ inverse.times(np.eye(len(A), len(A) - self.sketch.size, -self.sketch.size))
            return G, self.data.span(G, inverse.degrees_of_freedom)
        inner = self.inner_for(delta)
        inverse = inner.system.inverse(delta)
        G = inverse.times(inner.between)
        return G, self.data.span(G, inverse.degrees_of_freedom)

    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        return self.inner.principal_axes()


def _subtract(band: np.ndarray, mixing: np.ndarray, means: np.ndarray) -> float:
    """Take mixing @ means from the band, in strips that fit in the cache. Returns its new sum of squares."""
    total = 0.0
    for strip in slices(len(band), 32 * band.shape[1]):
        band[strip] -= product(mixing[strip], means)
        total += float(np.vdot(band[strip], band[strip]))
    return total


class FeatureSketchProblem(SketchedProblem[DirectProblem]):
    """Wide data: solve on random combinations of the features, and map the directions back."""

    is_wide = True

    def __init__(self, data: Centred, sketch: Sketch, n_iter: int) -> None:
        self.mean = data.origin + data.rows.mean()
        self.sketched = sketch.apply(data.rows.X.T).T
        cells = self.sketched.ravel("K")
        super().__init__(data, sketch, n_iter, float(np.vdot(cells, cells)))

    def squared_in(self, dtype: DTypeLike) -> DirectProblem:
        return direct_problem(Rows(self.sketched.astype(dtype, copy=False)), self.data.labels)

    def _revise(self, G: np.ndarray, span: Span) -> Span:
        """Mapping a direction back to the features lengthens it."""
        return replace(span, lengths=self.data.p / len(G) * span.lengths)

    def _search_from(self) -> tuple[DirectProblem, float, None]:
        # The sketch adds noise to every direction, so δ is seldom below the typical spread.
        return self.rough if self.is_heavy else self.inner, STEP * self.typical_delta(), None

    def shortfall(self) -> float:
        """Adding pairs of columns halves the sketch for free. It loses about as much as is left to gain."""
        if self.best is None:
            return 0.0
        error, chance = self.best.new_rows.error_rate(), self.best.new_rows.error_rate(1e12)
        if error > _NEAR_CHANCE * chance:
            return error
        half, dtype = self.sketch.size // 2, np.float32 if self.is_heavy else self.sketched.dtype
        folded = np.add(self.sketched[:, : 2 * half : 2], self.sketched[:, 1 : 2 * half : 2], dtype=dtype)
        smaller = direct_problem(Rows(folded), self.data.labels).trial(self.best.delta, self._revise)
        return Trial.of(smaller, self.best.delta).new_rows.error_rate() - error if smaller else 0.0

    def unrefined(self, delta: float) -> tuple[np.ndarray, Span]:
        inner = self.inner_for(delta)
        directions, span = inner.candidates(delta)[:2]
        G = self.sketch.expand(directions)
        scores = product(self.sketched, directions) - inner.mean @ directions
        return G, replace(span, lengths=G.T @ G, scores=scores)

    def sketched_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        values, weights = self.inner.principal_axes()
        scores = Rows(self.sketched).centred_times(self.inner.mean, weights)
        return values, scores / np.sqrt(len(scores) * values)
