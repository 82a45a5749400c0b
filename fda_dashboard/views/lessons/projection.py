"""Random projection: a sketch keeps the distances between faces, and so who is who."""

from functools import cache

import numpy as np
from scipy.spatial.distance import pdist

from fda_core import Study
from fda_core.evaluation.alignment import matching_signs
from fda_core.numerics import SKETCHES
from fda_core.plots import lessons as figures
from fda_core.plots.features import axis_image
from fda_core.plots.images import as_images
from fda_core.runtime import tracked

from ...controls import slider
from ...glossary import tip
from ..gallery import gallery
from .common import OPEN, Lesson, Scene, accuracy, case

SIZES = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000]
_SHOWN, _SHAPE = 4, (112, 92)


def faces(size: int) -> Study:
    return case("orl-faces", method="sketched", dimension=size)


@cache
def fits() -> dict[int | None, tuple[float, np.ndarray]]:
    """The accuracy and the first axes, (4, n_pixels), at each size and with every pixel (None)."""
    first = faces(SIZES[0])
    exact = first.replace(method="exact")

    def result(study: Study) -> tuple[float, np.ndarray]:
        model = study.fit.model
        signs = matching_signs(model.centroids_[:, :_SHOWN], exact.fit.model.centroids_[:, :_SHOWN])
        return accuracy(study), (model.scalings_[:, :_SHOWN] * signs).T

    return {None: result(exact)} | {size: result(first.replace(dimension=size)) for size in tracked(SIZES)}


@cache
def distances(size: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Between one face of each person, before and after a sketch."""
    X = faces(size).data.X[::10]
    sketch = SKETCHES["countsketch"](size, X.shape[1], np.random.default_rng(seed))
    return pdist(X), pdist(sketch.apply(X.T).T)


def distortion(size: int, seed: int = 0) -> float:
    """The root mean square of the relative errors, which is what the formula predicts."""
    before, after = distances(size, seed)
    return float(np.sqrt(np.mean((after / before - 1) ** 2)))


@cache
def images(size: int) -> str:
    def axes(size: int | None) -> str:
        pictures = np.array([axis_image(weights, _SHAPE) for weights in fits()[size][1]])
        return gallery(pictures, ([f"Axis {i + 1}"] for i in range(_SHOWN)))

    data, rows = faces(size).data, [0, 1, 10, 11]
    parts = {
        "Four of the 400 photographs": gallery(
            as_images(data.X[rows], _SHAPE), ([f"Person {row // 10 + 1}"] for row in rows)
        ),
        "FDA's axes: the patterns that it looks for": axes(None),
        f"Its axes from a sketch of {size:,} numbers": axes(size),
    }
    groups = (f"<div><b>{title}</b>{part}</div>" for title, part in parts.items())
    return f'<div class="ends">{"".join(groups)}</div>'


def scene() -> Scene:
    size = slider("Sketch size s (numbers a face)", "lesson_size", SIZES, 500, help=tip("sketch"))
    sketched, exact = [fits()[each][0] for each in SIZES], fits()[None][0]
    charts = [
        figures.distances("The nearer the line, the better distances are kept", *distances(size)),
        figures.against_size("500 numbers do nearly as well as 10,304 pixels", SIZES, sketched, exact, size),
    ]
    reading = (
        f"With {size:,} numbers a face, distances are typically off by **{distortion(size):.1%}** (the "
        f"formula says {(2 * size) ** -0.5:.1%}). **{fits()[size][0]:.1%}** of the held-out (test) faces "
        f"are named rightly, against {exact:.1%} with every pixel. On an axis, light pixels raise a face's "
        "score and dark ones lower it. A sketch's axes look like static, as its buckets mix far-off pixels."
    )
    return Scene(charts, reading, {OPEN: faces(size)}, images(size))


LESSON = Lesson(
    "**How much of a face is needed to say whose it is?** Each photograph of these 40 people has 10,304 "
    "pixels. Deal the pixels at random into s buckets, and add or subtract them there. This sketch is no "
    "picture, but like faces stay close, so Fisher discriminant analysis (FDA) still works on it.",
    scene,
    ("lesson_size",),
    r"\frac{\lVert Sx - Sy \rVert}{\lVert x - y \rVert} \approx 1 \pm \frac{1}{\sqrt{2s}}",
    "$x$ and $y$ are two faces, $Sx$ and $Sy$ their sketches, and the double bars measure a distance. The "
    "error depends on the number of buckets $s$, and not on the number of pixels.",
    ("sketch", "held out", "accuracy", "FDA"),
    "Note the error in the distances at s = 50. How many buckets would halve it? Guess, and then try.",
    "200, which is four times as many. The error falls with the square root of s, from about 10% to about "
    "5%, so each further gain costs more than the last.",
)
