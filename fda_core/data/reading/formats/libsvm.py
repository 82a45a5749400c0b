"""libsvm and SVMlight: a label, then index:value pairs."""

from __future__ import annotations

import io
import re

import pandas as pd

from ...limits import check_shape
from ..options import Options
from ..sparse_matrices import compressed
from ..table import Table
from ..typed import from_frame, from_matrix


def recognizes(utf8: bytes) -> bool:
    lines = [line.strip() for line in utf8[:200_000].splitlines()]
    lines = [line for line in lines if line and not line.startswith(b"#")][:20]
    pairs = [
        re.fullmatch(rb"[-+\d.,e]++((?:\s++(?:\d++|qid):[-+\w.]*+)*+)\s*+(#.*|\d*)", line) for line in lines
    ]
    return all(pairs) and any(pair and pair[1] for pair in pairs)


def read(utf8: bytes, options: Options) -> Table:
    from sklearn.datasets import load_svmlight_file

    check_shape(utf8.count(b"\n"), 1, stored=utf8.count(b":"))
    X, y = load_svmlight_file(io.BytesIO(utf8), zero_based=True)
    check_shape(X.shape[0], X.shape[1] - 1, stored=X.nnz)
    X = compressed("csr", X.data, X.indices, X.indptr, X.shape)
    # Features are named by their index in the file, so that a second file lines up with the first.
    first = 0 if (X.indices == 0).any() else 1
    names = [f"x{j}" for j in range(first, X.shape[1])]
    return from_matrix(X[:, first:], names, from_frame(pd.DataFrame({"label": y}), []), [], label=0)
