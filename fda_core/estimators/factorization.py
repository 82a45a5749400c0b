"""Fits of one estimator to one data set at many δ, for the price of little more than one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from ..numerics.copies import find_copies
from ..numerics.exact import is_direct, wide_problem
from ..numerics.examples import ROWS_PER_FEATURE, Examples
from ..numerics.labels import Labels
from ..numerics.problems import DirectProblem, Problem, ScatterProblem
from ..numerics.rows import Matrix, Rows, take
from ..numerics.scatter import Scatter, gram
from ..runtime.blas import one_blas_thread
from ..runtime.budget import BUDGET
from ..runtime.parallel import in_parallel, slices
from ..runtime.progress import tracked
from .base import BaseFDA, naming_bad_values
from .kernel import KernelFDA, RandomFeatureFDA
from .linear import FDA, SketchedFDA, TwoStageFDA

ESTIMATORS = FDA, SketchedFDA, TwoStageFDA, KernelFDA, RandomFeatureFDA
Folds = Sequence[tuple[np.ndarray, np.ndarray]]


class Components(NamedTuple):
    """The principal components of the training rows, which determine the fit under any labels."""

    variances: np.ndarray
    train: np.ndarray
    test: np.ndarray
    leave_one_out: bool
    freedom: Callable[[np.ndarray], np.ndarray]
    """The degrees of freedom at each δ."""
    n_distinct: int
    calibrates: Callable[[np.ndarray], Any]


class Factorization:
    """`at(delta)` returns what a fresh fit at that δ would, reusing all the work that δ does not affect."""

    def __init__(self, estimator: BaseFDA, pose: Callable[[BaseFDA], Problem]) -> None:
        self.estimator, self._pose = estimator, pose
        self._posed: dict[bool, tuple[BaseFDA, Problem]] = {}

    @classmethod
    def of(cls, estimator: BaseFDA, X: Matrix, y: np.ndarray) -> Factorization:
        return cls(estimator, lambda model: model._pose(X, y))

    @BUDGET.claim()
    def at(self, delta: float | str, **rule_settings: Any) -> BaseFDA:
        """Also with another `classifier`, `n_neighbors` or `calibrate`."""
        model, problem = self._for(delta)
        model.set_params(**rule_settings)._check_parameters()
        return model._solve(problem)

    @one_blas_thread()
    @BUDGET.claim()
    def predictions(
        self, deltas: Sequence[float], X: Matrix, rows: np.ndarray | None = None, **rule_settings: Any
    ) -> np.ndarray:
        """The predicted classes of X, or of these rows of it: one row of predictions for each δ."""

        def untempered(delta: float) -> BaseFDA:
            model, problem = self._for(delta)
            return model.set_params(**rule_settings)._solve(problem, tempered=False)

        problems = [self._for(delta)[1] for delta in (min(deltas), max(deltas))]
        if len(deltas) > 10 and all(problem.solve_many_cheaply() for problem in problems):
            models = list(in_parallel(untempered, deltas))
        else:
            models = [untempered(delta) for delta in tracked(deltas)]
        rows = np.arange(X.shape[0]) if rows is None else rows
        predicted = np.empty((len(models), len(rows)), int)
        batch = max(1, 20_000_000 // models[0]._weights.size)
        for precision in self._posed:
            chosen = [i for i, model in enumerate(models) if model._wants_double_precision() == precision]
            for some in (chosen[start : start + batch] for start in range(0, len(chosen), batch)):
                predicted[some] = _predict_together([models[i] for i in some], X, rows)
        return models[0].classes_[predicted]

    @one_blas_thread()
    @BUDGET.claim()
    def principal_components(self, train: Matrix, test: Matrix) -> Components | None:
        """None where the fit depends on more than these, or where they would be too large or too rough."""
        model, problem = self._for(self.estimator.delta)
        if not isinstance(problem, DirectProblem) or problem.saw_labels or len(problem.system.matrix) > 4000:
            return None
        if problem.system.eps > 1e-10 or (self.estimator.delta == "auto" and not problem.tunes_on_all_rows):
            return None
        originals = problem.examples.originals
        if model.classifier != "linear" or (originals is not None and self.estimator.delta == "auto"):
            return None
        values, weights = problem.principal_axes()
        if not 0 < len(values) * train.shape[0] <= 5e7:
            return None
        train, test = (model._project(model._checked(X), problem.mean, weights) for X in (train, test))
        freedom, n = partial(problem.system.freedom, values), len(train if originals is None else originals)
        return Components(
            values,
            train,
            test,
            model.delta == "auto" and problem.leave_one_out,
            freedom,
            n,
            partial(model._calibrates, n=len(train)),
        )

    def _for(self, delta: float | str) -> tuple[BaseFDA, Problem]:
        model = _with_delta(self.estimator, delta)
        precision = model._wants_double_precision()
        if precision not in self._posed:
            self._posed[precision] = model, self._pose(model)
        posed, problem = self._posed[precision]
        return _with_delta(posed, delta), problem


def is_known(estimator: object) -> bool:
    """Whether it is one of the five. A subclass may fit or predict in its own way, so it gets no shortcut."""
    return type(estimator) in ESTIMATORS


def _with_delta(estimator: BaseFDA, delta: float | str) -> BaseFDA:
    model = copy(estimator)
    model.delta = delta
    model._check_parameters()
    return model


def _predict_together(models: list[BaseFDA], X: Matrix, rows: np.ndarray) -> np.ndarray:
    """One pass over the rows serves the axes of all the models."""
    first, weights = models[0], np.hstack([model._weights for model in models])
    ends = np.cumsum([len(model.eigenvalues_) for model in models])[:-1]

    def predict(part: slice) -> list[np.ndarray]:
        scores = np.split(
            first._project(first._checked(take(X, rows[part])), first._mean, weights), ends, axis=1
        )
        return [m.rule_.log_posteriors(z).argmax(axis=1) for z, m in zip(scores, models, strict=True)]

    return np.hstack(list(in_parallel(predict, slices(len(rows), max(weights.shape), 256))))


@one_blas_thread()
def shared_factorizations(
    estimator: object, X: Matrix, y: np.ndarray, folds: Folds
) -> Callable[[int], Factorization] | None:
    """The factorization of each training fold from one pass over the data, or None if it must be refitted.

    A fold's scatter is the sum of the other folds' own, and its Gram matrix is a submatrix of the whole.
    """
    if type(estimator) is not FDA or getattr(X, "dtype", None) != np.float64 or X.ndim != 2:
        return None
    if not is_direct(X) or min(X.shape) > 4000:
        return None
    n, p = X.shape
    if min(len(train) for train, _ in folds) <= ROWS_PER_FEATURE * p and find_copies(X) is not None:
        return None
    classes, codes = np.unique(y, return_inverse=True)
    if any(len(np.unique(codes[train])) < len(classes) for train, _ in folds):
        return None

    def factorization(problem: Problem, train: np.ndarray) -> Factorization:
        problem.examples = Examples(X, Labels(codes[train], len(classes)), train)

        def pose(model: BaseFDA) -> Problem:
            model.n_features_in_ = p
            model._set_classes(classes)
            return problem

        return Factorization(estimator, pose)

    with naming_bad_values(X):
        if n < p:
            K = gram(X)

            def submatrix(fold: int) -> Factorization:
                train = folds[fold][0]
                labels = Labels(codes[train], len(classes))
                return factorization(wide_problem(X, K[np.ix_(train, train)], labels, train), train)

            return submatrix
        if len(folds) <= 20 and _are_complements(folds, n) and all(len(train) >= p for train, _ in folds):
            own = [
                Scatter.of(Rows.among(X, test), Labels(codes[test], len(classes)))
                for _, test in tracked(folds)
            ]
            return lambda fold: factorization(
                ScatterProblem(reduce(add, own[:fold] + own[fold + 1 :])), folds[fold][0]
            )
    return None


def _are_complements(folds: Folds, n: int) -> bool:
    """Whether each row is held out once, and trains in every other fold."""

    def covers(*parts: np.ndarray) -> bool:
        return bool(np.all(np.bincount(np.concatenate(parts), minlength=n) == 1))

    return covers(*(test for _, test in folds)) and all(covers(train, test) for train, test in folds)
