"""The controls that make a `Setup`. Their keys and option titles are the public form of a URL."""

from __future__ import annotations

import streamlit as st

from fda_core.data import SAMPLES
from fda_core.data.preprocessing import IMPUTATIONS as IMPUTATIONS
from fda_core.data.preprocessing import SCALINGS as SCALINGS
from fda_core.data.statistics import column_moments as column_moments
from fda_core.estimators.methods import METHODS as METHODS
from fda_core.estimators.methods import Method as Method
from fda_core.estimators.methods import delta_scale as delta_scale
from fda_core.numerics.kernels import Kernel as Kernel

from ..analysis import Prepared as Prepared
from ..analysis import prepared as prepared
from ..analysis import sample_source as sample_source
from ..controls import choice as choice
from ..controls import control as control
from ..controls import (
    drop_requests,
    request,
)
from ..controls import log_steps as log_steps
from ..controls import nearest as nearest
from ..controls import segments as segments
from ..controls import several as several
from ..controls import slider as slider
from ..controls import switch as switch
from ..navigation import page
from ..setup import Arguments as Arguments
from ..setup import Design as Design
from ..setup import Setup
from ..setup import Source as Source
from ..uploads import UPLOAD
from ..uploads import attempt as attempt
from ..uploads import uploaded_source as uploaded_source
from ..views.files import file_picker as file_picker
from ..views.files import label_picker as label_picker
from ..views.files import upload_problem as upload_problem
from ..work import remembered as remembered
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
