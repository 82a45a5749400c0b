"""Controls for how probabilities become a prediction: the priors, and of two classes the threshold."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import streamlit as st

from fda_core import Study

from ..controls import choice, chosen, control, request, slider
from ..glossary import tip
from ..requests import priors_by_name
from ..text import plain
from ..uploads import opened_study
from ..work import working

_SENSITIVITIES = ["off", 50, 60, 70, 75, 80, 85, 90, 95, 98, 99]
_MOST_PRIORS = 30
_CONTROL = re.compile(r"(?i)controls?|ctrl|healthy|normal|negative|no|none|placebo|wt|wild.?type|non[-_ ].+")


def choose_decision(study: Study) -> Study:
    study = study.replace(priors=_choose_priors(study))
    if len(classes := study.split.classes.tolist()) != 2:
        return study
    about, usual = study.data.name, likely_positive(classes)
    help = "The sensitivity and the threshold below are for this class."
    positive = choice("Class to look for", "threshold_for", classes, usual, about, help=help)
    _offer_sensitivity(study, positive)
    options: dict[str, Any] = {"min_value": 0.0, "max_value": 1.0, "step": 0.05, "format": "%.4g"}
    options |= {"help": tip("threshold"), "on_change": lambda: request(sensitivity=None)}
    threshold = control(st.number_input, "Threshold", "threshold", 0.5, about, value=0.5, **options)
    return study if threshold == 0.5 else study.replace(threshold={positive: threshold})


def _offer_sensitivity(study: Study, positive: str) -> None:
    """While one is chosen, it sets the threshold."""
    percent = slider(
        "Sensitivity to reach (%)",
        "sensitivity",
        _SENSITIVITIES,
        "off",
        study.data.name,
        help=f"{tip('sensitivity')} Its threshold is found by cross-validation on the training rows.",
        on_change=lambda: request(threshold=None),
    )
    if percent != "off":
        with working("Finding the threshold"):
            screening = study.with_sensitivity(int(percent) / 100, positive)
        request(threshold=screening.settings["threshold"][positive])


def likely_positive(classes: Sequence[str]) -> str:
    """Of two classes, the one that a test looks for: the second, unless it is named like a control."""
    return classes[0] if _CONTROL.fullmatch(str(classes[1])) else classes[1]


def threshold_class(study: Study) -> str:
    classes = study.split.classes.tolist()
    return chosen("threshold_for", likely_positive(classes), study.data.name, classes)


def _choose_priors(study: Study) -> Any:
    opened = opened_study(study.data)
    saved = opened.settings.get("priors") if opened else None
    about, classes = study.data.name, study.split.classes.tolist()
    kinds = ["As in the data", "Equal", "Custom"]
    kind = choice("Priors", "priors", kinds, kinds[0], about, help=tip("prior"))
    if kind != "Custom":
        return "equal" if kind == "Equal" else None
    if len(classes) > _MOST_PRIORS:
        st.caption(f"Priors can be typed for up to {_MOST_PRIORS} classes.")
        return saved
    limits: dict[str, Any] = {"value": 1.0, "min_value": 0.0, "max_value": 1e9, "step": 1.0, "format": "%g"}
    weights = {
        name: control(st.number_input, plain(name), f"prior_{name}", 1.0, about, **limits) for name in classes
    }
    st.caption("Percentages, or any numbers in proportion.")
    if opened and saved and weights == priors_by_name(opened):
        return saved
    total = sum(weights.values())
    return {name: weight / (total or 1) for name, weight in weights.items()}
