"""Why a prediction may not deserve trust. A model names a class for any row at all, often with certainty."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from ..data import Preprocessor
from ..data.columns import by_column, columns_of
from ..data.statistics import column_range, dense
from ..data.wording import counted, named
from ..diagnostics import Diagnostic
from ..numerics.copies import RARE, find_copies
from ..numerics.rows import Matrix
from ..numerics.rules import Rule
from .incomplete import Scored

ATYPICAL = 0.01
FAR = 1e-6
"""A typicality that no file of true members should reach, however long."""
MANY_GAPS = 0.3
"""As a share of the columns that the model needs."""
_RARE_COLUMNS = 0.01
"""Among thousands of features, a few are off scale in any sample."""


def in_words(reasons: Mapping[str, np.ndarray]) -> np.ndarray:
    """For each row, the reasons that are true of it, joined by commas."""
    patterns = sum(holds.astype(int) << place for place, holds in enumerate(reasons.values()))
    texts = [
        ", ".join(reason for place, reason in enumerate(reasons) if pattern >> place & 1)
        for pattern in range(2 ** len(reasons))
    ]
    return np.array(texts, object)[patterns]


def summary(n_samples: int, doubts: Counter[str]) -> str:
    """One line on the predictions. `doubts` counts the rows by their `doubt`, leaving out those with none."""
    if not doubts:
        return f"{counted(n_samples, 'sample')} classified, none in doubt."
    reasons: Counter[str] = Counter()
    for text, count in doubts.items():
        reasons.update(dict.fromkeys(text.split(", "), count))
    counts = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
    return f"{counted(n_samples, 'sample')} classified, {doubts.total():,} in doubt ({counts})."


def far_warning(names: Sequence[str] | np.ndarray) -> list[Diagnostic]:
    text = (
        f"Do not trust the prediction for {named('sample', names)}: far from every class. Look for other "
        "units, a typing error, or a code such as -999."
    )
    return [Diagnostic(text, "far", "warning", names)] if len(names) else []


def units_warning(names: Sequence[str]) -> list[Diagnostic]:
    text = (
        f"The new values of {named('feature', names)} are far larger or smaller than those of the labelled "
        "rows. Check their units before you trust the predictions."
    )
    return [Diagnostic(text, "units", "warning", names)] if names else []


def seen_warning(X: Matrix, labelled: Matrix) -> list[Diagnostic]:
    """For a second cohort that has rows of the first."""
    stack = sparse.vstack if sparse.issparse(X) or sparse.issparse(labelled) else np.vstack
    copies, n = find_copies(stack([X, labelled])), X.shape[0]
    if copies is None or (count := np.isin(copies[:n], copies[n:]).sum()) <= RARE * n:
        return []
    text = (
        f"The model was fitted on {count:,} of these {n:,} labelled samples, so the accuracy is optimistic."
    )
    return [Diagnostic(text, "seen", "warning")]


def is_close_call(rule: Rule, logits: np.ndarray) -> np.ndarray:
    """Whether halving the odds of the predicted class would change the prediction."""
    predicted, lowered = rule.decide(logits), logits.copy()
    lowered[np.arange(len(logits)), predicted] -= np.log(2)
    return rule.decide(lowered) != predicted


def has_wild_value(given: Matrix, rows: Scored, preprocessor: Preprocessor) -> np.ndarray:
    """Such a value is a gap to the model, though the row came with it."""
    is_wild, features = np.zeros(given.shape[0], bool), preprocessor.kept_[~preprocessor.is_word_]
    is_wild[rows.incomplete] = np.any(
        rows.gaps & ~np.isnan(dense(given[rows.incomplete][:, features])), axis=1
    )
    return is_wild


def has_no_word(rows: Scored, preprocessor: Preprocessor) -> np.ndarray:
    """Where words are all that the model has. With a panel of a few, to lack them tells something too."""
    if preprocessor.top_k or not preprocessor.is_word_.all():
        return np.zeros(len(rows.scores), bool)
    return np.asarray(rows.X.sum(axis=1)).ravel() == 0


def gap_shares(X: Matrix, column_of_feature: np.ndarray) -> np.ndarray:
    """Of the file's columns, so that the indicators of a category count once."""
    firsts = np.unique(column_of_feature, return_index=True)[1]
    gaps = by_column(columns_of(X, firsts), lambda x, _: np.isnan(x), np.zeros(len(firsts)))
    return np.asarray(gaps.sum(axis=1)).ravel() / len(firsts)


def magnitudes(X: Matrix, preprocessor: Preprocessor) -> np.ndarray | None:
    """2 × needed features: the powers of two that enclose their absolute values, so that no row's is kept.

    The lower one is 0 if the column reaches zero. None if rows are normalized, when units do not matter.
    """
    if preprocessor.whole_row_step():
        return None
    low, high = np.nan_to_num(np.array(column_range(X), float))
    least, greatest = np.maximum(np.maximum(low, -high), 0), np.maximum(high, -low)
    with np.errstate(divide="ignore"):
        usual = np.exp2([np.floor(np.log2(least)), np.ceil(np.log2(greatest))])
    for start, stop in (*preprocessor.categories, *preprocessor.words):  # They have no units.
        usual[:, start:stop] = 0
    return usual[:, preprocessor.needed_columns()]


def in_other_units(X: Matrix, usual: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The columns whose values lie well outside the `usual` magnitudes as a whole, and which rows show it.

    A column is judged by the geometric mean of its values other than zero. One value must be 100 times off,
    as it may be so by chance, while seven need only be twice.
    """
    if usual is None:
        return np.zeros(0, int), np.zeros(X.shape[0], bool)
    (low, high), unused = usual, np.zeros(X.shape[1])
    sizes = by_column(X, lambda x, _: np.abs(np.nan_to_num(x)), unused)
    logs = by_column(sizes, lambda x, _: np.log(np.where(x > 0, x, 1)), unused)
    counts, sums = (np.asarray(cells.sum(axis=0)).ravel() for cells in (sizes > 0, logs))
    typical, factor = np.exp(sums / np.maximum(counts, 1)), np.maximum(100 ** (1 / np.maximum(counts, 1)), 2)
    is_judged = (high > 0) & (counts > 0)
    is_off = is_judged & ((typical > factor * high) | (factor * typical < low))
    columns = np.flatnonzero(is_off & (is_off.sum() >= _RARE_COLUMNS * is_judged.sum()))
    rows, places, values = sparse.find(sizes[:, columns])
    is_outside = (values > high[columns][places]) | (values < low[columns][places])
    return columns, np.bincount(rows[is_outside], minlength=X.shape[0]) > 0
