"""Roughly how much memory a fit needs beyond its data, from the sizes of its largest arrays.

Tracing allocations would mean switching a hook of the whole process while other threads allocate.
"""

import math

from ..estimators import BaseFDA, KernelFDA, RandomFeatureFDA, SketchedFDA, TwoStageFDA
from ..estimators.methods import Size
from ..numerics.exact import SPARSE_DIRECT_ORDER
from ..numerics.feature_problems import is_iterative, working_bytes
from ..runtime.parallel import BLOCK_CELLS

_SQUARES = 4
"""A system that is solved directly: its matrix, a copy to factor, and the partial sums."""


def megabytes(model: BaseFDA, size: Size) -> float:
    """Of the fit that gave this model, good to a factor of about three."""
    n, p, c = size.n, size.p, size.n_classes
    cells: float
    if isinstance(model, KernelFDA) and model.kernel != "linear":
        cells = _SQUARES * n**2 + size.stored
    elif isinstance(model, RandomFeatureFDA):
        width = model.n_features_
        is_kept = is_iterative(n, width, c, model.features == "nystroem")
        cells = (4 * n * width + working_bytes(n, width)) / 8 if is_kept else _direct(n, width)
        cells += 2 * min(n, 1000) * size.stored // n
    elif isinstance(model, SketchedFDA):
        cells = model.sketch_size_ * min(n, p) + _direct(model.sketch_size_, min(n, p))
    elif isinstance(model, TwoStageFDA) and model.reduction != "pca":
        cells = 3 * (n + p) * (model.rank_ + c)
    elif size.stored < n * p and min(n, p) > SPARSE_DIRECT_ORDER:
        cells = 8 * (n + p) * c + size.stored
    else:
        cells = _direct(n, p)
    return 8 * cells / 1e6


def peer_megabytes(method: str, size: Size) -> float:
    """Only scikit-learn's LDA has a size that follows from the shape of the data."""
    is_lda = method in ("sklearn", "sklearn-shrinkage")
    return 8 * (2 * size.stored + _SQUARES * min(size.n, size.p) ** 2) / 1e6 if is_lda else math.nan


def _direct(n: int, p: int) -> float:
    return _SQUARES * min(n, p) ** 2 + 2 * min(n * p, BLOCK_CELLS)
