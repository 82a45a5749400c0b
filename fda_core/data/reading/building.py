"""The second step of reading, which gives the columns their roles, and both steps in one call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...diagnostics import Diagnostic
from ..dataset import Dataset
from ..limits import DataError
from ..wording import counted, listed
from .files import FileOrFrame, name_of
from .layout.cells import spell
from .layout.summaries import without_summaries
from .parsing import read_table
from .roles.coding import learned
from .roles.columns import are_distinct, find_ids, guess_label, listed_ids
from .roles.features import Choice, find_features
from .roles.gaps import informative_gaps
from .roles.groups import Groups, Samples, find_groups, groups_in
from .roles.joining import Join, join
from .roles.labels import read_labels
from .roles.numbers import retyped
from .roles.spellings import matched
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
    exclude_classes: Sequence[str] | None = None,
    merge_labels: bool = True,
    labels: FileOrFrame | None = None,
    add_features: Sequence[Column] | None = None,
    exclude_features: Sequence[Column] | None = None,
    categories: Sequence[Column] | None = None,
    image_size: int | Sequence[int] | None = None,
    colour: bool = False,
) -> Dataset:
    """Read labelled samples. Whatever is left at None is guessed, and noted in `Dataset.notes`.

    Parameters
    ----------
    path_or_file : path, open file or DataFrame
        A table, or a folder or a zip with a subfolder of images or texts for each class.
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
        The columns to use: by default the measurements and the categories, or else the free text.
    exclude_classes : list of str
        Classes whose samples are left out.
    merge_labels : bool
        Whether a slip in case, spacing or a full stop is read as the class that was meant.
    labels : path, open file or DataFrame, optional
        A second file with the labels, matched by sample id or else by order.
    add_features, exclude_features : list of str or int
        Columns to use as well as those above, and columns to leave out of them.
    categories : list of str or int
        Columns whose numbers are codes for categories, such as 1 for clay and 2 for sand.
    image_size : int or (height, width), optional
        What a folder's images are brought to. One number is the longer side.
    colour : bool
        Whether images keep their colours.

    Returns
    -------
    Dataset

    Raises
    ------
    DataError
        With the cause, the place and the remedy. It is a `Question` if only the label is wanting.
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
        image_size=image_size,
        colour=colour or None,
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
        categories=categories,
    )


def to_dataset(
    table: Table,
    label: Column | None = None,
    *,
    id: Column | bool | None = None,
    group: Column | bool | None = None,
    features: Sequence[Column] | None = None,
    exclude_classes: Sequence[str] | None = None,
    merge_labels: bool = True,
    labels: Table | None = None,
    add_features: Sequence[Column] | None = None,
    exclude_features: Sequence[Column] | None = None,
    categories: Sequence[Column] | None = None,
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
    table = without_summaries(table, notes)
    given = {
        "label": label,
        "id": id,
        "group": group,
        "features": None if features is None else _several(features),
        "exclude_classes": [spell(name) for name in _several(exclude_classes)] or None,
        "merge_labels": None if merge_labels else False,
        "labels": None if labels is None else labels.name,
        "add_features": _several(add_features) or None,
        "exclude_features": _several(exclude_features) or None,
        "categories": _several(categories) or None,
    }
    is_group_beside = labels is not None and isinstance(group, str) and table.find(group) is None
    id_at, group_at = _position(table, id), None if is_group_beside else _position(table, group)
    choice = Choice(
        None if features is None else _positions(table, features),
        *(_positions(table, columns) for columns in (add_features, exclude_features, categories)),
    )

    label_at, link = None, None
    if labels is None:
        label_at = _label(table, label, {id_at, group_at}, notes)
        y, classes = read_labels(table, label_at, merge_labels, notes)
        label_column = table.columns[label_at]
    else:
        link = join(table, False if id is False else id_at, labels, _position(labels, label), notes)
        spelled, label_column = _labels_beside(link, label, merge_labels, notes)
        y, classes = pd.factorize(spelled)
    is_known, is_unknown = _rows(y, classes, label_column, _several(exclude_classes), notes)
    known, y = np.flatnonzero(is_known), np.where(is_known, y, -1)

    table, reserved = retyped(table), {label_at, *choice.asked_for}
    preferred = [j for j in (id_at, link.matched_at if link else None) if j is not None]
    ids = list(dict.fromkeys(preferred + [j for j in find_ids(table) if j not in reserved]))
    chosen = find_features(table, choice, {label_at, id_at, group_at}, ids, y)
    ids = [j for j in ids if j not in chosen.texts]

    groups = None
    if group is None:
        groups = _guessed_groups(Samples(table, known, y[known], chosen), ids, reserved, link, label_column)
    elif group_at is not None:
        groups = groups_in(table, group_at, known)
    elif link and isinstance(group, str):
        groups = _groups_beside(link, group, label_column, known)
    if groups and groups.table is table and not groups.is_measured:
        group_at = groups.at
    if id is None and (id_at := _sample_id(table, ids, group_at)) is not None:
        notes.append(f"Took '{table.columns[id_at]}' as the sample id.")
    if groups and groups.note:
        notes.append(groups.note)

    if groups and groups.table is table:
        ids += groups.others
    if groups or id_at is not None:
        chosen = find_features(table, choice, {label_at, id_at, group_at}, ids, y)
    notes += chosen.notes
    coding, (X, _, texts) = learned(table, chosen.columns, chosen.categories, chosen.texts, notes)
    codes = {table.columns[j]: found for j, found in coding.codes.items()}
    if label_at in table.declared.value_labels:
        codes[label_column] = dict(table.declared.value_labels[label_at])
    names, split_at, has_unknowns = sample_names(table, id_at), table.declared.is_test, is_unknown.any()
    descriptions = table.declared.descriptions
    dataset = Dataset(
        X if is_known.all() else X[is_known],
        classes.astype(str)[y[known]],
        list(coding.feature_names(table)),
        names[is_known],
        name=table.name,
        groups=groups.names if groups else None,
        is_test=None if split_at in (None, label_at) else table.values(split_at)[is_known] == 1,
        image_shape=table.image_shape if X.shape[1] == np.prod(table.image_shape or 0) else None,
        unknown_X=X[is_unknown] if has_unknowns else None,
        unknown_names=names[is_unknown] if has_unknowns else None,
        notes=as_diagnostics(notes),
        label_column=label_column,
        id_column=None if id_at is None else table.columns[id_at],
        group_column=groups.column if groups else None,
        feature_columns=[table.columns[j] for j in coding.columns],
        categories={table.columns[j]: levels for j, levels in coding.categories.items()},
        vocabularies={table.columns[j]: words for j, words in coding.vocabularies.items()},
        reading=table.options
        | {name: np.asarray(v, object).tolist() for name, v in given.items() if v is not None},
        codes=codes,
        genotypes=[table.columns[j] for j in coding.columns if j in coding.genotypes],
        descriptions={table.columns[j]: descriptions[j] for j in coding.columns if j in descriptions},
        texts=None if texts is None else texts[is_known],
        unknown_texts=texts[is_unknown] if texts is not None and has_unknowns else None,
    )
    dataset.notes.extend(informative_gaps(dataset, y[known]))
    return dataset


def as_diagnostics(notes: list[str]) -> list[Diagnostic]:
    """A note with no kind of its own tells how the file was read."""
    return [note if isinstance(note, Diagnostic) else Diagnostic(note, "reading") for note in notes]


def read_label_table(source: FileOrFrame, encoding: str | None = None) -> Table:
    """Parse a file of labels. `encoding` is that of the data, and applies if this file is not Unicode.

    With no ids in the file, a space is part of a label, as in "stage 1".
    """
    with _about(name_of(source)):
        table = read_table(source, likely_encoding=encoding)
        if table.separator == " " and not listed_ids(table):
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
        raise type(error)(f"{where}: {error}", error.candidates) from error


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
        with _about(second.name):
            link.take(second.text(groups.at), "groups")  # Refuses an id with two groups.
    return groups


def _groups_beside(link: Join, group: str, label: str, known: np.ndarray) -> Groups:
    second, j = link.second, link.second.index(group)
    if second.columns[j] == label:
        raise DataError(f"'{label}' is the label, so choose another group column.")
    with _about(second.name):
        link.take(second.text(j), "groups")
        return groups_in(second, j, link.rows[known])


def _position(table: Table, column: Column | bool | None) -> int | None:
    return None if column is None or column is False else table.index(column)


def _positions(table: Table, columns: Sequence[Column] | None) -> list[int]:
    return list(dict.fromkeys(map(table.index, _several(columns))))


def _several(items: Sequence | None) -> list:
    return [] if items is None else [items] if isinstance(items, str | int) else list(items)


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
