"""Speed: each further feature costs the sketch less than it costs the exact fit."""

from datetime import UTC, datetime
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import streamlit as st

from fda_core import Study
from fda_core.comparison import duration, timed
from fda_core.plots import lessons as figures
from fda_core.runtime import tracked

from ...controls import slider
from ...timing import my_turn, wait_until_quiet
from .common import OPEN, Lesson, Scene, case

WIDTHS = [1000, 2000, 5000, 10_000]
SKETCH_SIZE = 200
_TIE = 1.25


class Race(NamedTuple):
    """The arrays have a row for each width, and a column each for the exact fit and the sketch."""

    seconds: np.ndarray
    accuracies: np.ndarray
    when: datetime


def table(width: int, seed: int = 0) -> Study:
    """At a fixed δ, since the search for one would hide the cost of the features."""
    sizes = {"n_samples": 1000, "n_features": width}
    return case("wide", seed, method="sketched", dimension=SKETCH_SIZE, delta=10.0, **sizes)


def run(study: Study) -> tuple[float, float]:
    """The seconds of a fit, and its held-out accuracy."""
    split = study.split
    model, seconds = timed(partial(study.estimator().fit, split.X, split.y))[:2]
    return seconds, model.score(split.X_test, split.y_test)


@cache
def race() -> Race:
    """One for all visitors, as a class that timed its fits at once would only measure the crowd."""
    wait_until_quiet(1.0)
    studies = map(table, tracked(WIDTHS))
    results = np.array([[run(study.replace(method="exact")), run(study)] for study in studies])
    return Race(results[..., 0], results[..., 1], datetime.now(UTC))


def reading(result: Race, width: int) -> str:
    (exact, sketched), accuracies = (values[WIDTHS.index(width)] for values in result[:2])
    ratio, slopes = exact / sketched, np.maximum(1000 * np.polyfit(WIDTHS, result.seconds, 1)[0], 0)
    verdict = (
        f"{ratio:.1f} times as fast" if ratio > _TIE else "about level" if ratio > 1 / _TIE else "slower"
    )
    return (
        f"With {width:,} features the exact fit takes {duration(exact)} and the sketch {duration(sketched)}, "
        f"which is **{verdict}**. They are right on {accuracies[0]:.1%} and **{accuracies[1]:.1%}** of the "
        f"held-out rows. Each 1,000 features add about {duration(slopes[0])} to the one and "
        f"{duration(slopes[1])} to the other. Timed on {result.when:%d %B at %H:%M:%S} UTC."
    )


def scene() -> Scene:
    width = slider("Features p", "lesson_features", WIDTHS, 5000)
    help = "Times vary with what else the computer is doing."
    st.button("Time again", icon=":material/timer:", help=help, on_click=race.cache_clear)
    if not race.cache_info().currsize:
        with my_turn():  # Those who waited find it done.
            race()
    result = race()
    charts = [
        figures.fit_times(
            "Time grows with the features, but less for the sketch", WIDTHS, result.seconds, width
        ),
        figures.fit_accuracies("The sketch is nearly as accurate", WIDTHS, result.accuracies, width),
    ]
    return Scene(charts, reading(result, width), {OPEN: table(width)})


LESSON = Lesson(
    "**What does a sketch save?** Exact Fisher discriminant analysis (FDA) compares every pair of these 700 "
    f"training rows on every feature. A sketch first adds the features into {SKETCH_SIZE} random buckets, "
    "reading each number once, and works on those. Both are timed on the computer that serves this page.",
    scene,
    ("lesson_features",),
    r"\begin{aligned} t_\text{exact} &\approx t_1 + a\, n^2 p \\ t_\text{sketch} &\approx t_2 + b\, n\, p "
    r"\end{aligned}",
    "Both times $t$ are straight lines in the number of features $p$. They start from $t_1$ and $t_2$, the "
    "work that does not depend on $p$. With $n$ rows, a feature costs the exact fit about $n^2$ products, "
    "and the sketch $n$ sums. A product in bulk ($a$) takes far less time than fetching a number to add "
    "($b$), so the exact line is steeper, but not 700 times as steep.",
    ("sketch", "feature", "held out"),
    "From the chart, how long would each fit take with 20,000 features? Check it in Explore, under *Size*.",
    "Extend each straight line: take its time at 10,000, and add ten times what 1,000 features cost it. The "
    "gap between the two keeps growing, so a sketch pays most on the largest tables.",
)
