"""How far the sheets of a workbook reach, found before its parser allocates all of that."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from typing import TypeAlias
from xml.etree import ElementTree
from zipfile import ZipFile

from ...runtime.progress import pulse
from .. import limits
from ..limits import DataError
from .files import members, open_zip, read_member

Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of the first and of the last cell, counted from 0."""

_FILLED_CELL = re.compile(rb"""<(?:\w++:)?c\s[^<>]*?\br=["']([A-Z]++)(\d++)["'][^<>]*+(?<!/)>(?!</)""")
_SHARED_CELL = re.compile(rb"""\bt=["']s["'][^<>]*+>\s*+<(?:\w++:)?v>(\d{1,9})<""")
_LONG_STRING = 200
_XLS_EXTENT = re.compile(rb"(?s)\x00\x02\x0e\x00..\0\0(..\0\0|\0\0\x01\0).\0(.\0|\0\x01)\0\0")
_XLSB_EXTENT = re.compile(rb"(?s)\x94\x01\x10(.{16})")  # The record BrtWsDim.
_XLSB_ROW, _XLSB_FILLED = 0, range(2, 12)


def check_all_sheets(raw: bytes) -> dict[str, list[Merge]]:
    """Of any workbook but an .xlsx, whose sheets are measured one by one. Gives the merges that it met."""
    names = members(raw)
    if "content.xml" in names:
        return _scan_open_document(raw)
    if "xl/workbook.bin" in names:
        with open_zip(raw) as archive:
            for name in filter(re.compile(r"xl/worksheets/[^/]+\.bin").fullmatch, names):
                _check_records(read_member(archive, name))
    elif not names:  # In an .xls it takes six.
        for rows, columns in _XLS_EXTENT.findall(raw):
            extent = int.from_bytes(rows, "little"), int.from_bytes(columns, "little")
            check_extent("A sheet", *extent, len(raw) // 6)
    return {}


def xlsx_extents(raw: bytes) -> dict[str, tuple[int, int, int]]:
    """Each sheet's last row, last column and number of filled cells, without loading it."""
    if "xl/workbook.xml" not in members(raw):
        return {}
    extents = {}
    with open_zip(raw) as archive:
        links = ElementTree.fromstring(read_member(archive, "xl/_rels/workbook.xml.rels"))
        paths = {
            link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/")
            for link in links
        }
        lengths = _shared_lengths(archive)
        for sheet in ElementTree.fromstring(read_member(archive, "xl/workbook.xml")).iterfind(".//{*}sheet"):
            path = paths[next(value for key, value in sheet.items() if key.endswith("}id"))]
            rows, columns, count, size = 0, {b"A"}, 0, 0
            with archive.open(path) as member:
                rest = b""
                while part := member.read(4 * limits.MB):
                    whole, mark, tail = (rest + part).rpartition(b"row>")
                    cells, rest = _FILLED_CELL.findall(whole + mark), tail
                    rows, count = max([rows, *(int(row) for _, row in cells)]), count + len(cells)
                    columns.update(column for column, _ in cells)
                    if lengths:
                        size += sum(lengths.get(int(k), 0) for k in _SHARED_CELL.findall(whole))
                    limits.check_unpacked(size)
                    pulse()
            last = max(columns, key=lambda letters: (len(letters), letters))
            if count:  # Else it is empty, or its cells follow each other with no address.
                extents[sheet.attrib["name"]] = (
                    rows,
                    sum((c - 64) * 26**k for k, c in enumerate(last[::-1])),
                    count,
                )
    return extents


def _shared_lengths(archive: ZipFile) -> dict[int, int]:
    """Of the long strings, which a workbook holds once and its parser copies into each cell."""
    names = [name for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml"]
    strings = re.split(rb"<(?:\w++:)?si[ />]", read_member(archive, names[0]))[1:] if names else []
    return {k: len(string) for k, string in enumerate(strings) if len(string) > _LONG_STRING}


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


def _scan_open_document(raw: bytes) -> dict[str, list[Merge]]:
    """Each sheet's merged cells, which the parser omits. Also checks the runs that are written as a count."""
    merges: dict[str, list[Merge]] = {}
    with open_zip(raw) as archive, archive.open("content.xml") as content:
        found: list[Merge] = []
        row = column = rows = columns = count = size = row_size = 0
        is_filled = False
        for _, element in ElementTree.iterparse(content):
            tag = element.tag.rpartition("}")[2]
            about = {key.rpartition("}")[2]: value for key, value in element.items()}
            if tag.endswith("table-cell"):
                down, across = (int(about.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
                if down * across > 1:
                    found.append(((row, column), (row + down - 1, column + across - 1)))
                column += (repeats := int(about.get("number-columns-repeated", 1)))
                row_size += repeats * _length(element)
                if "value-type" in about:
                    columns, count, is_filled = max(columns, column), count + 1, True
            elif tag == "table-row":
                row += (repeats := int(about.get("number-rows-repeated", 1)))
                limits.check_unpacked(size := size + repeats * row_size)
                rows, column, row_size, is_filled = row if is_filled else rows, 0, 0, False
                element.clear()
            elif tag == "table":
                check_extent("A sheet", rows, columns, count)
                merges[about.get("name", "")], found = found, []
                row = rows = columns = count = 0
    return merges


def _length(cell: ElementTree.Element) -> int:
    """A run of spaces is written as a count too."""
    spaces = (
        int(value) for run in cell.iterfind(".//{*}s") for key, value in run.items() if key.endswith("}c")
    )
    stated = sum(len(value) for key, value in cell.items() if key.endswith("}string-value"))
    return sum(map(len, cell.itertext())) + sum(map(abs, spaces)) + stated


def check_extent(sheet: str, rows: int, columns: int, count: int) -> None:
    """One stray cell far from the table would make the parser allocate everything in between."""
    if limits.is_mostly_padding(rows, columns, count):
        raise DataError(
            f"{sheet} reaches row {rows:,} and column {columns:,} with little in between, over the limit of "
            f"{limits.MAX_PADDING:,} empty cells. Delete the stray cell (Ctrl+End finds it), or copy the "
            "table alone into a new workbook."
        )
    limits.check_shape(rows, columns)
