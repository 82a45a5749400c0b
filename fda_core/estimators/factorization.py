"""Fits of one estimator to one data set at many δ, for the price of little more than one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from ..numerics.exact import is_direct, wide_problem
from ..numerics.examples import Examples
from ..numerics.labels import Labels, encoded
from ..numerics.problems import DirectProblem, Problem, ScatterProblem
from ..numerics.rows import Matrix, Rows, take
from ..numerics.scatter import Scatter, gram
from ..numerics.tuning import LeaveOut
from ..runtime.blas import one_blas_thread
from ..runtime.budget import BUDGET
from ..runtime.parallel import in_parallel, slices
from ..runtime.progress import tracked
from .base import BaseFDA, naming_bad_values
from .checks import checked_groups
from .linear import FDA
from .setup import Selection, Setup

Folds = Sequence[tuple[np.ndarray, np.ndarray]]


class Components(NamedTuple):
    """The principal components of the training rows, which determine the fit under any labels."""

    variances: np.ndarray
    train: np.ndarray
    """Scaled to unit length."""
    test: np.ndarray
    deltas: Callable[[np.ndarray], np.ndarray]
    """The δ of a fit under each of some labellings."""
    degrees_of_freedom: Callable[[np.ndarray], np.ndarray]
    """At each δ."""
    n_distinct: float
    model: BaseFDA
    """Set up on these rows, but not solved."""


class Factorization:
    """`at(delta)` returns what a fresh fit at that δ would, reusing all the work that δ does not affect."""

    def __init__(self, estimator: BaseFDA, set_up: Callable[[BaseFDA], Setup]) -> None:
        self.estimator, self._set_up = estimator, set_up
        self._setups: dict[bool, tuple[BaseFDA, Setup]] = {}

    @classmethod
    def of(
        cls,
        estimator: BaseFDA,
        X: Matrix,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        classes: np.ndarray | None = None,
        selection: Selection | None = None,
    ) -> Factorization:
        """`groups` are used as they are, and `classes` gives the order of the classes."""
        return cls(estimator, partial(_set_up, X, y, groups, classes, selection))

    @BUDGET.claim()
    def at(self, delta: float | str, with_temperature: bool = True, **rule_settings: Any) -> BaseFDA:
        """Also with another `classifier`, `n_neighbors`, `calibrate`, `priors` or `threshold`."""
        model, setup = self._for(delta)
        if rule_settings:
            model.set_params(**rule_settings)._check_parameters()
        return model._solve(setup, with_temperature=with_temperature)

    @one_blas_thread()
    @BUDGET.claim()
    def predictions(
        self, deltas: Sequence[float], X: Matrix, rows: np.ndarray | None = None, **rule_settings: Any
    ) -> np.ndarray:
        """The predicted classes of X, or of these rows of it: one row of predictions for each δ."""

        def solve(delta: float) -> BaseFDA:
            return self.at(delta, with_temperature=False, **rule_settings)

        problems = [self._for(delta)[1].problem for delta in (min(deltas), max(deltas))]
        if len(deltas) > 10 and all(problem.solve_many_cheaply() for problem in problems):
            models = list(in_parallel(solve, deltas))
        else:
            models = [solve(delta) for delta in tracked(deltas)]
        rows = np.arange(X.shape[0]) if rows is None else rows
        predicted = np.empty((len(models), len(rows)), int)
        batch = max(1, 20_000_000 // models[0]._weights.size)
        for precision in self._setups:
            chosen = [i for i, model in enumerate(models) if model._wants_double_precision() == precision]
            for some in (chosen[start : start + batch] for start in range(0, len(chosen), batch)):
                predicted[some] = _predict_together([models[i] for i in some], X, rows)
        return models[0].classes_[predicted]

    @one_blas_thread()
    @BUDGET.claim()
    def principal_components(self, train: Matrix, test: Matrix) -> Components | None:
        """None where the fit depends on more than these, or where they would be too large or too rough."""
        model, setup = self._for(self.estimator.delta)
        problem = setup.problem
        if not isinstance(problem, DirectProblem) or model._uses_labels(train.shape[0]):
            return None
        if len(problem.system.matrix) > 4000 or problem.system.eps > 1e-10:
            return None
        if model.classifier != "linear" or model.threshold is not None:
            return None
        values, weights = problem.principal_axes()
        if not 0 < len(values) * train.shape[0] <= 5e7:
            return None
        train, test = (model._project(model._checked(X), problem.mean, weights) for X in (train, test))
        train /= np.sqrt(len(train) * values)
        deltas = (
            setup.delta_by_labelling(LeaveOut(values, train))
            if model.delta == "auto"
            else lambda labellings: np.full(len(labellings), model.delta)
        )
        used = partial(problem.system.degrees_of_freedom, values)
        return deltas and Components(values, train, test, deltas, used, setup.n_distinct, model)

    def _for(self, delta: float | str) -> tuple[BaseFDA, Setup]:
        model = _with_delta(self.estimator, delta)
        precision = model._wants_double_precision()
        if precision not in self._setups:
            self._setups[precision] = model, self._set_up(model)
        model, setup = self._setups[precision]
        return _with_delta(model, delta), setup


def _set_up(
    X: Matrix,
    y: np.ndarray,
    groups: np.ndarray | None,
    classes: np.ndarray | None,
    selection: Selection | None,
    model: BaseFDA,
) -> Setup:
    setup = model._setup(model._examples(X, y, groups, classes=classes))
    return replace(setup, selection=selection)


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
        return [m.rule_.predict(z) for z, m in zip(scores, models, strict=True)]

    return np.hstack(list(in_parallel(predict, slices(len(rows), max(weights.shape), 256))))


@one_blas_thread()
def shared_factorizations(
    estimator: object, X: Matrix, y: np.ndarray, folds: Folds, groups: np.ndarray | None = None
) -> Callable[[int], Factorization] | None:
    """The factorization of each training fold from one pass over the data, or None if it must be refitted.

    A fold's scatter is the sum of the other folds' own, and its Gram matrix is a submatrix of the whole.
    """
    if type(estimator) is not FDA or getattr(X, "dtype", None) != np.float64 or X.ndim != 2:
        return None
    if not is_direct(X) or min(X.shape) > 4000:
        return None
    n, p = X.shape
    classes, codes = encoded(y)
    labels = Labels(codes, len(classes), groups=checked_groups(groups, n))
    if any(len(np.unique(codes[train])) < len(classes) for train, _ in folds):
        return None

    def factorization(problem: Problem, train: np.ndarray) -> Factorization:
        def set_up(model: BaseFDA) -> Setup:
            model.n_features_in_ = p
            model._set_classes(classes)
            return model._setup(Examples(X, labels[train], train, p), problem)

        return Factorization(estimator, set_up)

    with naming_bad_values(X):
        if n < p:
            K = gram(X)

            def submatrix(fold: int) -> Factorization:
                train = folds[fold][0]
                return factorization(wide_problem(X, K[np.ix_(train, train)], labels[train], train), train)

            return submatrix
        if len(folds) <= 20 and _are_complements(folds, n) and all(len(train) >= p for train, _ in folds):
            own = [Scatter.of(Rows.among(X, test), labels[test]) for _, test in tracked(folds)]
            return lambda fold: factorization(
                ScatterProblem(reduce(add, own[:fold] + own[fold + 1 :])), folds[fold][0]
            )
    return None


def _are_complements(folds: Folds, n: int) -> bool:
    """Whether each row is held out once, and trains in every other fold."""

    def covers(*parts: np.ndarray) -> bool:
        return bool(np.all(np.bincount(np.concatenate(parts), minlength=n) == 1))

    return covers(*(test for _, test in folds)) and all(covers(train, test) for train, test in folds)
