"""Widgets that live in the URL, survive a change of page, and can be set from elsewhere."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
import streamlit as st

T = TypeVar("T")


def request(**values: object) -> None:
    """Set controls by key, the next time that they are drawn."""
    st.session_state.setdefault("requested", {}).update(values)


def drop_requests() -> None:
    """Forget requests for controls that were not drawn, so that they cannot surprise later."""
    st.session_state.requested = {}


def control(
    widget: Callable[..., Any], label: str, key: str, resting: T, about: Hashable = None, **options: Any
) -> T:
    """`resting` is the widget's default, to which it returns when the thing that it is `about` changes."""
    seen, requested = st.session_state.setdefault("about", {}), st.session_state.setdefault("requested", {})
    if key in requested:
        value = requested.pop(key)
        st.session_state[key] = value = resting if value is None else _nearest(value, options.get("options"))
        if key not in seen and value != resting:
            # Streamlit leaves a value out of the URL if it is set before its widget has ever been drawn.
            spell = options.get("format_func", lambda v: str(v).lower() if isinstance(v, bool) else str(v))
            st.query_params[key] = [spell(v) for v in (value if isinstance(value, list) else [value])]
    elif seen.get(key, about) != about:
        st.session_state[key] = resting
    seen[key] = about
    return widget(label, key=key, bind="query-params", persist_state="session", **options)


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
    for tab, view in zip(st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view()


def number(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def log_steps(low: float, high: float) -> list[float]:
    """Round numbers, six to a decade."""
    decades = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    steps = [float(f"{digits}e{decade}") for decade in decades for digits in (1, 1.5, 2, 3, 5, 7)]
    return [step for step in steps if low <= step <= high]


def nearest(value: float, steps: Sequence[T]) -> T:
    numbers = [step for step in steps if not isinstance(step, str)]
    return min(numbers, key=lambda step: abs(np.log(max(value, 1e-300) / step)))  # type: ignore[operator]


def _nearest(value: Any, options: Sequence[Any] | None) -> Any:
    is_between = options is not None and isinstance(value, int | float) and value not in options
    return nearest(value, options or []) if is_between else value
