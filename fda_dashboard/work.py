"""Remembering results for one visitor, and showing the progress of long work."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, TypeVar

import streamlit as st

from fda_core.evaluation.verdict import duration
from fda_core.numerics.progress import reporting

T = TypeVar("T")

_PATIENCE_SECONDS = 15


def remembered(slot: str, key: Hashable, compute: Callable[[], T], keep: int = 1) -> T:
    """Each slot holds its last `keep` results. Unlike Streamlit's caches, `compute` may draw progress."""
    results = st.session_state.setdefault("remembered", {}).setdefault(slot, {})
    if key in results:
        return results[key]
    for oldest in list(results)[: max(len(results) + 1 - keep, 0)]:  # First, to make room for the new one.
        results.pop(oldest, None)
    results[key] = result = compute()
    return result


def is_remembered(slot: str, key: Hashable) -> bool:
    return key in st.session_state.get("remembered", {}).get(slot, {})


def forget(slot: str) -> None:
    st.session_state.get("remembered", {}).pop(slot, None)


@contextmanager
def working(text: str, area: Any = st) -> Iterator[None]:
    """A bar appears if the work lasts. Drawing it is also how Streamlit stops a run that is out of date."""
    place, start = area.empty(), perf_counter()
    due = start + 0.4

    def draw(fraction: float) -> None:
        nonlocal due
        if (now := perf_counter()) > due:
            place.progress(min(fraction, 1.0), f"{text} ({now - start:.0f} s)")
            due = now + 0.2

    try:
        with reporting(draw):
            yield
    finally:
        place.empty()


def on_request(slot: str, key: Hashable, compute: Callable[[], T], seconds: float, text: str) -> T | None:
    """Like `remembered`, with progress. Work that would be slow waits for a click, and is None until then."""
    place = st.empty()
    if seconds > _PATIENCE_SECONDS and not is_remembered(slot, key):
        with place.container():
            st.info(f"This could take about {duration(seconds)}. Changing any control stops it.")
            if not st.button("Run it", key=f"run_{slot}", type="primary"):
                return None
        place.empty()
    with working(text):
        return remembered(slot, key, compute, keep=2)
