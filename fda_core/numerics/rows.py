"""A data matrix that is visited block by block, so that mapped features are never held whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from ..errors import Refusal
from ..runtime.parallel import BLOCK_CELLS, in_parallel, run_all, slices
from .labels import Labels

Matrix: TypeAlias = Any
"""A NumPy array or a SciPy CSR matrix."""
R = TypeVar("R")

NOT_ON_DASK = (
    "{} cannot work on Dask data without gathering it. FDA and RandomFeatureFDA can, with the linear "
    "classifier: the methods exact, random-features, orthogonal and nystroem."
)


@dataclass(frozen=True)
class Rows:
    """The rows of X, or of mapping(X), which has `width` columns."""

    X: Matrix
    mapping: Callable[[Matrix], np.ndarray] | None = None
    width: int = 0

    @classmethod
    def among(cls, X: Matrix, numbers: np.ndarray) -> Rows:
        """Some rows of X. Dense ones are gathered a block at a time."""
        return (
            cls(X[numbers]) if sparse.issparse(X) else cls(numbers[:, None], lambda i: X[i[:, 0]], X.shape[1])
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.X.shape if self.mapping is None else (self.X.shape[0], self.width)

    @property
    def is_sparse(self) -> bool:
        return self.mapping is None and sparse.issparse(self.X)

    def __getitem__(self, index: slice | np.ndarray) -> Matrix:
        is_whole = isinstance(index, slice) and index == slice(0, self.X.shape[0])
        block = self.X if is_whole else self.X[index]
        return block if self.mapping is None else self.mapping(block)

    def slices(self, at_least: int = 1) -> list[slice]:
        n, p = self.shape
        if self.is_sparse:
            return [slice(0, n)]
        return slices(n, p if sparse.issparse(self.X) else max(p, self.X.shape[1]), at_least)

    def each(self, work: Callable[[Matrix, slice], R]) -> Iterator[R]:
        return in_parallel(lambda part: work(self[part], part), self.slices())

    def mapped(self, work: Callable[[Matrix], np.ndarray], width: int) -> np.ndarray:
        result = np.empty((self.shape[0], width))
        run_all(lambda part: np.copyto(result[part], work(self[part])), self.slices())
        return result

    def summed(self, work: Callable[[Matrix, slice], np.ndarray]) -> np.ndarray:
        return reduce(iadd, (part.astype(float, copy=False) for part in self.each(work)))

    def times(self, V: np.ndarray) -> np.ndarray:
        if self.is_sparse:
            return self.X @ V
        return self.mapped(lambda block: thin_product(block, V), V.shape[1])

    def transposed_times(self, U: np.ndarray) -> np.ndarray:
        n, p = self.shape
        if self.is_sparse:
            return self.X.T @ U
        if self.mapping is None and p > n:
            return Rows(self.X.T).times(U)
        return self.summed(lambda block, part: product(block.T, U[part]))

    def centred_times(self, mean: np.ndarray, V: np.ndarray) -> np.ndarray:
        """(rows − mean) V, in double precision."""
        if self.is_sparse:
            return self.X @ V - mean @ V
        if self.mapping is None and self.X.size > BLOCK_CELLS // 2 and not far_origin(self.X).any():
            offset = mean @ V
            return self.mapped(lambda block: thin_product(np.asarray(block, float), V) - offset, V.shape[1])
        return self.mapped(lambda block: (block - mean) @ V, V.shape[1])

    def mean(self) -> np.ndarray:
        sums = self.summed(lambda block, _: np.ones(block.shape[0], block.dtype) @ block)
        return require_finite(sums) / self.shape[0]

    def class_means(self, labels: Labels) -> np.ndarray:
        sums = self.summed(lambda block, part: dense(labels.indicator(part, block.dtype) @ block))
        require_finite(np.einsum("ij,ij->i", sums, sums))
        return sums / labels.counts[:, None]


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def refuse_dask(X: Any, what: str) -> None:
    if is_dask(X):
        raise Refusal(NOT_ON_DASK.format(what))


def take(X: Any, rows: np.ndarray) -> Any:
    """Rows of a matrix or a DataFrame, without a copy if that is all of them."""
    is_in_memory = hasattr(X, "ndim")
    if is_in_memory and len(rows) == X.shape[0] and np.array_equal(rows, np.arange(len(rows))):
        return X
    return getattr(X, "iloc", X)[rows]


def of_sample(work: Callable[[Matrix], np.ndarray], X: Any, rows: np.ndarray) -> np.ndarray:
    """work(X[rows]), row by row. Gathering them all into fresh memory would take longer than a product."""
    if not isinstance(X, np.ndarray) or len(rows) == len(X):
        return work(take(X, rows))
    strips = slices(len(rows), 4 * X.shape[1], 64)
    return np.vstack(list(in_parallel(lambda strip: work(X[rows[strip]]), strips)))


def product(block: Matrix, V: np.ndarray) -> np.ndarray:
    """block V, in the precision of the block."""
    return block @ V.astype(block.dtype, copy=False)


def thin_product(block: np.ndarray, V: np.ndarray) -> np.ndarray:
    """OpenBLAS's copy of the block is half the time if V is thin. For small strips it is quick or skipped."""
    strip = min(128, 1_000_000 // max(V.size, 1))
    if strip < 32 or not block.flags.c_contiguous:
        return product(block, V)
    whole, V = len(block) - len(block) % strip, V.astype(block.dtype, copy=False)
    strips = V.T @ block[:whole].reshape(whole // strip, strip, len(V)).swapaxes(1, 2)
    return np.vstack([strips.swapaxes(1, 2).reshape(whole, V.shape[1]), block[whole:] @ V])


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def require_finite(summary: np.ndarray) -> np.ndarray:
    """Sums of the data inherit its NaNs and infinities, which saves a pass to look for them."""
    if not np.isfinite(summary).all():
        raise FloatingPointError
    return summary


def far_origin(X: Matrix) -> np.ndarray:
    """The first row in the columns that lie far from zero for their spread, and zero in the others.

    Subtracting it makes it safe to centre after a product instead of before.
    """
    if sparse.issparse(X):
        first = dense(X[:1])[0]
        columns = np.flatnonzero(first)
        stored = X[:, columns]
        columns = columns[stored.getnnz(axis=0) == X.shape[0]]
        sample = dense(X[:: -(-X.shape[0] // 32)][:, columns])
    else:
        first, columns, sample = X[0], np.arange(X.shape[1]), X[:: -(-X.shape[0] // 32)]
    with np.errstate(invalid="ignore"):
        far = columns[np.abs(sample[0]) > 30 * np.ptp(sample, axis=0)]
    origin = np.zeros_like(first)
    origin[far] = first[far]
    return origin


def shifted(X: Matrix, origin: np.ndarray) -> Matrix:
    if not origin.any():
        return X
    if sparse.issparse(X):
        return X - sparse.csr_matrix(np.ones((X.shape[0], 1))) @ sparse.csr_matrix(origin)
    with np.errstate(invalid="ignore"):
        return X - origin
