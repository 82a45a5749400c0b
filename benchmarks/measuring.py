"""One way of timing, the same for us and for every peer."""

import time
from collections.abc import Callable, Iterator
from typing import TypeAlias, TypeVar

from fda_core.evaluation.timing import Timed, once, timed

R = TypeVar("R")
Table: TypeAlias = Iterator[list[str]]
"""A header, then rows."""


def measure(work: Callable[[], R]) -> Timed[R]:
    """A warm-up that traces memory, then the best of up to seven runs, or as many as start within 5 s."""
    result, _, peak = timed(work, trace_memory=True, repeat_for=0)
    seconds: list[float] = []
    while len(seconds) < 7 and sum(seconds) < 5:
        time.sleep(0.3)  # BLAS's threads spin for a while after a call, which would slow the next run.
        seconds.append(once(work).seconds)
    return Timed(result, min(seconds), peak)


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"
