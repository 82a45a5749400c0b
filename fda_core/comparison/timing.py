"""The clock of a comparison. Time spent in the queue for memory is left out."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import Generic, NamedTuple, TypeVar

from ..runtime.budget import BUDGET

R = TypeVar("R")

_LONG_SECONDS = 0.5


class Timed(NamedTuple, Generic[R]):
    result: R
    seconds: float


def once(work: Callable[[], R]) -> Timed[R]:
    start = perf_counter() - BUDGET.waited
    result = work()
    return Timed(result, perf_counter() - BUDGET.waited - start)


def timed(work: Callable[[], R], repeat_for: float = 0.1) -> Timed[R]:
    """A long run is timed once. A short one is run up to five times more, and the best counts."""
    result, seconds = once(work)
    repeats: list[float] = []
    while seconds < _LONG_SECONDS and len(repeats) < 5 and sum(repeats) < repeat_for:
        repeats.append(once(work).seconds)
    return Timed(result, min([seconds, *repeats]))
