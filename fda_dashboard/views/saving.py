"""Saving the study, to open next week or from Python."""

import io
from pathlib import Path

import streamlit as st

from fda_core import Study
from fda_core.data.limits import MAX_UNPACKED_MB, MB
from fda_core.estimators import kept_rows

from .common import download


def save_button(study: Study) -> None:
    def content(data: bool | str) -> bytes:
        study.save(file := io.BytesIO(), data)
        return file.getvalue()

    stem, X = Path(study.data.name).stem, study.data.X
    is_too_large = X.size * X.dtype.itemsize > MAX_UNPACKED_MB * MB
    needs_rows = bool(kept_rows(study.model))
    with st.popover("Save", icon=":material/save:"):
        download("Study, with its data", f"{stem}.fisher", lambda: content(True), disabled=is_too_large)
        st.caption(
            f"The data is over the limit of {MAX_UNPACKED_MB:,} MB."
            if is_too_large
            else "Upload it to come back to this result."
        )
        download("Model only", f"{stem}-model.fisher", lambda: content(False), disabled=needs_rows)
        if not needs_rows:
            st.caption("Classifies new samples. It holds none of your rows.")
            return
        st.caption(
            "This model predicts by comparing with your rows. Straight boundaries and random Fourier "
            "features need none, unless neighbours vote."
        )
        download("Model, with the rows it needs", f"{stem}-model.fisher", lambda: content("needed"))
        st.caption("Whoever gets this file gets those rows or their scores, though not their names.")
