"""Colours, shapes and layout that read well on light and dark backgrounds."""

import html
import textwrap
from collections.abc import Sequence
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

# Okabe and Ito's six for colour-blind readers come first. All twenty stand out on white and on near black.
COLOURS = [
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8F8F3D", "#7B4FB8", "#C2223B"),
    *("#7FC42A", "#8C564B", "#E82FA6", "#1FCFC3", "#D8CB1E", "#5B6CFF", "#FA8E7E", "#2E7031", "#BBA0F5"),
    *("#5C7080", "#C9AE8A"),
]
# Seven shapes and twenty colours pair up in 140 ways before one repeats.
SHAPES = ["circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "x"]
GREY = "#808A94"
_MOST_TICKS = 7
_UNDER_TITLE = 64
"""Pixels above the plot, for a title and a legend."""
CONFIG = {"displaylogo": False, "showSendToCloud": False, "toImageButtonOptions": {"format": "svg"}}
SAVING_SCRIPT = resources.files(__package__).joinpath("saving.js").read_text("utf-8")
"""JavaScript that defines `save(figure, format, filename)`, whose SVG is all vector."""

Trace = dict[str, Any]


class Look(NamedTuple):
    name: str
    """Escaped for a chart."""
    colour: str
    shape: str


def chart_text(text: object, limit: int = 60) -> str:
    """For Plotly, which reads tags, entities and templates."""
    whole = str(text)
    short = whole if len(whole) <= limit else whole[: limit - 1] + "…"
    return html.escape(short, quote=False).replace("%{", "%&#123;")


def chart_texts(texts: np.ndarray, limit: int = 60) -> np.ndarray:
    """`chart_text` of each. Of many thousands, few if any need it."""
    # In an array of strings every cell is as wide as the longest, so they are cut before one is made.
    width = texts.itemsize // 4 if texts.dtype.kind == "U" else max(map(len, map(str, texts)), default=1)
    texts = texts.astype(f"U{min(max(width, 1), limit + 1)}", copy=False)
    letters = texts.tobytes()  # Quick to search. A false alarm only costs time.
    is_awkward = any(sign in letters for sign in b"<>&{") or np.any(np.strings.str_len(texts) > limit)
    return np.array([chart_text(text, limit) for text in texts.tolist()]) if is_awkward else texts


def wrapped(text: str, width: int) -> str:
    """Chart text in lines of at most so many letters."""
    return "<br>".join(chart_text(part, width) for part in textwrap.wrap(html.unescape(text), width))


def looks(shown: Sequence[Any], among: Sequence[Any]) -> list[Look]:
    """A class's look depends on its place among all of them, so leaving out another does not change it."""
    places = {name: i for i, name in enumerate(among)}
    shapes = SHAPES if len(places) > 3 else SHAPES[:1]
    return [
        Look(chart_text(name, 120), COLOURS[places[name] % len(COLOURS)], shapes[places[name] % len(shapes)])
        for name in shown
    ]


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def line(
    x: Any, y: Any, colour: str, name: str = "", dash: str = "solid", width: float = 2, **more: Any
) -> Trace:
    style = {"color": colour, "dash": dash, "width": width}
    return {
        "type": "scatter",
        "x": x,
        "y": y,
        "mode": "lines",
        "line": style,
        "name": name,
        "showlegend": bool(name),
    } | more


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title},
        "zeroline": False,
        "showgrid": True,
        "gridcolor": faded(GREY, 0.15),
        "automargin": True,
    } | more


def log_axis(title: str, values: Any, **more: Any) -> dict[str, Any]:
    """With a few round ticks over these values, in plain digits. Plotly's own crowd a narrow chart."""
    low, high = np.min(values) / 1.15, np.max(values) * 1.15
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for multiples in (1, 1.5, 2, 3, 4, 5, 7), (1, 2, 5), (1, 3), (1,):
        ticks = [tick for tick in np.outer(powers, multiples).ravel() if low <= tick <= high]
        if len(ticks) <= _MOST_TICKS:
            break
    ticks = ticks[:: len(ticks) // (_MOST_TICKS + 1) + 1]
    return axis(title, type="log", **{"tickvals": ticks, "tickformat": ",.7~g"} | more)


def figure(
    traces: Sequence[Trace],
    x: dict[str, Any],
    y: dict[str, Any],
    height: int = 420,
    title: str = "",
    **layout: Any,
) -> go.Figure:
    """`title` is plain text that says what to see."""
    margin = {"l": 10, "r": 10, "t": 10, "b": 10}
    layout = {"xaxis": x, "yaxis": y, "height": height, "margin": margin, "hovermode": "closest"} | layout
    # Plotly's checks take longer than most fits. The tests run them on every figure instead.
    chart = go.Figure(traces, layout, _validate=False)
    return titled(chart, title) if title else chart


def titled(chart: go.Figure, title: str) -> go.Figure:
    """The same figure, under a title in plain text. It is escaped here."""
    place = {"x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top"}
    chart.layout.title = {
        "text": chart_text(title, 200),
        "font": {"size": 15},
        "pad": {"l": 10, "t": 12},
    } | place
    chart.layout.margin.t = _UNDER_TITLE
    return chart


LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}
