"""What the data says of rows that share a name: whether they share a class, and resemble each other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from ..table import Table
from .features import Features

_MOST_ROWS, _MOST_COLUMNS, _MOST_DIRECTIONS = 20_000, 40, 10


@dataclass(frozen=True, eq=False)
class Samples:
    """The labelled rows of a table, by which a column is judged."""

    table: Table
    rows: np.ndarray
    y: np.ndarray
    features: Features

    def values(self, kept: np.ndarray, without: int | None) -> pd.DataFrame:
        """Some features of the `kept` samples, with categories as codes."""
        table, features = self.table, self.features
        columns = [j for j in features.columns if j != without and j not in features.texts]
        return pd.DataFrame(
            {
                j: (table.factorized(j)[0] if j in features.categories else table.values(j))[self.rows[kept]]
                for j in columns[:: len(columns) // _MOST_COLUMNS + 1]
            },
            index=range(len(kept)),
        )

    def residuals(self, kept: np.ndarray, without: int | None) -> np.ndarray:
        """Those `values` less their class means, on ranks and in a few uncorrelated directions."""
        ranks = self.values(kept, without).rank(pct=True)
        if ranks.empty:
            return np.empty((len(kept), 0))
        centred = (ranks - ranks.groupby(self.y[kept]).transform("mean")).fillna(0).to_numpy()
        directions, sizes, _ = np.linalg.svd(centred, full_matrices=False)
        return directions[:, sizes > 1e-8][:, : min(_MOST_DIRECTIONS, len(kept) // 4)]


class Evidence:
    """Whether the samples that share a name are one subject's."""

    def __init__(self, names: np.ndarray, samples: Samples, at: int | None = None) -> None:
        self.codes, self.names = pd.factorize(names, sort=True)
        self.sizes, self.count = np.bincount(self.codes), len(self.names)
        self.samples, self.at = samples, at
        self.shares = np.bincount(samples.y) / len(samples.y)
        self.cells = pd.DataFrame({"group": self.codes, "y": samples.y}).value_counts(sort=False)

    @property
    def leaves_room(self) -> bool:
        """Whether groups can be held out. Ids such as control_1 and control_2 only spell out the class."""
        return 3 < self.count < len(self.codes) and (self.cells.groupby("y").size() > 1).mean() > 0.5

    @property
    def agreement(self) -> float:
        """How often two rows of a group have one class: 1 if always, and 0 if as often as any two rows."""
        same = (self.cells * (self.cells - 1)).sum() / max(1, self.sizes @ (self.sizes - 1))
        chance = self.shares @ self.shares
        return float((same - chance) / (1 - chance))

    @property
    def share_repeated(self) -> float:
        return float(np.mean(self.sizes[self.codes] > 1))

    @property
    def is_pure(self) -> bool:
        """Whether each group lies within one class, and they are more than a namesake or two."""
        return self.agreement > 0.97 and self.share_repeated >= 0.1

    @property
    def agrees_beyond_luck(self) -> bool:
        sizes, counts = np.unique(self.sizes, return_counts=True)
        log_chance = counts @ np.log(np.maximum((self.shares ** sizes[:, None]).sum(axis=1), 1e-300))
        return self.is_pure and log_chance < np.log(1e-4)

    @property
    def are_small(self) -> bool:
        """Subjects tend to outnumber their own rows, and the levels of a category do not."""
        return self.count**2 >= len(self.codes)

    @property
    def are_even(self) -> bool:
        return np.bincount(self.sizes)[2:].max(initial=0) >= 0.8 * self.count

    @property
    def is_numbering(self) -> bool:
        """Whether the names are words, or numbers that lie as close as a count does or come in runs."""
        if self.names.dtype == object:
            return True
        return bool(np.ptp(self.names) < 2 * self.count or np.median(np.diff(self.names)) == 1)

    @cached_property
    def is_measured(self) -> bool:
        """Whether uneven numbers, in no order of the classes, are one of several facts about each group."""
        if self.is_numbering or self.class_changes < np.count_nonzero(self.shares):
            return False
        features = self.samples.values(np.arange(len(self.codes)), self.at)
        is_fixed = features.groupby(self.codes).nunique().mean() < 1.5
        return bool((is_fixed & (features.nunique() > 2)).any())

    @property
    def class_changes(self) -> int:
        """How often the class changes from one group to the next in order."""
        classes = np.empty(self.count, int)
        classes[self.codes] = self.samples.y
        return int(np.count_nonzero(np.diff(classes)))

    @property
    def follows_the_values(self) -> bool:
        """Whether neighbouring numbers share their class, as those of a telling measurement do."""
        expected = (self.count - 1) * (1 - self.shares @ self.shares)
        return bool(self.names.dtype != object and self.class_changes < expected / 2)

    @property
    def are_alike(self) -> bool:
        """An F test of the groups' means. Neighbours are compared, so that a smooth trend is no evidence."""
        between, _, critical = self._f_ratios
        return between > critical

    @property
    def is_trend(self) -> bool:
        """Whether the features change gradually from one group to the next, as they do with a measurement."""
        between, overall, critical = self._f_ratios
        return overall > max(critical, 2 * between)

    @cached_property
    def _f_ratios(self) -> tuple[float, float, float]:
        """Of neighbouring groups' means and of all groups' means, and a ratio that luck hardly reaches."""
        kept = np.argsort(self.codes, kind="stable")[: max(_MOST_ROWS, self.sizes[:20].sum())]
        residuals, codes = pd.DataFrame(self.samples.residuals(kept, self.at)), self.codes[kept]
        sizes, (n, width) = np.bincount(codes), residuals.shape
        if not width or not 1 < len(sizes) < n:
            return 0, 0, 1
        means = residuals.groupby(codes).mean().to_numpy()
        within = np.square(residuals.to_numpy() - means[codes]).sum() / (n - len(sizes)) + 1e-30
        between = np.mean(np.square(np.diff(means, axis=0)).sum(axis=1) / (1 / sizes[1:] + 1 / sizes[:-1]))
        overall = sizes @ np.square(means).sum(axis=1) / (len(sizes) - 1)
        # Neighbouring differences share a mean, which at worst halves their degrees of freedom.
        critical = stats.f.isf(1e-3, width * (len(sizes) - 1) / 2, width * (n - len(sizes)))
        return float(between / within), float(overall / within), max(float(critical), 1.5)
