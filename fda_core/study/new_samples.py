"""New samples in any form that a user has them, brought to the features of a study's data."""

from __future__ import annotations

import io
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from ..data import Dataset, Preprocessor, Unknowns, read_unknowns
from ..data.columns import by_column, on_columns
from ..data.wording import counted, named
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..numerics.rows import Matrix

_FILES = str | os.PathLike | io.IOBase


def read(new: Any, columns: Dataset, preprocessor: Preprocessor, **options: Any) -> Unknowns:
    """The samples with every feature of `columns`, of which they must bring those that the model needs."""
    if isinstance(new, Unknowns):
        return new
    new, (wanted, places) = _in_one_form(new, columns), needed(columns, preprocessor)
    if isinstance(new, np.ndarray) or sparse.issparse(new):
        return _from_array(new, columns)
    try:
        if isinstance(new, Dataset):
            unknowns = _from_dataset(new, wanted)
        else:
            unknowns = read_unknowns(new, wanted, columns.columns, **options)
    except Refusal as refusal:
        if (step := preprocessor.whole_row_step()) and preprocessor.top_k:
            raise Refusal(
                f"{refusal} Give every column, not only the panel: {step} needs whole rows."
            ) from None
        raise
    return replace(unknowns, X=_widened(unknowns.X, places, len(columns.feature_names)))


def needed(data: Dataset, preprocessor: Preprocessor) -> tuple[Dataset, np.ndarray]:
    """The columns that a new file must have, and the places of their features among all."""
    features = preprocessor.needed_columns()
    if len(features) == len(data.feature_names):
        return data, features
    owners = data.column_of_feature
    places = np.flatnonzero(np.isin(owners, owners[features]))
    names = [data.feature_names[j] for j in places]
    kept = [data.columns[j] for j in np.unique(owners[features])]
    return replace(data, X=data.X[:, places], feature_names=names, feature_columns=kept), places


def _in_one_form(new: Any, columns: Dataset) -> Any:
    """A matrix of numbers, a Dataset, or else something that the reader takes."""
    if isinstance(new, dict):  # Of columns, or else one sample.
        return pd.DataFrame(new if all(map(np.ndim, new.values())) else [new])
    if isinstance(new, pd.Series) and new.index.isin(columns.columns).any():
        return pd.DataFrame([new])
    if _is_picture(new):
        new = [new]
    if not isinstance(new, list | tuple | pd.Series | np.ndarray):
        if isinstance(new, _FILES | pd.DataFrame | Dataset) or hasattr(new, "read") or sparse.issparse(new):
            return new
        raise Refusal(
            f"Give the new samples as a file, a DataFrame or an array, not as {type(new).__name__}."
        )
    if isinstance(new, np.ndarray) and new.dtype.kind not in "OU":
        return new
    if len(new) and all(isinstance(item, dict) for item in new):
        return pd.DataFrame(list(new))
    if any(map(_is_picture, new)):
        return [_as_file(item, number) if _is_picture(item) else item for number, item in enumerate(new, 1)]
    if (columns.vocabularies or columns.image_shape) and any(isinstance(item, _FILES) for item in new):
        return list(new)
    has_names = isinstance(new, pd.Series) and not isinstance(new.index, pd.RangeIndex)
    return pd.DataFrame([new]) if has_names else np.array(new, object)


def _is_picture(item: Any) -> bool:
    """Whether it is one of Pillow's images, which is told without loading Pillow."""
    return hasattr(type(item), "getbands")


def _as_file(picture: Any, number: int) -> io.BytesIO:
    """So that it is prepared just as the training images were. TIFF takes every mode, and loses nothing."""
    picture.save(file := io.BytesIO(), "TIFF", compression="raw", exif=picture.getexif())
    file.name = Path(getattr(picture, "filename", "") or f"image {number}").name
    return file


def _from_dataset(new: Dataset, wanted: Dataset) -> Unknowns:
    """It was coded on its own, so it may lack some of the levels and words, and have others."""
    position = {name: j for j, name in enumerate(new.feature_names)}
    sources = np.array([position.get(name, -1) for name in wanted.feature_names])
    coded, owners = new.categories | new.vocabularies, wanted.column_of_feature
    lacking = (wanted.columns[j] for j in np.unique(owners[sources < 0]))
    if missing := [name for name in lacking if name not in coded]:
        raise Refusal(f"{new.name} lacks {named('feature', missing)}.")
    X = by_column(new.X[:, sources], lambda x, is_there: np.where(is_there, x, 0), sources >= 0)
    names, unseen = [name for name in wanted.columns if name in wanted.categories], {}
    for name, (start, stop) in zip(names, wanted.spans(names), strict=True):
        totals = np.asarray(X[:, start:stop].sum(axis=1)).ravel()
        if (totals == 0).any():
            unseen[name] = totals == 0
            X = on_columns(X, owners == owners[start], partial(_emptied, rows=totals == 0), as_dense=True)
    return Unknowns(X, new.sample_names, [], new.y.astype(str), unseen=unseen)


def _from_array(new: Any, columns: Dataset) -> Unknowns:
    width = len(columns.feature_names)
    new = new if sparse.issparse(new) else np.atleast_2d(new)
    if (shape := columns.image_shape) and new.shape[-len(shape) :] == shape:
        new = new.reshape(-1, width)
    elif shape and new.shape[1:] != (width,):
        raise Refusal(
            f"The study's images have the shape {shape}, and the array has {new.shape}. Give image files or "
            "Pillow images, which are resized to match."
        )
    try:
        X = check_array(new, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan")
    except (ValueError, TypeError) as error:
        raise Refusal(f"The new samples are not a matrix of numbers: {error}") from error
    if X.shape[1] != width:
        raise Refusal(
            f"The new samples have {counted(X.shape[1], 'column')}, and the study has {width:,}. An "
            "array is matched by order: give every feature, or a DataFrame with their names."
        )
    note = Diagnostic("An array has no column names, so they were matched by order.", "reading")
    X = sparse.csr_matrix(X) if sparse.issparse(X) else X
    return Unknowns(X, np.arange(1, X.shape[0] + 1).astype(str), [note])


def _widened(X: Matrix, places: np.ndarray, width: int) -> Matrix:
    if X.shape[1] == width:
        return X
    if sparse.issparse(X):
        return sparse.csr_matrix((X.data, places[X.indices], X.indptr), (X.shape[0], width))
    wide = np.zeros((len(X), width))
    wide[:, places] = X
    return wide


def _emptied(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(rows[:, None], np.nan, X)
