"""One button that finds the best method, and what it tried."""

import streamlit as st

from fda_core import Study

from ..controls import request
from ..glossary import TERMS, tip
from ..requests import request_method
from ..work import working
from .common import numbers


def best_button(study: Study) -> None:
    help = (
        "Tries straight and curved boundaries with each classifier, and takes the simplest of the best. Only "
        f"training rows are used, so the held-out accuracy stays honest.\n\n{tip('cross-validation')}"
    )
    if st.button("Find the best method", icon=":material/auto_awesome:", help=help):
        with working("Trying each method"):
            request_method(study.best())
        request(threshold=None)  # It was for another model's probabilities.
        st.rerun()
    if search := study.replace(threshold=None).search:
        st.caption(f"The best of {len(search.titles)} is {search.titles[search.chosen]}.")
        with st.popover("What was tried"):
            table = search.table.assign(accuracy=[f"{share:.1%}" for share in search.accuracy])
            numbers(table, "%.3f", {"Brier score": TERMS["Brier score"]}, width="content")
            st.caption("Cross-validated on the training rows. The Brier score decides: lower is better.")
