"""STRUCTURE: an individual's name and population, then its alleles, on two rows or in two columns a locus.

The program is told the layout in a file of its own, so here it follows from the row of loci.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from itertools import groupby, islice
from typing import NamedTuple

from ...limits import DataError
from ...wording import listed
from ..genotypes import INDIVIDUAL, POPULATION, from_genotypes, genotype
from ..options import Options
from ..table import Table
from .delimited import read as read_delimited

_INTEGER = re.compile(r"-?\d{1,9}")
_MISSING = ("-9", "-1", "NA")
_MOST_FACTS = 6
_SAMPLE_LINES = 41


class _Layout(NamedTuple):
    loci: list[str]
    """Empty if the file does not name them."""
    n_facts: int
    individuals: list[list[list[str]]]
    """The rows of each."""
    columns_a_locus: int


def recognizes(utf8: bytes) -> bool:
    """It has no signature, so only what no ordinary table would show will do."""
    if re.search(rb'[,;"]', utf8[:10_000].partition(b"\n")[2]):
        return False
    lines = list(islice(io.BytesIO(utf8), _SAMPLE_LINES))
    top = [(len(fields), fields[0]) for fields in map(bytes.split, lines[:5]) if fields]
    if len({width for width, _ in top}) == 1 and len(set(top)) == len(top):  # Most tables end here.
        return False
    layout = _layout((line.decode(errors="replace") for line in lines), is_whole=len(lines) < _SAMPLE_LINES)
    if layout is None or len(layout.individuals) < 3:
        return False
    names = [rows[0][0] for rows in layout.individuals]
    has_gaps = any("-9" in row for rows in layout.individuals for row in rows)
    is_stacked = len(layout.individuals[0]) > 1
    is_marked = (is_stacked and (layout.loci or has_gaps)) or (
        len(layout.loci) > 2 and layout.n_facts in (2, 3)
    )
    return bool(is_marked) and len(set(names)) == len(names)


def read(utf8: bytes, options: Options) -> Table:
    layout = _layout(utf8.decode().split("\n"), is_whole=True) if options.header is None else None
    if layout is None and options.header is None and recognizes(utf8):
        raise DataError(
            "The file starts like one for STRUCTURE, but its individuals do not all have the same rows of "
            "whole numbers. It may be truncated. To read it as a plain table, say whether it has a header."
        )
    if layout is None:
        return read_delimited(utf8, options)
    k, step, firsts = layout.n_facts, layout.columns_a_locus, [rows[0] for rows in layout.individuals]
    titles = [INDIVIDUAL, POPULATION, *(f"column {j + 1}" for j in range(2, k))][:k]
    facts = {title: ["" if row[j] == "-9" else row[j] for row in firsts] for j, title in enumerate(titles)}
    missing = (*_MISSING, "0") if re.match(rb"#\s*Stacks", utf8) else _MISSING
    starts = range(k, len(firsts[0]), step)
    genotypes = [
        [genotype((allele for row in rows for allele in row[j : j + step]), missing) for j in starts]
        for rows in layout.individuals
    ]
    loci = layout.loci or [f"locus {j + 1}" for j in range(len(starts))]
    table = from_genotypes(facts, loci, genotypes, "STRUCTURE")
    if not layout.loci:
        table.notes.append(f"The loci have no names, so the first columns were taken as {listed(titles)}.")
    return table


def _layout(lines: Iterable[str], is_whole: bool) -> _Layout | None:
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    rows = rows if is_whole else rows[:-1]
    if len(rows) < 2:
        return None
    width = len(rows[-1])
    loci = rows[0] if len(rows[0]) < width else []
    # Below the loci may be a row of recessive alleles and one of distances.
    body = rows[sum(len(row) == len(loci) for row in rows[:3]) :]
    individuals = [list(group) for _, group in groupby(body, key=lambda row: row[0])]
    individuals = individuals if is_whole else individuals[:-1]
    if len({len(group) for group in individuals}) != 1 or any(len(row) != width for row in body):
        return None
    step = 2 if len(individuals[0]) == 1 else 1
    k = width - step * len(loci) if loci else _count_facts(individuals)
    is_sound = (
        1 <= k <= min(_MOST_FACTS, width - 1)
        and (width - k) % step == 0
        and all(row[:k] == group[0][:k] for group in individuals for row in group)
        and all(_INTEGER.fullmatch(cell) or cell == "NA" for cell in {c for row in body for c in row[k:]})
    )
    return _Layout(loci, k, individuals, step) if is_sound else None


def _count_facts(individuals: list[list[list[str]]]) -> int:
    """With no loci to count: a name, a population, and any columns after them that cannot be alleles."""
    width = len(individuals[0][0])
    if len(individuals[0]) == 1:
        return 2 + width % 2
    varying = (j for j in range(2, width) if any(rows[0][j] != rows[1][j] for rows in individuals))
    return k if (k := next(varying, 2)) <= _MOST_FACTS else 2
