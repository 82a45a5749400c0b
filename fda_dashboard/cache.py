"""One cache for all of a server's visitors, bounded by bytes. Only work on public data is shared."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, TypeVar
from weakref import WeakSet

import numpy as np

from fda_core.data import Dataset
from fda_core.runtime.progress import pulse, shielded
from fda_core.study.design import Design
from fda_core.study.memory import Memory

T = TypeVar("T")

IDLE_BYTES = 200e6
"""Of public results that nobody is using, kept for whoever comes next."""


@dataclass(eq=False)
class _Entry:
    is_public: bool
    users: WeakSet[Visitor] = field(default_factory=WeakSet)
    finished: threading.Event = field(default_factory=threading.Event)
    value: Any = None
    has_value: bool = False
    waiters: int = 0
    progress: tuple[str, float] = ("", 0.0)
    arrays: dict[int, int] | None = None
    """The bytes of each array that it holds. None after a use, which may have added some."""


class Cache:
    def __init__(self, room: Callable[[], float]) -> None:
        """`room` gives the bytes that it may hold just now."""
        self._room, self._lock = room, threading.RLock()
        self._entries: dict[Hashable, _Entry] = {}
        """The least recently used come first."""
        self._public: WeakSet[Dataset] = WeakSet()

    def publish(self, data: Dataset) -> Dataset:
        """Let all visitors share what is computed from this data."""
        self._public.add(data)
        return data

    def is_public(self, key: Hashable) -> bool:
        found = list(_data_in(key))
        return bool(found) and all(data in self._public for data in found)

    def has(self, key: Hashable) -> bool:
        return key in self._entries

    def get(self, key: Hashable, compute: Callable[[], T], user: Visitor, is_public: bool) -> T:
        """The first to ask computes, and the others wait. If that fails, one of them takes over."""
        while True:
            with self._lock:
                is_new = key not in self._entries
                self._entries[key] = entry = _Entry(is_public) if is_new else self._entries.pop(key)
                entry.users.add(user)
                entry.arrays = None
                entry.waiters += not is_new
            if is_new:
                return self._fill(key, entry, compute)
            try:
                while not entry.finished.wait(0.1):
                    pulse(*entry.progress)
            finally:
                with self._lock:
                    entry.waiters -= 1
            if entry.has_value:
                return entry.value

    def _fill(self, key: Hashable, entry: _Entry, compute: Callable[[], T]) -> T:
        def is_awaited(status: str, fraction: float) -> bool:
            entry.progress = status, fraction
            return entry.waiters > 0

        try:
            with shielded(is_awaited):
                entry.value, entry.has_value = compute(), True
        finally:
            with self._lock:
                if not entry.has_value:
                    del self._entries[key]
                entry.finished.set()
            self.trim(only_if_grown=entry)
        return entry.value

    def release(self, key: Hashable, user: Visitor) -> None:
        with self._lock:
            if entry := self._entries.get(key):
                entry.users.discard(user)
                if entry.has_value and not entry.is_public and not entry.users:
                    del self._entries[key]

    def trim(self, only_if_grown: _Entry | None = None) -> None:
        """Drop what is private and unused, then the oldest unused, then if need be the largest in use."""
        if only_if_grown and sum(_arrays_in(only_if_grown.value).values()) < 1e6:
            return
        with self._lock:
            ready = {key: entry for key, entry in self._entries.items() if entry.has_value}
            held: dict[int, int] = {}
            own: dict[Hashable, int] = {}
            for key, entry in sorted(ready.items(), key=lambda item: not item[1].users):
                entry.arrays = _arrays_in((key, entry.value)) if entry.arrays is None else entry.arrays
                if entry.users:
                    own[key] = sum(size for array, size in entry.arrays.items() if array not in held)
                    held |= entry.arrays
            used, room = sum(held.values()), self._room()
            limit = min(used + IDLE_BYTES, room)
            for key, entry in reversed(ready.items()):
                if key not in own:
                    more = 1000 + sum(
                        size for array, size in (entry.arrays or {}).items() if array not in held
                    )
                    if entry.is_public and used + more <= limit:
                        used, held = used + more, held | (entry.arrays or {})
                    else:
                        del self._entries[key]
            for key in sorted(own, key=own.__getitem__, reverse=True):
                # Data that is in use stays alive anyway, and dropping it would only make a second copy.
                if used > room and own[key] > 1e6 and not isinstance(ready[key].value, Dataset):
                    used -= own[key]
                    del self._entries[key]


class Visitor(Memory):
    """One visitor's hold on the cache: in each slot, the last few results that they asked for."""

    def __init__(self, cache: Cache) -> None:
        super().__init__()
        self.cache, self._token = cache, object()
        self._held: dict[str, dict[Hashable, None]] = {}

    def get(self, slot: str, key: Hashable, compute: Callable[[], T], keep: int = 1) -> T:
        return self._hold(slot, self._key(slot, key), compute, keep, self.cache.is_public(key))

    def sample(self, key: Hashable, load: Callable[[], Dataset]) -> Dataset:
        """A built-in data set, which all visitors share with whatever is computed from it."""
        return self._hold("sample", ("sample", key), lambda: self.cache.publish(load()), 2, True)

    def has(self, slot: str, key: Hashable) -> bool:
        return self.cache.has(self._key(slot, key))

    def leave(self) -> None:
        for held in list(self._held.values()):
            for key in list(held):
                self.cache.release(key, self)
        self._held.clear()
        self._slots.clear()

    def _key(self, slot: str, key: Hashable) -> Hashable:
        return slot, key, None if self.cache.is_public(key) else self._token

    def _hold(self, slot: str, key: Hashable, compute: Callable[[], T], keep: int, is_public: bool) -> T:
        held = self._held.setdefault(slot, {})
        held.pop(key, None)
        for oldest in list(held)[: max(len(held) + 1 - keep, 0)]:
            held.pop(oldest, None)
            self.cache.release(oldest, self)
        held[key] = None
        return self.cache.get(key, compute, self, is_public)


def _data_in(key: Hashable) -> Iterator[Dataset]:
    if isinstance(key, tuple):
        for part in key:
            yield from _data_in(part)
    elif isinstance(key, Design | Dataset):
        yield key.data if isinstance(key, Design) else key


def _arrays_in(root: object) -> dict[int, int]:
    """The bytes of each array that can be reached from `root`, by its identity."""
    found, seen, pending, opaque = {}, set(), [root], (str, type, ModuleType, Memory)
    while pending:
        item = pending.pop()
        if isinstance(item, opaque) or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            if isinstance(item.base, np.ndarray):
                pending.append(item.base)
            else:
                found[id(item)] = item.nbytes
        elif isinstance(item, bytes):
            found[id(item)] = len(item)
        elif isinstance(item, FunctionType):
            pending.append(item.__closure__)
        elif isinstance(item, list) and len(item) > 1000:  # Names.
            found[id(item)] = 70 * len(item)
        else:
            pending += gc.get_referents(item)
    return found
