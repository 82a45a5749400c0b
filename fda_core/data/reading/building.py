"""The second step of reading, which gives the columns their roles, and both steps in one call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..dataset import Dataset
from ..limits import DataError
from ..wording import counted, listed, named
from .files import FileOrFrame, name_of
from .layout.cells import spell
from .names import loosely
from .parsing import read_table
from .roles.columns import are_distinct, find_ids, guess_label, sample_ids
from .roles.features import FeatureChoice, feature_columns, feature_matrix, levels_of
from .roles.groups import Groups, find_subjects, groups_from_ids, groups_in
from .roles.joining import Join, join
from .roles.labels import read_labels
from .table import Table

Column: TypeAlias = str | int
"""A name, or a position counted from 0."""


def read_dataset(
    path_or_file: FileOrFrame,
    label: Column | None = None,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
    orientation: str | None = None,
    id: Column | bool | None = None,
    group: Column | bool | None = None,
    features: Sequence[Column] | None = None,
    exclude_classes: Sequence[str] = (),
    merge_labels: bool = True,
    labels: FileOrFrame | None = None,
    add_features: Sequence[Column] = (),
    exclude_features: Sequence[Column] = (),
) -> Dataset:
    """Read labelled samples. Whatever is left at None is guessed, and noted in `Dataset.notes`.

    Parameters
    ----------
    path_or_file : path, open file or DataFrame
    label : str or int, optional
        The column of classes, in `labels` if that is given.
    sheet : str or int, optional
        A workbook's sheet, an R file's object or an AnnData layer, by name or position.
    encoding, separator, decimal : str, optional
        Of delimited text. The separator " " stands for any run of spacing.
    header : bool or int, optional
        Whether there is one, or the row that it is on, counted from 1.
    orientation : {"rows", "columns"}, optional
        Whichever holds the samples.
    id, group : str, int or False, optional
        The columns that name the samples and their subjects or batches. False for none.
        A group that the data lacks is looked for in `labels`.
    features : list of str or int, optional
        The columns to use; any that hold text become one-hot. By default the measurements.
    exclude_classes : list of str
        Classes whose samples are left out.
    merge_labels : bool
        Whether labels that differ only in case, spacing or a full stop are one class.
    labels : path, open file or DataFrame, optional
        A second file with the labels, matched by sample id or else by order.
    add_features, exclude_features : list of str or int
        Columns to use as well as those above, and columns to leave out of them.

    Returns
    -------
    Dataset

    Raises
    ------
    DataError
        With the cause, the place and the remedy. If the label must be chosen, see its `candidates`.
    """
    second = None if labels is None else read_label_table(labels, encoding)
    table = read_table(
        path_or_file,
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header=header,
        orientation=orientation,
        expected_columns=[label] if isinstance(label, str) and second is None else (),
        labels=second,
    )
    return to_dataset(
        table,
        label,
        id=id,
        group=group,
        features=features,
        exclude_classes=exclude_classes,
        merge_labels=merge_labels,
        labels=second,
        add_features=add_features,
        exclude_features=exclude_features,
    )


def to_dataset(
    table: Table,
    label: Column | None = None,
    *,
    id: Column | bool | None = None,
    group: Column | bool | None = None,
    features: Sequence[Column] | None = None,
    exclude_classes: Sequence[str] = (),
    merge_labels: bool = True,
    labels: Table | None = None,
    add_features: Sequence[Column] = (),
    exclude_features: Sequence[Column] = (),
) -> Dataset:
    """Give the columns of a parsed table their roles.

    Parameters
    ----------
    table : Table
        From `read_table`.
    labels : Table, optional
        A second file, from `read_label_table`. The other arguments are those of `read_dataset`.

    Returns
    -------
    Dataset
    """
    notes = list(table.notes)
    given = {
        "label": label,
        "id": id,
        "group": group,
        "features": None if features is None else list(_several(features)),
        "exclude_classes": [spell(name) for name in _several(exclude_classes)] or None,
        "merge_labels": None if merge_labels else False,
        "labels": None if labels is None else labels.name,
        "add_features": list(_several(add_features)) or None,
        "exclude_features": list(_several(exclude_features)) or None,
    }
    is_group_beside = bool(labels and isinstance(group, str) and table.find(group) is None)
    id_at, group_at = _position(table, id), None if is_group_beside else _position(table, group)
    choice = FeatureChoice(
        None if features is None else _positions(table, features),
        _positions(table, add_features),
        _positions(table, exclude_features),
    )

    label_at, link = None, None
    if labels is None:
        label_at = _label(table, label, {id_at, group_at}, notes)
        codes, classes = read_labels(table, label_at, merge_labels, notes)
        label_column = table.columns[label_at]
    else:
        link = join(table, False if id is False else id_at, labels, _position(labels, label), notes)
        y, label_column = _labels_beside(link, label, merge_labels, notes)
        codes, classes = pd.factorize(y)
    is_known, is_unknown = _rows(codes, classes, label_column, _several(exclude_classes), notes)

    reserved = {label_at, *(choice.only or ()), *choice.added}
    preferred = [j for j in (id_at, link.matched_at if link else None) if j is not None]
    ids = list(dict.fromkeys(preferred + [j for j in find_ids(table) if j not in reserved]))
    if id is None and ids:
        id_at = next((j for j in ids if len(ids) > 1 and j != group_at and are_distinct(table, j)), ids[0])
        notes.append(f"Took '{table.columns[id_at]}' as the sample id.")

    known, groups = np.flatnonzero(is_known), None
    if group is None:
        group_at = find_subjects(table, reserved if id is None else {id_at, *reserved})
    if group_at is not None:
        groups = groups_in(table, group_at, known)
    elif link and group is not False:
        groups = _groups_beside(link, group, label_column, known)
    if group is None and groups:
        notes.append(f"Took '{groups.column}' as the group: its samples are held out together.")
    elif group is None:
        groups = groups_from_ids(table, ids, known, codes[known], notes)
        if link and not groups:
            others = [
                k for k in find_ids(link.second) if k not in (link.key_at, link.second.find(label_column))
            ]
            groups = groups_from_ids(link.second, others, link.rows[known], codes[known], notes)

    columns = feature_columns(table, choice, {label_at, id_at, group_at}, set(ids), notes)
    levels = {j: levels_of(table, j) for j in columns if table.kinds[j] == "text"}
    if levels:
        notes.append(f"Coded {named('column', [table.columns[j] for j in levels])} as one-hot.")
    X, names = feature_matrix(table, columns, levels, notes), sample_names(table, id_at)
    split_at = table.declared.is_test
    return Dataset(
        X if is_known.all() else X[is_known],
        classes.astype(str)[codes[known]],
        [name for j in columns for name in _feature_names(table.columns[j], levels.get(j))],
        names[is_known],
        name=table.name,
        groups=groups.names if groups else None,
        is_test=None if split_at in (None, label_at) else table.values(split_at)[is_known] == 1,
        image_shape=table.image_shape if X.shape[1] == np.prod(table.image_shape or 0) else None,
        unknown_X=X[is_unknown] if is_unknown.any() else None,
        unknown_names=names[is_unknown] if is_unknown.any() else None,
        notes=notes,
        label_column=label_column,
        id_column=None if id_at is None else table.columns[id_at],
        group_column=groups.column if groups else None,
        feature_columns=[table.columns[j] for j in columns],
        categories={table.columns[j]: found for j, found in levels.items()},
        reading=table.options
        | {name: np.asarray(v, object).tolist() for name, v in given.items() if v is not None},
    )


def read_label_table(source: FileOrFrame, encoding: str | None = None) -> Table:
    """Parse a file of labels. `encoding` is that of the data, and applies if this file is not Unicode.

    With no ids in the file, a space is part of a label, as in "stage 1".
    """
    with _about(name_of(source)):
        table = read_table(source, likely_encoding=encoding)
        if table.separator == " " and not sample_ids(table):
            return read_table(source, likely_encoding=encoding, separator="\t")
        return table


def sample_names(table: Table, id_at: int | None) -> np.ndarray:
    """The ids, or else the samples' numbers. Left as objects, so that one long id costs only itself."""
    if id_at is not None:
        return table.text(id_at)
    # NumPy's own cast to text is ten times as slow.
    n, width = len(table), len(str(len(table)))
    padded = pc.ascii_rpad(pa.array(np.arange(1, n + 1)).cast(pa.string()), width, "\0")
    return np.frombuffer(padded.buffers()[2], np.uint8, n * width).astype(np.uint32).view(f"U{width}")


@contextmanager
def _about(label_file: str) -> Iterator[None]:
    """So that a fault in the second file is not blamed on the first."""
    try:
        yield
    except DataError as error:
        if label_file in str(error) and label_file != "data":
            raise
        where = "In the file of labels" + ("" if label_file == "data" else f", {label_file}")
        raise DataError(f"{where}: {error}", error.candidates) from error


def _label(table: Table, label: Column | None, taken: set[int | None], notes: list[str]) -> int:
    j = guess_label(table, taken) if label is None else table.index(label)
    if j in taken:
        raise DataError(f"'{table.columns[j]}' is the label, so choose another id or group column.")
    if label is None:
        notes.append(f"Took '{table.columns[j]}' as the label.")
    return j


def _labels_beside(link: Join, label: Column | None, merge: bool, notes: list[str]) -> tuple[np.ndarray, str]:
    second = link.second
    with _about(second.name):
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


def _groups_beside(link: Join, group: Column | None, label: str, known: np.ndarray) -> Groups | None:
    second = link.second
    j = find_subjects(second, {second.index(label)}) if group is None else second.index(group)
    if j is None:
        return None
    if second.columns[j] == label:
        raise DataError(f"'{label}' is the label, so choose another group column.")
    with _about(second.name):
        link.take(second.text(j), "groups")  # Refuses an id with two groups.
        return groups_in(second, j, link.rows[known])


def _position(table: Table, column: Column | bool | None) -> int | None:
    return None if column is None or column is False else table.index(column)


def _positions(table: Table, columns: Sequence[Column]) -> list[int]:
    return list(dict.fromkeys(map(table.index, _several(columns))))


def _several(items: Sequence) -> Sequence:
    return [items] if isinstance(items, str) else items


def _feature_names(column: str, levels: list[str] | None) -> list[str]:
    return [column] if levels is None else [f"{column}={level}" for level in levels]


def _rows(
    codes: np.ndarray, names: np.ndarray, column: str, excluded: Sequence, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Which samples are fitted, and which are to be classified."""
    is_kept, is_unknown, classes = names != "", (names == "")[codes], sorted(set(names) - {""})
    for name in map(spell, excluded):
        found = [name] if name in classes else [c for c in classes if loosely(c) == loosely(name)]
        if not found:
            raise DataError(f"There is no class '{name}' to leave out. The classes are {listed(classes)}.")
        is_kept &= names != found[0]
        count = np.count_nonzero((names == found[0])[codes])
        notes.append(f"Left out the class '{found[0]}', with {counted(count, 'sample')}.")
    if len(kept := sorted(names[is_kept])) < 2:
        problem = f"only one class, {listed(kept)}" if kept else "no classes"
        remedy = "Leave out fewer" if excluded else "Choose another column, or add samples of another class"
        raise DataError(f"The label '{column}' has {problem}, and at least two are needed. {remedy}.")
    if is_unknown.any():
        notes.append(f"Kept {counted(is_unknown.sum(), 'sample')} without a label aside, to be classified.")
    return is_kept[codes], is_unknown
