"""GenePattern's GCT, versions 1.2 and 1.3: samples in columns, under a line that gives the sizes."""

from __future__ import annotations

import re

import numpy as np

from ...limits import DataError, check_shape
from ..layout.splitting import split_grid
from ..options import Options
from ..table import Table
from ..typed import declaring, from_assay


def recognizes(utf8: bytes) -> bool:
    return re.match(rb"#1\.[23]\s*\n\d+\s+\d+", utf8) is not None


def read(utf8: bytes, options: Options) -> Table:
    version, sizes, body = utf8.split(b"\n", 2)
    p, n, *more = map(int, sizes.split())
    n_about_features, n_facts = more if version.startswith(b"#1.3") else (1, 0)
    check_shape(n, p)
    notes: list[str] = []
    grid = split_grid(body, "\t", options.decimal, notes)
    names, samples = grid.column(0), grid.columns(slice(1 + n_about_features, None))
    samples = samples.columns(samples.row(0) != "")
    if (found := (len(grid) - 1 - n_facts, samples.at.shape[1])) != (p, n):
        raise DataError(
            f"The file declares {p:,} features and {n:,} samples, but has {found[0]:,} and {found[1]:,}. "
            "It may be truncated. If it was edited, correct its second line."
        )
    facts = {"sample": samples.row(0)} | {names[i]: _blanked(samples.row(i)) for i in range(1, 1 + n_facts)}
    features = slice(1 + n_facts, None)
    table = from_assay(samples.rows(features), names[features], facts, notes)
    if not n_about_features:
        return table
    about = grid.row(0)[1 : 1 + n_about_features]
    j = 1 + next((k for k, title in enumerate(about) if re.search("(?i)desc|title", title)), 0)
    pairs = zip(names[features], _blanked(grid.column(j)[features]), strict=True)
    descriptions = {k: text for k, (name, text) in enumerate(pairs, len(facts)) if text not in ("", name)}
    return declaring(table, descriptions=descriptions)


def _blanked(cells: np.ndarray) -> list[str]:
    """GenePattern writes na for no value, and the Connectivity Map −666."""
    return ["" if cell in ("na", "-666", "-666.0") else cell for cell in cells]
