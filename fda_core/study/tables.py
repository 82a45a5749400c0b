"""Scores, loadings and predictions as tables, and any table as CSV."""

import re

import numpy as np
import pandas as pd

from ..evaluation.statistics import axis_names
from .predictor import prediction_table
from .study import Study


def cell_text(value: object) -> object:
    """For spreadsheets, which run a cell that starts like a formula."""
    is_formula = isinstance(value, str) and re.match(r"[\t\r]|\s*[=+@-]", value)
    return f"'{value}" if is_formula and not re.fullmatch(r"[+-]?\d*\.?\d+", str(value)) else value


def as_csv(table: pd.DataFrame, is_first: bool = True) -> bytes:
    """With a byte-order mark, without which Excel garbles accents. Later parts have no header."""
    safe = table.assign(
        **{name: table[name].map(cell_text) for name in table.select_dtypes(exclude=["number", "bool"])}
    )
    return (
        safe.rename(columns=cell_text)
        .to_csv(index=False, header=is_first)
        .encode("utf-8-sig" if is_first else "utf-8")
    )


def scores(study: Study) -> pd.DataFrame:
    return _labelled(study).join(pd.DataFrame(study.scores, columns=axis_names(study.scores.shape[1])))


def loadings(study: Study) -> pd.DataFrame:
    statistics = study.statistics
    parts = {"correlation": statistics.correlations(), "structure": statistics.structure_coefficients()}
    if statistics.is_linear:
        parts = {
            "coefficient": statistics.coefficients(),
            "standardized": statistics.standardized_coefficients(),
        } | parts
    return pd.concat([table.add_suffix(f" {kind}") for kind, table in parts.items()], axis=1).reset_index()


def predictions(study: Study) -> pd.DataFrame:
    """Of the study's own rows, by the model of the training rows."""
    split = study.split
    table = prediction_table(split.data.sample_names, split.classes, study.logits)
    return _labelled(study).join(table.iloc[:, 1:])


def features(study: Study) -> pd.DataFrame:
    """Each feature's own test, the strongest first."""
    return study.feature_tests.ranked().reset_index()


def _labelled(study: Study) -> pd.DataFrame:
    data, part = study.split.data, np.where(study.split.is_held_out, "held out", "training")
    return pd.DataFrame({"sample": data.sample_names, "class": data.y, "set": part})
