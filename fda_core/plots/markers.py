"""The points of an embedding, its centroids, and the legends that explain them."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np

from .picture import Picture
from .style import GREY, Look, Trace, chart_texts, wrapped

_MOST_WITHOUT_WEBGL = 1000
"""So few are quicker as SVG, and a page has room for only a handful of WebGL charts."""
_COUNTS = np.log([100, 1000, 10_000, 100_000])
_SIZES, _OPACITIES = [9, 7, 4.5, 2.6], [1, 0.9, 0.75, 0.5]


def trace_type(picture: Picture) -> str:
    if picture.points.shape[1] == 3:
        return "scatter3d"
    return "scattergl" if picture.drawn.sum() > _MOST_WITHOUT_WEBGL else "scatter"


def markers(picture: Picture, points: np.ndarray) -> list[Trace]:
    """Training points at the back and marked ones in front. `customdata` holds their rows."""
    count = np.log(max(picture.drawn.sum(), 1))
    size, opacity = (float(np.interp(count, _COUNTS, values)) for values in (_SIZES, _OPACITIES))
    is_marked = (
        np.zeros(len(points), bool) if picture.is_marked is None else picture.is_marked & picture.drawn
    )
    marked_size = float(np.interp(np.log(max(is_marked.sum(), 1)), _COUNTS, _SIZES)) + 1
    dimming = 0.3 if is_marked.any() else 1
    looks, groups = _groups(picture)
    traces, kind = [], trace_type(picture)
    for marked, held_out in product((False, True), repeat=2):
        part = np.flatnonzero(picture.drawn & (is_marked == marked) & (picture.is_held_out == held_out))
        style: dict[str, Any] = {
            "size": marked_size,
            "line": {"width": 1 if held_out else 2},
        }
        if not marked:
            style = {"size": size if held_out else 0.85 * size}
            style["opacity"] = dimming * opacity * (1 if held_out else 0.55)
        about = ("Held out" if held_out else "Training") + (", selected" if marked else "")
        members = groups[part]
        for group in np.flatnonzero(np.bincount(members)):
            rows, look = part[members == group], looks[group]
            symbol = look.shape if held_out else f"{look.shape}-open"
            of_class = "Class: %{fullData.name}<br>" if look.name else ""
            trace = {
                "type": kind,
                "mode": "markers",
                "marker": style | {"color": look.colour, "symbol": symbol},
                "customdata": rows.astype(np.int32),
                "text": _hover(picture, rows),
                "hovertemplate": f"Sample %{{text}}<br>{of_class}{about}<extra></extra>",
                "name": look.name,
                "legendgroup": look.name,
                "showlegend": False,
            }
            traces.append(trace | dict(zip("xyz", points[rows].T.astype(np.float32), strict=False)))
    return traces


def _groups(picture: Picture) -> tuple[list[Look], np.ndarray]:
    """A group of rows to each trace. Every trace slows a redraw, so very many classes share them."""
    if picture.is_decorated:
        return picture.looks, picture.codes
    colours, groups = np.unique([look.colour for look in picture.looks], return_inverse=True)
    return [Look("", colour, "circle") for colour in colours.tolist()], groups[picture.codes]


def _hover(picture: Picture, rows: np.ndarray) -> np.ndarray:
    """Only what differs within a trace, as this is the bulk of a large figure."""
    classes, codes = np.array([look.name for look in picture.looks]), picture.codes[rows]
    text = chart_texts(picture.names[rows])
    if not picture.is_decorated:
        text = text + "<br>Class: " + classes[codes]
    if picture.predicted is None:
        return text
    predicted, mistakes = picture.predicted[rows], np.append(", taken for " + classes, "")
    return text + mistakes[np.where(predicted == codes, -1, predicted)]


def centroids(picture: Picture, places: np.ndarray, size: float) -> Trace:
    looks = [picture.looks[code] for code in picture.classes]
    colours = [look.colour for look in looks]
    return dict(zip("xy", places[list(picture.classes)].T, strict=True)) | {
        "type": trace_type(picture),  # WebGL is drawn over SVG, whatever the order.
        "mode": "markers",
        "marker": {
            "symbol": "hexagon",
            "size": size,
            "color": colours,
            "line": {"width": 1.5},
        },
        "hovertext": [f"Average of {look.name}" for look in looks],
        "hoverinfo": "text",
        "meta": {"classes": [look.name for look in looks]},
        "showlegend": False,
    }


def legend_entries(picture: Picture) -> list[Trace]:
    """Traces without points, which stay legible however small and faint the points are."""
    looks = [picture.looks[code] for code in picture.classes] if picture.is_decorated else []
    return [
        _entry(picture, wrapped(look.name, 44), color=look.colour, symbol=look.shape)
        | {"legendgroup": look.name}
        for look in looks
    ]


def key(picture: Picture, has_ellipses: bool) -> list[Trace]:
    """What the kinds of marker mean, for a second legend."""
    entries = [_entry(picture, "held out", symbol="circle")]
    if picture.shows_training:
        entries.append(_entry(picture, "training", symbol="circle-open"))
    if picture.points.shape[1] < 3:
        entries.append(_entry(picture, "class average", symbol="hexagon", size=13, line={"width": 1.5}))
    if picture.is_marked is not None and (picture.is_marked & picture.drawn).any():
        entries.append(_entry(picture, "selected", symbol="circle", line={"width": 1.5}))
    if has_ellipses:
        entries.append(
            _entry(picture, "95% of new points") | {"mode": "lines", "line": {"color": GREY, "width": 1}}
        )
    return [entry | {"legend": "legend2"} for entry in entries]


def _entry(picture: Picture, name: str, **marker: Any) -> Trace:
    is_3d = picture.points.shape[1] == 3
    return {axis: [None] for axis in ("xyz" if is_3d else "xy")} | {
        "type": "scatter3d" if is_3d else "scatter",
        "mode": "markers",
        "marker": {"size": 9, "color": GREY} | marker,
        "name": name,
        "showlegend": True,
    }
