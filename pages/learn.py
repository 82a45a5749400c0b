"""Short lessons, sized for a projector."""

import streamlit as st

from fda_core.plots.lessons import for_a_projector
from fda_dashboard.controls import segments
from fda_dashboard.sidebar import open_in_explore
from fda_dashboard.views.common import show
from fda_dashboard.views.lessons import LESSONS
from fda_dashboard.work import working

titles = list(LESSONS)
title = segments("Lesson", "lesson", titles, titles[0], label_visibility="collapsed", width="stretch")
explanation = st.container(key="lesson_text", horizontal=True, vertical_alignment="center", gap="medium")
controls, pictures = st.columns([1, 3], gap="medium")

with controls, st.container(key="lesson_controls"):
    with working("Working it out", pictures):
        lesson = LESSONS[title]()
    st.markdown(lesson.reading)
    if st.button("Open this case in Explore", icon=":material/arrow_forward:", type="tertiary"):
        open_in_explore(lesson.study)
explanation.markdown(lesson.text, width="stretch")
explanation.latex(lesson.formula, width="content")
for i, (column, chart) in enumerate(zip(pictures.columns(len(lesson.figures)), lesson.figures, strict=True)):
    with column:
        show(for_a_projector(chart), f"lesson figure {i}")
if lesson.markers:
    pictures.caption(lesson.markers)
