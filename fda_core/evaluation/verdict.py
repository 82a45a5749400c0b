"""What a comparison comes to: means over seeds, the Pareto frontier, and one sentence."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd

from ..estimators.methods import METHODS
from .comparison import title


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """One row a setting, fastest first. It is on the `frontier` if nothing faster is as accurate."""
    summary = (
        table[table["skipped"] == ""]
        .groupby(["method", "dimension"], dropna=False, sort=False)
        .agg(
            accuracy=("accuracy", "mean"),
            accuracy_low=("accuracy", "min"),
            accuracy_high=("accuracy", "max"),
            fit_seconds=("fit_seconds", "median"),
            fit_seconds_low=("fit_seconds", "min"),
            fit_seconds_high=("fit_seconds", "max"),
            subspace_distance=("subspace_distance", "mean"),
            subspace_distance_low=("subspace_distance", "min"),
            subspace_distance_high=("subspace_distance", "max"),
        )
        .reset_index()
        .sort_values("fit_seconds", ignore_index=True)
    )
    best_so_far = summary["accuracy"].cummax().shift(fill_value=-1)
    return summary.assign(frontier=summary["accuracy"] > best_so_far + 1e-12)


def describe(setting: Any) -> str:
    return title(setting.method) + (
        "" if pd.isna(setting.dimension) else f" at dimension {setting.dimension:,}"
    )


def recommend(summary: pd.DataFrame, tolerance: float) -> pd.Series:
    """The fastest setting within `tolerance` of the best accuracy.

    An exact method that is within a tenth as fast is preferred, since timings vary by that much.
    """
    good = summary[summary["accuracy"] >= summary["accuracy"].max() - tolerance - 1e-12]
    exact = good[good["method"].map(_is_exact) & (good["fit_seconds"] <= 1.1 * good["fit_seconds"].min())]
    return (exact if len(exact) else good).iloc[0]


def verdict(summary: pd.DataFrame, tolerance: float) -> str:
    choice, best = recommend(summary, tolerance), summary["accuracy"].max()
    points = f"{100 * tolerance:g} point{'' if tolerance == 0.01 else 's'}"
    sentence = (
        f"{describe(choice)} is the fastest within {points} of the best accuracy ({best:.1%}): "
        f"{choice.accuracy:.1%} in {duration(choice.fit_seconds)}"
    )
    if _is_exact(choice.method):
        return f"{sentence}, so the exact method wins and randomizing gains nothing here."
    wanted = METHODS[choice.method].approximates if choice.method in METHODS else "exact"
    for key in (wanted, "exact"):
        for seconds in summary.loc[summary["method"] == key, "fit_seconds"]:
            return f"{sentence}, {speed_up(seconds / choice.fit_seconds)} than {title(str(key))}."
    return f"{sentence}."


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "–"
    if seconds < 1:
        return f"{1000 * seconds:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:,.{1 if seconds < 100 else 0}f} s"


def speed_up(ratio: float) -> str:
    times = max(ratio, 1 / ratio)
    return f"{times:,.{1 if times < 10 else 0}f}× {'faster' if ratio >= 1 else 'slower'}"


def _is_exact(method: str) -> bool:
    return method in METHODS and METHODS[method].approximates is None
