"""Numbers as people write them: 4+ for the top of a scale, and −999 for no value."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..layout.cells import NO_VALUE, UNDETECTED, spell
from ..table import Table

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_BOUND = re.compile(
    r"(?P<before>[<>≤≥]=?|over|above|more than|under|below|less than|at least|at most|up to)?[ _]?"
    r"(?P<number>-?\d{1,3}(?:,\d{3})+|-?\d+(?:[.,]\d+)?)[ _-]?"
    r"(?P<after>\+|plus|(?:or|and|&)?[ _-]?(?:more|over|older|above|up|less|fewer|under|younger|below))?"
)
_ABOVE, _BELOW = (">", "over", "above", "more than"), ("<", "under", "below", "less than")
LONGEST_SCALE = 10
_NINES = [10**k - last for k in range(2, 10) for last in (1, 2, 3, 0.1, 0.01, 0.001)]
_REPEATS = [int(digit * k) for digit in "678" for k in (3, 4, 5)]
_USUAL_CODES = np.array([*_NINES, *_REPEATS, *np.negative([*_NINES, *_REPEATS, 9, 77, 88, 32767, 32768])])


def is_gap(text: str) -> bool:
    return not text or re.fullmatch(NO_VALUE, text.lower()) is not None


def retyped(table: Table) -> Table:
    """With the kind that each column has as a feature, where its words say more than their count.

    0, 1 and 2+ are numbers, and so is a column that one ? has made text. 1, 2, 3 and "more" are categories,
    and so is a tick box that holds 1 or nothing.
    """
    kinds = list(table.kinds)
    for j in table.searched:
        if kinds[j] == "number" and all(_are_ticks(table.values(j)[:n]) for n in (100, None)):
            kinds[j] = "text" if 3 <= np.nansum(table.values(j)) <= 0.9 * len(table) else "number"
    for j in table.worded_columns:
        if j in table.declared.value_labels or j in table.declared.genotypes:
            continue
        if kinds[j] == "text" and any(map(is_word, table.text(j, slice(20)))):
            continue
        cells = _Cells(table, j)
        numbers = np.unique(cells.values[~np.isnan(cells.values)])
        is_scale = len(numbers) <= LONGEST_SCALE and not (np.floor(numbers) < numbers).any()
        if kinds[j] == "number" and is_scale and cells.n_words > max(2, len(table) / 50):
            kinds[j] = "text"
        # Digits that a file declares to be text stay text, unless a mark among them explains why they are.
        is_measured = cells.bounds or (cells.has_marks and not is_scale)
        if table.kinds[j] == "text" and len(numbers) and not cells.n_words and is_measured:
            kinds[j] = "number"
    return replace(table, kinds=kinds) if kinds != table.kinds else table


def bound_codes(table: Table, j: int) -> dict[str, str]:
    """The number of each cell such as 4+ or >10. Beside a plain 10 among whole numbers, >10 is 11."""
    cells = _Cells(table, j)
    plain = cells.values[~np.isnan(cells.values)]
    is_whole = not (np.floor(plain) < plain).any()
    return {
        text: spell(number + side if is_whole and number in plain else number)
        for text, (number, side) in cells.bounds.items()
        if side >= 0 or is_whole  # Among measurements, <0.01 says only that nothing was detected.
    }


def missing_codes(X: np.ndarray) -> dict[int, list[float]]:
    """For each column of X, the values such as −999 that stand for no value.

    A code looks like one, repeats, and lies far outside the rest of its column, which zeros and a cap do not.
    Once a file is known to use a code, it holds in every column of which it lies that far outside.
    """
    low, high = np.fmin.reduce(X, initial=np.inf), np.fmax.reduce(X, initial=-np.inf)
    counts: dict[float, int] = {}
    for j in np.flatnonzero(_look_like_codes(low) | _look_like_codes(high)).tolist():
        values, sizes = np.unique(X[~np.isnan(X[:, j]), j], return_counts=True)
        is_suspect = _look_like_codes(values)
        if len(rest := values[~is_suspect]) > 1:
            low[j], high[j] = rest[0], rest[-1]
            is_code = is_suspect & _lie_outside(values, low[j], high[j])
            for code, size in zip(values[is_code].tolist(), sizes[is_code], strict=True):
                counts[code] = max(size, counts.get(code, 0))
            if (rest := values[~is_code]).size:
                low[j], high[j] = rest[0], rest[-1]
    found: dict[int, list[float]] = {}
    for code, size in counts.items():
        if size < (
            3 if code > 0 and X.shape[1] > 200 else 2
        ):  # Of thousands of counts, two may be 99 by luck.
            continue
        for j in np.flatnonzero(_lie_outside(code, low, high) & (low < high)).tolist():
            found.setdefault(j, []).append(code)
    return found


def number_in(text: str, codes: Mapping[str, str]) -> float:
    """What a cell of text means in a column of numbers, or NaN."""
    text = codes.get(text, text)
    if re.fullmatch(_NUMBER, text.lower()):
        return float(text)
    number, side = _bound(text) or (np.nan, 0)
    return number if side >= 0 else np.nan


class _Cells:
    """The different cells of a column, sorted into numbers, bounds, marks for no value, and other words."""

    def __init__(self, table: Table, j: int) -> None:
        places, texts = table.factorized(j)
        sizes, self.values = np.bincount(places), np.empty(len(texts))
        self.values[places] = table.values(j)
        self.bounds: dict[str, tuple[float, int]] = {}
        self.n_words, self.has_marks = 0, False
        for k in np.flatnonzero(np.isnan(self.values)):
            # Where the types were guessed, such a cell has the wrong decimal mark, as the id 1.1 may.
            if table.places is None and re.fullmatch(_NUMBER, texts[k].lower()):
                self.values[k] = float(texts[k])
            elif bound := _bound(texts[k]):
                self.bounds[texts[k]] = bound
            elif is_word(texts[k]):
                self.n_words += sizes[k]
            else:
                self.has_marks |= texts[k] != ""


def is_word(text: str) -> bool:
    return not (is_gap(text) or _bound(text) or re.fullmatch(f"{_NUMBER}|{UNDETECTED}", text.lower()))


def _are_ticks(values: np.ndarray) -> bool:
    return bool(((values == 1) | np.isnan(values)).all())


def _bound(text: str) -> tuple[float, int] | None:
    """Its number, and 1 or −1 if it means only what lies above or below that."""
    found = _BOUND.fullmatch(text.lower()) if len(text) < 40 else None
    if not found or bool(found["before"]) == bool(found["after"]):
        return None
    number = re.sub(r"(?<=[1-9]),(?=\d{3}\b)|(?<=\d\d),(?=\d{3}\b)", "", found["number"]).replace(",", ".")
    return float(number), (found["before"] in _ABOVE) - (found["before"] in _BELOW)


def _look_like_codes(values: np.ndarray) -> np.ndarray:
    return np.isin(values, _USUAL_CODES) | (np.isfinite(values) & (np.abs(values) >= 1e20))


def _lie_outside(code: np.ndarray | float, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """By twice the range from `low` to `high`, or by being the only value below zero."""
    return (np.maximum(low - code, code - high) > 2 * (high - low)) | ((code < 0) & (low >= 0))
