"""A tree of plain values and arrays, as a zip of JSON and .npy files. What is read is not trusted."""

from __future__ import annotations

import io
import json
import math
import os
import zipfile
from contextlib import nullcontext
from typing import IO, Any, TypeAlias

import numpy as np
from scipy import sparse

from ..data import limits
from ..data.writing import replacing
from ..errors import Refusal

File: TypeAlias = str | os.PathLike | IO[bytes]

INDEX = "study.json"
MAX_INDEX_MB = 100
_SMALLER = "Save it without its data."


def is_archive(content: bytes) -> bool:
    """Also true of a damaged one, since the index is always the first member."""
    return content.startswith(b"PK\3\4") and content[30 : 30 + len(INDEX)] == INDEX.encode()


def write(tree: dict[str, Any], file: File) -> None:
    with replacing(file) if isinstance(file, str | os.PathLike) else nullcontext(file) as stream:
        _write(tree, stream)


def _write(tree: dict[str, Any], stream: IO[bytes]) -> None:
    arrays: dict[str, np.ndarray] = {}

    def encode(value: Any) -> Any:
        if sparse.issparse(value):
            X = sparse.csr_matrix(value)
            return {"$csr": [X.data, X.indices, X.indptr, X.shape]}
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise Refusal(f"A {type(value).__name__} cannot be saved. Use numbers, text or lists of them.")
        if value.dtype == object:
            return {"$objects": value.tolist()}
        arrays[name := f"{len(arrays)}.npy"] = value
        return {"$array": name}

    index = json.dumps(tree, default=encode, ensure_ascii=False).encode(errors="replace")
    # A file that could not be opened again is not written.
    _check_sizes(len(index), len(index) + sum(array.nbytes + 128 for array in arrays.values()))
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(INDEX, index)
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array, allow_pickle=False)


def read(file: File) -> dict[str, Any]:
    """Raises Refusal past the limits. Damage can raise anything."""
    with zipfile.ZipFile(file) as archive:
        members = {member.filename: member for member in archive.infolist()}
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members.values()):
            raise ValueError("its compression is not deflate")
        if INDEX not in members:
            raise ValueError(f"it has no {INDEX}")
        _check_sizes(members[INDEX].file_size, sum(member.file_size for member in members.values()))

        def content(name: str) -> bytes:
            member = members.pop(name)  # Read once, so that a small file cannot multiply an array.
            with archive.open(member) as stream:
                return stream.read(member.file_size)

        def decode(node: dict[str, Any]) -> Any:
            match node:
                case {"$array": str(name)}:
                    return _array(content(name))
                case {"$objects": list(values)} if all(isinstance(v, str | int | float) for v in values):
                    return np.array(values, object)
                case {"$csr": [data, indices, indptr, [rows, columns]]}:
                    limits.check_shape(rows, columns, len(data))
                    X = sparse.csr_matrix((data, indices, indptr), (rows, columns))
                    X.check_format()
                    return X
            return node

        return json.loads(content(INDEX), object_hook=decode)


def _array(content: bytes) -> np.ndarray:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biufU" or math.prod(shape) * max(dtype.itemsize, 1) > len(content):
        raise ValueError("an array is not plain numbers or text of the size that it states")
    stream.seek(0)
    return np.load(stream, allow_pickle=False)


def _check_sizes(index: int, total: int) -> None:
    if index > MAX_INDEX_MB * limits.MB:
        raise Refusal(f"The study's names and settings are over the limit of {MAX_INDEX_MB} MB. {_SMALLER}")
    if total > limits.MAX_UNPACKED_MB * limits.MB:
        raise Refusal(
            f"The study unpacks to {total / limits.MB:,.0f} MB, over the limit of "
            f"{limits.MAX_UNPACKED_MB:,} MB. {_SMALLER}"
        )
