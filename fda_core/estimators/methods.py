"""The one table of methods, which comparisons and every page of the dashboard read."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ..numerics.costs import Size, exact_cost, sketch_cost
from ..numerics.feature_maps import FEATURE_MAPS
from ..numerics.feature_problems import solve_cost
from ..numerics.kernels import KERNELS
from ..numerics.pilot import MOST_FEATURES
from ..numerics.rows import Matrix
from ..numerics.sampling import subsample
from ..numerics.sizing import first_size, pays
from .base import BaseFDA
from .kernel import KernelFDA
from .linear import FDA
from .options import KERNEL_TITLES, OPTIONS, Option
from .random_features import FEW_ROWS, RandomFeatureFDA
from .sketched import SketchedFDA
from .two_stage import TwoStageFDA, auto_rank

_MULTIPLICATIONS_PER_SECOND = 3e10
LADDER = [m * 10**k for k in range(5) for m in (1, 2, 5)][1:-1]


@dataclass(frozen=True)
class Dimension:
    """The argument that trades accuracy for time."""

    argument: str
    title: str
    default: Callable[[Size], int]
    full: Callable[[Size], int]
    """The dimension beyond which nothing changes."""
    most_offered: int

    def choices(self, size: Size) -> list[int]:
        limit = max(min(self.full(size), self.most_offered), 1)
        return sorted({d for d in LADDER if d < limit} | {min(self.default(size), limit), limit})


@dataclass(frozen=True)
class Method:
    title: str
    about: str
    estimator: type[BaseFDA]
    cost: Callable[[Size, int], float]
    """Roughly how many multiplications a fit takes, given the dimension."""
    fixed: dict[str, str] = field(default_factory=dict)
    dimension: Dimension | None = None
    approximates: str | None = None
    kernels: tuple[str, ...] = ()
    is_random: bool = False

    def takes(self, argument: str) -> bool:
        return argument in self.estimator().get_params() and argument not in self.fixed

    @property
    def options(self) -> list[Option]:
        """Its settings, other than δ and the dimension."""
        kernels = {name: KERNEL_TITLES[name] for name in self.kernels}
        offered = [option for option in OPTIONS if self.takes(option.name)]
        return [replace(o, choices=kernels) if o.name == "kernel" else o for o in offered]

    def build(self, dimension: int | None = None, **settings: Any) -> BaseFDA:
        """An estimator with those of the settings that apply to this method."""
        arguments = {name: value for name, value in settings.items() if self.takes(name)}
        if self.dimension and dimension is not None:
            arguments[self.dimension.argument] = dimension
        return self.estimator(**arguments, **self.fixed)

    def seconds(self, size: Size, dimension: int | None = None) -> float:
        """An estimate for a laptop, good to a factor of a few."""
        dimension = dimension or (self.dimension.default(size) if self.dimension else 0)
        return self.cost(size, dimension) / _MULTIPLICATIONS_PER_SECOND


def _exact(size: Size, dimension: int = 0) -> float:
    return exact_cost(size)


def _tuning_gamma(size: Size) -> float:
    return 25 * min(size.n, 600) ** 3


def _kernel(size: Size, dimension: int = 0) -> float:
    return size.n * (size.stored + 500 * size.n) + 0.3 * size.n**3 + _tuning_gamma(size)


def _features(has_landmarks: bool, size: Size, count: int) -> float:
    width = min(count, size.n) if has_landmarks else count
    work = (size.stored + 60 * size.n) * width + solve_cost(size.n, width, size.n_classes, has_landmarks)
    return work / 2 + _tuning_gamma(size)  # Single precision halves it.


def _usual_features(size: Size) -> int:
    return 1000 if size.n <= FEW_ROWS else min(MOST_FEATURES, size.n // 2)


def _two_stage(size: Size, rank: int) -> float:
    return 8 * size.stored * (rank + 30) + 20 * max(size.n, size.p) * rank**2 / 4


_SKETCH = Dimension("sketch_size", "Sketch size", first_size, lambda s: max(s.n, s.p), 20_000)
_RANK = Dimension("rank", "Rank", lambda s: auto_rank(s.n, s.n_classes), lambda s: min(s.n - 1, s.p), 2000)
_FEATURES = Dimension("n_features", "Random features", _usual_features, lambda s: sys.maxsize, 10_000)
_LANDMARKS = Dimension("n_features", "Landmarks", _usual_features, lambda s: s.n, 10_000)


def _sketch(title: str, about: str, kind: str) -> Method:
    def cost(size: Size, rows: int) -> float:
        return sketch_cost(size, kind, rows)

    return Method(
        f"Sketch: {title}",
        about,
        SketchedFDA,
        cost,
        {"sketch": kind},
        _SKETCH,
        "exact",
        is_random=True,
    )


def _feature_map(title: str, about: str, features: str, dimension: Dimension) -> Method:
    kernels, fixed = FEATURE_MAPS[features].kernels, {"features": features}
    return Method(
        title,
        about,
        RandomFeatureFDA,
        partial(_features, dimension is _LANDMARKS),
        fixed,
        dimension,
        "kernel",
        kernels,
        True,
    )


METHODS: dict[str, Method] = {
    "exact": Method("Exact FDA", "Straight boundaries, solved exactly.", FDA, _exact),
    "sketched": _sketch(
        "CountSketch",
        "Solves a small random summary of the table (a sketch) in place of the whole. The fastest sketch.",
        "countsketch",
    ),
    "sparse-sign": _sketch(
        "sparse sign",
        "Adds each row or feature into eight random buckets: steadier than CountSketch.",
        "sparse-sign",
    ),
    "gaussian": _sketch(
        "Gaussian",
        "The textbook dense random projection: reliable, but seldom faster than the exact fit.",
        "gaussian",
    ),
    "srht": _sketch(
        "Hadamard (SRHT)",
        "Mixes the rows or features by a fast transform, then samples them.",
        "srht",
    ),
    "two-stage": Method(
        "SVD + QR + FDA",
        "FDA within the leading principal directions (randomized SVD) and those of the class means.",
        TwoStageFDA,
        _two_stage,
        {"reduction": "svd-qr"},
        _RANK,
        "exact",
        is_random=True,
    ),
    "pca": Method(
        "PCA + FDA",
        "FDA within the leading principal components, as in Fisherfaces.",
        TwoStageFDA,
        lambda size, rank: 2 * _exact(size) + _two_stage(size, rank) / 4,
        {"reduction": "pca"},
        _RANK,
        "exact",
    ),
    "qr": Method(
        "QR + FDA",
        "FDA within the span of the class means: very fast, but blind to most correlations.",
        TwoStageFDA,
        lambda size, _: size.stored * (60 + size.n_classes),
        {"reduction": "qr"},
        approximates="exact",
    ),
    "kernel": Method(
        "Kernel FDA",
        "Curved boundaries, solved exactly. Time grows with the cube of the number of rows.",
        KernelFDA,
        _kernel,
        kernels=KERNELS,
    ),
    "random-features": _feature_map(
        "Random Fourier features",
        "Random waves stand in for the kernel, so time grows only in step with the rows.",
        "fourier",
        _FEATURES,
    ),
    "orthogonal": _feature_map(
        "Orthogonal random features",
        "Random waves at right angles to each other: a closer kernel for the same number.",
        "orthogonal",
        _FEATURES,
    ),
    "nystroem": _feature_map(
        "Nyström features",
        "Similarities to landmarks, the centres of small clusters of rows, stand in for the kernel.",
        "nystroem",
        _LANDMARKS,
    ),
}

ESTIMATORS = {method.estimator for method in METHODS.values()}
"""These get the shortcuts, and can be saved. A subclass may work in its own way, so it is refitted."""


def suited(size: Size) -> dict[str, str]:
    """The key of the best method for data of this shape: for "straight" boundaries, and for "curved" ones."""
    found = {"straight": "sketched" if pays(size, "countsketch", first_size(size)) else "exact"}
    if size.n > size.p:  # With fewer rows than features, a plane can already part any classes.
        found["curved"] = "kernel" if size.n <= FEW_ROWS else "nystroem"
    return found


def delta_scale(estimator: BaseFDA, X: Matrix) -> float:
    """The δ at which regularization starts to outweigh a typical direction of the data."""
    if getattr(estimator, "kernel", "linear") != "linear":
        return 0.03  # These kernels' values are near 1 whatever the units.
    sample = X[subsample(X.shape[0], 500)]
    if sparse.issparse(sample):
        variance = sample.power(2).sum() / sample.shape[0] - np.sum(np.square(sample.mean(axis=0)))
    else:
        variance = sample.var(axis=0).sum()
    return float(np.sqrt(max(variance, 0) / min(X.shape))) or 1.0
