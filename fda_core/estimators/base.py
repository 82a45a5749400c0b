"""What the five estimators share: validation, the last step, and the classifier."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..errors import Refusal
from ..numerics.chunks import Chunks, mapped_lazily
from ..numerics.examples import Examples, sampled_places
from ..numerics.labels import Labels, batches, distinct
from ..numerics.problems import Problem, ScatterProblem
from ..numerics.rows import NOT_ON_DASK, Matrix, Rows, is_dask, refuse_dask
from ..numerics.rules import RULES, Rule
from ..runtime.blas import one_blas_thread
from ..runtime.budget import BUDGET
from ..runtime.parallel import slices
from .checks import check_choice, check_magnitude, check_number, checked_priors, checked_weights
from .classifier import fit_rule, of_all_classes


class BaseFDA(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator, ABC):
    """A subclass poses a `Problem`, which holds all the work that does not depend on δ."""

    delta: Any
    n_components: int | None
    priors: ArrayLike | None
    calibrate: bool | str
    classifier: str
    n_neighbors: int
    _passes_on_bad_values = False
    """Whether a NaN or an infinity always shows in the scores, which saves a pass to look for it."""

    @abstractmethod
    def _problem(self, X: Matrix, labels: Labels) -> Problem: ...

    @BUDGET.claim()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the discriminant axes of the rows X, with class labels y."""
        return self._solve(self._pose(X, y))

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The centred scores on the discriminant axes."""
        return self._lazily("transform", X) if is_dask(X) else self._scores(self._new_rows(X))

    @one_blas_thread()
    def predict(self, X: ArrayLike) -> np.ndarray:
        if is_dask(X):
            return self._lazily("predict", X)
        rows = self._new_rows(X)
        predicted = np.empty(rows.shape[0], self.classes_.dtype)
        for part in slices(len(predicted), 2 * len(self.classes_)):  # A score and a posterior for each class.
            predicted[part] = self.classes_[self._log_posteriors(rows[part]).argmax(axis=1)]
        return predicted

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        if is_dask(X):
            return self._lazily("predict_proba", X)
        return softmax(self._log_posteriors(self._new_rows(X)), axis=1)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        if is_dask(X):
            return self._lazily("predict_log_proba", X)
        return log_softmax(self._log_posteriors(self._new_rows(X)), axis=1)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Log posteriors up to a constant in each row. With two classes, the log odds of the second."""
        if is_dask(X):
            return self._lazily("decision_function", X)
        values = self._log_posteriors(self._new_rows(X))
        return values[:, 1] - values[:, 0] if len(self.classes_) == 2 else values

    @one_blas_thread()
    def _pose(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Problem:
        for stale in (
            "rule_",
            "_scatter",
            "_sample",
        ):  # A failed fit must not pair old results with new classes.
            self.__dict__.pop(stale, None)
        if is_dask(X):
            return self._pose_in_chunks(X, y, sample_weight)
        rows, y, weights = checked_weights(*self._validated(X, y, reset=True), sample_weight)
        self._set_classes(distinct(y))
        labels = Labels.of(y, self.classes_, weights)
        remarks = check_magnitude(rows)
        with naming_bad_values(rows):
            problem = self._problem(rows, labels)
        problem.remarks += remarks
        problem.saw_labels |= self._tunes_on(len(y))
        problem.examples = Examples(rows, labels, width=self._width())
        return problem

    def _pose_in_chunks(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Problem:
        self._check_parameters()
        self._check_distributable()
        if sample_weight is not None:
            raise Refusal("sample_weight cannot be used with Dask data.")
        chunks = Chunks(X, y)
        validate_data(self, _one_row_like(X), reset=True)
        self._set_classes(chunks.classes)
        problem = self._problem(chunks, chunks.labels)
        problem.remarks += check_magnitude(chunks[sampled_places(chunks.shape[0], 100)])
        problem.examples = Examples(chunks, chunks.labels)
        return problem

    def _check_distributable(self) -> None:
        raise Refusal(NOT_ON_DASK.format(type(self).__name__))

    def _lazily(self, method: str, X: Any) -> Any:
        example = np.asarray(getattr(self, method)(_one_row_like(X)))  # This also checks the columns.
        model = copy(self)
        for name in "feature_names_in_", "_scatter", "_sample", "_sklearn_output_config":
            model.__dict__.pop(name, None)
        return mapped_lazily(X, getattr(model, method), example)

    @one_blas_thread()
    def _solve(self, problem: Problem, present: np.ndarray | None = None, tempered: bool = True) -> Self:
        """`present` marks the classes that the problem has rows of. Only probabilities need be `tempered`."""
        present = np.ones(len(self.classes_), bool) if present is None else present
        self.delta_ = self._auto_delta(problem) if self.delta == "auto" else float(self.delta)
        axes = problem.solve(self.delta_).leading(self.n_components)
        self._describe(problem)
        self._mean, self._weights = problem.mean, axes.weights
        self.eigenvalues_, self.explained_variance_ratio_ = axes.eigenvalues, axes.shares
        self._n_features_out = len(self.eigenvalues_)
        priors = problem.counts if self.priors is None else np.asarray(self.priors, float)[present]
        self.priors_ = of_all_classes(priors / priors.sum(), present)
        self.centroids_ = of_all_classes(axes.centroids, present)
        self.rule_: Rule = fit_rule(self, problem, axes, present, tempered)
        return self

    def _describe(self, problem: Problem) -> None:
        """Record what the solve that has just ended has to say."""
        self.notes_: list[str] = [*problem.remarks, *problem.notes]

    def _auto_delta(self, problem: Problem) -> float:
        if problem.chosen_delta is None:
            tuned, examples, has_scatter = problem, problem.examples, isinstance(problem, ScatterProblem)
            if isinstance(examples, Examples) and (rows := examples.worth_thinning(has_scatter)) is not None:
                # A row that is left out is still predicted by its copy, which would call for no δ at all.
                tuned = self._twin()._problem(examples.X[rows], Labels.of(examples.labels.codes[rows]))
            problem.chosen_delta = tuned.auto_delta()
        return problem.chosen_delta

    def _tunes_on(self, n: int) -> bool:
        """Whether the labels of n rows choose a setting other than δ."""
        return False

    def _twin(self) -> Self:
        """A copy that poses the same kind of problem on other rows."""
        return copy(self)

    def _width(self) -> float:
        """How many features the rows have where they are separated."""
        return self.n_features_in_

    def _calibrates(self, delta: Any, n: float) -> Any:
        """Classical LDA keeps the posteriors that R and SAS give."""
        return (delta > 0) | (n <= self._width()) if self.calibrate == "auto" else bool(self.calibrate)

    def _check_parameters(self) -> None:
        check_number("delta", self.delta, zero=True, word="auto")
        check_number("n_components", self.n_components, whole=True, word=None)
        check_choice("classifier", self.classifier, RULES)
        check_number("n_neighbors", self.n_neighbors, whole=True)
        if not isinstance(self.calibrate, bool | np.bool_):
            check_choice("calibrate", self.calibrate, ["auto", True, False])

    def _validated(self, X: ArrayLike, y: ArrayLike, reset: bool) -> tuple[Matrix, np.ndarray]:
        self._check_parameters()
        refuse_dask(X, "partial_fit")
        rows, labels = validate_data(self, X, y, reset=reset, ensure_all_finite=False, **_ACCEPTED)
        try:
            for part in batches(len(labels)):
                check_classification_targets(labels[part])
        except TypeError as error:
            raise Refusal("y mixes text with numbers or missing values. Give every row a label.") from error
        return _canonical(rows), labels

    def _set_classes(self, classes: np.ndarray) -> None:
        if len(classes) < 2:
            raise Refusal(f"y has only one class ({classes[0]}). Discriminant analysis needs at least two.")
        if self.priors is not None:
            checked_priors(self.priors, len(classes))
        most = self._most_axes(len(classes))
        if self.n_components is not None and self.n_components > most:
            raise Refusal(
                f"n_components={self.n_components} is too many: {len(classes)} classes and "
                f"{self.n_features_in_} feature(s) give at most {most}."
            )
        self.classes_ = classes

    def _most_axes(self, n_classes: int) -> int:
        return n_classes - 1

    def _project(self, X: Matrix, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return Rows(X).centred_times(mean, weights)

    def _new_rows(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        return self._checked(X, finite=not self._passes_on_bad_values)

    @one_blas_thread()
    def _scores(self, rows: Matrix) -> np.ndarray:
        # Apart from `transform`, whose result set_output may turn into a DataFrame.
        scores = self._project(rows, self._mean, self._weights)
        if self._passes_on_bad_values and not np.isfinite(scores).all():
            assert_all_finite(rows, input_name="X")
        return scores

    def _checked(self, X: ArrayLike, finite: bool = True) -> Matrix:
        return _canonical(validate_data(self, X, reset=False, ensure_all_finite=finite, **_ACCEPTED))

    @one_blas_thread()
    def _log_posteriors(self, rows: Matrix) -> np.ndarray:
        return self.rule_.log_posteriors(self._scores(rows))

    def _wants_double_precision(self) -> bool:
        """Whether this δ needs the problem posed more precisely than others do."""
        return False

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


_ACCEPTED: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


def _one_row_like(X: Any) -> Any:
    return pd.DataFrame(0.0, [0], X.columns) if hasattr(X, "columns") else np.zeros((1, X.shape[1]))


def _canonical(X: Matrix) -> Matrix:
    if not sparse.issparse(X):
        return X
    X = sparse.csr_matrix(X, dtype=float, copy=not X.has_canonical_format)
    X.sum_duplicates()
    return X


@contextmanager
def naming_bad_values(X: Matrix) -> Iterator[None]:
    """The numerics notice that a sum is not finite. Only then is the data searched for the reason."""
    try:
        yield
    except FloatingPointError:
        assert_all_finite(X, input_name="X")
        raise Refusal("X has values so large that their products overflow. Rescale it.") from None
