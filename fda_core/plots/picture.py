"""What an embedding shows, before any of it is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..evaluation.ellipses import prediction_ellipse
from ..runtime.blas import one_blas_thread
from ..runtime.lazy import lazy
from .style import Look

MOST_POINTS = 200_000
"""Of more, a random sample is drawn. Held-out points have first claim on 70% of it."""
MOST_DECORATED_CLASSES = 60
"""Beyond this many there is no legend, and no names, ellipses or regions."""


@dataclass(frozen=True, eq=False)
class Picture:
    """Every array has an entry for each row of the data set."""

    points: np.ndarray
    titles: list[str]
    codes: np.ndarray
    looks: list[Look]
    is_held_out: np.ndarray
    names: np.ndarray
    predicted: np.ndarray | None = None
    shows_training: bool = True
    units: np.ndarray | None = None
    """Rows that are not independent of each other share a number."""
    is_marked: np.ndarray | None = None
    only: Sequence[int] = ()
    """The codes of the classes to show, if not all."""

    @property
    def classes(self) -> Sequence[int]:
        return self.only or range(len(self.looks))

    @property
    def is_decorated(self) -> bool:
        return len(self.classes) <= MOST_DECORATED_CLASSES

    @lazy
    def wanted(self) -> np.ndarray:
        return np.isin(self.codes, self.classes) & (self.is_held_out | self.shows_training)

    @lazy
    def drawn(self) -> np.ndarray:
        """All that are wanted, or a fixed random choice that keeps some rows of even the smallest class."""
        if self.wanted.sum() <= MOST_POINTS:
            return self.wanted
        chosen = np.zeros(len(self.codes), bool) if self.is_marked is None else self.is_marked & self.wanted
        lottery = np.random.default_rng(0).random(len(chosen))
        held_out, training = self.wanted & self.is_held_out, self.wanted & ~self.is_held_out
        first = min(held_out.sum(), max(0.7 * MOST_POINTS, MOST_POINTS - training.sum()))
        for part, most in (held_out, first), (training, MOST_POINTS - first):
            sizes = np.bincount(self.codes[part], minlength=len(self.looks))
            chances = np.maximum(most / max(sizes.sum(), 1), 50 / np.maximum(sizes, 1))
            chosen |= part & (lottery < chances[self.codes])
        return chosen

    @lazy
    def limits(self) -> np.ndarray:
        """Low and high ends of each axis."""
        centroids = self.centroids[list(self.classes)]
        shown = [
            np.append(points[self.drawn], more)
            for points, more in zip(self.points.T, centroids.T, strict=True)
        ]
        low, high = np.min(shown, axis=1), np.max(shown, axis=1)
        margin = 0.08 * np.where(high > low, high - low, 10)
        return np.column_stack([low - margin, high + margin])

    @lazy
    @one_blas_thread()
    def ellipses(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """From held-out points alone: the fit has drawn the training points together, even on noise."""
        held_out, found = np.flatnonzero(self.is_held_out), {}
        for code in self.classes:
            rows = held_out[self.codes[held_out] == code]
            if ellipse := prediction_ellipse(
                self.points[rows], None if self.units is None else self.units[rows]
            ):
                found[code] = ellipse
        return found

    @lazy
    def centroids(self) -> np.ndarray:
        """Of the training rows, if the picture has any."""
        part = self.is_held_out if self.is_held_out.all() else ~self.is_held_out
        sums = [np.bincount(self.codes, column * part, len(self.looks)) for column in self.points.T]
        return np.column_stack(sums) / np.maximum(np.bincount(self.codes, part, len(self.looks)), 1)[:, None]
