"""Random maps φ with φ(x)·φ(y) close to a kernel k(x, y)."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import linalg

from ..runtime.parallel import run_all, slices
from .kernels import KERNELS, Kernel, KernelColumns
from .landmarks import ROWS_PER_LANDMARK, placed
from .rows import Matrix, Rows, product
from .sampling import subsample
from .scatter import squares_of

_ROUGH_WIDTH = 400
_EVEN_SHARE = 0.1
"""Of the mean weight, which even the easiest row has."""


class FeatureMap(ABC):
    kernels: tuple[str, ...]
    """The kernels that it can approximate."""
    sharpening: float
    """The power of its width with which the best γ grows."""
    kernel: Kernel
    width: int

    @abstractmethod
    def __call__(self, block: Matrix) -> np.ndarray: ...

    @abstractmethod
    def state(self, mean: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
        """What is saved of a model with this mean and these weights on the features."""

    def penalty(self) -> np.ndarray | None:
        """P such that φ(x) P⁻¹ φ(y) is the approximation, in single precision. None is the identity."""
        return None

    def whitened(self) -> FeatureMap:
        """The map with the same span that needs no `penalty`."""
        return self

    def rows(self, X: Matrix) -> Rows:
        return Rows(X, self, self.width)

    def scores(self, X: Matrix, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.rows(X).centred_times(mean, weights)

    def regression(
        self, X: Matrix, targets: np.ndarray, ridges: Sequence[float], new: Matrix
    ) -> list[np.ndarray]:
        """For each ridge, what a small fit of centred `targets` to the rows X predicts for the `new` rows."""
        F = np.vstack(list(self.rows(X).each(lambda block, _: block)))
        F -= (mean := F.mean(axis=0))
        squares, right = squares_of(np.array_split(F, 2), F.dtype), product(F.T, targets)
        unit = np.eye(self.width) * (1 if self.kernel.is_bounded else squares.trace() / len(F) or 1)
        weights = [np.linalg.solve(squares + ridge * unit, right) for ridge in ridges]
        return np.split(self.scores(new, mean, np.hstack(weights)), len(ridges), axis=1)


class Fourier(FeatureMap):
    """A cosine and a sine for each frequency drawn from the kernel's spectrum."""

    kernels: tuple[str, ...] = ("rbf", "laplacian")
    sharpening = 0.25

    def __init__(self, kernel: Kernel, frequencies: np.ndarray, phases: np.ndarray, width: int) -> None:
        self.kernel, self.frequencies, self.phases, self.width = kernel, frequencies, phases, width

    @classmethod
    def drawn(
        cls, kernel: Kernel, X: Matrix, width: int, rng: np.random.Generator, dtype: type, *placing: Any
    ) -> Self:
        """The waves do not depend on the rows, so they ignore what places landmarks."""
        count = (width + 1) // 2
        frequencies = cls._frequencies(kernel, len(kernel.on_prepared_rows().origin), count, rng)
        # The phase cancels within a pair. It keeps the last cosine of an odd width unbiased.
        return cls(kernel, frequencies.astype(dtype), rng.uniform(0, 2 * np.pi, count).astype(dtype), width)

    @staticmethod
    def _frequencies(kernel: Kernel, p: int, count: int, rng: np.random.Generator) -> np.ndarray:
        if kernel.name == "laplacian":
            return kernel.gamma * rng.standard_cauchy((p, count))
        return np.sqrt(2 * kernel.gamma) * rng.standard_normal((p, count))

    def __call__(self, block: Matrix) -> np.ndarray:
        count, dtype = len(self.phases), self.phases.dtype.type
        angles = self.kernel.prepare(block, dtype) @ self.frequencies
        angles += self.phases
        features: np.ndarray = np.empty((len(angles), self.width), dtype)
        np.cos(angles, out=features[:, :count])
        np.sin(angles[:, : self.width - count], out=features[:, count:])
        features *= (2 / self.width) ** 0.5
        return features

    def state(self, mean: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
        return {"frequencies": self.frequencies, "phases": self.phases}


class Orthogonal(Fourier):
    """Fourier features whose frequencies are orthogonal in sets of p, which lowers the variance."""

    kernels = ("rbf",)

    @staticmethod
    def _frequencies(kernel: Kernel, p: int, count: int, rng: np.random.Generator) -> np.ndarray:
        sets = np.linalg.qr(rng.standard_normal((-(-count // p), p, min(p, count))))[0]
        return np.hstack(list(sets))[:, :count] * np.sqrt(2 * kernel.gamma * rng.chisquare(p, count))


class Nystroem(FeatureMap):
    """Kernel values against landmarks. With every row as a landmark it is exact."""

    kernels = KERNELS
    sharpening = 0.1

    def __init__(self, columns: KernelColumns) -> None:
        self.columns, self.kernel, self.width = columns, columns.kernel, columns.width

    @classmethod
    def drawn(
        cls,
        kernel: Kernel,
        X: Matrix,
        width: int,
        rng: np.random.Generator,
        dtype: type,
        rows: np.ndarray | None = None,
        codes: np.ndarray | None = None,
    ) -> Self:
        """With landmarks among these `rows` of X, or all: inside each class, if their `codes` are given."""
        X = kernel.prepared_rows(X, np.arange(X.shape[0]) if rows is None else rows, dtype)
        is_weighted = codes is not None and width > 2 * _ROUGH_WIDTH
        weights = cls._difficulty(kernel.on_prepared_rows(), X, codes, rng) if is_weighted else None
        return cls(KernelColumns.of_prepared(kernel, placed(X, width, rng, codes, weights)))

    @classmethod
    def _difficulty(cls, kernel: Kernel, X: Matrix, codes: Any, rng: np.random.Generator) -> np.ndarray:
        """Each row's squared error in a rough fit. Landmarks do most good where classes meet."""
        some = subsample(len(codes), ROWS_PER_LANDMARK * _ROUGH_WIDTH)
        targets = np.eye(int(codes.max()) + 1, dtype=np.float32)[codes]
        targets -= targets.mean(axis=0)
        rough = cls.drawn(kernel, X, _ROUGH_WIDTH, rng, X.dtype.type, some, codes[some]).whitened()
        (fitted,) = rough.regression(X[some], targets[some], [0.1], X)
        errors = np.sum((targets - fitted) ** 2, axis=1)
        return errors + max(_EVEN_SHARE * errors.mean(), 1e-9)

    def __call__(self, block: Matrix) -> np.ndarray:
        return self.columns(block)

    def state(self, mean: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
        return {"landmarks": self.columns.X}

    def penalty(self, dtype: type = np.float32) -> np.ndarray:
        landmarks = self.columns.X
        columns = KernelColumns(self.kernel.on_prepared_rows(), landmarks, dtype)
        K: np.ndarray = np.empty((self.width, self.width), dtype)
        run_all(lambda part: np.copyto(K[part], columns(landmarks[part])), slices(self.width, self.width))
        return K

    def whitened(self) -> FeatureMap:
        K, dtype = self.penalty(np.float64), self.columns.dtype
        # A landmark that the others reproduce to within rounding would only add noise.
        tolerance = 100 * float(np.finfo(dtype).eps) * K.diagonal().max()
        factor, pivots, rank, _ = linalg.lapack.dpstrf(K.T, tol=tolerance, overwrite_a=True)
        inverse = linalg.lapack.dtrtri(factor[:rank, :rank])[0] if rank else np.zeros((1, 1))
        columns = KernelColumns.of_prepared(self.kernel, self.columns.X[pivots[: len(inverse)] - 1])
        return WhitenedNystroem(columns, np.triu(inverse).astype(dtype))


class WhitenedNystroem(FeatureMap):
    """Those values times the inverse of the pivoted Cholesky factor of the landmarks' own."""

    def __init__(self, columns: KernelColumns, whitening: np.ndarray) -> None:
        self.columns, self.kernel, self.width, self.whitening = (
            columns,
            columns.kernel,
            columns.width,
            whitening,
        )

    def __call__(self, block: Matrix) -> np.ndarray:
        K = self.columns(block)
        for start in reversed(range(0, self.width, 256)):  # In panels, to skip the triangle of zeros.
            stop = start + 256
            K[:, start:stop] = K[:, :stop] @ self.whitening[:stop, start:stop]
        return K

    def scores(self, X: Matrix, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
        # Whitening the few axes is far cheaper than whitening every row.
        folded = self.whitening @ weights
        return (
            Rows(X, self.columns, self.width).mapped(lambda K: K @ folded, folded.shape[1]) - mean @ weights
        )

    def state(self, mean: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
        # Folding the whitening into the axes saves a square matrix. Any mean with the same scores will do.
        folded = self.whitening @ weights
        mean = np.linalg.lstsq(folded.T, mean @ weights)[0]
        return {"landmarks": self.columns.X, "mean": mean, "weights": folded}


FEATURE_MAPS: dict[str, type[Fourier | Nystroem]] = {
    "fourier": Fourier,
    "orthogonal": Orthogonal,
    "nystroem": Nystroem,
}
