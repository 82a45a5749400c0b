"""A table from individuals' alleles. An allele is a category, though it is written as a number."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..limits import check_shape
from ..wording import counted
from .table import Declared, Table, unique_names

INDIVIDUAL, POPULATION = "individual", "population"


def genotype(alleles: Iterable[str], missing: Collection[str]) -> str:
    """120/128 in whichever order, and with 090 as 90, so that the files of different programs agree."""
    plain = (allele.lstrip("0") or "0" for allele in alleles if allele)
    return "/".join(sorted((a for a in plain if a not in missing), key=lambda a: (len(a), a)))


def from_genotypes(
    facts: Mapping[str, Sequence[str]], loci: Sequence[str], genotypes: Sequence[Sequence[str]], source: str
) -> Table:
    """`facts` begin with the individuals' names. `genotypes` has a row for each, and a cell a locus."""
    n, k = len(genotypes), len(facts)
    check_shape(n, len(loci))
    columns = [np.array(cells, object) for cells in facts.values()] + list(np.array(genotypes, object).T)
    n_loci = "1 locus" if len(loci) == 1 else f"{len(loci):,} loci"
    notes = [f"Read {counted(n, 'individual')} at {n_loci} as {source}. Each allele is a category."]
    declared = Declared(
        ids=(0,),
        annotations=frozenset(range(k)),
        genotypes=frozenset(range(k, len(columns))),
        is_complete=True,
        is_independent=True,
    )
    if POPULATION in facts:
        declared = replace(declared, label=list(facts).index(POPULATION))
    kinds = ["text" if any(column) else "empty" for column in columns]
    numbers = np.full((n, len(columns)), np.nan)
    return Table(
        unique_names([*facts, *loci], notes), kinds, numbers, dict(enumerate(columns)), declared, notes=notes
    )
