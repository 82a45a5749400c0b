"""The validation curve over δ."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..errors import Refusal
from ..estimators import FDA, BaseFDA
from .folds import checked_inputs, folds_for
from .notes import once_each, summary
from .training import final_step, trainings

_TRAINING_ROWS = 2000


@dataclass(frozen=True, repr=False)
class DeltaPath:
    """Accuracy at each of `deltas`, from `delta_path`."""

    deltas: np.ndarray
    accuracy: np.ndarray
    """Held-out accuracy at each δ, as `evaluate` would give it."""
    training_accuracy: np.ndarray
    """Measured on up to 2,000 training rows of each fold."""
    notes: list[str]
    baseline: float
    """The accuracy of always naming the largest class."""

    @property
    def best_delta(self) -> float:
        """The middle one of those that tie for the best accuracy, which is an optimistic estimate for it."""
        best = np.sort(self.deltas[self.accuracy == self.accuracy.max()])
        return float(best[len(best) // 2])

    def __repr__(self) -> str:
        span = f"{len(self.deltas)} values of δ from {self.deltas.min():g} to {self.deltas.max():g}"
        best = f"best {self.accuracy.max():.1%} at δ = {self.best_delta:g}"
        return summary("DeltaPath", f"{span}, {best}", self.notes)


def delta_path(
    X: Any,
    y: ArrayLike,
    deltas: ArrayLike,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    random_state: Any = 0,
    *,
    estimator: Any = None,
    repeats: int = 1,
    rebalance: bool = False,
) -> DeltaPath:
    """Cross-validate every δ with one factorization a fold.

    Parameters
    ----------
    X, y, cv, groups, random_state, repeats, rebalance
        As for `evaluate`.
    deltas : list of float
        The values of δ, each 0 or more.
    estimator : estimator, optional
        One of the five, or a pipeline that ends in one. The default is `FDA`.

    Returns
    -------
    DeltaPath
        With `accuracy` and `training_accuracy` at each of `deltas`, and `best_delta`.
    """
    X, y, groups = checked_inputs(X, y, groups)
    grid = np.asarray(deltas, dtype=float)
    if grid.ndim != 1 or len(grid) == 0 or not np.all((grid >= 0) & np.isfinite(grid)):
        raise Refusal(f"deltas must be a list of non-negative finite numbers, not {deltas!r}.")
    estimator = FDA() if estimator is None else clone(estimator)
    if not isinstance(final_step(estimator), BaseFDA):
        raise Refusal(f"estimator must end in one of the FDA estimators, not {final_step(estimator)!r}.")
    final_step(estimator).delta = float(grid.min())  # The most demanding, for the checks of size.

    folds = folds_for(X, y, cv, groups, random_state, repeats, rebalance)
    hits, counts = np.zeros((2, len(grid))), np.zeros((2, 1))
    notes: list[str] = []
    for training, test in trainings(estimator, X, y, folds.splits):
        seen = training.train[:: -(-len(training.train) // _TRAINING_ROWS)]
        rows = np.concatenate([test, seen])
        is_correct = training.predictions(grid.tolist(), rows) == y[rows]
        hits += [part.sum(axis=1) for part in np.split(is_correct, [len(test)], axis=1)]
        counts += [[len(test)], [len(seen)]]
        notes += training.notes(training.predicting_model())  # At the least δ, where a solve is the hardest.
    accuracy, training_accuracy = hits / counts
    baseline = float(np.unique(y, return_counts=True)[1].max() / len(y))
    return DeltaPath(grid, accuracy, training_accuracy, folds.notes + once_each(notes), baseline)
