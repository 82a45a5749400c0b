"""Reading an HDF5 file without being led to other files, or into more memory than the limits allow."""

from __future__ import annotations

import io
from typing import Any

import numpy as np

from ...runtime.progress import pulse
from ..limits import DataError, check_shape, check_unpacked

SIGNATURE = b"\x89HDF\r\n\x1a\n"
_OVERHEAD = 2_000  # So that a million references to one tiny array are not followed for ever.


class Hdf5:
    def __init__(self, raw: bytes) -> None:
        import h5py

        self.root = h5py.File(io.BytesIO(raw))
        self._unpacked = 0
        if name := self.root.visititems_links(
            lambda n, link: n if isinstance(link, h5py.ExternalLink) else None
        ):
            raise _points_elsewhere(name)

    def load(self, dataset: Any) -> np.ndarray:
        if dataset.is_virtual or dataset.external:
            raise _points_elsewhere(dataset.name)
        check_shape(dataset.size, 1)
        chunk = np.prod(dataset.chunks or 0, dtype=float) * dataset.dtype.itemsize
        self._unpacked += dataset.nbytes + _OVERHEAD
        check_unpacked(max(self._unpacked, int(chunk)))
        pulse()
        return np.asarray(dataset[()])


def is_group(node: Any) -> bool:
    return not hasattr(node, "dtype")


def attribute(node: Any, name: str) -> str:
    value = node.attrs.get(name, "")
    return value.decode() if isinstance(value, bytes) else str(value)


def _points_elsewhere(name: str) -> DataError:
    return DataError(f"'{name}' points to another file, which is not opened. Save all the data in one file.")
