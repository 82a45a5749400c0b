"""Controls for the data set, its split and its preprocessing."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fda_core import Dataset, Study
from fda_core.data import SAMPLES
from fda_core.data.dependence import with_groups
from fda_core.numerics.labels import encoded

from ..address import choices
from ..controls import choice, control, several, slider, switch
from ..file_widgets import ask_for_upload, file_picker, label_picker, upload_problem
from ..glossary import tip
from ..navigation import PageEnd, switch_to
from ..requests import percent
from ..samples import sample
from ..text import in_dashboard_terms, plain
from ..uploads import UPLOAD, attempt, opened_study, uploaded_data, uploads
from ..work import memory, shared
from .preprocessing import choose_preprocessing
from .steps import including

_SIZES = [m * 10**k for k in range(1, 6) for m in (1, 2, 3, 4, 5, 6)]
_MOST_GENERATED_CELLS = 120_000_000


def choose_source(data_area: Any, seed_area: Any, offers_upload: bool) -> tuple[Dataset, int]:
    """The data and the seed. If there is no data yet, the page asks for it and ends."""
    with data_area:
        uploaded_data()  # First, since a saved study brings its own seed.
        limits: dict[str, Any] = {"min_value": 0, "max_value": 2**32 - 1}
        seed = control(seed_area.number_input, "Seed", "seed", 0, value=0, help=tip("seed"), **limits)
        data = _choose_data(seed, offers_upload)
    if data is None:
        ask_for_upload(attempt())
        raise PageEnd
    memory().turn_to(data)
    return data, seed


def _choose_data(seed: int, offers_upload: bool) -> Dataset | None:
    """None while the visitor's file has yet to come, or waits for an answer."""
    upload, latest = uploaded_data(), attempt()
    titles = {UPLOAD: "Your file"} | {key: sample.title for key, sample in SAMPLES.items()}
    name = choice("Data set", "data", list(titles), "iris", format_func=titles.get)
    _keep_upload_choices(name == UPLOAD)
    if name == UPLOAD and (upload is None or (latest and latest.is_waiting)):
        if latest and latest.error:
            file_picker("Or another file", "sidebar_file")
        return None
    data = upload if upload and name == UPLOAD else _sized_sample(name, seed)
    if offers_upload:
        if latest and not latest.is_waiting and (name == UPLOAD or latest.error):
            upload_problem(latest)
            if latest.table and latest.table.format not in ("images", "texts"):
                label_picker(latest, "sidebar")
            if st.button("Change how it is read", icon=":material/tune:", type="tertiary"):
                switch_to("data")
        file_picker("Upload a file", "sidebar_file", label_visibility="collapsed")
    return data


def _keep_upload_choices(is_shown: bool) -> None:
    """A sample has its own settings. Those of the visitor's file are set aside meanwhile."""
    held, was_shown = uploads(), st.session_state.get("shows_upload")
    if was_shown and not is_shown:
        held.set_aside = choices().about_data()
    elif is_shown and was_shown is False and held.set_aside:
        choices().restore(held.set_aside)
    st.session_state.shows_upload = is_shown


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


def choose_groups(data: Dataset) -> bool:
    """The switch is there only if some rows depend on each other."""
    found = shared("found groups", data, lambda: with_groups(data)[1])
    if data.groups is None and not found:
        return True
    keep_groups = switch("Keep groups whole", "groups", True, data.name, help=tip("group"))
    if not keep_groups:
        st.caption("Related rows now fall on both sides of the split, which flatters the accuracy.")
    elif found:
        st.caption(plain(in_dashboard_terms(found[0])))
    return keep_groups


def choose_design(
    data: Dataset, seed: int, data_area: Any, split_area: Any, preprocessing_area: Any
) -> Study:
    """A study of the data with this split and preprocessing, and the default method."""
    about, opened, test_size = data.name, opened_study(data), None
    with data_area:
        keep_groups = choose_groups(data)
    with split_area:
        if not (data.is_test is not None and switch("Use the published split", "published", True, about)):
            saved = opened and opened.design.test_size
            steps = including(saved and percent(saved), range(10, 55, 5))
            held_out = slider("Held out (%)", "held_out", steps, 30, help=tip("held out"))
            test_size = saved if saved and held_out == percent(saved) else held_out / 100
    with preprocessing_area:
        preprocessing = choose_preprocessing(data)
        classes = shared("classes", data, lambda: encoded(data.y)[0].tolist())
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
