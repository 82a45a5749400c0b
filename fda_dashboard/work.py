"""Remembering results for one visitor, and showing the progress of long work."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, TypeVar

import streamlit as st

from fda_core import Study
from fda_core.comparison import duration
from fda_core.runtime import reporting, status

from .cache import Visitor
from .server import tab

T = TypeVar("T")

_PATIENCE_SECONDS = 15


def memory() -> Visitor:
    """Unlike Streamlit's caches, it lets a computation draw its progress."""
    return tab().memory


def remembered(slot: str, key: Hashable, compute: Callable[[], T], keep: int = 1) -> T:
    """For this visitor alone."""
    return memory().get(slot, memory().private(key), compute, keep)


def shared(slot: str, key: Hashable, compute: Callable[[], T]) -> T:
    """For all who have the data set that the key names. It must depend on nothing else."""
    return memory().get(slot, key, compute)


def forget(slot: str) -> None:
    memory().forget(slot)


def current(study: Study) -> Study:
    """The same study as in the last run, with all that it has computed, unless a setting has changed."""
    return remembered("study", study.key, lambda: study)


@contextmanager
def working(text: str, area: Any = st) -> Iterator[None]:
    """A bar appears if the work lasts. Drawing it is also how Streamlit stops a run that is out of date."""
    place, start = area.empty(), perf_counter()
    due = start + 0.4

    def draw(fraction: float) -> None:
        nonlocal due
        if (now := perf_counter()) > due:
            doing = f"{waiting}. Change any setting to give up" if (waiting := status()) else text
            place.progress(min(fraction, 1.0), f"{doing} ({now - start:.0f} s)")
            due = now + 0.2

    try:
        with reporting(draw):
            yield
    finally:
        place.empty()


def on_request(slot: str, key: Hashable, compute: Callable[[], T], seconds: float, text: str) -> T | None:
    """Like `remembered`, with progress. Work that would be slow waits for a click, and is None until then."""
    place = st.empty()
    if seconds > _PATIENCE_SECONDS and not memory().has(slot, memory().private(key)):
        with place.container():
            st.info(f"This could take about {duration(seconds)}. Changing any control stops it.")
            if not st.button("Run it", key=f"run_{slot}", type="primary"):
                return None
        place.empty()
    with working(text):
        return remembered(slot, key, compute, keep=2)
