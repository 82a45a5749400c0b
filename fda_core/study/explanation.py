"""Why a sample got its class: what each feature adds to the log odds, or which labelled rows it is like."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from ..data import Dataset, Preprocessor, Unknowns
from ..data.statistics import dense
from ..estimators import BaseFDA
from ..estimators.checks import check_number
from ..numerics.rules import NeighborsRule
from .incomplete import Scored, has_linear_axes


def has_terms(model: BaseFDA) -> bool:
    """Whether the log odds are a sum with one term for each feature."""
    return has_linear_axes(model) and not isinstance(model.rule_, NeighborsRule)


def table(
    blocks: Iterable[Scored], data: Dataset, preprocessor: Preprocessor, model: BaseFDA, by_feature: bool
) -> pd.DataFrame:
    """The terms of each row, summed over the features of each column, and then its `baseline`."""
    kept = preprocessor.kept_
    names, owners = data.columns, data.column_of_feature[kept]
    if by_feature:
        names, owners = [data.feature_names[j] for j in kept], np.arange(len(kept))
    summing, values, pairs = sparse.identity(len(names), format="csr")[owners], [], []
    for rows in blocks:
        predicted = model.rule_.decide(rows.logits)
        pairs.append(pair := np.array([predicted, _runners_up(rows.logits, predicted)]))
        terms = _terms(rows, preprocessor, model, pair)
        first, second = np.take_along_axis(rows.logits, pair.T, axis=1).T
        values.append(np.column_stack([terms @ summing, first - second - terms.sum(axis=1)]))
    titles = [f"{name} (column)" if name == "baseline" else name for name in names]
    result = pd.DataFrame(np.vstack(values), columns=[*titles, "baseline"], copy=False)
    result.attrs["predicted"], result.attrs["runner_up"] = model.classes_[np.hstack(pairs)].tolist()
    return result


def _runners_up(logits: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The most probable class of each row other than the predicted one."""
    order = np.argsort(-logits, axis=1, kind="stable")
    return np.where(order[:, 0] == predicted, order[:, 1], order[:, 0])


def _terms(rows: Scored, preprocessor: Preprocessor, model: BaseFDA, pair: np.ndarray) -> np.ndarray:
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


def nearest(
    new: Unknowns, labelled: Dataset, preprocessor: Preprocessor, model: BaseFDA, count: int
) -> pd.DataFrame:
    """The `count` labelled samples that are most like each new one, one a row."""
    check_number("count", count, whole=True)
    index = NearestNeighbors(algorithm="brute", metric=_metric(preprocessor, model))
    index.fit(preprocessor.transform(labelled.X))
    distances, rows = index.kneighbors(preprocessor.transform(new.X), min(count, len(labelled.y)))
    n, count = rows.shape
    return pd.DataFrame(
        {
            "sample": np.repeat(new.names, count),
            "rank": np.tile(np.arange(1, count + 1), n),
            "neighbor": labelled.sample_names[rows.ravel()],
            "class": labelled.y[rows.ravel()],
            "distance": distances.ravel(),
        }
    )


def _metric(preprocessor: Preprocessor, model: BaseFDA) -> str:
    """What makes two rows alike: for texts the words that they share, and otherwise what the kernel sees."""
    if preprocessor.is_word_.all():
        return "cosine"
    return "manhattan" if getattr(model, "kernel", None) == "laplacian" else "euclidean"
