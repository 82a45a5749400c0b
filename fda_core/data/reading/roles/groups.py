"""The subject or batch of each sample: from a column, or from ids that mark replicates.

A name only says how much evidence is needed. The evidence is that the rows of a subject share their class, or
resemble each other in the features.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....diagnostics import Diagnostic
from ...limits import DataError
from ...wording import counted, listed
from ..names import names_a_subject
from ..table import Table
from .columns import (
    DATE,
    are_distinct,
    are_plain_words,
    could_be_codes,
    is_saved_index,
    n_pairs,
    words_per_cell,
)
from .evidence import Evidence, Samples

_WORD = r"(?:rep(?:licate)?|tech|run|scan|inj|visit|[rvt])[-_. ]?"
_REPLICATE = re.compile(
    rf"(.+?)(?:[-_.,/#( ]+(?:{_WORD})?(\d+)\)?|(?<=\d){_WORD}(\d+)|(?:[-_. ]|(?<=\d))([a-f]))"
    r"(?:\.[a-z]\w{1,4})?",  # It may be the name of a file.
    re.IGNORECASE,
)
_LONGEST_NAME = 100


@dataclass(frozen=True, eq=False)
class Groups:
    table: Table
    at: int
    names: np.ndarray
    """One for each labelled sample."""
    note: Diagnostic | None = None
    others: tuple[int, ...] = ()
    """Further columns that name subjects, such as the plants within the pots."""
    is_measured: bool = False
    """Whether the column is also a feature, as the altitude that tells sampling sites apart is."""

    @property
    def column(self) -> str:
        return self.table.columns[self.at]


def groups_in(table: Table, j: int, rows: np.ndarray) -> Groups:
    """From a column that the user or the file names."""
    names = table.text(j)[rows]
    if (is_blank := names == "").any():
        raise DataError(
            f"The group column '{table.columns[j]}' is empty at {table.place(rows[is_blank.argmax()])}. "
            "Fill it in, or choose no group column."
        )
    return Groups(table, j, _as_strings(names))


def find_groups(
    table: Table, rows: np.ndarray, ids: list[int], taken: Collection[int | None], samples: Samples
) -> Groups | None:
    """From the data's own table or that of its labels, in which the `samples` are these `rows`."""
    if (j := table.declared.group) is not None and j not in taken:
        return _found(table, j, _names(table, j, rows), f"The file gives '{table.columns[j]}' as the group")
    columns = [j for j in table.searched if j not in taken and j not in ids]
    subjects = {j: evidence for j in columns if (evidence := _as_subjects(table, j, rows, samples))}
    named_first = sorted(
        (j for j in ids if j not in taken), key=lambda j: not names_a_subject(table.columns[j])
    )
    found = next(_from_ids(table, named_first, rows, samples), None)
    # Of nested subjects the largest keep the others together too, but a column named for the job comes first.
    if subjects and (found is None or not names_a_subject(found.column)):
        j = min(subjects, key=lambda j: (subjects[j].count, not subjects[j].is_numbering))
        if found is None or subjects[j].count < len(set(found.names)):
            reason = f"Each value of '{table.columns[j]}' recurs within one class, as a subject's name does"
            found = _found(table, j, _names(table, j, rows), reason)
    if found is None:
        return None
    others = tuple(j for j, evidence in subjects.items() if not evidence.is_measured)
    return replace(found, others=others, is_measured=found.at in subjects and found.at not in others)


def _as_subjects(table: Table, j: int, rows: np.ndarray, samples: Samples) -> Evidence | None:
    """The evidence for a column under any name, if it is enough. A mere predictor of the class has none."""
    if not could_be_codes(table, j):
        return None
    is_text = table.kinds[j] == "text"
    names = (table.factorized(j)[0] if is_text else table.values(j))[rows]
    # Most columns fail at a glance, as one of their values lies in two classes.
    some = np.arange(0, len(rows), len(rows) // 2000 + 1)
    some = some[~np.isnan(names[some])]
    if not len(some) or n_pairs(names[some], samples.y[some]) > 1.1 * len(pd.unique(names[some])) + 1:
        return None
    if len(pd.unique(names)) > 0.75 * len(names) or (is_text and words_per_cell(table, j) >= 5):
        return None
    if is_text or np.isnan(names).any():
        names = _names(table, j, rows)
    found = Evidence(names, samples, j if table is samples.table else None)
    is_like_a_category = is_text and are_plain_words(found.names) and not found.are_even
    is_possible = (
        found.count >= 2 * np.count_nonzero(found.shares) + (8 if is_like_a_category else 4)
        and found.share_repeated >= 0.5
        and found.leaves_room
        and found.agrees_beyond_luck
        and not (found.follows_the_values and found.is_trend and not found.are_even)
    )
    if not is_possible:
        return None
    is_designed = found.are_even or (
        found.is_numbering and np.count_nonzero(np.diff(found.codes)) < found.count
    )
    is_plain = found.count >= 20 and found.are_small and (is_designed or not found.follows_the_values)
    return found if is_plain or found.are_alike else None


def _from_ids(table: Table, ids: list[int], rows: np.ndarray, samples: Samples) -> Iterator[Groups]:
    """Ids that repeat, or that share a stem, where the data agrees."""
    for j in ids:
        column, is_subject = table.columns[j], names_a_subject(table.columns[j])
        is_whole_number = table.kinds[j] == "number" and could_be_codes(table, j)
        if is_whole_number and (is_saved_index(table, j) or are_distinct(table, j)):
            continue
        names = _names(table, j, rows)
        # A subject's name that recurs is whole, though it looks like site_1.
        is_whole = table.declared.is_independent or (is_subject and len(set(names)) <= 0.8 * len(names))
        stems = names if is_whole else _stems(names)
        if stems is not names and _recur(stems):
            found = Evidence(stems, samples)
            if found.leaves_room and (found.is_pure or found.are_alike):
                family = pd.unique(names[found.codes == found.sizes.argmax()])[:2]
                yield _found(table, j, stems, f"Ids in '{column}' such as {listed(family)} mark replicates")
        if _recur(names):
            found = Evidence(names, samples, j if table is samples.table else None)
            if is_subject:  # One patient may well give a sample of each class.
                agrees = found.count > 1 and (found.agreement > 0.5 or found.are_even or found.are_alike)
            else:
                agrees = found.is_pure or ((found.agreement > 0.5 or found.are_small) and found.are_alike)
            if agrees and (is_subject or found.leaves_room):
                yield _found(table, j, names, f"The ids in '{column}' recur")


def _found(table: Table, j: int, names: np.ndarray, reason: str) -> Groups:
    text = (
        f"{reason}, so the samples form {counted(len(set(names)), 'group')}, each held out whole. "
        "If they are independent, choose no group column."
    )
    return Groups(table, j, _as_strings(names), Diagnostic(text, "groups", names=[table.columns[j]]))


def _names(table: Table, j: int, rows: np.ndarray) -> np.ndarray:
    """A sample without a name is a group of its own."""
    names = table.text(j)[rows]
    is_blank = names == ""
    names[is_blank] = [table.place(i) for i in rows[is_blank]]
    return names


def _as_strings(names: np.ndarray) -> np.ndarray:
    """NumPy gives every name the room of the longest, so a very long one is cut short and numbered."""
    codes, distinct = pd.factorize(names)
    short = [n if len(n) <= _LONGEST_NAME else f"{n[:_LONGEST_NAME]}… {k}" for k, n in enumerate(distinct)]
    return np.array(short)[codes]


def _recur(names: np.ndarray) -> bool:
    hashes = np.sort(np.fromiter(map(hash, names), int, len(names)))  # Far quicker than a set.
    return bool(np.any(hashes[1:] == hashes[:-1]))


def stem_of(name: str) -> str:
    """An id without its suffix, among ids that are known to mark replicates."""
    found = _REPLICATE.fullmatch(name) if len(name) < 200 else None
    return found[1] if found else name


def _stems(ids: np.ndarray) -> np.ndarray:
    """300 for 300_1 and 300_2. Serial numbers, as in PIF_087 and PIF_089, are not suffixes."""
    if not any(_REPLICATE.fullmatch(name[-80:]) for name in ids[:: len(ids) // 2000 + 1]):
        return ids
    stems, numbers = ids.copy(), np.zeros(len(ids))
    for i, name in enumerate(ids):
        if len(name) < 200 and (found := _REPLICATE.fullmatch(name)) and not DATE.fullmatch(name):
            stems[i], numbers[i] = found[1], float(found[2] or found[3] or 1)
    family = pd.Series(numbers).groupby(stems)
    size, last = family.transform("size"), family.transform("max")
    is_counted = (last <= np.maximum(9, 2 * size)) & (size <= len(ids) / 3)
    # Replicates are counted afresh for each subject, so their numbers recur.
    is_afresh = len(set(numbers[is_counted])) < is_counted.sum()
    stems = np.where(is_counted & is_afresh, stems, ids)
    return ids if (stems == ids).all() else stems
