"""What the five estimators share: validation, the last step, and the classifier."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, assert_all_finite, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..numerics.calibration import estimated_priors
from ..numerics.chunks import Chunks, mapped_lazily, share_right
from ..numerics.examples import Examples
from ..numerics.labels import Labels, batches, distinct, of_all_classes
from ..numerics.problems import Problem, Solution
from ..numerics.rows import NOT_ON_DASK, Matrix, Rows, is_dask, refuse_dask
from ..numerics.rules import RULES, Rule, are_weights
from ..numerics.sampling import subsample
from ..runtime.blas import one_blas_thread
from ..runtime.budget import BUDGET
from ..runtime.parallel import slices
from .checks import (
    Priors,
    Threshold,
    check_choice,
    check_magnitude,
    check_number,
    checked_cutoffs,
    checked_groups,
    checked_priors,
    checked_weights,
    finite,
    require,
)
from .classifier import Classifier
from .setup import Setup


class BaseFDA(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator, ABC):
    """A fit goes from rows to a `Problem`, which a subclass builds, to its `Solution` at δ, to a `Rule`."""

    delta: Any
    n_components: int | None
    priors: Priors
    threshold: Threshold
    calibrate: bool | str
    classifier: str
    n_neighbors: int
    notes_: list[Diagnostic]
    _passes_on_bad_values = False
    """Whether a NaN or an infinity always shows in the scores, which saves a pass to look for it."""
    _problem_needs_groups = True

    @abstractmethod
    def _problem(self, X: Matrix, labels: Labels) -> Problem:
        """All the work that does not depend on δ. It may add to `notes_`."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Find the discriminant axes, and fit the classifier on them.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n, p)
        y : array of shape (n,)
            The class of each row.
        groups : array of shape (n,), optional
            The subject or batch of each row. Automatic δ and calibration then hold whole groups out. Without
            it, rows that are copies of each other are taken as groups.

        Returns
        -------
        self
        """
        return self._fit(X, y, groups)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The centred scores on the discriminant axes: (n, q), from X of shape (n, p)."""
        return self._lazily("transform", X) if is_dask(X) else self._scores(self._new_rows(X))

    @one_blas_thread()
    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each row: the most probable, or as `threshold` says."""
        if is_dask(X):
            return self._lazily("predict", X)
        rows = self._new_rows(X)
        predicted = np.empty(rows.shape[0], self.classes_.dtype)
        for part in slices(len(predicted), 2 * len(self.classes_)):  # A score and a posterior for each class.
            predicted[part] = self.classes_[self.rule_.decide(self._logits(rows[part]))]
        return predicted

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each class: (n, c), with columns in the order of `classes_`."""
        if is_dask(X):
            return self._lazily("predict_proba", X)
        return softmax(self._logits(self._new_rows(X)), axis=1)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        if is_dask(X):
            return self._lazily("predict_log_proba", X)
        return log_softmax(self._logits(self._new_rows(X)), axis=1)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Log posteriors up to a constant in each row. With two classes, the log odds of the second."""
        if is_dask(X):
            return self._lazily("decision_function", X)
        values = self._logits(self._new_rows(X))
        return values[:, 1] - values[:, 0] if len(self.classes_) == 2 else values

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows that are predicted right."""
        if not is_dask(X):
            return super().score(X, y, sample_weight)
        if sample_weight is not None:
            raise Refusal("sample_weight cannot be used with Dask data.")
        return share_right(self._for_workers().predict, X, y)

    @one_blas_thread()
    @BUDGET.claim()
    def _fit(self, X: Any, y: Any, groups: ArrayLike | None, sample_weight: ArrayLike | None = None) -> Self:
        examples = self._examples(X, y, groups, sample_weight)
        if groups is not None or is_dask(X):
            setup = self._setup(examples)
        elif self._problem_needs_groups:
            setup = self._setup(examples.with_copies_grouped())
        else:  # A fit that is too large is then refused before its rows are searched.
            setup = replace(self._setup(examples), examples=examples.with_copies_grouped())
        self._solve(setup)
        for note in self.notes_:
            if note.kind == "convergence":
                warnings.warn(note.text, ConvergenceWarning, stacklevel=5)
        return self

    def _examples(
        self,
        X: Any,
        y: Any,
        groups: ArrayLike | None,
        sample_weight: ArrayLike | None = None,
        classes: np.ndarray | None = None,
    ) -> Examples:
        """The checked rows. `classes` gives their order, if it is not `np.unique`'s."""
        for stale in "rule_", "_scatter", "_sample":  # A failed fit must not pair them with new classes.
            self.__dict__.pop(stale, None)
        if is_dask(X):
            return self._examples_in_chunks(X, y, groups, sample_weight)
        X, y = self._validated(X, y, reset=True)
        codes, weights = checked_groups(groups, len(y)), checked_weights(sample_weight, len(y))
        if weights is not None and not weights.all():
            X, y, codes, weights = (None if A is None else A[weights > 0] for A in (X, y, codes, weights))
        self._set_classes(distinct(y) if classes is None else classes)
        weights = None if weights is None or np.all(weights == 1) else weights
        return Examples(X, Labels.of(y, self.classes_, weights, codes), width=self._width())

    def _examples_in_chunks(self, X: Any, y: Any, groups: object, sample_weight: object) -> Examples:
        self._check_parameters()
        self._check_distributable()
        if groups is not None or sample_weight is not None:
            raise Refusal("groups and sample_weight cannot be used with Dask data.")
        chunks = Chunks(X, y)
        validate_data(self, _one_row_like(X), reset=True)
        self._set_classes(chunks.classes)
        return Examples(chunks, chunks.labels)

    @one_blas_thread()
    def _setup(self, examples: Examples, problem: Problem | None = None) -> Setup:
        """`problem` is that of these rows, if there was a shorter way to it."""
        self.notes_ = []
        if problem is None:
            X = examples.gathered()
            notes = [] if isinstance(X, Chunks) else check_magnitude(X)
            with naming_bad_values(X):
                problem = self._problem(X, examples.labels)
            # Rows on Dask can be looked at once the problem's pass has fetched some.
            self.notes_ += check_magnitude(X[subsample(X.shape[0], 100)]) if isinstance(X, Chunks) else notes
        return Setup(problem, examples, self._project, self._setup_of_other_rows, notes=tuple(self.notes_))

    def _setup_of_other_rows(self, examples: Examples) -> Setup:
        return self._with_settings_fixed()._setup(examples)

    def _with_settings_fixed(self) -> Self:
        """A copy that takes as given what this fit chose, other than δ."""
        return copy(self)

    def _check_distributable(self) -> None:
        raise Refusal(NOT_ON_DASK.format(type(self).__name__))

    def _lazily(self, method: str, X: Any) -> Any:
        example = np.asarray(getattr(self, method)(_one_row_like(X)))  # This also checks the columns.
        model = self._for_workers("feature_names_in_")
        return mapped_lazily(X, getattr(model.set_output(transform="default"), method), example)

    def _for_workers(self, *unneeded: str) -> Self:
        model = copy(self)
        for name in *unneeded, "_scatter", "_sample", "_sklearn_output_config":
            model.__dict__.pop(name, None)
        return model

    @one_blas_thread()
    def _solve(self, setup: Setup, present: np.ndarray | None = None, with_temperature: bool = True) -> Self:
        """`present` marks the classes that have rows so far. Only probabilities need the temperature."""
        problem = setup.problem
        present = np.ones(len(self.classes_), bool) if present is None else present
        self.delta_ = setup.auto_delta if self.delta == "auto" else float(self.delta)
        solution = problem.solve(self.delta_)
        axes = solution.axes.leading(self.n_components)
        self._mean, self._weights = problem.mean, axes.weights
        self.eigenvalues_, self.explained_variance_ratio_ = axes.eigenvalues, axes.shares
        self._n_features_out = len(self.eigenvalues_)
        self.centroids_ = of_all_classes(axes.centroids, present)
        self.notes_ = [*setup.notes, *solution.notes]
        self._describe(problem, solution)

        is_calibrated = bool(self._calibrates(self.delta_, problem.counts.sum()))
        classifier = Classifier(
            self.classifier, int(self.n_neighbors), self.n_components, self.delta_, is_calibrated
        )
        # Even classical LDA is too sure of features that the labels chose.
        has_temperature = is_calibrated or (self.calibrate == "auto" and setup.selection is not None)
        rule = classifier.rule(
            setup, axes, has_temperature and (with_temperature or self.threshold is not None)
        )
        counts = of_all_classes(problem.counts, present)
        self.priors_ = self._priors(counts, is_calibrated)
        rule = rule.with_priors(self.priors_, counts / counts.sum())
        self.rule_: Rule = replace(rule, cutoffs=checked_cutoffs(self.threshold, self.classes_))
        return self

    def _priors(self, counts: np.ndarray, is_calibrated: bool) -> np.ndarray:
        """For each row of `counts`, if it has several."""
        if self.priors is not None:
            counts = checked_priors(self.priors, self.classes_) * (counts > 0)
        elif is_calibrated and self.classifier != "neighbors":
            return estimated_priors(counts)
        return counts / counts.sum(axis=-1, keepdims=True)

    def _describe(self, problem: Problem, solution: Solution) -> None:
        """Record what a subclass has to say of a solve."""

    def _uses_labels(self, n: int) -> bool:
        """Whether the labels of n rows had a say in the problem, beyond being its targets."""
        return False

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
            checked_priors(self.priors, classes)
        checked_cutoffs(self.threshold, classes)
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
        return self._checked(X, must_be_finite=not self._passes_on_bad_values)

    @one_blas_thread()
    def _scores(self, rows: Matrix) -> np.ndarray:
        # Apart from `transform`, whose result set_output may turn into a DataFrame.
        scores = self._project(rows, self._mean, self._weights)
        if self._passes_on_bad_values and not np.isfinite(scores).all():
            assert_all_finite(rows, input_name="X")
        return scores

    def _checked(self, X: ArrayLike, must_be_finite: bool = True) -> Matrix:
        return _canonical(validate_data(self, X, reset=False, ensure_all_finite=must_be_finite, **_ACCEPTED))

    @one_blas_thread()
    def _logits(self, rows: Matrix) -> np.ndarray:
        return self.rule_.logits(self._scores(rows))

    def _wants_double_precision(self) -> bool:
        """Whether this δ needs the problem posed more precisely than others do."""
        return False

    def _state(self) -> dict[str, Any]:
        """The fitted values that are saved, beside the classes, the notes and the rule."""
        names = "n_features_in", "delta", "priors", "centroids", "eigenvalues", "explained_variance_ratio"
        return {name: getattr(self, f"{name}_") for name in names} | {
            "mean": self._mean,
            "weights": self._weights,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        """Take back the `_state`, or raise ValueError if no fit could have left it."""
        self.n_features_in_, self.delta_ = int(state["n_features_in"]), float(finite(state["delta"]))
        self._mean, self._weights = finite(state["mean"]), finite(state["weights"])
        self.priors_, self.centroids_ = finite(state["priors"]), finite(state["centroids"])
        self.eigenvalues_, self.explained_variance_ratio_ = (
            state["eigenvalues"],
            state["explained_variance_ratio"],
        )
        c, (width, q) = len(self.classes_), self._weights.shape
        self._n_features_out = q
        require(0 < q < c and self._mean.shape == (width,) and self.centroids_.shape == (c, q), "axes")
        require(self.n_features_in_ == len(state.get("origin", self._mean)), "number of features")
        require(self.delta_ >= 0, "δ")
        require(are_weights(self.priors_, c) and np.isclose(self.priors_.sum(), 1), "priors")
        for values in self.eigenvalues_, self.explained_variance_ratio_:
            require(values.shape == (q,) and np.all((values >= 0) & (values <= 1)), "eigenvalues")

    def _kept_rows(self) -> int:
        """How many training rows the `_state` holds."""
        return 0

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "rule_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


_ACCEPTED: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


def _one_row_like(X: Any) -> Any:
    return pd.DataFrame(0.0, [0], X.columns) if hasattr(X, "columns") else np.zeros((1, X.shape[1]))


def as_matrix(X: ArrayLike) -> Matrix:
    """In one of the forms that the numerics take."""
    return _canonical(check_array(X, ensure_all_finite=False, **_ACCEPTED))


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
