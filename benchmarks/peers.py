"""Fits at given settings and with no calibration, and validation, against scikit-learn, in the same run."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score, permutation_test_score
from sklearn.pipeline import make_pipeline

from fda_core import FDA, RandomFeatureFDA, SketchedFDA, delta_path, load_sample, permutation_test
from fda_core.comparison.timing import once
from fda_core.comparison.verdict import duration, speed_up
from fda_core.data.generators import wide

from . import inputs
from .measuring import Table, measure, measure_in_turns, megabytes

_FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
_PRODUCT = "bare `X.T @ X`"


def fits(fashion_folder: Path, r8: Path | None) -> Table:
    yield ["Data", "Fit", "Time", "Accuracy", "Extra memory", "Against the peers"]
    lsqr = LDA(solver="lsqr")

    split = inputs.fashion(fashion_folder)
    ours = {"`FDA`": FDA(10), "`SketchedFDA`, 5,000 rows": SketchedFDA(10, 5000, random_state=0)}
    yield from _race(
        "Fashion-MNIST, 60,000 × 784",
        split,
        {"default LDA": LDA(), "`lsqr` LDA": lsqr},
        ours,
        with_product=True,
    )
    X = split[0]
    yield from _race("The same in float32", (X.astype(np.float32), *split[1:]), {}, {"`FDA`": FDA(10)})

    split = inputs.generated(wide, 1000, 50_000)
    yield from _race("Wide, 1,000 × 50,000", split, {"default LDA": LDA()}, {"`FDA`": FDA(3)})

    split = inputs.generated(wide, 4000, 50_000, 2000)
    ours = {"`FDA`": FDA(30), "`SketchedFDA`, 2,000 features": SketchedFDA(30, 2000, random_state=0)}
    yield from _race(
        "Wide, 4,000 × 50,000", split, {"`RidgeClassifier`": RidgeClassifier(4000 * 10**2)}, ours
    )

    name = f"{'Reuters R8' if r8 else 'Simulated text'}, 5,485 × 23,585"
    yield from _race(
        name,
        inputs.text(r8),
        {"`RidgeClassifier`": RidgeClassifier(1)},
        {"`FDA`": FDA(inputs.R8_TRAIN**-0.5)},
    )

    split = inputs.published("letter")
    for features, sampler in ("fourier", RBFSampler), ("nystroem", Nystroem):
        peer = make_pipeline(sampler(gamma=0.02, n_components=2000, random_state=0), lsqr)
        model = RandomFeatureFDA(3e-4, 2000, features, gamma=0.02, random_state=0)
        peers = {f"`{sampler.__name__}`, `lsqr` LDA": peer}
        yield from _race(
            "Letter, 16,000 × 16, 2,000 features", split, peers, {f"`RandomFeatureFDA`, {features}": model}
        )

    data = load_sample("iris")
    split = data.X[::2], data.y[::2], data.X[1::2], data.y[1::2]
    ours = {"`FDA`": FDA(0.1), "`SketchedFDA`, 30 rows": SketchedFDA(0.1, 30, random_state=0)}
    yield from _race("Iris, 75 × 4", split, {"default LDA": LDA()}, ours)


def _race(
    data: str, split: inputs.Split, peers: dict[str, Any], ours: dict[str, Any], with_product: bool = False
) -> Table:
    X, y, X_test, y_test = split
    ours = {name: clone(model).set_params(calibrate=False) for name, model in ours.items()}
    works = {name: partial(clone(model).fit, X, y) for name, model in (peers | ours).items()}
    if with_product:
        works[_PRODUCT] = partial(np.matmul, X.T, X)
    runs = dict(zip(works, measure_in_turns(list(works.values())), strict=True))

    for name, model in (peers | ours).items():
        fitted, seconds, peak = runs[name]
        against = ""
        if name in ours:
            against = "; ".join(speed_up(runs[peer].seconds / seconds) for peer in peers)
            name = f"{name}, δ = {model.delta:.3g}"
        yield [data, name, duration(seconds), f"{fitted.score(X_test, y_test):.1%}", megabytes(peak), against]
        data = ""
    if with_product:
        yield ["", _PRODUCT, duration(runs[_PRODUCT].seconds), "", "", ""]


def validation(fashion_folder: Path) -> Table:
    yield ["Work", "Ours", "Extra memory", "Peer", "Its time", "Against it", "Accuracy, ours and its"]
    X, y = inputs.fashion(fashion_folder)[:2]
    path, seconds, peak = measure(lambda: delta_path(X, y, np.geomspace(0.1, 100, 30), _FOLDS))
    peers = [LDA(solver="lsqr", shrinkage=shrinkage) for shrinkage in np.geomspace(1e-6, 0.7, 30)[4::10]]
    scores, peer_seconds = once(lambda: [cross_val_score(peer, X, y, cv=_FOLDS).mean() for peer in peers])
    peer_seconds *= 10  # Every refit costs the same, so a tenth of them are run.
    ours = ["`delta_path`, Fashion-MNIST, 30 δ × 5 folds", duration(seconds), megabytes(peak)]
    theirs = ["refitting `lsqr` LDA", duration(peer_seconds), speed_up(peer_seconds / seconds)]
    yield [*ours, *theirs, f"best {path.accuracy.max():.1%}, {max(scores):.1%}"]

    data = load_sample("srbct")
    (score, *_), peer_seconds = once(
        lambda: permutation_test_score(LDA(), data.X, data.y, cv=_FOLDS, n_permutations=99)
    )
    peer_seconds *= 10
    for model in FDA(0.5), FDA():
        test, seconds, peak = measure(partial(permutation_test, model, data.X, data.y, 999, _FOLDS))
        ours = [
            f"`permutation_test`, SRBCT, 999 permutations, δ = {model.delta}",
            duration(seconds),
            megabytes(peak),
        ]
        theirs = ["`permutation_test_score`, LDA", duration(peer_seconds), speed_up(peer_seconds / seconds)]
        yield [*ours, *theirs, f"{test.accuracy:.1%}, {score:.1%}"]
