"""Numbers that have their unit in the cell, as in 10.3 mm."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..layout.cells import TEXT, interpret
from ..names import names_an_id
from ..table import Table
from .numbers import LONGEST_SCALE, is_word

# In a file a price or a percentage is a number already. In a DataFrame it is not.
_QUANTITY = re.compile(
    r"([-+−]?(?P<price>[$€£¥])?[.,]?\d[\d.,]*\s*)(?(price)|((?:[^\W\d_]|[°%€])[^\s_.,-]{0,7}))"
)


def find_units(table: Table, taken: Collection[int | None]) -> dict[int, str]:
    """The columns that have one unit throughout. Few values, such as 2 doors and 4 doors, stay categories."""
    units, declared = {}, table.declared
    for j in table.worded_columns:
        if j in taken or j in declared.value_labels or j in declared.ids:
            continue
        top = table.text(j, slice(20))[np.isnan(table.values(j)[:20])]
        if not any(map(_QUANTITY.fullmatch, top)) or names_an_id(table.columns[j]):
            continue
        cells = table.factorized(j)[1]
        found = [match for match in map(_QUANTITY.fullmatch, cells) if match]
        [(unit, count)] = Counter(match[3] or "" for match in found).most_common(1)
        # One letter straight after a whole number is more often part of a name, as in 12b.
        is_unit = len(unit) > 1 or unit in "gms%€" or not all(match[1].isdigit() for match in found)
        is_varied = len(cells) > min(LONGEST_SCALE, len(table) / 2)
        if is_unit and is_varied and count == len(found) >= 0.8 * sum(map(is_word, cells)):
            units[j] = unit
    return units


def without_units(table: Table, units: Mapping[int, str]) -> Table:
    """With the number of each cell that has its column's unit. Another unit leaves a cell as text."""
    if not units:
        return table
    numbers, kinds = table.numbers.copy(), list(table.kinds)
    for j, unit in units.items():
        places, cells = table.factorized(j)
        bare = pa.chunked_array([[cell.removesuffix(unit) for cell in cells]], TEXT)
        readings = (interpret(bare, mark, []).values for mark in (table.decimal or ".", ".", ","))
        values = min(readings, key=lambda values: np.isnan(values).sum())[places]
        if len(rows := np.flatnonzero(~np.isnan(values))):
            numbers[rows, j], kinds[j] = values[rows], "number"
    return replace(table, numbers=numbers, kinds=kinds, units=units)


def unit_code(unit: str) -> dict[str, str]:
    """The entry by which a column's codes remember its unit."""
    return {f"# {unit}": "#"}


def expected_units(
    table: Table, numeric: list[int], codes: Mapping[int, Mapping[str, str]]
) -> dict[int, str]:
    """Of new samples: those that training had. A price or a percentage needs none to be known."""
    worded = (j for j in numeric if table.kinds[j] == "text" and j not in codes)
    units = {j: "" for j in worded if re.search("[%$€£¥]", "".join(table.text(j, slice(20))))}
    return units | {j: cell[2:] for j in numeric for cell, to in codes.get(j, {}).items() if to == "#"}
