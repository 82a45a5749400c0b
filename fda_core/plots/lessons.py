"""The figures of the lessons: large enough for a projector, each under a title that says what to see."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from scipy import stats

from . import markers
from .picture import Picture
from .style import COLOURS, GREY, LEGEND_ABOVE, Trace, axis, faded, figure, line, log_axis

BLUE, ORANGE, GREEN, PINK, SKY, RED = COLOURS[:6]
YOURS = COLOURS[11]
"""Of the present setting, which no class may be mistaken for."""
_HEIGHT = 420

OfPoints = Callable[[np.ndarray], np.ndarray]


class Chance(NamedTuple):
    """The accuracies between which 19 guessers in 20 fall."""

    low: float
    high: float

    @classmethod
    def of(cls, n_tested: int, n_classes: int) -> "Chance":
        return cls(*(count / n_tested for count in stats.binom.interval(0.95, n_tested, 1 / n_classes)))


def _figure(title: str, traces: Sequence[Trace], x: dict, y: dict, **layout: Any) -> go.Figure:
    x, y = (a | {"title": a["title"] | {"font": {"size": 16}}, "tickfont": {"size": 14}} for a in (x, y))
    legend = LEGEND_ABOVE | {"font": {"size": 14}, "traceorder": "normal", "tracegroupgap": 0}
    return figure(traces, x, y, _HEIGHT, title, legend=legend, showlegend=True, **layout)


def _dots(x: Any, y: Any, colour: str, size: float, name: str = "", **more: Any) -> Trace:
    marker = {"size": size, "color": colour, "line": {"width": 0}}
    return line(x, y, colour, name, mode="markers", marker=marker, **more)


def _here(x: float, y: float, name: str = "Your setting") -> Trace:
    return _dots([x], [y], YOURS, 16, name)


def _label(x: float, y: float, text: str, size: int) -> dict:
    return {"x": x, "y": y, "text": text, "showarrow": False, "font": {"size": size}}


def _band(ends: Sequence[float], chance: Chance) -> Trace:
    x, y = [*ends, *ends[::-1]], np.repeat(chance, 2)
    return line(x, y, GREY, "Guessing", width=0, fill="toself", fillcolor=faded(GREY, 0.3), hoverinfo="skip")


def _accuracy(title: str = "Held-out accuracy", **more: Any) -> dict:
    ticks = {"tickformat": ".0%", "hoverformat": ".1%", "dtick": 0.2}
    return axis(title, **ticks | {"range": [0, 1.05]} | more)


def _counts(title: str, counts: Sequence[int]) -> dict:
    return log_axis(title, counts, tickvals=list(counts))


def _to_scale(titles: Sequence[str], limits: np.ndarray) -> tuple[dict, dict]:
    x, y = (axis(t, range=list(ends), constrain="domain") for t, ends in zip(titles, limits, strict=True))
    return x, y | {"scaleanchor": "x"}


# Samples on a plane.


def _samples(picture: Picture, has_averages: bool) -> list[Trace]:
    """With Explore's markers, and their key in the one legend."""
    key = [entry | {"legend": "legend"} for entry in markers.key(picture, has_ellipses=False)]
    traces = [*markers.legend_entries(picture), *key, *markers.markers(picture, picture.points)]
    if has_averages:
        return [*traces, markers.centroids(picture, picture.centroids, 16)]
    return [trace for trace in traces if trace["marker"]["symbol"] != "hexagon"]


def discriminant_plane(title: str, picture: Picture) -> go.Figure:
    x, y = (axis(t, range=list(ends)) for t, ends in zip(picture.titles, picture.limits, strict=True))
    return _figure(title, _samples(picture, has_averages=True), x, y)


def input_plane(title: str, picture: Picture, beneath: Sequence[Trace]) -> go.Figure:
    """The data in its own two features, over `regions` or a `boundary`."""
    samples = _samples(picture, has_averages=False)
    for trace in samples:
        if "customdata" in trace:  # Small, or a point would hide the island around it.
            trace["marker"] = trace["marker"] | {"size": 5, "opacity": 1}
    return _figure(title, [*beneath, *samples], *_to_scale(picture.titles, picture.limits))


def _on_grid(picture: Picture, function: OfPoints, steps: int) -> Trace:
    x, y = (np.linspace(low, high, steps) for low, high in picture.limits)
    z = function(np.column_stack([grid.ravel() for grid in np.meshgrid(x, y)])).reshape(steps, steps)
    return {"x": x, "y": y, "z": z, "showscale": False, "hoverinfo": "skip"}


def regions(picture: Picture, predict: OfPoints) -> Trace:
    """Each place in the colour of the class whose code `predict` gives it."""
    last = len(picture.looks) - 1
    scale = [[code / last, faded(look.colour, 0.4)] for code, look in enumerate(picture.looks)]
    return _on_grid(picture, predict, 180) | {"type": "heatmap", "colorscale": scale, "zmin": 0, "zmax": last}


def boundary(picture: Picture, margin: OfPoints, name: str, colour: str, dash: str = "solid") -> Trace:
    """Where `margin`, the lead of one class over the other, is zero."""
    return _on_grid(picture, margin, 70) | {
        "type": "contour",
        "name": name,
        "showlegend": True,
        "contours": {"start": 0, "end": 0, "size": 1, "coloring": "none"},
        "line": {"color": colour, "width": 3, "dash": dash},
    }


def unit(angle: float) -> np.ndarray:
    """The direction at so many degrees from the first feature's axis."""
    return np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])


def shadows(title: str, X: np.ndarray, y: np.ndarray, angles: Mapping[str, float]) -> go.Figure:
    """Two classes of points, with their shadows on a line at the first of the angles."""
    reach, angle = 1.03 * np.linalg.norm(X, axis=1).max(), next(iter(angles.values()))
    rays, points = [], []
    for name, colour, side in zip(np.unique(y), (BLUE, ORANGE), (-1, 1), strict=True):
        own = X[y == name]
        # Each class keeps to one edge of the line, or its shadows would hide the other's.
        feet = np.outer(own @ unit(angle), unit(angle)) + 0.02 * reach * side * unit(angle + 90)
        paths = np.stack([own, feet, np.full_like(own, np.nan)], axis=1).reshape(-1, 2)
        rays.append(line(paths[:, 0], paths[:, 1], faded(colour, 0.22), width=1, hoverinfo="skip"))
        points.append(_dots(own[:, 0], own[:, 1], faded(colour, 0.6), 6, f"Class {name}"))
        points.append(_dots(feet[:, 0], feet[:, 1], colour, 5))
    styles = [(GREY, "solid"), (GREEN, "dash"), (PINK, "dot")]
    lines = []
    for (name, value), (colour, dash) in zip(angles.items(), styles, strict=False):
        across, up = np.outer(unit(value), [-2 * reach, 2 * reach])
        lines.append(line(across, up, colour, name, dash, 2.5, hoverinfo="skip"))
    key = line([None], [None], faded(GREY, 0.6), "Point to shadow", width=1)
    limits = np.outer((reach + np.abs(X).max(axis=0)) / 2, [-1, 1])  # As far as a shadow can fall.
    return _figure(title, [*rays, *lines, *points, key], *_to_scale(["Feature 1", "Feature 2"], limits))


def shadow_counts(title: str, along: np.ndarray, y: np.ndarray, reach: float) -> go.Figure:
    """On an axis that stays put, so that long and short shadows can be compared."""
    bins = {"start": -reach, "end": reach, "size": reach / 24}
    traces = [
        {"type": "histogram", "x": along[y == name], "xbins": bins, "name": f"Class {name}"}
        | {"marker": {"color": faded(colour, 0.65)}}
        for name, colour in zip(np.unique(y), (BLUE, ORANGE), strict=True)
    ]
    x = axis("Position on your line", range=[-reach, reach])
    return _figure(title, traces, x, axis("Number of shadows"), barmode="overlay")


# Results against a setting.


def too_little_to_too_much(
    title: str,
    setting: str,
    zones: Mapping[str, Sequence[float]],
    accuracies: np.ndarray,
    chance: Chance,
    here: int,
) -> go.Figure:
    """`accuracies` has a training and a held-out column, and a row for each step of the named `zones`.

    The steps are evenly spaced, since a logarithmic axis has no place for 0.
    """
    steps = [step for zone in zones.values() for step in zone]
    places, edges = np.arange(len(steps)), np.cumsum([0, *map(len, zones.values())]) - 0.5
    traces = [
        _band([edges[0], edges[-1]], chance),
        *(line([edge] * 2, [0, 1.15], faded(GREY, 0.6), width=1, hoverinfo="skip") for edge in edges[1:-1]),
        line(places, accuracies[:, 0], GREY, "Training", "dot", 3),
        line(places, accuracies[:, 1], GREEN, "Held out", width=3),
        _here(here, accuracies[here, 1]),
    ]
    names = [_label((edges[i] + edges[i + 1]) / 2, 1.09, name, 14) for i, name in enumerate(zones) if name]
    ticks = {"tickvals": places, "ticktext": [f"{step:g}" for step in steps], "showgrid": False}
    x = axis(setting, range=[edges[0], edges[-1]], **ticks)
    return _figure(title, traces, x, _accuracy("Accuracy", range=[0, 1.15]), annotations=names)


def distances(title: str, before: np.ndarray, after: np.ndarray) -> go.Figure:
    ends = [0.6 * before.min(), 1.25 * before.max()]
    traces = [
        _dots(before, after, faded(BLUE, 0.45), 5, "A pair of faces", hoverinfo="skip"),
        line(ends, ends, GREY, "No change", "dash"),
    ]
    x, y = axis("Distance, with every pixel", range=ends), axis("Distance in the sketch", range=ends)
    return _figure(title, traces, x, y)


def against_size(
    title: str, sizes: list[int], accuracies: Sequence[float], exact: float, size: int
) -> go.Figure:
    traces = [
        line(sizes, accuracies, GREEN, "Sketch", width=3),
        line([sizes[0], sizes[-1]], [exact] * 2, GREY, "Every pixel", "dash"),
        _here(size, accuracies[sizes.index(size)]),
    ]
    return _figure(title, traces, _counts("Sketch size s (numbers a face)", sizes[::3]), _accuracy())


def accuracy_of_draws(
    title: str, widths: list[int], accuracies: np.ndarray, exact: float, width: int, draw: int
) -> go.Figure:
    """`accuracies` has a row for each draw and a column for each width."""
    traces = [
        *_draws(widths, accuracies),
        line([widths[0], widths[-1]], [exact] * 2, GREY, "Exact kernel", "dash"),
        _here(width, accuracies[draw, widths.index(width)], "This draw"),
    ]
    y = _accuracy(range=[0.48, 1.02], dtick=0.1)
    return _figure(title, traces, _counts("Random features D", widths), y)


def error_of_draws(title: str, widths: list[int], errors: np.ndarray, width: int, draw: int) -> go.Figure:
    traces = [
        *_draws(widths, errors),
        line(widths, np.power(widths, -0.5), GREY, "1/√D", "dash"),
        _here(width, errors[draw, widths.index(width)], "This draw"),
    ]
    y = axis("Typical error in a likeness", rangemode="tozero")
    return _figure(title, traces, _counts("Random features D", widths), y)


def _draws(widths: list[int], values: np.ndarray) -> list[Trace]:
    outline = [*widths, *widths[::-1]], [*values.min(axis=0), *values.max(axis=0)[::-1]]
    return [
        line(*outline, GREEN, width=0, fill="toself", fillcolor=faded(GREEN, 0.15), hoverinfo="skip"),
        _dots(np.tile(widths, len(values)), values.ravel(), faded(GREEN, 0.7), 8, f"{len(values)} draws"),
    ]


def fit_times(title: str, widths: list[int], seconds: np.ndarray, width: int) -> go.Figure:
    """`seconds` has an exact and a sketched column. On plain axes, a cost for each feature is a slope."""
    return _race(title, widths, 1000 * seconds, width, axis("Time to fit (milliseconds)", rangemode="tozero"))


def fit_accuracies(title: str, widths: list[int], accuracies: np.ndarray, width: int) -> go.Figure:
    return _race(title, widths, accuracies, width, _accuracy())


def _race(title: str, widths: list[int], values: np.ndarray, width: int, y: dict) -> go.Figure:
    traces = [
        line(widths, values[:, 0], BLUE, "Exact", width=3, mode="lines+markers"),
        line(widths, values[:, 1], GREEN, "Sketch", "dot", 3, mode="lines+markers"),
        _dots([width] * 2, values[widths.index(width)], YOURS, 12, "Your setting"),
    ]
    return _figure(title, traces, axis("Features p", range=[0, 1.05 * widths[-1]], tickformat=",d"), y)


def fooled_and_honest(
    title: str, names: Sequence[str], accuracies: np.ndarray, chance: Chance, draw: int
) -> go.Figure:
    """`accuracies` has a column for each of the two names, and a row for each table of noise."""
    sides = np.linspace(-0.18, 0.18, len(accuracies))[:, None] + [0, 1]
    bars = {"type": "bar", "x": [0, 1], "y": accuracies[draw], "width": 0.55, "showlegend": False}
    bars |= {"marker": {"color": [faded(RED, 0.55), faded(GREEN, 0.55)]}, "hoverinfo": "skip"}
    traces = [
        bars,
        _band([-0.5, 1.5], chance),
        _dots(sides.ravel(), accuracies.ravel(), SKY, 8, f"{len(accuracies)} tables of noise"),
    ]
    x = axis(range=[-0.5, 1.5], tickvals=[0, 1], ticktext=list(names), showgrid=False, tickangle=0)
    values = [_label(place, 0.12, f"<b>{value:.1%}</b>", 20) for place, value in enumerate(accuracies[draw])]
    return _figure(title, traces, x, _accuracy(), annotations=values)
