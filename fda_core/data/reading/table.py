"""What every format yields: typed columns that have no roles yet, and whatever the file declares of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..dataset import Matrix
from ..limits import DataError
from ..wording import counted, listed, named
from .layout.cells import CENSORED, WORD, spell
from .layout.grid import Grid
from .names import name_key

TRANSPOSED = "Read the samples from the columns, and the features from the rows."
_FEW_ROWS = 5000
_EDGE, _LABEL_STARTS = 100, ("cla", "lab", "tar", "gnd", "kla")


@dataclass(frozen=True)
class Declared:
    """What a file says about its columns, by position. It beats any guess, and yields to the user."""

    label: int | None = None
    ids: tuple[int, ...] = ()
    group: int | None = None
    n_index: int = 0
    """How many leading columns were a DataFrame's index, which positions do not count."""
    is_test: int | None = None
    annotations: frozenset[int] = frozenset()
    """Facts about the samples, which can be label or group, and are features only on request."""
    is_complete: bool = False
    """Whether every other column of numbers is a measurement."""
    is_independent: bool = False
    """Whether ids that look alike, as the names of files do, say nothing about replicates."""
    coded: frozenset[int] = frozenset()
    """Columns of numbers in which every value has a label."""
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    """For each column that has them, from a code as it is spelled to its label."""
    dates: frozenset[int] = frozenset()
    free_text: frozenset[int] = frozenset()
    genotypes: frozenset[int] = frozenset()
    """One column a locus, with the alleles of a cell joined by "/"."""
    descriptions: Mapping[int, str] = field(default_factory=dict)
    image_shape: tuple[int, ...] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """A parsed file, one sample a row. An option that does not apply to the format is None."""

    columns: list[str]
    kinds: list[str]
    """For each column, "number", "text" or "empty"."""
    numbers: Matrix
    """Every cell as a number, or NaN."""
    texts: Mapping[int, np.ndarray] | Grid = field(default_factory=dict)
    """The strings of the columns that are more than their numbers, or the leading columns as written."""
    declared: Declared = field(default_factory=Declared)
    unnamed: frozenset[int] = frozenset()
    """The columns that the file gives no name."""
    places: np.ndarray | None = None
    """Each sample's row or column in a text file or a spreadsheet, whose types are guesses. Else None."""
    units: Mapping[int, str] = field(default_factory=dict)
    """Those that were taken off the cells of a column to leave its numbers."""
    notes: list[str] = field(default_factory=list)
    name: str = "data"
    format: str = "text"
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | int | None = None
    header_row: int | None = None
    """The row of the file that the header is on, counted from 1."""
    orientation: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Those of the above that were given, not guessed."""

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {counted(len(self), 'row')}, {counted(len(self.columns), 'column')}>"

    def __len__(self) -> int:
        return self.numbers.shape[0]

    @property
    def declared_label(self) -> str | None:
        return None if self.declared.label is None else self.columns[self.declared.label]

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        return self.declared.image_shape

    def values(self, j: int) -> np.ndarray:
        X = self.numbers
        return X[:, j] if isinstance(X, np.ndarray) else X[:, [j]].toarray().ravel()

    def text(self, j: int, rows: slice = slice(None)) -> np.ndarray:
        """A gap is the empty string."""
        if len(self) <= _FEW_ROWS and self.kinds[j] == "text":
            codes, distinct = self.factorized(j)
            return distinct[codes[rows]]
        if rows != slice(None):
            return self._strings(j, rows)
        return self._remembered(("text", j), lambda: self._strings(j, rows)).copy()

    def factorized(self, j: int) -> tuple[np.ndarray, np.ndarray]:
        """As `pd.factorize` of the text, without making a string for each row. Do not change the result."""
        if j not in self._factors:
            codes, distinct = self._remembered(("codes", j), lambda: self._factorized(j))
            if len(distinct) > 256:
                return codes, distinct
            self._factors[j] = codes.astype(np.uint8), distinct
        codes, distinct = self._factors[j]
        return codes.astype(np.intp), distinct

    def _remembered(self, key: tuple[str, int], compute: Callable[[], Any]) -> Any:
        """Finding a role looks at one column several times."""
        if (found := self._recent.get(key)) is None:
            for oldest in list(self._recent)[:-3]:
                self._recent.pop(oldest, None)
            found = self._recent[key] = compute()
        return found

    def _factorized(self, j: int) -> tuple[np.ndarray, np.ndarray]:
        if not (isinstance(self.texts, Grid) and j < self.texts.at.shape[1]):
            return pd.factorize(self._strings(j, slice(None)))
        places, strings = self.texts.coded(self.texts.at[:, j])
        codes, distinct = pd.factorize(strings)
        return codes[places], distinct

    def _strings(self, j: int, rows: slice) -> np.ndarray:
        if isinstance(self.texts, Grid):
            if j < self.texts.at.shape[1]:
                return self.texts.rows(rows).column(j)
        elif j in self.texts:
            return self.texts[j][rows]
        codes, values = pd.factorize(self.values(j)[rows], use_na_sentinel=False)
        return np.array([spell(value) for value in values], object)[codes]

    def written(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The strings of some cells, or "" for those that have none."""
        cells = np.full(len(rows), "", object)
        if isinstance(self.texts, Grid):
            has_text = columns < self.texts.at.shape[1]
            cells[has_text] = self.texts.text(self.texts.at[rows[has_text], columns[has_text]])
        else:
            for j in self.texts.keys() & set(np.unique(columns).tolist()):
                cells[columns == j] = self.texts[j][rows[columns == j]]
        return cells

    def head(self, n: int) -> Table:
        """The first n samples."""
        texts = self.texts
        texts = (
            texts.rows(slice(n)) if isinstance(texts, Grid) else {j: cells[:n] for j, cells in texts.items()}
        )
        places = None if self.places is None else self.places[:n]
        return replace(self, numbers=self.numbers[:n], texts=texts, places=places)

    def place(self, i: int) -> str:
        """Where sample i is in the file."""
        if self.places is None:
            return f"sample {i + 1:,}"
        return f"{'column' if self.orientation == 'columns' else 'row'} {self.places[i]:,}"

    def preview(self, rows: int = 20, columns: int = 50) -> pd.DataFrame:
        """The top left corner, as text."""
        return pd.DataFrame(
            {name: self.text(j, slice(rows)) for j, name in enumerate(self.columns[:columns])}
        )

    def find(self, name: str) -> int | None:
        """The column of this name, or failing that the only one that differs in mere spelling."""
        return self._positions[name] if name in self._positions else self._loose.get(name_key(name))

    def index(self, column: str | int) -> int:
        """The position of a column that the user chose, by name or position."""
        width = len(self.columns) - self.declared.n_index
        if not isinstance(column, str | Integral):
            raise DataError(f"Give a column of {self.name} by its name, not as a {type(column).__name__}.")
        is_name = isinstance(column, str) or (self.format == "frame" and str(column) in self._positions)
        if not is_name and -width <= int(column) < width:
            return self.declared.n_index + int(column) % width
        j = self.find(str(column))
        if j is None:
            close = get_close_matches(str(column), self.columns[:5000])
            remedy = f"Did you mean {listed(close[:1])}?" if close else f"Choose from {listed(self.columns)}."
            raise DataError(f"There is no column {column!r} in {self.name}. {remedy}")
        return j

    @cached_property
    def searched(self) -> list[int]:
        """The columns that may have a role. In a wide table they hold words, or lie near an edge."""
        width, declared = len(self.columns), self.declared
        found = {j for j, kind in enumerate(self.kinds) if kind == "text"} | declared.annotations
        if not declared.is_complete:
            found |= {*range(min(_EDGE, width)), *range(max(0, width - _EDGE), width)}
            found |= {j for j, name in enumerate(self.columns) if name[:3].lower() in _LABEL_STARTS}
        return sorted(found - declared.dates - declared.free_text - declared.genotypes)

    @cached_property
    def worded_columns(self) -> list[int]:
        """Those in which some cell holds text that is neither a number nor a usual mark for a gap."""
        if not isinstance(self.texts, Grid):
            return sorted(self.texts)
        kinds = self.texts.kinds
        return np.flatnonzero(((kinds == WORD) | (kinds == CENSORED)).any(axis=0)).tolist()

    @cached_property
    def _factors(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """Of the columns with few levels, which take a byte a cell. There may be thousands."""
        return {}

    @cached_property
    def _recent(self) -> dict[tuple[str, int], Any]:
        return {}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.columns)}

    @cached_property
    def _loose(self) -> dict[str | float, int]:
        keys = [name_key(name) for name in self.columns]
        counts = Counter(keys)
        return {key: j for j, key in enumerate(keys) if counts[key] == 1}


def unique_names(names: Sequence[str] | np.ndarray, notes: list[str]) -> list[str]:
    """Name blank columns by position, and number the repeats of a name."""
    result = [" ".join(name.split()) or f"column {j + 1}" for j, name in enumerate(names)]
    taken, renamed = set(result), []
    if len(taken) == len(result):
        return result
    uses: Counter[str] = Counter()
    for j, name in enumerate(result):
        uses[name] += 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            result[j] = f"{name} ({uses[name]})"
            renamed.append(result[j])
    notes.append(f"Numbered repeated names, giving {named('column', renamed)}.")
    return result
