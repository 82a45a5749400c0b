"""The nested elements of a MATLAB file before 7.3, checked before SciPy's compiled reader trusts them."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Iterator

from ...runtime.progress import pulse
from ..limits import check_unpacked
from .arrays import check_array

_ARRAY, _COMPRESSED = 14, 15
_PLAIN = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18)  # The types of numbers and characters.
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17
_N_PLAIN = {_CELL: 3, _STRUCT: 5, _OBJECT: 6, _SPARSE: 6, _FUNCTION: 3, _OPAQUE: 4}
_IS_COMPLEX = 0x800
_BYTES_AN_ARRAY = 200


def check_elements(raw: bytes) -> None:
    """Raises a ValueError for damage, and a DataError for a size over the limits."""
    order, size = "<" if raw[126:128] == b"IM" else ">", 0
    for kind, content in _elements(memoryview(raw)[128:], order):
        if kind == _COMPRESSED:
            stream = zlib.decompressobj()
            kind, length = struct.unpack(f"{order}II", stream.decompress(content, 8))
            check_unpacked(size + length)
            content = memoryview(stream.decompress(stream.unconsumed_tail, length + 1))
        if kind != _ARRAY:
            raise ValueError("a variable is not an array")
        size = _check_array(content, order, size + len(content))


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Each has a type and a length, which share four bytes if the content fits the other four."""
    position = 0
    while position + 8 <= len(data):
        kind, length = struct.unpack_from(f"{order}II", data, position)
        if kind >> 16:
            kind, length, start, end = kind & 0xFFFF, min(kind >> 16, 4), position + 4, position + 8
        else:
            start = position + 8
            end = start + length + (0 if kind == _COMPRESSED else -length % 8)
        if start + length > len(data):
            raise ValueError("an element runs past the end")
        yield kind, data[start : start + length]
        position = end


def _check_array(content: memoryview, order: str, size: int) -> int:
    """It has flags, a shape and a name, and then values or arrays. Adds their overhead to `size`."""
    check_unpacked(size := size + _BYTES_AN_ARRAY)
    if not len(content):
        return size
    elements = _elements(content, order)
    flags, _ = struct.unpack(f"{order}II", next(elements)[1])
    kind = flags & 0xFF
    is_nested = kind in _N_PLAIN and kind != _SPARSE
    n_plain = _N_PLAIN.get(kind, 4) + int(not is_nested and kind != 4 and bool(flags & _IS_COMPLEX))
    plain = [next(elements, (0, content)) for _ in range(n_plain - 1)]
    if any(type not in _PLAIN for type, _ in plain):
        raise ValueError("an array has values of no known type")
    shape = (1,) if kind == _OPAQUE else struct.unpack(f"{order}{len(plain[0][1]) // 4}i", plain[0][1])
    if not shape or min(shape) < 0:
        raise ValueError("an array has no shape")
    if kind != _SPARSE:
        check_array(shape)

    n_inside = 0
    for type, inner in elements:
        if not is_nested or type != _ARRAY:
            raise ValueError("an array holds more than it declares")
        size, n_inside = _check_array(inner, order, size), n_inside + 1
        if n_inside % 10_000 == 0:
            pulse()
    n_fields = 1
    if kind in (_STRUCT, _OBJECT):
        n_fields = len(plain[-1][1]) // max(struct.unpack(f"{order}i", plain[-2][1])[0], 1)
    if is_nested and n_inside != math.prod(shape) * n_fields:
        raise ValueError("an array holds less than it declares")
    return size
