"""What randomizing gains with no option set: automatic δ, size and γ, and calibration."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.svm import SVC

from fda_core import FDA, RandomFeatureFDA, SketchedFDA
from fda_core.comparison.verdict import duration, speed_up
from fda_core.data.generators import tall, wide
from fda_core.numerics.kernels import Kernel

from . import inputs
from .measuring import Table, measure_in_turns


def defaults(fashion_folder: Path) -> Table:
    yield ["Data", "Fit", "Time", "Accuracy", "Against", "Its time", "Its accuracy", "Ratio"]
    split = inputs.fashion(fashion_folder)
    yield _pair("Fashion-MNIST, 60,000 × 784", split, ("`FDA`", FDA()), ("scikit-learn's LDA", LDA()))
    shapes: dict[str, Callable[[], inputs.Split]] = {
        "Fashion-MNIST": lambda: split,
        "Tall, 40,000 × 1,500": partial(inputs.generated, tall, 40_000, 1500, 5000),
        "Wide, 4,000 × 50,000": partial(inputs.generated, wide, 4000, 50_000, 2000),
    }
    for name, load in shapes.items():
        yield _pair(name, load(), ("`SketchedFDA`", SketchedFDA(random_state=0)), ("`FDA`", FDA()))

    letter, name = inputs.published("letter"), "Letter, 16,000 × 16"
    for features in "fourier", "nystroem":
        model = RandomFeatureFDA(n_features=2000, features=features, random_state=0)
        tuned = clone(model).fit(*letter[:2])
        fixed = clone(model).set_params(delta=tuned.delta_, gamma=tuned.gamma_, calibrate=False)
        yield _pair(
            name, letter, (f"2,000 {features} features", model), ("δ and γ given, uncalibrated", fixed)
        )
    # Our starting γ is twice the median heuristic's.
    svm = SVC(C=10, gamma=2 * Kernel.for_data(letter[0], "rbf", "auto").gamma)
    model.set_params(classifier="neighbors", n_neighbors=1)
    yield _pair(
        f"{name}, fit and predict", letter, ("Nyström, one neighbour", model), ("`SVC(C=10)`", svm), True
    )


def _pair(
    data: str, split: inputs.Split, ours: tuple[str, Any], other: tuple[str, Any], predicts: bool = False
) -> list[str]:
    X, y, X_test, y_test = split

    def work(model: Any) -> Any:
        model = clone(model).fit(X, y)
        if predicts:
            model.predict(X_test)
        return model

    runs = measure_in_turns([partial(work, model) for _, model in (ours, other)])
    size = getattr(runs[0].result, "sketch_size_", None)
    first, second = ([duration(run.seconds), f"{run.result.score(X_test, y_test):.2%}"] for run in runs)
    title = ours[0] + (f", size {size:,}" if size else "")
    return [data, title, *first, other[0], *second, speed_up(runs[1].seconds / runs[0].seconds)]
