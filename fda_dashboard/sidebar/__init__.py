"""The controls that make a `Setup`. Their keys and option titles are the public form of a URL."""

import streamlit as st

from fda_core.data import SAMPLES

from ..controls import drop_requests, request
from ..navigation import page
from ..setup import Setup
from ..uploads import UPLOAD
from .data import choose_design, choose_seed, choose_source
from .method import choose_method, request_delta


def sidebar(offers_dimension: bool = True) -> Setup:
    with st.sidebar:
        data_area, method_area = st.container(), st.container()
        split_area = st.expander("Split and seed")
        seed = choose_seed(split_area)
        with data_area:
            source = choose_source(seed, offers_upload=True)
        design = choose_design(source, seed, split_area, st.expander("Preprocessing"))
        with method_area:
            setup = choose_method(design, offers_dimension)
    drop_requests()
    return setup


def open_in_explore(setup: Setup) -> None:
    design, source = setup.design, setup.design.source
    sizes = dict(source.arguments) if source.name in SAMPLES else {}
    settings = dict.fromkeys(["kernel", "gamma", "degree", "n_iter", "reduction"]) | dict(setup.settings)
    preprocessing = {"impute": None, "log": None, "tfidf": None, "scaling": "none", "top_k": None}
    request(
        data=UPLOAD if source.digest else source.name,
        rows=sizes.get("n_samples"),
        columns=sizes.get("n_features"),
        seed=design.seed,
        published=design.test_size is None,
        held_out=design.test_size and round(100 * design.test_size),
        groups=design.uses_groups,
        leave_out=list(design.left_out),
        shuffle=design.is_shuffled,
        method=setup.method_key,
        dimension=setup.dimension,
        **preprocessing | dict(design.preprocessing),
        **settings,
    )
    request_delta(setup.delta)
    st.switch_page(page("explore"))
