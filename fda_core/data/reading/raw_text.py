"""New samples for a data set of free text, which need not come as a table."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..dataset import Dataset
from ..limits import DataError
from .files import name_of, read_text
from .names import loosely
from .table import Table


def text_table(source: Any, dataset: Dataset, parse: Callable[[], Table], encoding: str | None) -> Table:
    """With the data set's one column: from strings, or from a file that `parse` may find to be a table."""
    [column] = dataset.columns
    if isinstance(source, str) and not _is_path(source):
        return _table([source], column)
    if isinstance(source, list | tuple | np.ndarray | pd.Series):
        cells = pd.Series(list(source), dtype=object).fillna("")
        if all(isinstance(cell, str) for cell in cells):
            return _table(cells, column)

    name, table = name_of(source), None
    try:
        table = parse()
    except DataError:
        if isinstance(source, pd.DataFrame | list | tuple) or (
            isinstance(source, str | Path) and Path(source).is_dir()
        ):
            raise
    if table is not None and table.declared.free_text:
        columns = [column if j in table.declared.free_text else n for j, n in enumerate(table.columns)]
        return replace(table, columns=columns)
    if table is not None and table.format != "text":
        return table

    text = read_text(source, encoding).removeprefix("\ufeff")
    lines = [line for line in text.splitlines() if line.strip()]
    if lines and loosely(lines[0].strip('" ')) == loosely(column):
        return _table(_cells(text, lines)[1:], column, name)
    if lines and loosely(column) in (loosely(cell.strip('" ')) for cell in re.split("[,;\t|]", lines[0])):
        return table if table is not None else parse()  # It has a header, so its fault is the user's to see.
    if table is not None and (table.find(column) is not None or _has_other_columns(table)):
        return table
    if "\0" in text:
        raise DataError(f"{name} is not text, nor a table with the column '{column}'.")
    if dataset.id_column == "file":  # Its own samples were whole files.
        return _table([text.strip()], column, name, "Read the whole file as one text.")
    return _table(_cells(text, lines), column, name, "Read each line as one text.")


def _is_path(source: str) -> bool:
    """A mistyped name of a file must be refused, and not classified."""
    with suppress(OSError, ValueError):
        if Path(source).exists():
            return True
    return re.fullmatch(r"\S+\.[a-zA-Z]\w{1,6}|[\w. ~:-]*[/\\]\S*", source[:300]) is not None


def _has_other_columns(table: Table) -> bool:
    """Whether commas part a header of short names, and not the clauses of sentences."""
    is_parted = table.separator != " " and len(table.columns) > 1 and not table.name.endswith(".txt")
    return is_parted and bool(table.header) and all(re.fullmatch(r"\w+( \w+)?", n) for n in table.columns)


def _cells(text: str, lines: list[str]) -> list[str]:
    """The lines, or the cells of one column if a spreadsheet has put quotation marks around them."""
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(text, newline=""), delimiter="\x1f", strict=True)
        return [cell for row in rows if (cell := " ".join(row)).strip()]
    return lines


def _table(texts: Iterable[str], column: str, name: str = "data", *notes: str) -> Table:
    cells = np.array(list(texts), object)
    if not len(cells):
        raise DataError("There is no text to classify. Give at least one.")
    return Table(
        [column], ["text"], np.full((len(cells), 1), np.nan), {0: cells}, notes=list(notes), name=name
    )
