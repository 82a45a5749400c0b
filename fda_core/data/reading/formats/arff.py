"""Weka's ARFF, split into words by Weka's own rules. Python's ARFF libraries know only a part of them."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import nan
from typing import Any

import numpy as np
from scipy import sparse

from ....runtime.progress import pulse
from ...limits import DataError, check_shape, is_mostly_padding
from ...wording import counted, listed
from ..names import label_rank
from ..options import Options
from ..sparse_matrices import triplets
from ..table import Declared, Table, unique_names
from ..typed import check_padding

# A comma is spacing. A quotation runs to the end of the line if it is not closed, and so does a comment.
_WORD = re.compile(r"""'(?:[^'\\]|\\.?)*+'?|"(?:[^"\\]|\\.?)*+"?|[{}]|%.*|[^\s,{}%'"]+""")
_IS_ORNATE = re.compile(r"""['"{}%]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC = ("numeric", "real", "integer")


@dataclass
class _Attribute:
    """As in Weka, every value is held as a number: a word by its place among the attribute's words."""

    name: str
    kind: str
    codes: dict[str, int] = field(default_factory=dict)

    def number(self, word: str) -> float:
        if word in ("?", ""):
            return nan
        value = _unquoted(word)
        if self.kind == "numeric":
            return float(value)
        return self.codes[value] if self.kind == "nominal" else self.codes.setdefault(value, len(self.codes))


def recognizes(utf8: bytes) -> bool:
    return re.match(rb"(?i)(?:\s*+[%#].*+)*+\s*@relation", utf8) is not None


def read(utf8: bytes, options: Options) -> Table:
    lines = enumerate(utf8.decode().split("\n"), 1)
    notes: list[str] = []
    attributes = _header(lines)
    numbers: Any = _rows(lines, attributes, notes)
    is_sparse = sparse.issparse(numbers)
    is_last = attributes[-1].kind == "nominal" and sum(label_rank(a.name) == 2 for a in attributes) != 1
    label = len(attributes) - 1 if is_last else None  # Only a convention, which a telling name overrides.

    # The thousands of {0,1} in a sparse file are their own indicators.
    binary = [["0", "1"]] if is_sparse else []
    worded = [
        j
        for j, a in enumerate(attributes)
        if a.kind != "numeric" and (j == label or list(a.codes) not in binary)
    ]
    codes = numbers[:, worded]
    if is_sparse:
        check_padding(codes.shape[0], len(worded), numbers.nnz)
        codes = codes.toarray()
        rows, places = np.indices(codes.shape).reshape(2, -1)
        numbers = numbers + triplets(
            np.full(codes.size, nan), rows, np.array(worded, int)[places], numbers.shape
        )
        kinds = ["number"] * len(attributes)
    else:
        kinds = np.where(np.isnan(numbers).all(axis=0), "empty", "number").tolist()
        numbers[:, worded] = nan
    texts = {}
    for j, column in zip(worded, np.nan_to_num(codes.T, nan=-1).astype(int), strict=True):
        texts[j] = np.array([*attributes[j].codes, ""], object)[column]
        kinds[j] = "text" if any(texts[j]) else "empty"
    dates = frozenset(j for j in worded if attributes[j].kind == "date")
    declared = Declared(label=label, dates=dates, is_complete=is_sparse)
    return Table(
        unique_names([a.name for a in attributes], notes), kinds, numbers, texts, declared, notes=notes
    )


def _words(line: str) -> list[str]:
    words = _WORD.findall(line)
    return words[:-1] if words and words[-1][0] == "%" else words


def _unquoted(word: str) -> str:
    if word[0] not in "'\"":
        return word
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:].removesuffix(word[0]))


def _header(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        keyword, *rest = _words(line) or [""]
        if keyword.lower() == "@data" and attributes:
            check_shape(1, len(attributes))
            return attributes
        if keyword.lower() != "@attribute":
            continue
        name, kind = _unquoted(rest[0]) if rest else "", rest[1].lower() if rest[1:] else ""
        if kind == "{" and "}" in rest:
            values = dict.fromkeys(map(_unquoted, rest[2 : rest.index("}")]))
            attributes.append(_Attribute(name, "nominal", {value: k for k, value in enumerate(values)}))
        elif kind in ("string", "date"):
            attributes.append(_Attribute(name, kind, {"": 0}))
        elif kind.partition("[")[0] in _NUMERIC:
            attributes.append(_Attribute(name, "numeric"))
        else:
            raise DataError(
                f"The attribute {listed([name])} on line {number:,} is not numeric, string, date or a "
                "list in braces. Correct it. Relational attributes must be made into plain ones first."
            )
    raise DataError("The ARFF file has no @attribute or no @data, and may be truncated. Save it again.")


def _rows(
    lines: Iterator[tuple[int, str]], attributes: list[_Attribute], notes: list[str]
) -> np.ndarray | sparse.csr_matrix:
    """Sparse only if the file is, and a dense table would be far larger."""
    values, places, lengths = array("d"), array("i"), []
    width, n_weighted = len(attributes), 0
    everywhere = array("i", range(width))
    readers: list[Callable[[str], float]] = [attribute.number for attribute in attributes]
    for number, line in lines:
        words = [] if _IS_ORNATE.search(line) else [word.strip() for word in line.split(",")]
        if len(words) != width or not any(words):
            words = _words(line)
        if not words:
            continue
        if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
            words, n_weighted = words[:-3], n_weighted + 1
        try:
            where = everywhere
            if words[0] == "{" and words[-1] == "}":
                where, words = array("i", map(int, words[1:-1:2])), words[2:-1:2]
                if min(where, default=0) < 0 or len(set(where)) < len(where):
                    raise IndexError
            values.extend([readers[j](word) for j, word in zip(where, words, strict=True)])
        except (LookupError, ValueError, OverflowError) as error:
            raise _misfit(number, error, width) from error
        places.extend(where)
        lengths.append(len(where))
        if len(lengths) % 1000 == 0:
            check_shape(len(lengths), width, stored=len(values))
            pulse()
    if not lengths:
        raise DataError("The ARFF file has no data below its header. Choose one that holds a table.")
    if n_weighted:
        notes.append(f"Ignored the weights of {counted(n_weighted, 'row')}: every row counts once.")
    matrix = sparse.csr_matrix((values, places, np.cumsum([0, *lengths])), (len(lengths), width))
    if is_mostly_padding(len(lengths), width, len(values)):
        return matrix.sorted_indices()
    check_shape(*matrix.shape)
    return matrix.toarray()


def _misfit(line: int, error: Exception, width: int) -> DataError:
    if isinstance(error, KeyError):
        problem = f"{listed(error.args)} is not among the values that its attribute lists"
    else:
        problem = f"it needs a value of the declared type for each of the {width:,} attributes"
    return DataError(f"The ARFF file does not fit its header at line {line:,}: {problem}. Correct that line.")
