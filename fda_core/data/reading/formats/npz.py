"""NumPy's .npz and .npy, and SciPy's sparse .npz."""

from __future__ import annotations

import io
import math
import zipfile
from typing import IO

import numpy as np
from scipy import sparse

from ....runtime.progress import tracked
from ...limits import DataError, check_unpacked
from ..arrays import check_array, from_arrays
from ..files import members
from ..options import Options
from ..table import Table


def recognizes(raw: bytes) -> bool:
    names = members(raw)
    return all(name.endswith(".npy") for name in names) if names else raw.startswith(b"\x93NUMPY")


def read(raw: bytes, options: Options) -> Table:
    if not raw.startswith(b"PK"):
        return from_arrays({"X": _load(io.BytesIO(raw), "X")}, options)
    arrays = {}
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        for path in tracked(members(raw)):
            with archive.open(path) as member:
                name = path.rpartition("/")[2].removesuffix(".npy")
                arrays[name] = _load(member, name)
    if {"format", "shape", "data"} <= set(arrays):
        check_array(tuple(arrays["shape"].tolist()), stored=max(arrays["data"].size, int(arrays["shape"][0])))
        arrays = {"X": sparse.load_npz(io.BytesIO(raw))}
    return from_arrays(arrays, options)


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
