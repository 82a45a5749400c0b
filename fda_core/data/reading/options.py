"""What the caller says about a file before it is parsed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ..limits import DataError
from ..wording import listed
from .names import name_key

PARSING = ("sheet", "encoding", "separator", "decimal", "header", "orientation")


@dataclass(frozen=True)
class Options:
    """The user's choices, where None is a request to guess, and what another file leads us to expect."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | int | None = None
    orientation: str | None = None
    expected_columns: Collection[str] = ()
    label_ids: Collection[str] = ()
    """Those in a file of labels, which show where the samples lie."""
    n_labels: int | None = None
    image_size: int | Sequence[int] | None = None
    colour: bool | None = None
    expected_image: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        separator, header = self.separator, self.header
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise DataError(
                f"The separator must be one character, not {separator!r}. Use ' ' for any spacing."
            )
        if self.decimal not in (None, ".", ",", ".,"):
            raise DataError(f"The decimal mark must be '.', ',' or '.,' for both, not {self.decimal!r}.")
        if not (header is None or header is False or (isinstance(header, int) and header > 0)):
            raise DataError(f"The header must be True, False or a row number counted from 1, not {header!r}.")
        if self.orientation not in (None, "rows", "columns"):
            raise DataError(f"The orientation must be 'rows' or 'columns', not {self.orientation!r}.")

    def given(self) -> dict[str, Any]:
        names = (*PARSING, "image_size", "colour")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def chosen_sheet(self, sheets: list[str]) -> str | None:
        if self.sheet is None or self.sheet in sheets:
            return self.sheet
        if isinstance(self.sheet, int) and 0 <= self.sheet < len(sheets):
            return sheets[self.sheet]
        raise DataError(f"There is no sheet {self.sheet!r}. Choose from {listed(sheets, 20)}.")

    def orientation_by_names(self, across: Collection[str], down: Collection[str]) -> str | None:
        """Where the samples lie, if the names along the top and down the side show it."""
        if self.orientation:
            return self.orientation
        # A lone name such as "class" is enough for a column, but a sample may share one with a feature.
        columns, samples = self.expected_columns, self.label_ids
        lead = n_found(columns, across) - n_found(columns, down)
        if lead:
            return "rows" if lead > 0 else "columns"
        n_down, n_across = n_found(samples, down), n_found(samples, across)
        return None if max(n_down, n_across) < 2 else "rows" if n_down >= n_across else "columns"


def n_found(expected: Collection[str], names: Collection[str]) -> int:
    """How many of the expected names occur. A few numeric ones may be measurements, and count as none."""
    if not len(expected):
        return 0
    found = set(map(name_key, expected)).intersection(map(name_key, names))
    is_many = len(found) > max(1, min(len(expected), len(names)) / 2)
    return len(found) if is_many else sum(isinstance(key, str) for key in found)
