"""The second step of reading, which gives the columns their roles, and both steps in one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...diagnostics import as_diagnostics
from ..dataset import Dataset
from .files import FileOrFrame, name_of
from .layout.cells import spell
from .parsing import read_table
from .roles.assignment import Column, Roles, Wishes, assign
from .roles.coding import learned
from .roles.columns import listed_ids
from .roles.gaps import informative_gaps
from .roles.joining import blaming_labels
from .roles.summaries import without_summaries
from .table import Table

T = TypeVar("T")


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
    wishes = Wishes(
        label,
        id,
        group,
        None if features is None else _several(features) or [],
        [spell(name) for name in _several(exclude_classes) or ()] or None,
        merge_labels,
        _several(add_features),
        _several(exclude_features),
        _several(categories),
    )
    given = asdict(wishes) | {"merge_labels": None if merge_labels else False}
    given["labels"] = None if labels is None else labels.name
    reading = {name: np.asarray(v, object).tolist() for name, v in given.items() if v is not None}
    notes = list(table.notes)
    roles = assign(without_summaries(table, notes), wishes, labels, notes)
    return _built(roles, table.options | reading, notes)


def _built(roles: Roles, reading: dict[str, Any], notes: list[str]) -> Dataset:
    def by_name(by_position: Mapping[int, T]) -> dict[str, T]:
        return {table.columns[j]: value for j, value in by_position.items()}

    table, declared, features, groups = roles.table, roles.table.declared, roles.features, roles.groups
    coding, (X, _, texts) = learned(table, features.columns, features.categories, features.texts, notes)
    label_codes = {j: dict(labels) for j, labels in declared.value_labels.items() if j == roles.label_at}
    names, is_known, is_unknown = sample_names(table, roles.id_at), roles.y >= 0, roles.is_unknown
    y, has_unknowns, split_at = roles.y[is_known], is_unknown.any(), declared.is_test
    dataset = Dataset(
        X if is_known.all() else X[is_known],
        roles.classes.astype(str)[y],
        list(coding.feature_names(table)),
        names[is_known],
        name=table.name,
        groups=groups.names if groups else None,
        is_test=None if split_at in (None, roles.label_at) else table.values(split_at)[is_known] == 1,
        image_shape=table.image_shape if X.shape[1] == np.prod(table.image_shape or 0) else None,
        unknown_X=X[is_unknown] if has_unknowns else None,
        unknown_names=names[is_unknown] if has_unknowns else None,
        notes=as_diagnostics(notes, "reading"),
        label_column=roles.label,
        id_column=None if roles.id_at is None else table.columns[roles.id_at],
        group_column=groups.column if groups else None,
        feature_columns=[table.columns[j] for j in coding.columns],
        categories=by_name(coding.categories),
        vocabularies=by_name(coding.vocabularies),
        reading=reading,
        codes=by_name(coding.codes | label_codes),
        genotypes=[table.columns[j] for j in sorted(coding.genotypes)],
        descriptions=by_name(
            {j: declared.descriptions[j] for j in coding.columns if j in declared.descriptions}
        ),
        texts=None if texts is None else texts[is_known],
        unknown_texts=texts[is_unknown] if texts is not None and has_unknowns else None,
    )
    dataset.notes.extend(informative_gaps(dataset, y))
    return dataset


def read_label_table(source: FileOrFrame, encoding: str | None = None) -> Table:
    """Parse a file of labels. `encoding` is that of the data, and applies if this file is not Unicode.

    With no ids in the file, a space is part of a label, as in "stage 1".
    """
    with blaming_labels(name_of(source)):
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


def _several(items: Sequence | None) -> list | None:
    """One name will do for a list of one, and an empty list is no wish."""
    return None if items is None else [items] if np.isscalar(items) else list(items) or None
