"""CSV and its relatives."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from ....runtime.progress import share
from ...limits import DataError
from ...wording import named
from ..layout.cells import BLANK, NUMBER, TEXT, WORD, matches, number_pattern, pick
from ..layout.grid import Grid, read_cells
from ..layout.splitting import count_lines, rows_of, split
from ..options import Options
from ..table import Table
from ..tabulating import to_table, trim

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 500_000
_OPENS_WITH_QUOTE = re.compile(rb'"(?<![^\t\n]")[^\t\n]*+')
_QUOTED = re.compile(rb'"(?:[^"]|"")*+" *+')


def recognizes(utf8: bytes) -> bool:
    return True


def read(utf8: bytes, options: Options) -> Table:
    sample = _sample(utf8)
    separator = options.separator or _guess_separator(sample)
    if separator == "\t" and _has_bare_quotes(utf8):
        utf8 = _OPENS_WITH_QUOTE.sub(lambda field: b'"' + field[0].replace(b'"', b'""') + b'"', utf8)
        sample = _sample(utf8)
    top = list(rows_of(sample, separator))
    width = _usual_width(top)
    notes = [f"Read as text separated by {SEPARATORS.get(separator, repr(separator))}."]

    with share(0, 0.6):
        text, at, lengths, is_in_order = split(utf8, separator, width)
    if (i := _short_header(top, width, separator)) is not None:
        # Rolled right, the blank that pads it comes first. Rolled left, the # is the one field too many.
        at[i, : max(width, lengths[i])] = np.roll(at[i, : max(width, lengths[i])], width - lengths[i])
        at[i, width:], lengths[i] = len(text) - 1, width
    with share(0.6, 0.9):
        cells, decimal = read_cells(text, at, options.decimal, "." if separator == "," else ",", notes)
    grid = Grid.of(cells, at, is_in_order)
    if b'"' in utf8 and count_lines(utf8) > len(at):
        _check_quotes(grid, separator, width)
    grid = trim(grid, options.header, notes)
    _check_lengths(grid, lengths[grid.row_places - 1], notes)
    with share(0.9, 1):
        return replace(to_table(grid, options, notes), separator=separator, decimal=decimal)


def guess_separator(utf8: bytes) -> str:
    return _guess_separator(_sample(utf8))


def _sample(utf8: bytes) -> list[str]:
    sample, size = [], 0
    for line in islice(io.BytesIO(utf8), _SAMPLE_LINES):
        sample.append(line.decode())
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) > 8:
            break
    return sample


def _has_bare_quotes(utf8: bytes) -> bool:
    """Tab-separated text often has no quoting: every line is a row, and a mark opens a mere quotation."""
    if b'"' not in utf8 or all(_QUOTED.fullmatch(field[0]) for field in _OPENS_WITH_QUOTE.finditer(utf8)):
        return False
    return len({line.count(b"\t") for line in io.BytesIO(utf8) if line.strip()}) == 1


def _usual_width(rows: list[list[str]]) -> int:
    """The length of the rows that hold most of the cells, so that many short titles do not decide it."""
    counts = Counter(len(row) for row in reversed(rows) if any(row))
    return max(counts, key=lambda width: (counts[width] > 1, counts[width] * width), default=1)


def _guess_separator(sample: list[str]) -> str:
    """One that splits every line alike, and then the one that frees the most numbers.

    Lists inside cells, as in 1;2;3, would free more. They are uneven, though, and never made with tabs.
    """
    lines = [line for line in sample if line.strip()]
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]
    counts = {s: Counter(len(line.split(s.strip(" ") or None)) for line in bare) for s in SEPARATORS}
    number = f" *(?:{number_pattern('.')}|{number_pattern(',')}) *"

    @cache
    def merit(separator: str) -> tuple[bool, bool, int, int]:
        rows = [next(csv.reader([line[:5000]], delimiter=separator, skipinitialspace=True)) for line in lines]
        cells = pa.array(chain.from_iterable(rows), TEXT)
        is_number = matches(cells, number) & ~matches(cells, ".*\t.*")
        n_unsplit = 0 if separator == "\t" else np.sum(matches(cells, ".*[\t;|,].*") & ~is_number)
        n_split, n_freed = sum(len(row) > 1 for row in rows), int(is_number.sum() - n_unsplit)
        is_even = len(counts[separator]) == 1 and (separator != " " or n_freed > 0)
        return n_split > len(rows) / 3, is_even, n_freed, n_split

    tabbed = sum(re.search(r"[^,;\s] *\t\s*[^,;\s]", line) is not None for line in bare)
    present = [s for s in SEPARATORS if any(s in line for line in lines)]
    if len(present) < 2 and " " not in present and all(len(counts[s]) == 1 for s in present):
        return "".join(present) or ","
    best = "\t" if tabbed > len(lines) / 2 and merit("\t")[2] > 0 else max(present, key=merit)
    if not merit(best)[0]:
        return ","
    # Columns lined up with runs of tabs are even only when a run counts as one separator.
    if best == "\t" and len(counts["\t"]) > 1 and len(counts[" "]) == 1:
        return " "
    # One column of names, some of them with spaces.
    return "," if best == " " and merit(" ")[2] <= 0 and len(counts[" "]) > 1 else best


def _short_header(top: list[list[str]], width: int, separator: str) -> int | None:
    """A header out of step with the data: R gives row names no heading, and NumPy puts a # in front."""
    body = [row for row in top if len(row) == width]
    if not body:
        return None
    above = [i for i in range(top.index(body[0])) if any(top[i])]
    if not above:
        return None
    header, names = top[above[-1]], [row[0] for row in body]
    if separator == " " and header[0] == "#" and len(header) == width + 1:
        return above[-1]
    has_row_names = len(set(names)) == len(names) and not any(re.fullmatch(r"-?\d*[.,]\d+", n) for n in names)
    has_own_header = re.search(r"(^|\s)-?[\d.,]+(\s|$)", " ".join(body[0])) is None
    if len(header) == width - 1 > 1 and has_row_names and any(row[-1] for row in body):
        is_transposed = has_own_header and len(set(body[0])) < 2 * width / 3
        return above[-1] if is_transposed or not has_own_header else None
    return None


def _check_quotes(grid: Grid, separator: str, width: int) -> None:
    """A quotation mark that is left open swallows the rows below it.

    A paragraph of free text has commas too, but not a row's numbers, and a space follows each.
    """
    rows, columns = (grid.kinds == WORD).nonzero()
    mark, is_number = re.escape(separator), grid.mostly_numbers()[: min(width, 100)]
    word = rf"[^\n{mark}]*" if is_number.any() else rf"(?:[^\n {mark}][^\n{mark}]*)?"
    fields = [r" *[-+]?[\d.,]*(?:e[-+]?\d+)? *" if flag else word for flag in is_number]
    row = "\n" + mark.join(fields) + (mark if width > len(fields) else r"(?:\n|$)")
    has_rows = matches(pick(grid.cells.text, grid.at[rows, columns]), rf"(?s).*{row}.*")
    if width > 2 and separator != " " and has_rows.any():
        raise DataError(
            f"Row {rows[has_rows.argmax()] + 1:,} has a cell that holds whole rows. "
            "Look in it for a quotation mark that is never closed."
        )


def _check_lengths(grid: Grid, lengths: np.ndarray, notes: list[str]) -> None:
    """Rows may omit blanks at their end, but must not have slipped sideways or been cut off."""
    if lengths.min() == lengths.max():
        return
    filled = grid.kinds != BLANK
    width = max(int(np.median(lengths)), int(np.flatnonzero(filled[0])[-1]) + 1)
    is_long = filled[:, width:].any(axis=1)
    width = int(np.flatnonzero(filled[:, :width].any(axis=0))[-1]) + 1
    is_short = lengths < width
    is_short[0] = False
    has_slipped = (grid.kinds == np.where(grid.mostly_numbers(), WORD, NUMBER)).any(axis=1)
    is_cut = is_short[-1] and is_short.sum() == 1
    if (is_faulty := is_long | (is_short & has_slipped)).any() or is_cut:
        i = np.argmax(is_faulty) if is_faulty.any() else -1
        remedy = (
            "Check the separator, and put quotation marks around any cell that contains it."
            if is_long[i]
            else "The file may be truncated, or a quotation mark left open. Complete or remove the row."
        )
        raise DataError(
            f"Row {grid.row_places[i]:,} has {lengths[i]:,} fields where {width:,} are expected. {remedy}"
        )
    if is_short.any():
        notes.append(f"Read the absent last fields of {named('row', grid.row_places[is_short])} as missing.")
