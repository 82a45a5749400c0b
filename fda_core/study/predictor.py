"""The model of all labelled rows, and what it says of new samples."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..data import Dataset, Preprocessor, Unknowns
from ..data.columns import columns_of, has_gaps
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators import BaseFDA
from ..numerics.rows import Matrix
from ..runtime.blas import one_blas_thread
from ..runtime.parallel import slices
from ..runtime.progress import tracked
from . import doubts, explanation, new_samples
from .classification import Classification, cohort_evaluation, prediction_table
from .incomplete import Scored, scored
from .memory import on_arrays
from .typicality import Typicality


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
    @on_arrays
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
        usual = doubts.magnitudes(data.X, preprocessor)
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
        return new_samples.needed(self.columns, self.preprocessor)[0]

    def read(self, new: Any, **options: Any) -> Unknowns:
        """New samples, with the features of the study's data."""
        columns = replace(self.columns, y=self.model.classes_)  # Their labels are spelled as these are.
        return new_samples.read(new, columns, self.preprocessor, **options)

    @on_arrays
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
        unknowns, steps, model = self.read(new, **options), self.preprocessor, self.model
        typicality = self.typicality or Typicality.assumed(model)
        blocks = [
            (
                rows.logits,
                typicality(rows, steps, model),
                doubts.has_wild_value(unknowns.X[part], rows, steps),
                doubts.has_no_word(rows, steps),
            )
            for part, rows in self._scored(unknowns.X)
        ]
        logits, chances, is_wild, is_wordless = map(np.concatenate, zip(*blocks, strict=True))
        predicted, chances = model.rule_.decide(logits), np.where(is_wild, 0, chances)

        X = columns_of(unknowns.X, needed := steps.needed_columns())
        odd, is_odd = doubts.in_other_units(X, self.magnitudes)
        gap_shares = doubts.gap_shares(X, self.columns.column_of_feature[needed])
        reasons = {
            "other units": is_odd,
            "atypical": chances < doubts.ATYPICAL,
            "wild value": is_wild & ~is_odd,
            "unseen category": np.any([np.zeros(len(logits), bool), *unknowns.unseen.values()], axis=0),
            "many gaps": gap_shares >= doubts.MANY_GAPS,
            "no known words": is_wordless,
            "close call": doubts.is_close_call(model.rule_, logits),
        }
        table = prediction_table(unknowns.names, model.classes_, logits, predicted)
        table["typicality"], table["doubt"] = chances, doubts.in_words(reasons)

        notes = [
            *doubts.units_warning([self.columns.feature_names[j] for j in needed[odd]]),
            *doubts.far_warning(unknowns.names[(chances < doubts.FAR) & ~is_odd]),
            Diagnostic(f"Predicted by the model refitted on all {self.n_samples:,} labelled rows.", "model"),
            *unknowns.notes,
        ]
        if gap_shares.any():
            source = "the rest of their row" if steps.gaussian else "the labelled rows"
            notes.append(Diagnostic(f"Missing values were filled in from {source}.", "gaps"))
        evaluation = None
        if unknowns.labels is not None and (unknowns.labels != "").any():
            table.insert(1, "class", unknowns.labels)
            evaluation = cohort_evaluation(unknowns.labels, model.classes_, logits, predicted)
            notes += evaluation.notes
            if labelled is not None:
                notes[:0] = doubts.seen_warning(X[evaluation.rows], columns_of(labelled.X, needed))
        return Classification(table, unknowns.X, evaluation, notes)

    @on_arrays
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
        unknowns = self.read(new, **options)
        blocks = (rows for _, rows in self._scored(unknowns.X, len(self.preprocessor.kept_)))
        table = explanation.table(blocks, self.columns, self.preprocessor, self.model, by_feature)
        table.index = pd.Index(unknowns.names, name="sample")
        return table

    @on_arrays
    def nearest(self, new: Any, labelled: Dataset, count: int = 5, **options: Any) -> pd.DataFrame:
        """The `count` labelled samples that are most like each new one, after preprocessing.

        Returns
        -------
        DataFrame of shape (samples × count, 5)
            With `sample`, `rank`, `neighbor`, its `class` and their `distance`.
        """
        return explanation.nearest(self.read(new, **options), labelled, self.preprocessor, self.model, count)

    def _scored(self, X: Matrix, width: int = 0) -> Iterator[tuple[slice, Scored]]:
        """Block by block, where the caller needs `width` cells a row."""
        if not X.shape[0]:
            raise Refusal("There are no new samples to classify.")
        cells = self.model.centroids_.size if has_gaps(X) else len(self.model.classes_)
        width = max(width, cells, 0 if sparse.issparse(X) else X.shape[1] // 4)
        for part in tracked(slices(X.shape[0], width)):
            yield part, scored(self.preprocessor, self.model, X[part])


def _without_rare_words(columns: Dataset, preprocessor: Preprocessor) -> Dataset:
    """The model ignores a word that only one text had, and it may well be a name or a telephone number."""
    names, vocabularies = list(columns.feature_names), {}
    texts = [name for name in columns.columns if name in columns.vocabularies]
    for text, (start, stop) in zip(texts, preprocessor.words, strict=True):
        vocabularies[text] = list(columns.vocabularies[text])
        for j in np.flatnonzero(preprocessor.idf_[start:stop] == 0):
            vocabularies[text][j] = names[start + j] = f"(rare word {start + j})"
    return replace(columns, feature_names=names, vocabularies=vocabularies)
