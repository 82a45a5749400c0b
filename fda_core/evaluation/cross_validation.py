"""Cross-validation of any classifier."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..estimators.checks import check_number
from ..numerics.rows import take
from .folds import checked_inputs, folds_for
from .notes import once_each
from .rebalancing import evened_splits
from .scores import Evaluation, class_logits
from .training import Training, trainings

_SMALL_ROWS, _SMALL_CELLS, _REPEATS = 300, 1_000_000, 5
_NOTED_GAP = 0.1
_SCALING_ROWS = 200


def evaluate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    random_state: Any = 0,
    *,
    repeats: int | str = "auto",
    rebalance: bool = False,
) -> Evaluation:
    """Predict each row from a fit that never saw it or a copy of it.

    Parameters
    ----------
    estimator : classifier or pipeline
        Every step is learned inside the fold.
    X, y : array, sparse matrix or DataFrame; array
    cv : int or scikit-learn splitter
        A number gives shuffled, stratified folds.
    groups : array, optional
        Numbered folds keep each group whole, and `delta="auto"` is chosen on held-out groups.
    random_state : int
    repeats : "auto" or int
        How often numbered folds are shuffled. A number pools the predictions of all repeats. "auto" keeps
        those of the first, and on small data runs four more for `repeat_accuracies` and `spread`.
    rebalance : bool
        Trim the folds' training rows to the same class sizes. Without that, leave-one-out counts against the
        class of each row that it leaves out, and understates a weak signal.

    Returns
    -------
    Evaluation
    """
    check_number("repeats", repeats, whole=True, word="auto")
    X, y, groups = checked_inputs(X, y, groups)
    count = usual_repeats(X.shape) if repeats == "auto" else int(repeats)
    folds, classes = folds_for(X, y, cv, groups, random_state, count, rebalance), np.unique(y)
    held_out = np.concatenate([test for _, test in folds.splits])
    passes = pd.Series(held_out).groupby(held_out).cumcount().to_numpy()
    n_kept = len(y) if repeats == "auto" and isinstance(cv, Integral) else len(held_out)
    kept = folds.splits[: np.searchsorted(np.cumsum([len(test) for _, test in folds.splits]), n_kept) + 1]
    evened = evened_splits(kept, y, folds.groups)

    predictions, evidence, ranking, evenly, notes = [], [], [], [], []
    fits = trainings(estimator, X, y, folds.splits + evened, folds.fitting_groups)
    for fold, (training, test) in enumerate(fits):
        model, rows = training.model(), training.prepare(take(X, test))
        notes += training.notes(model)
        if fold >= len(folds.splits):
            ranking.append(_standardized_odds(training, model, rows, classes))
            evenly.append(model.predict(rows))
            continue
        predictions.append(model.predict(rows))
        if fold < len(kept):
            evidence.append(class_logits(model, rows, classes))
            if rebalance and not evened:
                ranking.append(_standardized_odds(training, model, rows, classes))

    predicted, order = np.concatenate(predictions), np.lexsort([held_out[:n_kept], passes[:n_kept]])
    by_pass = pd.Series(predicted == y[held_out]).groupby(passes).agg(["mean", "size"])
    whole_passes = by_pass.loc[by_pass["size"] == len(y), "mean"].to_numpy()
    truth, evened_predictions = y[held_out[order]], np.concatenate(evenly)[order] if evenly else None
    if (
        evenly
        and (fair := np.mean(evened_predictions == truth)) > np.mean(predicted[order] == truth) + _NOTED_GAP
    ):
        notes.append(
            "Holding rows out made their classes rarer in training, which counted against them. Folds that "
            f"are rebalanced give {fair:.1%}, and the intervals reach up to include that."
        )
    return Evaluation(
        classes,
        held_out[order],
        truth,
        predicted[order],
        np.concatenate([probabilities for probabilities, _ in evidence])[order],
        folds.groups,
        folds.notes + once_each(notes),
        np.concatenate(ranking or [log_odds for _, log_odds in evidence])[order],
        is_cross_validated=len(kept) > 1,
        repeat_accuracies=whole_passes if len(whole_passes) > 1 else np.zeros(0),
        evened_predictions=evened_predictions,
    )


def _standardized_odds(training: Training, model: Any, rows: Any, classes: np.ndarray) -> np.ndarray:
    """Log odds in units of their spread on the fold's training rows, so that the folds rank on one scale.

    A fit is surer of itself without a row that it gets wrong, so its own scale would rank mistakes highest.
    """
    model = training.model(calibrate=False) if training.has_delta else model
    seen = take(training.X, training.train[:: -(-len(training.train) // _SCALING_ROWS)])
    odds, usual = (class_logits(model, X, classes)[1] for X in (rows, training.prepare(seen)))
    spread = usual.std(axis=0)
    return (odds - usual.mean(axis=0)) / np.where(spread > 0, spread, 1)


def usual_repeats(shape: tuple[int, ...]) -> int:
    """More than one where the luck of the folds matters and fits are cheap."""
    return _REPEATS if shape[0] <= _SMALL_ROWS and np.prod(shape) <= _SMALL_CELLS else 1
