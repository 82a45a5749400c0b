"""Measures of a set of held-out predictions, with 95% intervals."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import auc, roc_curve

_Z = 1.959963984540054


def wilson_interval(share: ArrayLike, n: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    share, n = np.asarray(share), np.asarray(n)
    centre = (share + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half = _Z * np.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


@dataclass(frozen=True)
class Evaluation:
    """Held-out predictions. With folds that hold out each row once, they line up with y."""

    classes: np.ndarray
    rows: np.ndarray
    """Which row of X each prediction is for."""
    truth: np.ndarray
    predictions: np.ndarray
    probabilities: np.ndarray
    """A column for each class."""
    groups: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def is_correct(self) -> np.ndarray:
        return self.predictions == self.truth

    @property
    def accuracy(self) -> float:
        return float(self.is_correct.mean())

    @cached_property
    def accuracy_interval(self) -> tuple[float, float]:
        low, high = wilson_interval(self.accuracy, self._independent_count(np.ones(len(self.rows), bool)))
        return float(low), float(high)

    @property
    def balanced_accuracy(self) -> float:
        return float(self.per_class["recall"].mean())

    @property
    def balanced_accuracy_interval(self) -> tuple[float, float]:
        """The classes' Wilson intervals, combined as independent errors."""
        recall = self.per_class["recall"].dropna()
        low, high = wilson_interval(
            recall, [self._independent_count(self.truth == name) for name in recall.index]
        )
        below, above = (
            float(np.linalg.norm(limit - recall.to_numpy())) / len(recall) for limit in (low, high)
        )
        return self.balanced_accuracy - below, self.balanced_accuracy + above

    @cached_property
    def confusion(self) -> np.ndarray:
        """True classes down, predicted classes across."""
        c = len(self.classes)
        cells = np.searchsorted(self.classes, self.truth) * c + np.searchsorted(
            self.classes, self.predictions
        )
        return np.bincount(cells, minlength=c * c).reshape(c, c)

    @cached_property
    def per_class(self) -> pd.DataFrame:
        hits = pd.Series(self.confusion.diagonal(), pd.Index(self.classes, name="class"))
        held_out, predicted = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        return pd.DataFrame({"precision": hits / predicted, "recall": hits / held_out, "held out": held_out})

    def roc_curves(self) -> dict[object, tuple[np.ndarray, np.ndarray, float]]:
        """False and true positive rates and the area under them, for each class against the rest."""
        curves = {}
        for name, probabilities in zip(self.classes, self.probabilities.T, strict=True):
            if 0 < np.sum(self.truth == name) < len(self.truth):
                false, true, _ = roc_curve(self.truth == name, probabilities)
                curves[name] = false, true, float(auc(false, true))
        return curves

    def doubtful(self, confidence: float = 0.7) -> pd.DataFrame:
        """Rows that were misclassified, or whose own class got less than `confidence`, worst first."""
        own = self.probabilities[np.arange(len(self.rows)), np.searchsorted(self.classes, self.truth)]
        table = pd.DataFrame(
            {"row": self.rows, "class": self.truth, "predicted": self.predictions, "P(own class)": own}
        )
        table = table[~self.is_correct | (own < confidence)]
        return table.sort_values("P(own class)", kind="stable").drop_duplicates("row")

    def _independent_count(self, chosen: np.ndarray) -> float:
        """Repeats of a row add no evidence, and rows of a group add less the more their outcomes agree."""
        rows, correct = self.rows[chosen], self.is_correct[chosen]
        n_rows = len(np.unique(rows))
        if self.groups is None:
            return n_rows
        excess = pd.Series(correct - correct.mean()).groupby(self.groups[rows]).sum()
        variance = np.sum(excess**2) / len(rows) ** 2 * len(excess) / max(len(excess) - 1, 1)
        if correct.var() == 0 or len(excess) == 1:
            return len(excess)
        return float(np.clip(correct.var() / max(variance, 1e-300), len(excess), n_rows))
