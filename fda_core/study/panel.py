"""Which features matter in a study: the size of a panel, its members, and each feature alone.

All of it describes all the labelled rows, so a panel here is the one that a saved model asks for.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import make_pipeline

from ..data import Dataset, Preprocessor
from ..data.statistics import dense
from ..diagnostics import Diagnostic
from ..estimators import BaseFDA
from ..estimators.methods import Method
from ..evaluation import CanonicalAnalysis, CrossValidation, FeaturePath, FeatureTests, feature_path
from ..evaluation.feature_tests import entry_table, feature_tests
from ..numerics.rows import Matrix
from ..runtime.progress import tracked
from .design import Design, Partition

SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)
FEW_FEATURES = 10
"""Up to this many, every size is tried."""
_FOLDS, _REPEATS, _MOST_REPEATED_ROWS, _MOST_NESTED_ROWS = 5, 3, 100, 2000
_STEPS, _AXES = 20, 3
_FIT_SECONDS, _CELLS_PER_SECOND = 0.007, 1e9


def selector(design: Design, size: int) -> Preprocessor:
    """The preprocessing for a panel of this size: stepwise, unless it already selects otherwise."""
    steps = design.preprocessor()
    return steps.set_params(top_k=size, selection=steps.selection if steps.top_k else "stepwise")


def usual_sizes(split: Partition) -> list[int]:
    """No more features than an inner fold has rows."""
    n, p = len(split.data.y), len(split.design.selectable)
    if p <= FEW_FEATURES:
        return list(range(1, p + 1))
    return [size for size in sorted({*SIZES, p}) if size <= min(p, SIZES[-1], max(2 * n / 3, 3))]


def size_path(split: Partition, estimator: BaseFDA, sizes: Sequence[int] | None) -> FeaturePath:
    data = split.data
    return feature_path(
        data.X,
        data.y,
        usual_sizes(split) if sizes is None else sizes,
        _FOLDS,
        split.units,
        split.design.seed,
        estimator=make_pipeline(selector(split.design, 1), estimator),
        repeats=_repeats(split),
        nested=len(data.y) <= _MOST_NESTED_ROWS,
    )


def path_seconds(split: Partition, method: Method) -> float:
    """A rough estimate, to decide whether to ask first."""
    size, sizes, n = split.size, usual_sizes(split), len(split.data.y)
    folds = _FOLDS * _repeats(split) * (1 + _FOLDS if n <= _MOST_NESTED_ROWS else 1)
    fits = sum(_FIT_SECONDS + method.seconds(size._replace(p=k, stored=size.n * k)) for k in sizes)
    return folds * (fits + split.data.X.size * (20 + sizes[-1]) / _CELLS_PER_SECOND)


def _repeats(split: Partition) -> int:
    return _REPEATS if len(split.data.y) <= _MOST_REPEATED_ROWS else 1


def names(data: Dataset, features: np.ndarray) -> list[str]:
    """An indicator goes by the name of its column."""
    columns = [data.columns[j] for j in data.column_of_feature[features]]
    return [
        c if c in data.categories else data.feature_names[j] for c, j in zip(columns, features, strict=True)
    ]


def entered(preprocessor: Preprocessor) -> np.ndarray:
    """The first feature of each step of its selection."""
    return preprocessor.selected_[np.unique(preprocessor.entry_, return_index=True)[1]]


def members(
    design: Design, preprocessor: Preprocessor, statistics: CanonicalAnalysis, frequency: np.ndarray
) -> pd.DataFrame:
    """What was selected, in order of entry. A column of categories weighs what its levels differ by."""
    weights = statistics.coefficients() if statistics.is_linear else statistics.correlations()
    weights = weights.iloc[np.searchsorted(preprocessor.kept_, preprocessor.selected_), :_AXES]
    by_step, features = weights.groupby(preprocessor.entry_), entered(preprocessor)
    table = by_step.max() - by_step.min().mul(by_step.size() > 1, axis=0)
    table = table.add_suffix(" coefficient" if statistics.is_linear else " correlation")
    table.insert(0, "feature", names(design.data, features))
    table.insert(1, "stability", frequency[np.searchsorted(design.selectable, features)])
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="step")).rename_axis(columns=None)


def frequency(split: Partition) -> np.ndarray:
    """The share of the folds that select each column, as the curve would give it, without its fits."""
    data, design = split.data, split.design
    folds = CrossValidation.of(data.X, data.y, _FOLDS, split.units, design.seed, _repeats(split))
    chosen = [
        entered(design.preprocessor().fit(data.X[rows], data.y[rows])) for rows, _ in tracked(folds.splits)
    ]
    return np.bincount(np.concatenate(chosen), minlength=data.X.shape[1])[design.selectable] / len(chosen)


def steps(split: Partition) -> pd.DataFrame:
    data, fitted = split.data, selector(split.design, _STEPS)
    X = fitted.fit_transform(data.X, data.y)[:, np.searchsorted(fitted.kept_, fitted.selected_)]
    return entry_table(X, data.y, names(data, entered(fitted)), fitted.entry_)


def measurements(split: Partition, **changes: Any) -> Matrix:
    """Every feature as it is tested and plotted: preprocessed, but neither scaled nor selected."""
    steps = split.design.preprocessor().set_params(scaling=None, top_k=None, **changes)
    X, p = steps.fit_transform(split.data.X), split.data.X.shape[1]
    # Rare words are dropped on the way, and come back as zeros.
    return X if X.shape[1] == p else X @ sparse.identity(p, format="csr")[steps.kept_]


def measured(split: Partition, columns: np.ndarray) -> np.ndarray:
    """Those columns of `measurements`, with their gaps open again."""
    is_gap = np.isnan(dense(split.data.X[:, columns]))
    return np.where(is_gap, np.nan, dense(measurements(split)[:, columns]))


def tests(split: Partition) -> FeatureTests:
    data = split.data
    levels = measurements(split, log=False) if split.design.preprocessor().log else None
    coded = [name for name in data.columns if name in data.categories]
    categories = dict(zip(coded, data.spans(data.categories), strict=True))
    result = feature_tests(measurements(split), data.y, data.feature_names, split.units, levels, categories)
    if not split.has_gaps:
        return result
    filled = Diagnostic("Missing values were filled in before testing.", "gaps")
    return replace(result, notes=[*result.notes, filled])
