"""Gaps that are themselves tied to the class."""

from __future__ import annotations

import numpy as np
from scipy import sparse, stats

from ....diagnostics import Diagnostic
from ...dataset import Dataset
from ...wording import named


def informative_gaps(data: Dataset, y: np.ndarray) -> list[Diagnostic]:
    """A note on the columns that some class lacks more often than luck explains. `y` holds codes of classes.

    Each class is set against the others by Fisher's exact test, with Bonferroni's correction.
    """
    if not np.isnan(data.X.sum()):
        return []
    owners = data.column_of_feature
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    if isinstance(data.X, np.ndarray):
        is_gap = sparse.csr_matrix(np.isnan(data.X))
    else:
        is_gap = sparse.csr_matrix((np.isnan(data.X.data), data.X.indices, data.X.indptr), data.X.shape)
    members = sparse.csr_matrix((np.ones(len(y)), (y, np.arange(len(y)))))
    counts = members @ is_gap[:, firsts]
    columns = np.flatnonzero(counts.sum(axis=0).A1)
    counts, sizes = counts[:, columns].toarray(), np.bincount(y)[:, None]
    totals = counts.sum(axis=0)
    inside, outside = counts / np.maximum(sizes, 1), (totals - counts) / (len(y) - sizes)
    chances = np.ones(counts.shape)
    k, j = np.nonzero(inside - outside > 0.05)
    # A wide table has many tests, but few that differ.
    tests, places = np.unique([counts[k, j] - 1, totals[j], sizes[k, 0]], axis=1, return_inverse=True)
    chances[k, j] = stats.hypergeom.sf(tests[0], len(y), tests[1], tests[2])[places]
    is_tied = chances.min(axis=0, initial=1) < 0.01 / max(1, chances.size)
    if not is_tied.any():
        return []
    row, worst = np.unravel_index(chances.argmin(), chances.shape)
    names = [data.columns[j] for j in columns[is_tied]]
    text = (
        f"Whether a value is missing is tied to the class, in {named('column', names)}: "
        f"'{data.columns[columns[worst]]}' is missing in {inside[row, worst]:.0%} of the class "
        f"'{data.y[np.argmax(y == row)]}' and {outside[row, worst]:.0%} of the rest. The model may learn "
        "from the gaps, so check that new samples will have them for the same reason."
    )
    is_grave = (inside - outside)[:, is_tied].max() > 0.5
    return [Diagnostic(text, "informative-gaps", "warning" if is_grave else "note", names)]
