"""How much data is accepted, and the one error that bad data raises."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import Refusal

MAX_UPLOAD_MB = 500
MAX_UNPACKED_MB = 1_000
MAX_CELLS = 200_000_000
MAX_FEATURES = 2_000_000
MAX_CLASSES = 1_000
MAX_MAGNITUDE = 1e100
"""Sums of squares of anything much larger overflow."""
MAX_LABEL_CHARACTERS = 10_000_000
"""Samples times the longest label, if that is over 100: NumPy gives every label the room of the longest."""
MAX_PADDING = 5_000_000
"""Empty cells that a file does not write but implies, if they are over 95% of the table."""
MB = 2**20
_ON_DASK = "`fisher-lab fit FOLDER` takes any number of rows in Parquet or CSV files, through Dask."


class DataError(Refusal):
    """The data cannot be used. The message gives the cause, the place and the remedy."""

    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.candidates = list(candidates)
        """Columns that could be the label, likeliest first, when the remedy is to choose one."""


class Question(DataError):
    """Nothing is wrong with the data, but the user must choose its label or give a file of labels."""


def check_shape(rows: int, columns: int, stored: int | None = None) -> None:
    """Refuse a table before it is built. Sparse data counts only its `stored` values as cells."""
    cells = rows * columns if stored is None else stored
    if columns > MAX_FEATURES:
        raise DataError(f"The data has {columns:,} features, over the limit of {MAX_FEATURES:,}. Use fewer.")
    if cells > MAX_CELLS:
        raise DataError(
            f"The data has about {cells:,} cells ({rows:,} × {columns:,}), over the limit of {MAX_CELLS:,}. "
            f"Use fewer rows or columns. {_ON_DASK}"
        )


def is_mostly_padding(rows: int, columns: int, written: int) -> bool:
    """Whether one far cell would make a small file into a huge table."""
    return rows * columns > max(MAX_PADDING + written, 20 * written)


def check_upload(size: int) -> None:
    if size > MAX_UPLOAD_MB * MB:
        raise DataError(
            f"The file is larger than the limit of {MAX_UPLOAD_MB:,} MB. "
            f"Compress it, or use fewer rows or columns. {_ON_DASK}"
        )


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_MB * MB:
        raise DataError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED_MB:,} MB. Use fewer rows or columns. "
            + _ON_DASK
        )
