"""Random s × m matrices S with E[SᵀS] = I, applied without being formed densely."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, partial, reduce
from itertools import pairwise
from operator import iadd

import numpy as np
from numpy.typing import DTypeLike
from scipy import linalg, sparse

from ..runtime.parallel import in_parallel, run_all, slices
from .labels import Labels, batches
from .rows import Matrix, Rows, dense, require_finite

_STRIP = 8


class Sketch(ABC):
    size: int

    @abstractmethod
    def apply(self, A: Matrix) -> np.ndarray:
        """S A, in the precision of A."""

    @abstractmethod
    def expand(self, V: np.ndarray) -> np.ndarray:
        """Sᵀ V."""

    def of_classes(self, labels: Labels) -> np.ndarray:
        """S times the class indicators."""
        return self.apply(labels.indicator().T)

    def bands(self, width: int) -> list[slice]:
        """Rows of S X for one thread to make and square."""
        return slices(self.size, width, 2500)

    def with_class_means(self, X: Matrix, labels: Labels) -> tuple[list[np.ndarray], np.ndarray]:
        """The bands of S X, and the class means of X."""
        whole = self.apply(X)
        return [whole[band] for band in self.bands(X.shape[1])], Rows(X).class_means(labels)


class SparseSign(Sketch):
    """Each column has a random sign in each of `nonzeros` ranges of rows. With one it is CountSketch."""

    def __init__(self, size: int, length: int, rng: np.random.Generator, nonzeros: int = 8) -> None:
        self.size, self.parts, nonzeros = size, batches(length), min(nonzeros, size)
        self.rows = np.empty((length, nonzeros), np.min_scalar_type(size))
        ranges = pairwise(np.arange(nonzeros + 1) * size // nonzeros)
        for column, (low, high) in zip(self.rows.T, ranges, strict=True):
            for part in self.parts:
                column[part] = rng.integers(low, high, part.stop - part.start, np.int32)
        self.is_positive = rng.integers(2, size=self.rows.size, dtype=np.int8).reshape(self.rows.shape)

    def _columns(self, part: slice, dtype: DTypeLike = float) -> sparse.csc_matrix:
        rows = self.rows[part]
        signs = (np.array([-1, 1]) / np.sqrt(rows.shape[1])).astype(dtype)[self.is_positive[part]]
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return sparse.csc_matrix((signs.ravel(), rows.ravel(), starts), shape=(self.size, len(rows)))

    def apply(self, A: Matrix) -> np.ndarray:
        if sparse.issparse(A):
            return dense(self._columns(slice(None), A.dtype) @ A)
        result = np.zeros((self.size, A.shape[1]), A.dtype, "C" if A.flags.c_contiguous else "F")
        for part in self.parts:
            _add_product(result, self._columns(part, A.dtype), A[part])
        return result

    def expand(self, V: np.ndarray) -> np.ndarray:
        return np.vstack([self._columns(part).T @ V for part in self.parts])

    def of_classes(self, labels: Labels) -> np.ndarray:
        return reduce(iadd, (dense(self._columns(part) @ labels.indicator(part).T) for part in self.parts))


class CountSketch(SparseSign):
    def __init__(self, size: int, length: int, rng: np.random.Generator) -> None:
        super().__init__(size, length, rng, nonzeros=1)

    def bands(self, width: int) -> list[slice]:
        return slices(self.size, width * max(1, self.parts[0].stop // (4 * self.size)), 2500)

    def with_class_means(self, X: Matrix, labels: Labels) -> tuple[list[np.ndarray], np.ndarray]:
        """In one pass: a COO product takes its entries in order, so it adds each row twice while in cache."""
        if sparse.issparse(X) or not X.flags.c_contiguous:
            return super().with_class_means(X, labels)
        c, bands = labels.n_classes, self.bands(X.shape[1])
        means = np.zeros((c, X.shape[1]))
        made: dict[int, np.ndarray] = {}

        def add(batch: slice, S: sparse.csr_matrix, band: slice) -> np.ndarray:
            own = S[band].tocoo()
            weights = np.column_stack([np.ones_like(own.data), own.data]).ravel()
            places = np.column_stack([labels.codes[batch][own.col], c + own.row]).ravel()
            both = sparse.coo_matrix((weights, (places, own.col.repeat(2))), (c + own.shape[0], S.shape[1]))
            sums = both @ X[batch]
            made[band.start] = iadd(made[band.start], sums[c:]) if batch.start else sums[c:]
            return sums[:c]

        for batch in self.parts:
            for sums in in_parallel(partial(add, batch, self._columns(batch, X.dtype).tocsr()), bands):
                means += sums / labels.counts[:, None]
        return [made[band.start] for band in bands], require_finite(means)


def _add_product(result: np.ndarray, S: sparse.csc_matrix, A: np.ndarray) -> None:
    if A.flags.c_contiguous:
        S = S.tocsr()
        shares = slices(S.shape[0], S.nnz * A.shape[1] // (4 * S.shape[0]))
        run_all(lambda part: iadd(result[part], S[part] @ A), shares)
        return

    def add(part: slice) -> None:
        # SciPy copies its operand into row order, which is quick only for a strip that fits in the cache.
        for start in range(part.start, part.stop, _STRIP):
            strip = slice(start, min(start + _STRIP, part.stop))
            result[:, strip] += S @ A[:, strip]

    run_all(add, slices(A.shape[1], len(A) // 4))


class Gaussian(Sketch):
    """Independent normal entries, drawn again from a seed for each block of columns."""

    def __init__(self, size: int, length: int, rng: np.random.Generator) -> None:
        self.size, self.parts, self.seed = size, slices(length, size), int(rng.integers(2**63))

    def _block(self, part: slice) -> np.ndarray:
        rng = np.random.default_rng([self.seed, part.start])
        return rng.standard_normal((part.stop - part.start, self.size), np.float32) / self.size**0.5

    def apply(self, A: Matrix) -> np.ndarray:
        A = A.tocsr() if sparse.issparse(A) else A
        return reduce(iadd, in_parallel(lambda part: A[part].T @ self._block(part), self.parts)).T

    def expand(self, V: np.ndarray) -> np.ndarray:
        return np.vstack(list(in_parallel(lambda part: self._block(part) @ V, self.parts)))


class SubsampledHadamard(Sketch):
    """Random signs, a fast Walsh–Hadamard transform padded to a power of two, then a sample of its rows."""

    def __init__(self, size: int, length: int, rng: np.random.Generator) -> None:
        self.size, self.length, self.padded = size, length, 1 << (length - 1).bit_length()
        self.signs = (2.0 * rng.integers(2, size=length) - 1) / np.sqrt(size)
        self.kept = np.sort(rng.choice(self.padded, size, replace=False))

    def apply(self, A: Matrix) -> np.ndarray:
        A = A.tocsc() if sparse.issparse(A) else A

        def transform(part: slice) -> np.ndarray:
            block = np.zeros((part.stop - part.start, self.padded), A.dtype)
            np.multiply(dense(A[:, part]).T, self.signs, out=block[:, : self.length], casting="same_kind")
            return hadamard_transform(block)[:, self.kept]

        return np.vstack(list(in_parallel(transform, slices(A.shape[1], self.padded)))).T

    def expand(self, V: np.ndarray) -> np.ndarray:
        block = np.zeros((V.shape[1], self.padded))
        block[:, self.kept] = V.T
        return (hadamard_transform(block)[:, : self.length] * self.signs).T


def hadamard_transform(rows: np.ndarray) -> np.ndarray:
    """The unnormalized transform of each row in O(m log m), with butterflies of radix 16 done by BLAS."""
    count, length = rows.shape
    stride = 1
    while stride < length:
        radix = min(16, length // stride)
        H = _hadamard(radix, rows.dtype)
        rows = rows.reshape(-1, radix) @ H if stride == 1 else H @ rows.reshape(-1, radix, stride)
        stride *= radix
    return rows.reshape(count, length)


_hadamard = cache(linalg.hadamard)

SKETCHES: dict[str, Callable[[int, int, np.random.Generator], Sketch]] = {
    "countsketch": CountSketch,
    "sparse-sign": SparseSign,
    "gaussian": Gaussian,
    "srht": SubsampledHadamard,
}
