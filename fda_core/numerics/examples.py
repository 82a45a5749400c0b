"""The training rows, for the few parts of a fit that their scatter cannot serve."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..runtime.lazy import lazy
from .copies import FEW, are_equal, find_copies
from .labels import Labels
from .rows import Matrix, dense, of_sample, take
from .sampling import POOL_ROWS, chosen_among, subsample

Projection = Callable[[Matrix], np.ndarray]

ROWS_PER_FEATURE = 10
"""With more rows, or groups, than this for each feature, none has the leverage to predict itself."""


@dataclass(frozen=True, eq=False)
class Examples:
    X: Matrix
    labels: Labels
    among: np.ndarray | None = None
    """The rows of X that the labels belong to, if that is not all of them."""
    width: float = 0
    """The number of features in which the rows are separated."""

    def __getitem__(self, rows: np.ndarray) -> Examples:
        return Examples(self.X, self.labels[rows], self._in_X(rows), self.width)

    def gathered(self) -> Matrix:
        return self.X if self.among is None else take(self.X, self.among)

    def with_copies_grouped(self) -> Examples:
        if (
            self.labels.counts.sum() > ROWS_PER_FEATURE * self.width
            or (copies := find_copies(self.X)) is None
        ):
            return self
        return replace(self, labels=replace(self.labels, groups=copies))

    def _in_X(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.among is None else self.among[rows]

    def scored(
        self, project: Projection, size: int | None = None, known: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scores and class codes of a subsample, or of all. `known` holds all the scores, if found."""
        n = round(self.labels.counts.sum())
        rows = subsample(n, size or n)
        if self.labels.weights is not None:  # As if the rows had been repeated.
            rows = np.searchsorted(np.cumsum(self.labels.weights)[:-1], rows + 0.5)
        scores = of_sample(project, self.X, self._in_X(rows)) if known is None else known[rows]
        return scores, self.labels.codes[rows]

    @lazy
    def _leaders(self) -> np.ndarray | None:
        """For each row the first of its group, if the groups matter. A weight is a group of copies."""
        labels, most = self.labels, ROWS_PER_FEATURE * self.width
        if labels.groups is None:
            is_weighty = labels.weights is not None and labels.counts.sum() <= most
            return np.arange(len(labels.codes)) if is_weighty else None
        _, firsts, groups = np.unique(labels.groups, return_index=True, return_inverse=True)
        return firsts[groups] if len(firsts) <= most else None

    @lazy
    def _followers(self) -> np.ndarray:
        """The rows that are not the first of their group."""
        leaders = np.zeros(0, int) if self._leaders is None else self._leaders
        return np.flatnonzero(leaders != np.arange(len(leaders)))

    @lazy
    def _repeats(self) -> np.ndarray:
        """Those of them that equal the first."""
        if self._leaders is None:
            return self._followers
        pairs = self._in_X(self._followers), self._in_X(self._leaders[self._followers])
        return self._followers[are_equal(self.X, *pairs)]

    @lazy
    def contradictions(self) -> np.ndarray:
        """For each copy that is not of its original's class, the codes of the two classes."""
        if self._leaders is None:
            return np.zeros((0, 2), int)
        pairs = self.labels.codes[np.column_stack([self._repeats, self._leaders[self._repeats]])]
        return pairs[pairs[:, 0] != pairs[:, 1]]

    @property
    def n_copies(self) -> float:
        """The rows that only repeat another, those that weights stand for included."""
        return (
            0 if self._leaders is None else self.labels.counts.sum() - len(self._leaders) + len(self._repeats)
        )

    @property
    def needs_folds(self) -> bool:
        """Whether many rows have relatives that are no mere copies, which a closed form cannot leave out."""
        return len(self._followers) - len(self._repeats) > FEW * (len(self.labels.codes) - len(self._repeats))

    def folds(self, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Training and held-out rows, from no more than it takes to fit the features and fill the groups."""
        n = len(self.labels.codes)
        n_groups = n - len(self._followers) if self.needs_folds else 0
        enough = min(max(POOL_ROWS, ROWS_PER_FEATURE * max(self.width, n_groups)), n)
        rows = np.union1d(subsample(n, int(enough)), self.labels.first_rows())
        return [(rows[train], rows[test]) for train, test in self.labels[rows].folds(count)]

    def representatives(self, has_scatter: bool) -> np.ndarray | None:
        """One row of each group, if δ must be chosen on those: a relative in the fit would call for none."""
        labels = self.labels
        if self._leaders is None:
            rows = np.arange(len(labels.codes)) if labels.weights is not None and not has_scatter else None
        else:
            rows = np.unique(self._leaders)
            # Where the features outnumber the groups, each relative is fitted exactly, so a few mislead.
            tolerated = 0 if len(rows) <= self.X.shape[1] else FEW * len(labels.codes)
            if labels.weights is None and len(self._followers) <= tolerated:
                return None
        return None if rows is None or len(np.unique(labels.codes[rows])) < 2 else rows

    def as_independent(self, rows: np.ndarray) -> Examples:
        """These rows, without groups or weights."""
        return Examples(self.X, Labels.of(self.labels.codes[rows]), self._in_X(rows), self.width)


@dataclass(frozen=True, eq=False)
class Reservoir:
    """The subsample of rows that arrive in chunks: the same that `Examples` takes from all at once."""

    X: Matrix
    codes: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, X: Matrix, codes: np.ndarray, start: int, size: int) -> Reservoir:
        """Of a chunk that has `start` rows before it."""
        rows = np.arange(start, start + len(codes))
        kept = chosen_among(rows, size)
        return cls(dense(X[kept]), codes[kept], rows[kept])

    def joined(self, later: Reservoir, size: int) -> Reservoir:
        kept = chosen_among(np.concatenate([self.rows, later.rows]), size)
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return Reservoir(*(np.concatenate(pair)[kept] for pair in pairs))

    def examples(self, present: np.ndarray) -> Examples:
        """With the codes of the classes that are `present` so far."""
        return Examples(self.X, Labels((np.cumsum(present) - 1)[self.codes], int(present.sum())))
