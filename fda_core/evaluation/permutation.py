"""The permutation test: how often shuffled labels validate as well as the real ones."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammaln
from sklearn import model_selection

from ..estimators.checks import check_number, generator
from ..numerics.rows import Matrix, take
from ..runtime.progress import tracked
from .folds import Split, are_mostly_single, checked_inputs, folds_for, make_folds, without_copies
from .notes import once_each, summary
from .relabelling import label_free_components, predict_relabelled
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
    notes: list[str]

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
    Copies of a row keep a common label.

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
    X, y, groups = checked_inputs(X, y, groups)
    folds, rng = folds_for(X, y, cv, groups, random_state), generator(random_state)
    classes, codes = np.unique(y, return_inverse=True)
    codes = codes.astype(np.min_scalar_type(len(classes)))
    units, strata, is_swapped = _exchangeable(codes, folds.groups, folds.copies)

    # Shuffling within stratified folds keeps them stratified, so they can stay as they are.
    is_numbered, needs_new_folds = isinstance(cv, Integral), isinstance(cv, (Integral, *_STRATIFYING))
    if (is_numbered or isinstance(cv, model_selection.StratifiedKFold)) and are_mostly_single(folds.groups):
        needs_new_folds = False
        for fold, (_, test) in enumerate(folds.splits):
            strata[test[is_swapped[test]]] = -1 - fold
    elif is_numbered and not is_swapped.any():
        needs_new_folds = False

    first = np.unique(units, return_index=True)[1]
    labellings = np.vstack([codes, _shuffles(codes[first], strata[first], n_permutations, rng)[:, units]])
    notes = folds.notes + ([] if groups is None else [_how_shuffled(is_swapped)])
    if (count := _distinct_shuffles(codes[first], strata[first])) < _MANY_SHUFFLES:
        notes.append(
            f"Only {count:,} distinct shuffle{' exists' if count == 1 else 's exist'}, so even a perfect "
            f"result could not give a p-value much below {1 / count:.2g}."
        )

    def accuracies_of(some: np.ndarray, splits: list[Split]) -> np.ndarray:
        return relabelled_accuracies(estimator, X, classes, some, splits, folds.fitting_groups, fit_notes)

    def new_folds(labels: np.ndarray) -> list[Split]:
        splits = make_folds(labels, cv, folds.groups if is_numbered else groups, random_state).splits
        return splits if is_numbered or folds.copies is None else without_copies(splits, folds.copies)

    fit_notes: list[str] = []
    if needs_new_folds:
        accuracies = np.zeros(len(labellings))
        for i in tracked(range(len(labellings))):
            accuracies[i] = accuracies_of(labellings[[i]], new_folds(labellings[i]) if i else folds.splits)[0]
    else:
        accuracies = accuracies_of(labellings, folds.splits)
    return PermutationTest(float(accuracies[0]), accuracies[1:], notes + once_each(fit_notes))


def _exchangeable(
    codes: np.ndarray, groups: np.ndarray | None, copies: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: the unit whose label it shares, the stratum in which units swap labels, and whether
    its group has one class. All such groups form one stratum, and each other group forms its own.
    """
    rows = np.arange(len(codes))
    groups = rows if groups is None else groups
    is_pure = pd.Series(codes).groupby(groups).transform("nunique").to_numpy() == 1
    parts = pd.DataFrame({"group": groups, "class": codes, "copy": rows if copies is None else copies})
    parts.loc[is_pure, "copy"] = -1
    return parts.groupby(list(parts), sort=False).ngroup().to_numpy(), np.where(is_pure, -1, groups), is_pure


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
    estimator: Any,
    X: Matrix,
    classes: np.ndarray,
    labellings: np.ndarray,
    splits: list[Split],
    groups: np.ndarray | None = None,
    notes: list[str] | None = None,
) -> np.ndarray:
    """The held-out accuracy under each row of `labellings`, which index `classes`. Fits add to `notes`."""
    hits = np.zeros(len(labellings))
    for train, test in tracked(splits):
        refit = np.ones(len(labellings), bool)
        first = Training(estimator, X, classes[labellings[0]], train, groups)
        if len(labellings) > 1 and (components := label_free_components(first, test)):
            predicted, refit = predict_relabelled(
                final_step(estimator), components, labellings[:, train], len(classes)
            )
            hits += np.sum(predicted == labellings[:, test], axis=1) * ~refit
        for i in tracked(np.flatnonzero(refit).tolist()):
            y = classes[labellings[i]]
            training = Training(estimator, X, y, train, groups)
            model = training.predicting_model()
            hits[i] += np.sum(model.predict(training.prepare(take(X, test))) == y[test])
            if notes is not None:
                notes += training.notes(model)
    return hits / sum(len(test) for _, test in splits)
