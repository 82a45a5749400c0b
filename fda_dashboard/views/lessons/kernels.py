"""Kernels: curved boundaries, from too smooth to memorizing."""

from functools import cache

import numpy as np

from fda_core import Study
from fda_core.estimators import KERNEL_TITLES
from fda_core.plots import lessons as figures

from ...controls import segments, slider
from ...glossary import tip
from .common import (
    OPEN,
    Lesson,
    Scene,
    case,
    chance,
    input_plane,
    leading_axes,
    training_and_held_out,
    zone_of,
)

ZONES = {
    "Too smooth": [0.001, 0.002],
    "About right": [0.03, 0.3, 3.0],
    "Memorizing": [50.0, 100.0, 200.0],
}
GAMMAS = [gamma for zone in ZONES.values() for gamma in zone]
_TITLES = {
    "Too smooth": "Too smooth: the boundaries cannot follow the rings",
    "About right": "About right: each ring gets a band of its own colour",
    "Memorizing": "Memorizing: islands form round the training points",
    "linear": "Straight boundaries cannot part rings",
    "poly": "Squares and products of the features can draw circles",
}
_MORALS = {
    "Too smooth": "All points seem much alike, so even the training rows are missed.",
    "About right": "Each point is like its neighbours, and unlike the other rings.",
    "Memorizing": "Each point is like no other, so a new one that misses an island is lost.",
    "linear": "The linear kernel is ordinary FDA.",
    "poly": "The polynomial kernel multiplies up to three features, and a circle needs only their squares.",
}


def rings(kernel: str, gamma: float = 0.3, seed: int = 0) -> Study:
    """Uncalibrated, so that the regions are those of the axes alone."""
    study = case("rings", seed, n_samples=200, method="kernel", kernel=kernel, delta=0.05, calibrate=False)
    return study if kernel == "linear" else study.replace(gamma=gamma)


@cache
def accuracies(seed: int = 0) -> np.ndarray:
    first = rings("rbf", seed=seed)
    return training_and_held_out(first.replace(gamma=gamma) for gamma in GAMMAS)


def scene() -> Scene:
    kernels, help = ["linear", "poly", "rbf"], tip("kernel", "RBF")
    kernel = segments("Kernel", "lesson_kernel", kernels, "rbf", format_func=KERNEL_TITLES.get, help=help)
    if kernel == "rbf":
        gamma = slider("How fast likeness fades, γ", "lesson_gamma", GAMMAS, 0.3, help=tip("γ"))
        study, outcome = rings(kernel, gamma), zone_of(ZONES, gamma)
        title, here = "Only the held-out rows reveal memorizing", GAMMAS.index(gamma)
        second = figures.too_little_to_too_much(title, "γ", ZONES, accuracies(), chance(study), here)
    else:
        study, outcome = rings(kernel), kernel
        title = "stay mixed" if kernel == "linear" else "come apart"
        second = figures.discriminant_plane(f"On FDA's own axes the rings {title}", leading_axes(study))
    plane, model = input_plane(study), study.model
    regions = figures.regions(plane, lambda points: model.rule_.predict(model.transform(points)))
    reading = (
        f"The background is the class that a new point would get. FDA is right on "
        f"**{study.training_accuracy:.1%}** of the training rows and **{study.held_out.accuracy:.1%}** of "
        f"the held-out rows, which it never saw. {_MORALS[outcome]}"
    )
    return Scene([figures.input_plane(_TITLES[outcome], plane, [regions]), second], reading, {OPEN: study})


LESSON = Lesson(
    "**What if no straight line will do?** A kernel measures how alike two points are. Given each point's "
    "likeness to all the training points, Fisher discriminant analysis (FDA) can draw curves. In the radial "
    "basis function (RBF) kernel, likeness fades with distance, and γ (gamma) says how fast.",
    scene,
    ("lesson_kernel", "lesson_gamma"),
    r"k(x, y) = e^{-\gamma \lVert x - y \rVert^2}",
    "The RBF kernel $k$ of two points $x$ and $y$ is 1 where they meet, and has fallen to about a third at "
    "a distance of $1/\\sqrt{\\gamma}$. The linear kernel is $x^\\top y$, the sum of the products of their "
    "features, and the polynomial one is $(\\gamma\\, x^\\top y + 1)^3$.",
    ("kernel", "RBF", "γ", "training", "held out", "overfitted", "chance"),
    "Compare γ = 3 with γ = 200. If you saw only the training accuracy, could you tell which is better?",
    "No: it is 100%, or nearly, for both. At 200 the model has memorized its points, which only rows that it "
    "has never seen can show. That is why γ is chosen on such rows.",
)
