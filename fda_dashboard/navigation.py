"""The frame around every page."""

from pathlib import Path

import streamlit as st

from fda_core import Refusal

from . import SITE
from .address import choices, read_address, write_address
from .chart import start_numbering
from .controls import note_changes
from .text import in_dashboard_terms, plain

_HERE = Path(__file__).parent
PAGES = ["explore", "compare", "validate", "data", "learn"]


class PageEnd(Exception):
    """Ends a page early. After `st.stop` the address could no longer be written."""


def page(name: str) -> st.Page:
    # No icon: Streamlit would fetch it from Google to use as the favicon.
    return st.Page(_script(name), title=name.title(), url_path=name, default=name == PAGES[0])


def switch_to(name: str) -> None:
    # With any other query Streamlit would add an entry to the history, and Back would lead there.
    st.switch_page(page(name), query_params=choices().shown)


def _script(name: str) -> Path:
    return SITE / "pages" / f"{name}.py"


def _run(script: Path) -> None:
    """Under `Page.run` a page owns its widgets, so the sidebar would be built anew on each."""
    exec(compile(script.read_bytes(), script, "exec"), {})


def main() -> None:
    note_changes()
    read_address()
    start_numbering()
    current = st.navigation([page(name) for name in PAGES], position="top")
    st.set_page_config(
        page_title=f"{current.title} · Fisher Lab", page_icon=str(_HERE / "mark.svg"), layout="wide"
    )
    st.logo(str(_HERE / "logo.svg"), icon_image=str(_HERE / "mark.svg"))
    st.html(_HERE / "style.css")
    if current.title != "Learn":
        choices().only = None
    address = st.container(key="address").empty()
    write_address(address)  # At once, since the page may take long.
    try:
        _run(_script(current.title.lower()))
    except PageEnd:
        pass
    except Refusal as refusal:
        st.error(plain(in_dashboard_terms(refusal)), icon=":material/error:")
    write_address(address)
