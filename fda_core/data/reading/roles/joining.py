"""Lining up a second file, of labels, with the samples."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...limits import DataError
from ...wording import counted, listed
from ..names import label_rank, loosely, names_an_id
from ..table import Table
from .columns import are_distinct, could_be_codes, find_ids, is_row_number


@dataclass(frozen=True, eq=False)
class Join:
    second: Table
    rows: np.ndarray
    """Each sample's row in the second file, or −1."""
    matched_at: int | None = None
    """The data's column of ids, or None if the files match by order."""
    key_at: int | None = None
    """The second file's."""
    keys: np.ndarray | None = None
    """That column, as it was compared."""

    def take(self, values: np.ndarray, what: str) -> np.ndarray:
        """A column of the second file, for each sample. An id may be listed twice, if its rows agree."""
        value_of: dict[str, str] = {}
        for key, value in () if self.keys is None else zip(self.keys, values, strict=True):
            if key and (first := value_of.setdefault(key, value)) != value:
                raise DataError(f"The id '{key}' has two {what}, '{first}' and '{value}'. Keep one.")
        return np.where(self.rows < 0, "", values[self.rows])


def join(
    table: Table, id_at: int | bool | None, second: Table, label_at: int | None, notes: list[str]
) -> Join:
    """By ids wherever both files have them. `id_at` is the user's choice: a column, False, or None."""
    sure, possible = ([], []) if id_at is False else _pairs(table, id_at, second, label_at)
    found = _best(table, second, sure + possible)
    if found is None and sure:
        i, k = sure[0]
        wanted, given = _comparable(table, i, second, k)
        raise DataError(
            f"{'Hardly any' if set(wanted) & set(given) else 'No'} sample id in {table.name}, such as "
            f"{_strangers(table, i, wanted, given)}, occurs in the file of labels, {second.name}, which has "
            f"{_strangers(second, k, given, wanted)}. Make the ids agree, check the orientation, or choose "
            "no id column to match by order."
        )
    if found is not None:
        return _by_id(table, second, *found, notes)
    if len(second) != len(table):
        raise DataError(
            f"{second.name} has {counted(len(second), 'label')} for {counted(len(table), 'sample')}. "
            "Give one label for each sample, check the headers, or add sample ids to both files."
        )
    notes.append("The labels were matched by order, not by id. Check that the two files have the same order.")
    return Join(second, np.arange(len(table)))


@contextmanager
def blaming_labels(label_file: str) -> Iterator[None]:
    """So that a fault in the second file is not blamed on the first."""
    try:
        yield
    except DataError as error:
        if label_file in str(error) and label_file != "data":
            raise
        where = "In the file of labels" + ("" if label_file == "data" else f", {label_file}")
        raise type(error)(f"{where}: {error}", error.candidates) from error


def _pairs(
    table: Table, id_at: int | None, second: Table, label_at: int | None
) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Columns of the two files that surely hold ids, and those that do if their values agree."""
    ids, named_keys = find_ids(table) if id_at is None else [id_at], find_ids(second)
    keys = named_keys + [k for k in second.searched if k not in named_keys and _is_key(second, k)]
    keys = [
        k for k in keys if k != label_at and label_rank(second.columns[k]) < 2 and len(second.columns) > 1
    ]
    shared = [
        (i, k)
        for k in keys
        if k not in second.unnamed and (i := table.find(second.columns[k])) is not None and id_at in (None, i)
    ]
    real = [i for i in ids if i == id_at or not is_row_number(table, i)]
    sure = [(i, k) for i in real for k in keys if k in named_keys and not is_row_number(second, k)]
    sure = sorted(sure, key=lambda pair: pair not in shared) + [
        p for p in shared if p[1] == keys[0] or not sure
    ]
    edges = [] if id_at is not None else [i for i in (0, len(table.columns) - 1) if _is_key(table, i)]
    # Row numbers match whatever the order, so they never stand in for real ids that fail to.
    possible = [
        (i, k)
        for i in ids + edges
        for k in keys
        if not (is_row_number(second, k) and (sure or is_row_number(table, i)))
    ]
    return sure, possible


def _is_key(table: Table, j: int) -> bool:
    if table.declared.is_complete and j not in table.declared.annotations:
        return False
    if not could_be_codes(table, j) and j > 0:
        return False
    return (
        are_distinct(table, j) or names_an_id(table.columns[j]) or len(set(table.text(j))) > 0.8 * len(table)
    )


def _best(table: Table, second: Table, pairs: list[tuple[int, int]]) -> tuple[int, int] | None:
    """The first pair in which most of the shorter list of ids is in the longer."""
    for i, k in dict.fromkeys(pairs):
        wanted, given = (set(keys) - {""} for keys in _comparable(table, i, second, k))
        if len(wanted & given) > max(1, min(len(wanted), len(given)) / 2):
            return i, k
    return None


def _comparable(table: Table, i: int, second: Table, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The ids as written, unless more match once it is undone what other programs do to them."""
    exact = table.text(i), second.text(k)
    loose = np.array(list(map(_plain, exact[0])), object), np.array(list(map(_plain, exact[1])), object)
    return max(exact, loose, key=lambda sides: len(set(sides[0]) & set(sides[1])))


def _plain(text: str) -> str:
    """A spreadsheet turns 007 into 7, pandas 7 into 7.0, and R 7-a into X7.a."""
    return re.sub(r"^x?0*(?=\d)|(?<=\d)\.0+$", "", re.sub(r"[\W_]+", ".", loosely(text.replace(" ", "."))))


def _strangers(table: Table, j: int, keys: np.ndarray, others: np.ndarray) -> str:
    texts = table.text(j)
    return listed(pd.unique(texts[~pd.Series(keys).isin(others).to_numpy()]), 3) or listed(texts, 3)


def _by_id(table: Table, second: Table, i: int, k: int, notes: list[str]) -> Join:
    wanted, given = _comparable(table, i, second, k)
    row_of = {key: row for row, key in enumerate(given) if key}
    rows = np.array([row_of.get(key, -1) for key in wanted])
    notes.append(f"The labels were matched by '{table.columns[i]}'.")
    if (rows < 0).any():
        notes.append(f"{second.name} has no row for {_strangers(table, i, wanted, given)}.")
    if unused := len(row_of.keys() - set(wanted)):
        examples = _strangers(second, k, given, wanted)
        notes.append(f"Ignored {counted(unused, 'label')} whose id is not in the data: {examples}.")
    return Join(second, rows, i, k, given)
