"""What a comparison comes to, in sentences that claim no more than its fits show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..data.wording import counted, listed
from ..estimators.methods import METHODS
from .significance import Significance
from .trials import Measurement, Trial, reference, title


@dataclass(frozen=True)
class Verdict:
    text: str
    """What is best, and what is fastest within the tolerance of it. Peers count too."""
    details: list[str] = field(default_factory=list)
    choice: pd.Series | None = None
    """The row of `Significance.table` that is recommended among the FDA methods, if any is."""
    extrapolated: Trial | None = None
    """The exact fit whose time was not measured."""

    def __str__(self) -> str:
        return self.text


def judge(fits: Sequence[Measurement], tolerance: float = 0.01) -> Verdict:
    """Of one data set's fits. `tolerance` is the accuracy that one would give up for speed."""
    significance = Significance(fits)
    table = significance.table
    if table.empty:
        where = " on every split" if len(significance.splits) > 1 else ""
        return Verdict(f"No fit has run{where}, so there is no verdict.")
    missed = sum(bool(fit.skipped) and math.isnan(fit.extrapolated_seconds) for fit in fits)
    left_out = (
        [f"The verdict leaves out {missed:,} of {len(fits):,} fits, which did not run."] if missed else []
    )
    if not any(map(significance.beats_baseline, table.index)):
        tries = f"the best of {len(table)} settings" if len(table) > 1 else "such a result"
        return Verdict(
            f"Nothing here is distinguishable from the baseline of {significance.baseline:.1%}, which always "
            f"naming one class gives. On {_rows(significance)}, {tries} is within the reach of luck.",
            left_out,
        )

    best, ours = _recommended(table, 0), table[table["method"].isin(list(METHODS))]
    absent = [
        key
        for key in dict.fromkeys(fit.trial.method for fit in fits)
        if key not in {*table["method"], reference(key)}
    ]
    details = [f"There is no result for {listed(list(map(title, absent)))}."] if absent else []
    if len(table) > 1 and not any(significance.is_ahead(best.name, row) for row in table.index):
        details.append(f"On {_rows(significance)}, luck could explain every difference in accuracy here.")
    choice = _recommended(ours, tolerance) if len(ours) else None
    if choice is not None and best.method not in METHODS:
        own = _recommended(ours, 0)
        details.append(
            f"The best FDA method, {describe(own)}, is {_gap(significance, own, best)} the best peer."
        )
    exact_keys = dict.fromkeys(filter(None, (reference(fit.trial.method) for fit in fits)))
    details += filter(None, (_against_exact(significance, fits, key, tolerance) for key in exact_keys))
    unmeasured = next((fit.trial for fit in fits if not math.isnan(fit.extrapolated_seconds)), None)
    return Verdict(_headline(table, best, tolerance), details + left_out, choice, unmeasured)


def _headline(table: pd.DataFrame, best: pd.Series, tolerance: float) -> str:
    fastest = _recommended(table, tolerance)
    near = "as accurate" if tolerance == 0 else f"within {_points(tolerance, 'g')} of it"
    if _is_faster(fastest.seconds, best.seconds):
        second = f"The fastest {near} is {_result(fastest)}, {speed_up(best.seconds / fastest.seconds)}."
    else:
        second = f"Nothing {near} is clearly faster."
    ties = int(np.sum(table["accuracy"] >= best.accuracy - 1e-12)) - 1
    level = f", level with {counted(ties, 'other')}" if ties else ""
    return f"The most accurate is {_result(best)}{level}. {second}"


def _recommended(settings: pd.DataFrame, tolerance: float) -> pd.Series:
    """The fastest within the tolerance of the most accurate, or an exact method that is about as fast."""
    good = settings[settings["accuracy"] >= settings["accuracy"].max() - tolerance - 1e-12]
    is_exact = good["method"] == good["method"].map(reference)
    exact = good[is_exact & ~_is_faster(good["seconds"].min(), good["seconds"])]
    return (exact if len(exact) else good).iloc[0]


def _is_faster(seconds: Any, than: Any) -> Any:
    """By more than timings vary."""
    return 1.2 * seconds + 0.005 < than


def _against_exact(
    significance: Significance, fits: Sequence[Measurement], key: str, tolerance: float
) -> str:
    """How the approximations of one exact method did against it."""
    table, name = significance.table, title(key)
    approximations = table[(table["method"].map(reference) == key) & (table["method"] != key)]
    if approximations.empty:
        return ""
    if (exact := table[table["method"] == key]).empty:
        seconds = pd.Series([fit.extrapolated_seconds for fit in fits if fit.trial.method == key]).dropna()
        if seconds.empty:
            return f"{name} has not run, so the gain over it is not known."
        rival = _recommended(approximations, tolerance)
        return (
            f"{describe(rival)} fits about {speed_up(seconds.median() / rival.fit_seconds)} than {name}, "
            f"whose time of {duration(seconds.median())} is extrapolated from a fit on fewer rows, and "
            "whose accuracy was not measured."
        )
    exact = exact.iloc[0]
    faster = approximations[_is_faster(approximations["fit_seconds"], exact.fit_seconds)]
    if faster.empty:
        return f"No approximation that ran is clearly faster than {name}."
    close = faster[faster["accuracy"] >= exact.accuracy - tolerance - 1e-12]
    rival = close.iloc[0] if len(close) else _recommended(faster, tolerance)
    gain = speed_up(exact.fit_seconds / rival.fit_seconds)
    return f"{describe(rival)} fits {gain} than {name}, and is {_gap(significance, rival, exact)} it."


def _gap(significance: Significance, one: pd.Series, other: pd.Series) -> str:
    gap = one.accuracy - other.accuracy
    if abs(gap) < 0.0005:
        return "level with"
    is_clear = significance.is_ahead(one.name, other.name) or significance.is_ahead(other.name, one.name)
    noise = "" if is_clear else " (within the noise)"
    return f"{_points(abs(gap), '.1f')}{noise} {'above' if gap > 0 else 'below'}"


def _points(share: float, format: str) -> str:
    number = f"{100 * share:{format}}"
    return "1 point" if number == "1" else f"{number} points"


def _rows(significance: Significance) -> str:
    rows, count = f"{len(significance.splits[0].y):,} held-out rows", len(significance.splits)
    return f"{count} splits with {rows}" if count > 1 else rows


def _result(row: pd.Series) -> str:
    return f"{describe(row)}: {row.accuracy:.1%} in {duration(row.seconds)}"


def describe(setting: Any) -> str:
    """A method's title and size, from anything that has a `method` and a `dimension`."""
    return title(setting.method) + ("" if pd.isna(setting.dimension) else f" of size {setting.dimension:,}")


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "–"
    if seconds < 1:
        return f"{1000 * seconds:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:,.{1 if seconds < 100 else 0}f} s"


def speed_up(ratio: float) -> str:
    times = max(ratio, 1 / ratio)
    return f"{times:,.{1 if times < 10 else 0}f}× {'faster' if ratio >= 1 else 'slower'}"
