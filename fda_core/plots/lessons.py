"""The figures of the lessons."""

from collections.abc import Callable, Sequence

import numpy as np
import plotly.graph_objects as go

from .embedding import Picture, embedding
from .style import COLOURS, GREY, LEGEND_ABOVE, Trace, axis, faded, figure, line, log_axis

HEIGHT = 490


def input_plane(picture: Picture) -> go.Figure:
    """The data in its own two features, to scale."""
    chart = embedding(picture, ellipses=False, height=HEIGHT)
    chart.data = chart.data[:-1]  # The centroids of rings say nothing.
    return chart.update_yaxes(scaleanchor="x", constrain="domain").update_xaxes(constrain="domain")


def with_directions(picture: Picture, angles: dict[str, float]) -> go.Figure:
    chart, reach = input_plane(picture), np.array([-20, 20])
    styles = [(COLOURS[5], "solid", 4), (COLOURS[2], "dash", 2), (GREY, "dot", 2)]
    for (name, angle), (colour, dash, width) in zip(angles.items(), styles, strict=True):
        x, y = reach * np.cos(np.radians(angle)), reach * np.sin(np.radians(angle))
        chart.add_trace(line(x, y, colour, name, dash, width, hoverinfo="skip"))
    return chart


def boundaries(
    picture: Picture,
    evidence: Callable[[np.ndarray], np.ndarray],
    name: str,
    colour: str,
    dash: str = "solid",
) -> list[Trace]:
    """Where each class's evidence equals the best of the others'."""
    x, y = (np.linspace(low, high, 90) for low, high in picture.limits)
    values = evidence(np.column_stack([grid.ravel() for grid in np.meshgrid(x, y)]))
    traces = []
    for own in range(values.shape[1] - 1):
        margin = (values[:, own] - np.delete(values, own, axis=1).max(axis=1)).reshape(len(y), len(x))
        traces.append(
            {
                "type": "contour",
                "x": x,
                "y": y,
                "z": margin,
                "name": name,
                "showlegend": own == 0,
                "hoverinfo": "skip",
            }
            | {"contours": {"start": 0, "end": 0, "size": 1, "coloring": "none"}, "showscale": False}
            | {"line": {"color": colour, "width": 3, "dash": dash}}
        )
    return traces


def distances(before: np.ndarray, after: np.ndarray) -> go.Figure:
    ends = [0.5 * before.min(), 1.5 * before.max()]
    pairs = {
        "type": "scatter",
        "x": before,
        "y": after,
        "mode": "markers",
        "showlegend": False,
        "hoverinfo": "skip",
    }
    traces = [
        pairs | {"marker": {"color": faded(COLOURS[0], 0.45), "size": 5}},
        line(ends, ends, GREY, dash="dash"),
    ]
    return figure(
        traces, axis("Distance between two faces", range=ends), axis("After the sketch", range=ends), HEIGHT
    )


def against_delta(
    deltas: Sequence[float], training: Sequence[float], held_out: Sequence[float], chance: float, here: int
) -> go.Figure:
    """The steps are evenly spaced, since a logarithmic axis has no place for 0."""
    places = np.arange(len(deltas))
    traces = [
        line(places, training, COLOURS[1], "Training", "dot", 3),
        line(places, held_out, COLOURS[0], "Held out", width=3),
        line(places[[0, -1]], [chance] * 2, GREY, "Guessing", "dash"),
        _here(here, held_out[here]),
    ]
    x = axis("δ", tickvals=places, ticktext=[f"{delta:g}" for delta in deltas])
    return figure(traces, x, axis("Accuracy", tickformat=".0%", range=[0, 1.04]), HEIGHT)


def against_size(sizes: list[int], accuracies: Sequence[float], exact: float, size: int) -> go.Figure:
    traces = [
        line([sizes[0], sizes[-1]], [exact] * 2, GREY, "Every pixel", "dash"),
        line(sizes, accuracies, COLOURS[0], width=3),
        _here(size, accuracies[sizes.index(size)]),
    ]
    return figure(traces, _counts("Sketch size s"), axis("Held-out accuracy", tickformat=".0%"), HEIGHT)


def accuracy_of_draws(widths: list[int], accuracies: np.ndarray, width: int, current: float) -> go.Figure:
    traces = [*_draws(widths, accuracies), _here(width, current, "This draw")]
    return figure(traces, _counts("Random features D"), axis("Held-out accuracy", tickformat=".0%"), HEIGHT)


def error_of_draws(widths: list[int], errors: np.ndarray, width: int) -> go.Figure:
    law = line(widths, np.power(widths, -0.5), GREY, "1/√D", "dash")
    traces = [*_draws(widths, errors), law, _here(width, errors[:, widths.index(width)].mean())]
    y = log_axis("Error of the kernel (RMS)", dtick="D2", tickformat="~g")
    return figure(traces, _counts("Random features D"), y, HEIGHT)


def race(widths: Sequence[int], exact: Sequence[float], sketched: Sequence[float]) -> go.Figure:
    return _race(widths, exact, sketched, log_axis("Fit time (ms)", dtick="D2", tickformat="~g"))


def race_accuracy(widths: Sequence[int], exact: Sequence[float], sketched: Sequence[float]) -> go.Figure:
    return _race(widths, exact, sketched, axis("Held-out accuracy", tickformat=".0%", range=[0, 1.04]))


def _race(widths: Sequence[int], exact: Sequence[float], sketched: Sequence[float], y: dict) -> go.Figure:
    """The axis has room for the widths that are still to come."""
    traces = [
        line(widths[: len(values)], values, colour, name, width=3, mode="lines+markers")
        for name, values, colour in [("Exact", exact, COLOURS[0]), ("Sketch", sketched, COLOURS[5])]
    ]
    return figure(
        traces, _counts("Features") | {"range": np.log10([widths[0] / 1.3, widths[-1] * 1.3])}, y, HEIGHT
    )


def _draws(widths: list[int], values: np.ndarray) -> list[Trace]:
    dots: Trace = {"mode": "markers", "marker": {"color": faded(COLOURS[4], 0.6)}}
    return [
        line(np.tile(widths, len(values)), values.ravel(), COLOURS[0], f"{len(values)} draws", **dots),
        line(widths, values.mean(axis=0), COLOURS[0], "Mean", width=3),
    ]


def _here(x: float, y: float, name: str = "") -> Trace:
    return line([x], [y], COLOURS[5], name, mode="markers", marker={"size": 18, "color": COLOURS[5]})


def _counts(title: str) -> dict:
    return log_axis(title, dtick=1, tickformat=",d")


def for_a_projector(chart: go.Figure) -> go.Figure:
    sizes = {"title_font_size": 18, "tickfont_size": 15, "automargin": True}
    chart.update_traces(marker_size=11, selector=lambda trace: trace.showlegend and trace.type == "scatter")
    return (
        chart.update_xaxes(**sizes)
        .update_yaxes(**sizes)
        .update_layout(legend=LEGEND_ABOVE | {"font": {"size": 16}}, margin={"autoexpand": True, "r": 10})
    )
