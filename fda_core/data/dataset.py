"""The one shape that every source of data is brought into."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .wording import counted

Matrix: TypeAlias = np.ndarray | sparse.csr_matrix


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
    notes : list of str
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
    image_shape: tuple[int, int] | None = None
    unknown_X: Matrix | None = None
    """Rows that came without a label, to be classified."""
    unknown_names: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    """Everything that was guessed, dropped or retyped on the way here."""
    label_column: str | None = None
    id_column: str | None = None
    group_column: str | None = None
    feature_columns: list[str] | None = None
    """The columns of the file that the features came from, before one-hot coding."""
    categories: dict[str, list[str]] = field(default_factory=dict)
    """The levels of each one-hot column."""
    vocabularies: dict[str, list[str]] = field(default_factory=dict)
    """The words of each column of free text, whose features are their counts."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The options that the reader was given, as JSON holds them. A file of labels appears by its name."""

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

    def __repr__(self) -> str:
        sizes = zip((*self.X.shape, len(set(self.y))), ("sample", "feature", "class"), strict=True)
        return f"<Dataset {self.name!r}: {', '.join(counted(*size) for size in sizes)}>"
