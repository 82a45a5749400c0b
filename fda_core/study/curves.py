"""How a study's held-out result changes with δ and with the dimension, and how the exact fit does."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..data.statistics import column_moments
from ..estimators.methods import delta_scale
from ..estimators.options import log_steps
from ..numerics.sampling import subsample
from ..runtime.progress import tracked
from .analysis import Analysis
from .fitting import reusing, rule_settings


class Outcome(NamedTuple):
    accuracy: float
    seconds: float


def delta_steps(study: Analysis) -> list[float]:
    """From too small to matter for the narrowest feature, to large enough to swamp a typical one."""
    estimator, X = study.estimator(), study.split.X
    is_linear = getattr(estimator, "kernel", "linear") == "linear"

    def steps() -> list[float]:
        scale = delta_scale(estimator, X)
        if not is_linear:
            return log_steps(scale / 3000, scale * 100)
        variances = column_moments(X[subsample(X.shape[0], 500)])[1]
        narrowest = np.sqrt(variances[variances > 0].min(initial=scale**2))
        return log_steps(np.clip(narrowest / 10, scale * 1e-8, scale / 1000), scale * 100)

    return study.memory.get("delta steps", (study.design, is_linear), steps)


def delta_grid(study: Analysis) -> tuple[list[float], float]:
    """Some of the slider's steps, and roughly the seconds that trying them takes."""
    steps, size = delta_steps(study), study.split.size
    seconds = study.method.seconds(size, study.dimension)
    steps = steps[:: max(len(steps) // (20 if seconds < 1 else 8), 1)]
    voting = size.n / 2e4 if study.model.classifier == "neighbors" else 0
    return steps, seconds + len(steps) * (seconds / 3 + voting)


def accuracies(study: Analysis, deltas: list[float]) -> list[float]:
    """Held-out accuracy at each δ, from the factorization that the study has already."""

    def compute() -> list[float]:
        split, shared = study.split, study.training()[0].factorization
        predicted = shared.predictions(deltas, split.X_test, **rule_settings(study.estimator()))
        return np.mean(predicted == split.y_test, axis=1).tolist()

    return study.memory.get("delta curves", (study.replace(delta=None).key, *deltas), compute, keep=8)


def dimension_steps(study: Analysis) -> tuple[list[int], float]:
    """The slider's steps up to a few times the usual size, and roughly the seconds that they take."""
    dimension, size = study.method.dimension, study.split.size
    steps = [d for d in dimension.choices(size) if d <= 4 * dimension.default(size)][-8:] if dimension else []
    return steps, sum(study.method.seconds(size, step) for step in steps)


def outcomes(study: Analysis, dimensions: list[int]) -> list[Outcome]:
    return [outcome(study.replace(dimension=dimension)) for dimension in tracked(dimensions)]


def outcome(study: Analysis) -> Outcome:
    """Of a study that is only compared with, whose fit must not push the main one out of memory."""

    def compute() -> Outcome:
        fit, split = reusing(*study.training("other training"), study.estimator()), study.split
        return Outcome(float(fit.model.score(split.X_test, split.y_test)), fit.seconds)

    return study.memory.get("outcomes", study.key, compute, keep=50)


def has_outcome(study: Analysis) -> bool:
    return study.memory.has("outcomes", study.key)
