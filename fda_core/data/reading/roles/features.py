"""From the columns of a Table to a matrix of features."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ....runtime.parallel import run_all, slices
from ....runtime.progress import share
from ... import limits
from ...dataset import Matrix
from ...limits import DataError
from ...wording import counted, listed, named
from ..layout.cells import NO_VALUE
from ..names import loosely
from ..table import Table
from .columns import find_dates, spoilt_number


class FeatureChoice(NamedTuple):
    """The user's wishes, by position."""

    only: list[int] | None
    added: list[int]
    excluded: list[int]


def feature_columns(
    table: Table, choice: FeatureChoice, taken: set[int | None], ids: set[int], notes: list[str]
) -> list[int]:
    """Those that were chosen, or else the measurements. A note gives the reason for each omission."""
    dates, excluded = set(find_dates(table)), set(choice.excluded)
    chosen = dict.fromkeys([*(choice.only or ()), *choice.added])

    def objection(j: int) -> str | None:
        if j in taken or (j == table.declared.is_test and j not in chosen):
            return "in use as label, id or group" if j in chosen else ""
        if j in excluded:
            return "as asked"
        if table.kinds[j] == "empty":
            return "empty"
        if j in chosen:
            return None
        if j in dates:
            return "dates"
        if j in ids:
            return "ids or row numbers"
        if j in table.declared.annotations:
            return "facts about the samples, which can be chosen as features"
        if j in table.unnamed and table.header and np.mean(table.text(j) == "") > 0.5:
            return "notes beside the table"
        if table.kinds[j] != "text":
            return None
        if len(left_out) < 20 and (cell := spoilt_number(table, j)):
            return f"cells such as {listed([cell])} are not plain numbers"
        return "text, which can be chosen as a one-hot feature"

    columns = []
    left_out: dict[str, list[str]] = {}
    for j in range(len(table.columns)) if choice.only is None else chosen:
        if (why := objection(j)) is None:
            columns.append(j)
        elif why:
            left_out.setdefault(why, []).append(table.columns[j])
    omissions = [f"Left out {named('column', names)}: {why}." for why, names in left_out.items()]
    if not columns:
        remedy = "Check the separator and the decimal mark, or choose the features."
        raise DataError(" ".join([f"{table.name} has no numeric features.", *omissions, remedy]))
    notes += omissions
    if coded := [
        table.columns[j] for j in columns if j in table.declared.coded and table.kinds[j] == "number"
    ]:
        notes.append(
            f"Used the codes of {named('column', coded)} as numbers. Leave out any that has no order."
        )
    return columns


def levels_of(table: Table, j: int) -> list[str]:
    """The categories of a column. Spellings that differ only in case or spacing are one."""
    spellings = pd.Series(_categories(table, j), dtype=object).value_counts().index
    levels = sorted({loosely(text): text for text in reversed(spellings) if text}.values())
    if len(levels) > limits.MAX_CLASSES:
        raise DataError(
            f"The column '{table.columns[j]}' has {len(levels):,} categories, over the limit of "
            f"{limits.MAX_CLASSES:,}. Leave it out of the features."
        )
    return levels


def feature_matrix(
    table: Table, columns: list[int], levels: dict[int, list[str]], notes: list[str]
) -> Matrix:
    """The columns in the order given, each one in `levels` widened to an indicator for each level."""
    numeric = [j for j in columns if j not in levels]
    with share(1, 1):  # The last step of reading.
        X = _taken(table.numbers, np.array(numeric, int))
    _check_sizes(table, X, numeric)
    _note_gaps(table, X, numeric, notes)
    if not levels:
        return X
    widths = [len(levels[j]) if j in levels else 1 for j in columns]
    limits.check_shape(len(table), sum(widths))
    wide = np.empty((len(table), sum(widths)))
    wide[:, np.repeat([j not in levels for j in columns], widths)] = dense(X)
    for j, end in zip(columns, np.cumsum(widths), strict=True):
        if j in levels:
            wide[:, end - len(levels[j]) : end] = _one_hot(table, j, levels[j], notes)
    return wide


def dense(X: Matrix) -> np.ndarray:
    if isinstance(X, np.ndarray):
        return X
    limits.check_shape(*X.shape)
    return X.toarray()


def _taken(numbers: Matrix, columns: np.ndarray) -> Matrix:
    """In blocks, since the table may lie by column and X must lie by row."""
    if sparse.issparse(numbers):
        return numbers[:, columns]
    X = np.empty((len(numbers), len(columns)))
    run_all(lambda rows: np.copyto(X[rows], numbers[rows][:, columns]), slices(len(X), 10 * len(columns)))
    return X


def _is_gap(text: str) -> bool:
    return not text or re.fullmatch(NO_VALUE, text.lower()) is not None


def _categories(table: Table, j: int) -> np.ndarray:
    codes, words = pd.factorize(table.text(j))
    return np.array(["" if _is_gap(w) and w.lower() not in ("none", "-") else w for w in words], object)[
        codes
    ]


def _one_hot(table: Table, j: int, levels: list[str], notes: list[str]) -> np.ndarray:
    codes, spellings = pd.factorize(_categories(table, j))
    position = {loosely(level): k for k, level in enumerate(levels)}
    found = np.array([position.get(loosely(text), -1) for text in spellings])
    if len(unseen := spellings[(found < 0) & (spellings != "")]):
        notes.append(f"Read {listed(unseen)} in '{table.columns[j]}' as none of its known categories.")
    indicators = (found[:, None] == np.arange(len(levels))).astype(float)
    indicators[spellings == ""] = np.nan
    return indicators[codes]


def _check_sizes(table: Table, X: Matrix, columns: list[int]) -> None:
    values = X if isinstance(X, np.ndarray) else X.data
    largest = max(np.fmax.reduce(values, None, initial=0), -np.fmin.reduce(values, None, initial=0))
    if largest > limits.MAX_MAGNITUDE:
        rows, places = (abs(X) > limits.MAX_MAGNITUDE).nonzero()
        what = counted(len(rows), "infinite value" if np.isinf(largest) else "value")
        what += "" if np.isinf(largest) else f" over the limit of {limits.MAX_MAGNITUDE:g} in size"
        raise DataError(
            f"The data has {what}, the first in '{table.columns[columns[places[0]]]}' at "
            f"{table.place(rows[0])}. Put an ordinary number there, empty the cell, or leave the column out."
        )


def _note_gaps(table: Table, X: Matrix, columns: list[int], notes: list[str]) -> None:
    is_gap = np.isnan(X if isinstance(X, np.ndarray) else X.data)
    if not is_gap.any():
        return
    notes.append(f"The numeric features have {counted(np.count_nonzero(is_gap), 'missing value')}.")
    if not isinstance(X, np.ndarray):
        return
    rows, places = is_gap.nonzero()
    cells = table.written(rows, np.array(columns)[places])
    if words := [text for text in pd.unique(cells) if not _is_gap(text)]:
        is_word = pd.Series(cells, dtype=object).isin(words).to_numpy()
        names = [table.columns[columns[k]] for k in pd.unique(places[is_word])]
        notes.append(
            f"Read {counted(is_word.sum(), 'cell')} of text as missing: {listed(words)}, "
            f"in {named('column', names)}, first at {table.place(rows[is_word.argmax()])}."
        )
