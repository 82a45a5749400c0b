"""A chart that mounts once and is then only updated, where `st.plotly_chart` would mount each new figure."""

from base64 import b64encode
from collections.abc import Callable
from importlib import resources
from itertools import count
from typing import Any, Literal

import numpy as np
import orjson
import plotly.graph_objects as go
import streamlit as st

from fda_core.plots.style import CONFIG, SAVING_SCRIPT

from ..middleware import PLOTLY

_FILES = resources.files(__package__)
_component = st.components.v2.component(
    "chart",
    js=SAVING_SCRIPT + "".join(_FILES.joinpath(name).read_text("utf-8") for name in ("fit.js", "chart.js")),
    isolate_styles=False,  # Plotly puts its styles in the document's head.
)


def start_numbering() -> None:
    """Once a run. A chart with no key is known by its place in the run, so that it too stays mounted."""
    st.session_state.chart_numbers = count()


def show(
    chart: go.Figure | bytes,
    key: str | None = None,
    on_select: Callable[[list[Any]], object] | Literal["rerun"] | None = None,
) -> list[Any]:
    """Draw a figure with its title and buttons for SVG and PNG. Return the `customdata` last picked in it.

    Parameters
    ----------
    chart
        The visitor's zoom lasts while its `uirevision` stays the same, and the traces that they hid while
        `legend.uirevision` does. It may come `encoded` already.
    key
        Needed with `on_select`.
    on_select
        Lets points be picked by a click, and by dragging if the figure's `dragmode` is "select". A function
        is called with each new pick, before the page runs again.
    """
    name = (key or f"chart {next(st.session_state.chart_numbers)}").replace("_", "-")

    def picked(state: Any) -> list[Any]:
        return (state.get("picked") or {}).get("values", [])

    def report() -> None:
        if callable(on_select):
            on_select(picked(st.session_state[name]))

    message = chart if isinstance(chart, bytes) else encoded(chart, picks=bool(on_select))
    return picked(_component(key=name, data=message, on_picked_change=report))


def show_for_saving(chart: go.Figure, key: str) -> go.Figure:
    """Draw a figure, and return it with the visitor's zoom and hidden traces."""
    message = encoded(chart, reportsView=True)
    state = _component(key=key, data=message, on_view_change=lambda: None)
    view = state.get("view") or {"zoom": {}, "hidden": []}
    chart.update_traces(visible="legendonly", selector=lambda trace: trace.legendgroup in view["hidden"])
    return chart.update_layout(view["zoom"])


def encoded(chart: go.Figure, **options: bool) -> bytes:
    """Streamlit passes bytes on without encoding them again. Plotly's `to_json` takes longer than a fit."""
    layout = chart.layout.to_plotly_json()
    layout.pop("template", None)  # The browser knows the theme.
    data = [{name: _packed(value) for name, value in trace.to_plotly_json().items()} for trace in chart.data]
    message = {"data": data, "layout": layout, "library": PLOTLY, "config": CONFIG} | options
    return orjson.dumps(message, default=lambda array: array.tolist())


def _packed(value: Any) -> Any:
    """A column of numbers as one of Plotly's typed arrays."""
    is_column = isinstance(value, np.ndarray) and value.ndim == 1 and value.size
    if is_column and value.dtype in (np.float32, np.float64, np.int32):
        return {"dtype": value.dtype.str[1:], "bdata": b64encode(value.tobytes()).decode()}
    return value
