"""The last step of prediction, from scores to classes. Fits, shortcuts and plots all call one of these."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..runtime.capacity import require_memory
from ..runtime.lazy import lazy
from ..runtime.parallel import in_parallel, slices
from .axes import HeldOut
from .calibration import OutOfSample, spare_votes
from .labels import of_all_classes
from .sampling import subsample


def _log(priors: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(priors)


def are_weights(values: np.ndarray, count: int) -> bool:
    return np.shape(values) == (count,) and bool(np.all(values >= 0) and np.any(values))


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(ABC):
    temperature: float = 1.0
    """Divides the logits. It changes probabilities, and never their order."""
    cutoffs: np.ndarray | float = 0.0
    """Added to the logits before the largest is picked. They change predictions, and never probabilities."""

    @abstractmethod
    def logits(self, scores: np.ndarray) -> np.ndarray:
        """Log posteriors up to a constant in each row: (n, c), from scores of shape (n, q)."""

    @abstractmethod
    def projected(self, directions: np.ndarray) -> Self:
        """The rule for scores @ directions, whose columns are orthonormal."""

    @abstractmethod
    def with_priors(self, priors: np.ndarray, shares: np.ndarray) -> Self:
        """For classes that will come as often as `priors` say, and not as their `shares` of the rows."""

    def is_valid(self, n_classes: int, n_axes: int) -> bool:
        """Whether a fit could have given these values."""
        is_shaped = np.ndim(self.temperature) == 0 and np.shape(self.cutoffs) in [(), (n_classes,)]
        return is_shaped and self.temperature > 0

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """The code of each row's class."""
        return self.decide(self.logits(scores))

    def decide(self, logits: np.ndarray) -> np.ndarray:
        return (logits + self.cutoffs if np.any(self.cutoffs) else logits).argmax(axis=-1)


@dataclass(frozen=True, eq=False)
class LinearRule(Rule):
    """Round clouds of one size: −½‖z − mean‖²/variance + log prior. Leading dimensions hold other rules."""

    means: np.ndarray
    priors: np.ndarray
    variance: np.ndarray | float = 1.0

    @classmethod
    def calibrated(cls, new_rows: OutOfSample, priors: np.ndarray) -> LinearRule:
        shrink, variance = new_rows.shrink_and_variance()
        return cls(shrink[..., None, :] * new_rows.centroids, priors, variance)

    @property
    def slopes(self) -> np.ndarray:
        return self.means / (np.asarray(self.variance)[..., None, None] * self.temperature)

    @property
    def offsets(self) -> np.ndarray:
        return _log(self.priors) / self.temperature - 0.5 * np.sum(self.slopes * self.means, axis=-1)

    def logits(self, scores: np.ndarray) -> np.ndarray:
        logits = scores @ self.slopes.mT
        logits += self.offsets[..., None, :]
        return logits

    def projected(self, directions: np.ndarray) -> LinearRule:
        return replace(self, means=self.means @ directions)

    def with_priors(self, priors: np.ndarray, shares: np.ndarray) -> LinearRule:
        return replace(self, means=of_all_classes(self.means, shares > 0), priors=priors)

    def is_valid(self, n_classes: int, n_axes: int) -> bool:
        is_shaped = self.means.shape == (n_classes, n_axes) and np.ndim(self.variance) == 0
        return (
            super().is_valid(n_classes, n_axes)
            and is_shaped
            and bool(self.variance > 0)
            and are_weights(self.priors, n_classes)
        )


@dataclass(frozen=True, eq=False)
class QuadraticRule(Rule):
    """A Gaussian for each class, whose covariance is shrunk toward the linear rule's."""

    means: np.ndarray
    priors: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(cls, linear: LinearRule, scores: np.ndarray, codes: np.ndarray) -> QuadraticRule:
        c, q = linear.means.shape
        require_memory(3 * c * q**2, f"The quadratic classifier for {c:,} classes", "fewer n_components")
        residuals = scores - linear.means[codes]
        squares = np.array([own.T @ own for own in (residuals[codes == k] for k in range(c))])
        sizes = cls._sizes(codes, c, q)
        covariances = (squares + (q + 2) * linear.variance * np.eye(q)) / sizes[:, None, None]
        return cls(linear.means, linear.priors, covariances)

    @staticmethod
    def _sizes(codes: np.ndarray, c: int, q: int) -> np.ndarray:
        """The round cloud counts for as many rows as it takes to pin down a covariance at all."""
        return np.bincount(codes, minlength=c) + q + 2

    def left_out_logits(self, scores: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of some of the rows that shaped the classes, each taken out by Sherman and Morrison's formula."""
        (c, q), some = self.means.shape, subsample(len(codes), 2000)
        size, codes = self._sizes(codes, c, q)[codes[some]], codes[some]
        distances, own = self._distances(scores[some]), (np.arange(len(codes)), codes)
        left = np.maximum(1 - distances[own] / size, 1e-12)
        distances[own] = distances[own] * (1 - 1 / size) / left + np.log(left) - q * np.log(1 - 1 / size)
        return self._offsets - 0.5 * distances, codes

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return (self._offsets - 0.5 * self._distances(scores)) / self.temperature

    def projected(self, directions: np.ndarray) -> QuadraticRule:
        covariances = directions.T @ self.covariances @ directions
        return replace(self, means=self.means @ directions, covariances=covariances)

    def with_priors(self, priors: np.ndarray, shares: np.ndarray) -> QuadraticRule:
        return replace(self, priors=priors)

    def is_valid(self, n_classes: int, n_axes: int) -> bool:
        shapes = self.means.shape, self.covariances.shape
        return (
            super().is_valid(n_classes, n_axes)
            and shapes == ((n_classes, n_axes), (n_classes, n_axes, n_axes))
            and are_weights(self.priors, n_classes)
            and bool(np.all(np.linalg.eigvalsh(self.covariances) > 0))
        )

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
class NeighborsRule(Rule):
    """The votes of the nearest training rows. Calibration changes their probabilities, not the winner."""

    points: np.ndarray
    codes: np.ndarray
    n_neighbors: int
    weights: np.ndarray
    """Of a vote for each class: its prior over its share of the rows."""
    spare: float = 1e-12

    def smoothed(self, held_out: HeldOut) -> NeighborsRule:
        """With the spare votes that these rows call for. None of them votes for itself."""
        if self.n_neighbors == len(self.points):
            return self
        some = subsample(len(held_out.codes), 1000)
        nearest = self._nearest(held_out.scores[some], self.n_neighbors + 1)
        itself = -1 if held_out.rows is None else held_out.rows[some, None]
        others = np.take_along_axis(nearest, np.argsort(nearest == itself, axis=1, kind="stable")[:, :-1], 1)
        own_votes = np.sum(self.codes[others] == held_out.codes[some, None], axis=1)
        return replace(self, spare=spare_votes(own_votes, self.n_neighbors, len(self.weights)))

    def logits(self, scores: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(scores), len(self.weights)))
        for voters in self.codes[self._nearest(scores, self.n_neighbors)].T:
            votes[np.arange(len(scores)), voters] += 1
        return _log((votes * self.weights + self.spare) * (self.weights > 0)) / self.temperature

    def projected(self, directions: np.ndarray) -> NeighborsRule:
        return replace(self, points=self.points @ directions)

    def with_priors(self, priors: np.ndarray, shares: np.ndarray) -> NeighborsRule:
        return replace(self, weights=priors / shares)

    def is_valid(self, n_classes: int, n_axes: int) -> bool:
        return (
            super().is_valid(n_classes, n_axes)
            and self.codes.ndim == 1
            and self.points.shape == (len(self.codes), n_axes)
            and self.codes.dtype.kind in "iu"
            and 0 < self.n_neighbors <= len(self.codes)
            and 0 <= self.codes.min() <= self.codes.max() < n_classes
            and are_weights(self.weights, n_classes)
            and self.spare > 0
        )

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


RULES: dict[str, type[Rule]] = {"linear": LinearRule, "quadratic": QuadraticRule, "neighbors": NeighborsRule}
