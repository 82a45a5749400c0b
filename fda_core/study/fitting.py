"""The fit to a study's training rows, whose factorization then serves every δ and every classifier."""

from __future__ import annotations

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from ..estimators import BaseFDA
from ..estimators.options import OPTIONS
from ..evaluation.training import Training
from ..runtime import BUDGET
from .design import Partition

AFFORDABLE_SECONDS = 5
"""The most that is spent on a fit that the user did not ask for."""
RULE_SETTINGS = {"priors", "threshold", *(option.name for option in OPTIONS if not option.moves_axes)}


@dataclass(frozen=True)
class Fit:
    model: BaseFDA
    seconds: float
    """Of a whole fit from the start, without the preprocessing. NaN if unknown."""
    is_reused: bool = False
    """Whether the model came from the factorization of another, which was the one timed."""


def first_fit(split: Partition, estimator: BaseFDA) -> tuple[Training, Fit]:
    start = perf_counter() - BUDGET.waited
    training = Training(estimator, split.X, split.y, np.arange(len(split.y)), split.groups)
    return training, Fit(training.model(), perf_counter() - BUDGET.waited - start)


def reusing(training: Training, first: Fit, estimator: BaseFDA) -> Fit:
    """The fit of an estimator that differs from the first only in δ or in its rule."""
    if estimator.get_params() == training.estimator.get_params():
        return first
    return Fit(training.model(estimator.delta, **rule_settings(estimator)), first.seconds, is_reused=True)


def rule_settings(estimator: BaseFDA) -> dict[str, Any]:
    return {name: value for name, value in estimator.get_params().items() if name in RULE_SETTINGS}


TimedFit = Fit


def factorization_key(study: Any) -> Any:
    return study.training_key
