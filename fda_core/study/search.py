"""The method, kernel and classifier that do best on a study's training rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import Refusal
from ..estimators.methods import METHODS
from ..estimators.options import KERNEL_TITLES
from ..evaluation import CrossValidation, Evaluation, usual_repeats
from ..evaluation.scores import positions
from ..evaluation.training import Training
from ..numerics.sampling import subsample
from ..runtime.progress import tracked
from .design import Partition

_KERNELS, _CLASSIFIERS = (None, "rbf", "laplacian"), ("linear", "quadratic", "neighbors")
"""Each from the simplest on."""
_FOLDS, _EXACT_KERNEL_ROWS = 5, 5000
_FEWEST_ROWS, _MOST_ROWS, _KERNEL_CELLS = 500, 3000, 2e9


@dataclass(frozen=True, eq=False)
class Search:
    """What `Study.best` tried, from the simplest on, and how each did in cross-validation."""

    titles: list[str]
    accuracy: np.ndarray
    brier: np.ndarray
    """The mean squared error of the probabilities, by which the choice was made."""
    chosen: int

    @property
    def table(self) -> pd.DataFrame:
        columns = {"accuracy": self.accuracy, "Brier score": self.brier}
        table = pd.DataFrame(columns, pd.Index(self.titles, name="tried"))
        return table.assign(chosen=np.arange(len(table)) == self.chosen)

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.3f}".format)


def best_settings(split: Partition, kept: Mapping[str, Any]) -> tuple[dict[str, Any], Search]:
    """The arguments of the simplest candidate within one standard error of the best.

    The Brier score decides, since it is steadier than accuracy. `kept` are settings for every candidate.
    """
    n, seed = split.size.n, split.design.seed
    affordable = np.clip(np.sqrt(_KERNEL_CELLS * n / max(split.size.stored, 1)), _FEWEST_ROWS, _MOST_ROWS)
    rows = subsample(n, int(affordable))
    X, y = split.data.X[split.train[rows]], split.y[rows]
    groups = None if split.groups is None else split.groups[rows]
    folds = CrossValidation.of(X, y, _FOLDS, groups, seed, min(usual_repeats(X.shape), 3))
    tried: dict[str, tuple[dict[str, Any], Evaluation]] = {}
    for kernel in tracked(_KERNELS):
        method = METHODS["kernel" if kernel else "exact"]
        pipeline = split.design.pipeline(method.build(kernel=kernel, **kept))
        try:
            # δ and γ come in closed form from one fit, so that a fold costs only one Cholesky factor.
            tuned = Training(pipeline, X, y, np.arange(len(y)), groups).predicting_model()
            pipeline[-1].set_params(delta=tuned.delta_, **({"gamma": tuned.gamma_} if kernel else {}))
            results = folds.evaluations(pipeline, [{"classifier": name} for name in _CLASSIFIERS])
        except Refusal:
            if not kernel:
                raise
            continue
        arguments = {"method": "exact"}
        if kernel:
            arguments = {"method": "kernel" if n <= _EXACT_KERNEL_ROWS else "nystroem", "kernel": kernel}
        title = METHODS[arguments["method"]].title + (f" ({KERNEL_TITLES[kernel]})" if kernel else "")
        for name, result in zip(_CLASSIFIERS, results, strict=True):
            tried[f"{title}, {name.replace('bors', 'bours')} classifier"] = (
                arguments | {"classifier": name},
                result,
            )
    candidates, results = map(list, zip(*tried.values(), strict=True))
    shares = pd.Series(y).value_counts(normalize=True)
    weights = pd.Series(tuned.priors_, tuned.classes_) / shares if "priors" in kept else shares**0
    losses = np.array([_losses(result, weights) for result in results])
    excess = losses - losses[losses.mean(axis=1).argmin()]
    chosen = int(np.argmax(excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(len(y))))
    accuracy = np.array([result.accuracy for result in results])
    return candidates[chosen], Search(list(tried), accuracy, losses.mean(axis=1), chosen)


def _losses(result: Evaluation, weights: pd.Series) -> np.ndarray:
    """Each row's part of the Brier score, with each class counting as much as its prior says."""
    truth = np.eye(len(result.classes))[positions(result.classes, result.truth)]
    squares = np.sum((result.probabilities - truth) ** 2, axis=1) / (2 if len(result.classes) == 2 else 1)
    return squares * weights[result.truth].to_numpy()
