"""Times that can be compared on a shared server: timed fits take turns, and short ones are repeated."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import psutil

from fda_core import Study
from fda_core.runtime.progress import pulse
from fda_core.study.fitting import AFFORDABLE_SECONDS, first_fit

_PATIENCE_SECONDS = 1.5
_SHORT_SECONDS, _REPEAT_SECONDS, _MOST_REPEATS = 0.5, 0.03, 5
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


def fit_seconds(study: Study, slot: str = "training") -> float:
    """The time of a whole fit. NaN if another is being timed, in which case the next call tries again.

    Call it before the study is fitted, so that one fit serves both ends. `slot` is where that fit is kept.
    """

    def measure() -> float:
        was_fitted = study.memory.has(slot, study.training_key)
        first = study.training(slot)[1].seconds
        if first > (AFFORDABLE_SECONDS if was_fitted else _SHORT_SECONDS):
            return first
        repeats: list[float] = []
        while len(repeats) < _MOST_REPEATS and sum(repeats) < _REPEAT_SECONDS:
            repeats.append(first_fit(study.split, study.estimator())[1].seconds)
        return min([first, *repeats])

    _ = study.split  # Others need not wait for this.
    if study.memory.has("fit time", study.training_key):
        return study.memory.get("fit time", study.training_key, measure, keep=50)
    with my_turn(_PATIENCE_SECONDS) as is_alone:
        return study.memory.get("fit time", study.training_key, measure, keep=50) if is_alone else math.nan
