"""NumPy's .npz and .npy, and SciPy's sparse .npz."""

from __future__ import annotations

import io
import math
from typing import IO, Any

import numpy as np

from ....runtime.progress import tracked
from ...limits import DataError, check_unpacked
from ...wording import listed
from ..arrays import check_array, from_arrays
from ..files import members, open_zip
from ..layout.cells import spell
from ..options import Options
from ..sparse_matrices import compressed, triplets
from ..table import Table


def recognizes(raw: bytes) -> bool:
    names = members(raw)
    return all(name.endswith(".npy") for name in names) if names else raw.startswith(b"\x93NUMPY")


def read(raw: bytes, options: Options) -> Table:
    if not raw.startswith(b"PK"):
        return from_arrays({"X": _load(io.BytesIO(raw), "X")}, options)
    arrays = {}
    with open_zip(raw) as archive:
        for path in tracked(members(raw)):
            with archive.open(path) as member:
                name = path.rpartition("/")[2].removesuffix(".npy")
                arrays[name] = _load(member, name)
    return from_arrays(
        {"X": _sparse(arrays)} if {"format", "shape", "data"} <= set(arrays) else arrays, options
    )


def _sparse(arrays: dict[str, np.ndarray]) -> Any:
    """As `scipy.sparse.save_npz` writes it. SciPy's own loader would use the indices unchecked."""
    layout, values, shape = spell(arrays["format"].item()), arrays["data"], arrays["shape"]
    if layout in ("csr", "csc"):
        return compressed(layout, values, arrays["indices"], arrays["indptr"], shape)
    if layout == "coo":
        rows, columns = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
        return triplets(values, rows, columns, shape)
    raise DataError(
        f"The sparse matrix is stored as {listed([layout])}. Convert it with .tocsr(), and save it again."
    )


def _load(file: IO[bytes], name: str) -> np.ndarray:
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(file)
    if dtype.hasobject:
        raise DataError(
            f"The array '{name}' holds pickled Python objects, which are unsafe to load. "
            "Convert it with .astype(str) or .astype(float), and save it again."
        )
    check_array(shape)
    check_unpacked(math.prod(shape) * dtype.itemsize)
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)
