"""Rows that lie in the chunks of a Dask collection. Only scatters and a bounded sample ever leave a chunk."""

from __future__ import annotations

from collections.abc import Callable
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

from ..errors import Refusal
from ..runtime.progress import pulse
from .labels import Labels
from .rows import Matrix, Rows, dense, is_dask
from .sampling import POOL_ROWS, subsample
from .scatter import Scatter

_BRANCHES = 4
"""How many scatters one task adds, and so holds."""


class Chunks:
    """Stands in for the matrix X: it has a shape, a mean, and rows that can be fetched by number."""

    def __init__(self, X: Any, y: Any) -> None:
        import dask

        blocks, label_blocks = _aligned(X, y)
        tallies = dask.compute(*map(dask.delayed(_tally), label_blocks))
        filled = [i for i, (_, counts) in enumerate(tallies) if len(counts)]
        if not filled:
            raise Refusal("X has no rows.")
        lengths = [tallies[i][1].sum() for i in filled]
        self.classes, codes = np.unique(np.concatenate([tallies[i][0] for i in filled]), return_inverse=True)
        counts = np.bincount(codes, np.concatenate([tallies[i][1] for i in filled])).astype(int)

        self.starts = np.cumsum([0, *lengths])
        self.shape = int(self.starts[-1]), len(X.columns) if hasattr(X, "columns") else X.shape[1]
        self.dtype = _float_type(X)
        self._blocks = [
            dask.delayed(_matrix)(blocks[i], self.dtype, n) for i, n in zip(filled, lengths, strict=True)
        ]
        self._labels = [
            dask.delayed(Labels.of)(dask.delayed(_vector)(label_blocks[i]), self.classes) for i in filled
        ]
        self._places = subsample(self.shape[0], POOL_ROWS)
        self._pool: tuple[np.ndarray, np.ndarray] | None = None
        self._mean: np.ndarray | None = None
        self.labels = Labels(_Codes(self), len(self.classes))  # type: ignore[arg-type]
        vars(self.labels)["counts"] = counts

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.fetch(rows)[0]

    def fetch(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These rows and their class codes."""
        if self._pool is not None and np.isin(rows, self._places).all():
            found, among = self._pool, self._places
        else:
            found = self._gathered(among := np.unique(rows)).compute()
        places = np.searchsorted(among, rows)
        return found[0][places], found[1][places]

    def mean(self, axis: int = 0, dtype: type = float) -> np.ndarray:
        if self._mean is None:
            self._mean = self._summed(_column_sums) / self.shape[0]
        return self._mean

    def scatter(self, mapping: Callable[[Matrix], np.ndarray] | None = None, width: int = 0) -> Scatter:
        return self._summed(_scatter, mapping, width)

    def _summed(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """One pass and a tree reduction. The first pass also brings the sample."""
        import dask
        import dask.bag

        shared = [
            dask.delayed(argument, traverse=False) for argument in arguments
        ]  # Sent once, not with each task.
        parts = [dask.delayed(work)(*pair, *shared) for pair in zip(self._blocks, self._labels, strict=True)]
        total = dask.bag.from_delayed(parts).fold(add, split_every=_BRANCHES).to_delayed()
        with watched():
            result, pool = dask.compute(total, None if self._pool else self._gathered(self._places))
        self._pool = self._pool or pool
        return result

    def _gathered(self, rows: np.ndarray) -> Any:
        import dask

        own = np.split(rows, np.searchsorted(rows, self.starts[1:-1]))
        chunks = zip(self._blocks, self._labels, own, self.starts, strict=False)
        parts = [
            dask.delayed(_some)(X, labels, some - start) for X, labels, some, start in chunks if len(some)
        ]
        return dask.delayed(_stacked)(parts)


class _Codes:
    def __init__(self, chunks: Chunks) -> None:
        self.chunks = chunks

    def __len__(self) -> int:
        return self.chunks.shape[0]

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.chunks.fetch(rows)[1]


def watched() -> Any:
    """Tells our watcher how far Dask's local schedulers are. A cluster has its own dashboard for that."""
    from dask.callbacks import Callback

    def after_task(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        counts = [len(state[name]) for name in ("finished", "ready", "waiting", "running")]
        pulse(fraction=counts[0] / sum(counts))

    return Callback(posttask=after_task)


def mapped_lazily(X: Any, work: Callable[[np.ndarray], np.ndarray], example: np.ndarray) -> Any:
    """A Dask array of work(chunk). `example` is the result for one row."""
    import dask

    rows = X.astype(_float_type(X)).to_dask_array() if hasattr(X, "columns") else X.rechunk({1: -1})
    shape: dict[str, Any] = (
        {"drop_axis": 1} if example.ndim == 1 else {"chunks": (rows.chunks[0], example.shape[1:])}
    )
    return rows.map_blocks(_apply, dask.delayed(_Task(work, example[:0])), meta=example[:0], **shape)


class _Task:
    def __init__(self, work: Callable[[np.ndarray], np.ndarray], nothing: np.ndarray) -> None:
        self.work, self.nothing = work, nothing


def _apply(block: Matrix, task: _Task) -> np.ndarray:
    return task.work(block) if block.shape[0] else task.nothing


def _aligned(X: Any, y: Any) -> tuple[list[Any], list[Any]]:
    """The chunks of whole rows, and the labels of each."""
    import dask.array

    if X.ndim != 2 or y is None:
        raise Refusal("X must have one sample a row, and y a label for each.")
    X = X if hasattr(X, "columns") else X.rechunk({1: -1})
    is_known = not hasattr(X, "columns") and not np.isnan(X.shape[0])
    if (
        not is_dask(y)
        or y.npartitions != X.npartitions
        or (is_known and getattr(y, "chunks", [0])[0] != X.chunks[0])
    ):
        lengths = (
            X.chunks[0]
            if is_known
            else tuple(int(n) for n in dask.compute(*map(dask.delayed(len), chunks_of(X))))
        )
        y = (
            y.to_dask_array()
            if hasattr(y, "to_dask_array")
            else dask.array.asarray(y if is_dask(y) else np.asarray(y))
        )
        y = y.copy().compute_chunk_sizes() if np.isnan(y.shape[0]) else y
        if len(y) != sum(lengths):
            raise Refusal(f"X has {sum(lengths):,} rows, but y has {len(y):,} labels.")
        y = y.rechunk({0: lengths})
    return chunks_of(X), chunks_of(y)


def chunks_of(collection: Any) -> list[Any]:
    """One a partition. Left alone, Dask merges those of a few Parquet columns, which parts y from X."""
    import dask

    with dask.config.set({"optimization.tune.active": False}):
        parts = collection.to_delayed()
    if not isinstance(parts, list):
        return parts.ravel().tolist()
    # Older versions lack that switch, and must read every column instead.
    return parts if len(parts) == collection.npartitions else collection.to_delayed(optimize_graph=False)


def _float_type(X: Any) -> np.dtype:
    types = set(X.dtypes) if hasattr(X, "columns") else {X.dtype}
    return np.dtype(np.float32 if types == {np.dtype(np.float32)} else np.float64)


def _vector(labels: Any) -> np.ndarray:
    return np.asarray(labels).ravel()


def _tally(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    labels = _vector(labels)
    if pd.isna(labels).any():
        raise Refusal("y has missing labels (NaN). Leave those rows out.")
    codes, found = pd.factorize(labels)
    if len(found):
        check_classification_targets(found[:20] if found.dtype.kind != "f" else labels)
    return found, np.bincount(codes, minlength=len(found))


def _matrix(block: Any, dtype: np.dtype, length: int) -> Matrix:
    if block.shape[0] != length:
        raise Refusal(
            f"A chunk of X has {block.shape[0]:,} rows, and its labels {length:,}. Chunk them alike."
        )
    return check_array(block, accept_sparse="csr", dtype=dtype, ensure_all_finite=False)


def _column_sums(X: Matrix, labels: Labels) -> list[np.ndarray]:
    return [_finite(np.asarray(X.sum(axis=0, dtype=float)).ravel())]


def _scatter(X: Matrix, labels: Labels, mapping: Any, width: int) -> list[Scatter]:
    try:
        return [Scatter.of(Rows(X, mapping, width), labels)]
    except FloatingPointError:
        raise Refusal(_NOT_FINITE) from None


_NOT_FINITE = (
    "X has a missing value (NaN), an infinity, or values whose products overflow. Fill or drop them."
)


def _finite(sums: np.ndarray) -> np.ndarray:
    if not np.isfinite(sums).all():
        raise Refusal(_NOT_FINITE)
    return sums


def _some(X: Matrix, labels: Labels, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return dense(X[rows]), labels.codes[rows]


def _stacked(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    return np.vstack([X for X, _ in parts]), np.concatenate([codes for _, codes in parts])
