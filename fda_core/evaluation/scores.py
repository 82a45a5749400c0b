"""Measures of a set of held-out predictions, with 95% intervals."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import rankdata
from sklearn.metrics import auc, roc_curve

from ..errors import Refusal
from .intervals import Estimate, auc_interval, independent_count, wilson_interval
from .notes import notes_of, summary

FOLD_INFLATION = 2.0
"""How many times the binomial variance a cross-validated share has, since folds share training rows."""
_POOLING_INFLATION = 2.0
"""A further factor for the upper limit of an AUC. Ranking the scores of different fits together lowers it."""
_LEAST_LOG = -1e12


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Held-out predictions and their measures. With folds that hold out each row once, they line up with y.

    Attributes
    ----------
    classes : array
    rows : array
        Which row of X each prediction is for.
    truth, predictions : array
    probabilities, log_odds : array
        A column for each class. ROC curves rank the rows by log odds, which do not saturate. Where folds
        were evened, the log odds are standardized within each.
    groups : array or None
        The group of every row of X.
    notes : list of str
    is_cross_validated : bool
        Whether the predictions come from several fits that shared rows, which widens every interval.
    repeat_accuracies : array
        The accuracy under each shuffle of the folds. Empty if they were not repeated.
    usual_class : optional
        The class that `baseline` always names. By default, the largest among the held-out rows.
    evened_predictions : array or None
        From the same folds trained on equal class sizes, where that matters. Intervals reach up to theirs.
    """

    classes: np.ndarray
    rows: np.ndarray
    truth: np.ndarray
    predictions: np.ndarray
    probabilities: np.ndarray
    groups: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    log_odds: np.ndarray | None = None
    is_cross_validated: bool = False
    repeat_accuracies: np.ndarray = field(default_factory=lambda: np.zeros(0))
    usual_class: Any = None
    evened_predictions: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        model: Any,
        X: Any,
        y: np.ndarray,
        rows: np.ndarray,
        classes: np.ndarray,
        groups: np.ndarray | None = None,
        training_y: np.ndarray | None = None,
    ) -> Evaluation:
        """Score a fitted model on one held-out split.

        Parameters
        ----------
        model : classifier
        X, y
            The held-out rows, prepared for the model, and their labels.
        rows : array
            Their numbers in the whole data.
        classes : array
            All classes, sorted.
        groups : array, optional
            The group of every row of the whole data.
        training_y : array, optional
            The training labels, whose largest class then gives the baseline.
        """
        probabilities, log_odds = class_logits(model, X, classes)
        usual = None if training_y is None else pd.Series(training_y).mode()[0]
        held_out = classes, np.asarray(rows), np.asarray(y), model.predict(X), probabilities
        return cls(*held_out, groups, notes_of(model), log_odds, usual_class=usual)

    def __repr__(self) -> str:
        low, high = self.accuracy_interval
        text = (
            f"accuracy {self.accuracy:.1%}, 95% interval {low:.1%} to {high:.1%}, "
            f"baseline {self.baseline:.1%}, {len(np.unique(self.rows)):,} rows"
        )
        if len(repeats := self.repeat_accuracies):
            text += f"; {repeats.mean():.1%} ± {self.spread:.1%} over {len(repeats)} repeats"
        return summary("Evaluation", text, self.notes)

    @cached_property
    def is_correct(self) -> np.ndarray:
        return self.predictions == self.truth

    @property
    def accuracy(self) -> float:
        return float(self.is_correct.mean())

    @cached_property
    def accuracy_interval(self) -> tuple[float, float]:
        return self._fairly(lambda e: e._share(e.is_correct, np.ones(len(e.rows), bool)))[1:]

    @property
    def standard_error(self) -> float:
        """Of the accuracy: how far down its interval reaches at z = 1, which is not zero even at 100%."""
        count = self._count(self.is_correct, np.ones(len(self.rows), bool))
        return self.accuracy - float(wilson_interval(self.accuracy, count, z=1)[0])

    @property
    def spread(self) -> float:
        """The standard deviation of the accuracy over repeats of the folds, or NaN without repeats."""
        return float(self.repeat_accuracies.std(ddof=1)) if len(self.repeat_accuracies) > 1 else np.nan

    @property
    def baseline(self) -> float:
        """The accuracy of always naming the largest class."""
        if self.usual_class is None:
            return self._largest_share
        return float(np.mean(self.truth == self.usual_class))

    @property
    def beats_chance(self) -> bool:
        """Whether the interval of the accuracy lies above what any guess that ignores X could expect."""
        return self.accuracy_interval[0] > self._largest_share

    @property
    def balanced_accuracy(self) -> float:
        return float(self.per_class["recall"].mean())

    @property
    def balanced_accuracy_interval(self) -> tuple[float, float]:
        """The classes' Wilson intervals, combined as independent errors."""

        def measure(e: Evaluation) -> Estimate:
            recall, *limits = np.transpose(
                [e._share(e.is_correct, e._codes == k) for k in np.unique(e._codes)]
            )
            below, above = (float(np.linalg.norm(limit - recall)) / len(recall) for limit in limits)
            return Estimate(e.balanced_accuracy, e.balanced_accuracy - below, e.balanced_accuracy + above)

        return self._fairly(measure)[1:]

    @property
    def log_loss(self) -> float:
        """The mean of −ln P(own class). As in scikit-learn, no row counts for more than 36."""
        return float(-np.log(np.maximum(self._own, np.finfo(float).eps)).mean())

    @property
    def brier(self) -> float:
        """The mean squared error of the probabilities: summed over the classes, or of one class of two."""
        errors = np.sum(self.probabilities**2, axis=1) - 2 * self._own + 1
        return max(float(errors.mean()), 0.0) / (2 if len(self.classes) == 2 else 1)

    @property
    def baseline_losses(self) -> tuple[float, float]:
        """The log loss and Brier score of giving every row the classes' shares."""
        shares = np.unique(self._codes, return_counts=True)[1] / len(self.rows)
        brier = (1 - shares @ shares) / (2 if len(self.classes) == 2 else 1)
        return float(-shares @ np.log(shares)), float(brier)

    def reliability(self, bins: int = 10) -> pd.DataFrame:
        """How often predictions were right, in equal bins of the probability that they were given."""
        sure = self.probabilities[np.arange(len(self.rows)), np.searchsorted(self.classes, self.predictions)]
        places = np.minimum((sure * bins).astype(int), bins - 1)
        table = [
            (sure[chosen].mean(), *self._share(self.is_correct, chosen), int(chosen.sum()))
            for chosen in (places == place for place in np.unique(places))
        ]
        return pd.DataFrame(table, columns=["confidence", "accuracy", "low", "high", "predictions"])

    @cached_property
    def confusion(self) -> np.ndarray:
        """True classes down, predicted classes across."""
        c = len(self.classes)
        cells = self._codes * c + np.searchsorted(self.classes, self.predictions)
        return np.bincount(cells, minlength=c * c).reshape(c, c)

    @cached_property
    def per_class(self) -> pd.DataFrame:
        hits = pd.Series(self.confusion.diagonal(), pd.Index(self.classes, name="class"))
        held_out, predicted = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        return pd.DataFrame({"precision": hits / predicted, "recall": hits / held_out, "held out": held_out})

    def sensitivity(self, positive: Any = None) -> Estimate:
        """The share of the `positive` class that was found. Of two classes, the default is the second."""
        k = self._positive(positive)
        return self._fairly(lambda e: e._share(e.is_correct, e._codes == k))

    def specificity(self, positive: Any = None) -> Estimate:
        """The share of the other rows that were not taken for the `positive` class."""
        k = self._positive(positive)
        return self._fairly(lambda e: e._share(e.predictions != e.classes[k], e._codes != k))

    def auc(self, positive: Any = None) -> Estimate:
        """The area under the ROC curve of `positive` against the rest. The default averages the classes."""
        if positive is None and len(self.classes) > 2:
            each = [self.auc(name) for name in np.unique(self.truth)]
            return Estimate(*np.mean(each, axis=0).tolist())
        k = self._positive(positive)
        is_positive, ranks = self._codes == k, rankdata(self._ranking[:, k])
        if is_positive.all() or not is_positive.any():
            return Estimate(np.nan, np.nan, np.nan)
        for side in (is_positive, ~is_positive):  # Each row's share of the other side that ranks below it.
            ranks[side] = (ranks[side] - rankdata(ranks[side])) / np.sum(~side)
        area = float(ranks[is_positive].mean())
        counts = np.array([self._count(ranks, side) for side in (is_positive, ~is_positive)])
        for_high = counts / _POOLING_INFLATION if self.is_cross_validated else counts
        return Estimate(area, auc_interval(area, *counts)[0], auc_interval(area, *for_high)[1])

    def roc_curves(self) -> dict[object, tuple[np.ndarray, np.ndarray, float]]:
        """False and true positive rates and the area under them, for each class against the rest."""
        curves = {}
        for name, log_odds in zip(self.classes, self._ranking.T, strict=True):
            if 0 < np.sum(self.truth == name) < len(self.truth):
                false, true, _ = roc_curve(self.truth == name, log_odds)
                curves[name] = false, true, float(auc(false, true))
        return curves

    def doubtful(self, confidence: float = 0.7) -> pd.DataFrame:
        """Rows that were misclassified, or whose own class got less than `confidence`, worst first."""
        table = pd.DataFrame(
            {"row": self.rows, "class": self.truth, "predicted": self.predictions, "P(own class)": self._own}
        )
        table = table[~self.is_correct | (self._own < confidence)]
        return table.sort_values("P(own class)", kind="stable").drop_duplicates("row")

    @cached_property
    def _codes(self) -> np.ndarray:
        return np.searchsorted(self.classes, self.truth)

    @property
    def _largest_share(self) -> float:
        return float(np.bincount(self._codes).max() / len(self.rows))

    @property
    def _own(self) -> np.ndarray:
        return self.probabilities[np.arange(len(self.rows)), self._codes]

    @property
    def _ranking(self) -> np.ndarray:
        return self.probabilities if self.log_odds is None else self.log_odds

    def _positive(self, name: Any) -> int:
        names = self.classes.tolist()
        if name is None and len(names) == 2:
            return 1
        if name not in names:
            raise Refusal(f"positive must be one of the classes, such as {names[-1]!r}, not {name!r}.")
        return names.index(name)

    def _fairly(self, measure: Callable[[Evaluation], Estimate]) -> Estimate:
        estimate = measure(self)
        if self.evened_predictions is None:
            return estimate
        evened = measure(replace(self, predictions=self.evened_predictions, evened_predictions=None))
        return estimate._replace(high=max(estimate.high, evened.high))

    def _share(self, outcomes: np.ndarray, chosen: np.ndarray) -> Estimate:
        if not chosen.any():
            return Estimate(np.nan, np.nan, np.nan)
        share = float(outcomes[chosen].mean())
        low, high = wilson_interval(share, self._count(outcomes, chosen))
        return Estimate(share, float(low), float(high))

    def _count(self, outcomes: np.ndarray, chosen: np.ndarray) -> float:
        count = independent_count(outcomes[chosen], self.rows[chosen], self.groups)
        return count / FOLD_INFLATION if self.is_cross_validated else count


def class_logits(model: Any, X: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities and log odds, with a column for each of `classes`, even one that the model never saw."""
    shape, seen = (X.shape[0], len(classes)), np.searchsorted(classes, getattr(model, "classes_", classes))
    probabilities, logs = np.zeros(shape), np.full(shape, _LEAST_LOG)
    if not hasattr(model, "predict_proba"):
        probabilities = (model.predict(X)[:, None] == classes).astype(float)
        if not hasattr(model, "decision_function"):
            return probabilities, probabilities
        margins = model.decision_function(X)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        logs[:, seen] = margins if margins.shape[1] == len(seen) else probabilities[:, seen]
        return probabilities, logs

    probabilities[:, seen] = known = np.asarray(model.predict_proba(X))
    with np.errstate(divide="ignore"):
        has_underflowed = not known.all() and hasattr(model, "predict_log_proba")
        logs[:, seen] = np.maximum(
            model.predict_log_proba(X) if has_underflowed else np.log(known), _LEAST_LOG
        )
    return probabilities, log_odds(logs, probabilities)


def log_odds(logs: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """1 − p is only precise for the classes that are not the likeliest, so that one needs the logarithms."""
    is_top = np.arange(logs.shape[1]) == logs.argmax(axis=1)[:, None]
    others = logsumexp(np.where(is_top, -np.inf, logs), axis=1, keepdims=True)
    return logs - np.where(is_top, others, np.log1p(-np.where(is_top, 0, probabilities)))
