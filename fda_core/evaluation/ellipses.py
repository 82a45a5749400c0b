"""The ellipse in which a new point will probably fall."""

import math

import numpy as np
from scipy import stats

COVERAGE = 0.95
FEWEST_POINTS = 6
"""With fewer, an ellipse that keeps its promise is over five standard deviations in radius."""
FEWEST_FOR_ANY_SHAPE = 19
"""The farthest of 19 points is beyond a new one 19 times in 20."""
_MOST_OUTLIERS, _OUTLIER_RISK = 10, 0.005


def prediction_ellipse(
    points: np.ndarray, units: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray] | None:
    """The centre c and a matrix A, such that a new point lies in {c + A u : ‖u‖ ≤ 1} with chance `COVERAGE`.

    Given enough points, the radius is a rank among the distances of each point from the others, which holds
    for a cloud of any shape. With fewer it is Hotelling's, which is exact for a Gaussian. Points that share
    one of the `units` count as one. Outliers shape nothing, and an ellipse never stretches to reach one.
    None if there are too few points, or they lie on a line.
    """
    n = len(points)
    independent = n if units is None else len(np.unique(units))
    if independent < FEWEST_POINTS:
        return None
    points = _without_outliers(points, independent)
    centre, kept = points.mean(axis=0), len(points)
    U, lengths, directions = np.linalg.svd(points - centre, full_matrices=False)
    if lengths[1] <= 1e-9 * lengths[0]:
        return None
    squared_radii, rank = [], math.ceil(round(COVERAGE * (n + 1), 9))
    if n >= FEWEST_FOR_ANY_SHAPE:
        squared_radii.append(np.sort(_left_out_distances(U))[min(rank, kept) - 1] / (kept - 1))
    if rank > kept or independent < n:
        m = min(independent, kept)
        squared_radii.append(2 * (m + 1) / (m - 2) * stats.f.ppf(COVERAGE, 2, m - 2) / kept)
    return centre, directions.T * lengths * math.sqrt(max(squared_radii))


def _left_out_distances(U: np.ndarray) -> np.ndarray:
    """Each point's squared distance from the others in their covariance, by Sherman and Morrison's formula.

    U holds the left singular vectors of the centred points.
    """
    n = len(U)
    leverages = np.sum(U**2, axis=1) * n / (n - 1)
    return n * (n - 2) / (n - 1) * leverages / np.maximum(1 - leverages, 1e-12)


def _without_outliers(points: np.ndarray, independent: int) -> np.ndarray:
    """Rosner's procedure: peel off the farthest points in turn, so that none can hide another, and keep
    those after the last that a Gaussian cloud would all but never have.
    """
    kept = points
    for _ in range(min(1 + len(points) // 20, _MOST_OUTLIERS)):
        distances = _left_out_distances(np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0])
        points = np.delete(points, distances.argmax(), axis=0)
        m = min(independent, len(points))
        if (
            independent * stats.f.sf(distances.max() * m * (m - 2) / (2 * (m**2 - 1)), 2, m - 2)
            < _OUTLIER_RISK
        ):
            kept = points
    return kept
