"""Tables from data whose types are known: a DataFrame, or a matrix with facts about its samples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ..limits import MAX_PADDING, DataError, check_shape, is_mostly_padding
from ..wording import counted, listed, named
from .layout.cells import CENSORED, NUMBER, TEXT, WORD, interpret, spell
from .layout.grid import Grid
from .options import Options
from .table import TRANSPOSED, Declared, Table, unique_names
from .tabulating import to_table, typed_columns

_EXACT = 2**53  # Larger whole numbers, which can only be ids, do not survive as floats.


def read_frame(frame: pd.DataFrame, options: Options, notes: Sequence[str] = ()) -> Table:
    """The index names the samples, unless it merely counts them."""
    if frame.empty:
        raise DataError("The table has no rows of plain values. Save one number or word in each cell.")
    check_shape(*frame.shape)
    index = frame.index.to_frame(index=False).set_axis([name or "" for name in frame.index.names], axis=1)
    if frame.index.names == [None] and frame.index.equals(pd.RangeIndex(len(frame))):
        index = index.iloc[:, :0]
    k = index.shape[1]
    table = from_frame(pd.concat([index, frame.reset_index(drop=True)], axis=1), list(notes))
    declared = Declared(ids=tuple(range(k)), n_index=k, dates=table.declared.dates - set(range(k)))
    table = replace(table, declared=declared, orientation="rows")
    side = table.text(0, slice(100_000)) if k or table.kinds[0] == "text" else ()
    if options.orientation_by_names(table.columns, side) == "columns":
        return _transposed(table, has_names=bool(len(side)))
    return table


def from_frame(frame: pd.DataFrame, notes: list[str]) -> Table:
    """Each column keeps its type. True and false are both words and the numbers 1 and 0."""
    names = [" ".join(map(spell, name)) if isinstance(name, tuple) else spell(name) for name in frame.columns]
    is_real = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], bool)
    numbers, texts = np.full(frame.shape, np.nan), {}
    numbers[:, is_real] = frame.iloc[:, is_real].to_numpy(float, na_value=np.nan)
    kinds = np.where(np.isnan(numbers).all(axis=0), "empty", "number").tolist()
    is_long = np.array([dtype.kind in "iu" for dtype in frame.dtypes], bool)
    is_long[is_long] = (np.abs(numbers[:, is_long]) >= _EXACT).any(axis=0)
    for j in np.flatnonzero(~is_real | is_long).tolist():
        kinds[j], numbers[:, j], texts[j] = _column(frame.iloc[:, j])
    dates = frozenset(j for j in texts if _holds_dates(frame.iloc[:, j]))
    unnamed = frozenset(j for j, name in enumerate(names) if not name)
    return Table(
        unique_names(names, notes), kinds, numbers, texts, Declared(dates=dates), unnamed, notes=notes
    )


def _holds_dates(column: pd.Series) -> bool:
    values = column.iloc[:100].dropna()
    return column.dtype.kind == "M" or (len(values) > 0 and all(isinstance(value, date) for value in values))


def _column(column: pd.Series) -> tuple[str, np.ndarray | float, np.ndarray]:
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # Lists or records.
        codes, values = pd.factorize(column.map(str))
    words = [spell(value).strip() for value in values]
    text = np.array([*words, ""], object)[codes]
    holds_numbers = column.dtype.kind == "b" or (
        column.dtype == object and any(isinstance(v, Real | np.bool_ | Decimal) for v in values)
    )
    if holds_numbers:  # Mixed objects declare nothing, so they are read as a spreadsheet's cells are.
        kinds, numbers = typed_columns(_grid([*words, ""], codes[:, None]))
        return kinds[0], numbers[:, 0], text
    return "text" if any(words) else "empty", np.nan, text


def with_value_labels(table: Table, labels: dict[int, dict[Any, str]], nominal: set[int]) -> Table:
    """Labels become the text of a column. Its codes remain numbers, unless they are declared to be names."""
    texts, kinds, coded = dict(table.texts), list(table.kinds), set()  # type: ignore[arg-type]
    spelled = {
        j: {spell(code).strip(): name for code, name in names.items() if name} for j, names in labels.items()
    }
    for j, known in spelled.items():
        places, codes = table.factorized(j)
        texts[j] = np.array([known.get(code, code) if code else "" for code in codes], object)[places]
        if set(codes) - {""} <= set(known):
            coded.add(j)
            kinds[j] = "text" if j in nominal and kinds[j] == "number" else kinds[j]
    return declaring(replace(table, texts=texts, kinds=kinds), coded=frozenset(coded), value_labels=spelled)


def declaring(table: Table, **declared: Any) -> Table:
    """The table, with more that its file says about it."""
    return replace(table, declared=replace(table.declared, **declared))


def check_padding(rows: int, columns: int, written: int) -> None:
    """Before cells that a file leaves out are laid out in full."""
    if is_mostly_padding(rows, columns, written):
        raise DataError(
            f"The file implies a table of {rows:,} × {columns:,} with little in it, over the limit of "
            f"{MAX_PADDING:,} empty cells. Save it with fewer columns of words."
        )


def _grid(words: Sequence[str] | np.ndarray, at: np.ndarray) -> Grid:
    return Grid.of(interpret(pa.chunked_array([words], TEXT), ".", []), at % len(words))


def from_words(columns: Mapping[str, Sequence[str] | np.ndarray], notes: list[str]) -> Table:
    """Columns of text whose types the file does not declare."""
    words = np.array(list(columns.values()), object)
    grid = _grid(words.ravel(), np.arange(words.size).reshape(words.shape).T)
    kinds, numbers = typed_columns(grid)
    return Table(unique_names(list(columns), notes), kinds, numbers, grid, notes=notes)


def from_matrix(
    X: Any, names: Sequence[str] | np.ndarray | None, facts: Table | None, notes: list[str], **declared: Any
) -> Table:
    """A matrix of measurements, one sample a row, after the columns of `facts` about its samples.

    A sparse one must come from `sparse_matrices`, which checks it.
    """
    n, p = X.shape
    if not n:
        raise DataError("The matrix of features is empty. Choose a file that holds data.")
    if X.dtype.kind not in "biuf":
        raise DataError("The matrix of features does not hold real numbers. Save one that does.")
    check_shape(n, p, stored=max(X.nnz, n) if sparse.issparse(X) else None)
    facts = Table([], [], np.empty((n, 0))) if facts is None else facts
    if len(facts) != n or (names is not None and len(names) != p):
        raise DataError("The names in the file do not match its matrix in number. Save it again.")
    if sparse.issparse(X):
        numbers = sparse.hstack([sparse.csr_matrix(facts.numbers), sparse.csr_matrix(X, dtype=float)], "csr")
        numbers.sum_duplicates()
        is_empty = np.zeros(p, bool)
    else:
        numbers, is_empty = np.hstack([facts.numbers, X], dtype=float), np.isnan(X).all(axis=0)
    k = len(facts.columns)
    # The features get their names first, so that these do not depend on what else the file holds.
    features = [f"x{j + 1}" for j in range(p)] if names is None else list(names)
    columns = unique_names(features + facts.columns, notes)
    return Table(
        columns[p:] + columns[:p],
        facts.kinds + np.where(is_empty, "empty", "number").tolist(),
        numbers,
        facts.texts,
        replace(facts.declared, annotations=frozenset(range(k)), is_complete=True, **declared),
        unnamed=frozenset(range(k, k + p) if names is None else ()),
        notes=notes,
    )


def from_assay(
    grid: Grid,
    names: np.ndarray,
    facts: Mapping[str, Sequence[str] | np.ndarray],
    notes: list[str],
    **declared: Any,
) -> Table:
    """Measurements with the samples in columns, and facts about the samples, beginning with their ids."""
    if len(words := grid.text(grid.at[np.isin(grid.kinds, (WORD, CENSORED))])):
        notes.append(f"Read {counted(len(words), 'cell')} of text as missing: {listed(pd.unique(words))}.")
    X = np.where(grid.kinds == NUMBER, grid.numbers(), np.nan).T
    return from_matrix(X, names, from_words(facts, notes), notes, ids=(0,), **declared)


def matrix_orientation(shape: tuple[int, ...], n_labels: int | None, options: Options) -> str:
    """A bare matrix does not say which way it lies, but the number of labels or of features does."""
    if options.orientation:
        return options.orientation
    if n_labels:
        return "columns" if shape[0] != n_labels == shape[-1] else "rows"
    n_features = len(options.expected_columns)
    return "columns" if len(shape) == 2 and shape[1] != n_features == shape[0] > 1 else "rows"


def _transposed(table: Table, has_names: bool) -> Table:
    """The columns of numbers become the samples."""
    notes, names = [*table.notes, TRANSPOSED], table.text(0) if has_names else None
    samples = [j for j in range(has_names, len(table.columns)) if table.kinds[j] == "number"]
    if not samples or np.isnan(table.values(samples[0])[table.text(samples[0]) != ""]).any():
        # A row of classes has robbed the columns of their types.
        words = np.array([[name, *table.text(j)] for j, name in enumerate(table.columns)], object)
        grid = _grid(words.ravel(), np.arange(words.size).reshape(words.shape).T)
        return replace(to_table(grid, Options(header=True, orientation="columns"), table.notes), header=None)
    if others := sorted(set(range(has_names, len(table.columns))) - set(samples)):
        notes.append(f"Skipped {named('column', [table.columns[j] for j in others])}: not measurements.")
    ids = pd.DataFrame({"sample": [table.columns[j] for j in samples]})
    turned = from_matrix(table.numbers[:, samples].T, names, from_frame(ids, []), notes)
    return replace(turned, declared=Declared(ids=(0,)), orientation="columns")
