"""The controls that make a `Study`. Their keys and option titles are the public form of a URL."""

import streamlit as st

from fda_core import Study

from ..controls import drop_requests, open_tab, request
from ..navigation import switch_to
from ..requests import request_study
from ..uploads import UPLOAD, opened_study
from ..work import current
from .data import choose_design, choose_source
from .decision import choose_decision
from .method import choose_method


def sidebar(offers_dimension: bool = True) -> Study:
    data_area, method_area, split_place = st.sidebar.container(), st.sidebar.container(), st.sidebar.empty()
    split_area = split_place.expander("Split and seed")
    data, seed = choose_source(data_area, split_area, offers_upload=True)
    opened = opened_study(data)
    if opened and not opened.has_data:
        split_place.empty()
        study = opened
    else:
        study = choose_design(data, seed, data_area, split_area, st.sidebar.expander("Preprocessing"))
        with method_area:
            study = choose_method(study, offers_dimension)
        with st.sidebar.expander("Priors and threshold"):
            study = choose_decision(study)
    drop_requests()
    # At its own settings, a saved study shows what was fitted then.
    return current(opened if opened and opened.key == study.key else study)


def open_in_explore(study: Study) -> None:
    sizes = study.data.reading if study.is_sample else {}
    request(
        data=study.data.name if study.is_sample else UPLOAD,
        rows=sizes.get("n_samples"),
        columns=sizes.get("n_features"),
    )
    request_study(study)
    open_tab("explore_tab", "Embedding")
    switch_to("explore")
