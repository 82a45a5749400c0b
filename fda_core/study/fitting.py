"""The timed fit of a study, whose factorization then serves every δ and every classifier."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..comparison.timing import my_turn, timed
from ..estimators import BaseFDA
from ..estimators.options import OPTIONS
from ..evaluation.training import Training

if TYPE_CHECKING:
    from .study import Study

AFFORDABLE_SECONDS = 5
"""The most that is spent on a fit that the user did not ask for."""
RULE_SETTINGS = [option.name for option in OPTIONS if not option.moves_axes]


@dataclass(frozen=True)
class TimedFit:
    model: BaseFDA
    seconds: float
    """Of a whole fit from the start. NaN if the machine was too busy to time one."""
    is_reused: bool = False


def factorization_key(study: Study) -> Hashable:
    """Every fixed δ above 0 costs the same. Choosing δ, and the pseudo-inverse, have costs of their own."""
    settings = {name: value for name, value in study.settings.items() if name not in RULE_SETTINGS}
    settings["delta"] = study.delta if study.delta in ("auto", 0) else "fixed"
    return study.design, study.method_key, study.dimension, *sorted(settings.items())


def timed_training(study: Study, slot: str = "training") -> tuple[Training, TimedFit, Hashable]:
    """The factorization, the first fit from it, and the key of the study that made it."""
    split = study.split

    def from_scratch() -> tuple[Training, BaseFDA]:
        training = Training(study.estimator(), split.X, split.y, np.arange(len(split.y)), split.groups)
        return training, training.model()

    def measure() -> tuple[Training, TimedFit, Hashable]:
        with my_turn(patience=1.5) as is_alone:
            (training, model), seconds = (
                timed(from_scratch, repeat_for=0.03)[:2] if is_alone else (from_scratch(), np.nan)
            )
        return training, TimedFit(model, seconds), study.key

    return study.memory.get(slot, factorization_key(study), measure)


def timed_fit(study: Study, slot: str = "training") -> TimedFit:
    training, first, key = timed_training(study, slot)
    if key == study.key:
        return first
    return TimedFit(training.model(study.delta, **rule_settings(study)), first.seconds, is_reused=True)


def rule_settings(study: Study) -> dict[str, Any]:
    """What the shared factorization, which another study may have made, must be told."""
    arguments = study.estimator().get_params()
    return {name: arguments[name] for name in RULE_SETTINGS}


def anchor(study: Study) -> np.ndarray:
    """The centroids that the axes are turned to match: those of this method with every slider at rest."""
    named = [o.name for o in study.method.options if o.moves_axes and isinstance(o.choices, dict)]
    sliding = {name: None for name in study.settings if name not in named}
    at_rest, split = study.replace(dimension=None, **sliding), study.split

    def centroids() -> np.ndarray:
        is_cheap = study.method.seconds(split.size) < AFFORDABLE_SECONDS
        if factorization_key(study) == factorization_key(at_rest) or not is_cheap:
            return study.fit.model.centroids_
        training = Training(at_rest.estimator(), split.X, split.y, np.arange(len(split.y)), split.groups)
        return training.model().centroids_

    return study.memory.get("anchors", at_rest.key, centroids, keep=20)
