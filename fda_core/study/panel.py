"""Which features matter in a study: the size of a panel, its members, and each feature alone.

All of it describes all the labelled rows, so a panel here is the one that a saved model asks for.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from ..data import Preprocessor
from ..data.statistics import dense
from ..errors import Refusal
from ..evaluation import panel_sizes
from ..evaluation.feature_tests import FeatureTests, entry_table, feature_tests
from ..evaluation.folds import folds_for
from ..evaluation.panel_sizes import FeaturePath
from ..numerics.rows import Matrix
from ..runtime.progress import tracked
from .settings import plain

if TYPE_CHECKING:
    from .study import Study

SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)
FEW_FEATURES = 10
"""Up to this many, every size is tried."""
_FOLDS, _REPEATS, _MOST_REPEATED_ROWS, _MOST_NESTED_ROWS = 5, 3, 100, 2000
_STEPS, _AXES = 20, 3
_FIT_SECONDS, _CELLS_PER_SECOND = 0.007, 1e9


def size_in_use(study: Study) -> int | None:
    """None unless features are selected."""
    size = study.design.preprocessor().top_k
    return size and min(size, study.data.X.shape[1])


def selector(study: Study, size: int) -> Preprocessor:
    """The study's preprocessing for a panel of this size: stepwise, unless it already selects otherwise."""
    steps = study.design.preprocessor()
    return steps.set_params(top_k=size, selection=steps.selection if steps.top_k else "stepwise")


def usual_sizes(study: Study) -> list[int]:
    """No more features than an inner fold has rows."""
    n, p = study.split.data.X.shape
    if p <= FEW_FEATURES:
        return list(range(1, p + 1))
    return [size for size in sorted({*SIZES, p}) if size <= min(p, SIZES[-1], max(2 * n / 3, 3))]


def path_key(study: Study) -> Hashable:
    """The same at every size, so that adopting one keeps the curve."""
    return study.replace(preprocessing=selector(study, 1)).key


def size_path(study: Study, sizes: Sequence[int] | None) -> FeaturePath:
    data = study.split.data

    def compute() -> FeaturePath:
        return panel_sizes.feature_path(
            data.X,
            data.y,
            usual_sizes(study) if sizes is None else sizes,
            _FOLDS,
            data.groups,
            study.design.seed,
            estimator=make_pipeline(selector(study, 1), study.estimator()),
            repeats=_repeats(study),
            nested=len(data.y) <= _MOST_NESTED_ROWS,
        )

    return study.memory.get("feature paths", (path_key(study), plain(sizes)), compute, keep=4)


def path_seconds(study: Study) -> float:
    """A rough estimate, to decide whether to ask first."""
    size, sizes = study.split.size, usual_sizes(study)
    n, cells = len(study.split.data.y), study.split.data.X.size
    folds = _FOLDS * _repeats(study) * (1 + _FOLDS * (n <= _MOST_NESTED_ROWS))
    fits = sum(_FIT_SECONDS + study.method.seconds(size._replace(p=k, stored=size.n * k)) for k in sizes)
    tunings = 4 if study.delta == "auto" and study.split.groups_of_all is not None else 1
    return folds * tunings * (fits + cells * (20 + sizes[-1]) / _CELLS_PER_SECOND)


def _repeats(study: Study) -> int:
    return _REPEATS if len(study.split.data.y) <= _MOST_REPEATED_ROWS else 1


def members(study: Study, path: FeaturePath | None) -> pd.DataFrame:
    if not (size := size_in_use(study)):
        raise Refusal("This study uses every feature. Take study.with_panel() first.")
    columns, model = study.predictor.preprocessor.selected_, study.statistics_of_all_rows
    shares = path.frequency_at(size) if path and size <= path.sizes.max() else _frequency(study)
    weights = model.coefficients() if model.is_linear else model.correlations()
    weights = weights.iloc[np.searchsorted(np.sort(columns), columns), :_AXES]
    table = weights.add_suffix(" coefficient" if model.is_linear else " correlation").reset_index()
    table.insert(1, "stability", shares[columns])
    return table.set_axis(pd.RangeIndex(1, size + 1, name="step")).rename_axis(columns=None)


def _frequency(study: Study) -> np.ndarray:
    """As the curve would give it, without its fits."""
    data, design = study.split.data, study.design

    def compute() -> np.ndarray:
        splits = folds_for(data.X, data.y, _FOLDS, data.groups, design.seed, _repeats(study)).splits
        chosen = [design.preprocessor().fit(data.X[rows], data.y[rows]).kept_ for rows, _ in tracked(splits)]
        return np.bincount(np.concatenate(chosen), minlength=data.X.shape[1]) / len(splits)

    return study.memory.get("frequencies", design, compute)


def steps(study: Study) -> pd.DataFrame:
    data = study.split.data
    fitted = selector(study, _STEPS)
    X, order = fitted.fit_transform(data.X, data.y), fitted.selected_
    names = [data.feature_names[j] for j in order]
    return entry_table(X[:, np.searchsorted(fitted.kept_, order)], data.y, names)


def measurements(study: Study, **changes: Any) -> Matrix:
    """Every feature as it is tested and plotted: preprocessed, but neither scaled nor selected."""
    steps = study.design.preprocessor().set_params(scaling=None, top_k=None, **changes)
    return steps.fit_transform(study.split.data.X)


def measured(study: Study, columns: np.ndarray) -> np.ndarray:
    """Those columns of `measurements`, with their gaps open again."""
    return np.where(
        np.isnan(dense(study.split.data.X[:, columns])), np.nan, dense(measurements(study)[:, columns])
    )


def tests(study: Study) -> FeatureTests:
    data = study.split.data
    levels = measurements(study, log=False) if study.design.preprocessor().log else None
    result = feature_tests(measurements(study), data.y, data.feature_names, study.split.units, levels)
    filled = ["Missing values were filled in before testing."] * study.split.has_gaps
    return replace(result, notes=result.notes + filled)


def placed(study: Study, new: Matrix) -> tuple[np.ndarray, bool]:
    """New rows on the training rows' axes, and whether that is exact.

    New rows bring only the panel of all rows. Where the training rows chose another, they are placed by the
    linear map that best takes the labelled rows from the one model's scores to the other's.
    """
    predictor, split = study.predictor, study.split
    if (
        split.preprocessor is None
        or np.isin(split.preprocessor.needed_columns(), predictor.preprocessor.needed_columns()).all()
    ):
        return study.model.transform(split.prepare(new)), True
    known, unknown = (
        np.insert(predictor.model.transform(predictor.preprocessor.transform(X)), 0, 1, axis=1)
        for X in (split.data.X, new)
    )
    return unknown @ np.linalg.lstsq(known, study.scores, rcond=None)[0], False
