"""Blocks of work on a pool of threads, each with a one-thread BLAS.

This keeps every core busy in the steps that BLAS does not thread: centring, cosines, sparse products.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from .blas import one_blas_thread
from .progress import tracked

T = TypeVar("T")
R = TypeVar("R")

MAX_WORKERS = 8
_CORES = min(os.cpu_count() or 1, MAX_WORKERS)
BLOCK_CELLS = 1_500_000
_WORKER_NAME = "fda-block"


def slices(length: int, width: int, at_least: int = 1) -> list[slice]:
    """Cut `length` rows of `width` cells into equal blocks, an even number so that two cores share them."""
    one_each = -(-length // _CORES)
    count = -(-length // max(BLOCK_CELLS // max(width, 1), min(at_least, one_each), 1))
    count = 1 if count <= 1 else min(count + count % 2, length)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Yield the results in order, so that sums are reproducible, holding only a few at a time."""

    def quietly(item: T) -> R:
        # NaN and overflow are left to spread into the result, where they cost less to find.
        with np.errstate(invalid="ignore", over="ignore"):
            return work(item)

    if len(items) <= 1 or threading.current_thread().name.startswith(_WORKER_NAME):
        yield from map(quietly, items)
        return
    with one_blas_thread() as threads:
        workers = min(threads, MAX_WORKERS)
        pool = ThreadPoolExecutor(workers, _WORKER_NAME)
        try:
            pending = deque(pool.submit(quietly, item) for item in items[: workers + 1])
            for following in tracked(range(workers + 1, workers + 1 + len(items))):
                result = pending.popleft().result()
                if following < len(items):
                    pending.append(pool.submit(quietly, items[following]))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)


def run_all(work: Callable[[T], object], items: Sequence[T]) -> None:
    deque(in_parallel(work, items), maxlen=0)
