"""The subject or batch of each sample: from a column, or from ids that mark replicates.

A name only says how much evidence is needed. The evidence is that the rows of a subject share their class, or
resemble each other in the features.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from ....diagnostics import Diagnostic
from ...limits import DataError
from ...wording import counted, listed
from ..names import names_a_subject
from ..table import Table
from .columns import DATE, are_distinct, could_be_codes, is_saved_index, n_pairs, words_per_cell
from .features import Features

_WORD = r"(?:rep(?:licate)?|tech|run|scan|inj|visit|[rvt])[-_. ]?"
_REPLICATE = re.compile(
    rf"(.+?)(?:[-_.,/#( ]+(?:{_WORD})?(\d+)\)?|(?<=\d){_WORD}(\d+)|(?:[-_. ]|(?<=\d))([a-f]))"
    r"(?:\.[a-z]\w{1,4})?",  # It may be the name of a file.
    re.IGNORECASE,
)
_LONGEST_NAME = 100
_MOST_ROWS, _MOST_COLUMNS, _MOST_DIRECTIONS = 20_000, 40, 10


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


@dataclass(frozen=True, eq=False)
class Samples:
    """The labelled rows of a table, by which a column is judged."""

    table: Table
    rows: np.ndarray
    y: np.ndarray
    features: Features

    def values(self, kept: np.ndarray, without: int | None) -> pd.DataFrame:
        """Some features of the `kept` samples, with categories as codes."""
        table, features = self.table, self.features
        columns = [j for j in features.columns if j != without and j not in features.texts]
        return pd.DataFrame(
            {
                j: (table.factorized(j)[0] if j in features.categories else table.values(j))[self.rows[kept]]
                for j in columns[:: len(columns) // _MOST_COLUMNS + 1]
            },
            index=range(len(kept)),
        )

    def residuals(self, kept: np.ndarray, without: int | None) -> np.ndarray:
        """Those `values` less their class means, on ranks and in a few uncorrelated directions."""
        ranks = self.values(kept, without).rank(pct=True)
        if ranks.empty:
            return np.empty((len(kept), 0))
        centred = (ranks - ranks.groupby(self.y[kept]).transform("mean")).fillna(0).to_numpy()
        directions, sizes, _ = np.linalg.svd(centred, full_matrices=False)
        return directions[:, sizes > 1e-8][:, : min(_MOST_DIRECTIONS, len(kept) // 4)]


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
    subjects = {j: found for j in columns if (found := _as_subjects(table, j, rows, samples))}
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


class _Evidence:
    """Whether the samples that share a name are one subject's."""

    def __init__(self, names: np.ndarray, samples: Samples, at: int | None = None) -> None:
        self.codes, self.names = pd.factorize(names, sort=True)
        self.sizes, self.count = np.bincount(self.codes), len(self.names)
        self.samples, self.at = samples, at
        self.shares = np.bincount(samples.y) / len(samples.y)
        self.cells = pd.DataFrame({"group": self.codes, "y": samples.y}).value_counts(sort=False)

    @property
    def leaves_room(self) -> bool:
        """Whether groups can be held out. Ids such as control_1 and control_2 only spell out the class."""
        return 3 < self.count < len(self.codes) and (self.cells.groupby("y").size() > 1).mean() > 0.5

    @property
    def agreement(self) -> float:
        """How often two rows of a group have one class: 1 if always, and 0 if as often as any two rows."""
        same = (self.cells * (self.cells - 1)).sum() / max(1, self.sizes @ (self.sizes - 1))
        chance = self.shares @ self.shares
        return float((same - chance) / (1 - chance))

    @property
    def share_repeated(self) -> float:
        return float(np.mean(self.sizes[self.codes] > 1))

    @property
    def is_pure(self) -> bool:
        """Whether each group lies within one class, and they are more than a namesake or two."""
        return self.agreement > 0.97 and self.share_repeated >= 0.1

    @property
    def agrees_beyond_luck(self) -> bool:
        sizes, counts = np.unique(self.sizes, return_counts=True)
        log_chance = counts @ np.log(np.maximum((self.shares ** sizes[:, None]).sum(axis=1), 1e-300))
        return self.is_pure and log_chance < np.log(1e-4)

    @property
    def are_small(self) -> bool:
        """Subjects tend to outnumber their own rows, and the levels of a category do not."""
        return self.count**2 >= len(self.codes)

    @property
    def are_even(self) -> bool:
        return np.bincount(self.sizes)[2:].max(initial=0) >= 0.8 * self.count

    @property
    def is_numbering(self) -> bool:
        """Whether the names are words, or numbers that lie as close or as evenly as a count does."""
        if self.names.dtype == object or np.ptp(self.names) < 2 * self.count:
            return True
        return np.unique(np.diff(self.names), return_counts=True)[1].max() > self.count / 2

    @cached_property
    def is_measured(self) -> bool:
        """Whether uneven numbers, in no order of the classes, are one of several facts about each group."""
        if self.is_numbering or self.class_changes < np.count_nonzero(self.shares):
            return False
        features = self.samples.values(np.arange(len(self.codes)), self.at)
        is_fixed = features.groupby(self.codes).nunique().mean() < 1.5
        return bool((is_fixed & (features.nunique() > 2)).any())

    @property
    def class_changes(self) -> int:
        """How often the class changes from one group to the next in order."""
        classes = np.empty(self.count, int)
        classes[self.codes] = self.samples.y
        return int(np.count_nonzero(np.diff(classes)))

    @property
    def follows_the_values(self) -> bool:
        """Whether neighbouring numbers share their class, as those of a telling measurement do."""
        expected = (self.count - 1) * (1 - self.shares @ self.shares)
        return self.names.dtype != object and self.class_changes < expected / 2

    @cached_property
    def are_alike(self) -> bool:
        """An F test of the groups' means. Neighbours are compared, so that a smooth trend is no evidence."""
        kept = np.argsort(self.codes, kind="stable")[: max(_MOST_ROWS, self.sizes[:20].sum())]
        residuals, codes = pd.DataFrame(self.samples.residuals(kept, self.at)), self.codes[kept]
        sizes, (n, width) = np.bincount(codes), residuals.shape
        if not width or not 1 < len(sizes) < n:
            return False
        means = residuals.groupby(codes).mean().to_numpy()
        within = np.square(residuals.to_numpy() - means[codes]).sum() / (n - len(sizes))
        between = np.mean(np.square(np.diff(means, axis=0)).sum(axis=1) / (1 / sizes[1:] + 1 / sizes[:-1]))
        # Neighbouring differences share a mean, which at worst halves their degrees of freedom.
        critical = stats.f.isf(1e-3, width * (len(sizes) - 1) / 2, width * (n - len(sizes)))
        return bool(between > max(critical, 1.5) * within)


def _as_subjects(table: Table, j: int, rows: np.ndarray, samples: Samples) -> _Evidence | None:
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
    if len(pd.unique(names)) > 2 / 3 * len(names) or (is_text and words_per_cell(table, j) >= 5):
        return None
    if is_text or np.isnan(names).any():
        names = _names(table, j, rows)
    found = _Evidence(names, samples, j if table is samples.table else None)
    is_possible = (
        found.count >= 2 * np.count_nonzero(found.shares) + 4
        and found.share_repeated >= 0.75
        and found.leaves_room
        and found.agrees_beyond_luck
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
            found = _Evidence(stems, samples)
            if found.leaves_room and (found.is_pure or found.are_alike):
                family = pd.unique(names[found.codes == found.sizes.argmax()])[:2]
                yield _found(table, j, stems, f"Ids in '{column}' such as {listed(family)} mark replicates")
        if _recur(names):
            found = _Evidence(names, samples)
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
