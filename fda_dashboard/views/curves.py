"""What δ and the dimension do to this study's held-out result. A click on a curve adopts the setting."""

from functools import partial

import streamlit as st

from fda_core import Study
from fda_core.plots.curves import setting_curve
from fda_core.study import curves

from ..controls import request
from ..requests import request_delta
from ..timing import fit_seconds, my_turn
from ..work import on_request
from .common import show
from .scorecard import exact_outcome


def curves_panel(study: Study) -> None:
    delta_area, dimension_area = st.container(), st.container()
    st.caption(
        "Click a point to adopt its setting. One that is picked for its held-out accuracy flatters that "
        "accuracy a little: Validate gives a steadier figure."
    )
    exact = study.exact()
    reference = exact and exact_outcome(study, "curves")
    with delta_area:
        _against_delta(study, (exact.method.title, reference.accuracy) if exact and reference else None)
    if not (dimension := study.method.dimension):
        dimension_area.caption(
            "Choose a sketch or random features to see accuracy and time against their size."
        )
        return
    with dimension_area:
        steps, seconds = curves.dimension_steps(study)

        def compute() -> list[curves.Outcome]:
            with my_turn():
                return curves.outcomes(study, steps)

        if not (
            outcomes := on_request(
                "dimension curve", study.replace(dimension=None).key, compute, seconds, "Trying each size"
            )
        ):
            return
        now = curves.Outcome(study.held_out.accuracy, fit_seconds(study))
        for measure, column in zip(now._fields, st.columns(2), strict=True):
            values, current = (
                [getattr(o, measure) for o in outcomes],
                (study.dimension_used, getattr(now, measure)),
            )
            level = (exact.method.title, getattr(reference, measure)) if exact and reference else None
            with column:
                chart = setting_curve(dimension.title, steps, measure, values, current, level)
                show(
                    chart, f"{measure} curve", lambda picked: request(dimension=picked[0]) if picked else None
                )


def _against_delta(study: Study, exact: tuple[str, float] | None) -> None:
    steps, seconds = curves.delta_grid(study)
    compute = partial(curves.accuracies, study, steps)
    if values := on_request("delta curve", study.replace(delta=None).key, compute, seconds, "Trying each δ"):
        chart = setting_curve(
            "δ", steps, "accuracy", values, (study.model.delta_, study.held_out.accuracy), exact
        )
        show(chart, "delta curve", lambda picked: request_delta(picked[0]) if picked else None)
