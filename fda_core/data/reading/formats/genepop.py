"""Genepop: a title, the loci, then `Pop` before each population's individuals."""

from __future__ import annotations

import re
from functools import cache

from ...limits import DataError
from ...wording import listed
from ..genotypes import INDIVIDUAL, POPULATION, from_genotypes, genotype
from ..options import Options
from ..table import Table, unique_names

_POP = r"\n[ \t]*+[Pp][Oo][Pp][ \t]*+(?=\n)"


def recognizes(utf8: bytes) -> bool:
    first = re.compile(_POP.encode()).search(utf8, 0, 5_000_000)
    return (
        first is not None
        and re.match(rb"\s*+[^,\n]*+,\s*+\d{2,6}\s", utf8[first.end() : first.end() + 2000]) is not None
    )


def read(utf8: bytes, options: Options) -> Table:
    top, *blocks = re.split(_POP, utf8.decode())
    loci = [name.strip() for name in re.split(r"[,\n]", top.partition("\n")[2]) if name.strip()]
    populations = [individuals for block in blocks if (individuals := _individuals(block))]
    names = [name for individuals in populations for name, _ in individuals]
    rows = [codes for individuals in populations for _, codes in individuals]
    if len(loci) == 1 and len(rows[0]) > 1:  # The web version also takes names with spaces between them.
        loci = loci[0].split()
    for name, codes in zip(names, rows, strict=True):
        if len(codes) != len(loci):
            raise DataError(
                f"The individual {listed([name])} has {len(codes):,} genotypes for {len(loci):,} loci. "
                "The file may be truncated. Write 0000 for a genotype that is missing."
            )
    facts = {INDIVIDUAL: names}
    if len(populations) > 1:  # Genepop calls each by the name of its last individual.
        titles = unique_names([group[-1][0] or f"Pop {k}" for k, group in enumerate(populations, 1)], [])
        facts[POPULATION] = [title for title, group in zip(titles, populations, strict=True) for _ in group]
    alleles = cache(_alleles)
    return from_genotypes(facts, loci, [list(map(alleles, codes)) for codes in rows], "Genepop")


def _individuals(block: str) -> list[tuple[str, list[str]]]:
    """An individual may run over several lines."""
    individuals: list[tuple[str, list[str]]] = []
    for line in filter(str.strip, block.split("\n")):
        name, comma, codes = line.rpartition(",")
        if comma or not individuals:
            individuals.append((name.strip(), []))
        individuals[-1][1].extend(codes.split())
    return individuals


def _alleles(code: str) -> str:
    """An allele has two or three digits, so a code of that length is haploid."""
    if not code.isdecimal() or (len(code) not in (2, 3, 4, 6) and code.strip("0")):
        raise DataError(
            f"{listed([code])} is no Genepop genotype, which has 2, 3, 4 or 6 digits. Correct it."
        )
    half = len(code) // 2 if len(code) > 3 else 0
    return genotype((code[:half], code[half:]), missing=("0",))
