"""New samples in a second file, lined up with the features of a data set."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...diagnostics import Diagnostic, as_diagnostics
from ..dataset import Dataset, Matrix
from ..limits import DataError
from ..wording import counted, listed, named
from .building import sample_names
from .files import FileOrFrame
from .names import are_positions
from .options import PARSING
from .parsing import read_table
from .raw_text import text_table
from .roles.coding import Coding, applied, dense
from .roles.columns import find_ids
from .roles.labels import respelled_labels
from .roles.numbers import number_in
from .roles.summaries import without_summaries
from .roles.units import expected_units, without_units
from .table import Table


@dataclass(frozen=True, eq=False)
class Unknowns:
    """New samples, with the features of a data set in the same order."""

    X: Matrix
    names: np.ndarray
    notes: list[Diagnostic]
    labels: np.ndarray | None = None
    """Where the file has the data set's label column: each sample's class, or "" for none."""
    table: Table | None = None
    """The file as it was parsed."""
    unseen: dict[str, np.ndarray] = field(default_factory=dict)
    """For each column that has any, which rows have a category that the data set does not."""
    texts: np.ndarray | None = None
    """The free text of each row, as objects."""

    def __repr__(self) -> str:
        return f"<Unknowns: {counted(self.X.shape[0], 'sample')}, {counted(self.X.shape[1], 'feature')}>"


def read_unknowns(
    source: FileOrFrame, dataset: Dataset, unneeded: Collection[str] = (), **options: Any
) -> Unknowns:
    """Read samples to classify, matching columns by name wherever both sides have names.

    Parameters
    ----------
    source : path, open file or DataFrame
        For a data set of images also an image or a folder, and for one of free text a list of strings.
    dataset : Dataset
        The options that its own file was given apply to this one too, unless it cannot be read with them.
    unneeded : list of str
        Further columns of the training file, which must not be taken for ids.
    **options
        Those of `read_table`. They take precedence.

    Returns
    -------
    Unknowns
        Its `X` has shape (n_new, n_features).
    """
    inherited = {name: v for name, v in dataset.reading.items() if name in PARSING and name not in options}
    options = {"likely_encoding": inherited.pop("encoding", None)} | options
    try:
        unknowns = _read(source, dataset, unneeded, inherited | options)
    except DataError as error:
        if not inherited:
            raise
        try:
            return _read(source, dataset, unneeded, options)
        except DataError as other:
            raise (error if isinstance(error, _Mismatch) else other) from None
    if inherited := {name: v for name, v in inherited.items() if getattr(unknowns.table, name) is not None}:
        settings = ", ".join(f"{name} {value!r}" for name, value in inherited.items())
        unknowns.notes.insert(
            0, Diagnostic(f"Read with the options of the training file: {settings}.", "reading")
        )
    return unknowns


class _Mismatch(DataError):
    """The file could be parsed, but does not have the features."""


def _read(
    source: FileOrFrame, dataset: Dataset, unneeded: Collection[str], options: dict[str, Any]
) -> Unknowns:
    wanted = dataset.columns
    parse = partial(
        read_table, source, expected_columns=wanted, expected_image=dataset.image_shape, **options
    )
    is_text = len(wanted) == 1 and wanted[0] in dataset.vocabularies
    table = text_table(source, dataset, parse, options.get("encoding")) if is_text else parse()
    notes = list(table.notes)
    table = without_summaries(table, notes)
    if table.format == "libsvm":
        table = _with_zeros(table, wanted)
    coding = _coding(dataset, _match(table, dataset, notes))
    table = without_units(table, expected_units(table, coding.numeric, coding.codes))
    _check_numeric(table, coding, notes)
    X, unseen, texts = applied(table, coding, notes)

    used = set(coding.columns)
    ids = [
        table.find(dataset.id_column or ""),
        *(j for j in find_ids(table) if table.columns[j] not in unneeded),
    ]
    label_at = table.find(dataset.label_column or "")
    id_at = next((j for j in ids if j is not None and j not in used and j != label_at), None)
    if extra := [
        name for j, name in enumerate(table.columns) if j not in used and j not in (id_at, label_at)
    ]:
        notes.append(f"Ignored {named('column', extra)}, not among the features.")
    labels = None
    if label_at is not None and label_at not in coding.columns:
        value_labels = dataset.codes.get(dataset.label_column or "", {})
        labels = respelled_labels(table, label_at, pd.unique(dataset.y), value_labels, notes)
    return Unknowns(
        sparse.csr_matrix(X) if sparse.issparse(dataset.X) else dense(X),
        sample_names(table, id_at),
        as_diagnostics(notes, "reading"),
        labels,
        table,
        {name: unseen[j] for j, name in zip(coding.columns, wanted, strict=True) if j in unseen},
        texts,
    )


def _coding(dataset: Dataset, columns: list[int]) -> Coding:
    """That of the data set, for a table that has its columns at these positions."""
    at = dict(zip(dataset.columns, columns, strict=True))

    def placed(by_name: dict[str, Any]) -> dict[int, Any]:
        return {at[name]: value for name, value in by_name.items() if name in at}

    genotypes = {at[name] for name in dataset.genotypes if name in at}
    return Coding(
        columns, placed(dataset.categories), placed(dataset.vocabularies), placed(dataset.codes), genotypes
    )


def _match(table: Table, dataset: Dataset, notes: list[str]) -> list[int]:
    wanted = dataset.columns
    found = [table.find(name) for name in wanted]
    missing = [name for name, j in zip(wanted, found, strict=True) if j is None]
    is_nameless = len(table.unnamed) >= len(table.columns) - len(table.declared.annotations)
    if is_nameless or are_positions(wanted):
        has_words = bool(dataset.categories or dataset.vocabularies)
        usable = [j for j, kind in enumerate(table.kinds) if kind != "text" or has_words]
        usable = [j for j in usable if j not in table.declared.annotations]
        by_order = (
            list(range(len(table.columns))),
            usable if missing else [j for j in found if j is not None],
            [j for j in usable if j not in find_ids(table)] if len(usable) == len(wanted) + 1 else [],
        )
        for columns in by_order:
            if len(columns) == len(wanted):
                notes.append(
                    f"The columns have no names to go by, so they were matched by order: {listed(wanted)}."
                )
                return columns
    if missing:
        raise _Mismatch(
            f"{table.name} lacks {counted(len(missing), 'column')} of the data set: {listed(missing, 20)}. "
            f"Add or rename them; the file has {listed(table.columns)}."
        )
    return [j for j in found if j is not None]


def _check_numeric(table: Table, coding: Coding, notes: list[str]) -> None:
    """A column with no numbers would be filled in silently. One sample may well be below a limit, though."""
    lacking = [j for j in coding.numeric if table.kinds[j] == "empty"]
    for j in coding.numeric:
        if table.kinds[j] != "text" or not np.isnan(table.values(j)).all():
            continue
        texts, codes = table.factorized(j)[1], coding.codes.get(j, {})
        unread = [text for text in texts if np.isnan(number_in(text, codes))]
        if digits := [text for text in unread if re.match(r"[-+]?[.,]?\d", text)]:
            raise _Mismatch(
                f"The column '{table.columns[j]}' has text such as {listed(digits[:1])} where the data "
                "set has numbers. Check its type, and the decimal mark."
            )
        if len(unread) == len(texts):
            lacking.append(j)
            notes.append(f"The column '{table.columns[j]}' has no numbers.")
    if len(lacking) == len(coding.columns) > 1:
        raise _Mismatch(
            f"{table.name} has no numbers for the features. Check the sheet and the decimal mark."
        )


def _with_zeros(table: Table, wanted: list[str]) -> Table:
    """A libsvm file does not mention the features that are zero throughout."""
    present = set(table.columns)
    absent = [name for name in wanted if name not in present and name[0] == "x" and name[1:].isdigit()]
    numbers = sparse.hstack([table.numbers, sparse.csr_matrix((len(table), len(absent)))], format="csr")
    kinds = table.kinds + ["number"] * len(absent)
    return replace(table, columns=table.columns + absent, kinds=kinds, numbers=numbers)
