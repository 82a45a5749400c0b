"""What the report says below its picture, as plain data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from ..plots.panel import size_curve
from . import panel, wording
from .analysis import Analysis

_LEADING = 15
_ABOUT = {
    "Eigenvalues": "λ is the share of an axis's spread that lies between the classes.",
    "Wilks' Λ": "Near 0, this axis and the later ones part the classes well. Near 1, they do not.",
    "Coefficients": "The weight of each feature in each score.",
    "Standardized coefficients": "The same weights, for features of equal spread within the classes.",
    "Structure coefficients": "The correlation of each feature with each score, within the classes.",
    "Classification functions": "For each class, multiply a sample's values by these, and add them up with "
    "the constant. The class with the largest sum is the prediction.",
    "Centroids": "The mean score of each class.",
}


@dataclass(frozen=True)
class Section:
    title: str = ""
    text: str = ""
    table: pd.DataFrame | None = None
    chart: go.Figure | None = None
    most_rows: int = 101
    """Beyond these, a table shows only its ends."""


def chapters(study: Analysis, ids: bool) -> dict[str, list[Section]]:
    return {
        "Methods": [Section(text=wording.methods(study))],
        "How well it classifies": list(_predictions(study)),
        "Which features matter": list(_features(study)),
        "Classical tables": list(_classical(study)),
        "Notes on the data": [Section(text=note) for note in study.data.notes],
    }


def _predictions(study: Analysis) -> Iterator[Section]:
    for name, result in (
        ("Held-out", study.held_out),
        ("Cross-validated", study.checks.get("cross_validation")),
    ):
        if result:
            counts = pd.DataFrame(result.confusion, result.classes, result.classes)
            yield Section(f"{name} confusion", "True classes down, predicted classes across.", counts)


def _features(study: Analysis) -> Iterator[Section]:
    drivers = study.statistics.drivers()
    about = "How far one standard deviation of a feature moves each score."
    yield Section(
        "Leading features",
        about if study.statistics.is_linear else "The correlation of a feature with each score.",
        drivers.iloc[(-drivers.iloc[:, :2].abs().max(axis=1)).argsort()[:_LEADING]],
    )
    if path := study.checks.get("feature_path"):
        yield Section("How many features", chart=size_curve(path, study.panel_size))
    if study.panel_size:
        yield Section("The panel", wording.PANEL, study.panel(), most_rows=panel.SIZES[-1])
        yield Section("Steps of the selection", wording.STEPS, study.entry_steps)
    tests = study.feature_tests
    yield Section(
        "The strongest features, each alone", wording.describe_tests(tests), tests.ranked().head(_LEADING)
    )


def _classical(study: Analysis) -> Iterator[Section]:
    statistics = study.statistics
    yield Section(text=f"These describe all {statistics.n:,} labelled rows, as the model that predicts does.")
    reason = statistics.why_no_p_values()
    for title, table in statistics.tables().items():
        text = _ABOUT.get(title, "")
        if title == "Wilks' Λ" and reason:
            text += f" Classical p-values are withheld because {reason}. Use a permutation test."
        elif title == "Box's M":
            text = statistics.box_m.reading
        yield Section(title, text, table)
