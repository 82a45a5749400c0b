"""A table that lies in many Parquet or CSV files, read lazily by Dask. Little is guessed at this size."""

from __future__ import annotations

import csv
import glob
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet

from .limits import DataError
from .reading.names import label_rank, names_a_subject, names_an_id
from .wording import listed, named

_PARQUET, _TEXT = (".parquet", ".pq", ".parq"), (".csv", ".tsv", ".txt")
_BLOCK = "64MB"


def is_many(name: str) -> bool:
    """Whether it names a folder or a pattern."""
    return Path(name).is_dir() or (not Path(name).exists() and any(sign in name for sign in "*?["))


@dataclass(frozen=True)
class Roles:
    label: str
    features: list[str]
    id: str | None
    group: str | None
    notes: list[str]


class Parts:
    """`options` may give the `separator`, `decimal` and `encoding` of text files."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        if not find_spec("dask"):
            raise DataError("A folder or pattern of files needs Dask. In a clone: pip install -e '.[dask]'")
        if others := [
            f"--{option}" for option in options if option not in ("separator", "decimal", "encoding")
        ]:
            raise DataError(
                f"{' and '.join(others)} cannot be used with many files, which need one header row."
            )
        path = Path(name)
        pattern = f"{glob.escape(name)}/**" if path.is_dir() else glob.escape(name) if path.exists() else name
        found = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207
        # Spark and Hive leave their own files beside the data, with names that start so.
        self.files = sorted(
            f for f in found if f.suffix.lower() in _PARQUET + _TEXT and f.name[0] not in "._"
        )
        if not self.files:
            raise DataError(f"{name!r} holds no Parquet or CSV files.")
        self.name, self._options = name, options

    def head(self) -> pd.DataFrame:
        """The first rows, which show the columns and their types."""
        file = self.files[0]
        try:
            if file.suffix.lower() in _PARQUET:
                source = pyarrow.parquet.ParquetFile(file)
                return next(source.iter_batches(1000), source.schema_arrow.empty_table()).to_pandas()
            return pd.read_csv(file, nrows=1000, **self._dialect(file))
        except (ValueError, csv.Error, LookupError) as error:
            raise DataError(f"{file} cannot be read: {error}") from error

    def roles(
        self, label: str | None = None, id: Any = None, group: Any = None, features: Sequence[str] = ()
    ) -> Roles:
        head = self.head()
        columns = [str(column) for column in head]
        if absent := [name for name in (label, id, group, *features) if name and name not in columns]:
            raise DataError(f"{self.files[0]} has no {named('column', absent)}. It has {listed(columns)}.")
        notes = []
        if label is None:
            likely = [name for name in columns if label_rank(name) == 2]
            if len(likely) != 1:
                raise DataError(f"Name the column of classes with --label. There are {listed(columns)}.")
            notes.append(f"The label is the column {(label := likely[0])!r}.")
        others = [name for name in columns if name not in (label, id, group, *features)]
        if group is None and (group := next(filter(names_a_subject, others), None)):
            notes.append(f"Rows with the same {group!r} are held out together. --group none turns that off.")
        if id is None:
            id = next((name for name in others if name != group and names_an_id(name)), None)
        if not features:
            numeric = head.select_dtypes(["number", "bool"])
            features = [
                name for name in others if name in numeric and not names_an_id(name) and name != group
            ]
            if unused := [name for name in others if name not in (*features, group)]:
                notes.append(f"Not used, as an id or as text: {named('column', unused)}.")
        if not features:
            raise DataError(f"{self.files[0]} has no columns of numbers. Check --separator and --decimal.")
        return Roles(label, list(features), id or None, group or None, notes)

    def frame(self, numbers: Sequence[str], texts: Collection[str]) -> Any:
        """A Dask DataFrame of these columns, which each file may have in its own order."""
        import dask.dataframe as dd

        columns, types = [*numbers, *texts], dict.fromkeys(numbers, "float64")

        def read(file: Path) -> Any:
            is_parquet, literal = file.suffix.lower() in _PARQUET, glob.escape(str(file.resolve()))
            dialect = {} if is_parquet else self._dialect(file)
            header = (
                pyarrow.parquet.read_schema(file).names
                if is_parquet
                else pd.read_csv(file, nrows=0, **dialect)
            )
            if absent := [name for name in columns if name not in header]:
                raise DataError(f"{file} lacks {named('column', absent)}.")
            if is_parquet:
                table = dd.read_parquet(file.resolve(), columns=columns, blocksize=_BLOCK, index=False)
                return table.astype(types | dict.fromkeys(texts, "string"))
            # A class may well be called NA or None.
            gaps = {name: ["", "NA", "N/A", "NaN", "nan", "null", "?"] for name in numbers}
            kinds = types | dict.fromkeys(texts, "string")
            return dd.read_csv(
                literal,
                _BLOCK,
                usecols=columns,
                dtype=kinds,
                na_values=gaps,
                keep_default_na=False,
                **dialect,
            )[columns]

        frames = []
        for file in self.files:
            try:
                frames.append(read(file))
            except DataError:
                raise
            except (ValueError, csv.Error) as error:
                raise DataError(f"{file} cannot be read: {error}") from error
        return dd.concat(frames) if len(frames) > 1 else frames[0]

    def _dialect(self, file: Path) -> dict[str, Any]:
        encoding = self._options.get("encoding", "utf-8")
        with file.open(encoding=encoding) as text:
            header = text.readline()
        separator = self._options.get("separator") or max(",;\t|", key=header.count)
        return {"sep": separator, "decimal": self._options.get("decimal", "."), "encoding": encoding}
