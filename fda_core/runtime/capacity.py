"""Refusing work that would exhaust the machine, before it starts."""

from math import inf
from pathlib import Path, PurePosixPath

import psutil

from ..errors import Refusal
from .budget import BUDGET, SMALL

MAX_ORDER = 20_000
"""The largest square matrix that is factored: 3.2 GB, and about a minute on two cores."""
MAX_EIGEN_ORDER = 10_000
"""The largest whose eigenvectors are found, which costs ten times as much."""


class TooLargeError(MemoryError, Refusal):
    """The fit was refused. The message gives the sizes and what to use instead."""


def memory_limit(root: Path = Path("/")) -> int:
    """The machine's memory, or the tightest limit of the control groups that this process is in."""
    limits, membership = [psutil.virtual_memory().total], root / "proc/self/cgroup"
    lines = membership.read_text().splitlines() if membership.exists() else []
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if controllers == "" or "memory" in controllers.split(","):
            folder, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
            # A container may see its own group as the root, so every level is tried.
            own = PurePosixPath(group.strip("/"))
            files = (root / "sys/fs/cgroup" / folder / level / name for level in (own, *own.parents))
            texts = (file.read_text().strip() for file in files if file.exists())
            limits += [int(text) for text in texts if text.isdigit()]
    return min(limits)


def available_memory() -> int:
    return min(psutil.virtual_memory().available, memory_limit() - psutil.Process().memory_info().rss)


def require_memory(cells: float, what: str, instead: str) -> None:
    """On a server this waits for the memory, unless it could never be had."""
    if (needed := 8 * cells) <= SMALL:
        return

    def refuse_above(most: float, which: str) -> None:
        if needed > most:
            sizes = f"needs {needed / 1e9:,.1f} GB of memory, and {most / 1e9:,.1f} GB is {which}"
            raise TooLargeError(f"{what} {sizes}. Use {instead}.")

    if BUDGET.size is not None:
        refuse_above(BUDGET.size if BUDGET.is_strict else memory_limit(), "all that this server has for it")
        BUDGET.reserve(needed)
    refuse_above(available_memory(), "free")


def spare_memory(wanted: float, beside: float) -> float:
    """How many of the bytes that are `wanted` only for speed can be had, `beside` those that are needed."""
    if wanted <= SMALL:
        return wanted
    most = min(0.6 * available_memory(), inf if BUDGET.size is None else BUDGET.size / 2)
    granted = min(wanted, max(most - beside, 0))
    BUDGET.reserve(beside + granted)
    return granted


def require_order(order: int, eigenvectors: bool, what: str, instead: str) -> None:
    """Check that a matrix of this order can be built and factored."""
    what = f"{what}, with its {order:,} × {order:,} matrix,"
    if order > MAX_ORDER:
        raise TooLargeError(
            f"{what} is over the limit of {MAX_ORDER:,} × {MAX_ORDER:,} "
            f"({8 * order**2 / 1e9:,.1f} GB for the matrix alone). Use {instead}."
        )
    if eigenvectors and order > MAX_EIGEN_ORDER:
        raise TooLargeError(
            f"{what} needs eigenvectors, which are limited to order {MAX_EIGEN_ORDER:,}. "
            f"Give a fixed δ above 0, or use {instead}."
        )
    require_memory((5 if eigenvectors else 3.2) * order**2, what, instead)
