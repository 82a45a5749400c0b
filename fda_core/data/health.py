"""Things about a data set that its owner should know before trusting a fit."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..diagnostics import Diagnostic
from ..numerics.labels import encoded
from ..numerics.sampling import subsample
from .dataset import Dataset, Matrix
from .leaks import leaking_categories, leaking_columns, leaking_pair
from .outliers import find_wild_cells
from .statistics import column_range
from .wording import listed, named

TINY_CLASS = 5
_RANK_OPERATIONS, _RANK_ORDER = 2e9, 1000
_BLOCK_CELLS = 50_000
_WILD = 1000


def health_report(dataset: Dataset) -> list[Diagnostic]:
    """Look for leaks, wild values, useless columns and tiny classes.

    Parameters
    ----------
    dataset : Dataset

    Returns
    -------
    list of Diagnostic
        At most one of each `kind`, the gravest first, each with a `text` and the `names` concerned.
    """
    classes, codes = encoded(dataset.y)
    low, high = column_range(dataset.X)
    # Indicators, word counts and pixels are our own coding, so their ties and sums are nothing to report.
    is_coded, is_image = dataset.is_in(dataset.categories | dataset.vocabularies), bool(dataset.image_shape)
    measured = np.flatnonzero((high > low) & ~(is_coded | is_image))
    findings = [*_leaks(dataset, codes, measured), *_wild_values(dataset, low, high)]
    # Nor are those of a table that is nearly all zeros, where most columns are rare words or genes.
    if not is_image and (isinstance(dataset.X, np.ndarray) or dataset.X.nnz > 0.1 * np.prod(dataset.X.shape)):
        findings += _useless_columns(dataset, measured, low, high)
    if tiny := [str(name) for name in classes[np.bincount(codes) < TINY_CLASS]]:
        text = f"Fewer than {TINY_CLASS} samples, too few to validate well, in {named('class', tiny)}."
        findings.append(Diagnostic(text, "tiny-class", names=tiny))
    return findings


def _columns(data: Dataset, features: np.ndarray) -> list[str]:
    return [data.columns[j] for j in pd.unique(data.column_of_feature[features])]


def _leaks(data: Dataset, codes: np.ndarray, measured: np.ndarray) -> Iterator[Diagnostic]:
    alone = _columns(data, leaking_columns(data.X, codes, measured)) + leaking_categories(data, codes)
    if leaks := alone or _columns(data, leaking_pair(data.X, codes, measured)):
        text = (
            f"The label can be read from {named('column', leaks)} {'alone' if alone else 'together'}, which "
            "may be a leak. Leave out anything that was derived from the label."
        )
        yield Diagnostic(text, "leak", "warning", leaks)


def _wild_values(data: Dataset, low: np.ndarray, high: np.ndarray) -> Iterator[Diagnostic]:
    if not isinstance(X := data.X, np.ndarray):
        return
    rows, slips = find_wild_cells(X)
    if len(wild := np.setdiff1d(_dwarfed(X, low, high), slips)):
        value, names = max(low[wild[0]], high[wild[0]], key=abs), _columns(data, wild)
        text = (
            f"Values over {_WILD:,} times as far out as the usual ones, such as {value:,.10g}, in "
            f"{named('column', names)}. They can ruin a fit. If they stand for missing "
            "values, empty those cells; if they are real, take logarithms."
        )
        yield Diagnostic(text, "wild", "warning", names)
    elif names := _columns(data, slips):
        text = (
            f"Values far outside all the others, such as {X[rows[0], slips[0]]:,.10g}, in "
            f"{named('column', names)} of {named('sample', pd.unique(data.sample_names[rows]))}. "
            "By default such a value counts as missing."
        )
        yield Diagnostic(text, "wild", names=names)


def _useless_columns(
    data: Dataset, measured: np.ndarray, low: np.ndarray, high: np.ndarray
) -> Iterator[Diagnostic]:
    X, owners = data.X, data.column_of_feature
    if constant := _columns(data, np.flatnonzero(np.bincount(owners, high > low)[owners] == 0)):
        yield Diagnostic(
            f"Constant, and so of no use: {named('column', constant)}.", "constant", names=constant
        )
    _, first, family = np.unique(_fingerprints(X)[measured], return_index=True, return_inverse=True)
    originals = measured[first[family]]
    if copies := _columns(data, measured[originals != measured]):
        sources = _columns(data, originals[originals != measured])
        text = f"Repeated: {named('column', copies)}, the same as {listed(sources)}."
        yield Diagnostic(text, "repeated", names=copies)
    rank = _rank(X, measured, np.maximum(high, -low)[measured])
    if rank is not None and rank < min(len(measured), X.shape[0] - 1):
        cause = "columns" if len(measured) < X.shape[0] else "samples or columns"
        text = (
            f"Some {cause} follow from others, as a total does from its parts: the {len(measured):,} "
            f"columns of numbers hold only as much as {rank:,} would."
        )
        yield Diagnostic(text, "rank")


def _dwarfed(X: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Columns whose range dwarfs that of their middle 80%, as a code such as 9999999 makes it."""
    sample = np.sort(X[subsample(len(X), 200)], axis=0)  # NaN comes last.
    counts, columns = np.count_nonzero(~np.isnan(sample), axis=0), np.arange(X.shape[1])
    trim = -(-counts // 10)
    usual = (
        sample[np.maximum(counts - 1 - trim, 0), columns].astype(float) - sample[trim % len(sample), columns]
    )
    return np.flatnonzero((counts >= 10) & (usual > 0) & (high - low > _WILD * usual))


def _fingerprints(X: Matrix) -> np.ndarray:
    """A hash of each column. Integer arithmetic is exact, so equal columns always agree."""
    weights = np.random.PCG64(0).random_raw(int(X.shape[0])) | np.uint64(1)
    total = np.zeros(X.shape[1], np.uint64)
    if isinstance(X, np.ndarray):
        step = max(1, _BLOCK_CELLS // X.shape[1])
        for start in range(0, len(X), step):
            total += np.einsum("i,ij->j", weights[start : start + step], _bits(X[start : start + step]))
    else:
        np.add.at(total, X.indices, np.repeat(weights, np.diff(X.indptr)) * _bits(X.data))
    return total


def _bits(values: np.ndarray) -> np.ndarray:
    bits = np.add(values, 0.0, dtype=float).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
    return bits ^ (bits >> np.uint64(32))  # Round numbers differ only in their high bits.


def _rank(X: Matrix, varying: np.ndarray, magnitudes: np.ndarray) -> int | None:
    """The rank of the standardized columns, with gaps at the mean. None where it would be slow."""
    n, p = X.shape[0], len(varying)
    if not p or min(n, p) > _RANK_ORDER or n * p * max(min(n, p), 200) > _RANK_OPERATIONS:
        return None
    Z = X.take(varying, axis=1) if isinstance(X, np.ndarray) else X[:, varying].toarray()
    Z = Z.astype(float, copy=False)
    Z /= magnitudes  # So that squares neither overflow nor vanish.
    mean = Z.mean(axis=0)
    if np.isnan(mean).any():
        Z = np.nan_to_num(Z - np.nanmean(Z, axis=0), copy=False)
    else:
        Z -= mean
    Z /= np.sqrt(np.einsum("ij,ij->j", Z, Z))
    eigenvalues = np.linalg.eigvalsh(Z.T @ Z if n > p else Z @ Z.T)
    return int(np.count_nonzero(eigenvalues > 1e-12 * eigenvalues[-1]))
