"""Controls for the `Preprocessor`."""

from typing import Any

import streamlit as st

from fda_core import Dataset, Preprocessor
from fda_core.data.preprocessing import IMPUTATIONS, SCALINGS
from fda_core.study.design import Design, has_gaps
from fda_core.study.panel import FEW_FEATURES, SIZES

from ..controls import choice, segments, slider, switch
from ..glossary import tip
from ..uploads import opened_study
from ..work import shared
from .steps import including

_COUNTS = (*SIZES, 200, 500, 1000, 2000, 5000)
_MOST_STEPS = 200
_NORMALIZATIONS = {"none": "None", "sum": "Sum", "pqn": "PQN", "snv": "SNV"}
_NORMALIZATION_HELP = (
    "Removes each sample's overall size. Sum suits counts, PQN (probabilistic quotient) diluted samples, and "
    "SNV (standard normal variate) spectra."
)
_IMPUTATION_TITLES = {"conditional": "a guess from its row"}
_SCALING_HELP = f"{tip('scaling')} Pareto divides by its square root instead."
_SELECTIONS = {"anova": "ANOVA F", "stepwise": "Stepwise"}
_SELECTION_HELP = (
    "ANOVA F (analysis of variance) ranks each feature alone. Stepwise takes the one that adds most to those "
    "before it."
)


def choose_preprocessing(data: Dataset) -> dict[str, Any]:
    """A saved study's steps stand wherever there is no control for them."""
    about, opened = data.name, opened_study(data)
    steps = dict(opened.design.preprocessing) if opened else {}
    options: dict[str, Any] = {"format_func": _NORMALIZATIONS.get, "help": _NORMALIZATION_HELP}
    normalize = choice("Normalize rows", "normalize", list(_NORMALIZATIONS), "none", about, **options)
    steps["normalize"] = None if normalize == "none" else normalize
    if shared("has gaps", data, lambda: has_gaps(data)):
        options = {"format_func": lambda name: _IMPUTATION_TITLES.get(name, name)}
        usual = Preprocessor.for_data(data).impute
        steps["impute"] = choice("Fill missing values with", "impute", IMPUTATIONS, usual, about, **options)
    steps["log"] = switch("Logarithm", "log", about=about, help="A shifted log that keeps zero at zero.")
    if not data.vocabularies and shared("is counts", data, lambda: not data.X.min() < 0):
        steps["tfidf"] = switch("Weigh counts (tf-idf)", "tfidf", about=about, help=tip("tf-idf"))
    usual = Preprocessor.for_data(data, tfidf=bool(steps.get("tfidf"))).scaling or "none"
    options = {"format_func": str.title, "help": _SCALING_HELP}
    scaling = segments("Scaling", "scaling", [name or "none" for name in SCALINGS], usual, about, **options)
    steps["scaling"] = None if scaling == "none" else scaling
    return steps | _choose_selection(data, steps.get("top_k"))


def _choose_selection(data: Dataset, saved: int | None) -> dict[str, Any]:
    about, p, count_area = data.name, len(Design(data).selectable), st.container()
    options: dict[str, Any] = {"format_func": _SELECTIONS.get, "help": _SELECTION_HELP}
    selection = segments("Chosen by", "selection", list(_SELECTIONS), "anova", about, **options)
    most = min(p - 1, _MOST_STEPS) if selection == "stepwise" else p - 1
    counts = [k for k in (range(1, p) if p <= FEW_FEATURES else _COUNTS) if k <= most]
    with count_area:
        help = "The Features tab in Explore suggests how many."
        count = slider(
            "Features kept", "top_k", including(saved, [*counts, "all"]), "all", (about, p), help=help
        )
    if count == "all":
        return {"top_k": None, "selection": "anova"}
    return {"top_k": count, "selection": selection}
