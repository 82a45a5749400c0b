"""The controls that make a `Setup`. Their keys and option titles are the public form of a URL."""

from __future__ import annotations

from typing import Any

import numpy as np
import streamlit as st

from fda_core.data import SAMPLES
from fda_core.data.preprocessing import IMPUTATIONS, SCALINGS
from fda_core.data.statistics import column_moments
from fda_core.estimators.methods import METHODS, Method, delta_scale
from fda_core.numerics.kernels import Kernel

from .analysis import Prepared, prepared, sample_source
from .controls import (
    choice,
    control,
    drop_requests,
    log_steps,
    nearest,
    request,
    segments,
    several,
    slider,
    switch,
)
from .navigation import page
from .setup import Arguments, Design, Setup, Source
from .uploads import UPLOAD, attempt, uploaded_source
from .views.files import file_picker, label_picker, upload_problem
from .work import remembered

KERNEL_TITLES = {"rbf": "RBF", "laplacian": "Laplacian", "poly": "Polynomial", "linear": "Linear"}
_INNER_SOLVERS = {m.fixed["reduction"]: m.title for m in METHODS.values() if "reduction" in m.fixed}
_SIZES = [m * 10**k for k in range(1, 6) for m in (1, 2, 3, 4, 5, 6)]
_MOST_GENERATED_CELLS = 60_000_000
_DELTA_HELP = (
    "δ² is added to the diagonal of the covariance, so δ is in the units of the features. "
    "Auto chooses it from the training rows. 0 is classical LDA, by pseudo-inverse if need be."
)


def sidebar(offers_dimension: bool = True) -> Setup:
    with st.sidebar:
        data_area, method_area = st.container(), st.container()
        split_area = st.expander("Split and seed")
        seed = choose_seed(split_area)
        with data_area:
            source = choose_source(seed, offers_upload=True)
        design = choose_design(source, seed, split_area, st.expander("Preprocessing"))
        with method_area:
            setup = _choose_method(design, offers_dimension)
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


def request_delta(delta: float | str) -> None:
    if delta in ("auto", 0):
        request(regularization="Auto" if delta else "0")
    else:
        request(regularization="Manual", delta=delta)


def choose_seed(area: Any) -> int:
    help = "Decides the split, the random sketch or features, and generated data."
    return control(area.number_input, "Seed", "seed", 0, min_value=0, max_value=10**9, value=0, help=help)


def choose_source(seed: int, offers_upload: bool) -> Source:
    upload, latest = uploaded_source(), attempt()
    titles = ({UPLOAD: "Your file"} if upload else {}) | {key: s.title for key, s in SAMPLES.items()}
    name = choice("Data set", "data", list(titles), "iris", format_func=titles.get)
    source = upload if upload and name == UPLOAD else _sized_sample(name, seed)
    if offers_upload:
        if latest and (name == UPLOAD or latest.error):
            upload_problem(latest)
            label_picker(latest, "sidebar")
        file_picker("Upload a file", "sidebar_file", label_visibility="collapsed")
    return source


def _sized_sample(name: str, seed: int) -> Source:
    sample = SAMPLES[name]
    if sample.n_samples is None:
        return sample_source(name)
    with st.expander("Size"):
        sizes = {"n_samples": slider("Rows", "rows", _SIZES[1:], sample.n_samples, name)}
        if sample.n_features:
            most = _MOST_GENERATED_CELLS // (100 if name == "sparse" else sizes["n_samples"])
            columns = slider("Features", "columns", _SIZES[:-5], sample.n_features, name)
            sizes["n_features"] = min(columns, most)
            if columns > most:
                st.caption(f"Cut to {most:,} features, to stay within {_MOST_GENERATED_CELLS:,} cells.")
    return sample_source(name, **sizes, random_state=seed)


def choose_design(source: Source, seed: int, split_area: Any, preprocessing_area: Any) -> Design:
    data, about = source.dataset, source.name
    with split_area:
        is_published = data.is_test is not None and switch(
            "Use the published split", "published", True, about
        )
        percent = None if is_published else slider("Held out (%)", "held_out", range(10, 55, 5), 30)
        help = "Rows of one subject or batch are held out together, here and when δ is chosen."
        uses_groups = data.groups is not None and switch(
            "Keep groups whole", "groups", True, about, help=help
        )
    with preprocessing_area:
        preprocessing = _choose_preprocessing(source)
        classes = source.classes.tolist()
        left_out = several(
            "Classes left out", "leave_out", classes, [], (about, *classes), placeholder="None"
        )
        help = "A reality check: whatever still looks good with random labels is overfitting."
        is_shuffled = switch("Shuffle the labels", "shuffle", about=about, help=help)
    return Design(
        source, seed, percent and percent / 100, uses_groups, preprocessing, tuple(left_out), is_shuffled
    )


def _choose_preprocessing(source: Source) -> Arguments:
    """Only the steps that differ from the `Preprocessor`'s defaults."""
    about, p = source.name, source.dataset.X.shape[1]
    usual = "none" if source.digest else SAMPLES[about].scaling or "none"
    steps: dict[str, Any] = {}
    if source.has_gaps:
        steps["impute"] = choice("Fill missing values with", "impute", IMPUTATIONS, "median", about)
    steps["log"] = switch("Logarithm", "log", about=about, help="A shifted log that keeps zero at zero.")
    if remembered("is counts", source, lambda: not source.dataset.X.min() < 0):
        steps["tfidf"] = switch("Tf-idf, for counts", "tfidf", about=about)
    scalings = [scaling or "none" for scaling in SCALINGS]
    steps["scaling"] = segments("Scaling", "scaling", scalings, usual, about, format_func=str.title)
    counts = [*(k for k in (2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000) if k < p), "all"]
    steps["top_k"] = slider("Features kept", "top_k", counts, "all", (about, p), help="The best by ANOVA F.")
    return tuple((name, v) for name, v in steps.items() if v not in (False, "median", "none", "all"))


def _choose_method(design: Design, offers_dimension: bool) -> Setup:
    source = design.source
    usual = "exact" if source.digest else SAMPLES[source.name].method
    key = choice(
        "Method", "method", list(METHODS), usual, source.name, format_func=lambda k: METHODS[k].title
    )
    method, data = METHODS[key], prepared(design)
    st.caption(method.about)
    delta_area, dimension = st.container(), None
    if method.dimension and offers_dimension:
        choices = method.dimension.choices(data.size)
        default = min(method.dimension.default(data.size), choices[-1])
        dimension = slider(
            method.dimension.title, "dimension", choices, default, (method.dimension.title, *choices)
        )
        dimension = None if dimension == default else dimension
    settings = _choose_settings(method, data, design)
    with delta_area:
        delta = _choose_delta(Setup(design, key, settings=settings))
    return Setup(design, key, delta, dimension, settings)


def _choose_settings(method: Method, data: Prepared, design: Design) -> Arguments:
    """Only those that differ from the estimator's defaults."""
    chosen: dict[str, Any] = {}
    about = design.source.name
    if method.takes("n_iter"):
        help = "Conjugate-gradient steps from the sketch toward the exact answer."
        chosen["n_iter"] = slider(
            "Refinement steps", "n_iter", [0, 1, 2, 3, 5, 10, 20, 50], 0, about, help=help
        )
    if method.kernels:
        kernel = choice("Kernel", "kernel", method.kernels, "rbf", about, format_func=KERNEL_TITLES.get)
        chosen["kernel"] = kernel
        if kernel != "linear":
            usual = remembered(
                "gamma", (design, kernel), lambda: Kernel.for_data(data.X, kernel, "auto").gamma
            )
            steps = ["auto", *log_steps(usual / 100, usual * 100)]
            help = f"A larger γ bends the boundaries more. Auto is {usual:.2g} here."
            chosen["gamma"] = slider("Kernel γ", "gamma", steps, "auto", (about, *steps), help=help)
        if kernel == "poly":
            chosen["degree"] = slider("Degree", "degree", [2, 3, 4, 5], 3)
    if method.takes("reduction"):
        titles = {"exact": "Exact FDA"} | _INNER_SOLVERS
        solver = choice("Solver on the features", "reduction", list(titles), "exact", format_func=titles.get)
        chosen["reduction"] = None if solver == "exact" else solver
    defaults = method.build().get_params()
    return tuple((name, value) for name, value in chosen.items() if value != defaults[name])


def delta_steps(setup: Setup) -> list[float]:
    """From too small to matter for the narrowest feature, to large enough to swamp a typical one."""

    def steps() -> list[float]:
        estimator, X = setup.estimator(), prepared(setup.design).X
        scale = delta_scale(estimator, X)
        if getattr(estimator, "kernel", "linear") != "linear":
            return log_steps(scale / 3000, scale * 100)
        variances = column_moments(X[:: -(-X.shape[0] // 500)])[1]
        narrowest = np.sqrt(variances[variances > 0].min(initial=scale**2))
        return log_steps(np.clip(narrowest / 10, scale * 1e-8, scale / 1000), scale * 100)

    kernel = getattr(setup.estimator(), "kernel", "linear")
    return remembered("delta steps", (setup.design, kernel == "linear"), steps)


def _choose_delta(setup: Setup) -> float | str:
    about, steps = setup.design.source.name, delta_steps(setup)

    def start_from_the_automatic_value() -> None:
        if st.session_state.regularization == "Manual" and st.session_state.get("automatic_delta"):
            request(delta=st.session_state.pop("automatic_delta"))

    modes = ["Auto", "0", "Manual"]
    options: dict[str, Any] = {
        "help": _DELTA_HELP,
        "on_change": start_from_the_automatic_value,
        "width": "stretch",
    }
    mode = segments("Regularization δ", "regularization", modes, "Auto", about, **options)
    if mode != "Manual":
        return "auto" if mode == "Auto" else 0.0
    default = nearest(steps[-1] / 300, steps)
    return slider("δ", "delta", steps, default, (about, *steps), label_visibility="collapsed")
