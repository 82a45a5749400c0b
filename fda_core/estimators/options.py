"""The estimators' arguments as users meet them: in the sidebar, as flags, and in the report."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..numerics.kernels import Kernel
from ..numerics.rows import Matrix

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Option:
    name: str
    title: str
    help: str
    wording: str
    """For the report. {} stands for the value."""
    choices: Mapping[Any, str] | tuple[int, ...] = ()
    """Named values with their titles, or the whole numbers that a slider offers."""
    applies: Callable[[Settings], bool] = lambda settings: True
    """Whether it has any effect, given the estimator's other arguments."""
    typical: Callable[[Matrix, Settings], float] | None = None
    """For "auto" or a positive number, whose useful range lies around this value."""
    moves_axes: bool = True
    """False if it only changes how the scores are classified."""
    is_advanced: bool = False

    def describe(self, model: Any) -> str:
        """The value that a fitted model used, in words."""
        value = getattr(model, f"{self.name}_" if self.typical else self.name)
        if isinstance(self.choices, Mapping):
            value = self.choices.get(value, value)
        return self.wording.format(f"{value:.3g}" if isinstance(value, float) else value)


def log_steps(low: float, high: float) -> list[float]:
    """Round numbers, six to a decade."""
    decades = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    steps = [float(f"{digits}e{decade}") for decade in decades for digits in (1, 1.5, 2, 3, 5, 7)]
    return [step for step in steps if low <= step <= high]


KERNEL_TITLES = {"rbf": "RBF", "laplacian": "Laplacian", "poly": "Polynomial", "linear": "Linear"}

OPTIONS = (
    Option(
        "n_iter",
        "Refinement steps",
        "Conjugate-gradient steps from the sketch toward the exact answer.",
        "{} refinement steps",
        (0, 1, 2, 3, 5, 10, 20, 50),
    ),
    Option("kernel", "Kernel", "The similarity of two samples.", "{} kernel", KERNEL_TITLES),
    Option(
        "gamma",
        "Kernel γ",
        "A larger γ bends the boundaries more.",
        "γ = {}",
        applies=lambda settings: settings["kernel"] != "linear",
        typical=lambda X, settings: Kernel.for_data(X, settings["kernel"], "auto").gamma,
    ),
    Option(
        "degree",
        "Degree",
        "Of the polynomial kernel.",
        "degree {}",
        (2, 3, 4, 5),
        lambda settings: settings["kernel"] == "poly",
    ),
    Option(
        "reduction",
        "Solver on the features",
        "A two-stage solver keeps only the leading directions of the random features.",
        "{} on the features",
        {None: "Exact FDA", "svd-qr": "SVD + QR + FDA", "pca": "PCA + FDA", "qr": "QR + FDA"},
        is_advanced=True,
    ),
    Option(
        "classifier",
        "Classifier",
        "How the scores on the discriminant axes are classified. Quadratic gives each class its own spread "
        "along those axes, so it is not QDA, which uses every feature. Neighbours follow any shape.",
        "classifier: {}",
        {"linear": "Linear", "quadratic": "Quadratic on the axes", "neighbors": "Neighbours"},
        moves_axes=False,
    ),
    Option(
        "n_neighbors",
        "Neighbours",
        "How many of the nearest training samples vote.",
        "{} neighbours",
        (1, 3, 5, 10, 20, 50),
        lambda settings: settings["classifier"] == "neighbors",
        moves_axes=False,
    ),
    Option(
        "calibrate",
        "Calibration",
        "Fits the probabilities to where new samples land. Auto does so except for classical LDA.",
        "calibration {}",
        {"auto": "Auto", True: "On", False: "Off"},
        moves_axes=False,
        is_advanced=True,
    ),
)
