"""The figures beside the embedding, and the warnings that they call for."""

import math

import streamlit as st

from fda_core import Refusal, Study
from fda_core.comparison import duration, speed_up
from fda_core.data.wording import listed
from fda_core.evaluation import Evaluation
from fda_core.study.curves import Outcome, has_outcome, outcome
from fda_core.study.fitting import AFFORDABLE_SECONDS

from ..glossary import tip
from ..text import in_dashboard_terms, plain
from ..timing import fit_seconds, wait_until_quiet
from ..uploads import opened_study
from ..work import working
from .common import interval, metric, notes

_SMALL = 100
"""The width of a minor figure, in pixels."""


def timed_fit(study: Study) -> float:
    """Fit the study, and return the seconds that it takes, or NaN."""
    if study is opened_study(study.data):
        return study.fit.seconds
    is_first, st.session_state.has_explored = "has_explored" not in st.session_state, True
    # A browser that is building its first page would double the time of a fit, and so hide its gain.
    is_compared = (exact := study.exact()) and exact.method.seconds(study.split.size) > 1
    if is_first and is_compared and not study.memory.has("training", study.training_key):
        wait_until_quiet(1.5)
    seconds = fit_seconds(study)
    _ = study.held_out
    return seconds


def headline(title: str, result: Evaluation, help: str) -> None:
    """The figures of `Evaluation.headline`."""
    metric(title, f"{result.accuracy:.1%}", interval(result.accuracy_interval), help=help)
    if result.is_uneven:
        with st.container(horizontal=True):
            balanced = f"{result.balanced_accuracy:.1%}"
            metric("Balanced accuracy", balanced, width="content", help=tip("balanced accuracy"))
            metric("AUC", f"{result.auc().value:.3f}", width="content", help=tip("AUC", "ROC"))
    if missed := result.never_predicted:
        st.markdown(f":orange[Never predicted:] {plain(listed(missed))}")


def scorecard(study: Study, seconds: float) -> None:
    held_out, fit = study.held_out, study.fit
    help = f"On {len(held_out.rows):,} rows. Validate is steadier.\n\n{tip('held out', '95% interval')}"
    path = study.checks.get("feature_path")
    if path and path.nested and study.panel_size == path.suggested_size:
        # The size was picked from a curve that saw the held-out rows too.
        headline("Accuracy to expect", path.nested, tip("nested", "cross-validation"))
        st.caption(f"On this one split, held-out accuracy is {held_out.accuracy:.1%}.")
    else:
        headline("Held-out accuracy", held_out, help)
    remarks = st.container()
    with st.container(horizontal=True):
        metric("Training", f"{study.training_accuracy:.1%}", width=_SMALL, help=tip("training"))
        metric("Baseline", f"{study.baseline:.1%}", width=_SMALL, help=tip("baseline"))
    with st.container(horizontal=True):
        help = "Of a whole fit, with every automatic choice. Moving δ reuses most of that work."
        metric("Fit time", duration(seconds), width=_SMALL, help=help)
        delta = f"{float(f'{fit.model.delta_:.2g}'):g}"
        metric("δ (auto)" if study.delta == "auto" else "δ", delta, width=_SMALL, help=tip("δ"))
    if math.isnan(seconds):
        st.caption("Not timed: the server was busy with another fit.")
    with working("Checking the fit"):
        diagnostics = study.warnings
    is_grave = any(diagnostic.is_grave for diagnostic in diagnostics)
    _against_exact(study, seconds)
    with remarks if is_grave else st.container():
        notes(diagnostics)


def exact_outcome(study: Study, place: str) -> Outcome | None:
    """Of the exact method that the study approximates. If that is slow, None until a button is pressed."""
    if (exact := study.exact()) is None:
        return None
    title, area, estimate = exact.method.title, st.empty(), exact.method.seconds(study.split.size)
    if not (has_outcome(exact) or study.memory.has("other training", exact.training_key)):
        if estimate > AFFORDABLE_SECONDS:
            with area.container():
                st.caption(f"{title} would take roughly {estimate:,.0f} s.")
                if not st.button(f"Run {title} to compare", icon=":material/timer:", key=f"exact_{place}"):
                    return None
            area.empty()
        wait_until_quiet(4.0 if estimate > 1 else 1.0)  # The browser is drawing the embedding just now.
    try:
        with working(f"Fitting {title}"):
            seconds = fit_seconds(exact, "other training")
            return Outcome(outcome(exact).accuracy, seconds)
    except Refusal as refusal:
        area.caption(plain(in_dashboard_terms(refusal)))
        return None


def _against_exact(study: Study, seconds: float) -> None:
    if (exact := study.exact()) is None:
        return
    title, dimension = exact.method.title, study.method.dimension
    is_whole = getattr(study.model, "sketch_size_", 0) == max(study.split.X.shape)
    if is_whole or any(note.kind == "exact" for note in study.model.notes_):
        metric(f"Against {title}", "The same fit")
        return
    if not (found := exact_outcome(study, "scorecard")):
        return
    ratio = found.seconds / seconds
    speed = "–" if math.isnan(ratio) else "As fast" if 1 / 1.1 < ratio < 1.1 else speed_up(ratio)
    points = round(100 * (study.held_out.accuracy - found.accuracy), 1)
    detail = f"{points:+.1f} points of accuracy" if points else "The same accuracy"
    help = f"{title} scores {found.accuracy:.1%} in {duration(found.seconds)}."
    metric(f"Against {title}", speed, detail, help=help)
    if dimension and study.dimension is None:
        st.caption(f"{dimension.title}: {study.dimension_used:,} (auto).")
