"""The permutation test: how often shuffled labels validate as well as the real ones."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import model_selection

from ..estimators.checks import check_number, generator
from ..numerics.progress import tracked
from ..numerics.rows import Matrix, take
from .folds import Split, checked_inputs, make_folds
from .relabelling import label_free_components, predict_relabelled
from .training import Training, final_step

_STRATIFYING = (
    model_selection.StratifiedKFold,
    model_selection.StratifiedGroupKFold,
    model_selection.StratifiedShuffleSplit,
    model_selection.RepeatedStratifiedKFold,
)


@dataclass(frozen=True)
class PermutationTest:
    accuracy: float
    permuted_accuracies: np.ndarray
    notes: list[str]

    @property
    def p_value(self) -> float:
        hits = int(np.sum(self.permuted_accuracies >= self.accuracy))
        return (1 + hits) / (1 + len(self.permuted_accuracies))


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

    If each group has one class, whole groups swap labels. Otherwise labels are shuffled within each group.
    """
    check_number("n_permutations", n_permutations, whole=True)
    X, y, groups = checked_inputs(X, y, groups)
    folds, rng = make_folds(y, cv, groups, random_state), generator(random_state)
    classes, codes = np.unique(y, return_inverse=True)
    codes = codes.astype(np.min_scalar_type(len(classes)))
    notes, needs_new_folds = list(folds.notes), isinstance(cv, (Integral, *_STRATIFYING))

    if groups is not None and pd.Series(codes).groupby(groups).nunique().max() == 1:
        group_codes = codes[np.unique(groups, return_index=True)[1]]
        shuffles = _shuffles(group_codes, np.zeros_like(group_codes), n_permutations, rng)[:, groups]
        notes.append("Each group has one class, so whole groups swapped labels.")
    elif groups is not None:
        shuffles = _shuffles(codes, groups, n_permutations, rng)
        needs_new_folds = needs_new_folds and not isinstance(cv, Integral)
        notes.append("Some groups hold several classes, so labels were shuffled within each group.")
    else:
        # Shuffling within stratified folds keeps them stratified, so they can stay as they are.
        strata = np.zeros(len(y), int)
        if isinstance(cv, Integral | model_selection.StratifiedKFold):
            needs_new_folds = False
            for fold, (_, test) in enumerate(folds.splits):
                strata[test] = fold
        shuffles = _shuffles(codes, strata, n_permutations, rng)

    labellings = np.vstack([codes, shuffles])
    if needs_new_folds:
        accuracies = np.zeros(len(labellings))
        for i in tracked(range(len(labellings))):
            splits = make_folds(labellings[i], cv, groups, random_state).splits if i else folds.splits
            accuracies[i] = relabelled_accuracies(estimator, X, classes, labellings[[i]], splits, groups)[0]
    else:
        accuracies = relabelled_accuracies(estimator, X, classes, labellings, folds.splits, groups)
    return PermutationTest(float(accuracies[0]), accuracies[1:], notes)


def _shuffles(codes: np.ndarray, strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    shuffles = np.tile(codes, (count, 1))
    for rows in pd.Series(strata).groupby(strata).indices.values():
        shuffles[:, rows] = rng.permuted(shuffles[:, rows], axis=1)
    return shuffles


def relabelled_accuracies(
    estimator: Any,
    X: Matrix,
    classes: np.ndarray,
    labellings: np.ndarray,
    splits: list[Split],
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """The held-out accuracy under each row of `labellings`, which index `classes`."""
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
            hits[i] += np.sum(training.model().predict(training.prepare(take(X, test))) == y[test])
    return hits / sum(len(test) for _, test in splits)
