"""A study of more rows than one machine holds: fitted on Dask, judged on held-out rows, kept as a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.array
import numpy as np
import pandas as pd

from ..data import Dataset, Preprocessor
from ..data.parts import Parts
from ..data.wording import named
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.stored import restore, store
from ..evaluation.intervals import wilson_interval
from ..evaluation.scores import UNEVEN
from ..numerics.chunks import chunks_of, computed
from ..numerics.labels import encoded
from ..runtime.progress import tracked
from .classification import Classification
from .migration import order_classes
from .predictor import Predictor
from .study import Study

_AT_ONCE = 4
"""How many chunks' predictions are fetched before they are written."""


@dataclass(frozen=True)
class Tally:
    """How rows were classified, where they are too many to keep for an `Evaluation`."""

    confusion: pd.DataFrame
    """True classes down, predicted classes across."""
    units: int | None = None
    """How many of the rows are independent, if not all."""

    @classmethod
    def of(cls, tables: list[pd.DataFrame], units: int | None = None) -> Tally:
        total = pd.concat(tables).fillna(0).groupby(level=0).sum()
        names = encoded(total.index.union(total.columns).to_numpy(str))[0]
        return cls(total.reindex(index=names, columns=names, fill_value=0).astype(int), units)

    @property
    def sizes(self) -> pd.Series:
        """Of the classes that have rows."""
        return self.confusion.sum(axis=1).loc[lambda sizes: sizes > 0]

    @property
    def baseline(self) -> float:
        return self.sizes.max() / self.sizes.sum()

    @property
    def headline(self) -> str:
        """That of an `Evaluation`, but for the AUC, which counts do not give."""
        sizes, right = self.sizes, pd.Series(np.diag(self.confusion), self.confusion.index)
        accuracy = right.sum() / sizes.sum()
        low, high = wilson_interval(accuracy, self.units or sizes.sum())
        text = f"{accuracy:.1%} (95% interval {low:.1%} to {high:.1%})"
        if sizes.max() >= UNEVEN * sizes.min():
            text += f", balanced accuracy {(right / sizes).mean():.1%}"
        if missed := [name for name in sizes.index if not self.confusion[name].any()]:
            text += f", {named('class', missed)} never predicted"
        return text


class LargeStudy:
    """The preprocessing is learned from a sample of the rows, without their labels, and the model from all.

    Parameters
    ----------
    parts : Parts
    sample : Dataset
        From `parts.sample`.
    **arguments
        Those of `Study`.
    """

    def __init__(self, parts: Parts, sample: Dataset, **arguments: Any) -> None:
        self.sample, self.study = sample, Study(sample.without_rows(), **arguments)
        self.study.estimator()._check_distributable()
        self.preprocessor = self.study.design.preprocessor().fit(sample.X)
        self.notes: list[Diagnostic] = []
        design, self._table = self.study.design, parts.labelled(sample)
        group = sample.group_column if design.keep_groups else None
        self._sides = _Sides(str(sample.label_column), group, design.test_size or 0, design.seed)

    def held_out(self) -> Tally:
        model = self._fitted("train")
        self.notes = model.notes_
        shared, (X, y) = dask.delayed(model, traverse=False), self._chunks("test")
        tables = [dask.delayed(_confusion)(shared, *pair) for pair in zip(X, y, strict=True)]
        groups = self._each(self._sides.groups, self._keys, "test") if self._sides.group else []
        tables, groups = computed(tables, groups)
        if not any(table.size for table in tables):
            raise Refusal("No rows were held out. Give a larger --test-size, or more groups.")
        return Tally.of(tables, len(np.unique(np.concatenate(groups))) if groups else None)

    def refitted(self) -> Study:
        """With the model of all the labelled rows, and none of the rows."""
        state, sample = store(self._fitted("all")), self.sample
        state["classes"] = state["classes"].astype(str)
        order_classes(state)
        count = sum(computed(*map(dask.delayed(len), self._chunks("all")[1])))
        predictor = Predictor.of(sample, self.preprocessor, restore(state), sample.groups, n_samples=count)
        return self.study.with_stages(predictor=predictor)

    def _fitted(self, side: str) -> BaseFDA:
        X, y = self._chunks(side)
        width = len(self.preprocessor.kept_)
        rows = dask.array.concatenate([dask.array.from_delayed(part, (np.nan, width), float) for part in X])
        labels = dask.array.concatenate([dask.array.from_delayed(part, (np.nan,), object) for part in y])
        return self.study.estimator().fit(rows, labels)

    def _chunks(self, side: str) -> tuple[list[Any], list[Any]]:
        """Prepared rows and their labels, from one frame. Counting the labels need not read the features."""
        preprocessor = dask.delayed(self.preprocessor, traverse=False)
        X = self._each(self._sides.rows, self._table, side, self.sample.feature_names, preprocessor)
        return X, self._each(self._sides.labels, self._keys, side)

    @property
    def _keys(self) -> Any:
        return self._table[[self._sides.label, *filter(None, [self._sides.group])]]

    @staticmethod
    def _each(work: Callable[..., Any], table: Any, *arguments: Any) -> list[Any]:
        return [dask.delayed(work)(rows, number, *arguments) for number, rows in enumerate(chunks_of(table))]


@dataclass(frozen=True)
class _Sides:
    """Which rows are held out. A chunk can tell on its own from its number, again and again."""

    label: str
    group: str | None
    test_size: float
    seed: int

    def rows(
        self, chunk: pd.DataFrame, number: int, side: str, features: list[str], preprocessor: Preprocessor
    ) -> np.ndarray:
        X = chunk[features].to_numpy(float)[self._is_on(side, chunk, number)]
        return preprocessor.transform(X, copy=False) if len(X) else np.zeros((0, len(preprocessor.kept_)))

    def labels(self, chunk: pd.DataFrame, number: int, side: str) -> np.ndarray:
        return chunk[self.label].to_numpy(object)[self._is_on(side, chunk, number)]

    def groups(self, chunk: pd.DataFrame, number: int, side: str) -> np.ndarray:
        """A number for each group of the side."""
        return np.unique(self._draws(chunk, number)[self._is_on(side, chunk, number)])

    def _is_on(self, side: str, chunk: pd.DataFrame, number: int) -> np.ndarray:
        is_labelled = (chunk[self.label] != "").to_numpy(bool)
        if side == "all":
            return is_labelled
        return is_labelled & ((self._draws(chunk, number) < self.test_size) == (side == "test"))

    def _draws(self, chunk: pd.DataFrame, number: int) -> np.ndarray:
        """Uniform between 0 and 1, and the same for the rows of a group."""
        draws = np.random.default_rng([self.seed, number]).random(len(chunk))
        if not self.group:
            return draws
        names = chunk[self.group].astype("string").fillna("").to_numpy(object)
        return np.where(names == "", draws, pd.util.hash_array(names, hash_key=f"{self.seed:016}") / 2.0**64)


def _confusion(model: BaseFDA, X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    if not len(y):
        return pd.DataFrame()
    return pd.DataFrame({"class": y, "predicted": model.predict(X)}).value_counts().unstack(fill_value=0)


def classified(study: Study, parts: Parts) -> Iterator[Classification]:
    """Chunk by chunk, in the order of the files. Rows with no id are numbered throughout."""
    data = study.predictor.needed_columns
    chunks, predictor = parts.new_samples(data).to_delayed(), dask.delayed(study.predictor, traverse=False)
    count = 0
    for start in tracked(range(0, len(chunks), _AT_ONCE)):
        tasks = [dask.delayed(_classify)(predictor, chunk) for chunk in chunks[start : start + _AT_ONCE]]
        for result in filter(None, dask.compute(*tasks)):
            if data.id_column not in parts.columns:
                result.table["sample"] = count + 1 + np.arange(len(result.table))
            count += len(result.table)
            yield result


def _classify(predictor: Predictor, rows: pd.DataFrame) -> Classification | None:
    if not len(rows):
        return None
    result = predictor.classify(rows.reset_index(drop=True))
    return replace(result, X=result.X[:0].copy())  # The rows stay here.
