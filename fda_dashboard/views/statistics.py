"""The classical tables."""

import numpy as np
import streamlit as st

from fda_core import Study
from fda_core.evaluation import CanonicalAnalysis
from fda_core.plots.features import residuals

from ..controls import request
from ..glossary import TERMS, tip
from ..navigation import page
from ..work import working
from .common import download_table, numbers, show

_MOST_ROWS = 2000
_READINGS = {
    "Eigenvalues": "How well each axis separates the classes. λ is the share of the axis's spread that lies "
    "between them. LD1 is the best axis, and LD2 the next.",
    "Wilks' Λ": TERMS["Wilks' Λ"] + " Each row tests its axis together with all later ones.",
    "Group means": "The mean of each feature in each class.",
    "Group standard deviations": "The spread of each feature in each class.",
    "Coefficients": "How far one unit of a feature moves a sample along each axis.",
    "Standardized coefficients": "The same for one standard deviation within the classes, so that features "
    "in different units can be compared.",
    "Structure coefficients": "The correlation of each feature with each axis, within the classes.",
    "Classification functions": "To classify a sample by hand, multiply its values by a class's column, sum "
    "them, and add the constant. The class with the largest total is the prediction.",
    "Centroids": "Where the average of each class lies on the axes.",
    "Squared Mahalanobis distances": "How far apart the class averages are, in units of the spread within "
    "the classes.",
}


def statistics_panel(study: Study) -> None:
    with working("Fitting all rows"):
        tables = (statistics := study.statistics).tables()
    steps = study.design.preprocessor()
    is_transformed = steps.log or steps.tfidf or steps.normalize or steps.words
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"Of all {statistics.n:,} labelled samples, in the units of the file"
            f"{' after its preprocessing, but for scaling' if is_transformed else ''}. R, SAS and SPSS use "
            "Exact FDA with δ = 0.",
            help=tip("FDA", "δ"),
        )
        if study.method_key != "exact" or study.delta:
            st.button("Match them", on_click=lambda: request(method="exact", regularization="0"))
    for i, (title, table) in enumerate(tables.items()):
        with st.expander(title, expanded=i < 2):
            st.caption(statistics.box_m.reading if title == "Box's M" else _READINGS[title])
            numbers(table.iloc[:_MOST_ROWS], "%.7g", width="content")
            if len(table) > _MOST_ROWS:
                st.caption(f"The first {_MOST_ROWS:,} rows are shown. The download has all.")
                download_table(f"{title} (CSV)", f"{title.lower()}.csv", table.reset_index)
            if title == "Wilks' Λ":
                _without_p_values(statistics)
    if "Box's M" not in tables:
        st.caption(statistics.box_m.reading)
    if len(errors := getattr(study.model, "residuals_", ())):
        with st.expander("Refinement of the sketch"):
            show(residuals(np.asarray(errors)))


def _without_p_values(statistics: CanonicalAnalysis) -> None:
    if reason := statistics.why_no_p_values():
        st.caption(f"The classical p-values do not hold here, because {reason}.")
        st.page_link(page("validate"), label="Use the permutation test", icon=":material/arrow_forward:")
