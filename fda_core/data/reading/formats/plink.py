"""PLINK's .raw: six columns about each person, then a count of alleles for each variant."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ..options import Options
from ..table import Declared, Table
from .delimited import read as read_delimited

_FAMILY, _PERSON, _PHENOTYPE = 0, 1, 5
_FEWEST_FAMILIES = 4  # With fewer, FID is a placeholder or names a cohort, and none could be held out.


def recognizes(utf8: bytes) -> bool:
    return re.match(rb"#?FID\W+IID\W+PAT\W+MAT\W+SEX\W+PHENO(TYPE|1)\W", utf8) is not None


def read(utf8: bytes, options: Options) -> Table:
    table = read_delimited(utf8, replace(options, header=1, orientation="rows", decimal="."))
    # −9 is a missing phenotype, and so is 0 among controls (1) and cases (2).
    values = table.numbers[:, _PHENOTYPE]
    is_case_control = (values == 1).any() and (values == 2).any() and np.nanmax(values) == 2
    values[(values == -9) | ((values == 0) & is_case_control)] = np.nan
    texts = {j: table.text(j) for j in range(_PHENOTYPE)}
    kinds, n_families = list(table.kinds), len(set(texts[_FAMILY]))
    if len(set(texts[_PERSON])) < len(table):  # It need only be unique within its family.
        texts[_PERSON], kinds[_PERSON] = texts[_FAMILY] + "_" + texts[_PERSON], "text"
    declared = Declared(
        label=_PHENOTYPE,
        ids=(_PERSON,),
        group=_FAMILY if _FEWEST_FAMILIES <= n_families < len(table) else None,
        annotations=frozenset(range(_PHENOTYPE + 1)),
        is_complete=True,
    )
    return replace(
        table, kinds=kinds, texts=texts, declared=declared, header=None, orientation=None, decimal=None
    )
