"""One memory budget for all the fits of a process. It is off until a server sets it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from .blas import all_blas_threads
from .progress import pulse

SMALL = 1e8
"""Work that needs fewer bytes never waits."""


class _Claim(threading.local):
    is_open = False
    size = 0.0
    waited = 0.0


class Budget:
    def __init__(self) -> None:
        self.size: float | None = None
        self.is_strict = False
        """Whether work that is larger than the whole budget is refused, or else run alone."""
        self.make_room: Callable[[], object] = lambda: None
        """Called once more is reserved, so that a cache can give way."""
        self.reserved = 0.0
        self._changed, self._mine = threading.Condition(), _Claim()
        self._queue: list[object] = []

    @property
    def waited(self) -> float:
        """The seconds that this thread has spent in the queue, which a timing must leave out."""
        return self._mine.waited

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Holds whatever the enclosed work reserves. It must wait for nothing else, lest it deadlock."""
        mine = self._mine
        if mine.is_open:
            yield
            return
        mine.is_open = True
        try:
            yield
        finally:
            mine.is_open = False
            self._hold(0)

    def reserve(self, size: float) -> None:
        """Raise this thread's claim to `size` bytes, in its turn. The watcher can give up the wait."""
        mine = self._mine
        if self.size is None or not mine.is_open or size <= max(mine.size, SMALL):
            return
        ticket, start = object(), perf_counter()
        with self._changed:
            # Work that has begun goes first. It lets go meanwhile, so that two cannot wait for each other.
            self._queue.insert(0 if mine.size else len(self._queue), ticket)
            self._hold(0)
        try:
            with all_blas_threads():  # A fit that only waits must not hold down the one that it waits for.
                while (ahead := self._try(ticket, size)) is not None:
                    pulse(
                        f"Waiting for {size / 1e9:.1f} GB of the server's memory, with {ahead} in line ahead"
                    )
        finally:
            with self._changed:
                self._queue.remove(ticket)
                self._changed.notify_all()
            mine.waited += perf_counter() - start
        self.make_room()

    def _try(self, ticket: object, size: float) -> int | None:
        """None once it is reserved. Until then, how many are ahead."""

        def may_start() -> bool:
            has_room = self.reserved == 0 or self.reserved + size <= (self.size or 0)
            # Small work may use the room beside a running fit that the first in line is too large for.
            return has_room and (
                self._queue[0] is ticket or (size < (self.size or 0) / 8 and self.reserved > 0)
            )

        with self._changed:
            if not self._changed.wait_for(may_start, timeout=0.2):
                return self._queue.index(ticket)
            self._hold(size)
            return None

    def _hold(self, size: float) -> None:
        if size != self._mine.size:
            with self._changed:
                self.reserved += round(size) - round(self._mine.size)
                self._mine.size = size
                self._changed.notify_all()


BUDGET = Budget()
