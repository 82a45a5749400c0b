"""Random s × m matrices S with E[SᵀS] = I, applied without being formed densely."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, partial, reduce
from itertools import pairwise
from operator import iadd

import numpy as np
from scipy import linalg, sparse

from .parallel import in_parallel, run_all, slices
from .rows import Matrix, dense


class Sketch(ABC):
    size: int

    @abstractmethod
    def apply(self, A: Matrix) -> np.ndarray:
        """S A, in the precision of A."""

    @abstractmethod
    def expand(self, V: np.ndarray) -> np.ndarray:
        """Sᵀ V."""


class SparseSign(Sketch):
    """Each column has a random sign in each of `nonzeros` bands of rows. With one band it is CountSketch."""

    def __init__(self, size: int, length: int, rng: np.random.Generator, nonzeros: int = 8) -> None:
        self.size, nonzeros = size, min(nonzeros, size)
        bands = np.arange(nonzeros + 1, dtype=np.int32) * size // nonzeros
        rows = np.column_stack([rng.integers(low, high, length, np.int32) for low, high in pairwise(bands)])
        signs = (2.0 * rng.integers(2, size=rows.size, dtype=np.int8) - 1) / np.sqrt(nonzeros)
        starts = np.arange(0, rows.size + 1, nonzeros)
        self.matrix = sparse.csc_matrix((signs, rows.ravel(), starts), shape=(size, length))

    def apply(self, A: Matrix) -> np.ndarray:
        S = self.matrix.astype(A.dtype, copy=False)
        if sparse.issparse(A):
            return dense(S @ A)
        if A.flags.c_contiguous:
            S, result = S.tocsr(), np.empty((self.size, A.shape[1]), A.dtype)
            parts = slices(self.size, S.nnz * A.shape[1] // (4 * self.size))
            run_all(lambda part: np.copyto(result[part], S[part] @ A), parts)
            return result

        # SciPy would copy all of A into row order, so go column by column.
        result = np.empty((A.shape[1], self.size), A.dtype)

        def fill(part: slice) -> None:
            for j in range(part.start, part.stop):
                result[j] = S @ A[:, j]

        run_all(fill, slices(A.shape[1], A.shape[0] // 4))
        return result.T

    def expand(self, V: np.ndarray) -> np.ndarray:
        return self.matrix.T @ V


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
    "countsketch": partial(SparseSign, nonzeros=1),
    "sparse-sign": SparseSign,
    "gaussian": Gaussian,
    "srht": SubsampledHadamard,
}
