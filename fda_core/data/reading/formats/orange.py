"""Orange's .tab and .csv: names, types and roles on three lines, or on one as prefixes such as cD#."""

from __future__ import annotations

import io
import re
from itertools import islice

import numpy as np

from ...limits import DataError
from ..layout.splitting import rows_of, split_grid
from ..options import Options
from ..table import Declared, Table, unique_names
from ..tabulating import typed_columns

_TYPES = {"C": "c continuous numeric n", "D": "d discrete categorical", "S": "s string text", "T": "t time"}
_TYPE_OF = {word: letter for letter, words in _TYPES.items() for word in words.split()}
_ROLES = {"class": "c", "c": "c", "meta": "m", "m": "m", "ignore": "i", "i": "i", "weight": "m", "w": "m"}
_LONGEST_CELL = 1000
_PREFIX = re.compile(r"([cmiw]?[CDST]|[CDST]?[cmiw])#(.+)")


def recognizes(utf8: bytes) -> bool:
    return _declarations(utf8) is not None


def read(utf8: bytes, options: Options) -> Table:
    separator, n_lines, columns = _declarations(utf8) or ("\t", 0, [])
    notes: list[str] = []
    # These stand for no value in a column of any type, the class included.
    cell = rf'(?<=[{separator}\n]) *+("?)(?:~|NA|nan|\.)\1 *+(?![^{separator}\n])'
    grid = split_grid(re.sub(cell.encode(), b"?", utf8), separator, options.decimal, notes)
    grid = grid.rows(grid.row_places > n_lines).columns(slice(len(columns)))
    if not len(grid):
        raise DataError("The file has no data below its header. Choose one that holds a table.")
    kinds, numbers = typed_columns(grid)
    for j, (_, letters) in enumerate(columns):
        if set(letters) & set("DST") and kinds[j] != "empty":
            kinds[j], numbers[:, j] = "text", np.nan
        elif "C" in letters and not np.isnan(numbers[:, j]).all():
            kinds[j] = "number"
    classes = [j for j, (_, letters) in enumerate(columns) if "c" in letters]
    facts = frozenset(j for j, (_, letters) in enumerate(columns) if set(letters) & set("cmiwS"))
    is_typed = all(set(letters) & set(_TYPES) for _, letters in columns)
    declared = Declared(
        label=classes[0] if len(classes) == 1 else None,
        annotations=facts,
        dates=frozenset(j for j, (_, letters) in enumerate(columns) if "T" in letters),
        is_complete=is_typed,
    )
    names = unique_names([name for name, _ in columns], notes)
    return Table(names, kinds, numbers, grid, declared, places=grid.row_places, notes=notes)


def _declarations(utf8: bytes) -> tuple[str, int, list[tuple[str, str]]] | None:
    """The separator, the number of lines of header, and each column's name and letters."""
    if not re.match(
        rb'[^\n]*(#|\n[\t,"]*+([^-\d\t,"]|[^\t,\n ]*+ ))', utf8
    ):  # Most tables are ruled out unparsed.
        return None
    lines = [line.decode() for line in islice(io.BytesIO(utf8), 3)]
    separator = "\t" if "\t" in lines[0] else ","
    if len(lines) < 3 or any(len(line) > _LONGEST_CELL * (line.count(separator) + 1) for line in lines):
        return None
    names, types, flags = ([cell.strip() for cell in next(rows_of([line], separator))] for line in lines)
    types, flags = (row + [""] * (len(names) - len(row)) for row in (types, flags))
    roles = [word for cell in flags for word in re.split(r"(?<!\\) ", cell) if word and "=" not in word]
    # A discrete type may be a list of its values.
    is_typed = all(not cell or cell in _TYPE_OF or " " in cell for cell in types)
    is_typed &= "class" in roles or any(cell in _TYPE_OF for cell in types)
    if is_typed and all(word in _ROLES for word in roles):
        letters = [
            _TYPE_OF.get(kind, "D" if kind else "") + "".join(_ROLES.get(word, "") for word in flag.split())
            for kind, flag in zip(types, flags, strict=False)
        ]
        return separator, 3, list(zip(names, letters, strict=False))
    prefixes = [_PREFIX.fullmatch(name) if "#" in name else None for name in names]
    if any(found and found[1] != "S" and not found[2].strip().isdigit() for found in prefixes):
        return (
            separator,
            1,
            [(f[2], f[1]) if f else (name, "") for f, name in zip(prefixes, names, strict=True)],
        )
    return None
