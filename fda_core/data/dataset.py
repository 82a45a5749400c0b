"""The one shape that every source of data is brought into."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from ..diagnostics import Diagnostic
from .wording import counted

Matrix: TypeAlias = np.ndarray | sparse.csr_matrix
_PER_ROW = ("X", "y", "sample_names", "groups", "is_test", "texts")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled samples, one a row. Missing values are NaN.

    Attributes
    ----------
    X : ndarray or CSR matrix
    y, sample_names : ndarray of str
    feature_names : list of str
    groups, is_test : ndarray or None
        Each row's subject or batch, and whether a published split holds it out.
    unknown_X, unknown_names : ndarray or None
        The rows that came without a label.
    notes : list of Diagnostic
        What the reader guessed, dropped or retyped. Read these first.
    label_column, id_column, group_column : str or None
        The columns of the file that had these roles.
    """

    X: Matrix
    y: np.ndarray
    feature_names: list[str]
    sample_names: np.ndarray
    name: str = "data"
    groups: np.ndarray | None = None
    """The subject or batch of each row."""
    is_test: np.ndarray | None = None
    """The published train/test split, where there is one."""
    image_shape: tuple[int, ...] | None = None
    unknown_X: Matrix | None = None
    """Rows that came without a label, to be classified."""
    unknown_names: np.ndarray | None = None
    notes: list[Diagnostic] = field(default_factory=list)
    """Everything that was guessed, dropped or retyped on the way here."""
    label_column: str | None = None
    id_column: str | None = None
    group_column: str | None = None
    feature_columns: list[str] | None = None
    """The columns of the file that the features came from."""
    categories: dict[str, list[str]] = field(default_factory=dict)
    """The levels of each column of categories, whose features are their indicators."""
    vocabularies: dict[str, list[str]] = field(default_factory=dict)
    """The words of each column of free text, whose features are their counts."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The options that the reader was given, as JSON holds them. A file of labels appears by its name."""
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    """For a column, the cells that stand for others: "4+" for "4", "-999" for "", "1" for its value label."""
    genotypes: list[str] = field(default_factory=list)
    """The columns of `categories` whose levels are alleles, of which a sample has each one's share."""
    descriptions: dict[str, str] = field(default_factory=dict)
    """What the file says that a column is, such as the gene of a probe."""
    texts: np.ndarray | None = None
    """The free text of each row, as objects."""
    unknown_texts: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Dataset:
        """These labelled rows, and everything else as it is."""
        present = {name: values for name in _PER_ROW if (values := getattr(self, name)) is not None}
        return replace(self, **{name: values[rows] for name, values in present.items()})

    def without_rows(self) -> Dataset:
        """Only the description of the columns. The notes go too, as they may quote cells."""
        emptied = dict.fromkeys(("groups", "is_test", "texts", "unknown_X", "unknown_names", "unknown_texts"))
        return replace(self.take(np.zeros(0, int)), notes=[], **emptied)  # type: ignore[arg-type]

    @property
    def columns(self) -> list[str]:
        """What the user knows as the features: a column of categories or of text is one."""
        return self.feature_columns or self.feature_names

    @property
    def column_of_feature(self) -> np.ndarray:
        """For each column of X, its place in `columns`."""
        parts = self.categories | self.vocabularies
        if not parts:
            return np.arange(self.X.shape[1])
        widths = [len(parts.get(name, [name])) for name in self.columns]
        return np.repeat(np.arange(len(widths)), widths)

    def spans(self, columns: Collection[str]) -> tuple[tuple[int, int], ...]:
        """Where these `columns` start and stop in X, such as `spans(categories)`."""
        if not columns:
            return ()
        edges = np.searchsorted(self.column_of_feature, np.arange(len(self.columns) + 1)).tolist()
        return tuple((edges[j], edges[j + 1]) for j, name in enumerate(self.columns) if name in columns)

    def is_in(self, columns: Collection[str]) -> np.ndarray:
        """For each column of X, whether it comes from one of these `columns`."""
        return within(self.spans(columns), self.X.shape[1])

    def __repr__(self) -> str:
        sizes = zip((*self.X.shape, len(set(self.y))), ("sample", "feature", "class"), strict=True)
        return f"<Dataset {self.name!r}: {', '.join(counted(*size) for size in sizes)}>"


def within(spans: Iterable[tuple[int, int]], width: int) -> np.ndarray:
    """Which of `width` places lie in one of the (start, stop) spans."""
    is_within = np.zeros(width, bool)
    for start, stop in spans:
        is_within[start:stop] = True
    return is_within
