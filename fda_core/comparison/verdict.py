"""What a comparison comes to, in sentences that claim no more than its fits show."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..estimators.methods import METHODS
from .significance import Significance
from .trials import Measurement, Trial, reference, title

_NOTICEABLE_SECONDS = 0.05
_NOTICEABLE_GAP = 0.1
_NO_GAIN = "No approximation that ran is clearly faster than"


@dataclass(frozen=True)
class Verdict:
    sentences: list[str]
    choice: pd.Series | None = None
    """The row of `Significance.table` that is recommended, if any is."""
    winning_peer: str = ""
    """The sentence that says so, if another classifier beats all of ours. It comes first."""
    extrapolated: Trial | None = None
    """The exact fit whose time was not measured."""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.winning_peer, *self.sentences]))


def judge(fits: Sequence[Measurement], tolerance: float = 0.01) -> Verdict:
    """Of one data set's fits. `tolerance` is the accuracy that one would give up for speed."""
    standings = Significance(fits)
    table = standings.table
    if table.empty:
        return Verdict(
            [f"No fit has run{' on every split' * (len(standings.splits) > 1)}, so there is no verdict."]
        )
    missed = sum(bool(fit.skipped) and math.isnan(fit.extrapolated_seconds) for fit in fits)
    partial = [f"This leaves out {missed:,} of {len(fits):,} fits, which did not run."] * (missed > 0)
    if not any(map(standings.beats_baseline, table.index)):
        tries = f"the best of {len(table)} settings" if len(table) > 1 else "such a result"
        chance = (
            f"Nothing here is distinguishable from the baseline of {standings.baseline:.1%}, which always "
            f"naming one class gives. On {_rows(standings)}, {tries} is within the reach of luck."
        )
        return Verdict([chance, *partial])

    is_ours = table["method"].isin(list(METHODS))
    ours, peers = table[is_ours], table[~is_ours]
    if ours.empty:
        return Verdict([f"Only peers have run. The most accurate is {_result(_best(peers))}.", *partial])
    choice = _recommended(ours, tolerance)
    points_allowed = f"{100 * tolerance:g} point{'s' * (tolerance != 0.01)}"
    sentences = [
        f"Of the FDA methods that ran, {describe(choice)} is the fastest within {points_allowed} of their "
        f"best accuracy: {_figures(choice)}."
    ]
    extrapolated = None
    for key in filter(
        None, dict.fromkeys(map(reference, [choice.method, *(fit.trial.method for fit in fits)]))
    ):
        kin = [fit for fit in fits if reference(fit.trial.method) == key]
        sentence, unmeasured = _like_with_like(standings, kin, key, choice, tolerance)
        if sentence and not (sentence.startswith(_NO_GAIN) and len(sentences) > 1):
            sentences.append(sentence)
        extrapolated = extrapolated or unmeasured
    winning_peer, others = _against_peers(standings, ours, peers, choice, tolerance)
    others = [*_kernel_against_linear(standings, ours, choice), *others]
    best = table["accuracy"].idxmax()
    if len(table) > 1 and not any(standings.is_ahead(best, row) for row in table.index):
        low, high = table["accuracy"].agg(["min", "max"])
        span = f", though they run from {low:.1%} to {high:.1%}" * bool(high - low > _NOTICEABLE_GAP)
        others = [f"The accuracies are not distinguishable from each other on {_rows(standings)}{span}."]
    return Verdict([*sentences, *others, *partial], choice, winning_peer, extrapolated)


def _recommended(ours: pd.DataFrame, tolerance: float) -> pd.Series:
    """The fastest within the tolerance, or an exact method that is about as fast."""
    good = ours[ours["accuracy"] >= ours["accuracy"].max() - tolerance - 1e-12]
    is_exact = good["method"] == good["method"].map(reference)
    exact = good[is_exact & ~_is_faster(good["fit_seconds"].min(), good["fit_seconds"])]
    return (exact if len(exact) else good).iloc[0]


def _is_faster(seconds: Any, than: Any) -> Any:
    """By more than timings vary."""
    return 1.2 * seconds + 0.005 < than


def _like_with_like(
    standings: Significance, kin: list[Measurement], key: str, choice: pd.Series, tolerance: float
) -> tuple[str, Trial | None]:
    """How the approximations of one exact method did against it, and that method if it was not measured."""
    table, name = standings.table, title(key)
    planned = [fit for fit in kin if fit.trial.method != key]
    if not planned:
        return "", None
    rivals = table[table["method"].isin([fit.trial.method for fit in planned])]
    if rivals.empty:
        return f"No approximation of {name} has run, so there is no verdict on randomizing it.", None

    exact = table[table["method"] == key]
    if exact.empty:
        rival = choice if choice.name in rivals.index else _recommended(rivals, tolerance)
        subject = "That" if rival is choice else describe(rival)
        unmeasured = [fit for fit in kin if not math.isnan(fit.extrapolated_seconds)]
        if not unmeasured:
            return f"{name} has not run, so the gain over it is not known.", None
        seconds = pd.Series([fit.extrapolated_seconds for fit in unmeasured]).median()
        return (
            f"{subject} is about {speed_up(seconds / rival.fit_seconds)} than {name}, whose time of "
            f"{duration(seconds)} is extrapolated from a fit on fewer rows, and whose accuracy was "
            "not measured."
        ), unmeasured[0].trial

    exact = exact.iloc[0]
    faster = rivals[_is_faster(rivals["fit_seconds"], exact.fit_seconds)]
    if faster.empty:
        whole = all(not fit.skipped for fit in planned)
        return (f"{_NO_GAIN} {name}{', so randomizing it gains nothing here' * whole}."), None
    close = faster[faster["accuracy"] >= exact.accuracy - tolerance - 1e-12]
    if choice.name in faster.index:
        rival, subject = choice, "That"
    elif len(close):
        rival, subject = close.iloc[0], describe(close.iloc[0])
    else:
        rival = _recommended(faster, tolerance)
        subject = f"The nearest faster approximation, {describe(rival)},"
    gain = speed_up(exact.fit_seconds / rival.fit_seconds)
    gap = f"{_gap(standings, rival, exact)} it".replace("as accurate as it", "just as accurate")
    return f"{subject} is {gain} than {name}, and {gap}.", None


def _kernel_against_linear(standings: Significance, ours: pd.DataFrame, choice: pd.Series) -> Iterator[str]:
    """They solve different problems, so only their accuracies are compared."""
    curved, linear = ours[ours["method"].map(reference) == "kernel"], ours[ours["method"] == "exact"]
    if len(curved) and len(linear):
        kernel = choice if choice.name in curved.index else _best(curved)
        subject = title(kernel.method) if kernel is choice else describe(kernel)
        yield f"{subject} is {_gap(standings, kernel, linear.iloc[0])} linear FDA."


def _against_peers(
    standings: Significance, ours: pd.DataFrame, peers: pd.DataFrame, choice: pd.Series, tolerance: float
) -> tuple[str, list[str]]:
    """A peer's win, or else how the best one fared."""
    if peers.empty:
        return "", []
    peer, best = _best(peers), _best(ours)
    if standings.is_ahead(peer.name, best.name):
        lead = points(peer.accuracy - best.accuracy)
        return f"{describe(peer)} wins: {_figures(peer)}, {lead} above the best FDA method that ran.", []
    # Nearest neighbours do their work when they predict, so that counts too.
    total, own = peers["fit_seconds"] + peers["predict_seconds"], choice.fit_seconds + choice.predict_seconds
    quick = total[
        (peers["accuracy"] >= best.accuracy - tolerance - 1e-12) & (2 * total + _NOTICEABLE_SECONDS < own)
    ]
    if len(quick):
        peer = peers.loc[quick.idxmin()]
        is_above = peer.accuracy > best.accuracy + tolerance
        lead = f", {_gap(standings, peer, best)} the best FDA method" * bool(is_above)
        return (
            f"{describe(peer)} wins on time: at {peer.accuracy:.1%}{lead}, it fits and predicts "
            f"{speed_up(own / quick.min())} than {describe(choice)}."
        ), []
    return "", [f"The best peer, {describe(peer)}, is {_gap(standings, peer, best)} the best FDA method."]


def _gap(standings: Significance, one: pd.Series, other: pd.Series) -> str:
    gap = one.accuracy - other.accuracy
    if abs(gap) < 0.0005:
        return "as accurate as"
    is_clear = standings.is_ahead(one.name, other.name) or standings.is_ahead(other.name, one.name)
    return f"{points(gap)}{' (within the noise)' * (not is_clear)} {'above' if gap > 0 else 'below'}"


def _best(rows: pd.DataFrame) -> pd.Series:
    return rows.loc[rows["accuracy"].idxmax()]


def _rows(standings: Significance) -> str:
    count = len(standings.splits)
    return f"{count} splits with " * (count > 1) + f"{len(standings.splits[0].y):,} held-out rows"


def _result(row: pd.Series) -> str:
    return f"{describe(row)}: {_figures(row)}"


def _figures(row: pd.Series) -> str:
    mean = f" (the mean of {row.seeds} seeds)" if row.seeds > 1 else ""
    return f"{row.accuracy:.1%}{mean} in {duration(row.fit_seconds)}"


def describe(setting: Any) -> str:
    return title(setting.method) + (
        "" if pd.isna(setting.dimension) else f" at dimension {setting.dimension:,}"
    )


def points(gap: float) -> str:
    """The size of a difference in accuracy, without its sign."""
    return f"{100 * abs(gap):.1f} points"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "–"
    if seconds < 1:
        return f"{1000 * seconds:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:,.{1 if seconds < 100 else 0}f} s"


def speed_up(ratio: float) -> str:
    times = max(ratio, 1 / ratio)
    return f"{times:,.{1 if times < 10 else 0}f}× {'faster' if ratio >= 1 else 'slower'}"
