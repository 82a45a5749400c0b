"""What the axes are made of: as a ranking, along a spectrum, or as pictures."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.ndimage import maximum_filter

from .style import COLOURS, GREY, LEGEND_ABOVE, Look, axis, chart_text, faded, figure, line

_POSITION = re.compile(r"(x|wl|nm|mz|ppm)?[ _]?(-?\d+(?:[.,]\d+)?)[ _]?(nm|[µu]m|cm-1|ppm|hz|da)?", re.I)
_MOST_POSITIONS = 3000


def ranking(values: pd.Series, measure: str, title: str, count: int = 15) -> go.Figure:
    """Bars of the values that are largest in size. `measure` names their axis."""
    top = values.iloc[np.argsort(-values.abs().to_numpy(), kind="stable")[:count][::-1]]
    places = np.arange(len(top))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": top.to_numpy(),
        "y": places,
        "marker": {"color": np.where(top > 0, COLOURS[5], COLOURS[0])},
        "hovertext": [f"{chart_text(name, 200)}: {value:.3g}" for name, value in top.items()],
        "hoverinfo": "text",
    }
    names = axis(tickvals=places, ticktext=[chart_text(name, 40) for name in top.index], showgrid=False)
    return figure([bars], axis(measure), names, 150 + 24 * max(len(top), 5), title)


def numeric_positions(names: Sequence[str]) -> np.ndarray | None:
    """Where the features lie on an axis, if there are ten or more and all are named like 1100 or 1100 nm."""
    if len(names) < 10 or not all(_POSITION.fullmatch(name) for name in names):
        return None
    parts = [_POSITION.findall(name)[0] for name in names]
    positions = np.array([float(number.replace(",", ".")) for _, number, _ in parts])
    is_numbering = parts[0][0] and 0 <= positions.min() < 10 and not (positions % 1).any()  # x1, x2, …
    return None if is_numbering else positions


def mean_spectra(
    positions: np.ndarray, means: np.ndarray, looks: Sequence[Look], marked: Sequence[int] = ()
) -> go.Figure:
    """Each class's mean along the axis, with a line at each marked feature."""
    order = np.argsort(positions)[:: -(-len(positions) // _MOST_POSITIONS)]
    traces = [
        line(positions[order], mean[order], look.colour, look.name, width=1.5)
        for mean, look in zip(means, looks, strict=True)
    ]
    if len(marked):
        x = [value for j in marked for value in (positions[j], positions[j], None)]
        y = [means.min(), means.max(), None] * len(marked)
        traces.append(line(x, y, GREY, "Panel", "dot", 1, hoverinfo="skip"))
    title = "The classes differ where their mean curves part"
    return figure(
        traces, axis(), axis("Class mean"), 360, title, legend=LEGEND_ABOVE, showlegend=len(looks) <= 12
    )


def spectral_loadings(positions: np.ndarray, values: np.ndarray, measure: str, span: np.ndarray) -> go.Figure:
    """A curve for a whole spectrum, or stems for a selection from the positions in `span`."""
    order = np.argsort(positions)
    if len(positions) == len(span):
        trace = line(positions[order], values[order], COLOURS[0], width=1.5)
    else:
        stems = {"type": "data", "symmetric": False, "array": 0 * values, "arrayminus": values, "width": 0}
        trace = line(positions, values, COLOURS[0], mode="markers", error_y=stems)
    zero = line([span.min(), span.max()], [0, 0], faded(GREY, 0.6), width=1, hoverinfo="skip")
    return figure([zero, trace], axis(), axis(measure), 300, "Positions far from zero weigh most on the axis")


def marked_image(pixels: np.ndarray, marked: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A dimmed image of values from 0 to 1, with the marked pixels in orange."""
    layers = (*shape[:2], -1)
    colours = 0.7 * pixels.reshape(layers) * np.ones(3)
    is_marked = np.isin(np.arange(len(pixels)), marked).reshape(layers).any(axis=2)
    is_marked = maximum_filter(is_marked, 1 + 2 * (max(shape) // 100))  # Lone pixels would be too small.
    colours[is_marked] = np.frombuffer(bytes.fromhex(COLOURS[1][1:]), np.uint8) / 255
    return enlarged(colours, colours.shape)


def axis_image(weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Grey for zero, lighter where a bright pixel raises the score."""
    limit = np.percentile(np.abs(weights), 99.5) or np.abs(weights).max() or 1
    return enlarged(np.clip(0.5 + weights / (2 * limit), 0, 1), shape)


def enlarged(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Values from 0 to 1 as an image with crisp pixels, which a browser would otherwise blur."""
    factor = max(1, 224 // max(shape))
    image = (255 * np.nan_to_num(pixels)).astype(np.uint8).reshape(shape)
    return image.repeat(factor, axis=0).repeat(factor, axis=1)


def residuals(values: np.ndarray) -> go.Figure:
    steps = line(np.arange(len(values)), values, COLOURS[0], mode="lines+markers")
    return figure(
        [steps],
        axis("Refinement step"),
        axis("Error left", type="log", exponentformat="power"),
        300,
        "Each step brings the sketch nearer the exact fit",
    )
