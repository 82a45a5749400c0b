"""The figures beside the embedding, and the warnings that they call for."""

import math

import streamlit as st

from fda_core import Refusal, Study
from fda_core.comparison import duration, speed_up, wait_until_quiet
from fda_core.study.curves import Outcome, has_outcome, outcome
from fda_core.study.fitting import AFFORDABLE_SECONDS, factorization_key

from ..text import in_dashboard_terms, plain
from ..work import working
from .common import interval, metric, notes


def let_page_load(study: Study) -> None:
    """A browser that is building its first page would double the time of a fit, and so hide its gain."""
    is_first, st.session_state.has_explored = "has_explored" not in st.session_state, True
    if not is_first or (exact := study.exact()) is None:
        return
    if exact.method.seconds(study.split.size) > 1 and not study.memory.has(
        "training", factorization_key(study)
    ):
        wait_until_quiet(1.5)


def scorecard(study: Study) -> None:
    held_out, fit = study.held_out, study.fit
    help = f"On {len(held_out.rows):,} rows that the fit never saw. Validate gives a steadier estimate."
    metric("Held-out accuracy", f"{held_out.accuracy:.1%}", interval(held_out.accuracy_interval), help=help)
    warnings = st.container()
    with st.container(horizontal=True):
        metric("Training", f"{study.training_accuracy:.1%}", width=95)
        metric("Baseline", f"{study.baseline:.1%}", width=95, help="Always naming the largest class.")
    with st.container(horizontal=True):
        help = "Of a whole fit, with any sketch or features and every automatic choice."
        metric("Fit time", duration(fit.seconds), width=95, help=help)
        metric(
            "δ (auto)" if study.delta == "auto" else "δ", f"{float(f'{fit.model.delta_:.2g}'):g}", width=95
        )
    if math.isnan(fit.seconds):
        st.caption("Not timed: the server was busy with another fit.")
    elif fit.is_reused:
        st.caption("This setting reused the factorization of the timed fit.")
    with warnings, working("Checking the fit"):
        cautions = study.warnings
        for caution in cautions:
            if caution.is_grave:
                st.warning(plain(caution))
    _against_exact(study)
    notes(caution for caution in cautions if not caution.is_grave)


def exact_outcome(study: Study, place: str) -> Outcome | None:
    """Of the exact method that the study approximates. If that is slow, None until a button is pressed."""
    if (exact := study.exact()) is None:
        return None
    title, area, estimate = exact.method.title, st.empty(), exact.method.seconds(study.split.size)
    if not (has_outcome(exact) or study.memory.has("other training", factorization_key(exact))):
        if estimate > AFFORDABLE_SECONDS:
            with area.container():
                st.caption(f"{title} would take roughly {estimate:,.0f} s.")
                if not st.button(f"Run {title} to compare", icon=":material/timer:", key=f"exact_{place}"):
                    return None
            area.empty()
        wait_until_quiet(4.0 if estimate > 1 else 1.0)  # The browser is drawing the embedding just now.
    try:
        with working(f"Fitting {title}"):
            return outcome(exact)
    except Refusal as refusal:
        area.caption(plain(in_dashboard_terms(refusal)))
        return None


def _against_exact(study: Study) -> None:
    if (exact := study.exact()) is None:
        return
    title, dimension = exact.method.title, study.method.dimension
    if getattr(study.model, "sketch_size_", 0) == max(study.split.X.shape):
        metric(f"Against {title}", "The same fit")
        return
    if not (found := exact_outcome(study, "scorecard")):
        return
    ratio = found.seconds / study.fit.seconds
    speed = "–" if math.isnan(ratio) else "As fast" if 1 / 1.1 < ratio < 1.1 else speed_up(ratio)
    points = round(100 * (study.held_out.accuracy - found.accuracy), 1)
    detail = f"{points:+.1f} points of accuracy" if points else "The same accuracy"
    metric(
        f"Against {title}",
        speed,
        detail,
        help=f"{title} scores {found.accuracy:.1%} in {duration(found.seconds)}.",
    )
    if dimension and study.dimension is None:
        st.caption(f"{dimension.title}: {study.dimension_used:,} (auto).")
