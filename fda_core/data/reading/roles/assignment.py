"""The role of every column: the label first, then the features, the groups and the id."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd

from ....diagnostics import Diagnostic
from ...limits import DataError
from ...wording import counted, listed
from ..layout.cells import spell
from ..table import Table
from .columns import are_distinct, find_ids, guess_label
from .evidence import Samples
from .features import Choice, Features, find_features
from .groups import Groups, find_groups, groups_in
from .joining import Join, blaming_labels, join
from .labels import read_labels
from .numbers import retyped
from .spellings import matched
from .units import find_units, without_units

Column: TypeAlias = str | int
"""A name, or a position counted from 0."""


@dataclass(frozen=True)
class Wishes:
    """The arguments of `to_dataset`. None asks for a guess."""

    label: Column | None
    id: Column | bool | None
    group: Column | bool | None
    features: list[Column] | None
    exclude_classes: list[str] | None
    merge_labels: bool
    add_features: list[Column] | None
    exclude_features: list[Column] | None
    categories: list[Column] | None


@dataclass(frozen=True, eq=False)
class Roles:
    table: Table
    """With the numbers and the kinds that its columns have as features."""
    label: str
    label_at: int | None
    """None if the label is in a second file."""
    classes: np.ndarray
    y: np.ndarray
    """Each row's place among the classes, or −1 if it has no label or is left out."""
    is_unknown: np.ndarray
    features: Features
    groups: Groups | None
    id_at: int | None


def assign(table: Table, wishes: Wishes, labels: Table | None, notes: list[str]) -> Roles:
    """What the user wishes, or else what the file declares, or else a guess."""
    id, group = wishes.id, wishes.group
    is_group_beside = labels is not None and isinstance(group, str) and table.find(group) is None
    id_at, group_at = _position(table, id), None if is_group_beside else _position(table, group)
    choice = Choice(
        None if wishes.features is None else _positions(table, wishes.features),
        _positions(table, wishes.add_features),
        _positions(table, wishes.exclude_features),
        _positions(table, wishes.categories),
    )

    label_at, link = None, None
    if labels is None:
        label_at = _label(table, wishes.label, {id_at, group_at}, notes)
        label = table.columns[label_at]
        y, classes = read_labels(table, label_at, wishes.merge_labels, notes)
    else:
        link = join(table, False if id is False else id_at, labels, _position(labels, wishes.label), notes)
        spelled, label = _labels_beside(link, wishes.label, wishes.merge_labels, notes)
        y, classes = pd.factorize(spelled)
    is_known, is_unknown = _rows(y, classes, label, wishes.exclude_classes or [], notes)
    known, y = np.flatnonzero(is_known), np.where(is_known, y, -1)

    table = without_units(table, find_units(table, {label_at, id_at, group_at, *choice.categories}))
    table, reserved = retyped(table), {label_at, *choice.asked_for}
    preferred = [j for j in (id_at, link.matched_at if link else None) if j is not None]
    ids = list(dict.fromkeys(preferred + [j for j in find_ids(table) if j not in reserved]))
    features = find_features(table, choice, {label_at, id_at, group_at}, ids, y)
    ids = [j for j in ids if j not in features.texts]

    groups, subjects = None, []
    if group is None:
        groups = _guessed_groups(Samples(table, known, y[known], features), ids, reserved, link, label)
    elif group_at is not None:
        groups = groups_in(table, group_at, known)
    elif link and isinstance(group, str):
        groups = _groups_beside(link, group, label, known)
    if groups and groups.table is table:
        group_at, subjects = None if groups.is_measured else groups.at, list(groups.others)
    if id is None and (id_at := _sample_id(table, ids, group_at)) is not None:
        notes.append(f"Took '{table.columns[id_at]}' as the sample id.")
    if groups and groups.note:
        notes.append(groups.note)

    if groups or id_at is not None:  # The features were needed to find these, and now make room for them.
        features = find_features(table, choice, {label_at, id_at, group_at}, ids + subjects, y)
    notes += features.notes
    return Roles(table, label, label_at, classes, y, is_unknown, features, groups, id_at)


def _label(table: Table, label: Column | None, taken: set[int | None], notes: list[str]) -> int:
    j = guess_label(table, taken) if label is None else table.index(label)
    if j in taken:
        raise DataError(f"'{table.columns[j]}' is the label, so choose another id or group column.")
    if label is None:
        notes.append(f"Took '{table.columns[j]}' as the label.")
    return j


def _labels_beside(link: Join, label: Column | None, merge: bool, notes: list[str]) -> tuple[np.ndarray, str]:
    second = link.second
    with blaming_labels(second.name):
        keys = {link.key_at, *find_ids(second)}
        others = [k for k in range(len(second.columns)) if k not in keys] or [len(second.columns) - 1]
        if label is None:
            j = others[0] if len(others) == 1 else guess_label(second, keys)
        else:
            j = second.index(label)
        notes += [f"{second.name}: {note}" for note in second.notes]
        notes.append(f"Took the labels from '{second.columns[j]}' in {second.name}.")
        codes, classes = read_labels(second, j, merge, notes)
        return link.take(classes[codes], "labels"), second.columns[j]


def _sample_id(table: Table, ids: list[int], group_at: int | None) -> int | None:
    """The first that tells the samples apart, or else their subjects. The id of a shop does neither."""
    distinct = (j for j in ids if j != group_at and are_distinct(table, j))
    partly = (j for j in ids if j == group_at or len(table.factorized(j)[1]) > len(table) / 5)
    return next(chain(distinct, partly), None)


def _guessed_groups(
    samples: Samples, ids: list[int], reserved: set[int | None], link: Join | None, label: str
) -> Groups | None:
    """In the data, or else in the file of labels. The only feature is never taken."""
    columns = samples.features.columns
    taken = reserved | set(columns if len(columns) == 1 else ())
    groups = find_groups(samples.table, samples.rows, ids, taken, samples)
    if groups or link is None:
        return groups
    second, taken = link.second, {link.key_at, link.second.find(label)}
    if groups := find_groups(second, link.rows[samples.rows], find_ids(second), taken, samples):
        with blaming_labels(second.name):
            link.take(second.text(groups.at), "groups")  # Refuses an id with two groups.
    return groups


def _groups_beside(link: Join, group: str, label: str, known: np.ndarray) -> Groups:
    second, j = link.second, link.second.index(group)
    if second.columns[j] == label:
        raise DataError(f"'{label}' is the label, so choose another group column.")
    with blaming_labels(second.name):
        link.take(second.text(j), "groups")
        return groups_in(second, j, link.rows[known])


def _position(table: Table, column: Column | bool | None) -> int | None:
    return None if column is None or column is False else table.index(column)


def _positions(table: Table, columns: list[Column] | None) -> list[int]:
    return list(dict.fromkeys(map(table.index, columns or ())))


def _rows(
    codes: np.ndarray, names: np.ndarray, column: str, excluded: Sequence, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Which samples are fitted, and which are to be classified."""
    is_kept, is_unknown, classes = names != "", (names == "")[codes], sorted(set(names) - {""})
    for name in matched(map(spell, excluded), classes):
        if name not in classes:
            raise DataError(f"There is no class '{name}' to leave out. The classes are {listed(classes)}.")
        is_kept &= names != name
        count = np.count_nonzero((names == name)[codes])
        notes.append(f"Left out the class '{name}', with {counted(count, 'sample')}.")
    if len(kept := sorted(names[is_kept])) < 2:
        problem = f"only one class, {listed(kept)}" if kept else "no classes"
        remedy = "Leave out fewer" if excluded else "Choose another column, or add samples of another class"
        raise DataError(f"The label '{column}' has {problem}, and at least two are needed. {remedy}.")
    if is_unknown.any():
        text = f"Kept {counted(is_unknown.sum(), 'sample')} without a label aside, to be classified."
        notes.append(Diagnostic(text, "unlabelled"))
    return is_kept[codes], is_unknown
