"""Fisher's idea: the direction whose shadows part the classes."""

import numpy as np

from fda_core import Study
from fda_core.plots import lessons as figures

from ...controls import slider, switch
from .common import OPEN, Lesson, Scene, accuracy, case

ANGLES = range(181)


def cigars(seed: int = 0) -> Study:
    return case("cigars", seed, n_samples=300, delta=0.0)


def separation(study: Study, angle: float) -> float:
    """J, on the training rows."""
    along, y = study.split.X @ figures.unit(angle), study.split.y
    within = sum(np.mean(y == name) * along[y == name].var() for name in study.split.classes)
    return float(along.var() / within - 1)


def answers(study: Study) -> tuple[int, int]:
    """The angles of FDA and of PCA, to the slider's nearest step."""
    directions = study.fit.model.scalings_[:, 0], np.linalg.eigh(np.cov(study.split.X.T))[1][:, -1]
    fisher, pca = (round(np.degrees(np.arctan2(y, x))) % 180 for x, y in directions)
    return fisher, pca


def scene() -> Scene:
    angle = slider("Angle of your line (degrees)", "angle", ANGLES, 0)
    is_revealed, study = switch("Show the answer", "lesson_answer"), cigars()
    (fisher, pca), X, y = answers(study), study.split.X, study.split.y
    angles, score = {"Your line": angle}, separation(study, angle)
    reading = f"J scores how well the shadows are separated. Your line has **J = {score:.2f}**. "
    if is_revealed:
        angles |= {"FDA": fisher, "PCA": pca}
        reading += (
            f"FDA's, at **{fisher}°**, reaches {separation(study, fisher):.2f}, and puts "
            f"{accuracy(study):.1%} of new points in the right class. Principal component analysis (PCA) "
            f"ignores the classes and takes the longest shadow, at {pca}°: only {separation(study, pca):.2f}."
        )
    else:
        reading += "Higher is better. Make your best guess, and then show the answer."
    along, reach = X @ figures.unit(angle), np.linalg.norm(X, axis=1).max()
    charts = [
        figures.shadows(f"Each point casts a shadow on your line, which scores {score:.2f}", X, y, angles),
        figures.shadow_counts("The less the two heaps of shadows overlap, the better", along, y, reach),
    ]
    return Scene(charts, reading, {OPEN: study})


LESSON = Lesson(
    "**Which line tells two classes apart?** Each point is a sample with two measurements, or features. Its "
    "shadow on a line is a single number. Fisher discriminant analysis (FDA) finds the line on which the "
    "classes' shadows lie far apart, each in a tight heap. Can you?",
    scene,
    ("angle", "lesson_answer"),
    r"J(a) = \frac{a^\top S_b\, a}{a^\top S_w\, a}",
    "$a$ is the line's direction. The top is the spread of the shadows *between* the class averages, and the "
    "bottom their spread *within* the classes. $S_b$ and $S_w$, the scatter matrices, hold those spreads for "
    "every direction at once.",
    ("FDA", "PCA", "sample", "feature", "class", "scatter"),
    "Turn your line so that it runs from the middle of one cloud to the middle of the other. The averages "
    "are now as far apart as they can be. Why is it still not the best line?",
    "It runs partly along the clouds, so each heap of shadows is wide and they overlap. The best line gives "
    "up some distance between the averages for much tighter heaps.",
)
