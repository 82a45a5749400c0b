"""The model of all labelled rows, and what it says of new samples."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.utils import check_array

from ..data import Dataset, Preprocessor, Unknowns, read_unknowns
from ..data.wording import counted, named
from ..errors import Refusal
from ..estimators import BaseFDA
from ..evaluation.scores import Evaluation
from ..numerics.rows import Matrix
from ..runtime.blas import one_blas_thread
from ..runtime.lazy import lazy
from . import strays


@dataclass(frozen=True, eq=False)
class Classification:
    """New samples with their predicted classes."""

    table: pd.DataFrame
    """Columns `sample`, `class` if they came with labels, `predicted`, `posterior`, and one a class."""
    X: Matrix = field(repr=False)
    """With the columns of the study's data."""
    evaluation: Evaluation | None
    """Of the samples that came with a label."""
    notes: list[str]
    """What was assumed. Doubts about the predictions come first, each as a grave `Diagnostic`."""
    far: np.ndarray = field(repr=False)
    """The rows of the samples that lie far from every class."""

    @property
    def confusion(self) -> pd.DataFrame | None:
        """True classes down, predicted classes across."""
        if (result := self.evaluation) is None:
            return None
        return pd.DataFrame(result.confusion, pd.Index(result.classes, name="class"), result.classes)

    def __repr__(self) -> str:
        score = f", accuracy {self.evaluation.accuracy:.1%}" if self.evaluation else ""
        return f"Classification({counted(len(self.table), 'sample')}{score})"


def prediction_table(names: np.ndarray, classes: np.ndarray, evidence: np.ndarray) -> pd.DataFrame:
    posteriors = softmax(evidence, axis=1)
    best = {"sample": names, "predicted": classes[evidence.argmax(axis=1)], "posterior": posteriors.max(1)}
    return pd.DataFrame(best).join(pd.DataFrame(posteriors, columns=[f"P({name})" for name in classes]))


def without_rows(data: Dataset) -> Dataset:
    """Only the description of the columns. The reader's notes go too, as they may quote cells."""
    none = np.zeros(0, int)  # A slice would keep all the rows alive.
    empty = replace(data, X=data.X[none], y=data.y[none], sample_names=data.sample_names[none])
    return replace(empty, groups=None, is_test=None, unknown_X=None, unknown_names=None, notes=[])


@dataclass(frozen=True, eq=False)
class Predictor:
    columns: Dataset
    """With no rows."""
    preprocessor: Preprocessor
    model: BaseFDA
    n_samples: int
    magnitudes: np.ndarray | None = None
    """Of the needed columns in the labelled rows, where they are known and the units matter."""

    @classmethod
    def of(
        cls, data: Dataset, preprocessor: Preprocessor, model: BaseFDA, groups: np.ndarray | None = None
    ) -> Predictor:
        """From the labelled rows, and the preprocessor and model that were fitted to them."""
        usual = None if preprocessor.whole_row_step() else strays.magnitudes(data.X)[:, preprocessor.kept_]
        return cls(without_rows(data), preprocessor, model, len(data.y), usual)

    def __repr__(self) -> str:
        return f"Predictor({type(self.model).__name__} on all {self.n_samples:,} labelled rows)"

    def read(self, new: Any, **options: Any) -> Unknowns:
        """New samples, with the columns of the study's data."""
        if isinstance(new, Unknowns):
            return new
        if isinstance(new, Dataset):
            return self._from_dataset(new)
        if isinstance(new, pd.Series | dict):  # One sample, or else a dict of columns.
            new = pd.DataFrame(new if isinstance(new, dict) and all(map(np.ndim, new.values())) else [new])
        if isinstance(new, np.ndarray | list | tuple) or sparse.issparse(new):
            return self._from_array(new)
        wanted, places = self._needed
        try:
            unknowns = read_unknowns(new, replace(wanted, y=self.model.classes_), **options)
        except Refusal as refusal:
            step = self.preprocessor.whole_row_step()
            if step and len(self.preprocessor.kept_) < len(places) and " lacks " in str(refusal):
                raise Refusal(f"{refusal} The panel alone is not enough: {step} needs whole rows.") from None
            raise
        return replace(unknowns, X=self._widened(unknowns.X, places))

    @one_blas_thread()
    def classify(self, new: Any, **options: Any) -> Classification:
        unknowns = self.read(new, **options)
        rows, classes = self.preprocessor.transform(unknowns.X), self.model.classes_
        scores, needed = self.model.transform(rows), self.preprocessor.needed_columns()
        table = prediction_table(unknowns.names, classes, self.model.rule_.log_posteriors(scores))
        X, far = unknowns.X[:, needed], strays.far_rows(scores, self.model.centroids_)
        odd = needed[:0] if self.magnitudes is None else needed[strays.off_scale_columns(X, self.magnitudes)]
        notes = [
            *strays.scale_warning([self.columns.feature_names[j] for j in odd]),
            *strays.far_warning(unknowns.names[far]),
            *strays.empty_warning(X, unknowns.names),
            f"Predicted by the model refitted on all {self.n_samples:,} labelled rows.",
            *unknowns.notes,
        ]
        if np.isnan(X.sum()):
            notes.append("Missing values were filled in from the labelled rows.")
        if unknowns.labels is None or not len(known := np.flatnonzero(unknowns.labels != "")):
            return Classification(table, unknowns.X, None, notes, far)

        table.insert(1, "class", unknowns.labels)
        truth, names = unknowns.labels[known].astype(str), classes.astype(str)
        if len(unseen := np.setdiff1d(truth, names)):
            notes.append(f"The model has never seen {named('class', unseen)}, whose samples count as wrong.")
        every = np.union1d(truth, names)
        probabilities = np.zeros((len(known), len(every)))
        probabilities[:, np.searchsorted(every, names)] = table.iloc[known, -len(names) :]
        predicted = table["predicted"].to_numpy()[known].astype(str)
        evaluation = Evaluation(every, known, truth, predicted, probabilities)
        return Classification(table, unknowns.X, evaluation, notes, far)

    @property
    def needed_columns(self) -> Dataset:
        return self._needed[0]

    @lazy
    def _needed(self) -> tuple[Dataset, np.ndarray]:
        """The columns that a new file must have, and the places of their features among all."""
        data, needed = self.columns, self.preprocessor.needed_columns()
        if len(needed) == len(data.feature_names):
            return data, needed
        columns = np.array(data.feature_columns or data.feature_names, object)
        widths = [len(data.categories.get(name, [name])) for name in columns]
        owners = np.repeat(np.arange(len(columns)), widths)
        places = np.flatnonzero(np.isin(owners, owners[needed]))
        names, kept = [data.feature_names[j] for j in places], columns[np.unique(owners[needed])].tolist()
        return replace(data, X=data.X[:, places], feature_names=names, feature_columns=kept), places

    def _widened(self, X: Matrix, places: np.ndarray) -> Matrix:
        width = len(self.columns.feature_names)
        if len(places) == width:
            return X
        if sparse.issparse(X):
            return sparse.csr_matrix((X.data, places[X.indices], X.indptr), (X.shape[0], width))
        wide = np.zeros((len(X), width))
        wide[:, places] = X
        return wide

    def _from_dataset(self, new: Dataset) -> Unknowns:
        wanted, places = self._needed
        position = {name: j for j, name in enumerate(new.feature_names)}
        if missing := [name for name in wanted.feature_names if name not in position]:
            raise Refusal(f"{new.name} lacks {named('feature', missing)}.")
        X = self._widened(new.X[:, [position[name] for name in wanted.feature_names]], places)
        return Unknowns(X, new.sample_names, [], new.y.astype(str))

    def _from_array(self, new: Any) -> Unknowns:
        width = len(self.columns.feature_names)
        try:
            new = new if sparse.issparse(new) else np.atleast_2d(new)
            X = check_array(new, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan")
        except (ValueError, TypeError) as error:
            raise Refusal(f"The new samples are not a matrix of numbers: {error}") from error
        if X.shape[1] != width:
            raise Refusal(
                f"The new samples have {counted(X.shape[1], 'column')}, and the study has {width:,}. An "
                "array is matched by order: give every feature, or a DataFrame with their names."
            )
        names = np.arange(1, X.shape[0] + 1).astype(str)
        return Unknowns(X, names, ["An array has no column names, so they were matched by order."])
