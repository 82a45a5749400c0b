"""Fooling yourself: two ways in which held-out rows leak into training, so that noise scores well."""

from functools import cache

import numpy as np

from fda_core import Study
from fda_core.plots import lessons as figures
from fda_core.runtime import tracked

from ...controls import slider
from .common import DRAWS, Lesson, Scene, accuracy, case, chance, draw_again

COUNTS = [5, 10, 20, 50, 100]


def selected(count: int, draw: int) -> Study:
    return case("noise", draw, top_k=count, n_samples=100, n_features=5000)


def replicated(draw: int) -> Study:
    return case("replicates", draw, n_samples=300, n_features=200)


def chosen_before_the_split(study: Study) -> float:
    """The held-out accuracy if the features are chosen on all rows, which a `Study` never does."""
    split, y = study.split, study.data.y
    X = study.design.preprocessor().fit_transform(study.data.X, y)
    return float(study.estimator().fit(X[split.train], split.y).score(X[split.test], split.y_test))


@cache
def of_selection(count: int) -> np.ndarray:
    """The fooled and the honest accuracy, in a row for each table of noise."""
    studies = (selected(count, draw) for draw in tracked(range(DRAWS)))
    return np.array([[chosen_before_the_split(study), accuracy(study)] for study in studies])


@cache
def of_replicates() -> np.ndarray:
    studies = map(replicated, tracked(range(DRAWS)))
    return np.array([[accuracy(study.replace(keep_groups=False)), accuracy(study)] for study in studies])


def scene() -> Scene:
    count = slider("Features chosen, of 5,000", "lesson_chosen", COUNTS, 50)
    draw = draw_again("New noise", "lesson_noise", 0, "Other random numbers, with nothing in them either.")
    selection, replicates = selected(count, draw), replicated(draw)
    by_selection, by_replicates = of_selection(count), of_replicates()
    charts = [
        figures.fooled_and_honest(
            "Choosing features before the split makes noise look real",
            ["Fooled: chosen<br>on all rows", "Honest: chosen<br>on training rows"],
            by_selection,
            chance(selection),
            draw,
        ),
        figures.fooled_and_honest(
            "Replicates on both sides of the split make noise look real",
            ["Fooled: rows<br>split at random", "Honest: subjects<br>kept whole"],
            by_replicates,
            chance(replicates),
            draw,
        ),
    ]
    reading = (
        f"The {count} features that best fit all 100 rows score **{by_selection[draw, 0]:.1%}**, as the "
        f"held-out rows helped to choose them. Chosen without those rows: **{by_selection[draw, 1]:.1%}**. "
        f"With 100 subjects measured three times, a random split scores **{by_replicates[draw, 0]:.1%}** "
        f"by recognizing them. On new subjects: **{by_replicates[draw, 1]:.1%}**."
    )
    links = {
        "Open the honest choice of features in Explore": selection,
        "Open the replicates in Explore": replicates,
    }
    return Scene(charts, reading, links)


LESSON = Lesson(
    "**Can pure noise score 90%?** These tables are random numbers in two random classes, so the true "
    "accuracy is 50%. Rows are split into training rows, to learn from, and held-out rows, to test on. These "
    "can leak into the learning: by helping to choose the features (columns), or through replicates, which "
    "are repeated measurements of one subject.",
    scene,
    ("lesson_chosen", "lesson_noise"),
    r"5{,}000 \times 0.01 = 50",
    "One useless feature in a hundred seems strongly tied to the classes, by luck. Of 5,000, that makes 50. "
    "If all rows were used to find them, their luck holds in the held-out rows too. A replicate is a "
    "plainer leak: the model has all but seen the held-out row.",
    ("training", "held out", "chance", "replicate", "group", "cross-validation"),
    "Open the replicates in Explore, and turn off *Keep groups whole*. Which of the two accuracies would you "
    "expect for a new subject?",
    "The lower one. The high score comes from recognizing subjects that the model has met, and a new subject "
    "is none of them. Split first, by subject, and make every choice on the training rows alone.",
)
