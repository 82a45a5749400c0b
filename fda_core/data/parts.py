"""A table that lies in many Parquet or CSV files, read lazily by Dask.

A sample of its rows goes through the reader as one file would, and each chunk is then read as new samples.
"""

from __future__ import annotations

import csv
import glob
import io
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..diagnostics import Diagnostic
from .dataset import Dataset
from .limits import DataError
from .reading import Table, read_table, read_unknowns, to_dataset
from .reading.formats import holds_items
from .reading.formats.parts import partition
from .reading.layout.cells import TEXT, WORD, interpret
from .reading.names import label_rank, names_a_subject
from .reading.roles.groups import stem_of
from .reading.roles.numbers import is_gap
from .reading.roles.spellings import matched, tidied
from .reading.table import unique_names
from .wording import listed, named
from .writing import unescaped

_PARQUET, _TEXT = (".parquet", ".pq", ".parq"), (".csv", ".tsv", ".txt")
_BLOCK = "64MB"
_NO_NUMBER = ["", "NA", "N/A", "NaN", "nan", "null", "?", ".", "-", "None", "#N/A", "\\N"]
_SAMPLED_CELLS, _SAMPLED_FILES, _RUNS = 1_000_000, 16, 20


def is_many(name: str) -> bool:
    """Whether it names a pattern, or a folder of tables."""
    if Path(name).is_dir():
        return not holds_items(name)
    return not Path(name).exists() and any(sign in name for sign in "*?[")


class Parts:
    """`options` may give the `separator`, `decimal` and `encoding` of text files."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        if not find_spec("dask"):
            raise DataError("A folder or pattern of files needs Dask. In a clone: pip install -e '.[dask]'")
        if others := [f"--{o}" for o in options if o not in ("separator", "decimal", "encoding")]:
            raise DataError(
                f"{' and '.join(others)} cannot be used with many files, which need one header row."
            )
        path = Path(name)
        pattern = f"{glob.escape(name)}/**" if path.is_dir() else glob.escape(name) if path.exists() else name
        found = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207
        # Spark and Hive leave their own files beside the data, with names that start so.
        self.files = sorted(
            f for f in found if f.suffix.lower() in _PARQUET + _TEXT and f.is_file() and f.name[0] not in "._"
        )
        self.name, self._options = name, options
        if not self._headers:
            raise DataError(f"{name!r} holds no Parquet or CSV files with rows.")

    @property
    def columns(self) -> list[str]:
        return next(iter(self._headers.values()))

    def sample(self, label: str | None = None, **roles: Any) -> Dataset:
        """Rows from all over, read as one file is. `roles` are arguments of `to_dataset`."""
        data = to_dataset(self._sampled_table(label), label, **roles)
        if data.vocabularies:
            raise DataError("Free text cannot be fitted on Dask. Put the rows in one file.")
        notes = [note for note in data.notes if note.kind not in ("gaps", "unlabelled", "groups")]
        if roles.get("group") is None and not data.group_column and names_a_subject(data.id_column or ""):
            data = replace(data, group_column=data.id_column)  # Among so few rows a subject need not recur.
        if roles.get("group") is None and (name := data.group_column):
            text = f"Rows of one subject in '{name}' are held out together. --group none turns that off."
            notes.append(Diagnostic(text, "groups", names=[name]))
        return replace(data, notes=notes, name=self.name)

    def labelled(self, data: Dataset) -> Any:
        """A Dask DataFrame of the features of `data`, its label and its group, which may be ""."""
        label, group = str(data.label_column), data.group_column
        table = self._frame(data, [label, *filter(None, [group])])
        columns = data.without_rows()
        features = table[data.columns]
        if data.categories or data.codes.keys() & set(data.columns):
            meta = pd.DataFrame(columns=data.feature_names, dtype=float)
            features = features.map_partitions(_features, columns, meta=meta)
        keys = {label: table[label].map_partitions(_names, set(data.y.tolist()), meta=(label, "string"))}
        if group and group not in data.columns:
            are_stems = (
                group == data.id_column
                and data.groups is not None
                and any(
                    name != stem == stem_of(name)
                    for stem, name in zip(data.groups, data.sample_names, strict=True)
                )
            )
            keys[group] = table[group].map_partitions(_names, set(), are_stems, meta=(group, "string"))
        return features.assign(**keys)

    def new_samples(self, data: Dataset) -> Any:
        """A Dask DataFrame of the columns of `data`, with its id and its label if the files have them."""
        return self._frame(
            data, [name for name in (data.id_column, data.label_column) if name in self.columns]
        )

    def _frame(self, data: Dataset, keys: list[Any]) -> Any:
        """Each file may have the columns in its own order."""
        import dask.dataframe as dd

        worded = {
            *data.categories,
            *data.vocabularies,
            *(k for k, v in data.codes.items() if any(v.values())),
        }
        numbers = [name for name in data.columns if name not in worded]
        texts = [name for name in data.columns if name in worded] + [k for k in keys if k not in data.columns]
        frames = [self._lazy(file, numbers, texts) for file in self._headers]
        return dd.concat(frames) if len(frames) > 1 else frames[0]

    def _lazy(self, file: Path, numbers: list[str], texts: list[str]) -> Any:
        import dask.dataframe as dd
        from dask.dataframe.io.csv import read_pandas

        columns, given = [*numbers, *texts], partition(file.as_posix())
        if absent := [name for name in columns if name not in self._headers[file]]:
            raise DataError(f"{file} lacks {named('column', absent)}.")
        types = dict.fromkeys(numbers, "float64") | dict.fromkeys(texts, "string")
        own = [name for name in self._headers[file] if name not in given]
        wanted = [name for name in columns if name not in given] or own[:1]
        with _blaming(file):
            if file.suffix.lower() in _PARQUET:
                table = dd.read_parquet(
                    file.resolve(),
                    columns=wanted,
                    blocksize=_BLOCK,
                    index=False,
                    dataset={"partitioning": None},
                )
            else:
                table = read_pandas(
                    _read_block,
                    glob.escape(str(file.resolve())),
                    _BLOCK,
                    header=0,
                    names=own,
                    usecols=wanted,
                    dtype={name: types.get(name, "string") for name in wanted},
                    na_values=dict.fromkeys(numbers, _NO_NUMBER),
                    keep_default_na=False,  # A class may well be called NA or None.
                    **self._dialect(file),
                )
            return table.assign(**{k: v or "" for k, v in given.items() if k in columns})[columns].astype(
                types
            )

    @cached_property
    def _headers(self) -> dict[Path, list[str]]:
        """The columns of each file that has rows. An empty part may have lost its types, or its columns."""
        headers = {}
        for file in self.files:
            with _blaming(file):
                if file.suffix.lower() in _PARQUET:
                    about = pyarrow.parquet.ParquetFile(file)
                    names = [
                        name for name in about.schema_arrow.names if not name.startswith("__index_level_")
                    ]
                    has_rows = about.metadata.num_rows > 0
                else:
                    rows = list(csv.reader(self._top(file), delimiter=self._dialect(file)["sep"]))
                    names, has_rows = (
                        unique_names(list(map(unescaped, rows[0] if rows else ())), []),
                        len(rows) > 1,
                    )
            if has_rows:
                headers[file] = list(dict.fromkeys([*names, *partition(file.as_posix())]))
        return headers

    def _top(self, file: Path) -> list[str]:
        with file.open(encoding=self._options.get("encoding", "utf-8-sig")) as text:
            return list(islice(filter(str.strip, text), 2))

    def _dialect(self, file: Path) -> dict[str, Any]:
        header = "".join(self._top(file)[:1])
        return {
            "sep": self._options.get("separator") or max(",;\t|", key=header.count),
            "decimal": self._options.get("decimal", "."),
            "encoding": self._options.get("encoding", "utf-8"),
        }

    def _sampled_table(self, label: str | None) -> Table:
        files = list(self._headers)
        files = [files[k] for k in _spread(len(files), _SAMPLED_FILES)]
        n = max(_RUNS, _SAMPLED_CELLS // len(self.columns) // len(files))
        rows = pd.concat([self._sampled_rows(file, n) for file in files], ignore_index=True)
        is_typed = all(file.suffix.lower() in _PARQUET for file in files)
        for name in [label] if label in self.columns else [n for n in self.columns if label_rank(n) == 2]:
            if rows[name].nunique() < 2:  # A class can be too rare for any sample.
                firsts = (self._lazy(file, [], self.columns).drop_duplicates(name) for file in self._headers)
                rows, is_typed = pd.concat([rows.astype("string"), *(f.compute() for f in firsts)]), False
        rows = rows.rename(columns={"column 1": ""})
        if is_typed:
            return replace(read_table(rows, orientation="rows"), name=self.name, options={})
        dialect = (
            self._dialect(files[0]) if files[0].suffix.lower() in _TEXT else {"sep": ",", "decimal": "."}
        )
        text = io.StringIO(rows.to_csv(sep=dialect["sep"], index=False))
        table = read_table(
            text, separator=dialect["sep"], decimal=dialect["decimal"], header=1, orientation="rows"
        )
        return replace(table, name=self.name, options=dict(self._options))

    def _sampled_rows(self, file: Path, n: int) -> pd.DataFrame:
        """About n, in runs from all over: the file may be sorted, and a subject's rows may lie together."""
        given = partition(file.as_posix())
        own = [name for name in self._headers[file] if name not in given]
        if absent := [name for name in self.columns if name not in self._headers[file]]:
            raise DataError(f"{file} lacks {named('column', absent)}.")
        with _blaming(file):
            if file.suffix.lower() in _PARQUET:
                source = pyarrow.parquet.ParquetFile(file)
                groups = _spread(source.num_row_groups, 2)
                tables = [_runs(source.read_row_group(k, own), n // len(groups)) for k in groups]
                rows = pa.concat_tables(tables).to_pandas(ignore_metadata=True)
            else:
                text, dialect = io.BytesIO(_sampled_lines(file, n)), self._dialect(file)
                as_written = {"dtype": str, "keep_default_na": False, "index_col": False}
                rows = pd.read_csv(text, names=own, **as_written, **dialect)
        return rows.assign(**given)[self.columns]


def _read_block(stream: IO[bytes], dtype: dict[str, str], **options: Any) -> pd.DataFrame:
    """As `pd.read_csv`, except that cells such as 12% and <LOD mean what they do in a single file."""
    with suppress(ValueError):
        return pd.read_csv(stream, dtype=dtype, **options)
    stream.seek(0)
    rows = pd.read_csv(stream, dtype="string", **options)
    for name in (name for name, kind in dtype.items() if kind == "float64"):
        cells = interpret(pa.chunked_array([rows[name].fillna("").tolist()], TEXT), options["decimal"], [])
        if len(cells.near_numbers) or np.mean(np.isnan(cells.values) & (cells.kinds == WORD)) > 0.5:
            word = rows[name].iloc[np.argmax(cells.kinds == WORD)]
            raise DataError(f"The column '{name}' has text such as {listed([word])} in place of numbers.")
        rows[name] = cells.values
    return rows


def _spread(count: int, most: int) -> list[int]:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int)).tolist()


def _runs(table: pa.Table, n: int) -> pa.Table:
    if len(table) <= n:
        return table
    starts = np.linspace(0, len(table) - n // _RUNS, _RUNS).astype(int)
    return table.take(np.unique(starts[:, None] + np.arange(max(1, n // _RUNS))).clip(max=len(table) - 1))


def _sampled_lines(file: Path, n: int) -> bytes:
    size = file.stat().st_size
    with file.open("rb") as stream:
        stream.readline()
        lines = list(islice(stream, n))
        if stream.tell() == size:
            return b"".join(lines)
        lines = []
        for k in range(_RUNS):
            stream.seek(max(size * k // _RUNS, stream.tell() if k else 0))
            stream.readline()  # The header, or the rest of a line.
            lines += islice(stream, n // _RUNS)
        return b"".join(lines)


def _features(rows: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    X = read_unknowns(rows.reset_index(drop=True), data, orientation="rows").X if len(rows) else None
    return pd.DataFrame(X, rows.index, data.feature_names, dtype=float)


def _names(cells: pd.Series, known: Collection[str], are_stems: bool = False) -> pd.Series:
    """Labels or groups as the reader spells them. A part with a gap stores the whole number 7 as 7.0."""
    codes, texts = pd.factorize(cells.fillna(""))
    names = [
        name if name in known else "" if is_gap(name) else re.sub(r"^(-?\d+)\.0+$", r"\1", name)
        for name in tidied(map(stem_of if are_stems else unescaped, texts))
    ]
    return pd.Series(matched(names, known)[codes], cells.index, "string", cells.name)


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, csv.Error, LookupError) as error:
        raise DataError(f"{file} cannot be read: {error}") from error
