"""The confusion matrix."""

import html
import textwrap
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from .picture import MOST_DECORATED_CLASSES
from .style import COLOURS, Look, axis, chart_text, faded, figure

_SHADES = [
    [0, faded(COLOURS[0], 0.04)],
    [1, faded(COLOURS[4], 0.65)],
]
"""Black counts show on them over white, and white ones over black."""
_LINE_HEIGHT = 14


def confusion(
    counts: np.ndarray, looks: Sequence[Look], height: int = 470, marked: tuple[int, int] | None = None
) -> go.Figure:
    """A cell's `customdata` is its place in the flattened counts. `marked` is a row and a column."""
    size, names = len(looks), [_in_lines(look.name) for look in looks]
    cells = {
        "type": "heatmap",
        "z": (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).astype(np.float32),
        "zmin": 0,
        "zmax": 1,
        "colorscale": _SHADES,
        "showscale": False,
        "customdata": np.arange(size**2).reshape(size, size),
        "text": [[f"{count:,}" for count in row] for row in counts.tolist()],
        "hovertemplate": "%{text} of %{y} predicted as %{x}<extra></extra>",
    }
    ticks = {"tickvals": np.arange(size), "ticktext": names, "showgrid": False, "ticklabeloverflow": "allow"}
    traces, ends = [cells], [-0.5, size - 0.5]
    if size <= MOST_DECORATED_CLASSES:
        cells |= {"xgap": 1, "ygap": 1}
        ticks["tickfont"] = {"size": 12 if size < 20 else 10}
        lines = 1 + max(name.count("<br>") for name in names)
        height = max(height, (110 if lines == 1 else 200) + _LINE_HEIGHT * lines * size)
        true, predicted = np.nonzero(counts)
        font = {"size": float(np.interp(size, [5, 30], [16, 10]))}
        numbers = {"x": predicted, "y": true, "text": counts[true, predicted].astype(str), "textfont": font}
        traces.append({"type": "scatter", "mode": "text", "hoverinfo": "skip"} | numbers)
    else:
        ticks |= {"showticklabels": False, "ticks": ""}
    x, y = axis("Predicted", range=ends, **ticks), axis("True class", range=ends[::-1], **ticks)
    chart = figure(
        traces, x, y, height, "Right predictions lie on the diagonal, and mistakes off it", showlegend=False
    )
    if marked:
        (top, left), outline = np.subtract(marked, 0.5), {"color": COLOURS[5], "width": 2.5}
        chart.add_shape(type="rect", x0=left, x1=left + 1, y0=top, y1=top + 1, line=outline)
    return chart


def _in_lines(name: str) -> str:
    """Broken between words only. A word that is far too long is cut short."""
    lines = textwrap.wrap(html.unescape(name), 22, break_long_words=False, break_on_hyphens=False)
    return "<br>".join(chart_text(part, 32) for part in lines)
