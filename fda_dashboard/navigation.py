"""The frame around every page."""

from pathlib import Path

import streamlit as st

from . import SITE
from .text import plain

_HERE = Path(__file__).parent
_ICONS = {
    "explore": "scatter_plot",
    "compare": "speed",
    "validate": "fact_check",
    "data": "table",
    "learn": "school",
}


def page(name: str) -> st.Page:
    path, icon = SITE / "pages" / f"{name}.py", f":material/{_ICONS[name]}:"
    return st.Page(path, title=name.title(), icon=icon, url_path=name, default=name == "explore")


def main() -> None:
    current = st.navigation([page(name) for name in _ICONS], position="top")
    st.set_page_config(
        page_title=f"{current.title} · Fisher Lab", page_icon=str(_HERE / "mark.svg"), layout="wide"
    )
    st.logo(str(_HERE / "logo.svg"), icon_image=str(_HERE / "mark.svg"))
    st.html(_HERE / "style.css")
    try:
        current.run()
    except (ValueError, MemoryError) as refusal:  # The core words these for the user.
        st.error(plain(refusal), icon=":material/error:")
