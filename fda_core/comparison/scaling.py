"""How fit time grows with the number of rows or of features, on synthetic data."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import numpy as np
import pandas as pd

from ..data import load_sample
from ..estimators.methods import METHODS
from ..runtime.progress import tracked
from .trials import Benchmark, HeldOut, Measurement, Trial, Turn

SHAPES = {
    "rows": [(n, 400) for n in (500, 1000, 2000, 4000, 8000, 16_000, 32_000, 64_000)],
    "features": [(800, p) for p in (1000, 2000, 4000, 8000, 16_000, 32_000, 64_000)],
}


def growth(
    side: str, methods: Sequence[str], dimension: int, time_budget: float, turn: Turn = nullcontext
) -> Iterator[tuple[int, Measurement]]:
    """Yield each size of `side` with a fit of each method, and of the exact one that it approximates."""
    keys = dict.fromkeys([*filter(None, (METHODS[key].approximates for key in methods)), *methods])
    trials = [Trial(key, dimension if takes_dimension(key) else None, 0) for key in keys]
    left = time_budget
    for n, p in tracked(SHAPES[side]):
        if left <= 0:
            return
        data = load_sample("tall" if side == "rows" else "wide", n_samples=n + 200, n_features=p)
        benchmark = Benchmark(data.X[:n], data.y[:n], data.X[n:], HeldOut(data.y[n:], 200 / (n + 200)))
        for trial in trials:
            # No one method may use up the time of the larger sizes.
            if benchmark.seconds(trial) <= min(left - benchmark.spent, time_budget / 8):
                yield n if side == "rows" else p, next(benchmark.run([trial], turn=turn))
        left -= benchmark.spent


def takes_dimension(key: str) -> bool:
    """Whether the one dimension of `growth` applies to this method."""
    dimension = METHODS[key].dimension
    return dimension is not None and dimension.argument != "rank"


def overtaking_size(seconds: pd.Series, exact_seconds: pd.Series) -> float:
    """The size from which a method stays faster than the exact one, or NaN. Both are indexed by size."""
    ratio = (exact_seconds / seconds).dropna().sort_index()
    stays_ahead = np.minimum.accumulate((ratio > 1.1).to_numpy()[::-1])[::-1]
    return float(ratio.index[stays_ahead][0]) if stays_ahead.any() else math.nan
