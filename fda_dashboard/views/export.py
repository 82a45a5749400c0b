"""Everything that can be taken away from a fit."""

import streamlit as st

from fda_core import Study
from fda_core.study import tables
from fda_core.study.drawing import Drawing
from fda_core.study.report import figure_page, report

from ..chart import show_for_saving
from .common import download, download_table
from .picture import chosen_view, lasting_figure


def export_panel(study: Study) -> None:
    drawing, files = Drawing(study, chosen_view(study)), st.container(horizontal=True)
    help = (
        "Ids, such as patient numbers, show when a reader points at a sample. The CSV files always have them."
    )
    ids = st.checkbox(
        "Include sample ids in the report and the figure", key=f"ids {hash(study.data)}", help=help
    )
    # The browser draws the SVG and the PNG, so the server needs no browser of its own.
    chart = show_for_saving(lasting_figure(drawing), f"export {len(drawing.picture.titles)}")
    with files:
        download("Report (HTML)", "report.html", lambda: report(study, drawing, chart, ids), type="primary")
        download("Figure (HTML)", "embedding.html", lambda: figure_page(chart, drawing.caption(), ids))
        download("Script (Python)", "analysis.py", study.script)
        download_table("Scores (CSV)", "scores.csv", lambda: tables.scores(study))
        download_table("Loadings (CSV)", "loadings.csv", lambda: tables.loadings(study))
        download_table("Features (CSV)", "features.csv", lambda: tables.features(study))
        download_table("Predictions (CSV)", "predictions.csv", lambda: tables.predictions(study))
    with st.expander("The script"):
        st.code(study.script())
