"""Methods against each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..comparison.peers import PEERS
from ..comparison.significance import Significance
from ..comparison.trials import title
from ..comparison.verdict import describe, duration
from ..estimators.methods import METHODS
from .style import GREY, Trace, axis, chart_text, faded, figure, line, log_axis, looks

_KEYS = [*METHODS, *PEERS]
_LOOKS = dict(zip(_KEYS, looks(_KEYS, _KEYS), strict=True))


def trade_off(significance: Significance) -> go.Figure:
    summary = significance.table
    best = summary[summary["frontier"]]
    frontier = line(
        best["seconds"], best["accuracy"], GREY, "Best for its time", "dot", 1.5, hoverinfo="skip"
    )
    frontier["line"]["shape"] = "hv"
    rings = {"symbol": "circle-open", "size": 20, "color": GREY}
    traces = [frontier | {"mode": "lines+markers", "marker": rings, "cliponaxis": False}]
    ends = summary["seconds"].agg(["min", "max"]).to_numpy() * [0.7, 1.4]
    y, guides = _accuracy_guides(significance, ends)
    labels, ceiling = _labels(summary), y["range"][1] - 0.05 * np.ptp(y["range"])
    for key, rows in _by_method(summary):
        # Lines would tangle wherever times are close. Nothing lies above and to the left of the frontier.
        is_first = rows["seconds"] == summary["seconds"].min()
        places = np.where(is_first, "top center", "top left")
        places = np.where(rows["accuracy"] > ceiling, "bottom center", places)  # The axis stops at 100%.
        style = {"textposition": places, "textfont": {"size": 11}}
        series = _series(key, rows, "seconds", "accuracy")
        traces.append(series | {"mode": "markers+text", "text": labels[rows.index]} | style)
    x = _time_axis(summary["seconds"], "Time to fit and predict (s)")
    return figure(guides + traces, x, y, 430, "Accuracy against time: up and to the left is better")


def _labels(summary: pd.DataFrame) -> pd.Series:
    """The size, or else the name, of each point that has room. The frontier goes first."""
    places = np.column_stack([np.log(summary["seconds"]), summary["accuracy"]])
    places = places / (np.ptp(places, axis=0) + 1e-9)
    labels = pd.Series("", summary.index)
    for row in summary.sort_values(["frontier", "accuracy"], ascending=False).itertuples():
        text = title(row.method) if pd.isna(row.dimension) else f"{row.dimension:,}"
        others = summary.index[labels != ""] if row.frontier else summary.index.drop(row.Index)
        is_near = np.abs(places[others] - places[row.Index]) < [0.012 * len(text), 0.07]
        if not is_near.all(axis=1).any():
            labels[row.Index] = chart_text(text)
    return labels


def _accuracy_guides(significance: Significance, ends: np.ndarray) -> tuple[dict[str, Any], list[Trace]]:
    """The axis, the band of noise and the baseline. A baseline far below is only in the legend."""
    summary, baseline, (low, high) = significance.table, significance.baseline, significance.noise_band()
    band = line(ends[[0, 1, 1, 0]], [low, low, high, high], GREY, "Noise around the best (95%)", width=0)
    band |= {"fill": "toself", "fillcolor": faded(GREY, 0.15), "hoverinfo": "skip"}
    bottom, top = min(summary["accuracy_low"].min(), low), max(summary["accuracy_high"].max(), high, baseline)
    is_shown = bottom - baseline <= top - bottom
    bottom = min(bottom, baseline) if is_shown else bottom
    name = f"Baseline: {baseline:.1%}" if is_shown else f"Baseline: {baseline:.1%}, far below"
    level = line(ends, [baseline, baseline], GREY, name, "dash", 1.5, hoverinfo="skip")
    margin = 0.08 * (top - bottom)
    limits = [max(bottom - margin, 0), min(top + margin, 1)]
    return axis("Held-out accuracy", tickformat=".1~%", range=limits), [band, level]


def against_dimension(significance: Significance, measure: str) -> go.Figure:
    """Methods without a dimension are level lines."""
    summary = significance.with_distances() if measure == "subspace_distance" else significance.table
    traces, ends = [], summary["dimension"].dropna().agg(["min", "max"]).to_numpy(float) * [0.8, 1.25]
    for key, rows in _by_method(summary.dropna(subset=measure)):
        if rows["dimension"].isna().all():
            level = line(ends, [rows[measure].iloc[0]] * 2, _LOOKS[key].colour, title(key), "dash", 1.5)
            traces.append(level | _marked(key) | {"cliponaxis": False})
        else:
            traces.append(_series(key, rows, "dimension", measure))
    x = log_axis("Size", tickvals=summary["dimension"].dropna().unique().astype(int), tickformat=",d")
    if measure == "accuracy":
        y, guides = _accuracy_guides(significance, ends)
        return figure(guides + traces, x, y, 430, "How much accuracy a larger size buys")
    if measure == "fit_seconds":
        return figure(traces, x, _time_axis(summary[measure]), 430, "How much time a larger size costs")
    y = axis("Distance from the exact axes", rangemode="tozero")
    return figure(traces, x, y, 430, "How near each size comes to the exact method's axes")


def heat_map(accuracies: np.ndarray, deltas: Sequence[float], dimensions: Sequence[int]) -> go.Figure:
    cells: Trace = {
        "type": "heatmap",
        "z": accuracies,
        "x": [f"{d:g}" for d in deltas],
        "y": [f"{d:,}" for d in dimensions],
    }
    cells |= {"colorscale": "Cividis", "xgap": 2, "ygap": 2, "showscale": False, "texttemplate": "%{z:.1%}"}
    cells |= {"hovertemplate": "δ = %{x}, size %{y}: %{z:.1%}<extra></extra>"}
    style: dict[str, Any] = {"type": "category", "showgrid": False}
    return figure(
        [cells],
        axis("δ", **style),
        axis("Size", **style),
        380,
        "Held-out accuracy at each size and δ: brighter is better",
    )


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
    return figure(
        traces, x, _time_axis(seconds.stack()), 400, f"How the time to fit grows with the number of {side}"
    )


def _marked(key: str) -> Trace:
    """With its method's shape, for those who cannot tell the colours apart."""
    return {"mode": "lines+markers", "marker": {"symbol": _LOOKS[key].shape, "size": 9}}


def _time_axis(seconds: pd.Series, title: str = "Time to fit (s)") -> dict[str, Any]:
    # Ticks at 1, 2 and 5 would leave a narrow range of times with one tick, or none.
    is_narrow = seconds.max() < 5 * seconds.min()
    return log_axis(title, dtick=None if is_narrow else "D2", tickformat="~g")


def _by_method(summary: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    groups = dict(list(summary.sort_values("dimension").groupby("method")))
    return [(key, groups[key]) for key in _KEYS if key in groups]


def _series(key: str, rows: pd.DataFrame, x: str, y: str) -> Trace:
    look = _LOOKS[key]
    hover = [f"{describe(row)}<br>{row.accuracy:.1%} in {duration(row.seconds)}" for row in rows.itertuples()]
    return line(rows[x].to_numpy(float), rows[y], faded(look.colour, 0.6), title(key), width=1.5) | {
        "mode": "lines+markers" if len(rows) > 1 else "markers",
        "marker": {"color": look.colour, "symbol": look.shape, "size": 9 if len(rows) > 1 else 13},
        "error_y": _spread(key, rows, y),
        "hovertext": hover,
        "customdata": rows.index.tolist(),
        "hoverinfo": "text",
        "cliponaxis": False,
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
