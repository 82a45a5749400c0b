"""95% intervals for shares and for the area under a ROC curve."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import betaincinv, stdtrit

Z = 1.959963984540054


class Estimate(NamedTuple):
    """A measure and its 95% interval."""

    value: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.value:.3f} (95% interval {self.low:.3f} to {self.high:.3f})"


def wilson_interval(share: ArrayLike, n: ArrayLike, z: float = Z) -> tuple[np.ndarray, np.ndarray]:
    share, n = np.asarray(share), np.asarray(n)
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def exact_interval(share: float, n: float) -> tuple[float, float]:
    """Clopper and Pearson's, which unlike Wilson's holds when there are only a few hits or misses."""
    hits, misses = share * n, (1 - share) * n
    low = betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0
    return float(low), float(betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1)


def auc_interval(area: float, positives: float, negatives: float) -> tuple[float, float]:
    """The areas that lie within Z of their own standard errors, so that it has a width even at 1.

    The variance is Hanley and McNeil's, made symmetric in the two counts.
    """

    def excess(true: float) -> float:
        shared = max((positives + negatives) / 2 - 1, 0) * ((1 - true) / (2 - true) + true / (1 + true))
        return (area - true) ** 2 - Z**2 * true * (1 - true) * (1 + shared) / (positives * negatives)

    inside = float(np.clip(area, 1e-9, 1 - 1e-9))
    low, high = (brentq(excess, inside, end) if area != end else area for end in (0, 1))
    return float(low), float(high)


def independent_count(outcomes: np.ndarray, rows: np.ndarray, groups: np.ndarray | None) -> float:
    """How many independent rows would tell as much about the mean outcome.

    Repeats of a row add no evidence, and rows of a group add less the more their outcomes agree. That
    agreement is itself estimated from the groups, so Student's t stands in for Z.
    """
    distinct, which = np.unique(rows, return_inverse=True)
    if groups is None:
        return len(distinct)
    # The repeats' own scatter would hide how well the rows of a group agree.
    means = np.bincount(which, outcomes) / np.bincount(which)
    members = np.unique(groups[distinct], return_inverse=True)[1]
    sizes, excess = np.bincount(members), np.bincount(members, means - means.mean())
    least = len(means) ** 2 / np.sum(sizes**2)  # If the rows of each group always agree.
    if means.var() < 1e-12 or len(sizes) == 1:
        return float(least)
    variance = np.sum(excess**2) / len(means) ** 2 * len(sizes) / (len(sizes) - 1)
    count = means.var() / max(variance, 1e-300) * (Z / stdtrit(len(sizes) - 1, 0.975)) ** 2
    return float(np.clip(count, least, len(means)))
