"""A folder of documents, as a table with a column of text."""

from __future__ import annotations

import codecs
import csv
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ....runtime.progress import tracked
from ...limits import DataError
from ..files import decode
from ..folders import Folder, suffix
from ..options import Options
from ..subfolders import describe, left_out
from ..table import Table

_SUFFIXES = (".txt", ".text", "")  # Mail and news have none.
_HEAD_BYTES = 100_000


def recognizes(folder: Folder) -> bool:
    paths = _texts_in(folder)
    return len(paths) > len(folder.sizes) / 2 and not _are_tables(folder, paths[:: len(paths) // 5 + 1])


def read(folder: Folder, options: Options) -> Table:
    paths, documents = _texts_in(folder), {}
    folder.check_size(paths)
    decode(bytes(4), options.encoding or "ascii")  # A wrong name is not the fault of each file.
    for path in tracked(paths):
        with suppress(DataError):
            documents[path] = _text(folder.read(path), options.encoding)
    notes = left_out(folder, paths, documents, "text")
    facts = describe(folder, list(documents), "text", options)
    j = len(facts.columns)
    return Table(
        [*facts.columns, "text"],
        [*facts.kinds, "text"],
        np.column_stack([facts.numbers, np.full(len(facts), np.nan)]),
        {k: facts.text(k) for k in range(j)} | {j: np.array(list(documents.values()), object)},
        replace(facts.declared, free_text=frozenset({j})),
        notes=notes + facts.notes,
    )


def _texts_in(folder: Folder) -> list[str]:
    return [path for path in folder.sizes if suffix(path) in _SUFFIXES]


def _text(raw: bytes, encoding: str | None) -> str:
    if not raw.isascii() or encoding:
        raw = decode(raw, encoding)[0]
    if b"\0" in raw:
        raise DataError("The file is not text.")
    return raw.removeprefix(codecs.BOM_UTF8).decode().replace("\r\n", "\n").strip()


def _are_tables(folder: Folder, paths: list[str]) -> bool:
    """The parts of a table share a header, which has as many fields as the row below it."""
    heads = [folder.read(path, _HEAD_BYTES).decode(errors="replace").splitlines()[:2] for path in paths]
    for separator in ",;\t|":
        rows = [[next(csv.reader([line], delimiter=separator)) for line in head] for head in heads if head]
        headers, widths = {frozenset(row[0]) for row in rows}, {len(fields) for row in rows for fields in row}
        if len(headers) == len(widths) == 1 and widths != {1} and any(len(row) == 2 for row in rows):
            return True
    return False
