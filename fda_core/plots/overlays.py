"""Prediction ellipses, decision regions and biplot arrows."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
import plotly.graph_objects as go

from ..numerics.rules import LinearRule, Rule
from ..runtime.blas import one_blas_thread
from .picture import Picture
from .style import GREY, Look, Trace, chart_text, faded, line

ELLIPSE, REGION = "ellipse", "region"
"""The `meta` of their traces."""
Regions: TypeAlias = Callable[[np.ndarray], list[Trace]]
"""Fills a frame, given the range of each axis."""
_GRID = 320, 200


def ellipses(picture: Picture) -> list[Trace]:
    angles = np.linspace(0, 2 * np.pi, 61)
    circle, traces = np.array([np.cos(angles), np.sin(angles)]), []
    for code, (centre, stretch) in picture.ellipses.items():
        name, colour, _ = picture.looks[code]
        x, y = (centre[:, None] + stretch @ circle).astype(np.float32)
        fill = {"fill": "toself", "fillcolor": faded(colour, 0.06)} if len(picture.classes) <= 6 else {}
        about = {"legendgroup": name, "meta": ELLIPSE, "hoverinfo": "skip"}
        traces.append(line(x, y, faded(colour, 0.6), width=1, **about, **fill))
    return traces


def regions(rule: Rule, n_axes: int, looks: Sequence[Look], ranges: np.ndarray) -> list[Trace]:
    """Where a rule on the drawn axes names each class. They are polygons, so that they stay vector."""
    is_linear = isinstance(rule, LinearRule)
    outlines = _polygons(rule, ranges) if isinstance(rule, LinearRule) else _tiles(rule, n_axes, ranges)
    about: Trace = {"fill": "toself", "meta": REGION, "hoverinfo": "skip", "width": float(is_linear)}
    return [
        line(
            x,
            y,
            faded(GREY, 0.5),
            fillcolor=faded(looks[code].colour, 0.16),
            legendgroup=looks[code].name,
            **about,
        )
        for code, (x, y) in outlines
    ]


def _polygons(rule: LinearRule, ranges: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    (left, right), (bottom, top) = ranges
    slopes, offsets = (
        np.pad(rule.slopes, [(0, 0), (0, 2 - rule.slopes.shape[1])]),
        rule.offsets + rule.cutoffs,
    )
    for own in range(len(slopes)):
        corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
        for other in range(len(slopes)):
            corners = _cut(corners, corners @ (slopes[own] - slopes[other]) + offsets[own] - offsets[other])
        if len(corners):
            yield own, np.vstack([corners, corners[:1]]).T


@one_blas_thread()
def _tiles(rule: Rule, n_axes: int, ranges: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The rule is asked on a grid, and each run of one class along a row becomes a rectangle."""
    shape = _GRID[0], _GRID[1] if n_axes == 2 else 1
    x, y = (np.linspace(low, high, count + 1) for (low, high), count in zip(ranges, shape, strict=True))
    middles = np.stack(np.meshgrid(x[1:] + x[:-1], y[1:] + y[:-1]), axis=-1).reshape(-1, 2) / 2
    winners = rule.predict(middles[:, :n_axes]).reshape(shape[::-1])
    for code in np.unique(winners):
        rows, edges = np.nonzero(np.diff(winners == code, axis=1, prepend=False, append=False))
        left, right, bottom, top = x[edges[::2]], x[edges[1::2]], y[rows[::2]], y[rows[::2] + 1]
        gap = np.full(len(left), np.nan)
        corners = np.array([[left, right, right, left, gap], [bottom, bottom, top, top, gap]], np.float32)
        yield code, corners.mT.reshape(2, -1)


def _cut(corners: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The part of a convex polygon where a linear margin, given at its corners, is not negative."""
    if np.all(margins >= 0):
        return corners
    kept = []
    for i in range(len(corners)):
        if (margins[i - 1] < 0) != (margins[i] < 0):
            kept.append(
                corners[i - 1]
                + (corners[i] - corners[i - 1]) * margins[i - 1] / (margins[i - 1] - margins[i])
            )
        if margins[i] >= 0:
            kept.append(corners[i])
    return np.reshape(kept, (-1, 2))


def add_arrows(chart: go.Figure, loadings: np.ndarray, names: Sequence[str], count: int = 8) -> None:
    """Arrows for the features with the longest loadings, all scaled alike to fit the picture."""
    limits = np.array([chart.layout.xaxis.range, chart.layout.yaxis.range])
    top = np.argsort(-np.linalg.norm(loadings, axis=1))[:count]
    room = np.abs(np.where(loadings[top] > 0, limits[:, 1], limits[:, 0]))
    tips = 0.8 * loadings[top] / (np.max(np.abs(loadings[top]) / room) or 1)
    # Class names were placed without regard to the arrows' labels, and the legend has them all.
    chart.data = [trace for trace in chart.data if trace.uid != "names"]
    for (x, y), feature in zip(tips, top, strict=True):
        name = chart_text(names[feature], 28)
        is_long_at_edge = len(name) > 14 and bool(x > np.interp(0.75, [0, 1], limits[0]))
        chart.add_annotation(
            x=x, y=y, ax=0, ay=0, axref="x", ayref="y", arrowhead=2, arrowwidth=1.5, arrowcolor=GREY, text=""
        )
        chart.add_annotation(
            x=x,
            y=y,
            text=name,
            xanchor="right" if is_long_at_edge else "center",
            xshift=30 if is_long_at_edge else 0,
            showarrow=False,
            yanchor="bottom" if y > 0 else "top",
        )
