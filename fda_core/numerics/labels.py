"""Class membership, and the regression targets that turn FDA into ridge regression."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike
from scipy import sparse

from ..runtime.lazy import lazy
from ..runtime.parallel import slices


def batches(length: int) -> list[slice]:
    """For work that takes a few numbers a row, so that its memory does not grow with the rows."""
    return slices(length, 16)


def distinct(y: np.ndarray) -> np.ndarray:
    return np.unique(np.concatenate([np.unique(y[part]) for part in batches(len(y))]))


@dataclass(frozen=True)
class Labels:
    codes: np.ndarray
    n_classes: int
    weights: np.ndarray | None = None
    """How many rows each one counts for."""
    groups: np.ndarray | None = None
    """A code for each row, which rows that depend on each other share."""

    @classmethod
    def of(
        cls,
        y: np.ndarray,
        classes: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> Labels:
        """The codes take as few bytes as they can, so they are for indexing and not for arithmetic."""
        classes = distinct(y) if classes is None else classes
        codes, order = np.empty(len(y), np.min_scalar_type(len(classes))), np.argsort(classes)
        for part in batches(len(y)):
            codes[part] = order[np.searchsorted(classes[order], y[part])]
        return cls(codes, len(classes), weights, groups)

    def __getitem__(self, rows: np.ndarray | slice) -> Labels:
        weights, groups = (None if A is None else A[rows] for A in (self.weights, self.groups))
        return Labels(self.codes[rows], self.n_classes, weights, groups)

    @lazy
    def counts(self) -> np.ndarray:
        if self.weights is not None:
            return np.bincount(self.codes, self.weights, self.n_classes)
        parts = batches(len(self.codes))
        return np.sum([np.bincount(self.codes[part], minlength=self.n_classes) for part in parts], axis=0)

    def first_rows(self) -> np.ndarray:
        """Of each class. One that has no rows gets row 0."""
        first = np.zeros(self.n_classes, int)
        for part in reversed(batches(len(self.codes))):
            first[self.codes[part][::-1]] = np.arange(part.start, part.stop)[::-1]
        return first

    def folds(self, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Training and held-out rows. Whole groups are dealt out class by class, and every class trains."""
        groups = np.arange(len(self.codes)) if self.groups is None else self.groups
        _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
        fold = (np.argsort(np.lexsort([firsts, self.codes[firsts]])) % count)[groups]
        is_held = np.zeros((self.n_classes, count), bool)
        is_held[self.codes, fold] = True
        fold[np.isin(groups, groups[is_held.sum(axis=1)[self.codes] == 1])] = -1
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count) if k in fold]

    def indicator(self, rows: slice = slice(None), dtype: DTypeLike = float) -> sparse.csc_matrix:
        """The classes × rows matrix whose product with those rows sums each class."""
        codes = self.codes[rows]
        values = np.ones(len(codes), dtype) if self.weights is None else self.weights[rows].astype(dtype)
        entries = values, codes, np.arange(len(codes) + 1)
        return sparse.csc_matrix(entries, shape=(self.n_classes, len(codes)))

    def targets(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """An orthonormal basis, n × (c − 1), of the centred class indicators."""
        return class_targets(self.counts)[self.codes[rows]]

    def shares(self) -> np.ndarray:
        """Each row's part in a mean."""
        return (np.ones(len(self.codes)) if self.weights is None else self.weights) / self.counts.sum()

    def weighted(self, A: np.ndarray, power: float = 1, rows: slice = slice(None)) -> np.ndarray:
        """Each row of A times this power of its weight."""
        return A if self.weights is None else A * self.weights[rows, None] ** power


def of_all_classes(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """With zeros for the classes that have no rows yet."""
    padded = np.zeros((len(present), *values.shape[1:]))
    padded[present] = values
    return padded


def class_targets(counts: np.ndarray) -> np.ndarray:
    return contrasts(counts) / np.sqrt(counts)[:, None]


def indicator_targets(labellings: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Targets (k, n, c) and class counts (k, c) for k labellings, any of which may lack a class.

    They differ from the orthonormal targets only by a rotation and a column of zeros.
    """
    member = labellings[:, :, None] == np.arange(n_classes)
    counts = member.sum(axis=1, keepdims=True)
    return (member - counts / labellings.shape[1]) / np.sqrt(np.maximum(counts, 1)), counts[:, 0]


def by_size(groups: np.ndarray) -> list[np.ndarray]:
    """For each size of group, a matrix with the rows of one such group in each line."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.argsort(groups, kind="stable")
    return [order[sizes[groups[order]] == size].reshape(-1, size) for size in np.unique(sizes)]


def contrasts(counts: np.ndarray) -> np.ndarray:
    """All but the first column of the reflection that takes the first axis to −√counts."""
    normal = np.sqrt(counts / counts.sum())
    normal[0] += 1
    return np.eye(len(counts))[:, 1:] - np.outer(normal, normal[1:] / normal[0])


def centred_means(means: np.ndarray, counts: np.ndarray) -> np.ndarray:
    # Differences first, so that a constant column comes out as exactly zero.
    differences = means - means[0]
    return differences - counts @ differences / counts.sum()


def between_factor(centred: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """B, p × (c − 1), such that the between-class scatter is B Bᵀ."""
    return centred.T @ (np.sqrt(counts / counts.sum())[:, None] * contrasts(counts))


def encoded(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes in the order that users see, and each row's place among them.

    Names that are numbers come first, and sort as numbers. A bare estimator keeps `np.unique`'s order
    instead, since scikit-learn's metrics rely on that.
    """
    classes, codes = np.unique(y, return_inverse=True)
    numbers = pd.to_numeric(classes.astype(object), errors="coerce").astype(float)
    order = np.argsort(np.where(np.isfinite(numbers), numbers, np.inf), kind="stable")
    return classes[order], np.argsort(order)[codes]


def place_of(name: object, classes: np.ndarray) -> int | None:
    """The class that a user means. One that is a number may be named as 1, 1.0 or "1"."""
    names = [str(known) for known in classes]
    if str(name) in names:
        return names.index(str(name))
    numbers = classes.astype(float) if classes.dtype == bool else pd.to_numeric(names, errors="coerce")
    is_equal = numbers == pd.to_numeric(str(name), errors="coerce")
    return int(is_equal.argmax()) if is_equal.any() else None
