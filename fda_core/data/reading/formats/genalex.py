"""GenAlEx, as text or in a workbook: a row of counts, a row of titles, a header, and the individuals."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from ...limits import DataError
from ..genotypes import INDIVIDUAL, POPULATION, from_genotypes, genotype
from ..layout.cells import BLANK
from ..layout.grid import Grid
from ..layout.splitting import split_grid
from ..options import Options
from ..table import Table

_COUNTS = re.compile(rb'"?\d+"?([,;\t])"?\d+"?\1[^\n]{0,10000}')
_MISSING = ("0", "-1", ".", "NA", "?")


def recognizes(utf8: bytes) -> bool:
    if not (counts := _COUNTS.match(utf8)):
        return False
    lines = [*utf8[:1_000_000].decode(errors="replace").replace('"', "").split("\n", 3)[:3], "", ""]
    return has_layout(lines[0].split(counts[1].decode()), lines[2].split(counts[1].decode(), 3))


def has_layout(first_row: Sequence[str] | np.ndarray, third_row: Sequence[str] | np.ndarray) -> bool:
    """The numbers of loci, samples and populations, then sizes that add up, above a header of words."""
    counts = [int(cell) for cell in takewhile(lambda cell: cell.isdecimal() and len(cell) < 10, first_row)]
    if len(counts) < 4 or not all(counts[:3]) or len(counts) < 3 + counts[2]:
        return False
    has_header = not any(re.fullmatch(r"[-+\d.,]+", cell) for cell in third_row[:2])
    return has_header and sum(counts[3 : 3 + counts[2]]) == counts[1]


def read(utf8: bytes, options: Options) -> Table:
    separator = re.findall(rb"[,;\t]", utf8[:50])[0].decode()
    return from_grid(split_grid(utf8, separator, ".", []))


def from_grid(grid: Grid) -> Table:
    first = grid.row(0)
    n_loci, n, n_populations = map(int, first[:3])
    titles = grid.rows(grid.row_places == grid.row_places[0] + 1)
    header, body = grid.row(1 + len(titles)), grid.rows(slice(2 + len(titles), None))
    body = body.rows((body.kinds != BLANK).any(axis=1))
    ploidy = _ploidy(header, body, n_loci)
    end = 2 + ploidy * n_loci
    if len(body) != n or end > len(header):
        raise DataError(
            f"The GenAlEx file declares {n:,} samples at {n_loci:,} loci, but has {len(body):,} rows of "
            f"{len(header) - 2:,} columns. It may be truncated. If it was edited, correct its first row."
        )
    populations = body.column(1)
    if not any(populations):
        names = titles.row(0)[3:] if len(titles) else [""] * n_populations
        names = [name or f"Pop {k}" for k, name in enumerate(names[:n_populations], 1)]
        populations = np.repeat(np.array(names, object), first[3 : 3 + n_populations].astype(int))
    facts = {INDIVIDUAL: list(body.column(0)), POPULATION: list(populations)}
    facts |= {
        name: list(body.column(j)) for j, name in enumerate(header) if j >= end and name and name not in facts
    }

    cells = body.text(body.at[:, 2:end].ravel())
    is_binary = ploidy == 1 and set(cells) <= {"1", "", *_MISSING}  # There 0 is a band that is absent.
    missing = _MISSING[1:] if is_binary else _MISSING
    genotypes = [[genotype(locus, missing) for locus in row] for row in cells.reshape(n, n_loci, ploidy)]
    return from_genotypes(facts, list(header[2:end:ploidy]), genotypes, "GenAlEx")


def _ploidy(header: np.ndarray, body: Grid, n_loci: int) -> int:
    """A locus is named over its first column. Where all are named, a blank column ends the genotypes."""
    is_filled = (body.kinds[:, 2:] != BLANK).any(axis=0) | (header[2:] != "")
    width = int(np.argmin([*is_filled, False]))
    to_second_name = 1 + int(np.argmax([*(header[3 : 2 + width] != ""), True]))
    return to_second_name if to_second_name > 1 else 2 if width >= 2 * n_loci else 1
