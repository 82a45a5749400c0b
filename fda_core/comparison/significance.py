"""A comparison's settings side by side, and which of their differences are more than luck."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import betainc
from scipy.stats import norm

from ..evaluation.intervals import independent_count, wilson_interval
from ..evaluation.scores import FOLD_INFLATION
from .trials import Measurement, distances_from_exact

_RISK = 0.05


class Significance:
    """The settings that ran on every split of one data set.

    Attributes
    ----------
    table : DataFrame
        One row a setting, fastest first by `seconds`, the time to fit and predict. It is on the `frontier`
        if nothing faster is as accurate.
    """

    def __init__(self, fits: Sequence[Measurement]) -> None:
        self.splits = list(dict.fromkeys(fit.held_out for fit in fits))
        runs: dict[tuple, list[Measurement]] = {}
        for fit in fits:
            if not fit.skipped:
                runs.setdefault(fit.trial[:2], []).append(fit)
        whole = [some for some in runs.values() if len({fit.held_out for fit in some}) == len(self.splits)]
        self._runs = sorted(whole, key=lambda some: np.median([fit.seconds for fit in some]))
        self._hits = [
            [np.mean([f.is_correct for f in some if f.held_out is s], axis=0) for s in self.splits]  # type: ignore[arg-type]
            for some in self._runs
        ]
        """For each setting and split, the share of seeds that got each row right."""
        table = pd.DataFrame(map(self._row, range(len(whole))), columns=_COLUMNS)
        best_so_far = table["accuracy"].astype(float).cummax().shift(fill_value=-1)
        self.table = table.astype({"dimension": "Int64"}).assign(
            frontier=table["accuracy"] > best_so_far + 1e-12
        )

    @property
    def baseline(self) -> float:
        return float(np.mean([split.baseline for split in self.splits]))

    def with_distances(self) -> pd.DataFrame:
        """The table, with each setting's `subspace_distance` from its exact method."""
        fits = [fit for some in self._runs for fit in some]
        places = np.repeat(self.table.index, [len(some) for some in self._runs])
        spans = pd.Series(distances_from_exact(fits)).groupby(places).agg(["mean", "min", "max"])
        return self.table.join(spans.set_axis(_spanned("subspace_distance"), axis=1))

    def beats_baseline(self, row: int) -> bool:
        """By a binomial test that allows for its being the best of so many settings."""
        count, accuracy = self._independent_rows(row), self.table["accuracy"][row]
        luck = betainc(count * accuracy, count * (1 - accuracy) + 1, self.baseline)
        return bool(accuracy > self.baseline and luck <= _RISK / 2 / len(self.table))

    def is_ahead(self, row: int, other: int) -> bool:
        """By McNemar's test on the rows (or groups) where the two differ, allowing for every pair."""
        variances = []
        for ours, theirs, split in zip(self._hits[row], self._hits[other], self.splits, strict=True):
            gaps = pd.Series(ours - theirs)
            sums = gaps if split.groups is None else gaps.groupby(split.groups).sum()
            # Seeds are few, so a mean over them is given the variance of one.
            variances.append(max(np.sum(sums**2), np.abs(gaps).sum()) / len(gaps) ** 2)
        pairs = max(len(self.table) * (len(self.table) - 1) / 2, 1)
        margin = norm.isf(_RISK / 2 / pairs) * np.sqrt(np.mean(variances) * self._variance_kept)
        return bool(self.table["accuracy"][row] - self.table["accuracy"][other] > margin + 1e-12)

    def noise_band(self) -> tuple[float, float]:
        """The 95% interval of the best setting's accuracy."""
        best = self.table["accuracy"].idxmax()
        low, high = wilson_interval(self.table["accuracy"][best], self._independent_rows(best))
        return float(low), float(high)

    def _independent_rows(self, row: int) -> float:
        counts = [
            independent_count(hits, np.arange(len(hits)), split.groups)
            for hits, split in zip(self._hits[row], self.splits, strict=True)
        ]
        return float(np.mean(counts) / self._variance_kept)

    @property
    def _variance_kept(self) -> float:
        """Of one split, by the mean over all. Endless splits are worth no more than cross-validation."""
        floor = min(FOLD_INFLATION * self.splits[0].share, 1)
        return floor + (1 - floor) / len(self.splits)

    def _row(self, place: int) -> tuple:
        runs = self._runs[place]
        accuracies, seconds = [fit.accuracy for fit in runs], [fit.fit_seconds for fit in runs]
        accuracy = np.mean([hits.mean() for hits in self._hits[place]])
        return (
            *runs[0].trial[:2],
            *(np.clip(accuracy, min(accuracies), max(accuracies)), min(accuracies), max(accuracies)),
            *(np.median(seconds), min(seconds), max(seconds)),
            np.median([fit.seconds for fit in runs]),
            len({fit.trial.seed for fit in runs}),
        )


def _spanned(measure: str) -> list[str]:
    return [measure, f"{measure}_low", f"{measure}_high"]


_COLUMNS = [
    "method",
    "dimension",
    *_spanned("accuracy"),
    *_spanned("fit_seconds"),
    "seconds",
    "seeds",
]
