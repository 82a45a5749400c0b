"""Scores, loadings and predictions as tables."""

import numpy as np
import pandas as pd

from ..data import Unknowns
from ..diagnostics import Diagnostic
from ..evaluation.statistics import axis_names
from .analysis import Analysis
from .classification import prediction_table


def scores(study: Analysis) -> pd.DataFrame:
    return _labelled(study).join(pd.DataFrame(study.scores, columns=axis_names(study.scores.shape[1])))


def loadings(study: Analysis) -> pd.DataFrame:
    statistics = study.statistics
    parts = {"correlation": statistics.correlations(), "structure": statistics.structure_coefficients()}
    if statistics.is_linear:
        parts = {
            "coefficient": statistics.coefficients(),
            "standardized": statistics.standardized_coefficients(),
        } | parts
    return pd.concat([table.add_suffix(f" {kind}") for kind, table in parts.items()], axis=1).reset_index()


def predictions(study: Analysis) -> pd.DataFrame:
    """Of the study's own rows, by the model of the training rows."""
    split = study.split
    table = prediction_table(split.data.sample_names, split.classes, study.logits, study.predicted)
    return _labelled(study).join(table.iloc[:, 1:])


def reasons(study: Analysis, new: Unknowns) -> pd.DataFrame:
    """Each new sample's terms where the model has them, and else its nearest labelled samples."""
    if not study.predictor.can_explain:
        return study.predictor.nearest(new, study.split.data)
    terms = study.predictor.explain(new)
    pairs = {
        "sample": terms.index,
        "predicted": terms.attrs["predicted"],
        "runner-up": terms.attrs["runner_up"],
    }
    return pd.concat([pd.DataFrame(pairs), pd.DataFrame(terms.to_numpy(), columns=terms.columns)], axis=1)


def features(study: Analysis) -> pd.DataFrame:
    """Each feature's own test, the strongest first."""
    return study.feature_tests.ranked().reset_index()


def notes_of_checks(study: Analysis) -> list[Diagnostic]:
    """Once each, and without those that are among the study's own warnings."""
    notes = (note for result in study.checks.values() for note in getattr(result, "notes", ()))
    warnings = study.warnings
    return [note for note in dict.fromkeys(notes) if note not in warnings]


def _labelled(study: Analysis) -> pd.DataFrame:
    data, part = study.split.data, np.where(study.split.is_held_out, "held out", "training")
    return pd.DataFrame({"sample": data.sample_names, "class": data.y, "set": part})
