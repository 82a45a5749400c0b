"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....runtime.progress import share, tracked
from ... import limits
from ...limits import DataError
from ...wording import listed
from ..files import members
from ..layout.cells import NUMBER, TEXT, spell
from ..layout.grid import Grid, read_cells
from ..options import Options
from ..table import Table
from ..tabulating import to_table, trim
from ..workbooks import Merge, check_all_sheets, check_extent, xlsx_extents
from .genalex import from_grid, has_layout

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def recognizes(raw: bytes) -> bool:
    return raw.startswith(b"\xd0\xcf\x11") or any(n.startswith(("xl/", "content.xml")) for n in members(raw))


def sheet_names(raw: bytes) -> list[str]:
    return list(_sheets(_open(raw)[0]))


def read(raw: bytes, options: Options) -> Table:
    book, merges = _open(raw)
    is_visible, extents = _sheets(book), xlsx_extents(raw)
    sheets = list(is_visible)

    def size(name: str) -> int:
        if name in extents:
            return extents[name][2]
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.height * sheet.width

    name = options.chosen_sheet(sheets) or max(sheets, key=lambda name: (is_visible[name], size(name)))
    notes = [f"Read the sheet '{name}' out of {listed(sheets)}."] if len(sheets) > 1 else []
    if name in extents:
        check_extent(f"The sheet '{name}'", *extents[name])
    # The parser refuses to look for merges in OpenDocument, where the scan has found them already.
    sheet = book.get_sheet_by_name(name, load_merged_cells=not merges)
    ranges = merges.get(name, []) if merges else sheet.merged_cell_ranges
    grid, decimal = _grid(sheet, ranges, options.decimal, notes)
    if len(grid) > 3 and has_layout(grid.row(0), grid.row(2)):
        table = from_grid(grid)
        table.notes[:0] = notes
    else:
        table = to_table(trim(grid, options.header, notes), options, notes)
    return replace(table, sheets=sheets, sheet=name, decimal=decimal)


def _open(raw: bytes) -> tuple[CalamineWorkbook, dict[str, list[Merge]]]:
    from python_calamine import CalamineWorkbook

    merges = check_all_sheets(raw)
    return CalamineWorkbook.from_filelike(io.BytesIO(raw)), merges


def _sheets(book: CalamineWorkbook) -> dict[str, bool]:
    """Whether each is visible."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = (entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet)
    return {entry.name: entry.visible == SheetVisibleEnum.Visible for entry in sheets}


def _grid(
    sheet: CalamineSheet, merges: list[Merge], decimal: str | None, notes: list[str]
) -> tuple[Grid, str]:
    """A cell that holds a number keeps it. Only those typed as text have a decimal mark to guess."""
    if not sheet.height or not sheet.end:
        raise DataError(f"The sheet '{sheet.name}' is empty. Choose another sheet or file.")
    shape = sheet.end[0] + 1, sheet.end[1] + 1
    limits.check_shape(*shape)
    # Cell 0 is blank, and stands for all such.
    at = np.zeros(shape, np.int32)
    values: list[object] = [""]
    rows = sheet.iter_rows()
    with share(0.3, 0.8):
        for i in tracked(range(shape[0])):
            row = next(rows)
            places = [j for j, value in enumerate(row, shape[1] - len(row)) if value != ""]
            at[i, places] = range(len(values), len(values) + len(places))
            values += [value for value in row if value != ""]
    _fill_merged(at, merges, notes)

    is_number = np.array([type(value) in (int, float) for value in values])
    text = pa.chunked_array([list(map(spell, values))], TEXT)
    with share(0.8, 0.9):
        cells, decimal = read_cells(pc.if_else(is_number, "", text), at, decimal, ".", notes)
    cells.kinds[is_number], cells.values[is_number] = NUMBER, np.array(values, object)[is_number]
    return Grid.of(cells._replace(text=text), at), decimal


def _fill_merged(at: np.ndarray, merges: list[Merge], notes: list[str]) -> None:
    """A class is often written once, in a cell merged along its samples. A title is alone in its row."""
    is_alone = np.count_nonzero(at, axis=1) <= 1
    ranges = [(top, left, bottom, right) for (top, left), (bottom, right) in merges if top < len(at)]
    ranges = [
        (t, left, b, r) for t, left, b, r in ranges if left < at.shape[1] and not (is_alone[t] and r > left)
    ]
    if sum(at[t : b + 1, left : r + 1].size for t, left, b, r in ranges) > at.size:
        raise ValueError("its merged cells overlap")
    for top, left, bottom, right in ranges:
        at[top : bottom + 1, left : right + 1] = at[top, left]
    if ranges:
        notes.append("Repeated the value of each merged cell over the cells that it covers.")
