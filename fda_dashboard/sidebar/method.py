"""Controls for the method and its settings, each drawn only where it applies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st

from fda_core import Study
from fda_core.data import SAMPLES
from fda_core.estimators import METHODS, Option, log_steps, suited
from fda_core.study.curves import delta_steps

from ..controls import choice, nearest, request, segments, slider
from ..glossary import tip
from ..text import plain
from ..uploads import opened_study
from ..work import shared
from .steps import including

_DELTA_HELP = f"{tip('δ')} Auto chooses it from the training rows."
_SLOW_SECONDS = 2
_BOUNDARIES_HELP = (
    f"Straight lines between the classes are the simpler, so try them first.\n\n{tip('FDA', 'kernel')}"
)
_SOLUTION_HELP = (
    "Fast gives up a little accuracy for much time, which pays from some thousands of rows or features.\n\n"
    + tip("sketch", "Nyström")
)
_TERMS = {"kernel": ("kernel", "RBF"), "gamma": ("γ",), "calibrate": ("calibration",)}
_ANSWERS = {
    ("Straight", "Exact"): "exact",
    ("Straight", "Fast"): "sketched",
    ("Curved", "Exact"): "kernel",
    ("Curved", "Fast"): "nystroem",
}


def choose_method(study: Study, offers_dimension: bool) -> Study:
    about, opened = study.data.name, opened_study(study.data)
    saved = opened.arguments if opened else {}
    usual = SAMPLES[about].method if study.is_sample else "exact"
    questions, delta_area, settings = st.container(), st.container(), st.container()
    advanced = st.expander("All methods and settings")
    with advanced:
        options: dict[str, Any] = {"format_func": lambda key: METHODS[key].title}
        key = choice("Method", "method", list(METHODS), usual, about, help=tip("PCA", "SVD", "QR"), **options)
    study = study.replace(method=key)
    with questions:
        _ask_two_questions(study)
    with settings:
        if (dimension := study.method.dimension) and offers_dimension:
            steps = including(saved.get("dimension"), ["auto", *dimension.choices(study.split.size)])
            help = "Larger is closer to the exact fit, and slower."
            first = (
                SAMPLES[about].dimension if study.is_sample and dimension.argument == "n_features" else None
            )
            chosen = slider(
                dimension.title, "dimension", steps, first or "auto", (about, dimension.title), help=help
            )
            study = study.replace(dimension=None if chosen == "auto" else chosen)
        study = study.replace(**_choose_settings(study, opened.settings if opened else {}, advanced))
    with delta_area:
        return study.replace(delta=_choose_delta(study, saved.get("delta")))


def _ask_two_questions(study: Study) -> None:
    """The answers describe the method in use. Changing one leads to the usual method of that kind."""
    state, method = st.session_state, study.method
    state.boundaries = "Curved" if method.kernels else "Straight"
    state.solution = "Fast" if method.approximates else "Exact"
    options: dict[str, Any] = {
        "required": True,
        "width": "stretch",
        "on_change": lambda: request(method=_ANSWERS[state.boundaries, state.solution]),
    }
    st.segmented_control(
        "Boundaries", ["Straight", "Curved"], key="boundaries", help=_BOUNDARIES_HELP, **options
    )
    st.segmented_control("Solution", ["Exact", "Fast"], key="solution", help=_SOLUTION_HELP, **options)
    fast, size = _ANSWERS[state.boundaries, "Fast"], study.split.size
    is_slow = state.solution == "Exact" and method.seconds(size) > _SLOW_SECONDS
    would_pay = is_slow and fast in suited(size).values()
    advice = " On data this large, Fast would save much time." if would_pay else ""
    st.caption(f"**{method.title}.** {method.about}{advice}")


def _choose_settings(study: Study, saved: Mapping[str, Any], advanced: Any) -> dict[str, Any]:
    """A saved study's settings stand wherever there is no control for them."""
    method, defaults = study.method, study.estimator().get_params()
    chosen = {
        name: value
        for name, value in saved.items()
        if name not in ("delta", "priors", "threshold") and method.takes(name)
    }
    usual = st.container()
    for option in method.options:
        if option.applies(defaults | chosen):
            with advanced if option.is_advanced or not option.moves_axes else usual:
                chosen[option.name] = _choose(option, defaults[option.name], defaults | chosen, study)
    offered = {option.name for option in method.options}
    if others := [f"{name} = {value}" for name, value in chosen.items() if name not in offered]:
        advanced.caption(f"From the saved study: {plain(', '.join(others))}.")
    return chosen


def _choose(option: Option, default: Any, settings: Mapping[str, Any], study: Study) -> Any:
    about, name = study.data.name, option.name
    help = tip(*_TERMS[name]) if name in _TERMS else option.help
    if isinstance(option.choices, Mapping):
        values = {str(value): value for value in option.choices}  # To a selectbox, None means no choice.
        titles = dict(zip(values, option.choices.values(), strict=True))
        chosen = choice(
            option.title, name, list(values), str(default), about, format_func=titles.get, help=help
        )
        return values[chosen]
    steps: list[Any] = list(option.choices)
    if typical := option.typical:
        key = (
            study.design,
            *(
                settings[o.name]
                for o in study.method.options
                if isinstance(o.choices, Mapping) and o.moves_axes
            ),
        )
        middle = shared(f"typical {name}", key, lambda: typical(study.split.X, settings))
        steps = ["auto", *log_steps(middle / 1000, middle * 1000)]
    return slider(option.title, name, including(settings[name], steps), default, about, help=help)


def _choose_delta(study: Study, saved: float | None) -> float | str:
    # In a kernel's space δ has other units, so a choice is not carried there or back.
    is_linear = getattr(study.estimator(), "kernel", "linear") == "linear"
    about, steps = (study.data.name, "δ", is_linear), delta_steps(study)
    identity = hash(study.training_key)

    def start_from_the_automatic_value() -> None:
        automatic = st.session_state.pop("automatic_delta", {}).get(identity)
        if st.session_state.regularization == "Manual" and automatic:
            request(delta=automatic)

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
    return slider("δ", "delta", including(saved, steps), default, about, label_visibility="collapsed")
