"""Class membership, and the regression targets that turn FDA into ridge regression."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse


@dataclass(frozen=True)
class Labels:
    codes: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, y: np.ndarray) -> Labels:
        classes, codes = np.unique(y, return_inverse=True)
        return cls(codes, len(classes))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=self.n_classes)

    def indicator(self, rows: slice = slice(None), dtype: DTypeLike = float) -> sparse.csc_matrix:
        """The classes × rows matrix whose product with those rows sums each class."""
        codes = self.codes[rows]
        entries = np.ones(len(codes), dtype), codes, np.arange(len(codes) + 1)
        return sparse.csc_matrix(entries, shape=(self.n_classes, len(codes)))

    def targets(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """An orthonormal basis, n × (c − 1), of the centred class indicators."""
        return (contrasts(self.counts) / np.sqrt(self.counts)[:, None])[self.codes[rows]]


def contrasts(counts: np.ndarray) -> np.ndarray:
    return np.linalg.qr(np.sqrt(counts)[:, None], mode="complete")[0][:, 1:]


def centred_means(means: np.ndarray, counts: np.ndarray) -> np.ndarray:
    # Differences first, so that a constant column comes out as exactly zero.
    differences = means - means[0]
    return differences - counts @ differences / counts.sum()


def between_factor(centred: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """B, p × (c − 1), such that the between-class scatter is B Bᵀ."""
    return centred.T @ (np.sqrt(counts / counts.sum())[:, None] * contrasts(counts))
