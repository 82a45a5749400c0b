"""AnnData's .h5ad, in the layouts before and since version 0.7."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...limits import DataError, check_shape
from ...wording import listed
from ..hdf5 import SIGNATURE, Hdf5, attribute, is_group
from ..layout.cells import spell
from ..options import Options
from ..sparse_matrices import compressed
from ..table import Table
from ..typed import from_frame, from_matrix


def recognizes(raw: bytes) -> bool:
    return raw.startswith(SIGNATURE)


def read(raw: bytes, options: Options) -> Table:
    file = Hdf5(raw)
    root = file.root
    matrices = {"X": root["X"]} if "X" in root and getattr(root["X"], "shape", True) else {}
    matrices |= dict(root.get("layers", {}).items())
    if not (matrices and "obs" in root and "var" in root):
        raise DataError(
            f"The file is HDF5 with {listed(list(root)) or 'nothing'} in it, and not AnnData, which has 'X', "
            "'obs' and 'var'. Save the table as .h5ad, Parquet or CSV."
        )
    sheets = list(matrices)
    name = options.chosen_sheet(sheets) or sheets[0]
    notes = [f"Read the matrix '{name}' out of {listed(sheets)}."] if len(sheets) > 1 else []
    X = _matrix(file, matrices[name])
    facts = from_frame(pd.DataFrame(_columns(file, root["obs"])), notes)
    names = next(iter(_columns(file, root["var"], only_index=True).values()))
    # A barcode's suffix numbers its batch, and an index that was kept as a column numbers the rows of one.
    is_numbered = (
        "index" in facts.columns[1:] or re.match(r"[ACGT]{8}", "".join(facts.text(0, slice(1)))) is not None
    )
    table = from_matrix(X, list(map(spell, names)), facts, notes, ids=(0,), is_independent=is_numbered)
    return replace(table, sheets=sheets, sheet=name) if len(sheets) > 1 else table


def _matrix(file: Hdf5, node: Any) -> Any:
    if not is_group(node):
        check_shape(*node.shape)
        return file.load(node)
    shape = node.attrs["shape" if "shape" in node.attrs else "h5sparse_shape"]
    layout = (attribute(node, "encoding-type") or attribute(node, "h5sparse_format"))[:3]
    values, indices, starts = (file.load(node[part]) for part in ("data", "indices", "indptr"))
    return compressed(layout, values, indices, starts, shape)


def _columns(file: Hdf5, frame: Any, only_index: bool = False) -> dict[str, Any]:
    """The index comes first."""
    if is_group(frame):
        index = attribute(frame, "_index")
        names = [index, *map(spell, () if only_index else frame.attrs["column-order"])]
        title = "index" if index == "_index" and "index" not in names else index
        return {title if name == index else name: _column(file, frame[name]) for name in names}
    records = file.load(frame)
    columns = {name: records[name] for name in records.dtype.names or ()}
    for name, codes in columns.items():
        if (path := f"uns/{name}_categories") in file.root and codes.dtype.kind == "i":
            columns[name] = _categorical(codes, file.load(file.root[path]))
    return columns


def _column(file: Hdf5, node: Any) -> Any:
    if not is_group(node):
        categories = node.attrs.get("categories")
        values = file.load(node)
        return values if categories is None else _categorical(values, file.load(file.root[categories]))
    if "codes" in node:
        return _categorical(file.load(node["codes"]), _column(file, node["categories"]))
    values, is_gap = file.load(node["values"]), file.load(node["mask"])
    return pd.Series(values).convert_dtypes().mask(is_gap).array


def _categorical(codes: np.ndarray, categories: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, list(map(spell, categories)))
