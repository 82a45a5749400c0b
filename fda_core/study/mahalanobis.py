"""How far out a row lies, in units of the labelled rows' own spread: from a class, and off the axes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..data import Preprocessor
from ..data.columns import columns_of
from ..data.gaussian import Gaussian
from ..data.statistics import dense
from ..estimators import BaseFDA
from ..numerics.rows import Matrix
from ..runtime.parallel import slices
from .incomplete import has_linear_axes

LEAST_ROWS = 4
"""The mean and spread of a smaller class would give its rows away."""


class Ellipsoids(NamedTuple):
    """A centre and a covariance for each class, of shapes (c, width) and (c, width, width)."""

    centres: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, codes: np.ndarray, expected: np.ndarray, n_axes: int) -> Ellipsoids:
        """From the rows of the classes. One that has too few takes its `expected` centre.

        Take a stranger to be a member that is displaced at random by half the spread of all rows, whose
        covariance is T. For a class of covariance C, the likelihood ratio is then the distance under
        C + C(T/4)⁻¹C. That weighs most the directions in which the class is narrow beside the rest.
        """
        (n, width), centres = points.shape, expected.copy()
        squares, sizes = np.zeros((len(centres), width, width)), np.bincount(codes, minlength=len(centres))
        sizes[sizes < LEAST_ROWS] = 0
        for code in np.flatnonzero(sizes):
            centres[code] = (own := points[codes == code]).mean(axis=0)
            squares[code] = (own - centres[code]).T @ (own - centres[code])
        residuals, spread = points - centres[codes], points.var(axis=0)
        # A class may have no spread at all, and a feature may be constant but for rounding.
        floor = np.where(spread > 1e-20 * points[0] ** 2, 1e-6 * spread, 1)
        variances = np.mean(residuals**2, axis=0) + floor
        # Each covariance is shrunk toward the pooled one, and that a little toward its diagonal.
        pooled = (residuals.T @ residuals + np.diag(variances) * (1 + width**2 / n)) / n
        strength = LEAST_ROWS + width / 4
        within = (squares + strength * pooled) / (sizes + strength)[:, None, None]
        total = pooled + np.cov(centres[codes], rowvar=False)
        # How a kernel's scores follow from the features differs from fit to fit, so that is not relied on.
        is_axis = np.arange(width) < n_axes
        within, total = (np.where(is_axis[:, None] == is_axis, part, 0) for part in (within, total))
        shapes = within + within @ np.linalg.solve(total / 4, within)
        # So that in every class the members' mean squared distance is the width.
        scales = np.trace(np.linalg.solve(shapes, within), axis1=1, axis2=2) / width
        return cls(centres, scales[:, None, None] * (shapes + shapes.mT) / 2)

    def distances(
        self,
        points: np.ndarray,
        codes: np.ndarray,
        gaps: np.ndarray,
        centroids: np.ndarray,
        uncertainty: np.ndarray | None = None,
    ) -> np.ndarray:
        """Squared, from the class of each code. A gap adds 1, as on average its value would have.

        With many features, new members fall short of the `centroids` at which the labelled ones lie. Both
        are typical, so on the axes a centre slides as far toward its centroid as suits the row.
        `uncertainty` is a further covariance of each row's scores.
        """
        residuals, distances = np.where(gaps, 0, points - self.centres[codes]), gaps.sum(axis=1, dtype=float)
        k = centroids.shape[1]
        ways = (centroids - self.centres[:, :k])[codes]
        shares = np.sum(residuals[:, :k] * ways, axis=1) / np.maximum(np.sum(ways**2, axis=1), 1e-300)
        residuals[:, :k] -= np.clip(shares, 0, 1)[:, None] * ways
        is_plain = ~gaps.any(axis=1)
        if uncertainty is not None:
            is_plain &= ~uncertainty.any(axis=(1, 2))
        for code in np.unique(codes[is_plain]):
            own = residuals[rows := is_plain & (codes == code)].T
            distances[rows] = np.sum(own * np.linalg.solve(self.covariances[code], own), axis=0)
        others, width = np.flatnonzero(~is_plain), points.shape[1]
        for rows in (others[part] for part in slices(len(others), width**2)):
            covariances = self.covariances[codes[rows]]
            if uncertainty is not None:
                covariances[:, :k, :k] += uncertainty[rows]
            covariances = np.where(gaps[rows, None] | gaps[rows, :, None], np.eye(width), covariances)
            own = residuals[rows, :, None]
            distances[rows] += np.sum(own * np.linalg.solve(covariances, own), axis=(1, 2))
        return distances


def off_axes(gaussian: Gaussian, preprocessor: Preprocessor, model: BaseFDA, X: Matrix) -> np.ndarray:
    """The squared distance of prepared rows from the mean of all, less the part along any linear axes."""
    table = without_words(preprocessor, X)
    distances = gaussian.squared_distances(table)
    if not has_linear_axes(model) or preprocessor.is_word_.any():
        return distances
    if (weights := model.scalings_).shape[1] >= np.count_nonzero(gaussian.deviation):
        return np.zeros(len(table))
    scores = (table - gaussian.mean) @ weights
    along = scores @ np.linalg.pinv(gaussian.covariance(weights), hermitian=True)
    return np.maximum(distances - np.sum(along * scores, axis=1), 0)


def without_words(preprocessor: Preprocessor, X: Matrix) -> np.ndarray:
    return dense(columns_of(X, np.flatnonzero(~preprocessor.is_word_)))
