"""The plan on repeated splits of several data sets, as a table of mean ± SD."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from fda_core import Study, compare, comparison_table, load_sample
from fda_core.comparison import peer_settings
from fda_core.data import SAMPLES
from fda_core.runtime import tracked

from ..controls import segments, several, slider
from ..text import in_dashboard_terms, plain
from ..timing import my_turn
from ..work import on_request, remembered
from .common import download, notes
from .compare_run import Plan, Run

_FILES = {"csv": ("CSV", "csv"), "markdown": ("Markdown", "md"), "latex": ("LaTeX", "tex")}


def paper_table_panel(study: Study, plan: Plan, run: Run) -> None:
    titles = {key: sample.title for key, sample in SAMPLES.items() if sample.title != study.title}
    wide, *narrow = st.columns([5, 2, 3], gap="medium")
    with wide:
        others = several("More data sets", "data_sets", list(titles), [], format_func=titles.get)
    with narrow[0]:
        n_splits = slider("Splits", "splits", [2, 3, 5, 10, 20], 5)
    with narrow[1]:
        is_swept = (
            bool(plan.dimensions)
            and segments("Size", "table_dimension", ["Default", "As above"], "Default") != "Default"
        )
    test_size = study.design.test_size or 0.3
    arguments: dict[str, Any] = {
        "methods": plan.methods,
        "dimensions": plan.dimensions if is_swept else "auto",
        "n_seeds": len(plan.seeds),
        "n_splits": n_splits,
        "test_size": test_size,
        "time_budget": plan.budget * n_splits,
        "random_state": study.design.seed,
    }

    steps = dict(study.design.preprocessing)

    def fits_of(key: str | None) -> pd.DataFrame:
        """None is the current data. A δ or γ in its units would not suit the others."""
        shared: dict[str, Any] = arguments | {
            "preprocessing": steps,
            "keep_groups": study.design.keep_groups,
            "turn": my_turn,
        }
        if key is None:
            return compare({study.title: study.split.data}, **shared, **run.settings)
        settings = {name: value for name, value in run.settings.items() if name not in ("delta", "gamma")}
        return compare({titles[key]: load_sample(key, random_state=study.design.seed)}, **shared, **settings)

    identity = *arguments.values(), *run.settings.items(), *steps.items(), study.design.keep_groups

    def compute() -> list[pd.DataFrame]:
        return [
            remembered("paper fits", (key or study.design, identity), partial(fits_of, key), len(SAMPLES) + 1)
            for key in tracked([None, *others])
        ]

    seconds = n_splits * (min(run.benchmark.spent, plan.budget) + plan.budget * len(others))
    if parts := on_request("paper table", (study.design, identity, *others), compute, seconds, "Comparing"):
        fits = pd.concat(parts, ignore_index=True)
        cells = comparison_table(fits)
        st.dataframe(cells, hide_index=True)
        st.caption(
            f"Mean ± standard deviation over {n_splits} random splits that hold out {test_size:.0%}, and "
            "over the seeds. Each split has the whole time limit. Every data set is prepared as the sidebar "
            "says" + (", and the added ones have automatic δ and γ." if others else ".")
        )
        with st.container(horizontal=True):
            for format, (label, suffix) in _FILES.items():
                text = str(comparison_table(fits, format))
                encoding = "utf-8-sig" if format == "csv" else "utf-8"  # Excel needs the mark.
                download(label, f"comparison.{suffix}", partial(text.encode, encoding))
        for part in parts:
            st.markdown(f"**{plain(part['data'].iloc[0])}.** {plain(part.attrs['verdict'])}")
            notes(map(in_dashboard_terms, part.attrs["notes"]))
        notes(peer_settings(fits["method"]))
