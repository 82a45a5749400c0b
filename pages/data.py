"""Bring in a file, check how it was read, and prepare it."""

import streamlit as st

from fda_core import Study
from fda_core.data import SAMPLES, health_report
from fda_dashboard import file_widgets
from fda_dashboard.navigation import PageEnd
from fda_dashboard.sidebar.data import choose_design, choose_source
from fda_dashboard.text import plain
from fda_dashboard.uploads import attempt, opened_study
from fda_dashboard.views.dataset import health, overview
from fda_dashboard.views.preparation import before_and_after
from fda_dashboard.work import shared

data_area, split_area = st.sidebar.container(), st.sidebar.expander("Split and seed")
source, seed = choose_source(data_area, split_area, offers_upload=False)
file_widgets.upload_prompt()

latest = attempt()
if latest and latest.error and not latest.is_waiting:
    file_widgets.unread_file(latest)
    st.divider()

plain_study = Study(source)
st.subheader(plain(plain_study.title), anchor=False)
if opened := opened_study(source):
    file_widgets.saved_reading(opened)
else:
    is_sample = plain_study.is_sample
    st.caption(SAMPLES[source.name].about if is_sample else "Your file. Every guess can be changed below.")
if not plain_study.has_data:
    raise PageEnd
summary = st.container()
if latest and latest.data is source and not opened:
    file_widgets.reading_options(latest)

preparation = st.sidebar.expander("Preprocessing", expanded=True)
preparation.caption("Each step is learned on the training rows only.")
study = choose_design(source, seed, data_area, split_area, preparation)
design = study.design
data = design.dataset()
with summary:
    overview(data)
health(shared("health", design, lambda: health_report(data)), data.notes)
before_and_after(study)
