"""Points on one, two or three axes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.ndimage import gaussian_filter1d

from ..text import chart_text
from .style import GREY, Look, Trace, axis, faded, figure, line

MOST_HELD_OUT, MOST_TRAINING = 1500, 1000
MOST_DECORATED_CLASSES = 60
"""Beyond this many there is no legend, and no ellipses or regions."""
_CHI2_95 = 5.991
_SHAPES_3D = {"triangle-up": "circle-open", "triangle-down": "square-open", "star": "diamond-open"}


@dataclass(frozen=True)
class Picture:
    """Every array has an entry for each row of the data set."""

    points: np.ndarray
    titles: list[str]
    codes: np.ndarray
    looks: list[Look]
    is_held_out: np.ndarray
    names: np.ndarray
    predicted: np.ndarray | None = None
    shows_training: bool = True

    @cached_property
    def drawn(self) -> np.ndarray:
        """A random choice, the same every time, that keeps some rows of even the smallest class."""
        chosen = np.zeros(len(self.codes), bool)
        lottery = np.random.default_rng(0).random(len(chosen))
        for part, most in (
            (self.is_held_out, MOST_HELD_OUT),
            (~self.is_held_out, MOST_TRAINING * self.shows_training),
        ):
            sizes = np.bincount(self.codes[part], minlength=len(self.looks))[self.codes]
            floor = min(10, most / len(self.looks))
            chosen |= part & (lottery < np.maximum(most / max(part.sum(), 1), floor / np.maximum(sizes, 1)))
        return chosen

    @property
    def ellipses_are_held_out(self) -> bool:
        return bool(np.median(np.bincount(self.codes[self.is_held_out], minlength=len(self.looks))) >= 5)

    def limits(self) -> np.ndarray:
        """Low and high ends of each axis."""
        shown = np.vstack([self.points[self.drawn], self.centroids])
        margin = 0.08 * np.where(np.ptp(shown, axis=0) > 0, np.ptp(shown, axis=0), 10)
        return np.column_stack([shown.min(axis=0) - margin, shown.max(axis=0) + margin])

    @cached_property
    def centroids(self) -> np.ndarray:
        """Of the training rows, if the picture has any."""
        part = self.is_held_out if self.is_held_out.all() else ~self.is_held_out
        codes, points = self.codes[part], self.points[part]
        sums = [np.bincount(codes, column, len(self.looks)) for column in points.T]
        return np.column_stack(sums) / np.maximum(np.bincount(codes, minlength=len(self.looks)), 1)[:, None]


def embedding(picture: Picture, ellipses: bool = True, height: int = 480) -> go.Figure:
    if picture.points.shape[1] == 1:
        return _densities(picture, height)
    if picture.points.shape[1] == 3:
        return _cloud(picture, height)
    outlines = _ellipses(picture) if ellipses and len(picture.looks) <= MOST_DECORATED_CLASSES else []
    traces = [*outlines, *_markers(picture, picture.points), _centroids(picture, picture.centroids)]
    axes = []
    for name, title, (low, high) in zip("xy", picture.titles, picture.limits(), strict=True):
        # Make room for the ellipses, unless a few scattered points have blown one up.
        reach = np.concatenate([[low, high], *(1.02 * outline[name] for outline in outlines)])
        slack = 0.2 * (high - low)
        axes.append(axis(title, range=[max(reach.min(), low - slack), min(reach.max(), high + slack)]))
    return figure(traces, axes[0], axes[1], height, **_legend(picture))


def _markers(picture: Picture, points: np.ndarray) -> list[Trace]:
    size = float(np.interp(np.sum(picture.drawn & picture.is_held_out), [100, 1500], [9, 5.5]))
    traces: list[Trace] = []
    for is_held_out in (False, True):
        rows_of_part = np.flatnonzero(picture.drawn & (picture.is_held_out == is_held_out))
        for code, look in enumerate(picture.looks):
            rows = rows_of_part[picture.codes[rows_of_part] == code]
            marker = {"color": look.colour, "symbol": look.shape, "size": size, "opacity": 0.9}
            if not is_held_out:
                marker |= {"symbol": f"{look.shape}-open", "size": size - 2, "opacity": 0.45}
            traces.append(
                dict(zip("xyz", points[rows].T.astype(np.float32), strict=False))
                | {"type": "scatter", "mode": "markers", "marker": marker, "customdata": rows.tolist()}
                | {"text": np.array([_hover(picture, row) for row in rows]), "hoverinfo": "text"}
                | {"name": look.name, "legendgroup": str(code), "showlegend": is_held_out}
            )
    return [trace for trace in traces if len(trace["x"])]


def _hover(picture: Picture, row: int) -> str:
    lines = [
        f"<b>Sample {chart_text(picture.names[row])}</b>",
        f"Class: {picture.looks[picture.codes[row]].name}",
    ]
    if picture.predicted is not None:
        lines.append(f"Predicted: {picture.looks[picture.predicted[row]].name}")
    return "<br>".join([*lines, "Held out" if picture.is_held_out[row] else "Training"])


def _centroids(picture: Picture, centroids: np.ndarray) -> Trace:
    names = [look.name for look in picture.looks]
    marker = {
        "symbol": "hexagon",
        "size": 15 if len(names) <= 12 else 9,
        "color": [look.colour for look in picture.looks],
    }
    return dict(zip("xy", centroids.T, strict=True)) | {
        "type": "scatter",
        "mode": "markers+text" if len(names) <= 26 else "markers",
        "marker": marker | {"line": {"color": "#222", "width": 1.5}},
        "text": names,
        "textposition": "top center",
        "textfont": {"size": 13, "weight": 600, "shadow": "auto"},
        "hovertext": [f"Centroid of {name}" for name in names],
        "hoverinfo": "text",
        "showlegend": False,
    }


def _ellipses(picture: Picture) -> list[Trace]:
    angles = np.linspace(0, 2 * np.pi, 61)
    circle = np.sqrt(_CHI2_95) * np.array([np.cos(angles), np.sin(angles)])
    part = picture.is_held_out == picture.ellipses_are_held_out
    codes, points, traces = picture.codes[part], picture.points[part], []
    for code, look in enumerate(picture.looks):
        if len(own := points[codes == code]) >= 3:
            variances, directions = np.linalg.eigh(np.cov(own.T))
            x, y = own.mean(axis=0)[:, None] + directions * np.sqrt(variances.clip(0)) @ circle
            fill = {
                "fill": "toself",
                "fillcolor": faded(look.colour, 0.07 if len(picture.looks) <= 12 else 0.02),
            }
            traces.append(
                line(x, y, faded(look.colour, 0.6), width=1, hoverinfo="skip", legendgroup=str(code), **fill)
            )
    return traces


def _densities(picture: Picture, height: int) -> go.Figure:
    """Each class's density above the axis, and its points in a strip below."""
    (low, high), scores = picture.limits()[0], picture.points[:, 0]
    edges = np.linspace(low, high, 301)
    x, traces = (edges[1:] + edges[:-1]) / 2, []
    for is_held_out in (False, True) if picture.shows_training else (True,):
        curves = {}
        for code in range(len(picture.looks)):
            if len(own := scores[(picture.codes == code) & (picture.is_held_out == is_held_out)]):
                bandwidth = np.clip(own.std() * len(own) ** -0.2 / (x[1] - x[0]), 2, 100)
                curves[code] = gaussian_filter1d(
                    np.histogram(own, edges)[0] / len(own), bandwidth, mode="constant"
                )
        peak = max((curve.max() for curve in curves.values()), default=0) or 1
        for code, curve in curves.items():
            colour = picture.looks[code].colour
            style = (
                {"fill": "tozeroy", "fillcolor": faded(colour, 0.2)}
                if is_held_out
                else {"dash": "dot", "width": 1.2}
            )
            traces.append(line(x, curve / peak, colour, hoverinfo="skip", legendgroup=str(code), **style))
    jitter = np.random.default_rng(0).random(len(scores))
    strip = np.column_stack([scores, -0.06 - 0.32 * (picture.codes + 0.7 * jitter) / len(picture.looks)])
    traces += [*_markers(picture, strip), _centroids(picture, picture.centroids * [1, 0])]
    y = axis("Relative density", range=[-0.42, 1.06], showticklabels=False, showgrid=False)
    return figure(traces, axis(picture.titles[0], range=[low, high]), y, height, **_legend(picture))


def _cloud(picture: Picture, height: int) -> go.Figure:
    traces = _markers(picture, picture.points)
    for trace in traces:
        marker, shape = trace["marker"], trace["marker"]["symbol"].removesuffix("-open")
        marker |= {
            "symbol": _SHAPES_3D.get(shape, shape),
            "size": marker["size"] / (4 if shape == "x" else 2),
        }
        trace["type"] = "scatter3d"
    scene = {
        f"{name}axis": {"title": {"text": title}} for name, title in zip("xyz", picture.titles, strict=True)
    }
    return figure(
        traces, {}, {}, height, scene=scene | {"aspectmode": "cube"}, uirevision="3-D", **_legend(picture)
    )


def _legend(picture: Picture) -> dict[str, Any]:
    legend = {"tracegroupgap": 0, "itemsizing": "constant", "font": {"size": 12}}
    if len(picture.looks) <= 12:
        legend |= {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
    return {"legend": legend, "showlegend": len(picture.looks) <= MOST_DECORATED_CLASSES}


def add_new_points(chart: go.Figure, points: np.ndarray, hover: list[str], looks: list[Look]) -> None:
    """Unlabelled samples, in the colours of their predicted classes. The axes grow to hold them."""
    is_line = points.shape[1] == 1
    marker = {"symbol": "star-diamond", "size": 15, "color": [look.colour for look in looks]}
    chart.update_traces(opacity=0.5, selector={"mode": "markers"})
    chart.add_scatter(
        x=points[:, 0],
        y=np.full(len(points), 0.08) if is_line else points[:, 1],
        mode="markers",
        marker=marker | {"line": {"color": GREY, "width": 1.5}},
        text=hover,
        hoverinfo="text",
        name="new samples",
    )
    chart.update_xaxes(range=None, autorange=True).update_yaxes(range=None, autorange=True)
