"""Three views in which randomizing pays several times over. The README links to the same three."""

from urllib.parse import urlencode

import streamlit as st

SHOWCASES: dict[str, dict[str, object]] = {
    "many rows": {
        "data": "Very tall",
        "rows": 60_000,
        "columns": 2000,
        "dimension": 1000,
        "regularization": "Manual",
        "delta": 1,
    },
    "many features": {"data": "Very wide", "rows": 3000, "columns": 30_000},
    "a kernel": {"data": "Moons", "rows": 10_000, "method": "Nyström features"},
}


def showcase_links() -> None:
    first, second, third = (f"[{title}](?{urlencode(view)})" for title, view in SHOWCASES.items())
    st.caption(f":material/bolt: See how much time the fast methods save, on {first}, {second} or {third}.")
