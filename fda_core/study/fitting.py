"""The fit to a study's training rows, whose factorization then serves every δ and every classifier."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from time import perf_counter
from typing import Any

import numpy as np
from scipy.special import expit, logit

from ..data import Preprocessor
from ..data.wording import listed
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.options import OPTIONS
from ..evaluation import CrossValidation, Evaluation, usual_repeats
from ..evaluation.training import Training
from ..numerics.labels import place_of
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
    pipeline, prepared = split.design.pipeline(estimator), (split.preprocessor, split.X)
    training = Training(pipeline, split.data.X, split.data.y, split.train, split.units, prepared=prepared)
    return training, Fit(training.model(), perf_counter() - BUDGET.waited - start)


def fit_all_rows(split: Partition, estimator: BaseFDA) -> tuple[Preprocessor, BaseFDA]:
    data, preprocessor = split.data, split.design.preprocessor()
    prepared, rows = (preprocessor, preprocessor.fit_transform(data.X, data.y)), np.arange(len(data.y))
    training = Training(
        split.design.pipeline(estimator), data.X, data.y, rows, split.units, prepared=prepared
    )
    return preprocessor, training.model()


def reusing(training: Training, first: Fit, estimator: BaseFDA) -> Fit:
    """The fit of an estimator that differs from the first only in δ or in its rule."""
    if estimator.get_params() == training.estimator[-1].get_params():
        return first
    return Fit(training.model(estimator.delta, **rule_settings(estimator)), first.seconds, is_reused=True)


def rule_settings(estimator: BaseFDA) -> dict[str, Any]:
    return {name: value for name, value in estimator.get_params().items() if name in RULE_SETTINGS}


def cross_validated(split: Partition, pipeline: Any) -> Evaluation:
    """On the training rows alone, for choices that the held-out rows are to judge."""
    X = split.data.X[split.train]
    folds = CrossValidation.of(X, split.y, 5, split.groups, split.design.seed, usual_repeats(X.shape))
    return folds.evaluations(pipeline)[0]


def threshold(result: Evaluation, sensitivity: float, positive: Any) -> dict[str, float]:
    """The estimators' argument that finds this share of a class's new rows, on average."""
    if (k := place_of(positive, result.classes)) is None:
        raise Refusal(f"There is no class {positive!r}. The classes are {listed(result.classes.tolist())}.")
    if not (isinstance(sensitivity, Real) and 0 < sensitivity <= 1):
        raise Refusal(f"The sensitivity must be above 0 and at most 1, such as 0.85, not {sensitivity!r}.")
    is_member = result.truth == result.classes[k]
    # A new member is as likely to fall into any of the m + 1 gaps between the m that are known.
    m = len(np.unique(result.rows[is_member]))
    cut = result.threshold_for(min(sensitivity * (m + 1) / m, 1), result.classes[k])
    # Down to the next row of the other class, more sensitivity costs nothing.
    others = result.probabilities[~is_member, k]
    below = others[others < cut].max(initial=0) or cut / 2
    return {str(result.classes[k]): float(expit(logit(np.clip([below, cut], 1e-12, 1 - 1e-12)).mean()))}
