"""A study of more rows than one machine holds: fitted on Dask, judged on held-out rows, kept as a model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np
import pandas as pd

from ..data import Dataset
from ..data.parts import Parts, Roles
from ..errors import Refusal
from ..evaluation.intervals import wilson_interval
from ..numerics.chunks import chunks_of, watched
from ..runtime.progress import tracked
from .predictor import Classification, Predictor
from .study import Study

_AT_ONCE = 4
"""How many chunks' predictions are fetched before they are written."""


@dataclass(frozen=True)
class Tally:
    """How held-out or new rows were classified."""

    confusion: pd.DataFrame
    """True classes down, predicted classes across."""
    units: int | None = None
    """How many of the rows are independent, if not all."""

    @classmethod
    def of(cls, tables: list[pd.DataFrame], units: int | None = None) -> Tally:
        total = pd.concat(tables).fillna(0).groupby(level=0).sum()
        names = total.index.union(total.columns)
        return cls(total.reindex(index=names, columns=names, fill_value=0).astype(int), units)

    def lines(self, title: str) -> list[str]:
        counts = self.confusion.to_numpy()
        n, accuracy = counts.sum(), counts.trace() / counts.sum()
        low, high = wilson_interval(accuracy, self.units or n)
        return [
            f"{title}: {accuracy:.1%} (95% interval {low:.1%} to {high:.1%}) on {n:,} rows",
            f"Baseline: {counts.sum(axis=1).max() / n:.1%}",
        ]


class LargeStudy:
    """`arguments` are those of `Study`."""

    def __init__(self, parts: Parts, roles: Roles, **arguments: Any) -> None:
        empty = np.zeros(0, str)
        columns = Dataset(
            np.zeros((0, len(roles.features))),
            empty,
            roles.features,
            empty,
            parts.name,
            label_column=roles.label,
            id_column=roles.id,
            feature_columns=roles.features,
        )
        self.study, self.roles = Study(columns, **arguments), roles
        self.study.estimator()._check_distributable()
        self._table = parts.frame(roles.features, [roles.label, *filter(None, [roles.group])])
        self._keys = self._table[[roles.label, *filter(None, [roles.group])]]
        self.notes: list[str] = []

    def held_out(self) -> Tally:
        model = self.study.estimator().fit(*self._rows("train"))
        self.notes = model.notes_
        X, y = self._rows("test")
        shared = dask.delayed(model, traverse=False)
        tables = [
            dask.delayed(_confusion)(shared, *pair) for pair in zip(chunks_of(X), chunks_of(y), strict=True)
        ]
        group = self.roles.group
        with watched():
            tables = list(dask.compute(*tables))
            units = self._side(self._keys, "test")[group].nunique_approx().compute() if group else 0
        if not any(table.size for table in tables):
            raise Refusal("No rows were held out. Give a larger --test-size, or more groups.")
        return Tally.of(tables, round(units) or None)

    def refitted(self) -> Study:
        """With the model of all the labelled rows, and none of the rows."""
        X, y = self._rows("all")
        model, study = self.study.estimator().fit(X, y), self.study
        del model.feature_names_in_  # The predictor has matched the columns by the time that it asks.
        model.classes_ = model.classes_.astype(str)
        # It only fills the gaps of new samples, for which some rows' medians will do.
        preprocessor = study.design.preprocessor().fit(
            X.head(1000, npartitions=min(X.npartitions, _AT_ONCE)).to_numpy()
        )
        vars(study)["predictor"] = Predictor(study.data, preprocessor, model, len(y))
        return study

    def _rows(self, side: str) -> tuple[Any, Any]:
        """The labels are cut from their own columns, so that counting them does not read the features."""
        labels = self._side(self._keys, side)[self.roles.label].map_partitions(_class_names)
        return self._side(self._table, side)[self.roles.features], labels

    def _side(self, table: Any, side: str) -> Any:
        design, roles = self.study.design, self.roles
        arguments = roles.label, roles.group, side, design.test_size, design.seed
        return table.map_partitions(_side, *arguments, meta=table._meta)


def _side(
    rows: pd.DataFrame,
    label: str,
    group: str | None,
    side: str,
    share: float,
    seed: int,
    partition_info: Any = None,
) -> pd.DataFrame:
    """The labelled rows of one side. A chunk can tell which they are on its own, again and again."""
    draws = np.random.default_rng([seed, partition_info["number"]]).random(len(rows))
    if group:
        names = rows[group].fillna("").to_numpy(object)
        draws = np.where(names == "", draws, pd.util.hash_array(names, hash_key=f"{seed:016}") / 2.0**64)
    is_kept = {"train": draws >= share, "test": draws < share, "all": True}[side]
    return rows[is_kept & (rows[label].fillna("").str.strip() != "").to_numpy(bool)]


def _class_names(labels: pd.Series) -> pd.Series:
    """As the reader spells them: a column of whole numbers with gaps is stored as 1.0, 2.0 and so on."""
    codes, names = pd.factorize(labels)
    names = names.str.strip().str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return pd.Series(names.take(codes), labels.index, name=labels.name)


def _confusion(model: Any, X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    if not len(y):
        return pd.DataFrame()
    return (
        pd.DataFrame({"class": y.to_numpy(object), "predicted": model.predict(X)})
        .value_counts()
        .unstack(fill_value=0)
    )


def classified(study: Study, parts: Parts) -> Iterator[Classification]:
    """Chunk by chunk, in the order of the files. Rows with no id are numbered throughout."""
    data, present = study.predictor.needed_columns, parts.head().columns
    wanted = data.feature_columns or data.feature_names
    texts = [name for name in (data.id_column, data.label_column) if name and name in present]
    texts += [name for name in wanted if name in data.categories]
    chunks = parts.frame([name for name in wanted if name not in texts], texts).to_delayed()
    predictor, count = dask.delayed(study.predictor, traverse=False), 0
    for start in tracked(range(0, len(chunks), _AT_ONCE)):
        tasks = [dask.delayed(_classify)(predictor, chunk) for chunk in chunks[start : start + _AT_ONCE]]
        for result in filter(None, dask.compute(*tasks)):
            if data.id_column not in present:
                result.table["sample"] = count + 1 + np.arange(len(result.table))
            count += len(result.table)
            yield result


def _classify(predictor: Predictor, rows: pd.DataFrame) -> Classification | None:
    if not len(rows):
        return None
    result = predictor.classify(rows.reset_index(drop=True))
    return replace(result, X=result.X[:0])  # The rows stay here.
