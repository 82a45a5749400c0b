"""Random features: a few waves are a gamble, and many are the kernel."""

from functools import cache

import numpy as np
import streamlit as st

from fda_core import Study
from fda_core.numerics import Fourier, Kernel, KernelColumns
from fda_core.plots import lessons as figures
from fda_core.plots.style import COLOURS, GREY
from fda_core.runtime import tracked

from ...controls import chosen, request, segments, slider
from .common import POINTS, Lesson, accuracy, case, fitted, input_plane

WIDTHS = [10, 20, 50, 100, 200, 500, 1000, 2000]
DRAWS, _GAMMA = 10, 1.0


def rings(width: int, draw: int) -> Study:
    return case(
        "rings", draw, n_samples=600, method="random-features", dimension=width, delta=0.1, gamma=_GAMMA
    )


@cache
def accuracies() -> np.ndarray:
    """A row for each draw, and a column for each width."""
    studies = [rings(WIDTHS[0], draw) for draw in range(DRAWS)]
    return np.array([[accuracy(study.replace(dimension=w)) for w in WIDTHS] for study in tracked(studies)])


@cache
def errors() -> np.ndarray:
    """Likewise, the root mean square error of the kernel between a hundred points."""
    X = rings(WIDTHS[0], 0).data.X[:100]
    kernel = Kernel.for_data(X, "rbf", _GAMMA)
    exact = KernelColumns(kernel, X)(X)

    def error(width: int, draw: int) -> float:
        waves = Fourier(kernel, X, width, np.random.default_rng(draw), np.float64)(X)
        return float(np.sqrt(np.mean((waves @ waves.T - exact) ** 2)))

    return np.array([[error(width, draw) for width in WIDTHS] for draw in range(DRAWS)])


def lesson() -> Lesson:
    width, draw = slider("Random features D", "lesson_width", WIDTHS, 10), chosen("lesson_draw", 0) % 2**32
    help = "New waves, and a new sample of the rings."
    st.button(
        "Draw again", icon=":material/casino:", help=help, on_click=request, kwargs={"lesson_draw": draw + 1}
    )
    measure = segments("Curve", "lesson_curve", ["Accuracy", "Error"], "Accuracy")
    study, here = rings(width, draw), WIDTHS.index(width)
    (model, score), (exact, exact_score) = fitted(study), fitted(study.replace(method="kernel"))
    plane, spread = input_plane(study), accuracies()[:, here]
    chart = figures.input_plane(plane)
    chart.add_traces(figures.boundaries(plane, exact.decision_function, "Exact kernel", GREY, "dot"))
    chart.add_traces(figures.boundaries(plane, model.decision_function, "Random features", COLOURS[5]))
    curve = (
        figures.accuracy_of_draws(WIDTHS, accuracies(), width, score)
        if measure == "Accuracy"
        else figures.error_of_draws(WIDTHS, errors(), width)
    )
    return Lesson(
        "A kernel matrix has n² entries. Instead, give each point D random waves, whose inner products "
        "average out to the kernel. With few waves the result is luck. The error falls like 1/√D, so with "
        "many, every draw comes close to the exact boundary.",
        r"k(x, y) \approx \frac{2}{D} \sum_{j=1}^{D/2} \cos w_j^\top (x - y)",
        f"This draw's accuracy is **{score:.0%}**, against {exact_score:.0%} "
        f"with the exact kernel. {DRAWS} draws run from {spread.min():.0%} to {spread.max():.0%}. The kernel "
        f"is off by about {errors()[:, here].mean():.3f}.",
        [chart, curve],
        study,
        markers=POINTS,
    )
