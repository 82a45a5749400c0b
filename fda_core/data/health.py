"""Things about a data set that its owner should know before trusting a fit."""

from __future__ import annotations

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
_REMEDY = "Leave out anything that was derived from the label."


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
    X, owners = dataset.X, dataset.column_of_feature
    classes, codes = encoded(dataset.y)
    sizes, (low, high) = np.bincount(codes), column_range(X)
    is_coded, is_word = (
        _within(dataset.spans(kind), len(low)) for kind in (dataset.categories, dataset.vocabularies)
    )
    # Indicators, word counts and pixels are our own coding, so their ties and sums are nothing to report.
    is_varying, is_image = high > low, dataset.image_shape is not None
    measured = np.flatnonzero(is_varying & ~(is_coded | is_word | is_image))

    def columns(features: np.ndarray) -> list[str]:
        return [dataset.columns[j] for j in pd.unique(owners[features])]

    findings = []
    if leaks := columns(leaking_columns(X, codes, measured)) + leaking_categories(dataset, codes):
        text = f"The label can be read from {named('column', leaks)} alone, which may be a leak. {_REMEDY}"
        findings.append(Diagnostic(text, "leak", "warning", leaks))
    elif pair := columns(leaking_pair(X, codes, measured)):
        text = f"The label can be read from columns {listed(pair)} together, which may be a leak. {_REMEDY}"
        findings.append(Diagnostic(text, "leak", "warning", pair))
    rows, slips = find_wild_cells(X) if isinstance(X, np.ndarray) else (measured[:0], measured[:0])
    if len(wild := np.setdiff1d(_wild(X, low, high), slips)):
        value = max(low[wild[0]], high[wild[0]], key=abs)
        text = (
            f"Values over {_WILD:,} times as far out as the usual ones, such as {value:,.10g}, in "
            f"{named('column', columns(wild))}. They can ruin a fit. If they stand for missing "
            "values, empty those cells; if they are real, take logarithms."
        )
        findings.append(Diagnostic(text, "wild", "warning", columns(wild)))
    elif len(slips):
        text = (
            f"Values far outside all the others, such as {X[rows[0], slips[0]]:,.10g}, in "
            f"{named('column', columns(slips))} of {named('sample', pd.unique(dataset.sample_names[rows]))}. "
            "By default such a value counts as missing."
        )
        findings.append(Diagnostic(text, "wild", names=columns(slips)))
    if not is_image and (constant := columns(np.flatnonzero(np.bincount(owners, is_varying)[owners] == 0))):
        text = f"Constant, and so of no use: {named('column', constant)}."
        findings.append(Diagnostic(text, "constant", names=constant))
    _, first, family = np.unique(_fingerprints(X)[measured], return_index=True, return_inverse=True)
    originals = measured[first[family]]
    if copies := columns(measured[originals != measured]):
        sources = columns(originals[originals != measured])
        text = f"Repeated: {named('column', copies)}, the same as {listed(sources)}."
        findings.append(Diagnostic(text, "repeated", names=copies))
    rank = _rank(X, measured, np.maximum(high, -low)[measured])
    if rank is not None and rank < min(len(measured), X.shape[0] - 1):
        cause = "columns" if len(measured) < X.shape[0] else "samples or columns"
        text = (
            f"Some {cause} follow from others, as a total does from its parts: the {len(measured):,} "
            f"columns of numbers hold only as much as {rank:,} would."
        )
        findings.append(Diagnostic(text, "rank"))
    if tiny := [str(name) for name in classes[sizes < TINY_CLASS]]:
        text = f"Fewer than {TINY_CLASS} samples, too few to validate well, in {named('class', tiny)}."
        findings.append(Diagnostic(text, "tiny-class", names=tiny))
    return findings


def _within(spans: tuple[tuple[int, int], ...], width: int) -> np.ndarray:
    is_inside = np.zeros(width, bool)
    for start, stop in spans:
        is_inside[start:stop] = True
    return is_inside


def _wild(X: Matrix, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Dense columns whose range dwarfs that of their middle 80%, as a code such as 9999999 makes it."""
    if not isinstance(X, np.ndarray):
        return np.zeros(0, int)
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
