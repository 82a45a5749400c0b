"""Exact FDA, and what it shares with the other estimators whose axes combine the original features."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from ..errors import Refusal
from ..numerics.calibration import sample_size
from ..numerics.chunks import Chunks
from ..numerics.exact import MAX_ITER, TOL, exact_problem, is_direct
from ..numerics.examples import Reservoir
from ..numerics.labels import Labels
from ..numerics.problems import Problem, ScatterProblem, Solution
from ..numerics.rows import NOT_ON_DASK, Matrix, Rows
from ..numerics.rules import LinearRule
from ..numerics.scatter import Scatter
from ..runtime.capacity import require_memory, require_order
from .base import BaseFDA, naming_bad_values
from .checks import Priors, Threshold, check_magnitude, check_number, require


class LinearFDA(BaseFDA):
    _passes_on_bad_values = True
    _problem_needs_groups = False

    @property
    def scalings_(self) -> np.ndarray:
        """The axes, p × q. Scores are (X − mean_) @ scalings_."""
        return self._weights

    @property
    def mean_(self) -> np.ndarray:
        return self._mean

    @property
    def coef_(self) -> np.ndarray:
        """`decision_function` is X @ coef_.T + intercept_. With two classes there is one row."""
        return self._odds(self._linear_rule.slopes) @ self._weights.T

    @property
    def intercept_(self) -> np.ndarray:
        return self._odds(self._linear_rule.offsets) - self.coef_ @ self._mean

    @property
    def _linear_rule(self) -> LinearRule:
        check_is_fitted(self)
        if not isinstance(self.rule_, LinearRule):
            raise AttributeError(f"classifier={self.classifier!r} has no coef_ or intercept_. See scalings_.")
        return self.rule_

    def _odds(self, of_classes: np.ndarray) -> np.ndarray:
        return np.diff(of_classes, axis=0) if len(self.classes_) == 2 else of_classes

    def _most_axes(self, n_classes: int) -> int:
        return min(n_classes - 1, self.n_features_in_)


def require_exact_fits(shape: tuple[int, int], delta: Any, what: str, instead: str) -> None:
    n, p = shape
    # A Gram matrix gets its automatic δ from a sample of rows. A scatter matrix needs its own spectrum.
    require_order(min(n, p), delta == 0 or (delta == "auto" and n >= p), what, instead)


def checked_exact_problem(X: Matrix, labels: Labels, delta: Any, **options: Any) -> Problem:
    what = f"Exact FDA on {X.shape[0]:,} rows × {X.shape[1]:,} features"
    if is_direct(X):
        instead = "SketchedFDA with a smaller sketch" if X.shape[1] > X.shape[0] else "TwoStageFDA"
        require_exact_fits(X.shape, delta, what, instead)
    _require_room_for_classes(X, labels, what)
    return exact_problem(Rows(X), labels, **options)


def _require_room_for_classes(X: Matrix, labels: Labels, what: str) -> None:
    """Several working arrays have a column for each class."""
    long_side = max(X.shape) if sparse.issparse(X) else X.shape[1]
    cells = 8 * labels.n_classes * (long_side + labels.n_classes)
    require_memory(cells, f"{what} in {labels.n_classes:,} classes", "fewer classes or features")


class FDA(LinearFDA):
    """Exact regularized Fisher discriminant analysis: S_b a = λ (S_t + δ²I) a, with scatter divided by n.

    Parameters
    ----------
    delta : "auto" or float
        In the units of the features. 0 gives the pseudo-inverse, which is classical LDA where that exists.
    n_components : int or None
        How many axes to keep, for both `transform` and `predict`. None keeps all, at most c − 1.
    priors : None, "equal", dict or array of shape (c,)
        How common each class will be, by name or in the order of `classes_`. None takes the training
        proportions. A calibrated fit takes those as equal if they differ by less than their sampling error.
    threshold : dict or None
        For two classes, {"yes": 0.2} predicts that class where its probability is at least 0.2.
    max_iter, tol : int, float
        When to stop the iterative solve that large sparse data gets.
    calibrate : "auto" or bool
        Fit the rule to where new rows land, which leave-one-out scores show. "auto" does so except for
        classical LDA (δ = 0 with n > p). The scores are the same either way.
    classifier : "linear", "quadratic" or "neighbors"
        The rule on the scores.
    n_neighbors : int
        How many training rows vote, for "neighbors".

    Attributes
    ----------
    classes_, priors_, delta_, scalings_, mean_, centroids_, n_iter_
    coef_, intercept_ : as in scikit-learn, for the linear classifier.
    rule_ : the classifier. `rule_.predict(scores)` is the last step of `predict`.
    notes_ : what a user should know of the fit, such as a solve that did not converge.
    eigenvalues_ : λ for each axis, between 0 and 1.
    explained_variance_ratio_ : each axis's share of Σ λ/(1 − λ).
    """

    def __init__(
        self,
        delta: float | str = "auto",
        *,
        n_components: int | None = None,
        priors: Priors = None,
        threshold: Threshold = None,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
        calibrate: bool | str = "auto",
        classifier: str = "linear",
        n_neighbors: int = 5,
    ) -> None:
        self.delta = delta
        self.n_components = n_components
        self.priors = priors
        self.threshold = threshold
        self.calibrate = calibrate
        self.classifier = classifier
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.tol = tol

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Find the discriminant axes, and fit the classifier on them.

        Parameters
        ----------
        X : array, sparse matrix, DataFrame or Dask collection of shape (n, p)
        y : array of shape (n,)
            The class of each row.
        sample_weight : array of shape (n,), optional
            A weight of 2 equals a repeated row.
        groups : array of shape (n,), optional
            The subject or batch of each row. Automatic δ and calibration then hold whole groups out. Without
            it, rows that are copies of each other are taken as groups.

        Returns
        -------
        self
        """
        return self._fit(X, y, groups, sample_weight)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add rows, with the result of one fit on all so far. The first call lists every class in `classes`.

        It keeps a p × p matrix, and up to 1,200 rows for the temperature and automatic δ. The model can
        predict once it has seen two classes.
        """
        if self.classifier != "linear":
            raise Refusal(f"classifier={self.classifier!r} needs all the rows at once. Use fit.")
        is_first = not hasattr(self, "_scatter")
        rows, y = self._validated(X, y, reset=is_first)
        if is_first:
            if classes is None:
                raise Refusal("classes must be passed on the first call to partial_fit.")
            self._set_classes(np.unique(classes))
        elif self._scatter is None:
            raise Refusal(
                "partial_fit cannot continue a fit on wide or large sparse data. Use it throughout."
            )
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise Refusal(f"classes={classes!r} differs from the earlier classes, {self.classes_!r}.")
        if len(unknown := np.setdiff1d(y, self.classes_)):
            raise Refusal(f"y has labels that are not in classes: {unknown.tolist()}.")
        p = rows.shape[1]
        require_exact_fits((p, p), self.delta, f"partial_fit on {p:,} features", "fit, or SketchedFDA")

        check_magnitude(rows)
        labels, earlier = Labels.of(y, self.classes_), None if is_first else self._scatter
        with naming_bad_values(rows):
            scatter = Scatter.of(Rows(rows), labels)
        self._scatter: Scatter | None = earlier + scatter if earlier else scatter
        size = 0 if self.calibrate is False and self.delta != "auto" else sample_size(len(self.classes_))
        sample = Reservoir.of(rows, labels.codes, round(earlier.counts.sum()) if earlier else 0, size)
        self._sample: Reservoir = self._sample.joined(sample, size) if hasattr(self, "_sample") else sample
        present = self._scatter.counts > 0
        if present.sum() < 2:
            return self
        return self._solve(
            self._setup(self._sample.examples(present), ScatterProblem(self._scatter)), present
        )

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("max_iter", self.max_iter, whole=True)
        check_number("tol", self.tol)

    def _check_distributable(self) -> None:
        if self.classifier != "linear":
            raise Refusal(NOT_ON_DASK.format(f"classifier={self.classifier!r}"))

    def _problem(self, X: Matrix, labels: Labels) -> Problem:
        if isinstance(X, Chunks):
            p = X.shape[1]
            require_exact_fits(
                (p, p), self.delta, f"FDA on Dask data with {p:,} features", "RandomFeatureFDA"
            )
            return ScatterProblem(X.scatter())
        return checked_exact_problem(X, labels, self.delta, max_iter=self.max_iter, tol=self.tol)

    def _describe(self, problem: Problem, solution: Solution) -> None:
        self._scatter = problem.scatter if isinstance(problem, ScatterProblem) else None
        self.n_iter_ = max(len(solution.residuals), 1)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"n_iter": self.n_iter_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.n_iter_ = int(state["n_iter"])
        require(self.n_iter_ > 0, "number of steps")
