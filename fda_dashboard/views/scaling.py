"""Where the randomized methods overtake the exact ones as the data grows."""

from __future__ import annotations

import math

import pandas as pd
import streamlit as st

from fda_core.comparison import SHAPES, growth, overtaking_size, takes_dimension, title
from fda_core.estimators import METHODS
from fda_core.plots.trade_offs import growth_curves

from ..controls import segments, several, slider
from ..timing import my_turn, wait_until_quiet
from ..work import remembered, working
from .common import show

_SECONDS = 40


def growth_panel() -> None:
    options = [key for key, method in METHODS.items() if method.approximates]
    keys = several("Fast methods to time", "growth_methods", options, ["sketched"], format_func=title)
    if not keys:
        st.info("Choose a method, to time it against the exact one.")
        return
    controls, outcomes = st.columns(2, vertical_alignment="center")
    with controls, st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        side = segments("Grow the number of", "grow", list(SHAPES), "rows", format_func=str.title)
        dimension = 1000
        if any(map(takes_dimension, keys)):
            help = "Of a sketch, or the number of random features or landmarks."
            dimension = slider("Size", "growth_dimension", [200, 500, 1000, 2000], 1000, width=240, help=help)
    identity, place = (side, dimension, *keys), st.empty()

    def measure() -> pd.DataFrame:
        seconds: dict[str, dict[int, float]] = {}
        with working("Timing larger and larger data"):
            for size, fit in growth(side, keys, dimension, _SECONDS, my_turn):
                seconds.setdefault(fit.trial.method, {})[size] = fit.fit_seconds
                if fit.trial.method == keys[-1] and fit.fit_seconds > 0.02:
                    with place:
                        show(growth_curves(pd.DataFrame(seconds), side), f"growth {size}")
                    wait_until_quiet(1.0)
        return pd.DataFrame(seconds)

    table = remembered("growth", identity, measure, keep=4)
    with place:
        show(growth_curves(table, side), "growth")
    lines = []
    for key in keys:
        exact = str(METHODS[key].approximates)
        if key not in table or exact not in table:
            lines.append(f"- {title(key)} could not be timed against {title(exact)} in the time.")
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
        f"On generated data with {other}, for up to {_SECONDS} seconds. A line ends where a fit "
        "would take too long."
    )
