"""Rows that are not independent, found from the data and turned into groups.

A model that has seen a row's replicate, or the moment before it, predicts that row without having learned
anything about the classes. Keeping such rows on one side of every split is what makes accuracy honest.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.preprocessing import normalize

from ..diagnostics import Diagnostic
from ..numerics.sampling import subsample
from ..runtime.blas import one_blas_thread
from ..runtime.parallel import in_parallel, slices
from .dataset import Dataset
from .statistics import means_by

_FEWEST_ROWS, _CELLS, _FEWEST_COLUMNS, _MOST_COLUMNS = 12, 1_000_000, 12, 500
_PROBES, _NEIGHBOURS, _JUMP, _COMMON_JUMP, _SHARE, _AGREEMENT = 48, 40, 6.0, 2.5, 0.6, 0.9
_CLEAR_JUMP, _CLEAR_SHARE = 40.0, 0.1
_MANY_COARSE, _BLUR, _EXACT_ROWS = 20, 0.15, 8000
_DIRECTIONS, _RECORDED_ROWS, _STRETCHES = 20, 5000, 8


@one_blas_thread()
def with_groups(data: Dataset) -> tuple[Dataset, list[Diagnostic]]:
    """The data with any near copies or stretches of time as its groups, and a sentence if there are any.

    Data that has groups already is returned as it is.
    """
    if data.groups is not None or len(data.y) < _FEWEST_ROWS:
        return data, []
    if isinstance(data.X, np.ndarray):
        fine, coarse = _measurements(data.X, np.flatnonzero(~data.is_in(data.categories)))
    else:
        fine, coarse = _sketch(data.X), np.empty((len(data.y), 0))
    codes = pd.factorize(data.y)[0]
    is_coarse = coarse.shape[1] >= max(_MANY_COARSE, 2 * fine.shape[1])
    for find, Z in (_near_copies, coarse if is_coarse else fine), (_time_order, fine):
        if Z.shape[1] > 1 and (found := find(Z, codes)):
            return replace(data, groups=found[0]), [found[1]]
    return data, []


def _measurements(X: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of the columns with many values, and some with few, on one scale. Gaps are central.

    Coarse columns, such as ratings and genotypes, bunch and tie independent rows too, so they are blurred.
    """
    most, rng = int(np.clip(_CELLS // len(X), _FEWEST_COLUMNS, _MOST_COLUMNS)), np.random.default_rng(0)
    columns = rng.permutation(columns)[: 2 * most]
    sample = np.sort(X[np.ix_(subsample(len(X), 200), columns)], axis=0)  # NaN comes last.
    counts = np.count_nonzero(~np.isnan(sample), axis=0)
    steps = np.count_nonzero(np.diff(sample, axis=0) > 0, axis=0)
    low, high = sample[np.outer([0.1, 0.9], counts - 1).astype(int), np.arange(len(columns))]

    def scaled(is_kept: np.ndarray) -> np.ndarray:
        kept = np.flatnonzero(is_kept & (high > low))[:most]
        Z = (X[:, columns[kept]] - (low + high)[kept] / 2) / (high - low)[kept]
        return np.nan_to_num(np.arcsinh(Z, dtype=np.float32), copy=False)  # It draws the tails in.

    is_fine = steps >= min(10, len(sample) / 2)
    coarse = scaled(~is_fine)
    return scaled(is_fine), coarse + _BLUR * rng.standard_normal(coarse.shape, np.float32)


def _sketch(X: sparse.csr_matrix) -> np.ndarray:
    """Rows of unit length, with their columns added into random buckets, which keeps their distances."""
    (n, p), rng = X.shape, np.random.default_rng(0)
    width = int(np.clip(_CELLS // n, 4 * _FEWEST_COLUMNS, _MOST_COLUMNS))
    buckets = sparse.csr_matrix(
        (rng.choice([-1, 1], p), rng.integers(width, size=p), np.arange(p + 1)), (p, width)
    )
    values = sparse.csr_matrix(
        (np.arcsinh(np.nan_to_num(X.data), dtype=np.float32), X.indices, X.indptr), X.shape
    )
    return (normalize(values, copy=False) @ buckets).astype(np.float32).toarray()


def _near_copies(Z: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, Diagnostic] | None:
    """Small clumps of rows of one class, each far from all other rows, if most of the data lies in them.

    Where the clumps are beyond doubt, a small part of the data is enough.
    """
    n, largest = len(Z), np.bincount(codes)[codes] // 3  # A class is a clump too, but of no replicates.

    def links(rows: np.ndarray) -> tuple[sparse.csr_matrix, np.ndarray]:
        nearest, distances = _neighbours(Z, rows)
        sizes, jumps = _clump_sizes(distances)
        row, place = np.nonzero(np.arange(nearest.shape[1]) < (sizes * (sizes < largest[rows]))[:, None])
        return sparse.csr_matrix(
            (np.ones(len(row), bool), (rows[row], nearest[row, place])), (n, n)
        ), jumps > _CLEAR_JUMP

    probes = subsample(n, _PROBES)  # They spare most data the full search.
    found, is_clear = links(probes)
    first, second = found.nonzero()
    is_clumped = np.isin(probes, first[codes[first] == codes[second]])
    if is_clumped.mean() < 0.75 * _SHARE and np.mean(is_clumped & is_clear) < 0.75 * _CLEAR_SHARE:
        return None
    found, is_clear = links(np.arange(n))
    is_common = np.mean(found.multiply(found.T).getnnz(axis=1) > 0) >= _SHARE
    share, found = (_SHARE, found) if is_common else (_CLEAR_SHARE, sparse.diags(is_clear * 1.0) @ found)
    first, second = (mutual := found.multiply(found.T)).nonzero()
    count, groups = connected_components(mutual, directed=False)
    sizes = np.bincount(groups)[groups]
    is_clumped = (sizes > 1) & (sizes <= np.minimum(largest, _NEIGHBOURS))
    chance = np.mean(np.bincount(codes)[codes]) / n  # That any two rows are of one class.
    if is_clumped.mean() < share or np.mean(codes[first] == codes[second]) < chance + _AGREEMENT * (
        1 - chance
    ):
        return None
    text = (
        f"The {n:,} rows are near copies of {count:,} samples, as technical replicates are, so each "
        "sample's rows are held out together."
    )
    return groups, Diagnostic(text, "groups")


def _neighbours(Z: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each of these rows, nearest first, and their distances."""
    count = min(_NEIGHBOURS, 2 * len(Z) // 3)
    tree = KDTree(Z) if len(rows) > _EXACT_ROWS else None

    def search(part: slice) -> tuple[np.ndarray, np.ndarray]:
        own = rows[part]
        if tree:  # An approximate search finds what is far nearer than the rest, in n log n time.
            distances, nearest = tree.query(Z[own], count + 1, eps=1.2 * np.sqrt(Z.shape[1]))
            return nearest[:, 1:], distances[:, 1:]
        squares = np.einsum("ij,ij->i", Z, Z) - 2 * Z[own] @ Z.T
        squares[np.arange(len(own)), own] = np.inf
        nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
        distances = np.linalg.norm(Z[nearest] - Z[own, None], axis=2)
        order = np.argsort(distances, axis=1)
        return np.take_along_axis(nearest, order, 1), np.take_along_axis(distances, order, 1)

    nearest, distances = zip(
        *in_parallel(search, slices(len(rows), 4 * (_EXACT_ROWS if tree else len(Z)))), strict=True
    )
    return np.vstack(nearest), np.vstack(distances)


def _clump_sizes(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many of each row's neighbours come before a jump in their distances, or 0; and that jump.

    Among independent rows in d dimensions, the steps k·log(r_{k+1} / r_k) from the k-th distance to the next
    are exponential with mean 1/d, whatever the density. So a step many times the mean of the others is the
    edge of a clump, and so is a lesser one that most rows have in the same place.
    """
    k = np.arange(1, distances.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        # An exact tie says nothing here: coarse data has many, and true copies are found apart from this.
        steps = np.nan_to_num(k * np.diff(np.log(distances), axis=1), nan=0, posinf=0)
        jumps = np.nan_to_num(steps * (len(k) - 1) / (steps.sum(axis=1, keepdims=True) - steps))
    is_edge = (jumps > _JUMP) | (np.median(jumps, axis=0) > _COMMON_JUMP)
    edges = is_edge.argmax(axis=1)
    return np.where(is_edge.any(axis=1), edges + 1, 0), jumps[np.arange(len(edges)), edges]


def _time_order(Z: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, Diagnostic] | None:
    """Long stretches of rows, if the class persists from row to row while the measurements drift."""
    n, shares = len(codes), np.bincount(codes) / len(codes)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    if len(starts) > n * (1 - shares @ shares) / 4:  # Shuffled rows change class four times as often.
        return None
    slowness = _autocorrelations(Z[:_RECORDED_ROWS], pd.factorize(codes[:_RECORDED_ROWS])[0])
    # A table that is merely sorted has few runs of each class, and drifts only in what it was sorted by. So
    # the fewer the runs, the more drift is asked for: with one run, in most directions.
    episodes = np.median(np.bincount(codes[starts]))
    if len(slowness) < 2 or not (
        slowness[1] > max(2.2 / episodes, 0.5)
        or (episodes >= 2 and np.sum(slowness > 0.65) >= 3)
        or np.median(slowness) > 0.8
    ):
        return None
    count, is_confounded = max(_STRETCHES, 3 * len(shares)), np.bincount(codes[starts]).min() == 1
    if is_confounded and len(slowness) < 3:  # Points that were listed along a curve.
        return None
    cuts = np.arange(1, count) * n // count
    if not is_confounded:
        # A cut inside a run of one class flatters a model, and a cut between two runs counts against it by
        # as much, since the rows that look most alike then differ in class. So the two kinds take turns.
        runs = np.searchsorted(starts, cuts, side="right") - 1
        cuts = starts[runs] + np.arange(count - 1) % 2 * np.diff(starts, append=n)[runs] // 2
    groups = pd.factorize(np.searchsorted(np.sort(cuts), np.arange(n), side="right"))[0]
    text = (
        "The rows are in time order, and each resembles the last, so they are held out in "
        f"{groups.max() + 1} long stretches."
    )
    if not is_confounded:
        return groups, Diagnostic(text, "groups")
    doubt = "Some class was recorded only once, so drift may still pass for a difference between classes."
    return groups, Diagnostic(f"{text} {doubt}", "groups", "warning")


def _autocorrelations(Z: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """At lag 1, of the uncorrelated mixtures of the columns that change most slowly. The greatest first."""
    residuals = (Z - means_by(Z, codes)[codes])[:, : 5 * _DIRECTIONS]
    U, lengths, _ = linalg.svd(residuals, full_matrices=False, check_finite=False)
    # With few rows for each direction, some mixture is slow by chance.
    changes = np.diff(U[:, lengths > 1e-4 * lengths[0]][:, : min(_DIRECTIONS, len(Z) // 30)], axis=0)
    return 1 - np.linalg.eigvalsh(changes.T @ changes) / 2
