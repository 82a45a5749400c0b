"""The validation curve over δ."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators import FDA, BaseFDA
from ..numerics.sampling import subsample
from .engine import CrossValidation
from .notes import once_each, summary
from .training import Training, final_step

_TRAINING_ROWS = 2000


@dataclass(frozen=True, repr=False)
class DeltaPath:
    """Accuracy at each of `deltas`, from `delta_path`."""

    deltas: np.ndarray
    accuracy: np.ndarray
    """Held-out accuracy at each δ, as `evaluate` would give it."""
    training_accuracy: np.ndarray
    """Measured on up to 2,000 training rows of each fold."""
    notes: list[Diagnostic]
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
    rebalance: bool | str = "auto",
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
    grid = np.asarray(deltas, dtype=float)
    if grid.ndim != 1 or len(grid) == 0 or not np.all((grid >= 0) & np.isfinite(grid)):
        raise Refusal(f"deltas must be a list of non-negative finite numbers, not {deltas!r}.")
    estimator = FDA() if estimator is None else estimator
    if not isinstance(final_step(estimator), BaseFDA):
        raise Refusal(f"estimator must end in one of the FDA estimators, not {final_step(estimator)!r}.")
    folds = CrossValidation.of(X, y, cv, groups, random_state, repeats)
    folds = folds.rebalanced(rebalance, _at(estimator, grid.max()))

    def work(training: Training, test: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Diagnostic]]:
        seen = training.train[subsample(len(training.train), _TRAINING_ROWS)]
        rows = np.concatenate([test, seen])
        is_correct = training.predictions(grid.tolist(), rows) == folds.y[rows]
        return (
            is_correct[:, : len(test)],
            is_correct[:, len(test) :],
            training.notes(training.predicting_model()),
        )

    # The least δ is the most demanding: it decides the checks of size, and has the most to note.
    held_out, seen, notes = zip(*folds.each_fold(_at(estimator, grid.min()), work), strict=True)
    accuracy, training_accuracy = (np.hstack(is_correct).mean(axis=1) for is_correct in (held_out, seen))
    baseline = float(np.unique(folds.y, return_counts=True)[1].max() / len(folds.y))
    return DeltaPath(grid, accuracy, training_accuracy, folds.notes + once_each(chain(*notes)), baseline)


def _at(estimator: Any, delta: float) -> Any:
    estimator = clone(estimator)
    final_step(estimator).delta = float(delta)
    return estimator
