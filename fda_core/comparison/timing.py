"""Honest timings: one run at a time in the process, and short ones repeated."""

from __future__ import annotations

import threading
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Generic, NamedTuple, TypeVar

import psutil

from ..runtime.budget import BUDGET
from ..runtime.progress import pulse

R = TypeVar("R")

_LONG_SECONDS = 0.5
_turn = threading.RLock()


class Timed(NamedTuple, Generic[R]):
    result: R
    seconds: float
    peak_bytes: int = 0


@contextmanager
def my_turn(patience: float = float("inf")) -> Iterator[bool]:
    """Wait until no other run is being timed. Yields False if that takes longer than `patience` seconds."""
    give_up = perf_counter() + patience
    while not (has_turn := _turn.acquire(timeout=0.2)) and perf_counter() < give_up:
        pulse()
    try:
        yield has_turn
    finally:
        if has_turn:
            _turn.release()


def timed(work: Callable[[], R], trace_memory: bool = False, repeat_for: float = 0.1) -> Timed[R]:
    """A long run is timed once. A short one is run up to five times more, and the best counts."""
    with my_turn():
        starts_tracing = trace_memory and not tracemalloc.is_tracing()
        if starts_tracing:
            tracemalloc.start()
        try:
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            result, seconds, _ = once(work)
            peak = tracemalloc.get_traced_memory()[1] - before
        finally:
            if starts_tracing:
                tracemalloc.stop()
        repeats: list[float] = []
        while seconds < _LONG_SECONDS and len(repeats) < 5 and sum(repeats) < repeat_for:
            repeats.append(once(work).seconds)
        return Timed(result, min([seconds, *repeats]), peak)


def wait_until_quiet(patience: float = 2.5) -> None:
    """Let other programs settle, such as a browser still drawing the page that asked for the timing."""
    give_up = perf_counter() + patience
    while psutil.cpu_percent(0.1) > 25 and perf_counter() < give_up:
        pulse()


def once(work: Callable[[], R]) -> Timed[R]:
    start = perf_counter() - BUDGET.waited
    result = work()
    return Timed(result, perf_counter() - BUDGET.waited - start)
