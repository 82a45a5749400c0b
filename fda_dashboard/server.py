"""What the visitors of one server have in common: a memory budget and a cache, and clearing up after them."""

from __future__ import annotations

import ctypes
import gc
import os
from contextlib import suppress
from time import monotonic
from weakref import WeakValueDictionary

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState

from fda_core.runtime import BUDGET, memory_limit
from fda_dashboard.cache import Cache, Visitor

BUDGET_VARIABLE = "FISHER_LAB_MEMORY_GB"
_USUAL_BUDGET, _SHARE_OF_MACHINE = 8e9, 0.7
_GRACE_SECONDS = 20
"""A connection that drops for less keeps its results."""
TIDYING_SECONDS = 10


class _Tab(Visitor):
    def __init__(self, state: SessionState) -> None:
        super().__init__(CACHE)
        self.state = state


CACHE = Cache(room=lambda: (BUDGET.size or _USUAL_BUDGET) - BUDGET.reserved)
_visitors: WeakValueDictionary[str, _Tab] = WeakValueDictionary()
_gone_since: dict[str, float] = {}


def set_budget() -> None:
    given, size = os.environ.get(BUDGET_VARIABLE), _USUAL_BUDGET
    if given:
        size = 0
        with suppress(ValueError):
            size = 1e9 * float(given)
        if not size > 0:
            raise SystemExit(f"{BUDGET_VARIABLE} must be a positive number of gigabytes, not {given!r}.")
    BUDGET.size, BUDGET.is_strict = (
        min(size, memory_limit() * (1 if given else _SHARE_OF_MACHINE)),
        bool(given),
    )
    BUDGET.make_room = CACHE.trim


def visitor() -> Visitor:
    if "memory" not in st.session_state:
        if not (context := get_script_run_ctx()):
            return Visitor(CACHE)
        st.session_state.memory = _visitors[context.session_id] = _Tab(context.session_state._state)
    return st.session_state.memory


def see_visitors_out() -> None:
    """Streamlit keeps a closed tab's session until some later visitor comes. Call this on its event loop."""
    runtime, now = Runtime.instance(), monotonic()
    present = dict(_visitors)
    for session in {*present, *_gone_since}:
        if session not in present or runtime.is_active_session(session):
            _gone_since.pop(session, None)
        elif (absence := now - _gone_since.setdefault(session, now)) >= _GRACE_SECONDS:
            present[session].leave()
            # Once its time is up, Streamlit still holds the session, but can no longer find it to close it.
            if absence >= st.get_option("server.disconnectedSessionTTL") - 3 * TIDYING_SECONDS:
                runtime.close_session(session)
                _visitors.pop(session).state.clear()  # Its loop also holds the last one that it served.


def give_memory_back() -> None:
    """Charts and finished runs sit in cycles. Python counts objects, not bytes, so it seldom frees them."""
    CACHE.trim()
    gc.collect()
    if os.name == "posix" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc keeps what its threads have freed.
