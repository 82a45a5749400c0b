"""Is a sample like any of the classes? A posterior cannot say, as it only compares them with each other.

Each class is a Gaussian cloud, and a row's distance from that of its most probable class becomes a chance by
its rank among labelled rows that were held out. With few features the clouds span them all. With many they
span the discriminant axes, and the distance off those is a second test.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.base import clone

from ..data import Dataset, Preprocessor
from ..data.columns import columns_of
from ..data.gaussian import Gaussian
from ..data.statistics import dense
from ..errors import Refusal
from ..estimators import BaseFDA
from ..evaluation.folds import Split, make_folds
from ..evaluation.training import Training
from ..numerics.rows import Matrix
from ..numerics.rules import LinearRule
from ..numerics.sampling import subsample
from ..runtime.parallel import slices
from ..runtime.progress import tracked
from .incomplete import Scored, has_linear_axes

_MOST_ROWS = 20_000
"""A refit on fewer rows than the model has is a little worse, which errs toward calling a sample typical."""
_ENOUGH_HELD_OUT = 1000
_FEW_FEATURES = 32
_COVARIANCE_CELLS = 50_000
"""With very many classes only the leading axes are kept, so that a saved model stays small."""
_POOLED_ROWS = 10
"""A class's own spread is mixed with that of all classes, as if from this many more rows."""
_LEAST_ROWS = 4
"""The mean and spread of a smaller class would give its rows away."""
_TAIL_ROWS = 10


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
        The clouds span this many leading axes, and then the features if those are few.
    centres, covariances : ndarray of shape (classes, width) and (classes, width, width)
    near : Tail
        Of the distance from a cloud.
    off_axes : Tail or None
        None if the clouds leave nothing out, or the features are sparse.
    off_scales : ndarray of shape (classes,)
        Each class's usual squared distance off the axes.
    gaussian : Gaussian or None
        What measures that distance, unless the preprocessor has its own.
    """

    n_axes: int
    centres: np.ndarray
    covariances: np.ndarray
    near: Tail
    off_axes: Tail | None
    off_scales: np.ndarray
    gaussian: Gaussian | None

    @classmethod
    def of(
        cls, data: Dataset, preprocessor: Preprocessor, model: BaseFDA, groups: np.ndarray | None
    ) -> Typicality:
        """Calibrated on the labelled rows that the preprocessor and the model were fitted to."""
        codes, c = pd.Index(model.classes_).get_indexer(data.y), len(model.classes_)
        n_axes, has_features = _span(data, preprocessor, model)
        rows = subsample(len(codes), _MOST_ROWS)
        if not n_axes:  # The scores only choose the cloud, so they need not be held out.
            scores, off = model.transform(preprocessor.transform(data.X[rows])), np.zeros(len(rows))
        elif folds := list(_refits(data.X, codes, groups, rows, preprocessor, model, not has_features)):
            rows, scores, off = map(np.concatenate, zip(*folds, strict=True))
        else:
            return cls.assumed(model)

        points, codes, likeliest = scores[:, :n_axes], codes[rows], model.rule_.logits(scores).argmax(axis=1)
        gaps = np.zeros(points.shape, bool)
        if has_features:
            points = np.hstack([points, preprocessor.transform(data.X[rows])])
            gaps = np.hstack([gaps, np.isnan(preprocessor.with_gaps(data.X[rows]))])
        # Where the scores lead one to expect a class, in case it has too few rows to tell.
        line = np.linalg.lstsq(np.insert(scores, 0, 1, axis=1), points)[0]
        expected = line[0] + model.centroids_ @ line[1:]

        near, relative, centroids = [], [], model.centroids_[:, :n_axes]
        for train, test in _splits(codes, None if groups is None else groups[rows], 10):
            clouds = _Clouds.of(points[train], codes[train], expected)
            near.append(clouds.distances(points[test], likeliest[test], gaps[test], centroids))
            relative.append(off[test] / _usual(off[train], codes[train], c)[likeliest[test]])
        if sum(map(len, near)) < _LEAST_ROWS:
            return cls.assumed(model)
        known = n_axes, *_Clouds.of(points, codes, expected), Tail.of(np.concatenate(near))
        if not off.any():
            return cls(*known, None, np.ones(c), None)
        own = None if preprocessor.gaussian else _gaussian(preprocessor, preprocessor.transform(data.X))
        return cls(*known, Tail.of(np.concatenate(relative)), _usual(off, codes, c), own)

    @classmethod
    def assumed(cls, model: BaseFDA) -> Typicality:
        """With no rows to calibrate on: the χ² of the round clouds that the linear classifier assumes."""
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
        likeliest, k, some = rows.logits.argmax(axis=1), self.n_axes, rows.incomplete
        has_features = self.centres.shape[1] > k
        points = np.hstack([rows.scores[:, :k], dense(rows.X)]) if has_features else rows.scores[:, :k]
        gaps, uncertainty = np.zeros(points.shape, bool), None
        if len(some):
            uncertainty = np.zeros((len(points), k, k))
            uncertainty[some] = rows.uncertainty[:, :k, :k]
            gaps[some, k:] = rows.gaps if has_features else False
        clouds, centroids = _Clouds(self.centres, self.covariances), model.centroids_[:, :k]
        chances = self.near(clouds.distances(points, likeliest, gaps, centroids, uncertainty))
        if self.off_axes is None or (gaussian := self.gaussian or preprocessor.gaussian) is None:
            return chances
        measured = 1 - np.bincount(some, rows.gaps.mean(axis=1), len(points))
        off = _off_axes(gaussian, preprocessor, model, rows.X) / self.off_scales[likeliest]
        least = np.minimum(chances, self.off_axes(_as_if_complete(off, measured)))
        return least * (2 - least)  # That either of two is so small.


class _Clouds(NamedTuple):
    centres: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, codes: np.ndarray, expected: np.ndarray) -> _Clouds:
        """Each covariance is shrunk toward the pooled one, and that a little toward its diagonal."""
        (n, width), centres = points.shape, expected.copy()
        squares, sizes = np.zeros((len(centres), width, width)), np.bincount(codes, minlength=len(centres))
        sizes[sizes < _LEAST_ROWS] = 0
        for code in np.flatnonzero(sizes):
            centres[code] = (own := points[codes == code]).mean(axis=0)
            squares[code] = (own - centres[code]).T @ (own - centres[code])
        residuals, spread = points - centres[codes], points.var(axis=0)
        # A class may have no spread at all, and a feature may be constant but for rounding.
        floor = np.where(spread > 1e-20 * points[0] ** 2, 1e-6 * spread, 1)
        variances = np.mean(residuals**2, axis=0) + floor
        pooled = (residuals.T @ residuals + np.diag(variances) * (1 + width**2 / n)) / n
        strength = _POOLED_ROWS + 2 * width
        return cls(centres, (squares + strength * pooled) / (sizes + strength)[:, None, None])

    def distances(
        self,
        points: np.ndarray,
        codes: np.ndarray,
        gaps: np.ndarray,
        centroids: np.ndarray,
        uncertainty: np.ndarray | None = None,
    ) -> np.ndarray:
        """Squared, from the cloud of each code. A gap adds 1, as on average its value would have.

        With many features, new members fall short of the `centroids` at which the labelled ones lie. Both
        are typical, so on the axes a cloud slides as far toward its centroid as suits the row.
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


def _span(data: Dataset, preprocessor: Preprocessor, model: BaseFDA) -> tuple[int, bool]:
    """How many axes the clouds span, and whether also the features, among which linear axes lie anyway."""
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
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Fold by fold: the held-out rows, their scores on the model's axes, and their distances off them."""
    # Small data loses most by each row that is left out, and is cheap to refit.
    n_folds, count = 10 if len(rows) <= 300 else 5, 0
    splits = _splits(codes[rows], None if groups is None else groups[rows], n_folds)
    for train, test in ((rows[train], rows[test]) for train, test in tracked(splits)):
        present, sizes = np.unique(codes[train], return_counts=True)
        test, steps = test[np.isin(codes[test], present)], clone(preprocessor)
        if count >= _ENOUGH_HELD_OUT or not len(test) or len(present) < 2:
            continue
        try:
            prepared = steps.fit_transform(X[train], codes[train], copy=False)
            fold = Training(_settled(model), prepared, codes[train], np.arange(len(train))).model()
        except Refusal:  # These rows alone may have nothing that varies.
            continue
        new, off, count = steps.transform(X[test]), np.zeros(len(test)), count + len(test)
        if with_off_axes and (gaussian := _gaussian(steps, prepared)):
            off = _off_axes(gaussian, steps, fold, new)
            measured = 1 - np.isnan(_table(steps, steps.with_gaps(X[test]))).mean(axis=1)
            if off.any():
                usual = off.sum() / measured.sum()
                off = usual * _as_if_complete(off / usual, measured)
        own, target = np.searchsorted(present, codes[test]), model.centroids_[present]
        residuals = fold.transform(new) - fold.centroids_[own]
        yield test, target[own] + residuals @ _rotation(fold.centroids_, target, sizes), off


def _settled(model: BaseFDA) -> BaseFDA:
    """Unfitted, with the choices that the model made for itself, and without what only its rule needs."""
    settings = model.get_params()
    chosen = {
        name: getattr(model, f"{name}_", value)
        for name, value in settings.items()
        if isinstance(value, str) and value == "auto"
    }
    plain = {
        "calibrate": False,
        "classifier": "linear",
        "priors": None,
        "threshold": None,
        "n_components": None,
    }
    return clone(model).set_params(
        **{name: value for name, value in (chosen | plain).items() if name in settings}
    )


def _rotation(centroids: np.ndarray, target: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """That which best takes one fit's centroids to another's. It leaves distances as they are."""
    left, _, right = np.linalg.svd(centroids.T * sizes @ target, full_matrices=False)
    return left @ right


def _usual(distances: np.ndarray, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """The geometric mean of each class, shrunk toward that of all."""
    logs = np.log(distances + 0.01 * distances.mean() + 1e-12)
    sums, sizes = np.bincount(codes, logs, n_classes), np.bincount(codes, minlength=n_classes)
    return np.exp((sums + _POOLED_ROWS * logs.mean()) / (sizes + _POOLED_ROWS))


def _off_axes(gaussian: Gaussian, steps: Preprocessor, model: BaseFDA, X: Matrix) -> np.ndarray:
    """The squared distance from the mean of all rows, less the part along any linear axes."""
    table = _table(steps, X)
    distances = gaussian.squared_distances(table)
    if not has_linear_axes(model) or steps.is_word_.any():
        return distances
    if (weights := model.scalings_).shape[1] >= np.count_nonzero(gaussian.deviation):
        return np.zeros(len(table))
    scores = (table - gaussian.mean) @ weights
    along = scores @ np.linalg.pinv(gaussian.covariance(weights), hermitian=True)
    return np.maximum(distances - np.sum(along * scores, axis=1), 0)


def _as_if_complete(distances: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """A sum of squares that is usually 1, from a share of its terms: as many standard deviations out."""
    return np.maximum(1 + (distances - measured) / np.sqrt(np.maximum(measured, 0.01)), 0)


def _gaussian(steps: Preprocessor, X: Matrix) -> Gaussian | None:
    """Of these rows, which the steps were fitted to and have prepared."""
    if steps.is_word_.all() or (sparse.issparse(X) and not steps.words):
        return None
    return steps.gaussian or Gaussian.fit(_table(steps, X))


def _table(steps: Preprocessor, X: Matrix) -> np.ndarray:
    return dense(columns_of(X, np.flatnonzero(~steps.is_word_)))


def _kept_axes(model: BaseFDA) -> int:
    c, q = model.centroids_.shape
    return min(q, int(np.sqrt(_COVARIANCE_CELLS / c)))
