"""Optional preparation of the features, learned on training rows only."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize as unit_rows
from sklearn.utils import Tags
from sklearn.utils.sparsefuncs import mean_variance_axis
from sklearn.utils.validation import check_is_fitted, validate_data

from ..errors import Refusal
from ..numerics.rows import refuse_dask
from ..numerics.stepwise import forward_selection
from . import normalization
from .dataset import Dataset, Matrix
from .statistics import between_share, column_medians, column_moments, column_range
from .wording import counted

IMPUTATIONS = ("conditional", "median", "mean", "zero", "half-minimum")
SCALINGS = (None, "standard", "pareto")
NORMALIZATIONS = (None, "sum", "pqn", "snv")
SELECTIONS = ("anova", "stepwise")
_NORMALIZATION_WORDS = {"sum": "sum normalization", "pqn": "PQN normalization", "snv": "SNV normalization"}


class Preprocessor(TransformerMixin, BaseEstimator):
    """Normalize rows, impute, take logs, weight by tf-idf, scale and select features, in that order.

    Sparse data stays sparse, so it is not centred. The input is never modified, but is returned as it is
    when there is nothing to do.

    Parameters
    ----------
    impute : "median", "mean", "zero" or "half-minimum"
        What replaces NaN. Half the smallest positive value suits measurements below a detection limit.
    log : bool
        Take log(1 + x/m), where m is half the column's smallest positive value: a shifted logarithm that
        keeps zero at zero, whatever the units. A negative x gives minus the value for -x.
    tfidf : bool
        Weight counts by inverse document frequency, then give each row unit length.
    scaling : None, "standard" or "pareto"
        Centre, then divide by the standard deviation or by its square root.
    top_k : int or None
        Keep this many features. Only this step looks at y.
    normalize : None, "sum", "pqn" or "snv"
        Remove each row's overall size: divide it by the sum of its absolute values, or by its median ratio
        to the median training row (probabilistic quotient), or standardize it (standard normal variate,
        which makes sparse data dense).
    selection : "anova" or "stepwise"
        Keep the features with the largest ANOVA F, or add them one at a time, each for what it adds to
        the separation by those before it.

    Attributes
    ----------
    selected_ : ndarray
        The indices of the input columns that are output, in order of entry.
    kept_ : ndarray
        The same indices in their original order, which is the order of the output.
    notes_ : list of str
        What normalization did about gaps and all-zero rows.
    """

    def __init__(
        self,
        impute: str = "median",
        log: bool = False,
        tfidf: bool = False,
        scaling: str | None = None,
        top_k: int | None = None,
        normalize: str | None = None,
        selection: str = "anova",
        categories: tuple[tuple[int, int], ...] = (),
        words: tuple[tuple[int, int], ...] = (),
    ) -> None:
        self.impute = impute
        self.log = log
        self.tfidf = tfidf
        self.scaling = scaling
        self.top_k = top_k
        self.normalize = normalize
        self.selection = selection
        self.categories = categories
        self.words = words

    @classmethod
    def for_data(cls, data: Dataset, **steps: Any) -> Preprocessor:
        """Unfitted, with the defaults of a `Study` of this data, except for the given `steps`."""
        is_counts = steps.get("tfidf") or (sparse.issparse(data.X) and not data.vocabularies)
        defaults: dict[str, Any] = {"impute": "conditional", "scaling": None if is_counts else "standard"}
        spans = {"categories": data.spans(data.categories), "words": data.spans(data.vocabularies)}
        return cls(**defaults | steps | spans)

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Preprocessor:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Matrix:
        self._check_parameters()
        if self.top_k is not None and y is None:
            raise Refusal("top_k requires y to be passed, but the target y is None.")
        X = rows = self._normalized(self._validated(X, reset=True), learn=True)
        self.notes_ = normalization.normalization_notes(rows) if self.normalize else []
        if has_gaps := _has_gaps(rows):
            self.fill_ = _fill_values(rows, self.impute)
            X = _filled(rows, self.fill_)
        X = self._rescaled(X, slice(None), learn=True)
        self.selected_ = self._selection(X, y)
        self.kept_ = np.sort(self.selected_)
        if not has_gaps:
            # New rows may have gaps all the same. Medians are dear, so skip the columns that go unused.
            used = self._used_columns()
            self.fill_ = np.zeros(self.n_features_in_)
            self.fill_[used] = _fill_values(_columns(rows, used), self.impute)
        return _columns(X, self.kept_)

    def transform(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        used = self._used_columns()
        X = _columns(self._normalized(self._validated(X, reset=False), learn=False), used)
        X = self._rescaled(_filled(X, self.fill_[used]) if _has_gaps(X) else X, used, learn=False)
        return _columns(X, self.kept_) if self.tfidf else X

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        if input_features is None:
            input_features = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        names = np.asarray(input_features, dtype=object)
        if len(names) != self.n_features_in_:
            raise Refusal(f"input_features should have length {self.n_features_in_}, not {len(names)}.")
        return names[self.kept_]

    def scale_of_output(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre and scale of each output feature, which is (value - centre) / scale."""
        check_is_fitted(self)
        if not self.scaling:
            return np.zeros(len(self.kept_)), np.ones(len(self.kept_))
        return self.centre_[self.kept_], self.scale_[self.kept_]

    def steps(self, has_gaps: bool) -> list[str]:
        """The steps in words, for data with or without gaps. Needs no fit."""
        selection = "stepwise panel of {}" if self.selection == "stepwise" else "top {}"
        words = [
            self.normalize and _NORMALIZATION_WORDS[self.normalize],
            has_gaps and f"{self.impute} imputation",
            self.log and "log",
            self.tfidf and "tf-idf",
            self.scaling and f"{self.scaling} scaling",
            self.top_k and selection.format(counted(self.top_k, "feature")),
        ]
        return [step for step in words if isinstance(step, str) and step]

    def whole_row_step(self) -> str:
        """The first step that reads every column of a row, in words, or "" if there is none."""
        return _NORMALIZATION_WORDS[self.normalize] if self.normalize else "tf-idf" if self.tfidf else ""

    def needed_columns(self) -> np.ndarray:
        """The input columns on which the output depends. The others may hold NaN or any number."""
        check_is_fitted(self)
        return np.arange(self.n_features_in_) if self.whole_row_step() else self.kept_

    def store(self) -> dict[str, Any]:
        """The fitted state as JSON values and plain arrays, for `restore`. It holds no training row."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return {
            **{key: value for key, value in self.get_params().items() if key not in ("categories", "words")},
            "log": bool(self.log),
            "tfidf": bool(self.tfidf),
            "top_k": None if self.top_k is None else int(self.top_k),
            "n_features": int(self.n_features_in_),
            "feature_names": None if names is None else names.tolist(),
            "notes": list(self.notes_),
            "selected": self.selected_.astype(np.int64),
            **{key: getattr(self, f"{key}_") for key in self._learned()},
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Preprocessor:
        """The fitted preprocessor that `store` described. Anything else is refused."""

        def checked(key: str, is_valid: Callable[[Any], object]) -> Any:
            if not (isinstance(state, Mapping) and key in state and is_valid(state[key])):
                raise Refusal(f"The saved preprocessing is damaged: its '{key}' is missing or wrong.")
            return state[key]

        words = ("impute", "scaling", "normalize", "selection")
        self = cls(
            **{key: checked(key, lambda word: isinstance(word, str | None)) for key in words},
            **{key: checked(key, lambda flag: isinstance(flag, bool)) for key in ("log", "tfidf")},
            top_k=checked("top_k", lambda k: k is None or type(k) is int),
        )
        self._check_parameters()
        self.n_features_in_ = p = checked("n_features", lambda p: type(p) is int and p > 0)
        for key in self._learned():
            values = checked(key, lambda values: _is_vector(values, "f", p)).astype(np.float64)
            if key in ("log_unit", "scale"):
                checked(key, lambda divisors: divisors.min() > 0)
            setattr(self, f"{key}_", values)
        count = min(self.top_k or p, p)
        checked("selected", lambda columns: _is_vector(columns, "i", count))
        self.selected_ = checked("selected", lambda columns: len(np.intersect1d(columns, range(p))) == count)
        self.kept_ = np.sort(self.selected_)
        self.notes_ = checked("notes", _is_text_list)
        if checked(
            "feature_names", lambda names: names is None or (_is_text_list(names) and len(names) == p)
        ):
            self.feature_names_in_ = np.array(state["feature_names"], dtype=object)
        return self

    def _learned(self) -> list[str]:
        """The fitted arrays that these steps have, each with one value an input column."""
        is_learned = {
            "reference": self.normalize == "pqn",
            "fill": True,
            "log_unit": self.log,
            "idf": self.tfidf,
            "centre": self.scaling,
            "scale": self.scaling,
        }
        return [key for key in is_learned if is_learned[key]]

    def _used_columns(self) -> np.ndarray:
        """The columns that matter once the rows are normalized."""
        return np.arange(self.n_features_in_) if self.tfidf else self.kept_

    def _normalized(self, X: Matrix, learn: bool) -> Matrix:
        if self.normalize is None:
            return X
        has_gaps = _has_gaps(X)
        if self.normalize == "snv":
            # After SNV zero is a middling value, so gaps that stand for low ones are filled before it.
            is_low = has_gaps and self.impute in ("zero", "half-minimum")
            return normalization.standard_normal_variate(_filled(X, np.zeros(X.shape[1])) if is_low else X)
        shares = normalization.by_sum(X)
        if self.normalize == "sum":
            return shares
        if learn:
            self.reference_ = normalization.quotient_reference(shares)
        return normalization.by_quotient(shares, self.reference_)

    def _rescaled(self, X: Matrix, columns: np.ndarray | slice, learn: bool) -> Matrix:
        """Log, tf-idf and scaling, where X holds these of the input's columns."""
        if self.log:
            if learn:
                self.log_unit_ = _half_minimum(X, otherwise=1.0)
            X = _by_column(X, lambda x, m: np.sign(x) * np.log1p(np.abs(x) / m), self.log_unit_[columns])
        if self.tfidf:
            if learn:
                self.idf_ = _inverse_document_frequency(X)
            X = unit_rows(_by_column(X, np.multiply, self.idf_), copy=False)
        if self.scaling:
            if learn:
                mean, variance = column_moments(X)
                power = 0.5 if self.scaling == "standard" else 0.25
                self.centre_ = np.zeros_like(mean) if sparse.issparse(X) else mean
                self.scale_ = np.where(variance > 0, variance, 1) ** power
                for start, stop in (*self.categories, *self.words):
                    self.centre_[start:stop], self.scale_[start:stop] = 0, 1
            if self.centre_.any():
                X = (X.toarray() if isinstance(X, sparse.csr_matrix) else X) - self.centre_[columns]
            X = _by_column(X, np.divide, self.scale_[columns])
        return X

    def _selection(self, X: Matrix, y: ArrayLike | None) -> np.ndarray:
        if self.top_k is None:
            return np.arange(X.shape[1])
        codes = np.unique(np.ravel(np.asarray(y)), return_inverse=True)[1]
        if len(codes) != X.shape[0]:
            raise Refusal(f"X has {counted(X.shape[0], 'row')}, but y has {counted(len(codes), 'label')}.")
        if self.selection == "stepwise":
            return forward_selection(X, codes, min(self.top_k, X.shape[1]), *column_moments(X))
        return np.argsort(-between_share(X, codes), kind="stable")[: self.top_k]

    def _validated(self, X: ArrayLike, reset: bool) -> Matrix:
        refuse_dask(X, "Preprocessor")
        is_ready = isinstance(X, np.ndarray) and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_ready,
            accept_sparse="csr",
            dtype=np.float64,
            ensure_all_finite=False,
        )
        return sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X)

    def _check_parameters(self) -> None:
        choices = {
            "impute": IMPUTATIONS,
            "scaling": SCALINGS,
            "normalize": NORMALIZATIONS,
            "selection": SELECTIONS,
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise Refusal(f"{name} must be one of {allowed}, not {getattr(self, name)!r}.")
        if self.top_k is not None and not (isinstance(self.top_k, Integral) and self.top_k > 0):
            raise Refusal(f"top_k must be a positive whole number or None, not {self.top_k!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _is_vector(values: object, kind: str, length: int) -> bool:
    is_shaped = isinstance(values, np.ndarray) and values.dtype.kind == kind and values.shape == (length,)
    return is_shaped and bool(np.isfinite(np.asarray(values)).all())


def _is_text_list(items: object) -> bool:
    return isinstance(items, list) and all(isinstance(item, str) for item in items)


def _columns(X: Matrix, columns: np.ndarray) -> Matrix:
    return X if len(columns) == X.shape[1] else X[:, columns]


def _has_gaps(X: Matrix) -> bool:
    """Refuses infinity, which the same pass finds."""
    values = X if isinstance(X, np.ndarray) else X.data
    with np.errstate(invalid="ignore"):
        if np.isfinite(np.sum(values)):
            return False
    if np.isinf(values).any():
        raise Refusal("X contains infinity. Replace it with a number, or with NaN to have it imputed.")
    return True


def _filled(X: Matrix, fill: np.ndarray) -> Matrix:
    return _by_column(X, lambda x, value: np.where(np.isnan(x), value, x), fill)


def _by_column(X: Matrix, function: Callable, parameters: np.ndarray) -> Matrix:
    """Apply function(value, its column's parameter), which must leave zero as zero if X is sparse."""
    if isinstance(X, np.ndarray):
        return function(X, parameters)
    values = function(X.data, parameters[X.indices])
    return sparse.csr_matrix((values, X.indices.copy(), X.indptr.copy()), shape=X.shape)


def _fill_values(X: Matrix, impute: str) -> np.ndarray:
    """What to put in each column's gaps: zero, if it has no values at all."""
    if impute == "zero":
        return np.zeros(X.shape[1])
    if impute == "half-minimum":
        return _half_minimum(X, otherwise=0.0)
    if impute == "median":
        return column_medians(X)
    if not isinstance(X, np.ndarray):
        return np.nan_to_num(mean_variance_axis(X, 0)[0])
    return np.nansum(X, axis=0) / np.maximum(np.count_nonzero(~np.isnan(X), axis=0), 1)


def _half_minimum(X: Matrix, otherwise: float) -> np.ndarray:
    if isinstance(X, np.ndarray):
        smallest = X.min(axis=0, where=X > 0, initial=np.inf)
    else:
        smallest = np.full(X.shape[1], np.inf)
        np.minimum.at(smallest, X.indices[X.data > 0], X.data[X.data > 0])
    return np.where(np.isfinite(smallest), smallest / 2, otherwise)


def _inverse_document_frequency(X: Matrix) -> np.ndarray:
    if X.min() < 0:
        column = column_range(X)[0].argmin() + 1
        raise Refusal(f"Tf-idf is for counts, but feature {column} has negative values. Turn tf-idf off.")
    return 1 + np.log((1 + X.shape[0]) / (1 + np.asarray((X > 0).sum(axis=0)).ravel()))
