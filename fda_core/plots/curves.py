"""A held-out result against one setting. Each point carries its setting, so that a click can adopt it."""

from collections.abc import Sequence

import plotly.graph_objects as go

from .style import COLOURS, GREY, LEGEND_ABOVE, axis, figure, line, log_axis

_PLAIN = {"exponentformat": "none", "minorloglabels": "complete"}


def setting_curve(
    setting: str,
    steps: Sequence[float],
    measure: str,
    values: Sequence[float],
    current: tuple[float, float],
    exact: tuple[str, float] | None,
) -> go.Figure:
    """`measure` is "accuracy" or "seconds". `exact` is the title and the value of the fit to compare with."""
    is_time = measure == "seconds"
    hover = f"{setting} %{{x:g}}: %{{y:{'.3~g} s' if is_time else '.1%}'}<extra></extra>"
    points = {
        "mode": "lines+markers",
        "marker": {"size": 8},
        "customdata": list(steps),
        "hovertemplate": hover,
    }
    traces = [line(list(steps), list(values), COLOURS[0], **points)]  # type: ignore[arg-type]
    if exact:
        ends = [min(steps), max(*steps, current[0])]
        traces.append(line(ends, [exact[1]] * 2, GREY, exact[0], "dash", hoverinfo="skip"))
    if current[0] > 0:  # A logarithmic axis has no place for 0.
        ring = {"symbol": "circle-open", "size": 17, "color": COLOURS[1], "line": {"width": 3}}
        mark = {"type": "scatter", "mode": "markers", "marker": ring, "name": "Now", "hoverinfo": "skip"}
        traces.append(mark | {"x": [current[0]], "y": [current[1]]})
    y = (
        axis("Fit time (s)", type="log", **_PLAIN)
        if is_time
        else axis("Held-out accuracy", tickformat=".1~%")
    )
    x = log_axis(setting, dtick=1) if max(steps) > 3000 * min(steps) else axis(setting, type="log", **_PLAIN)
    title = f"How {'the time of a fit' if is_time else 'held-out accuracy'} changes with this setting"
    return figure(traces, x, y, 300, title, legend=LEGEND_ABOVE, showlegend=True)
