"""The embedding of a study, with its controls."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from fda_core import Study
from fda_core.evaluation import axis_names
from fda_core.study.drawing import Drawing, View, closest_classes

from ..chart import encoded
from ..controls import choice, chosen, segments, switch
from .common import show
from .gallery import landmarks
from .selection import select, selected_rows, selection_panel

_LAYERS = {
    "training": "Training points",
    "ellipses": "95% ellipses",
    "regions": "Decision regions",
    "arrows": "Arrows for the leading features",
}
_PAIR = "Two classes"


def picture_panel(study: Study) -> None:
    _controls(study)
    view = chosen_view(study)
    is_3d = len(view.axes) == 3

    def draw() -> tuple[bytes, str, str]:
        drawing = Drawing(study, view)
        chart = lasting_figure(drawing).update_layout(dragmode="turntable" if is_3d else "select")
        return encoded(chart, picks=not is_3d), drawing.caption(), landmarks(drawing)

    # A class on one link all ask for the same picture.
    chart, caption, images = (
        draw()
        if len(view.marked)
        else study.memory.get("picture", (study.key, replace(view, marked=())), draw)
    )
    show(chart, "cloud" if is_3d else "embedding", None if is_3d else lambda rows: select(study, rows))
    st.caption(
        caption if is_3d else f"{caption} Click a point to see why it has its class, or drag over several."
    )
    selection_panel(study)
    if images:
        st.html(images)


def lasting_figure(drawing: Drawing) -> go.Figure:
    """Its zoom lasts as long as the axes keep their meaning, and its hidden classes as long as the data."""
    study, view, chart = drawing.study, drawing.view, drawing.figure(470, has_key=True)
    axes = hash((study.design, study.method_key, view.axes, view.pair, view.pca))
    return chart.update_layout(uirevision=str(axes), legend_uirevision=str(hash(study.data)))


def chosen_view(study: Study) -> View:
    """As the controls stand, whether or not their tab is open."""
    kind = chosen("view", "2-D", study.data.name, _kinds(study))
    picks = tuple(_picked(study, key, options, default) for key, _, options, default in _pickers(study, kind))
    layers: dict[str, Any] = {name: chosen(name, getattr(View, name)) for name in _LAYERS}
    if kind == _PAIR:
        return View(pair=(picks[0], picks[1]), marked=selected_rows(study), **layers)
    axes = tuple(map(axis_names(study.scores.shape[1]).index, dict.fromkeys(picks))) or (0,)
    return View(axes, pca=kind == "With PCA", marked=selected_rows(study), **layers)


def current_view(study: Study) -> View:
    """The chosen plane alone, for a tab that draws on top of it."""
    view = chosen_view(study)
    return View(view.axes[:2], **{name: getattr(view, name) for name in _LAYERS})


def _kinds(study: Study) -> list[str]:
    applies = {
        "2-D": True,
        "3-D": study.scores.shape[1] > 2,
        "With PCA": True,
        _PAIR: len(study.split.classes) > 2,
    }
    return [kind for kind in applies if applies[kind]]


def _pickers(study: Study, kind: str) -> Iterator[tuple[str, str, list[str], str]]:
    """The key, label, options and default of each box that this kind of view has."""
    if kind == _PAIR:
        classes, (first, second) = study.split.classes.tolist(), closest_classes(study)
        yield "first", "First class", classes, first
        taken = _picked(study, "first", classes, first)
        others = [name for name in classes if name != taken]
        yield "second", "Second class", others, first if taken == second else second
    elif len(names := axis_names(study.scores.shape[1])) > 1:
        for key, default in zip("xyz" if kind == "3-D" else "xy", names, strict=False):
            yield key, f"{key} axis", names, default


def _picked(study: Study, key: str, options: list[str], default: str) -> str:
    return chosen(key, default, study.data.name, options)


def _controls(study: Study) -> None:
    about, is_plane = study.data.name, study.scores.shape[1] > 1
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = segments("View", "view", _kinds(study), "2-D", about, label_visibility="collapsed")
        for key, label, options, default in _pickers(study, kind):
            width = 140 if kind == _PAIR else 88
            choice(label, key, options, default, about, label_visibility="collapsed", width=width)
        is_flat = kind in ("2-D", "With PCA")
        applies = {"regions": is_flat, "ellipses": is_flat and is_plane, "arrows": is_flat and is_plane}
        with st.popover("Show", icon=":material/layers:"):
            for name, label in _LAYERS.items():
                if applies.get(name, True):
                    switch(label, name, getattr(View, name))
