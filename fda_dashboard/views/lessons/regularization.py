"""Why regularize: too little δ fits the noise, and too much ignores how the features vary together."""

from functools import cache

import numpy as np

from fda_core import Study
from fda_core.plots import lessons as figures

from ...controls import slider, switch
from ...glossary import tip
from .common import OPEN, Lesson, Scene, case, chance, leading_axes, training_and_held_out, zone_of

ZONES = {"Too little": [0.0, 0.03, 0.1], "About right": [0.3, 1.0, 3.0], "Too much": [10.0, 30.0, 100.0]}
DELTAS = [delta for zone in ZONES.values() for delta in zone]
_TITLES = {
    "Too little": "Every training row hides under a hexagon, but held-out rows scatter",
    "About right": "Held-out rows land with their own class",
    "Too much": "The classes run together, even in the training rows",
}
_MORALS = {
    "Too little": "The training rows shrink to their class averages, fitted by accident. Raise δ.",
    "About right": "δ damps the accidents, and leaves the real differences.",
    "Too much": "δ now drowns what the rows say about which variation to ignore.",
}


def crowded(is_shuffled: bool, delta: float = 0.0, seed: int = 0) -> Study:
    """Uncalibrated, so that the accuracies are those that the picture suggests."""
    sizes = {"n_samples": 300, "n_features": 200}
    return case("masked", seed, shuffle=is_shuffled, delta=delta, calibrate=False, **sizes)


@cache
def accuracies(is_shuffled: bool, seed: int = 0) -> np.ndarray:
    first = crowded(is_shuffled, seed=seed)
    return training_and_held_out(first.replace(delta=delta) for delta in DELTAS)


def scene() -> Scene:
    delta = slider("Regularization δ", "lesson_delta", DELTAS, 0.0, help=tip("δ"))
    help = "Give the rows their classes at random, so that there is nothing to find."
    is_shuffled = switch("Shuffle the labels", "shuffled", help=help)
    study, here, zone = crowded(is_shuffled, delta), DELTAS.index(delta), zone_of(ZONES, delta)
    curves, luck = accuracies(is_shuffled), chance(study)
    if is_shuffled:
        titles = "With random labels, held-out rows land anywhere", "No δ makes a signal out of nothing"
        moral, zones = "Whatever the training rows show is an accident.", {"": DELTAS}
    else:
        titles = _TITLES[zone], "Held-out accuracy peaks between too little δ and too much"
        moral, zones = _MORALS[zone], ZONES
    charts = [
        figures.discriminant_plane(titles[0], leading_axes(study)),
        figures.too_little_to_too_much(titles[1], "Regularization δ", zones, curves, luck, here),
    ]
    reading = (
        f"FDA is right on **{curves[here, 0]:.1%}** of the training rows and **{curves[here, 1]:.1%}** of "
        f"the held-out rows. Guessing scores {luck.low:.0%} to {luck.high:.0%}, 19 times in 20. {moral}"
    )
    return Scene(charts, reading, {OPEN: study})


LESSON = Lesson(
    "**Why does a perfect fit fail?** Fisher discriminant analysis (FDA) learns here from 210 training rows, "
    "and is tested on 90 that were held out: hidden while it learned. With 200 features, some direction "
    "parts the training rows by accident. Regularization, δ (delta), makes it wary of such directions.",
    scene,
    ("lesson_delta", "shuffled"),
    r"\frac{a^\top S_b\, a}{a^\top S_w\, a} \;\to\; \frac{a^\top S_b\, a}{a^\top (S_t + \delta^2 I)\, a}",
    "The left is lesson 1's score of a direction $a$: spread between the classes over spread within them. "
    "The total spread is their sum, $S_t = S_b + S_w$, so dividing by it instead turns a score $J$ into "
    "$J/(1 + J)$. The same direction wins, but no score passes 1, even where the spread within is 0. Then "
    "$\\delta^2 I$ adds $\\delta^2$ to the spread in every direction, which costs the thin, accidental ones "
    "most.",
    ("training", "held out", "accuracy", "δ", "overfitted", "chance", "LD1", "scatter"),
    "Shuffle the labels and set δ to 0. What does the training accuracy tell you about whether the classes "
    "really differ?",
    "Nothing. It is 100% with true labels and with random ones. Only the held-out rows tell the two apart: "
    "with random labels they do about as well as guessing, at any δ.",
)
