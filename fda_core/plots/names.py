"""Class names, written where they hide no points."""

from __future__ import annotations

import html
from typing import Any

import numpy as np

from .picture import Picture
from .style import GREY, Trace, faded

_CELL = 4
"""Pixels to a side of the cells in which points are counted."""
_LETTER, _LINE = 7, 16
_DISTANCES = (12, 20, 30, 42, 56, 72, 90, 110)
_TURNS = np.radians([90, 270, 0, 180, 45, 135, 315, 225, 68, 112, 292, 248, 22, 158, 338, 202])
_HORIZONTAL, _VERTICAL = {-1: "left", 0: "center", 1: "right"}, {-1: "bottom", 0: "middle", 1: "top"}


def fit_in_centroids(picture: Picture) -> bool:
    return all(len(picture.looks[code].name) <= 2 for code in picture.classes)


def initials(picture: Picture) -> list[dict[str, Any]]:
    """Annotations, as only those are drawn over WebGL."""
    font = {"size": 11, "weight": 700, "color": "white", "shadow": "0 0 2px black"}
    return [
        {"x": x, "y": y, "text": picture.looks[code].name, "showarrow": False, "font": font}
        | {"xanchor": "center", "yanchor": "middle", "name": picture.looks[code].name}
        for code, (x, y) in zip(picture.classes, picture.centroids[list(picture.classes)], strict=True)
    ]


def names(picture: Picture, ranges: np.ndarray, pixels: tuple[int, int]) -> Trace:
    """Each in the nearest clear spot of a plot of this size, with a line to its centroid.

    A name with no such spot nearby is left to the legend.
    """
    low, scale = ranges[:, 0], np.array(pixels) / np.ptp(ranges, axis=1)
    shape = np.array(pixels) // _CELL
    shown = (np.vstack([picture.points.compress(picture.drawn, axis=0), picture.centroids]) - low) * scale
    cells = np.clip(shown / _CELL, 0, shape - 1).astype(int)
    is_taken = np.zeros(shape, bool)
    is_taken[cells[:, 0], cells[:, 1]] = True
    distances = _DISTANCES if len(picture.classes) <= 12 else _DISTANCES[:4]
    ways = np.tile(np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]), (len(distances), 1))
    steps, sides = ways * np.repeat(distances, len(_TURNS))[:, None], np.round(1.3 * ways).astype(int)
    path, text, anchors = [], [], []
    for code in picture.classes:
        name, centre = picture.looks[code].name, (picture.centroids[code] - low) * scale
        box = np.array([_LETTER * len(html.unescape(name)) + 4, _LINE])
        corners = centre + steps + (sides - 1) / 2 * box  # A name lies beyond the end of its line.
        starts, stops = (corners - 4) // _CELL, (corners + box + 4) // _CELL + 1
        areas = np.column_stack([starts, stops]).astype(int).tolist()
        for i in np.flatnonzero(np.all((starts >= 0) & (stops <= shape), axis=1)):
            left, bottom, right, top = areas[i]
            if not is_taken[left:right, bottom:top].any():
                is_taken[left:right, bottom:top] = True
                path += [centre, centre + steps[i], [np.nan, np.nan]]
                text += [" ", name, " "]  # After an empty text, Plotly loses others in a redraw.
                anchors += 3 * [f"{_VERTICAL[sides[i, 1]]} {_HORIZONTAL[sides[i, 0]]}"]
                break
    x, y = (np.reshape(path, (-1, 2)) / scale + low).T
    return {
        "type": "scatter",
        "uid": "names",
        "meta": {"classes": [name for name in text[1::3] for _ in range(3)]},
        "mode": "lines+text",
        "cliponaxis": False,
        "x": x,
        "y": y,
        "text": text,
        "textposition": anchors,
        "textfont": {"size": 12, "weight": 700},
        "line": {"color": faded(GREY, 0.8), "width": 1},
        "hoverinfo": "skip",
        "showlegend": False,
    }
