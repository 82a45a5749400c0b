"""The figures beside the embedding, and the warnings that they call for."""

import math

import streamlit as st

from fda_core import FDA
from fda_core.evaluation.verdict import duration, speed_up

from ..analysis import AFFORDABLE_SECONDS, Result, exact_counterpart
from ..text import plain
from ..work import working
from .common import interval, metric, notes


def scorecard(result: Result) -> None:
    held_out, model = result.held_out, result.model
    help = f"On {len(held_out.rows):,} rows that the fit never saw. Validate gives a steadier estimate."
    metric("Held-out accuracy", f"{held_out.accuracy:.1%}", interval(held_out.accuracy_interval), help=help)
    _warnings(result)
    with st.container(horizontal=True):
        metric("Training", f"{result.training_accuracy:.1%}", width=95)
        metric("Baseline", f"{result.data.baseline:.1%}", width=95, help="Always naming the largest class.")
    with st.container(horizontal=True):
        metric(
            "Fit time",
            duration(result.fit.seconds),
            width=95,
            help="Of a whole fit, with any sketch or features.",
        )
        metric(
            "δ (auto)" if result.setup.delta == "auto" else "δ", f"{float(f'{model.delta_:.2g}'):g}", width=95
        )
    if math.isnan(result.fit.seconds):
        st.caption("Not timed: the server was busy with another fit.")
    elif result.fit.is_reused:
        st.caption("This δ reused the factorization of the timed fit.")
    _against_exact(result)
    notes([*result.data.notes, *(f.text for f in result.data.findings if f.kind != "leak")])


def _warnings(result: Result) -> None:
    if result.is_overfitted:
        st.warning(
            f"**Overfitted.** The training rows score {result.training_accuracy:.0%} and new rows only "
            f"{result.held_out.accuracy:.0%}. Believe the solid points."
        )
    if result.held_out.accuracy_interval[0] <= result.data.baseline:
        st.caption("The interval includes the baseline, so this may be no better than guessing.")
    if result.data.has_unlike_units and (result.model.delta_ > 0 or result.setup.method.kernels):
        st.info("The features differ widely in scale. Standard scaling, under Preprocessing, may do better.")
    for finding in result.data.findings:
        if finding.kind == "leak":
            st.warning(plain(finding.text))
    if isinstance(result.model, FDA) and result.model.n_iter_ >= result.model.max_iter:
        st.warning("The sparse solve did not converge. Use a larger δ, or scale the features.")


def _against_exact(result: Result) -> None:
    exact = result.setup.exact()
    if exact is None:
        return
    if (estimate := exact.method.seconds(result.data.size)) > AFFORDABLE_SECONDS:
        st.caption(f"{exact.method.title} would take roughly {estimate:,.0f} s, so it is not compared here.")
        return
    with working(f"Fitting {exact.method.title}"):
        accuracy, seconds = exact_counterpart(exact)
    ratio = seconds / result.fit.seconds
    speed = "–" if math.isnan(ratio) else "As fast" if 1 / 1.1 < ratio < 1.1 else speed_up(ratio)
    points = 100 * (result.held_out.accuracy - accuracy)
    help = f"{exact.method.title} scores {accuracy:.1%} in {duration(seconds)}."
    metric(f"Against {exact.method.title}", speed, f"{points:+.1f} points of accuracy", help=help)
    if getattr(result.model, "sketch_size_", 0) >= max(result.data.X.shape):
        st.caption("A sketch this large would shrink nothing, so the fit is exact. Try a smaller one.")
