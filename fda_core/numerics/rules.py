"""The last step of prediction, from scores to classes. Fits, shortcuts and plots all call one of these."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..runtime.capacity import require_memory
from ..runtime.lazy import lazy
from ..runtime.parallel import in_parallel, slices
from .calibration import Landing, spare_votes, temperature


def _log(priors: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(priors)


@dataclass(frozen=True, eq=False)
class LinearRule:
    """Round clouds of one size: −½‖z − mean‖²/variance + log prior. Leading dimensions hold other rules."""

    means: np.ndarray
    priors: np.ndarray
    variance: np.ndarray | float = 1.0
    temperature: float = 1.0

    @classmethod
    def calibrated(cls, landing: Landing, priors: np.ndarray) -> LinearRule:
        shrink, variance = landing.shrink_and_variance()
        return cls(shrink[..., None, None] * landing.centroids, priors, variance)

    def softened(self, factor: float) -> LinearRule:
        return replace(self, temperature=self.temperature * factor)

    @property
    def slopes(self) -> np.ndarray:
        return self.means / (np.asarray(self.variance)[..., None, None] * self.temperature)

    @property
    def offsets(self) -> np.ndarray:
        return _log(self.priors) / self.temperature - 0.5 * np.sum(self.slopes * self.means, axis=-1)

    def log_posteriors(self, scores: np.ndarray) -> np.ndarray:
        """Up to a constant in each row."""
        evidence = scores @ self.slopes.mT
        evidence += self.offsets[..., None, :]
        return evidence

    def projected(self, directions: np.ndarray) -> LinearRule:
        """The rule for scores @ directions, whose columns are orthonormal."""
        return replace(self, means=self.means @ directions)


@dataclass(frozen=True, eq=False)
class QuadraticRule:
    """A Gaussian for each class, whose covariance is shrunk toward the linear rule's."""

    means: np.ndarray
    priors: np.ndarray
    covariances: np.ndarray
    temperature: float = 1.0

    @classmethod
    def of(
        cls, linear: LinearRule, scores: np.ndarray, codes: np.ndarray, left_out: np.ndarray | None
    ) -> QuadraticRule:
        """From the training rows' scores or, to be calibrated, those that they would have if `left_out`."""
        c, q = linear.means.shape
        require_memory(3 * c * q**2, f"The quadratic classifier for {c:,} classes", "fewer n_components")
        scores = scores if left_out is None else left_out
        residuals = scores - linear.means[codes]
        squares = np.array([own.T @ own for own in (residuals[codes == k] for k in range(c))])
        # The round cloud counts for as many rows as it takes to pin down a covariance at all.
        strength = q + 2
        sizes = np.bincount(codes, minlength=c) + strength
        covariances = (squares + strength * linear.variance * np.eye(q)) / sizes[:, None, None]
        rule = cls(linear.means, linear.priors, covariances)
        if left_out is None:
            return rule
        # Each row helped to shape its own class. Sherman and Morrison's formula takes it out again.
        some = slice(None, None, len(codes) // 2000 + 1)
        distances, codes = rule._distances(scores[some]), codes[some]
        own, size = (np.arange(len(codes)), codes), sizes[codes]
        left = np.maximum(1 - distances[own] / size, 1e-12)
        distances[own] = distances[own] * (1 - 1 / size) / left + np.log(left) - q * np.log(1 - 1 / size)
        return rule.softened(temperature(rule._offsets - 0.5 * distances, codes))

    def softened(self, factor: float) -> QuadraticRule:
        return replace(self, temperature=self.temperature * factor)

    def log_posteriors(self, scores: np.ndarray) -> np.ndarray:
        return (self._offsets - 0.5 * self._distances(scores)) / self.temperature

    def projected(self, directions: np.ndarray) -> QuadraticRule:
        covariances = directions.T @ self.covariances @ directions
        return replace(self, means=self.means @ directions, covariances=covariances)

    @lazy
    def _whitenings(self) -> np.ndarray:
        return np.linalg.inv(np.linalg.cholesky(self.covariances)).mT

    @property
    def _offsets(self) -> np.ndarray:
        return _log(self.priors) + np.log(self._whitenings.diagonal(axis1=1, axis2=2)).sum(axis=1)

    def _distances(self, scores: np.ndarray) -> np.ndarray:
        whitened = ((scores - mean) @ W for mean, W in zip(self.means, self._whitenings, strict=True))
        return np.column_stack([np.einsum("ij,ij->i", rows, rows) for rows in whitened])


@dataclass(frozen=True, eq=False)
class NeighborsRule:
    """The votes of the nearest training rows. Calibration changes their probabilities, not the winner."""

    points: np.ndarray
    codes: np.ndarray
    n_neighbors: int
    weights: np.ndarray
    """Of a vote for each class: its prior over its share of the rows."""
    spare: float = 1e-12
    temperature: float = 1.0

    @classmethod
    def of(
        cls,
        points: np.ndarray,
        codes: np.ndarray,
        n_neighbors: int,
        weights: np.ndarray,
        left_out: np.ndarray | None,
    ) -> NeighborsRule:
        rule = cls(points, codes, min(n_neighbors, len(points)), weights)
        if left_out is None or rule.n_neighbors == len(points):
            return rule
        some = np.arange(0, len(points), len(points) // 1000 + 1)
        nearest = rule._nearest(left_out[some], rule.n_neighbors + 1)
        others = np.argsort(nearest == some[:, None], axis=1, kind="stable")[:, :-1]
        own_votes = np.sum(codes[np.take_along_axis(nearest, others, 1)] == codes[some, None], axis=1)
        return replace(rule, spare=spare_votes(own_votes, rule.n_neighbors, len(weights)))

    def softened(self, factor: float) -> NeighborsRule:
        return replace(self, temperature=self.temperature * factor)

    def log_posteriors(self, scores: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(scores), len(self.weights)))
        for voters in self.codes[self._nearest(scores, self.n_neighbors)].T:
            votes[np.arange(len(scores)), voters] += 1
        return _log((votes * self.weights + self.spare) * (self.weights > 0)) / self.temperature

    def projected(self, directions: np.ndarray) -> NeighborsRule:
        return replace(self, points=self.points @ directions)

    def _nearest(self, scores: np.ndarray, count: int) -> np.ndarray:
        parts = slices(len(scores), len(self.points) // 20 if self._has_tree else 1)
        return np.vstack(
            list(in_parallel(lambda part: self._index.kneighbors(scores[part], count, False), parts))
        )

    @property
    def _has_tree(self) -> bool:
        return self.points.shape[1] <= 10

    @lazy
    def _index(self) -> NearestNeighbors:
        return NearestNeighbors(algorithm="kd_tree" if self._has_tree else "brute").fit(self.points)


Rule: TypeAlias = LinearRule | QuadraticRule | NeighborsRule
RULES: dict[str, type[Rule]] = {"linear": LinearRule, "quadratic": QuadraticRule, "neighbors": NeighborsRule}
