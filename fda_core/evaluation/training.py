"""Fitting an estimator, or a pipeline that ends in one, on training rows and nothing else."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ..diagnostics import Diagnostic
from ..estimators import BaseFDA, Factorization
from ..estimators.base import as_matrix
from ..estimators.checks import checked_groups, checked_priors
from ..estimators.factorization import Folds, shared_factorizations
from ..estimators.methods import ESTIMATORS
from ..numerics.labels import distinct, encoded
from ..numerics.rows import Matrix, take
from ..runtime.lazy import lazy
from ..runtime.progress import tracked
from .notes import notes_of


def final_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


class Training:
    """One estimator on some rows. What does not depend on δ is learned only once.

    Parameters
    ----------
    estimator : classifier or pipeline
        It is cloned. If an earlier step chooses features by the labels, calibration repeats that in folds.
    X : array, sparse matrix or DataFrame of shape (n, p)
    y : array of shape (n,)
    train : array of row numbers
    groups : array of shape (n,), optional
        Used as they are: copies of rows are not looked for.
    prepared : (transformer, matrix), optional
        The pipeline's earlier steps, if they are already fitted to these rows, and their output for them.
    shared : Factorization, optional
        That of these rows, if there was a shorter way to it.
    """

    def __init__(
        self,
        estimator: Any,
        X: Matrix,
        y: np.ndarray,
        train: np.ndarray,
        groups: np.ndarray | None = None,
        prepared: tuple[Any, Matrix] | None = None,
        shared: Factorization | None = None,
    ) -> None:
        self.estimator, self.X, self.y, self.train, self.groups = estimator, X, y, train, groups
        self._given, self._shared = prepared, shared
        self.classes = encoded(distinct(y[train]))[0]
        self.has_delta = type(final_step(estimator)) in ESTIMATORS and len(self.classes) > 1
        """Whether the last step is one of ours, which one factorization serves at every δ."""
        is_staged = isinstance(estimator, Pipeline) and len(estimator) > 1
        self.preparation = None
        if is_staged:
            self.preparation = Pipeline([("given", prepared[0])]) if prepared else clone(estimator[:-1])

    @lazy
    def prepared(self) -> Matrix:
        if self._given:
            return self._given[1]
        X = take(self.X, self.train)
        return X if self.preparation is None else self.preparation.fit_transform(X, self.y[self.train])

    @lazy
    def factorization(self) -> Factorization:
        return self._shared or self.factorization_with()

    def factorization_with(self, **settings: Any) -> Factorization:
        """A new one, with these settings of the last step changed."""
        X, estimator = self.prepared, self._last_step().set_params(**settings)
        selection = None
        if self.preparation is not None and any(_selects(step) for _, step in self.preparation.steps):
            selection = partial(_selected, self.estimator[:-1], self.X, self.y, self.train)
        return Factorization.of(estimator, X, self.y[self.train], self.own_groups, self.classes, selection)

    @property
    def own_groups(self) -> np.ndarray | None:
        """Codes for the groups of the training rows."""
        return (
            None
            if self.groups is None
            else checked_groups(np.asarray(self.groups)[self.train], len(self.train))
        )

    def prepare(self, X: Matrix) -> Matrix:
        if self.preparation is None:
            return X
        _ = self.prepared
        return self.preparation.transform(X)

    def model(self, delta: float | str | None = None, **rule_settings: Any) -> Any:
        """The fitted last step, which takes prepared rows. Ours have `classes_` in the order that users see.

        δ defaults to the estimator's own. Another `classifier`, `n_neighbors`, `calibrate`, `priors` or
        `threshold` needs no new factorization.
        """
        if self.has_delta:
            return self.factorization.at(
                final_step(self.estimator).delta if delta is None else delta, **rule_settings
            )
        if len(self.classes) == 1:
            return DummyClassifier().fit(self.prepared, self.y[self.train])
        changes = rule_settings if delta is None else {"delta": delta, **rule_settings}
        return clone(final_step(self.estimator)).set_params(**changes).fit(self.prepared, self.y[self.train])

    def predicting_model(self) -> Any:
        """Predicts as `model` does, without the work that only its probabilities need."""
        return self.model(with_temperature=False) if self.has_delta else self.model()

    def notes(self, model: Any) -> list[Diagnostic]:
        """What the preparation and this model of the rows have to say."""
        return notes_of(self.preparation) + notes_of(model)

    def predictions(self, deltas: Sequence[float], rows: np.ndarray) -> np.ndarray:
        """The predicted classes of these rows of X, one row of predictions for each δ."""
        if not self.has_delta:
            X = self.prepare(take(self.X, rows))
            return np.array([self.model(delta).predict(X) for delta in tracked(deltas)])
        if self.preparation is None:
            return self.factorization.predictions(deltas, self.X, rows)
        return self.factorization.predictions(deltas, self.prepare(take(self.X, rows)))

    @lazy
    def _all_classes(self) -> np.ndarray:
        return encoded(distinct(self.y))[0]

    @property
    def lacks_classes(self) -> bool:
        return len(self.classes) < len(self._all_classes)

    def _last_step(self) -> BaseFDA:
        """With its per-class arguments cut down if a class is missing from these rows."""
        final = clone(final_step(self.estimator))
        if (final.priors is None and final.n_components is None) or not self.lacks_classes:
            return final
        if final.priors is not None:
            priors = checked_priors(final.priors, self._all_classes)
            final.priors = priors[np.isin(self._all_classes, self.classes)]
        if final.n_components is not None and final.n_components < len(self._all_classes):
            final.n_components = min(final.n_components, len(self.classes) - 1)
        return final


def _selects(step: Any) -> bool:
    """Whether a fitted step of a pipeline used the labels."""
    if hasattr(step, "top_k"):
        return step.top_k is not None and len(step.kept_) < step.n_features_in_
    return isinstance(step, SelectorMixin) or (
        isinstance(step, BaseEstimator) and get_tags(step).target_tags.required
    )


def _selected(
    steps: Pipeline, X: Matrix, y: np.ndarray, rows: np.ndarray, train: np.ndarray, test: np.ndarray
) -> tuple[Matrix, Matrix]:
    """The two sides of an inner fold of `rows`, prepared by what its training side alone gives."""
    steps = clone(steps)
    first = steps.fit_transform(take(X, rows[train]), y[rows[train]])
    return as_matrix(first), as_matrix(steps.transform(take(X, rows[test])))


def trainings(
    estimator: Any, X: Matrix, y: np.ndarray, splits: Folds, groups: np.ndarray | None = None
) -> Iterator[tuple[Training, np.ndarray]]:
    """Each fold's training, with its held-out rows."""
    shared = shared_factorizations(estimator, X, y, splits, groups)
    for fold in tracked(range(len(splits))):
        train, test = splits[fold]
        yield Training(estimator, X, y, train, groups, shared=shared(fold) if shared else None), test
