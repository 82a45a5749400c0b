"""The subject or batch of each sample: from a column, or from ids that repeat or mark replicates."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...limits import DataError
from ...wording import counted, listed
from ..names import names_a_subject
from ..table import Table
from .columns import DATE, are_distinct, could_be_codes, searched
from .labels import check_lengths

_WORD = r"(?:rep(?:licate)?|tech|run|scan|inj|visit|[rvt])[-_. ]?"
_REPLICATE = re.compile(
    rf"(.+?)(?:[-_.,/#( ]+(?:{_WORD})?(\d+)\)?|(?<=\d){_WORD}(\d+)|(?:[-_. ]|(?<=\d))([a-f]))"
    r"(?:\.[a-z]\w{1,4})?",  # It may be the name of a file.
    re.IGNORECASE,
)
_HOW_TO_DECLINE = "If they are independent, choose no group column (group=False)."


@dataclass(frozen=True, eq=False)
class Groups:
    column: str
    names: np.ndarray
    """One for each labelled sample."""


def find_subjects(table: Table, taken: Collection[int | None]) -> int | None:
    """The declared group, or a column that is named like `patient` and repeats."""
    if table.declared.group is not None and table.declared.group not in taken:
        return table.declared.group
    for j in searched(table):
        if j not in taken and names_a_subject(table.columns[j]) and could_be_codes(table, j):
            text = table.text(j)
            if 1 < len(set(text) - {""}) < np.count_nonzero(text != "") and not _has_replicates(text):
                return j
    return None


def _has_replicates(ids: np.ndarray) -> bool:
    """Whether a column that repeats still splits subjects, as P1_V1, P1_V1 and P1_V2 do."""
    return len(set(ids)) > 0.8 * len(ids) and len(set(_stems(ids))) < len(set(ids))


def groups_in(table: Table, j: int, rows: np.ndarray) -> Groups:
    names = table.text(j)[rows]
    if (is_blank := names == "").any():
        raise DataError(
            f"The group column '{table.columns[j]}' is empty at {table.place(rows[is_blank.argmax()])}. "
            "Fill it in, or choose no group column."
        )
    return _groups(table, j, names)


def _groups(table: Table, j: int, names: np.ndarray) -> Groups:
    check_lengths(table, j, pd.unique(names))
    return Groups(table.columns[j], names.astype(str))


def groups_from_ids(
    table: Table, ids: list[int], rows: np.ndarray, y: np.ndarray, notes: list[str]
) -> Groups | None:
    """From the first column of ids that shows some of these `rows` to be of one subject."""
    for j in ids:
        if table.kinds[j] == "number" and could_be_codes(table, j):
            is_stacked = j in table.unnamed and np.mean(np.diff(table.values(j)) == 1) > 0.7  # By pd.concat.
            if is_stacked or are_distinct(table, j):
                continue
        names = table.text(j)[rows]
        is_blank = names == ""
        names[is_blank] = [table.place(i) for i in rows[is_blank]]
        stems = _stems(names)
        for groups in stems, names:
            hashes = np.sort(np.fromiter(map(hash, groups), int, len(groups)))  # Far quicker than a set.
            if np.all(hashes[1:] != hashes[:-1]):
                break
            is_shared = pd.Series(groups).duplicated(keep=False).to_numpy()
            family = names[groups == groups[is_shared.argmax()]]
            alike = f"Ids in '{table.columns[j]}' such as {listed(pd.unique(family)[:2])}"
            if _leave_room(groups, y):
                notes.append(
                    f"{alike} recur, so they were taken as replicates: {counted(len(set(groups)), 'group')}, "
                    f"whose samples are held out together. {_HOW_TO_DECLINE}"
                )
                return _groups(table, j, groups)
            if j == ids[0] and groups is stems and is_shared.mean() > 0.5 and len(set(groups)) > 1:
                notes.append(
                    f"{alike} were taken as independent: as groups they would be too few to validate."
                )
    return None


def _leave_room(groups: np.ndarray, y: np.ndarray) -> bool:
    """Whether groups can be held out. Ids such as control_1 and control_2 only spell out the class."""
    groups_in_class = pd.Series(groups).groupby(y).nunique()
    return len(set(groups)) > 3 and (groups_in_class > 1).mean() > 0.5


def _stems(ids: np.ndarray) -> np.ndarray:
    """300 for 300_1 and 300_2. Serial numbers, as in PIF_087 and PIF_089, are not suffixes."""
    stems, numbers = ids.copy(), np.zeros(len(ids))
    if not any(_REPLICATE.fullmatch(name[-80:]) for name in ids[:: len(ids) // 2000 + 1]):
        return stems
    for i, name in enumerate(ids):
        if len(name) < 200 and (found := _REPLICATE.fullmatch(name)) and not DATE.fullmatch(name):
            stems[i], numbers[i] = found[1], float(found[2] or found[3] or 1)
    family = pd.Series(numbers).groupby(stems)
    size, last = family.transform("size"), family.transform("max")
    is_counted = (last <= np.maximum(9, 2 * size)) & (size <= len(ids) / 3)
    # Replicates are counted afresh for each subject, so their numbers recur.
    is_afresh = len(set(numbers[is_counted])) < is_counted.sum()
    return np.where(is_counted & is_afresh, stems, ids)
