"""What the lessons share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from fda_core import Study, load_sample
from fda_core.plots.lessons import Chance
from fda_core.plots.picture import Picture
from fda_core.runtime import tracked
from fda_core.study.drawing import class_looks

from ...controls import chosen, request
from ...samples import sample

OPEN = "Open this case in Explore"
DRAWS = 10


@dataclass(frozen=True)
class Scene:
    """A lesson at one position of its controls."""

    figures: list[go.Figure]
    reading: str
    """The figures' numbers, in words."""
    links: dict[str, Study]
    """By label, the studies that those numbers come from."""
    images: str = ""
    """HTML."""


@dataclass(frozen=True)
class Lesson:
    text: str
    scene: Callable[[], Scene]
    """Draws the controls."""
    settings: tuple[str, ...]
    """The keys of those controls."""
    formula: str
    symbols: str
    """What the formula says."""
    terms: tuple[str, ...]
    """Of the glossary."""
    question: str
    answer: str


def case(name: str, seed: int = 0, top_k: int | None = None, **arguments: Any) -> Study:
    """As Explore would set it up, where one seed decides generated data, the split and the fit.

    The features keep their units, so that angles, distances, δ and γ are those of the pictures.
    """
    sizes = {key: arguments.pop(key) for key in ("n_samples", "n_features") if key in arguments}
    data = load_sample(name, random_state=seed, **sizes) if sizes else sample(name)
    test_size, steps = 0.3 if data.is_test is None else None, {"scaling": None, "top_k": top_k}
    return Study(data, preprocessing=steps, test_size=test_size, seed=seed, **arguments)


def accuracy(study: Study) -> float:
    """`study.held_out.accuracy`, without the second fit by which `study.model` steadies its picture."""
    return float(study.fit.model.score(study.split.X_test, study.split.y_test))


def training_and_held_out(studies: Iterable[Study]) -> np.ndarray:
    """A row of the two accuracies for each study."""
    return np.array([[study.training_accuracy, study.held_out.accuracy] for study in tracked(list(studies))])


def chance(study: Study) -> Chance:
    """Rows that are held out together are guessed right or wrong together, so they count once."""
    split = study.split
    tested = split.test if split.units is None else np.unique(split.units[split.test])
    return Chance.of(len(tested), len(split.classes))


def zone_of(zones: Mapping[str, Sequence[float]], step: float) -> str:
    return next(name for name, steps in zones.items() if step in steps)


def draw_again(label: str, key: str, first: int, help: str) -> int:
    """A button that goes round the `DRAWS` seeds. Returns the present one."""
    draw = chosen(key, first) % DRAWS
    st.button(label, icon=":material/casino:", help=help, on_click=request, kwargs={key: (draw + 1) % DRAWS})
    return draw


def input_plane(study: Study) -> Picture:
    return _picture(study, study.data.X, ["Feature 1", "Feature 2"])


def leading_axes(study: Study) -> Picture:
    """As they are. Explore may turn the plane to keep it steady, which a lesson would have to explain."""
    return _picture(study, study.scores[:, :2], ["Best direction (LD1)", "Next best (LD2)"])


def _picture(study: Study, points: np.ndarray, titles: list[str]) -> Picture:
    split = study.split
    return Picture(
        points, titles, split.codes, class_looks(study), split.is_held_out, split.data.sample_names
    )
