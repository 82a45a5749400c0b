"""Everything that can be taken away from a fit."""

import streamlit as st

from ..analysis import Result
from ..exports import tables
from ..exports.pages import figure_page, report
from ..exports.script import script
from .common import download, download_table
from .picture import Drawing, current_view


def export_panel(result: Result) -> None:
    drawing = Drawing(result, current_view(result))
    page = figure_page(drawing.figure(400))
    with st.container(horizontal=True):
        download(
            "Report (HTML)",
            "report.html",
            lambda: report(result, drawing.figure(), drawing.caption()),
            type="primary",
        )
        download("Figure (HTML)", "embedding.html", lambda: page)
        download("Script (Python)", "analysis.py", lambda: script(result))
        download_table("Scores (CSV)", "scores.csv", lambda: tables.scores(result))
        download_table("Loadings (CSV)", "loadings.csv", lambda: tables.loadings(result))
        download_table("Predictions (CSV)", "predictions.csv", lambda: tables.labelled_predictions(result))
    # The browser draws the SVG and the PNG, so the server needs no browser of its own.
    st.iframe(page, height=465)
    with st.expander("The script"):
        st.code(script(result))
