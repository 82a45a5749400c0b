"""The data before and after preprocessing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .style import COLOURS, Look, axis, chart_text, faded, figure, line, wrapped


def spreads(values: np.ndarray, names: Sequence[str], kind: str, title: str = "") -> go.Figure:
    """A box for each column, with whiskers to its extremes. Gaps are left out."""
    low, q1, median, q3, high = pd.DataFrame(values).quantile([0, 0.25, 0.5, 0.75, 1]).to_numpy()
    places = np.arange(len(names))
    boxes = {"type": "box", "x": places, "q1": q1, "median": median, "q3": q3, "hoverinfo": "skip"}
    boxes |= {"lowerfence": low, "upperfence": high, "fillcolor": faded(COLOURS[4], 0.3)}
    boxes |= {"line": {"color": COLOURS[0], "width": 1}, "showlegend": False}
    hover = [f"{chart_text(name)}: median {value:.4g}" for name, value in zip(names, median, strict=True)]
    medians = line(places, median, COLOURS[0], mode="markers", marker={"size": 3}, hovertext=hover)
    ticks = {"tickvals": places, "ticktext": [wrapped(chart_text(name, 24), 12) for name in names]}
    x = axis(kind, showgrid=False, showticklabels=len(names) <= 12, **ticks)
    return figure([boxes, medians | {"hoverinfo": "text"}], x, axis("Value"), 280, title)


def spectra(positions: np.ndarray, rows: np.ndarray, looks: Sequence[Look], title: str = "") -> go.Figure:
    """A line for each row, in the look given for it."""
    order = np.argsort(positions)[:: -(-len(positions) // 600)]
    traces = [
        line(positions[order], row[order], faded(look.colour, 0.6), width=1, hovertext=look.name)
        for row, look in zip(rows, looks, strict=True)
    ]
    return figure(traces, axis("Feature"), axis("Value"), 280, title)
