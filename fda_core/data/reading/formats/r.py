"""R's .rds and .rda. Only vectors are taken from the parsed file, so nothing in it is ever evaluated."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ....runtime.progress import pulse
from ...limits import DataError, check_shape
from ...wording import listed
from ..arrays import from_arrays
from ..options import Options
from ..sparse_matrices import compressed, triplets
from ..table import TRANSPOSED, Table
from ..typed import declaring, from_frame, from_matrix, matrix_orientation, read_frame, with_value_labels

_MOST_IN_RANGES = 1_000_000


@dataclass(frozen=True)
class _Object:
    value: Any
    """An array, a list of objects, or None."""
    attributes: dict[str, _Object]

    def get(self, name: str) -> Any:
        return self.attributes[name].value if name in self.attributes else None

    def is_a(self, *classes: str) -> bool:
        return self.get("class") is not None and any(name in classes for name in self.get("class"))

    def members(self) -> list[tuple[str, _Object]]:
        names = self.get("names")
        return [
            (name or f"[[{k}]]", part)
            for k, (name, part) in enumerate(
                zip([""] * len(self.value) if names is None else names, self.value, strict=True), 1
            )
        ]

    @property
    def is_from_matrix_package(self) -> bool:
        """A general matrix of numbers, truth values or a pattern: sparse in three ways, or dense."""
        return self.is_a(*(f"{kind}g{layout}Matrix" for kind in "dln" for layout in "CRTe"))

    @property
    def is_matrix(self) -> bool:
        return self.is_from_matrix_package or (isinstance(self.value, np.ndarray) and self.value.ndim == 2)

    @property
    def size(self) -> int:
        if self.is_from_matrix_package:
            return max(part.size for part in self.attributes.values())
        return sum(part.size for part in self.value) if isinstance(self.value, list) else np.size(self.value)


def recognizes(raw: bytes) -> bool:
    return (
        re.match(rb"(RD[XA][23]\n)?(X\n\x00{3}[\x02\x03]|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n)", raw)
        is not None
    )


def read(raw: bytes, options: Options) -> Table:
    objects = _parse(raw)
    if len(objects) == 1 and isinstance((only := next(iter(objects.values()))).value, list):
        objects = objects if only.is_a("data.frame") else dict(only.members())
    frames = [name for name, found in objects.items() if found.is_a("data.frame")]
    tables = frames + [name for name, found in objects.items() if found.is_matrix]
    if not tables and not any(isinstance(found.value, np.ndarray) for found in objects.values()):
        raise DataError(
            "The file holds no data frame or matrix. Make one with as.data.frame(), and save that."
        )
    name = options.chosen_sheet(tables) or max(tables, key=lambda name: objects[name].size, default=None)
    vectors = {
        key: np.asarray(_vector(found))
        for key, found in objects.items()
        if isinstance(found.value, np.ndarray) and found.value.ndim == 1
    }
    if name is None:
        return from_arrays(vectors, options)
    notes = [f"Read the object '{name}' out of {listed(tables)}."] if len(tables) > 1 else []
    chosen = objects[name]
    table = (_frame if name in frames else _matrix)(chosen, vectors, options, notes)
    return replace(table, sheets=tables, sheet=name) if len(tables) > 1 else table


def _parse(raw: bytes) -> dict[str, _Object]:
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    expanded = 0

    def sequence(expand: Callable, state: Any) -> Any:
        """1:n is stored as its length, start and step. The library would cut n:1 short."""
        nonlocal expanded
        n, start, step = state.value
        expanded += abs(int(n))
        if expanded > _MOST_IN_RANGES + 4 * len(raw):
            raise DataError(
                f"The file has ranges of {expanded:,} numbers with little beside them, over the limit of "
                f"{_MOST_IN_RANGES:,}. Save the table alone."
            )
        info, first = expand(replace(state, value=np.array([1, start, 1])))
        return info, (start + step * np.arange(int(n))).astype(first.dtype)

    altreps = {
        k: partial(sequence, f) if k.startswith(b"compact") else f for k, f in DEFAULT_ALTREP_MAP.items()
    }
    is_workspace = raw.startswith(b"RD")
    parsed = parse_data(raw, extension=".rda" if is_workspace else ".rds", altrep_constructor_dict=altreps)
    convert = partial(_convert, encoding=parsed.extra.encoding or "utf-8")
    if is_workspace:
        return {name: convert(node) for name, node in _pairs(parsed.object)}
    return {"X": convert(parsed.object)}


def _pairs(node: Any) -> Iterator[tuple[str, Any]]:
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag.referenced_object or node.tag
        yield symbol.value.value.decode(errors="replace"), node.value[0]
        node = node.value[1]


def _convert(node: Any, encoding: str) -> _Object:
    pulse()
    kind = node.info.type.name
    if kind not in ("LGL", "INT", "REAL", "STR", "VEC", "S4"):
        return _Object(None, {})
    attributes = {name: _convert(part, encoding) for name, part in _pairs(node.attributes)}
    if kind == "VEC":
        return _Object([_convert(part, encoding) for part in node.value], attributes)
    value: Any = None if kind == "S4" else node.value
    if kind == "STR":
        value = np.array([_string(part, encoding) for part in node.value], object)
    elif np.ma.is_masked(value) and kind == "LGL":
        value = np.where(value.mask, None, value.data)
    elif np.ma.is_masked(value):
        value = value.astype(float).filled(np.nan)
    if value is not None and "dim" in attributes:
        value = value.reshape(attributes["dim"].value, order="F")
    return _Object(value if value is None else np.asarray(value), attributes)


def _string(node: Any, native: str) -> str:
    """Bits 2 and 3 of the flags mark Latin-1 and UTF-8."""
    encoding = "cp1252" if node.info.gp & 4 else "utf-8" if node.info.gp & 8 else native
    return (node.value or b"").decode(encoding, errors="replace")


def _vector(column: _Object) -> Any:
    if column.is_a("factor"):
        return np.array(["", *column.get("levels")], object)[np.nan_to_num(column.value).astype(int)]
    if column.is_a("Date", "POSIXct"):
        return pd.to_datetime(column.value, unit="D" if column.is_a("Date") else "s", errors="coerce")
    if column.is_a("integer64"):
        return pd.Series(column.value.astype(float).view(np.int64), dtype="Int64").replace(-(2**63), pd.NA)
    is_gap = np.zeros(column.value.shape, bool)  # What SPSS declared missing, as haven keeps it.
    if (codes := column.get("na_values")) is not None:
        is_gap |= np.isin(column.value, codes)
    if (ends := column.get("na_range")) is not None:
        is_gap |= (ends[0] <= column.value) & (column.value <= ends[1])
    if is_gap.any():
        return np.where(is_gap, "" if column.value.dtype == object else np.nan, column.value)
    return column.value


def _dimension_names(matrix: _Object) -> list[np.ndarray | None]:
    names = matrix.get("dimnames") or matrix.get("Dimnames")
    return [None, None] if names is None else [side.value for side in names]


def _frame(frame: _Object, vectors: dict[str, np.ndarray], options: Options, notes: list[str]) -> Table:
    """Vectors saved beside it, one value a row, are facts about the samples."""
    parts, labels = [], {}
    for name, column in frame.members():
        if not isinstance(column.value, np.ndarray):
            notes.append(f"Left out the column '{name}', holding lists or records.")
        elif column.is_matrix:  # Spectra are kept so.
            inner = _dimension_names(column)[1]
            names = [f"{name}.{j + 1}" for j in range(column.value.shape[1])] if inner is None else inner
            parts.append(pd.DataFrame(column.value, columns=[name] if len(names) == 1 else names))
        else:
            parts.append(pd.DataFrame({name: _vector(column)}))
            if codes := column.attributes.get("labels"):  # From haven.
                labels[name] = dict(zip(codes.value, codes.get("names"), strict=True))
    data, row_names = pd.concat(parts, axis=1) if parts else pd.DataFrame(), frame.get("row.names")
    is_counted = row_names is None or len(row_names) != len(data) or pd.isna(row_names).any()
    beside = {name: v for name, v in vectors.items() if len(v) == len(data) and name not in data}
    data = pd.concat([data, pd.DataFrame(beside, index=data.index)], axis=1)
    table = read_frame(data if is_counted else data.set_axis(row_names), options, notes)
    if table.orientation == "columns":
        return table
    table = declaring(
        table, annotations=frozenset(range(len(table.columns) - len(beside), len(table.columns)))
    )
    return with_value_labels(table, {table.index(name): names for name, names in labels.items()}, set())


def _from_slots(matrix: _Object) -> Any:
    shape, values, rows, columns, starts = map(matrix.get, ("Dim", "x", "i", "j", "p"))
    values = np.ones(len(columns if rows is None else rows)) if values is None else values.astype(float)
    if rows is None and columns is None:
        check_shape(*map(int, shape))
        return values.reshape(shape, order="F")
    if starts is None:
        return triplets(values, rows, columns, shape)
    if rows is None:
        return compressed("csr", values, columns, starts, shape)
    return compressed("csc", values, rows, starts, shape)


def _matrix(matrix: _Object, vectors: dict[str, np.ndarray], options: Options, notes: list[str]) -> Table:
    """Vectors saved beside it, one value a sample, are facts about the samples."""
    X = _from_slots(matrix) if matrix.is_from_matrix_package else matrix.value
    down, across = _dimension_names(matrix)
    lengths = [len(vector) for vector in vectors.values() if len(vector) in X.shape]
    orientation = options.orientation_by_names(*(() if side is None else side for side in (across, down)))
    n_labels = X.shape[0] if X.shape[0] in lengths else lengths[0] if lengths else options.n_labels
    orientation = orientation or matrix_orientation(X.shape, n_labels, options)
    if orientation == "columns":
        X, down, across = X.T, across, down
        notes.append(TRANSPOSED)
    facts = {} if down is None else {"sample": down}
    facts |= {name: vector for name, vector in vectors.items() if len(vector) == X.shape[0]}
    frame = from_frame(pd.DataFrame(facts, index=range(X.shape[0])), notes)
    return replace(
        from_matrix(X, across, frame, notes, ids=() if down is None else (0,)), orientation=orientation
    )
