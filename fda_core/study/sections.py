"""What the report says below its picture, as plain data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..data import Unknowns
from ..plots.panel import size_curve
from . import doubts, tables, wording
from .analysis import Analysis
from .predictor import Predictor
from .statistics import MOST_FEATURES

MOST_ROWS = MOST_FEATURES + 1
"""With a constant."""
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
    digits: int = 3


def chapters(study: Analysis, ids: bool) -> dict[str, list[Section]]:
    return {
        "Methods": [Section(text=wording.methods(study)), *_search(study)],
        "How well it classifies": [*_predictions(study), _doubts(study, ids)],
        "Which features matter": list(_features(study)),
        "Classical tables": list(_classical(study)),
        "Notes on the data": [Section(text=note) for note in study.data.notes],
    }


def _search(study: Analysis) -> Iterator[Section]:
    if study.search:
        text = "Each was cross-validated on the training rows alone. A lower Brier score is better."
        table = study.search.table
        marks = {
            "accuracy": table["accuracy"].map("{:.1%}".format),
            "chosen": np.where(table["chosen"], "✓", ""),
        }
        yield Section("What was tried", text, table.assign(**marks))


def _predictions(study: Analysis) -> Iterator[Section]:
    text = (
        "A prior is how common a class is taken to be. Of the held-out rows, precision is the share of a "
        "class's predictions that were right, and recall the share of the class that was found."
    )
    table = study.held_out.per_class.copy()
    table.insert(0, "prior", study.model.priors_)
    yield Section("Each class", text, table)
    for name, result in (
        ("Held-out", study.held_out),
        ("Cross-validated", study.checks.get("cross_validation")),
    ):
        if result:
            counts = pd.DataFrame(result.confusion, result.classes, result.classes)
            yield Section(f"{name} confusion", "True classes down, predicted classes across.", counts)


def _doubts(study: Analysis, ids: bool) -> Section:
    """The held-out rows as new samples, to the model that has not seen them."""
    split, data = study.split, study.split.data
    training = data.take(split.train)
    predictor = Predictor.of(training, split.preprocessor, study.model, split.groups)
    new = Unknowns(data.X[split.test], data.sample_names[split.test], [])
    result = predictor.classify(new)
    # The predictions are the study's own, so that they are those of the confusion table.
    table = tables.predictions(study).iloc[split.test][["sample", "class", "predicted", "posterior"]]
    table = table.reset_index(drop=True).join(result.table[["typicality", "doubt"]])
    is_right = (table["predicted"] == table["class"]).to_numpy()
    rows = np.lexsort((table["typicality"], is_right))[:_LEADING]
    shown = Unknowns(new.X[rows], new.names[rows], [])
    if predictor.can_explain:
        terms = predictor.explain(shown, by_feature=bool(data.vocabularies))
        pairs = map(" over ".join, np.array([terms.attrs["predicted"], terms.attrs["runner_up"]], str).T)
        reasons = {"odds of": list(pairs), "largest terms": _largest(terms.iloc[:, :-1])}
        about = "A term is what a column adds to the log odds of one class over the other."
    else:
        classes = predictor.nearest(shown, training)["class"].to_numpy(str).reshape(len(rows), -1)
        reasons, about = {"classes of the nearest training samples": list(map(", ".join, classes))}, ""
    table = table.iloc[rows].assign(**reasons).set_axis(range(1, len(rows) + 1))
    text = (
        f"{doubts.summary(len(split.test), result.doubts)} These are the mistakes, then the least typical. "
        f"Typicality is the chance that a true member of the predicted class lies this far out. {about}"
    )
    return Section("Held-out samples to look at", text, table if ids else table.drop(columns="sample"))


def _largest(terms: pd.DataFrame) -> list[str]:
    return [
        ", ".join(f"{terms.columns[j]} {row[j]:+.1f}" for j in np.argsort(-np.abs(row))[:3])
        for row in terms.to_numpy()
    ]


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
        yield Section("The panel", wording.PANEL, study.panel(), digits=6)
        yield Section("Steps of the selection", wording.STEPS, study.entry_steps)
    tests = study.feature_tests
    yield Section(
        "The strongest features, each alone", wording.describe_tests(tests), tests.ranked().head(_LEADING)
    )


def _classical(study: Analysis) -> Iterator[Section]:
    statistics = study.statistics
    yield Section(text=f"These describe all {statistics.n:,} labelled rows, as the model that predicts does.")
    if statistics.p >= MOST_ROWS:
        yield Section(
            text="The tables with a row for each feature are too long: see study.statistics.tables()."
        )
    reason = statistics.why_no_p_values()
    for title, table in statistics.tables().items():
        text = _ABOUT.get(title, "")
        if title == "Wilks' Λ" and reason:
            text += f" Classical p-values are withheld because {reason}. Use a permutation test."
        elif title == "Box's M":
            text = statistics.box_m.reading
        if statistics.p < MOST_ROWS or table.index.name != "feature":
            yield Section(title, text, table, digits=6)
