"""Self-contained HTML: the figure, the report, and a study in a notebook. None of it uses the network."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio
from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from ..data import Dataset
from ..diagnostics import as_diagnostics
from ..numerics.sampling import subsample
from ..plots.style import CONFIG, SAVING_SCRIPT
from . import sections, tables, wording
from .analysis import Analysis
from .drawing import Drawing, View
from .script import script

_MOST_COLUMNS = 30
_NOTEBOOK_SIZE, _NOTEBOOK_POINTS = (480, 320), 2000


def figure_page(chart: go.Figure, caption: str = "", ids: bool = False) -> str:
    """The embedding as a page. Its hover text names the samples only if `ids` is true."""
    return _render("page.html", title="Discriminant embedding", caption=caption, **_embedded(chart, ids))


def report(study: Analysis, drawing: Drawing, chart: go.Figure | None = None, ids: bool = False) -> str:
    """The results, picture, methods and tables of a study, as a page.

    Parameters
    ----------
    study, drawing
    chart : Figure, optional
        The drawing's figure, if a reader has zoomed it or hidden classes.
    ids : bool
        Whether the page may name samples. Ids are often patients' numbers, and reports get passed on.
    """
    return _render(
        "report.html",
        anonymous=str if ids else _anonymizer(study.data),
        title=study.title,
        results=wording.results(study),
        notes=[*study.warnings, *tables.notes_of_checks(study)],
        caption=drawing.caption(),
        chapters=sections.chapters(study, ids),
        script=script(study),
        **_embedded(chart or drawing.figure(has_key=True), ids),
    )


def notebook_html(study: Analysis) -> str:
    """The summary, and the picture as a small SVG: a notebook keeps its outputs, and may run no scripts."""
    if not study.has_data:
        return _render("notebook.html", title=repr(study), summary="It can classify new samples.")
    picture, classes = Drawing(study, View()).picture, study.split.classes
    points, limits = picture.points, picture.limits
    if points.shape[1] == 1:  # A strip for each class.
        heights = np.random.default_rng(0).uniform(-0.3, 0.3, len(points)) - picture.codes
        points, limits = np.column_stack([points, heights]), np.vstack([limits, [0.5 - len(classes), 0.5]])
    shares = np.clip((points - limits[:, 0]) / np.ptp(limits, axis=1), 0, 1)
    pixels = (np.abs(shares - (0, 1)) * _NOTEBOOK_SIZE).round(1)
    rows = subsample(len(points), _NOTEBOOK_POINTS)
    dots: list[list] = [[] for _ in classes]
    for row in rows:
        dots[picture.codes[row]].append((*pixels[row], picture.is_held_out[row]))
    return _render(
        "notebook.html",
        title=f"{study.title}: {study.method.title}",
        summary=_anonymizer(study.data)(wording.summary(study)),
        classes=list(zip(map(str, classes), (look.colour for look in picture.looks), dots, strict=True)),
        axes=picture.titles,
        width=_NOTEBOOK_SIZE[0],
        height=_NOTEBOOK_SIZE[1],
    )


def _render(template: str, anonymous: Callable[[str], str] = str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"table": _table, "chart": _chart, "anonymous": anonymous}
    return pages.get_template(template).render(values)


def _table(table: pd.DataFrame, digits: int) -> str:
    return table.rename_axis(index=None, columns=table.index.name).to_html(
        float_format=lambda value: (
            f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"
        ),
        na_rep="",
        border=0,
        max_rows=sections.MOST_ROWS,
        max_cols=_MOST_COLUMNS,
    )


def _chart(chart: go.Figure) -> str:
    chart = go.Figure(chart).update_layout(template="simple_white", font_size=14)
    return chart.to_html(CONFIG, full_html=False, include_plotlyjs=False, div_id="sizes")


def _embedded(chart: go.Figure, ids: bool) -> dict[str, Any]:
    figure = chart.to_dict() | {"config": CONFIG | {"responsive": True}}
    figure["layout"]["template"] = pio.templates["simple_white"].to_plotly_json()
    if not ids:
        figure["data"] = list(map(_without_ids, figure["data"]))
    return {"figure": pio.json.to_json_plotly(figure), "plotly": get_plotlyjs(), "saving": SAVING_SCRIPT}


def _without_ids(trace: dict[str, Any]) -> dict[str, Any]:
    """The traces of samples are those that carry their rows. What is left to hover over is the class."""
    if "customdata" not in trace:
        return trace
    kept = {key: value for key, value in trace.items() if key not in ("customdata", "text", "hovertext")}
    lines = [line for line in trace["hovertemplate"].split("<br>") if "%{text}" not in line]
    return kept | {"hovertemplate": "<br>".join(lines)}


def _anonymizer(data: Dataset) -> Callable[[str], str]:
    """What blanks the names of samples and subjects that a note quotes, as `listed` shortens them."""
    named = [data.sample_names, data.unknown_names, data.groups]
    ids = {str(name)[:60] for names in named if names is not None for name in names}
    damaged = (note for note in as_diagnostics(data.notes) if note.kind == "damaged")
    ids |= {name[:60] for note in damaged for name in note.names}
    ids -= {*data.columns, *data.y}
    return lambda text: re.sub(
        r"(?<!\w)'(.+?)…?'(?!\w)", lambda quoted: "'…'" if quoted[1][:60] in ids else quoted[0], text
    )
