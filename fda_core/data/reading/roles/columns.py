"""Which columns are the label and the ids: what the file declares, or else a guess."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from ... import limits
from ...limits import Question
from ...wording import listed
from ..names import (
    ends_like_an_id,
    label_rank,
    loosely,
    may_name_a_date,
    may_name_an_id,
    names_a_sample,
    names_a_side,
    names_a_split,
    names_a_subject,
    names_an_id,
    names_an_index,
)
from ..table import Table
from .words import mean_length

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
    rf"|(\d\d?[-./ ]*)?{_MONTH}[-/ ]+(\d\d?,? )?\d\d(\d\d)?|\d\d?[- ]?{_MONTH}(\d{{4}})?"
    r"|\d\d?:\d\d:\d\d)([ T].*)?",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"[-+]?(\d+[.,]\d+ ?|\d+ )[^\d\s._-]{1,5}$")
_MOST_FOLDS = 20
_SHORTEST_COUNT = 8  # Fewer consecutive numbers than this may well be measurements.
# From 1927 to 2064 as a spreadsheet's days, as yyyymmdd, and from 1990 as Unix seconds and milliseconds.
_DATE_RANGES = (10_000, 60_000), (19_000_101, 20_641_231), (6e8, 3e9), (6e11, 3e12)
_RECENT_DAYS = 40_000, 48_000  # 2009 to 2031.


def guess_label(table: Table, taken: Collection[int | None]) -> int:
    """The one obvious label, or a Question that names the candidates."""
    if table.declared.label is not None and table.declared.label not in taken:
        return table.declared.label
    columns = [j for j in table.searched if j not in taken and not marks_a_split(table, j)]
    ranks = {j: label_rank(table.columns[j]) for j in columns}
    certain = [j for j in columns if ranks[j] == 2]
    if len(certain) == 1:
        return certain[0]

    candidates = [j for j in columns if _could_be_classes(table, j, ranks[j] > 0)]
    promise = {j: _promise(table, j) for j in candidates}
    candidates.sort(key=lambda j: (promise[j], j in (0, len(table.columns) - 1)), reverse=True)
    best = [j for j in candidates if promise[j] == promise[candidates[0]]]
    if len(best) == 1 and (promise[best[0]] > 0 or (len(candidates) == 1 and _is_coded(table, best[0]))):
        return best[0]
    if candidates:
        names = [table.columns[j] for j in candidates]
        raise Question(f"Which column is the label? Choose among {listed(names)}.", names)

    # Choosing a column that cannot be a label leads to an error that says why not.
    constant = [j for j in columns if table.kinds[j] == "text" and len(set(table.text(j))) == 1]
    if len(flawed := [j for j in columns if ranks[j]] or constant) == 1:
        return flawed[0]
    if table.declared.is_complete:
        raise Question(f"{table.name} holds measurements but no classes. Give the labels in a second file.")
    advice = "Check the separator" if len(table.columns) == 1 else "Choose the label, check the orientation"
    raise Question(
        f"No column of {table.name} looks like a label, with a few classes that repeat: "
        f"it has {listed(table.columns)}. {advice}, or give the labels in a second file."
    )


def find_ids(table: Table) -> list[int]:
    """Columns that name or count the samples. Names come before row numbers."""
    declared = table.declared.ids
    ids = [*declared, *(j for j in table.searched if j not in declared and _is_id(table, j))]

    def rank(j: int) -> tuple[bool, ...]:
        is_named = names_an_id(table.columns[j])
        guessed = () if j in declared else (not is_named, table.kinds[j] != "text")
        return is_row_number(table, j), *guessed

    return sorted(ids, key=rank)


def listed_ids(table: Table) -> list[str]:
    """The ids written in a file of labels, which show `read_table` where the samples of the data lie."""
    first = [0] if len(table.columns) > 1 and are_distinct(table, 0) else []
    ids = sorted(find_ids(table) + first, key=lambda j: is_row_number(table, j))
    return table.text(ids[0]).tolist() if ids else []


def is_row_number(table: Table, j: int) -> bool:
    """Whether a column only counts the rows, so that it says nothing that their order does not."""
    if table.kinds[j] != "number" or names_an_id(table.columns[j]):
        return False
    values = table.values(j)
    return values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(len(values)))


def is_saved_index(table: Table, j: int) -> bool:
    """Whether pandas wrote a column, which starts again or skips where tables were stacked or filtered."""
    name = table.columns[j]
    is_nameless = j in table.unnamed and (j in table.declared.ids or (j == 0 and table.header))
    if table.kinds[j] != "number" or not (is_nameless or may_name_an_id(name)):
        return False
    return names_an_index(name) or (len(table) > 1 and np.mean(np.diff(table.values(j)) == 1) > 0.7)


def find_dates(table: Table) -> list[int]:
    return [*table.declared.dates, *(j for j in table.searched[:1000] if _is_date(table, j))]


def marks_a_split(table: Table, j: int) -> bool:
    """Whether a column says which rows to test on, as `is_test` and `fold` do."""
    if j == table.declared.is_test:
        return True
    if names_a_split(table.columns[j]):
        return could_be_codes(table, j) and len(set(table.text(j))) <= _MOST_FOLDS
    if table.kinds[j] != "text" or not names_a_side(table.text(j, slice(1))[0]):
        return False
    sides = set(table.text(j)) - {""}
    return len(sides) > 1 and all(map(names_a_side, sides)) and label_rank(table.columns[j]) < 2


def spoilt_number(table: Table, j: int) -> str | None:
    """In a column of text that seems meant for measurements, a cell that is no number, such as 5 mm."""
    text, values = table.text(j, slice(100)), table.values(j)[:100]
    is_meant = (
        np.mean([_WITH_UNIT.match(cell) is not None for cell in text] | (np.floor(values) < values)) > 0.3
    )
    return next(filter(None, text[np.isnan(values)]), None) if is_meant else None


def words_per_cell(table: Table, j: int) -> float:
    return mean_length(table.text(j, slice(None, None, len(table) // 200 + 1)))


def are_distinct(table: Table, j: int) -> bool:
    is_number = table.kinds[j] == "number"
    parts = (
        table.values(j)[rows] if is_number else table.text(j, rows) for rows in (slice(1000), slice(None))
    )
    return all(len(pd.unique(part) if is_number else set(part)) == len(part) for part in parts)


def could_be_codes(table: Table, j: int) -> bool:
    """Whether a column holds words or whole numbers, as ids, groups and classes do."""
    if table.kinds[j] != "number":
        return table.kinds[j] == "text"
    values = table.values(j)
    return not any(((np.floor(part) < part) | np.isinf(part)).any() for part in (values[:100], values))


def are_plain_words(names: Collection[str]) -> bool:
    """As the levels of a category are. The names of subjects tend to be numbered."""
    return not any(sign.isdigit() for name in names for sign in name)


def n_pairs(values: np.ndarray, y: np.ndarray) -> int:
    """How many different pairs there are of a value and a class's code."""
    return len(pd.unique(pd.factorize(values)[0] * (int(y.max()) + 2) + y))


def _could_be_classes(table: Table, j: int, is_named: bool) -> bool:
    n = len(table)
    most = min(limits.MAX_CLASSES, n - 1, max(3, n // 2))
    if table.kinds[j] != "number":  # Not only text: NA and None alone make a column look empty.
        return 2 <= len({loosely(text) for text in set(table.text(j))} - {""}) <= most
    if not could_be_codes(table, j):
        return False
    return 2 <= pd.Series(table.values(j)).nunique() <= (most if is_named else min(most, 2 * np.sqrt(n)))


def _promise(table: Table, j: int) -> float:
    """A point for a telling name, and one for being words in most rows, as dates and remarks are not."""
    name, text = table.columns[j], table.text(j)
    has_words = table.kinds[j] != "number" or j in table.declared.coded or text[0].isalpha()
    is_worded = has_words and np.mean(text != "") > 0.5 and not DATE.fullmatch(text[0])
    return label_rank(name) + int(is_worded) - (names_an_id(name) or names_a_sample(name) / 2)


def _is_coded(table: Table, j: int) -> bool:
    """Whether a first or last column is nameless or runs like class codes, which years and doses do not."""
    if j not in (0, len(table.columns) - 1) or names_an_id(table.columns[j]):
        return False
    codes = pd.Series(table.values(j)).dropna().unique()
    return j in table.unnamed or np.abs(codes).max(initial=0) <= len(codes)


def _is_id(table: Table, j: int) -> bool:
    name, n = table.columns[j], len(table)
    if not could_be_codes(table, j):  # Ids such as 1.1 look like measurements, but for their name.
        is_named = table.kinds[j] == "number" and (names_an_id(name) or names_a_sample(name))
        return is_named and np.array_equal(table.values(j), table.values(j).round(2), equal_nan=True)
    if names_a_subject(name) and table.kinds[j] == "text" and words_per_cell(table, j) >= 3:
        return False  # The subject of a letter.
    if names_an_id(name) or names_a_sample(name) or (j == 0 and j in table.unnamed and table.header):
        # Not if it says whether the sample is a donor, or whether the animal is a cat or a dog.
        cells = set(table.factorized(j)[1][:5]) - {""}
        return n < _SHORTEST_COUNT or len(cells) > 3 or not (cells <= {"0", "1"} or are_plain_words(cells))
    if is_saved_index(table, j) or (may_name_an_id(name) and _comes_in_runs(table, j)):
        return True
    if table.kinds[j] == "text":
        is_name = are_distinct(table, j) and spoilt_number(table, j) is None
        # Among a few rows even remarks differ, so there a name must be one word.
        return is_name and (may_name_an_id(name) or words_per_cell(table, j) < (4 if n > 3 else 1.5))
    values = table.values(j)
    if np.isnan(values).any() or not are_distinct(table, j):
        return False
    n_digits = np.floor(np.log10(np.maximum([values.min(), values.max()], 1))) + 1
    is_padded = any(re.match(r"0\d{3}", cell) for cell in table.text(j, slice(100)))
    if is_padded or may_name_an_id(name) or (ends_like_an_id(name) and n_digits[0] == n_digits[1] > 4):
        return True
    # Row numbers under any name. A first column may be shuffled, filtered, or hold nameless serial numbers.
    span, rises = np.ptp(values) + 1, bool((np.diff(values) > 0).all())
    if j == 0 and n >= _SHORTEST_COUNT:
        is_serial = j in table.unnamed and values.min() >= 1000
        return span == n or (n >= 2 * _SHORTEST_COUNT and (is_serial or (rises and span <= 2 * n)))
    return n >= _SHORTEST_COUNT and span == n and rises and values[0] in (0, 1)


def _comes_in_runs(table: Table, j: int) -> bool:
    """As the ids of replicates do: 7, 7, 8, 8."""
    cells = table.text(j, slice(200))
    n_runs = np.count_nonzero(cells[1:] != cells[:-1]) + 1
    return bool(3 < len(set(cells)) == n_runs < len(cells))


def _is_date(table: Table, j: int) -> bool:
    """Written out, or numbers: under a name that says so, or recent days among far smaller measurements."""
    if table.kinds[j] == "text":
        cells = list(filter(None, table.text(j, slice(50))))[:5]
        is_named = may_name_a_date(table.columns[j])  # Then 2024-05 will do, but not "Monday".
        return bool(cells) and all(
            DATE.fullmatch(cell) or (is_named and re.search(r"(19|20)\d\d", cell)) for cell in cells
        )
    if table.kinds[j] == "empty" or table.declared.is_complete:
        return False
    values, ranges = table.values(j), list(_DATE_RANGES)
    if not may_name_a_date(table.columns[j]):
        is_alone = values[0] >= _RECENT_DAYS[0] and np.count_nonzero(table.numbers[0] > 10_000) < 3
        is_possible = is_alone and table.places is not None and len(table) >= _SHORTEST_COUNT
        ranges = [_RECENT_DAYS] if is_possible and could_be_codes(table, j) else []
    return any(low <= np.nanmin(values) and np.nanmax(values) <= high for low, high in ranges)
