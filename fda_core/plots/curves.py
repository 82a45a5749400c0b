"""A held-out result against one setting. Each point carries its setting, so that a click can adopt it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..evaluation.scores import Evaluation
from .style import COLOURS, GREY, LEGEND_ABOVE, Trace, axis, faded, figure, line, log_axis


def accuracy_guides(
    ends: Sequence[float], accuracies: Sequence[float], noise: tuple[float, float], baseline: float
) -> tuple[dict[str, Any], list[Trace]]:
    """The axis, the band of noise and the baseline. A baseline far below is only in the legend."""
    band = line([*ends, *ends[::-1]], np.repeat(noise, 2), GREY, "Noise (95% interval)", width=0)
    band |= {"fill": "toself", "fillcolor": faded(COLOURS[4], 0.16), "hoverinfo": "skip"}
    bottom, top = min(*accuracies, *noise), max(*accuracies, *noise, baseline)
    is_shown = bottom - baseline <= top - bottom
    bottom = min(bottom, baseline) if is_shown else bottom
    name = f"Baseline: {baseline:.1%}" if is_shown else f"Baseline: {baseline:.1%}, far below"
    level = line(ends, [baseline, baseline], GREY, name, "dash", 1.5, hoverinfo="skip")
    margin = 0.08 * (top - bottom)
    limits = [max(bottom - margin, 0), min(top + margin, 1)]
    return axis("Held-out accuracy", tickformat=".1~%", range=limits), [band, level]


def accuracy_curve(
    setting: str, points: dict[Any, float], now: float, held_out: Evaluation, exact: dict[str, float]
) -> go.Figure:
    """`held_out` is the result at the setting `now`. `exact` has the fit to compare with, by its title."""
    traces = _curve(setting, points, (now, held_out.accuracy), exact, ".1%")
    accuracies, ends = [*points.values(), *exact.values()], [min(points), max(*points, now)]
    y, guides = accuracy_guides(ends, accuracies, held_out.accuracy_interval, held_out.baseline)
    title = "Settings inside the band do about as well as yours"
    return figure(guides + traces, log_axis(setting, ends), y, 360, title, legend=LEGEND_ABOVE)


def time_curve(
    setting: str, points: dict[Any, float], now: tuple[float, float], exact: dict[str, float]
) -> go.Figure:
    x, y = log_axis(setting, [*points, now[0]]), axis("Time to fit (s)", rangemode="tozero")
    title = "What each size costs in time"
    return figure(_curve(setting, points, now, exact, ".3~g"), x, y, 360, title, legend=LEGEND_ABOVE)


def _curve(
    setting: str, points: dict[Any, float], now: tuple[float, float], exact: dict[str, float], format: str
) -> list[Trace]:
    steps, hover = list(points), f"{setting} %{{x:g}}: %{{y:{format}}}<extra></extra>"
    dots: Trace = {"mode": "lines+markers", "marker": {"size": 8}, "cliponaxis": False}
    traces = [line(steps, list(points.values()), COLOURS[0], customdata=steps, hovertemplate=hover, **dots)]
    for name, value in exact.items():
        ends = [min(steps), max(*steps, now[0])]
        traces.append(line(ends, [value] * 2, COLOURS[2], name, "dot", hoverinfo="skip"))
    if now[0] > 0:  # A logarithmic axis has no place for 0.
        ring = {"symbol": "circle-open", "size": 17, "color": COLOURS[1], "line": {"width": 3}}
        mark = line([now[0]], [now[1]], COLOURS[1], "Your setting", hoverinfo="skip")
        traces.append(mark | {"mode": "markers", "marker": ring, "cliponaxis": False})
    return traces
