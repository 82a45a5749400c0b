"""Shuffles of the labels that break their tie to the features, and keep all else that rows have in common."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ..diagnostics import Diagnostic
from ..runtime.lazy import lazy
from .folds import Split, are_mostly_single, numbered

_MANY_SHUFFLES = 1000


@dataclass(frozen=True, eq=False)
class Shuffling:
    """Groups of one class swap labels whole, and any other group is shuffled within itself."""

    codes: np.ndarray
    groups: np.ndarray
    is_pure: np.ndarray
    """Whether each row's group has one class."""
    strata: np.ndarray
    """Labels move only within a stratum. Those of pure groups are negative."""

    @classmethod
    def of(cls, codes: np.ndarray, groups: np.ndarray | None) -> Shuffling:
        groups = np.arange(len(codes)) if groups is None else groups
        is_pure = _are_alike(codes, groups)
        return cls(codes, groups, is_pure, np.where(is_pure, -1, groups))

    def within(self, splits: list[Split]) -> Shuffling | None:
        """Swaps that keep each fold's class sizes, so that stratified folds can stay. None if too few do."""
        folds = np.zeros(len(self.codes), int)
        for fold, (_, test) in enumerate(splits):
            folds[test] = fold
        if are_mostly_single(self.groups) or not self.is_pure.any():
            return replace(self, strata=np.where(self.is_pure, -1 - folds, self.strata))
        kinds = folds + len(splits) * np.bincount(self.groups)[self.groups]  # Groups of one fold and size.
        narrowed = replace(self, strata=np.where(self.is_pure, -1 - kinds, self.strata))
        is_free = _are_alike(self.codes, narrowed.strata).mean() <= 0.1
        return narrowed if is_free and narrowed.n_distinct >= _MANY_SHUFFLES else None

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """The codes of so many shuffles, count × n."""
        shuffles = np.tile(self.codes[self._first], (count, 1))
        for stratum, units in (
            pd.Series(self._first).groupby(self.strata[self._first], sort=False).indices.items()
        ):
            if stratum >= 0 and self._has_runs:
                places = (np.arange(len(units)) + rng.integers(len(units), size=(count, 1))) % len(units)
                shuffles[:, units] = shuffles[0, units][places]
            else:
                shuffles[:, units] = rng.permuted(shuffles[:, units], axis=1)
        return shuffles[:, self._units]

    @lazy
    def n_distinct(self) -> int:
        """How many different shuffles there are, counted up to `_MANY_SHUFFLES`."""
        cells = pd.Series(self.codes[self._first]).groupby(self.strata[self._first]).value_counts()
        sizes = cells.groupby(level=0).sum()
        logs = gammaln(sizes + 1) - gammaln(cells + 1).groupby(level=0).sum()
        if self._has_runs:
            logs = logs.where(logs.index < 0, np.log(sizes))
        return round(np.exp(min(logs.sum(), np.log(_MANY_SHUFFLES))))

    @property
    def notes(self) -> list[Diagnostic]:
        notes = []
        if not are_mostly_single(self.groups):
            mixed = "shifted along each, to keep their runs" if self._has_runs else "shuffled within each"
            if self.is_pure.all():
                text = "Each group has one class, so whole groups swapped labels."
            elif self.is_pure.any():
                text = f"Groups with one class swapped labels whole. In the others, labels were {mixed}."
            else:
                text = f"The groups hold several classes, so labels were {mixed}."
            notes.append(Diagnostic(text, "shuffled groups"))
        if (count := self.n_distinct) < _MANY_SHUFFLES:
            text = (
                f"Only {count:,} distinct shuffle{' exists' if count == 1 else 's exist'}, so even a perfect "
                f"result could not give a p-value much below {1 / count:.2g}."
            )
            notes.append(Diagnostic(text, "few shuffles"))
        return notes

    @lazy
    def _units(self) -> np.ndarray:
        """What takes a label as one: a pure group, or else a row."""
        return numbered(np.where(self.is_pure, -1 - self.groups, np.arange(len(self.codes))))

    @lazy
    def _first(self) -> np.ndarray:
        return np.unique(self._units, return_index=True)[1]

    @lazy
    def _has_runs(self) -> bool:
        """Whether the labels of mixed groups change less than half as often as shuffled ones would.

        Neighbouring rows are then apt to be alike too, as in a recording. Luck counts for more with a few
        long runs than with many single rows, so the shuffles must have such runs as well.
        """
        mixed = pd.DataFrame({"group": self.groups, "code": self.codes})[~self.is_pure]
        changes = np.sum(mixed.groupby("group")["code"].diff().abs() > 0)
        cells = mixed.value_counts()
        sizes, squares = (counts.groupby(level=0).sum() for counts in (cells, cells**2))
        return bool(changes < np.sum(sizes - squares / sizes) / 2)


def _are_alike(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row, whether all of its group have one class."""
    return pd.Series(codes).groupby(groups).transform("nunique").to_numpy() == 1
