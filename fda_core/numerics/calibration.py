"""Where new rows score, and how sure of them a rule may be.

A ridge regression's leave-one-out fit has a closed form. A training row with scores z was pulled toward its
class's target t. Left out, it would have scored t − (t − z)/(1 − h) + t/(n − 1), where h is the mean
leverage. The last term gives back the shift of the intercept, which is no part of a score.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import log_ndtr, logsumexp

from .axes import Axes, HeldOut
from .sampling import TUNING_ROWS

LEAST_RESIDUAL_SHARE = 1e-5
"""With 1 − h below this, the fit passes through every row."""
_LEAST_TEMPERATURE = 0.8
_LEAST_SHRINK = 1e-6
_LEAST_SIGNAL = 0.25
"""In standard errors. A signal that few rows cannot show may still be there, so the scores keep a say."""


def sample_size(n_classes: int) -> int:
    """Enough rows for what a scatter cannot tell: the temperature, and the leverages behind δ."""
    return int(np.clip(100_000 // n_classes, 200, TUNING_ROWS))


@dataclass(frozen=True)
class OutOfSample:
    """How rows that a fit never saw lie on its axes. Leading dimensions hold other labellings of the rows."""

    centroids: np.ndarray
    """Of the training rows."""
    shares: np.ndarray
    """Each class's share of the rows."""
    means: np.ndarray
    """Of each class's new rows."""
    variances: np.ndarray
    """Around those means, along each axis."""
    n: float

    @classmethod
    def leave_one_out(
        cls,
        centroids: np.ndarray,
        shares: np.ndarray,
        targets: np.ndarray,
        within: np.ndarray,
        residual_share: np.ndarray | float,
        n: float,
        optimism: np.ndarray | float = 0.0,
    ) -> OutOfSample:
        """`optimism` is what the centroids gained because the labels also chose the subspace of the fit."""
        kept = np.asarray(residual_share)[..., None]
        means = targets * n / (n - 1) - (targets - centroids + optimism) / kept[..., None]
        return cls(centroids, shares, means, within / kept**2, n)

    @classmethod
    def measured(cls, axes: Axes, held_out: HeldOut) -> OutOfSample:
        scores, codes = held_out.scores, held_out.codes
        counts = np.bincount(codes, minlength=len(axes.centroids))
        means = np.zeros_like(axes.centroids)
        np.add.at(means, codes, scores / counts[codes, None])
        return cls(
            axes.centroids, counts / len(codes), means, np.mean((scores - means[codes]) ** 2, 0), len(codes)
        )

    def transformed(self, matrix: np.ndarray) -> OutOfSample:
        """On the axes whose scores are these times `matrix`."""
        centroids, means = self.centroids @ matrix, self.means @ matrix
        return replace(self, centroids=centroids, means=means, variances=self.variances @ matrix**2)

    def error_rate(self, inflation: float = 1.0) -> float:
        """That of Gaussian classes that lie so, with `inflation` times the variance."""
        m, means = self.centroids, self.means
        # For each pair of classes: the gap along the line between their centroids, and the spread there.
        gaps, spreads = _between_pairs(m @ means.T), _between_pairs(m * self.variances @ m.T)
        misses = log_ndtr(-0.5 * gaps / np.sqrt(np.maximum(inflation * spreads, 1e-300)))
        np.fill_diagonal(misses, -np.inf)
        rivals = logsumexp(misses, axis=1)
        # Rivals overlap, so their sum is too high. This bends it to stay below 1.
        return float(self.shares @ np.exp(rivals - np.logaddexp(0, rivals)))

    def shrink_and_variance(self) -> tuple[np.ndarray, np.ndarray]:
        """New rows lie around their centroid times each axis's `shrink`, with one variance for all axes."""

        def mean(values: np.ndarray) -> np.ndarray:
            return np.sum(self.shares[..., None] * values, axis=-2)

        sizes = mean(self.centroids**2)
        divisors = np.where(sizes > 0, sizes, 1)
        shrink = np.clip(mean(self.means * self.centroids) / divisors, 0, 1)
        misfit = mean((self.means - shrink[..., None, :] * self.centroids) ** 2)
        variance = np.sum(self.variances + misfit, axis=-1) / np.maximum(np.count_nonzero(sizes, axis=-1), 1)
        variance = np.where(sizes.any(axis=-1), np.maximum(variance, 1e-9 * sizes.sum(axis=-1)), 1)
        standard_errors = np.sqrt(variance[..., None] / (self.n * divisors))
        return np.clip(np.maximum(shrink, _LEAST_SIGNAL * standard_errors), _LEAST_SHRINK, 1), variance


def _between_pairs(products: np.ndarray) -> np.ndarray:
    return products.diagonal() + products.diagonal()[:, None] - products - products.T


def estimated_priors(counts: np.ndarray) -> np.ndarray:
    """The classes' shares of the rows, or equal priors if those differ by less than their sampling error."""
    n, is_present = counts.sum(axis=-1, keepdims=True), counts > 0
    c = is_present.sum(axis=-1, keepdims=True)
    chi2 = c * np.sum(counts**2.0, axis=-1, keepdims=True) / n - n
    return np.where(chi2 < c - 1 + 1e-9, is_present / c, counts / n)  # Equal classes give c − 1 on average.


def temperature(logits: np.ndarray, codes: np.ndarray) -> float:
    """The divisor of held-out logits with the least log loss, as if one more row had been a surprise.

    That row keeps it finite where every row is right. Where all are as good as guesses, it leaves logits of
    about 1/n, so that the probabilities still rank the rows.
    """
    logits = logits - logits.max(axis=1, keepdims=True)
    n = len(logits)
    if n < 2 or not logits.any():
        return 1.0
    runner_up = np.partition(logits, -2, axis=1)[:, -2]
    observed = (logits[np.arange(n), codes].sum() + np.median(runner_up)) / (n + 1)

    @cache
    def slope(log_temperature: float) -> float:
        """The loss is least where the logit that the probabilities expect equals that of the true class."""
        odds = np.exp(np.maximum(logits * np.exp(-log_temperature), -100))
        return float(np.mean(np.einsum("ij,ij->i", odds, logits) / odds.sum(axis=1)) - observed)

    low, high = np.log(_LEAST_TEMPERATURE), np.log(max(-n * logits.mean(), 1))
    if slope(low) <= 0 or slope(high) >= 0:
        return float(np.exp(low if slope(low) <= 0 else high))
    return float(np.exp(brentq(slope, low, high, xtol=1e-8)))


def spare_votes(own_votes: np.ndarray, n_neighbors: int, n_classes: int) -> float:
    """The fraction of a vote that every class is given, with the least log loss. One more row gets none."""
    own_votes = np.append(own_votes, 0)

    def loss(log_spare: float) -> float:
        spare = np.exp(log_spare)
        return float(np.log(n_neighbors + n_classes * spare) - np.log(own_votes + spare).mean())

    return float(np.exp(minimize_scalar(loss, bounds=(-15, 8), method="bounded").x))
