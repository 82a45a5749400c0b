"""The frame around every page."""

from pathlib import Path

import streamlit as st

from . import SITE
from .controls import note_page
from .text import in_dashboard_terms, plain

_HERE = Path(__file__).parent
PAGES = ["explore", "compare", "validate", "data", "learn"]


def page(name: str) -> st.Page:
    # No icon: Streamlit would fetch it from Google to use as the favicon.
    return st.Page(SITE / "pages" / f"{name}.py", title=name.title(), url_path=name, default=name == PAGES[0])


def main() -> None:
    current = st.navigation([page(name) for name in PAGES], position="top")
    st.set_page_config(
        page_title=f"{current.title} · Fisher Lab", page_icon=str(_HERE / "mark.svg"), layout="wide"
    )
    st.logo(str(_HERE / "logo.svg"), icon_image=str(_HERE / "mark.svg"))
    st.html(_HERE / "style.css")
    note_page(current.title)
    try:
        current.run()
    except (ValueError, MemoryError) as refusal:  # The core words these for the user.
        st.error(plain(in_dashboard_terms(refusal)), icon=":material/error:")
