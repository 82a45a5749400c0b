"""What the tabs of one server have in common: a memory budget, the cache and the shelf of uploads."""

from __future__ import annotations

import ctypes
import gc
import os
import secrets
from contextlib import suppress
from time import monotonic

import streamlit as st

from fda_core.runtime import BUDGET, memory_limit

from .cache import Cache, Visitor
from .internals import Session
from .middleware import COOKIE
from .shelf import Shelf, Ticket

BUDGET_VARIABLE = "FISHER_LAB_MEMORY_GB"
_USUAL_BUDGET, _SHARE_OF_MACHINE = 8e9, 0.7
_GRACE_SECONDS = 20
"""A connection that drops for less keeps its results."""
TIDYING_SECONDS = 10


def _room() -> float:
    return (BUDGET.size or _USUAL_BUDGET) - BUDGET.reserved


SHELF = Shelf()
CACHE = Cache(lambda: _room() - SHELF.waiting_bytes)


class Tab:
    """One tab of a browser."""

    def __init__(self) -> None:
        self.session, self.memory = Session(), Visitor(CACHE)
        self.name = secrets.token_hex(8)
        self.browser = browser_name() or secrets.token_hex(16)
        self.ticket: Ticket | None = None
        """Of its upload."""
        self.last_seen = monotonic()


_tabs: set[Tab] = set()


def browser_name() -> str | None:
    return st.context.cookies.get(COOKIE)


def tab() -> Tab:
    if "tab" not in st.session_state:
        _tabs.add(new := Tab())
        st.session_state.tab = new
    return st.session_state.tab


def set_budget() -> None:
    given, size = os.environ.get(BUDGET_VARIABLE), _USUAL_BUDGET
    if given:
        size = 0
        with suppress(ValueError):
            size = 1e9 * float(given)
        if not size > 0:
            raise SystemExit(f"{BUDGET_VARIABLE} must be a positive number of gigabytes, not {given!r}.")
    BUDGET.size = min(size, memory_limit() * (1 if given else _SHARE_OF_MACHINE))
    BUDGET.is_strict, BUDGET.make_room = bool(given), make_room


def see_tabs_out() -> None:
    """Free what closed tabs hold. Call this on the server's event loop."""
    # Once a session's time is up, Streamlit still holds it, but can no longer find it to close it.
    last_chance = st.get_option("server.disconnectedSessionTTL") - 3 * TIDYING_SECONDS
    for each in _tabs.copy():
        if each.session.is_connected():
            each.last_seen = monotonic()
        elif (absence := monotonic() - each.last_seen) >= _GRACE_SECONDS:
            each.memory.leave()
            if absence >= last_chance:
                each.session.close()
                _tabs.discard(each)


def make_room() -> None:
    """Results can be computed again, so they give way before any upload does."""
    SHELF.tidy({each.ticket for each in _tabs.copy()}, _room())
    CACHE.trim()


def give_memory_back() -> None:
    """Charts and finished runs sit in cycles. Python counts objects, not bytes, so it seldom frees them."""
    make_room()
    gc.collect()
    if os.name == "posix" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc keeps what its threads have freed.
