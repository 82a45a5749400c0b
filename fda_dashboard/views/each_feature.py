"""Every feature alone: a table of tests, and a volcano plot."""

import numpy as np
import streamlit as st

from fda_core import Study
from fda_core.data.wording import counted
from fda_core.evaluation import FeatureTests
from fda_core.plots.panel import volcano
from fda_core.study import tables, wording

from ..controls import control, segments
from ..glossary import TERMS, tip
from ..text import plain
from ..work import working
from .common import download_table, show
from .panel import by_class, described

_MOST_ROWS = 50_000


def each_feature_view(study: Study) -> None:
    with working("Testing each feature"):
        tests = study.feature_tests
    st.markdown(plain(wording.describe_tests(tests)), help=tip("F", "p", "q"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sought = control(st.text_input, "Find a feature", "find", "", study.data.name).strip()
        download_table("All features (CSV)", "features.csv", lambda: tables.features(study))
    table = described(study, tests.table.drop(columns="log2 fold change", errors="ignore").reset_index())
    table = table.iloc[tests.order]
    if sought:
        words = table["feature"] + " " + table.get("description", "")
        table = table[words.str.contains(sought, case=False, regex=False)]
    if table.empty:
        st.info(f"No feature has “{plain(sought)}” in its name.")
        return
    formats = {
        name: st.column_config.NumberColumn(
            format="%.2e" if name in ("p", "q") else "%.4g", help=TERMS.get(name)
        )
        for name in table.select_dtypes("number")
    }
    picked = st.dataframe(
        table.iloc[:_MOST_ROWS],
        column_config=formats,
        hide_index=True,
        placeholder="–",
        height=min(290, 38 + 35 * len(table)),
        key=f"features {hash((study.design, sought))}",  # A new table drops the picked row.
        on_select="rerun",
        selection_mode="single-row",
    )["selection"]["rows"]
    st.caption("The strongest come first. Click a heading to sort, or tick a row to plot it.")
    if len(table) > _MOST_ROWS:
        st.caption(f"The first {_MOST_ROWS:,} are listed. The search and the download cover all.")
    by_class(study, tests.features[table.index[picked or [0]]])
    if len(tests.classes) == 2 and tests.table["Cohen's d"].notna().any() and tests.table["p"].notna().any():
        _volcano(tests)


def _volcano(tests: FeatureTests) -> None:
    effects = [name for name in ("log2 fold change", "Cohen's d") if name in tests.table]
    help = (
        "A fold change is a ratio of the class means. Cohen's d is their difference, in standard deviations."
    )
    effect = segments("Size of the difference", "effect", effects, effects[0], help=help)
    show(volcano(tests, effect), "volcano")
    if effect != "Cohen's d":
        st.caption("If your file holds logarithms, use Cohen's d.")
        if missing := np.sum(tests.table[effect].isna() & tests.table["Cohen's d"].notna()):
            st.caption(f"Not drawn: {counted(missing, 'feature')} with a mean of zero or less.")
