"""Kernel FDA on random features or landmarks, in time that grows in step with the rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..numerics.chunks import Chunks
from ..numerics.exact import direct_problem
from ..numerics.feature_maps import FEATURE_MAPS
from ..numerics.feature_problems import (
    LEAST_DELTA,
    IterativeFeatureProblem,
    ValidatedProblem,
    is_iterative,
    validation_rows,
    working_bytes,
)
from ..numerics.kernels import Kernel
from ..numerics.labels import Labels
from ..numerics.landmarks import ROWS_PER_LANDMARK
from ..numerics.pilot import FEWEST_FEATURES, MOST_FEATURES, Pilot
from ..numerics.problems import FeatureScatterProblem, Problem
from ..numerics.rows import NOT_ON_DASK, Matrix
from ..numerics.sampling import subsample
from ..numerics.scatter import Scatter
from ..numerics.subspaces import REDUCTIONS
from ..runtime.capacity import TooLargeError, require_memory
from ..runtime.progress import share
from .checks import Priors, Threshold, check_choice, check_number, generator
from .kernel import KernelBase
from .linear import require_exact_fits
from .two_stage import two_stage_problem

FEW_ROWS = 3000
"""Up to this many, exact kernel FDA is as quick as its approximations, and none can be spared."""
_PILOT_ROWS = 1000


class RandomFeatureFDA(KernelBase):
    """FDA on features that approximate a kernel, in time that grows in step with the rows.

    Other arguments and attributes are those of `KernelFDA`.

    Parameters
    ----------
    n_features : "auto" or int
        "auto" takes as many, from 500 to 4,000, as leave about half a point to gain from twice as many. On up
        to 3,000 rows it is exact kernel FDA, and `notes_` says so.
    features : "fourier" (RBF and Laplacian kernels), "orthogonal" (RBF) or "nystroem" (any)
    reduction, rank : None, or as in `TwoStageFDA`
        The solver on the features. None is exact FDA.

    Attributes
    ----------
    n_features_ : the number used, which is that of the rows if the fit is exact.
    feature_map_ : a callable that maps rows, (n, p), to features whose products approximate the kernel.
    """

    def __init__(
        self,
        delta: float | str = "auto",
        n_features: int | str = "auto",
        features: str = "fourier",
        kernel: str = "rbf",
        gamma: float | str = "auto",
        random_state: Any = None,
        *,
        degree: int = 3,
        coef0: float = 1.0,
        reduction: str | None = None,
        rank: int | str = "auto",
        n_components: int | None = None,
        priors: Priors = None,
        threshold: Threshold = None,
        calibrate: bool | str = "auto",
        classifier: str = "linear",
        n_neighbors: int = 5,
    ) -> None:
        self.delta = delta
        self.n_features = n_features
        self.features = features
        self.kernel = kernel
        self.gamma = gamma
        self.random_state = random_state
        self.degree = degree
        self.coef0 = coef0
        self.reduction = reduction
        self.rank = rank
        self.n_components = n_components
        self.priors = priors
        self.threshold = threshold
        self.calibrate = calibrate
        self.classifier = classifier
        self.n_neighbors = n_neighbors

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_features", self.n_features, whole=True, word="auto")
        check_choice("features", self.features, FEATURE_MAPS)
        check_choice("reduction", self.reduction, [None, *REDUCTIONS])
        check_number("rank", self.rank, whole=True, word="auto")
        if self.kernel not in (served := FEATURE_MAPS[self.features].kernels):
            raise Refusal(
                f"features={self.features!r} cannot approximate kernel={self.kernel!r}, only "
                f"{' and '.join(served)}. Use features='nystroem'."
            )

    def _width(self) -> float:
        return MOST_FEATURES if self.n_features == "auto" else int(self.n_features)

    def _uses_labels(self, n: int) -> bool:
        chooses_size = self.n_features == "auto" and not self._is_exact(n)
        places = self.features == "nystroem" and n > FEW_ROWS and not self._is_exact(n)
        return self._tunes_gamma(n) or chooses_size or places

    def _check_distributable(self) -> None:
        for name, plain in ("classifier", "linear"), ("reduction", None):
            if getattr(self, name) != plain:
                raise Refusal(NOT_ON_DASK.format(f"{name}={getattr(self, name)!r}"))

    def _wants_double_precision(self) -> bool:
        # Only bounded kernels have a known scale.
        return self.kernel in ("poly", "linear") or (self.delta != "auto" and self.delta < LEAST_DELTA)

    @property
    def feature_map_(self) -> Callable[[Matrix], np.ndarray]:
        return np.asarray if self._features is None else self._features.whitened()

    def _is_exact(self, n: int) -> bool:
        if self.n_features == "auto":
            return n <= FEW_ROWS and self.reduction is None
        return self.features == "nystroem" and int(self.n_features) >= n and self.reduction is None

    def _tunes_as_exact(self, n: int) -> bool:
        """A pilot fit holds rows out, and so needs more of them."""
        return self._is_exact(n) or (self.n_features != "auto" and n < _PILOT_ROWS)

    def _problem(self, X: Matrix, labels: Labels) -> Problem:
        n = X.shape[0]
        if isinstance(X, Chunks) and (n <= FEW_ROWS or self._is_exact(n)):  # All would be fetched anyway.
            X, labels = X[np.arange(n)], Labels(labels.codes[np.arange(n)], labels.n_classes)
        if self._is_exact(n):
            text = f"This is exact kernel FDA, since approximating it on {n:,} rows would save no time."
            self.notes_.append(Diagnostic(text, "exact"))
            self.n_features_ = n
            return self._exact_problem(X, labels, "fewer n_features")
        with share(0, 0.1):
            kernel, width = self._chosen(X, labels)
        self.gamma_, self.n_features_ = kernel.gamma, min(width, n) if self.features == "nystroem" else width
        return self._feature_problem(kernel, X, labels)

    def _chosen(self, X: Matrix, labels: Labels) -> tuple[Kernel, int]:
        """The kernel and the number of features."""
        n, given = X.shape[0], None if self.n_features == "auto" else int(self.n_features)
        given = self.n_features_ if self._is_fixed else given
        if given:
            self._check_room(X, labels, given)
            if self._tunes_as_exact(n):
                return self._exact_kernel(X, labels), given
        kernel = self._untuned_kernel(X)
        if self.gamma == "auto" and n > FEW_ROWS:  # A given γ is for the rows as they are.
            kernel = kernel.projecting(X)
        kernel, width = Pilot.choose(self.features, kernel, X, labels, given, self._tunes_gamma(n))
        return kernel, given or self._affordable(X, labels, min(width, max(n // 2, FEWEST_FEATURES)))

    def _affordable(self, X: Matrix, labels: Labels, width: int) -> int:
        try:
            self._check_room(X, labels, width)
        except TooLargeError:
            if width <= FEWEST_FEATURES:
                raise
            return self._affordable(X, labels, width * 3 // 4)
        return width

    def _is_iterative(self, X: Matrix, labels: Labels, width: int) -> bool:
        is_possible = (
            self.reduction is None and not isinstance(X, Chunks) and not self._wants_double_precision()
        )
        return is_possible and is_iterative(X.shape[0], width, labels.n_classes, self.features == "nystroem")

    def _check_room(self, X: Matrix, labels: Labels, width: int) -> None:
        (n, p), has_landmarks = X.shape, self.features == "nystroem"
        width = min(width, n) if has_landmarks else width
        what, instead = f"FDA on {width:,} random features of {n:,} rows × {p:,} features", "fewer n_features"
        if self._is_iterative(X, labels, width):
            require_memory(working_bytes(n, width) / 8 + 2 * width * p, what, instead)
            return
        if self.reduction is None or has_landmarks:
            require_exact_fits((width if isinstance(X, Chunks) else n, width), self.delta, what, instead)
        require_memory(2 * width * (min(n, width) + p + labels.n_classes), what, instead)

    def _feature_problem(self, kernel: Kernel, X: Matrix, labels: Labels) -> Problem:
        n, width, rng = X.shape[0], self.n_features_, generator(self.random_state)
        validation = validation_rows(labels) if n > FEW_ROWS and self.reduction is None else np.zeros(0, int)
        is_iterated = self._is_iterative(X, labels, width) and kernel.is_bounded and len(validation) > 0
        is_heavy = is_iterated or (n >= 2 * width and (n * width**2 > 5e9 or X.dtype == np.float32))
        dtype = kernel.lightest if is_heavy and not self._wants_double_precision() else np.float64

        # The labels place landmarks only if validation rows are left to judge the fit by.
        uses_labels = self.features == "nystroem" and len(validation) > 0 and n - len(validation) > width
        placing = subsample(
            n, ROWS_PER_LANDMARK * width + len(validation) if self.features == "nystroem" else 1
        )
        placing = np.setdiff1d(placing, validation) if uses_labels else placing
        codes = labels.codes[placing] if uses_labels else None
        with share(0.1, 0.15):
            features = FEATURE_MAPS[self.features].drawn(kernel, X, width, rng, dtype, placing, codes)
        self._features = features if is_iterated else features.whitened()
        if is_iterated:
            return IterativeFeatureProblem(features, X, labels, validation)

        rows = self._features.rows(X)
        if self.reduction and (problem := two_stage_problem(rows, labels, self.reduction, self.rank, rng)):
            return problem
        require_exact_fits(rows.shape, self.delta, f"FDA on {width:,} random features", "fewer n_features")
        scatter = X.scatter(self._features, rows.width) if isinstance(X, Chunks) else None
        if uses_labels:
            return ValidatedProblem(rows, labels, scatter or Scatter.of(rows, labels), validation)
        return FeatureScatterProblem(rows, labels, scatter) if scatter else direct_problem(rows, labels)

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.n_features_ = int(state.get("n_features", len(self._mean)))

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"n_features": self.n_features_}
