"""MATLAB's .mat: SciPy reads up to version 7, and 7.3 is HDF5."""

from __future__ import annotations

import io
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ...wording import named
from ..arrays import from_arrays
from ..hdf5 import SIGNATURE, Hdf5, attribute, is_group
from ..mat_elements import check_elements
from ..options import Options
from ..sparse_matrices import compressed
from ..table import Table


def recognizes(raw: bytes) -> bool:
    return re.match(rb"MATLAB \d\.\d MAT-file", raw) is not None


def read(raw: bytes, options: Options) -> Table:
    if not raw.startswith(SIGNATURE, 512):
        return from_arrays(_classic(raw), options)
    file = Hdf5(raw)
    nodes = _flattened(
        {
            name: dict(node.items()) if attribute(node, "MATLAB_class") == "struct" else node
            for name, node in file.root.items()
            if not name.startswith("#")
        }
    )
    arrays = {name: value for name, node in nodes.items() if (value := _array(file, node)) is not None}
    table = from_arrays(arrays, options)
    if objects := [name for name in nodes if name not in arrays]:
        note = (
            f"Could not read {named('variable', objects)}. Convert tables, strings and categories to arrays."
        )
        return replace(table, notes=[*table.notes, note])
    return table


def _flattened(variables: dict[str, Any]) -> dict[str, Any]:
    """Structs, given as dicts, may wrap the variables. A field whose name recurs is known as train.X."""
    uses = Counter(
        key for name, value in variables.items() for key in (value if isinstance(value, dict) else [name])
    )
    flat = {name: value for name, value in variables.items() if not isinstance(value, dict)}
    for name, fields in variables.items():
        if isinstance(fields, dict):
            flat |= {key if uses[key] == 1 else f"{name}.{key}": value for key, value in fields.items()}
    return flat


def _classic(raw: bytes) -> dict[str, Any]:
    from scipy.io import loadmat

    check_elements(raw)
    stored = loadmat(io.BytesIO(raw), spmatrix=False)  # Converting would follow indices not yet checked.
    variables = {name: value for name, value in stored.items() if not name.startswith("__")}
    for name, value in variables.items():
        if value.dtype.names and value.size == 1:
            variables[name] = {field: value[field].item() for field in value.dtype.names}
    return {
        name: compressed("csc", value.data, value.indices, value.indptr, value.shape)
        if sparse.issparse(value)
        else value
        for name, value in _flattened(variables).items()
    }


def _array(file: Hdf5, node: Any, is_in_cell: bool = False) -> Any:
    """MATLAB stores by column, so every array lies transposed. None for an object."""
    kind = attribute(node, "MATLAB_class")
    if "MATLAB_sparse" in node.attrs:
        starts = file.load(node["jc"])
        shape = int(node.attrs["MATLAB_sparse"]), len(starts) - 1
        values, rows = (
            file.load(node[part]) if part in node else np.zeros(0, int) for part in ("data", "ir")
        )
        return compressed("csc", values, rows, starts, shape)
    if is_group(node) or "MATLAB_object_decode" in node.attrs or (is_in_cell and kind == "cell"):
        return None
    if node.attrs.get("MATLAB_empty"):
        return np.array([])
    value = file.load(node).T
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in np.atleast_2d(value)])
    if kind == "cell":
        cells = np.empty(value.size, object)
        for i, reference in enumerate(value.ravel()):
            cells[i] = _array(file, file.root[reference], is_in_cell=True)
        return cells.reshape(value.shape)
    return value
