"""Rows that lie in the chunks of a Dask collection. Only scatters and a bounded sample ever leave a chunk."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from operator import add
from typing import Any, NamedTuple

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
_SHUFFLE = re.compile(r"(disk|task|simple)shuffle|shuffle.?p2p|p2p.?shuffle|hashjoin")
"""Matches the names of the tasks that move a DataFrame's rows between partitions."""
_UNPAIRED = (
    "The rows of X and y cannot be paired, because {}. Take both from one Dask DataFrame, as in "
    "fit(table[columns], table[label])."
)
_CONFIG_LOCK = threading.Lock()
"""Dask's settings belong to the whole process, and overlapping changes would be undone in the wrong order."""


class Chunks:
    """Stands in for the matrix X: it has a shape, a mean, and rows that can be fetched by number."""

    def __init__(self, X: Any, y: Any) -> None:
        import dask

        blocks, label_blocks, labels_alone = paired_chunks(X, y)
        tallies = computed(*map(dask.delayed(_tally), labels_alone))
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
        self._latest: tuple[np.ndarray, tuple[np.ndarray, np.ndarray]] | None = None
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
            # A shuffle may order rows anew on each pass, so rows and their codes must come from the same one.
            if self._latest is None or not np.isin(rows, self._latest[0]).all():
                self._latest = np.unique(rows), computed(self._gathered(np.unique(rows)))[0]
            among, found = self._latest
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
        result, pool = computed(total, None if self._pool else self._gathered(self._places))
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


def computed(*work: Any) -> tuple[Any, ...]:
    """`dask.compute`, telling our watcher how far a local scheduler is. A cluster has its own dashboard."""
    import dask

    def after_task(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        counts = [len(state[name]) for name in ("finished", "ready", "waiting", "running")]
        pulse(fraction=counts[0] / sum(counts))

    return dask.compute(*work, callbacks=[(None, None, None, after_task, None)])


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


class Pairs(NamedTuple):
    """Delayed chunks of whole rows, and the labels of each."""

    rows: list[Any]
    labels: list[Any]
    labels_alone: list[Any]
    """The same labels, in any order within a chunk, but without reading X if that can be avoided."""


def paired_chunks(X: Any, y: Any) -> Pairs:
    """A DataFrame and a Series are paired by their index, and anything else by position."""
    import dask.dataframe

    if X.ndim != 2 or y is None:
        raise Refusal("X must have one sample a row, and y a label for each.")
    if not hasattr(X, "columns"):
        return _by_position(X.rechunk({1: -1}), y)
    if isinstance(y, pd.Series | pd.DataFrame) and X.known_divisions and y.index.is_unique:
        y = dask.dataframe.from_pandas(y, 1)
    return _by_index(X, y) if is_dask(y) and hasattr(y, "divisions") else _by_position(X, y)


def _by_index(X: Any, y: Any) -> Pairs:
    import dask
    import dask.dataframe

    if X.known_divisions and y.known_divisions and X.divisions != y.divisions:
        if (X.divisions[0], X.divisions[-1]) != (y.divisions[0], y.divisions[-1]):
            raise Refusal(_UNPAIRED.format("their indexes differ"))
        y = y.repartition(divisions=X.divisions)
    if X.npartitions != y.npartitions:
        raise Refusal(_UNPAIRED.format("they are partitioned differently"))
    # One expression makes both. Computed apart, each would run its own shuffle, with its own order of rows.
    meta = pd.Series([], dtype=object)
    pairs = chunks_of(
        dask.dataframe.map_partitions(
            _paired, X, y, meta=meta, align_dataframes=False, enforce_metadata=False
        )
    )
    rows, labels = ([dask.delayed(_side)(pair, side) for pair in pairs] for side in (0, 1))
    return Pairs(rows, labels, chunks_of(y))


def _paired(X: pd.DataFrame, y: pd.Series) -> pd.Series:
    if not X.index.equals(y.index):
        if not (X.index.is_unique and len(X) == len(y) and X.index.isin(y.index).all()):
            raise Refusal(_UNPAIRED.format("their indexes differ"))
        y = y.reindex(X.index)
    return pd.Series([(X, y)])


def _side(pair: pd.Series, side: int) -> Any:
    return pair.iloc[0][side]


def _by_position(X: Any, y: Any) -> Pairs:
    import dask.array

    if _is_shuffled(X) or _is_shuffled(y):
        raise Refusal(_UNPAIRED.format("a merge, shuffle or sort has left the rows in no fixed order"))
    is_known = not hasattr(X, "columns") and not np.isnan(X.shape[0])
    if (
        not is_dask(y)
        or y.npartitions != X.npartitions
        or (is_known and getattr(y, "chunks", [0])[0] != X.chunks[0])
    ):
        lengths = (
            X.chunks[0]
            if is_known
            else tuple(int(n) for n in computed(*map(dask.delayed(len), chunks_of(X))))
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
    labels = chunks_of(y)
    return Pairs(chunks_of(X), labels, labels)


def _is_shuffled(collection: Any) -> bool:
    from dask.utils import key_split

    return is_dask(collection) and any(_SHUFFLE.search(key_split(key)) for key in collection.__dask_graph__())


def chunks_of(collection: Any) -> list[Any]:
    """One a partition. Left alone, Dask merges those of a few Parquet columns, which parts y from X."""
    import dask

    with _CONFIG_LOCK, dask.config.set({"optimization.tune.active": False}):
        parts = collection.to_delayed()
    return parts if isinstance(parts, list) else parts.ravel().tolist()


def share_right(predict: Callable[[Any], np.ndarray], X: Any, y: Any) -> float:
    """The accuracy of these predictions of each chunk."""
    import dask

    pairs, task = paired_chunks(X, y), dask.delayed(_Task(predict, np.zeros(0)))
    tallies = computed(
        *(dask.delayed(_hits)(task, *pair) for pair in zip(pairs.rows, pairs.labels, strict=True))
    )
    hits, n = np.sum(tallies, axis=0)
    return float(hits / n)


def _hits(task: _Task, X: Any, y: Any) -> tuple[int, int]:
    return int(np.sum(_apply(X, task) == _vector(y))), len(y)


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


def _finite(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise Refusal(_NOT_FINITE)
    return values


def _some(X: Matrix, labels: Labels, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _finite(dense(X[rows])), labels.codes[rows]


def _stacked(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    return np.vstack([X for X, _ in parts]), np.concatenate([codes for _, codes in parts])
