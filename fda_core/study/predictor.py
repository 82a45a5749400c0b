"""The model of all labelled rows, and what it says of new samples."""

from __future__ import annotations

import io
import os
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn import config_context
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array

from ..data import Dataset, Preprocessor, Unknowns, read_unknowns
from ..data.columns import by_column, columns_of, has_gaps, on_columns
from ..data.statistics import dense
from ..data.wording import counted, named
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.checks import check_number
from ..evaluation.scores import Evaluation
from ..numerics.rows import Matrix
from ..runtime.blas import one_blas_thread
from ..runtime.lazy import lazy
from ..runtime.parallel import slices
from ..runtime.progress import tracked
from . import doubts, explanation
from .incomplete import Scored, scored
from .typicality import Typicality

_MOST_UNSEEN_CLASSES = 20
"""The confusion matrix counts any more as one, or a column of ids under the label's name would blow it up."""
_on_arrays = config_context(transform_output="default")
"""Whatever output the user has asked of scikit-learn's transformers."""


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


@dataclass(frozen=True, eq=False)
class Predictor:
    """All that it takes to classify new samples. It holds no labelled row, unless its model does."""

    columns: Dataset
    """With no rows."""
    preprocessor: Preprocessor
    model: BaseFDA
    n_samples: int
    magnitudes: np.ndarray | None = None
    """Of the needed features in the labelled rows, where they are known and the units matter."""
    typicality: Typicality | None = None
    """None stands for the one that the model assumes."""

    @classmethod
    @_on_arrays
    @one_blas_thread()
    def of(
        cls,
        data: Dataset,
        preprocessor: Preprocessor,
        model: BaseFDA,
        groups: np.ndarray | None = None,
        n_samples: int | None = None,
    ) -> Predictor:
        """From the labelled rows, and the preprocessor and model that were fitted to them.

        This refits both a few times, with `groups` held out whole. If `data` is only a sample of the labelled
        rows, `n_samples` is their full number.
        """
        usual = None
        if not preprocessor.whole_row_step():
            usual = doubts.magnitudes(data.X)
            for start, stop in (*preprocessor.categories, *preprocessor.words):  # They have no units.
                usual[:, start:stop] = 0
            usual = usual[:, preprocessor.needed_columns()]
        typicality = Typicality.of(data, preprocessor, model, groups)
        columns = _without_rare_words(data.without_rows(), preprocessor)
        return cls(columns, preprocessor, model, n_samples or len(data.y), usual, typicality)

    def store(self) -> dict[str, Any]:
        """What it has beyond its columns, preprocessor and model, as JSON values and plain arrays."""
        typicality = self.typicality and asdict(self.typicality)
        return {"n_samples": self.n_samples, "magnitudes": self.magnitudes, "typicality": typicality}

    @classmethod
    def restore(
        cls, columns: Dataset, preprocessor: Preprocessor, model: BaseFDA, state: Mapping[str, Any]
    ) -> Predictor:
        """The predictor that `store` described. The state of a file must be checked first."""
        typicality = Typicality.restore(state["typicality"]) if state.get("typicality") else None
        columns = _without_rare_words(columns, preprocessor)
        return cls(columns, preprocessor, model, state["n_samples"], state.get("magnitudes"), typicality)

    def __repr__(self) -> str:
        return f"Predictor({type(self.model).__name__} on all {self.n_samples:,} labelled rows)"

    @property
    def can_explain(self) -> bool:
        """Whether `explain` works for this model. `nearest` always does."""
        return explanation.has_terms(self.model)

    @property
    def needed_columns(self) -> Dataset:
        return self._needed[0]

    def read(self, new: Any, **options: Any) -> Unknowns:
        """New samples, with the features of the study's data."""
        if isinstance(new, Unknowns):
            return new
        if isinstance(new, Dataset):
            return self._from_dataset(new)
        is_row = isinstance(new, pd.Series) and new.index.isin(self.columns.columns).any()
        if is_row or not self._is_raw(new):
            if isinstance(new, pd.Series | dict):  # One sample, or else a dict of columns.
                is_table = isinstance(new, dict) and all(map(np.ndim, new.values()))
                new = pd.DataFrame(new if is_table else [new])
            if isinstance(new, list) and new and all(isinstance(row, dict) for row in new):
                new = pd.DataFrame(new)
            if isinstance(new, np.ndarray | list | tuple) or sparse.issparse(new):
                return self._from_array(new)
        wanted, places = self._needed
        try:
            unknowns = read_unknowns(
                new, replace(wanted, y=self.model.classes_), self.columns.columns, **options
            )
        except Refusal as refusal:
            step = self.preprocessor.whole_row_step()
            if step and len(self.preprocessor.kept_) < len(places) and " lacks " in str(refusal):
                raise Refusal(f"{refusal} The panel alone is not enough: {step} needs whole rows.") from None
            raise
        return replace(unknowns, X=self._widened(unknowns.X, places))

    @_on_arrays
    @one_blas_thread()
    def classify(self, new: Any, labelled: Dataset | None = None, **options: Any) -> Classification:
        """Predict the class of each new sample, and say how far to trust it.

        Parameters
        ----------
        new : anything that `read` takes
        labelled : Dataset or None
            The rows that the model was fitted on, to tell whether a second cohort repeats them.
        **options
            Those of `read_table`.
        """
        unknowns, rule = self.read(new, **options), self.model.rule_
        typicality, parts = self.typicality or Typicality.assumed(self.model), []
        for part, rows in self._scored(unknowns.X):
            chances = typicality(rows, self.preprocessor, self.model)
            parts.append(
                (rows.logits, chances, self._has_wild_value(unknowns.X[part], rows), self._has_no_word(rows))
            )
        logits, chances, is_wild, is_wordless = map(np.concatenate, zip(*parts, strict=True))
        chances[is_wild] = 0
        predicted, lowered = rule.decide(logits), logits.copy()
        lowered[np.arange(len(logits)), predicted] -= np.log(doubts.CLOSE_ODDS)

        needed = self.preprocessor.needed_columns()
        X, odd, is_odd = columns_of(unknowns.X, needed), needed[:0], np.zeros(len(logits), bool)
        if self.magnitudes is not None:
            odd, is_odd = doubts.in_other_units(X, self.magnitudes)
        gap_shares = self._gap_shares(X, needed)
        reasons = {
            "other units": is_odd,
            "atypical": chances < doubts.ATYPICAL,
            "wild value": is_wild & ~is_odd,
            "unseen category": np.any([np.zeros(len(logits), bool), *unknowns.unseen.values()], axis=0),
            "many gaps": gap_shares >= doubts.MANY_GAPS,
            "no known words": is_wordless,
            "close call": rule.decide(lowered) != predicted,
        }
        table = prediction_table(unknowns.names, self.model.classes_, logits, predicted)
        table["typicality"], table["doubt"] = chances, doubts.in_words(reasons)

        notes = [
            *doubts.units_warning([self.columns.feature_names[j] for j in needed[odd]]),
            *doubts.far_warning(unknowns.names[(chances < doubts.FAR) & ~is_odd]),
            Diagnostic(f"Predicted by the model refitted on all {self.n_samples:,} labelled rows.", "model"),
            *unknowns.notes,
        ]
        if gap_shares.any():
            source = "the rest of their row" if self.preprocessor.gaussian else "the labelled rows"
            notes.append(Diagnostic(f"Missing values were filled in from {source}.", "gaps"))
        evaluation = None
        if unknowns.labels is not None and (unknowns.labels != "").any():
            table.insert(1, "class", unknowns.labels)
            evaluation = _evaluation(unknowns.labels, self.model.classes_, logits, predicted)
            notes += evaluation.notes
            if labelled is not None:
                notes[:0] = doubts.seen_warning(X[evaluation.rows], columns_of(labelled.X, needed))
        return Classification(table, unknowns.X, evaluation, notes)

    @_on_arrays
    @one_blas_thread()
    def explain(self, new: Any, by_feature: bool = False, **options: Any) -> pd.DataFrame:
        """What each column adds to the log odds of the predicted class against the runner-up.

        Parameters
        ----------
        new : anything that `read` takes
        by_feature : bool
            Give each word of a text, and each level of a category, a column of its own.
        **options
            Those of `read_table`.

        Returns
        -------
        DataFrame of shape (samples, columns + 1)
            A row sums to the log odds. `baseline`, the last column, is those of an average sample.
            `attrs` has the lists `predicted` and `runner_up`.
        """
        if not self.can_explain:
            raise Refusal(
                "Only a linear method with the linear or quadratic classifier has a term for each column. "
                "Look at the nearest labelled samples instead, with nearest()."
            )
        unknowns, data, kept = self.read(new, **options), self.columns, self.preprocessor.kept_
        names, owners = data.columns, data.column_of_feature[kept]
        if by_feature:
            names, owners = [data.feature_names[j] for j in kept], np.arange(len(kept))
        summing = sparse.csr_matrix(
            (np.ones(len(kept)), (np.arange(len(kept)), owners)), (len(kept), len(names))
        )
        values, pairs = (
            np.zeros((len(unknowns.names), len(names) + 1)),
            np.zeros((2, len(unknowns.names)), int),
        )
        for part, rows in self._scored(unknowns.X, len(kept)):
            predicted = self.model.rule_.decide(rows.logits)
            pairs[:, part] = pair = np.array([predicted, explanation.runners_up(rows.logits, predicted)])
            terms = explanation.terms(rows, self.preprocessor, self.model, pair)
            first, second = np.take_along_axis(rows.logits, pair.T, axis=1).T
            values[part, :-1], values[part, -1] = terms @ summing, first - second - terms.sum(axis=1)
        titles = [f"{name} (column)" if name == "baseline" else name for name in names]
        table = pd.DataFrame(values, pd.Index(unknowns.names, name="sample"), [*titles, "baseline"])
        table.attrs["predicted"], table.attrs["runner_up"] = self.model.classes_[pairs].tolist()
        return table

    @_on_arrays
    def nearest(self, new: Any, labelled: Dataset, count: int = 5, **options: Any) -> pd.DataFrame:
        """The `count` labelled samples that are most like each new one, after preprocessing.

        Returns
        -------
        DataFrame of shape (samples × count, 5)
            With `sample`, `rank`, `neighbor`, its `class` and their `distance`.
        """
        check_number("count", count, whole=True)
        unknowns, prepare = self.read(new, **options), self.preprocessor.transform
        metric = explanation.metric(self.preprocessor, self.model)
        index = NearestNeighbors(algorithm="brute", metric=metric).fit(prepare(labelled.X))
        distances, rows = index.kneighbors(prepare(unknowns.X), min(count, len(labelled.y)))
        n, count = rows.shape
        return pd.DataFrame(
            {
                "sample": np.repeat(unknowns.names, count),
                "rank": np.tile(np.arange(1, count + 1), n),
                "neighbor": labelled.sample_names[rows.ravel()],
                "class": labelled.y[rows.ravel()],
                "distance": distances.ravel(),
            }
        )

    def _scored(self, X: Matrix, width: int = 0) -> Iterator[tuple[slice, Scored]]:
        """Block by block, where the caller needs `width` cells a row."""
        if not X.shape[0]:
            raise Refusal("There are no new samples to classify.")
        cells = self.model.centroids_.size if has_gaps(X) else len(self.model.classes_)
        width = max(width, cells, 0 if sparse.issparse(X) else X.shape[1] // 4)
        for part in tracked(slices(X.shape[0], width)):
            yield part, scored(self.preprocessor, self.model, X[part])

    def _has_wild_value(self, X: Matrix, rows: Scored) -> np.ndarray:
        """Such a value is a gap to the model, though the row came with it."""
        is_wild, features = np.zeros(X.shape[0], bool), self.preprocessor.kept_[~self.preprocessor.is_word_]
        given = dense(X[rows.incomplete][:, features])
        is_wild[rows.incomplete] = np.any(rows.gaps & ~np.isnan(given), axis=1)
        return is_wild

    def _has_no_word(self, rows: Scored) -> np.ndarray:
        """Where words are all that the model has. With a panel of a few, to lack them is evidence too."""
        if self.preprocessor.top_k or not self.preprocessor.is_word_.all():
            return np.zeros(len(rows.scores), bool)
        return np.asarray(rows.X.sum(axis=1)).ravel() == 0

    def _gap_shares(self, X: Matrix, features: np.ndarray) -> np.ndarray:
        """Of the file's columns, so that the indicators of a category count once."""
        firsts = np.unique(self.columns.column_of_feature[features], return_index=True)[1]
        gaps = by_column(columns_of(X, firsts), lambda x, _: np.isnan(x), np.zeros(len(firsts)))
        return np.asarray(gaps.sum(axis=1)).ravel() / len(firsts)

    @lazy
    def _needed(self) -> tuple[Dataset, np.ndarray]:
        """The columns that a new file must have, and the places of their features among all."""
        data, needed = self.columns, self.preprocessor.needed_columns()
        if len(needed) == len(data.feature_names):
            return data, needed
        owners = data.column_of_feature
        places = np.flatnonzero(np.isin(owners, owners[needed]))
        names, kept = (
            [data.feature_names[j] for j in places],
            [data.columns[j] for j in np.unique(owners[needed])],
        )
        return replace(data, X=data.X[:, places], feature_names=names, feature_columns=kept), places

    def _widened(self, X: Matrix, places: np.ndarray) -> Matrix:
        width = len(self.columns.feature_names)
        if X.shape[1] == width:
            return X
        if sparse.issparse(X):
            return sparse.csr_matrix((X.data, places[X.indices], X.indptr), (X.shape[0], width))
        wide = np.zeros((len(X), width))
        wide[:, places] = X
        return wide

    def _is_raw(self, new: Any) -> bool:
        """Whether this is a sequence of texts or of image files, for a model that takes such."""
        is_sequence = isinstance(new, list | tuple | pd.Series) or (
            isinstance(new, np.ndarray) and new.ndim == 1
        )
        if not is_sequence or not (self.columns.vocabularies or self.columns.image_shape):
            return False
        return any(isinstance(item, str | os.PathLike | io.IOBase) for item in new)

    def _from_dataset(self, new: Dataset) -> Unknowns:
        """It was coded on its own, so it may lack some of the levels and words, and have others."""
        wanted, places = self._needed
        position = {name: j for j, name in enumerate(new.feature_names)}
        sources = np.array([position.get(name, -1) for name in wanted.feature_names])
        coded, owners = new.categories | new.vocabularies, wanted.column_of_feature
        lacking = (wanted.columns[j] for j in np.unique(owners[sources < 0]))
        if missing := [name for name in lacking if name not in coded]:
            raise Refusal(f"{new.name} lacks {named('feature', missing)}.")
        X, unseen = (
            by_column(new.X[:, sources], lambda x, is_there: np.where(is_there, x, 0), sources >= 0),
            {},
        )
        names = [name for name in wanted.columns if name in wanted.categories]
        for name, (start, stop) in zip(names, wanted.spans(names), strict=True):
            totals = np.asarray(X[:, start:stop].sum(axis=1)).ravel()
            if (totals == 0).any():
                unseen[name] = totals == 0
                X = on_columns(X, owners == owners[start], partial(_emptied, rows=totals == 0), as_dense=True)
        return Unknowns(self._widened(X, places), new.sample_names, [], new.y.astype(str), unseen=unseen)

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
        note = Diagnostic("An array has no column names, so they were matched by order.", "reading")
        X = sparse.csr_matrix(X) if sparse.issparse(X) else X
        return Unknowns(X, np.arange(1, X.shape[0] + 1).astype(str), [note])


def _without_rare_words(columns: Dataset, preprocessor: Preprocessor) -> Dataset:
    """The model ignores a word that only one text had, and it may well be a name or a telephone number."""
    names, vocabularies = list(columns.feature_names), {}
    texts = [name for name in columns.columns if name in columns.vocabularies]
    for text, (start, stop) in zip(texts, preprocessor.words, strict=True):
        vocabularies[text] = list(columns.vocabularies[text])
        for j in np.flatnonzero(preprocessor.idf_[start:stop] == 0):
            vocabularies[text][j] = names[start + j] = f"(rare word {start + j})"
    return replace(columns, feature_names=names, vocabularies=vocabularies)


def _emptied(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(rows[:, None], np.nan, X)


def _evaluation(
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
