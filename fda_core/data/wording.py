"""Pieces of the sentences in notes and errors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


def listed(items: Sequence | np.ndarray, most: int = 6) -> str:
    """'a', 'b' and 3 more. Text is quoted and kept short; numbers are bare."""
    shown = [f"'{_shortened(item)}'" if isinstance(item, str) else str(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def named(noun: str, items: Sequence | np.ndarray) -> str:
    """row 3, or rows 3 and 4."""
    return f"{counted(len(items), noun).partition(' ')[2]} {listed(items)}"


def _shortened(text: str) -> str:
    return f"{text[:60]}…" if len(text) > 60 else text
