"""Controls for the data set, its split and its preprocessing."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fda_core.data import SAMPLES
from fda_core.data.preprocessing import IMPUTATIONS, SCALINGS

from ..analysis import sample_source
from ..controls import (
    choice,
    control,
    segments,
    several,
    slider,
    switch,
)
from ..setup import Arguments, Design, Source
from ..uploads import UPLOAD, attempt, uploaded_source
from ..views.files import file_picker, label_picker, upload_problem
from ..work import remembered

_YOUR_FILE = "Your file"
_SIZES = [m * 10**k for k in range(1, 6) for m in (1, 2, 3, 4, 5, 6)]
_MOST_GENERATED_CELLS = 60_000_000


def choose_seed(area: Any) -> int:
    help = "Decides the split, the random sketch or features, and generated data."
    return control(area.number_input, "Seed", "seed", 0, min_value=0, max_value=10**9, value=0, help=help)


def choose_source(seed: int, offers_upload: bool) -> Source:
    upload, latest = uploaded_source(), attempt()
    if upload is None and st.query_params.get("data") == _YOUR_FILE:
        st.info("Uploads are not kept in the URL. Upload your file again to go on with it.")
    titles = ({UPLOAD: _YOUR_FILE} if upload else {}) | {key: s.title for key, s in SAMPLES.items()}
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
