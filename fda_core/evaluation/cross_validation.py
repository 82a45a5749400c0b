"""Cross-validation of any classifier."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..estimators.checks import check_number
from .engine import CrossValidation
from .scores import Evaluation

_SMALL_ROWS, _SMALL_CELLS, _REPEATS = 300, 1_000_000, 5


def evaluate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    random_state: Any = 0,
    *,
    repeats: int | str = "auto",
    rebalance: bool | str = "auto",
) -> Evaluation:
    """Predict each row from a fit that never saw it or its group.

    Parameters
    ----------
    estimator : classifier or pipeline
        Every step is learned inside the fold.
    X : array, sparse matrix or DataFrame of shape (n, p)
    y : array of shape (n,)
    cv : int or scikit-learn splitter
        A number gives shuffled, stratified folds.
    groups : array of shape (n,), optional
        Rows that are held out together, as the copies of a row are in any case.
    random_state : int
    repeats : "auto" or int
        How often numbered folds are shuffled. A number pools the predictions of all repeats. "auto" keeps
        those of the first, and on small data runs four more for `repeat_accuracies` and `spread`.
    rebalance : "auto" or bool
        Trim the folds' training rows to the same class sizes. Without that, leave-one-out counts against the
        class of each row that it leaves out. "auto" does it for leave-one-out, except of classical LDA.

    Returns
    -------
    Evaluation
    """
    check_number("repeats", repeats, whole=True, word="auto")
    count = usual_repeats(np.shape(X)) if repeats == "auto" else int(repeats)
    folds = CrossValidation.of(X, y, cv, groups, random_state, count).rebalanced(rebalance, estimator)
    result = folds.evaluations(estimator)[0]
    return result.first_repeat() if repeats == "auto" and isinstance(cv, Integral) else result


def usual_repeats(shape: tuple[int, ...]) -> int:
    """More than one where the luck of the folds matters and fits are cheap."""
    return _REPEATS if shape and shape[0] <= _SMALL_ROWS and np.prod(shape) <= _SMALL_CELLS else 1
