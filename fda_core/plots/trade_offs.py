"""Methods against each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.spatial.distance import cdist

from ..comparison.peers import PEERS
from ..comparison.trials import title
from ..comparison.verdict import describe, duration
from ..estimators.methods import METHODS
from .style import GREY, LEGEND_ABOVE, Trace, axis, faded, figure, line, log_axis, looks

_KEYS = [*METHODS, *PEERS]
_LOOKS = dict(zip(_KEYS, looks(_KEYS, _KEYS), strict=True))


def trade_off(summary: pd.DataFrame) -> go.Figure:
    best = summary[summary["frontier"]]
    rings = {"symbol": "circle-open", "size": 22, "color": GREY}
    frontier = line(
        best["fit_seconds"], best["accuracy"], GREY, "Pareto frontier", "dot", 1.5, hoverinfo="skip"
    )
    frontier["line"]["shape"] = "hv"
    traces = [frontier | {"mode": "lines+markers", "marker": rings}]
    places = np.column_stack([np.log(summary["fit_seconds"]), summary["accuracy"]])
    places = places / (np.ptp(places, axis=0) + 1e-9)
    is_near = cdist(places, places) < 0.05
    # Of points that crowd each other, only the fastest one on the frontier has room for a label.
    is_first = ~np.tril(is_near & summary["frontier"].to_numpy(), -1).any(axis=1)
    has_room = (is_near.sum(axis=1) == 1) | (summary["frontier"] & is_first)
    for key, rows in _by_method(summary):
        series = _series(key, rows, "fit_seconds", "accuracy")
        # Lines would tangle wherever times are close, so points carry their dimension, if there is room.
        is_labelled = rows["dimension"].notna() & has_room[rows.index]
        labels = np.where(is_labelled, rows["dimension"].map("{:,.0f}".format, na_action="ignore"), "")
        style = {"textposition": "top right", "textfont": {"size": 10}}
        traces.append(series | {"mode": "markers+text", "text": labels} | style)
    return figure(traces, _time_axis(summary["fit_seconds"]), _axis(summary, "accuracy"), 390)


def against_dimension(summary: pd.DataFrame, measure: str) -> go.Figure:
    """Methods without a dimension are level lines."""
    traces, ends = [], summary["dimension"].dropna().agg(["min", "max"]).to_numpy(float) * [0.8, 1.25]
    for key, rows in _by_method(summary.dropna(subset=measure)):
        if rows["dimension"].isna().all():
            level = line(ends, [rows[measure].iloc[0]] * 2, _LOOKS[key].colour, title(key), "dash", 1.5)
            traces.append(level | _marked(key))
        else:
            traces.append(_series(key, rows, "dimension", measure))
    x = log_axis("Dimension", tickvals=summary["dimension"].dropna().unique().astype(int), tickformat=",d")
    return figure(traces, x, _axis(summary, measure), 400)


def heat_map(accuracies: np.ndarray, deltas: Sequence[float], dimensions: Sequence[int]) -> go.Figure:
    cells: Trace = {
        "type": "heatmap",
        "z": accuracies,
        "x": [f"{d:g}" for d in deltas],
        "y": [f"{d:,}" for d in dimensions],
    }
    cells |= {"colorscale": "Cividis", "xgap": 2, "ygap": 2, "showscale": False, "texttemplate": "%{z:.1%}"}
    cells |= {"hovertemplate": "δ = %{x}, dimension %{y}: %{z:.1%}<extra></extra>"}
    style: dict[str, Any] = {"type": "category", "showgrid": False}
    return figure([cells], axis("δ", **style), axis("Dimension", **style), 340)


def growth_curves(seconds: pd.DataFrame, side: str) -> go.Figure:
    """`seconds` has a row for each size and a column for each method."""
    traces = [
        line(
            seconds.index,
            seconds[key],
            _LOOKS[key].colour,
            title(key),
            "solid" if METHODS[key].approximates else "dash",
        )
        | _marked(key)
        for key in seconds
    ]
    x = log_axis(f"Number of {side}", tickvals=seconds.index, tickformat=",d")
    return figure(traces, x, _time_axis(seconds.stack()), 330, legend=LEGEND_ABOVE)


def _marked(key: str) -> Trace:
    """Methods can share a colour, so a line also carries its method's shape."""
    return {"mode": "lines+markers", "marker": {"symbol": _LOOKS[key].shape, "size": 9}}


def _axis(summary: pd.DataFrame, measure: str) -> dict[str, Any]:
    if measure == "fit_seconds":
        return _time_axis(summary[measure])
    if measure == "subspace_distance":
        return axis("Distance from the exact subspace", rangemode="tozero")
    low, high = summary["accuracy_low"].min(), summary["accuracy_high"].max()
    level = {"range": [low - 0.05, high + 0.01]} if low == high else {}  # Plotly would go up to 200%.
    return axis("Held-out accuracy", tickformat=".1~%", **level)


def _time_axis(seconds: pd.Series) -> dict[str, Any]:
    # Ticks at 1, 2 and 5 would leave a narrow range of times with one tick, or none.
    is_narrow = seconds.max() < 5 * seconds.min()
    return log_axis("Fit time (s)", dtick=None if is_narrow else "D2", tickformat="~g")


def _by_method(summary: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    groups = dict(list(summary.sort_values("dimension").groupby("method")))
    return [(key, groups[key]) for key in _KEYS if key in groups]


def _series(key: str, rows: pd.DataFrame, x: str, y: str) -> Trace:
    look = _LOOKS[key]
    hover = [
        f"{describe(row)}<br>{row.accuracy:.1%} in {duration(row.fit_seconds)}" for row in rows.itertuples()
    ]
    return line(rows[x].to_numpy(float), rows[y], faded(look.colour, 0.6), title(key), width=1.5) | {
        "mode": "lines+markers" if len(rows) > 1 else "markers",
        "marker": {"color": look.colour, "symbol": look.shape, "size": 9 if len(rows) > 1 else 13},
        "error_y": _spread(key, rows, y),
        "hovertext": hover,
        "customdata": rows.index.tolist(),
        "hoverinfo": "text",
    }


def _spread(key: str, rows: pd.DataFrame, measure: str) -> dict[str, Any]:
    above, below = rows[f"{measure}_high"] - rows[measure], rows[measure] - rows[f"{measure}_low"]
    return {
        "array": above,
        "arrayminus": below,
        "color": faded(_LOOKS[key].colour, 0.45),
        "width": 0,
        "thickness": 1.5,
    }
