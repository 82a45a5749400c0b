"""Short lessons, for a projector or a phone."""

from importlib import resources

import streamlit as st

from fda_dashboard.address import show_only
from fda_dashboard.controls import segments
from fda_dashboard.glossary import tip
from fda_dashboard.sidebar import open_in_explore
from fda_dashboard.views import lessons
from fda_dashboard.views.common import show
from fda_dashboard.work import working

st.html(f"<style>{resources.files(lessons).joinpath('lessons.css').read_text('utf-8')}</style>")
titles = list(lessons.LESSONS)
title = segments("Lesson", "lesson", titles, titles[0], label_visibility="collapsed", width="stretch")
lesson = lessons.LESSONS[title]
show_only(("lesson", *lesson.settings))
st.container(key="lesson_text").markdown(lesson.text)

with st.container(key="lesson_scene"):
    controls = st.container(key="lesson_controls", horizontal=True, vertical_alignment="center")
    with working("Working it out"), controls:
        scene = lesson.scene()
    if scene.images:
        st.html(scene.images)
    for i, (column, chart) in enumerate(zip(st.columns(2, gap="medium"), scene.figures, strict=True)):
        with column:
            show(chart, f"lesson figure {i}")
    st.container(key="lesson_reading").markdown(scene.reading)

theory, practice = st.columns(2, gap="medium")
with theory, st.container(key="lesson_formula", border=True):
    st.markdown("**In symbols**")
    st.latex(lesson.formula)
    st.markdown(lesson.symbols)
    st.expander("The words of this lesson").markdown(tip(*lesson.terms))
with practice, st.container(key="lesson_question", border=True):
    st.markdown(f"**Try this.** {lesson.question}")
    # Its key closes it for the next lesson.
    st.expander("Answer", key=f"answer {title}").markdown(lesson.answer)
    for label, study in scene.links.items():
        if st.button(label, icon=":material/arrow_forward:"):
            open_in_explore(study)
