"""Random features: a few waves are a gamble, and many are the kernel."""

from functools import cache

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from fda_core import Study
from fda_core.plots import lessons as figures
from fda_core.plots.style import GREY
from fda_core.runtime import tracked

from ...controls import segments, slider
from ...glossary import tip
from .common import DRAWS, OPEN, Lesson, Scene, accuracy, case, draw_again, input_plane

WIDTHS = [10, 20, 50, 100, 200, 500]
_GAMMA = 1.0


def spirals(width: int, draw: int) -> Study:
    """The points and their split are fixed, so the seed draws only the waves."""
    return case("spirals", draw, method="random-features", dimension=width, delta=0.05, gamma=_GAMMA)


def kernel_error(study: Study) -> float:
    """The root mean square error of the waves' likenesses between a hundred points."""
    X = study.split.X[:100]
    waves = study.fit.model.feature_map_(X)
    return float(np.sqrt(np.mean((waves @ waves.T - rbf_kernel(X, gamma=_GAMMA)) ** 2)))


@cache
def draws() -> tuple[np.ndarray, np.ndarray]:
    """The accuracies and the kernel's errors, each with a row for each draw and a column for each width."""
    results = []
    for draw in tracked(range(DRAWS)):
        first = spirals(WIDTHS[0], draw)
        studies = (first.replace(dimension=width) for width in WIDTHS)
        results.append([(accuracy(study), kernel_error(study)) for study in studies])
    return np.array(results)[..., 0], np.array(results)[..., 1]


def typical_draw() -> int:
    """The one of middling luck with the fewest waves."""
    return int(np.argsort(draws()[0][:, 0], kind="stable")[DRAWS // 2])


@cache
def exact() -> tuple[float, dict]:
    """The accuracy and the boundary of the exact kernel."""
    study = spirals(WIDTHS[0], 0).replace(method="kernel")
    margin = study.fit.model.decision_function
    return accuracy(study), figures.boundary(input_plane(study), margin, "Exact kernel", GREY, "dot")


def scene() -> Scene:
    width = slider("Random features D", "lesson_width", WIDTHS, 10, help=tip("random features"))
    draw = draw_again("Draw again", "lesson_draw", typical_draw(), "New waves. The points stay the same.")
    measure = segments("Second chart", "lesson_curve", ["Accuracy", "Error"], "Accuracy")
    study, (accuracies, errors), (best, best_boundary) = spirals(width, draw), draws(), exact()
    plane, spread = input_plane(study), accuracies[:, WIDTHS.index(width)]
    boundary = figures.boundary(plane, study.fit.model.decision_function, "This draw", figures.YOURS)
    if measure == "Accuracy":
        title = "With few waves accuracy is luck. With many, all draws agree"
        second = figures.accuracy_of_draws(title, WIDTHS, accuracies, best, width, draw)
    else:
        title = "Four times the waves halve the error in the kernel"
        second = figures.error_of_draws(title, WIDTHS, errors, width, draw)
    title = "The more waves, the closer to the exact boundary"
    reading = (
        f"With {width} waves, this draw is right on **{spread[draw]:.1%}** of the held-out (test) rows. "
        f"{DRAWS} draws on the same points run from **{spread.min():.1%} to {spread.max():.1%}**. The exact "
        f"kernel scores {best:.1%}."
    )
    return Scene(
        [figures.input_plane(title, plane, [best_boundary, boundary]), second], reading, {OPEN: study}
    )


LESSON = Lesson(
    "**Can curves be had cheaply?** A kernel measures the likeness of every pair of points, which is slow "
    "when there are many. Instead, lay D random waves over the plane, and describe each point by their "
    "heights there: its random features. Points that are close get similar heights.",
    scene,
    ("lesson_width", "lesson_draw", "lesson_curve"),
    r"k(x, y) \approx \frac{2}{D} \sum_{j=1}^{D/2} \cos w_j^\top (x - y)",
    "$k$ is lesson 4's likeness of two points $x$ and $y$. Each random $w_j$ gives the direction and the "
    "length of a pair of waves, a cosine and a sine. Like any average of random terms, the right side is off "
    "by about $1/\\sqrt{D}$.",
    ("random features", "kernel", "held out", "seed"),
    "Press *Draw again* a few times with 10 waves, and then with 200. A friend reports a fine result from a "
    "single draw of 10. What would you ask?",
    "How the other draws did. With 10 waves they differ by over 15 points, so one fine result may be luck. "
    "With 200 they agree to within about two.",
)
