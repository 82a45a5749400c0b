"""One way of timing, the same for us and for every peer."""

import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from fda_core.comparison.timing import once

R = TypeVar("R")
Table: TypeAlias = Iterator[list[str]]
"""A header, then rows."""


class Timed(NamedTuple, Generic[R]):
    result: R
    seconds: float
    peak_bytes: int


def traced(work: Callable[[], R]) -> Timed[R]:
    """Tracing belongs to the whole process, so only a program that runs nothing else may do this."""
    tracemalloc.start()
    try:
        run = once(work)
        return Timed(run.result, run.seconds, tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()


def measure_in_turns(works: Sequence[Callable[[], R]]) -> list[Timed[R]]:
    """For each, a warm-up that traces memory, then the best of up to seven runs, or as many as start in 10 s.

    They take turns, so that a spell in which the machine is slow does not fall on one alone.
    """
    warm_ups = [traced(work) for work in works]
    runs: list[list[float]] = [[] for _ in works]
    for _ in range(7):
        for work, seconds in zip(works, runs, strict=True):
            if sum(seconds) < 10:
                time.sleep(0.3)  # BLAS's threads spin for a while after a call, which would slow the next.
                seconds.append(once(work).seconds)
    return [first._replace(seconds=min(seconds)) for first, seconds in zip(warm_ups, runs, strict=True)]


def measure(work: Callable[[], R]) -> Timed[R]:
    return measure_in_turns([work])[0]


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"
