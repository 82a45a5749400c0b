"""FDA on many kernel features of many rows, judged on validation rows that the fit is first made without.

The closed form for leaving a row out cannot undo its part in placing a landmark, and an iterative solve has
no closed form at all. The final axes come from all the rows.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce
from operator import iadd

import numpy as np
from scipy import linalg

from ..diagnostics import Diagnostic
from ..runtime.capacity import spare_memory
from ..runtime.lazy import lazy
from ..runtime.parallel import in_parallel, slices
from ..runtime.progress import share
from .axes import HeldOut, Span
from .conjugate_gradients import Operator, conjugate_gradients
from .feature_maps import FeatureMap
from .kernels import KernelColumns
from .labels import Labels, class_targets
from .problems import Candidates, Problem, ScatterProblem, delta_from_sample
from .ridge import Inverse, RidgeSystem, factor_in_place
from .rows import Matrix, Rows, product, require_finite
from .sampling import TUNING_ROWS, subsample
from .scatter import Scatter, add_square
from .tuning import STEP, Judge, search

VALIDATION_ROWS = 2000
TOLERANCE = 0.02
"""Of the residual. At twice this, accuracy starts to fall."""
_DAMPING = 10
"""The preconditioner's ridge is so many times the system's, as a sketch misjudges the narrow directions."""
LEAST_DELTA = 1e-4
"""δ² must stand clear of the rounding of single precision."""
_ROUNDING = 1e-6
_MAX_STEPS = 60
_SEARCHED_ROWS = 5
"""For each wave. With more, δ is not searched for, since each trial is a solve."""
_QUICK = 1e11
"""Multiplications: about a second."""


def validation_rows(labels: Labels) -> np.ndarray:
    """Up to a fifth of the rows, in whole groups. Empty if no group can be spared."""
    n = len(labels.codes)
    if labels.groups is None:
        return subsample(n, min(VALIDATION_ROWS, n // 5))
    # A part must hold several groups of each class to say anything about new ones.
    parts = min(n // VALIDATION_ROWS, len(np.unique(labels.groups)) // (5 * labels.n_classes))
    folds = labels.folds(max(parts, 5))
    return folds[0][1] if folds else np.zeros(0, int)


class ValidatedProblem(ScatterProblem):
    """Solved directly, from the scatter of the features. Taking the validation rows out of it is cheap."""

    def __init__(self, rows: Rows, labels: Labels, scatter: Scatter, validation: np.ndarray) -> None:
        super().__init__(scatter)
        self._validation, self._codes = validation, labels.codes[validation]
        features = rows[validation]
        self._features = features - self.mean.astype(features.dtype)
        self._others = RidgeSystem(
            self.system.matrix - self._features.T @ self._features / self.n, scatter.eps
        )

    def candidates(self, delta: float) -> Candidates:
        directions, span = self.candidates_from(self.system.inverse(delta))
        return Candidates(directions, replace(span, held_out=self._held_out(self._others.inverse(delta))))

    def auto_delta(self) -> float:
        def trial(delta: float) -> Span | None:
            inverse = self._others.rough_inverse(delta)
            return inverse and replace(self.candidates_from(inverse)[1], held_out=self._held_out(inverse))

        return self.searched_delta(self.typical_delta() / STEP**2, trial)

    def _held_out(self, inverse: Inverse) -> HeldOut:
        between, targets = self._fewest
        own = product(self._features.T, targets[self._codes]) / np.sqrt(self.n)
        scores = product(self._features, inverse.times(between - own)).astype(float)
        return HeldOut(scores, self._codes, self._validation)


class IterativeFeatureProblem(Problem):
    """Solves (FᵀF/n + δ²P) G = FᵀY/√n by conjugate gradients, for the centred features F and penalty P.

    Forming FᵀF would cost nm², and a product with F costs nm. The preconditioner is the same system on a
    CountSketch of the rows, after Falkon (Rudi, Carratino and Rosasco, 2017). F is kept in single precision
    as far as memory allows, and the other blocks are made again for each product, to the same effect.
    """

    def __init__(self, features: FeatureMap, X: Matrix, labels: Labels, validation: np.ndarray) -> None:
        self.features, self.X, self.labels, self.counts = features, X, labels, labels.counts
        self.n, self._validation = X.shape[0], validation
        self._parts = Rows(X, features, features.width).slices()
        # Nearly centred features lose no digits to their mean.
        self._shift = features(X[subsample(self.n, 200)]).mean(axis=0)
        self._blocks: dict[int, np.ndarray] = {}
        with share(0.15, 0.4):
            sketch, sums = self._first_pass()
        self._offset = require_finite(sums.sum(axis=0)) / self.n
        self.mean = self._shift + self._offset
        self._right = (sums - np.outer(self.counts, self._offset)).T @ class_targets(self.counts)
        self._right /= np.sqrt(self.n)
        self._sketched = np.zeros((features.width, features.width), np.float32)
        with share(0.4, 0.55):
            add_square(self._sketched, sketch)
        del sketch
        self._penalty = features.penalty()

    def _first_pass(self) -> tuple[np.ndarray, np.ndarray]:
        """Keep the blocks that there is room for. Returns the centred sketch, and the sums of each class."""
        width, size = self.features.width, _sketch_rows(self.n, self.features.width)
        n_kept = spare_memory(4 * self.n * width, beside=working_bytes(self.n, width)) / (4 * width)
        signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), self.n)
        sketch, sums = np.zeros((size, width), np.float32), np.zeros((len(self.counts), width))

        def made(part: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            block = self._block(part)
            return block, signs[part, None] * block, self.labels.indicator(part, block.dtype) @ block

        for part, (block, signed, own) in zip(self._parts, in_parallel(made, self._parts), strict=True):
            if part.stop <= n_kept:
                self._blocks[part.start] = block
            sums += own
            for start in range(-(part.start % size), len(signed), size):  # Row i goes to bucket i mod size.
                rows = signed[max(start, 0) : start + size]
                sketch[max(-start, 0) :][: len(rows)] += rows
        totals = np.bincount(np.arange(self.n) % size, signs, size).astype(np.float32)
        offset = (sums.sum(axis=0) / self.n).astype(np.float32)
        for part in slices(size, width):
            sketch[part] -= np.outer(totals[part], offset)
        return sketch, sums

    def _block(self, part: slice) -> np.ndarray:
        if (block := self._blocks.get(part.start)) is None:
            block = self.features(self.X[part])
            block -= self._shift
        return block

    def _scores(self, G: np.ndarray) -> np.ndarray:
        parts = in_parallel(lambda part: product(self._block(part), G), self._parts)
        return np.vstack(list(parts)) - self._offset @ G

    def _penalized(self, G: np.ndarray) -> np.ndarray:
        return G if self._penalty is None else Rows(self._penalty).times(G)

    def _times(self, G: np.ndarray, delta: float, weights: np.ndarray) -> np.ndarray:
        """The system's matrix times G, with a weight for each row. One read of a block serves twice."""
        single, offset = G.astype(np.float32), (self._offset @ G).astype(np.float32)

        def through(part: slice) -> np.ndarray:
            block = self._block(part)
            scores = (block @ single - offset) * weights[part, None]
            return np.column_stack([scores.T @ block, scores.sum(axis=0)]).astype(float)

        total = reduce(iadd, in_parallel(through, self._parts))
        centred = total[:, :-1].T - np.outer(self._offset, total[:, -1])
        return centred / self.n + delta**2 * self._penalized(G)

    def _preconditioner(self, delta: float) -> Operator:
        """Rounding makes the sketch's square indefinite, so its diagonal is raised until it is not."""
        ridge, diagonal = np.float32(_DAMPING * self.n * delta**2), np.diag_indices(len(self._sketched))
        jitter = max(1e-8 * float(self._sketched.trace(dtype=float)), 1e-20)
        factor = np.empty_like(self._sketched)
        while True:
            if self._penalty is None:
                factor[:] = self._sketched
                factor[diagonal] += ridge
            else:
                np.multiply(self._penalty, ridge, out=factor)
                factor += self._sketched
            factor[diagonal] += jitter
            try:
                factor_in_place(factor)
            except np.linalg.LinAlgError:
                jitter *= 10
            else:
                return partial(_solved, factor)

    def _without_validation(self, delta: float, precondition: Operator) -> tuple[np.ndarray, HeldOut]:
        """The fit to the other rows, and its scores for the validation rows."""
        rows, weights = self._validation, np.ones(self.n, np.float32)
        weights[rows] = 0
        features = self._validation_features
        right = self._right - product(features.T, self.labels.targets(rows)) / np.sqrt(self.n)
        times = partial(self._times, delta=delta, weights=weights)
        G, _ = conjugate_gradients(times, right, precondition, _MAX_STEPS, 2 * TOLERANCE, _ROUNDING)
        return G, HeldOut(product(features, G).astype(float), self.labels.codes[rows], rows)

    @lazy
    def _validation_features(self) -> np.ndarray:
        features = self.features(self.X[self._validation])
        features -= self.mean.astype(np.float32)
        return features

    def candidates(self, delta: float) -> Candidates:
        with share(0.6, 0.85):
            precondition = self._preconditioner(delta)
            G, held_out = self._without_validation(delta, precondition)
        with share(0.85, 1):  # The fit to all the rows goes on from there.
            times = partial(self._times, delta=delta, weights=np.ones(self.n, np.float32))
            left = self._right - times(G)
            before, whole = (max(np.vdot(R, precondition(R)), 1e-300) ** 0.5 for R in (left, self._right))
            step, residuals = conjugate_gradients(
                times, left, precondition, _MAX_STEPS, TOLERANCE * whole / before, _ROUNDING
            )
        G, residuals, notes = G + step, residuals * before / whole, []
        if residuals[-1] > TOLERANCE:
            text = (
                f"The solve did not converge: its residual is {residuals[-1]:.2g} after {_MAX_STEPS} steps. "
                "Use a larger δ."
            )
            notes.append(Diagnostic(text, "convergence"))
        return Candidates(G, self._span(G, held_out), residuals, tuple(notes))

    def _span(self, G: np.ndarray, held_out: HeldOut) -> Span:
        lengths = G.T @ self._penalized(G)
        # The validation rows judge the fit, so nothing asks for its degrees of freedom.
        span = Span.of_scores(self._scores(G), self.labels, (lengths + lengths.T) / 2, lambda: np.nan)
        return replace(span, held_out=held_out)

    def auto_delta(self) -> float:
        """Exact kernel FDA's will do, except for waves that have few rows each to average out their noise."""
        rows = subsample(self.n, TUNING_ROWS)
        sample = self.X[rows]
        kernel = KernelColumns(self.features.kernel, sample)(sample)
        start = max(delta_from_sample(kernel, self.labels, rows), self.small_delta())
        if self._penalty is not None or self.n > _SEARCHED_ROWS * self.features.width:
            return start

        judge = Judge()

        def error(delta: float) -> float:
            return judge(self._span(*self._without_validation(delta, self._preconditioner(delta))))

        with share(0.55, 0.6):
            return search(error, start, self.small_delta(), max(start, 10 * self.typical_delta()))

    def typical_delta(self) -> float:
        return float(self.features.width**-0.5)  # A row's features have a length of at most 1.

    def small_delta(self) -> float:
        return LEAST_DELTA


def is_iterative(n: int, width: int, n_classes: int, has_penalty: bool) -> bool:
    """Whether that is clearly cheaper. A direct solve is exact and serves every δ, so small fits keep it."""
    direct = _direct_cost(n, width, has_penalty)
    return n > width and direct > max(_QUICK, 1.3 * _iterative_cost(n, width, n_classes))


def solve_cost(n: int, width: int, n_classes: int, has_penalty: bool) -> float:
    """In multiplications of single precision, once the features are made."""
    if is_iterative(n, width, n_classes, has_penalty):
        return _iterative_cost(n, width, n_classes)
    return _direct_cost(n, width, has_penalty)


def _direct_cost(n: int, width: int, has_penalty: bool) -> float:
    order = min(n, width)
    return (n * width * order / 2 + 3 * order**3) * (2 if has_penalty else 1)


def _iterative_cost(n: int, width: int, n_classes: int) -> float:
    """Up to 15 steps. Each reads the features twice, which is worth 12 multiplications beyond its own."""
    steps = 30 * (n + 2 * width) * width * (n_classes + 12)
    return steps + (_sketch_rows(n, width) / 2 + 0.3 * width) * width**2 + 9 * TUNING_ROWS**3


def _sketch_rows(n: int, width: int) -> int:
    """More rows call for a smaller δ. A sketch that grows with them keeps the steps from growing too."""
    return min(max(width, min(n // 15, 6 * width)), n)


def working_bytes(n: int, width: int) -> float:
    """Beside the features: the sketch and its square, and later that, its factor and the penalty."""
    return 4 * width * max(3 * width, _sketch_rows(n, width) + width)


def _solved(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    return linalg.cho_solve((factor.T, False), right.astype(np.float32), check_finite=False).astype(float)
