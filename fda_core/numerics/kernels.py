"""Kernels, defined as in scikit-learn, and the rule of thumb for γ."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from .rows import Matrix, Rows, far_origin, require_finite, shifted, take
from .sampling import POOL_ROWS, subsample

KERNELS = ("rbf", "laplacian", "poly", "linear")
_GAMMA_ROWS = 500
KEPT_VARIANCE = 0.96
"""The share that a projection keeps. Distances, and so the kernel, then change by a few percent."""
_FEWEST_PROJECTED, _MOST_PROJECTED = 200, 1500
"""Columns. With fewer there is little to save, and with more the principal directions are dear."""


@dataclass(frozen=True)
class Kernel:
    name: str
    gamma: float
    degree: int
    coef0: float
    origin: np.ndarray
    """Taken off the rows where that cannot change the result, because products lose digits to an offset."""
    basis: np.ndarray | None = None
    """Orthonormal directions that the rows are projected on first."""

    @classmethod
    def for_data(cls, X: Matrix, name: str, gamma: float | str, degree: int = 3, coef0: float = 1) -> Kernel:
        with np.errstate(invalid="ignore", over="ignore"):
            mean = require_finite(np.asarray(X.mean(axis=0, dtype=float)).ravel())
        origin = np.zeros_like(mean) if name == "poly" else far_origin(X) if sparse.issparse(X) else mean
        return cls(
            name, _auto_gamma(X, name, origin) if gamma == "auto" else float(gamma), degree, coef0, origin
        )

    @property
    def lightest(self) -> type:
        """The least precision whose range holds data on this scale."""
        return np.float32 if 1e-25 < self.gamma < 1e25 else np.float64

    @property
    def is_bounded(self) -> bool:
        """Whether its values lie between 0 and 1, and the rows in range, so that single precision will do."""
        return self.name in ("rbf", "laplacian") and self.lightest == np.float32

    def projecting(self, X: Matrix) -> Kernel:
        """On the leading principal directions of X, if far fewer than its columns keep the distances."""
        p = X.shape[1]
        if self.name != "rbf" or not self.is_bounded or not _FEWEST_PROJECTED < p <= _MOST_PROJECTED:
            return self
        if sparse.issparse(sample := X[subsample(X.shape[0], POOL_ROWS)]):
            return self
        sample = self.prepare(sample, np.float32)
        variances, directions = linalg.eigh(sample.T @ sample, driver="evd", check_finite=False)
        kept = np.cumsum(variances[::-1], dtype=float)
        count = int(np.searchsorted(kept, KEPT_VARIANCE * kept[-1])) + 1
        return replace(self, basis=directions[:, ::-1][:, :count].copy()) if count <= 0.6 * p else self

    def prepare(self, X: Matrix, dtype: type = np.float64) -> Matrix:
        X = shifted(X, self.origin).astype(dtype, copy=False)
        return X if self.basis is None else X @ self.basis.astype(dtype, copy=False)

    def prepared_rows(self, X: Matrix, rows: np.ndarray, dtype: type) -> Matrix:
        """`prepare` for these rows of X. Dense ones are gathered a block at a time."""
        if not isinstance(X, np.ndarray):
            return self.prepare(X[rows], dtype)
        return np.vstack(list(Rows.among(X, rows).each(lambda block, _: self.prepare(block, dtype))))

    def on_prepared_rows(self) -> Kernel:
        width = len(self.origin) if self.basis is None else self.basis.shape[1]
        return replace(self, origin=np.zeros(width), basis=None)


class KernelColumns:
    """Maps rows to their kernel values against a fixed set of rows."""

    def __init__(self, kernel: Kernel, X: Matrix, dtype: type = np.float64) -> None:
        self.kernel, self.dtype, self.width = kernel, dtype, X.shape[0]
        self.X = kernel.prepare(X, dtype).copy()
        self.norms = row_norms(self.X, squared=True)

    @classmethod
    def of_prepared(cls, kernel: Kernel, X: Matrix) -> KernelColumns:
        """From rows that have been through `kernel.prepare` already."""
        columns = cls(kernel.on_prepared_rows(), X, X.dtype.type)
        columns.kernel = kernel
        return columns

    def __call__(self, block: Matrix) -> np.ndarray:
        kernel, block = self.kernel, self.kernel.prepare(block, self.dtype)
        if kernel.name == "linear":
            return safe_sparse_dot(block, self.X.T, dense_output=True)
        if kernel.name == "poly":
            K = safe_sparse_dot(kernel.gamma * block, self.X.T, dense_output=True)
            K += kernel.coef0
            return K**kernel.degree
        if kernel.name == "laplacian":
            K = (-kernel.gamma * _manhattan(block, self.X)).astype(self.dtype, copy=False)
        else:
            K = safe_sparse_dot(2 * kernel.gamma * block, self.X.T, dense_output=True)
            K -= kernel.gamma * self.norms
            K -= kernel.gamma * row_norms(block, squared=True)[:, None]
        # The lower limit keeps out subnormal numbers, which make later products very slow.
        np.clip(K, -40 if self.dtype == np.float32 else -300, 0, out=K)
        return np.exp(K, out=K)


def _manhattan(A: Matrix, B: Matrix) -> np.ndarray:
    # scikit-learn tidies sparse arguments in place, and B is shared between threads.
    return manhattan_distances(*(M.copy() if sparse.issparse(M) else M for M in (A, B)))


def _auto_gamma(X: Matrix, name: str, origin: np.ndarray) -> float:
    """Two typical rows get a kernel value of e⁻², or a smoother e^(−1/2) if there are few for the features.

    For the polynomial, γ‖x‖² is typically 1.
    """
    if name == "linear":
        return 1.0
    sample = shifted(take(X, subsample(X.shape[0], POOL_ROWS if name == "poly" else _GAMMA_ROWS)), origin)
    if name == "poly":
        return 1 / (float(require_finite(row_norms(sample, squared=True)).mean()) or 1.0)
    if name == "laplacian":
        distances = _manhattan(sample, sample)
    else:
        products = require_finite(safe_sparse_dot(sample, sample.T, dense_output=True))
        distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    apart = distances[distances > 1e-12 * distances.max()]
    return (2 if X.shape[0] >= X.shape[1] else 0.5) / float(np.median(apart)) if apart.size else 1.0
