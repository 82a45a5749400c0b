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
from .curves import accuracy_guides
from .style import GREY, Trace, axis, chart_text, faded, figure, line, log_axis, looks

_TIME = "Time to fit (s)"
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
    traces += [
        _series(key, rows, "seconds", "accuracy") | {"mode": "markers"} for key, rows in _by_method(summary)
    ]
    low, high = summary["seconds"].agg(["min", "max"])
    room = max((high / low) ** 0.15, 1.4)
    ends = [low / room, high * room]
    y, guides = _guides(significance, ends)
    x = log_axis("Time to fit and predict (s)", ends, range=np.log10(ends))
    traces = guides + traces + _labels(summary, x["range"], y["range"])
    return figure(traces, x, y, 430, "Accuracy against time: up and to the left is better", showlegend=True)


def _labels(summary: pd.DataFrame, across: Sequence[float], up: Sequence[float]) -> list[Trace]:
    """The size of each point on the frontier, and the name of each method without one, if there is room.

    A narrow chart keeps only the frontier's, since it drops the trace called "names".
    """
    places = np.column_stack([np.log10(summary["seconds"]), summary["accuracy"]])
    places = (places - [across[0], up[0]]) / [np.ptp(across), np.ptp(up)]
    texts = pd.Series("", summary.index)
    wanted = summary[summary["frontier"] | summary["dimension"].isna()]
    for row in wanted.sort_values(["frontier", "accuracy"], ascending=False).itertuples():
        text = title(row.method) if pd.isna(row.dimension) else f"{row.dimension:,}"
        others = summary.index[texts != ""] if row.frontier else summary.index.drop(row.Index)
        reach = 0.005 * (len(text) + texts[others].str.len().to_numpy()) + 0.01
        gaps = np.abs(places[others] - places[row.Index])
        if not np.any((gaps[:, 0] < reach) & (gaps[:, 1] < 0.08)):
            texts[row.Index] = chart_text(text)
    # The axis stops at 100%. An unseen marker keeps a text clear of its point's ring.
    summary = summary.assign(text=texts, side=np.where(places[:, 1] > 0.93, "bottom center", "top center"))
    style = {"mode": "markers+text", "marker": {"size": 16, "opacity": 0}, "hoverinfo": "skip"}
    return [
        line(rows["seconds"], rows["accuracy"], GREY, text=rows["text"], textposition=rows["side"])
        | style
        | {"uid": "frontier" if is_best else "names", "textfont": {"size": 11}, "cliponaxis": False}
        for is_best, rows in summary[texts != ""].groupby("frontier")
    ]


def _guides(significance: Significance, ends: Any) -> tuple[dict[str, Any], list[Trace]]:
    accuracies = significance.table[["accuracy_low", "accuracy_high"]].to_numpy().ravel()
    return accuracy_guides(list(ends), list(accuracies), significance.noise_band(), significance.baseline)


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
    x = log_axis("Size", ends, tickvals=summary["dimension"].dropna().unique().astype(int))
    if measure == "accuracy":
        y, guides = _guides(significance, ends)
        return figure(guides + traces, x, y, 430, "How much accuracy a larger size buys")
    if measure == "fit_seconds":
        return figure(traces, x, log_axis(_TIME, summary[measure]), 430, "How much time a larger size costs")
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
        axis("Regularization δ", **style),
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
    x, y = log_axis(f"Number of {side}", seconds.index), log_axis(_TIME, seconds.stack().dropna())
    return figure(traces, x, y, 400, "Where a solid line falls below the dashed one, the fast method wins")


def _marked(key: str) -> Trace:
    """With its method's shape, for those who cannot tell the colours apart."""
    return {"mode": "lines+markers", "marker": {"symbol": _LOOKS[key].shape, "size": 9}}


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
