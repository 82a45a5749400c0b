"""A table from named arrays, as NumPy, MATLAB and R save them: a matrix, and vectors about its samples."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..limits import DataError, check_shape
from ..wording import listed, named
from .layout.cells import spell
from .options import Options
from .table import TRANSPOSED, Table
from .typed import declaring, from_frame, from_matrix, matrix_orientation

_MATRIX_NAMES = ("x", "fea", "data", "features", "images", "inputs")
_LABEL_NAMES = ("y", "gnd", "label", "labels", "target", "targets", "class", "classes", "t")
_ID_NAMES, _GROUP_NAMES = ("sample_names", "ids", "id"), ("groups", "subjects")
_ABOUT_FEATURES = ("feature_names", "image_shape")
_SIDE = re.compile(r"(?i)[._]?(train|test)(?:ing)?[._]?")


def check_array(shape: tuple[int, ...]) -> None:
    rows, columns = math.prod(shape[:1]), math.prod(shape[1:])
    check_shape(*((columns, 1) if rows == 1 else (rows, columns)))


def from_arrays(arrays: dict[str, Any], options: Options) -> Table:
    arrays = _sides_joined(arrays)
    if len(arrays) == 1:
        [(name, value)] = arrays.items()
        is_new_sample = math.prod(value.shape) == len(options.expected_columns)
        if is_new_sample and value.ndim == 1:
            arrays = {name: value[None]}
        elif (
            _is_vector(value) and not is_new_sample and (value.ndim == 1 or name.lower() not in _MATRIX_NAMES)
        ):
            labels = from_frame(pd.DataFrame({"label": _vector(value, name)}), [])
            return declaring(labels, label=0)
    matrices = [name for name, value in arrays.items() if value.ndim > 1 and value.dtype.kind in "biuf"]
    x_name = _pick(
        matrices, _MATRIX_NAMES, [n for n in matrices if len(arrays) == 1 or not _is_vector(arrays[n])]
    )
    if x_name is None:
        raise DataError(
            f"No array is clearly the features: the file has {listed(list(arrays)) or 'none'}. "
            "Save one matrix of real numbers as X, and its labels as y."
        )
    X = arrays.pop(x_name)
    about = {name: _vector(arrays.pop(name), name) for name in _ABOUT_FEATURES if name in arrays}
    vectors = [
        name for name, value in arrays.items() if _is_vector(value) and max(value.shape, default=1) in X.shape
    ]
    plausible = [name for name in vectors if name not in ("is_test", *_ID_NAMES, *_GROUP_NAMES)]
    y_name = _pick(list(arrays), _LABEL_NAMES, plausible)
    facts = {} if y_name is None else {"label": _vector(arrays.pop(y_name), y_name)}
    notes = [f"Read the features from '{x_name}'" + (f" and the labels from '{y_name}'." if y_name else ".")]

    orientation = matrix_orientation(X.shape, len(facts["label"]) if facts else options.n_labels, options)
    if orientation == "columns":
        X = _samples_first(X)
        notes.append(TRANSPOSED)
    n, p = X.shape[0], math.prod(X.shape[1:])
    if facts and (count := len(facts["label"])) != n:
        raise DataError(
            f"'{x_name}' has {n:,} samples but '{y_name}' has {count:,} labels. Give one for each."
        )
    for name in vectors:
        if name in arrays and name not in facts and math.prod(arrays[name].shape) == n:
            facts[name] = _vector(arrays.pop(name), name)
    if arrays:
        notes.append(f"Did not use {named('array', list(arrays))}.")

    at = {name: j for j, name in enumerate(facts)}
    names = about.get("feature_names", ())
    table = from_matrix(
        X.reshape(n, p) if X.ndim > 2 else X,
        list(map(spell, names)) if len(names) == p else None,
        from_frame(pd.DataFrame(facts, index=range(n)), notes),
        notes,
        label=at.get("label"),
        ids=tuple(at[name] for name in _ID_NAMES if name in at),
        group=next((at[name] for name in _GROUP_NAMES if name in at), None),
        is_test=_split_column(facts, at),
        image_shape=_image_shape(about.get("image_shape", _picture(X.shape[1:])), p),
    )
    return replace(table, orientation=orientation)


def _sides_joined(arrays: dict[str, Any]) -> dict[str, Any]:
    """x_train and x_test, or train.X and test.X, become one X with `is_test`, if both have labels."""
    sides: dict[str, dict[str, str]] = {"train": {}, "test": {}}
    for name in arrays:
        base = _SIDE.sub("", name, 1)
        if (
            (found := _SIDE.search(name))
            and base.lower() in _MATRIX_NAMES + _LABEL_NAMES
            and base not in arrays
        ):
            sides[found[1].lower()][base] = name
    train, test = ({base: arrays[name] for base, name in side.items()} for side in sides.values())
    rest = {name: value for name, value in arrays.items() if name not in sides["train"].values()}
    x, y = (_pick(list(train), usual, []) for usual in (_MATRIX_NAMES, _LABEL_NAMES))
    if not (x and y and x in test and y in test):
        return rest | train
    labels = [_vector(side[y], y) for side in (train, test)]
    matrices = [train[x], test[x]]
    if any(X.shape[0] != len(part) == X.shape[-1] for X, part in zip(matrices, labels, strict=True)):
        matrices = [_samples_first(X) for X in matrices]
    if matrices[0].shape[1:] != matrices[1].shape[1:] or matrices[1].shape[0] != len(labels[1]):
        return rest | train
    X = sparse.vstack(matrices, "csr") if any(map(sparse.issparse, matrices)) else np.concatenate(matrices)
    rest = {name: value for name, value in rest.items() if name not in (sides["test"][x], sides["test"][y])}
    return rest | {
        x: X,
        y: np.concatenate(labels),
        "is_test": np.repeat([False, True], list(map(len, labels))),
    }


def _samples_first(X: Any) -> Any:
    return X.T if X.ndim == 2 else np.moveaxis(X, -1, 0)


def _picture(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of one sample, if it could be that of an image."""
    if len(shape) == 3 and shape[2] == 1:
        return shape[:2]
    return shape if len(shape) == 2 or shape[2:] == (3,) else ()


def _split_column(facts: dict[str, Any], at: dict[str, int]) -> int | None:
    if "is_test" not in facts:
        return None
    if not np.isin(facts["is_test"], (0, 1)).all():
        raise DataError("'is_test' must be true or false for each sample. Mend it, or leave it out.")
    return at["is_test"] if 0 < np.sum(facts["is_test"]) < len(facts["is_test"]) else None


def _image_shape(given: Any, n_features: int) -> tuple[int, ...] | None:
    shape = tuple(map(int, given))
    if shape and (not _picture(shape) or min(shape) < 1 or math.prod(shape) != n_features):
        raise DataError(f"'image_shape' must be a height and a width that make {n_features:,} features.")
    return _picture(shape) or None


def _is_vector(value: Any) -> bool:
    return math.prod(value.shape) == max(value.shape, default=1)


def _pick(names: list[str], usual: tuple[str, ...], plausible: list[str]) -> str | None:
    # The last word counts, as in study.X, or in irisTargets from MATLAB's own examples.
    endings = {name: re.split(r"\.|(?<=[a-z])(?=Inputs$|Targets$)", name)[-1].lower() for name in names}
    names = sorted(names, key=len)
    by_convention = [name for wanted in usual for name in names if endings[name] == wanted]
    return by_convention[0] if by_convention else plausible[0] if len(plausible) == 1 else None


def _vector(value: Any, name: str) -> np.ndarray:
    if sparse.issparse(value):
        check_array(value.shape)
        value = value.toarray()
    if value.dtype == object:  # A cell array, whose cells are arrays themselves.
        return np.array(
            [np.asarray(cell).item() if np.size(cell) == 1 else "" for cell in value.ravel()], object
        )
    if _is_vector(value):
        return value.ravel().astype(value.dtype.newbyteorder("="))
    for axis in (1, 0) if value.ndim == 2 else ():  # One-hot, with a sample in each row or in each column.
        if ((value == 1).sum(axis=axis) == 1).all():
            return (value == 1).argmax(axis=axis) + 1
    raise DataError(f"'{name}' has the shape {value.shape}. Save it with one label for each sample.")
