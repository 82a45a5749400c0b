"""Is a sample like any of the classes? A posterior cannot say, as it only compares them with each other.

This is out-of-distribution detection. A row's Mahalanobis distance becomes a chance by its rank among
labelled rows that were held out, as in conformal prediction. With few features one distance spans them all.
With many, one spans the discriminant axes, and the distance off those is a second test.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from ..data import Dataset, Preprocessor
from ..data.gaussian import Gaussian
from ..data.statistics import dense
from ..errors import Refusal
from ..estimators import BaseFDA
from ..evaluation.folds import Split, make_folds
from ..evaluation.training import trainings
from ..numerics.rows import Matrix
from ..numerics.rules import LinearRule
from ..numerics.sampling import subsample
from .incomplete import Scored, has_linear_axes
from .mahalanobis import LEAST_ROWS, Ellipsoids, off_axes, without_words

_MOST_ROWS = 20_000
"""A refit on fewer rows than the model has is a little worse, which errs toward calling a sample typical."""
_ENOUGH_HELD_OUT = 1000
_FEW_FEATURES = 32
_COVARIANCE_CELLS = 50_000
"""With very many classes only the leading axes are kept, so that a saved model stays small."""
_CANDIDATES = 2
_POOLED_ROWS = _TAIL_ROWS = 10


@dataclass(frozen=True, eq=False)
class Tail:
    """The chance that a member's squared distance is at least so large."""

    distances: np.ndarray
    chances: np.ndarray
    excess: float
    """The mean by which the largest distances exceed the next one, which sets the fall beyond them all."""

    @classmethod
    def of(cls, distances: np.ndarray) -> Tail:
        n, descending = len(distances), np.sort(distances)[::-1]
        ranks = np.unique(np.geomspace(1, n, 100).round().astype(int))[::-1]
        top = max(min(_TAIL_ROWS, n // 3), 1)
        excess = descending[:top].mean() - descending[top]
        return cls(descending[ranks - 1], ranks / (n + 1), max(float(excess), 1e-6))

    def __call__(self, distances: np.ndarray) -> np.ndarray:
        # Rounding must not put a row beyond the members that have the very same values.
        distances = distances * (1 - 1e-6) - 1e-6
        within = np.exp(np.interp(distances, [0, *self.distances], np.log([1, *self.chances])))
        # An exponential tail whose rate is known only from a few rows.
        beyond = np.maximum(distances - self.distances[-1], 0) / self.excess
        return np.nan_to_num(within * (1 + beyond / _TAIL_ROWS) ** -_TAIL_ROWS)  # NaN is from overflow.


@dataclass(frozen=True, eq=False)
class Typicality:
    """How far out the members of each class lie.

    Attributes
    ----------
    n_axes : int
        The classes' ellipsoids span this many leading axes, and then the features if those are few.
    centres, covariances : ndarray of shape (classes, width) and (classes, width, width)
    near : Tail
        Of the distance from a class.
    off_axes : Tail or None
        None if the ellipsoids leave nothing out, or the features are sparse.
    off_scales : ndarray of shape (classes,)
        Each class's usual squared distance off the axes.
    gaussian : Gaussian or None
        What measures that distance, unless the preprocessor has its own.
    n_candidates : int
        The distance is from the nearest of this many most probable classes. Otherwise the members that the
        classifier mistakes would seem the farthest out, and strangers would hide among them.
    """

    n_axes: int
    centres: np.ndarray
    covariances: np.ndarray
    near: Tail
    off_axes: Tail | None
    off_scales: np.ndarray
    gaussian: Gaussian | None
    n_candidates: int = 1

    @classmethod
    def of(
        cls, data: Dataset, preprocessor: Preprocessor, model: BaseFDA, groups: np.ndarray | None
    ) -> Typicality:
        """Calibrated on the labelled rows that the preprocessor and the model were fitted to."""
        codes, c = pd.Index(model.classes_).get_indexer(data.y), len(model.classes_)
        n_axes, has_features = _span(data, preprocessor, model)
        rows = subsample(len(codes), _MOST_ROWS)
        if not n_axes:  # The scores only choose the classes, so they need not be held out.
            scores, off = model.transform(preprocessor.transform(data.X[rows])), np.zeros(len(rows))
        elif folds := list(_refits(data.X, codes, groups, rows, preprocessor, model, not has_features)):
            rows, scores, off, measured = map(np.concatenate, zip(*folds, strict=True))
        else:
            return cls.assumed(model)

        points, codes, candidates = scores[:, :n_axes], codes[rows], _ranked(model.rule_.logits(scores))
        gaps = np.zeros(points.shape, bool)
        if has_features:
            points = np.hstack([points, preprocessor.transform(data.X[rows])])
            gaps = np.hstack([gaps, np.isnan(preprocessor.with_gaps(data.X[rows]))])
        # Where the scores lead one to expect a class, in case it has too few rows to tell.
        line = np.linalg.lstsq(np.insert(scores, 0, 1, axis=1), points)[0]
        expected = line[0] + model.centroids_ @ line[1:]

        near, centroids = [], model.centroids_[:, :n_axes]
        for train, test in _splits(codes, None if groups is None else groups[rows], 10):
            classes = Ellipsoids.of(points[train], codes[train], expected, n_axes)
            each = [classes.distances(points[test], k, gaps[test], centroids) for k in candidates[:, test]]
            near.extend(np.min(each, axis=0))
        if len(near) < LEAST_ROWS:
            return cls.assumed(model)
        tail, scales, gaussian = None, np.ones(c), None
        if off.any():
            scales = _usual(off / np.maximum(measured, 0.01), codes, c)
            tail = Tail.of(_as_if_complete(off / scales[candidates[0]], measured))
            if not preprocessor.gaussian:
                gaussian = _gaussian(preprocessor, preprocessor.transform(data.X))
        classes = Ellipsoids.of(points, codes, expected, n_axes)
        return cls(n_axes, *classes, Tail.of(np.array(near)), tail, scales, gaussian, len(candidates))

    @classmethod
    def assumed(cls, model: BaseFDA) -> Typicality:
        """With no rows to calibrate on: the χ² of the round classes that the linear classifier assumes."""
        rule, c, k = model.rule_, len(model.classes_), _kept_axes(model)
        means, variance = model.centroids_, 1.0
        if isinstance(rule, LinearRule):
            means, variance = rule.means, max(float(rule.variance), 1.0)
        chances = np.geomspace(0.99, 1e-12, 100)
        tail = Tail(stats.chi2.isf(chances, k), chances, excess=2.0)
        return cls(k, means[:, :k], np.tile(variance * np.eye(k), (c, 1, 1)), tail, None, np.ones(c), None)

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Typicality:
        """From what `dataclasses.asdict` gives."""
        kinds: dict[str, Any] = {"near": Tail, "off_axes": Tail, "gaussian": Gaussian}
        return cls(**{**state, **{key: state[key] and kind(**state[key]) for key, kind in kinds.items()}})

    @np.errstate(over="ignore", invalid="ignore")
    def __call__(self, rows: Scored, preprocessor: Preprocessor, model: BaseFDA) -> np.ndarray:
        """The chance that a true member lies at least as far out as each row."""
        candidates, k, some = _ranked(rows.logits, self.n_candidates), self.n_axes, rows.incomplete
        has_features = self.centres.shape[1] > k
        points = np.hstack([rows.scores[:, :k], dense(rows.X)]) if has_features else rows.scores[:, :k]
        gaps, uncertainty = np.zeros(points.shape, bool), None
        if len(some):
            uncertainty = np.zeros((len(points), k, k))
            uncertainty[some] = rows.uncertainty[:, :k, :k]
            gaps[some, k:] = rows.gaps if has_features else False
        classes, centroids = Ellipsoids(self.centres, self.covariances), model.centroids_[:, :k]
        each = [classes.distances(points, codes, gaps, centroids, uncertainty) for codes in candidates]
        chances = self.near(np.min(each, axis=0))
        if self.off_axes is None or (gaussian := self.gaussian or preprocessor.gaussian) is None:
            return chances
        measured = 1 - np.bincount(some, rows.gaps.mean(axis=1), len(points))
        off = off_axes(gaussian, preprocessor, model, rows.X) / self.off_scales[candidates[0]]
        least = np.minimum(chances, self.off_axes(_as_if_complete(off, measured)))
        return least * (2 - least)  # Šidák's correction, for having looked twice.


def _ranked(logits: np.ndarray, count: int = _CANDIDATES) -> np.ndarray:
    """count × rows: the codes of each row's most probable classes."""
    return np.argsort(-logits, axis=1, kind="stable")[:, :count].T


def _span(data: Dataset, preprocessor: Preprocessor, model: BaseFDA) -> tuple[int, bool]:
    """How many axes the ellipsoids span, and whether also the features, which take in linear axes."""
    n_axes = 0 if has_linear_axes(model) else _kept_axes(model)
    width = n_axes + len(preprocessor.kept_)
    most = min(_FEW_FEATURES, len(data.y) / 4, np.sqrt(_COVARIANCE_CELLS / len(model.classes_)))
    # The labelled rows fit their classes too well on the features that they have selected.
    if width <= most and not preprocessor.top_k and not sparse.issparse(data.X):
        return n_axes, True
    return _kept_axes(model), False


def _splits(codes: np.ndarray, groups: np.ndarray | None, count: int) -> list[Split]:
    try:
        return make_folds(codes, count, groups, 0).splits
    except Refusal:  # Too few rows or groups.
        return []


def _refits(
    X: Matrix,
    codes: np.ndarray,
    groups: np.ndarray | None,
    rows: np.ndarray,
    preprocessor: Preprocessor,
    model: BaseFDA,
    with_off_axes: bool,
) -> Iterator[tuple[np.ndarray, ...]]:
    """Fold by fold: the held-out rows, their scores, their distances off the axes, and the share measured."""
    # Small data loses most by each row that is left out, and is cheap to refit.
    splits = _splits(codes[rows], None if groups is None else groups[rows], 10 if len(rows) <= 300 else 5)
    enough = np.searchsorted(np.cumsum([len(test) for _, test in splits]), _ENOUGH_HELD_OUT) + 1
    splits = [(rows[train], rows[test]) for train, test in splits[:enough]]
    for training, test in trainings(
        make_pipeline(preprocessor, _with_choices_fixed(model)), X, codes, splits
    ):
        present, sizes = np.unique(codes[training.train], return_counts=True)
        if not len(test := test[np.isin(codes[test], present)]) or len(present) < 2:
            continue
        try:
            fold, steps, new = training.model(), training.preparation[0], training.prepare(X[test])  # type: ignore[index]
        except Refusal:  # These rows alone may have nothing that varies.
            continue
        off, measured = np.zeros(len(test)), np.ones(len(test))
        if with_off_axes and (gaussian := _gaussian(steps, training.prepared)):
            off = off_axes(gaussian, steps, fold, new)
            measured -= np.isnan(without_words(steps, steps.with_gaps(X[test]))).mean(axis=1)
        # The rotation that best takes the fold's centroids to the model's leaves distances as they are.
        own, target = np.searchsorted(present, codes[test]), model.centroids_[present]
        left, _, right = np.linalg.svd(fold.centroids_.T * sizes @ target, full_matrices=False)
        yield test, target[own] + (fold.transform(new) - fold.centroids_[own]) @ left @ right, off, measured


def _with_choices_fixed(model: BaseFDA) -> BaseFDA:
    """Unfitted, with the choices that the model made for itself, and without what only its rule needs."""
    settings = model.get_params()
    automatic = [name for name, value in settings.items() if isinstance(value, str) and value == "auto"]
    chosen = {name: getattr(model, f"{name}_", "auto") for name in automatic}
    chosen |= dict.fromkeys(["priors", "threshold", "n_components"])
    return clone(model).set_params(**chosen | {"calibrate": False, "classifier": "linear"})


def _usual(distances: np.ndarray, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """The geometric mean of each class, shrunk toward that of all."""
    logs = np.log(distances + 0.01 * distances.mean() + 1e-12)
    sums, sizes = np.bincount(codes, logs, n_classes), np.bincount(codes, minlength=n_classes)
    return np.exp((sums + _POOLED_ROWS * logs.mean()) / (sizes + _POOLED_ROWS))


def _as_if_complete(distances: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """A sum of squares that is usually 1, from a share of its terms: as many standard deviations out."""
    return np.maximum(1 + (distances - measured) / np.sqrt(np.maximum(measured, 0.01)), 0)


def _gaussian(steps: Preprocessor, X: Matrix) -> Gaussian | None:
    """Of these rows, which the steps were fitted to and have prepared."""
    if steps.is_word_.all() or (sparse.issparse(X) and not steps.words):
        return None
    return steps.gaussian or Gaussian.fit(without_words(steps, X))


def _kept_axes(model: BaseFDA) -> int:
    c, q = model.centroids_.shape
    return min(q, int(np.sqrt(_COVARIANCE_CELLS / c)))
