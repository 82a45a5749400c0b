"""Which columns are features, and whether they hold numbers, categories or free text."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from ... import limits
from ...limits import DataError
from ...wording import listed, named
from ..names import ends_like_an_id, label_rank, names_an_id
from ..table import Table
from .coding import levels_in
from .columns import (
    are_plain_words,
    could_be_codes,
    find_dates,
    marks_a_split,
    n_pairs,
    spoilt_number,
    words_per_cell,
)

_FEW_LEVELS, _LONGEST_LIST, _FEWEST_WORDS = 50, 12, 1.5
_FREE_TEXT = "free text, which can be added as a feature"


@dataclass(frozen=True)
class Choice:
    """The user's wishes, by position."""

    only: list[int] | None
    added: list[int]
    excluded: list[int]
    categories: list[int]

    @property
    def asked_for(self) -> list[int]:
        declared = self.categories if self.only is None else []
        return list(dict.fromkeys([*(self.only or ()), *self.added, *declared]))


@dataclass(frozen=True)
class Features:
    columns: list[int]
    categories: list[int]
    texts: list[int]
    notes: list[str]


def find_features(
    table: Table, choice: Choice, taken: Collection[int | None], ids: Collection[int], y: np.ndarray
) -> Features:
    """Those that were chosen, or else the measurements and categories. A note explains each omission.

    `y` holds each row's class as a code, or −1.
    """
    declared, chosen, excluded = table.declared, dict.fromkeys(choice.asked_for), set(choice.excluded)
    dates, near_edge = set(find_dates(table)), set(table.searched)
    kind_of_text = cache(partial(_kind_of_text, table))

    def objection(j: int) -> str | None:
        if j in taken or (j == declared.is_test and j not in chosen):
            return "in use as label, id or group" if j in chosen else ""
        if j in excluded:
            return "as asked"
        if table.kinds[j] == "empty":
            return "empty"
        if j in chosen or j in declared.genotypes:
            return None
        if j in dates:
            return "dates"
        if j in ids and not _only_looks_like_an_id(table, j, y):
            return "ids or row numbers"
        if j in declared.annotations and j not in declared.free_text:
            return "facts about the samples, which can be added as features"
        if j in table.unnamed and table.header and np.mean(table.text(j) == "") > 0.5:
            return "notes beside the table"
        if j in near_edge and marks_a_split(table, j):
            return "a split of the rows for testing"
        if j in near_edge and _counts_rows(table, j, y):
            return "a count of the rows that starts again in each class"
        if table.kinds[j] != "text":
            return None
        return "the classes under other names" if _restates_label(table, j, y) else kind_of_text(j)

    reasons = {j: objection(j) for j in (range(len(table.columns)) if choice.only is None else chosen)}
    if None not in reasons.values():
        reasons = {j: None if why == _FREE_TEXT else why for j, why in reasons.items()}
    left_out: dict[str, list[str]] = {}
    for j, why in reasons.items():
        if why:
            left_out.setdefault(why, []).append(table.columns[j])
    notes = [f"Left out {named('column', names)}: {why}." for why, names in left_out.items()]
    if not (columns := [j for j, why in reasons.items() if why is None]):
        remedy = "Check the separator and the decimal mark, or choose the features."
        raise DataError(" ".join([f"{table.name} has no columns to use as features.", *notes, remedy]))

    as_asked = set(choice.categories)
    worded = [j for j in columns if table.kinds[j] == "text" or j in as_asked]
    texts = [j for j in worded if j not in as_asked and kind_of_text(j) == _FREE_TEXT]
    categories = [j for j in worded if j not in texts]
    codes = [j for j in columns if j in declared.coded and j not in categories]
    for found, use in (
        (categories, "Used {} as categories."),
        (texts, "Used {} as free text, by counting its words."),
        (codes, "Used the codes of {} as numbers. If they have no order, declare them categories."),
    ):
        if found:
            notes.append(use.format(named("column", [table.columns[j] for j in found])))
    return Features(columns, categories, texts, notes)


def _only_looks_like_an_id(table: Table, j: int, y: np.ndarray) -> bool:
    """Titles do, since they never repeat. So does a `subject` that is art or law, in every class."""
    if table.kinds[j] != "text" or j in table.declared.ids:
        return False
    places, cells = table.factorized(j)
    if len(cells) <= min(_LONGEST_LIST, len(table) / 5) and are_plain_words(cells):
        return n_pairs(places, y) > 1.5 * len(cells)
    return not names_an_id(table.columns[j]) and _kind_of_text(table, j) == _FREE_TEXT


def _kind_of_text(table: Table, j: int) -> str | None:
    """None for a column of categories, or else what it holds instead."""
    if j in table.declared.free_text:
        return _FREE_TEXT
    if j in table.declared.genotypes:
        return None
    places, cells = table.factorized(j)
    most = min(limits.MAX_CLASSES, max(_FEW_LEVELS, limits.MAX_CELLS // (20 * len(table))))
    if len(cells) <= 2 * most:
        places, cells = levels_in(table, j)
    n_levels, n_filled = len(set(cells) - {""}), int(np.count_nonzero((cells != "")[places]))
    is_repeating = n_levels <= min(most, max(n_filled / 2, min(2, n_filled - 1)))
    if (not is_repeating or n_levels > _FEW_LEVELS) and words_per_cell(table, j) >= (
        5 if is_repeating else _FEWEST_WORDS
    ):
        return _FREE_TEXT
    if (not is_repeating or n_levels > _LONGEST_LIST) and (cell := spoilt_number(table, j)):
        return f"cells such as {listed([cell])} are not plain numbers"
    if n_levels > _LONGEST_LIST and all(re.fullmatch(r"(-?\d*[.,]\d+)?", cell) for cell in cells[:100]):
        return "numbers that were saved as text"
    if not is_repeating:
        return "too many different values to be categories"
    if n_levels < 2 and not (n_levels and 3 <= n_filled <= 0.9 * len(table)):  # Or else it is a tick box.
        return "the same in every row that has a value"
    is_padded = all(re.fullmatch(r"\d{4,}|", cell) for cell in cells) and any(
        cell[:1] == "0" for cell in cells
    )
    return "codes such as postcodes, which can be added as features" if is_padded else None


def _restates_label(table: Table, j: int, y: np.ndarray) -> bool:
    """Whether each class has a level of its own. With few that may be a finding, so the name counts."""
    n_classes, name = len(pd.unique(y[y >= 0])), table.columns[j]
    if n_classes < 5 and not label_rank(name) and not ends_like_an_id(name):
        return False
    levels = table.factorized(j)[0][y >= 0]
    return len(pd.unique(levels)) == n_classes == n_pairs(levels, y[y >= 0])


def _counts_rows(table: Table, j: int, y: np.ndarray) -> bool:
    """Whether a column runs 1, 2, 3 and starts again in each class, which would give away the larger ones."""
    if table.kinds[j] != "number" or not could_be_codes(table, j):
        return False
    values = table.values(j)
    if np.isnan(values).any() or values.min() < 0 or not 3 <= values.max() <= 2 * len(values):
        return False
    steps = np.diff(values) == 1
    if steps.mean() >= 0.75 and (values[1:][~steps] == values[0]).all() and values[0] <= 1:
        return bool((np.diff(y)[steps] == 0).all()) and not steps.all()
    # Shuffled or thinned, it still never repeats within a class, which measurements in such a range would.
    values, y = values[y >= 0], y[y >= 0]
    if any(n_pairs(values[:n], y[:n]) < len(y[:n]) for n in (1000, None)):
        return False
    low, high, size = pd.Series(values).groupby(y).agg(["min", "max", "size"]).to_numpy().T
    expected_repeats = np.sum(size * (size - 1) / (2 * (high - low + 1)))
    return bool(expected_repeats > 7 and (low <= 1 + 5 * high / size).all())
