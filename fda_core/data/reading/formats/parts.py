"""A folder of Parquet or CSV files that are the parts of one table, as Spark, Hive and Arrow write it."""

from __future__ import annotations

import io
from urllib.parse import unquote

import pandas as pd

from ....runtime.progress import share, tracked
from ...limits import DataError, check_shape, check_unpacked
from ...wording import counted, listed
from ..files import blaming, decode, decompress
from ..folders import Folder, suffix
from ..options import Options
from ..table import Table
from ..typed import read_frame
from .delimited import guess_separator
from .delimited import read as read_delimited
from .parquet import frame_of

_PARQUET, _TEXT = (".parquet", ".pq", ".parq"), (".csv", ".tsv", ".txt")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def recognizes(folder: Folder) -> bool:
    """People zip tables that have nothing to do with each other, so there a program must have made them."""
    paths = _parts_in(folder)
    return bool(paths) and (not folder.is_zip or all(suffix(p) in _PARQUET or partition(p) for p in paths))


def read(folder: Folder, options: Options) -> Table:
    paths = _parts_in(folder)
    frames: dict[str, pd.DataFrame] = {}
    notes: list[str] = []
    folder.check_size(paths)
    separator, size, n_rows = options.separator, 0, 0
    with share(0, 0.5):
        for path in tracked(paths):
            with blaming(path, "a part of a table"):
                raw = decompress(folder.read(path))
                check_unpacked(size := size + len(raw))
                if not raw.strip():
                    continue
                if suffix(path) in _PARQUET:
                    frame = frame_of(raw, [] if frames else notes)
                else:
                    utf8 = decode(raw, options.encoding)[0]
                    separator = separator or guess_separator(utf8)
                    frame = _words(utf8, separator)
            if len(frame):  # An empty part may have lost its types, or its columns.
                frames[path] = frame.assign(**partition(path))
                check_shape(n_rows := n_rows + len(frame), frame.shape[1])
    _check_columns(folder, frames)
    is_counted = all(isinstance(frame.index, pd.RangeIndex) for frame in frames.values())
    whole = pd.concat(frames.values(), ignore_index=is_counted)
    notes.insert(0, f"Read {counted(len(frames), 'file')} as one table.")
    if separator is None or all(suffix(path) in _PARQUET for path in frames):
        return read_frame(whole, options, notes)
    with share(0.5, 1):  # As one file, so that its cells and roles are read as they would be there.
        table = read_delimited(whole.to_csv(sep=separator, index=not is_counted).encode(), options)
    table.notes[:0] = notes
    return table


def partition(path: str) -> dict[str, str | None]:
    """A folder named class=a gives that column's value for all the rows in it."""
    pairs = (name.partition("=") for name in path.split("/")[:-1])
    return {
        unquote(key): None if value == _NO_VALUE else unquote(value) for key, sign, value in pairs if sign
    }


def _parts_in(folder: Folder) -> list[str]:
    return [path for path in folder.sizes if suffix(path.removesuffix(".gz")) in _PARQUET + _TEXT]


def _words(utf8: bytes, separator: str) -> pd.DataFrame:
    pattern = r"\s+" if separator == " " else separator
    frame = pd.read_csv(io.BytesIO(utf8), sep=pattern, dtype=str, keep_default_na=False)
    return frame.rename(columns={"Unnamed: 0": ""})


def _check_columns(folder: Folder, frames: dict[str, pd.DataFrame]) -> None:
    if not frames:
        raise DataError(f"The files in {folder.name} have no rows. Choose a folder that holds a table.")
    first, *others = frames
    for path in others:
        if differing := sorted(map(str, set(frames[first]) ^ set(frames[path]))):
            raise DataError(
                f"{first} and {path} are not parts of one table: only one of them has {listed(differing)}. "
                "Give every part the same header, or choose one file."
            )
