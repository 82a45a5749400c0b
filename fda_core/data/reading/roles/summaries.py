"""Closing rows of means or totals, known by their values whatever language names them."""

from __future__ import annotations

import numpy as np

from ..table import Table

_MOST_ROWS, _MOST_COLUMNS, _FEWEST_SAMPLES = 6, 50, 4


def without_summaries(table: Table, notes: list[str]) -> Table:
    """Up to the first of the last few rows that sums up those above it. Rows of spreads may follow that."""
    if table.declared.is_complete or len(table) <= _FEWEST_SAMPLES:
        return table
    numeric, worded = (
        [j for j, found in enumerate(table.kinds) if found == kind][:_MOST_COLUMNS]
        for kind in ("number", "text")
    )
    words = [table.text(j, slice(-1000, None)) for j in worded]
    # A sample has a class or a category that others have too.
    count = 0
    while count < min(_MOST_ROWS, len(table) - _FEWEST_SAMPLES) and not any(
        cells[-count - 1] and cells[-count - 1] in cells[: -count - 1] for cells in words
    ):
        count += 1
    ends = np.arange(len(table) - count, len(table))

    # For each of these rows, how likely it is to be the mean and the sum by luck, or NaN if it is not.
    chances, lacks_something = np.ones((2, count)), any(len(set(cells)) <= len(cells) / 2 for cells in words)
    for j in numeric:
        if np.isnan(chances).all():
            return table
        values = table.values(j)
        chances *= _chances(values, ends)
        lacks_something |= np.isnan(values[-1])
    # A row without a class needs less proof than one that looks like a sample.
    if not len(found := ends[(chances < (1e-3 if lacks_something else 1e-6)).any(axis=0)]):
        return table
    end = int(found[0])
    rest = f" and the {len(table) - end - 1} after it" if len(table) - end > 1 else ""
    notes.append(f"Skipped {table.place(end)}{rest}: means or totals of the samples before.")
    return table.head(end)


def _chances(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Of shape (2, ends): of matching the mean and the sum of those before to the last digit, or NaN."""
    is_filled, last = np.isfinite(values), values[ends]
    with np.errstate(all="ignore"):
        totals = np.cumsum(np.where(is_filled, values, 0))[ends - 1]
        expected = np.array([totals / np.cumsum(is_filled)[ends - 1], totals])
        step, before = _last_digit(last), values[: ends[0]][is_filled[: ends[0]]]
        chance = np.fmin(1, step / before.std()) if len(before) else 1
        return np.where(np.isnan(last), 1, np.where(np.abs(last - expected) <= 0.51 * step, chance, np.nan))


def _last_digit(values: np.ndarray) -> np.ndarray:
    """The worth of each value's last decimal, down to a part in 10⁹."""
    is_exact = np.array([np.round(values, decimals) == values for decimals in range(10)])
    decimals = np.where(is_exact.any(axis=0), is_exact.argmax(axis=0), 9)
    return np.fmax(10.0**-decimals, 1e-9 * np.abs(values))
