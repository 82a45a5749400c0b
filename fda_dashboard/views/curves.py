"""What δ and the dimension do to this study's held-out result. A click on a curve adopts the setting."""

from functools import partial

import streamlit as st

from fda_core import Study
from fda_core.plots.curves import accuracy_curve, time_curve
from fda_core.study import curves

from ..controls import request
from ..requests import request_delta
from ..timing import fit_seconds, my_turn
from ..work import on_request
from .common import show
from .scorecard import exact_outcome


def curves_panel(study: Study) -> None:
    charts = st.container()
    st.caption(
        "A small δ (delta) follows the training rows closely, and a large one damps their detail. Click a "
        "point to adopt its setting. One that is picked for its held-out accuracy flatters that accuracy a "
        "little: Validate gives a steadier figure."
    )
    exact = {}
    if (rival := study.exact()) and (outcome := exact_outcome(study, "curves")):
        exact[rival.method.title] = outcome
    accuracies = {name: outcome.accuracy for name, outcome in exact.items()}
    with charts:
        _against_delta(study, accuracies)
        if dimension := study.method.dimension:
            _against_size(study, dimension.title, accuracies, {n: o.seconds for n, o in exact.items()})


def _against_delta(study: Study, exact: dict[str, float]) -> None:
    steps, seconds = curves.delta_grid(study)
    compute = partial(curves.accuracies, study, steps)
    if values := on_request("delta curve", study.replace(delta=None).key, compute, seconds, "Trying each δ"):
        points = dict(zip(steps, values, strict=True))
        chart = accuracy_curve("Regularization δ", points, study.model.delta_, study.held_out, exact)
        show(chart, "delta curve", lambda picked: request_delta(picked[0]) if picked else None)


def _against_size(
    study: Study, title: str, exact_accuracy: dict[str, float], exact_seconds: dict[str, float]
) -> None:
    steps, seconds = curves.dimension_steps(study)

    def compute() -> list[curves.Outcome]:
        with my_turn():
            return curves.outcomes(study, steps)

    identity, now = study.replace(dimension=None).key, study.dimension_used
    if outcomes := on_request("dimension curve", identity, compute, seconds, "Trying each size"):
        accuracies, times = (dict(zip(steps, each, strict=True)) for each in zip(*outcomes, strict=True))
        charts = {
            "accuracy curve": accuracy_curve(title, accuracies, now, study.held_out, exact_accuracy),
            "seconds curve": time_curve(title, times, (now, fit_seconds(study)), exact_seconds),
        }
        for (key, chart), column in zip(charts.items(), st.columns(2), strict=True):
            with column:
                show(chart, key, lambda picked: request(dimension=picked[0]) if picked else None)
