"""Probabilities after a selection, whose use of the labels a fit's own calibration cannot see."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..errors import Refusal
from ..estimators import BaseFDA
from ..evaluation.folds import make_folds
from ..evaluation.training import Training, softening
from ..numerics.rows import Matrix
from ..runtime.progress import tracked

if TYPE_CHECKING:
    from .study import Study

_FOLDS = 5


class _Fold(NamedTuple):
    """The rows on the features that its training part chose."""

    X: Matrix
    train: np.ndarray
    test: np.ndarray


def tempered(model: BaseFDA, study: Study, rows: np.ndarray) -> BaseFDA:
    """The model of these rows, no surer than it turns out to be when the selection is repeated in folds."""
    split = study.split
    if model.calibrate is False or model.n_features_in_ == split.data.X.shape[1]:
        return model
    y, groups = split.data.y[rows], None if split.groups_of_all is None else split.groups_of_all[rows]
    folds = study.memory.get(
        "selection folds", (study.design, len(rows)), lambda: _folds(study, rows), keep=2
    )
    trainings = (
        (Training(study.estimator(), fold.X, y, fold.train, groups), fold.test) for fold in tracked(folds)
    )
    model = copy(model)
    model.rule_ = model.rule_.softened(softening(trainings, model.classes_))
    return model


def _folds(study: Study, rows: np.ndarray) -> list[_Fold]:
    split = study.split
    X, y, units = split.data.X[rows], split.data.y[rows], None if split.units is None else split.units[rows]
    try:
        splits = make_folds(y, _FOLDS, units, study.design.seed).splits
    except Refusal:  # Too few rows for folds.
        return []
    selections = (study.design.preprocessor().fit(X[train], y[train]) for train, _ in tracked(splits))
    return [_Fold(selection.transform(X), *pair) for selection, pair in zip(selections, splits, strict=True)]
