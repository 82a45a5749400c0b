"""The one shape that every source of data is brought into."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled samples, one a row. Missing values are NaN."""

    X: np.ndarray | sparse.csr_matrix
    y: np.ndarray
    feature_names: list[str]
    sample_names: np.ndarray
    name: str = "data"
    groups: np.ndarray | None = None
    """The subject or batch of each row."""
    is_test: np.ndarray | None = None
    """The published train/test split, where there is one."""
    image_shape: tuple[int, int] | None = None
    unknown_X: np.ndarray | sparse.csr_matrix | None = None
    """Rows that came without a label, to be classified."""
    unknown_names: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    """Everything that was guessed, dropped or retyped on the way here."""
