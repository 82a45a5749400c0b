"""The automatic sketch: as small as keeps the accuracy, or none where the exact fit is as quick."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .costs import Size, exact_cost, sketch_cost
from .sketched import SketchedProblem

TOLERANCE = 0.009
"""The share of rows that a sketch may be expected to lose."""
_WORTHWHILE = 1.3


def first_size(size: Size) -> int:
    n, p = size.n, size.p
    features = 2000 if n < 1400 else 1000  # At a small δ a sketch is at its worst with about n features.
    # With a twelfth of the rows, squaring the sketch costs about as much as reading the data.
    rows = features if p > n else max(int(np.clip(n / 12, 3 * p, 16 * p)), 2000)
    return _rounded(max(rows, 10 * size.n_classes))


def sized_sketch(size: Size, kind: str, sketched: Callable[[int], SketchedProblem]) -> SketchedProblem | None:
    """Grow the sketch until little is left to gain. None once that costs as much as the exact fit."""
    rows = first_size(size)
    while pays(size, kind, rows):
        problem = sketched(rows)
        if (shortfall := problem.shortfall()) <= TOLERANCE:
            return problem
        rows = _rounded(rows * max(2, 1.5 * shortfall / TOLERANCE))  # The shortfall falls about as 1/size.
    return None


def pays(size: Size, kind: str, rows: int) -> bool:
    return _WORTHWHILE * sketch_cost(size, kind, rows) < exact_cost(size)


def _rounded(rows: float) -> int:
    return int(float(f"{rows:.2g}"))
