"""The embedding of a study, in one view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from ..data.wording import listed
from ..errors import Refusal
from ..evaluation.alignment import matching_rotation
from ..evaluation.ellipses import FEWEST_FOR_ANY_SHAPE, FEWEST_POINTS
from ..evaluation.statistics import CanonicalAnalysis, axis_names
from ..numerics.labels import encoded
from ..numerics.rows import dense
from ..plots import overlays
from ..plots.embedding import embedding
from ..plots.picture import Picture
from ..plots.style import Look, looks, titled
from ..runtime.blas import one_blas_thread
from .analysis import Analysis
from .design import Partition

_STEADY_DEGREES = 25


def class_looks(study: Analysis) -> list[Look]:
    every_class = study.memory.get("classes", study.data, lambda: encoded(study.data.y)[0].tolist())
    return looks(study.split.classes.tolist(), every_class)


def closest_classes(study: Analysis) -> tuple[str, str]:
    """In the fit at the default settings, so that the answer holds while a slider moves."""
    pairs = np.column_stack(np.triu_indices(len(study.reference_centroids), 1))
    first, second = study.split.classes[pairs[pdist(study.reference_centroids).argmin()]].tolist()
    return first, second


@dataclass(frozen=True)
class View:
    """How to draw an embedding.

    Attributes
    ----------
    axes : one, two or three discriminant axes, counted from 0.
    training, ellipses, regions, arrows : the layers.
    pca : put the principal components alongside.
    pair : two classes, to be shown on the one axis that best separates them, in place of `axes`.
    marked : rows to pick out.
    """

    axes: tuple[int, ...] = (0, 1)
    training: bool = True
    ellipses: bool = True
    regions: bool = False
    arrows: bool = False
    pca: bool = False
    pair: tuple[str, str] | None = None
    marked: Sequence[int] | np.ndarray = ()

    def __post_init__(self) -> None:
        if not (np.ndim(self.axes) == 1 and 1 <= len(self.axes) <= 3):
            raise Refusal(f"axes must list one, two or three axes, such as (0, 2), not {self.axes!r}.")


class Drawing:
    """One study in one view."""

    def __init__(self, study: Analysis, view: View) -> None:
        self.study, self.view, self.is_turned = study, view, False
        data, pair = study.split, self._pair()
        self.directions, titles = self._pair_axis(*pair) if pair else self._axes()
        """From scores to the drawn axes."""
        is_marked = np.zeros(len(data.codes), bool)
        is_marked[np.asarray(view.marked, int)] = True
        self.picture = Picture(
            self.project(study.scores),
            titles,
            data.codes,
            class_looks(study),
            data.is_held_out,
            data.data.sample_names,
            study.predicted,
            view.training,
            data.units,
            is_marked,
            pair,
        )
        self.has_regions = view.regions and len(titles) < 3 and self.picture.is_decorated and not pair
        self.has_ellipses = view.ellipses and len(titles) == 2 and self.picture.is_decorated
        self.has_arrows = view.arrows and len(titles) == 2

    @one_blas_thread()
    def project(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.directions

    def figure(self, height: int = 480, has_key: bool = False) -> go.Figure:
        study, picture, regions, beside = self.study, self.picture, None, None
        if self.has_regions:
            rule = study.model.rule_.projected(self.directions)
            regions = partial(overlays.regions, rule, len(picture.titles), picture.looks)
        if self.view.pca:
            points, titles = study.memory.get("pca", study.design, lambda: _principal_components(study.split))
            beside = replace(picture, points=points, titles=titles)
        chart = embedding(
            picture, self.view.ellipses, height, width=540, has_key=has_key, regions=regions, beside=beside
        )
        if self.has_arrows:
            drivers = self._drivers()
            overlays.add_arrows(chart, self.project(drivers.to_numpy()), drivers.index.tolist())
        return titled(chart, self.title())

    def title(self) -> str:
        if self.view.pca:
            return "FDA seeks class differences, and PCA only spread"
        if len(self.picture.titles) == 1:
            return "The less the curves overlap, the fewer the mistakes"
        return "The less the classes overlap, the fewer the mistakes"

    def caption(self) -> str:
        picture, count, drawn = self.picture, self.study.scores.shape[1], len(self.picture.titles)
        parts = [] if picture.only else ["LD1 is the discriminant axis that best separates the classes."]
        if self.view.pca:
            parts.append("PC1 is the direction of greatest spread, by principal component analysis (PCA).")
        parts.append("Solid points are held out: the model never saw them.")
        if self.view.training:
            parts.append("Hollow ones trained it.")
        if self.view.training and drawn < 3 and self._is_collapsed():
            parts.append("The fit has drawn those into their class averages, as it can with many features.")
        if drawn == 1:
            dotted = ", and dotted ones the training points" if self.view.training else ""
            parts.append(f"Filled curves show where held-out points crowd{dotted}.")
        if picture.only:
            parts.append(f"Of all mixtures of the {count} axes, this one best parts their training rows.")
        if self.has_ellipses:
            parts.append(self._about_ellipses())
        if picture.drawn.sum() < picture.wanted.sum():
            parts.append(
                f"A random {picture.drawn.sum():,} of {picture.wanted.sum():,} points are drawn; all are "
                "scored."
            )
        if self.has_regions and count > drawn:
            parts.append(
                f"The regions are the classifier's on {'these axes' if drawn == 2 else 'this axis'} alone; "
                f"it predicts from all {count}."
            )
        if self.has_arrows:
            is_linear = getattr(self.study.model, "kernel", "linear") == "linear"
            kind = "standardized weights" if is_linear else "correlations with the scores"
            parts.append(f"Arrows are the leading features' {kind}.")
        if self.is_turned:
            parts.append("The axes have traded strength, so the plane is turned to keep the picture steady.")
        return " ".join(parts)

    def _drivers(self) -> pd.DataFrame:
        """Of the model that is drawn. The study's statistics are of another, fitted to all the rows."""
        study, split = self.study, self.study.split
        analysis = partial(CanonicalAnalysis, study.model, split.X, split.y, split.feature_names)
        return study.memory.get("arrows", study.key, lambda: analysis().drivers())

    def _is_collapsed(self) -> bool:
        picture, train = self.picture, self.study.split.train
        offsets = picture.points[train] - picture.centroids[picture.codes[train]]
        return bool(np.all(np.abs(offsets) < 0.012 * np.ptp(picture.limits, axis=1)))

    def _about_ellipses(self) -> str:
        count = len(self.picture.ellipses)
        split = self.study.split
        is_few = (
            np.bincount(split.codes[split.test], minlength=len(split.classes)).min() < FEWEST_FOR_ANY_SHAPE
        )
        proviso = ", if it is roughly bell-shaped" if is_few or split.data.groups is not None else ""
        promise = f"An ellipse should hold 95% of a class's new points{proviso}."
        need = f"An ellipse takes {FEWEST_POINTS} independent held-out points, not all on a line"
        if count == len(self.picture.classes):
            return promise
        return f"{promise} {need}, so some classes have none." if count else f"{need}, so there are none."

    def _axes(self) -> tuple[np.ndarray, list[str]]:
        study, count = self.study, self.study.scores.shape[1]
        axes = list(self.view.axes if max(self.view.axes) < count else range(min(2, count)))
        rotation, names = np.eye(len(axes)), [axis_names(count)[axis] for axis in axes]
        if len(axes) == 2 and max(axes) < study.reference_centroids.shape[1]:
            centroids, reference = study.model.centroids_[:, axes], study.reference_centroids[:, axes]
            rotation = matching_rotation(centroids, reference, _STEADY_DEGREES)
        self.is_turned = not np.array_equal(rotation, np.eye(len(axes)))
        if self.is_turned:
            names = [f"{a:.2f} {names[0]} {b:+.2f} {names[1]}" for a, b in rotation.T]
        shares = study.model.explained_variance_ratio_[axes] @ rotation**2
        titles = [f"{name} ({share:.1%})" for name, share in zip(names, shares, strict=True)]
        return np.eye(count)[:, axes] @ rotation, titles

    def _pair(self) -> list[int]:
        classes, pair = self.study.split.classes.tolist(), self.view.pair or ()
        if absent := [name for name in pair if name not in classes]:
            raise Refusal(f"There is no class {listed(absent)} to draw.")
        if pair and (len(pair) != 2 or pair[0] == pair[1]):
            raise Refusal("pair must name two different classes.")
        return [classes.index(name) for name in pair]

    @one_blas_thread()
    def _pair_axis(self, first: int, second: int) -> tuple[np.ndarray, list[str]]:
        """Fisher's direction for two classes alone, among the mixtures of the model's axes.

        On those axes the regularized scatter within all classes is the identity. The pair's own scatter takes
        the place of the pooled one, as far as their number of rows can bear it.
        """
        split, centroids = self.study.split, self.study.model.centroids_
        codes, count = split.codes[split.train], centroids.shape[1]
        residuals = self.study.scores[split.train] - centroids[codes]
        own = residuals[(codes == first) | (codes == second)]
        difference = own.T @ own / len(own) - residuals.T @ residuals / len(residuals)
        scatter = np.eye(count) + difference * len(own) / (len(own) + count + 2)
        direction = np.linalg.solve(scatter, centroids[second] - centroids[first])
        names = [class_looks(self.study)[code].name for code in (first, second)]
        title = f"From {names[0]} to {names[1]}" if len("".join(names)) < 36 else "The axis between them"
        return direction[:, None] / (np.linalg.norm(direction) or 1), [title]


def _principal_components(data: Partition) -> tuple[np.ndarray, list[str]]:
    count = min(2, *data.X.shape)
    is_small = min(data.X.shape) <= 2
    pca = PCA(count, svd_solver="full" if is_small else "arpack", random_state=0)
    train, test = (dense(X) if is_small else X for X in (data.X, data.X_test))
    points = data.in_row_order(pca.fit(train).transform(train), pca.transform(test))
    return points, [
        f"PC{i + 1} ({share:.1%} of variance)" for i, share in enumerate(pca.explained_variance_ratio_)
    ]
