"""Scores, loadings and predictions as CSV."""

import numpy as np
import pandas as pd

from fda_core.evaluation.statistics import axis_names

from ..analysis import Result
from ..text import cell_text


def as_csv(table: pd.DataFrame) -> bytes:
    """With a byte-order mark, without which Excel garbles accents."""
    safe = table.assign(
        **{name: table[name].map(cell_text) for name in table.select_dtypes(exclude=["number", "bool"])}
    )
    return safe.rename(columns=cell_text).to_csv(index=False).encode("utf-8-sig")


def scores(result: Result) -> pd.DataFrame:
    return _labelled(result).join(pd.DataFrame(result.scores, columns=axis_names(result.scores.shape[1])))


def loadings(result: Result) -> pd.DataFrame:
    statistics = result.statistics
    parts = {"correlation": statistics.correlations(), "structure": statistics.structure_coefficients()}
    if statistics.is_linear:
        parts = {
            "coefficient": statistics.coefficients(),
            "standardized": statistics.standardized_coefficients(),
        } | parts
    return pd.concat([table.add_suffix(f" {kind}") for kind, table in parts.items()], axis=1).reset_index()


def predictions(result: Result, names: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    posteriors, classes = result.posteriors(scores), result.data.classes
    best = {
        "sample": names,
        "predicted": classes[posteriors.argmax(axis=1)],
        "posterior": posteriors.max(axis=1),
    }
    return pd.DataFrame(best).join(pd.DataFrame(posteriors, columns=[f"P({name})" for name in classes]))


def labelled_predictions(result: Result) -> pd.DataFrame:
    return _labelled(result).join(
        predictions(result, result.data.data.sample_names, result.scores).iloc[:, 1:]
    )


def _labelled(result: Result) -> pd.DataFrame:
    data, part = result.data.data, np.where(result.data.is_held_out, "held out", "training")
    return pd.DataFrame({"sample": data.sample_names, "class": data.y, "set": part})
