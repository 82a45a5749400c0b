"""The cells of a text file or a spreadsheet, before anything is known about headers or roles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....runtime.parallel import run_all, slices
from ...wording import named
from ...writing import unescaped
from .cells import (
    NUMBER,
    WORD,
    Cells,
    chunk_starts,
    floats,
    interpret,
    matches,
    number_pattern,
    pick,
    trimmed,
)

_SAMPLE = 40_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Cell (i, j) is number at[i, j] of `cells`, so slicing and transposing copy no text."""

    cells: Cells
    at: np.ndarray
    kinds: np.ndarray
    row_places: np.ndarray
    """Where each row is in the file, counting from 1."""
    column_places: np.ndarray
    values: np.ndarray | None = None
    """The numbers of the cells, for as long as a view of them will do."""

    @classmethod
    def of(cls, cells: Cells, at: np.ndarray, is_in_order: bool = False) -> Grid:
        """`is_in_order` says that `at` merely counts down one column after another."""
        places = np.arange(1, len(at) + 1), np.arange(1, at.shape[1] + 1)
        if not is_in_order:
            return cls(cells, at, _gathered(cells.kinds, at), *places)
        kinds, values = (part[: at.size].reshape(at.shape, order="F") for part in (cells.kinds, cells.values))
        return cls(cells, at, kinds, *places, values)

    def __len__(self) -> int:
        return len(self.at)

    @property
    def T(self) -> Grid:
        values = None if self.values is None else self.values.T
        return Grid(self.cells, self.at.T, self.kinds.T, self.column_places, self.row_places, values)

    def rows(self, which: slice | np.ndarray) -> Grid:
        """By a slice or a mask."""
        if isinstance(which, np.ndarray) and len(kept := np.flatnonzero(which)):
            which = slice(kept[0], kept[-1] + 1) if kept[-1] - kept[0] < len(kept) else which
        values = self.values[which] if self.values is not None and isinstance(which, slice) else None
        places = self.row_places[which], self.column_places
        return Grid(self.cells, self.at[which], self.kinds[which], *places, values)

    def columns(self, which: slice | np.ndarray) -> Grid:
        return self.T.rows(which).T

    def numbers(self) -> np.ndarray:
        return _gathered(self.cells.values, self.at) if self.values is None else self.values

    def coded(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's place in a list of strings, which equal cells share unless they seem to be rare."""
        cells = pick(self.cells.text, at, self._starts)
        if len(cells[:_SAMPLE].unique()) == _SAMPLE:
            return np.arange(len(cells)), _strings(cells)
        encoded = cells.dictionary_encode()
        return encoded.indices.to_numpy(), _strings(encoded.dictionary)

    @cached_property
    def _starts(self) -> np.ndarray:
        return chunk_starts(self.cells.text)

    def text(self, at: np.ndarray) -> np.ndarray:
        codes, strings = self.coded(at)
        return strings[codes]

    def cell(self, i: int, j: int) -> str:
        return self.text(self.at[i, j : j + 1])[0]

    def row(self, i: int) -> np.ndarray:
        return self.text(self.at[i])

    def column(self, j: int) -> np.ndarray:
        return self.text(self.at[:, j])

    def mostly_numbers(self) -> np.ndarray:
        """For each column, judged on rows from all over."""
        kinds = self.kinds[:: len(self) // 5000 + 1]
        return (kinds == NUMBER).sum(axis=0) >= np.maximum(1, (kinds == WORD).sum(axis=0))


def _strings(cells: pa.Array) -> np.ndarray:
    """Without padding, or the apostrophe that keeps a spreadsheet from taking -ve for a formula."""
    cells = trimmed(cells)
    strings = cells.to_numpy(zero_copy_only=False)
    for k in np.flatnonzero(pc.starts_with(cells, "'").to_numpy(zero_copy_only=False)):
        strings[k] = unescaped(strings[k])
    return strings


def _gathered(values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """values[at], on every core."""
    result = np.empty_like(at, values.dtype)
    run_all(lambda rows: np.copyto(result[rows], values[at[rows]]), slices(len(at), 10 * at.shape[1]))
    return result


def read_cells(
    text: pa.ChunkedArray, at: np.ndarray, decimal: str | None, likelier: str, notes: list[str]
) -> tuple[Cells, str]:
    """The cells, and the decimal mark, which is guessed if it is None."""
    mark = decimal or _guess_decimal(text, at, likelier, notes)
    if mark == ",":
        notes.append("Read the comma as the decimal mark.")
    cells = interpret(text, mark, notes)
    if decimal is None:
        _admit_other_mark(cells, at, ".,".replace(mark, ""), notes)
    return cells, mark


def _guess_decimal(text: pa.ChunkedArray, at: np.ndarray, likelier: str, notes: list[str]) -> str:
    """The mark that more columns need, or the `likelier` one if all are like 1,234, which fits both."""
    sample = at[:, :: at.shape[1] // 1000 + 1]
    sample = sample[:: sample.size // _SAMPLE + 1]
    cells = trimmed(pick(text, sample.ravel()))
    if likelier == "." and not pc.match_substring(cells, ",").true_count:
        return "."
    point, comma = (matches(cells, number_pattern(mark)).reshape(sample.shape) for mark in ".,")
    votes = (comma & ~point).any(axis=0).astype(int) - (point & ~comma).any(axis=0)
    # Points in the first column count only as a last resort, since it may hold ids such as 1.1.
    lead = votes[1:].sum() + max(votes[0], 0)
    if lead or (votes > 0).any():
        return "," if lead > 0 else "." if lead else likelier
    fits_both, has_comma = point & comma, matches(cells, ".*,.*").reshape(sample.shape)
    if votes[0] and not (likelier == "," and (has_comma & fits_both)[:, 1:].any()):
        return "."
    if len(with_comma := cells.filter((fits_both & has_comma).ravel())):
        meaning = "separate thousands" if likelier == "." else "be the decimal mark"
        notes.append(f"The comma in '{with_comma[0]}' was taken to {meaning}. If not, set the decimal mark.")
        return likelier
    unclear = cells.filter(fits_both.ravel() & matches(cells, ".*[.,].*"))
    if len(unclear) and likelier == "," and not votes.any():
        notes.append(f"The point in '{unclear[0]}' was taken to be the decimal mark. If not, set the mark.")
    return "."


def _admit_other_mark(cells: Cells, at: np.ndarray, other: str, notes: list[str]) -> None:
    """Where a column has a number that needs the other mark, 1.250 in that column uses it too."""
    pattern = rf"\s*[-+]?\d*[{other}]\d+(e[-+]?\d+)?\s*"
    foreign = cells.near_numbers[matches(pick(cells.text, cells.near_numbers), pattern)]
    if not len(foreign):
        return
    is_foreign = np.zeros(len(cells.kinds), bool)
    is_foreign[foreign] = True
    found = is_foreign[at]
    columns = np.flatnonzero(found.any(axis=0))
    is_pure = (cells.kinds[at[:, 0]] == NUMBER).sum() <= found[:, 0].sum() / 4
    are_ids = other == "." and is_pure and at.shape[1] > 1  # Such as 1.1, in the first column.
    columns = columns[(columns > 0) | (not are_ids)]
    places = at[:, columns].ravel()
    places = places[matches(pick(cells.text, places), pattern)]
    cells.kinds[places], cells.values[places] = NUMBER, floats(pick(cells.text, places), other)
    if len(columns):
        mark = "point" if other == "." else "comma"
        notes.append(f"Read the {mark} as a decimal mark too, in {named('column', columns + 1)} of the file.")
