"""Small fits of a feature map to a subsample, from which γ and the number of features are chosen."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from .bandwidth import best_doublings, doubled
from .feature_maps import FEATURE_MAPS
from .kernels import Kernel
from .labels import Labels
from .landmarks import ROWS_PER_LANDMARK
from .rows import Matrix
from .sampling import subsample

FEWEST_FEATURES, MOST_FEATURES = 500, 4000
"""Of an automatic choice. Beyond the most, the part of the cost that is cubic in them takes over."""
WORTHWHILE_GAIN = 0.005
"""In accuracy, from twice the features."""
_GAIN_KEPT = 0.8
"""About this share of one doubling's gain comes again with the next."""
_ERROR_EXPONENT = 1.5
"""The error rate falls about as this power of the squared error, which is far steadier to measure."""
_LEAN = 0.02
"""The share of error that a narrower kernel is forgiven, for each doubling of γ that is still to come."""
_SMALL = FEWEST_FEATURES // 2
_RIDGES = (0.003, 0.1, 3)
_TEST_ROWS = 2500


class Errors(NamedTuple):
    squared: float
    """As a share of the targets' variance."""
    rate: float


class Pilot:
    """Each fit takes rows in proportion to its features, and is judged on others. Groups stay whole."""

    def __init__(self, name: str, kernel: Kernel, X: Matrix, labels: Labels, widest: int) -> None:
        """`widest` is the most features that will be tried."""
        rows = subsample(X.shape[0], ROWS_PER_LANDMARK * widest * 4 // 3)
        self.features, self.kernel = FEATURE_MAPS[name], kernel
        self.X = kernel.prepared_rows(X, rows, np.float32 if kernel.is_bounded else np.float64)
        groups = None if labels.groups is None else labels.groups[rows]
        self.labels = Labels.of(labels.codes[rows], groups=groups)
        self.folds = self.labels.folds(4) if self.labels.n_classes > 1 else []

    @classmethod
    def choose(
        cls, name: str, kernel: Kernel, X: Matrix, labels: Labels, width: int | None, tunes_gamma: bool
    ) -> tuple[Kernel, int]:
        """The kernel, with the γ that suits the features, and their number, unless `width` gives it."""
        if width and not tunes_gamma:
            return kernel, width
        pilot = cls(name, kernel, X, labels, _SMALL if width else FEWEST_FEATURES)
        if not pilot.folds:
            return kernel, width or FEWEST_FEATURES
        tried, doublings = min(width or _SMALL, _SMALL), 0.0
        errors = cache(pilot.errors)
        if tunes_gamma:
            # Where the error is flat, the narrower kernel is the one that more features will improve.
            lean = 1 - _LEAN * pilot.features.sharpening * np.log2((width or MOST_FEATURES) / tried)
            doublings = best_doublings(lambda k: errors(k, tried).squared, start=0, stride=1, lean=lean)
        nearest = round(doublings)
        width = width or _enough(errors(nearest, _SMALL), errors(nearest, 2 * _SMALL))
        # More features can follow a narrower kernel.
        doublings += pilot.features.sharpening * np.log2(width / tried) if tunes_gamma else 0
        return doubled(kernel, doublings), width

    def errors(self, doublings: int, width: int) -> Errors:
        """At the best of a few ridges."""
        train, test = (
            rows[subsample(len(rows), most)]
            for rows, most in zip(
                self.folds[0], (ROWS_PER_LANDMARK * max(width, _SMALL), _TEST_ROWS), strict=True
            )
        )
        X, codes, shares = self.X[train], self.labels.codes, self.labels.counts / len(self.labels.codes)
        kernel, rng = doubled(self.kernel, doublings).on_prepared_rows(), np.random.default_rng(0)
        features = self.features.drawn(kernel, X, width, rng, X.dtype.type, None, codes[train]).whitened()
        targets = (np.eye(len(shares)) - shares) / np.sqrt(shares)
        truth = targets[codes[test]]

        def errors(fitted: np.ndarray) -> Errors:
            predicted = (fitted * np.sqrt(shares) + shares).argmax(axis=1)
            return Errors(np.sum((truth - fitted) ** 2) / np.sum(truth**2), np.mean(predicted != codes[test]))

        return min(map(errors, features.regression(X, targets[codes[train]], _RIDGES, self.X[test])))


def _enough(small: Errors, large: Errors) -> int:
    """How many features leave under `WORTHWHILE_GAIN` to a further doubling, given the first two sizes."""
    gain = small.rate * (1 - (large.squared / max(small.squared, 1e-300)) ** _ERROR_EXPONENT)
    doublings = np.log(WORTHWHILE_GAIN / max(gain, WORTHWHILE_GAIN)) / np.log(_GAIN_KEPT)
    return int(min(FEWEST_FEATURES * round(2**doublings), MOST_FEATURES))
