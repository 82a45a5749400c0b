"""Which edge of a grid names the features, if any does."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ...wording import named
from ..names import are_positions, label_rank, may_name_an_id, names_an_id
from ..options import Options, n_found
from .cells import BLANK, CENSORED, NUMBER, WORD
from .grid import Grid

TOP = 200
"""How far down a header is looked for."""
_MOST_HEADER_ROWS, _MOST_ANNOTATIONS = 4, 50


def wordy_rows(grid: Grid) -> np.ndarray:
    """The rows that have words where the others have numbers."""
    is_numeric = grid.mostly_numbers()
    n_words = ((grid.kinds == WORD) & is_numeric).sum(axis=1, dtype=np.int32)
    rows = np.flatnonzero(n_words)
    is_wordy = np.zeros(len(grid), bool)
    is_wordy[rows] = n_words[rows] > np.isin(grid.kinds[rows][:, is_numeric], (NUMBER, CENSORED)).sum(axis=1)
    return is_wordy


def samples_in_columns(grid: Grid, options: Options) -> bool:
    if options.orientation or min(grid.at.shape) < 2:
        return options.orientation == "columns"
    top, names = grid.rows(slice(100_000)), grid.row(_row_of_names(grid))
    has_hints = len(options.expected_columns) or len(options.label_ids)
    if has_hints and (orientation := options.orientation_by_names(names, top.column(0))):
        return orientation == "columns"
    if options.n_labels:
        spare_rows, spare_columns = (size - options.n_labels for size in grid.at.shape)
        if (0 <= spare_rows <= 2) != (0 <= spare_columns <= 2) and not len(options.label_ids):
            return 0 <= spare_columns <= 2

    # Features have distinct names, and one row near an edge holds classes while no column does.
    across, down = names[1:], grid.rows(slice(1, 5000)).column(0)
    if len(across) < 3 or len(set(down)) < 0.8 * len(down) or any(map(label_rank, across[-50:])):
        return False
    edges = sorted({*range(min(10, len(grid))), *range(max(0, len(grid) - 3), len(grid))})
    class_rows = [i for i in edges if _repeats(grid.row(i)[1:])]
    is_wordy = wordy_rows(grid)
    if any(label_rank(grid.cell(i, 0)) + is_wordy[i] >= 2 for i in class_rows):
        return True
    n_bare = _bare_rows(grid)
    if n_bare > 1 and is_wordy[1 : n_bare + 1].any() and sum(0 < i <= n_bare for i in class_rows) > 1:
        return True
    text_columns = np.flatnonzero(~grid.mostly_numbers())[:20]
    if any(_repeats(top.column(j)[1:]) for j in text_columns) or any(map(label_rank, across[:5])):
        return False
    # A row of units has no name and is blank under the label.
    is_whole = (grid.kinds[:, 0] != BLANK) | (grid.kinds[:, 1:] != BLANK).all(axis=1)
    return any((is_wordy[i] and is_whole[i]) or label_rank(grid.cell(i, 0)) for i in class_rows)


def annotation_rows(grid: Grid) -> int:
    """With samples in columns, how many of the first rows describe the samples and are not features.

    They end with the last row of words or classes, or where the columns that describe the features begin.
    """
    top = grid.rows(slice(min(_MOST_ANNOTATIONS, len(grid) // 2 + 1)))
    is_marked = wordy_rows(grid)[: len(top)] | [label_rank(name) == 2 for name in top.column(0)]
    n_bare = _bare_rows(grid)
    return max(len(np.trim_zeros(is_marked, "b")), n_bare + 1 if 0 < n_bare < len(top) else 0)


def _bare_rows(grid: Grid) -> int:
    """How many rows under the first are blank in the columns of words that nearly all later rows fill."""
    is_filled = (grid.kinds[1:, 1:][:, ~grid.mostly_numbers()[1:]] != BLANK).any(axis=1)
    count = int(is_filled.argmax()) if is_filled.any() else 0
    return count if count and is_filled[count:].mean() > 0.95 else 0


def split_header(
    grid: Grid, options: Options, is_turned: bool, notes: list[str]
) -> tuple[np.ndarray, Grid, int | None]:
    """The names, the samples, and the place of the header in the file."""
    has_header = options.header
    if has_header is None:
        is_named = is_turned and (grid.kinds[0] == WORD).mean() > 0.5
        has_header = is_named or _has_header(grid.rows(slice(10 * TOP)), options)
    if not has_header:
        notes.append("Read the table without a header, and named its columns by position.")
        return np.full(grid.at.shape[1], ""), grid, None
    is_fixed = is_turned or not isinstance(options.header, bool | None)
    i = 0 if is_fixed else _row_of_names(grid)
    names = _names(grid, i)
    if i:
        notes.append(f"Read {named('row', grid.row_places[: i + 1])} as one header.")
    body = grid.rows(slice(i + 1, None))
    is_extra = _annotation_lines(body) if is_turned else _extra_lines(body, names)
    if is_extra.any():
        lines = named("column" if is_turned else "row", body.row_places[is_extra])
        notes.append(f"Skipped {lines}: words in place of measurements.")
    return names, body.rows(~is_extra), int(grid.row_places[i])


def _row_of_names(grid: Grid) -> int:
    """Of the opening rows of words, the first that tells the columns apart: below groups, above units."""
    top = grid.rows(slice(TOP))
    is_opening = (wordy_rows(top) & ~(top.kinds == NUMBER).any(axis=1))[:_MOST_HEADER_ROWS]
    count = int(np.logical_and.accumulate(is_opening).sum())
    if top.mostly_numbers().sum() < 2:  # Words tell little here, unless one is the name of the label.
        if len(top) < 5 or any(map(label_rank, top.row(0))) or not top.row(1).all():
            return 0
        return int(any(label_rank(n) == 2 and n not in grid.column(j)[2:] for j, n in enumerate(top.row(1))))
    if count < 2:
        return 0
    variety = [len(set(_names(top, i)) - {""}) for i in range(count)]
    is_filler = all(re.fullmatch(r"(?i)(v|x|var|col(umn)?|field|unnamed:)[ _]?\d+|", n) for n in top.row(0))
    return 1 if is_filler and len(set(top.row(1)) - {""}) >= variety[0] else int(np.argmax(variety))


def _names(grid: Grid, i: int) -> np.ndarray:
    """Row i, where names that are blank or repeated take the name of the group above them."""
    names = grid.row(i)
    for groups in map(grid.row, reversed(range(i))):
        spread = groups[np.maximum.accumulate(np.arange(len(groups)) * (groups != ""))]
        is_repeated = pd.Series(names).duplicated(keep=False).to_numpy()
        names = np.where(names == "", groups, np.where(is_repeated, spread + " " + names, names))
    return names


def _repeats(values: np.ndarray) -> bool:
    values = values[values != ""]
    return 1 < len(set(values)) <= 2 * len(values) / 3


def _has_header(top: Grid, options: Options) -> bool:
    first, is_word, is_number = top.row(0), top.kinds[0] == WORD, top.kinds[0] == NUMBER
    # New samples for a table without a header may be all words, and too few to show that they repeat.
    is_none_expected = are_positions(options.expected_columns) and not n_found(
        options.expected_columns, first
    )
    if is_none_expected and (len(top) == 1 or not (top.kinds == NUMBER).any()):
        return False
    if len(top) == 1:
        return bool(is_word.sum() > len(first) / 2)
    is_numeric = top.rows(slice(1, None)).mostly_numbers()
    if is_word[is_numeric].sum() > is_numeric.sum() / 2 or n_found(options.expected_columns, first):
        return True
    # What remains has no numbers, or has numbers for names: wavelengths, years, or 0, 1, 2.
    loners = [j for j in np.flatnonzero(is_word)[:20] if first[j] not in top.column(j)[1:]]
    if any(label_rank(first[j]) or names_an_id(first[j]) or may_name_an_id(first[j]) for j in loners):
        return True
    values = top.columns(is_number).numbers()
    numbers, below = values[0], values[1:]
    steps = np.diff(numbers) if np.isfinite(numbers).all() else np.zeros(1)
    if len(numbers) > 2 and (steps == 1).all() and numbers[0] in (0, 1):
        return bool(loners or first[0] == "" or (numbers[0] == 0 and len(numbers) == len(first)))
    is_odd = first[0] == "" or any(is_numeric[j] or _repeats(top.column(j)[1:]) for j in loners)
    is_ordered = (steps > 0).all() or (steps < 0).all()
    is_whole = np.floor(values) == values
    are_codes = len(numbers) > 2 and is_whole[0].all() and is_whole[1:].mean() < 0.1
    is_axis = len(numbers) > 2 and _stands_apart(numbers, below, 2 if is_ordered or is_odd else 50)
    return bool(is_axis or (is_odd and (are_codes or is_ordered)))


def _stands_apart(numbers: np.ndarray, below: np.ndarray, spreads: float) -> bool:
    """Whether a row is on another scale than those below it, as wavelengths are beside absorbances."""
    low, high = np.fmin.reduce(below, axis=None), np.fmax.reduce(below, axis=None)
    with np.errstate(all="ignore"):
        is_far = np.abs(numbers - (low + high) / 2) > spreads * (high - low)
        is_even = len(numbers) > 7 and np.ptp(np.diff(numbers)) < 0.2 * np.abs(np.diff(numbers)).min()
    return bool(below.size > 2 and low < high and (is_far.mean() > 0.8 or is_even))


def _extra_lines(body: Grid, names: np.ndarray) -> np.ndarray:
    """Units, copies of the header, and the numbers of the columns."""
    is_extra, n_numeric = wordy_rows(body), body.mostly_numbers().sum()
    is_extra[is_extra] = ~(body.kinds[is_extra] == NUMBER).any(axis=1)
    if n_numeric < 3:  # Then a word in each numeric column may be just a flagged measurement.
        is_top = np.logical_and.accumulate(is_extra) & (n_numeric > 1)
        for i in np.flatnonzero(is_extra)[: 10 * TOP]:
            is_extra[i] = is_top[i] or np.array_equal(body.row(i), names)
    if len(body) > 2 and set(body.row(0)) in ({"-"}, {"-", ""}):  # Units, of columns that have none.
        is_extra[0] = True
    if len(body) > 1 and len(names) > 2 and (body.kinds[1] == WORD).any():
        is_extra[0] |= np.array_equal(body.rows(slice(1)).numbers()[0], np.arange(len(names)) + 1)
    return is_extra


def _annotation_lines(body: Grid) -> np.ndarray:
    """Columns of the file that describe the features. Among lists such as 1;2, some are lone numbers."""
    part = body.columns((body.kinds == NUMBER).sum(axis=0) >= min(2, len(body)))
    n_words, n_numbers = ((part.kinds == kind).sum(axis=1) for kind in (WORD, NUMBER))
    is_extra = (n_words > n_numbers / 10) & (part.at.shape[1] > 1)
    for i in np.flatnonzero(is_extra & (n_numbers > 0))[:TOP]:
        is_extra[i] = len(set(part.text(part.at[i, part.kinds[i] == WORD]))) > 2
    return is_extra
