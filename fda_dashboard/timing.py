"""Times that can be compared on a shared server: timed fits take turns, and short ones are repeated."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import psutil

from fda_core.runtime.progress import pulse

_turn = threading.RLock()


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


def wait_until_quiet(patience: float = 2.5) -> None:
    """Let other programs settle, such as a browser still drawing the page that asked for the timing."""
    give_up = perf_counter() + patience
    while psutil.cpu_percent(0.1) > 25 and perf_counter() < give_up:
        pulse()
