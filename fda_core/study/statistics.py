"""The classical tables of all labelled rows, and those of them that a model keeps without its data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data import Preprocessor
from ..errors import Refusal
from ..estimators import BaseFDA
from ..evaluation.covariances import BoxM
from ..evaluation.statistics import CanonicalAnalysis
from ..numerics.copies import RARE, surplus
from .design import Partition
from .mahalanobis import LEAST_ROWS

MOST_FEATURES = 100
"""Longer tables are not for reading, and would make a small file large."""


def of_all_rows(split: Partition, preprocessor: Preprocessor, model: BaseFDA) -> CanonicalAnalysis:
    """The preprocessor and the model are those of all the rows."""
    data = split.data
    return CanonicalAnalysis(
        model,
        preprocessor.transform(data.X),
        data.y,
        preprocessor.get_feature_names_out(data.feature_names).tolist(),
        units=preprocessor.scale_of_output(),
        is_selected=(preprocessor.top_k or np.inf) < len(split.design.selectable),
        is_grouped=data.groups is not None or surplus(split.units) > RARE,
    )


@np.errstate(invalid="ignore")
def store(split: Partition, preprocessor: Preprocessor, model: BaseFDA) -> dict[str, Any] | None:
    """The `state` of `SavedStatistics`. A class so small that its mean would give rows away has NaN."""
    if len(preprocessor.kept_) > MOST_FEATURES:
        return None
    whole, is_small = of_all_rows(split, preprocessor, model), np.bincount(split.codes) < LEAST_ROWS
    return {
        "box_m": whole.box_m._asdict(),
        "moments": np.where(is_small, np.nan, [whole.group_means(), whole.group_deviations()]),
        "functions": whole.classification_functions.to_numpy() if whole.has_straight_boundaries else None,
    }


@dataclass(frozen=True, repr=False)
class SavedStatistics:
    """What a model that was saved without its data has of a `CanonicalAnalysis`."""

    state: Mapping[str, Any]
    features: list[str]
    classes: np.ndarray

    @property
    def box_m(self) -> BoxM:
        return BoxM(*(self.state["box_m"][name] for name in BoxM._fields))

    @property
    def classification_functions(self) -> pd.DataFrame:
        if self.state.get("functions") is None:
            raise Refusal("Only a linear method with the linear classifier has classification functions.")
        return self._table(self.state["functions"], "constant")

    def group_means(self) -> pd.DataFrame:
        return self._table(self.state["moments"][0])

    def group_deviations(self) -> pd.DataFrame:
        return self._table(self.state["moments"][1])

    def _table(self, values: np.ndarray, *more: str) -> pd.DataFrame:
        rows = pd.Index([*self.features, *more], name="feature")
        return pd.DataFrame(values, rows, pd.Index(self.classes, name="class"))
