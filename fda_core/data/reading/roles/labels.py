"""From a column of text to classes. An empty string marks a sample without a label."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ... import limits
from ...limits import DataError
from ...wording import listed
from ..layout.cells import NO_VALUE, spell
from ..names import loosely
from ..table import Table
from .spellings import matched, merged, tidied

_NO_LABEL = ("?", "nan", "n/a", "#n/a", "<na>", ".")
_FEW_CLASSES, _SHORT_LABEL = 20, 100


def read_labels(table: Table, j: int, merge: bool, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's code and the classes to be fitted, once it is clear that the column holds classes."""
    codes, names, sizes = _spellings(table, j, notes, merge)
    values = table.values(j) if table.kinds[j] == "number" else None
    _check_discrete(
        table.columns[j], values, len(set(map(loosely, names)) - {""}), int(sizes[names != ""].sum())
    )
    last = names[codes[-1]]
    is_lone = table.format == "text" and values is None and last and sizes[codes[-1]] == 1
    if is_lone and sum(name.startswith(last) for name in names) > 1:
        notes.append(f"The last label, '{last}', is the beginning of another. The file may be truncated.")
    places, classes = pd.factorize(_merged(names, sizes, merge, notes))
    return places[codes], classes


def respelled_labels(
    table: Table, j: int, classes: np.ndarray, value_labels: Mapping[str, str], notes: list[str]
) -> np.ndarray:
    """The labels of new samples, spelled as the known `classes` are."""
    known = set(map(str, classes))
    codes, names, _ = _spellings(table, j, notes, True, known)
    return matched([name if name in known else value_labels.get(name, name) for name in names], known)[codes]


def _check_lengths(table: Table, j: int, texts: np.ndarray) -> None:
    """Before `texts`, the different cells of a column, are made into a NumPy array of strings."""
    longest = max(texts, key=len)
    if len(longest) > _SHORT_LABEL and len(longest) * len(table) > limits.MAX_LABEL_CHARACTERS:
        limit = max(_SHORT_LABEL, limits.MAX_LABEL_CHARACTERS // len(table))
        raise DataError(
            f"'{table.columns[j]}' has {len(longest):,} characters at "
            f"{table.place(int(np.argmax(table.text(j) == longest)))}, over the limit of {limit:,} for this "
            "many samples. Shorten that cell, or look for a quotation mark that is never closed."
        )


def _spellings(
    table: Table, j: int, notes: list[str], merge: bool, known: frozenset[str] | set[str] = frozenset()
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sample's spelling, and the name and the count of each spelling."""
    codes, spellings = table.factorized(j)
    _check_lengths(table, j, spellings)
    sizes, values = np.bincount(codes), np.empty(len(spellings))
    values[codes] = table.values(j)
    is_numeric = table.kinds[j] == "number"
    names = tidied(spellings)
    for k, name in enumerate(names):
        if is_numeric and not np.isnan(values[k]):
            is_kept = name.isalpha() or name in known or (np.floor(values[k]) < values[k] and not merge)
            if table.places is not None and not is_kept:
                names[k] = spell(values[k])  # 1, 1.0 and +1 are one class. So are 1.1 and 1.10, if merged.
        elif name not in known and re.fullmatch(NO_VALUE, word := name.lower()):
            # NA may be North America, None a treatment and "-" a test result, but not once or among numbers.
            if word in _NO_LABEL or sizes[k] == 1 or (is_numeric and word != "none"):
                names[k] = ""
            else:
                notes.append(f"Read '{name}' as a class. If it means that there is no label, leave it out.")
    if len(same := spellings[pd.Series(names).duplicated(keep=False).to_numpy() & ~np.isnan(values)]):
        notes.append(f"Read labels that are the same number as one class: {listed(sorted(same))}.")
    return codes, names, sizes


def _merged(names: np.ndarray, sizes: np.ndarray, merge: bool, notes: list[str]) -> np.ndarray:
    """With each slip in its usual spelling, unless that would leave one class."""
    usual = merged(names, sizes)
    if not merge or len(set(usual) - {""}) < 2:
        usual = names
    if (is_slip := usual != names).any():
        rare, common = listed(sorted(set(names[is_slip]))), listed(sorted(set(usual[is_slip])))
        notes.append(f"Merged labels that differ only in case, spacing or a full stop: {rare} into {common}.")
    classes = pd.Series(sorted(set(usual)))
    if len(alike := classes[classes.map(loosely).duplicated(keep=False)].tolist()):
        notes.append(f"Kept apart classes that differ only in case, spacing or a full stop: {listed(alike)}.")
    return usual


def _check_discrete(column: str, values: np.ndarray | None, count: int, n: int) -> None:
    is_fractional = values is not None and (np.floor(values) < values).any()
    is_coded = values is None or np.nanmax(values) < np.nanmin(values) + count  # Words, or 1, 2, 3...
    is_scattered = count == n > 2 or count > max(_FEW_CLASSES, n / (2 if is_coded else 4))
    if is_scattered or (is_fractional and count > min(_FEW_CLASSES, n / 2)):
        looks = "an id" if values is None else "a continuous measurement"
        raise DataError(
            f"The label '{column}' has {count:,} different values in {n:,} samples, so it looks like {looks} "
            "and not like classes. Choose another column, check the orientation (with samples in columns, "
            "the names must come first), or group its values into a few classes."
        )
    if count > limits.MAX_CLASSES:
        raise DataError(
            f"The label '{column}' has {count:,} classes, over the limit of {limits.MAX_CLASSES:,}. "
            "Choose another column, or merge some classes."
        )
