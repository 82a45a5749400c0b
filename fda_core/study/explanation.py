"""Why a sample got its class: what each feature adds to the log odds, or which labelled rows it is like."""

from __future__ import annotations

import numpy as np

from ..data import Preprocessor
from ..data.statistics import dense
from ..estimators import BaseFDA
from ..numerics.rules import NeighborsRule
from .incomplete import Scored, has_linear_axes


def has_terms(model: BaseFDA) -> bool:
    """Whether the log odds are a sum with one term for each feature."""
    return has_linear_axes(model) and not isinstance(model.rule_, NeighborsRule)


def runners_up(logits: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The most probable class of each row other than the predicted one."""
    order = np.argsort(-logits, axis=1, kind="stable")
    return np.where(order[:, 0] == predicted, order[:, 1], order[:, 0])


def terms(rows: Scored, preprocessor: Preprocessor, model: BaseFDA, pair: np.ndarray) -> np.ndarray:
    """Rows × features: what each adds to the log odds of the row's `pair` of classes, by not being average.

    The slopes are taken halfway from the average row, which is exact for the quadratic classifier too. A gap
    adds nothing: what its filling adds goes to the measured features that it came from.
    """
    each, (first, second) = np.arange(len(rows.scores)), pair

    def log_odds(scores: np.ndarray) -> np.ndarray:
        logits = model.rule_.logits(scores)
        return logits[each, first] - logits[each, second]

    steps, some = np.eye(rows.scores.shape[1]), rows.incomplete
    slopes = np.column_stack(
        [log_odds((rows.scores + step) / 2) - log_odds((rows.scores - step) / 2) for step in steps]
    )
    if rows.slopes is not None:
        own = np.arange(len(some))
        slopes[some] = rows.slopes[own, :, first[some]] - rows.slopes[own, :, second[some]]
    weights = slopes @ model.scalings_.T
    if len(some) and (gaussian := preprocessor.gaussian):
        cells = np.ix_(some, ~preprocessor.is_word_)
        weights[cells] = gaussian.passed_on(weights[cells], rows.gaps)
    return weights * (dense(rows.X) - model.mean_)


def metric(preprocessor: Preprocessor, model: BaseFDA) -> str:
    """What makes two rows alike: for texts the words that they share, and otherwise what the kernel sees."""
    if preprocessor.is_word_.all():
        return "cosine"
    return "manhattan" if getattr(model, "kernel", None) == "laplacian" else "euclidean"
