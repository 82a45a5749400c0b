"""Choosing δ from a few Cholesky factors, where a whole spectrum would cost more than the rest of the fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .axes import Span, best_axes
from .calibration import Landing

_STEP = 3.0
_CLEAR_GAIN = 0.02


@dataclass(frozen=True)
class Trial:
    """A fit at one δ, judged without new rows."""

    delta: float
    landing: Landing
    freedom: float

    @property
    def error(self) -> float:
        return float(np.exp(self.landing.log_error()))

    @classmethod
    def of(cls, span: Span, delta: float) -> Trial:
        axes, freedom, n = best_axes(span, delta), span.freedom(), span.counts.sum()
        slack = max(1 - (freedom + 1) / n, 1e-9)
        return cls(
            delta, Landing.of(axes.centroids, span.counts / n, axes.targets, axes.within, slack, n), freedom
        )


def best_trial(
    attempt: Callable[[float], Trial | None], start: float, least: float, most: float, narrowest: float
) -> Trial | None:
    """Walk δ downhill from `start`. The δ returned lies between the steps; the rest is of the best step.

    An attempt gives None where its matrix is singular. `narrowest` is the least spread of a useful direction.
    """
    trials: dict[int, Trial | None] = {}
    losses: dict[int, float] = {}

    def loss(step: int) -> float:
        if step not in losses:
            trials[step] = trial = attempt(start * _STEP**step)
            losses[step] = np.inf if trial is None else trial.landing.log_error()
        return losses[step]

    lowest, highest = (int(np.log(bound / start) / np.log(_STEP)) for bound in (least, most))
    best = _downhill(loss, 0, min(lowest, 0), max(highest, 0))
    # Narrow directions can hide a second, deeper valley far below the first.
    if narrowest < start * _STEP ** (best - 1):
        deep = range(lowest, min(losses) - 1, 2)
        floor = next((step for step in deep if loss(step) < np.inf), best)
        if loss(floor) < loss(best) - _CLEAR_GAIN:
            best = _downhill(loss, min(deep, key=loss), floor, best)
    if (trial := trials[best]) is None:
        return None
    below, above = (losses.get(best + side, np.inf) - losses[best] for side in (-1, 1))
    is_valley = 0 < below + above < np.inf
    shift = np.clip(0.5 * (below - above) / (below + above), -0.5, 0.5) if is_valley else 0
    shift = round(3 * shift) / 3  # So that rounding errors in the data do not move δ.
    return Trial(float(trial.delta * _STEP**shift), trial.landing, trial.freedom)


def _downhill(loss: Callable[[int], float], step: int, lowest: int, highest: int) -> int:
    for direction in (-1, 1):
        first = step
        while lowest <= step + direction <= highest and (
            loss(step + direction) < loss(step) or (direction > 0 and loss(step) == np.inf)
        ):
            step += direction
        if step != first:
            break
    return step
