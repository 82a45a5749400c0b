"""Controls for the data set, its split and its preprocessing."""

from __future__ import annotations

from typing import Any

import numpy as np
import streamlit as st

from fda_core import Dataset, Study
from fda_core.data import SAMPLES

from ..address import choices
from ..controls import (
    choice,
    control,
    several,
    slider,
    switch,
)
from ..requests import percent
from ..samples import sample
from ..uploads import UPLOAD, attempt, opened_study, uploaded_data
from ..views.files import file_picker, label_picker, upload_problem
from ..work import memory, shared
from .preprocessing import choose_preprocessing
from .steps import including

_YOUR_FILE = "Your file"
_SIZES = [m * 10**k for k in range(1, 6) for m in (1, 2, 3, 4, 5, 6)]
_MOST_GENERATED_CELLS = 120_000_000


def choose_seed(area: Any) -> int:
    help = "Decides the split, the random sketch or features, and generated data."
    return control(area.number_input, "Seed", "seed", 0, min_value=0, max_value=2**32 - 1, value=0, help=help)


def choose_data(seed: int, offers_upload: bool) -> Dataset:
    upload, latest = uploaded_data(), attempt()
    has_moved_on = choices().words.get("data", [_YOUR_FILE]) != [_YOUR_FILE]
    if upload is None and st.query_params.get("data") == _YOUR_FILE and not has_moved_on:
        st.info("Uploads are not kept in the URL. Upload your file again to go on with it.")
    titles = ({UPLOAD: _YOUR_FILE} if upload else {}) | {key: s.title for key, s in SAMPLES.items()}
    name = choice("Data set", "data", list(titles), "iris", format_func=titles.get)
    _keep_upload_choices(upload, name == UPLOAD)
    data = upload if upload and name == UPLOAD else _sized_sample(name, seed)
    if offers_upload:
        wants_labels = bool(latest and latest.error and latest.table and not latest.label_file)
        if latest and (name == UPLOAD or latest.error):
            upload_problem(latest)
            label_picker(latest, "sidebar")
            if wants_labels:
                file_picker("Or a second file with the labels", "sidebar_labels", latest.set_label_file)
        title = "Or other data" if wants_labels else "Upload a file"
        file_picker(title, "sidebar_file", label_visibility="visible" if wants_labels else "collapsed")
    return data


def _keep_upload_choices(upload: Dataset | None, is_shown: bool) -> None:
    """A sample has its own settings. Those of the visitor's file are set aside meanwhile."""
    state = st.session_state
    if upload and state.get("shows_upload") and not is_shown:
        state.set_aside = {upload.name: choices().about_data()}
    elif upload and is_shown and (earlier := state.pop("set_aside", {}).get(upload.name)):
        choices().restore(earlier)
    state.shows_upload = is_shown


def _sized_sample(name: str, seed: int) -> Dataset:
    usual = SAMPLES[name]
    if usual.n_samples is None:
        return sample(name)
    with st.expander("Size"):
        sizes = {"n_samples": slider("Rows", "rows", _SIZES[1:], usual.n_samples, name)}
        if usual.n_features:
            most = _MOST_GENERATED_CELLS // (100 if name == "sparse" else sizes["n_samples"])
            columns = slider("Features", "columns", _SIZES[:-5], usual.n_features, name)
            sizes["n_features"] = min(columns, most)
            if columns > most:
                st.caption(f"Cut to {most:,} features, to stay within {_MOST_GENERATED_CELLS:,} cells.")
    return sample(name, **sizes, random_state=seed)


def choose_design(data: Dataset, seed: int, split_area: Any, preprocessing_area: Any) -> Study:
    """A study of the data with this split and preprocessing, and the default method."""
    about, opened, test_size = data.name, opened_study(data), None
    with split_area:
        if not (data.is_test is not None and switch("Use the published split", "published", True, about)):
            saved = opened and opened.design.test_size
            steps = including(saved and percent(saved), range(10, 55, 5))
            held_out = slider("Held out (%)", "held_out", steps, 30)
            test_size = saved if saved and held_out == percent(saved) else held_out / 100
        help = "Rows of one subject or batch are held out together, here and when δ is chosen."
        keep_groups = data.groups is None or switch("Keep groups whole", "groups", True, about, help=help)
    with preprocessing_area:
        preprocessing = choose_preprocessing(data)
        classes = shared("classes", data, lambda: np.unique(data.y).tolist())
        leave_out = several(
            "Classes left out", "leave_out", classes, [], (about, *classes), placeholder="None"
        )
        help = "A reality check: whatever still looks good with random labels is overfitting."
        shuffle = switch("Shuffle the labels", "shuffle", about=about, help=help)
    return Study(
        data,
        preprocessing=preprocessing,
        test_size=test_size,
        seed=seed,
        keep_groups=keep_groups,
        leave_out=leave_out,
        shuffle=shuffle,
        memory=memory(),
    )
