"""Seeded synthetic data. Each generator takes (rows, features, rng) and returns X and class codes."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from .dataset import Matrix

Generated = tuple[Matrix, np.ndarray]

N_CLASSES = 5
# Spread of the class means along each discriminant axis, in within-class standard deviations.
AXIS_SPREAD = np.array([2.2, 1.3, 0.7, 0.35])


def cigars(n: int, p: int, rng: np.random.Generator) -> Generated:
    """Two parallel clouds, long in the direction that does not separate them."""
    codes = _balanced(n, 2, rng)
    along, across = rng.normal(1.5 * codes - 0.75, 2.2), rng.normal(1.9 * codes - 0.95, 0.45)
    return np.column_stack([along, across]) @ np.array([[0.8, 0.6], [-0.6, 0.8]]), codes


def rings(n: int, p: int, rng: np.random.Generator) -> Generated:
    codes = _balanced(n, 3, rng)
    angle = rng.uniform(0, 2 * np.pi, n)
    radius = 1 + codes + rng.normal(0, 0.18, n)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), codes


def moons(n: int, p: int, rng: np.random.Generator) -> Generated:
    codes = _balanced(n, 2, rng)
    angle = rng.uniform(0, np.pi, n)
    upper = np.column_stack([np.cos(angle) - 0.5, np.sin(angle) - 0.25])
    return upper * (1 - 2 * codes)[:, None] + rng.normal(0, 0.16, (n, 2)), codes


def tall(n: int, p: int, rng: np.random.Generator) -> Generated:
    """Correlated features, so that the class means alone do not give the best axes."""
    codes = _balanced(n, N_CLASSES, rng)
    rotation = np.linalg.qr(rng.standard_normal((p, min(p, 100))))[0].T
    factors = _factors(codes, len(rotation), rng)
    X = factors @ (rng.uniform(0.5, 3, (len(rotation), 1)) * rotation)
    if p > len(rotation):  # Keep the scatter of full rank.
        X += 0.1 * rng.standard_normal((n, p), np.float32)
    return X, codes


def wide(n: int, p: int, rng: np.random.Generator) -> Generated:
    """A few hidden factors spread over every feature, which is why a sketch of the features keeps them."""
    codes = _balanced(n, N_CLASSES, rng)
    X = rng.standard_normal((n, p))
    X += _factors(codes, 12, rng) @ rng.normal(0, 0.3, (12, p))
    return X, codes


def documents(n: int, p: int, rng: np.random.Generator) -> Generated:
    """Tf-idf of texts that mix common words, by Zipf's law, with words from their own and other topics."""
    codes = _balanced(n, N_CLASSES, rng)
    rows = np.repeat(np.arange(n), 40 + rng.poisson(40, n))
    frequency = 1 / np.arange(10, p + 10)
    words = rng.choice(p, len(rows), p=frequency / frequency.sum())

    vocabularies = rng.integers(p, size=(N_CLASSES, 60))
    topics = np.where(rng.random(len(rows)) < 0.7, codes[rows], rng.integers(N_CLASSES, size=len(rows)))
    topical = rng.random(len(rows)) < np.linspace(0.2, 0.08, N_CLASSES)[codes[rows]]
    words[topical] = vocabularies[topics[topical], rng.integers(60, size=topical.sum())]

    counts = sparse.csr_matrix((np.ones(len(rows)), (rows, words)), shape=(n, p))
    return sparse.csr_matrix(TfidfTransformer().fit_transform(counts)), codes


def noise(n: int, p: int, rng: np.random.Generator) -> Generated:
    return rng.standard_normal((n, p)), _balanced(n, 2, rng)


def spirals(n: int, p: int, rng: np.random.Generator) -> Generated:
    codes = _balanced(n, 2, rng)
    way = np.sqrt(rng.uniform(0.03, 1, n))
    angle = np.pi * (2.5 * way + codes)
    arms = 3 * way[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return arms + rng.normal(0, 0.2, (n, 2)), codes


def masked(n: int, p: int, rng: np.random.Generator) -> Generated:
    """A small difference between three classes, under ten strong influences that are unrelated to it."""
    codes = _balanced(n, 3, rng)
    influences = rng.standard_normal((n, 10)) @ rng.standard_normal((10, p))
    return rng.normal(0, 3.5 / np.sqrt(p), (3, p))[codes] + influences + rng.standard_normal((n, p)), codes


def replicates(n: int, p: int, rng: np.random.Generator) -> Generated:
    """Subjects of pure noise, each measured three times."""
    subjects = rng.permutation(np.arange(n) // 3)
    X = rng.standard_normal((subjects.max() + 1, p))[subjects]
    return X + rng.normal(0, 0.2, (n, p)), subjects % 2


def _balanced(n: int, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(np.arange(n) % n_classes)


def _factors(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Unit Gaussians, the first few shifted by class. The shifts are fixed, so every seed is as hard."""
    axes = np.arange(min(count, len(AXIS_SPREAD)))
    contrasts = np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(N_CLASSES) + 0.5, axes + 1) / N_CLASSES)
    factors = rng.standard_normal((len(codes), count))
    factors[:, axes] += (contrasts * AXIS_SPREAD[axes])[codes]
    return factors
