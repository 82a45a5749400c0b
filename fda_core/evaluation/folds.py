"""Splits into training and held-out rows, adjusted to the data with a note instead of a failure."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ..errors import Refusal
from ..estimators.checks import check_number, generator
from ..numerics.copies import FEW, RARE, find_copies, surplus
from ..numerics.rows import Matrix, refuse_dask
from .rebalancing import Split, evened_splits


@dataclass(frozen=True)
class Folds:
    splits: list[Split]
    notes: list[str]
    groups: np.ndarray | None = None
    """The given groups, merged where they share copies of a row."""
    fitting_groups: np.ndarray | None = None
    """The groups to give to `Training`."""
    copies: np.ndarray | None = None


def checked_inputs(
    X: Any, y: ArrayLike, groups: ArrayLike | None
) -> tuple[Matrix, np.ndarray, np.ndarray | None]:
    """X as something whose rows can be taken, y as a vector, and the groups as whole numbers."""
    refuse_dask(X, "Cross-validation")
    check_consistent_length(X, y, groups)
    labels = column_or_1d(y)
    if pd.isna(labels).any():
        raise Refusal("y has missing labels (NaN). Leave those rows out.")
    check_classification_targets(labels)
    if len(np.unique(labels)) < 2:
        raise Refusal("y has only one class. Discriminant analysis needs at least two.")
    if not isinstance(X, pd.DataFrame):
        X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X)
        X = X.astype(float) if X.dtype.kind in "biu" else X
    return X, labels, None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]


def with_duplicates(X: Any, groups: ArrayLike | None) -> tuple[np.ndarray | None, list[str]]:
    """Groups for splitting, in which identical rows stay together, and a note if there are such rows.

    Split with these, and fit with `fitting_groups`::

        merged, notes = with_duplicates(X, groups)
        train, test = holdout(y, 0.3, merged)
        Training(estimator, X, y, train, fitting_groups(groups, merged))
    """
    return _merged(None if groups is None else np.asarray(groups), find_copies(X))


def fitting_groups(given: np.ndarray | None, merged: np.ndarray | None) -> np.ndarray | None:
    """The groups for `Training`, given those of `with_duplicates`. The fit itself sees to mere copies."""
    return None if given is None else merged


def _merged(groups: np.ndarray | None, copies: np.ndarray | None) -> tuple[np.ndarray | None, list[str]]:
    if copies is None:
        return groups, []
    kept = [f"{_copied(copies)} Identical rows were kept on one side of each split."]
    if groups is None:
        return copies, kept
    codes, n = pd.factorize(groups, use_na_sentinel=False)[0], len(groups)
    links = sparse.coo_matrix((np.ones(n), (codes, n + copies)), shape=(2 * n, 2 * n))
    merged = pd.factorize(connected_components(links, directed=False)[1][codes])[0]
    if merged.max() == codes.max():
        return groups, kept
    if np.bincount(merged).max() > max(n / 2, np.bincount(codes).max()):
        return groups, [
            f"{_copied(copies)} They link most of the groups, so they could not be kept on one side of each "
            "split, and the accuracy may be optimistic."
        ]
    return merged, kept


def _copied(copies: np.ndarray) -> str:
    count = len(copies) - copies.max() - 1
    return "1 row is a duplicate of another." if count == 1 else f"{count:,} rows are duplicates of others."


def folds_for(
    X: Any,
    y: np.ndarray,
    cv: Any,
    groups: np.ndarray | None,
    random_state: Any,
    repeats: int = 1,
    rebalance: bool = False,
) -> Folds:
    """The folds of `make_folds`, in which no row trains a model that is tested on its copy."""
    copies = find_copies(X)
    merged, notes = _merged(groups, copies)
    folds = make_folds(y, cv, merged if isinstance(cv, Integral) else groups, random_state, repeats)
    if copies is not None and not isinstance(cv, Integral):
        if surplus(copies) > RARE:
            folds = replace(folds, splits=without_copies(folds.splits, copies))
            notes = [f"{_copied(copies)} Copies of held-out rows were left out of training."]
        else:  # A splitter of one's own is followed to the letter, so that published results are matched.
            notes = [f"{_copied(copies)} That is too few to matter."]
            merged, copies = groups, None
    if rebalance and (evened := evened_splits(folds.splits, y, merged)):
        notes.append(
            f"Each fold was rebalanced to the same class sizes, with {len(evened[0][0]):,} training rows."
        )
        folds = replace(folds, splits=evened)
    return Folds(folds.splits, folds.notes + notes, merged, fitting_groups(groups, merged), copies)


def without_copies(splits: list[Split], copies: np.ndarray) -> list[Split]:
    purged = [(train[~np.isin(copies[train], copies[test])], test) for train, test in splits]
    if not all(len(train) for train, _ in purged):
        raise Refusal("Every training row of a fold is a copy of a held-out row. Give cv as a number.")
    return purged


def make_folds(
    y: np.ndarray, cv: Any, groups: np.ndarray | None, random_state: Any, repeats: int = 1
) -> Folds:
    """`cv` is a number of shuffled, stratified folds that keep groups whole, or a scikit-learn splitter."""
    check_number("repeats", repeats, whole=True)
    notes = _lonely_classes(y, groups)
    if isinstance(cv, Integral):
        count = _fold_count(y, int(cv), groups, notes)
        state = check_random_state(random_state)
        by_row = are_mostly_single(groups)
        splitter = (StratifiedKFold if by_row else StratifiedGroupKFold)(
            count, shuffle=True, random_state=state
        )
        if count > np.unique(y, return_counts=True)[1].max():
            raise Refusal("Every class has only one row, so there is nothing to validate on.")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")  # The notes say it better.
            splits = [
                split for _ in range(repeats) for split in splitter.split(y, y, None if by_row else groups)
            ]
        if by_row and groups is not None:
            splits = [_following_first_rows(test, groups) for _, test in splits]
    else:
        splits = [(np.asarray(a), np.asarray(b)) for a, b in check_cv(cv).split(y, y, groups)]
        if groups is not None and any(np.isin(groups[test], groups[train]).any() for train, test in splits):
            notes.append("This splitter puts rows of one group on both sides, so the accuracy is optimistic.")
    return Folds([(train, test) for train, test in splits if len(train) and len(test)], notes)


def are_mostly_single(groups: np.ndarray | None) -> bool:
    """Whether to split by row, and then reunite the few groups. That is faster, and as well stratified."""
    return surplus(groups) <= FEW


def _following_first_rows(test: np.ndarray, groups: np.ndarray) -> Split:
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    is_test = np.isin(first[codes], test)
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def holdout(
    y: ArrayLike, test_size: float = 0.3, groups: ArrayLike | None = None, random_state: Any = 0
) -> Split:
    """Split rows at random: stratified, with groups kept whole and every class left in training.

    Parameters
    ----------
    y : array
        The class of each row.
    test_size : float
        The share of each class that is held out, as near as its rows or groups allow.
    groups : array, optional
        The subject or batch of each row. Unlike a `Study`, this does not look for duplicate rows.
    random_state : int, generator or None

    Returns
    -------
    train, test : ndarray
        Row numbers, in rising order.
    """
    if not 0 < test_size < 1:
        raise Refusal(f"test_size must lie between 0 and 1, not {test_size!r}.")
    codes = np.unique(y, return_inverse=True)[1]
    rng, sizes = generator(random_state), np.bincount(codes)
    units = None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    if are_mostly_single(units):
        wanted = np.clip(np.round(test_size * sizes), 1, None).clip(max=sizes - 1)
        order = rng.permutation(len(codes))
        is_test = np.empty(len(codes), bool)
        is_test[order] = pd.Series(order).groupby(codes[order]).cumcount().to_numpy() < wanted[codes[order]]
        if units is None:
            return _sides(is_test, "row")
        train, test = _following_first_rows(np.flatnonzero(is_test), units)
        if len(np.unique(codes[train])) == len(sizes) and np.isin(codes[is_test], codes[test]).all():
            return _sides(np.isin(np.arange(len(codes)), test), "group")
    return _sides(_held_out_groups(codes, np.asarray(units), test_size * sizes, rng), "group")


def _sides(is_test: np.ndarray, unit: str) -> Split:
    if not is_test.any():
        raise Refusal(f"Nothing can be held out: each {unit} is the only one of some class.")
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def split_notes(y: np.ndarray, test: np.ndarray) -> list[str]:
    untested = np.setdiff1d(np.unique(y), y[test])
    return [f"No held-out rows for {_named(untested)}: too few rows or groups."] if len(untested) else []


def _held_out_groups(
    codes: np.ndarray, groups: np.ndarray, wanted: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Take groups in random order, each if it brings the held-out class sizes nearer to those wanted."""
    table = sparse.csr_matrix((np.ones(len(codes)), (groups, codes)))
    sizes, held = np.bincount(codes), np.zeros(len(wanted))
    chosen = np.zeros(table.shape[0], bool)
    for group in rng.permutation(len(chosen)):
        cells = slice(*table.indptr[group : group + 2])
        classes, after = table.indices[cells], held[table.indices[cells]] + table.data[cells]
        is_nearer = np.abs(after - wanted[classes]).sum() <= np.abs(held - wanted)[classes].sum()
        if (is_nearer or not held[classes].any()) and np.all(after < sizes[classes]):
            chosen[group], held[classes] = True, after
    return chosen[groups]


def _fold_count(y: np.ndarray, asked: int, groups: np.ndarray | None, notes: list[str]) -> int:
    if asked < 2:
        raise Refusal(f"cv must be at least 2 folds, not {asked}.")
    classes, sizes = np.unique(y, return_counts=True)
    count, reason = max(int(sizes.max()), 2), f"the largest class has only {sizes.max()} rows"
    if groups is not None and (n_groups := len(np.unique(groups))) < count:
        count, reason = n_groups, f"there are only {n_groups} groups"
    if count < 2:
        raise Refusal("All rows are in one group, so no group can be held out.")
    if count < asked:
        notes.append(f"Used {count} folds instead of {asked}, because {reason}.")
    count = min(count, asked)
    if len(small := classes[(sizes > 1) & (sizes < count)]):
        notes.append(f"There are fewer rows than folds in {_named(small)}, so some folds hold out none.")
    return count


def _lonely_classes(y: np.ndarray, groups: np.ndarray | None) -> list[str]:
    units = pd.Series(np.arange(len(y)) if groups is None else groups).groupby(y).nunique()
    if len(lonely := units.index[units == 1]) == 0:
        return []
    return [
        f"There is a single {'row' if groups is None else 'group'} in {_named(lonely)}. When it is held out "
        "the class is unknown to the model, so it counts as misclassified."
    ]


def _named(classes: Iterable[object]) -> str:
    names = [f"“{name}”" for name in classes]
    shown = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return f"class {shown}" if len(names) == 1 else f"classes {shown}"
