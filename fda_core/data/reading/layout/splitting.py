"""From text with a known separator to its cells."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ....runtime.parallel import in_parallel
from ... import limits
from ...limits import DataError
from .cells import BLANK, TEXT
from .grid import Grid, read_cells

_BLOCK_BYTES = 2**22
_WIDEST_FOR_ARROW = 1500  # Arrow pays for each column of each block, and beyond this `csv` is faster.


class Split(NamedTuple):
    text: pa.ChunkedArray
    at: np.ndarray
    """The place in `text` of each cell. Short rows are padded with blanks."""
    lengths: np.ndarray
    """The number of fields that each row had."""
    is_in_order: bool = False
    """Whether `text` holds one whole column after another."""


class _Block(NamedTuple):
    pieces: list[pa.Array]
    lengths: np.ndarray
    is_by_column: bool


def split(utf8: bytes, separator: str, width: int) -> Split:
    """`width` is the usual number of fields. Lines end in a line feed."""
    limits.check_shape(count_lines(utf8), width)
    spans, blocks, n = _spans(utf8), [], 0
    attempts = in_parallel(lambda span: _even(utf8[span], separator, width), spans)
    for span, block in zip(spans, attempts, strict=True):
        blocks.append(block or _uneven(utf8[span], separator, n))
        n += len(blocks[-1].lengths)
    lengths = np.concatenate([block.lengths for block in blocks])
    widest, size = max(1, int(lengths.max())), int(lengths.sum())
    if limits.is_mostly_padding(n, widest, size):
        raise DataError(
            f"Row {lengths.argmax() + 1:,} has {widest:,} fields, far more than the others, which puts the "
            f"table over the limit of {limits.MAX_PADDING:,} empty cells. Shorten or remove that row."
        )
    limits.check_shape(n, widest)

    blank = pa.array([""], TEXT)
    if all(block.is_by_column for block in blocks):
        text = pa.chunked_array([*(block.pieces[j] for j in range(width) for block in blocks), blank])
        return Split(text, np.arange(size, dtype=np.int32).reshape(width, n).T, lengths, True)
    at, row, first = np.full((n, widest), size, np.int32, order="F" if n > widest else "C"), 0, 0
    for _, sizes, is_by_column in blocks:
        rows, places = at[row : row + len(sizes)], np.arange(first, first + sizes.sum(), dtype=np.int32)
        if is_by_column:
            rows[:, :width] = places.reshape(width, -1).T
        else:
            rows[np.arange(widest) < sizes[:, None]] = places
        row, first = row + len(sizes), first + len(places)
    text = pa.chunked_array([*(piece for block in blocks for piece in block.pieces), blank])
    return Split(text, at, lengths)


def count_lines(utf8: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    codes = np.frombuffer(utf8, np.uint8)
    return sum(
        int(np.count_nonzero(codes[i : i + _BLOCK_BYTES] == 10)) for i in range(0, len(codes), _BLOCK_BYTES)
    )


def split_grid(utf8: bytes, separator: str, decimal: str | None, notes: list[str]) -> Grid:
    """For a format whose layout is known, and whose first line has every field."""
    width = utf8.count(separator.encode(), 0, utf8.find(b"\n")) + 1
    text, at, _, is_in_order = split(utf8, separator, width)
    grid = Grid.of(read_cells(text, at, decimal, ".", notes)[0], at, is_in_order)
    return grid.rows((grid.kinds != BLANK).any(axis=1))


def rows_of(lines: Iterable[str], separator: str, lines_above: int = 0) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise DataError(
            f"A cell that reaches line {lines_above + reader.line_num:,} is too long to be a value. "
            "Look above it for a quotation mark that is never closed, and check the separator."
        ) from error


def _spans(utf8: bytes) -> list[slice]:
    """Blocks of whole lines. One that ends inside quotation marks takes some more lines to close them."""
    spans, start = [], 0
    while start < len(utf8):
        end = utf8.find(b"\n", start + _BLOCK_BYTES) + 1 or len(utf8)
        if utf8.find(b'"', start, end) >= 0 and utf8.count(b'"', start, end) % 2:
            end = _closing(utf8, end)
        spans.append(slice(start, end))
        start = end
    return spans


def _closing(utf8: bytes, start: int) -> int:
    """The end of the next line with an odd number of quotation marks, unless the open one was a stray."""
    end = start
    while end < min(len(utf8), start + csv.field_size_limit()):
        line, end = end, utf8.find(b"\n", end) + 1 or len(utf8)
        if utf8.count(b'"', line, end) % 2:
            return end
    return start


def _even(part: bytes, separator: str, width: int) -> _Block | None:
    """By Arrow, if every row has the usual width and no spacing needs to be skipped."""
    spacing = (b"  ", b"\t", b" \n", b"\n ") if separator == " " else (b' "',) if b'"' in part else ()
    if width > _WIDEST_FOR_ARROW or not separator.isascii() or any(s in b"\n" + part for s in spacing):
        return None
    names = [str(j) for j in range(width)]
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(part),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(part) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
        pieces = [column.chunk(0) for column in table.combine_chunks().columns]
        return _Block(pieces, np.full(table.num_rows, width), True)
    return None


def _uneven(part: bytes, separator: str, lines_above: int) -> _Block:
    rows = pa.array(list(rows_of(io.StringIO(part.decode()), separator, lines_above)), pa.list_(TEXT))
    return _Block([rows.flatten()], rows.value_lengths().to_numpy(), False)
