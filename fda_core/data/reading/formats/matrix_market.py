"""Matrix Market: a bare matrix, usually sparse, whose labels come in a second file."""

from __future__ import annotations

import io
from dataclasses import replace

from scipy import sparse

from ...limits import DataError
from ..options import Options
from ..sparse_matrices import check_extent, triplets
from ..table import TRANSPOSED, Table
from ..typed import from_matrix, matrix_orientation


def recognizes(utf8: bytes) -> bool:
    return utf8[:14].lower() == b"%%matrixmarket"


def read(utf8: bytes, options: Options) -> Table:
    from scipy.io import mminfo, mmread

    n, p, stored, *_ = mminfo(io.BytesIO(utf8))
    if n == p == options.n_labels and not options.orientation:
        raise DataError(
            "The matrix is square. Are the samples in its rows or its columns? Set the orientation."
        )
    orientation = matrix_orientation((n, p), options.n_labels, options)
    check_extent((n, p), stored)
    if stored > len(utf8):
        raise DataError(
            f"The file is too short for the {stored:,} values that it declares, and may be truncated."
        )
    X = mmread(io.BytesIO(utf8 if utf8.endswith(b"\n") else utf8 + b"\n"))
    if sparse.issparse(X):
        X = triplets(X.data, X.row, X.col, X.shape)
    is_turned = orientation == "columns"
    table = from_matrix(X.T if is_turned else X, None, None, [TRANSPOSED] if is_turned else [])
    return replace(table, orientation=orientation)
