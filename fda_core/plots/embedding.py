"""Points on one, two or three axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.ndimage import gaussian_filter1d

from . import markers, names, overlays
from .picture import Picture as Picture
from .style import GREY, LEGEND_ABOVE, Look, Trace, axis, faded, figure, line

_SHAPES_3D = {"triangle-up": "circle", "triangle-down": "square", "cross": "diamond", "x": "square"}
_GRID_3D = "#A5ADB5"
"""Opaque, as WebGL loses a faded line on a white page."""
_LONGEST_SIDE_LEGEND = 20


def embedding(
    picture: Picture,
    ellipses: bool = True,
    height: int = 480,
    *,
    width: int | None = None,
    has_key: bool = False,
    regions: overlays.Regions | None = None,
    beside: Picture | None = None,
) -> go.Figure:
    """One axis gives distributions, two a plane and three a cloud.

    Parameters
    ----------
    width
        The least width of the plot in pixels, for which class names are placed. None leaves them out.
    has_key
        Explain the kinds of marker.
    beside
        The same rows on other axes, for a second plot.
    """
    if picture.points.shape[1] == 3:
        traces, layout = _cloud(picture, has_key)
        return _figure(picture, traces, layout, height)
    pixels = (width // 2 if beside else width, 3 * height // 4) if width else None
    traces, layout = _flat(picture, ellipses, pixels)
    if regions:
        traces = regions(np.array([layout[name]["range"] for name in ("xaxis", "yaxis")])) + traces
    if beside:
        more, other = _flat(beside, ellipses, pixels)
        traces += [
            trace | {"xaxis": "x2", "yaxis": "y2", "uid": trace.get("uid", f"{i}") + "2"}
            for i, trace in enumerate(more)
        ]
        layout["annotations"] += [note | {"xref": "x2", "yref": "y2"} for note in other["annotations"]]
        layout["xaxis"]["domain"] = [0, 0.45]
        layout["xaxis2"] = other["xaxis"] | {"domain": [0.55, 1], "anchor": "y2"}
        layout["yaxis2"] = other["yaxis"] | {"anchor": "x2"}
    has_ellipses = any(trace.get("meta") == overlays.ELLIPSE for trace in traces)
    entries = markers.legend_entries(picture) + (markers.key(picture, has_ellipses) if has_key else [])
    return _figure(picture, entries + traces, layout, height)


def _flat(picture: Picture, ellipses: bool, pixels: tuple[int, int] | None) -> tuple[list[Trace], dict]:
    return _densities(picture) if picture.points.shape[1] == 1 else _plane(picture, ellipses, pixels)


def _plane(picture: Picture, ellipses: bool, pixels: tuple[int, int] | None) -> tuple[list[Trace], dict]:
    traces = overlays.ellipses(picture) if ellipses and picture.is_decorated else []
    ranges = []
    for name, (low, high) in zip("xy", picture.limits, strict=True):
        # Make room for the ellipses, unless a few scattered points have blown one up.
        reach = np.concatenate([[low, high], *(1.02 * outline[name] for outline in traces)])
        margin = 0.2 * (high - low)
        ranges.append([max(reach.min(), low - margin), min(reach.max(), high + margin)])
    initials = []
    if pixels and picture.is_decorated:
        if names.fit_in_centroids(picture):
            initials = names.initials(picture)
        else:
            traces.append(names.names(picture, np.array(ranges), pixels))
    size = 18 if initials else 14 if len(picture.classes) <= 12 else 10
    traces += [*markers.markers(picture, picture.points), markers.centroids(picture, picture.centroids, size)]
    x, y = (axis(title, range=ends) for title, ends in zip(picture.titles, ranges, strict=True))
    return traces, {"xaxis": x, "yaxis": y, "annotations": initials}


def _densities(picture: Picture) -> tuple[list[Trace], dict]:
    """Each class's density above the axis, and its points in a strip of its own below."""
    (low, high), scores, classes = picture.limits[0], picture.points[:, 0], picture.classes
    edges = np.linspace(low, high, 301)
    x, traces = (edges[1:] + edges[:-1]) / 2, []
    for is_held_out in (False, True) if picture.shows_training else (True,):
        curves = {}
        for code in classes if picture.is_decorated else ():
            if len(own := scores[(picture.codes == code) & (picture.is_held_out == is_held_out)]):
                bandwidth = np.clip(own.std() * len(own) ** -0.2 / (x[1] - x[0]), 2, 100)
                curves[code] = gaussian_filter1d(
                    np.histogram(own, edges)[0] / len(own), bandwidth, mode="constant"
                )
        peak = max((curve.max() for curve in curves.values()), default=0) or 1
        for code, curve in curves.items():
            name, colour, _ = picture.looks[code]
            style: dict[str, Any] = {"fill": "tozeroy", "fillcolor": faded(colour, 0.2)}
            style = style if is_held_out else {"dash": "dot", "width": 1.2}
            seen = np.flatnonzero(curve > 1e-3 * curve.max())
            part = slice(seen[0], seen[-1] + 1)
            traces.append(
                line(x[part], curve[part] / peak, colour, hoverinfo="skip", legendgroup=name, **style)
            )
    lanes = np.zeros(len(picture.looks))
    lanes[list(classes)] = range(len(classes))
    jitter = np.random.default_rng(0).random(len(scores))
    strips = np.column_stack([scores, -0.07 - 0.36 * (lanes[picture.codes] + 0.7 * jitter) / len(classes)])
    traces += [*markers.markers(picture, strips), markers.centroids(picture, picture.centroids * [1, 0], 14)]
    y = axis("Relative density", range=[-0.45, 1.06], showticklabels=False, showgrid=False)
    return traces, {"xaxis": axis(picture.titles[0], range=[low, high]), "yaxis": y, "annotations": []}


def _cloud(picture: Picture, has_key: bool) -> tuple[list[Trace], dict]:
    traces = [*markers.legend_entries(picture), *markers.markers(picture, picture.points)]
    for trace in traces:
        marker = trace["marker"]
        shape = marker["symbol"].removesuffix("-open")
        marker["symbol"] = marker["symbol"].replace(shape, _SHAPES_3D.get(shape, shape))
        if "customdata" in trace:
            marker["size"] /= 2.2
    scene = {
        f"{name}axis": {"title": {"text": title}, "range": list(ends), "gridcolor": _GRID_3D}
        for name, title, ends in zip("xyz", picture.titles, picture.limits, strict=True)
    }
    view = {"aspectmode": "cube", "camera": {"eye": {"x": 1.35, "y": 1.35, "z": 0.7}, "center": {"z": -0.15}}}
    return traces + (markers.key(picture, False) if has_key else []), {
        "scene": scene | view,
        "xaxis": {},
        "yaxis": {},
    }


def _figure(picture: Picture, traces: list[Trace], layout: dict, height: int) -> go.Figure:
    legend: dict[str, Any] = {"traceorder": "normal", "font": {"size": 12}}
    if len(picture.classes) > _LONGEST_SIDE_LEGEND and picture.is_decorated:  # It would have to scroll.
        columns = max(680 // (50 + 7 * max(len(look.name) for look in picture.looks)), 1)
        room = 19 * math.ceil(len(picture.classes) / columns) + 10
        legend |= {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "maxheight": 10_000}
        height, layout = height + room, layout | {"meta": {"legend_height": room}}
    key = LEGEND_ABOVE | {"itemclick": False, "itemdoubleclick": False, "font": {"size": 12}}
    key["bgcolor"] = faded(GREY, 0)  # It can reach over a tick label.
    x, y = layout.pop("xaxis"), layout.pop("yaxis")
    return figure(traces, x, y, height, legend=legend, legend2=key, showlegend=True, **layout)


def without_legend(chart: go.Figure) -> go.Figure:
    """For small pictures side by side."""
    room = (chart.layout.meta or {}).get("legend_height", 0)
    return chart.update_layout(showlegend=False, height=chart.layout.height - room)


def add_new_points(chart: go.Figure, points: np.ndarray, hover: list[str], looks: Sequence[Look]) -> None:
    """Unlabelled samples, in the colours of their predicted classes. The axes grow to hold them."""
    is_line = points.shape[1] == 1
    marker = {"symbol": "star-diamond", "size": 15, "color": [look.colour for look in looks]}
    chart.update_traces(opacity=0.5, selector={"mode": "markers", "showlegend": False})
    chart.add_trace(
        {
            "type": chart.data[-1].type,
            "x": points[:, 0],
            "y": np.full(len(points), 0.08) if is_line else points[:, 1],
            "mode": "markers",
            "marker": marker | {"line": {"color": GREY, "width": 1.5}},
            "text": hover,
            "hoverinfo": "text",
            "name": "new samples",
        }
    )
    chart.update_xaxes(range=None, autorange=True).update_yaxes(range=None, autorange=True)
