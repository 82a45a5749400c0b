"""Fits under many labellings at once. The total scatter ignores the labels, so one spectrum serves all."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler

from ..data import Preprocessor
from ..estimators.base import as_matrix
from ..estimators.factorization import Components, Factorization
from ..estimators.kernel import KernelBase
from ..numerics.axes import WEAK, leading_eigenpairs, residual_share
from ..numerics.calibration import LEAST_RESIDUAL_SHARE, OutOfSample
from ..numerics.labels import indicator_targets
from ..numerics.rows import take
from ..numerics.rules import LinearRule
from ..runtime.parallel import in_parallel, slices
from .training import Training, final_step

_LABEL_FREE = (
    Preprocessor,
    SimpleImputer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)


def relabelled_predictions(
    training: Training, test: np.ndarray, labellings: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """What refitting under each labelling of the training rows would predict for the held-out rows.

    Parameters
    ----------
    training : Training
    test : array of shape (m,)
        The numbers of the held-out rows.
    labellings : array of shape (k, n)
        Class codes of the n training rows.
    n_classes : int

    Returns
    -------
    predicted : ndarray of shape (k, m)
    refit : ndarray of shape (k,)
        True where there is no shortcut, and `predicted` is to be ignored: the labels reach the fit in some
        other way, an axis has no spread in the classes, or a prediction is too close to call.
    """
    predicted, refit = (
        np.zeros((len(labellings), len(test)), labellings.dtype),
        np.ones(len(labellings), bool),
    )
    if len(labellings) < 2 or not _is_label_free(training):
        return predicted, refit
    X_test = training.prepare(take(training.X, test))
    for factorization, some in _factorizations(training, labellings):
        if (components := factorization.principal_components(training.prepared, X_test)) is None:
            break
        predicted[some], refit[some] = _predict_all(components, labellings[some], n_classes)
    return predicted, refit


def _is_label_free(training: Training) -> bool:
    """Whether the labels reach nothing before the last step, which is one of ours."""
    steps = [] if training.preparation is None else [step for _, step in training.preparation.steps]
    if not training.has_delta or any(type(s) not in _LABEL_FREE or getattr(s, "top_k", None) for s in steps):
        return False
    return final_step(training.estimator).priors is None or not training.lacks_classes


def _factorizations(training: Training, labellings: np.ndarray) -> Iterator[tuple[Factorization, np.ndarray]]:
    """Each with the labellings that it serves: all of them, or those that would choose one γ."""
    final, gammas = final_step(training.estimator), None
    if isinstance(final, KernelBase):
        gammas = final._gammas(as_matrix(training.prepared), labellings, training.own_groups)
    if gammas is None:
        yield training.factorization, np.ones(len(labellings), bool)
        return
    for gamma in np.unique(gammas):
        yield training.factorization_with(gamma=float(gamma)), gammas == gamma


def _predict_all(
    components: Components, labellings: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    parts = slices(len(labellings), 16 * n_classes * (len(components.train) + len(components.test)))
    codes, refit = zip(
        *in_parallel(lambda part: _predict(components, labellings[part], n_classes), parts), strict=True
    )
    return np.vstack(codes), np.concatenate(refit)


def _predict(components: Components, labellings: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    # Arrays run over labellings, then rows or components, then classes or axes.
    estimator, values, n = components.model, components.variances, len(components.train)
    targets, counts = indicator_targets(labellings, n_classes)
    present, root = np.count_nonzero(counts, axis=1), np.sqrt(np.maximum(counts, 1))
    fitted, deltas = np.tensordot(targets, components.train, (1, 0)).mT, components.deltas(labellings)
    G = (np.sqrt(values) / (values + deltas[:, None] ** 2))[:, :, None] * fitted

    factor = np.sqrt(values / (values + deltas[:, None] ** 2))[:, :, None] * fitted
    eigenvalues, rotation = leading_eigenpairs(factor, estimator.n_components)
    variances = eigenvalues * (1 - eigenvalues) * (n / np.maximum(n - present, 1))[:, None]
    is_axis = (eigenvalues > WEAK * eigenvalues[:, :1]) & (variances > 0)
    rotation = rotation * (is_axis / np.sqrt(np.where(is_axis, variances, 1)))[:, None]
    weights = G @ rotation
    scores = np.tensordot(weights, components.test, (1, 1)).mT
    centroids = rotation * eigenvalues[:, None] * (np.sqrt(n) / root)[:, :, None]

    calibrates = estimator._calibrates(deltas, n)
    priors = estimator._priors(counts, bool(np.any(calibrates)))
    rule, is_unsure = LinearRule(centroids, priors), (eigenvalues[:, 0] > 1 - 1e-9) | (present < 2)
    if np.any(calibrates):
        kept = residual_share(components.degrees_of_freedom(deltas), components.n_distinct)
        is_unsure |= (
            (kept < 2 * LEAST_RESIDUAL_SHARE) | (eigenvalues[:, 0] > 1 - 2e-7) | ~np.asarray(calibrates)
        )
        total = np.sum(values[:, None] * weights**2, axis=1)
        within = np.maximum(total - np.sum(counts[:, :, None] / n * centroids**2, axis=1), 0)
        aims = rotation * (np.sqrt(n) / root)[:, :, None]
        new_rows = OutOfSample.leave_one_out(centroids, counts / n, aims, within, kept, components.n_distinct)
        rule = LinearRule.calibrated(new_rows, priors)
    logits = rule.logits(scores)
    second, best = np.moveaxis(np.partition(logits, -2, axis=2)[:, :, -2:], 2, 0)
    # Calibration all but silences the scores of shuffled labels, so the margin is judged against their size.
    size = np.linalg.norm(rule.slopes, axis=2).max(axis=1)[:, None] * (
        np.linalg.norm(scores, axis=2) + np.linalg.norm(rule.means, axis=2).max(axis=1)[:, None]
    )
    is_close = np.any(best - second <= 1e-6 * size + 1e-13 * (1 + np.abs(best)), axis=1)
    return logits.argmax(axis=2), is_close | is_unsure
