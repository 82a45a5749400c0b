"""The training rows, for the few parts of a fit that their scatter cannot serve."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..runtime.lazy import lazy
from .copies import FEW, find_copies
from .labels import Labels, batches
from .rows import Matrix, dense, of_sample

Projection = Callable[[Matrix], np.ndarray]

POOL_ROWS = 4000
"""The sample from which γ and δ take their own, which is all that a fit on Dask fetches."""
ROWS_PER_FEATURE = 10
"""With more rows than this for each feature, no row has much leverage, and its copies do no harm."""


def priorities(places: np.ndarray) -> np.ndarray:
    """Multiples of the golden ratio. The rows with the lowest are spread evenly, and in no fixed rhythm."""
    return places * 0.6180339887498949 % 1


def _first(places: np.ndarray, size: int) -> np.ndarray:
    return np.sort(np.argsort(priorities(places))[:size])


def sampled_places(n: int, size: int) -> np.ndarray:
    """Which of n rows make the sample. It can also be gathered chunk by chunk, by their `priorities`."""
    if n <= size:
        return np.arange(n)
    parts = (np.arange(part.start, part.stop) for part in batches(n))
    near = np.concatenate([places[priorities(places) < 3 * (size + 1) / n] for places in parts])
    return near[_first(near, size)]


@dataclass(frozen=True, eq=False)
class Examples:
    X: Matrix
    labels: Labels
    among: np.ndarray | None = None
    """The rows of X that the labels belong to, if that is not all of them."""
    width: float = 0
    """The number of features in which the rows are separated."""

    def scored(
        self, project: Projection, size: int | None = None, known: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scores and class codes of a sample, or of all. `known` holds every row's scores, if found."""
        n = round(self.labels.counts.sum())
        rows = sampled_places(n, size or n)
        if self.labels.weights is not None:  # As if the rows had been repeated.
            rows = np.searchsorted(np.cumsum(self.labels.weights)[:-1], rows + 0.5)
        if known is not None:
            return known[rows], self.labels.codes[rows]
        places = rows if self.among is None else self.among[rows]
        return of_sample(project, self.X, places), self.labels.codes[rows]

    @lazy
    def originals(self) -> np.ndarray | None:
        """The first of each row's copies, where there are any that matter. A weight stands for copies."""
        if self.labels.counts.sum() > ROWS_PER_FEATURE * self.width:
            return None
        if (copies := find_copies(self.X)) is not None:
            return np.unique(copies, return_index=True)[1]
        return None if self.labels.weights is None else np.arange(self.X.shape[0])

    def worth_thinning(self, has_scatter: bool) -> np.ndarray | None:
        """The originals, if so many rows are copies that δ must be chosen without them."""
        rows, labels = self.originals, self.labels
        if rows is None and labels.weights is not None and not has_scatter:
            return np.arange(self.X.shape[0])  # Only a scatter can be tuned with its weights.
        if rows is None or len(np.unique(labels.codes[rows])) < 2:
            return None
        # Where the features outnumber the originals, every copy is fitted exactly, so even a few mislead.
        tolerated = 0 if len(rows) <= self.X.shape[1] else FEW * len(labels.codes)
        return rows if labels.weights is not None or len(labels.codes) - len(rows) > tolerated else None


@dataclass(frozen=True, eq=False)
class Reservoir:
    """The sample of rows that arrive in chunks: the same that `Examples` takes from all of them at once."""

    X: Matrix
    codes: np.ndarray
    places: np.ndarray
    originals = None

    @classmethod
    def of(cls, X: Matrix, codes: np.ndarray, start: int, size: int) -> Reservoir:
        """Of a chunk that has `start` rows before it."""
        places = np.arange(start, start + len(codes))
        kept = _first(places, size)
        return cls(dense(X[kept]), codes[kept], places[kept])

    def joined(self, later: Reservoir, size: int) -> Reservoir:
        kept = _first(np.concatenate([self.places, later.places]), size)
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return Reservoir(*(np.concatenate(pair)[kept] for pair in pairs))

    def scored(
        self, project: Projection, size: int | None = None, known: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        return project(self.X), self.codes
