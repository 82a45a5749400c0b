"""Accuracy against time, for several methods on the same split."""

import streamlit as st

from fda_core.comparison import Significance
from fda_dashboard.controls import tabs
from fda_dashboard.sidebar import sidebar
from fda_dashboard.views import compare_panels as views
from fda_dashboard.views.common import data_warnings, heading
from fda_dashboard.views.compare_run import carry_on, choose_plan, current_run, run_again_button
from fda_dashboard.views.paper_table import paper_table_panel
from fda_dashboard.views.scaling import growth_panel

study = sidebar(offers_dimension=False)
top = st.empty()
with top.container():
    heading(study, "What randomizing costs in accuracy, and saves in time.")
    data_warnings(study)
run = current_run(study)
plan = choose_plan(study, run)
fits = carry_on(run, plan, views.preview)
standings = Significance(fits)

tabs(
    "compare_tab",
    {
        "Trade-off": lambda: views.trade_off_panel(study, run, fits, standings.table),
        "By dimension": lambda: views.dimension_panel(standings),
        "δ × dimension": lambda: views.heat_map_panel(study, run.arena, standings.table),
        "Embeddings": lambda: views.embeddings_panel(study, run.arena, fits),
        "Scaling": lambda: growth_panel(plan, top),
        "Table": lambda: views.table_panel(fits),
        "For a paper": lambda: paper_table_panel(study, plan, run),
    },
)
run_again_button()
