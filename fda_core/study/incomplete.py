"""What a model makes of rows with gaps. Filling is not enough: a filled row seems better known than it is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, logsumexp

from ..data import Preprocessor
from ..data.columns import columns_of, has_gaps, on_columns
from ..data.gaussian import Gaussian
from ..data.statistics import dense
from ..estimators import BaseFDA
from ..numerics.rows import Matrix
from ..numerics.rules import LinearRule
from ..runtime.parallel import slices

_DRAWS = 16
"""Each is used twice, once with its sign turned."""


@dataclass(frozen=True, eq=False)
class Scored:
    """Rows as the model sees them. `incomplete` numbers those with gaps, which the later fields describe."""

    X: Matrix
    """Preprocessed, with the gaps filled."""
    scores: np.ndarray
    logits: np.ndarray
    incomplete: np.ndarray
    gaps: np.ndarray
    """incomplete × the features other than words."""
    uncertainty: np.ndarray
    """incomplete × axes × axes: the covariance of the scores that the gaps leave open."""
    slopes: np.ndarray | None = None
    """incomplete × axes × classes: the logits' own, where they are linear in the scores."""


def scored(preprocessor: Preprocessor, model: BaseFDA, given: Matrix) -> Scored:
    """The scores and logits of rows with the data's own features. Conditional filling widens the logits."""
    X, is_table = preprocessor.with_gaps(given), ~preprocessor.is_word_
    if not has_gaps(X) or (gaussian := preprocessor.gaussian) is None:
        scores = model.transform(X)
        none, q = np.zeros(0, int), scores.shape[1]
        no_gaps = np.zeros((0, is_table.sum()), bool)
        return Scored(X, scores, model.rule_.logits(scores), none, no_gaps, np.zeros((0, q, q)))

    gaps = np.isnan(dense(columns_of(X, np.flatnonzero(is_table))))
    incomplete = np.flatnonzero(gaps.any(axis=1))
    X, gaps = on_columns(X.copy(), is_table, gaussian.fill, as_dense=True), gaps[incomplete]
    scores, slopes = model.transform(X), None
    logits = model.rule_.logits(scores)
    if has_linear_axes(model) and isinstance(model.rule_, LinearRule) and is_table.all():
        uncertainty = gaussian.uncertainty(gaps, model.scalings_)
        slopes, offsets = _refitted(model.rule_, gaussian.covariance(model.scalings_), uncertainty)
        logits[incomplete] = np.einsum("ij,ijk->ik", scores[incomplete], slopes) + offsets
    else:
        draws = _drawn_scores(model, gaussian, X[incomplete], gaps, is_table)
        each = log_softmax(model.rule_.logits(np.concatenate(draws)), axis=1).reshape(*draws.shape[:2], -1)
        scores[incomplete], logits[incomplete] = draws.mean(axis=0), logsumexp(each, axis=0)
        spread = (draws - scores[incomplete]).swapaxes(0, 1)
        uncertainty = spread.mT @ spread / len(draws)
    return Scored(X, scores, logits, incomplete, gaps, uncertainty, slopes)


def has_linear_axes(model: BaseFDA) -> bool:
    """Whether the scores are (X − mean_) @ scalings_."""
    return hasattr(model, "scalings_")


def _refitted(rule: LinearRule, total: np.ndarray, uncertainty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's slopes and offsets, which at δ = 0 are those of a fit to its measured columns alone.

    If gaps leave V of the scores' covariance T open, then filled scores are K = I − VT⁻¹ times a noisy copy
    of the complete ones. The classes' means M move to KM, and Bayes's rule has the slopes (σ²Kᵀ + V)⁻¹M.
    """
    means = rule.means.T
    kept = np.eye(len(total)) - np.linalg.pinv(total, hermitian=True) @ uncertainty
    slopes = np.linalg.solve(rule.variance * rule.temperature * kept + uncertainty, means)
    priors = rule.offsets + 0.5 * np.sum(rule.slopes * rule.means, axis=1)
    return slopes, priors - 0.5 * np.sum(means * (kept @ slopes), axis=1)


def _drawn_scores(
    model: BaseFDA, gaussian: Gaussian, X: Matrix, gaps: np.ndarray, is_table: np.ndarray
) -> np.ndarray:
    """Multiple imputation, draws × rows × axes. What filling misses of a random row is the noise to add."""
    draws, n, scores = gaussian.draws(_DRAWS), len(gaps), []
    for part in slices(_DRAWS, 2 * n * X.shape[1], 1):
        drawn = np.repeat(draws[part], n, axis=0)
        rows = np.arange(len(drawn)) % n
        noise = drawn - gaussian.fill(np.where(gaps[rows], np.nan, drawn))
        noise = np.vstack([noise, -noise])
        if not is_table.all():
            places = sparse.eye(len(is_table), format="csr")[is_table]
            noise = (sparse.csr_matrix(noise) if sparse.issparse(X) else noise) @ places
        scores.append(model.transform(X[np.tile(rows, 2)] + noise))
    return np.vstack(scores).reshape(2 * _DRAWS, n, -1)
