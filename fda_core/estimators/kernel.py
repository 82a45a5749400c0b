"""Exact kernel FDA, and what it shares with its approximations."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..numerics import bandwidth
from ..numerics.feature_maps import FeatureMap, Fourier, Nystroem
from ..numerics.kernels import KERNELS, Kernel, KernelColumns
from ..numerics.labels import Labels
from ..numerics.problems import GramProblem, Problem
from ..numerics.rows import Matrix, require_finite
from ..runtime.capacity import require_order
from .base import BaseFDA
from .checks import Priors, Threshold, check_choice, check_number, finite, require
from .linear import checked_exact_problem


class KernelBase(BaseFDA):
    kernel: str
    gamma: float | str
    degree: int
    coef0: float
    _features: FeatureMap | None
    """What the weights apply to. None is the rows themselves."""
    _is_fixed = False
    """Whether this is a copy that keeps what another fit chose."""

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("kernel", self.kernel, KERNELS)
        check_number("gamma", self.gamma, word="auto")
        check_number("degree", self.degree, whole=True)
        check_number("coef0", self.coef0, zero=True)

    def _with_settings_fixed(self) -> Self:
        model = super()._with_settings_fixed()
        model._is_fixed = True
        return model

    def _width(self) -> float:
        return self.n_features_in_ if self.kernel == "linear" else np.inf

    def _tunes_gamma(self, n: int) -> bool:
        is_tunable = self.kernel in ("rbf", "laplacian") and n >= bandwidth.LEAST_ROWS
        return self.gamma == "auto" and is_tunable and not self._is_fixed

    def _uses_labels(self, n: int) -> bool:
        return self._tunes_gamma(n)

    def _untuned_kernel(self, X: Matrix) -> Kernel:
        gamma = self.gamma_ if self._is_fixed else self.gamma
        return Kernel.for_data(X, self.kernel, gamma, int(self.degree), float(self.coef0))

    def _exact_kernel(self, X: Matrix, labels: Labels) -> Kernel:
        kernel = self._untuned_kernel(X)
        if not self._tunes_gamma(X.shape[0]):
            return kernel
        (gamma,) = bandwidth.tuned_gammas(kernel, X, labels.codes[None], labels.groups)
        return replace(kernel, gamma=float(gamma))

    def _gammas(self, X: Matrix, labellings: np.ndarray, groups: np.ndarray | None) -> np.ndarray | None:
        """The γ of a fit under each labelling, or None if the labels choose more than that, or nothing."""
        if not (self._tunes_gamma(X.shape[0]) and self._tunes_as_exact(X.shape[0])):
            return None
        return bandwidth.tuned_gammas(self._untuned_kernel(X), X, labellings, groups)

    def _tunes_as_exact(self, n: int) -> bool:
        return True

    def _exact_problem(self, X: Matrix, labels: Labels, instead: str) -> Problem:
        n = X.shape[0]
        if self.kernel == "linear":  # The same axes, without squaring the size or the rounding error.
            self.gamma_, self._features = self._untuned_kernel(X).gamma, None
            return checked_exact_problem(X, labels, self.delta)
        require_order(n, self.delta == 0, f"Exact kernel FDA on {n:,} rows", instead)
        kernel = self._exact_kernel(X, labels)
        self.gamma_, self._features = kernel.gamma, Nystroem(KernelColumns(kernel, X))
        K = self._features.rows(X).mapped(np.asarray, n)
        require_finite(K.diagonal())
        return GramProblem(K, labels)

    def _project(self, X: Matrix, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self._features is None:
            return super()._project(X, mean, weights)
        return self._features.scores(X, mean, weights)

    def _state(self) -> dict[str, Any]:
        state = super()._state() | {"gamma": self.gamma_}
        if (features := self._features) is None:
            return state
        state |= features.state(self._mean, self._weights) | {"origin": features.kernel.origin}
        return state if features.kernel.basis is None else state | {"basis": features.kernel.basis}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.gamma_, self._features = float(finite(state["gamma"])), None
        require(self.gamma_ > 0, "γ")
        if self.kernel == "linear" and "origin" not in state:
            return
        basis = finite(state["basis"]) if "basis" in state else None
        kernel = Kernel(
            self.kernel, self.gamma_, int(self.degree), float(self.coef0), finite(state["origin"]), basis
        )
        if "landmarks" in state:
            self._features = Nystroem(KernelColumns.of_prepared(kernel, finite(state["landmarks"])))
        else:
            self._features = Fourier(
                kernel, finite(state["frequencies"]), finite(state["phases"]), len(self._mean)
            )

    def _kept_rows(self) -> int:
        """A landmark is the mean of a few rows, and often of one."""
        return 0 if self._features is None or isinstance(self._features, Fourier) else self._features.width


class KernelFDA(KernelBase):
    """Exact FDA in the feature space of a kernel. Other arguments and attributes are those of `FDA`.

    It needs an n × n matrix, so it takes at most 20,000 rows, or 10,000 at δ = 0.

    Parameters
    ----------
    kernel : "rbf", "laplacian", "poly" or "linear"
    gamma : "auto" or float
        As in scikit-learn. "auto" starts from the distances between the training rows, and tunes it by
        leaving out each of up to 600 of them.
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
        return self._exact_problem(X, labels, 'RandomFeatureFDA(features="nystroem")')
