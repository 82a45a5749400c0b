"""From the chosen columns of a Table to a matrix, in a way that is learned once and kept for new samples."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ....diagnostics import Diagnostic
from ....numerics.labels import encoded
from ....runtime.parallel import run_all, slices
from ....runtime.progress import share
from ... import limits
from ...dataset import Matrix
from ...limits import DataError
from ...wording import counted, listed, named
from ..layout.cells import spell
from ..table import Table
from .numbers import bound_codes, is_gap, missing_codes, number_in
from .spellings import matched, merged, tidied
from .units import unit_code
from .words import vocabulary_of, word_counts

_LEVELS_NOT_GAPS = ("none", "-", "nil", "unknown", "missing")


@dataclass(frozen=True)
class Coding:
    """How columns become features, by their position in a table. The fields are those of `Dataset`."""

    columns: list[int]
    categories: dict[int, list[str]] = field(default_factory=dict)
    vocabularies: dict[int, list[str]] = field(default_factory=dict)
    codes: dict[int, dict[str, str]] = field(default_factory=dict)
    genotypes: Collection[int] = ()

    @property
    def numeric(self) -> list[int]:
        return [j for j in self.columns if j not in self.categories and j not in self.vocabularies]

    def feature_names(self, table: Table) -> Iterator[str]:
        for j in self.columns:
            name = table.columns[j]
            if j in self.categories:
                yield from (f"{name}={level}" for level in self.categories[j])
            elif j in self.vocabularies:
                prefix = f"{name}: " if len(self.columns) > 1 else ""
                yield from (prefix + word for word in self.vocabularies[j])
            else:
                yield name


class Coded(NamedTuple):
    X: Matrix
    unseen: dict[int, np.ndarray]
    """For each column that has any, which rows have a level that the coding lacks."""
    texts: np.ndarray | None


def learned(
    table: Table, columns: list[int], categories: Collection[int], texts: Collection[int], notes: list[str]
) -> tuple[Coding, Coded]:
    """The coding of `columns`, of which all but `categories` and `texts` are numbers, and its result."""
    coding = Coding(columns, genotypes=table.declared.genotypes.intersection(columns))
    worded, value_labels, open_ended = set(table.worded_columns), table.declared.value_labels, {}
    for j in columns:
        codes = {}
        if j in texts:
            coding.vocabularies[j] = _vocabulary(table, j)
        elif j in categories:
            coding.categories[j], slips = _levels(table, j, notes)
            codes = {**value_labels.get(j, {}), **slips}
        elif j in value_labels:
            codes = {label: code for code, label in value_labels[j].items()}
        elif j in worded and (codes := bound_codes(table, j)):
            open_ended[table.columns[j]] = next(iter(codes.items()))
        if j in table.units:
            codes |= unit_code(table.units[j])
        if codes:
            coding.codes[j] = codes
    if measured := [j for j in columns if j in table.units]:
        place = named("column", [table.columns[j] for j in measured])
        cell = table.text(measured[0])[np.nanargmax(table.values(measured[0]))]
        notes.append(f"Read {place} as numbers, without the unit of cells such as {listed([cell])}.")
    if open_ended:
        names, (text, number) = named("column", list(open_ended)), next(iter(open_ended.values()))
        notes.append(f"Read the open ends of a scale as numbers in {names}: '{text}' is {number}.")

    numeric = coding.numeric
    X = _numbers(table, coding)
    if isinstance(X, np.ndarray) and not table.image_shape:
        for k, values in missing_codes(X).items():
            coding.codes.setdefault(numeric[k], {}).update(dict.fromkeys(map(spell, values), ""))
    return coding, _completed(table, coding, X, notes)


def applied(table: Table, coding: Coding, notes: list[str]) -> Coded:
    return _completed(table, coding, _numbers(table, coding), notes)


def levels_in(table: Table, j: int, codes: Mapping[str, str] | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the different cells of a column, and these as levels. A gap is ""."""
    places, texts = table.factorized(j)
    levels = tidied(texts)
    if table.kinds[j] == "number" and j not in table.declared.value_labels:  # 1 and 1.0 are one level.
        values = np.empty(len(texts))
        values[places] = table.values(j)
        is_padded = [text[:1] == "0" and text.isdigit() for text in levels]
        is_respelled = (
            ~np.isnan(values) & ~np.array(is_padded, bool) & [not text.isalpha() for text in levels]
        )
        levels[is_respelled] = [spell(value) for value in values[is_respelled]]
    if codes:  # A cell that is one of the value labels is no code.
        labels = set(codes.values())
        levels[:] = [text if text in labels else codes.get(text, text) for text in levels]
    levels[[is_gap(text) and text.lower() not in _LEVELS_NOT_GAPS for text in levels]] = (codes or {}).get(
        "", ""
    )
    return places, levels


def dense(X: Matrix) -> np.ndarray:
    if isinstance(X, np.ndarray):
        return X
    limits.check_shape(*X.shape)
    return X.toarray()


def _levels(table: Table, j: int, notes: list[str]) -> tuple[list[str], dict[str, str]]:
    """The levels, and the one that each slip in spelling stands for."""
    places, cells = levels_in(table, j)
    slips = {}
    if j in table.declared.genotypes:
        levels = {allele for cell in cells for allele in cell.split("/")} - {""}
    else:
        usual = merged(cells, np.bincount(places))
        levels = set(usual) - {""}
        if slips := {cell: level for cell, level in zip(cells, usual, strict=True) if cell != level}:
            notes.append(
                f"Read {listed(list(slips))} in '{table.columns[j]}' as {listed(list(slips.values()))}."
            )
        if len(levels) == 1 and "" in usual:  # A tick box, where a blank means no.
            levels.add(slips.setdefault("", "(blank)"))
    if not 0 < len(levels) <= limits.MAX_CLASSES:
        raise DataError(
            f"The column '{table.columns[j]}' has {len(levels):,} categories, and must have from 1 to the "
            f"limit of {limits.MAX_CLASSES:,}. Leave it out of the features."
        )
    return encoded(np.array(list(levels), object))[0].tolist(), slips


def _vocabulary(table: Table, j: int) -> list[str]:
    if not (vocabulary := vocabulary_of(table.text(j))):
        raise DataError(f"The column '{table.columns[j]}' has no words. Leave it out of the features.")
    return vocabulary


def _numbers(table: Table, coding: Coding) -> Matrix:
    """The numeric columns, with the cells of text that mean a number."""
    columns = coding.numeric
    with share(1, 1):  # The last step of reading.
        X = _taken(table.numbers, np.array(columns, int))
    worded = set(table.worded_columns)
    for k, j in enumerate(columns):
        if j in worded and len(rows := np.flatnonzero(np.isnan(table.values(j)))):
            places, texts = pd.factorize(table.written(rows, np.full(len(rows), j)))
            X[rows, k] = np.array([number_in(text, coding.codes.get(j, {})) for text in texts])[places]
    return X


def _taken(numbers: Matrix, columns: np.ndarray) -> Matrix:
    """In blocks, since the table may lie by column and X must lie by row."""
    if sparse.issparse(numbers):
        return numbers[:, columns]
    X = np.empty((len(numbers), len(columns)))
    run_all(lambda rows: np.copyto(X[rows], numbers[rows][:, columns]), slices(len(X), 10 * len(columns)))
    return X


def _completed(table: Table, coding: Coding, numbers: Matrix, notes: list[str]) -> Coded:
    """Empty the cells that hold a code for no value, and put the categories and the words in their places."""
    numeric = coding.numeric
    _note_words(table, numbers, numeric, notes)
    _empty_codes(table, coding, numbers, notes)
    _check_sizes(table, numbers, numeric)
    if n_gaps := np.count_nonzero(np.isnan(numbers if isinstance(numbers, np.ndarray) else numbers.data)):
        notes.append(Diagnostic(f"The columns of numbers have {counted(n_gaps, 'missing value')}.", "gaps"))
    if len(numeric) == len(coding.columns):
        return Coded(numbers, {}, None)

    n_indicators = sum(map(len, coding.categories.values()))
    limits.check_shape(len(table), n_indicators + (0 if sparse.issparse(numbers) else len(numeric)))
    blocks, unseen, start = [], {}, 0
    others = coding.categories | coding.vocabularies
    for j, run in groupby(coding.columns, lambda j: j if j in others else None):
        if j is None:
            width = len(list(run))
            blocks.append(numbers[:, start : start + width])
            start += width
        elif j in coding.vocabularies:
            blocks.append(word_counts(table.text(j), coding.vocabularies[j]))
        else:
            indicators, is_unseen = _indicators(table, j, coding, notes)
            blocks.append(indicators)
            if is_unseen.any():
                unseen[j] = is_unseen
    if not any(map(sparse.issparse, blocks)):
        return Coded(np.hstack(blocks), unseen, None)
    cells = [table.text(j) for j in coding.vocabularies]
    texts = np.array(["\n".join(filter(None, row)) for row in zip(*cells, strict=True)], object)
    X = sparse.hstack([sparse.csr_matrix(block) for block in blocks], "csr")
    return Coded(X, unseen, texts if cells else None)


def _indicators(table: Table, j: int, coding: Coding, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Of shape (rows, levels), and which rows have a level that is not among them."""
    levels, name = coding.categories[j], table.columns[j]
    places, cells = levels_in(table, j, coding.codes.get(j))
    parts = [cell.split("/") if j in coding.genotypes else [cell] for cell in cells]
    owners = np.repeat(np.arange(len(cells)), [len(part) for part in parts])
    spellings = matched([text for part in parts for text in part], levels)
    position = {level: k for k, level in enumerate(levels)}
    found = np.array([position.get(text, -1) for text in spellings])
    is_new = (found < 0) & (spellings != "")
    is_unseen = np.bincount(owners, is_new, len(cells))[places] > 0

    if is_new.any():
        new, known = listed(pd.unique(spellings[is_new])), listed(levels)
        if (found < 0).all() and is_unseen.sum() >= np.clip(len(levels), 2, 10):
            raise DataError(
                f"The column '{name}' of {table.name} has {new}, where the training data has {known}. "
                "Spell the categories alike, or empty the column."
            )
        text = (
            f"Read {new} in '{name}' as missing, in {counted(is_unseen.sum(), 'row')}: training had {known}."
        )
        notes.append(Diagnostic(text, "unseen", "warning", [name]))
    counts = np.zeros((len(cells), len(levels)))
    np.add.at(counts, (owners[found >= 0], found[found >= 0]), 1)
    with np.errstate(invalid="ignore"):
        return (counts / counts.sum(axis=1, keepdims=True))[places], is_unseen


def _empty_codes(table: Table, coding: Coding, X: Matrix, notes: list[str]) -> None:
    names, found, count = [], set(), 0
    for k, j in enumerate(coding.numeric if coding.codes else ()):
        if codes := [float(text) for text, meaning in coding.codes.get(j, {}).items() if not meaning]:
            values = dense(X[:, k : k + 1])[:, 0]
            if len(rows := np.flatnonzero(np.isin(values, codes))):
                names.append(table.columns[j])
                found.update(values[rows].tolist())
                X[rows, k], count = np.nan, count + len(rows)
    if names:
        text = (
            f"Read {listed([spell(code) for code in sorted(found)])} as a code for a missing value, since it "
            f"lies far outside the other values: {counted(count, 'cell')}, in {named('column', names)}."
        )
        notes.append(Diagnostic(text, "missing-code", names=names))


def _check_sizes(table: Table, X: Matrix, columns: list[int]) -> None:
    values = X if isinstance(X, np.ndarray) else X.data
    largest = max(np.fmax.reduce(values, None, initial=0), -np.fmin.reduce(values, None, initial=0))
    if largest > limits.MAX_MAGNITUDE:
        rows, places = (abs(X) > limits.MAX_MAGNITUDE).nonzero()
        what = counted(len(rows), "infinite value" if np.isinf(largest) else "value")
        what += "" if np.isinf(largest) else f" over the limit of {limits.MAX_MAGNITUDE:g} in size"
        raise DataError(
            f"The data has {what}, the first in '{table.columns[columns[places[0]]]}' at "
            f"{table.place(rows[0])}. Put an ordinary number there, empty the cell, or leave the column out."
        )


def _note_words(table: Table, X: Matrix, columns: list[int], notes: list[str]) -> None:
    worded = np.flatnonzero(np.isin(columns, table.worded_columns))
    rows, places = np.isnan(dense(X[:, worded])).nonzero()
    at = np.array(columns, int)[worded[places]]
    cells = table.written(rows, at)
    if words := [text for text in pd.unique(cells) if not is_gap(text)]:
        is_word = pd.Series(cells, dtype=object).isin(words).to_numpy()
        names = [table.columns[j] for j in pd.unique(at[is_word])]
        notes.append(
            f"Read {counted(is_word.sum(), 'cell')} of text as missing: {listed(words)}, "
            f"in {named('column', names)}, first at {table.place(rows[is_word.argmax()])}."
        )
