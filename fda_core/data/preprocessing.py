"""Preparation of the features, learned on training rows only."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..diagnostics import Diagnostic, as_diagnostics
from ..errors import Refusal
from ..numerics.rows import refuse_dask
from ..numerics.stepwise import Spans, forward_selection, separate_selection
from .columns import columns_of, filled, has_gaps, on_columns
from .dataset import Dataset, Matrix, within
from .gaussian import Gaussian, LazyGaussian
from .statistics import column_moments, dense
from .transforms import Transforms
from .wording import counted

IMPUTATIONS = ("conditional", "median", "mean", "zero", "half-minimum")
SCALINGS = (None, "standard", "pareto")
NORMALIZATIONS = (None, "sum", "pqn", "snv")
SELECTIONS = ("anova", "stepwise")
_NORMALIZATION_WORDS = {"sum": "sum normalization", "pqn": "PQN normalization", "snv": "SNV normalization"}
_LEARNED = ("reference", "fill", "log_unit", "idf", "limit", "centre", "scale")
"""The fitted arrays that there may be, each with one value an input feature."""


class Preprocessor(TransformerMixin, BaseEstimator):
    """Normalize rows, impute, take logs, weight by tf-idf, scale and select features, in that order.

    Sparse data stays sparse, so it is not centred, and float32 stays float32 unless rows are normalized. The
    input is not modified, but is returned as it is when there is nothing to do.

    Parameters
    ----------
    impute : "median", "mean", "zero", "half-minimum" or "conditional"
        What replaces NaN. Half the smallest positive value suits measurements below a detection limit.
        "conditional" takes the value to be expected from the rest of the row, as the last step, and counts
        a wild cell as a gap. On sparse data and with `tfidf` it is the mean.
    log : bool
        Take log(1 + x/m), where m is half the column's smallest positive value: a shifted logarithm that
        keeps zero at zero, whatever the units. A negative x gives minus the value for -x.
    tfidf : bool
        Weight counts by inverse document frequency, then give each row unit length.
    scaling : None, "standard" or "pareto"
        Centre, then divide by the standard deviation or by its square root.
    top_k : int or None
        Keep this many columns. Only this step looks at y.
    normalize : None, "sum", "pqn" or "snv"
        Remove each row's overall size: divide it by the sum of its absolute values, or by its median ratio
        to the median training row (probabilistic quotient), or standardize it (standard normal variate,
        which makes sparse data dense).
    selection : "anova" or "stepwise"
        Keep the columns with the largest ANOVA F, or add them one at a time, each for what it adds to
        the separation by those before it.
    categories : tuple of (start, stop)
        The indicators of each column of categories. They stay 0 and 1, and are selected together.
    words : tuple of (start, stop)
        The word counts of each column of text. They get tf-idf and no other step, and the words of fewer
        than two training rows are dropped. Numbers beside them are treated as dense data.

    Attributes
    ----------
    selected_ : ndarray
        The indices of the input features that are output, in order of entry.
    kept_ : ndarray
        The same indices in their original order, which is the order of the output.
    notes_ : list of Diagnostic
        What was done about wild cells, and what normalization did about gaps and all-zero rows.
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
        categories: Spans = (),
        words: Spans = (),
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
        self = cls("conditional", scaling=None if is_counts else "standard").set_params(**steps)
        return self.set_params(categories=data.spans(data.categories), words=data.spans(data.vocabularies))

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Preprocessor:
        """Learn every step from the rows X, of shape (n, p). Only `top_k` needs their labels y."""
        self._fit(X, y, copy=True)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, copy: bool = True) -> Matrix:
        """`fit`, then `transform` the same rows."""
        return self._completed(*self._fit(X, y, copy))

    def transform(self, X: ArrayLike, copy: bool = True) -> Matrix:
        """The rows X prepared, of shape (n, len(kept_)). With `copy=False`, X may be overwritten."""
        return self._completed(*self._prepared(X, copy))

    def with_gaps(self, X: ArrayLike) -> Matrix:
        """As `transform`, but with NaN in the cells that the `gaussian` would fill."""
        return self._prepared(X, copy=True)[0]

    @property
    def gaussian(self) -> Gaussian | None:
        """Of the output features other than words, if their gaps are filled conditionally."""
        return self._gaussian.get() if self._gaussian else None

    @property
    def notes_(self) -> list[Diagnostic]:
        return self._transforms.notes

    @property
    def idf_(self) -> np.ndarray:
        """The weight of each input feature under tf-idf, which is 0 for a word that was dropped."""
        if "idf" not in self._transforms.learned:
            raise AttributeError("idf_ is fitted only with tf-idf or words.")
        return self._transforms.learned["idf"]

    @property
    def is_word_(self) -> np.ndarray:
        """Which of the output features are words."""
        return self._within(self.words)[self.kept_]

    @property
    def entry_(self) -> np.ndarray:
        """The step at which each of `selected_` entered, from 0. The indicators of a column share one."""
        follows = self._within([(start + 1, stop) for start, stop in self.categories])
        return np.cumsum(~follows[self.selected_]) - 1

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        if input_features is None:
            input_features = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        names = np.asarray(input_features, dtype=object)
        if len(names) != self.n_features_in_:
            raise Refusal(f"input_features should have length {self.n_features_in_}, not {len(names)}.")
        return names[self.kept_]

    def scale_of_output(self) -> tuple[np.ndarray, np.ndarray]:
        """The centre and scale of each output feature, which is (value − centre) / scale."""
        check_is_fitted(self)
        if not self.scaling:
            return np.zeros(len(self.kept_)), np.ones(len(self.kept_))
        return self._transforms.learned["centre"][self.kept_], self._transforms.learned["scale"][self.kept_]

    def steps(self, has_gaps: bool) -> list[str]:
        """The steps in words, for data with or without gaps. Needs no fit."""
        selection = "stepwise panel of {}" if self.selection == "stepwise" else "top {}"
        filling = f"{self.impute} imputation"
        if self.impute == "conditional":
            filling = "gaps filled from the rest of the row"
        words = [
            self.normalize and _NORMALIZATION_WORDS[self.normalize],
            has_gaps and filling,
            self.log and "log",
            (self.tfidf or self.words) and "tf-idf",
            self.scaling and f"{self.scaling} scaling",
            self.top_k and selection.format(counted(self.top_k, "feature")),
        ]
        return [step for step in words if isinstance(step, str) and step]

    def whole_row_step(self) -> str:
        """The first step that reads every column of a row, in words, or "" if there is none."""
        return _NORMALIZATION_WORDS[self.normalize] if self.normalize else "tf-idf" if self.tfidf else ""

    def needed_columns(self) -> np.ndarray:
        """The input features on which the output depends. The others may hold NaN or any number."""
        check_is_fitted(self)
        is_needed = np.full(self.n_features_in_, bool(self.whole_row_step()))
        is_needed[self.kept_] = True
        for start, stop in self.words:  # Every word of a text counts toward its length.
            is_needed[start:stop] = is_needed[start:stop].any()
        return np.flatnonzero(is_needed)

    def store(self) -> dict[str, Any]:
        """The fitted state as JSON values and plain arrays, for `restore`. It holds no training row."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        return {
            **self.get_params(),
            "log": bool(self.log),
            "tfidf": bool(self.tfidf),
            "top_k": None if self.top_k is None else int(self.top_k),
            "categories": [[int(start), int(stop)] for start, stop in self.categories],
            "words": [[int(start), int(stop)] for start, stop in self.words],
            "n_features": int(self.n_features_in_),
            "feature_names": None if names is None else names.tolist(),
            "notes": list(self.notes_),
            "selected": self.selected_.astype(np.int64),
            "gaussian": self.gaussian and asdict(self.gaussian),
            **self._transforms.learned,
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Preprocessor:
        """The fitted preprocessor that `store` described. The state of a file must be checked first."""
        spans: dict[str, Any] = {
            key: tuple(map(tuple, state.get(key) or ())) for key in ("categories", "words")
        }
        self = cls(**{key: state[key] for key in cls().get_params() if key not in spans}, **spans)
        self.n_features_in_ = state["n_features"]
        learned = {key: state[key] for key in _LEARNED if state.get(key) is not None}
        self._transforms = replace(
            self._new_transforms(), learned=learned, notes=as_diagnostics(state["notes"])
        )
        self.selected_, self.kept_ = state["selected"], np.sort(state["selected"])
        self._gaussian = LazyGaussian(Gaussian(**state["gaussian"])) if state.get("gaussian") else None
        if state["feature_names"] is not None:
            self.feature_names_in_ = np.array(state["feature_names"], dtype=object)
        return self

    def _fit(self, given: ArrayLike, y: ArrayLike | None, copy: bool) -> tuple[Matrix, bool]:
        """The rows `with_gaps`, and whether they may be overwritten."""
        self._check_parameters()
        if self.top_k is not None and y is None:
            raise Refusal("top_k requires y to be passed, but the target y is None.")
        rows = self._validated(given, reset=True)
        p = self.n_features_in_
        if not all(0 <= start <= stop <= p for start, stop in (*self.categories, *self.words)):
            raise Refusal(f"categories and words must be (start, stop) pairs within the {p:,} features of X.")
        self._transforms = transforms = self._new_transforms()
        transforms.start()
        normalized = transforms.normalized(rows, learn=True)
        X = transforms.applied(normalized, np.arange(p), learn=True, copy=copy or self.top_k is not None)
        self.selected_ = self._selection(X, y)
        self.kept_ = np.sort(self.selected_)
        if self.top_k is not None and not transforms.leaves_gaps:  # New rows may have gaps all the same.
            used = np.setdiff1d(self._used_features(), np.flatnonzero(self._within(self.words)))
            if len(used):
                transforms.learn_fill(columns_of(normalized, used), used)
        X = columns_of(X, self.kept_)
        self._gaussian = None
        if transforms.leaves_gaps and not self.is_word_.all():
            self._gaussian = LazyGaussian(dense(columns_of(X, np.flatnonzero(~self.is_word_))))
        return X, X is not rows or not copy

    def _prepared(self, given: ArrayLike, copy: bool) -> tuple[Matrix, bool]:
        """The rows `with_gaps`, and whether they may be overwritten."""
        check_is_fitted(self)
        rows = self._validated(given, reset=False)
        used = self._used_features()
        X = columns_of(self._transforms.normalized(rows, learn=False), used)
        X = self._transforms.applied(X, used, learn=False, copy=copy and X is rows)
        X = columns_of(X, np.searchsorted(used, self.kept_))
        return X, X is not rows or not copy

    def _completed(self, X: Matrix, is_own: bool) -> Matrix:
        if self._gaussian is None or not has_gaps(X):
            return X
        return on_columns(X if is_own else X.copy(), ~self.is_word_, self._gaussian.get().fill, as_dense=True)

    def _used_features(self) -> np.ndarray:
        """Those that matter once the rows are normalized."""
        return np.arange(self.n_features_in_) if self.tfidf or self.words else self.kept_

    def _selection(self, X: Matrix, y: ArrayLike | None) -> np.ndarray:
        is_pruned = self._within(self.words) & (self._transforms.learned.get("idf", 1) == 0)
        if is_pruned.all():
            raise Refusal("No word occurs in more than one of the training texts. Give more texts.")
        if self.top_k is None:
            return np.flatnonzero(~is_pruned)
        codes = np.unique(np.ravel(np.asarray(y)), return_inverse=True)[1]
        if len(codes) != X.shape[0]:
            raise Refusal(f"X has {counted(X.shape[0], 'row')}, but y has {counted(len(codes), 'label')}.")
        X = filled(X, column_moments(X)[0]) if has_gaps(X) else X
        select = forward_selection if self.selection == "stepwise" else separate_selection
        chosen = select(X, codes, self.top_k, *column_moments(X), self.categories)
        return chosen[~is_pruned[chosen]]

    def _new_transforms(self) -> Transforms:
        options = {name: value for name, value in self.get_params().items() if name != "selection"}
        return Transforms(self.n_features_in_, **options)

    def _within(self, spans: Spans) -> np.ndarray:
        return within(spans, self.n_features_in_)

    def _validated(self, X: ArrayLike, reset: bool) -> Matrix:
        refuse_dask(X, "Preprocessor")
        floats = np.float64, np.float32
        is_ready = isinstance(X, np.ndarray) and X.dtype in floats and X.ndim == 2 and X.size > 0
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_ready,
            accept_sparse="csr",
            dtype=floats,
            ensure_all_finite=False,
        )
        return sparse.csr_matrix(X, dtype=float) if sparse.issparse(X) else np.asarray(X)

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
