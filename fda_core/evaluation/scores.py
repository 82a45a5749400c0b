"""Measures of a set of held-out predictions, with 95% intervals."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn import metrics

from ..diagnostics import Diagnostic, as_diagnostics
from ..errors import Refusal
from ..numerics.labels import encoded, place_of
from ..runtime.lazy import lazy
from .folds import named_classes
from .intervals import Estimate, auc_interval, exact_interval, independent_count, wilson_interval
from .notes import summary

FOLD_INFLATION = 2.0
"""How many times the binomial variance a cross-validated share has, since folds share training rows."""
_POOLING_INFLATION = 2.0
"""A further factor for the upper limit of an AUC. Ranking the scores of different fits together lowers it."""
UNEVEN = 1.5
"""Classes are uneven when the largest has this many times the rows of the smallest."""
DOMINANT = 0.75
"""Where one class has more of the rows than this, always naming it is about as accurate as a good model."""


def positions(classes: np.ndarray, names: ArrayLike) -> np.ndarray:
    """The place of each name among the classes, in whatever order those are."""
    return pd.Index(classes).get_indexer(pd.Index(names))


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """Held-out predictions, and the measures that follow from them. Build it with `from_predictions`.

    With folds that hold out each row once, the m predictions line up with y.

    Attributes
    ----------
    classes : array of shape (c,)
    rows : array of shape (m,)
        Which row of X each prediction is for.
    truth, predictions : arrays of shape (m,)
    probabilities : array of shape (m, c)
    groups : array of shape (n,) or None
        The group of every row of X.
    notes : list of Diagnostic
    is_cross_validated : bool
        Whether the predictions come from several fits that shared rows, which widens every interval.
    repeat_accuracies : array
        The accuracy under each shuffle of the folds. Empty if they were not repeated.
    """

    classes: np.ndarray
    rows: np.ndarray
    truth: np.ndarray
    predictions: np.ndarray
    probabilities: np.ndarray
    groups: np.ndarray | None = None
    notes: list[Diagnostic] = field(default_factory=list)
    is_cross_validated: bool = False
    repeat_accuracies: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def from_predictions(
        cls,
        classes: ArrayLike,
        rows: ArrayLike,
        truth: ArrayLike,
        predicted: ArrayLike,
        probabilities: ArrayLike,
        groups: np.ndarray | None = None,
        notes: Iterable[str] = (),
        *,
        is_cross_validated: bool = False,
        repeat_accuracies: ArrayLike = (),
    ) -> Evaluation:
        """The arguments are the attributes. `classes` names the columns of `probabilities`, in any order."""
        ordered, places = encoded(np.asarray(classes))
        return cls(
            ordered,
            np.asarray(rows),
            np.asarray(truth),
            np.asarray(predicted),
            np.asarray(probabilities, float)[:, np.argsort(places)],
            groups,
            as_diagnostics(notes),
            is_cross_validated=is_cross_validated,
            repeat_accuracies=np.asarray(repeat_accuracies, float),
        )

    def __repr__(self) -> str:
        text = f"accuracy {self.headline}; baseline {self.baseline:.1%}, {len(np.unique(self.rows)):,} rows"
        if len(repeats := self.repeat_accuracies):
            text += f"; {repeats.mean():.1%} ± {self.spread:.1%} over {len(repeats)} repeats"
        return summary("Evaluation", text, self.notes)

    @property
    def headline(self) -> str:
        """The main figures, to follow the word "accuracy": "83.9% (95% interval 80.2% to 87.0%)".

        Accuracy flatters where classes are uneven, so there it goes on with the measures that do not.
        """
        low, high = self.accuracy_interval
        text = f"{self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})"
        if self.is_uneven:
            text += f", balanced accuracy {self.balanced_accuracy:.1%}, AUC {self.auc().value:.3f}"
        if self.never_predicted:
            text += f", {named_classes(self.never_predicted)} never predicted"
        return text

    @property
    def is_uneven(self) -> bool:
        sizes = self._sizes[self._present]
        return bool(sizes.max() >= UNEVEN * sizes.min())

    @property
    def never_predicted(self) -> list[Any]:
        """The classes that have held-out rows, and that no row was taken for."""
        return self.classes[(self._sizes > 0) & (self.confusion.sum(axis=0) == 0)].tolist()

    @lazy
    def beats_chance(self) -> bool:
        """Whether the interval of the balanced accuracy or of the AUC lies above what any guess gets.

        No guess can raise either by favouring a large class.
        """
        return self.balanced_accuracy_interval[0] > 1 / max(len(self._present), 2) or self.auc().low > 0.5

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What the figures themselves give reason to say, as against the `notes` on how they were found."""
        if not self.beats_chance:
            text = "The intervals reach the level of chance, so this may be no better than guessing."
            return [Diagnostic(text, "chance")]
        if missed := self.never_predicted:
            text = f"The model does better than chance, but never predicts {named_classes(missed)}."
            if self.is_uneven:
                text += " Equal priors give small classes their turn."
            return [Diagnostic(text, "never predicted", "warning", map(str, missed))]
        return []

    @lazy
    def is_correct(self) -> np.ndarray:
        return self.predictions == self.truth

    @property
    def accuracy(self) -> float:
        return float(self.is_correct.mean())

    @lazy
    def accuracy_interval(self) -> tuple[float, float]:
        return self._share(self.is_correct, np.ones(len(self.rows), bool))[1:]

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
        return float(self._sizes.max() / len(self.rows))

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have held-out rows."""
        return float(self._recalls.mean())

    @lazy
    def balanced_accuracy_interval(self) -> tuple[float, float]:
        """The wider of two: the classes' Wilson intervals combined, and the exact interval of the mean.

        The first is too narrow for many small classes, and the second when a small class is the hard one.
        """
        counts = np.array([self._count(self.is_correct, self._codes == k) for k in self._present])
        mean, c = self.balanced_accuracy, len(counts)
        below, above = np.linalg.norm(wilson_interval(self._recalls, counts) - self._recalls, axis=1) / c
        low, high = exact_interval(mean, c**2 / np.sum(1 / counts))
        return float(min(mean - below, low)), float(max(mean + above, high))

    @property
    def log_loss(self) -> float:
        """The mean of −ln P(own class). No row counts for more than 36."""
        return float(metrics.log_loss(self._codes, self.probabilities, labels=range(len(self.classes))))

    @property
    def brier(self) -> float:
        """The mean squared error of the probabilities: summed over the classes, or of one class of two."""
        c = len(self.classes)
        error = metrics.mean_squared_error(self._codes[:, None] == np.arange(c), self.probabilities)
        return float(error if c == 2 else error * c)

    @property
    def baseline_losses(self) -> tuple[float, float]:
        """The log loss and Brier score of giving every row the classes' shares."""
        shares = self._sizes[self._present] / len(self.rows)
        brier = (1 - shares @ shares) / (2 if len(self.classes) == 2 else 1)
        return float(-shares @ np.log(shares)), float(brier)

    def reliability(self, bins: int = 10) -> pd.DataFrame:
        """How often predictions were right, in equal bins of the probability that they were given."""
        sure = self.probabilities[np.arange(len(self.rows)), self._predicted_codes]
        places = np.minimum((sure * bins).astype(int), bins - 1)
        table = [
            (sure[chosen].mean(), *self._share(self.is_correct, chosen), int(chosen.sum()))
            for chosen in (places == place for place in np.unique(places))
        ]
        return pd.DataFrame(table, columns=["confidence", "accuracy", "low", "high", "predictions"])

    @lazy
    def confusion(self) -> np.ndarray:
        """True classes down, predicted classes across."""
        return metrics.confusion_matrix(self._codes, self._predicted_codes, labels=range(len(self.classes)))

    @property
    def per_class(self) -> pd.DataFrame:
        hits = pd.Series(self.confusion.diagonal(), pd.Index(self.classes, name="class"))
        held_out, predicted = self._sizes, self.confusion.sum(axis=0)
        return pd.DataFrame({"precision": hits / predicted, "recall": hits / held_out, "held out": held_out})

    def sensitivity(self, positive: Any = None) -> Estimate:
        """The share of the `positive` class that was found. Of two classes, the default is the second."""
        return self._share(self.is_correct, self._codes == self._positive(positive))

    def specificity(self, positive: Any = None) -> Estimate:
        """The share of the other rows that were not taken for the `positive` class."""
        k = self._positive(positive)
        return self._share(self._predicted_codes != k, self._codes != k)

    def predictive_values(self, positive: Any = None) -> tuple[Estimate, Estimate]:
        """How often a prediction of the `positive` class was right, and how often one of "not that" was."""
        k = self._positive(positive)
        is_named, is_positive = self._predicted_codes == k, self._codes == k
        return self._share(is_positive, is_named), self._share(~is_positive, ~is_named)

    def auc(self, positive: Any = None) -> Estimate:
        """The area under the ROC curve of `positive` against the rest. The default averages the classes."""
        if positive is None and len(self.classes) > 2:
            return self._mean_auc
        return self._auc(self._positive(positive))

    def roc_curves(self) -> dict[object, tuple[np.ndarray, np.ndarray, float]]:
        """False and true positive rates and the area under them, for each class against the rest."""
        curves = {}
        for k in self._present if len(self._present) > 1 else ():
            false, true, _ = metrics.roc_curve(self._codes == k, self._ranking(k))
            curves[self.classes[k]] = false, true, float(metrics.auc(false, true))
        return curves

    def threshold_for(self, sensitivity: float, positive: Any = None) -> float:
        """The highest probability of `positive` that at least this share of its rows reach."""
        if not 0 < sensitivity <= 1:
            raise Refusal(f"sensitivity must lie above 0 and at most at 1, not {sensitivity!r}.")
        k = self._positive(positive)
        if not len(own := np.sort(self.probabilities[self._codes == k, k])):
            raise Refusal(f"No row of {named_classes([self.classes[k]])} was held out.")
        return float(own[-int(np.ceil(round(sensitivity * len(own), 9)))])

    def at_threshold(self, threshold: float, positive: Any = None) -> Evaluation:
        """Of two classes, with `positive` predicted wherever its probability is at least `threshold`."""
        if len(self.classes) != 2:
            raise Refusal(f"A threshold needs two classes, and there are {len(self.classes):,}.")
        k = self._positive(positive)
        predicted = self.classes[np.where(self.probabilities[:, k] >= threshold, k, 1 - k)]
        return replace(self, predictions=predicted, repeat_accuracies=np.zeros(0))

    def first_repeat(self) -> Evaluation:
        """Each row's first prediction alone. `repeat_accuracies` still has every repeat."""
        first = np.unique(self.rows, return_index=True)[1]
        per_row = {
            name: getattr(self, name)[first] for name in ("rows", "truth", "predictions", "probabilities")
        }
        return replace(self, **per_row, notes=[note for note in self.notes if note.kind != "pooled"])

    def doubtful(self, confidence: float = 0.7) -> pd.DataFrame:
        """Rows that were misclassified, or whose own class got less than `confidence`, worst first."""
        own = self.probabilities[np.arange(len(self.rows)), self._codes]
        table = pd.DataFrame(
            {"row": self.rows, "class": self.truth, "predicted": self.predictions, "P(own class)": own}
        )
        table = table[~self.is_correct | (own < confidence)]
        return table.sort_values("P(own class)", kind="stable").drop_duplicates("row")

    @lazy
    def _codes(self) -> np.ndarray:
        return positions(self.classes, self.truth)

    @lazy
    def _predicted_codes(self) -> np.ndarray:
        return positions(self.classes, self.predictions)

    @lazy
    def _sizes(self) -> np.ndarray:
        return np.bincount(self._codes, minlength=len(self.classes))

    @property
    def _present(self) -> np.ndarray:
        return np.flatnonzero(self._sizes)

    @property
    def _recalls(self) -> np.ndarray:
        return np.bincount(self._codes, self.is_correct)[self._present] / self._sizes[self._present]

    def _ranking(self, k: int) -> np.ndarray:
        """The probabilities of a class. Those that round to 1 rank by what is left for the others."""
        ranking = self.probabilities[:, k].copy()
        others = np.delete(self.probabilities[ranking == 1], k, axis=1).sum(axis=1)
        ranking[ranking == 1] -= np.log(np.clip(others, np.finfo(float).tiny, 1))
        return ranking

    def _auc(self, k: int) -> Estimate:
        is_positive, ranks = self._codes == k, rankdata(self._ranking(k))
        if is_positive.all() or not is_positive.any():
            return Estimate(np.nan, np.nan, np.nan)
        for side in (is_positive, ~is_positive):  # Each row's share of the other side that ranks below it.
            ranks[side] = (ranks[side] - rankdata(ranks[side])) / np.sum(~side)
        area = float(ranks[is_positive].mean())
        counts = np.array([self._count(ranks, side) for side in (is_positive, ~is_positive)])
        for_high = counts / _POOLING_INFLATION if self.is_cross_validated else counts
        return Estimate(area, auc_interval(area, *counts)[0], auc_interval(area, *for_high)[1])

    @lazy
    def _mean_auc(self) -> Estimate:
        return Estimate(*np.mean([self._auc(k) for k in self._present], axis=0).tolist())

    def _positive(self, name: Any) -> int:
        names = self.classes.tolist()
        if name is None and len(names) == 2:
            return 1
        if (place := place_of(name, self.classes)) is None:
            raise Refusal(f"positive must be one of the classes, such as {names[-1]!r}, not {name!r}.")
        return place

    def _share(self, outcomes: np.ndarray, chosen: np.ndarray) -> Estimate:
        if not chosen.any():
            return Estimate(np.nan, np.nan, np.nan)
        share = float(outcomes[chosen].mean())
        low, high = wilson_interval(share, self._count(outcomes, chosen))
        return Estimate(share, float(low), float(high))

    def _count(self, outcomes: np.ndarray, chosen: np.ndarray) -> float:
        count = independent_count(outcomes[chosen], self.rows[chosen], self.groups)
        return count / FOLD_INFLATION if self.is_cross_validated else count
