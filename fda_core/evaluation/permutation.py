"""The permutation test: how often shuffled labels validate as well as the real ones."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import model_selection
from sklearn.base import clone

from ..diagnostics import Diagnostic
from ..estimators import BaseFDA
from ..estimators.checks import check_number, generator
from ..numerics.rows import take
from ..runtime.progress import tracked
from .engine import CrossValidation
from .folds import make_folds
from .notes import once_each, summary
from .rebalancing import holds_out_single_classes
from .relabelling import relabelled_predictions
from .scores import DOMINANT, positions
from .shuffling import Shuffling
from .training import Training, final_step

_STRATIFYING = (
    model_selection.StratifiedKFold,
    model_selection.StratifiedGroupKFold,
    model_selection.StratifiedShuffleSplit,
    model_selection.RepeatedStratifiedKFold,
)


@dataclass(frozen=True, repr=False)
class PermutationTest:
    """The cross-validated accuracy of the real labels and of each shuffle, from `permutation_test`."""

    accuracy: float
    permuted_accuracies: np.ndarray
    notes: list[Diagnostic]
    measure: str = "accuracy"
    """What the accuracies are: "balanced accuracy" where one class dominates."""

    @property
    def p_value(self) -> float:
        hits = int(np.sum(self.permuted_accuracies >= self.accuracy - 1e-12))
        return (1 + hits) / (1 + len(self.permuted_accuracies))

    def __repr__(self) -> str:
        shuffled = f"{self.permuted_accuracies.mean():.1%} over {len(self.permuted_accuracies):,} shuffles"
        text = f"p = {self.p_value:.3g}, {self.measure} {self.accuracy:.1%} against {shuffled}"
        return summary("PermutationTest", text, self.notes)


def permutation_test(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    n_permutations: int = 999,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    random_state: Any = 0,
) -> PermutationTest:
    """Compare the cross-validated accuracy with that of shuffled labels, each fitted just as the real ones.

    Groups that have one class swap labels whole, and the other groups are shuffled within themselves.
    If one class has over three quarters of the rows, balanced accuracy under equal priors is compared.

    Parameters
    ----------
    estimator, X, y, cv, groups, random_state
        As in `evaluate`.
    n_permutations : int
        The p-value is at least 1 / (1 + n_permutations).

    Returns
    -------
    PermutationTest
    """
    check_number("n_permutations", n_permutations, whole=True)
    folds = CrossValidation.of(X, y, cv, groups, random_state)
    codes = positions(folds.classes, folds.y).astype(np.min_scalar_type(len(folds.classes)))
    shuffling, notes = Shuffling.of(codes, folds.groups), list(folds.notes)
    # Folds that were stratified by the labels are drawn again for each shuffle, unless it keeps them so.
    is_refolded = isinstance(cv, (Integral, *_STRATIFYING))
    if isinstance(cv, Integral | model_selection.StratifiedKFold) and (
        kept := shuffling.within(folds.splits)
    ):
        shuffling, is_refolded = kept, False
    labellings = np.vstack([codes, shuffling.draw(n_permutations, generator(random_state))])
    if holds_out_single_classes(folds.splits, codes):
        text = "These folds are not rebalanced, for the real labels or the shuffled ones."
        notes.append(Diagnostic(text, "not rebalanced"))
    if is_balanced := np.bincount(codes).max() > DOMINANT * len(codes):
        estimator = _with_equal_priors(estimator)
        text = "One class has most of the rows, so the test gives every class the same weight."
        notes.append(Diagnostic(text, "balanced"))

    def refolded(i: int) -> tuple[np.ndarray, list[Diagnostic]]:
        y = folds.classes[labellings[i]]
        splits = make_folds(y, cv, folds.groups, random_state).splits if i else folds.splits
        return relabelled_accuracies(
            estimator, replace(folds, y=y, splits=splits), labellings[[i]], is_balanced
        )

    if is_refolded:
        results = [refolded(i) for i in tracked(range(len(labellings)))]
    else:
        results = [relabelled_accuracies(estimator, folds, labellings, is_balanced)]
    real, *shuffled = np.concatenate([accuracies for accuracies, _ in results])
    measure = "balanced accuracy" if is_balanced else "accuracy"
    return PermutationTest(float(real), np.array(shuffled), notes + shuffling.notes + results[0][1], measure)


def _with_equal_priors(estimator: Any) -> Any:
    """Unless it was told how to weigh the classes, or is no estimator of ours."""
    final = final_step(estimator := clone(estimator))
    if isinstance(final, BaseFDA) and final.priors is None and final.threshold is None:
        final.priors = "equal"
    return estimator


def relabelled_accuracies(
    estimator: Any, folds: CrossValidation, labellings: np.ndarray, is_balanced: bool = False
) -> tuple[np.ndarray, list[Diagnostic]]:
    """The held-out accuracy under each row of `labellings`, and the notes of the fits.

    The rows are positions in `folds.classes`, and the first is that of `folds.y`.
    """
    classes = folds.classes

    def by_class(codes: np.ndarray, counted: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(*pair, len(classes)) for pair in zip(codes, counted, strict=True)])

    def work(first: Training, test: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Diagnostic]]:
        truth, notes = labellings[:, test], []
        predicted, refit = relabelled_predictions(first, test, labellings[:, first.train], len(classes))
        for i in tracked(np.flatnonzero(refit).tolist()):
            training = (
                Training(estimator, folds.X, classes[labellings[i]], first.train, folds.groups)
                if i
                else first
            )
            model = training.predicting_model()
            predicted[i] = positions(classes, model.predict(training.prepare(take(folds.X, test))))
            notes += training.notes(model)
        return by_class(truth, predicted == truth), by_class(truth, np.ones_like(truth)), notes

    *counts, notes = zip(*folds.each_fold(estimator, work), strict=True)
    hits, sizes = np.sum(counts, axis=1)
    recalls = hits / np.where(sizes, sizes, np.nan)
    accuracies = np.nanmean(recalls, axis=1) if is_balanced else hits.sum(axis=1) / sizes.sum(axis=1)
    return accuracies, once_each(chain(*notes))
