"""The one loop over folds. Every cross-validated figure comes through it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from ..diagnostics import Diagnostic
from ..estimators import BaseFDA
from ..estimators.checks import check_choice
from ..numerics.labels import encoded
from ..numerics.rows import Matrix, take
from .folds import Split, checked_inputs, make_folds, with_duplicates
from .notes import once_each
from .rebalancing import holds_out_single_classes, rebalanced
from .scores import Evaluation, positions
from .training import Training, final_step, trainings

T = TypeVar("T")


class Predictions(NamedTuple):
    """What one fit says of the rows that it holds out."""

    predicted: np.ndarray
    probabilities: np.ndarray
    notes: list[Diagnostic]


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Data and its folds, on which any number of estimators can be judged alike. Build it with `of`."""

    X: Matrix
    y: np.ndarray
    classes: np.ndarray
    groups: np.ndarray | None
    """Those that were given, merged with the copies of each row."""
    splits: list[Split]
    notes: list[Diagnostic]

    @classmethod
    def of(
        cls,
        X: Any,
        y: ArrayLike,
        cv: Any = 5,
        groups: ArrayLike | None = None,
        random_state: Any = 0,
        repeats: int = 1,
    ) -> CrossValidation:
        """Check the data and draw the folds. The arguments are those of `evaluate`."""
        X, y, groups = checked_inputs(X, y, groups)
        groups, copied = with_duplicates(X, groups)
        splits, notes = make_folds(y, cv, groups, random_state, repeats)
        return cls(X, y, encoded(y)[0], groups, splits, notes + copied)

    def rebalanced(self, rebalance: bool | str, estimator: Any) -> CrossValidation:
        """With folds that all train on the same class sizes. "auto" does that for leave-one-out alone."""
        if isinstance(rebalance, str):
            check_choice("rebalance", rebalance, ["auto", True, False])
        codes = positions(self.classes, self.y)
        if rebalance == "auto":
            rebalance = holds_out_single_classes(self.splits, codes) and not is_classical(
                estimator, self.X.shape
            )
        if not rebalance:
            return self
        splits = rebalanced(self.splits, codes, self.groups)
        text = (
            "Holding rows out makes their class rarer in training, which counts against them. So each fold "
            f"was rebalanced to the same class sizes, with {len(splits[0][0]):,} training rows."
        )
        return replace(self, splits=splits, notes=[*self.notes, Diagnostic(text, "rebalanced")])

    def each_fold(self, estimator: Any, work: Callable[[Training, np.ndarray], T]) -> list[T]:
        """`work(training, held_out_rows)` for each fold. What the folds can share is computed once."""
        return [work(*fold) for fold in trainings(estimator, self.X, self.y, self.splits, self.groups)]

    def evaluations(self, estimator: Any, variants: Sequence[Mapping[str, Any]] = ({},)) -> list[Evaluation]:
        """One `Evaluation` for each variant of an estimator, from one factorization a fold.

        Parameters
        ----------
        estimator : classifier or pipeline
        variants : list of dict
            Arguments of `Training.model`, such as `{"classifier": "quadratic"}` or `{"delta": 0.1}`.
        """

        def work(training: Training, test: np.ndarray) -> list[Predictions]:
            rows = training.prepare(take(self.X, test))
            return [self.predictions(training, training.model(**variant), rows) for variant in variants]

        return [self.pooled(folds) for folds in zip(*self.each_fold(estimator, work), strict=True)]

    def predictions(self, training: Training, model: Any, rows: Matrix) -> Predictions:
        """Of prepared rows, with a probability for each of `classes`, even one that the model never saw."""
        predicted, notes = np.asarray(model.predict(rows)), list(training.notes(model))
        seen = getattr(model, "classes_", self.classes)
        probabilities = np.zeros((len(predicted), len(self.classes)))
        if hasattr(model, "predict_proba"):
            probabilities[:, positions(self.classes, seen)] = model.predict_proba(rows)
        else:
            probabilities[:, positions(self.classes, seen)] = _ranking(model, rows, predicted, seen)
            text = f"{type(model).__name__} gives no probabilities. Those shown only rank the rows."
            notes.append(Diagnostic(text, "no probabilities"))
        return Predictions(predicted, probabilities, notes)

    def pooled(self, folds: Sequence[Predictions]) -> Evaluation:
        """The predictions of all the folds, in the order of the rows, one repeat after another."""
        rows = np.concatenate([test for _, test in self.splits])
        repeat = pd.Series(rows).groupby(rows).cumcount().to_numpy()
        order = np.lexsort([rows, repeat])
        rows, repeat = rows[order], repeat[order]
        predicted = np.concatenate([fold.predicted for fold in folds])[order]
        counts, hits = np.bincount(repeat), np.bincount(repeat, predicted == self.y[rows])
        accuracies = (hits / counts)[counts == len(self.y)]
        notes = self.notes + once_each(note for fold in folds for note in fold.notes)
        if len(counts) > 1:
            text = (
                f"The folds were repeated, and their predictions pooled. A row counts up to {len(counts)} "
                "times in the tables, and once in the intervals."
            )
            notes.append(Diagnostic(text, "pooled"))
        return Evaluation.from_predictions(
            self.classes,
            rows,
            self.y[rows],
            predicted,
            np.concatenate([fold.probabilities for fold in folds])[order],
            self.groups,
            notes,
            is_cross_validated=len(folds) > 1,
            repeat_accuracies=accuracies if len(accuracies) > 1 else (),
        )


def is_classical(estimator: Any, shape: tuple[int, ...]) -> bool:
    """Whether this is the unregularized, linear fit of R and SAS, whose figures must be matched."""
    final = final_step(estimator)
    if not isinstance(final, BaseFDA) or hasattr(final, "kernel") or final.delta != 0:
        return False
    kept = [getattr(step, "top_k", None) for _, step in getattr(estimator, "steps", [])]
    return shape[0] > min(filter(None, [shape[1], *kept]))


def _ranking(model: Any, rows: Matrix, predicted: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The softmax of a classifier's margins, or else its votes."""
    if hasattr(model, "decision_function"):
        margins = model.decision_function(rows)
        margins = np.column_stack([-margins, margins]) / 2 if margins.ndim == 1 else margins
        if margins.shape[1] == len(classes):
            return softmax(margins, axis=1)
    return predicted[:, None] == classes
