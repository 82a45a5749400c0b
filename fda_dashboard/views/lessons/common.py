"""What the lessons share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fda_core import Study, load_sample
from fda_core.estimators import BaseFDA
from fda_core.evaluation import axis_names
from fda_core.plots.embedding import Picture
from fda_core.study.drawing import class_looks

from ...samples import sample

POINTS = "Hollow points trained the model, and solid ones are held out."


@dataclass(frozen=True)
class Lesson:
    """At one position of its controls."""

    text: str
    formula: str
    reading: str
    figures: list[go.Figure]
    study: Study
    markers: str = f"{POINTS} Hexagons are class means."
    """What they mean, if a figure draws samples."""


def case(name: str, seed: int = 0, **arguments: Any) -> Study:
    """As Explore would set it up, where one seed decides generated data, the split and the fit."""
    sizes = {key: arguments.pop(key) for key in ("n_samples", "n_features") if key in arguments}
    data = load_sample(name, random_state=seed, **sizes) if sizes else sample(name)
    return Study(data, test_size=0.3 if data.is_test is None else None, seed=seed, **arguments)


def fitted(study: Study) -> tuple[BaseFDA, float]:
    """One plain fit and its held-out accuracy, without the timing and the steady signs of `study.model`."""
    split = study.split
    model = study.estimator().fit(split.X, split.y)
    return model, float(model.score(split.X_test, split.y_test))


def accuracy(study: Study) -> float:
    return fitted(study)[1]


def input_plane(study: Study) -> Picture:
    return _picture(study, study.data.X, study.data.feature_names)


def leading_axes(study: Study) -> Picture:
    """As they are. Explore may turn the plane to keep it steady, which a lesson would have to explain."""
    scores = study.scores[:, :2]
    return _picture(study, scores, axis_names(scores.shape[1]))


def _picture(study: Study, points: np.ndarray, titles: list[str]) -> Picture:
    split = study.split
    return Picture(
        points, titles, split.codes, class_looks(study), split.is_held_out, split.data.sample_names
    )
