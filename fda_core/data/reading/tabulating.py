"""Finding the table in a grid: where it starts and ends, which way it faces, and what its columns hold."""

from __future__ import annotations

import re

import numpy as np

from ..limits import DataError
from ..wording import counted, named
from .layout.cells import BLANK, CENSORED, NUMBER, WORD
from .layout.grid import Grid
from .layout.header import TOP, annotation_rows, samples_in_columns, split_header, wordy_rows
from .options import Options
from .table import TRANSPOSED, Declared, Table, unique_names

_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|sd|std|stdev):?", re.IGNORECASE)


def trim(grid: Grid, header: bool | int | None, notes: list[str]) -> Grid:
    """Leave out empty rows, titles, comments and totals."""
    filled = (grid.kinds != BLANK).any(axis=1)
    if not filled.any():
        raise DataError("The file is empty. Choose one that holds a table.")
    if n_empty := np.count_nonzero(~np.trim_zeros(filled, "b")):
        notes.append(f"Skipped {counted(n_empty, 'empty row')}.")
    grid = grid.rows(filled)

    keep = ~_remarks(grid)
    if header is None or isinstance(header, bool):
        start = _first_row(grid.rows(slice(2 * TOP)))
    else:
        start = int(np.searchsorted(grid.row_places, header))
        if start == len(grid):
            raise DataError(f"The header cannot be row {header}: the file ends before it. Choose another.")
    keep[:start], keep[start] = False, True
    if not keep.all():
        notes.append(f"Skipped {named('row', grid.row_places[~keep])}: titles, comments or totals.")
    return grid.rows(keep)


def to_table(grid: Grid, options: Options, notes: list[str]) -> Table:
    filled = (grid.kinds != BLANK).any(axis=0)
    if not filled.all():
        notes.append(f"Skipped {counted(np.count_nonzero(~filled), 'empty column')}.")
    grid = grid.columns(filled)

    is_turned = samples_in_columns(grid, options)
    if is_turned:
        notes.append(TRANSPOSED)
    names, body, header_place = split_header(grid.T if is_turned else grid, options, is_turned, notes)
    if not len(body):
        raise DataError("The file has one line of text and no data below it. Choose one that holds a table.")
    columns = unique_names(names, notes)
    kinds, numbers = typed_columns(body)
    _align_percentages(body, numbers, columns, notes)
    return Table(
        columns,
        kinds,
        numbers,
        body,
        Declared(annotations=frozenset(range(annotation_rows(grid) if is_turned else 0))),
        unnamed=frozenset(np.flatnonzero(names == "").tolist()),
        places=body.row_places,
        notes=notes,
        header=header_place is not None if options.header is None else options.header,
        header_row=header_place and int(grid.row_places[0] if is_turned else header_place),
        orientation="columns" if is_turned else "rows",
    )


def typed_columns(grid: Grid) -> tuple[list[str], np.ndarray]:
    """The kind of each column, and every cell as a number. A few words do not make numbers into text."""
    numbers, is_word = grid.numbers(), grid.kinds == WORD
    n_numbers, n_words = (grid.kinds == NUMBER).sum(axis=0), is_word.sum(axis=0)
    is_numeric = (n_numbers > n_words) & (n_words <= np.maximum(2, n_numbers / 4))
    # Nor does one word, however often it stands in for a measurement.
    for j in np.flatnonzero(~is_numeric & (n_numbers > 2)):
        words = {word.casefold() for word in set(grid.text(grid.at[is_word[:, j], j]))}
        is_numeric[j] = len(words) == 1 and len(np.unique(numbers[grid.kinds[:, j] == NUMBER, j])) > 2

    wordy = np.flatnonzero(n_words)
    part, is_word = numbers[:, wordy], is_word[:, wordy]
    is_boolean = np.where(np.isnan(part), ~is_word, (part == 0) | (part == 1)).all(axis=0)
    part[is_word & ~is_boolean] = np.nan
    numbers[:, wordy] = part
    is_numeric[wordy[is_boolean]] = True
    has_text = (n_words > 0) | (grid.kinds == CENSORED).any(axis=0)
    return np.select([is_numeric, has_text], ["number", "text"], "empty").tolist(), numbers


def _align_percentages(grid: Grid, numbers: np.ndarray, columns: list[str], notes: list[str]) -> None:
    """14% is 14, but among bare numbers such as 0.15, which is how a spreadsheet stores 15%, it is 0.14."""
    if not grid.cells.is_percent.any():
        return
    is_percent, divided = grid.cells.is_percent[grid.at], []
    for j in np.flatnonzero(is_percent.any(axis=0)):
        sizes = np.abs(numbers[:, j])
        signed, bare = sizes[is_percent[:, j] & (sizes > 0)], sizes[~is_percent[:, j] & (sizes > 0)]
        if len(signed) and len(bare) and np.median(signed) > 10 * np.median(bare):
            numbers[is_percent[:, j], j] /= 100
            divided.append(columns[j])
    if divided:
        notes.append(
            f"Divided percentages by 100, like the numbers beside them, in {named('column', divided)}."
        )


def _first_row(top: Grid) -> int:
    filled, has_numbers = top.kinds != BLANK, (top.kinds == NUMBER).any(axis=1)
    counts, is_wordy = filled.sum(axis=1), wordy_rows(top)
    width = np.quantile(counts, 0.8, method="higher")
    opens_with_word = top.kinds[np.arange(len(top)), filled.argmax(axis=1)] != NUMBER
    is_narrow = (counts <= width / 2) & (opens_with_word | (counts == 1)) & (filled[:, 0] | (width > 2))
    is_data = has_numbers & ~is_narrow & ~is_wordy
    first = int(np.argmax(is_data))
    if (
        first + 2 < len(top)
        and is_wordy[first + 1]
        and _numbers_the_columns(top.rows(slice(first, first + 2)))
    ):
        return first + 1
    if not is_data.any():
        return int(np.argmin(is_narrow))
    # Of the lines above the data, the table starts at the first that ends where the data does.
    above = np.flatnonzero(~is_narrow[:first])
    if not len(above):
        return first
    ends = filled.shape[1] - np.argmax(filled[:, ::-1], axis=1)
    misfit = np.abs(ends[above] - np.quantile(ends[is_data], 0.9, method="lower"))
    is_comment = [top.cell(i, 0).startswith("# ") for i in above.tolist()]
    return int(above[np.lexsort((is_comment, misfit))[0]])


def _numbers_the_columns(pair: Grid) -> bool:
    """Whether a row counts 1, 2, 3 over different names. Over classes, which repeat, it names samples."""
    numbers, names = pair.numbers()[0][pair.kinds[0] == NUMBER], pair.row(1)[pair.kinds[0] == NUMBER]
    is_count = len(numbers) > 1 and numbers[0] in (0, 1) and (np.diff(numbers) > 0).all()
    return bool(is_count and not (numbers % 1).any() and len(set(names)) > 0.8 * len(names))


def _remarks(grid: Grid) -> np.ndarray:
    """Comments, ruled lines, lone notes among or below the data, and closing rows of totals."""
    filled = grid.kinds != BLANK
    counts = filled.sum(axis=1, dtype=np.int32)
    is_remark = np.zeros(len(grid), bool)
    is_short = counts <= np.median(counts) / 2
    has_numbers = (grid.kinds == NUMBER).any(axis=1)
    is_bare = ~has_numbers & grid.mostly_numbers().any()
    prose = _prose_columns(grid)
    last_rows = range(max(1, len(grid) - 5), len(grid))
    for i in {*np.flatnonzero(is_short | is_bare)[:TOP], *last_rows}:
        j = int(np.argmax(filled[i]))
        first = grid.cell(i, j)
        is_remark[i] = first == "```"  # Copied from a chat or a README.
        # Free text can start with anything, and may be all that its row has.
        if i and j in prose and first.lower() != "total":
            continue
        is_note = (is_bare[i] and counts[i] == 1) or (is_short[i] and i in last_rows and not has_numbers[i])
        if grid.kinds[i, j] == WORD and (is_note or (i in last_rows and _SUMMARY.fullmatch(first))):
            # A word that its column repeats is a class, on a row that has no measurements.
            words = grid.text(grid.at[grid.kinds[:, j] == WORD, j][:: len(grid) // 20_000 + 1])
            is_remark[i] |= np.count_nonzero(words == first) <= 1
        is_remark[i] |= first.startswith(("# ", "//")) or (is_short[i] and first.startswith("#"))
        is_remark[i] |= is_bare[i] and all(re.fullmatch("([-=:+]{3,})?", cell) for cell in grid.row(i))
    return is_remark


def _prose_columns(grid: Grid) -> list[int]:
    """Those that hold sentences, in a table that has little else."""
    if grid.at.shape[1] > 3:
        return []
    some = grid.rows(slice(None, None, len(grid) // 50 + 1))
    return [
        j for j in range(some.at.shape[1]) if np.median([len(cell.encode()) for cell in some.column(j)]) > 20
    ]
