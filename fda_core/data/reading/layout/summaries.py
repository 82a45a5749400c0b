"""Closing rows of means or totals, known by their values whatever language names them."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..table import Table

_MOST_ROWS, _MOST_COLUMNS, _FEWEST_SAMPLES = 6, 50, 4


def without_summaries(table: Table, notes: list[str]) -> Table:
    """Up to the first of the last few rows that sums up those above it. Rows of spreads may follow that."""
    if table.declared.is_complete or not isinstance(table.numbers, np.ndarray):
        return table
    numeric = [j for j, kind in enumerate(table.kinds) if kind == "number"][:_MOST_COLUMNS]
    words = [j for j, kind in enumerate(table.kinds) if kind == "text"][:_MOST_COLUMNS]
    n = len(table)
    start = n
    while n - start < _MOST_ROWS and start > _FEWEST_SAMPLES:
        # A sample has a class or a category that others have too.
        cells = {j: table.text(j, slice(start - 1, start))[0] for j in words}
        above = {j: table.text(j, slice(max(0, start - 1001), start - 1)) for j in words}
        if any(cell and cell in above[j] for j, cell in cells.items()):
            break
        start -= 1
    if start == n or not numeric:
        return table

    numbers = table.numbers[:, numeric]
    # A row that lacks something, such as its class, needs less proof than one that looks like a sample.
    is_odd = np.isnan(numbers[-1]).any() or any(len(set(cells)) <= len(cells) / 2 for cells in above.values())
    for end in range(start, n):
        if _sums_up(numbers[end], numbers[:end], 1e-3 if is_odd else 1e-6):
            rest = f" and the {n - end - 1} after it" if n - end > 1 else ""
            notes.append(f"Skipped {table.place(end)}{rest}: means or totals of the samples before.")
            return table.head(end)
    return table


def _sums_up(row: np.ndarray, above: np.ndarray, most_chance: float) -> bool:
    """Whether a row is, to its last digit, the mean or the sum of those above, and hardly so by luck."""
    with np.errstate(all="ignore"):
        step, is_filled = _last_digit(row), ~np.isnan(row)
        total, counts = np.nansum(above, axis=0), np.count_nonzero(~np.isnan(above), axis=0)
        fits = any((np.abs(row - value) <= 0.51 * step)[is_filled].all() for value in (total / counts, total))
        return (
            fits and np.prod(np.fmin(1, step / pd.DataFrame(above).std().to_numpy())[is_filled]) < most_chance
        )


def _last_digit(values: np.ndarray) -> np.ndarray:
    """The worth of each value's last decimal, down to a part in 10⁹."""
    steps = 10.0 ** -np.arange(10)
    is_exact = np.array([np.round(values, decimals) == values for decimals in range(10)])
    return np.fmax(
        np.where(is_exact.any(axis=0), steps[is_exact.argmax(axis=0)], 1e-9), 1e-9 * np.abs(values)
    )
