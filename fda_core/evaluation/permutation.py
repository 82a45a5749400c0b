"""The permutation test: how often shuffled labels validate as well as the real ones."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammaln
from sklearn import model_selection

from ..diagnostics import Diagnostic
from ..estimators.checks import check_number, generator
from ..numerics.rows import take
from ..runtime.progress import tracked
from .engine import CrossValidation
from .folds import are_mostly_single, make_folds
from .notes import once_each, summary
from .relabelling import label_free_components, predict_relabelled
from .scores import positions
from .training import Training, final_step

_MANY_SHUFFLES = 1000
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

    @property
    def p_value(self) -> float:
        hits = int(np.sum(self.permuted_accuracies >= self.accuracy))
        return (1 + hits) / (1 + len(self.permuted_accuracies))

    def __repr__(self) -> str:
        shuffled = f"{self.permuted_accuracies.mean():.1%} over {len(self.permuted_accuracies):,} shuffles"
        text = f"p = {self.p_value:.3g}, accuracy {self.accuracy:.1%} against {shuffled}"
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
    units, strata, is_swapped = _exchangeable(codes, folds.groups)
    first = np.unique(units, return_index=True)[1]
    within_folds = _within_folds(folds, cv, strata, is_swapped, first)
    strata = strata if within_folds is None else within_folds
    shuffles = _shuffles(codes[first], strata[first], n_permutations, generator(random_state))
    labellings = np.vstack([codes, shuffles[:, units]])

    notes = list(folds.notes)
    if groups is not None:
        notes.append(Diagnostic(_how_shuffled(is_swapped), "shuffled groups"))
    if (count := _distinct_shuffles(codes[first], strata[first])) < _MANY_SHUFFLES:
        text = (
            f"Only {count:,} distinct shuffle{' exists' if count == 1 else 's exist'}, so even a perfect "
            f"result could not give a p-value much below {1 / count:.2g}."
        )
        notes.append(Diagnostic(text, "few shuffles"))

    def refolded(i: int) -> CrossValidation:
        y = folds.classes[labellings[i]]
        return (
            replace(folds, y=y, splits=make_folds(y, cv, folds.groups, random_state).splits) if i else folds
        )

    if within_folds is not None:
        results = [relabelled_accuracies(estimator, folds, labellings)]
    else:
        results = [
            relabelled_accuracies(estimator, refolded(i), labellings[[i]])
            for i in tracked(range(len(labellings)))
        ]
    accuracies = np.concatenate([some for some, _ in results])
    return PermutationTest(float(accuracies[0]), accuracies[1:], notes + results[0][1])


def _exchangeable(codes: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: the unit whose label it shares, the stratum in which units swap labels, and whether
    its group has one class. All such groups form one stratum, and each other group forms its own.
    """
    rows = np.arange(len(codes))
    groups = rows if groups is None else groups
    is_pure = pd.Series(codes).groupby(groups).transform("nunique").to_numpy() == 1
    return pd.factorize(np.where(is_pure, -1 - groups, rows))[0], np.where(is_pure, -1, groups), is_pure


def _within_folds(
    folds: CrossValidation, cv: Any, strata: np.ndarray, is_swapped: np.ndarray, first: np.ndarray
) -> np.ndarray | None:
    """Strata under which the folds stay as they are, and stratified. None if each shuffle needs its own.

    Rows, or groups of one size, that swap labels within a fold leave its class sizes alone.
    """
    if not isinstance(cv, (Integral, *_STRATIFYING)):
        return strata
    if not isinstance(cv, Integral | model_selection.StratifiedKFold):
        return None
    fold_of = np.zeros(len(strata), int)
    for fold, (_, test) in enumerate(folds.splits):
        fold_of[test] = fold
    if folds.groups is None or are_mostly_single(folds.groups) or not is_swapped.any():
        return np.where(is_swapped, -1 - fold_of, strata)
    sizes = np.bincount(folds.groups)[folds.groups]
    strata = np.where(is_swapped, -1 - fold_of - len(folds.splits) * sizes, strata)
    codes = positions(folds.classes, folds.y)
    can_change = pd.Series(codes).groupby(strata).transform("nunique") > 1
    has_enough = (
        can_change.mean() >= 0.9 and _distinct_shuffles(codes[first], strata[first]) >= _MANY_SHUFFLES
    )
    return strata if has_enough and isinstance(cv, Integral) else None


def _how_shuffled(is_swapped: np.ndarray) -> str:
    if is_swapped.all():
        return "Each group has one class, so whole groups swapped labels."
    if is_swapped.any():
        return "Groups with one class swapped labels whole. The others were shuffled within themselves."
    return "Each group holds several classes, so labels were shuffled within each group."


def _shuffles(codes: np.ndarray, strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    shuffles = np.tile(codes, (count, 1))
    for rows in pd.Series(strata).groupby(strata, sort=False).indices.values():
        shuffles[:, rows] = rng.permuted(shuffles[:, rows], axis=1)
    return shuffles


def _distinct_shuffles(codes: np.ndarray, strata: np.ndarray) -> int:
    """Counted up to `_MANY_SHUFFLES`."""
    cells = pd.Series(codes).groupby(strata).value_counts()
    log_count = gammaln(cells.groupby(level=0).sum() + 1).sum() - gammaln(cells + 1).sum()
    return round(np.exp(min(log_count, np.log(_MANY_SHUFFLES))))


def relabelled_accuracies(
    estimator: Any, folds: CrossValidation, labellings: np.ndarray
) -> tuple[np.ndarray, list[Diagnostic]]:
    """The held-out accuracy under each row of `labellings`, and the notes of the fits.

    The rows are positions in `folds.classes`, and the first is that of `folds.y`.
    """
    classes = folds.classes

    def work(first: Training, test: np.ndarray) -> tuple[np.ndarray, list[Diagnostic]]:
        hits, refit, notes = np.zeros(len(labellings)), np.ones(len(labellings), bool), []
        if len(labellings) > 1 and (components := label_free_components(first, test)):
            predicted, refit = predict_relabelled(
                final_step(estimator), components, labellings[:, first.train], len(classes)
            )
            hits += np.sum(predicted == labellings[:, test], axis=1)
        for i in tracked(np.flatnonzero(refit).tolist()):
            y = classes[labellings[i]]
            training = Training(estimator, folds.X, y, first.train, folds.groups) if i else first
            model = training.predicting_model()
            hits[i] = np.sum(model.predict(training.prepare(take(folds.X, test))) == y[test])
            notes += training.notes(model)
        return hits, notes

    hits, notes = zip(*folds.each_fold(estimator, work), strict=True)
    return np.sum(hits, axis=0) / sum(len(test) for _, test in folds.splits), once_each(chain(*notes))
