"""The last step of every method: the best discriminant axes within the span of a few candidates."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .labels import Labels, class_targets

WEAK = 1e-10
"""An axis whose λ is below this share of the first is rounding error."""
FLAT = 1e-12
"""An axis with 1 − λ below this has no spread inside the classes."""


class HeldOut(NamedTuple):
    """The scores of rows that a fit never saw."""

    scores: np.ndarray
    codes: np.ndarray
    rows: np.ndarray | None = None
    """Their numbers, if they are training rows that were left out."""

    def times(self, matrix: np.ndarray) -> HeldOut:
        return self._replace(scores=self.scores @ matrix)


@dataclass(frozen=True)
class Axes:
    weights: np.ndarray
    eigenvalues: np.ndarray
    shares: np.ndarray
    centroids: np.ndarray
    targets: np.ndarray
    """Where the ridge regression aimed each class's rows."""
    within: np.ndarray
    """The variance inside the classes, without δ."""
    scores: np.ndarray | None
    """Of the training rows, if they were found on the way."""
    degrees_of_freedom: Callable[[], float]
    held_out: HeldOut | None

    def leading(self, count: int | None) -> Axes:
        arrays: dict[str, Any] = {name: A for name, A in vars(self).items() if isinstance(A, np.ndarray)}
        held_out = self.held_out and self.held_out._replace(scores=self.held_out.scores[:, :count])
        return replace(self, held_out=held_out, **{name: A[..., :count] for name, A in arrays.items()})

    def through(self, basis: np.ndarray) -> Axes:
        return replace(self, weights=basis @ self.weights)


@dataclass(frozen=True)
class Span:
    """What the last step needs to know about the candidates G, the ridge coefficients of the targets."""

    counts: np.ndarray
    centroids: np.ndarray
    """The centred class means times G."""
    within: np.ndarray
    """Gᵀ S_w G."""
    lengths: np.ndarray
    """Gᵀ G."""
    degrees_of_freedom: Callable[[], float]
    """The regression's degrees of freedom, which can be dear, and are not always needed."""
    flat: float = FLAT
    scores: np.ndarray | None = None
    targets: np.ndarray | None = None
    """Of each class, if they are not the usual c − 1."""
    held_out: HeldOut | None = None
    """If given, these judge the fit in place of the closed form for leaving one row out."""

    @classmethod
    def of_scores(
        cls, scores: np.ndarray, labels: Labels, lengths: np.ndarray, degrees_of_freedom: Callable[[], float]
    ) -> Span:
        means = labels.indicator() @ scores / labels.counts[:, None]
        residuals, n = labels.weighted(scores - means[labels.codes], 0.5), labels.counts.sum()
        centre = labels.counts @ means / n
        return cls(
            labels.counts,
            means - centre,
            residuals.T @ residuals / n,
            lengths,
            degrees_of_freedom,
            FLAT,
            scores - centre,
        )

    def class_targets(self) -> np.ndarray:
        """What the regression aimed each class's rows at."""
        return np.sqrt(self.counts.sum()) * (
            class_targets(self.counts) if self.targets is None else self.targets
        )


def residual_share(degrees_of_freedom: Any, n: float) -> Any:
    """1 − h, where h is the mean leverage of a ridge regression with an intercept."""
    return np.maximum(1 - (degrees_of_freedom + 1) / n, 1e-10)


def best_axes(span: Span, delta: float) -> Axes:
    """Solve S_b a = λ (S_t + δ²I) a in the span. The weights returned combine the candidates."""
    n, c = span.counts.sum(), len(span.counts)
    factor = np.sqrt(span.counts / n)[:, None] * span.centroids
    spread = span.within + delta**2 * span.lengths

    _, singular, right = np.linalg.svd(factor, full_matrices=False)
    if not singular.any():  # The class means coincide.
        return _axes(span, np.zeros((len(spread), 1)), np.zeros(1), np.ones(1))
    useful = singular > WEAK * singular[0]
    basis = right[useful].T / np.sqrt(singular[useful])
    basis = basis @ whitening(_square(factor @ basis) + basis.T @ spread @ basis)

    # Now between + within = I. The smaller of the two has the more accurate eigenvectors.
    between, within = _square(factor @ basis), basis.T @ spread @ basis
    basis = basis @ np.linalg.eigh(within if within.trace() < between.trace() else -between)[1]
    eigenvalues = np.minimum(np.sum((factor @ basis) ** 2, axis=0), 1)
    variances = np.sum(basis * (spread @ basis), axis=0)

    flat = variances < span.flat
    if flat.any():
        # As δ falls to 0, such axes get variance δ²‖a‖². Stop at a δ that leaves them fit to plot.
        lengths, rotation = np.linalg.eigh(basis[:, flat].T @ span.lengths @ basis[:, flat])
        lengths = np.maximum(lengths, 1e-15 * lengths[-1])
        basis[:, flat] = basis[:, flat] @ rotation
        eigenvalues[flat], variances[flat] = 1, np.minimum(1e-6 * lengths / lengths[0], 1e-2)
    strengths = eigenvalues / variances * (flat | ~flat.any())

    basis = basis / np.sqrt(variances * n / max(n - c, 1))
    basis = basis * _signs(span.centroids @ basis)
    return _axes(span, basis, eigenvalues, strengths / strengths.sum())


def _axes(span: Span, basis: np.ndarray, eigenvalues: np.ndarray, shares: np.ndarray) -> Axes:
    within = np.maximum(np.sum(basis * (span.within @ basis), axis=0), 0)
    scores = None if span.scores is None else span.scores @ basis
    centroids, targets = span.centroids @ basis, span.class_targets() @ basis
    held_out = span.held_out and span.held_out.times(basis)
    return Axes(
        basis, eigenvalues, shares, centroids, targets, within, scores, span.degrees_of_freedom, held_out
    )


def whitening(square: np.ndarray, tolerance: float = 1e-14) -> np.ndarray:
    """T such that Tᵀ square T = I, leaving out the directions in which `square` vanishes."""
    values, vectors = np.linalg.eigh(square)
    kept = values > tolerance * max(values[-1], 0)
    return vectors[:, kept] / np.sqrt(values[kept])


def leading_eigenpairs(factor: np.ndarray, count: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The eigenpairs of factorᵀ factor, largest first, from its shorter side.

    With more classes than components, the longer side would cost the cube of the classes.
    """
    if factor.shape[-2] >= factor.shape[-1]:
        values, vectors = np.linalg.eigh(factor.mT @ factor)
    else:
        values, vectors = np.linalg.eigh(factor @ factor.mT)
        vectors = factor.mT @ vectors / np.sqrt(np.where(values > 0, values, np.inf))[..., None, :]
    return values[..., ::-1][..., :count], vectors[..., ::-1][..., :count]


def _square(A: np.ndarray) -> np.ndarray:
    return A.T @ A


def _signs(centroids: np.ndarray) -> np.ndarray:
    """Put the outermost class on the negative side: of several nearly as far out, the first."""
    offsets = centroids - centroids.mean(axis=0)
    outermost = np.argmax(np.abs(offsets) >= 0.9 * np.abs(offsets).max(axis=0), axis=0)
    return np.where(offsets[outermost, np.arange(offsets.shape[1])] > 0, -1, 1)
