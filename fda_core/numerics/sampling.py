"""The one way to take some of many rows. It needs no seed, and can be followed chunk by chunk."""

import numpy as np

from .labels import batches

POOL_ROWS = 4000
"""The largest subsample that a fit takes, which is all that a fit on Dask fetches."""
TUNING_ROWS = 1200
"""δ is chosen on this many rows where the spectrum of all would cost far more than the fit."""
_GOLDEN_RATIO = 0.6180339887498949


def subsample(n: int, size: int) -> np.ndarray:
    """The numbers of `size` rows out of n, in order. A smaller subsample is part of any larger one."""
    if n <= size:
        return np.arange(n)
    parts = (np.arange(part.start, part.stop) for part in batches(n))
    near = np.concatenate([rows[_priorities(rows) < 3 * (size + 1) / n] for rows in parts])
    return near[chosen_among(near, size)]


def chosen_among(rows: np.ndarray, size: int) -> np.ndarray:
    """Which of these row numbers a subsample takes first."""
    return np.sort(np.argsort(_priorities(rows))[:size])


def _priorities(rows: np.ndarray) -> np.ndarray:
    """The rows with the lowest are spread evenly, and in no fixed rhythm."""
    return rows * _GOLDEN_RATIO % 1
