"""What is done to the values of each feature: normalization, filling, logs, tf-idf and scaling."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize as unit_rows

from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..numerics.stepwise import Spans
from . import normalization
from .columns import by_column, filled, has_gaps, on_columns, refuse_infinity, standardized
from .dataset import Matrix, within
from .outliers import wild_cells, wild_limits
from .statistics import Summary, column_medians, column_moments, column_range, column_summary, dense
from .wording import counted, named

_LEAST_DOCUMENTS = 2
"""A word that fewer training rows have is dropped."""


@dataclass(eq=False)
class Transforms:
    """The options are those of `Preprocessor`. With `learn`, a method fits its step before it applies it.

    A method's `features` say which of the `width` input features its X holds.
    """

    width: int
    impute: str
    log: bool
    tfidf: bool
    scaling: str | None
    top_k: int | None
    normalize: str | None
    categories: Spans
    words: Spans
    learned: dict[str, np.ndarray] = field(default_factory=dict)
    """Of the steps in use, each array with one value an input feature."""
    notes: list[Diagnostic] = field(default_factory=list)

    @property
    def leaves_gaps(self) -> bool:
        """For conditional imputation, which comes after the selection of features."""
        return "limit" in self.learned

    def normalized(self, X: Matrix, learn: bool) -> Matrix:
        """X must hold every feature."""
        if not self.normalize:
            return X
        is_number = ~within([*self.categories, *self.words], self.width)
        return on_columns(X, is_number, partial(self._normalized, features=is_number, learn=learn))

    def applied(self, X: Matrix, features: np.ndarray, learn: bool, copy: bool) -> Matrix:
        """Every step that follows normalization."""
        is_word = within(self.words, self.width)[features]
        prepare = partial(self._table, features=features[~is_word], learn=learn, copy=copy)
        X = on_columns(X, ~is_word, prepare, as_dense=bool(self.words))
        for span in self.words:
            is_own = within([span], self.width)
            X = on_columns(X, is_own, partial(self._weighted_words, features=is_own, learn=learn))
        return X

    def learn_fill(self, X: Matrix, features: np.ndarray) -> None:
        self.learned["fill"][features] = _fill_values(X, self.impute)
        if (is_level := within(self.categories, self.width)[features]).any():
            # The share of each level, as the medians may name none.
            self.learned["fill"][features[is_level]] = column_moments(X[:, is_level])[0]

    def start(self) -> None:
        """Give the array of each step the value that leaves a feature alone."""
        uses = {
            "fill": (True, 0.0),
            "reference": (self.normalize == "pqn", 0.0),
            "log_unit": (self.log, 1.0),
            "idf": (self.tfidf or self.words, 0.0),
            "centre": (self.scaling, 0.0),
            "scale": (self.scaling, 1.0),
        }
        self.learned = {key: np.full(self.width, value) for key, (is_used, value) in uses.items() if is_used}

    def _normalized(self, X: Matrix, features: np.ndarray, learn: bool) -> Matrix:
        X, is_gapped = X.astype(float, copy=False), has_gaps(X)
        if self.normalize == "snv":
            # After SNV zero is a middling value, so gaps that stand for low ones are filled before it.
            is_low = is_gapped and self.impute in ("zero", "half-minimum")
            X = normalization.standard_normal_variate(filled(X, np.zeros(X.shape[1])) if is_low else X)
        else:
            X = normalization.by_sum(X)
        if self.normalize == "pqn":
            if learn:
                self.learned["reference"][features] = normalization.quotient_reference(X)
            X = normalization.by_quotient(X, self.learned["reference"][features])
        if learn:
            self.notes += normalization.normalization_notes(X)
        return X

    def _table(self, given: Matrix, features: np.ndarray, learn: bool, copy: bool) -> Matrix:
        """Imputation, log, tf-idf and scaling of these features, which are numbers and indicators."""
        X, is_number, summary = given, ~within(self.categories, self.width)[features], None
        if learn and self.impute == "conditional" and not sparse.issparse(X) and not self.tfidf:
            self.learned["limit"] = np.zeros(self.width)
        if not self.leaves_gaps:
            is_gapped = has_gaps(X)
            if learn and (is_gapped or self.top_k is None):  # Medians are dear, so wait for a selection.
                self.learn_fill(X, features)
            X = filled(X, self.learned["fill"][features]) if is_gapped else X
        if self.log:
            X = on_columns(X, is_number, partial(self._logged, features=features[is_number], learn=learn))
        if self.tfidf:
            X = on_columns(X, is_number, partial(self._weighted, features=features[is_number], learn=learn))
        if self.leaves_gaps:
            X, summary = self._without_wild_cells(dense(X), features, is_number, learn)
        if not self.scaling:
            return X
        if learn:
            mean, variance = (summary.mean, summary.variance) if summary else column_moments(X)
            if np.isinf(variance).any():
                raise Refusal("X has values so large that their products overflow. Rescale it.")
            power = 0.5 if self.scaling == "standard" else 0.25
            self.learned["centre"][features] = 0 if sparse.issparse(X) else np.where(is_number, mean, 0)
            self.learned["scale"][features] = np.where(is_number & (variance > 0), variance, 1) ** power
        centre, scale = self.learned["centre"][features], self.learned["scale"][features]
        return standardized(X, centre, scale, copy and X is given)

    def _logged(self, X: Matrix, features: np.ndarray, learn: bool) -> Matrix:
        if learn:
            self.learned["log_unit"][features] = _half_minimum(X, otherwise=1.0)
        units = self.learned["log_unit"][features]
        return by_column(X, lambda x, m: np.sign(x) * np.log1p(np.abs(x) / m), units)

    def _weighted(self, X: Matrix, features: np.ndarray, learn: bool, least: int = 0) -> Matrix:
        if learn:
            self.learned["idf"][features] = _inverse_document_frequency(X, least)
        return unit_rows(by_column(X, np.multiply, self.learned["idf"][features]), copy=False)

    def _weighted_words(self, X: Matrix, features: np.ndarray, learn: bool) -> Matrix:
        X = by_column(X, lambda x, _: np.nan_to_num(x), np.zeros(X.shape[1]))  # No text has no words.
        return self._weighted(X, features, learn, _LEAST_DOCUMENTS)

    def _without_wild_cells(
        self, X: np.ndarray, features: np.ndarray, is_number: np.ndarray, learn: bool
    ) -> tuple[np.ndarray, Summary | None]:
        """X with NaN for them and, when learning, the summary of the other cells."""
        summary = column_summary(X) if learn else None
        extent = (summary.low, summary.high) if summary else column_range(X)
        refuse_infinity(np.array(extent))
        if summary:
            limits, summary = wild_limits(X, summary)
            self.learned["fill"][features] = summary.mean
            self.learned["limit"][features] = np.where(is_number, limits, 0)
        rows, columns = wild_cells(X, extent, self.learned["fill"][features], self.learned["limit"][features])
        if len(rows):
            X = X.copy()
            X[rows, columns] = np.nan
        if len(rows) and learn:
            place = named("feature", (np.unique(features[columns]) + 1).tolist())
            text = f"Treated {counted(len(rows), 'wild value')} of {place} as missing."
            self.notes.append(Diagnostic(text, "wild"))
        return X, summary


def _fill_values(X: Matrix, impute: str) -> np.ndarray:
    """What to put in each column's gaps: zero, if it has no values at all."""
    if impute == "zero":
        return np.zeros(X.shape[1])
    if impute == "half-minimum":
        return _half_minimum(X, otherwise=0.0)
    return column_medians(X) if impute == "median" else column_moments(X)[0]


def _half_minimum(X: Matrix, otherwise: float) -> np.ndarray:
    if isinstance(X, np.ndarray):
        smallest = X.min(axis=0, where=X > 0, initial=np.inf)
    else:
        smallest = np.full(X.shape[1], np.inf)
        np.minimum.at(smallest, X.indices[X.data > 0], X.data[X.data > 0])
    return np.where(np.isfinite(smallest), smallest / 2, otherwise)


def _inverse_document_frequency(X: Matrix, least: int) -> np.ndarray:
    """It is 0 for a word that fewer than `least` rows have."""
    if X.min() < 0:
        column = column_range(X)[0].argmin() + 1
        raise Refusal(f"Tf-idf is for counts, but feature {column} has negative values. Turn tf-idf off.")
    documents = np.asarray((X > 0).sum(axis=0)).ravel()
    return np.where(documents >= least, 1 + np.log((1 + X.shape[0]) / (1 + documents)), 0)
