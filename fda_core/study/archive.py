"""A tree of plain values and arrays, as a zip of JSON and .npy files. What is read is not trusted."""

from __future__ import annotations

import io
import json
import math
import os
import sys
import zipfile
from collections.abc import Mapping
from contextlib import nullcontext
from typing import IO, Any, TypeAlias

import numpy as np
from scipy import sparse

from ..data import limits
from ..data.reading.sparse_matrices import compressed
from ..data.writing import replacing
from ..diagnostics import Diagnostic
from ..errors import Refusal

File: TypeAlias = str | os.PathLike | IO[bytes]

INDEX = "study.json"
MAX_INDEX_MB = 100
_SMALLER = "Save it without its data."


def is_archive(content: bytes) -> bool:
    """Also true of a damaged one, since the index is always the first member."""
    return content.startswith(b"PK\3\4") and content[30 : 30 + len(INDEX)] == INDEX.encode()


def write(tree: dict[str, Any], file: File) -> None:
    arrays: dict[str, np.ndarray] = {}
    index = json.dumps(_encoded(tree, arrays), ensure_ascii=False).encode(errors="surrogatepass")
    # A file that could not be opened again is not written.
    _check_sizes(len(index), len(index) + sum(array.nbytes + 128 for array in arrays.values()))
    with (
        replacing(file) if isinstance(file, str | os.PathLike) else nullcontext(file) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(INDEX, index)
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array, allow_pickle=False)


def _encoded(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """As JSON holds it. Arrays are put in `arrays`, and leave their name."""
    match value:
        case Diagnostic():
            return {"$note": [value.text, value.kind, value.severity, list(map(str, value.names))]}
        case np.generic() if value.dtype.kind in "biufU":
            return value.item()
        case str() | int() | float() | None:
            return value
        case list() | tuple():
            return [_encoded(item, arrays) for item in value]
        case Mapping() if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _encoded(item, arrays) for key, item in value.items()}
        case Mapping():
            return {"$pairs": _encoded(list(value.items()), arrays)}
        case np.ndarray() if value.dtype.kind in "biufU":
            arrays[name := f"{len(arrays)}.npy"] = value
            return {"$array": name}
        case np.ndarray() if value.ndim == 1:
            return {"$objects": _encoded(value.tolist(), arrays)}
        case _ if sparse.issparse(value):
            X = sparse.csr_matrix(value)
            return {"$csr": _encoded([X.data, X.indices, X.indptr, X.shape], arrays)}
    raise Refusal(f"A {type(value).__name__} cannot be saved. Use numbers, text or lists of them.")


def read(file: File) -> dict[str, Any]:
    """Raises Refusal past the limits. Damage can raise anything."""
    with zipfile.ZipFile(file) as archive:
        members = _members(archive)

        def content(name: str) -> bytes:
            member = members.pop(name)  # Read once, so that a small file cannot multiply an array.
            with archive.open(member) as stream:
                return stream.read(member.file_size)

        def decoded(node: dict[str, Any]) -> Any:
            match node:
                case {"$array": str(name)}:
                    return _array(content(name))
                case {"$objects": list(values)} if all(isinstance(v, str | int | float) for v in values):
                    return np.array(values, object)
                case {"$csr": [data, indices, indptr, [int(rows), int(columns)]]}:
                    X = compressed("csr", data, indices, indptr, (rows, columns))
                    return X.astype(data.dtype, copy=False)
                case {"$pairs": list(pairs)}:
                    return dict(pairs)
                case {"$note": [str(text), str(kind), "note" | "warning" as severity, list(names)]}:
                    return Diagnostic(text, kind, severity, map(str, names))
            return node

        return json.loads(content(INDEX), object_hook=decoded)


def outline(file: File) -> dict[str, Any]:
    """The tree without its arrays, which is quick to read."""
    with zipfile.ZipFile(file) as archive, archive.open(member := _members(archive)[INDEX]) as stream:
        return json.loads(stream.read(member.file_size))


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    members = {member.filename: member for member in archive.infolist()}
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members.values()):
        raise ValueError("its compression is not deflate")
    if INDEX not in members:
        raise ValueError(f"it has no {INDEX}")
    _check_sizes(members[INDEX].file_size, sum(member.file_size for member in members.values()))
    return members


def _array(content: bytes) -> np.ndarray:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biufU" or math.prod(shape) * max(dtype.itemsize, 1) > len(content):
        raise ValueError("an array is not plain numbers or text of the size that it states")
    stream.seek(0)
    usual = np.dtype(float) if dtype.kind == "f" and dtype.itemsize != 4 else dtype.newbyteorder("=")
    array = np.load(stream, allow_pickle=False).astype(usual, copy=False)
    if dtype.kind == "U" and array.ravel().view(np.uint32).max(initial=0) > sys.maxunicode:
        raise ValueError("an array of text is not Unicode")
    return array


def _check_sizes(index: int, total: int) -> None:
    if index > MAX_INDEX_MB * limits.MB:
        raise Refusal(f"The study's names and settings are over the limit of {MAX_INDEX_MB} MB. {_SMALLER}")
    if total > limits.MAX_UNPACKED_MB * limits.MB:
        raise Refusal(
            f"The study unpacks to {total / limits.MB:,.0f} MB, over the limit of "
            f"{limits.MAX_UNPACKED_MB:,} MB. {_SMALLER}"
        )
