"""Where the randomized methods overtake the exact ones as the data grows."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd
import streamlit as st

from fda_core.comparison import SHAPES, growth, overtaking_size, title, wait_until_quiet
from fda_core.estimators import METHODS
from fda_core.plots.trade_offs import growth_curves

from ..controls import segments, slider
from ..work import remembered, working
from .common import show
from .compare_run import Plan


def growth_panel(plan: Plan, heading: Any) -> None:
    """It takes over the page's `heading`, since the chosen data plays no part here."""
    with heading.container(), st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Generated data", anchor=False, width="content")
        st.caption("How fit time grows with its size. The sidebar's data and settings play no part here.")
    controls, outcomes = st.columns(2, vertical_alignment="center")
    with controls, st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        side = segments("Grow the number of", "grow", list(SHAPES), "rows", format_func=str.title)
        dimension = slider(
            "Sketch or feature dimension", "growth_dimension", [200, 500, 1000, 2000], 1000, width=240
        )
    keys = [key for key in plan.methods if key in METHODS and METHODS[key].approximates] or ["sketched"]
    identity, place = (side, dimension, plan.budget, *keys), st.empty()

    def measure() -> pd.DataFrame:
        seconds: dict[str, dict[int, float]] = {}
        with working("Timing larger and larger data"):
            for size, fit in growth(side, keys, dimension, 2 * plan.budget):
                seconds.setdefault(fit.trial.method, {})[size] = fit.fit_seconds
                if fit.trial.method == keys[-1] and fit.fit_seconds > 0.02:
                    with place:
                        show(growth_curves(pd.DataFrame(seconds), side), f"growth {size}")
                    wait_until_quiet(1.0)
        return pd.DataFrame(seconds)

    table = remembered("growth", identity, measure, keep=4)
    with place:
        show(growth_curves(table, side), "growth", has_buttons=True)
    lines = []
    for key in keys:
        exact = str(METHODS[key].approximates)
        if key not in table or exact not in table:
            lines.append(f"- {title(key)} could not be timed against {title(exact)} within the budget.")
            continue
        size = overtaking_size(table[key], table[exact])
        outcome = (
            f"does not overtake {title(exact)} in this range"
            if math.isnan(size)
            else f"is ahead of {title(exact)} from {size:,.0f} {side}"
        )
        lines.append(f"- {title(key)} {outcome}.")
    outcomes.markdown("\n".join(lines))
    n, p = SHAPES[side][0]
    other = f"{p:,} features" if side == "rows" else f"{n:,} rows"
    st.caption(
        f"On generated data with {other} and δ auto, within twice the time budget. A line ends where a fit "
        "would take too long."
    )
