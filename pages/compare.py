"""Accuracy against time, for several methods on the same split."""

import streamlit as st

from fda_dashboard.controls import chosen, tabs
from fda_dashboard.sidebar import sidebar
from fda_dashboard.views import compare_panels as views
from fda_dashboard.views.common import data_warnings, heading
from fda_dashboard.views.compare_run import carry_on, choose_plan, current_run, run_again_button
from fda_dashboard.views.paper_table import paper_table_panel
from fda_dashboard.views.scaling import growth_panel

TABS = ["Trade-off", "By dimension", "δ × dimension", "Embeddings", "Scaling", "Table", "For a paper"]

with st.container():
    # Scaling makes its own data, so the sidebar and the plan would do nothing there.
    if chosen("compare_tab", TABS[0], options=TABS) == "Scaling":
        st.subheader("Generated data", anchor=False)
        st.caption("Where the fast methods overtake the exact ones, as the data grows.")
    else:
        study = sidebar(offers_dimension=False)
        heading(study, "Which method is the most accurate here, and which is the fastest.")
        data_warnings(study)
        run = current_run(study)
        plan = choose_plan(study, run)
        fits = carry_on(run, plan, views.preview)

panels = [
    lambda: views.trade_off_panel(study, run, fits),
    lambda: views.dimension_panel(fits),
    lambda: views.heat_map_panel(study, run.benchmark, fits),
    lambda: views.embeddings_panel(study, run.benchmark, fits),
    growth_panel,
    lambda: views.table_panel(fits),
    lambda: paper_table_panel(study, plan, run),
]
tabs("compare_tab", dict(zip(TABS, panels, strict=True)))
run_again_button()
