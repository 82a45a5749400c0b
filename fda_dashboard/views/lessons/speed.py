"""Speed: the sketch overtakes the exact fit as the data grows."""

from functools import partial
from typing import NamedTuple

from fda_core import Study
from fda_core.comparison import duration, timed
from fda_core.plots import lessons as figures
from fda_core.runtime import tracked

from ...controls import slider
from ...timing import wait_until_quiet
from ...work import remembered
from .common import Lesson, case

WIDTHS = [100, 200, 500, 1000, 2000, 5000, 10_000]
SKETCH_SIZE = 200
_TIE = 1.25


class Run(NamedTuple):
    seconds: float
    accuracy: float


def table(width: int) -> Study:
    return case("wide", n_samples=1000, n_features=width, method="sketched", dimension=SKETCH_SIZE)


def race(width: int) -> tuple[Run, Run]:
    """The exact fit and the sketched one."""
    study = table(width)
    split = study.split

    def run(entrant: Study) -> Run:
        model, seconds = timed(partial(entrant.estimator().fit, split.X, split.y))[:2]
        return Run(seconds, model.score(split.X_test, split.y_test))

    wait_until_quiet(0.5)
    return run(study.replace(method="exact")), run(study)


def reading(exact: Run, sketched: Run) -> str:
    ratio = exact.seconds / sketched.seconds
    verdict = (
        f"{ratio:.1f} times as fast" if ratio > _TIE else "about level" if ratio > 1 / _TIE else "slower"
    )
    return (
        f"The exact fit takes {duration(exact.seconds)} and the sketch {duration(sketched.seconds)}, which "
        f"is **{verdict}**. Their accuracies are {exact.accuracy:.0%} and {sketched.accuracy:.0%}."
    )


def lesson() -> Lesson:
    width = slider("Features", "lesson_features", WIDTHS, 2000)
    widths = [w for w in WIDTHS if w <= width]
    races = [remembered("races", w, partial(race, w), keep=len(WIDTHS)) for w in tracked(widths)]
    exact, sketched = zip(*races, strict=True)
    return Lesson(
        "The exact fit pays for the table's long side L times its short side m, squared. A sketch reads the "
        f"table once, and shrinks L to s = {SKETCH_SIZE}. On a small table that saves little or nothing. Add "
        "features to these 700 training rows, and the sketch pulls ahead, at nearly the same accuracy.",
        r"\underbrace{L\,m^2}_{\text{exact}} \quad \underbrace{L\,m + s\,m^2}_{\text{sketch}}",
        reading(*races[-1]) + " Timed here, just now. Below 700 features, it is the rows that are sketched.",
        [
            figures.race(WIDTHS, [1000 * r.seconds for r in exact], [1000 * r.seconds for r in sketched]),
            figures.race_accuracy(WIDTHS, [r.accuracy for r in exact], [r.accuracy for r in sketched]),
        ],
        table(width),
        markers="",
    )
