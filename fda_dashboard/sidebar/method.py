"""Controls for the method and its settings, each drawn only where it applies."""

from __future__ import annotations

from typing import Any

import numpy as np
import streamlit as st

from fda_core.data import SAMPLES
from fda_core.data.statistics import column_moments
from fda_core.estimators.methods import METHODS, Method, delta_scale
from fda_core.numerics.kernels import Kernel

from ..analysis import Prepared, prepared
from ..controls import (
    choice,
    log_steps,
    nearest,
    request,
    segments,
    slider,
)
from ..setup import Arguments, Design, Setup
from ..work import remembered

KERNEL_TITLES = {"rbf": "RBF", "laplacian": "Laplacian", "poly": "Polynomial", "linear": "Linear"}
_INNER_SOLVERS = {m.fixed["reduction"]: m.title for m in METHODS.values() if "reduction" in m.fixed}
_DELTA_HELP = (
    "δ² is added to the diagonal of the covariance, so δ is in the units of the features. "
    "Auto chooses it from the training rows. 0 is classical LDA, by pseudo-inverse if need be."
)


def request_delta(delta: float | str) -> None:
    if delta in ("auto", 0):
        request(regularization="Auto" if delta else "0")
    else:
        request(regularization="Manual", delta=delta)


def choose_method(design: Design, offers_dimension: bool) -> Setup:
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
