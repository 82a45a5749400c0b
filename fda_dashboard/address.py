"""The visitor's choices, and their copy in the browser's address bar.

Streamlit can bind a widget to the URL, but it drops the value when the widget is not drawn, and each of its
corrections adds an entry to the history. So the choices live here, and the address only ever mirrors them.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from importlib import resources
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

import streamlit as st

from .internals import is_history_navigation
from .server import SHELF, tab
from .shelf import Ticket

_TOKEN = "upload"

_FILES = resources.files(__package__)
_mirror = st.components.v2.component(
    "address", js="".join(_FILES.joinpath(name).read_text("utf-8") for name in ("drawer.js", "address.js"))
)


@dataclass
class Choices:
    """Each field is by the key of a control."""

    words: dict[str, list[str]] = field(default_factory=dict)
    """What was chosen, as a URL spells it. A control with no entry follows its default."""
    defaults: dict[str, list[str]] = field(default_factory=dict)
    subjects: dict[str, Hashable] = field(default_factory=dict)
    """What each choice is about, such as a data set."""
    shown: dict[str, list[str]] = field(default_factory=dict)
    """The query now in the address bar."""
    only: set[str] | None = None
    """If the open page has an address of its own, the keys in it."""
    local: set[str] = field(default_factory=set)
    """The keys of such pages, which stay out of the others' addresses."""

    def query(self) -> dict[str, list[str]]:
        keys = self.words.keys() - self.local if self.only is None else self.only
        return {
            key: words
            for key, words in self.words.items()
            if key in keys and words and words != self.defaults.get(key)
        }

    def about_data(self) -> Choices:
        """A copy of the choices that go when the data set changes."""
        subjects = {key: about for key, about in self.subjects.items() if about is not None}
        return Choices({key: self.words.get(key, []) for key in subjects}, subjects=subjects)

    def restore(self, earlier: Choices) -> None:
        self.words |= earlier.words
        self.subjects |= earlier.subjects

    def forget(self, subject: Hashable) -> None:
        """Drop every choice about it, whether or not its control is in sight."""
        for key, about in list(self.subjects.items()):
            if subject in _parts(about):
                self.words.pop(key, None)
                del self.subjects[key]

    def set_subject(self, key: str, subject: Hashable) -> None:
        if (old := self.subjects.get(key, subject)) != subject:
            self.words.pop(key, None)
            if old is not None:
                self.forget(old)
        self.subjects[key] = subject


def _parts(subject: Hashable) -> tuple[Hashable, ...]:
    return (subject, *subject) if isinstance(subject, tuple) else (subject,)


def choices() -> Choices:
    return st.session_state.choices


def show_only(keys: Iterable[str]) -> None:
    """For a page whose links should carry these choices alone."""
    choices().only = own = set(keys)
    choices().local |= own


def read_address() -> None:
    """Take the choices and the upload from the URL on arrival, and after Back or Forward."""
    if "choices" not in st.session_state or is_history_navigation():
        words = {key: st.query_params.get_all(key) for key in st.query_params}
        if SHELF.get(ticket := Ticket(tab().browser, words.pop(_TOKEN, [""])[-1])):
            tab().ticket = ticket
        st.session_state.choices = Choices(words)


def write_address(place: Any) -> None:
    ticket = tab().ticket
    choices().shown = choices().query() | ({_TOKEN: [ticket.token]} if ticket else {})
    # Streamlit clears the query on a change of page, so even the same one has to be written again.
    message = {"query": urlencode(choices().shown, doseq=True), "tab": tab().name, "run": uuid4().hex}
    with place:
        _mirror(data=message, on_reconnected_change=lambda: None)
