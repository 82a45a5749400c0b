"""Splits into training and held-out rows, adjusted to the data with a note instead of a failure."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators.checks import check_number, generator
from ..numerics.copies import FEW, RARE, find_copies, surplus
from ..numerics.labels import encoded
from ..numerics.rows import Matrix, refuse_dask

Split = tuple[np.ndarray, np.ndarray]
_WEIGHED_GROUPS = 200
"""So many of the largest groups are placed one by one, where they balance the folds best."""


class Folds(NamedTuple):
    splits: list[Split]
    notes: list[Diagnostic]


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
    if len(pd.unique(labels)) < 2:
        raise Refusal("y has only one class. Discriminant analysis needs at least two.")
    if not isinstance(X, pd.DataFrame):
        X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X)
        X = X.astype(float) if X.dtype.kind in "biu" else X
    return X, labels, None if groups is None else numbered(groups)


def numbered(groups: ArrayLike) -> np.ndarray:
    """The same groups, as 0, 1, 2 and so on."""
    return pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]


def with_duplicates(X: Any, groups: ArrayLike | None) -> tuple[np.ndarray | None, list[Diagnostic]]:
    """The groups, merged where they share copies of a row, and a note if there are copies.

    This is the one place where copies are looked for. From here on they are groups like any other.
    """
    given = None if groups is None else np.asarray(groups)
    if (copies := find_copies(X)) is None:
        return given, []
    n, count = len(copies), len(copies) - copies.max() - 1
    found = "1 row is a duplicate of another." if count == 1 else f"{count:,} rows are duplicates of others."
    notes = [Diagnostic(f"{found} Identical rows count as one group.", "duplicates")]
    if given is None:
        return copies, notes
    codes = numbered(given)
    links = sparse.coo_matrix((np.ones(n), (codes, n + copies)), shape=(2 * n, 2 * n))
    merged = numbered(connected_components(links, directed=False)[1][codes])
    if np.bincount(merged).max() > max(n / 2, np.bincount(codes).max()):
        text = (
            f"{found} They link most of the groups, so they could not be kept on one side of each split, "
            "and the accuracy may be optimistic."
        )
        return given, [Diagnostic(text, "duplicates", "warning")]
    return given if merged.max() == codes.max() else merged, notes


def make_folds(
    y: np.ndarray, cv: Any, groups: np.ndarray | None, random_state: Any, repeats: int = 1
) -> Folds:
    """Folds in which no row trains a model that is tested on its group.

    Parameters
    ----------
    y : array of shape (n,)
    cv : int or scikit-learn splitter
        A number gives shuffled, stratified folds.
    groups : array of shape (n,) or None
    random_state : int, RandomState or None
    repeats : int
        How often numbered folds are shuffled.
    """
    check_number("repeats", repeats, whole=True)
    (classes, codes), groups = encoded(y), None if groups is None else numbered(groups)
    notes = _lonely_classes(classes, codes, groups)
    if not isinstance(cv, Integral):
        splits, remarks = _own_splits(y, cv, groups)
    else:
        count, remarks = _fold_count(classes, np.bincount(codes), int(cv), groups)
        state = check_random_state(random_state)
        shuffles = [_fold_of_rows(codes, groups, count, state) for _ in range(repeats)]
        splits = [_sides(folds == fold) for folds in shuffles for fold in range(count)]
    return Folds([(train, test) for train, test in splits if len(train) and len(test)], notes + remarks)


def are_mostly_single(groups: np.ndarray | None) -> bool:
    """Whether to split by row, and then reunite the few groups. That is as well stratified."""
    return surplus(groups) <= FEW


def _fold_of_rows(
    codes: np.ndarray, groups: np.ndarray | None, count: int, state: np.random.RandomState
) -> np.ndarray:
    if groups is not None and not are_mostly_single(groups):
        return _fold_of_groups(codes, groups, count, state)[groups]
    # The folds of StratifiedKFold, whose warning about small classes cannot be silenced for one thread.
    appearing, folds = numbered(codes), np.empty(len(codes), int)
    dealt = np.split(np.arange(len(codes)) % count, np.bincount(appearing).cumsum()[:-1])
    folds[np.argsort(appearing, kind="stable")] = np.concatenate(
        [state.permutation(np.sort(own)) for own in dealt]
    )
    return folds if groups is None else folds[_first_rows(groups)][groups]


def _fold_of_groups(
    codes: np.ndarray, groups: np.ndarray, count: int, state: np.random.RandomState
) -> np.ndarray:
    """Deal the small groups out class by class, then put each large one where its classes are scarcest."""
    shares = sparse.csr_matrix((1 / np.bincount(codes)[codes], (groups, codes)))
    weights = np.asarray(shares.sum(axis=1)).ravel()
    order = np.argsort(-weights * state.uniform(1, 2, len(weights)))  # Roughly, so that shuffles differ.
    large, small = order[:_WEIGHED_GROUPS], order[_WEIGHED_GROUPS:]
    small = small[np.argsort(codes[_first_rows(groups)][small], kind="stable")]
    folds, held = np.empty(len(weights), int), np.zeros((count, shares.shape[1]))
    folds[small] = np.arange(len(small)) % count
    cells = shares[small].tocoo()
    np.add.at(held, (folds[small][cells.row], cells.col), cells.data)
    for group, own in zip(large, shares[large].toarray(), strict=True):
        folds[group] = np.lexsort([held.sum(axis=1), np.round(held @ own / own.sum(), 12)])[0]
        held[folds[group]] += own
    return folds


def _first_rows(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_index=True)[1]


def _sides(is_test: np.ndarray) -> Split:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _own_splits(y: np.ndarray, cv: Any, groups: np.ndarray | None) -> Folds:
    """A splitter's folds, less the training rows that share a group with a held-out one."""
    splitter = check_cv(cv)
    # scikit-learn's splitters that have no use for groups warn if they are given any.
    is_built_in = type(splitter).__module__.startswith("sklearn.")
    ignores_groups = is_built_in and "Group" not in type(splitter).__name__
    splits = [
        (np.asarray(a), np.asarray(b)) for a, b in splitter.split(y, y, None if ignores_groups else groups)
    ]
    # A few pairs cannot matter, and published results are matched only if they are left alone.
    if groups is None or surplus(groups) <= RARE:
        return Folds(splits, [])
    purged = [(train[~np.isin(groups[train], groups[test])], test) for train, test in splits]
    if not all(len(train) for train, _ in purged):
        text = "This splitter puts every group on both sides, so the accuracy is optimistic."
        return Folds(splits, [Diagnostic(f"{text} Give cv as a number.", "parted groups", "warning")])
    if all(len(after) == len(before) for (after, _), (before, _) in zip(purged, splits, strict=True)):
        return Folds(splits, [])
    text = "Rows of the same group as a held-out row were left out of training."
    return Folds(purged, [Diagnostic(text, "parted groups")])


def holdout(
    y: ArrayLike, test_size: float = 0.3, groups: ArrayLike | None = None, random_state: Any = 0
) -> Split:
    """Split rows at random: stratified, with groups kept whole and every class left in training.

    Parameters
    ----------
    y : array of shape (n,)
        The class of each row.
    test_size : float
        The share of each class that is held out, as near as its rows or groups allow.
    groups : array of shape (n,), optional
        The subject or batch of each row. Unlike a `Study`, this does not look for duplicate rows.
    random_state : int, generator or None

    Returns
    -------
    train, test : ndarray
        Row numbers, in rising order.
    """
    if not 0 < test_size < 1:
        raise Refusal(f"test_size must lie between 0 and 1, not {test_size!r}.")
    codes, rng = encoded(np.asarray(y))[1], generator(random_state)
    units = np.arange(len(codes)) if groups is None else numbered(groups)
    is_test = _held_out_rows(codes, units, test_size, rng) if are_mostly_single(units) else None
    if is_test is None:
        is_test = _held_out_groups(codes, units, test_size * np.bincount(codes), rng)
    if not is_test.any():
        unit = "row" if groups is None else "group"
        raise Refusal(f"Nothing can be held out: each {unit} is the only one of some class.")
    return _sides(is_test)


def _held_out_rows(
    codes: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray | None:
    """Each group follows its first row. None if that leaves either side without one of its classes."""
    sizes, order = np.bincount(codes), rng.permutation(len(codes))
    wanted = np.clip(np.round(share * sizes), 1, None).clip(max=sizes - 1)
    is_drawn = np.empty(len(codes), bool)
    is_drawn[order] = pd.Series(order).groupby(codes[order]).cumcount().to_numpy() < wanted[codes[order]]
    is_test = is_drawn[_first_rows(groups)][groups]
    held = np.bincount(codes[is_test], minlength=len(sizes))
    return is_test if np.all((held < sizes) & ((held > 0) | (wanted == 0))) else None


def _held_out_groups(
    codes: np.ndarray, groups: np.ndarray, wanted: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Take groups in random order, each if it brings the held-out class sizes nearer to those wanted."""
    table = sparse.csr_matrix((np.ones(len(codes)), (groups, codes)))
    # Plain lists: a group has a class or two, on which NumPy's calls would cost ten times the sums.
    ends, cells = table.indptr.tolist(), list(zip(table.indices.tolist(), table.data.tolist(), strict=True))
    sizes, aims, held = np.bincount(codes).tolist(), wanted.tolist(), [0.0] * len(wanted)
    chosen = np.zeros(table.shape[0], bool)
    for group in rng.permutation(len(chosen)).tolist():
        after = {k: held[k] + rows for k, rows in cells[ends[group] : ends[group + 1]]}
        is_nearer = sum(abs(after[k] - aims[k]) - abs(held[k] - aims[k]) for k in after) <= 0
        if (is_nearer or not any(held[k] for k in after)) and all(after[k] < sizes[k] for k in after):
            chosen[group] = True
            for k in after:
                held[k] = after[k]
    return chosen[groups]


def split_notes(y: np.ndarray, test: np.ndarray) -> list[Diagnostic]:
    classes, codes = encoded(y)
    if not len(untested := np.delete(classes, codes[test])):
        return []
    text = f"No held-out rows for {named_classes(untested)}: too few rows or groups."
    return [Diagnostic(text, "untested classes", names=map(str, untested))]


def _fold_count(
    classes: np.ndarray, sizes: np.ndarray, asked: int, groups: np.ndarray | None
) -> tuple[int, list[Diagnostic]]:
    if asked < 2:
        raise Refusal(f"cv must be at least 2 folds, not {asked}.")
    if sizes.max() < 2:
        raise Refusal("Every class has only one row, so there is nothing to validate on.")
    count, reason, notes = int(sizes.max()), f"the largest class has only {sizes.max()} rows", []
    if groups is not None and (n_groups := int(groups.max()) + 1) < count:
        count, reason = n_groups, f"there are only {n_groups} groups"
    if count < 2:
        raise Refusal("All rows are in one group, so no group can be held out.")
    if count < asked:
        notes.append(Diagnostic(f"Used {count} folds instead of {asked}, because {reason}.", "fewer folds"))
    count = min(count, asked)
    if len(small := classes[(sizes > 1) & (sizes < count)]):
        text = f"There are fewer rows than folds in {named_classes(small)}, so some folds hold out none."
        notes.append(Diagnostic(text, "fewer rows than folds", names=map(str, small)))
    return count, notes


def _lonely_classes(classes: np.ndarray, codes: np.ndarray, groups: np.ndarray | None) -> list[Diagnostic]:
    cells = codes if groups is None else pd.unique(groups * len(classes) + codes) % len(classes)
    if not len(lonely := classes[np.bincount(cells) == 1]):
        return []
    text = (
        f"There is a single {'row' if groups is None else 'group'} in {named_classes(lonely)}. When it is "
        "held out the class is unknown to the model, so it counts as misclassified."
    )
    return [Diagnostic(text, "lonely classes", names=map(str, lonely))]


def named_classes(classes: Iterable[object]) -> str:
    names = [f"“{name}”" for name in classes]
    shown = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return f"class {shown}" if len(names) == 1 else f"classes {shown}"
