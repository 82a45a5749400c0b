"""Widgets that live in the URL, survive a change of page or tab, and can be set from elsewhere."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np
import streamlit as st

from .address import choices

T = TypeVar("T")


class _Domain(NamedTuple):
    """The values that a control can take, and how a URL spells them."""

    default: Any
    options: Sequence[Any] | None = None
    spell: Callable[[Any], Any] = str
    limits: tuple[float | None, float | None] = (None, None)

    def words(self, value: Any) -> list[str]:
        parts = value if isinstance(value, list | tuple) and self._is_plural else [value]
        return [str(p).lower() if isinstance(p, bool) else str(self.spell(p)) for p in parts] or [""]

    def value(self, words: list[str]) -> Any:
        """None if the words name no valid value."""
        parts = [part for word in words if (part := self._part(word)) is not None]
        if not self._is_plural:
            return parts[-1] if parts else None
        if isinstance(self.default, list):
            return list(dict.fromkeys(parts)) if parts or words == [""] else None
        return tuple(sorted(parts, key=list(self.options or parts).index)) if len(parts) == 2 else None

    @property
    def _is_plural(self) -> bool:
        return isinstance(self.default, list | tuple) and self.default not in list(self.options or ())

    def _is_short_for(self, option: Any, word: str) -> bool:
        """A URL that is typed may give a name in any case, its key, or the number that it starts with."""
        if not isinstance(option, str):
            return False
        title = str(self.spell(option)).lower()
        return word.lower() in (option.lower(), title) or (word.isdigit() and title.startswith(f"{word} "))

    def _part(self, word: str) -> Any:
        if self.options is not None:
            named = [option for option in self.options if self.words(option) == [word]]
            if named := named or [option for option in self.options if self._is_short_for(option, word)]:
                return named[0]
        elif isinstance(self.default, bool):
            return {"true": True, "false": False}.get(word.lower())
        elif not isinstance(self.default, int | float):
            return word
        with suppress(ValueError, OverflowError):
            if self.options is not None:  # The steps of a slider depend on the data.
                return nearest(float(word), self.options) if 0 < float(word) < np.inf else None
            value, (low, high) = type(self.default)(word), self.limits
            if (-np.inf if low is None else low) <= value <= (np.inf if high is None else high):
                return value
        return None


class _Drawn(NamedTuple):
    value: Any
    domain: _Domain


def request(**values: object) -> None:
    """Set controls by key, the next time that they are drawn. None stands for the default."""
    st.session_state.setdefault("requested", {}).update(values)


def drop_requests() -> None:
    """Forget requests for controls that were not drawn, so that they cannot surprise later."""
    st.session_state.requested = {}


def note_changes() -> None:
    """At the start of a run, take what the visitor has just done to the widgets into the choices."""
    drawn = st.session_state.setdefault("drawn", {})
    for key, last in list(drawn.items()):
        if (value := st.session_state.get(key, last.value)) != last.value:
            drawn[key] = last._replace(value=value)
            choices().words[key] = last.domain.words(value)


def chosen(key: str, default: T, about: Hashable = None, options: Sequence[Any] | None = None) -> T:
    """The value of a control, without drawing it."""
    return _settled(key, _Domain(default, options), about)


def _settled(key: str, domain: _Domain, about: Hashable) -> Any:
    state, requested = choices(), st.session_state.setdefault("requested", {})
    state.set_subject(key, about)
    state.defaults[key] = [] if domain.default is None else domain.words(domain.default)
    if key in requested:
        wish = requested.pop(key)
        state.words[key] = [] if wish is None else domain.words(wish)
    words = state.words.get(key, [])
    if (value := domain.value(words)) is None:
        if key in state.words:
            del state.words[key]
        return domain.default
    if domain.words(value) != words:
        state.words[key] = domain.words(value)
    return value


def control(
    widget: Callable[..., Any], label: str, key: str, resting: T, about: Hashable = None, **options: Any
) -> T:
    """`resting` is the widget's default, to which it returns when the thing that it is `about` changes.

    Until then a choice stays, or moves to the nearest step if it is a number that is no longer offered.
    """
    offered = None if options.get("options") is None else list(options["options"])
    limits = options.get("min_value"), options.get("max_value")
    domain = _Domain(resting, offered, options.get("format_func") or str, limits)
    value, drawn = _settled(key, domain, about), st.session_state.drawn
    # Setting a widget that is already right would pull it back from under quick key presses.
    is_same = key in drawn and drawn[key].domain[:2] == domain[:2]
    if not (is_same and key in st.session_state and st.session_state[key] == value):
        st.session_state[key] = value
    drawn[key] = _Drawn(value, domain)
    widget(label, key=key, **options)
    return value


def choice(label: str, key: str, options: Sequence[T], default: T, about: Hashable = None, **more: Any) -> T:
    return control(
        st.selectbox, label, key, default, about, options=options, index=options.index(default), **more
    )


def segments(
    label: str, key: str, options: Sequence[T], default: T, about: Hashable = None, **more: Any
) -> T:
    return control(
        st.segmented_control,
        label,
        key,
        default,
        about,
        options=options,
        default=default,
        required=True,
        **more,
    )


def several(
    label: str, key: str, options: Sequence[T], default: list[T], about: Hashable = None, **more: Any
) -> list[T]:
    return control(st.multiselect, label, key, default, about, options=options, default=default, **more)


def switch(label: str, key: str, default: bool = False, about: Hashable = None, **more: Any) -> bool:
    return control(st.toggle, label, key, default, about, value=default, **more)


def slider(
    label: str, key: str, options: Sequence[Any], default: T, about: Hashable = None, **more: Any
) -> T:
    if len(options) == 1:
        return default
    more.setdefault("format_func", number)
    return control(st.select_slider, label, key, default, about, options=options, value=default, **more)


def tabs(key: str, views: dict[str, Callable[[], object]]) -> None:
    """Only the open tab is computed."""
    panes: dict[str, Any] = {}

    def widget(label: str, key: str, options: list[str]) -> None:
        panes.update(zip(options, st.tabs(options, key=key, on_change="rerun"), strict=True))

    name = control(widget, "", key, next(iter(views)), options=list(views))
    with panes[name]:
        views[name]()


def open_tab(key: str, name: str) -> None:
    """Unlike a request, this waits for as long as it takes the tabs to be drawn."""
    choices().words[key] = [name]


def number(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def nearest(value: float, steps: Sequence[T]) -> T:
    numbers: list[Any] = [step for step in steps if isinstance(step, int | float | np.number)]
    return min(numbers, key=lambda step: abs(np.log(max(value, 1e-300)) - np.log(max(step, 1e-300))))
