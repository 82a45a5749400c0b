"""Random projection: a sketch keeps distances, and so the classes."""

from functools import cache

import numpy as np
from scipy.spatial.distance import pdist

from fda_core import Study
from fda_core.numerics import SKETCHES
from fda_core.plots import lessons as figures

from ...controls import slider
from .common import Lesson, accuracy, case

SIZES = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000]


def faces(size: int) -> Study:
    return case("orl-faces", method="sketched", dimension=size)


@cache
def accuracies() -> tuple[list[float], float]:
    """At each size, and with every pixel."""
    study = faces(SIZES[0])
    return [accuracy(study.replace(dimension=s)) for s in SIZES], accuracy(study.replace(method="exact"))


@cache
def distances(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Between forty faces, before and after a sketch."""
    X = faces(size).data.X[::10]
    sketch = SKETCHES["countsketch"](size, X.shape[1], np.random.default_rng(0))
    return pdist(X), pdist(sketch.apply(X.T).T)


def distortion(size: int) -> float:
    """The root mean square of the relative errors, which is what the formula predicts."""
    before, after = distances(size)
    return float(np.sqrt(np.mean((after / before - 1) ** 2)))


def lesson() -> Lesson:
    size = slider("Sketch size s", "lesson_size", SIZES, 500)
    sketched, exact = accuracies()
    return Lesson(
        "Add the pixels of each face into s random buckets, with random signs. The error in a distance "
        "depends on s, not on the number of pixels, so from some 500 buckets on, FDA loses only a "
        "few points. Shrink the sketch until it fails.",
        r"\frac{\lVert Sx - Sy \rVert}{\lVert x - y \rVert} \approx 1 \pm \frac{1}{\sqrt{2s}}",
        f"With {size:,} numbers a face, distances are off by **±{distortion(size):.1%}** (root mean square); "
        f"the formula says ±{(2 * size) ** -0.5:.1%}. Accuracy is **{sketched[SIZES.index(size)]:.1%}**, "
        f"against {exact:.1%} with every pixel.",
        [figures.distances(*distances(size)), figures.against_size(SIZES, sketched, exact, size)],
        faces(size),
        markers="",
    )
