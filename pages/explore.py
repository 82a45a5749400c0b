"""One method on one data set: the embedding, how well it predicts, and what it took."""

import streamlit as st

from fda_dashboard.controls import tabs
from fda_dashboard.navigation import PageEnd
from fda_dashboard.showcases import showcase_links
from fda_dashboard.sidebar import sidebar
from fda_dashboard.text import plain
from fda_dashboard.views.classify import classify_panel
from fda_dashboard.views.common import heading
from fda_dashboard.views.curves import curves_panel
from fda_dashboard.views.export import export_panel
from fda_dashboard.views.interpretation import features_panel
from fda_dashboard.views.picture import picture_panel
from fda_dashboard.views.saving import save_button
from fda_dashboard.views.scorecard import scorecard, timed_fit
from fda_dashboard.views.search import best_button
from fda_dashboard.views.selection import confusion_panel
from fda_dashboard.views.statistics import statistics_panel
from fda_dashboard.work import working

study = sidebar()
if not study.has_data:
    st.subheader(plain(study.title), anchor=False)
    st.caption(f"A saved model: {study.method.title}, learned from {study.predictor.n_samples:,} samples.")
    tabs("model_tab", {"Classify": lambda: classify_panel(study)})
    raise PageEnd

title = heading(study)
with working(f"Fitting {study.method.title}"):
    seconds = timed_fit(study)
if study.delta == "auto":
    st.session_state.automatic_delta = {hash(study.training_key): study.model.delta_}

views, scores = st.columns([3.3, 1], gap="medium")
with views:
    tabs(
        "explore_tab",
        {
            "Embedding": lambda: picture_panel(study),
            "Confusion": lambda: confusion_panel(study),
            "Trade-offs": lambda: curves_panel(study),
            "Features": lambda: features_panel(study),
            "Statistics": lambda: statistics_panel(study),
            "Classify": lambda: classify_panel(study),
            "Export": lambda: export_panel(study),
        },
    )
with title:
    save_button(study)
with scores:
    scorecard(study, seconds)
    best_button(study)
    if study.is_sample:
        showcase_links()
