"""The server's one cache. A result lives for as long as some visitor's `Memory` holds it.

A key that names a `Dataset` is shared. Data sets compare by identity, so only those who were given one can
ask for its results: everyone for a built-in sample, and its owner for an upload. Any other key is private.
"""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable, Hashable, Iterator
from types import FunctionType, ModuleType
from typing import Any, TypeVar
from weakref import WeakSet, WeakValueDictionary

import numpy as np

from fda_core import Dataset
from fda_core.runtime.progress import pulse, shielded
from fda_core.study.design import Design
from fda_core.study.memory import Memory

T = TypeVar("T")

IDLE_BYTES = 200e6
"""Of the latest results on the samples, kept for whoever comes next."""
_LARGE = 1e6
_NOTHING: Any = object()


class _Result:
    """The first to ask computes it, and the others wait. If that fails, one of them takes over."""

    def __init__(self) -> None:
        self.value = _NOTHING
        self.sizes: dict[int, int] | None = None
        """The bytes of each array in it. None after a use, which may have added some."""
        self._lock = threading.Lock()
        self._waiters: set[int] = set()
        self._progress = "", 0.0

    @property
    def is_begun(self) -> bool:
        return self.value is not _NOTHING or self._lock.locked()

    def get(self, compute: Callable[[], T]) -> T:
        self._wait()
        try:
            if (value := self.value) is _NOTHING:
                with shielded(self._is_awaited):
                    self.value = value = compute()
            self.sizes = None
            return value
        finally:
            self._lock.release()

    def arrays(self, key: Hashable) -> dict[int, int]:
        if (sizes := self.sizes) is None:
            self.sizes = sizes = array_sizes((key, self.value))
        return sizes

    def _wait(self) -> None:
        self._waiters.add(threading.get_ident())
        try:
            while not self._lock.acquire(timeout=0.1):
                pulse(*self._progress)
        finally:
            self._waiters.discard(threading.get_ident())

    def _is_awaited(self, status: str, fraction: float) -> bool:
        self._progress = status, fraction
        return bool(self._waiters)


class Cache:
    """Finds the result for a key, and drops the largest when there is no room.

    Parameters
    ----------
    room : callable
        Gives the bytes that it may hold just now.
    """

    def __init__(self, room: Callable[[], float]) -> None:
        self._room, self._lock = room, threading.RLock()
        self._results: WeakValueDictionary[Hashable, _Result] = WeakValueDictionary()
        self._recent: dict[Hashable, _Result] = {}
        """Those on the samples, with the least recently used first."""
        self.samples: WeakSet[Dataset] = WeakSet()

    def has(self, key: Hashable) -> bool:
        return (result := self._results.get(key)) is not None and result.is_begun

    def result(self, key: Hashable, is_public: bool) -> _Result:
        with self._lock:
            result = self._results.setdefault(key, _Result())
            if is_public:
                self._recent.pop(key, None)
                self._recent[key] = result
            return result

    def trim(self) -> None:
        with self._lock:
            self._trim_recent()
            counted: dict[int, int] = {}
            own: dict[_Result, int] = {}
            for key, result in list(self._results.items()):
                own[result] = _uncounted(arrays := result.arrays(key), counted)
                counted |= arrays
            excess = sum(counted.values()) - self._room()
            for result in sorted(own, key=own.__getitem__, reverse=True):
                # Data that is in use stays alive anyway, and dropping it would only make a second copy.
                if excess > 0 and own[result] > _LARGE and not isinstance(result.value, Dataset):
                    excess -= own[result]
                    result.value, result.sizes = _NOTHING, None

    def _trim_recent(self) -> None:
        counted: dict[int, int] = {}
        left = min(IDLE_BYTES, self._room())
        for key, result in reversed(list(self._recent.items())):
            arrays = result.arrays(key)
            if (more := 1000 + _uncounted(arrays, counted)) > left:
                del self._recent[key]
            else:
                left -= more
                counted |= arrays


class Visitor(Memory):
    """One tab's hold on the cache: in each slot, the last few results that it asked for."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._token = cache, object()
        self._slots: dict[str, dict[Hashable, _Result]] = {}
        self._data: list[Dataset] = []

    def turn_to(self, data: Dataset) -> None:
        """A key keeps its data set alive, so only the results on this one and the one before it stay."""
        if self._data[-1:] != [data]:
            self._data = [*self._data[-1:], data]
            for held in list(self._slots.values()):
                for key in list(held):
                    if not all(named in self._data for named in _data_in(key, even_private=True)):
                        held.pop(key, None)

    def private(self, key: Hashable) -> Hashable:
        """A key that no other visitor can make."""
        return frozenset([(self._token, key)])

    def get(self, slot: str, key: Hashable, compute: Callable[[], T], keep: int = 1) -> T:
        data = list(_data_in(key := self._scoped(slot, key)))
        return self._hold(
            slot, key, compute, keep, bool(data) and all(d in self._cache.samples for d in data)
        )

    def has(self, slot: str, key: Hashable) -> bool:
        return self._cache.has((slot, self._scoped(slot, key)))

    def sample(self, key: Hashable, load: Callable[[], Dataset]) -> Dataset:
        """A built-in data set, which all visitors share."""
        self._cache.samples.add(data := self._hold("sample", key, load, 2, is_public=True))
        return data

    def forget(self, slot: str) -> None:
        self._slots.pop(slot, None)

    def leave(self) -> None:
        self._slots.clear()
        self._data = []

    def _scoped(self, slot: str, key: Hashable) -> Hashable:
        """The checks that a visitor has run go into their own report alone."""
        return key if slot != "checks" and any(_data_in(key)) else self.private(key)

    def _hold(self, slot: str, key: Hashable, compute: Callable[[], T], keep: int, is_public: bool) -> T:
        result, held = self._cache.result((slot, key), is_public), self._slots.setdefault(slot, {})
        held.pop(key, None)
        held[key], is_new = result, not result.is_begun
        for oldest in list(held)[:-keep]:
            held.pop(oldest, None)
        value = result.get(compute)
        if is_new and sum(array_sizes(value).values()) > _LARGE:
            self._cache.trim()
        return value


def _data_in(key: Hashable, even_private: bool = False) -> Iterator[Dataset]:
    if isinstance(key, tuple) or (even_private and isinstance(key, frozenset)):
        for part in key:
            yield from _data_in(part, even_private)
    elif isinstance(key, Design | Dataset):
        yield key.data if isinstance(key, Design) else key


def _uncounted(arrays: dict[int, int], counted: dict[int, int]) -> int:
    return sum(size for array, size in arrays.items() if array not in counted)


def array_sizes(root: object) -> dict[int, int]:
    """The bytes of each array that can be reached from `root`, by its identity."""
    found, seen, pending, opaque = {}, set(), [root], (str, type, ModuleType, Visitor)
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
