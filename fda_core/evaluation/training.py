"""Fitting an estimator, or a pipeline that ends in one, on training rows and nothing else."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from ..estimators import BaseFDA, Factorization
from ..estimators.factorization import is_known, shared_factorizations
from ..estimators.methods import delta_scale
from ..numerics.calibration import temperature
from ..numerics.rows import Matrix, take
from ..runtime.lazy import lazy
from ..runtime.progress import tracked
from .folds import Split, make_folds
from .notes import notes_of

_CLEAR_GAIN = 0.05
"""Of log loss. Folds have fewer rows than the fit, and so make it seem a little worse than it is."""


def final_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


class Training:
    """One estimator on the rows `train` of X. What does not depend on δ is learned only once."""

    def __init__(
        self,
        estimator: Any,
        X: Matrix,
        y: np.ndarray,
        train: np.ndarray,
        groups: np.ndarray | None = None,
        shared: Factorization | None = None,
    ) -> None:
        self.estimator, self.X, self.y, self.train, self.groups = estimator, X, y, train, groups
        self._shared = shared
        self.classes = np.unique(y[train])
        self.has_delta = is_known(final_step(estimator)) and len(self.classes) > 1
        is_staged = isinstance(estimator, Pipeline) and len(estimator) > 1
        self.preparation = clone(estimator[:-1]) if is_staged else None

    @lazy
    def prepared(self) -> Matrix:
        X = take(self.X, self.train)
        return X if self.preparation is None else self.preparation.fit_transform(X, self.y[self.train])

    @lazy
    def factorization(self) -> Factorization:
        return self._shared or Factorization.of(self._adapted(), self.prepared, self.y[self.train])

    def prepare(self, X: Matrix) -> Matrix:
        if self.preparation is None:
            return X
        _ = self.prepared
        return self.preparation.transform(X)

    def model(self, delta: float | str | None = None, **rule_settings: Any) -> Any:
        """The fitted last step, which takes prepared rows. δ defaults to the estimator's own."""
        if not self.has_delta:
            if len(self.classes) == 1:
                return DummyClassifier().fit(self.prepared, self.y[self.train])
            changes = rule_settings if delta is None else {"delta": delta, **rule_settings}
            return (
                clone(final_step(self.estimator)).set_params(**changes).fit(self.prepared, self.y[self.train])
            )
        delta = final_step(self.estimator).delta if delta is None else delta
        if delta != "auto" or self.groups is None:
            return self.factorization.at(delta, **rule_settings)
        model = self.factorization.at(self.grouped_delta, **rule_settings)
        if model._calibrates(model.delta_, len(self.train)):
            # A row that is left out still has replicates in the fit, so new groups need a higher temperature.
            factor = softening(self._inner(), self.classes, delta=model.delta_, **rule_settings)
            model.rule_ = model.rule_.softened(factor)
        return model

    def predicting_model(self) -> Any:
        """As `model`, without the further fits that only the probabilities of groups need."""
        is_grouped = self.has_delta and self.groups is not None and final_step(self.estimator).delta == "auto"
        return self.model(self.grouped_delta if is_grouped else None)

    def notes(self, model: Any) -> list[str]:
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
    def grouped_delta(self) -> float:
        """Replicates fool the usual choice into too small a δ, so try larger ones on held-out groups."""
        least = self.factorization.at("auto").delta_
        if least == 0 or not self._inner_splits:
            return least
        most = 3 * max(least, delta_scale(final_step(self.estimator), self.prepared))
        deltas = np.geomspace(least, most, 7).tolist()
        hits = sum(
            np.sum(inner.predictions(deltas, test) == inner.y[test], axis=1) for inner, test in self._inner()
        )
        return deltas[int(np.argmax(hits))]

    @lazy
    def _inner_splits(self) -> list[Split]:
        y, groups = self.y[self.train], np.asarray(self.groups)[self.train]
        return (
            []
            if len(np.unique(groups)) < 2 or len(self.classes) == len(y)
            else make_folds(y, 3, groups, 0).splits
        )

    def _inner(self) -> Iterator[tuple[Training, np.ndarray]]:
        """Three folds of the training rows, with groups kept whole."""
        estimator = self._adapted()
        if self.preparation is not None:
            estimator = Pipeline([*self.estimator.steps[:-1], (self.estimator.steps[-1][0], estimator)])
        if self._inner_splits:
            yield from trainings(estimator, take(self.X, self.train), self.y[self.train], self._inner_splits)

    def _adapted(self) -> BaseFDA:
        """The last step, with its per-class arguments cut down if a class is missing from these rows."""
        final = clone(final_step(self.estimator))
        if final.priors is None and final.n_components is None:
            return final
        present = np.isin(np.unique(self.y), self.classes)
        if final.priors is not None and len(final.priors) == len(present):
            final.priors = np.asarray(final.priors)[present]
        if final.n_components is not None and final.n_components < len(present):
            final.n_components = min(final.n_components, len(self.classes) - 1)
        return final


def softening(folds: Iterable[tuple[Training, np.ndarray]], classes: np.ndarray, **settings: Any) -> float:
    """By how much the held-out rows of these folds clearly call for a higher temperature."""
    evidence, codes = [], []
    for fold, test in folds:
        if len(fold.classes) == len(classes):
            evidence.append(fold.model(**settings).predict_log_proba(fold.prepare(take(fold.X, test))))
            codes.append(np.searchsorted(classes, fold.y[test]))
    if not evidence or not np.isfinite(stacked := np.vstack(evidence)).all():
        return 1.0
    factor = max(temperature(stacked, truth := np.concatenate(codes)), 1.0)
    before, after = (
        -log_softmax(stacked / T, axis=1)[np.arange(len(truth)), truth].mean() for T in (1, factor)
    )
    return factor if before - after > _CLEAR_GAIN else 1.0


def trainings(
    estimator: Any, X: Matrix, y: np.ndarray, splits: list[Split], groups: np.ndarray | None = None
) -> Iterator[tuple[Training, np.ndarray]]:
    """Each fold's training, with its held-out rows."""
    shared = shared_factorizations(estimator, X, y, splits)
    for fold in tracked(range(len(splits))):
        train, test = splits[fold]
        yield Training(estimator, X, y, train, groups, shared(fold) if shared else None), test
