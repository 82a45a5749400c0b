"""How far the sheets of a workbook reach, found before its parser allocates all of that."""

from __future__ import annotations

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from ...runtime.progress import pulse
from .. import limits
from ..limits import DataError
from .files import members

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>(?!</)""")
_XLS_EXTENT = re.compile(rb"(?s)\x00\x02\x0e\x00..\0\0(..\0\0|\0\0\x01\0).\0(.\0|\0\x01)\0\0")
_XLSB_EXTENT = re.compile(rb"(?s)\x94\x01\x10(.{16})")  # The record BrtWsDim.
_XLSB_ROW, _XLSB_FILLED = 0, range(2, 12)


def check_all_sheets(raw: bytes) -> None:
    """Of any workbook but an .xlsx, whose sheets can be measured and loaded one by one."""
    names = members(raw)
    if "content.xml" in names:
        _check_repeats(raw)
    elif "xl/workbook.bin" in names:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            for name in filter(re.compile(r"xl/worksheets/[^/]+\.bin").fullmatch, names):
                _check_records(archive.read(name))
    elif not names:  # In an .xls it takes six.
        for rows, columns in _XLS_EXTENT.findall(raw):
            extent = int.from_bytes(rows, "little"), int.from_bytes(columns, "little")
            check_extent("A sheet", *extent, len(raw) // 6)


def xlsx_extents(raw: bytes) -> dict[str, tuple[int, int, int]]:
    """Each sheet's last row, last column and number of filled cells, without loading it."""
    if "xl/workbook.xml" not in members(raw):
        return {}
    extents = {}
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        paths = {
            link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/")
            for link in links
        }
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            path = paths[next(value for key, value in sheet.items() if key.endswith("}id"))]
            rows, columns, count = 0, {b"A"}, 0
            with archive.open(path) as member:
                rest = b""
                while part := member.read(4 * limits.MB):
                    whole, mark, tail = (rest + part).rpartition(b"row>")
                    cells, rest = _FILLED_CELL.findall(whole + mark), tail
                    rows, count = max([rows, *(int(row) for _, row in cells)]), count + len(cells)
                    columns.update(column for column, _ in cells)
                    pulse()
            last = max(columns, key=lambda letters: (len(letters), letters))
            if count:  # Else it is empty, or its cells follow each other with no address.
                extents[sheet.attrib["name"]] = (
                    rows,
                    sum((c - 64) * 26**k for k, c in enumerate(last[::-1])),
                    count,
                )
    return extents


def _check_records(sheet: bytes) -> None:
    """The extent that an .xlsb declares includes cells that are only formatted, so it is just a warning."""
    declared = _XLSB_EXTENT.search(sheet, 0, 1000)
    _, row, _, column = struct.unpack("<4I", declared[1]) if declared else (0, 2**20, 0, 2**14)
    if not limits.is_mostly_padding(row + 1, column + 1, len(sheet) // 20):
        limits.check_shape(row + 1, column + 1)
        return
    rows = columns = count = 0
    for kind, content in _records(sheet):
        if kind == _XLSB_ROW:
            row = int.from_bytes(content[:4], "little")
        elif kind in _XLSB_FILLED:
            rows, count = max(rows, row + 1), count + 1
            columns = max(columns, int.from_bytes(content[:4], "little") + 1)
    check_extent("A sheet", rows, columns, count)


def _records(sheet: bytes) -> Iterator[tuple[int, bytes]]:
    """Each opens with its kind and its length, at seven bits to a byte."""
    stream = io.BytesIO(sheet)

    def number() -> int:
        byte = stream.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * number()

    while stream.tell() < len(sheet):
        yield number(), stream.read(number())


def _check_repeats(raw: bytes) -> None:
    """OpenDocument writes a run of empty rows or cells once, with a count."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive, archive.open("content.xml") as content:
        row = column = rows = columns = count = 0
        is_filled = False
        for _, element in ElementTree.iterparse(content):
            tag = element.tag.rpartition("}")[2]
            about = {key.rpartition("}")[2]: value for key, value in element.items()}
            if tag.endswith("table-cell"):
                column += int(about.get("number-columns-repeated", 1))
                if "value-type" in about:
                    columns, count, is_filled = max(columns, column), count + 1, True
            elif tag == "table-row":
                row += int(about.get("number-rows-repeated", 1))
                rows, column, is_filled = row if is_filled else rows, 0, False
                element.clear()
            elif tag == "table":
                check_extent("A sheet", rows, columns, count)
                row = rows = columns = count = 0


def check_extent(sheet: str, rows: int, columns: int, count: int) -> None:
    """One stray cell far from the table would make the parser allocate everything in between."""
    if limits.is_mostly_padding(rows, columns, count):
        raise DataError(
            f"{sheet} reaches row {rows:,} and column {columns:,} with little in between, over the limit of "
            f"{limits.MAX_PADDING:,} empty cells. Delete the stray cell (Ctrl+End finds it), or copy the "
            "table alone into a new workbook."
        )
    limits.check_shape(rows, columns)
