"""Lets a caller watch a long computation, and abandon it by raising from its callback."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass
class _Watcher:
    callback: Callable[[float], object]
    start: float = 0.0
    width: float = 1.0
    status: str = ""


_watcher: ContextVar[_Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def reporting(callback: Callable[[float], object]) -> Iterator[None]:
    """Call back with the fraction done, on this thread, between the steps of the enclosed work."""
    token = _watcher.set(_Watcher(callback))
    try:
        yield
    finally:
        _watcher.reset(token)


def tracked(steps: Sequence[T]) -> Iterator[T]:
    """Iterate and report. A loop inside another reports within the outer step's share."""
    watcher = _watcher.get()
    if watcher is None:
        yield from steps
        return
    start, width = watcher.start, watcher.width
    try:
        for done, step in enumerate(steps):
            watcher.start, watcher.width = start + width * done / len(steps), width / len(steps)
            watcher.callback(watcher.start)
            yield step
    finally:
        watcher.start, watcher.width = start, width


@contextmanager
def share(begin: float, end: float) -> Iterator[None]:
    """The enclosed work reports within this part of the whole."""
    watcher = _watcher.get() or _Watcher(lambda _: None)
    start, width = watcher.start, watcher.width
    watcher.start, watcher.width = start + width * begin, width * (end - begin)
    try:
        yield
    finally:
        watcher.start, watcher.width = start, width


def pulse(status: str = "", fraction: float | None = None) -> None:
    """Give the watcher a chance to abandon work that is only waiting, and to say what for."""
    if watcher := _watcher.get():
        watcher.status = status
        try:
            watcher.callback(watcher.start if fraction is None else fraction)
        finally:
            watcher.status = ""


def status() -> str:
    """For a callback: what the work is waiting for, if anything."""
    return watcher.status if (watcher := _watcher.get()) else ""


@contextmanager
def shielded(is_needed: Callable[[str, float], bool]) -> Iterator[None]:
    """Put off the watcher's wish to abandon the enclosed work for as long as others need it.

    `is_needed` is told the status and the fraction done.
    """
    outer = _watcher.get() or _Watcher(lambda fraction: None)
    wishes: list[BaseException] = []

    def relay(fraction: float) -> None:
        try:
            outer.status = inner.status
            outer.callback(fraction)
        except BaseException as wish:
            wishes[:] = [wish]
        finally:
            outer.status = ""
        if not is_needed(inner.status, fraction) and wishes:
            raise wishes.pop()

    inner = _Watcher(relay, outer.start, outer.width)
    token = _watcher.set(inner)
    try:
        yield
    finally:
        _watcher.reset(token)
        # A cycle through the callback or a traceback would keep the work's arrays alive.
        inner.callback = outer.callback
        wishes[:] = [wish.with_traceback(None) for wish in wishes]
    if wishes:
        raise wishes.pop()
