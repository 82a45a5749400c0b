"""BLAS's thread limit, which belongs to the whole process however many fits overlap.

It is one for as long as any thread is in a step that needs that: threaded OpenBLAS crashes on matrices of
order 16,000 and more, and its idle threads spin, which slows a small fit several-fold.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _counts() -> list[int]:
    return [library.num_threads for library in _libraries().lib_controllers]


def _set_counts(counts: list[int]) -> None:
    for library, count in zip(_libraries().lib_controllers, counts, strict=True):
        library.set_num_threads(count)
    # Newer threadpoolctl ignores all other threads until the one that set a limit has left a limit's block.
    with _libraries().limit(limits=None):
        pass


class _Limit:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._steps: dict[object, tuple[int, bool]] = {}
        """The thread of each open step, and whether it wants all of BLAS's, in order of entry."""
        self._usual: list[int] | None = None
        """Each library's threads, for as long as they have not been given back."""
        self._is_low = False

    @contextmanager
    def step(self, wants_all: bool) -> Iterator[int]:
        token = object()
        with self._lock:
            usual = self._usual = self._usual or _counts()
            self._steps[token] = threading.get_ident(), wants_all
            self._settle(usual)
        try:
            # Apple's Accelerate is not among the libraries that can be seen or limited.
            yield max(usual, default=os.cpu_count() or 1)
        finally:
            with self._lock:
                del self._steps[token]
                self._settle(usual)

    def _settle(self, usual: list[int]) -> None:
        innermost = dict(list(self._steps.values()))
        if (must_be_low := not all(innermost.values())) != self._is_low:
            _set_counts(wanted := [1] * len(usual) if must_be_low else usual)
            if _counts() == wanted:  # If not, other code holds the limit, and the next step tries again.
                self._is_low = must_be_low
        if not (self._steps or self._is_low):
            self._usual = None


_limit = _Limit()


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Yield how many threads BLAS had."""
    with _limit.step(wants_all=False) as threads:
        yield threads


def all_blas_threads() -> AbstractContextManager[int]:
    """For a large step that cannot be cut into blocks. It has them whenever no other fit needs the limit."""
    return _limit.step(wants_all=True)
