"""What a model says of new samples, and how it did on those that came with a label."""

from __future__ import annotations

import warnings
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..data.wording import counted, named
from ..diagnostics import Diagnostic
from ..evaluation.scores import Evaluation
from ..numerics.rows import Matrix
from . import doubts

_MOST_UNSEEN_CLASSES = 20
"""The confusion matrix counts any more as one, or a column of ids under the label's name would blow it up."""


@dataclass(frozen=True, eq=False)
class Classification:
    """New samples with their predicted classes."""

    table: pd.DataFrame
    """Columns `sample`, any `class`, `predicted`, `posterior`, one a class, `typicality` and `doubt`."""
    X: Matrix = field(repr=False)
    """With the features of the study's data."""
    evaluation: Evaluation | None
    """Of the samples that came with a label."""
    notes: list[Diagnostic]
    """The detail behind the `summary`, with the warnings first, and what was assumed."""

    @property
    def doubts(self) -> Counter[str]:
        """How many rows have each `doubt`."""
        return Counter(self.table["doubt"][self.table["doubt"] != ""].value_counts().to_dict())

    @property
    def summary(self) -> Diagnostic:
        """One line on how far to trust the predictions. It is a warning if one of the `notes` is."""
        grave = [note for note in self.notes if note.is_grave]
        of_file = [note for note in grave if note.kind in ("units", "seen")]
        text = " ".join([doubts.summary(len(self.table), self.doubts), *of_file])
        return Diagnostic(text, "doubts", "warning" if grave else "note")

    @property
    def confusion(self) -> pd.DataFrame | None:
        """True classes down, predicted classes across."""
        if (result := self.evaluation) is None:
            return None
        return pd.DataFrame(result.confusion, pd.Index(result.classes, name="class"), result.classes)

    def reported(self) -> pd.DataFrame:
        """The table with the rest in its `attrs`. Warns the caller's caller of far samples or other units."""
        self.table.attrs = {"summary": str(self.summary), "notes": list(map(str, self.notes))}
        if self.evaluation and (confusion := self.confusion) is not None:
            self.table.attrs |= {
                "accuracy": self.evaluation.accuracy,
                "confusion": confusion.to_dict("index"),
            }
        for note in self.notes:
            if note.kind in ("far", "units"):
                warnings.warn(note, stacklevel=3)
        return self.table

    def __repr__(self) -> str:
        score = f", accuracy {self.evaluation.accuracy:.1%}" if self.evaluation else ""
        return f"Classification({counted(len(self.table), 'sample')}{score})"


def prediction_table(
    names: np.ndarray, classes: np.ndarray, logits: np.ndarray, predicted: np.ndarray
) -> pd.DataFrame:
    """`predicted` has the codes that the rule gives, which a threshold may take from the most probable."""
    posteriors = softmax(logits, axis=1)
    own = posteriors[np.arange(len(predicted)), predicted]
    best = pd.DataFrame({"sample": names, "predicted": classes[predicted], "posterior": own})
    return best.join(pd.DataFrame(posteriors, columns=[f"P({name})" for name in classes]))


def cohort_evaluation(
    labels: np.ndarray, classes: np.ndarray, logits: np.ndarray, predicted: np.ndarray
) -> Evaluation:
    """Of the rows that have a label. A class that the model has never seen counts as wrong."""
    rows, names, notes = np.flatnonzero(labels != ""), classes.astype(str).tolist(), []
    truth = pd.Series(labels[rows], dtype=object)
    unseen = truth[~truth.isin(names)].value_counts().index.tolist()
    if unseen:
        text = f"The model has never seen {named('class', unseen)}, whose samples count as wrong."
        notes.append(Diagnostic(text, "unseen class"))
    if len(rest := unseen[_MOST_UNSEEN_CLASSES:]) > 1:
        unseen[_MOST_UNSEEN_CLASSES:] = [f"({len(rest):,} other classes)"]
        truth[truth.isin(rest)] = unseen[-1]
    every = np.array(names + unseen, object)
    probabilities = np.pad(softmax(logits[rows], axis=1), ((0, 0), (0, len(unseen))))
    return Evaluation.from_predictions(
        every, rows, truth.to_numpy(), every[predicted[rows]], probabilities, notes=notes
    )
