"""The words in which the schema of a saved file is written, and the check of a tree against it.

A schema is a dict of fields, a list of one schema (any number of those), a set (one of its members), a type,
or one of the classes here. Sizes have names. The first field to use a name fixes it, for the rest of its dict
and for the dicts inside.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

Sizes: TypeAlias = dict[str, int]
_LARGEST = 1e200
"""No fit leaves more, and it can still be multiplied by a value of the data."""


@dataclass(frozen=True)
class Array:
    """An array, or with no `shape` one number.

    Attributes
    ----------
    kinds : NumPy's letters for the types that it may have.
    shape : the names of its sizes, such as "n p". A digit stands for itself.
    low, high : the range of its values, with both ends.
    below : the name of a size that its values index.
    """

    kinds: str
    shape: str = ""
    low: float = -_LARGEST
    high: float = _LARGEST
    below: str | None = None
    has_gaps: bool = False
    may_be_sparse: bool = False

    def check(self, value: Any, sizes: Sizes, place: str) -> None:
        if self.may_be_sparse and sparse.issparse(value):
            values = value.data
        else:
            is_number = not self.shape and isinstance(value, int | float | np.generic)
            _require(
                is_number or isinstance(value, np.ndarray), place, "is not the numbers that it should be"
            )
            values = value = np.asarray(value)
        names = self.shape.split()
        _require(values.dtype.kind in self.kinds and value.ndim == len(names), place, "is of the wrong type")
        for name, size in zip(names, value.shape, strict=True):
            _require(_agrees(name, size, sizes), place, "is of the wrong size")
        if values.size and values.dtype.kind in "iuf":
            least, greatest = (np.fmin, np.fmax) if self.has_gaps else (np.minimum, np.maximum)
            ends = float(least.reduce(values, None)), float(greatest.reduce(values, None))
            low, high = (0, sizes[self.below] - 1) if self.below else (self.low, self.high)
            is_possible = all(low <= end <= high or (self.has_gaps and np.isnan(end)) for end in ends)
            _require(is_possible, place, "has an impossible value")


@dataclass(frozen=True)
class Size:
    """A whole number that is the size of this name."""

    name: str


@dataclass(frozen=True)
class Maybe:
    """A field that may be null, or left out."""

    schema: Any


@dataclass(frozen=True)
class Named:
    """A dict with any names, each of which has such a value."""

    schema: Any


@dataclass(frozen=True)
class Where:
    """A schema, and a further condition on the values that pass it."""

    schema: Any
    condition: Callable[[Any], object]


def check(value: Any, schema: Any, sizes: Sizes, place: str) -> None:
    """Raise a ValueError that names the first place where the value departs from the schema."""
    match schema:
        case Maybe():
            if value is not None:
                check(value, schema.schema, sizes, place)
        case Array():
            schema.check(value, sizes, place)
        case Where():
            check(value, schema.schema, sizes, place)
            _require(bool(schema.condition(value)), place, "has an impossible value")
        case Size():
            _require(type(value) is int and _agrees(schema.name, value, sizes), place, "is the wrong size")
        case Named():
            check(value, dict, sizes, place)
            check(list(value), [str], sizes, place)
            check(list(value.values()), [schema.schema], sizes, place)
        case dict():
            check(value, dict, sizes, place)
            own = dict(sizes)
            for key, field in schema.items():
                check(value.get(key), field, own, f"{place}.{key}".lstrip("."))
        case list():
            check(value, list | tuple, sizes, place)
            for item in value:
                check(item, schema[0], sizes, place)
        case set():
            _require(isinstance(value, str | None) and value in schema, place, "is none of its choices")
        case _:
            _require(isinstance(value, schema), place, "is missing, or of the wrong type")


def _agrees(name: str, size: int, sizes: Sizes) -> bool:
    return size == (int(name) if name.isdigit() else sizes.setdefault(name, size))


def _require(condition: bool, place: str, otherwise: str) -> None:
    if not condition:
        raise ValueError(f"{place or 'it'} {otherwise}")
