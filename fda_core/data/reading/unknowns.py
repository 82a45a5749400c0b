"""New samples in a second file, lined up with the features of a data set."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from ..dataset import Dataset, Matrix
from ..limits import DataError
from ..wording import counted, listed, named
from .building import sample_names
from .files import FileOrFrame
from .options import PARSING
from .parsing import read_table
from .roles.columns import find_ids
from .roles.features import dense, feature_matrix
from .roles.labels import respelled_labels
from .table import Table


@dataclass(frozen=True, eq=False)
class Unknowns:
    """New samples, with the features of a data set in the same order."""

    X: Matrix
    names: np.ndarray
    notes: list[str]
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


def read_unknowns(source: FileOrFrame, dataset: Dataset, **options: Any) -> Unknowns:
    """Read samples to classify, matching columns by name wherever both sides have names.

    Parameters
    ----------
    source : path, open file or DataFrame
    dataset : Dataset
        The options that its own file was given apply to this one too, unless it cannot be read with them.
    **options
        Those of `read_table`. They take precedence.
    """
    inherited = {name: v for name, v in dataset.reading.items() if name in PARSING and name not in options}
    options = {"likely_encoding": inherited.pop("encoding", None)} | options
    try:
        unknowns = _read(source, dataset, inherited | options)
    except DataError as error:
        if not inherited:
            raise
        try:
            return _read(source, dataset, options)
        except DataError as other:
            raise (error if isinstance(error, _Mismatch) else other) from None
    if inherited := {name: v for name, v in inherited.items() if getattr(unknowns.table, name) is not None}:
        settings = ", ".join(f"{name} {value!r}" for name, value in inherited.items())
        unknowns.notes.insert(0, f"Read with the options of the training file: {settings}.")
    return unknowns


class _Mismatch(DataError):
    """The file could be parsed, but does not have the features."""


def _read(source: FileOrFrame, dataset: Dataset, options: dict[str, Any]) -> Unknowns:
    wanted = dataset.feature_columns or dataset.feature_names
    table = read_table(source, expected_columns=wanted, **options)
    notes = list(table.notes)
    if table.format == "libsvm":
        table = _with_zeros(table, wanted)
    columns = _match(table, wanted, notes)

    levels = {
        j: dataset.categories[n] for j, n in zip(columns, wanted, strict=True) if n in dataset.categories
    }
    _check_numeric(table, [j for j in columns if j not in levels], notes)
    X = feature_matrix(table, columns, levels, notes)

    used = set(columns)
    ids = [table.find(dataset.id_column or ""), *find_ids(table)]
    label_at = table.find(dataset.label_column or "")
    id_at = next((j for j in ids if j is not None and j not in used and j != label_at), None)
    if extra := [
        name for j, name in enumerate(table.columns) if j not in used and j not in (id_at, label_at)
    ]:
        notes.append(f"Ignored {named('column', extra)}, not among the features.")
    X = sparse.csr_matrix(X) if sparse.issparse(dataset.X) else dense(X)
    labels = None
    if label_at is not None and label_at not in used:
        labels = respelled_labels(table, label_at, np.unique(dataset.y), notes)
    return Unknowns(X, sample_names(table, id_at), notes, labels, table)


def _match(table: Table, wanted: list[str], notes: list[str]) -> list[int]:
    found = [table.find(name) for name in wanted]
    missing = [name for name, j in zip(wanted, found, strict=True) if j is None]
    is_nameless = len(table.unnamed) >= len(table.columns) - len(table.declared.annotations)
    if is_nameless or all(re.fullmatch(r"column \d+", name) for name in wanted):
        numeric = [j for j, kind in enumerate(table.kinds) if kind != "text"]
        numeric = [j for j in numeric if j not in table.declared.annotations]
        by_order = (
            list(range(len(table.columns))),
            numeric if missing else [j for j in found if j is not None],
            [j for j in numeric if j not in find_ids(table)] if len(numeric) == len(wanted) + 1 else [],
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


def _check_numeric(table: Table, columns: list[int], notes: list[str]) -> None:
    """A column with no numbers would be filled in silently. One sample may well be below a limit, though."""
    if len(columns) > 1 and all(table.kinds[j] != "number" for j in columns):
        raise _Mismatch(
            f"{table.name} has no numbers for the features. Check the sheet and the decimal mark."
        )
    for j in columns:
        if table.kinds[j] == "text" and np.isnan(table.values(j)).all():
            if digits := [text for text in table.text(j) if re.match(r"[-+]?[.,]?\d", text)]:
                raise _Mismatch(
                    f"The column '{table.columns[j]}' has text such as {listed(digits[:1])} where the data "
                    "set has numbers. Check its type, and the decimal mark."
                )
            notes.append(f"The column '{table.columns[j]}' has no numbers.")


def _with_zeros(table: Table, wanted: list[str]) -> Table:
    """A libsvm file does not mention the features that are zero throughout."""
    present = set(table.columns)
    absent = [name for name in wanted if name not in present and name[0] == "x" and name[1:].isdigit()]
    numbers = sparse.hstack([table.numbers, sparse.csr_matrix((len(table), len(absent)))], format="csr")
    kinds = table.kinds + ["number"] * len(absent)
    return replace(table, columns=table.columns + absent, kinds=kinds, numbers=numbers)
