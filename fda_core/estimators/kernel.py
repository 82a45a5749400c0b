"""The estimators with curved boundaries: exact kernel FDA, and its approximation by random features."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy import sparse

from ..errors import Refusal
from ..numerics import bandwidth
from ..numerics.chunks import Chunks
from ..numerics.exact import direct_problem
from ..numerics.feature_maps import FEATURE_MAPS, FeatureMap, Nystroem
from ..numerics.kernels import KERNELS, Kernel, KernelColumns
from ..numerics.labels import Labels
from ..numerics.problems import FeatureScatterProblem, GramProblem, Problem
from ..numerics.rows import NOT_ON_DASK, Matrix, Rows, require_finite
from ..numerics.subspaces import REDUCTIONS
from ..runtime.capacity import require_memory, require_order
from .base import BaseFDA
from .checks import Priors, Threshold, check_choice, check_number, finite, generator, require
from .linear import checked_exact_problem, require_exact_fits, two_stage_problem


class KernelBase(BaseFDA):
    kernel: str
    gamma: float | str
    degree: int
    coef0: float

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("kernel", self.kernel, KERNELS)
        check_number("gamma", self.gamma, word="auto")
        check_number("degree", self.degree, whole=True)
        check_number("coef0", self.coef0, zero=True)

    def _with_settings_fixed(self) -> Self:
        return super()._with_settings_fixed().set_params(gamma=self.gamma_)

    def _width(self) -> float:
        return self.n_features_in_ if self.kernel == "linear" else np.inf

    def _uses_labels(self, n: int) -> bool:
        return self.gamma == "auto" and self.kernel in ("rbf", "laplacian") and n >= bandwidth.LEAST_ROWS

    def _fit_kernel(
        self, X: Matrix, labels: Labels, features: type[FeatureMap] | None = None, width: int = 0
    ) -> Kernel:
        kernel = Kernel.for_data(X, self.kernel, self.gamma, int(self.degree), float(self.coef0))
        if self._uses_labels(X.shape[0]):
            kernel = bandwidth.tuned(kernel, X, labels, features, width)
        self.gamma_ = kernel.gamma
        return kernel

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"gamma": self.gamma_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.gamma_ = float(finite(state["gamma"]))
        require(self.gamma_ > 0, "γ")

    def _restored_kernel(self, state: dict[str, Any]) -> Kernel:
        return Kernel(self.kernel, self.gamma_, int(self.degree), float(self.coef0), finite(state["origin"]))


class KernelFDA(KernelBase):
    """Exact FDA in the feature space of a kernel. Other arguments and attributes are those of `FDA`.

    It needs an n × n matrix, so it takes at most 20,000 rows, or 10,000 at δ = 0.

    Parameters
    ----------
    kernel : "rbf", "laplacian", "poly" or "linear"
    gamma : "auto" or float
        As in scikit-learn. "auto" adapts it to the distances between the training rows and, from 1,000
        rows on, tunes it on a sample of them.
    degree, coef0 : int, float
        Of the polynomial kernel (γ x·y + coef0)^degree.

    Attributes
    ----------
    gamma_ : the γ used.
    """

    def __init__(
        self,
        delta: float | str = "auto",
        kernel: str = "rbf",
        gamma: float | str = "auto",
        *,
        degree: int = 3,
        coef0: float = 1.0,
        n_components: int | None = None,
        priors: Priors = None,
        threshold: Threshold = None,
        calibrate: bool | str = "auto",
        classifier: str = "linear",
        n_neighbors: int = 5,
    ) -> None:
        self.delta = delta
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_components = n_components
        self.priors = priors
        self.threshold = threshold
        self.calibrate = calibrate
        self.classifier = classifier
        self.n_neighbors = n_neighbors

    def _problem(self, X: Matrix, labels: Labels) -> Problem:
        n = X.shape[0]
        if self.kernel == "linear":  # The same axes, without squaring the size or the rounding error.
            self._fit_kernel(X, labels)
            self._columns = None
            return checked_exact_problem(X, labels, self.delta)
        require_order(n, self.delta == 0, f"Exact kernel FDA on {n:,} rows", "RandomFeatureFDA")
        self._columns = KernelColumns(self._fit_kernel(X, labels), X)
        K = Rows(X, self._columns, n).mapped(np.asarray, n)
        require_finite(K.diagonal())
        return GramProblem(K, labels)

    def _project(self, X: Matrix, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return Rows(X, self._columns, len(mean)).centred_times(mean, weights)

    def _state(self) -> dict[str, Any]:
        if self._columns is None:
            return super()._state()
        return super()._state() | {"origin": self._columns.kernel.origin, "landmarks": self._columns.X}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._columns = None
        if self.kernel != "linear":
            self._columns = KernelColumns.of_prepared(
                self._restored_kernel(state), finite(state["landmarks"])
            )

    def _kept_rows(self) -> int:
        return self._columns.width if self._columns else 0


class RandomFeatureFDA(KernelBase):
    """FDA on random features that approximate a kernel. Other arguments are those of `KernelFDA`.

    The features are made and summed block by block, so memory does not grow with the number of rows.

    Parameters
    ----------
    n_features : int
    features : "fourier" (RBF and Laplacian kernels), "orthogonal" (RBF) or "nystroem" (any)
    reduction, rank : None, or as in `TwoStageFDA`
        The solver on the features. None is exact FDA.

    Attributes
    ----------
    feature_map_ : a callable that maps rows to their features.
    """

    def __init__(
        self,
        delta: float | str = "auto",
        n_features: int = 1000,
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
        check_number("n_features", self.n_features, whole=True)
        check_choice("features", self.features, FEATURE_MAPS)
        check_choice("reduction", self.reduction, [None, *REDUCTIONS])
        check_number("rank", self.rank, whole=True, word="auto")
        if self.kernel not in (served := FEATURE_MAPS[self.features].kernels):
            raise Refusal(
                f"features={self.features!r} cannot approximate kernel={self.kernel!r}, only "
                f"{' and '.join(served)}. Use features='nystroem'."
            )

    def _width(self) -> float:
        return self.n_features

    def _check_distributable(self) -> None:
        for name, plain in ("classifier", "linear"), ("reduction", None):
            if getattr(self, name) != plain:
                raise Refusal(NOT_ON_DASK.format(f"{name}={getattr(self, name)!r}"))

    def _wants_double_precision(self) -> bool:
        # δ² must stand clear of single precision's rounding, and only bounded kernels have a known scale.
        return self.kernel in ("poly", "linear") or (self.delta != "auto" and self.delta < 1e-4)

    def _problem(self, X: Matrix, labels: Labels) -> Problem:
        n, p = X.shape
        has_landmarks = self.features == "nystroem"
        width = min(int(self.n_features), n) if has_landmarks else int(self.n_features)
        what, instead = f"{width:,} random features of {n:,} rows × {p:,} features", "fewer n_features"
        if self.reduction is None or has_landmarks:
            require_exact_fits((n, width), self.delta, f"FDA on {what}", instead)
        require_memory(2 * width * (min(n, width) + p + labels.n_classes), f"FDA on {what}", instead)

        is_heavy = n >= 2 * width and (n * width**2 > 5e9 or X.dtype == np.float32)
        rng, features = generator(self.random_state), FEATURE_MAPS[self.features]
        kernel = self._fit_kernel(X, labels, features, width)
        dtype = kernel.lightest if is_heavy and not self._wants_double_precision() else np.float64
        self.feature_map_ = features(kernel, X, width, rng, dtype)
        rows = self.feature_map_.rows(X)
        if isinstance(X, Chunks):
            require_exact_fits((width, width), self.delta, f"FDA on {what}", instead)
            return FeatureScatterProblem(rows, labels, X.scatter(self.feature_map_, rows.width))
        if self.reduction and (problem := two_stage_problem(rows, labels, self.reduction, self.rank, rng)):
            return problem
        require_exact_fits(rows.shape, self.delta, f"FDA on {what}", instead)
        return direct_problem(rows, labels)

    def _project(self, X: Matrix, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.feature_map_.scores(X, mean, weights)

    def _state(self) -> dict[str, Any]:
        if not isinstance(features := self.feature_map_, Nystroem):
            waves = vars(features)
            return super()._state() | {
                "origin": waves["kernel"].origin,
                "frequencies": waves["frequencies"],
                "phases": waves["phases"],
            }
        # Folding the whitening into the axes saves a square matrix. Any mean with the same scores will do.
        weights = features.whitening @ self._weights
        mean = np.linalg.lstsq(weights.T, self._mean @ self._weights)[0]
        landmarks = {"origin": features.columns.kernel.origin, "landmarks": features.columns.X}
        return super()._state() | landmarks | {"mean": mean, "weights": weights}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        kernel = self._restored_kernel(state)
        self.feature_map_ = features = object.__new__(FEATURE_MAPS[self.features])
        features.width = len(self._mean)
        if isinstance(features, Nystroem):
            features.columns = KernelColumns.of_prepared(kernel, finite(state["landmarks"]))
            features.whitening = sparse.identity(features.width, format="csr")
        else:
            waves = {name: finite(state[name]) for name in ("frequencies", "phases")}
            vars(features).update(waves, kernel=kernel, dtype=waves["phases"].dtype.type)

    def _kept_rows(self) -> int:
        return self.feature_map_.columns.width if isinstance(self.feature_map_, Nystroem) else 0
