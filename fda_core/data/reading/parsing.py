"""The first step of reading: recognize the format and parse the file into a Table."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..limits import DataError
from ..wording import listed
from .files import File, FileOrFrame, blaming, decode, decompress, is_zip, load, name_of
from .folders import Folder
from .formats import Format, excel, format_of, images, refuse_foreign
from .options import Options
from .roles.columns import listed_ids
from .table import Table
from .typed import read_frame

_ENCODING_NAMES = {"cp1252": "Western European (Windows)", "utf_16": "Unicode (UTF-16)"}


def read_table(
    source: FileOrFrame,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
    orientation: str | None = None,
    image_size: int | Sequence[int] | None = None,
    colour: bool | None = None,
    expected_columns: Collection[str] = (),
    expected_image: tuple[int, ...] | None = None,
    labels: Table | None = None,
    likely_encoding: str | None = None,
) -> Table:
    """Parse a file or a folder. Options left at None are guessed, and the Table records what was used.

    Parameters
    ----------
    source : path, open file, list of them, or DataFrame
        A folder, a zip or a list holds images, texts or the parts of one table.
    sheet, encoding, separator, decimal, header, orientation, image_size, colour
        As for `read_dataset`.
    expected_columns : collection of str
        Names that the caller expects to find, which settle the orientation when it is not given.
    expected_image : (height, width) or (height, width, 3), optional
        The shape to bring images to, so that they match those of a data set.
    labels : Table, optional
        A file of labels, whose ids or length settle the orientation likewise.
    likely_encoding : str, optional
        That of a related file, which is used if this one is not Unicode.

    Returns
    -------
    Table
        One sample a row.
    """
    options = Options(
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header=header,
        orientation=orientation,
        image_size=image_size,
        colour=colour,
        expected_columns=expected_columns,
        expected_image=expected_image,
        label_ids=() if labels is None else listed_ids(labels),
        n_labels=None if labels is None else len(labels),
    )
    if isinstance(source, pd.DataFrame):
        table = replace(read_frame(source, options), format="frame")
    else:
        table = _parse(source, options, likely_encoding)
    pa.default_memory_pool().release_unused()
    return replace(table, options=options.given())


def sheet_names(source: File | Sequence[File]) -> list[str]:
    """The sheets of a workbook, without reading them. Empty for any other file."""
    with blaming(name_of(source), "a file"):
        content = _content(source)
        return excel.sheet_names(content) if isinstance(content, bytes) and excel.recognizes(content) else []


def _content(source: File | Sequence[File], keep_order: bool = False) -> bytes | str | Folder:
    """What a source holds, once it is unpacked. An image is a folder of one."""
    if isinstance(source, list | tuple):
        return _content(source[0]) if len(source) == 1 else Folder.of_files(source, keep_order)
    if isinstance(source, str | os.PathLike) and source and Path(source).is_dir():
        return Folder.on_disk(Path(source))
    name, content = name_of(source), load(source)  # type: ignore[arg-type]
    if isinstance(content, str):
        return content
    content = decompress(content)
    if is_zip(content) and not format_of(content, "bytes"):
        folder = Folder.in_zip(name, content)
        if "study.json" in folder.sizes:
            raise DataError("The file is a saved study, not a table. Open it with Study.load.")
        if len(folder.sizes) != 1:
            return folder
        [name] = folder.sizes
        content = decompress(folder.read(name))
    alone = Folder.in_memory(name, {name: content})
    return alone if images.recognizes(alone) else content


def _parse(source: File | Sequence[File], options: Options, likely_encoding: str | None) -> Table:
    name, encoding, format = name_of(source), None, None
    with blaming(name, "a file"):
        # Predictions come back in the order given. A data set must not depend on the order of an upload.
        content = _content(source, keep_order=len(options.expected_columns) > 0)
        if isinstance(content, Folder):
            format = format_of(content, "folder")
        elif isinstance(content, bytes):
            refuse_foreign(content)
            format = format_of(content, "bytes")
    if format is None and isinstance(content, Folder):
        raise _nothing_in(content)
    if format is None and isinstance(content, bytes):
        content, encoding = decode(content, options.encoding, likely_encoding)
    if format is None:
        content = _tidied(content.encode(errors="replace") if isinstance(content, str) else content)  # type: ignore[arg-type]
        format = format_of(content, "text", name)
    assert format is not None  # Any text is a table of sorts.
    table = _read(format, content, options, name)
    if encoding not in (None, "utf_8"):
        table.notes.insert(0, f"Read the text as {_ENCODING_NAMES.get(encoding, encoding)}.")
    return replace(table, name=name, format=format.key, encoding=encoding)


def _read(format: Format, content: object, options: Options, name: str) -> Table:
    if format.key == "text":  # Here an error is a bug, and not damage.
        return format.module.read(content, options)
    with blaming(name, format.title):
        return format.module.read(content, options)


def _nothing_in(folder: Folder) -> DataError:
    if not folder.sizes:
        return DataError(f"{folder.name} holds no files. Choose a table, or a folder of images or texts.")
    kind, files = "an archive" if folder.is_zip else "a folder", listed(list(folder.sizes), 3)
    return DataError(
        f"{folder.name} is {kind} of {files}, not one table, nor images or .txt files. "
        "Choose one of its files, or save the images as JPEG or PNG."
    )


def _tidied(utf8: bytes) -> bytes:
    utf8 = utf8.removeprefix(codecs.BOM_UTF8)
    if not re.search(rb"\S", utf8):
        raise DataError("The file is empty. Choose one that holds a table.")
    if utf8.count(b"\0", 0, 10_000) > len(utf8[:10_000]) / 20:
        raise DataError(
            "The file is not text, nor any format that can be read. If it is text, give its encoding."
        )
    return utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in utf8 else utf8
